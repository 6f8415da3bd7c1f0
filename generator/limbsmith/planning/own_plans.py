"""Finds the user's plans for a description."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ..description.files import locate
from ..description.model import Description
from ..description.request import Source, is_bundled, short_name
from ..errors import InputError
from . import saved
from .saved import Saved, Subject


def plan_beside(source: Source) -> Path | None:
    """Where a user's description file has its plans, if it has any."""
    if isinstance(source, Mapping) or is_bundled(source):
        return None
    return locate(source).with_name(locate(source).stem + saved.SUFFIX)


def own_plans(
    description: Description, source: Source, named: str | Path | None
) -> tuple[Saved | None, list[str]]:
    """The plans in the named file, or else those beside the description. Also returns notes."""
    path = plan_beside(source) if named is None else Path(named)
    if path is None or (named is None and not path.exists()):
        return None, []
    plans = saved.read(path)
    host = description.host
    functions = host.functions if host else ()
    subjects = [
        replace(description, boundary=None if x.encoding else x.boundary) for x in functions
    ]
    for subject in map(Subject.of, subjects or [description]):
        if plans.subject.is_field_of(subject) and plans.subject.host == subject.host:
            return plans, []
    cause = "it is for another field" + ", or another contract" * bool(host or plans.subject.host)
    if named is None:
        return None, [f"ignored {path}: {cause}"]
    raise InputError(cause, source=str(path), key="--plan", hint="Run `limbsmith tune` again.")


def plan_arguments(named: str | Path | None) -> list[str]:
    return [] if named is None else ["--plan", short_name(Path(named))]
