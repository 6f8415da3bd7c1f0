"""The sums of a tower's rules, on one limb of every value. They cross lanes, and carry nothing."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby

from ...errors import LayoutOverflowError
from ...ir.contract import Slot
from ...ir.graph import Graph
from ...ir.meanings import Meaning, Meanings
from ...ir.node import Program, Store
from ...ir.towers.routing import Layer, Route
from ...ir.vectors import Vector, VectorGraph
from .arrays import SHUFFLE, array, contract_of
from .lanes import SUM_BITS, WORD, Limbs

_SIZE = WORD // 8


def limb(start: int, low: int, high: int) -> Slot:
    return Slot(start, 1, (1,), (min(low, 0),), (max(high, 0),))


def trace_shuffle(
    limbs: Limbs, route: Route, sources: Sequence[Sequence[Slot]], stride: int
) -> Program:
    """The sources' slots are the route's given vectors. Its results lie `stride` vectors apart."""
    lanes, meanings = limbs.unit.lanes, Meanings(limbs.description.modulus)
    graph = VectorGraph(Graph())
    vectors = [
        graph.load(argument, slot.start * _SIZE, _SIZE, slot.maximum, *slot.minimum)
        for argument, slots in enumerate(sources, 1)
        for slot in slots
    ]
    held = [[meanings.operand(1) for _ in range(lanes)] for _ in vectors]
    for layers in route.sums:
        with graph.graph.step(f"sum {len(vectors)}"):
            vectors.append(total := _total(graph, layers, vectors))
        if max(-total.low, total.high) >> SUM_BITS:
            raise LayoutOverflowError("the sums of the rules do not fit a lane")
        held.append([_meaning(meanings, layers, held, lane) for lane in range(lanes)])
    for meaning in (x for at in route.results for x in held[at]):
        meanings.operand(1, meaning)
    results = {at * stride: vectors[number] for at, number in enumerate(route.results)}
    arguments = [
        array("r", "out", WORD, [limb(at, x.low, x.high) for at, x in results.items()], lanes),
        *(array(f"a{at}", "in", WORD, slots, lanes) for at, slots in enumerate(sources)),
    ]
    return Program(
        contract_of(SHUFFLE, arguments, meanings, in_place=False, lanes=lanes),
        tuple(Store(0, at * _SIZE, _SIZE, vector) for at, vector in results.items()),
        pool=limbs.pool,
        meanings=meanings,
        mixes_lanes=lanes * len(results),
    )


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


def _meaning(
    meanings: Meanings, layers: Sequence[Layer], held: Sequence[Sequence[Meaning]], lane: int
) -> Meaning:
    picks = ((x.sign << x.exponent, x.picks[lane]) for x in layers)
    return meanings.combine([(weight, held[pick[0]][pick[1]]) for weight, pick in picks if pick])
