"""Calls to routines, in a private convention: pointers in registers, and no register kept."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from .buffers import with_buffers_placed
from .code import GENERAL, Address, Function, Instruction, Memory, Placed
from .registers import NEVER, RegisterFile, Registers


def place_call(file: RegisterFile, instruction: Instruction) -> None:
    """Empties the registers, and leaves each argument's base in the register that will pass it."""
    isa, callee = file.isa, instruction.opcode.callee
    assert callee
    held = dict(file.holder)
    for register in held:
        file.evict(register)
    places = []
    for register, address in zip(isa.argument_registers, instruction.inputs, strict=False):
        assert isinstance(address, Address)
        if address.base and held.get(register) is not address.base:
            file.code.append(isa.load(GENERAL, register, file.memory(address.base)))
        places.append(Memory(register if address.base else None, *address[1:4]))
    for address in instruction.inputs:
        if isinstance(address, Address) and address.base and file.next_use(address.base) == NEVER:
            file.retire(address.base)
    written = {*callee.function.written, *isa.argument_registers[: len(places)], *isa.link}
    outputs = tuple(sorted(written))
    file.code.append(Placed(instruction.opcode, outputs, tuple(places), instruction.origin))


def with_pointers(function: Function, isa: Registers) -> Function:
    """Lays out the frame, and then has each call's addresses computed."""
    function = with_buffers_placed(function)
    code: list[Placed] = []
    for instruction in function.code:
        if instruction.opcode.callee:
            registers = isa.argument_registers[: len(instruction.inputs)]
            for register, memory in zip(registers, instruction.inputs, strict=True):
                assert isinstance(memory, Memory)
                if memory.offset or not memory.base:
                    code += isa.pointer(register, memory.base, memory.offset)
            code.append(instruction._replace(inputs=registers))
        else:
            code.append(instruction)
    return replace(function, code=code)


def between_calls(
    code: list[Placed], change: Callable[[list[Placed]], list[Placed]]
) -> list[Placed]:
    """Applies a pass that moves instructions, so that none crosses a call."""
    result, start = [], 0
    for at, instruction in enumerate(code):
        if instruction.opcode.callee:
            result += [*change(code[start:at]), instruction]
            start = at + 1
    return result + change(code[start:])
