"""Filling in the templates."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

import jinja2

from .. import resources
from ..codegen.targets import ASSEMBLY_TARGETS
from ..codegen.targets.x86_64.printing import either_syntax
from . import assembly as parts
from . import (
    batches,
    c_text,
    certificates,
    comments,
    curves,
    dispatchers,
    guards,
    points,
    towers,
    xtr,
)
from .library import Implementation, Library, by_target
from .manifest import manifest


def render(library: Library) -> dict[str, str]:
    """The text of every file, by name."""
    files = _sources(library)
    for file, text in _sources(library.scalars).items() if library.scalars else ():
        files[file] += f"\n{text}"
    if text := certificates.certificates(library):
        files[library.name + certificates.SUFFIX] = text
    files[f"{library.name}.json"] = manifest(library, files)
    return files


def _sources(library: Library) -> dict[str, str]:
    stem, is_host = library.stem, library.description.host is not None
    header, source = ("c/host.h.j2", "c/host.c.j2") if is_host else ("c/header.h.j2", "c/api.c.j2")
    files = {f"{stem}.h": _fill(header, library), f"{stem}.c": _fill(source, library)}
    for each in library.portable():
        word, kind = each.build.backend.word, library.description.kind
        files[each.file] = _fill("c/kernels.c.j2", library, each=each, word=word, kind=kind)
    for target, group in library.by_platform().items():
        files[group[0].file] = assembly(library, target, group)
        if "nasm" in ASSEMBLY_TARGETS[target].syntaxes:
            files[f"{stem}_{target}.asm"] = _fill(
                f"asm/{target}.asm.j2", library, target=target, group=group
            )
    return files


def assembly(
    library: Library, target: str, group: list[Implementation], *, is_bare: bool = False
) -> str:
    """A bare file is part of another language's object, so it has no say in that one's notes."""
    return _fill(f"asm/{target}.S.j2", library, target=target, group=group, is_bare=is_bare)


def _fill(template: str, library: Library, **context: object) -> str:
    return (
        environment()
        .get_template(template)
        .render(library=library, name=library.name, NAME=library.name.upper(), **context)
    )


@cache
def environment() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(resources.TEMPLATES),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.globals.update(
        batches=batches,
        by_target=by_target,
        c=c_text,
        comments=comments,
        curves=curves,
        dispatchers=dispatchers,
        guards=guards,
        parts=parts,
        points=points,
        towers=towers,
        xtr=xtr,
        targets=ASSEMBLY_TARGETS,
        features=_features,
        hex=hex,
        x86_line=either_syntax,
    )
    templates.filters.update(comment=_comment, rows=_rows)
    return templates


def _features(group: Iterable[Implementation]) -> list[str]:
    return sorted({feature for each in group for feature in each.build.backend.features})


def _comment(lines: Iterable[str], mark: str = "//") -> str:
    return "\n".join(f"{mark} {line}".rstrip() for line in lines)


def _rows(values: Iterable[int], digits: int) -> str:
    """The lines of an array's initialiser."""
    items = [f"0x{value:0{digits}x}," for value in values]
    count = 96 // (digits + 4)
    return "\n".join("    " + " ".join(items[i : i + count]) for i in range(0, len(items), count))
