"""The configurations of a file for the GNU assembler and the C preprocessor."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial

from ..findings import Unproved
from .conditions import Macros, every_way
from .formats import (
    COFF,
    ELF,
    MACH_O,
    MOST_CONFIGURATIONS,
    OTHER,
    Configuration,
    not_followed,
    too_many,
)

_FORMAT_MACROS = "__ELF__", "__APPLE__", "_WIN32", "_WIN64", "__CYGWIN__"
# The macros that each system defines, of those above.
_SYSTEMS = (
    (ELF, ("__ELF__",)),
    (MACH_O, ("__APPLE__",)),
    (COFF, ("_WIN32", "_WIN64")),
    (COFF, ("__CYGWIN__",)),
    (COFF, ("__CYGWIN__", "_WIN32", "_WIN64")),
)
_PROCESSOR_MACROS = "__x86_64__", "__i386__", "__aarch64__", "__arm__", "__ARMEL__"
_OWN_MACROS = {
    "x86_64": ("__x86_64__",),
    "aarch64": ("__aarch64__",),
    "armv7": ("__arm__", "__ARMEL__"),
}
# These change the width of a pointer, the order of bytes or the instruction set.
_VARIANTS = {
    "x86_64": {"__ILP32__", "__arm64ec__"},
    "aarch64": {"__ILP32__", "__AARCH64EB__"},
    "armv7": {"__ARMEB__"},
}

_JOINED = "\0"  # stands for a newline that does not end its line
_SPLICE = re.compile(r"\\[ \t]*\n")
_QUOTE_OR_COMMENT = re.compile(r"""(["'])(?:\\.|(?!\1).)*\1?|//.*|/\*(?s:.*?)\*/""")
_DIRECTIVE = re.compile(r"^[^\S\n]*(?:#|%:)[^\S\n]*(\w+)(.*)", re.MULTILINE)
_UNFOLLOWED = "include include_next import embed pragma elifdef elifndef assert unassert".split()  # noqa: SIM905
_TESTS = {"if": "{}", "elif": "{}", "ifdef": "defined {}", "ifndef": "!defined {}", "else": "1"}
# The assembler's own ways to ask about a name or read a file, and the macros that `-undef` keeps.
_ASKING = re.compile(
    r"\.(?<![\w.]\.)(?:include|incbin|if(?:n|not)?def|ifn?c|ifeqs|ifnes|ifn?b(?!\s+\\\w+\s*$))\b"
    r"|__STDC_\w+",
    re.IGNORECASE | re.MULTILINE,
)
# What ELF has in place of another format's directives. None of them makes code.
_STAND_INS = {
    MACH_O: (
        (r"\.private_extern\b", ".globl"),
        (r"\.weak_definition\b", ".weak"),
        (r"\.section __TEXT,__const\b", ".section .rodata"),
        (r"(?<=, )(?=\S+@PAGEOFF\b)", ":lo12:"),
        (r"@PAGE(?:OFF)?\b", ""),
    ),
    COFF: (
        (r"\.def\s(?:[^\n;]*[\n;]\s*\.(?:scl|type)\b)*[^\n;]*[\n;]\s*\.endef\b|\.seh_[^\n;]*", ""),
        (r'\.section \.rdata,"dr"', ".section .rodata"),
    ),
}


@dataclass(frozen=True, eq=False)
class _Lines:
    """Text without conditionals, or one directive."""

    number: int
    text: str
    directive: str = ""
    operand: str = ""


@dataclass
class _Branch:
    number: int
    condition: str
    items: list[_Lines | list[_Branch]] = field(default_factory=list)


def without_preprocessor(text: str) -> list[Configuration]:
    _check_assembler(text)
    return [Configuration(ELF, text)]


def configurations(text: str, target: str, *, every_format: bool) -> list[Configuration]:
    text = _without_comments(text)
    tree = _parse(text)
    named = {name for name in _FORMAT_MACROS if every_format or name in text} | {"__ELF__"}
    native: dict[tuple[str, tuple[_Lines, ...]], tuple[str, ...]] = {}
    foreign: dict[tuple[_Lines, ...], tuple[str, tuple[str, ...]]] = {}
    for format, facts, is_modelled in _platforms(target, named):
        for lines, assumed in every_way(facts, partial(_live, tree)):
            # `#error` rules a configuration out, and one without text defines nothing.
            kinds = {each.directive for each in lines}
            if "error" in kinds or kinds <= {"define", "undef"}:
                continue
            if is_modelled and _VARIANTS[target].isdisjoint(assumed):
                native.setdefault((format, lines), assumed)
            else:
                foreign.setdefault(lines, (format, assumed))
    for _, lines in native:
        foreign.pop(lines, None)
    if len(native) + len(foreign) > MOST_CONFIGURATIONS:
        raise too_many()
    defines = (f"__SIZEOF_POINTER__={4 if target == 'armv7' else 8}",)
    return [
        Configuration(format, _for_elf(lines, format, target), assumed, defines, is_foreign)
        for format, lines, assumed, is_foreign in (
            *((format, lines, assumed, False) for (format, lines), assumed in native.items()),
            *((format, lines, assumed, True) for lines, (format, assumed) in foreign.items()),
        )
    ]


def _platforms(target: str, named: set[str]) -> Iterator[tuple[str, Mapping[str, bool], bool]]:
    """The format, what is known of the macros, and whether code for it can be proved."""
    own = _OWN_MACROS[target]
    systems = [system for system in _SYSTEMS if named.intersection(system[1])]
    for format, defined in (*systems, (OTHER, ())):
        facts = {name: name in defined for name in _FORMAT_MACROS}
        is_modelled = format != OTHER and (target, format) != ("armv7", COFF)
        yield format, facts | {name: name in own for name in _PROCESSOR_MACROS}, is_modelled
        yield format, facts | {own[-1]: False}, False


def _without_comments(text: str) -> str:
    """Each logical line is put on one, and blank lines after it keep the numbering."""

    def blank(match: re.Match[str]) -> str:
        if match[1]:
            return match[0]
        return " " + _JOINED * (match[0].count("\n") + match[0].count(_JOINED))

    text = _QUOTE_OR_COMMENT.sub(blank, _SPLICE.sub(_JOINED, text.replace(_JOINED, " ")))
    lines = text.split("\n")
    return "\n".join(line.replace(_JOINED, "") + "\n" * line.count(_JOINED) for line in lines)


def _parse(text: str) -> _Branch:
    root = _Branch(0, "1")
    open_conditionals = [[root]]
    position, number = 0, 1
    for match in _DIRECTIVE.finditer(text + "\n#endif"):
        name, operand = match[1], match[2].strip()
        if name not in (*_TESTS, "endif", "define", "undef", "error", *_UNFOLLOWED):
            continue  # a comment, to the assembler
        before, items = text[position : match.start()], open_conditionals[-1][-1].items
        if before.strip():
            items.append(_Lines(number, before))
        position, number = match.end(), number + before.count("\n")
        if name in ("elif", "else", "endif"):
            if (len(open_conditionals) == 1) != (match.start() > len(text)):
                raise Unproved("readable", f"the conditionals do not pair up, at line {number}")
        elif name in _TESTS:
            open_conditionals.append([])
            items.append(open_conditionals[-1])
        elif name.startswith("elif"):
            raise not_followed(f"#{name}", number)
        else:
            items.append(_Lines(number, match[0], name, operand))
        if name in _TESTS:
            open_conditionals[-1].append(_Branch(number, _TESTS[name].format(operand)))
        elif name == "endif":
            open_conditionals.pop()
    return root


def _live(branch: _Branch, macros: Macros) -> tuple[_Lines, ...]:
    lines: list[_Lines] = []
    for item in branch.items:
        if isinstance(item, list):
            taken = next((each for each in item if _holds(each, macros)), None)
            lines += _live(taken, macros) if taken else ()
            continue
        if item.directive in _UNFOLLOWED:
            raise not_followed(f"#{item.directive}", item.number)
        if item.directive == "define":
            macros.define(item.operand)
        elif item.directive == "undef":
            macros.undefine(item.operand.partition(" ")[0])
        lines.append(item)
    return tuple(lines)


def _holds(branch: _Branch, macros: Macros) -> bool:
    try:
        return macros.holds(branch.condition)
    except NotImplementedError as macro:
        raise not_followed(str(macro), branch.number) from None


def _for_elf(lines: tuple[_Lines, ...], format: str, target: str) -> str:
    parts, number = [], 1
    for each in lines:
        parts += ["\n" * (each.number - number), each.text]
        number = each.number + each.text.count("\n")
    text = "".join([*parts, "\n"])
    _check_assembler(text)
    for pattern, stand_in in _STAND_INS.get(format, ()):
        text = re.sub(pattern, partial(_keeping_lines, stand_in), text)
    if (format, target) == (MACH_O, "aarch64"):
        return re.sub(";.*", "", text)  # there it starts a comment, not a statement
    if (format, target) == (MACH_O, "armv7"):
        return f".arch armv7-a; .fpu neon\n#line 1\n{text}"  # there the triple says so
    return text


def _keeping_lines(stand_in: str, match: re.Match[str]) -> str:
    return stand_in + "\n" * match[0].count("\n")


def _check_assembler(text: str) -> None:
    """A plain `.if` is safe: a name from outside shows in the object, as an undefined symbol."""
    if match := _ASKING.search(text):
        raise not_followed(match[0], text.count("\n", 0, match.start()) + 1)
