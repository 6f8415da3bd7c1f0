"""A pass fills rows of its first argument with sums of shifted windows onto its arguments.

It goes along the rows a register at a time. Where nothing changes from one step to the next, one
kernel serves in a loop. Near an end, windows are masked, and a load that would leave its buffer
is done in single words.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from ..sharing import Sum, with_shared_sums
from .circuit import Circuit, Do, Wire
from .datapath import Datapath

_KERNEL_GATES = 96  # enough to hide a call


class Window(NamedTuple):
    argument: int
    start: int
    valid: range | None = None  # the places of a row that it adds to; by default, all
    factor: int = 1


class Row(NamedTuple):
    start: int
    terms: tuple[tuple[int, Window], ...]


class Piece(NamedTuple):
    place: int
    width: int


class Stretch(NamedTuple):
    """A kernel, and how often it runs. Each turn is `step` further along every argument."""

    circuit: Circuit
    turns: int = 1
    step: int = 0


@dataclass(frozen=True)
class Pass:
    name: str
    summary: str
    rows: tuple[Row, ...]
    length: int
    sizes: tuple[int, ...]  # of the arguments
    kept_bits: range | None = None  # of each sum, which then become the cell's low bits
    in_place: bool = False  # whether the first argument may be the same buffer as another

    @cached_property
    def windows(self) -> list[Window]:
        return [*dict.fromkeys(window for row in self.rows for _, window in row.terms)]

    @cached_property
    def sums(self) -> tuple[list[Sum], list[Sum]]:
        numbers = {window: at for at, window in enumerate(self.windows)}
        rows = (tuple((weight, numbers[x]) for weight, x in row.terms) for row in self.rows)
        return with_shared_sums(tuple(rows), len(numbers))

    @property
    def reads_back(self) -> bool:
        """Whether a step takes what an earlier one has stored."""
        return any(x.argument == 0 and x.start < self.rows[0].start for x in self.windows)


def stretches(work: Pass, path: Datapath) -> Iterator[Stretch]:
    width = path.width if work.length >= path.width else path.word
    places = range(0, work.length - width + 1, width)
    steps = [_pieces(work, path, Piece(place, width)) for place in places]
    if work.length % width:  # the last step overlaps the one before, and shares its kernel
        steps[-1] += _pieces(work, path, Piece(work.length - width, width))
    sample = _traced(work, path, steps[len(steps) // 2][:1])
    most, waiting = max(_KERNEL_GATES // len(sample.uses), 1), list[list[Piece]]()
    for _, group in groupby(steps, lambda pieces: _likeness(work, path, pieces)):
        run = [*group]
        if len(run) >= 2 * most:
            yield from _straight(work, path, waiting, most)
            size = min(range(most, most // 2, -1), key=lambda each: len(run) % each)
            body = _traced(work, path, [piece for step in run[:size] for piece in step])
            yield Stretch(body, len(run) // size, size * width)
            waiting, run = [], run[len(run) - len(run) % size :]
        waiting += run
    yield from _straight(work, path, waiting, most)


def _straight(
    work: Pass, path: Datapath, steps: Sequence[list[Piece]], most: int
) -> Iterator[Stretch]:
    """A kernel passes on what it has stored only in pieces of one width."""
    for _, group in groupby(steps, lambda step: work.reads_back and step[0].width):
        run = [*group]
        for at in range(0, len(run), 2 * most):
            yield Stretch(_traced(work, path, [x for y in run[at : at + 2 * most] for x in y]))


def _likeness(work: Pass, path: Datapath, pieces: Sequence[Piece]) -> object:
    """Equal for steps that do the same."""
    first, *others = pieces
    if others or first.width != path.width:
        return first
    return [_within(window, first) for window in work.windows]


def _within(window: Window, piece: Piece) -> range:
    valid = window.valid
    if valid is None:
        return range(piece.width)
    return range(max(valid.start - piece.place, 0), min(valid.stop - piece.place, piece.width))


def _pieces(work: Pass, path: Datapath, piece: Piece) -> list[Piece]:
    for window in work.windows if piece.width > path.word else ():
        loads = load_starts(path, window.start + piece.place)
        is_inside = loads[0] >= 0 and loads[-1] + piece.width <= work.sizes[window.argument]
        if _within(window, piece) and not is_inside:
            places = range(piece.place, piece.place + piece.width, path.word)
            return [Piece(place, path.word) for place in places]
    return [piece]


def load_starts(path: Datapath, start: int) -> tuple[int, ...]:
    """Of the one or two loads that a window is made from."""
    below = start - start % path.word
    return (below, below + path.word) if start % path.grain else (start,)


def _traced(work: Pass, path: Datapath, pieces: Sequence[Piece]) -> Circuit:
    tracer = _Tracer(work, Circuit(path))
    for piece in pieces:
        tracer.step(piece)
    return tracer.circuit


class _Tracer:
    def __init__(self, work: Pass, circuit: Circuit) -> None:
        self._work, self.circuit, self._path = work, circuit, circuit.path
        self._stored: dict[tuple[int, int], Wire] = {}

    def step(self, piece: Piece) -> None:
        circuit, (shared, rows) = self.circuit, self._work.sums
        values = [self._window(window, piece) for window in self._work.windows]
        for terms in shared:
            values.append(circuit.combine((weight, values[at]) for weight, at in terms))
        for row, terms in zip(self._work.rows, rows, strict=True):
            total = self._kept(circuit.combine((weight, values[at]) for weight, at in terms))
            circuit.store(total, piece.width, start := row.start + piece.place)
            self._stored[start, piece.width] = total

    def _kept(self, total: Wire) -> Wire:
        circuit, bits = self.circuit, self._work.kept_bits
        if total and bits and bits.start:
            total = circuit.gate(Do.SHIFT_CELLS, [total], -bits.start)
        if total and bits and (bits.stop < self._path.cell or not self._path.is_vector):
            total = circuit.gate(Do.AND, (total, circuit.in_each_cell((1 << len(bits)) - 1)))
        return total

    def _window(self, window: Window, piece: Piece) -> Wire:
        circuit, cell, valid = self.circuit, self._path.cell, _within(window, piece)
        value = (
            self._read(window.argument, window.start + piece.place, piece.width) if valid else None
        )
        if value and len(valid) < piece.width:
            mask = (1 << valid.stop * cell) - (1 << valid.start * cell)
            value = circuit.gate(Do.AND, (value, circuit.constant(mask)))
        return circuit.scaled(value, window.factor)

    def _read(self, argument: int, start: int, width: int) -> Wire:
        circuit, word, size = self.circuit, self._path.word, self._work.sizes[argument]
        if argument == 0 and self._work.reads_back and (start, width) in self._stored:
            return self._stored[start, width]
        if not start % self._path.grain and 0 <= start <= size - width:
            return circuit.load(argument, width, start)
        if not 0 < start + width < size + width:
            return None
        if start > size - width:
            return circuit.shifted(
                circuit.load(argument, width, size - width), size - width - start
            )
        below = start - start % word
        low = circuit.shifted(self._read(argument, below, width), below - start)
        high = circuit.shifted(self._read(argument, below + word, width), below + word - start)
        return circuit.gate(Do.OR, (low, high)) if low and high else low or high
