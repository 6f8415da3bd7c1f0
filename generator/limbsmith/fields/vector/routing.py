"""Chooses the lanes of a formula's jobs, and the shuffles that bring their operands there."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations, product
from typing import NamedTuple

from .rounds import Form, Job

Lanes = tuple[Form | None, ...]  # what each lane must hold, or None if it does not matter
_CROSSING_COST = 1  # more, for a shuffle between the halves of a register


class Term(NamedTuple):
    group: int  # an earlier group of lanes
    lane: int
    weight: int


Layer = tuple[Term | None, ...]


@dataclass(frozen=True)
class Mix:
    """Some lanes are the sum of the layers, and the rest are copied."""

    layers: tuple[Layer, ...]
    summed: tuple[bool, ...]
    copied: Layer

    @property
    def cost(self) -> int:
        """Instructions for each limb."""
        layers = sum(_cost(layer) + 1 for layer in self.layers)
        gaps = sum(
            any(wanted and not term for wanted, term in zip(self.summed, layer, strict=True))
            for layer in self.layers
        )
        return layers + gaps + (_cost(self.copied) if any(self.copied) else -1)


def _cost(layer: Layer) -> int:
    terms = [(at, term) for at, term in enumerate(layer) if term]
    moved = {term.group for at, term in terms if term.lane != at}
    crossing = {term.group for at, term in terms if term.lane // 2 != at // 2}
    parts = {(term.group, term.weight) for _, term in terms}
    shuffles = len(moved) + _CROSSING_COST * len(crossing)
    return shuffles + sum(weight != 1 for _, weight in parts) + len(parts) - 1


@dataclass(frozen=True)
class Round:
    """Adds three groups: the left operands, the right ones and the results."""

    jobs: tuple[Job | None, ...]
    left: Mix
    right: Mix | None  # None if it is the left again


def _mix(groups: Sequence[Lanes], wanted: Lanes) -> Mix:
    def find(form: Form, lane: int, weight: int = 1) -> Term | None:
        found = [
            Term(group, at, weight)
            for group, held in enumerate(groups)
            for at, each in enumerate(held)
            if each == form
        ]
        # A product's result is tighter than an operand that holds it among sums.
        is_single = len(form) == 1 and form[0][1] == 1
        found = [x for x in found if not is_single or x.group == found[0].group]
        return min(found, key=lambda term: term.lane != lane, default=None)

    copied = tuple(find(form, at) if form else None for at, form in enumerate(wanted))
    summed = tuple(form is not None and not x for form, x in zip(wanted, copied, strict=True))
    sums = [
        [find(((x, 1),), at, w) for x, w in sorted(form or (), key=lambda term: term[1] < 0)]
        * summed[at]
        for at, form in enumerate(wanted)
    ]
    depth = max(any(summed), *map(len, sums))
    layers = (tuple(terms[k] if k < len(terms) else None for terms in sums) for k in range(depth))
    return Mix(tuple(layers), summed, copied)


def in_groups(forms: Sequence[Form], lanes: int) -> list[Lanes]:
    padded = [*forms, *[None] * (-len(forms) % lanes)]
    return [tuple(padded[at : at + lanes]) for at in range(0, len(padded), lanes)]


def _arrangements(
    jobs: Sequence[Job], spare: Sequence[Form], lanes: int
) -> Iterator[tuple[tuple[Job | None, ...], Lanes, Lanes]]:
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


def route(
    rounds: Sequence[Sequence[Job]], inputs: int, outputs: Sequence[Form], lanes: int
) -> tuple[list[Round], list[Mix]]:
    """Groups are numbered from the inputs on. Each round takes its cheapest arrangement."""
    groups = in_groups([((at, 1),) for at in range(inputs)], lanes)
    known, routed = set(range(inputs)), []
    for index, jobs in enumerate(rounds):
        later = (x for each in rounds[index + 1 :] for job in each for x in (job.left, job.right))
        held = {*(job.left for job in jobs), *(form for group in groups for form in group)}
        spare = [x for x in dict.fromkeys(later) if {*dict(x)} <= known and x not in held]
        options = []
        for placed, left, right in _arrangements(jobs, spare, lanes):
            first = _mix(groups, left)
            second = None if left == right else _mix([*groups, left], right)
            results: Lanes = tuple(((job.value, 1),) if job else None for job in placed)
            after = [*groups, left, right, results]
            last = in_groups(outputs, lanes) if index == len(rounds) - 1 else ()
            mixes = [first, second, *(_mix(after, group) for group in last)]
            options.append((sum(x.cost for x in mixes if x), Round(placed, first, second), after))
        _, best, groups = min(options, key=lambda option: option[0])
        routed.append(best)
        known |= {job.value for job in jobs}
    return routed, [_mix(groups, group) for group in in_groups(outputs, lanes)]
