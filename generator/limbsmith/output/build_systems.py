"""`--emit`: files that build the output with CMake or Meson, and those of other languages."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from ..description.names import unknown
from ..description.tables import split_names
from . import comments
from .languages import go, rust
from .library import Library
from .render import environment

# There is one of each system's files in a directory, whatever its number of fields.
_BUILD_FILES = {"cmake": "CMakeLists.txt", "meson": "meson.build"}
_LANGUAGES = {"cargo": rust.crate, "go": go.module}
SYSTEMS = (*_BUILD_FILES, *_LANGUAGES)


@dataclass(frozen=True)
class _Part:
    library: Library
    c_sources: list[str]
    assembly: list[str]
    selftest: str | None


def systems_named(lists: str | Iterable[str]) -> list[str]:
    names = split_names((lists if isinstance(lists, str) else ",".join(lists)).lower())
    for name in names:
        if name not in SYSTEMS:
            raise unknown("build system", name, SYSTEMS, "--emit")
    return [system for system in SYSTEMS if system in names]


def reserved_registers(systems: Collection[str]) -> tuple[str, ...]:
    """Every file then leaves them alone, so that the code that is proved is the code that runs."""
    return go.RESERVED if "go" in systems else ()


def notes_on(systems: Collection[str], library: Library) -> list[str]:
    return go.notes(library) if "go" in systems else []


def build_files(
    systems: Sequence[str], fields: Sequence[tuple[Library, Mapping[str, str]]]
) -> dict[str, str]:
    """`fields` holds each library of the directory, with its files."""
    parts, made = [], dict[str, str]()
    for library, files in {each[0].name: each for each in fields}.values():
        selftest = next((name for name in files if name == f"{library.name}_selftest.c"), None)
        c_sources = [name for name in files if name.endswith(".c") and name != selftest]
        parts.append(_Part(library, c_sources, [x for x in files if x.endswith(".S")], selftest))
    for system in systems:
        made_by = f"{comments.MADE_BY}limbsmith generate --emit {system}"
        if name := _BUILD_FILES.get(system):
            template = environment().get_template(f"build/{name}.j2")
            made[name] = template.render(parts=parts, made_by=made_by)
        else:
            libraries = [each.library for each in parts]
            made |= _LANGUAGES[system](libraries, made_by, selftest=bool(parts[0].selftest))
    return made
