"""Sums of public multiples, whose signed windows share one chain of doublings."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from ...ir.procedures import writing as do
from ...ir.procedures.values import Expression, Place, Shape, Variable, Word, bytes_of
from ...maths.groups import Point
from ..unit import Unit, procedure, shared_procedure
from ..words import is_equal
from .edwards import Edwards, negate_in_lanes
from .lanes import Lanes
from .plan import CurvePlan
from .points import MixedPoints, Points
from .scalars import scalar_bits


class Term(NamedTuple):
    """Entry i of the table is 2 i + 1 times a point."""

    scalar: Place
    table: Place
    infinite: Place | None = None  # a word for each entry that the table has no form for

    @property
    def width(self) -> int:
        return len(self.table).bit_length() + 1


@shared_procedure
def non_adjacent_form(u: Unit, digits: Place, k: Place, *, width: int) -> Word:
    """Each digit is 0 or odd, modulo 2^width, with width - 1 zeros above it. Gives their count."""
    do.clear(digits)
    place, carry, length = do.let("place", 0), do.let("carry", 0), do.let("length", 0)
    with do.loop(do.counter(place, 0, len(digits) - 1)):
        value = do.let("value", scalar_bits(k, place, width) + carry)
        with do.when((value & 1).differs(0)):
            do.store(digits[place], value)
            do.assign(carry, value >> width - 1 & 1)
            do.assign(length, place + 1)
            do.assign(place, place + (width - 1))
        do.assign(place, place + 1)
        do.leave(~place.is_below(len(digits)))
    return length


class Interleaving(ABC):
    """The time depends on the scalars and on the point."""

    def __init__(self, unit: Unit, plan: CurvePlan) -> None:
        self.unit, self.plan = unit, plan

    @abstractmethod
    def multiply(self, c: Place, r: Place, u: Place, v: Place) -> None:
        """r = u G + v r"""

    @abstractmethod
    def _double(self, c: Place, r: Place, is_last: Expression) -> None:
        """`is_last` is 0 if another doubling follows at once."""

    @abstractmethod
    def _add(self, c: Place, r: Place, entry: Place, is_negative: Variable) -> None: ...

    def _sum(self, c: Place, r: Place, terms: Sequence[Term]) -> None:
        """r starts as the neutral point."""
        recoded = do.buffer("digits", bytes_of(8 * self.plan.scalar_bytes + 1).times(len(terms)))
        place = do.let("place", 0)
        for digits, term in zip(recoded, terms, strict=True):
            length = non_adjacent_form(self.unit, digits, term.scalar, width=term.width)
            with do.when(place.is_below(length)):
                do.assign(place, length)
        with do.loop():
            do.leave(place.equals(0))
            do.assign(place, place - 1)
            found = [do.let("digit", digits[place].value) for digits in recoded]
            self._double(c, r, sum(found, is_equal(place, 0)))
            for digit, term in zip(found, terms, strict=True):
                with do.when(digit.differs(0)):
                    self._add_digit(c, r, digit, term)

    def _add_digit(self, c: Place, r: Place, digit: Variable, term: Term) -> None:
        is_negative = do.let("is_negative", digit >> term.width - 1 & 1)
        index = do.let("index", (digit ^ -is_negative) >> 1 & len(term.table) - 1)
        if term.infinite:
            with do.when(term.infinite[index].value.equals(0)):
                self._add(c, r, term.table[index], is_negative)
        else:
            self._add(c, r, term.table[index], is_negative)

    def _odd_multiples_of_base(self) -> list[Point]:
        group, base = self.plan.multiples.group, self.plan.curve.base
        twice, multiples = group.add(base, base), list[Point]([base])
        while len(multiples) < self.plan.odd_multiples_on(self.unit.build):
            multiples.append(group.add(multiples[-1], twice))
        return multiples

    def _base_term(self, k: Place, points: Points) -> Term:
        """Its entries are like a comb's."""
        entries = [*map(points.entry, self._odd_multiples_of_base())]
        table = self.unit.elements_of("odd_multiples", [x for each in entries for x in each])
        return Term(k, table.shaped(len(entries), len(entries[0]), *self.unit.element.counts))


