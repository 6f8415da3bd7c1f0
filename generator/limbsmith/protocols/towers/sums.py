"""The loops that make sums across lanes: a limb at a time, or several limbs transposed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ...ir.contract import Slot
from ...ir.node import Program
from ...ir.procedures import writing as do
from ...ir.procedures.values import Place
from ...ir.towers.circuit import Atom
from ...ir.towers.routing import Lanes, Route, route
from ...ir.towers.transposing import transposed_route
from ...representations.towers.shuffles import limb, trace_shuffle
from .in_lanes import Groups, InLanes
from .workshop import call


class _Loop(NamedTuple):
    starts: range  # the first limb of each turn. The step is how many a turn takes.
    program: Program


def write_sums(
    owner: InLanes,
    groups: Sequence[Lanes],
    homes: Mapping[Atom, tuple[Groups, int]],
    place: Place,
    stride: int,
    size: int,
) -> list[Sequence[Slot]]:
    """Of values with so many limbs. Gives each limb's bounds, group by group.

    The top limb is small, and a kernel apart from the loop says so.
    """
    lanes, shop, used = owner.lanes, owner.shop, dict[Groups, list[int]]()
    for array, at in homes.values():
        used[array] = sorted({*used.get(array, ()), at // lanes})
    vectors = [(array, group) for array, each in used.items() for group in each]
    given = {x: (vectors.index((y, at // lanes)), at % lanes) for x, (y, at) in homes.items()}
    plain = route(groups, given, len(vectors))

    def loop(starts: range) -> _Loop:
        routed: Route = plain
        if starts.step > 1:
            routed = transposed_route(groups, given, len(vectors), starts.step)
        sources = tuple(_slots(array, each, starts) for array, each in used.items())
        key = routed, sources, stride
        return _Loop(starts, shop.once(key, lambda: trace_shuffle(owner.limbs, *key)))

    def loops(limbs: int) -> list[_Loop]:
        last = (size - 1) // limbs * limbs
        return [loop(x) for x in (range(0, last, limbs), range(last, size, size - last)) if x]

    def cycles(loops: Sequence[_Loop]) -> float:
        return sum(len(each.starts) * shop.cycles(each.program) for each in loops)

    bounds: list[Sequence[Slot]] = []
    for starts, program in min(loops(1), loops(lanes), key=cycles):
        kernel = shop.kernel("sums", program)
        for turn in do.turns(len(starts)):
            arrays = (owner.at(x, starts.start) for x in (place, *(x.place for x in used)))
            call(kernel, *(owner.at(x, turn * starts.step) for x in arrays))
        slots = kernel.contract.arguments[0].slots
        bounds += [slots[at :: starts.step] for at in range(starts.step)] * len(starts)
    return bounds


def _slots(array: Groups, groups: Sequence[int], starts: range) -> tuple[Slot, ...]:
    """That hold in every turn."""
    ranges = [*zip(array.bounds.minimum, array.bounds.maximum, strict=True)]
    return tuple(
        limb(group * array.stride + at, *(ranges[start + at] for start in starts))
        for group in groups
        for at in range(starts.step)
    )
