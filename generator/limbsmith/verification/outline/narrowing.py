"""Closer bounds on a whole number, by cases on the divisions that it has just come through."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import product

from ..integers.polynomial import Form, Range, Variable, as_variable, plain_range
from ..integers.ranges import never
from ..integers.sweep import Sweep, meet
from ..words.node import ones
from .values import Division

_BUDGET = 150
_DEPTH = 4


def narrow_by_cases(form: Form, divisions: Mapping[Variable, Division]) -> None:
    variable = as_variable(form)
    if variable is None:
        return
    known = _swept(variable, {})
    recent = _recent(variable, divisions)
    # An older division is worth its cases only if it is a comparison.
    chosen = recent[:1] + [each for each in recent[1:] if each.count.is_bit][:1]
    found = []
    for case in product(*map(_cases, chosen)):
        with _assuming(list(zip(chosen, case, strict=True))) as is_possible:
            if is_possible:
                fixed = {
                    x.count: low for x, (low, high) in zip(chosen, case, strict=True) if low == high
                }
                found.append(_swept(variable, fixed))
    if found := [(low, high) for low, high in found if low <= high]:
        known = meet(known, (min(low for low, _ in found), max(high for _, high in found)))
    variable.low, variable.high = known


def _swept(variable: Variable, case: Mapping[Variable, int]) -> Range:
    rule, known = variable.rewrite or variable.meaning, (variable.low, variable.high)
    if rule is None:
        return known
    return Sweep(rule.form, case, divisor=rule.divisor).run(known, never, _BUDGET)


def _recent(variable: Variable, divisions: Mapping[Variable, Division]) -> list[Division]:
    """The newest first."""
    layer, seen = {variable}, {variable}
    for _ in range(_DEPTH):
        rules = [x.meaning for x in layer if x.meaning]
        layer = {x[0] for rule in rules for x in rule.form if len(x) == 1} - seen
        seen |= layer
    found = {divisions[x].count: divisions[x] for x in seen if x in divisions}
    return [found[count] for count in sorted(found, reverse=True)]


def _cases(division: Division) -> list[Range]:
    """The first and last quotients leave only part of the remainder's range."""
    low, high = division.count.low, division.count.high
    ends = dict.fromkeys([(low, low), (low + 1, high - 1), (high, high)])
    return [(least, most) for least, most in ends if least <= most]


@contextmanager
def _assuming(cases: Sequence[tuple[Division, Range]]) -> Iterator[bool]:
    """Narrows all that these ranges of the counts imply, for a while."""
    before: dict[Variable, Range] = {}

    def limit(form: Form, bounds: Range) -> None:
        terms = [(x, k) for x, k in form.items() if x]
        if len(terms) == 1 and len(terms[0][0]) == terms[0][1] == 1:
            (variable,), offset = terms[0][0], form.get((), 0)
            known = variable.low, variable.high
            before.setdefault(variable, known)
            variable.low, variable.high = meet(known, (bounds[0] - offset, bounds[1] - offset))
            if variable.meaning and variable.meaning.divisor == 1:
                limit(variable.meaning.form, (variable.low, variable.high))

    try:
        for division, counts in cases:
            least, most = (count + division.offset << division.bits for count in counts)
            limit({(division.count,): 1}, counts)
            limit(division.source, (least, most + ones(division.bits)))
            low, high = plain_range(division.source)
            limit({(division.remainder,): 1}, (low - most, high - least))
        yield all(variable.low <= variable.high for variable in before)
    finally:
        for variable, (low, high) in before.items():
            variable.low, variable.high = low, high
