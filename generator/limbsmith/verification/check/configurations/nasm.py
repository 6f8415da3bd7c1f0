"""The configurations of a file for NASM.

NASM expands the file itself, once for each format and each set of the names that `%ifdef` may find
defined from outside. A plain `%if` is safe, since NASM refuses a name that it does not know.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from itertools import combinations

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

_FORMATS = {"elf64": ELF, "macho64": MACH_O, "win64": COFF}
_NAME = r"[A-Za-z_.?@][\w$#@~.?]*"
_FORMAT_MACRO = r"__(?:OUTPUT_FORMAT|\?OUTPUT_FORMAT\?)__"
_FORMAT_TEST = re.compile(rf"{_FORMAT_MACRO}\s*,\s*(\w+)")
_KNOWN_FORMAT = re.compile(r"(?:elf|elfx|macho|win)(?:32|64)?|bin|coff|obj|aoutb?")
_QUOTE_OR_COMMENT = re.compile(r"""("[^"\n]*"|'[^'\n]*'|`[^`\n]*`)|;.*""")
_DIRECTIVE = re.compile(r"^[^\S\n]*%([A-Za-z]\w*)(.*)", re.MULTILINE)
_CONDITIONAL = re.compile(r"(?:el)?if(n?)(.*)")
_DEFINING = "define", "xdefine", "assign"
_PLAIN = (*_DEFINING, "undef", "unmacro", "error", "fatal", "warning", "rotate", "exitrep")
# The assembler's own macros, the environment, functions of the preprocessor and other files.
_ASKING = re.compile(r"(?<![\w.%])__[\w?]+__(?!\w)|%!|%[A-Za-z]\w*\(|\b(?i:incbin)\b")
# What ELF has in place of another format's words. None of them makes code.
_STAND_INS = {
    MACH_O: (r"\bprivate_extern\b", "hidden"),
    COFF: (r"wrt +\.\.imagebase|(?<=section \.rdata) rdata", ""),
}


@dataclass
class _Scope:
    """A branch of a conditional, or the body of a macro or a loop."""

    settled: set[str]  # the names that the file is sure to have defined or removed, within it
    is_taken: bool | None  # None if that is not known
    is_open: bool | None = False  # whether a later branch can be taken


def configurations(text: str, *, every_format: bool) -> list[Configuration]:
    text = _QUOTE_OR_COMMENT.sub(lambda match: match[1] or "", text.replace("\\\n", ""))
    if match := _ASKING.search(_FORMAT_TEST.sub("", text)):
        raise not_followed(match[0], text.count("\n", 0, match.start()) + 1)
    tested = _FORMAT_TEST.findall(text)
    formats = [name for name in _FORMATS if every_format or name in ("elf64", *tested)]
    # One more stands for all those that the file does not name.
    formats += [name for name in (*tested, "other") if tested and name not in _FORMATS]
    found: list[Configuration] = []
    for name in dict.fromkeys(formats):
        format, outside = _FORMATS.get(name, OTHER), _outside_names(text, name)
        own = re.sub(_FORMAT_MACRO, name, text)
        if format in _STAND_INS:
            own = re.sub(*_STAND_INS[format], own)
        if format == OTHER:
            # Here `%ifdef` of the file's own name must not be taken for the builder's choice.
            outside = [x for x in outside if not _is_given_a_value(text, x)]
        for each in outside:
            _check_only_tested(text, each)
        if len(found) + 2 ** len(outside) > MOST_CONFIGURATIONS:
            raise too_many()
        subsets = (x for size in range(len(outside) + 1) for x in combinations(outside, size))
        found += [Configuration(format, own, x, x, format == OTHER) for x in subsets]
    return found


def _outside_names(text: str, format: str) -> list[str]:
    """Those that `%ifdef` tests where the file may not have settled them."""
    scopes, names = [_Scope(set(), True)], []
    for match in _DIRECTIVE.finditer(text):
        word, operand = match[1].lower(), match[2].strip()
        test = _CONDITIONAL.fullmatch(word)
        if word in ("macro", "rep"):
            scopes.append(_Scope(set(), None))
        elif word in ("endif", "endmacro", "endm", "endrep") and len(scopes) > 1:
            _close(scopes)
        elif word == "else" and len(scopes) > 1:
            _branch(scopes, _close(scopes), True)
        elif test and (word.startswith("if") or len(scopes) > 1):
            is_open, holds = word.startswith("if") or _close(scopes), None
            asked = _FORMAT_TEST.fullmatch(operand)
            if test[2] in ("idn", "idni") and asked and _KNOWN_FORMAT.fullmatch(asked[1]):
                holds = (asked[1] == format) != bool(test[1])
            elif test[2] == "def" and re.fullmatch(_NAME, operand):
                is_settled = any(operand in scope.settled for scope in scopes)
                if not is_settled and is_open is not False and _is_live(scopes):
                    names.append(operand)
            elif test[2]:
                raise not_followed(match[0].strip(), text.count("\n", 0, match.start()) + 1)
            _branch(scopes, is_open, holds)
        elif word not in _PLAIN:
            raise not_followed(f"%{word}", text.count("\n", 0, match.start()) + 1)
        elif word in (*_DEFINING, "undef") and (name := re.match(_NAME, operand)):
            scopes[-1].settled.add(name[0])
    return list(dict.fromkeys(names))


def _is_live(scopes: list[_Scope]) -> bool:
    return all(scope.is_taken is not False for scope in scopes)


def _branch(scopes: list[_Scope], is_open: bool | None, holds: bool | None) -> None:
    def both(first: bool | None, second: bool | None) -> bool | None:
        return False if False in (first, second) else first and second

    fails = None if holds is None else not holds
    scopes.append(_Scope(set(), both(is_open, holds), both(is_open, fails)))


def _close(scopes: list[_Scope]) -> bool | None:
    scope = scopes.pop()
    if scope.is_taken:
        scopes[-1].settled |= scope.settled
    return scope.is_open


def _is_given_a_value(text: str, name: str) -> bool:
    return bool(re.search(rf"%(?:{'|'.join(_DEFINING)})[ \t]+{re.escape(name)}[ \t]+\S", text))


def _check_only_tested(text: str, name: str) -> None:
    """Two configurations cover a name only if its value does not matter."""
    for match in re.finditer(rf"(?m)^(.*?)(?<![\w$#@~.?]){re.escape(name)}(?![\w$#@~.?])", text):
        if not re.fullmatch(r"(?i)\s*%(?:(?:el)?ifn?def|undef|define)\s+", match[1]):
            raise not_followed(name, text.count("\n", 0, match.start()) + 1)
