"""Prints one A32 function, with its prologue and unwind data."""

from __future__ import annotations

from ....ir.contract import Contract
from ...backend import Kernel
from ...code import Function, Memory
from ...probing import is_probed_on_arm, steps
from ..arm.printing import instruction_count, line
from ..listing import INDENT, aligned, listing, number
from .registers import CALLEE_SAVED, SAVED_VECTORS, immediates


class _Frame:
    def __init__(self, function: Function) -> None:
        written = function.written & {"lr"} if function.local else function.written
        self.words = [name for name in CALLEE_SAVED if name in written]
        halves = [at for name in written for at in SAVED_VECTORS.get(name, ())]
        self.vectors = [f"d{at}" for at in range(8, max(halves, default=0) + 1)]
        pushed = 4 * len(self.words) + 8 * len(self.vectors)
        self.bytes = function.frame_bytes + -(function.frame_bytes + pushed) % 8
        # A function with nothing to align leaves the stack pointer alone.
        self.bytes *= bool(function.frame_bytes) or function.calls_by_convention
        self.depth = pushed + self.bytes


def stack_depth(function: Function) -> int:
    return _Frame(function).depth


def print_function(contract: Contract, function: Function) -> Kernel:
    frame = _Frame(function)
    entry: list[str] = []
    leaving = [aligned("b", function.tail) if function.tail else aligned("bx", "lr")]
    for prefix, names, size in (("", frame.words, 4), ("v", frame.vectors, 8)):
        if names:
            listed, total = "{" + ", ".join(names) + "}", size * len(names)
            entry += [aligned(prefix + "push", listed), f".cfi_adjust_cfa_offset {total}"]
            entry += [f".cfi_rel_offset {name}, {size * at}" for at, name in enumerate(names)]
            restore = [aligned(prefix + "pop", listed), f".cfi_adjust_cfa_offset -{total}"]
            leaving = [*restore, *(f".cfi_restore {name}" for name in names), *leaving]
            if "lr" in names and not function.tail:
                leaving = [aligned("pop", listed.replace("lr", "pc"))]
    is_probed = is_probed_on_arm(
        frame.depth, calls=bool(function.calls) or function.calls_by_convention
    )
    for size in steps(frame.bytes) if is_probed else [frame.bytes]:
        for step in filter(None, immediates(size)):
            entry += [aligned("sub", f"sp, sp, #{step}"), f".cfi_adjust_cfa_offset {step}"]
        entry += [aligned("str", "r0, [sp]")] * is_probed
    for step in filter(None, immediates(frame.bytes)):
        leaving = [aligned("add", f"sp, sp, #{step}"), f".cfi_adjust_cfa_offset -{step}", *leaving]
    body = listing(function, lambda instruction: line(instruction, _spell))
    lines = (*(INDENT + x for x in entry), *body, *(INDENT + x for x in leaving))
    return Kernel(contract, {"gnu": lines}, instruction_count(lines), frame.depth)


def _spell(operand: str | Memory | int, form: str) -> str:
    if isinstance(operand, Memory):
        base, offset = operand.base or "sp", operand.offset + 8 * (form == "high")
        return f"[{base}, #{offset}]" if offset else f"[{base}]"
    if isinstance(operand, str):
        return f"d{2 * int(operand[1:]) + (form == 'high')}" if form else operand
    return "#" * (form != "n") + number(operand)
