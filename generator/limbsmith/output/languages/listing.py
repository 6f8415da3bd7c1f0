"""A target's GNU assembly without the preprocessor, cut into its functions and constants."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, reduce
from operator import and_, or_
from typing import NamedTuple

from ..library import Library
from ..render import assembly

# A bit for each kind of object. A line or a macro has those for which it holds.
ELF, MACH_O, COFF, ANDROID = 1, 2, 4, 8
EVERY_FORMAT = ELF | MACH_O | COFF | ANDROID
WIN64 = "LIMBSMITH_WIN64"
SYMBOL = re.compile(r"LIMBSMITH_SYMBOL\((\w+)\)")
_MACROS = {
    "__ELF__": ELF | ANDROID,
    "__APPLE__": MACH_O,
    "__ANDROID__": ANDROID,
    WIN64: COFF,
    "LIMBSMITH_CPU_HAS": EVERY_FORMAT,  # so the assembly leaves the choice to its caller
}
_COMMENT = re.compile(r"/\*.*?\*/|//.*")
_WORD = re.compile(r"\w+")


class Line(NamedTuple):
    formats: int
    text: str


@dataclass
class Piece:
    """A function or a constant. What lies between those has no name."""

    name: str = ""
    is_constant: bool = False
    lines: list[Line] = field(default_factory=list)


def has_dit(library: Library) -> str:
    """The function that the assembly calls to ask for AArch64's mode of fixed timing."""
    return f"{library.name}_limbsmith_has_dit"


def pieces(library: Library, target: str) -> list[Piece]:
    """With a curve's scalars. `has_dit` is left for the language to define."""
    groups = ((each, each.by_platform().get(target)) for each in library.with_scalars)
    text = "\n".join(assembly(x, target, group, is_bare=True) for x, group in groups if group)
    found = [Piece()]
    for line in _without_preprocessor(text):
        head, _, rest = line.text.partition(" ")
        if head == "limbsmith_begin":
            found.append(Piece(SYMBOL.sub(r"\1", rest.split(",")[0])))
        elif head == ".balign":
            found.append(Piece(is_constant=True))
        elif found[-1].is_constant and not found[-1].name:
            found[-1].name = head.removesuffix(":")
        elif found[-1].is_constant and head != ".quad":
            found.append(Piece())
        found[-1].lines.append(line)
        if head == "limbsmith_end":
            found.append(Piece())
    return [x for x in found if x.lines and x.name not in map(has_dit, library.with_scalars)]


def reached(every: Iterable[Piece], roots: Iterable[str]) -> set[str]:
    named = {each.name: each for each in every if each.name}
    found, waiting = set[str](), [*roots]
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            waiting += named.keys() & mentions(named[name])
    return found


def mentions(piece: Piece) -> set[str]:
    """Every symbol has a `_`, or else is a host's and inside the macro that has one."""
    return {*_WORD.findall(" ".join(x.text for x in piece.lines if "_" in x.text))}


def renamed(text: str, names: Mapping[str, str]) -> str:
    def replacement(found: re.Match[str]) -> str:
        return names.get(found[1] or found[0], found[1] or found[0])

    return re.sub(rf"{SYMBOL.pattern}|\w*_\w*", replacement, text) if "_" in text else text


def _without_preprocessor(text: str) -> Iterator[Line]:
    active, outer = EVERY_FORMAT, list[tuple[int, int]]()  # each with what no branch has taken yet
    for line in filter(None, map(str.strip, _COMMENT.sub("", text).splitlines())):
        directive, _, rest = line.partition(" ")
        if directive in ("#if", "#ifdef", "#ifndef"):
            outer.append((active, active))
        if directive in ("#if", "#ifdef", "#ifndef", "#elif", "#else"):
            around, left = outer.pop()
            active = left and left & _holds("!" * (directive == "#ifndef") + rest)
            outer.append((around, left & ~active))
        elif directive == "#endif":
            active = outer.pop()[0]
        elif active and not line.startswith("#"):
            yield Line(active, line)


@cache
def _holds(condition: str) -> int:
    def formats(node: ast.expr) -> int:
        match node:
            case ast.Name(name) | ast.Call(args=[ast.Name(name)]):
                return _MACROS.get(name, 0)
            case ast.UnaryOp(ast.Not(), operand):
                return EVERY_FORMAT & ~formats(operand)
        assert isinstance(node, ast.BoolOp), condition
        return reduce(and_ if isinstance(node.op, ast.And) else or_, map(formats, node.values))

    python = condition.replace("&&", "and").replace("||", "or").replace("!", "not ")
    return formats(ast.parse(python, mode="eval").body) if condition else EVERY_FORMAT
