"""A description's names, as other languages spell them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from ...errors import InputError


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def camel_case(name: str) -> str:
    text = "".join(part[:1].upper() + part[1:] for part in name.split("_"))
    return text if text[:1].isalpha() else "X" + text


def check_distinct(names: Iterable[str], language: str) -> None:
    for name in (name for name, count in Counter(names).items() if count > 1):
        cause = f"the {language} code would have two things called {name}"
        raise InputError(cause, key="--emit", hint="Rename the field, formula, level or function.")
