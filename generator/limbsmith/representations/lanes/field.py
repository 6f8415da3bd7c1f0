"""The field whose elements are packs of limbs."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ...description.model import Description
from ...ir.contract import Argument, Cost, Role
from ...ir.decomposition.context import TRIANGLES, Context
from ...ir.decomposition.leaves import Column, series_columns
from ...ir.decomposition.series import Term
from ...ir.graph import ProofError
from ...ir.node import Node, Program, Store
from ...ir.ring import Linear
from ...ir.vectors import Pick, Vector, VectorUnit, scalars, vector
from ..field import Element
from ..plan import Method, Plan
from ..unsaturated import wrapping
from ..unsaturated.carries import Carrier, lower_bound, upper_bound
from ..unsaturated.field import UnsaturatedField
from .carries import PackCarrier
from .packs import LANE_BITS, Packs, single
from .tiles import TileProduct

# Sums of vectors, by the power of two that each of their rows is worth.
Worth = dict[tuple[int, ...], Linear]

_TILES = (
    "In a product, a pack takes the place of a limb: it is multiplied by 2x2 tiles of the other "
    "factor's limbs."
)


def has_pool(description: Description, unit: VectorUnit) -> bool:
    """Whether kernels may read constants from memory. A plain field's have no data, as a rule."""
    return unit.paired or (unit.batch and description.curve is not None)


class LaneOrderField(UnsaturatedField):
    """Scalar arithmetic on limbs that lie in memory as the packs want them."""

    def __init__(self, description: Description, plan: Plan) -> None:
        assert plan.unit is not None
        self.unit = plan.unit
        super().__init__(description, plan, self.unit.multiplier)
        self._accumulator_bits = LANE_BITS
        self.packs = Packs(self.ring, self.radix, self.unit)
        # A layout that the description gives keeps its order.
        limbs = list(range(len(self.layout)))
        by_packs = [x for at in range(self.packs.count) for x in self.packs.of(limbs, at)]
        self.order = limbs if description.limbs else by_packs

    def argument(self, name: str, role: Role, maximum: tuple[int, ...]) -> Argument:
        argument = super().argument(name, role, maximum)
        weights, maximum = (tuple(x[at] for at in self.order) for x in (argument.weights, maximum))
        words = len(weights) * self.unit.elements
        return replace(argument, words=words, weights=weights, maximum=maximum)

    def load(self, argument: int, maximum: tuple[int, ...]) -> Element:
        words = super().load(argument, tuple(maximum[limb] for limb in self.order))
        return [words[self.order.index(limb)] for limb in range(len(words))]

    def store(self, argument: int, element: Element, maximum: tuple[int, ...]) -> list[Store]:
        """`maximum` is the argument's, and so in the order of memory."""
        return super().store(argument, [element[limb] for limb in self.order], maximum)


