"""The AArch64 registers. x18 belongs to the platform, and x29 and x30 to whoever unwinds."""

from __future__ import annotations

from ...code import GENERAL, HALF_VECTOR, VECTOR, Opcode, Operand, Placed
from ...reserved import usable
from ..arm.registers import ArmRegisters
from . import opcodes

CALLEE_SAVED = (*(f"x{at}" for at in range(19, 29)), *(f"v{at}" for at in range(8, 16)))
# Left out of the bank when some address is too far for an offset.
FAR_POINTER = "x17"
_GENERAL = tuple(f"x{at}" for at in (*range(8, 18), *range(8), *range(19, 29)))
_VECTORS = tuple(f"v{at}" for at in (*range(8), *range(16, 32), *range(8, 16)))
_ONES = (1 << 64) - 1

_V = Operand(VECTOR)
VECTOR_MOVE = Opcode("mov {o0}.16b, {i0}.16b", (_V,), (_V,), "vector alu")
_MOVES = {GENERAL: opcodes.MOVE, VECTOR: VECTOR_MOVE, HALF_VECTOR: VECTOR_MOVE}
_FORMS = ((16, "q", VECTOR), (8, "d", HALF_VECTOR), (4, "s", HALF_VECTOR))
VECTOR_LOAD = {
    size: Opcode(f"ldr {{o0:{form}}}, {{i0}}", (Operand(bank),), (opcodes.MEMORY,), f"{bank} load")
    for size, form, bank in _FORMS
}
VECTOR_STORE = {
    size: Opcode(f"str {{i1:{form}}}, {{i0}}", (), (opcodes.MEMORY, Operand(bank)), f"{bank} store")
    for size, form, bank in _FORMS
}


def is_bitmask(value: int) -> bool:
    """Whether a logical instruction can encode it: a repeated, rotated run of ones."""
    for size in (2, 4, 8, 16, 32, 64):
        mask = (1 << size) - 1
        part = value & mask
        if part * (_ONES // mask) == value:
            return (part ^ (part >> 1 | (part & 1) << (size - 1))).bit_count() == 2
    return False


class AArch64Registers(ArmRegisters):
    callee_saved = frozenset(CALLEE_SAVED)
    # A model that repeats a kernel sees a false chain from a late write of these to the next loads.
    last_resort = ("x1", "x2")
    argument_registers = tuple(f"x{at}" for at in range(8))
    link = ("x30",)
    moves = _MOVES
    loads = opcodes.LOAD, VECTOR_LOAD
    stores = opcodes.STORE, VECTOR_STORE

    def __init__(self, *, far: bool = False) -> None:
        general = usable(name for name in _GENERAL if not (far and name == FAR_POINTER))
        self.banks = {GENERAL: general, VECTOR: _VECTORS, HALF_VECTOR: _VECTORS}
        self.slot_bytes = {GENERAL: 8, VECTOR: 16, HALF_VECTOR: 8}

    def pointer(self, target: str, base: str | None, offset: int) -> list[Placed]:
        pages, rest = divmod(offset, 4096)
        code = [Placed(opcodes.ADD_PAGES, (target,), (base or "sp", pages))] * bool(pages)
        source = target if pages else base or "sp"
        return code + [Placed(opcodes.ADD_OFFSET, (target,), (source, rest))] * bool(
            rest or not pages
        )

    def constant(self, target: str, value: int) -> list[Placed]:
        if value == 0 or is_bitmask(value):
            return [Placed(opcodes.MOVE, (target,), (value,))]
        pieces = {shift: value >> shift & 0xFFFF for shift in (0, 16, 32, 48)}
        fill = max((0, 0xFFFF), key=list(pieces.values()).count)
        first, *rest = [shift for shift, piece in pieces.items() if piece != fill] or [0]
        opcode = opcodes.MOVE_ONES if fill else opcodes.MOVE_ZEROS
        return [
            Placed(opcode, (target,), (pieces[first] ^ fill, first)),
            *(Placed(opcodes.MOVE_KEEP, (target,), (target, pieces[at], at)) for at in rest),
        ]
