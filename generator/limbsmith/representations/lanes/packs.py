"""Sums of vectors, and where their lanes land among the limbs of an element.

An element of n limbs is held as m packs of `rows` lanes: pack k has limbs k, k + m, and so on. So
a carry goes from each pack to the next, and only the last one changes lanes. A product may leave a
pack unfolded, with `rows` lanes for each column of a tile; it stands for their sum.

In a batch, a pack has neighbouring limbs instead: one, or two if the unit is paired.
"""

from __future__ import annotations

from collections.abc import Sequence

from ...errors import LayoutOverflowError
from ...ir.integers import IntegerRing
from ...ir.node import Op
from ...ir.ring import Linear
from ...ir.vectors import Pick, Vector, VectorGraph, VectorUnit, vector
from ..unsaturated.radix import Radix

LANE_BITS = 64
UNCUT = 127  # as the width at which a lane is split, it leaves the lane whole


class Packs:
    def __init__(self, ring: IntegerRing, radix: Radix, unit: VectorUnit) -> None:
        self.ring = ring
        self.vectors = VectorGraph(ring.graph)
        self.radix = radix
        self.unit = unit
        self.rows = unit.rows
        self.count = len(radix.layout) // unit.rows

    @property
    def term(self) -> str:
        """What comments mean by a pack."""
        if self.rows == 1:
            return "Pack i is a vector with limb i of each element."
        if self.unit.batch:
            return "Pack i is a vector with limbs 2i and 2i + 1 of each element."
        return f"Pack i is a vector with limb i and limb i + {self.count}."

    def of(self, limbs: Sequence[int], index: int) -> tuple[int, ...]:
        """The entries, of a list with one for each limb, that belong to a pack."""
        if self.unit.batch:
            return tuple(limbs[index * self.rows : (index + 1) * self.rows])
        return tuple(limbs[index :: self.count])

    def locate(self, limb: int) -> tuple[int, int]:
        """Its pack, and its row in that."""
        return divmod(limb, self.rows) if self.unit.batch else divmod(limb, self.count)[::-1]

    def pick(self, packs: Sequence[Vector], limb: int) -> Pick:
        """None beyond the top limb."""
        pack, row = self.locate(limb)
        return (packs[pack], row) if limb < len(packs) * self.rows else None

    def constant(self, limbs: Sequence[int]) -> list[Linear]:
        return [single(self.vectors.constant(self.of(limbs, at))) for at in range(self.count)]

    def lane(self, value: Linear, row: int) -> Linear:
        """The scalar sum in one lane."""
        return self.ring.combine(
            (factor, {lane: 1})
            for node, factor in value.items()
            for lane in vector(node).lanes[row :: self.rows]
            if lane.polynomial
        )

    def limbs(self, element: Sequence[Linear]) -> list[Linear]:
        places = map(self.locate, range(len(element) * self.rows))
        return [self.lane(element[pack], row) for pack, row in places]

    def node(self, value: Linear) -> Vector:
        """Computes a sum as one pack."""
        vectors, rows = self.vectors, self.rows
        unfolded = {node: x for node, x in value.items() if len(vector(node).lanes) > rows}
        folded = {node: x for node, x in value.items() if node not in unfolded}
        if unfolded:
            with vectors.graph.product():
                total = self.total(unfolded)
                columns = (range(start, start + rows) for start in range(0, len(total.lanes), rows))
                parts = [(1, vectors.gather([(total, at) for at in lanes])) for lanes in columns]
                folded = self.ring.add([single(vectors.sum(parts)), folded])
        return self.total(folded) if folded else vectors.constant([0] * rows)

    def total(self, value: Linear) -> Vector:
        """Computes a sum of vectors of one length, scaling the terms that share a factor once."""
        groups: dict[int, list[tuple[int, Vector]]] = {}
        for node, factor in value.items():
            groups.setdefault(abs(factor), []).append((1 if factor > 0 else -1, vector(node)))
        terms = groups.pop(1, [])
        for factor, group in groups.items():
            outer = max(sign for sign, _ in group)
            inner = self.vectors.sum((sign * outer, node) for sign, node in group)
            terms.append((outer, self.vectors.scale(inner, [factor] * len(inner.lanes))))
        return self.vectors.sum(terms)

    def split(self, value: Linear, bits: Sequence[int]) -> tuple[Vector, Vector]:
        total = self.node(value)
        if total.signed or total.bits > LANE_BITS:
            problem = "may be negative" if total.signed else f"needs {total.bits} bits"
            raise LayoutOverflowError(
                f"the column in `{self.vectors.graph.label}` {problem}, "
                f"but a lane holds {LANE_BITS} unsigned bits"
            )
        return self.vectors.split(total, bits)

    def halves(self, product: Vector) -> list[Vector]:
        """The parts in which the multiplier gives a product."""
        if not self.unit.splits_products:
            return [product]
        if product.signed or any(operand.signed for operand in product.operands):
            raise LayoutOverflowError(
                f"an operand in `{product.label}` may be negative, but the multiplier is unsigned"
            )
        return list(self.vectors.split(product, [self.unit.multiplier] * len(product.lanes)))

    def placed(self, value: Vector, exponents: Sequence[int]) -> list[tuple[int, Linear]]:
        """What each pack gains from a vector whose rows are worth these powers of two."""
        moves: list[tuple[int, dict[int, tuple[int, int]]]] = []
        for source, exponent in enumerate(exponents):
            for limb, factor in self.radix.spread(exponent):
                pack, row = self.locate(limb)
                move = next((x for at, x in moves if at == pack and row not in x), None)
                if move is None:
                    moves.append((pack, move := {}))
                move[row] = source, factor
        shares = []
        for pack, move in moves:
            moved = self._moved(value, move)
            if self._has_high_half(moved):
                moved, high = self.halves(moved)
                offsets = self.of(self.radix.layout.offsets, pack)
                shares += self.placed(high, [x + self.unit.multiplier for x in offsets])
            shares.append((pack, single(moved)))
        return shares

    def _has_high_half(self, scaled: Vector) -> bool:
        """A multiple that is too wide for a lane may still suit the multiplier."""
        too_wide = self.unit.splits_products and scaled.bits >= LANE_BITS and not scaled.signed
        return (
            too_wide
            and scaled.op is Op.MULTIPLY
            and all(x.bits <= self.unit.multiplier for x in scaled.operands)
        )

    def _moved(self, value: Vector, move: dict[int, tuple[int, int]]) -> Vector:
        picks: list[Pick] = []
        factors = []
        for start in range(0, len(value.lanes), self.rows):
            for row in range(self.rows):
                source, factor = move.get(row, (None, 1))
                picks.append(None if source is None else (value, start + source))
                factors.append(factor)
        return self.vectors.scale(self.vectors.gather(picks), factors)


def single(node: Vector) -> Linear:
    return {} if node.is_zero else {node: 1}
