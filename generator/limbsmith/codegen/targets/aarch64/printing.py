"""Prints one AArch64 function, with its prologue and unwind data."""

from __future__ import annotations

from ....ir.contract import Contract
from ...backend import Kernel
from ...code import Function, Memory
from ...probing import is_probed_on_arm, steps
from ..arm.printing import instruction_count, line
from ..listing import INDENT, aligned, listing, number
from .registers import CALLEE_SAVED

_IMMEDIATES = 1 << 12  # an addition takes twelve bits, or twelve more shifted by twelve


def saved_pairs(function: Function) -> list[list[str]]:
    """The registers to keep, in groups that each take 16 bytes of the stack.

    Windows can describe a pair only if its registers are neighbours.
    """
    written = function.written
    pairs: list[list[str]] = [["x30"]] * ("x30" in written)
    for name in () if function.local else CALLEE_SAVED:
        if name in written:
            form, index = name[0].replace("v", "d"), int(name[1:])
            if not pairs or pairs[-1] != [f"{form}{index - 1}"]:
                pairs.append([])
            pairs[-1].append(f"{form}{index}")
    return pairs


def frame_bytes(function: Function) -> int:
    return -(-function.frame_bytes // 16) * 16


def stack_depth(function: Function) -> int:
    return frame_bytes(function) + 16 * len(saved_pairs(function))


def print_function(contract: Contract, function: Function) -> Kernel:
    """The `limbsmith_` macros come from the file's shell, and describe the frame to an unwinder."""
    entry = [aligned("hint", "#34 /* bti c */"), "limbsmith_unchanged"] * (not function.local)
    # The return address lies on the stack only while a function makes calls.
    is_signed = "x30" in function.written
    entry += ["limbsmith_sign"] * is_signed
    leaving = ["limbsmith_authenticate"] * is_signed
    for pair in saved_pairs(function):
        names, suffix = ", ".join(pair), "p" if len(pair) == 2 else "r"
        event = f"{pair[0][0]}{len(pair)} {names}"
        entry += [aligned(f"st{suffix}", f"{names}, [sp, #-16]!"), f"limbsmith_pushed_{event}"]
        leaving[:0] = [aligned(f"ld{suffix}", f"{names}, [sp], #16"), f"limbsmith_popped_{event}"]
    size, depth = frame_bytes(function), stack_depth(function)
    is_probed = is_probed_on_arm(depth, calls=is_signed)
    for step in steps(size) if is_probed else filter(None, [size]):
        entry += [aligned("sub", f"sp, sp, #{step}"), f"limbsmith_allocated {step}"]
        entry += [aligned("str", "xzr, [sp]"), "limbsmith_unchanged"] * is_probed
    for step in filter(None, (size % _IMMEDIATES, size - size % _IMMEDIATES)):
        leaving[:0] = [aligned("add", f"sp, sp, #{step}"), f"limbsmith_released {step}"]
    entry.append("limbsmith_entered")
    leaving = ["limbsmith_leaving", *leaving, "limbsmith_left"] * bool(leaving)
    leaving.append(aligned("b", function.tail) if function.tail else "ret")
    body = listing(function, lambda instruction: line(instruction, _spell))
    lines = (*(INDENT + x for x in entry), *body, *(INDENT + x for x in leaving))
    return Kernel(contract, {"gnu": lines}, instruction_count(lines) + 2 * is_signed, depth)


def _spell(operand: str | Memory | int, form: str) -> str:
    if isinstance(operand, Memory):
        base = operand.base or "sp"
        return f"[{base}, #{operand.offset}]" if operand.offset else f"[{base}]"
    if isinstance(operand, str):
        return form + operand[1:] if form else operand
    if form == "n":
        return number(operand)
    return f"#{number(operand)}" if operand else f"{form or 'x'}zr"
