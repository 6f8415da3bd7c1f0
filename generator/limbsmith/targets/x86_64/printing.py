"""Prints one function in GNU's AT&T syntax and in NASM's, with its prologue and unwind data."""

from __future__ import annotations

import re
from dataclasses import dataclass

from ...contract import Contract
from ...machine.code import CALLER_FRAME, Function, Memory, Placed
from ...results import Kernel
from ..listing import INDENT, aligned, listing, number
from .registers import CALLEE_SAVED

_SIZE_NAMES = {1: "byte", 2: "word", 4: "dword", 8: "qword", 16: "oword"}
_SIZE_SUFFIXES = {1: "b", 2: "w", 4: "l", 8: "q"}
_FIELD = re.compile(r"\{([oi])(\d)(?::(\w?))?\}")


def narrow(register: str, width: str | None) -> str:
    if not width:
        return register
    if register[1].isdigit():
        return register + width
    return {"d": "e" + register[1:], "w": register[1:], "b": register[1:].rstrip("x") + "l"}[width]


@dataclass(frozen=True)
class _Printer:
    gnu: bool
    caller_frame: int  # from the stack pointer to the first argument passed on the stack

    def line(self, instruction: Placed) -> str:
        mnemonic, _, text = instruction.opcode.syntax.partition(" ")
        operands = [self._operand(instruction, part) for part in text.split(", ") if part]
        if not self.gnu:
            return aligned("mov" if mnemonic == "movabs" else mnemonic, ", ".join(operands))
        memory = next((x for x in instruction.inputs if isinstance(x, Memory)), None)
        if memory and mnemonic == "movzx":
            mnemonic = f"movz{_SIZE_SUFFIXES[memory.size]}l"
        elif memory and len(operands) == 1:
            mnemonic += _SIZE_SUFFIXES[memory.size]
        return aligned(mnemonic, ", ".join(reversed(operands)))

    def _operand(self, instruction: Placed, text: str) -> str:
        fields = [
            ((instruction.outputs if side == "o" else instruction.inputs)[int(index)], width)
            for side, index, width in _FIELD.findall(text)
        ]
        if text.startswith("["):
            return self._effective_address(*(operand for operand, _ in fields))
        ((operand, width),) = fields
        if isinstance(operand, str):
            return "%" * self.gnu + narrow(operand, width)
        if isinstance(operand, int):
            return "$" * self.gnu + number(operand)
        offset = operand.offset + self.caller_frame * (operand.area == CALLER_FRAME)
        base = operand.base or "rsp"
        if self.gnu:
            return f"{offset or ''}(%{base})"
        return f"{_SIZE_NAMES[operand.size]} [{base}{f'+{offset}' if offset else ''}]"

    def _effective_address(self, base: object, index: object, scale: object = 1) -> str:
        if isinstance(index, int):
            return f"{index}(%{base})" if self.gnu else f"[{base}{index:+}]"
        if self.gnu:
            return f"(%{base},%{index}{f',{scale}' if scale != 1 else ''})"
        return f"[{base}+{index}{f'*{scale}' if scale != 1 else ''}]"


def print_function(contract: Contract, function: Function) -> Kernel:
    saved = [register for register in CALLEE_SAVED if register in function.written]
    frame = function.frame_bytes
    # Keeps the frame aligned for 16-byte slots.
    frame += -(frame + 8 * len(saved) + 8) % 16 if frame else 0
    depth = frame + 8 * len(saved)

    def text(*, gnu: bool) -> tuple[str, ...]:
        def unwind(*directives: str) -> list[str]:
            return [f".cfi_{directive}" for directive in directives] * gnu

        def adjust(mnemonic: str, change: int) -> list[str]:
            line = aligned(mnemonic, f"${frame}, %rsp" if gnu else f"rsp, {frame}")
            return [line, *unwind(f"adjust_cfa_offset {change}")] * bool(frame)

        entry, leaving = ["endbr64"], adjust("add", -frame)
        for register in saved:
            entry.append(aligned("push", "%" * gnu + register))
            entry += unwind("adjust_cfa_offset 8", f"rel_offset %{register}, 0")
        entry += adjust("sub", frame)
        for register in reversed(saved):
            leaving.append(aligned("pop", "%" * gnu + register))
            leaving += unwind("adjust_cfa_offset -8", f"restore %{register}")
        body = listing(function.code, _Printer(gnu, depth + 8).line, "/* {} */" if gnu else "; {}")
        return (*(INDENT + x for x in entry), *body, *(INDENT + x for x in [*leaving, "ret"]))

    instructions = len(function.code) + 2 * (len(saved) + bool(frame) + 1)
    return Kernel(contract, {"gnu": text(gnu=True), "nasm": text(gnu=False)}, instructions, depth)
