"""Rings in AArch64's vector registers."""

from __future__ import annotations

from collections.abc import Sequence

from ....ir.cyclic.datapath import Datapath
from ...code import Address, Value
from ...cyclic.unit import Offer
from ..arm.cyclic import NeonRing
from .carryless import ByteUnit, PmullUnit
from .control import AArch64Control

_SHAPES = {16: "8h", 32: "4s", 64: "2d"}


class AArch64Ring(NeonRing):
    control, polynomials = AArch64Control, ByteUnit
    of_cells = "%s {o0}.8h, {i%d}.8h, {i%d}.8h"
    cell_shifts = "ushr {o0}.8h, {i0}.8h, {i1}", "shl {o0}.8h, {i0}.8h, {i1}"

    def load(self, pieces: Sequence[Address]) -> Value:
        return self.neon.load(*pieces)

    def store(self, pieces: Sequence[Address], value: Value) -> None:
        self.neon.store(pieces[0], value)

    def interleave(self, left: Value, right: Value, bits: int, half: int) -> Value:
        shape = _SHAPES[bits]
        syntax = f"zip{half + 1} {{o0}}.{shape}, {{i0}}.{shape}, {{i1}}.{shape}"
        return self.neon.one(syntax, "vector alu", left, right)


class PmullRing(AArch64Ring):
    polynomials = PmullUnit


OFFERS = (
    Offer("pmull", Datapath(1, 128, 2000, 2, 1, pairs_halves=True), PmullRing),
    Offer("pmull8", Datapath(1, 128, 3600, 2, 18, 36), AArch64Ring),
    Offer("asimd", Datapath(16, 128, 2600, 2, 1), AArch64Ring),
)
