"""`--emit`: files that build the output with CMake, Meson or Cargo."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from ..contract import Argument
from ..description.names import unknown
from ..description.tables import split_names
from . import c_text, comments, curves, xtr
from .library import Function, Library
from .render import environment

# The files of each system. There is one of each in a directory, whatever its number of fields.
SYSTEMS = {
    "cmake": ("CMakeLists.txt",),
    "meson": ("meson.build",),
    "cargo": ("Cargo.toml", "build.rs", "lib.rs"),
}
_NOT_RAW_IN_RUST = ("self", "Self", "super", "crate", "_")
_RUST_KEYWORDS = re.compile(
    """abstract|as|async|await|become|box|break|const|continue|do|dyn|else|enum|extern|false|final
    |fn|for|gen|if|impl|in|let|loop|macro|match|mod|move|mut|override|priv|pub|ref|return|static
    |struct|trait|true|try|type|typeof|unsafe|unsized|use|virtual|where|while|yield""",
    re.VERBOSE,
)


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


def build_files(
    systems: Sequence[str], fields: Sequence[tuple[Library, Mapping[str, str]]]
) -> dict[str, str]:
    """`fields` holds each library of the directory, with its files."""
    parts = []
    for library, files in {each[0].name: each for each in fields}.values():
        selftest = next((name for name in files if name == f"{library.name}_selftest.c"), None)
        c_sources = [name for name in files if name.endswith(".c") and name != selftest]
        parts.append(_Part(library, c_sources, [x for x in files if x.endswith(".S")], selftest))
    return {
        name: environment()
        .get_template(f"build/{name}.j2")
        .render(
            parts=parts, made_by=f"{comments.MADE_BY}limbsmith generate --emit {system}", rust=_Rust
        )
        for system in systems
        for name in SYSTEMS[system]
    }


class _Rust:
    """Spells a field's interface in Rust."""

    @staticmethod
    def name(text: str) -> str:
        if text in _NOT_RAW_IN_RUST:
            return text + "_"
        return "r#" + text if _RUST_KEYWORDS.fullmatch(text) else text

    @staticmethod
    def functions(library: Library) -> list[tuple[str, str, Function]]:
        """Each public function's short name and symbol, and one back end's version of it."""
        functions = library.implementations[-1].functions
        if library.description.host:
            return [(symbol, symbol, function) for symbol, function in functions.items()]
        api = {symbol: functions[op] for op, symbol in library.api.items()}
        for op in library.curve.ops if library.curve else ():
            function = curves.loops(library).function(op)
            api[function.symbol] = function
        for op in xtr.OPS if library.description.xtr else ():
            function = xtr.Exponentiations(library).function(op)
            api[function.symbol] = function
        return [(x.removeprefix(library.name + "_"), x, function) for x, function in api.items()]

    @staticmethod
    def element_words(library: Library) -> int:
        return max(-(-word * count // 64) for word, count in c_text.union_members(library).items())

    @staticmethod
    def parameters(library: Library, function: Function) -> str:
        arguments = function.contract.arguments
        return ", ".join(f"{_Rust.name(x.name)}: {_Rust._type(library, x)}" for x in arguments)

    @staticmethod
    def _type(library: Library, argument: Argument) -> str:
        word = f"{'i' if min(argument.minimum) < 0 else 'u'}{argument.word}"
        if argument.type in ("uint32", "word"):
            return word
        is_opaque = argument.type == "element" and not library.description.host
        reference = "&" if argument.role == "in" else "&mut "
        return reference + ("Elem" if is_opaque else f"[{word}; {argument.words}]")
