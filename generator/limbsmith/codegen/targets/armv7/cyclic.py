"""Rings in the Q registers of ARMv7's NEON."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from ....ir.cyclic.datapath import Datapath
from ...code import VECTOR, Address, Opcode, Operand, Value
from ...cyclic.unit import Offer
from ...cyclic.words import word_offers
from ..arm.carryless import V
from ..arm.cyclic import NeonRing
from .carryless import VmullUnit
from .control import Armv7Control

_BOTH = Operand(VECTOR, tied=0), Operand(VECTOR, tied=1)
_ZIPS = {
    16: Opcode("vzip.16 {o0}, {o1}", _BOTH, (V, V), "vector alu"),
    32: Opcode("vzip.32 {o0}, {o1}", _BOTH, (V, V), "vector alu"),
    64: Opcode("vswp {o0:high}, {o1:low}", _BOTH, (V, V), "vector alu"),
}


def _listed(field: str, size: int) -> str:
    return "{" + ", ".join(f"{{{field}:{half}}}" for half in ("low", "high")[: size // 8]) + "}"


class Armv7Ring(NeonRing):
    """It loads and stores by bytes, since `vldr` needs whole words."""

    control, polynomials = Armv7Control, VmullUnit
    of_cells = "v%s.i16 {o0}, {i%d}, {i%d}"
    cell_shifts = "vshr.u16 {o0}, {i0}, {i1}", "vshl.i16 {o0}, {i0}, {i1}"

    @cached_property
    def _zipped(self) -> dict[tuple[Value, Value, int], tuple[Value, ...]]:
        return {}

    def load(self, pieces: Sequence[Address]) -> Value:
        syntax = f"vld1.8 {_listed('o0', pieces[0].size)}, {{i0}}"
        return self.neon.one(syntax, "vector load", *pieces)

    def store(self, pieces: Sequence[Address], value: Value) -> None:
        self.neon.write(f"vst1.8 {_listed('i1', pieces[0].size)}, {{i0}}", pieces[0], value)

    def interleave(self, left: Value, right: Value, bits: int, half: int) -> Value:
        if (left, right, bits) not in self._zipped:
            self._zipped[left, right, bits] = self.selector.emit(_ZIPS[bits], left, right)
        return self._zipped[left, right, bits][half]


OFFERS = (
    Offer("vmull", Datapath(1, 128, 3600, 1, 37, 37), Armv7Ring),
    Offer("neon", Datapath(16, 128, 2600, 1, 2), Armv7Ring),
    *word_offers("armv6", 32, 90),
)
