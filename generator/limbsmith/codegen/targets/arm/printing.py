"""Fills in the syntax of an Arm instruction."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache

from ...code import Memory, Placed
from ..listing import INDENT, aligned

_FIELD = re.compile(r"\{([oi])(\d)(?::([\w.]*))?\}")

# The text of an operand, given the form that the syntax asks for after a colon.
Spelling = Callable[[str | Memory | int, str], str]


def line(instruction: Placed, spell: Spelling) -> str:
    """An opcode may stand for several instructions, a line each."""
    layout, fields = _parsed(instruction.opcode.syntax)
    sides = {"o": instruction.outputs, "i": instruction.inputs}
    return layout % tuple([spell(sides[side][index], form) for side, index, form in fields])


@lru_cache(maxsize=4096)
def _parsed(syntax: str) -> tuple[str, list[tuple[str, int, str]]]:
    """The aligned text with `%s` for each field, and each field's side, index and form."""
    texts = _FIELD.sub("%s", syntax.replace("%", "%%")).split("\n")
    layout = f"\n{INDENT}".join(aligned(*text.split(" ", 1)) for text in texts)
    return layout, [(side, int(index), form) for side, index, form in _FIELD.findall(syntax)]


def instruction_count(lines: tuple[str, ...]) -> int:
    texts = (part.strip() for text in lines for part in text.split("\n"))
    return sum(not text.startswith((".", "/", "limbsmith_")) and text[-1] != ":" for text in texts)
