"""A tower's coefficients side by side in the lanes of vectors, in limbs of one width."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

from ...description.model import Description
from ...ir.contract import Slot
from ...ir.vectors import VectorUnit
from ..lanes.packs import LANE_BITS

WORD = LANE_BITS
_ROOM = 10  # the least bits from the modulus to Montgomery's radix
_SLACK = 3  # bits by which an element may exceed the modulus
_LEAST_TOP = 4  # bits of the modulus in the top limb
_COUNTS_TRIED = 4


@dataclass(frozen=True)
class Limbs:
    """x is kept as x R / `divisor`, as in full words. R is 2^(count * width)."""

    description: Description
    unit: VectorUnit
    count: int
    width: int
    carries_products: bool  # before they are added up
    divisor: int

    @property
    def radix(self) -> int:
        return 1 << self.count * self.width

    @property
    def scale(self) -> Fraction:
        return Fraction(self.radix, self.divisor)

    @property
    def element(self) -> Slot:
        return self.number(self.description.bits + _SLACK)

    def number(self, bits: int) -> Slot:
        """Whose top limb takes what the others leave of so many bits."""
        top = (1 << bits - (self.count - 1) * self.width) - 1
        return self.slot([0] * self.count, [*[(1 << self.width) - 1] * (self.count - 1), top])

    def slot(self, minimum: Sequence[int], maximum: Sequence[int]) -> Slot:
        weights = tuple(1 << at * self.width for at in range(len(maximum)))
        return Slot(0, 1, weights, tuple(min(x, 0) for x in minimum), tuple(maximum))

    @property
    def offsets(self) -> range:
        return range(0, self.count * self.width, self.width)

    @property
    def pool(self) -> str:
        return f"limbsmith_{self.description.name}_vector_"


def layouts(description: Description, unit: VectorUnit, divisor: int) -> Iterator[Limbs]:
    """The fastest first. Later ones have more room for the sums of the rules."""
    bits, splits = description.bits, unit.splits_products
    found = 0
    for count in range(2, bits):
        fitting = ((WORD - 1 - count.bit_length()) // 2, unit.multiplier)[splits]
        narrowest, widest = (
            -(-(bits + _ROOM) // count),
            min(fitting, (bits - _LEAST_TOP) // (count - 1)),
        )
        if narrowest <= widest and (found := found + 1) <= _COUNTS_TRIED:
            # Halves of products that meet at a limb's edge need no shift.
            for width in dict.fromkeys([widest] * (widest == unit.multiplier) + [narrowest]):
                yield from (
                    Limbs(description, unit, count, width, x, divisor) for x in (False, True)
                )