class OnCubic(Interleaving):
    """Both tables are affine."""

    def __init__(self, points: MixedPoints) -> None:
        super().__init__(points.unit, points.plan)
        self._points = points

    def multiply(self, c: Place, r: Place, u: Place, v: Place) -> None:
        unit, p = self.unit, self.unit.elements("p", 2)
        do.copy(p, r[:2])
        with do.when(unit.is_zero(r[2]).differs(0)):
            do.clear(v)
        do.remark("A point that was just decoded is affine already.")
        unit.sub(r[0], r[2], self._points.constant(c, "one"))
        with do.when(unit.is_zero(r[0]).equals(0)):
            unit.inv(r[2], r[2])
            for coordinate in p:
                unit.mul(coordinate, coordinate, r[2])
        term = self.term(c, v, p, self.plan.odd_multiples)
        self.sum(c, r, [term, self._base_term(u, self._points)])

    def term(self, c: Place, k: Place, p: Place, entries: int) -> Term:
        table = self.unit.elements("table", entries, 2)
        infinite = do.buffer("infinite", Shape(self.unit.word // 8, (entries,)))
        self._tabulate(c, table, infinite, p)
        return Term(k, table, infinite)

    def sum(self, c: Place, r: Place, terms: Sequence[Term]) -> None:
        do.clear(r)
        self._sum(c, r, terms)
        self._points.comb_end(r)

    @procedure
    def _tabulate(self, c: Place, table: Place, infinite: Place, p: Place) -> None:
        """Entry i is 2 i + 1 times the point: twice i times it, and the point again."""
        points, entries = self._points, len(table)
        odd, even = points.points("odd", entries), points.points("even", max(entries // 2 - 1, 1))
        points.lift(c, odd[0], p)
        for i in range(1, entries):
            points.formula("double", c, *odd[i], *(odd[i // 2] if i % 2 else even[i // 2 - 1]))
            if i < entries // 2:
                do.copy(even[i - 1], odd[i])
            self._add(c, odd[i], p, 0)
        points.normalise(c, table, odd, infinite)

    def _double(self, c: Place, r: Place, is_last: Expression) -> None:
        self._points.formula("double", c, *r, *r)

    @procedure
    def _add(self, c: Place, r: Place, entry: Place, is_negative: Word) -> None:
        """r = r + entry, or r - entry."""
        u, points = self.unit, self._points
        do.copy(q := u.elements("q", 2), entry)
        points.negate_entry(q, is_negative)
        with do.when(u.is_zero(r[2]).differs(0)):
            points.lift(c, r, q)
        with do.otherwise():
            points.formula("add_affine", c, *r, *r, *q)
            with do.when(u.is_zero(r[2]).differs(0)), do.when(u.is_zero(r[0]).differs(0)):
                points.lift(c, r, q)
                points.formula("double", c, *r, *r)


class OnEdwards(Interleaving):
    def __init__(self, points: Edwards) -> None:
        super().__init__(points.unit, points.plan)
        self._points = points

    def multiply(self, c: Place, r: Place, u: Place, v: Place) -> None:
        points, table = self._points, self._points.points("table", self.plan.odd_multiples)
        do.copy(table[0], r)
        points.formula("double_extended", c, *r, *r[:3])
        for i in do.up(1, len(table)):
            points.add(c, table[i], table[i - 1], r)
        do.copy(r, self.unit.elements_of("neutral", (0, 1, 1, 0)))
        self._sum(c, r, [Term(v, table), self._base_term(u, points)])

    def _double(self, c: Place, r: Place, is_last: Expression) -> None:
        with do.when(is_last.equals(0)):
            self._points.formula("double", c, *r[:3], *r[:3])
        with do.otherwise():
            self._points.formula("double_extended", c, *r, *r[:3])

    def _add(self, c: Place, r: Place, entry: Place, is_negative: Variable) -> None:
        points, is_of_base = self._points, len(entry) < len(r)
        do.copy(q := do.buffer("q", entry.shape), entry)
        with do.when(is_negative.differs(0)):
            points.negate_entry(q, 1) if is_of_base else points.negate(q)
        if not is_of_base:
            points.add(c, r, r, q)
        elif points.is_complete:
            points.comb_add(c, r, q)
        else:
            points.comb_start(c, whole := points.points("whole"), q)
            points.add(c, r, r, whole)


class InLanes(Interleaving):
    """On an Edwards curve with a complete law. A point fills four lanes, with x, y, z and t."""

    def __init__(self, lanes: Lanes) -> None:
        super().__init__(lanes.unit, lanes.plan)
        self._lanes = lanes

    def multiply(self, c: Place, r: Place, u: Place, v: Place) -> None:
        lanes, modulus = self._lanes, self.unit.description.modulus
        self._apply = lanes.formulas()
        total = lanes.groups("total", [0, 1, 1, 0])
        table = self.unit.elements("table", self.plan.odd_multiples, len(total))
        twice = self.unit.elements("twice", len(total))
        lanes.gather(table[0], r)
        self._apply("lanes_double", twice, table[0])
        for i in do.up(1, len(table)):
            self._apply("lanes_add", table[i], table[i - 1], twice)
        multiples = filter(None, self._odd_multiples_of_base())
        values = [each for x, y in multiples for each in (x, y, 1, x * y % modulus)]
        of_base = lanes.constant("odd_multiples", values).shaped(
            len(values) // 4, *total.shape.counts
        )
        self._sum(c, total, [Term(v, table), Term(u, of_base)])
        lanes.scatter(r, total)

    def _double(self, c: Place, r: Place, is_last: Expression) -> None:
        self._apply("lanes_double", r, r)

    def _add(self, c: Place, r: Place, entry: Place, is_negative: Variable) -> None:
        do.copy(q := do.buffer("q", entry.shape), entry)
        negate_in_lanes(self._lanes, q, is_negative)
        self._apply("lanes_add", r, r, q)