class LanesField(LaneOrderField):
    def has_room(self, growth: int) -> bool:
        """Whether a product would take operands of so many times an output's bounds."""
        wrap, most = self.plan.mul.wrap, growth * max(self.produced)
        if (most * (self.radix.c if wrap == "operands" else 1)) >> self.unit.multiplier:
            return False
        factor = self.radix.c if wrap in ("operands", "sums") else 1
        column = (len(self.layout) + 1) * factor * most**2
        return self.unit.splits_products or not column >> LANE_BITS

    def within(self, element: Element, maximum: tuple[int, ...]) -> Element:
        """Carried, if it has to be."""
        limbs = zip(self._scalar_limbs(element), maximum, strict=True)
        fits = all(lower_bound(x) >= 0 and upper_bound(x) <= most for x, most in limbs)
        return element if fits else self.reduce(element)

    def load(self, argument: int, maximum: tuple[int, ...]) -> Element:
        packs, size, rows = self.packs, self.word // 8, self.packs.rows
        places: dict[int, Pick] = {}
        for start in range(0, len(self.order), rows):
            limbs = self.order[start : start + rows]
            words = packs.vectors.load(argument, start * size, size, [maximum[x] for x in limbs])
            places |= {limb: (words, lane) for lane, limb in enumerate(limbs)}
        members = (packs.of(range(len(places)), at) for at in range(packs.count))
        return [single(packs.vectors.gather([places[x] for x in limbs])) for limbs in members]

    def store(self, argument: int, element: Element, maximum: tuple[int, ...]) -> list[Store]:
        packs, size, rows = self.packs, self.word // 8, self.packs.rows
        nodes, stores = list(map(packs.node, element)), []
        for start in range(0, len(self.order), rows):
            limbs = self.order[start : start + rows]
            words = packs.vectors.gather([packs.pick(nodes, x) for x in limbs])
            bounds = zip(words.lanes, maximum[start:], strict=False)
            if any(lane.signed or lane.high > high for lane, high in bounds):
                raise ProofError("an output exceeds its stated bounds")
            stores.append(Store(argument, start * size, size, words))
        return stores

    def constant(self, value: int) -> Element:
        return self.packs.constant(self.radix.digits(value % self.modulus))

    def from_limbs(self, limbs: Sequence[Node]) -> Element:
        return [single(vector(limb)) for limb in limbs]

    def limbs(self, element: Element) -> list[Node]:
        return [self.packs.node(value) for value in element]

    def times_parameter(self, element: Element, argument: int) -> Element:
        return self._times(element, self.packs.vectors.parameter(argument, self.packs.rows))

    def add_scaled(self, terms: Sequence[tuple[int, Element]]) -> Element:
        return super().add_scaled([self._in_halves(*term) for term in terms])

    def _in_halves(self, weight: int, element: Element) -> tuple[int, Element]:
        """A multiple too wide for a lane, even of carried limbs, suits such a multiplier."""
        if not self.unit.splits_products or not max(self.produced) * abs(weight) >> LANE_BITS - 1:
            return weight, element
        constant = self.packs.vectors.constant([abs(weight)] * self.packs.rows)
        return weight // abs(weight), self._times(self._operand(element), constant)

    def _times(self, element: Element, factor: Vector) -> Element:
        packs, nodes = self.packs, list(map(self.packs.node, element))
        with self.graph.product():
            products = [packs.halves(packs.vectors.multiply(x, factor)) for x in nodes]
        return self._columns(self._worth(self.layout.offsets, [map(single, x) for x in products]))

    def select(self, argument: int, if_clear: Element, if_set: Element) -> Element:
        packs = self.packs
        flag = packs.vectors.parameter(argument, packs.rows)
        pairs = zip(map(packs.node, if_clear), map(packs.node, if_set), strict=True)
        return [single(packs.vectors.select(flag, x, y)) for x, y in pairs]

    def finished(self, program: Program) -> Program:
        contract = replace(program.contract, lanes=self.unit.elements)
        pool = f"limbsmith_{self.description.name}_vector_"
        return replace(
            program, contract=contract, pool=pool * has_pool(self.description, self.unit)
        )

    def live(self, roots: Sequence[Node]) -> set[Node]:
        return super().live(scalars(roots))

    def cost(self, roots: Sequence[Node]) -> Cost:
        return super().cost(scalars(roots))

    def critical_path(self, roots: Sequence[Node], multipliers: int) -> Cost:
        return super().critical_path(scalars(roots), multipliers)

    def _halved(self, operand: Element) -> Element:
        packs, vectors, rows = self.packs, self.packs.vectors, range(self.packs.rows)
        odd, halves = zip(*(packs.split(pack, [1] * packs.rows) for pack in operand), strict=True)
        lowest = vectors.gather([(odd[0], 0) for _ in rows])
        members = (packs.of(range(len(self.layout)), at) for at in range(packs.count))
        above = [vectors.gather([packs.pick(odd, x + 1) for x in limbs]) for limbs in members]
        digits, result = self.radix.digits((self.modulus + 1) // 2), []
        for at, (half, bits) in enumerate(zip(halves, above, strict=True)):
            tops = [1 << width - 1 for width in packs.of(self.layout.widths, at)]
            terms = half, vectors.masked(lowest, packs.of(digits, at)), vectors.scale(bits, tops)
            result.append(self.ring.add(map(single, terms)))
        return result

    def _scalar_limbs(self, element: Element) -> Element:
        return self.packs.limbs(element)

    def _carrier(self, element: Element) -> Carrier:
        return PackCarrier(self.packs, self._not_negative(element), self.produced)

    def _bias(self, least: list[int]) -> Element:
        return self.packs.constant(self.radix.bias(least))

    def _product_columns(
        self, method: Method, left: Element, right: Element
    ) -> tuple[Element, Context]:
        sums, context = self._sums_of_products(method, left, right)
        return self._columns(self._cut(sums) if method.wrap == "carried" else sums), context

    def _sums_of_products(
        self, method: Method, left: Element, right: Element
    ) -> tuple[Worth, Context]:
        x, y = (list(map(self.packs.node, side)) for side in (left, right))
        product = TileProduct(self.packs, x, y)
        context = Context(product.ring, self.description.rules, method.decomposition)
        if self.packs.rows > 1:
            context.notes.append("each limb below is a tile of 2x2")
        context.terms += (_TILES,) * (self.packs.rows > 1)
        if method.wrap == "operands":
            context.terms += (wrapping.wrapped_product(context),)
            columns = wrapping.wrapped_columns(self.radix)
            sums = self._worth(self.layout.offsets, product.run(context, columns))
        else:
            context.size, sums = self.packs.count, {}
            for label, offsets, columns in self._triangles():
                tag = label.split()[0]
                child = context.subproduct(context.decomposition, label, tag, TRIANGLES)
                for exponents, value in self._worth(offsets, product.run(child, columns)).items():
                    sums[exponents] = self.ring.add([sums.get(exponents, {}), value])
        with self.graph.product():
            product.restate(context)
        return sums, context

    def _triangles(self) -> list[tuple[str, Sequence[int], list[Column]]]:
        size = len(self.layout)
        series = [Term({self.graph.constant(1): 1}, offset) for offset in self.layout.offsets]
        columns, offsets = series_columns(series, series)
        columns, offsets = [*columns, []], [*offsets, offsets[-1] + self.layout.widths[0]]
        return [
            ("lower triangle", offsets[:size], columns[:size]),
            ("upper triangle", offsets[size:], columns[size:]),
        ]

    def _worth(self, offsets: Sequence[int], sums: Sequence[Iterable[Linear]]) -> Worth:
        worth: Worth = {}
        for index, parts in enumerate(sums):
            for part, value in enumerate(parts):
                key = tuple(x + part * self.unit.multiplier for x in self.packs.of(offsets, index))
                worth[key] = self.ring.add([worth.get(key, {}), value])
        return worth

    def _columns(self, worth: Worth) -> Element:
        """Brings sums at any powers of two to the limbs that those stand for."""
        packs = self.packs
        columns: list[Linear] = [{} for _ in range(packs.count)]
        with self.graph.product():
            for exponents, value in worth.items():
                for index, share in packs.placed(packs.total(value), exponents) if value else ():
                    columns[index] = self.ring.add([columns[index], share])
        return columns

    def _cut(self, worth: Worth) -> Worth:
        """Cuts what lies beyond the modulus into limbs, which leaves room to scale them."""
        packs, width = self.packs, self.layout.widths[0]
        pieces: Worth = {}
        for exponents, value in worth.items():
            if max(exponents) >= self.bits:
                with self.graph.step("carry the upper columns"):
                    while packs.node(value).bits > width + 2:
                        low, high = packs.split(value, [width] * packs.rows)
                        pieces[exponents] = self.ring.add([pieces.get(exponents, {}), single(low)])
                        exponents, value = tuple(x + width for x in exponents), single(high)
                    value = single(packs.node(value))
            pieces[exponents] = self.ring.add([pieces.get(exponents, {}), value])
        return pieces
