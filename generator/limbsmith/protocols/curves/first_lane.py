"""A back end with lanes, standing in for one that works on a single element."""

from __future__ import annotations

from ...description.ops import PACKED
from ...ir.procedures import writing as do
from ...ir.procedures.values import Expression, Place, Word, bytes_of
from ..conversions import Limb, carried, cut
from ..unit import Unit, procedure
from ..words import is_nonzero, pieces, write_digits
from .scalars import reduce_scalar


def lane_limbs(u: Unit, group: Place, lane: Word) -> list[Limb]:
    """With the loosest bounds that any kernel leaves."""
    element = u.build.accepted
    looped = (
        x.contract.arguments[0].maximum for op, x in u.kernels.items() if op.startswith(PACKED)
    )
    bounds = map(max, element.maximum, element.maximum, *looped)
    limbs = zip(
        group.shaped(len(element.weights), u.backend.lanes), element.weights, bounds, strict=True
    )
    return [Limb(row[lane], weight.bit_length() - 1, most) for row, weight, most in limbs]


class FirstLane(Unit):
    """The ops that have no kernel in lanes are procedures. The other lanes are ignored."""

    @procedure
    def from_bytes(self, r: Place, string: Place) -> Expression:
        """Gives -1 if it had to be reduced, else 0."""
        modulus, least = self.description.modulus, do.buffer("least", self.encoding)
        reduce_scalar(self, least, string, modulus=modulus)
        do.clear(r)
        cut(lane_limbs(self, r, 0), least, self.description.bits)
        if self.build.scale != 1:
            self.mul(r, r, self.element_of("into_lanes", pow(self.build.scale, -1, modulus)))
        return -_differs(least, string)

    @procedure
    def to_bytes(self, string: Place, a: Place) -> None:
        """Fully reduced."""
        self.mul(
            plain := self.elements("plain"), a, self.element_of("from_lanes", self.build.scale)
        )
        digits = carried(lane_limbs(self, plain, 0))
        number = do.buffer("number", bytes_of(-(-(digits[-1].offset + digits[-1].width) // 8)))
        write_digits(number, digits)
        reduce_scalar(self, string, number, modulus=self.description.modulus)

    @procedure
    def is_zero(self, a: Place) -> Expression:
        """1 or 0."""
        do.clear(strings := do.buffer("strings", self.encoding.times(2)))
        self.to_bytes(strings[0], a)
        return _differs(*strings) ^ 1


def _differs(left: Place, right: Place) -> Expression:
    difference = do.let("difference", 0)
    for piece in pieces(len(left)):
        do.assign(difference, difference | left[piece].value ^ right[piece].value)
    return is_nonzero(difference)
