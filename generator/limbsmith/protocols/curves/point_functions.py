"""The functions over `NAME_point`, on one back end.

Such a point is its projective coordinates, each as `to_bytes` leaves it. Every back end reads that
form, so each function can run on whichever is fastest for it.
"""

from __future__ import annotations

from dataclasses import replace

from ...ir.contract import Argument, Contract, Extent
from ...ir.procedures import writing as do
from ...ir.procedures.values import Place, Variable, Word
from ..unit import Unit, procedure, string
from ..words import reverse
from .edwards import Edwards
from .encodings import encoding_of
from .interleaving import InLanes, Interleaving, OnCubic, OnEdwards
from .laws import law_of
from .membership import Membership
from .multiplier import Multiplier
from .plan import CurvePlan
from .points import MixedPoints
from .scalars import new_scalar

_ARGUMENTS = {
    "point_decode": "r in length",
    "point_decode_any": "r in length",
    "point_encode": "out p compressed",
    "point_neutral": "r",
    "point_base": "r",
    "point_neg": "r p",
    "point_add": "r p q",
    "point_equal": "p q",
    "point_mul": "r scalar p",
    "point_mul_base": "r scalar",
    "point_mul2_vartime": "r u v p",
}
_RETURNING = "point_decode", "point_decode_any", "point_encode", "point_equal"


def point_contract(op: str, plan: CurvePlan, *, constant_time: bool) -> Contract:
    shortest, longest = plan.encoded_bytes
    point = replace(string("", plan.stored_bytes), type="point")
    word = Argument("", "in", "uint32", 32, 1, (1,), (0,), (2**32 - 1,), is_public=True)
    shorter = Extent("compressed", shortest) if shortest < longest else None
    kinds = {
        "r": replace(point, role="out"),
        **dict.fromkeys("pq", point),
        **dict.fromkeys(("scalar", "u", "v"), string("", plan.scalar_bytes)),
        **dict.fromkeys(("length", "compressed"), word),
        "in": replace(string("in", longest), extent=Extent("length")),
        "out": replace(string("out", longest), extent=shorter),
    }
    arguments = tuple(replace(kinds[name], name=name) for name in _ARGUMENTS[op].split())
    is_steady = constant_time and not op.endswith("_vartime")
    return Contract(op, arguments, op in _RETURNING, constant_time=is_steady)


@procedure
def _load(u: Unit, r: Place, stored: Place) -> None:
    """A point's coordinates."""
    for coordinate, encoded in zip(r, stored.shaped(len(r), u.encoding.size), strict=True):
        u.from_bytes(coordinate, encoded)


@procedure
def _store(u: Unit, stored: Place, p: Place) -> None:
    """A point's coordinates."""
    for coordinate, encoded in zip(p, stored.shaped(len(p), u.encoding.size), strict=True):
        u.to_bytes(encoded, coordinate)


