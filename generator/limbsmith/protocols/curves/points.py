"""What the forms of curve have in common, written against one back end's field."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

from ...description.ops import FORMULA
from ...ir.procedures import statements as st
from ...ir.procedures import writing as do
from ...ir.procedures.statements import Procedure
from ...ir.procedures.values import Place, Word
from ...maths.groups import Point
from ..unit import Unit, procedure
from .plan import CurvePlan
from .scalars import ladder_steps

if TYPE_CHECKING:
    from .lanes import Lanes


class Formulas:
    """A point is an array of its coordinates, and `c` an array of the curve's constants."""

    def __init__(self, unit: Unit, plan: CurvePlan) -> None:
        self.unit, self.plan = unit, plan
        self.coordinates = 4 if plan.curve.form in ("edwards", "montgomery") else 3

    def points(self, name: str, *counts: int) -> Place:
        return self.unit.elements(name, *counts, self.coordinates)

    def constant(self, c: Place, name: str) -> Place:
        return c[[*self.plan.constants].index(name)]

    def formula(self, role: str, c: Place, *arguments: Place) -> None:
        """Its outputs, and then its inputs without the constants."""
        each, u = self.plan.formulas[role], self.unit
        arguments += tuple(self.constant(c, name) for name in each.constants)
        if FORMULA + each.formula.name in u.kernels:
            u.apply(FORMULA + each.formula.name, *arguments)
        else:
            do.call(self._unfused(role), *arguments)

    def _unfused(self, role: str) -> Procedure:
        u, formula, calls = self.unit, self.plan.formulas[role].formula, self.plan.calls[role]
        if (key := (role, u.backend)) not in u.scope.procedures:
            symbol = u.scope.private_symbol(f"{u.backend.name}_{formula.name}", u.backend.target)
            summary = f"The formula {formula.name}, by calls of the field's kernels."
            made = u.scope.procedures[key] = Procedure(symbol, u.backend.name, u.word, summary)
            with do.writing(made):
                places = {x: do.pointer(x, u.element) for x in (*formula.outputs, *formula.inputs)}
                spare = u.elements("spare", calls.temporaries) if calls.temporaries else ()
                places |= {f"tmp[{at}]": place for at, place in enumerate(spare)}
                for op, names in calls.calls:
                    operands = [places[x] if x in places else int(x) for x in names]
                    if op == "copy":
                        do.copy(places[names[0]], places[names[1]])
                    else:
                        u.apply(op, *operands)
        return u.scope.procedures[key]


class Points(Formulas, ABC):
    """A multiple is left as (x / z, y / z)."""

    @abstractmethod
    def multiply(self, c: Place, r: Place, k: Place, p: Place) -> None:
        """r = k p, for any pair of the curve."""

    def multiply_in_lanes(self, lanes: Lanes, c: Place, r: Place, k: Place, p: Place) -> None:
        raise NotImplementedError

    def constants(self) -> Place:
        return self.unit.elements_of("curve", [*self.plan.constants.values()])

    def lift(self, c: Place, r: Place, p: Place) -> None:
        do.copy(r[:2], p)
        do.copy(r[2], self.constant(c, "one"))
        if self.coordinates == 4:
            self.unit.mul(r[3], *p)

    def take(self, target: Place, source: Place, bits: Word) -> None:
        """A masked move. With lanes, each has the top bit of its byte."""
        lanes = st.Lanes.of(self.unit.backend.lanes, self.unit.element.unit)
        if lanes:
            do.move(target, source, bits, lanes)
        else:
            self.unit.select(target, target, source, bits)

    def entry(self, point: Point) -> tuple[int, ...]:
        """A point as a comb's table has it. This and the next five also run in lanes."""
        assert point
        return point

    @abstractmethod
    def negate_entry(self, q: Place, bits: Word) -> None: ...

    def comb_start(self, c: Place, r: Place, q: Place) -> None:
        self.lift(c, r, q)

    def comb_add(self, c: Place, r: Place, q: Place) -> None:
        self.formula("add_affine", c, *r, *r, *q)

    def comb_double(self, c: Place, r: Place) -> None:
        self.formula("double", c, *r, *r)

    def comb_end(self, r: Place) -> None:
        """Leaves the coordinates of a block's sum for those that `comb_sum` takes."""

    def after_combs(self, r: Place) -> None:
        """Leaves the curve on which the combs are."""

    def climb(self, k: Place, bits: range, state: Place, *fixed: Place) -> None:
        """A ladder, whose two points start the state. An inlined kernel needs all in the frame."""
        u, op = self.unit, FORMULA + self.plan.formulas["ladder"].formula.name

        def swap(bit: Word) -> None:
            if u.backend.is_scalar:
                do.swap(state[:2], state[2:4], bit)
            else:  # the kernel's loads suit its stores
                u.cswap(state[0], state[2], bit)
                u.cswap(state[1], state[3], bit)

        step = u.kernels.get(op) or self._unfused("ladder")
        ladder_steps(k, bits, swap, step, [*state, *state, *fixed])

    def ladder(self, c: Place, k: Place, x: Place, bits: int) -> Place:
        """Gives the x and z of k p, and then those of (k + 1) p, where p has this x."""
        u, formula = self.unit, self.plan.formulas["ladder"]
        state, fixed = u.elements("state", 4), u.elements("fixed", 1 + len(formula.constants))
        one, constants = self.constant(c, "one"), (self.constant(c, x) for x in formula.constants)
        for target, source in zip(fixed, (x, *constants), strict=True):
            do.copy(target, source)
        do.clear(state[1])
        for at, source in ((0, one), (2, x), (3, one)):
            do.copy(state[at], source)
        self.climb(k, range(bits), state, *fixed)
        return state


class MixedPoints(Points):
    """For the coordinates whose `add_affine` fails on equal and on infinite points."""

    @procedure
    def accumulate(
        self, c: Place, r: Place, q: Place, skip: Word, empty: Word, *, careful: bool
    ) -> None:
        """r = r + q, unless `skip` is 1.

        Unless it is careful, the two must differ, and `empty` must say whether r is infinite.
        """
        u, total, other = self.unit, self.points("total"), self.points("other")
        self.formula("add_affine", c, *total, *r, *q)
        if careful:
            equal = do.let("equal", u.is_zero(total[0]) & u.is_zero(total[2]))
            self.formula("double", c, *other, *r)
            do.move(total, other, equal)
            empty = u.is_zero(r[2])
        self.lift(c, other, q)
        do.move(total, other, empty)
        do.move(r, total, skip ^ 1)

    def normalise(self, c: Place, pairs: Place, points: Place, infinite: Place | None) -> None:
        """Affine forms, by one inversion. If points may be infinite, it notes which are."""
        u, one = self.unit, self.constant(c, "one")
        product, inverse = u.elements("product"), u.elements("inverse")
        do.copy(product, one)
        for i in do.up(0, len(points)):
            z = points[i][2]
            if infinite:
                do.store(infinite[i], is_infinite := u.is_zero(z))
                u.select(z, z, one, is_infinite)
            do.copy(pairs[i][0], product)
            u.mul(product, product, z)
        u.inv(product, product)
        for i in do.down(0, len(points)):
            u.mul(inverse, product, pairs[i][0])
            u.mul(product, product, points[i][2])
            self.formula("affine", c, *pairs[i], *points[i][:2], inverse)
