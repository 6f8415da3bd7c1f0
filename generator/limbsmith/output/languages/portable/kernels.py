"""Prints a kernel of a portable back end."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from ....codegen.backend import Kernel
from ....codegen.code import Memory, Placed
from ....codegen.targets.c import selection as op
from ....codegen.targets.c.printing import CKernel
from ....ir.contract import Argument
from .expressions import Expression, Infix, call, without_unread
from .syntax import Head, Syntax, passed_bits

_HELPERS = {
    op.ADD: "plus",
    op.SUBTRACT: "minus",
    op.MULTIPLY: "times",
    op.SHIFT_LEFT: "left",
    op.SHIFT_RIGHT: ">>",
    op.SHIFT_SIGNED: "shift_signed",
    op.SWAP_BYTES: "swap_bytes",
    op.HIDE: "hide",
    op.MASK: "mask",
    op.LOW: "low",
    op.HIGH: "high",
    op.PAIR: "pair",
    op.WIDEN: "widen",
    op.WIDE_ADD: "add",
    op.WIDE_SUBTRACT: "subtract",
    op.WIDE_MULTIPLY: "multiply",
    op.SIGNED_MULTIPLY: "multiply_signed",
    op.CARRYLESS: "carryless",
    op.FUNNEL: "shift",
    **{op.BITWISE[name]: sign for name, sign in (("and", "&"), ("or", "|"), ("xor", "^"))},
}
_CONSTANT = re.compile(r"UINT\d+_C\((\w+)\)")
_FRAME = "frame"


def print_kernel(to: Syntax, symbol: str, kernel: Kernel) -> str:
    assert isinstance(kernel, CKernel) and kernel.function
    arguments, values, to.code = kernel.contract.arguments, dict[str, Expression](), []
    for at, each in enumerate(arguments):
        name, bits = to.local(each.name), passed_bits(each)
        values[f"${at}"] = to.widened(name, bits, is_signed=_is_signed(each)) if bits else name
    for instruction in kernel.function.code:
        if (value := _instruction(to, instruction, arguments, values)) is not None:
            values[instruction.outputs[0]] = value
    code, read = without_unread(to.code)
    size = kernel.function.frame_bytes * to.word // 8
    body = (*(to.buffer(_FRAME, size) if _FRAME in read else ()), *to.straight_line(code))
    parameters = [(to.local(each.name), passed_bits(each)) for each in arguments]
    head = Head(to.name_of(symbol), parameters, kernel.contract.returns_int)
    return to.function(head, body)


def _instruction(
    to: Syntax, instruction: Placed, arguments: Sequence[Argument], values: Mapping[str, Expression]
) -> Expression | None:
    def operand(each: str | Memory | int) -> Expression:
        if isinstance(each, Memory):
            base = values[f"${each.area}"] if each.area >= 0 else _FRAME
            if each.area < 0 and each.base:
                row = Infix("*", to.as_offset(operand(each.base)), to.word // 8)
                base = to.pointer(base, row)
            return to.pointer(base, each.offset)
        if isinstance(each, int):
            return each
        return int(found[1], 0) if (found := _CONSTANT.fullmatch(each)) else values[each]

    opcode, inputs = instruction.opcode, [*map(operand, instruction.inputs)]
    name, memory = "".join(instruction.outputs[:1]), instruction.inputs[0]
    argument = arguments[memory.area] if isinstance(memory, Memory) and memory.area >= 0 else None
    bits = argument.word if argument else to.word
    if opcode in _HELPERS:
        return to.define(name, _HELPERS[opcode], inputs)
    if opcode is op.PARAMETER:
        return inputs[0]
    if opcode is op.SELECT:
        mask, x, y = inputs
        return to.named(name, Infix("^", x, Infix("&", mask, Infix("^", x, y))))
    if opcode is op.LOAD_BYTES:
        return to.named(name, call("ls_read", *inputs))
    if opcode is op.LOAD:
        is_signed = bool(argument and _is_signed(argument))
        return to.named(name, to.widened(to.load(inputs[0], bits), bits, is_signed=is_signed))
    if opcode.callee:
        to.emit((), call(to.name_of(opcode.callee.symbol), *inputs))
    elif opcode is op.RETURN:
        to.emit((), call("return ls_verdict", *inputs))
    elif opcode is op.STORE_BYTES:
        to.emit((), call("ls_write", *inputs))
    else:
        assert opcode.is_store, opcode.syntax
        to.emit((), to.store(inputs[0], bits, to.narrowed(inputs[1], bits)))
    return None


def _is_signed(argument: Argument) -> bool:
    return min(argument.minimum, default=0) < 0
