"""Gives registers to straight-line code, evicting the value whose next use is furthest ahead."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from .calls import place_call, with_pointers
from .code import (
    CALLER_FRAME,
    GENERAL,
    Address,
    Function,
    Instruction,
    Memory,
    Opcode,
    Operand,
    Placed,
    Value,
)
from .registers import NEVER, RegisterFile, Registers
from .selector import Selector

Inputs = Sequence[Value | Address | int]


def allocate(code: Sequence[Instruction], selector: Selector, isa: Registers) -> Function:
    code, pins = selector.pinning(code, isa) if selector.pinning else (code, None)
    file, arguments = RegisterFile(isa, code, pins), selector.arguments
    size = isa.slot_bytes[GENERAL]
    for register, value in pins.entry.items() if pins else ():
        if file.last_use(value) >= 0:
            file.assign(register, value)
    for index, argument in enumerate(arguments):
        beyond = index - len(isa.argument_registers)
        if beyond >= 0:
            argument.home = Address(None, CALLER_FRAME, beyond * size, size)
        elif file.last_use(argument) >= 0:
            file.assign(isa.argument_registers[index], argument)
    for instruction in code:
        read = file.advance()
        if instruction.opcode.callee:
            place_call(file, instruction)
        else:
            _place(file, instruction, read, code)
    if pins:
        file.settle(pins.exit)
        return Function(file.code, file.frame_bytes, held=pins.held)
    entry = isa.argument_registers[: len(arguments)]
    return with_pointers(Function(file.code, file.frame_bytes, entry=entry), isa)


def _place(
    file: RegisterFile,
    instruction: Instruction,
    read: Mapping[Value, int],
    code: Sequence[Instruction],
) -> None:
    """`read` has the next use of each value that the instruction reads."""
    file.locked, dying = set(), []
    for value, next_use in read.items():
        if copies := file.copies.get(value):
            file.locked.add(copies[0])
        if next_use == NEVER:
            dying.append(value)
    opcode, inputs = _cheapest_form(file, instruction, code)
    results = instruction.outputs
    operands = _fetch_inputs(file, opcode, inputs, results)
    targets: dict[int, str] = {}
    for index, tied in opcode.ties.items():
        source = inputs[tied]
        assert isinstance(source, Value)
        until = file.last_use(results[index])
        operands[tied] = targets[index] = _overwritable(file, source, until, [*targets.values()])
    # Values that live on must leave the outputs' registers while the inputs are still locked.
    targets.update(opcode.fixed_outputs)
    file.locked.update(targets.values())
    for register in targets.values():
        if register in file.holder and file.next_use(file.holder[register]) != NEVER:
            file.vacate(register)
        elif register in file.holder:
            file.release(register)
    if len(targets) < len(results):
        reusable = [register for value in dying for register in file.copies.get(value, ())]
        for index, output in enumerate(opcode.outputs):
            if index not in targets:
                spare = [x for x in reusable if x not in targets.values()] if targets else reusable
                targets[index] = _target(file, output, results[index], spare)
    for value in dying:
        file.retire(value)
    registers = tuple(map(targets.__getitem__, range(len(results))))
    for index, value in enumerate(results):
        file.assign(registers[index], value)
        if file.next_use(value) == NEVER:
            file.retire(value)
    if opcode.syntax:
        file.code.append(Placed(opcode, registers, tuple(operands), instruction.origin, results))


def _target(file: RegisterFile, output: Operand, result: Value, spare: Sequence[str]) -> str:
    """A register for a result: if possible one of `spare`, whose values die here."""
    until, wanted = file.last_use(result), file.wanted.get(result)
    if wanted and not output.registers:
        if wanted not in file.holder and wanted not in file.locked:
            return file.claim(output.bank, (wanted,), until)
        spare = sorted(spare, key=wanted.__ne__)
    for register in () if output.early else spare:
        is_allowed = register in (output.registers or file.isa.banks[output.bank])
        if is_allowed and file.next_demand(register) >= until:
            return register
    return file.claim(output.bank, output.registers, until)


def _fetch_inputs(
    file: RegisterFile, opcode: Opcode, inputs: Inputs, outputs: Sequence[Value]
) -> list[str | Memory | int]:
    lifetimes = {}
    for index, tied in opcode.ties.items():
        lifetimes[tied] = file.last_use(outputs[index])
    operands: list[str | Memory | int] = [0] * len(inputs)
    folded = False
    for index in opcode.fetch_order:
        source, rule = inputs[index], opcode.inputs[index]
        if not isinstance(source, Value):
            operands[index] = source if isinstance(source, int) else file.memory(source)
        elif rule.memory and not folded and not file.copies.get(source) and file.in_memory(source):
            operands[index], folded = file.memory(source), True
        else:
            operands[index] = file.fetch(source, rule.registers, lifetimes.get(index))
    return operands


def _overwritable(file: RegisterFile, value: Value, until: int, taken: list[str]) -> str:
    """A register that holds the value and may lose it."""
    mine = [register for register in file.copies[value] if register not in taken]
    if mine:
        register = max(mine, key=file.next_demand)
        if file.next_use(value) == NEVER or len(mine) > 1:
            return register
        bank = file.isa.banks[value.bank]
        if not file.free(bank, until):
            other = file.victim(bank, until)
            if file.is_clean(value) or file.dispensability(other) < file.dispensability(register):
                return register
        elif file.in_memory(value):
            return register
    return file.copy(value, None, until)


def _cheapest_form(
    file: RegisterFile, instruction: Instruction, code: Sequence[Instruction]
) -> tuple[Opcode, Inputs]:
    opcode, inputs = instruction.opcode, instruction.inputs
    if opcode.untied:
        values = (source for source in inputs if isinstance(source, Value))
        if all(file.copies.get(x) and file.next_use(x) != NEVER for x in values):
            return opcode.untied, inputs
    if opcode.commutes is None:
        return opcode, inputs
    first, second = opcode.commutes
    if not (isinstance(inputs[first], Value) and isinstance(inputs[second], Value)):
        return opcode, inputs
    swapped = list(inputs)
    swapped[first], swapped[second] = inputs[second], inputs[first]
    is_better = _moves(file, instruction, swapped, code) < _moves(file, instruction, inputs, code)
    return opcode, swapped if is_better else inputs


def _moves(
    file: RegisterFile, instruction: Instruction, inputs: Inputs, code: Sequence[Instruction]
) -> float:
    """Estimates the moves that this order of the inputs costs, now and soon."""
    opcode, cost = instruction.opcode, 0.0
    for index, source in enumerate(inputs):
        if not isinstance(source, Value):
            continue
        rule, copies = opcode.inputs[index], file.copies.get(source, ())
        if rule.registers:
            cost += not any(map(rule.registers.__contains__, copies))
            following = file.next_demand(rule.registers[0])
            # A register that is pinned at the exit is demanded after the last instruction.
            if following < len(code) and source in code[following].inputs:
                cost -= 0.5
        elif opcode.outputs and opcode.outputs[0].tied == index:
            if not copies or file.next_use(source) != NEVER:
                cost += 1
            elif file.next_demand(copies[0]) < file.last_use(instruction.outputs[0]):
                cost += 0.9
        elif not copies:
            cost += 0.1 if rule.memory and file.in_memory(source) else 1
    return cost
