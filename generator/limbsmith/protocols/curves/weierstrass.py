"""Multiples on y^2 = x^3 + a x + b."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from ...ir.procedures import writing as do
from ...ir.procedures.values import Place, Shape, Word
from ..unit import procedure
from ..words import is_equal
from .lanes import Lanes
from .points import MixedPoints
from .scalars import reduce_scalar, scalar_bits, signed_digit


@procedure
def _climb_in_lanes(lanes: Lanes, k: Place, values: Place, *, bits: range) -> None:
    """Hamburg's ladder, whose first value starts as 0."""
    state = lanes.groups("state", [0] * len(values))
    for at in range(1, len(values)):
        lanes.put(state, at, values[at])
    lanes.ladder(k, bits, state, *state, *state)
    lanes.scatter(values[:4], state)


class Weierstrass(MixedPoints):
    def multiply(self, c: Place, r: Place, k: Place, p: Place) -> None:
        if self.plan.window_on(self.unit.backend):
            self._by_windows(c, r, k, p)
        else:
            self._by_ladder(c, r, k, p, partial(self._climb, k))

    def multiply_in_lanes(self, lanes: Lanes, c: Place, r: Place, k: Place, p: Place) -> None:
        self._by_ladder(c, r, k, p, partial(_climb_in_lanes, lanes, k))

    def negate_entry(self, q: Place, bits: Word) -> None:
        self.unit.neg(other := self.unit.elements("other"), q[1])
        self.take(q[1], other, bits)

    def comb_end(self, r: Place) -> None:
        """From (x / z^2, y / z^3) to one denominator."""
        u, (x, _, z) = self.unit, r
        u.sqr(square := u.elements("square"), z)
        u.mul(x, x, z)
        u.mul(z, z, square)

    @procedure
    def _by_windows(self, c: Place, r: Place, k: Place, p: Place) -> None:
        """r = k p, by signed windows in Jacobian coordinates, from an affine table."""
        u, plan, window = self.unit, self.plan, self.plan.window_on(self.unit.backend)
        entries, windows, careful = 1 << window - 1, plan.windows(window), plan.careful(window)
        multiples, table = self.points("multiples", entries), u.elements("table", entries, 2)
        has_cofactor, q, infinite = plan.curve.cofactor > 1, u.elements("q", 2), None
        if has_cofactor or plan.curve.order <= entries:
            infinite = do.buffer("infinite", Shape(u.word // 8, (entries,)))

        do.remark("Entry i is i + 1 times the point.")
        self.lift(c, multiples[0], p)
        self.formula("double", c, *multiples[1], *multiples[0])
        for i in do.up(1, entries // 2):
            even, odd = multiples.shaped(entries // 2, 2, *r.shape.counts)[i]
            do.copy(even, multiples[2 * i - 1])
            self.accumulate(c, even, p, 0, 0, careful=has_cofactor)
            self.formula("double", c, *odd, *multiples[i])
        self.normalise(c, table, multiples, infinite)

        self.lift(c, r, p)
        do.clear(r[2])
        empty = do.let("empty", 1)
        for index in do.down(0, windows, "index", alike=True):
            digit, negative = signed_digit(k, index, window)
            skip = do.let("skip", is_equal(digit, 0))
            if infinite:
                for i in do.up(0, entries, alike=True):
                    do.assign(skip, skip | is_equal(digit, i + 1) & infinite[i].value)
            do.scan(q, table, digit - 1 & entries - 1, u.grain)
            self.negate_entry(q, negative)
            if careful < windows:
                with do.when(index.is_below(careful)):
                    self.accumulate(c, r, q, skip, empty, careful=True)
                with do.otherwise():
                    self.accumulate(c, r, q, skip, empty, careful=False)
            else:
                self.accumulate(c, r, q, skip, empty, careful=True)
            do.assign(empty, empty & skip)
            with do.when(index.differs(0)):
                for _ in do.repeat(window):
                    self.formula("double", c, *r, *r)
        self.comb_end(r)

    @procedure
    def _climb(self, k: Place, values: Place, *, bits: range) -> None:
        """Hamburg's ladder."""
        do.copy(state := do.buffer("state", values.shape), values)
        self.climb(k, bits, state)
        do.copy(values, state)

    def _by_ladder(
        self, c: Place, r: Place, k: Place, p: Place, climb: Callable[..., None]
    ) -> None:
        """Hamburg's ladder, whose points are m and -(m + 1) times p.

        m starts as a 1 before the scalar's bits, so the scalar is first lowered by that much. A p
        with three coordinates is Jacobian.
        """
        u, order, rest = self.unit, self.plan.curve.order, self.plan.bits_after_ladder
        digits, bits = k.run(1, self.plan.scalar_bytes), order.bit_length()
        reduce_scalar(u, digits, digits, modulus=order, addend=-(1 << bits) % order)
        x1, y1, x2, y2, g = values = u.elements("values", 5)
        n, d, n0, d0 = u.elements("fractions", 4)
        own, point, twisted = c, self.points("point"), len(p) == 3
        self.lift(c, point, p[:2])
        if twisted:
            do.remark("(x, y) is on the curve whose a is z^4 times this one's.")
            do.copy(own := u.elements("own", len(c)), c)
            do.copy(point[2], p[2])
            self.comb_end(point)
            u.mul(self.constant(own, "one"), point[2], p[2])
        do.clear(x1)
        self.formula("ladder_start", own, y1, x2, y2, g, *p[:2])
        climb(values, bits=range(rest, bits))
        self.formula("ladder_scale", own, x1, y1, n, d, n0, d0, *values[:4], *p[:2])
        x_is_zero = u.is_zero(p[0])
        u.select(n, n, n0, x_is_zero)
        u.select(d, d, d0, x_is_zero)
        self.formula("ladder_end", c, *r, x1, y1, n, d, p[0])
        if twisted:
            u.mul(r[0], r[0], p[2])
            u.mul(r[2], r[2], point[2])

        do.remark("Only these last bits can lead to infinity, which the complete law allows.")
        total = self.points("total")
        for place in do.down(0, rest, "place", alike=True):
            self.formula("complete_double", c, *r, *r)
            self.formula("comb_sum", c, *total, *r, *point)
            do.move(r, total, scalar_bits(k, place))
