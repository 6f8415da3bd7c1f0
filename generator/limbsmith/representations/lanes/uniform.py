"""Batches in limbs of one width, which put any odd modulus in a lane.

The limbs may reach past the modulus. What leaves the top one comes back as a multiple of a
constant, as for 2^k - c. A product is reduced from above or from below: see `reductions`.
"""

from __future__ import annotations

from functools import partial

from ...description.model import Description
from ...errors import UnsupportedError
from ...ir.decomposition.context import SCHOOLBOOK, Context
from ...ir.polynomial import combine
from ...ir.ring import Linear
from ..field import Element, ProductRecord
from ..plan import CarryOrder, Method, Plan
from ..unsaturated.carries import Carrier
from ..unsaturated.radix import Radix
from .carries import PairCarrier
from .columns import Columns, with_biases
from .field import LanesField
from .reductions import REDUCTIONS


class UniformField(LanesField):
    def __init__(self, description: Description, plan: Plan) -> None:
        super().__init__(description, plan)
        self.radix = self.packs.radix = Radix(self.layout, self.modulus, sum(self.layout.widths))
        self._width = self.layout.widths[0]
        # The limb at which a product's result starts.
        self._home = len(self.layout) * REDUCTIONS[plan.mul.wrap].is_from_below
        self._factor = 1 << self._width * self._home
        self.scale = pow(self._factor, -1, self.modulus)

    def constant(self, value: int) -> Element:
        return super().constant(value * self._factor)

    def _short_carry(self) -> CarryOrder:
        return "parallel" if self.plan.headroom == "sums" else "top_first"

    def _carrier(self, element: Element) -> Carrier:
        if self.unit.paired:
            return PairCarrier(self.packs, self._not_negative(element), self.produced)
        return super()._carrier(element)

    def _product(self, method: Method, left: Element, right: Element) -> Element:
        graph, packs, kind = self.graph, self.packs, REDUCTIONS[method.wrap]
        schoolbook = self._sums_in_pairs if self.unit.paired else self._sums_by_limb
        sums, context = schoolbook(method, left, right)
        result, dropped = with_biases(packs, sums, self._home, partial(kind.run, self._home))
        total = combine([(self._factor, self._value(result)), (1, dropped)])
        wanted = graph.atoms.multiply(self._value(left), self._value(right))
        graph.prove_congruent(total, wanted, self.modulus)
        bits = self._check_columns(self._scalar_limbs(result))
        self.records.append(ProductRecord(context, kind.summary, bits))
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
