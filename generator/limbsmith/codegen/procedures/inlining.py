"""A kernel as part of a loop: its operands lie in the frame, and its state stays in registers."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from ..backend import KernelLeaf
from ..code import GENERAL, TABLE, Address, Function, Held, Instruction, Pins, Value
from ..compiler import Compiler
from ..ordering import stored_address
from ..registers import Registers
from ..scheduling import memory_of

_MOST_HELD_VECTORS = 10
_SPARE_VECTORS = 6  # for the kernel's own work, and the first four for a swap's


@dataclass(frozen=True)
class Inlined:
    function: Function
    certificate: str


def can_inline(kernel: Function) -> bool:
    """A comb's table and a routine's buffers need a frame of their own."""
    memories = filter(None, map(memory_of, kernel.code))
    return not kernel.calls and all(memory.area != TABLE for memory in memories)


def inlined(
    compiler: Compiler, leaf: KernelLeaf, origins: Sequence[int], spills: int, kept: Collection[int]
) -> Inlined:
    """`origins` has each argument's place in the frame, and `kept` those that may be held."""
    assert leaf.kernel.source
    program, schedule = leaf.kernel.source
    selector = compiler.selector(replace(program.contract, arguments=()))

    def pinning(code: Sequence[Instruction], isa: Registers) -> tuple[list[Instruction], Pins]:
        held, entry, exit, renamed, dropped = [], {}, {}, {}, set()
        for register, store, source in _holdable(code, isa, origins, kept):
            address, value = store.inputs
            assert isinstance(address, Address) and isinstance(value, Value)
            offset = origins[address.area] + address.offset
            held.append(Held(offset, address.size, value.bank, register))
            dropped.add(id(store))
            exit[register] = value
            if source:  # under a new name, as it can no longer be fetched again
                entry[register] = renamed[source] = selector.new_value(value.bank)
        rest = [
            each._replace(
                inputs=tuple(renamed.get(x, x) if isinstance(x, Value) else x for x in each.inputs)
            )
            for each in code
            if id(each) not in dropped
        ]
        return rest, Pins(spills, entry, exit, dict(enumerate(origins)), tuple(held))

    selector.pinning = pinning
    function = compiler.compile_with(selector, program, schedule)
    return Inlined(function, compiler.certificate(program, function))


def _holdable(
    code: Sequence[Instruction], isa: Registers, origins: Sequence[int], kept: Collection[int]
) -> list[tuple[str, Instruction, Value | None]]:
    """A register for each store of a whole register whose bytes are read as one value, or never."""
    readers: defaultdict[int, set[Value | Address]] = defaultdict(set)
    stores = []
    for each in code:
        if each.opcode.is_store and stored_address(each).area >= 0:
            stores.append(each)
        for x in each.inputs:
            home = x.home if isinstance(x, Value) else None if each.opcode.is_store else x
            if isinstance(home, Address) and not isinstance(x, int) and home.area >= 0:
                for byte in range(home.offset, home.offset + home.size):
                    readers[origins[home.area] + byte].add(x)
    found = []
    for store in sorted(stores, key=lambda each: stored_address(each)[1:3]):
        address, *values = store.inputs
        if not isinstance(address, Address) or origins[address.area] not in kept:
            continue
        value, start = values[0], origins[address.area] + address.offset
        if values[1:] or not isinstance(value, Value) or isa.slot_bytes[value.bank] != address.size:
            continue
        source, *others = set().union(*(readers[start + x] for x in range(address.size))) or [None]
        is_whole = source is None or (
            isinstance(source, Value)
            and source.home is not None
            and (source.bank, source.home[2:]) == (value.bank, address[2:])
        )
        if is_whole and not others:
            found.append((value.bank, store, source if isinstance(source, Value) else None))
    if not found or any(bank != found[0][0] for bank, _, _ in found):
        return []
    registers = [x for x in isa.banks[found[0][0]] if x not in isa.never_held]
    if found[0][0] == GENERAL:
        # To hold only a part of a number would cost more in spills than it saves.
        count = len(found) * (len(found) <= 2 * len(registers) // 5)
    else:
        count = max(min(len(found), _MOST_HELD_VECTORS, len(registers) - _SPARE_VECTORS), 0)
    return [
        (x, store, source)
        for x, (_, store, source) in zip(registers[::-1][:count], found, strict=False)
    ]
