"""What the forms of curve have in common, on a back end that works on one element."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

from ...description.ops import FORMULA
from ...ir.procedures import writing as do
from ...ir.procedures.statements import Procedure
from ...ir.procedures.values import Place, Word, bytes_of
from ..unit import Unit, procedure
from ..words import ones
from .comb import entry_bytes
from .plan import CurvePlan
from .scalars import scalar_bits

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

    def comb_point(self, entry: Place) -> list[Place]:
        size = self.unit.encoding.size
        return [entry[:size], entry[size : 2 * size]]

    def comb_table(self) -> Place:
        comb, size = self.plan.comb, self.unit.encoding.size
        assert comb
        length = entry_bytes(size)
        data = b"".join((x | y << 8 * size).to_bytes(length, "little") for x, y in comb.points)
        return self.unit.constant("combs", data, bytes_of(length).times(len(comb.points)))

    @procedure
    def comb_entry(self, entry: Place, k: Place, comb: Word, column: Word) -> Word:
        """One comb's entry for the scalar's bits in one column. Gives whether to negate it."""
        shape = self.plan.comb
        assert shape
        first = do.let("first", comb * (shape.teeth * shape.spacing) + column)
        teeth, entries = do.let("teeth", 0), 1 << shape.teeth - 1
        for at in range(shape.teeth):
            do.assign(teeth, teeth | scalar_bits(k, first + at * shape.spacing) << at)
        negative = do.let("negative", teeth >> shape.teeth - 1 ^ 1)
        table = self.comb_table().shaped(shape.combs, entries, len(entry))[comb]
        found = do.buffer("found", entry.shape)
        do.scan(found, table, (teeth ^ -negative) & ones(shape.teeth - 1))
        do.copy(entry, found)
        return negative


class Points(Formulas, ABC):
    """A multiple is left as (x / z, y / z)."""

    @abstractmethod
    def multiply(self, c: Place, r: Place, k: Place, p: Place) -> None:
        """r = k p, for any pair of the curve."""

    def multiply_in_lanes(self, lanes: Lanes, c: Place, r: Place, k: Place, p: Place) -> None:
        raise NotImplementedError

    def load_constants(self) -> Place:
        c = self.unit.elements("c", len(self.plan.constants))
        for place, (label, value) in zip(c, self.plan.constants.items(), strict=True):
            self.unit.load(place, label, value)
        return c

    def lift(self, c: Place, r: Place, p: Place) -> None:
        do.copy(r[:2], p)
        do.copy(r[2], self.constant(c, "one"))
        if self.coordinates == 4:
            self.unit.mul(r[3], *p)

    def negate_if(self, p: Place, bit: Word) -> None:
        u, changed = self.unit, p[0 if self.coordinates == 4 else 1]
        other = u.elements("other")
        if self.plan.curve.form == "binary":
            u.add(other, *p)
        else:
            u.neg(other, changed)
        u.select(changed, changed, other, bit)

    def comb_add(self, c: Place, r: Place, q: Place) -> None:
        self.formula("comb_add", c, *r, *r, *q)

    def comb_double(self, c: Place, r: Place) -> None:
        self.formula(self.plan.comb_roles["double"], c, *r, *r[:3])

    def after_comb(self, r: Place) -> None:
        """Leaves the combs' coordinates."""

    def start_comb(self, c: Place, r: Place, q: Place) -> None:
        for place, string in zip(q, self.comb_point(self.comb_table()[-1]), strict=True):
            self.unit.from_bytes(place, string)
        self.lift(c, r, q)

    def multiply_base(self, c: Place, r: Place, k: Place) -> None:
        u, comb = self.unit, self.plan.comb
        assert comb
        entry, q = do.buffer("entry", self.comb_table()[0].shape), u.elements("q", 2)
        self.start_comb(c, r, q)
        for column in do.down(0, comb.spacing, "column", alike=True):
            for index in do.up(0, comb.combs, "comb", alike=True):
                negative = self.comb_entry(entry, k, index, column)
                for place, string in zip(q, self.comb_point(entry), strict=True):
                    u.from_bytes(place, string)
                self.negate_if(q, negative)
                self.comb_add(c, r, q)
            with do.when(column.differs(0)):
                self.comb_double(c, r)

    def ladder(self, c: Place, k: Place, x: Place, bits: int) -> Place:
        """Gives the x and z of k p, and then those of (k + 1) p, where p has this x."""
        u, formula = self.unit, self.plan.formulas["ladder"]
        # An inlined kernel finds its operands in the frame.
        state, fixed = u.elements("state", 4), u.elements("fixed", 1 + len(formula.constants))
        one, constants = self.constant(c, "one"), (self.constant(c, x) for x in formula.constants)
        for target, source in zip(fixed, (x, *constants), strict=True):
            do.copy(target, source)
        do.clear(state[1])
        for at, source in ((0, one), (2, x), (3, one)):
            do.copy(state[at], source)
        op = FORMULA + formula.formula.name
        kernel = u.kernels.get(op) or self._unfused("ladder")

        def swap(bit: Word) -> None:
            if u.backend.is_scalar:
                do.swap(state[:2], state[2:], bit)
            else:  # the kernel's loads suit its stores
                u.cswap(state[0], state[2], bit)
                u.cswap(state[1], state[3], bit)

        swapped = do.let("swapped", 0)
        with do.hot(kernel):
            for place in do.down(0, bits, "place", alike=True):
                bit = do.let("bit", scalar_bits(k, place))
                change = do.let("change", bit ^ swapped)
                do.assign(swapped, bit)
                swap(change)
                do.call(kernel, *state, *state, *fixed)
        swap(swapped)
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
