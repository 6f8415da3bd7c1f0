"""Elements as limbs narrower than their words, so that sums need no carries."""

from __future__ import annotations

from collections.abc import Sequence
from math import log2

from ...description.model import Description
from ...errors import LayoutOverflowError
from ...ir.decomposition.context import Context
from ...ir.meanings import Weighted
from ...ir.node import Node
from ...ir.polynomial import Polynomial, combine
from ...ir.ring import Linear
from ..explaining import explained_bias
from ..field import Element, ProductRecord
from ..modular import ModularField
from ..plan import CarryOrder, Headroom, Layout, Method, Plan, Wrap
from . import wrapping
from .carries import Carrier, lower_bound, upper_bound
from .radix import Radix

# An output limb may exceed its width by one part in 2^6, which takes in the last carry.
_SLACK_SHIFT = 6

_REDUCTIONS = {
    "operands": "the wrap factor scales the operands",
    "sums": "the wrap factor scales the sums of the upper columns",
    "carried": "the upper columns are carried, then scaled by the wrap factor",
}


def output_bounds(layout: Layout, headroom: Headroom) -> tuple[int, ...]:
    def bound(index: int, width: int) -> int:
        slack = 0 if headroom == "first" and index else max(1, 1 << width >> _SLACK_SHIFT)
        return min((1 << width) + slack, 1 << layout.word) - 1

    return tuple(bound(index, width) for index, width in enumerate(layout.widths))


