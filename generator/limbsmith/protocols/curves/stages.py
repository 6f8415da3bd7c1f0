"""A packed formula as shuffles around calls of `mul` and `sqr`.

A step whose products are all written out can be too long for the cache of decoded instructions.
In stages, its rounds share one product.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...description.model import Formula
from ...description.ops import PACKED
from ...description.step_parser import parse_steps
from ...ir.procedures import writing as do
from ...ir.procedures.values import Place
from ...representations.lanes.mixes import Mix, Term
from ...representations.lanes.routing import route
from ..unit import Unit
from .formulas import PointFormula

LANES = 4


class Call(NamedTuple):
    """Makes one group. The groups of the inputs come first, and then those of the calls."""

    op: str
    sources: tuple[int, ...]


@dataclass(frozen=True)
class Stages:
    whole: PointFormula
    shuffles: tuple[Formula, ...]
    calls: tuple[Call, ...]
    outputs: tuple[int, ...]


def in_stages(whole: PointFormula) -> Stages | None:
    """None if a lane multiplies by a short constant, which `mul` cannot do."""
    _, rounds, outputs, _ = route(whole.formula, LANES)
    if any(job and job.factor for each in rounds for job in each.jobs):
        return None
    inputs, shuffles, calls = _input_groups(whole), list[Formula](), list[Call]()
    groups: list[int] = [*range(inputs)]  # as the route numbers them

    def call(op: str, *sources: int) -> int:
        calls.append(Call(op, sources))
        return inputs + len(calls) - 1

    def shuffled(mix: Mix) -> int:
        layers = (mix.copied, *mix.layers)
        terms = [(at, x) for layer in layers for at, x in enumerate(layer) if x]
        sources = sorted({term.group for _, term in terms})
        if len(sources) == 1 and not mix.layers and all(x.lane == at for at, x in terms):
            return groups[terms[0][1].group]
        shuffles.append(_shuffle(f"{whole.formula.name}_{len(shuffles) + 1}", sources, terms))
        return call(PACKED + shuffles[-1].name, *(groups[at] for at in sources))

    for each in rounds:
        groups.append(left := shuffled(each.left))
        groups.append(right := shuffled(each.right) if each.right else left)
        groups.append(call("mul", left, right) if each.right else call("sqr", left))
    results = tuple(map(shuffled, outputs))
    return Stages(whole, tuple(shuffles), tuple(calls), results)


def _input_groups(whole: PointFormula) -> int:
    return -(-len(whole.formula.inputs) // LANES)


def _shuffle(name: str, sources: Sequence[int], terms: Sequence[tuple[int, Term]]) -> Formula:
    steps = []
    for lane in range(LANES):
        parts = (f"{x.weight:+} * g{x.group}_{x.lane}" for at, x in terms if at == lane)
        # An idle lane only has to be within bounds.
        steps.append(f"r{lane} = {' '.join(parts).lstrip('+') or f'g{sources[0]}_{lane}'}")
    inputs = tuple(f"g{group}_{lane}" for group in sources for lane in range(LANES))
    outputs = tuple(f"r{lane}" for lane in range(LANES))
    return Formula(name, inputs, outputs, parse_steps("\n".join(steps), inputs))


def write_stages(u: Unit, stages: Stages) -> None:
    """The open procedure takes the groups of the outputs, and then those of the inputs."""
    outputs = {x: do.pointer(f"r{at}", u.element) for at, x in enumerate(stages.outputs)}
    groups = [do.pointer(f"a{at}", u.element) for at in range(_input_groups(stages.whole))]
    inputs, rooms = len(groups), list[Place]()
    for at, (op, sources) in enumerate(stages.calls):
        later = {x for call in stages.calls[at + 1 :] for x in call.sources}
        # An output may be an input, which has to outlive the calls that read it.
        if len(groups) in outputs and later.isdisjoint(range(inputs)):
            target = outputs[len(groups)]
        else:
            taken = [groups[x] for x in (*later, *outputs) if x < len(groups)]
            if all(room in taken for room in rooms):
                rooms.append(u.elements(f"room{len(rooms)}"))
            target = next(room for room in rooms if room not in taken)
        u.apply(op, target, *(groups[x] for x in sources))
        groups.append(target)
    for at, output in outputs.items():
        if groups[at] is not output:
            do.copy(output, groups[at])
