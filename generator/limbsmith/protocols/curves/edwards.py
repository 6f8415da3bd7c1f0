"""Multiples on a x^2 + y^2 = 1 + d x^2 y^2, by signed windows in extended coordinates."""

from __future__ import annotations

from ...ir.procedures import statements as st
from ...ir.procedures import writing as do
from ...ir.procedures.values import Place, Variable, Word
from ...maths import groups
from ...maths.groups import Point
from ..unit import procedure
from .lanes import Lanes
from .points import Points
from .scalars import signed_digit

_NEGATED = 0, 3  # x and t


class EdwardsCombs(Points):
    """An entry is x, y and d x y. If a is -1, (y + x) / 2 and (y - x) / 2 save a product."""

    def entry(self, point: Point) -> tuple[int, ...]:
        assert point
        (x, y), group = point, self.plan.multiples.group
        assert isinstance(group, groups.Edwards)
        modulus, half, d = group.modulus, (group.modulus + 1) // 2, group.d
        pair = ((y + x) * half, (y - x) * half) if self.plan.has_minus_one else (x, y)
        return tuple(value % modulus for value in (*pair, d * x * y))

    def negate_entry(self, q: Place, bits: Word) -> None:
        u, other = self.unit, self.unit.elements("other")
        u.neg(other, q[2])
        self.take(q[2], other, bits)
        if self.plan.has_minus_one:
            do.copy(other, q[1])
            self.take(q[1], q[0], bits)
        else:
            u.neg(other, q[0])
        self.take(q[0], other, bits)

    def comb_start(self, c: Place, r: Place, q: Place) -> None:
        u, pair = self.unit, q[:2]
        if self.plan.has_minus_one:
            pair = u.elements("pair", 2)
            u.sub(pair[0], *q[:2])
            u.add(pair[1], *q[:2])
        self.lift(c, r, pair)

    def comb_add(self, c: Place, r: Place, q: Place) -> None:
        self.formula("comb_add", c, *r, *r, *q)

    def comb_double(self, c: Place, r: Place) -> None:
        self.formula("double_extended", c, *r, *r[:3])


class Edwards(EdwardsCombs):
    @property
    def is_complete(self) -> bool:
        return "add_dual" not in self.plan.formulas

    def negate(self, r: Place) -> None:
        for at in _NEGATED:
            self.unit.neg(r[at], r[at])

    @procedure
    def add(self, c: Place, r: Place, p: Place, q: Place) -> None:
        """r = p + q. Where the law fails, its dual does not."""
        if self.is_complete:
            self.formula("add", c, *r, *p, *q)
            return
        u, other = self.unit, self.points("other")
        self.formula("add_dual", c, *other, *p, *q)
        self.formula("add", c, *r, *p, *q)
        do.move(r, other, u.is_zero(r[0]) & u.is_zero(r[1]))

    def multiply(self, c: Place, r: Place, k: Place, p: Place) -> None:
        """p is affine, or else it is r."""
        if p is not r:
            self.lift(c, r, p)
        self._by_windows(c, r, k)

    @procedure
    def _by_windows(self, c: Place, r: Place, k: Place) -> None:
        """r = k r. Entry i of the table is i times the point."""
        u, window = self.unit, self.plan.window_on(self.unit.backend)
        table, q = self.points("table", (1 << window - 1) + 1), self.points("q")
        do.clear(table[0])
        for coordinate in table[0][1:3]:
            do.copy(coordinate, self.constant(c, "one"))
        do.copy(table[1], r)
        self.formula("double_extended", c, *table[2], *table[1][:3])
        for i in do.up(2, len(table) // 2 + 1):
            self.add(c, table[2 * i - 1], table[2 * i - 2], table[1])
            self.formula("double_extended", c, *table[2 * i], *table[i][:3])

        do.copy(r, table[0])
        other = u.elements("other")
        for index in do.down(0, self.plan.windows(window), "index", alike=True):
            digit, negative = signed_digit(k, index, window)
            do.scan(q, table, digit, u.grain)
            for at in _NEGATED:
                u.neg(other, q[at])
                u.select(q[at], q[at], other, negative)
            self.add(c, r, r, q)
            with do.when(index.differs(0)):
                for _ in do.repeat(window - 1):
                    self.formula("double", c, *r[:3], *r[:3])
                self.formula("double_extended", c, *r, *r[:3])

    def multiply_in_lanes(self, lanes: Lanes, c: Place, r: Place, k: Place, p: Place) -> None:
        if p is not r:
            self.lift(c, r, p)
        _by_windows_in_lanes(lanes, r, k)


def negate_in_lanes(lanes: Lanes, q: Place, bit: Variable) -> None:
    u, other = lanes.unit, lanes.unit.elements("other")
    for at, group in enumerate(q):
        tops = sum(0x80 << x % lanes.count * 8 for x in _NEGATED if x // lanes.count == at)
        u.neg(other, group)
        do.move(group, other, -bit & tops, st.Lanes(lanes.count, u.element.unit))


@procedure
def _by_windows_in_lanes(lanes: Lanes, r: Place, k: Place) -> None:
    """r = k r, but for its t. A point fills four lanes, with x, y, z and t."""
    u, apply, size = lanes.unit, lanes.formulas(), 4 // lanes.count
    window = lanes.plan.window_on(u.backend)
    table = u.elements("table", (1 << window - 1) + 1, size)
    total, q = u.elements("total", size), u.elements("q", size)
    lanes.fill(table[0], [0, 1, 1, 0])
    lanes.gather(table[1], r)
    apply("lanes_double", table[2], table[1])
    for i in do.up(2, len(table) // 2 + 1):
        apply("lanes_add", table[2 * i - 1], table[2 * i - 2], table[1])
        apply("lanes_double", table[2 * i], table[i])

    do.copy(total, table[0])
    for index in do.down(0, lanes.plan.windows(window), "index", alike=True):
        digit, negative = signed_digit(k, index, window)
        do.scan(q, table, digit)
        negate_in_lanes(lanes, q, negative)
        apply("lanes_add", total, total, q)
        with do.when(index.differs(0)), do.hot(lanes.callee("lanes_double")):
            for _ in do.repeat(window):
                apply("lanes_double", total, total)
    lanes.scatter(r[:3], total)