class UnsaturatedField(ModularField):
    # For a host with signed limbs: how far below zero `reduce` may leave each, and whether a
    # product takes them as they are.
    least: tuple[int, ...] | None = None
    signed_operands = False

    def __init__(self, description: Description, plan: Plan, multiplier: int = 0) -> None:
        """`multiplier` is the bits of its operands, if fewer than a word's."""
        super().__init__(description, plan)
        self._operand_bits = self.ring.operand_bits = multiplier or self.word
        self._accumulator_bits = 2 * self.word
        self.radix = Radix(plan.layout, self.modulus)
        full = (1 << self._operand_bits) - 1
        self.produced = output_bounds(plan.layout, plan.headroom)
        growth = 2 if plan.headroom == "sums" else 1
        self.accepted = tuple(min(full, growth * bound) for bound in self.produced)
        self.carried = tuple(max(bound, full >> 1) for bound in self.accepted)
        self._product_carry = plan.mul.carry

    def from_limbs(self, limbs: Sequence[Node]) -> Element:
        return [{limb: 1} if limb.polynomial else {} for limb in limbs]

    def limbs(self, element: Element) -> list[Node]:
        return [self.ring.node(limb) for limb in element]

    def from_integer(self, value: Node) -> Element:
        graph, layout = self.graph, self.layout
        with graph.step("cut into limbs"):
            places = zip(layout.offsets, layout.widths, strict=True)
            return self.from_limbs(
                [graph.split(graph.shift(value, offset), width)[0] for offset, width in places]
            )

    def integer(self, element: Element) -> Node:
        limbs = self._carrier(element).without_wrapping()
        with self.graph.step("pack the limbs"):
            return self.graph.join(list(zip(self.layout.offsets, limbs, strict=True)))

    def short_integer(self, element: Element) -> Node:
        """Packing carries every limb, so only the top ones need a carry beforehand."""
        limbs = self._carrier(element).wrapping_only()
        self.graph.prove_congruent(self._value(limbs), self._value(element), self.modulus)
        value = self.integer(limbs)
        return value if value.high < 2 * self.modulus else super().short_integer(element)

    def add_scaled(self, terms: Sequence[tuple[int, Element]]) -> Element:
        if not terms:
            return self.constant(0)

        def total() -> Element:
            weights, elements = zip(*terms, strict=True)
            return [
                self.ring.combine(zip(weights, limbs, strict=True))
                for limbs in zip(*elements, strict=True)
            ]

        terms = list(terms)
        for index in sorted(range(len(terms)), key=lambda at: -self._bits(terms[at][1])):
            if self._bits(total()) < self._accumulator_bits:
                break
            # In x + x, a copy that stayed as it was would keep every later sum at the limit.
            large, reduced = terms[index][1], self.reduce(terms[index][1])
            terms = [(weight, reduced if x is large else x) for weight, x in terms]
        return total()

    def multiply(self, left: Element, right: Element) -> Element:
        square = left == right
        method = self.plan.sqr if square else self.plan.mul
        operands = [self._operand(left)] if square else [self._operand(left), self._operand(right)]
        while True:
            try:
                self.factors = self.number(operands[0]), self.number(operands[-1])
                return self._product(method, operands[0], operands[-1])
            except LayoutOverflowError:
                loose = [at for at, x in enumerate(operands) if not self._is_accepted(x)]
                if not loose:
                    raise
                largest = max(loose, key=lambda at: self._bits(operands[at]))
                operands[largest] = self._operand(self.reduce(operands[largest]))

    def halve(self, element: Element) -> Element:
        operand = self._operand(element)
        half = self._halved(operand)
        twice = combine([(2, self._value(half))])
        self.graph.prove_congruent(twice, self._value(operand), self.modulus)
        return half

    def _halved(self, operand: Element) -> Element:
        """The bit that leaves a limb enters the one below, and the lowest is worth (p + 1) / 2."""
        graph, ring = self.graph, self.ring
        odd, halves = zip(*(graph.split(limb, 1) for limb in self.limbs(operand)), strict=True)
        digits, result = self.radix.digits((self.modulus + 1) // 2), []
        for at, width in enumerate(self.layout.widths):
            terms = [(1, halves[at]), (1, graph.masked(odd[0], digits[at]))]
            terms += [(1 << width - 1, bit) for bit in odd[at + 1 : at + 2]]
            result.append(ring.combine((x, {node: 1}) for x, node in terms if node.polynomial))
        return result

    def reduce(self, element: Element) -> Element:
        order: CarryOrder = self._product_carry
        if self._bits(element) <= self._operand_bits:
            order = self._short_carry()
        if self.least:
            limbs = Carrier(self.ring, self.radix, element, self.produced, self.least).run(order)
        else:
            limbs = self._carrier(element).run(order)
        self.graph.prove_congruent(self._value(limbs), self._value(element), self.modulus)
        return limbs

    def must_overflow(self, wrap: Wrap) -> bool:
        """Whether schoolbook's product of the largest limbs overflows some column."""
        largest = wrapping.largest_column(self.radix, self.accepted, wrap)
        return largest.bit_length() > self._accumulator_bits

    def number(self, element: Element) -> Weighted:
        limbs = zip(self._scalar_limbs(element), self.layout.offsets, strict=True)
        return tuple((k << offset, node) for limb, offset in limbs for node, k in limb.items())

    def matrix(self) -> tuple[tuple[str, ...], ...]:
        return wrapping.describe_matrix(self.radix)

    def _short_carry(self) -> CarryOrder:
        """The order for limbs that fit a word."""
        return "serial" if self.plan.headroom == "first" else "parallel"

    def _carrier(self, element: Element) -> Carrier:
        return Carrier(self.ring, self.radix, self._not_negative(element), self.produced)

    def _not_negative(self, element: Element) -> Element:
        least = [max(0, -lower_bound(limb)) for limb in self._scalar_limbs(element)]
        if not any(least):
            return element
        bias = explained_bias(self._bias(least))
        return [self.ring.add(pair) for pair in zip(bias, element, strict=True)]

    def _bias(self, least: list[int]) -> Element:
        return [{self.graph.constant(limb): 1} for limb in self.radix.bias(least)]

    def _scalar_limbs(self, element: Element) -> Element:
        return element

    def _operand(self, element: Element) -> Element:
        """Limbs that are single nodes, a word at most, and as a rule not negative."""
        operand = element if self.signed_operands else self._not_negative(element)
        if self._bits(operand) > self._operand_bits:
            operand = self.reduce(element)
        return self.from_limbs(self.limbs(operand))

    def _product(self, method: Method, left: Element, right: Element) -> Element:
        columns, context = self._product_columns(method, left, right)
        bits = self._check_columns(self._scalar_limbs(columns))
        wanted = self.graph.atoms.multiply(self._value(left), self._value(right))
        self.graph.prove_congruent(self._value(columns), wanted, self.modulus)
        self._product_carry = method.carry
        self.records.append(ProductRecord(context, _REDUCTIONS[method.wrap], bits))
        return columns

    def _product_columns(
        self, method: Method, left: Element, right: Element
    ) -> tuple[Element, Context]:
        ring, radix = self.ring, self.radix
        context = Context(ring, self.description.rules, method.decomposition)
        with self.graph.product():
            if method.wrap == "operands":
                return wrapping.scale_operands(context, radix, left, right), context
            product = wrapping.plain_product(context, radix, left, right)
        self._check_columns([term.value for term in product])
        if method.wrap == "carried":
            product = wrapping.carry_upper_half(ring, radix, product)
        return wrapping.scale_sums(ring, radix, product), context

    def _check_columns(self, columns: Sequence[Linear]) -> tuple[float, ...]:
        """Each column, with the carry from the one below, has to fit a double word."""
        widths, capacity = self.layout.widths, self._accumulator_bits
        totals, carry = [], 0
        for index, column in enumerate(columns):
            totals.append(upper_bound(column) + carry)
            carry = totals[-1] >> widths[index % len(widths)]
        worst = max(range(len(totals)), key=totals.__getitem__)
        if totals[worst] >> capacity:
            raise LayoutOverflowError(
                f"column {worst} needs {max(log2(totals[worst]), capacity + 0.01):.2f} bits, "
                f"but an accumulator holds {capacity}"
            )
        return tuple(log2(max(total, 1)) for total in totals)

    def _value(self, element: Element) -> Polynomial:
        return combine((weight, node.polynomial) for weight, node in self.number(element))

    def _bits(self, element: Element) -> int:
        limbs = self._scalar_limbs(element)
        return max((upper_bound(x) - min(lower_bound(x), 0)).bit_length() for x in limbs)

    def _is_accepted(self, element: Element) -> bool:
        pairs = zip(self._scalar_limbs(element), self.accepted, strict=True)
        return all(upper_bound(limb) <= bound for limb, bound in pairs)
