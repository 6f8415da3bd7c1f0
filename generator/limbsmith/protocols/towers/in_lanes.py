"""A tower's elements and kernels on a vector back end, with a coefficient in each lane.

An array holds groups of values, and a group has a vector for each limb.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import NamedTuple

from ...codegen.backend import KernelLeaf
from ...ir.contract import Slot
from ...ir.node import Program
from ...ir.procedures import writing as do
from ...ir.procedures.values import Place, Word
from ...ir.towers.methods import Methods
from ...representations.towers.limbs import WORD, Limbs
from .workshop import Workshop, call, words_from


class Groups(NamedTuple):
    place: Place
    stride: int  # in vectors
    bounds: Slot  # of each value


class InLanes:
    word = WORD

    def __init__(self, shop: Workshop, methods: Methods, limbs: Limbs) -> None:
        self.shop, self.methods, self.limbs, self.lanes = shop, methods, limbs, limbs.unit.lanes
        self.scale = limbs.scale
        self._kernels: dict[object, list[KernelLeaf]] = {}

    def slots(self, level: int) -> list[Slot]:
        """Of an element's groups."""
        groups, count = -(-self.methods.fields.degree(level) // self.lanes), self.limbs.count
        return [self.limbs.element._replace(start=at * count) for at in range(groups)]

    def coefficients(self, level: int, bounds: Slot | None = None) -> list[Slot]:
        """The same, as scalar code sees them."""
        places = (divmod(at, self.lanes) for at in range(self.methods.fields.degree(level)))
        size, element = self.limbs.count * self.lanes, bounds or self.limbs.element
        return [element._replace(start=x * size + lane, step=self.lanes) for x, lane in places]

    def clear_spare_lanes(self, element: Place, level: int) -> None:
        """Before scalar code fills the others."""
        if self.methods.fields.degree(level) % self.lanes:
            do.clear(element[-self.limbs.count * self.lanes :])

    def elements(self, place: Place) -> Groups:
        return Groups(place, self.limbs.count, self.limbs.element)

    def at(self, place: Place, vector: Word, stride: int = 1) -> Place:
        return words_from(place, vector, stride * self.lanes)

    def on_each(self, count: int, kernel: KernelLeaf, place: Place, *inputs: Groups) -> Groups:
        """Of so many groups. The results lie end to end."""
        bounds = kernel.contract.arguments[0].slots[0]
        results = Groups(place, len(bounds.weights), bounds)
        for at in do.turns(count):
            call(kernel, *(self.at(x.place, at, x.stride) for x in (results, *inputs)))
        return results

    def residue(self, value: Fraction) -> int:
        """A power of two stays one, since it then needs no multiplying."""
        numerator, modulus = value.numerator, self.limbs.description.modulus
        if value.denominator == numerator.bit_count() == 1 and numerator <= self.limbs.radix:
            return numerator
        return numerator * pow(value.denominator, -1, modulus) % modulus

    def kernel(
        self, label: str, slots: Sequence[Slot], trace: Callable[[], Program], *key: object
    ) -> KernelLeaf:
        """The largest functions are written first, so their kernels mostly serve the rest."""
        alike = self._kernels.setdefault((label, len(slots), *key), [])
        for kernel in alike:
            taken = (x.slots[0] for x in kernel.contract.arguments[1:])
            if all(map(_covers, taken, slots)):
                return kernel
        alike.append(kernel := self.shop.kernel(label, trace()))
        return kernel


def _covers(wider: Slot, slot: Slot) -> bool:
    rows = zip(wider.minimum, slot.minimum, slot.maximum, wider.maximum, strict=True)
    return all(least <= low and high <= most for least, low, high, most in rows)
