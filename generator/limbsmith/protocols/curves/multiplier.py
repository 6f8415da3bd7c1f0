"""A curve's scalar multiplications on one back end, from bytes to bytes."""

from __future__ import annotations

from collections.abc import Mapping

from ...codegen.backend import Backend
from ...errors import InputError
from ...ir.contract import Contract
from ...ir.procedures import writing as do
from ...ir.procedures.values import Place, Word
from ...maths import numbers
from ..unit import Unit, procedure, string
from ..words import ones, reverse
from .binary import Binary
from .edwards import Edwards
from .encodings import read_affine
from .first_lane import FirstLane
from .fixed_base import FixedBase
from .interleaving import OnCubic
from .lanes import Lanes
from .membership import Membership
from .montgomery import Montgomery
from .plan import CurvePlan
from .points import Points
from .scalars import clamp, new_scalar
from .weierstrass import Weierstrass

_FORMS: dict[str, type[Points]] = {
    "weierstrass": Weierstrass,
    "edwards": Edwards,
    "montgomery": Montgomery,
    "binary": Binary,
}
_ODD_MULTIPLES = 4  # of `scalarmult_vartime`, whose windows then have four bits


def contract_of(op: str, plan: CurvePlan, *, constant_time: bool) -> Contract:
    size = plan.field_bytes * (1 if plan.curve.form == "montgomery" else 2)
    arguments = string("out", size), string("scalar", plan.scalar_bytes), string("point", size)
    return Contract(
        op,
        arguments[: 2 if op == "scalarmult_base" else 3],
        returns_int=True,
        constant_time=constant_time and op != "scalarmult_vartime",
    )


def single_for(backend: Backend, units: Mapping[Backend, Unit]) -> Unit | None:
    """The best back end for one element at a time that runs wherever this one does.

    Lanes that are there for the cores whose long multiplies vary may have to serve themselves.
    """
    unit = units[backend]
    able = [
        u
        for other, u in units.items()
        if (other.lanes, other.target) == (1, backend.target)
        and {*other.features} <= {*backend.features}
    ]
    if backend.lanes == 1 or not able:
        return unit if backend.lanes == 1 else None
    steady = (u for u in able if u.multiplies_narrowly == unit.multiplies_narrowly)
    return next(steady, None) or FirstLane(unit.scope, unit.build)


class Multiplier:
    def __init__(self, plan: CurvePlan, unit: Unit, single: Unit) -> None:
        self.plan, self.unit = plan, single
        self.points = _FORMS[plan.curve.form](single, plan)
        self._own = unit
        self.lanes = None if unit is single else Lanes(unit, single, plan)
        self._membership = Membership(self.points)

    @property
    def takes_jacobian(self) -> bool:
        """Whether `multiply` does, which saves an inversion."""
        return self.plan.curve.form == "weierstrass" and not self.plan.window_on(self._own.backend)

    def _multiply_base(self, r: Place, k: Place) -> None:
        law, comb = type(self.points)(self._own, self.plan), self.plan.comb_on(self._own.build)
        if not comb:
            room, name = self.plan.curve.table_bytes, self._own.backend.name
            cause = f"no comb fits {room} bytes in the limbs of {name}"
            raise InputError(cause, key="curve", hint="Raise `table_bytes`.")
        if self.lanes:
            FixedBase(law, comb).multiply(total := law.points("total"), k)
            for at in range(3):
                self.lanes.get(r[at], total[at : at + 1], 0)
        else:
            FixedBase(law, comb).multiply(r, k)
        self.points.after_combs(r)

    def multiply(self, c: Place, r: Place, k: Place, p: Place | None) -> None:
        """r = k p, as (x / z, y / z). Without p, it is the base point's multiple."""
        if p is None:
            self._multiply_base(r, k)
        elif self.lanes:
            self.points.multiply_in_lanes(self.lanes, c, r, k, p)
        else:
            self.points.multiply(c, r, k, p)

    def clamp(self, digits: Place) -> None:
        low_zeros, _ = numbers.split_twos(self.plan.curve.cofactor)
        clamp(digits, self.unit.description.bits, low_zeros)

    def read_u(self, p: Place, encoded: Place) -> None:
        """It overwrites the bits above the field's size."""
        top = encoded[-1]
        do.store(top, top.value & ones((self.unit.description.bits - 1) % 8 + 1))
        self.unit.from_bytes(p[0], encoded)

    def write(self, op: str, out: Place, scalar: Place, point: Place | None = None) -> Word:
        u, c, r = self.unit, self.points.constants(), self.points.points("r")
        k, digits = new_scalar(self.plan)
        p = None if point is None else u.elements("p", 2)
        if self.plan.curve.form == "montgomery":
            do.copy(digits, scalar)
            self.clamp(digits)
            if p and point:
                do.copy(encoded := do.buffer("u", u.encoding), point)
                self.read_u(p, encoded)
            self.multiply(c, r, k, p)
            u.inv(r[2], r[2])
            u.mul(r[0], r[0], r[2])
            u.to_bytes(out, r[0])
            is_zero: Word = u.is_zero(r[0])
            return -is_zero
        reverse(digits, scalar)
        failed = do.let("failed", read_affine(self.points, c, p, point) if p and point else 0)
        if op == "scalarmult_vartime":
            assert isinstance(self.points, Binary) and p
            windows = OnCubic(self.points)
            windows.sum(c, r, [windows.term(c, k, p, _ODD_MULTIPLES)])
        else:
            self.multiply(c, r, k, p)
        if p and self.plan.subgroup:
            do.assign(failed, failed | self._membership.is_member(c, p, r[2]) ^ 1)
        if not (p and self._membership.inverts):
            do.assign(failed, failed | u.is_zero(r[2]))
            u.inv(r[2], r[2])
        self._write_scaled(out, r, failed)
        return -failed

    @procedure
    def _write_scaled(self, out: Place, r: Place, failed: Word) -> None:
        """Writes (x z, y z), or zeros if `failed` is 1."""
        u = self.unit
        y, x = both = do.buffer("bytes", u.encoding.times(2))
        for encoded, coordinate in ((x, r[0]), (y, r[1])):
            u.mul(coordinate, coordinate, r[2])
            u.to_bytes(encoded, coordinate)
        reverse(out, both.flat, do.let("mask", -(failed ^ 1)))
