"""The 32-bit Arm registers, and constants without a literal pool."""

from __future__ import annotations

from functools import lru_cache
from itertools import chain, repeat

from ...code import GENERAL, HALF_VECTOR, VECTOR, Opcode, Operand, Placed
from ..arm.registers import ArmRegisters
from ..arm.selection import ADD
from . import opcodes

CALLEE_SAVED = (*(f"r{at}" for at in range(4, 12)), "lr")
# Left out of the bank when some address is too far for an offset.
FAR_POINTER = "r12"
# The D registers that the caller keeps, under each name.
SAVED_VECTORS = {
    **{f"q{at}": (2 * at, 2 * at + 1) for at in range(4, 8)},
    **{f"d{at}": (at,) for at in range(8, 16)},
}
ONES = (1 << 32) - 1

_Q, _D, _MEMORY = Operand(VECTOR), Operand(HALF_VECTOR), opcodes.MEMORY
VECTOR_MOVE = {
    bank: Opcode("vmov {o0}, {i0}", (Operand(bank),), (Operand(bank),), f"{bank} alu")
    for bank in (VECTOR, HALF_VECTOR)
}
_MOVES = {GENERAL: opcodes.MOVE, **VECTOR_MOVE}
# `:low` and `:high` are the halves of a Q register, or of 16 bytes of memory.
VECTOR_LOAD = {
    8: Opcode("vldr {o0}, {i0}", (_D,), (_MEMORY,), "half vector load"),
    16: Opcode("vldr {o0:low}, {i0}\nvldr {o0:high}, {i0:high}", (_Q,), (_MEMORY,), "vector load"),
}
VECTOR_STORE = {
    8: Opcode("vstr {i1}, {i0}", (), (_MEMORY, _D), "half vector store"),
    16: Opcode("vstr {i1:low}, {i0}\nvstr {i1:high}, {i0:high}", (), (_MEMORY, _Q), "vector store"),
}


@lru_cache(maxsize=1024)
def immediates(value: int) -> tuple[int, ...]:
    """The fewest operands, each eight bits at an even rotation, whose union is the value."""

    def starting_at(start: int) -> list[int]:
        parts, rest = [], value
        for rotation in range(start, start + 32, 2):
            window = 0xFF << rotation % 32
            if rest >> rotation % 32 & 3:
                parts.append(rest & (window | window >> 32))
                rest ^= parts[-1]
        return parts

    fewest = min(map(starting_at, range(0, 32, 2)), key=len)
    return tuple(fewest) or (0,)


def is_immediate(value: int) -> bool:
    return value < 256 or len(immediates(value)) == 1


class Armv7Registers(ArmRegisters):
    callee_saved = frozenset((*CALLEE_SAVED, *SAVED_VECTORS))
    argument_registers = ("r0", "r1", "r2", "r3")
    link = ("lr",)
    never_held = tuple(f"d{at}" for at in range(8))
    moves = _MOVES
    loads = opcodes.LOAD, VECTOR_LOAD
    stores = opcodes.STORE, VECTOR_STORE

    def __init__(self, *, far: bool = False, quads: int = 16) -> None:
        """Two D registers make one Q register, so only `quads` of the 16 stay whole."""
        general = (*self.argument_registers, *([] if far else [FAR_POINTER]), *CALLEE_SAVED)
        halves = tuple(f"d{at}" for at in range(32 - 2 * quads))
        whole = tuple(f"q{at}" for at in range(16 - quads, 16))
        self.banks = {GENERAL: general, HALF_VECTOR: halves, VECTOR: whole}
        self.slot_bytes = {GENERAL: 4, HALF_VECTOR: 8, VECTOR: 16}

    def pointer(self, target: str, base: str | None, offset: int) -> list[Placed]:
        sources = chain([base or "sp"], repeat(target))
        return [
            Placed(ADD.only, (target,), x) for x in zip(sources, immediates(offset), strict=False)
        ]

    def constant(self, target: str, value: int) -> list[Placed]:
        ones, zeros = immediates(value), immediates(value ^ ONES)
        start, more, (first, *rest) = (
            (opcodes.MOVE, opcodes.BITWISE["or"], ones)
            if len(ones) <= len(zeros)
            else (opcodes.MOVE_NOT, opcodes.CLEAR_BITS, zeros)
        )
        parts = (Placed(more, (target,), (target, part)) for part in rest)
        return [Placed(start, (target,), (first,)), *parts]
