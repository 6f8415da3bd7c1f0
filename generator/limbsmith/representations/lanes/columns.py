"""A long number in a batch, as sums of vectors on limbs of one width."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import zip_longest
from typing import TypeVar

from ...errors import LayoutOverflowError
from ...ir.ring import Linear
from ...ir.vectors import Pick, Vector
from ..explaining import explained_bias
from ..modular import MOST_FOLDS
from ..unsaturated.carries import lower_bound
from . import multiples
from .packs import Packs, single

T = TypeVar("T")
# What is added to keep a limb from being negative, by that limb and by how often it was taken.
Biases = dict[tuple[int, int], int]


class Columns:
    """A vector lies at the limb of its first row. In pairs, one at an odd limb spans two packs."""

    def __init__(self, packs: Packs, least: Biases) -> None:
        self.packs, self.rows, self.width = packs, packs.rows, packs.radix.layout.widths[0]
        self.biases: Biases = {}
        self._least, self._vectors = least, packs.vectors
        self.sums = defaultdict[int, Linear](dict)
        self._constants = Counter[int]()
        self._spanning = defaultdict[int, list[Vector]](list)  # by the limb that each still owes to
        self._taken = Counter[int]()

    def add(self, limb: int, value: Linear) -> None:
        self.sums[limb] = self.packs.ring.add([self.sums[limb], value])

    def add_constant(self, limb: int, digits: Sequence[int]) -> None:
        self._constants.update(dict(enumerate(digits, limb)))

    def add_product(self, limb: int, left: Vector, right: Vector, weight: int = 1) -> Vector:
        """Lane by lane."""
        with self._vectors.graph.product():
            product = self._vectors.multiply(left, right)
            low, *high = map(single, self.packs.halves(product))
        self.add(limb, self.packs.ring.scale(low, weight))
        for half in high:
            excess = self.packs.unit.multiplier - self.width
            self.add(limb + 1, self.packs.ring.scale(half, weight << excess))
        return product

    def add_multiple(self, limb: int, value: Vector, constant: int) -> None:
        """Of a value that is not negative. A narrow multiplier takes none beyond its own width."""
        unit, sizes = self.packs.unit, (constant, self.width, value.bits)
        by_multiplier = multiples.cost_by_multiplier(*sizes, unit.multiplier)
        if unit.splits_products and multiples.cost_by_shifts(*sizes) <= by_multiplier:
            self._add_shifts(limb, value, multiples.powers_of(constant))
            return
        value, beyond = self.packs.split(single(value), [unit.multiplier] * self.rows)
        for at, digit in multiples.digits_of(constant, self.width).items():
            factor = self._vectors.constant([abs(digit)] * self.rows)
            self.add_product(limb + at, value, factor, digit // abs(digit))
        if not beyond.is_zero:
            self.add_multiple(limb + 1, beyond, constant << unit.multiplier - self.width)

    def _add_shifts(self, limb: int, value: Vector, powers: Sequence[tuple[int, int]]) -> None:
        vectors, ring = self._vectors, self.packs.ring
        for sign, exponent in powers:
            (at, shift), low = divmod(exponent, self.width), value
            if not multiples.fits_shifted(value.bits, shift, len(powers)):
                low, high = self.packs.split(single(value), [self.width - shift] * self.rows)
                self.add(limb + at + 1, ring.scale(single(high), sign))
            with vectors.graph.product():
                shifted = vectors.scale(low, [1 << shift] * self.rows)
            shifted.is_join |= shifted is not low
            self.add(limb + at, ring.scale(single(shifted), sign))

    def occupied(self) -> set[int]:
        """The packs that are not zero."""
        limbs = {limb for limb, vectors in self._spanning.items() if vectors}
        for limb, value in self.sums.items():
            limbs |= {limb + row for row in range(self.rows) if self.packs.lane(value, row)}
        return {limb // self.rows for limb in limbs}

    def take(self, pack: int) -> Linear:
        """Removes it, and gives it with enough added that no lane is negative."""
        packs, first = self.packs, pack * self.rows
        value = packs.ring.add([self.sums.pop(first, {}), *self._halves(first)])
        added = []
        for row, limb in enumerate(range(first, first + self.rows)):
            constant, key = self._constants.pop(limb, 0), (limb, self._taken[limb])
            lacking = -lower_bound(packs.lane(value, row)) - constant
            # Rounding up lets it outlast the small changes from one pass to the next.
            self.biases[key] = max(self._least.get(key, 0), (lacking > 0) << lacking.bit_length())
            self._taken[limb] += 1
            added.append(constant + self.biases[key])
        return packs.ring.add([*explained_bias([single(self._vectors.constant(added))]), value])

    def _halves(self, first: int) -> list[Linear]:
        """Of the vectors that span a pair's two edges. One shuffle takes a half from each side."""
        if self.rows == 1:
            return []
        for limb in (first - 1, first + 1):
            if value := self.sums.pop(limb, None):
                total = self.packs.node(value)
                for row in (row for row, lane in enumerate(total.lanes) if lane.polynomial):
                    self._spanning[limb + row].append(total)
        lower: list[Pick] = [(x, 1) for x in self._spanning.pop(first, ())]
        upper: list[Pick] = [(x, 0) for x in self._spanning.pop(first + 1, ())]
        with self._vectors.graph.product():
            return [single(self._vectors.gather(picks)) for picks in zip_longest(lower, upper)]


def with_biases(
    packs: Packs, sums: Mapping[int, Linear], home: int, work: Callable[[Columns], T]
) -> T:
    """Works on these columns, with biases that together stand for zero.

    Only the work shows which it needs, so it is done again with a constant that makes up for them.
    That lies in the limbs from `home` up, which the work must leave as its result.
    """
    radix, biases, made = packs.radix, Biases(), len(packs.vectors)
    width = radix.layout.widths[0]
    for _ in range(MOST_FOLDS):
        columns = Columns(packs, biases)
        for limb, value in sums.items():
            columns.add(limb, value)
        owed = sum(bias << limb * width for (limb, _), bias in biases.items())
        scale = pow(2, -home * width, radix.modulus)
        columns.add_constant(home, radix.digits(-owed * scale % radix.modulus))
        result = work(columns)
        if (needed := {key: x for key, x in columns.biases.items() if x}) == biases:
            return result
        biases = needed
        packs.vectors.forget(made)
    raise LayoutOverflowError("no bias keeps the columns from being negative")