class PointFunctions:
    """Each method is the op of that name. `combs` gives the base point's multiples."""

    def __init__(self, multiplier: Multiplier, combs: Multiplier) -> None:
        self._multiplier, self._combs, self._points = multiplier, combs, multiplier.points
        self.unit, self.plan, self._law = multiplier.unit, multiplier.plan, law_of(self._points)

    def point_decode(self, r: Place, given: Place, length: Variable) -> Word:
        u, c = self.unit, self._points.constants()
        p, point, is_read = self._read(c, given, length)
        if self.plan.subgroup:
            do.copy(one := u.elements("one"), point[2])
            do.assign(is_read, is_read & Membership(self._points).is_member(c, p, one))
        do.assign(is_read, is_read & (self._law.is_neutral(point) ^ 1))
        self._store_if(r, point, is_read)
        return is_read - 1

    def point_decode_any(self, r: Place, given: Place, length: Variable) -> Word:
        is_infinity = encoding_of(self._points).is_infinity(given, length)
        _, point, is_read = self._read(self._points.constants(), given, length)
        self._store_if(r, point, is_read)
        return (is_read | is_infinity) - 1

    def point_encode(self, out: Place, p: Place, compressed: Variable) -> Word:
        return encoding_of(self._points).write(out, self._loaded(p), compressed)

    def point_neutral(self, r: Place) -> None:
        self._store_constant(r, "neutral")

    def point_base(self, r: Place) -> None:
        self._store_constant(r, "base")

    def point_neg(self, r: Place, p: Place) -> None:
        self._law.negate(point := self._loaded(p))
        _store(self.unit, r, point)

    def point_add(self, r: Place, p: Place, q: Place) -> None:
        self._law.add(self._points.constants(), total := self._loaded(p), self._loaded(q))
        _store(self.unit, r, total)

    def point_equal(self, p: Place, q: Place) -> Word:
        self._law.negate(difference := self._loaded(q))
        self._law.add(self._points.constants(), difference, self._loaded(p))
        return self._law.is_neutral(difference)

    def point_mul(self, r: Place, scalar: Place, p: Place) -> None:
        self._multiply(self._points.constants(), point := self._loaded(p), self._scalar(scalar))
        _store(self.unit, r, point)

    def point_mul_base(self, r: Place, scalar: Place) -> None:
        point = self._points.points("point")
        self._combs.multiply(self._points.constants(), point, self._scalar(scalar), None)
        self._extend(point, self._combs)
        _store(self.unit, r, point)

    def point_mul2_vartime(self, r: Place, u: Place, v: Place, p: Place) -> None:
        c, point = self._points.constants(), self._loaded(p)
        u, v = self._scalar(u), self._scalar(v)
        if interleaving := self._interleaving():
            interleaving.multiply(c, point, u, v)
        else:
            self._multiply(c, point, v)
            self._combs.multiply(c, other := self._points.points("other"), u, None)
            self._law.add(c, point, other)
        _store(self.unit, r, point)

    def _interleaving(self) -> Interleaving | None:
        lanes, points = self._multiplier.lanes, self._points
        if not self.plan.interleaves_on((lanes or points).unit.backend):
            return None
        if isinstance(points, MixedPoints):
            return OnCubic(points)
        assert isinstance(points, Edwards)
        return InLanes(lanes) if lanes else OnEdwards(points)

    def _multiply(self, c: Place, r: Place, k: Place) -> None:
        """r = k r"""
        if isinstance(self._points, Edwards):
            self._multiplier.multiply(c, r, k, r)
            self._extend(r, self._multiplier)
            return
        u, is_neutral = self.unit, do.let("is_neutral", self._law.is_neutral(r))
        do.move(r, self._law.constant("base"), is_neutral)
        p, (x, y, z) = u.elements("p", 2 + self._multiplier.takes_jacobian), r
        if self._multiplier.takes_jacobian:
            do.copy(p[2], z)
            u.mul(y, y, z)
        else:
            u.inv(z, z)
        u.mul(p[0], x, z)
        u.mul(p[1], y, z)
        self._multiplier.multiply(c, r, k, p)
        do.move(r, self._law.constant("neutral"), is_neutral)

    def _extend(self, r: Place, multiplier: Multiplier) -> None:
        """A multiplication in lanes leaves t out, and its result is finite."""
        if multiplier.lanes and len(r) == 4:
            x, y, z, t = r
            for product, left, right in ((t, x, y), (x, x, z), (y, y, z), (z, z, z)):
                self.unit.mul(product, left, right)

    def _read(self, c: Place, given: Place, length: Variable) -> tuple[Place, Place, Variable]:
        """The affine form, the projective one, and 1 if those are what the bytes say."""
        do.copy(p := self.unit.elements("p", 2), self._law.constant("base")[:2])
        is_read = encoding_of(self._points).read(c, p, given, length)
        self._points.lift(c, point := self._points.points("point"), p)
        return p, point, is_read

    def _loaded(self, stored: Place) -> Place:
        _load(self.unit, point := self._points.points("point"), stored)
        return point

    def _scalar(self, given: Place) -> Place:
        k, digits = new_scalar(self.plan)
        reverse(digits, given)
        return k

    def _store_if(self, r: Place, point: Place, bit: Variable) -> None:
        """Or else the neutral point."""
        do.move(point, self._law.constant("neutral"), bit ^ 1)
        _store(self.unit, r, point)

    def _store_constant(self, r: Place, name: str) -> None:
        size = self.plan.field_bytes
        data = b"".join(x.to_bytes(size, "little") for x in getattr(self._law, name))
        do.copy(r, self.unit.constant(f"stored_{name}", data))
