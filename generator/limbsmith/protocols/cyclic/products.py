"""The loops of a ring's ops. Each level is a procedure over so many products, in their slots."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from ...description.model import Cyclic
from ...ir.cyclic import ends
from ...ir.cyclic.levels import Leaf, Level, Node, batches, kept
from ...ir.procedures import writing as do
from ...ir.procedures.values import Place, Word
from ...planning.cyclic.search import RingPlan
from .workshop import Workshop


class Sum(NamedTuple):
    """One of `muladd`'s two products. The first only keeps its results, so many levels down."""

    kept: Place  # a row for each product
    depth: int
    is_first: bool


@dataclass(frozen=True)
class Products:
    """Each place has a row for each slot. The results replace the vectors."""

    count: int
    matrices: Place
    vectors: Sequence[Place]  # `mul2` has two
    sum: Sum | None = None


class RingOps:
    """Each op takes its operands by their names. An element has `size` coefficients."""

    def __init__(self, shop: Workshop, ring: Cyclic, plans: Mapping[str, RingPlan], size: int):
        self._shop, self._ring, self._plans, self._size = shop, ring, plans, size

    def add(self, r: Place, a: Place, b: Place, sign: int = 1) -> None:
        self._shop.run(ends.sum_pass(self._ring, sign, self._size), r, a, b)

    def sub(self, r: Place, a: Place, b: Place) -> None:
        self.add(r, a, b, 1 if self._ring.is_binary else -1)

    def mul(self, r: Place, a: Place, b: Place) -> None:
        self._by_matrix(self._plans["mul"].root, a, [(r, b)])

    def sqr(self, r: Place, a: Place) -> None:
        self._by_matrix(self._plans["sqr"].root, a, [(r, a)])

    def mul2(self, r: Place, s: Place, a: Place, b: Place, c: Place) -> None:
        self._by_matrix(self._plans["mul"].root, a, [(r, b), (s, c)])

    def muladd(self, r: Place, a: Place, b: Place, c: Place, d: Place) -> None:
        root, depth = self._plans["mul"].root, self._plans["mul"].muladd_depth
        slots = self._slots(root, 1)
        results = do.buffer("kept", self._shop.shape(kept(root, depth), 1))
        for matrix, vector, is_first in ((a, b, True), (c, d, False)):
            self._take(root, slots, matrix, [vector])
            self._multiply(root, replace(slots, sum=Sum(results, depth, is_first)))
        self._give(root, slots, [r])

    def _by_matrix(self, root: Level, matrix: Place, pairs: Sequence[tuple[Place, Place]]) -> None:
        """Each pair is a result and a vector."""
        slots = self._slots(root, len(pairs))
        self._take(root, slots, matrix, [vector for _, vector in pairs])
        self._multiply(root, slots)
        self._give(root, slots, [result for result, _ in pairs])

    def _slots(self, root: Level, vectors: int) -> Products:
        length = ends.matrix_passes(self._ring, root, self._size)[0].length
        shapes = self._shop.shape(length, 1), self._shop.shape(root.slots.vector, 1)
        matrix = do.buffer("matrix", shapes[0])
        return Products(1, matrix, [do.buffer("vector", shapes[1]) for _ in range(vectors)])

    def _take(self, root: Level, slots: Products, matrix: Place, vectors: Sequence[Place]) -> None:
        first, *others = ends.matrix_passes(self._ring, root, self._size)
        self._shop.run(first, slots.matrices, matrix)
        for work in others:
            self._shop.run(work, slots.matrices)
        for slot, vector in zip(slots.vectors, vectors, strict=True):
            self._shop.run(ends.vector_pass(self._ring, root, self._size), slot, vector)

    def _give(self, root: Level, slots: Products, results: Sequence[Place]) -> None:
        for result, slot in zip(results, slots.vectors, strict=True):
            self._shop.run(ends.result_pass(self._ring, root, self._size), result, slot)

    def _multiply(self, node: Node, work: Products) -> None:
        shop, count, total = self._shop, work.count, work.sum
        if total and (isinstance(node, Leaf) or not total.depth):
            self._multiply(node, replace(work, sum=None))
            places = work.vectors[0][:count].flat, total.kept
            moving = ends.gathering(count * node.slots.vector, adds=not total.is_first)
            shop.run(moving, *(places[::-1] if total.is_first else places))
        elif isinstance(node, Leaf):
            lanes, calls = node.together, node.room(count) // node.together
            for turn in do.turns(calls):
                for vectors in work.vectors:
                    shop.multiply(node, *(_part(x, turn, lanes) for x in (vectors, work.matrices)))
        else:
            named = {"t": work.matrices[:count]} | ({"kept": total.kept} if total else {})
            named |= {name: x[:count] for name, x in zip("vw", work.vectors, strict=False)}
            key = node, total and total[1:], *named
            shop.call(
                key, ("level", _summary(node, work)), partial(self._level, node, total), named
            )

    def _level(self, level: Level, total: Sum | None, matrices: Place, *others: Place) -> None:
        """Its products go in batches, which are just large enough to fill the leaves' lanes."""
        runs, done = batches(level, len(matrices)), 0
        vectors = others[bool(total) :]
        inner = [self._room(x, runs[0][1] * len(y), len(vectors)) for x, y in level.groups]
        for times, size in runs:
            for turn in do.turns(times):
                t, *rest = (_part(x[done:], turn, size) for x in (matrices, *others))
                own = total and total._replace(kept=rest.pop(0))
                self._batch(level, Products(size, t, rest, own), inner)
            done += times * size

    def _room(self, child: Node, count: int, vectors: int) -> Products:
        shop, room, slots = self._shop, child.room(count), child.slots
        lengths = [("matrices", slots.matrix), *[("vectors", slots.vector)] * vectors]
        places = [do.buffer(name, shop.shape(length, room)) for name, length in lengths]
        for place, (_, length) in zip(places, lengths, strict=True) if room > count else ():
            shop.run(ends.clearing((room - count) * length), place[count:])
        return Products(count, places[0], places[1:])

    def _batch(self, level: Level, work: Products, inner: Sequence[Products]) -> None:
        shop, total, start = self._shop, work.sum, 0
        for group, room in zip(level.groups, inner, strict=True):
            ways = len(group.terms)
            for at in do.turns(work.count):
                shop.run(level.matrices(group), _part(room.matrices, at, ways), work.matrices[at])
                for slots, vectors in zip(room.vectors, work.vectors, strict=True):
                    shop.run(level.vectors(group), _part(slots, at, ways), vectors[at])
            below, count = None, work.count * ways
            if total:
                row = shop.shape(kept(group.child, total.depth - 1)).counts[0]
                place = total.kept.flat.run(start, count * row).shaped(count, row)
                below, start = Sum(place, total.depth - 1, total.is_first), start + count * row
            self._multiply(group.child, replace(room, count=count, sum=below))
        for at in () if total and total.is_first else do.turns(work.count):
            for index, vectors in enumerate(work.vectors):
                pairs = zip(inner, level.groups, strict=True)
                results = (_part(x.vectors[index], at, len(y.terms)) for x, y in pairs)
                shop.run(level.interpolation, vectors[at], *results)


def _part(rows: Place, index: Word, count: int) -> Place:
    """The rows in groups of so many, and one of those."""
    return rows.shaped(len(rows) // count, count, *rows.shape.counts[1:])[index]


def _summary(level: Level, work: Products) -> str:
    vectors = "v and w" if work.vectors[1:] else "v"
    what = f"{work.count} x {level.form.name} on {level.size} coefficients, of t by {vectors}."
    if work.sum:
        return f"{what} {'The results go to' if work.sum.is_first else 'It adds those in'} kept."
    return f"{what} The results replace {vectors}."
