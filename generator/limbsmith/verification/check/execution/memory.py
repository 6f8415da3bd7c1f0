"""Memory, as separate regions that an address can never leave."""

from __future__ import annotations

import itertools
from typing import NamedTuple

from ..findings import Fault
from ..words.graph import Graph
from ..words.node import Word, ones


class Overwritten(NamedTuple):
    name: str
    through: str
    serial: int  # no two such reads may be taken for the same byte

    def __str__(self) -> str:
        return f"a read of {self.name} after a write to {self.through}, which may be its buffer"


class Region:
    """Holds a word for each cell, and a bit for each of its bytes that has been written."""

    def __init__(
        self, graph: Graph, name: str, cell: int, span: range, alignment: int, *, writable: bool
    ) -> None:
        self.name = name
        self.span = span
        self.alignment = alignment
        self.writable = writable
        self.aliases: list[Region] = []  # those that may be the same buffer
        self._stale: dict[int, str] = {}  # bytes that were since written through an alias
        self._serials = itertools.count()
        self._graph = graph
        self._cell = cell
        self._cells: dict[int, tuple[Word, int]] = {}

    def _pieces(self, offset: int, size: int) -> list[tuple[int, int, int, int]]:
        """For each cell that is touched: its start, the first byte, the count, the bytes before."""
        return [
            (start, first - start, min(start + self._cell, offset + size) - first, first - offset)
            for start in range(offset - offset % self._cell, offset + size, self._cell)
            for first in (max(start, offset),)
        ]

    def load(self, offset: int, size: int) -> Word:
        """A byte whose value depends on which arguments share a buffer reads as undefined."""
        word, graph = self.contents(offset, size), self._graph
        if not self._stale or self._stale.keys().isdisjoint(range(offset, offset + size)):
            return word
        parts = []
        for at in range(size):
            if other := self._stale.get(offset + at):
                parts.append(
                    (8 * at, graph.undefined(Overwritten(self.name, other, next(self._serials)), 8))
                )
            else:
                parts.append((8 * at, graph.slice(word, 8 * at, 8)))
        return graph.join(parts)

    def contents(self, offset: int, size: int) -> Word:
        if size == self._cell:
            word, written = self._cells.get(offset, (0, 0))
            if written == ones(size):
                return word
        parts = []
        for start, first, count, before in self._pieces(offset, size):
            word, written = self._cells.get(start, (0, 0))
            if ~written >> first & ones(count):
                cause = f"it reads {self.name} at offset {offset}, which holds nothing yet"
                raise Fault("initialised", cause)
            parts.append((8 * before, self._graph.slice(word, 8 * first, 8 * count)))
        return self._graph.join(parts)

    def holds(self, offset: int, size: int) -> bool:
        """Whether any of these bytes has been written."""
        pieces = self._pieces(offset, size)
        return any(
            self._cells.get(x, (0, 0))[1] >> first & ones(count) for x, first, count, _ in pieces
        )

    def store(self, offset: int, size: int, word: Word) -> None:
        graph, cell = self._graph, self._cell
        for at in range(offset, offset + size) if self.aliases else ():
            self._stale.pop(at, None)
            for alias in self.aliases:
                alias._stale[at] = self.name
        if size == cell and offset % cell == 0:
            self._cells[offset] = graph.slice(word, 0, 8 * size), ones(size)
            return
        for start, first, count, before in self._pieces(offset, size):
            old, written = self._cells.get(start, (0, 0))
            end = first + count
            parts = [
                (0, graph.slice(old, 0, 8 * first)),
                (8 * first, graph.slice(word, 8 * before, 8 * count)),
                (8 * end, graph.slice(old, 8 * end, 8 * (cell - end))),
            ]
            self._cells[start] = graph.join(parts), written | ones(count) << first

    def words_from(self, offset: int) -> set[Word]:
        return {word for start, (word, _) in self._cells.items() if start >= offset}

    def forget(self, span: range) -> None:
        for offset in range(span.start - span.start % self._cell, span.stop, self._cell):
            self._cells.pop(offset, None)

    def resize(self, start: int) -> None:
        """Moves the lower end. What falls outside is lost, as a signal handler would lose it."""
        self.forget(range(self.span.start, start))
        self.span = range(start, self.span.stop)
