"""Multiples on y^2 = x^3 + a x + b."""

from __future__ import annotations

from ...ir.procedures import writing as do
from ...ir.procedures.values import Place, Shape
from ..unit import procedure
from ..words import is_equal
from .lanes import Lanes
from .points import MixedPoints
from .scalars import reduce_scalar, scalar_bits, signed_digit


class Weierstrass(MixedPoints):
    @procedure
    def multiply(self, c: Place, r: Place, k: Place, p: Place) -> None:
        """r = k p, by signed windows in Jacobian coordinates, from an affine table."""
        u, plan, entries = self.unit, self.plan, 1 << self.plan.window - 1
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
        for index in do.down(0, plan.windows, "index", alike=True):
            digit, negative = signed_digit(k, index, plan.window)
            skip = do.let("skip", is_equal(digit, 0))
            if infinite:
                for i in do.up(0, entries, alike=True):
                    do.assign(skip, skip | is_equal(digit, i + 1) & infinite[i].value)
            do.scan(q, table, digit - 1 & entries - 1, u.grain)
            self.negate_if(q, negative)
            if plan.careful_windows < plan.windows:
                with do.when(index.is_below(plan.careful_windows)):
                    self.accumulate(c, r, q, skip, empty, careful=True)
                with do.otherwise():
                    self.accumulate(c, r, q, skip, empty, careful=False)
            else:
                self.accumulate(c, r, q, skip, empty, careful=True)
            do.assign(empty, empty & skip)
            with do.when(index.differs(0)):
                for _ in do.repeat(plan.window):
                    self.formula("double", c, *r, *r)

        do.remark("From (x / z^2, y / z^3) to one denominator.")
        x, _, z = r
        u.sqr(q[0], z)
        u.mul(x, x, z)
        u.mul(z, z, q[0])

    def multiply_in_lanes(self, lanes: Lanes, c: Place, r: Place, k: Place, p: Place) -> None:
        """Hamburg's ladder, whose points are m and -(m + 1) times p.

        m starts as a 1 before the scalar's bits, so the scalar is first lowered by that much.
        """
        u, order, rest = self.unit, self.plan.curve.order, self.plan.bits_after_ladder
        digits, bits = k.run(1, self.plan.scalar_bytes), order.bit_length()
        reduce_scalar(u, digits, digits, modulus=order, addend=-(1 << bits) % order)
        x1, y1, x2, y2 = values = u.elements("values", 4)
        n, d, n0, d0 = u.elements("fractions", 4)
        state, g = lanes.groups("state", 1), lanes.groups("g")
        self.formula("ladder_start", c, y1, x2, y2, d, *p)
        for lane in range(1, 4):
            lanes.put(state[0], lane, values[lane])
        lanes.put(g, 0, d)
        lanes.ladder(k, range(rest, bits), state, state[0], g, state[0], g)
        for lane, value in enumerate(values):
            lanes.get(value, state[0], lane)
        self.formula("ladder_scale", c, x1, y1, n, d, n0, d0, *values, *p)
        x_is_zero = u.is_zero(p[0])
        u.select(n, n, n0, x_is_zero)
        u.select(d, d, d0, x_is_zero)
        self.formula("ladder_end", c, *r, x1, y1, n, d, p[0])

        do.remark("Only these last bits can lead to infinity, which the complete law allows.")
        total = self.points("total")
        for place in do.down(0, rest, "place", alike=True):
            self.comb_double(c, r)
            self.formula("comb_add", c, *total, *r, *p)
            do.move(r, total, scalar_bits(k, place))
