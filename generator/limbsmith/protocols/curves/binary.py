"""Multiples on y^2 + x y = x^3 + a x^2 + b."""

from __future__ import annotations

from ...ir.procedures import writing as do
from ...ir.procedures.values import Place, Shape, Word, bytes_of
from ..unit import procedure
from .points import MixedPoints
from .scalars import scalar_bits

_WIDTH = 4  # of the non-adjacent form
_ODD_MULTIPLES = 1 << _WIDTH - 2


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

    @procedure
    def _add_public(self, c: Place, r: Place, q: Place) -> None:
        """r = r + q, in a time that depends on both."""
        u = self.unit
        with do.when(u.is_zero(r[2]).differs(0)):
            self.lift(c, r, q)
        with do.otherwise():
            self.formula("add_affine", c, *r, *r, *q)
            with do.when(u.is_zero(r[2]).differs(0)), do.when(u.is_zero(r[0]).differs(0)):
                self.lift(c, r, q)
                self.formula("double", c, *r, *r)

    def multiply_public(self, c: Place, r: Place, k: Place, p: Place) -> None:
        """By the non-adjacent form: odd digits from -7 to 7, with three zeros after each."""
        u, places = self.unit, 8 * self.plan.scalar_bytes + 1
        digits = do.buffer("digits", bytes_of(places))  # each modulo 16
        do.clear(digits)
        place, carry, length = do.let("place", 0), do.let("carry", 0), do.let("length", 0)
        with do.loop(do.counter(place, 0, places - 1)):
            value = do.let("value", scalar_bits(k, place, _WIDTH) + carry)
            with do.when((value & 1).differs(0)):
                do.store(digits[place], value)
                do.assign(carry, value >> _WIDTH - 1 & 1)
                do.assign(length, place + 1)
                do.assign(place, place + (_WIDTH - 1))
            do.assign(place, place + 1)
            do.leave(~place.is_below(places))

        do.remark("Entry i is 2 i + 1 times the point: twice i times it, and the point again.")
        multiples = self.points("multiples", _ODD_MULTIPLES)
        self.lift(c, multiples[0], p)
        self.formula("double", c, *multiples[1], *multiples[0])
        self.formula("double", c, *multiples[2], *multiples[1])
        self._add_public(c, multiples[1], p)
        self._add_public(c, multiples[2], p)
        self.formula("double", c, *multiples[3], *multiples[1])
        self._add_public(c, multiples[3], p)
        table, q = u.elements("table", _ODD_MULTIPLES, 2), u.elements("q", 2)
        infinite = do.buffer("infinite", Shape(u.word // 8, (_ODD_MULTIPLES,)))
        self.normalise(c, table, multiples, infinite)

        self.lift(c, r, p)
        do.clear(r[2])
        with do.loop():
            do.leave(length.equals(0))
            do.assign(length, length - 1)
            self.formula("double", c, *r, *r)
            digit = do.let("digit", digits[length].value)
            is_negative = do.let("is_negative", digit >> _WIDTH - 1 & 1)
            index = do.let("index", (digit ^ -is_negative) >> 1 & _ODD_MULTIPLES - 1)
            with do.when(digit.differs(0)), do.when(infinite[index].value.equals(0)):
                do.copy(q, table[index])
                with do.when(is_negative.differs(0)):
                    u.add(q[1], *q)
                self._add_public(c, r, q)
        self.comb_end(r)
