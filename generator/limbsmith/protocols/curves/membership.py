"""Whether a point of the curve is a multiple of the base point. subgroup.py has the reasons."""

from __future__ import annotations

from ...ir.procedures import writing as do
from ...ir.procedures.values import Expression, Place, Word
from ..drivers.chains import addition_chain
from ..drivers.divsteps import is_square
from ..drivers.fixed_powers import raise_along
from ..unit import procedure
from .points import Points
from .quadratics import solve_quadratic
from .scalars import new_scalar, scalar_bits
from .subgroup import ByOrder, Descent, Traces


class Membership:
    """Each test gives 1 or 0."""

    def __init__(self, points: Points) -> None:
        self._points, self.unit = points, points.unit
        self._curve, self._test = points.plan.curve, points.plan.subgroup
        # Then the test also inverts the result's denominator, and gives 0 if that has no inverse.
        self.inverts = isinstance(self._test, Descent) and self._test.inverts

    @procedure
    def is_member(self, c: Place, p: Place, z: Place) -> Word:
        """1 if a point of the curve is a multiple of the base point, else 0."""
        u, t = self.unit, self.unit.elements("t")
        match self._test:
            case Traces() as test:
                member = self._by_traces(test, c, p, t)
            case Descent() as test:
                member = self._by_descent(test, c, p, t, z)
            case ByOrder() as test:
                member = self._by_order(test, c, p, t)
        if self._curve.form == "edwards":
            do.remark("The neutral point is infinite on the cubic.")
            u.sub(t, p[1], self._points.constant(c, "one"))
            member |= u.is_zero(t)
        return member

    def _by_traces(self, test: Traces, c: Place, p: Place, t: Place) -> Word:
        """A point has a half exactly if x + a has the trace 0."""
        u, member = self.unit, do.let("member", 1)
        a, q = u.elements("a"), u.elements("q", 2)
        u.load(a, "a", self._curve.a)
        do.copy(q, p)
        for _ in do.repeat(test.halvings):
            u.add(t, q[0], a)
            do.assign(member, member & (u.trace(t) ^ 1))
            solve_quadratic(u, s := u.elements("s"), t)
            self._points.formula("halve", c, *q, a, *q, a, s)
        u.add(t, q[0], a)
        halvable: Word = u.trace(t) ^ 1
        return member & halvable

    def _to_cubic(self, c: Place, p: Place) -> Place:
        """In Jacobian coordinates."""
        r = self.unit.elements("r", 3)
        if self._curve.form == "edwards":
            self._points.formula("to_cubic", c, *r, *p)
        else:
            self._points.lift(c, r, p)
        return r

    def _by_descent(self, test: Descent, c: Place, p: Place, t: Place, z: Place) -> Word:
        """A member has a preimage under each isogeny in turn, so x is a square each time.

        It is 0 only for a point whose order is a power of 2.
        """
        u, formula, member = self.unit, self._points.formula, do.let("member", 1)
        x, _, denominator = r = self._to_cubic(c, p)
        w = u.elements("w") if test.isogenies[1:] else t
        for at, isogeny in enumerate(test.isogenies):
            u.load(t, "root", isogeny.root)
            formula("move", c, x, x, denominator, t)
            do.assign(member, member & (u.is_zero(x) ^ 1))
            if at == len(test.isogenies) - 1:
                break
            if at == 0 and test.inverts:
                # So that the neutral point has its inverse.
                u.select(x, self._points.constant(c, "one"), x, member)
                do.assign(member, member & self._root_and_inverse(w, x, z))
            else:
                do.assign(member, member & (u.sqrt(w, x) & 1 ^ 1))
            u.load(t, "a2", isogeny.a2)
            formula("preimage", c, *r, *r, w, t)
        u.to_bytes(string := do.buffer("bytes", u.encoding), x)
        return member & is_square(u, string)

    @procedure
    def _root_and_inverse(self, w: Place, x: Place, z: Place) -> Word:
        """If x is a square and z is not 0, sets w to a root of x, inverts z and gives 1.

        Both come from e = (x z^2)^((p - 3) / 4), for which x z^2 e^2 is then 1.
        """
        u, e = self.unit, self.unit.elements("e")
        u.mul(w, x, z)
        u.mul(e, w, z)
        raise_along(u, e, e, addition_chain(u.description.modulus // 4))
        u.mul(w, w, e)
        u.mul(z, w, e)
        u.sqr(e, w)
        u.sub(e, e, x)
        is_root: Word = u.is_zero(e)
        return is_root

    def _by_order(self, test: ByOrder, c: Place, p: Place, t: Place) -> Word:
        u, points = self.unit, self._points
        order, digits = new_scalar(points.plan, "order")
        do.copy(digits, u.constant("order", self._curve.order.to_bytes(len(digits), "little")))
        points.multiply(c, r := points.points("r"), order, p)
        member: Word = u.is_zero(r[2])
        if self._curve.form == "edwards":
            u.sub(t, r[1], r[2])
            member = u.is_zero(t) & (member ^ 1)
        return member & self._pairs_to_one(c, p, order) if test.needs_pairing else member

    def _pairs_to_one(self, c: Place, point: Place, order: Place) -> Word:
        """Whether Weil's pairing with the base point is 1, for a point of the same order.

        The loops' last lines would cancel its sign. A line that is 0 passes through a multiple,
        which settles it.
        """
        u = self.unit
        p, base, f, g = (u.elements(name, 2) for name in ("p", "base", "f", "g"))
        do.copy(p, point)
        for place, name, value in zip(base, ("base_x", "base_y"), self._curve.base, strict=True):
            u.load(place, name, value)
        for pair in (p, base) if self._curve.form == "edwards" else ():
            r = self._to_cubic(c, pair)
            u.inv(r[2], r[2])
            self._points.formula("affine", c, *pair, *r)
        self._miller(c, f, p, base, order)
        self._miller(c, g, base, p, order)
        self._points.formula("mismatch", c, f[0], *f, *g)
        is_one: Word = u.is_zero(f[0])
        return is_one

    @procedure
    def _miller(self, c: Place, f: Place, p: Place, q: Place, order: Place) -> None:
        """Miller's function of p for the order less 1, at q, as the fraction f[0] / f[1].

        No multiple of p on the way is infinite, or equal to p where p is added.
        """
        u, formula = self.unit, self._points.formula
        r, rise, run = u.elements("r", 2), u.elements("rise"), u.elements("run")

        def follow_line(x: Place) -> None:
            u.inv(run, run)
            u.mul(rise, rise, run)
            formula("line", c, *r, *f, *r, *f, x, rise, *q)

        do.copy(r, p)
        for part in f:
            do.copy(part, self._points.constant(c, "one"))
        for place in do.down(0, self._curve.order.bit_length() - 1, "place", alike=True):
            for part in f:
                u.sqr(part, part)
            formula("tangent", c, rise, run, *r)
            follow_line(r[0])
            bit: Expression = scalar_bits(order, place)
            with do.when(place.differs(0)), do.when(bit.differs(0)):
                u.sub(rise, r[1], p[1])
                u.sub(run, r[0], p[0])
                follow_line(p[0])
