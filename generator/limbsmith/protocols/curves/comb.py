"""The table for multiples of the base point G, and the shape that suits a back end.

Bit i of a recoded scalar stands for +2^i H if it is set and -2^i H if it is clear, where H = G / 2.
Over L bits, k + (2^L - 1) / 2 then stands for k G. An entry sums `teeth` such terms, `spacing` bits
apart, whose top one is positive; its negative serves when that bit is clear.

Neighbouring combs form a block, which has a sum of its own. While a block has fewer bits than the
order, no signed sum of its terms is a multiple of that. So its sum is never infinite, and never
meets itself or its negative among the entries.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from ...description.model import Curve
from ...maths.groups import Group, Point

MOST_TEETH = 8


@dataclass(frozen=True)
class Comb:
    teeth: int
    spacing: int
    run: int  # the combs of a block
    turns: int  # the blocks that each lane sums, one after another
    lanes: int

    @property
    def entries(self) -> int:
        """Of one comb."""
        return 1 << self.teeth - 1

    @property
    def combs(self) -> int:
        return self.run * self.turns * self.lanes

    @property
    def block_bits(self) -> int:
        return self.teeth * self.spacing * self.run

    @property
    def bits(self) -> int:
        return self.teeth * self.spacing * self.combs


class Costs(NamedTuple):
    """In cycles, for all the lanes together."""

    addition: float
    doubling: float
    entry: float  # of a scan
    block: float  # to add its sum to another's

    def of(self, comb: Comb) -> float:
        looked_up = comb.run * comb.spacing
        block = looked_up * (self.addition + comb.entries * self.entry) - self.addition
        sums = comb.turns - 1 + comb.lanes.bit_length() - 1
        return comb.turns * (block + (comb.spacing - 1) * self.doubling) + sums * self.block


def shapes(curve: Curve, lanes: int, entries: int) -> Iterator[Comb]:
    """Those that fit so many entries. Only a Weierstrass curve's addition needs short blocks."""
    bits = curve.order.bit_length()
    longest = bits - 1 if curve.form == "weierstrass" else 2 * bits + MOST_TEETH
    for teeth in range(1, min(MOST_TEETH, longest) + 1):
        room = entries // lanes >> teeth - 1
        for run in range(1, min(room, -(-bits // (teeth * lanes)), longest // teeth) + 1):
            turns = -(-bits // (longest // (teeth * run) * teeth * run * lanes))
            spacing = -(-bits // (teeth * run * turns * lanes))
            # With a tiny order an entry may be infinite, and then another spacing has to do.
            for each in (Comb(teeth, x, run, turns, lanes) for x in (spacing, spacing + 1)):
                if run * turns <= room and each.block_bits <= longest:
                    yield each


def is_finite(comb: Comb, order: int) -> bool:
    """Whether every entry is. Each comb's are multiples of the first one's by a power of two."""
    totals = [1 << (comb.teeth - 1) * comb.spacing]
    for tooth in range(comb.teeth - 1):
        totals = [x + (sign << tooth * comb.spacing) for x in totals for sign in (1, -1)]
    return all(total % order for total in totals)


class Multiples:
    """Of one base point. The back ends' tables share what they can."""

    def __init__(self, group: Group, base: Point, order: int) -> None:
        self.group, self._base, self._order = group, base, order
        self._powers: list[Point] = []
        self.entries = cache(self._entries)

    def _power(self, exponent: int) -> Point:
        """2^exponent H."""
        powers = self._powers
        powers += [] if powers else [self.group.multiple(pow(2, -1, self._order), self._base)]
        while len(powers) <= exponent:
            powers.append(self.group.add(powers[-1], powers[-1]))
        return powers[exponent]

    def _entries(self, teeth: int, spacing: int, comb: int) -> list[Point]:
        group = self.group
        *lower, top = range(comb * teeth * spacing, (comb + 1) * teeth * spacing, spacing)
        entries = [self._power(top)]
        for place in lower:
            entries[0] = group.add(entries[0], group.negate(self._power(place)))
        for place in lower:
            entries += [group.add(entry, self._power(place + 1)) for entry in entries]
        return entries
