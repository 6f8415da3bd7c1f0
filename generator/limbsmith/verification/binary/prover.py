"""The claims that can be shown of words as polynomials over GF(2)."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, cached_property

from .. import formulas, testing
from ..findings import Unproved
from ..formulas import Expression, Input, Product
from ..specification import Claim, Number
from ..words.node import Node, Op, Word, cone, mask_of
from .finder import Finder
from .linear import Forms, bits_of
from .weights import Weights

# A polynomial in numbers, of degree 2 at most: the coefficient of each tuple of factors.
Quadratic = dict[tuple[int, ...], int]


class BinaryProver:
    """A product's operand that is itself a product is found in the code, proved, and then named."""

    def __init__(self, claim: Claim) -> None:
        self._claim = claim
        self._ring = claim.ring
        self._numbers = list(claim.inputs)
        self._nodes = cone(testing.roots(claim))
        self._goals: list[tuple[Number, Quadratic]] = []
        self._sources = {node for node in self._nodes if node.op is Op.INPUT}
        self._sources.update(cone(limb.word for each in claim.inputs for limb in each.limbs))
        self._forms = Forms(self._sources)
        self._powers = cache(self._powers_from)
        self._stride = self._ring.size.bit_length() - 1 if self._ring.modulus else 0
        if not self._stride:
            ends = [x.weight.bit_length() + x.width for each in claim.outputs for x in each.limbs]
            self._stride = 2 * max(ends)

    def prove(self) -> None:
        claim = self._claim
        polynomials = self._specify()
        self._goals += zip(claim.outputs, (polynomials[x] for x in claim.expected), strict=True)
        for number, expected in self._goals:
            self._show_equal(number, expected)
        for number in claim.outputs:
            self._show_bounded(number)

    def _specify(self) -> dict[Expression, Quadratic]:
        ring = self._ring
        polynomials: dict[Expression, Quadratic] = {}
        named: dict[Expression, Quadratic] = {}

        def operand(part: Expression) -> Quadratic:
            if all(len(factors) < 2 for factors in polynomials[part]):
                return polynomials[part]
            if part not in named:
                self._numbers.append(self._find(part))
                self._goals.append((self._numbers[-1], polynomials[part]))
                named[part] = {(len(self._numbers) - 1,): 1}
            return named[part]

        for part in formulas.in_order(self._claim.expected):
            if isinstance(part, Input):
                terms: list[tuple[tuple[int, ...], int]] = [((part.index,), 1)]
            elif isinstance(part, Product):
                left, right = operand(part.left).items(), operand(part.right).items()
                terms = [(x + y, ring.multiply(j, k)) for x, j in left for y, k in right]
            else:
                terms = [((), part.constant)]
                for factor, term in part.terms:
                    terms += [(x, ring.multiply(factor, k)) for x, k in polynomials[term].items()]
            total: Quadratic = {}
            for factors, coefficient in terms:
                key = tuple(sorted(factors))
                total[key] = total.get(key, 0) ^ coefficient
            polynomials[part] = {factors: k for factors, k in total.items() if k}
        return polynomials

    def _find(self, part: Expression) -> Number:
        number = self._finder.find(part)
        for limb in number.limbs:
            assert isinstance(limb.word, Node)
            self._sources.update(_underlying(limb.word))
        return number

    @cached_property
    def _finder(self) -> Finder:
        return Finder(self._claim, self._nodes)

    def _powers_from(self, start: int, count: int) -> int:
        """start, start * x, start * x^2 and so on, side by side."""
        ring, total, power = self._ring, 0, self._ring.reduce(start)
        for at in range(count):
            if power >> self._stride:
                raise Unproved("result", "the result has too few words")
            total, power = total | power << at * self._stride, ring.reduce(power << 1)
        return total

    def _show_equal(self, number: Number, expected: Quadratic) -> None:
        ring, weights = self._ring, Weights(self._stride, self._forms)
        for factors, coefficient in expected.items():
            if len(factors) == 2:
                self._add_product(weights, coefficient, *(self._numbers[at] for at in factors))
            elif factors:
                self._add(weights, coefficient, self._numbers[factors[0]])
            else:
                weights.add(1, ring.reduce(coefficient))
        self._add(weights, 1, number)
        if not weights.is_zero():
            raise Unproved("result", f"{number.name} is not shown to be right")

    def _add(self, weights: Weights, coefficient: int, number: Number) -> None:
        for limb in number.limbs:
            start = self._ring.multiply(coefficient, limb.weight)
            weights.add(limb.word, self._powers(start, limb.width))

    def _add_product(self, weights: Weights, coefficient: int, left: Number, right: Number) -> None:
        multiply = cache(lambda weight: self._ring.multiply(coefficient, weight))
        for x in left.limbs:
            for y in right.limbs:
                start = multiply(self._ring.value([x.weight], [y.weight]))
                powers = self._powers(start, x.width + y.width - 1)
                weights.add_product(self._forms.of(x.word), self._forms.of(y.word), powers)

    def _show_bounded(self, number: Number) -> None:
        """The bits that would break a bound are always zero."""
        forbidden: list[tuple[Word, int]] = []
        for limb in number.limbs:
            room = (limb.high + 1).bit_length() - 1
            if number.below is not None and limb.weight:
                room = min(room, max(0, number.below.bit_length() - limb.weight.bit_length()))
            if limb.low:
                raise Unproved("bounds", f"{limb.name} has a lower bound other than zero")
            forbidden += [(limb.word, bit) for bit in bits_of(mask_of(limb.word) >> room << room)]
        weights = Weights(len(forbidden), self._forms)
        for at, (word, bit) in enumerate(forbidden):
            weights.add(word, 1 << bit * len(forbidden) + at)
        if not weights.is_zero():
            cause = f"{number.name} is not shown to be within its bounds"
            raise Unproved("bounds", cause, testing.site_of(forbidden[0][0]))


def _underlying(node: Node) -> Iterator[Node]:
    """The graph looks through slices and joins, so a product may never mention the node itself."""
    if node.op in (Op.SLICE, Op.JOIN) and all(operand.mask > 0 for operand in node.operands):
        for operand in node.operands:
            yield from _underlying(operand)
    else:
        yield node
