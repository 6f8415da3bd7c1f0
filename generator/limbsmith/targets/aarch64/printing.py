"""Prints one AArch64 function, with its prologue and unwind data."""

from __future__ import annotations

from ...contract import Contract
from ...machine.code import Function, Memory
from ...results import Kernel
from ..arm.printing import instruction_count, line
from ..listing import INDENT, aligned, listing, number
from .registers import CALLEE_SAVED


def saved_pairs(function: Function) -> list[list[str]]:
    """The registers to keep, in groups that each take 16 bytes of the stack."""
    written, pairs = function.written, []
    for bank, form in (("x", "x"), ("v", "d")):
        names = [form + name[1:] for name in CALLEE_SAVED if name[0] == bank and name in written]
        pairs += [names[at : at + 2] for at in range(0, len(names), 2)]
    return pairs


def frame_bytes(function: Function) -> int:
    return -(-function.frame_bytes // 16) * 16


def stack_depth(function: Function) -> int:
    return frame_bytes(function) + 16 * len(saved_pairs(function))


def print_function(contract: Contract, function: Function) -> Kernel:
    entry, leaving = [aligned("hint", "#34 /* bti c */")], [aligned("ret")]
    for pair in saved_pairs(function):
        names, suffix = ", ".join(pair), "p" if len(pair) == 2 else "r"
        entry += [aligned(f"st{suffix}", f"{names}, [sp, #-16]!"), ".cfi_adjust_cfa_offset 16"]
        entry += [f".cfi_rel_offset {name}, {8 * at}" for at, name in enumerate(pair)]
        restore = [aligned(f"ld{suffix}", f"{names}, [sp], #16"), ".cfi_adjust_cfa_offset -16"]
        leaving = [*restore, *(f".cfi_restore {name}" for name in pair), *leaving]
    pages, rest = divmod(frame_bytes(function), 4096)
    for step in filter(None, (4096 * pages, rest)):
        entry += [aligned("sub", f"sp, sp, #{step}"), f".cfi_adjust_cfa_offset {step}"]
        leaving = [aligned("add", f"sp, sp, #{step}"), f".cfi_adjust_cfa_offset -{step}", *leaving]
    body = listing(function.code, lambda instruction: line(instruction, _spell), "/* {} */")
    lines = (*(INDENT + x for x in entry), *body, *(INDENT + x for x in leaving))
    return Kernel(contract, {"gnu": lines}, instruction_count(lines), stack_depth(function))


def _spell(operand: str | Memory | int, form: str) -> str:
    if isinstance(operand, Memory):
        base = operand.base or "sp"
        return f"[{base}, #{operand.offset}]" if operand.offset else f"[{base}]"
    if isinstance(operand, str):
        return form + operand[1:] if form else operand
    if form == "n":
        return number(operand)
    return f"#{number(operand)}" if operand else f"{form or 'x'}zr"
