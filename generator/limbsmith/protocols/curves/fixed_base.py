"""Multiples of the base point, from a table in the back end's own limbs."""

from __future__ import annotations

from ...ir.procedures import writing as do
from ...ir.procedures.statements import Lanes
from ...ir.procedures.values import Place, Shape, Variable, Word, bytes_of
from ..unit import procedure
from ..words import ones
from .comb import Comb
from .plan import cell_bytes
from .points import Points
from .scalars import MOST_BITS_AT_ONCE, reduce_scalar, scalar_bits


class FixedBase:
    """Where the back end has lanes, each sums blocks of its own, and the table is interleaved."""

    def __init__(self, law: Points, comb: Comb) -> None:
        self.unit, self.plan, self._law, self._comb = law.unit, law.plan, law, comb
        self._cell = cell_bytes(self.unit.build)

    @procedure
    def multiply(self, r: Place, k: Place) -> None:
        """r = k G, in the first lane."""
        comb, law, order = self._comb, self._law, self.plan.curve.order
        recoded, c = do.buffer("recoded", bytes_of(comb.bits // 8 + 6)), law.constants()
        do.clear(recoded)
        digits, given = (
            recoded.run(1, -(-order.bit_length() // 8)),
            k.run(1, self.plan.scalar_bytes),
        )
        addend = ones(comb.bits) * pow(2, -1, order) % order
        reduce_scalar(self.unit, digits, given, modulus=order, addend=addend)
        self._sum_block(c, r, recoded, 0)
        other = law.points("other") if comb.turns * comb.lanes > 1 else r
        for turn in do.up(1, comb.turns, "turn", alike=True):
            self._sum_block(c, other, recoded, turn)
            law.formula("comb_sum", c, *r, *r, *other)
        for half in (comb.lanes >> at for at in range(1, comb.lanes.bit_length())):
            do.remark(f"Lane i + {half} is added to lane i.")
            do.copy(other, r)
            moved, rows = (x.shaped(len(x.flat) // comb.lanes, comb.lanes) for x in (other, r))
            for row in do.up(0, len(rows), "row"):
                do.copy(moved[row][:half], rows[row][half : 2 * half])
            law.formula("comb_sum", c, *r, *r, *other)

    @procedure
    def _sum_block(self, c: Place, r: Place, k: Place, turn: Word) -> None:
        """r is the sum of one block of combs in each lane."""
        comb, law = self._comb, self._law
        q, top = self.unit.elements("q", self.plan.entry_coordinates), comb.spacing - 1
        table, first = self._table()[turn], do.let("first", turn * (comb.lanes * comb.block_bits))
        self._look_up(q, table[0], k, first + top)
        law.comb_start(c, r, q)
        for column in do.down(0, comb.spacing, "column", alike=True):
            for index in do.up(0, comb.run, "comb", alike=True):
                with do.when((column ^ top | index).differs(0)):
                    place = first + index * (comb.teeth * comb.spacing) + column
                    self._look_up(q, table[index], k, place)
                    law.comb_add(c, r, q)
            with do.when(column.differs(0)):
                law.comb_double(c, r)
        law.comb_end(r)

    @procedure
    def _look_up(self, q: Place, table: Place, k: Place, first: Word) -> None:
        """Each lane's entry for the scalar's bits in one column of one comb, from this place up."""
        comb, u = self._comb, self.unit
        indices, signs = do.let("indices", 0), do.let("signs", 0)
        for lane in do.down(0, comb.lanes, "lane", alike=True) if comb.lanes > 1 else [0]:
            teeth = self._teeth(k, do.let("place", first + lane * comb.block_bits))
            negative = do.let("negative", teeth >> comb.teeth - 1 ^ 1)
            do.assign(indices, indices << 8 | (teeth ^ -negative) & ones(comb.teeth - 1))
            do.assign(signs, signs << 8 | negative << 7 * (comb.lanes > 1))
        found = do.buffer("found", table[0].shape)
        do.scan(found, table, indices, u.grain, Lanes.of(comb.lanes, self._cell))
        if found.size == q.size:
            do.copy(q, found)
        else:
            for at in do.up(0, len(q), "coordinate"):
                for cell, source in zip(q[at], found[at], strict=True):
                    do.store(cell, source.value)
        self._law.negate_entry(q, signs)

    def _teeth(self, k: Place, first: Variable) -> Variable:
        spacing, teeth = self._comb.spacing, do.let("teeth", 0)
        step = (MOST_BITS_AT_ONCE - 1) // spacing + 1
        for start in range(0, self._comb.teeth, step):
            count = min(step, self._comb.teeth - start)
            bits = scalar_bits(k, first + start * spacing, (count - 1) * spacing + 1)
            bits = do.let("bits", bits)
            for at in range(count):
                do.assign(teeth, teeth | (bits >> at * spacing & 1) << start + at)
        return teeth

    def _table(self) -> Place:
        comb, u, plan = self._comb, self.unit, self.plan
        combs = [plan.multiples.entries(comb.teeth, comb.spacing, x) for x in range(comb.combs)]
        cells = []
        for turn in range(comb.turns):
            for index in range(comb.run):
                lanes = combs[turn * comb.lanes * comb.run + index :: comb.run][: comb.lanes]
                for entries in zip(*lanes, strict=True):
                    for values in zip(*map(self._law.entry, entries), strict=True):
                        cells += u.words_of(values)
        counts = comb.turns, comb.run, comb.entries, plan.entry_coordinates, *u.element.counts
        return u.numbers("combs", cells, Shape(self._cell, counts))
