"""Chooses the lanes of a formula's jobs, and the shuffles that bring their operands there."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from heapq import nsmallest
from itertools import permutations, product
from typing import NamedTuple

from ...description.model import Formula
from .mixes import Group, Lanes, Mix, best_mix
from .rounds import Form, Job, in_rounds

# The routes that are kept from one round to the next, and the arrangements that get a closer look.
_KEPT, _REFINED = 3, 16

Arrangement = tuple[tuple[Job | None, ...], Lanes, Lanes]  # the jobs, and their two operands


class Round(NamedTuple):
    """Adds three groups: the left operands, the right ones and the results."""

    jobs: tuple[Job | None, ...]
    left: Mix
    right: Mix | None  # None if it is the left again
    forms: tuple[tuple[Form, Form], ...]  # of the operands in each lane


class Route(NamedTuple):
    """Groups are numbered from the inputs on."""

    groups: tuple[Group, ...]
    rounds: tuple[Round, ...] = ()
    outputs: tuple[Mix, ...] = ()
    cost: float = 0


def in_groups(forms: Sequence[Form], lanes: int) -> list[Lanes]:
    padded = [*forms, *[None] * (-len(forms) % lanes)]
    return [tuple(padded[at : at + lanes]) for at in range(0, len(padded), lanes)]


def _arrangements(jobs: Sequence[Job], spare: Sequence[Form], lanes: int) -> Iterator[Arrangement]:
    """A round of squares computes, in its idle lanes, sums that later rounds need."""
    squares = not any(job.is_general for job in jobs)
    entries: list[Job | Form | None] = [*jobs, *(spare if squares else ()), *[None] * lanes]
    for placed in dict.fromkeys(permutations(entries[:lanes])):
        choices = [
            dict.fromkeys([(x.left, x.right), (x.right, x.left)])
            if isinstance(x, Job)
            else [(x, x)]
            for x in placed
        ]
        for pairs in product(*choices):
            left, right = zip(*pairs, strict=True)
            yield tuple(x if isinstance(x, Job) else None for x in placed), left, right


def _extended(
    route: Route, arrangement: Arrangement, outputs: Sequence[Lanes], *, thorough: bool
) -> Route:
    jobs, left, right = arrangement
    first = best_mix(route.groups, left, thorough=thorough)
    groups = *route.groups, Group(left, first.growth)
    second = None if left == right else best_mix(groups, right, thorough=thorough)
    results = Group(tuple(((job.value, 1),) if job else None for job in jobs))
    groups += Group(right, (second or first).growth), results
    last = tuple(best_mix(groups, each, thorough=thorough) for each in outputs)
    cost = route.cost + sum(mix.cost for mix in (first, second, *last) if mix)
    forms = tuple((x or (), y or ()) for x, y in zip(left, right, strict=True))
    return Route(groups, (*route.rounds, Round(jobs, first, second, forms)), last, cost)


def _cheapest(options: list[tuple[Route, Arrangement]], outputs: Sequence[Lanes]) -> list[Route]:
    def roughly(option: tuple[Route, Arrangement]) -> float:
        return _extended(option[0], option[1], outputs, thorough=False).cost

    likely = nsmallest(_REFINED, options, roughly)
    refined = (_extended(route, each, outputs, thorough=True) for route, each in likely)
    return nsmallest(_KEPT, refined, lambda route: route.cost)


@cache
def route(formula: Formula, lanes: int) -> Route:
    """A beam search, a round at a time."""
    rounds, outputs = in_rounds(formula, lanes)
    known = set(range(len(formula.inputs)))
    routes = [Route(tuple(map(Group, in_groups([((at, 1),) for at in sorted(known)], lanes))))]
    if not rounds:
        mixes = (best_mix(routes[0].groups, x, thorough=True) for x in in_groups(outputs, lanes))
        return routes[0]._replace(outputs=tuple(mixes))
    for index, jobs in enumerate(rounds):
        later = (x for each in rounds[index + 1 :] for job in each for x in (job.left, job.right))
        ready = [x for x in dict.fromkeys(later) if {*dict(x)} <= known]
        last = in_groups(outputs, lanes) if index == len(rounds) - 1 else ()
        options = []
        for each in routes:
            held = {*(job.left for job in jobs), *(x for group in each.groups for x in group.lanes)}
            spare = [x for x in ready if x not in held]
            options += [(each, x) for x in _arrangements(jobs, spare, lanes)]
        routes = _cheapest(options, last)
        known |= {job.value for job in jobs}
    return routes[0]
