"""Lays out a function's lines, and its comments."""

from __future__ import annotations

from collections.abc import Callable

from ..code import Function, Placed

INDENT = "    "


def listing(function: Function, line: Callable[[Placed], str], *, gnu: bool = True) -> list[str]:
    lines, comment = [], "/* {} */" if gnu else "; {}"
    for at, instruction in enumerate(function.code):
        lines += [INDENT + comment.format(text) for text in function.comments.get(at, ())]
        if verbatim := instruction.opcode.verbatim:
            text = (verbatim.gnu if gnu else verbatim.nasm).format(*instruction.outputs)
            lines.append(INDENT * bool(verbatim.instructions) + text)
        else:
            lines.append(INDENT + line(instruction))
    return lines


def aligned(mnemonic: str, operands: str = "") -> str:
    return f"{mnemonic:<7} {operands}".rstrip()


def number(value: int) -> str:
    return str(value) if abs(value) < 4096 else hex(value)
