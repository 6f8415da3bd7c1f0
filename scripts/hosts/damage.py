"""Breaks generated assembly, to show that a host's tests reach it."""

from __future__ import annotations

import re
from collections.abc import Iterable

from ..common import HarnessError

_MULTIPLY = re.compile(r"^[ \t]*\w*(?:mul|mla|maal|madd)\w*\b(?!:).*\n", re.M)
_LABEL = re.compile(r"^(?=limbsmith_begin |[ \t]*[\w.$()]+:)", re.M)
_EXPORT = re.compile(r"^[ \t]*\.(?:globa?l|weak)\b.*\n", re.M)


def with_broken_kernels(text: str, symbols: Iterable[str]) -> str:
    """The assembly, with each of these functions short of its last multiplication."""
    for symbol in symbols:
        start, end = (text.index(f"{x} LIMBSMITH_SYMBOL({symbol})") for x in ("begin", "end"))
        text = text[:start] + _without_last_multiplication(text[start:end]) + text[end:]
    return text


def with_broken_entry(text: str, entry: str, entries: Iterable[str]) -> tuple[str, str]:
    """Two files for one whose entries share code. Only `entry` leads into the broken one."""
    others = [x for x in entries if x != entry]
    return _exporting(text, others), _exporting(all_broken(text, entry), [entry])


def all_broken(text: str, entry: str) -> str:
    """Short of the last multiplication after every label, so that any back end is wrong."""
    broken = "".join(map(_without_last_multiplication, _LABEL.split(text)))
    if broken == text:
        raise HarnessError(f"the file that defines {entry} has no multiplication to take out")
    return broken


def _without_last_multiplication(text: str) -> str:
    found = list(_MULTIPLY.finditer(text))
    return text[: found[-1].start()] + text[found[-1].end() :] if found else text


def _exporting(text: str, symbols: Iterable[str]) -> str:
    """With all else local, neither copy can call the other, or share its data."""
    return _EXPORT.sub("", text) + "".join(f".globl {symbol}\n" for symbol in symbols)
