"""The group law on every point of a curve, whatever its order."""

from __future__ import annotations

from abc import ABC, abstractmethod

from ...ir.procedures import writing as do
from ...ir.procedures.values import Place, Word
from ..unit import procedure
from .edwards import Edwards
from .points import Points


class Law(ABC):
    """A point is (x / z, y / z)."""

    def __init__(self, points: Points) -> None:
        self.points, self.unit, self.plan = points, points.unit, points.plan

    @property
    @abstractmethod
    def neutral(self) -> tuple[int, ...]: ...

    @property
    @abstractmethod
    def base(self) -> tuple[int, ...]: ...

    @abstractmethod
    def negate(self, r: Place) -> None: ...

    @abstractmethod
    def add(self, c: Place, r: Place, q: Place) -> None:
        """r = r + q"""

    @abstractmethod
    def is_neutral(self, p: Place) -> Word:
        """1 or 0."""

    def constant(self, name: str) -> Place:
        return self.unit.elements_of(name, getattr(self, name))


class CubicLaw(Law):
    """By chords and tangents. The point is infinite if z is 0, whatever x and y are."""

    neutral = 0, 1, 0

    @property
    def base(self) -> tuple[int, ...]:
        return *self.plan.curve.base, 1

    def negate(self, r: Place) -> None:
        if self.plan.curve.form == "binary":
            self.unit.add(r[1], *r[:2])
        else:
            self.unit.neg(r[1], r[1])

    @procedure
    def add(self, c: Place, r: Place, q: Place) -> None:
        """r = r + q, for any two points."""
        u, formula, total = self.unit, self.points.formula, self.points.points("total")
        slope, tangent = u.elements("slope", 2), u.elements("tangent", 2)
        formula("chord_slope", c, *slope, *r, *q)
        formula("tangent_slope", c, *tangent, *r)
        do.move(slope, tangent, u.is_zero(slope[0]) & u.is_zero(slope[1]))
        formula("sum_on_line", c, *total, *r, q[0], q[2], *slope)
        do.move(total, q, self.is_neutral(r))
        do.move(r, total, self.is_neutral(q) ^ 1)

    def is_neutral(self, p: Place) -> Word:
        is_infinite: Word = self.unit.is_zero(p[2])
        return is_infinite


class EdwardsLaw(Law):
    """A fourth coordinate, x y / z, tells apart the infinite points of an incomplete curve."""

    points: Edwards
    neutral = 0, 1, 1, 0

    @property
    def base(self) -> tuple[int, ...]:
        x, y = self.plan.curve.base
        return x, y, 1, x * y % self.unit.description.modulus

    def negate(self, r: Place) -> None:
        self.points.negate(r)

    def add(self, c: Place, r: Place, q: Place) -> None:
        self.points.add(c, r, r, q)

    def is_neutral(self, p: Place) -> Word:
        u = self.unit
        u.sub(gap := u.elements("gap"), p[1], p[2])
        is_neutral: Word = u.is_zero(p[0]) & u.is_zero(gap)
        return is_neutral


def law_of(points: Points) -> Law:
    return EdwardsLaw(points) if isinstance(points, Edwards) else CubicLaw(points)
