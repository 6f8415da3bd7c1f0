"""Shows what a quotient is when the code throws it away: most often, zero."""

from __future__ import annotations

from collections.abc import Sequence
from math import gcd

from .polynomial import Form, Rule, Variable, combine, constant, multiply, of, plain_range, subtract
from .ranges import Ranges, cases, never
from .sweep import Case, Sweep
from .variables import Variables, narrow

# A sample that wraps more often than this is taken for arithmetic that is meant to wrap.
_MOST_WRAPS = 1 << 12


class Overflows:
    def __init__(self, variables: Variables, ranges: Ranges, *, keep_numbers: bool) -> None:
        self._variables = variables
        self._ranges = ranges
        self._keep_numbers = keep_numbers

    def settle(self, variable: Variable, bits: int, start: int) -> tuple[Form, Form] | None:
        """A quotient, and the remainder that it leaves in the 2^bits values from `start` up."""
        period = 1 << bits

        def fits(low: int, high: int) -> bool:
            return low - start >> bits == high - start >> bits

        if abs(variable.sample >> bits) > _MOST_WRAPS:
            return None
        sweep = self._ranges.refine(variable, fits, period)
        if sweep is None or fits(variable.low, variable.high):
            quotient = constant(variable.low - start >> bits)
            return quotient, subtract(of(variable), quotient, period)
        if sweep.periodic and fits(*sweep.periodic):
            wraps = sweep.periodic[0] - start >> bits
            quotient = combine([(1, sweep.multiples)], wraps)
            rest = self._variables.name(subtract(of(variable), quotient, period))
            low, high = sweep.periodic
            return quotient, of(narrow(rest, (low - wraps * period, high - wraps * period)))
        for decisions in self._ranges.choices(sweep):
            found = []
            for case in cases(decisions):
                low, high = self._ranges.in_case(variable, case, fits)
                if low <= high and not fits(low, high):
                    break
                if low <= high:
                    found.append((case, low - start >> bits, low, high))
            else:
                if parts := self._from_cases(variable, period, decisions, found):
                    return parts
        return None

    def _from_cases(
        self,
        variable: Variable,
        period: int,
        decisions: Sequence[Variable],
        found: Sequence[tuple[Case, int, int, int]],
    ) -> tuple[Form, Form] | None:
        quotient = _interpolate(decisions, [(case, wraps) for case, wraps, _, _ in found])
        if quotient is None:
            return None
        low = min(low - wraps * period for _, wraps, low, _ in found)
        high = max(high - wraps * period for _, wraps, _, high in found)
        rest = narrow(self._variables.name(subtract(of(variable), quotient, period)), (low, high))
        if self._keep_numbers and rest.meaning:
            self._keep_number(rest, decisions)
        return quotient, of(rest)

    def _keep_number(self, top: Variable, decisions: Sequence[Variable]) -> None:
        """Bounds the whole number that `top` ends, so that later steps need no cases."""
        assert top.meaning
        sweep = Sweep(top.meaning.form, {})
        sweep.advance()
        lower: Form = {
            monomial: -coefficient
            for monomial, coefficient in sweep.terms.items()
            if len(monomial) == 1 and monomial[0] > max(decisions) and monomial[0].rewrite is None
            if coefficient < 0
        }
        unit = gcd(sweep.scale, *lower.values())
        lower = {monomial: coefficient // unit for monomial, coefficient in lower.items()}
        if not lower:
            return
        weight = sweep.scale // unit
        number = self._variables.name(combine([(weight, top.meaning.form), (1, lower)]))
        narrow(number, plain_range(combine([(weight, of(top)), (1, lower)])))
        narrow(number, self._ranges.hull(number, decisions, never))
        number.is_factor = number.is_landmark = True
        top.rewrite, top.is_factor = Rule(subtract(of(number), lower), weight), False


def _interpolate(decisions: Sequence[Variable], points: Sequence[tuple[Case, int]]) -> Form | None:
    """A polynomial with these values in these cases."""
    if not points:
        return None
    (first, start), (last, end) = points[0], points[-1]
    if all(value == start for _, value in points):
        return constant(start)
    for each in decisions:
        slope = (end - start) // ((last[each] - first[each]) or 1)
        if all(value == start + slope * (case[each] - first[each]) for case, value in points):
            return combine([(slope, of(each))], start - slope * first[each])
    if len(decisions) != 2 or not all(each.is_bit for each in decisions):
        return None
    terms = []
    for case, value in points:
        x, y = (combine([(2 * case[each] - 1, of(each))], 1 - case[each]) for each in decisions)
        terms.append((value, multiply(x, y)))
    return combine(terms)
