"""Passes that keep a valid order of instructions valid."""

from __future__ import annotations

from .code import TABLE, Address, Instruction, Value, values_read


def without_dead_code(code: list[Instruction]) -> list[Instruction]:
    live: set[Value] = set()
    flags: set[str] = set()
    kept = []
    for instruction in reversed(code):
        opcode = instruction.opcode
        has_effect = not opcode.outputs and not opcode.writes
        if (
            has_effect
            or live.intersection(instruction.outputs)
            or flags.intersection(opcode.writes)
        ):
            kept.append(instruction)
            live.update(values_read(instruction))
            flags.difference_update(opcode.writes)
            flags.update(opcode.reads)
    return kept[::-1]


def addresses_read(instruction: Instruction) -> list[Address]:
    """The arguments' words that the instruction may fetch, if no register holds them by then."""
    homes = [x.home for x in instruction.inputs if isinstance(x, Value) and x.home]
    if not instruction.opcode.is_store:
        homes += [x for x in instruction.inputs if isinstance(x, Address)]
    return [home for home in homes if home.area >= 0]


def stored_address(instruction: Instruction) -> Address:
    return next(x for x in instruction.inputs if isinstance(x, Address))


def _stores_output(instruction: Instruction) -> bool:
    return instruction.opcode.is_store and stored_address(instruction).area != TABLE


def with_early_stores(code: list[Instruction]) -> list[Instruction]:
    """Moves each store up to where its value is ready and the bytes it overwrites are dead.

    An output may be the same buffer as any input, so byte i of an output is written only after the
    last use of byte i of every input.
    """
    body = [instruction for instruction in code if not _stores_output(instruction)]
    defined = {value: at for at, instruction in enumerate(body) for value in instruction.outputs}
    last_read: dict[Address, int] = {}
    for at, instruction in enumerate(body):
        for address in addresses_read(instruction):
            last_read[address] = at
    last_use: dict[int, int] = {}
    for address, at in last_read.items():
        for byte in range(address.offset, address.offset + address.size):
            last_use[byte] = max(at, last_use.get(byte, -1))
    following: dict[int, list[Instruction]] = {}
    for store in code:
        if _stores_output(store):
            address = stored_address(store)
            waits = [last_use.get(address.offset + byte, -1) for byte in range(address.size)]
            waits += [defined.get(value, -1) for value in values_read(store)]
            following.setdefault(max(waits), []).append(store)
    ordered = following.get(-1, [])
    for at, instruction in enumerate(body):
        ordered += [instruction, *following.get(at, ())]
    return ordered
