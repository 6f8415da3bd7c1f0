"""What is known of memory: a range for each cell, and limits on the values of whole numbers."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache, reduce
from itertools import groupby
from typing import NamedTuple

from ..contracts import Argument
from ..words.node import ones
from .ranges import Range, between, either, exactly, widened, wrapped


class Limit(NamedTuple):
    """The number in each lane of so many cells is below it."""

    weights: tuple[int, ...]
    lanes: int
    below: int

    @property
    def cells(self) -> int:
        return len(self.weights) * self.lanes


class Contents(NamedTuple):
    cells: tuple[Range | None, ...]  # None if it may not have been written
    limits: tuple[tuple[int, Limit], ...] = ()  # each with its first cell

    def bound(self, start: int, form: Limit) -> int | None:
        """What the number that starts there is below."""
        cells = self.cells[start : start + form.cells]
        if len(cells) < form.cells or None in cells:
            return None
        lanes = (cells[lane :: form.lanes] for lane in range(form.lanes))
        most = max(
            sum(x.high * y for x, y in zip(lane, form.weights, strict=True) if x) for lane in lanes
        )
        return min(
            [most + 1, *(x.below for at, x in self.limits if (at, x[:2]) == (start, form[:2]))]
        )


@lru_cache(maxsize=1 << 12)
def merged(first: Contents, second: Contents) -> Contents:
    cells = tuple(x and y and either(x, y) for x, y in zip(first.cells, second.cells, strict=True))
    limits = {}
    for start, form in (*first.limits, *second.limits):
        bounds = first.bound(start, form), second.bound(start, form)
        if None not in bounds:
            limits[start] = form._replace(below=max(filter(None, bounds), default=0))
    return Contents(cells, tuple(sorted(limits.items())))


@lru_cache(maxsize=1 << 10)
def promised(argument: Argument) -> Contents:
    indices, lanes = range(argument.words), argument.lanes
    cells = (between(*argument.limits(at), True) if argument.has(at) else None for at in indices)
    numbers = [(x.start * lanes, x.weights, x.below) for x in argument.parts]
    numbers = numbers or [(0, argument.weights, argument.below)]
    limits = (
        (at, Limit(weights, lanes, below)) for at, weights, below in numbers if below is not None
    )
    return Contents(tuple(cells), tuple(sorted(limits)))


@lru_cache(maxsize=1 << 10)
def pieces(argument: Argument) -> list[tuple[int, Contents]]:
    """What an output's kernel writes, and where. It leaves the cells between its numbers alone."""
    whole = Array("", 0, promised(argument))
    runs = ([*run] for has, run in groupby(range(argument.words), argument.has) if has)
    return [(run[0], whole.read(run[:1], len(run))) for run in runs]


@lru_cache(maxsize=1 << 12)
def meets(contents: Contents, argument: Argument) -> bool:
    wanted = promised(argument)
    pairs = zip(contents.cells, wanted.cells, strict=True)
    if not all(x and y.low <= x.low and x.high <= y.high for x, y in pairs if y):
        return False
    bounds = ((contents.bound(at, limit), limit.below) for at, limit in wanted.limits)
    return all(bound is not None and bound <= below for bound, below in bounds)


def as_word(cells: Iterable[Range], unit: int) -> Range:
    low, high, is_secret = 0, 0, False
    for at, cell in enumerate(cells):
        raw = wrapped(cell.low, cell.high, cell.is_secret, 8 * unit)
        low, high = low + (raw.low << 8 * unit * at), high + (raw.high << 8 * unit * at)
        is_secret |= cell.is_secret
    return between(low, high, is_secret)


def as_cells(word: Range, unit: int, count: int) -> Contents:
    shifts = range(0, 8 * unit * count, 8 * unit)
    return Contents(
        tuple(wrapped(word.low >> x, word.high >> x, word.is_secret, 8 * unit) for x in shifts)
    )


def anything(unit: int, count: int, *, is_secret: bool) -> Contents:
    return Contents((between(0, ones(8 * unit), is_secret),) * count)


def known(data: bytes, unit: int, grain: int) -> Contents:
    """Also knows the value of each `grain` bytes."""

    def values(size: int) -> Iterable[int]:
        return (int.from_bytes(data[at : at + size], "little") for at in range(0, len(data), size))

    weights = tuple(1 << 8 * at for at in range(0, grain, unit))
    numbers = enumerate(values(grain)) if grain and len(data) % grain == 0 else ()
    limits = tuple((at * len(weights), Limit(weights, 1, value + 1)) for at, value in numbers)
    return Contents(tuple(map(exactly, values(unit))), limits)


@dataclass(frozen=True)
class Array:
    name: str
    unit: int
    contents: Contents
    is_writable: bool = True
    is_shared: bool = False  # whether it is the caller's, and so may be the same as another
    is_stale: bool = False  # whether it may have been overwritten through such another

    def read(self, starts: Iterable[int], count: int) -> Contents:
        """At any of those cells."""
        cells, limits = self.contents

        def at(start: int) -> Contents:
            near = limits[bisect_left(limits, (start,)) : bisect_left(limits, (start + count,))]
            within = ((x - start, y) for x, y in near if x <= start + count - y.cells)
            return Contents(cells[start : start + count], tuple(within) if limits else ())

        return reduce(merged, dict.fromkeys(map(at, starts)))

    def written(self, start: int, new: Contents) -> Array:
        (cells, limits), end = self.contents, start + len(new.cells)
        if limits or new.limits:
            kept = ((x, y) for x, y in limits if x >= end or x + y.cells <= start)
            limits = tuple(sorted((*kept, *((x + start, y) for x, y in new.limits))))
        return self.holding(Contents(cells[:start] + new.cells + cells[end:], limits))

    def holding(self, contents: Contents) -> Array:
        return Array(
            self.name, self.unit, contents, self.is_writable, self.is_shared, self.is_stale
        )

    def joined(self, other: Array, *, widens: bool) -> Array:
        if self == other:
            return self
        contents = merged(self.contents, other.contents)
        if widens:
            pairs = zip(self.contents.cells, contents.cells, strict=True)
            cells = tuple(x and y and widened(x, y, 8 * self.unit) for x, y in pairs)
            contents = contents._replace(cells=cells)
        return replace(self, contents=contents, is_stale=self.is_stale or other.is_stale)
