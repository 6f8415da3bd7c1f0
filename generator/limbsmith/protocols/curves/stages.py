"""A packed formula as shuffles around calls of `mul` and `sqr`.

A step whose products are all written out can be too long for the cache of decoded instructions.
In stages, its rounds share one product.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import NamedTuple

from ...description.model import Formula
from ...description.step_parser import parse_steps
from ...representations.lanes.mixes import Mix
from ...representations.lanes.routing import route
from .formulas import PointFormula

LANES = 4


class Shuffle(NamedTuple):
    """Groups are numbered as a route numbers them."""

    sources: tuple[int, ...]
    formula: Formula | None  # None if the one source serves as it is


@dataclass(frozen=True)
class Stages:
    whole: PointFormula
    rounds: tuple[tuple[Shuffle, Shuffle | None], ...]  # the factors; a square has only one
    outputs: tuple[Shuffle, ...]

    @property
    def formulas(self) -> Iterator[Formula]:
        shuffles = (*(x for factors in self.rounds for x in factors), *self.outputs)
        return (each.formula for each in shuffles if each and each.formula)


def in_stages(whole: PointFormula) -> Stages | None:
    """None if a lane multiplies by a short constant, which `mul` cannot do."""
    _, rounds, outputs, _ = route(whole.formula, LANES)
    if any(job and job.factor for each in rounds for job in each.jobs):
        return None
    names = (f"{whole.formula.name}_{number}" for number in count(1))
    shuffle = partial(_shuffle, names)

    factors = tuple((shuffle(x.left), x.right and shuffle(x.right)) for x in rounds)
    return Stages(whole, factors, tuple(map(shuffle, outputs)))


def _shuffle(names: Iterator[str], mix: Mix) -> Shuffle:
    sums = [[*filter(None, terms)] for terms in zip(mix.copied, *mix.layers, strict=True)]
    sources = tuple(sorted({term.group for terms in sums for term in terms}))
    if len(sources) == 1 and not mix.layers:
        is_moved = any(term and term.lane != lane for lane, term in enumerate(mix.copied))
        if not is_moved:
            return Shuffle(sources, None)
    steps = []
    for lane, terms in enumerate(sums):
        parts = (f"{x.weight:+} * g{x.group}_{x.lane}" for x in terms)
        # An idle lane only has to be within bounds.
        steps.append(f"r{lane} = {' '.join(parts).lstrip('+') or f'g{sources[0]}_{lane}'}")
    inputs = tuple(f"g{group}_{lane}" for group in sources for lane in range(LANES))
    outputs = tuple(f"r{lane}" for lane in range(LANES))
    formula = Formula(next(names), inputs, outputs, parse_steps("\n".join(steps), inputs))
    return Shuffle(sources, formula)
