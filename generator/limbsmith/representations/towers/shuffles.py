"""The kernels that cross lanes: the sums of a tower's rules, and the moves of a host's words."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby

from ...errors import LayoutOverflowError
from ...ir.contract import Role, Slot
from ...ir.graph import Graph
from ...ir.meanings import Meaning, Meanings
from ...ir.node import Program, Store
from ...ir.polynomial import Interval
from ...ir.towers.routing import Layer, Route
from ...ir.vectors import Vector, VectorGraph
from .arrays import SHUFFLE, array, contract_of
from .limbs import WORD, Limbs

_SIZE = WORD // 8
_ROLES: tuple[Role, Role] = "out", "in"


def limb(start: int, *ranges: Interval) -> Slot:
    """That may lie in any of these."""
    lows, highs = zip(*ranges, strict=True)
    return Slot(start, 1, (1,), (min(0, *lows),), (max(0, *highs),))


def trace_shuffle(
    limbs: Limbs, route: Route, sources: Sequence[Sequence[Slot]], stride: int
) -> Program:
    """On a few limbs of every value, each by itself, so it carries nothing.

    The sources' slots are the route's given vectors. Its groups lie `stride` vectors apart.
    """
    lanes, meanings = limbs.unit.lanes, Meanings(limbs.description.modulus)
    graph = VectorGraph(Graph())
    vectors = [
        graph.load(argument, slot.start * _SIZE, _SIZE, slot.maximum, *slot.minimum)
        for argument, slots in enumerate(sources, 1)
        for slot in slots
    ]
    held = [[meanings.operand(1) for _ in range(lanes)] for _ in vectors]
    # A vector's own bounds are those of its widest lane, which would hide a small top limb.
    ranges = [[(x.low, x.high)] * lanes for x in vectors]
    for layers in route.sums:
        with graph.graph.step(f"sum {len(vectors)}"):
            vectors.append(total := _total(graph, layers, vectors))
        if max(-total.low, total.high) >> WORD - 1:
            raise LayoutOverflowError("the sums of the rules do not fit a lane")
        held.append([_meaning(meanings, layers, held, lane) for lane in range(lanes)])
        ranges.append([_range(layers, ranges, lane, total) for lane in range(lanes)])
    for meaning in (x for at in route.results for x in held[at]):
        meanings.operand(1, meaning)
    starts = (at // route.limbs * stride + at % route.limbs for at in range(len(route.results)))
    results = dict(zip(starts, route.results, strict=True))
    slots = [limb(at, *ranges[number]) for at, number in results.items()]
    arguments = [
        array("r", "out", WORD, slots, lanes),
        *(array(f"a{at}", "in", WORD, slots, lanes) for at, slots in enumerate(sources)),
    ]
    return Program(
        contract_of(SHUFFLE, arguments, meanings, in_place=False, lanes=lanes),
        tuple(Store(0, at * _SIZE, _SIZE, vectors[x]) for at, x in results.items()),
        shuffles_in_order=route.limbs > 1,
        pool=limbs.pool,
        meanings=meanings,
        mixes_lanes=lanes * len(results),
    )


def trace_transposition(limbs: Limbs, slot: Slot, count: int, *, into_lanes: bool) -> Program:
    """Between so many numbers end to end, which fill a vector or more, and the same in lanes.

    Spare lanes get copies of the last number.
    """
    lanes, size, meanings = limbs.unit.lanes, len(slot.weights), Meanings(limbs.description.modulus)
    groups, graph = -(-count // lanes), VectorGraph(Graph())
    # Each vector by its first word, with the number and the limb in each lane. The last of the
    # host's may overlap the one before.
    firsts = (min(at, count * size - lanes) for at in range(0, count * size, lanes))
    theirs = {at: [divmod(at + lane, size) for lane in range(lanes)] for at in firsts}
    ours = {
        (group * size + at) * lanes: [(group * lanes + lane, at) for lane in range(lanes)]
        for group in range(groups)
        for at in range(size)
    }
    given, wanted = (theirs, ours) if into_lanes else (ours, theirs)
    step, homes = _SIZE // lanes, dict[tuple[int, int], tuple[Vector, int]]()
    for first, words in given.items():
        vector = graph.load(1, first * step, _SIZE, [max(slot.maximum[at] for _, at in words)])
        homes |= {word: (vector, lane) for lane, word in enumerate(words) if word not in homes}
    stores = []
    for first, words in wanted.items():
        with graph.graph.step("transpose"):
            moved = graph.permute([homes[min(number, count - 1), at] for number, at in words])
        stores.append(Store(0, first * step, _SIZE, moved))
    sides = [(count, 1), (groups, lanes)][:: -1 if into_lanes else 1]
    result, source = (
        array(name, role, WORD, [slot._replace(start=at * size) for at in range(slots)], width)
        for name, role, (slots, width) in zip("ra", _ROLES, sides, strict=True)
    )
    numbers = [meanings.operand(1) for _ in range(source.words // size)]
    for at in range(result.words // size):
        meanings.operand(1, numbers[min(at, count - 1)])
    contract = contract_of(SHUFFLE, [result, source], meanings, in_place=False, lanes=lanes)
    return Program(contract, tuple(stores), pool=limbs.pool, meanings=meanings, mixes_lanes=lanes)


def _total(graph: VectorGraph, layers: Sequence[Layer], vectors: Sequence[Vector]) -> Vector:
    zero, terms = graph.constant([0]), list[tuple[int, Vector]]()

    def shuffled(layer: Layer) -> tuple[int, Vector]:
        picks = [(vectors[x[0]], x[1]) if x else (zero, at) for at, x in enumerate(layer.picks)]
        return layer.sign, graph.permute(picks)

    for exponent, alike in groupby(sorted(layers, key=lambda x: x.exponent), lambda x: x.exponent):
        parts = [*map(shuffled, alike)]
        if exponent:
            outer = max(sign for sign, _ in parts)
            inner = graph.sum((sign * outer, x) for sign, x in parts)
            parts = [(outer, graph.scale(inner, [1 << exponent]))]
        terms += parts
    return graph.sum(terms) if terms else zero


def _range(
    layers: Sequence[Layer], ranges: Sequence[Sequence[Interval]], lane: int, total: Vector
) -> Interval:
    picks = ((x.sign << x.exponent, x.picks[lane]) for x in layers)
    ends = [[weight * end for end in ranges[pick[0]][pick[1]]] for weight, pick in picks if pick]
    return max(total.low, sum(map(min, ends))), min(total.high, sum(map(max, ends)))


def _meaning(
    meanings: Meanings, layers: Sequence[Layer], held: Sequence[Sequence[Meaning]], lane: int
) -> Meaning:
    picks = ((x.sign << x.exponent, x.picks[lane]) for x in layers)
    return meanings.combine([(weight, held[pick[0]][pick[1]]) for weight, pick in picks if pick])
