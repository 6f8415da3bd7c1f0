"""Multiples on a x^2 + y^2 = 1 + d x^2 y^2, by signed windows in extended coordinates."""

from __future__ import annotations

from ...ir.procedures import writing as do
from ...ir.procedures.values import Place
from ..unit import procedure
from .lanes import Lanes
from .points import Points
from .scalars import signed_digit

_NEGATED = 0, 3  # x and t


class Edwards(Points):
    @procedure
    def _add(self, c: Place, r: Place, p: Place, q: Place) -> None:
        """r = p + q. Where the law fails, its dual does not."""
        if "add_dual" not in self.plan.formulas:
            self.formula("add", c, *r, *p, *q)
            return
        u, other = self.unit, self.points("other")
        self.formula("add_dual", c, *other, *p, *q)
        self.formula("add", c, *r, *p, *q)
        do.move(r, other, u.is_zero(r[0]) & u.is_zero(r[1]))

    @procedure
    def multiply(self, c: Place, r: Place, k: Place, p: Place) -> None:
        """r = k p. Entry i of the table is i times the point."""
        u, window = self.unit, self.plan.window
        table, q = self.points("table", (1 << window - 1) + 1), self.points("q")
        do.clear(table[0])
        for coordinate in table[0][1:3]:
            do.copy(coordinate, self.constant(c, "one"))
        self.lift(c, table[1], p)
        self.formula("double_extended", c, *table[2], *table[1][:3])
        for i in do.up(2, len(table) // 2 + 1):
            self._add(c, table[2 * i - 1], table[2 * i - 2], table[1])
            self.formula("double_extended", c, *table[2 * i], *table[i][:3])

        do.copy(r, table[0])
        other = u.elements("other")
        for index in do.down(0, self.plan.windows, "index", alike=True):
            digit, negative = signed_digit(k, index, window)
            do.scan(q, table, digit, u.grain)
            for at in _NEGATED:
                u.neg(other, q[at])
                u.select(q[at], q[at], other, negative)
            self._add(c, r, r, q)
            with do.when(index.differs(0)):
                for _ in do.repeat(window - 1):
                    self.formula("double", c, *r[:3], *r[:3])
                self.formula("double_extended", c, *r, *r[:3])

    def multiply_in_lanes(self, lanes: Lanes, c: Place, r: Place, k: Place, p: Place) -> None:
        """A group is a point, with x, y, z and t in the lanes."""
        window, fixed = self.plan.window, dict[str, list[Place]]()
        for role, each in lanes.packed.items():
            fixed[role] = [lanes.groups("fixed")] if each.constants else []
            for group in fixed[role]:
                lanes.put_constants(group, each.constants)

        def apply(role: str, *arguments: Place) -> None:
            do.call(lanes.callee(role), *arguments, *fixed[role])

        table = lanes.unit.elements("table", (1 << window - 1) + 1)
        total, q, other = map(lanes.unit.elements, ("total", "q", "other"))
        do.clear(table[:2])
        lanes.put_constants(table[0], ["one", "one"], 1)
        self.lift(c, r, p)
        for lane, coordinate in enumerate(r):
            lanes.put(table[1], lane, coordinate)
        apply("lanes_double", table[2], table[1])
        for i in do.up(2, len(table) // 2 + 1):
            apply("lanes_add", table[2 * i - 1], table[2 * i - 2], table[1])
            apply("lanes_double", table[2 * i], table[i])

        do.copy(total, table[0])
        for index in do.down(0, self.plan.windows, "index", alike=True):
            digit, negative = signed_digit(k, index, window)
            do.scan(q, table, digit)
            lanes.unit.neg(other, q)
            do.move(q, other, negative, _NEGATED)
            apply("lanes_add", total, total, q)
            with do.when(index.differs(0)), do.hot(lanes.callee("lanes_double")):
                for _ in do.repeat(window):
                    apply("lanes_double", total, total)
        for lane, coordinate in enumerate(r[:3]):
            lanes.get(coordinate, total, lane)
