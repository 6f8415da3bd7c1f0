"""A ring's kernel touches little of its long arrays, so each is one input, cut as it is read."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby

from ..contracts import Argument
from ..execution.calling import Arrays, Caller
from ..execution.memory import Region
from ..findings import Fault
from ..words.graph import Graph
from ..words.node import Op, Word, ones


class LongArray(Region):
    def __init__(self, graph: Graph, argument: Argument) -> None:
        name, size = argument.name, argument.size
        super().__init__(
            graph, name, 1, range(size), argument.word // 8, writable=argument.is_output
        )
        self._whole = graph.node(Op.INPUT, (), (name, 0), ones(8 * size))
        self._is_input = argument.is_input
        self.stored: dict[int, tuple[Word, int]] = {}  # for each byte a word, and where that starts
        self.output: LongArray | None = None  # if that may be the same buffer

    def load(self, offset: int, size: int) -> Word:
        span = range(offset, offset + size)
        if self.output and not self.output.stored.keys().isdisjoint(span):
            cause = (
                f"it reads {self.name} after a write to {self.output.name}, which may be its buffer"
            )
            raise Fault("aliasing", cause)
        parts = []
        for source, run in groupby(span, self.stored.get):
            if not source and not self._is_input:
                raise Fault("initialised", f"it reads {self.name}, which holds nothing yet")
            (word, start), (first, *rest) = source or (self._whole, 0), run
            part = self._graph.slice(word, 8 * (first - start), 8 + 8 * len(rest))
            parts.append((8 * (first - offset), part))
        return self._graph.join(parts)

    def store(self, offset: int, size: int, word: Word) -> None:
        self.stored |= dict.fromkeys(range(offset, offset + size), (word, offset))

    def results(self, size: int) -> Iterator[tuple[int, int, Word]]:
        """All that is stored, in parts of at most that size: the offset, size and word of each."""
        for _, run in groupby(
            enumerate(sorted(self.stored)), lambda x: (x[1] - x[0], x[1] // size)
        ):
            first, *rest = (offset for _, offset in run)
            yield first, 1 + len(rest), self.load(first, 1 + len(rest))


class RingCaller(Caller):
    """Only the first argument is written, and not all of it."""

    def _make_buffers(self) -> None:
        self._output, *inputs = (LongArray(self._machine.graph, x) for x in self._arguments)
        for each in inputs if self._in_place else ():
            each.output = self._output
        self._machine.regions |= {each.name: each for each in (self._output, *inputs)}

    def _outputs(self) -> Arrays:
        return {f"{offset} {size}": (word,) for offset, size, word in self._output.results(8)}
