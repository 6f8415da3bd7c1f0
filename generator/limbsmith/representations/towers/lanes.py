"""A tower's coefficients side by side in the lanes of vectors, in limbs of one width."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from math import isqrt

from ...description.model import Description
from ...errors import LayoutOverflowError
from ...ir.contract import Slot
from ...ir.graph import Graph
from ...ir.integers import IntegerRing
from ...ir.meanings import Meaning, Meanings
from ...ir.node import Program, Store
from ...ir.ring import Linear
from ...ir.vectors import Vector, VectorUnit
from ..explaining import explained_bias
from ..lanes.columns import Columns, with_biases
from ..lanes.packs import LANE_BITS, Packs, single
from ..lanes.reductions import REDUCTIONS
from ..modular import MOST_FOLDS
from ..plan import Layout
from ..unsaturated.carries import lower_bound, upper_bound
from ..unsaturated.radix import Radix
from .arrays import STEP, array, contract_of

WORD = LANE_BITS
# A sum stays within so many bits and a sign, which leaves a reduction room to bias and add to it.
SUM_BITS = 62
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


def trace_product(limbs: Limbs, operands: Sequence[Slot]) -> Program:
    """Its columns. A lone operand is squared."""
    batch = _Batch(limbs, operands)
    factors = [batch.operand(at) for at in range(len(operands))]
    (left, x), (right, y), columns = factors[0], factors[-1], Columns(batch.packs, {})
    with batch.graph.step("the product"):
        for i, first in enumerate(left):
            for j, second in enumerate(right):
                if left is not right or i <= j:
                    columns.add_product(i + j, first, second, 1 + (left is right and i < j))
    sums = [columns.sums[at] for at in range(2 * limbs.count - (not limbs.unit.splits_products))]
    sums = batch.carried(sums) if limbs.carries_products else sums
    return batch.program(sums, batch.meanings.multiply(x, y))


def trace_reduction(limbs: Limbs, wide: Slot | None, narrow: Slot | None, factor: int) -> Program:
    """(wide + factor * narrow) / R"""
    batch, modulus = _Batch(limbs, [x for x in (wide, narrow) if x]), limbs.description.modulus
    (*_, last), terms = batch.inputs, [(1, batch.inputs[0][1])] * bool(wide)
    sums = dict(enumerate(batch.inputs[0][0])) if wide else {}
    if narrow:
        columns, terms = Columns(batch.packs, {}), [*terms, (factor, last[1])]
        with batch.graph.step("add the narrow terms"):
            for at, limb in enumerate(batch.not_negative(last[0])):
                columns.add_multiple(at, batch.packs.node(limb), factor)
        for at, value in columns.sums.items():
            sums[at] = batch.ring.add([sums.get(at, {}), value])
    reduce = partial(REDUCTIONS["montgomery"].run, limbs.count)
    result, _ = with_biases(batch.packs, sums, limbs.count, reduce)
    scale = pow(limbs.radix, -1, modulus)
    meaning = batch.meanings.combine([(scale * weight, x) for weight, x in terms])
    return batch.program(batch.within(result, limbs.element.maximum), meaning, limbs.element)


def trace_carry(limbs: Limbs, narrow: Slot) -> Program:
    """From a sum of elements to an element."""
    batch = _Batch(limbs, [narrow])
    ((value, meaning),) = batch.inputs
    return batch.program(batch.within(value, limbs.element.maximum), meaning, limbs.element)


class _Batch:
    def __init__(self, limbs: Limbs, slots: Sequence[Slot]) -> None:
        modulus, self._limbs, self._slots = limbs.description.modulus, limbs, slots
        self.graph, self.meanings = Graph(), Meanings(modulus)
        self.ring = IntegerRing(self.graph, WORD)
        self._radix = Radix(Layout((limbs.width,) * limbs.count, WORD), modulus)
        self.packs = Packs(self.ring, self._radix, limbs.unit)
        load, size = self.packs.vectors.load, WORD // 8
        self.inputs = [
            (
                [
                    single(load(argument, at * size, size, [high], low))
                    for at, (low, high) in enumerate(zip(x.minimum, x.maximum, strict=True))
                ],
                self.meanings.operand(1),
            )
            for argument, x in enumerate(slots, 1)
        ]

    def program(
        self, value: Sequence[Linear], meaning: Meaning, slot: Slot | None = None
    ) -> Program:
        with self.graph.step("the result"):
            nodes, limbs = [*map(self.packs.node, value)], self._limbs
        if any(node.high >> SUM_BITS for node in nodes):
            raise LayoutOverflowError("a column of a product leaves no room for sums")
        slot = slot or limbs.slot([0] * len(nodes), [node.high for node in nodes])
        self.meanings.operand(1, meaning)
        lanes, named = limbs.unit.lanes, zip("rab", (slot, *self._slots), strict=False)
        arguments = [array(x, "out" if x == "r" else "in", WORD, [y], lanes) for x, y in named]
        contract = contract_of(STEP, arguments, self.meanings, in_place=False, lanes=lanes)
        stores = tuple(Store(0, at * WORD // 8, WORD // 8, node) for at, node in enumerate(nodes))
        modulus = limbs.description.modulus
        return Program(contract, stores, pool=limbs.pool, meanings=self.meanings, modulus=modulus)

    def operand(self, at: int) -> tuple[list[Vector], Meaning]:
        limbs, (value, meaning) = self._limbs, self.inputs[at]
        most = (1 << limbs.unit.multiplier) - 1
        if not limbs.unit.splits_products:
            room = WORD - 1 if limbs.carries_products else SUM_BITS
            most = min(most, isqrt((1 << room) // limbs.count) - 1)
        nodes = [*map(self.packs.node, self.within(value, [most] * limbs.count))]
        number = tuple((1 << x * limbs.width, node.lanes[0]) for x, node in enumerate(nodes))
        is_given = [*map(single, nodes)] == value
        return nodes, meaning if is_given else self.meanings.name_anew(meaning, number, 1, 0)

    def not_negative(self, value: Sequence[Linear]) -> list[Linear]:
        least = [max(0, -lower_bound(limb)) for limb in value]
        if not any(least):
            return [*value]
        bias = explained_bias(self.packs.constant(self._radix.bias(least)))
        return [self.ring.add(pair) for pair in zip(bias, value, strict=True)]

    def carried(self, value: Sequence[Linear]) -> list[Linear]:
        """The top limb keeps what reaches it."""
        value = [*value]
        for at in range(len(value) - 1):
            with self.graph.step(f"carry out of limb {at}"):
                low, carry = self.packs.split(value[at], [self._limbs.width])
            value[at : at + 2] = single(low), self.ring.add([value[at + 1], single(carry)])
        return value

    def within(self, value: Sequence[Linear], maximum: Sequence[int]) -> list[Linear]:
        value, width = self.not_negative(value), self._limbs.width
        for _ in range(2 * MOST_FOLDS):
            highs = [*map(upper_bound, value)]
            if all(high <= most for high, most in zip(highs, maximum, strict=True)):
                return value
            below = (
                sum(x << at * width for at, x in enumerate(highs[:-1])) >> (len(highs) - 1) * width
            )
            must_fold = highs[-1] + below > maximum[-1] and below <= maximum[-1] // 8
            value = self._folded(value) if must_fold else self.carried(value)
        raise LayoutOverflowError("the top limb does not settle")

    def _folded(self, value: list[Linear]) -> list[Linear]:
        """The top limb's upper bits come back as a multiple of a power of two's residue."""
        limbs, high, columns = self._limbs, upper_bound(value[-1]), Columns(self.packs, {})
        offset, most = (limbs.count - 1) * limbs.width, 1 << limbs.unit.multiplier

        def digits(bits: int) -> list[int]:
            return self._radix.digits(pow(2, offset + bits, self._radix.modulus))

        def top(bits: int) -> int:
            return (1 << bits) + (high >> bits) * (digits(bits)[-1] + 1)

        fitting = (x for x in range(high.bit_length()) if high >> x < most and top(x) < most)
        if (bits := min(fitting, key=top, default=None)) is None:
            raise LayoutOverflowError("the top limb is too large to fold")
        with self.graph.step("fold the top limb"):
            low, excess = self.packs.split(value[-1], [bits])
            for at, limb in enumerate([*value[:-1], single(low)]):
                columns.add(at, limb)
            for at, digit in enumerate(digits(bits)):
                if digit:
                    columns.add_product(at, excess, self.packs.vectors.constant([digit]))
        return [columns.sums[at] for at in range(limbs.count)]
