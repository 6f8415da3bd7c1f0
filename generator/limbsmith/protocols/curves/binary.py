"""Multiples on y^2 + x y = x^3 + a x^2 + b."""

from __future__ import annotations

from ...ir.procedures import writing as do
from ...ir.procedures.values import Place, Word
from ..unit import procedure
from .points import MixedPoints


class Binary(MixedPoints):
    @procedure
    def multiply(self, c: Place, r: Place, k: Place, p: Place) -> None:
        """r = k p, by Lopez and Dahab's ladder."""
        u, negative = self.unit, self.points("negative")
        state = self.ladder(c, k, p[0], 8 * self.plan.scalar_bytes)
        self.formula("recover", c, *r, *state, *p)
        do.remark("If the next multiple is infinite, this one is the point's negative.")
        self.lift(c, negative, p)
        u.add(negative[1], *p)
        do.move(r, negative, u.is_zero(state[3]))

    def negate_entry(self, q: Place, bits: Word) -> None:
        self.unit.add(other := self.unit.elements("other"), *q)
        self.take(q[1], other, bits)

    def comb_add(self, c: Place, r: Place, q: Place) -> None:
        self.accumulate(c, r, q, 0, 0, careful=True)

    def comb_end(self, r: Place) -> None:
        """From (x / z, y / z^2) to one denominator."""
        x, _, z = r
        self.unit.mul(x, x, z)
        self.unit.sqr(z, z)
