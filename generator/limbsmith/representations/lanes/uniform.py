"""Batches in limbs of one width, which put any odd modulus in a lane.

The limbs may reach past the modulus. What leaves the top one comes back as a multiple of a
constant, as for 2^k - c. A product is reduced from above or from below: see `reductions`.
"""

from __future__ import annotations

from functools import partial

from ...description.model import Description
from ...errors import UnsupportedError
from ...ir.decomposition.context import SCHOOLBOOK, Context
from ...ir.polynomial import Polynomial, combine
from ...ir.ring import Linear
from ..field import Element, ProductRecord
from ..plan import CarryOrder, Method, Plan
from ..unsaturated.carries import Carrier, upper_bound
from ..unsaturated.radix import Radix
from .carries import PairCarrier
from .columns import Columns, with_biases
from .field import LanesField
from .reductions import REDUCTIONS

_MOST_WRAPS = 4


class UniformField(LanesField):
    def __init__(self, description: Description, plan: Plan) -> None:
        super().__init__(description, plan)
        self.radix = self.packs.radix = Radix(self.layout, self.modulus, sum(self.layout.widths))
        self._width = self.layout.widths[0]
        # The limb at which a product's result starts.
        self._home = len(self.layout) * REDUCTIONS[plan.mul.wrap].is_from_below
        self._factor = 1 << self._width * self._home
        self.scale = pow(self._factor, -1, self.modulus)
        # What the last carry out of the top limb brings back has to fit there too.
        back, full = self.radix.digits(self.radix.c)[-1], (1 << self.unit.multiplier) - 1
        growth = 2 if plan.headroom == "sums" else 1
        self.produced = *self.produced[:-1], self.produced[-1] + back
        self.accepted = *self.accepted[:-1], min(self.accepted[-1] + growth * back, full)
        self.carried = tuple(map(max, self.carried, self.accepted))

    def constant(self, value: int) -> Element:
        return super().constant(value * self._factor)

    def reduce(self, element: Element) -> Element:
        """Where a wrap gains only a few bits, a large multiple is reduced as a product would be."""
        top = upper_bound(self._scalar_limbs(self._not_negative(element))[-1])
        excess = top.bit_length() - self.layout.widths[-1]
        if excess <= _MOST_WRAPS * (self.radix.bits - self.radix.c.bit_length()):
            return super().reduce(element)
        sums = {at * self.packs.rows: value for at, value in enumerate(element)}
        result = super().reduce(self._reduced(self.plan.mul, sums, self._value(element)))
        if not self._home:
            return result
        factor = self._operand(self.constant(self._factor))
        return super().reduce(self._product(self.plan.mul, self._operand(result), factor))

    def _short_carry(self) -> CarryOrder:
        return "parallel" if self.plan.headroom == "sums" else "top_first"

    def _carrier(self, element: Element) -> Carrier:
        if self.unit.paired:
            return PairCarrier(self.packs, self._not_negative(element), self.produced)
        return super()._carrier(element)

    def _product(self, method: Method, left: Element, right: Element) -> Element:
        schoolbook = self._sums_in_pairs if self.unit.paired else self._sums_by_limb
        sums, context = schoolbook(method, left, right)
        wanted = self.graph.atoms.multiply(self._value(left), self._value(right))
        result = self._reduced(method, sums, wanted)
        bits = self._check_columns(self._scalar_limbs(result))
        self.records.append(ProductRecord(context, REDUCTIONS[method.wrap].summary, bits))
        return result

    def _reduced(self, method: Method, sums: dict[int, Linear], value: Polynomial) -> Element:
        """The columns of one element, which stand for these times the scale."""
        reduction = partial(REDUCTIONS[method.wrap].run, self._home)
        result, dropped = with_biases(self.packs, sums, self._home, reduction)
        total = combine([(self._factor, self._value(result)), (1, dropped)])
        self.graph.prove_congruent(total, value, self.modulus)
        self._product_carry = method.carry
        return result

    def _sums_by_limb(
        self, method: Method, left: Element, right: Element
    ) -> tuple[dict[int, Linear], Context]:
        worth, context = self._sums_of_products(method, left, right)
        sums: dict[int, Linear] = {}
        for (exponent,), value in worth.items():
            limb, shift = divmod(exponent, self._width)
            sums[limb] = self.ring.combine([(1, sums.get(limb, {})), (1 << shift, value)])
        return sums, context

    def _sums_in_pairs(
        self, method: Method, left: Element, right: Element
    ) -> tuple[dict[int, Linear], Context]:
        """Each pair of the left operand meets each limb of the right, which fills both rows."""
        if method.decomposition != SCHOOLBOOK:
            raise UnsupportedError("in pairs, a product is schoolbook's", hint="Leave it out.")
        packs, columns, is_square = self.packs, Columns(self.packs, {}), left == right
        context = Context(self.ring, self.description.rules, SCHOOLBOOK)
        context.size, others = len(self.layout), [*map(packs.node, right)]
        for limb in range(len(self.layout)):
            with self.graph.product():
                both = packs.vectors.gather([packs.pick(others, limb)] * packs.rows)
            for at, pair in enumerate(
                map(packs.node, left[: limb // 2 + 1] if is_square else left)
            ):
                weight = 2 if is_square and at < limb // 2 else 1
                context.products |= {*columns.add_product(2 * at + limb, pair, both, weight).lanes}
        return columns.sums, context
