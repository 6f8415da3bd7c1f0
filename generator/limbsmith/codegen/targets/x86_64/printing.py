"""Prints one function in GNU's AT&T syntax and in NASM's."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from ....ir.contract import Contract
from ...backend import Kernel, Syntax
from ...code import CALLER_FRAME, OUTGOING, TABLE, Function, Placed
from ...scheduling import memory_of
from ..listing import INDENT, aligned, listing, number
from .frame import WIN64, WIN64_DISPLACEMENT, Frame

_SIZE_NAMES = {1: "byte", 2: "word", 4: "dword", 8: "qword"}
_SIZE_SUFFIXES = {1: "b", 2: "w", 4: "l", 8: "q"}
_FIELD = re.compile(r"\{([oi])(\d)(?::(\w?))?\}")


def narrow(register: str, width: str | None) -> str:
    if not width:
        return register
    if width in "xyz":
        return width + register[1:]
    if register[1].isdigit():
        return register + width
    return {"d": "e" + register[1:], "w": register[1:], "b": register[1:].rstrip("x") + "l"}[width]


class _Part(NamedTuple):
    """One operand in an opcode's syntax."""

    is_address: bool
    fields: list[tuple[str, int, str]]  # the side, the index and the width of each


@lru_cache(maxsize=4096)
def _parsed(syntax: str) -> tuple[str, list[_Part]]:
    mnemonic, _, text = syntax.partition(" ")
    return mnemonic, [
        _Part(part.startswith("["), [(x, int(at), width) for x, at, width in _FIELD.findall(part)])
        for part in text.split(", ")
        if part
    ]


@dataclass(frozen=True)
class _Printer:
    gnu: bool
    frame: Frame

    def line(self, instruction: Placed) -> str:
        if instruction.opcode.callee:
            return aligned(*instruction.opcode.syntax.split(" ", 1))
        mnemonic, parts = _parsed(instruction.opcode.syntax)
        operands = [self._operand(instruction, part) for part in parts]
        if not self.gnu:
            return aligned("mov" if mnemonic == "movabs" else mnemonic, ", ".join(operands))
        memory = memory_of(instruction)
        if memory and mnemonic == "movzx":
            mnemonic = f"movz{_SIZE_SUFFIXES[memory.size]}l"
        elif memory and len(operands) == 1:
            mnemonic += _SIZE_SUFFIXES[memory.size]
        return aligned(mnemonic, ", ".join(reversed(operands)))

    def _operand(self, instruction: Placed, part: _Part) -> str:
        sides = {"o": instruction.outputs, "i": instruction.inputs}
        if part.is_address:
            return self._effective_address(*(sides[side][at] for side, at, _ in part.fields))
        ((side, at, width),) = part.fields
        operand = sides[side][at]
        if isinstance(operand, str):
            return "%" * self.gnu + narrow(operand, width)
        if isinstance(operand, int):
            return "$" * self.gnu + number(operand)
        if operand.constant:
            name = operand.constant.name
            return f"{name}(%rip)" if self.gnu else f"[rel {name}]"
        base, offset = operand.base or "rsp", str(operand.offset or "")
        if operand.area == CALLER_FRAME:
            base = self.frame.base
            offset = f"{self.frame.caller_frame + operand.offset}+{WIN64_DISPLACEMENT}*{WIN64}"
        elif operand.area == OUTGOING:
            offset = f"{operand.offset}+{WIN64_DISPLACEMENT}*{WIN64}"
        registers = ["rsp", base] if operand.area == TABLE and operand.base else [base]
        if self.gnu:
            return f"{offset}(%{',%'.join(registers)})"
        # A vector register says how much memory goes with it.
        size = _SIZE_NAMES.get(operand.size, "")
        return f"{size} [{'+'.join(filter(None, [*registers, offset]))}]".lstrip()

    def _effective_address(self, base: object, index: object, scale: object = 1) -> str:
        if isinstance(index, int):
            return f"{index}(%{base})" if self.gnu else f"[{base}{index:+}]"
        if self.gnu:
            return f"(%{base},%{index}{f',{scale}' if scale != 1 else ''})"
        return f"[{base}+{index}{f'*{scale}' if scale != 1 else ''}]"


def print_function(contract: Contract, function: Function, arguments: int | None = None) -> Kernel:
    frame = Frame.of(function, len(contract.arguments) if arguments is None else arguments)

    def text(*, gnu: bool) -> tuple[str, ...]:
        body = listing(function, _Printer(gnu, frame).line, gnu=gnu)
        return frame.around(body, gnu=gnu)

    bodies: dict[Syntax, tuple[str, ...]] = {"gnu": text(gnu=True), "nasm": text(gnu=False)}
    count = sum(each.opcode.instructions for each in function.code)
    count += frame.instructions
    return Kernel(contract, bodies, count, frame.stack_bytes, constants=function.constants)


def either_syntax(text: str, *, gnu: bool) -> str:
    """A line of a file's shell, in NASM's syntax. Its memory is a vector's, or else 32 bits."""
    mnemonic, _, rest = text.partition(" ")
    operands = [*filter(None, rest.split(", "))]
    if not gnu:
        return INDENT + aligned(mnemonic, rest if "mm" in rest else rest.replace("[", "dword ["))

    def spelled(operand: str) -> str:
        if operand.startswith("[rel "):
            return f"{operand[5:-1]}(%rip)"
        if operand.startswith("["):
            base, _, offset = operand[1:-1].partition("+")
            return f"{offset}(%{base})"
        return ("%" if operand[0].isalpha() else "$") + operand

    has_size = not operands[1:] or any(each[0].isalpha() for each in operands)
    return INDENT + aligned(
        mnemonic + "l" * (not has_size), ", ".join(map(spelled, reversed(operands)))
    )
