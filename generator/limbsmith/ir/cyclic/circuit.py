"""The graph of one kernel over a ring. Equal gates are one gate, and None is zero."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property, reduce
from typing import TypeAlias

from .datapath import PIECE_BITS, Datapath
from .forms import CELL


class Do(Enum):
    """Offsets and sizes are in bytes. A load or a store has a piece at each of its offsets."""

    LOAD = auto()  # data: argument, size, offsets... A lone cell goes into every lane.
    STORE = auto()
    CONSTANT = auto()  # data: its bits
    ADD = auto()
    SUBTRACT = auto()
    AND = auto()
    OR = auto()
    SHIFT_WORDS = auto()  # data: bits, upwards if positive
    SHIFT_CELLS = auto()
    TIMES = auto()  # of 16-bit cells
    CARRYLESS = auto()  # data: the half of each operand; for scalars, the half of the product
    PAIR = auto()  # data: the half of each operand that goes into each half
    INTERLEAVE = auto()  # data: the bits of what alternates, and which half of the pieces


@dataclass(frozen=True, eq=False)
class Gate:
    do: Do
    operands: tuple[Gate, ...]
    data: tuple[int, ...]


Wire: TypeAlias = Gate | None


class Circuit:
    def __init__(self, path: Datapath) -> None:
        self.path = path
        # Each of these is computed in its turn, and any other gate when it is first needed.
        self.order: list[Gate] = []
        self._gates: dict[tuple[object, ...], Gate] = {}

    def gate(self, do: Do, operands: Sequence[Gate], *data: int) -> Gate:
        key = do, *operands, *data
        if key not in self._gates:
            self._gates[key] = Gate(do, tuple(operands), data)
        return self._gates[key]

    def settle(self, wires: Iterable[Wire]) -> None:
        self.order += filter(None, wires)

    def load(self, argument: int, length: int, *starts: int) -> Gate:
        return self.gate(Do.LOAD, (), argument, *map(self.path.bytes, (length, *starts)))

    def store(self, value: Wire, length: int, *starts: int) -> None:
        """Into the first argument."""
        place = map(self.path.bytes, (length, *starts))
        self.order.append(self.gate(Do.STORE, [value or self.constant(0)], 0, *place))

    def constant(self, bits: int) -> Gate:
        return self.gate(Do.CONSTANT, (), bits)

    def in_each_cell(self, value: int) -> Gate:
        return self.constant(value * ((1 << self.path.bits) // (CELL - 1)))

    def add(self, left: Wire, right: Wire) -> Wire:
        return self.gate(Do.ADD, (left, right)) if left and right else left or right

    def subtract(self, left: Wire, right: Wire) -> Wire:
        if self.path.is_binary or not right:
            return self.add(left, right)
        return self.gate(Do.SUBTRACT, (left or self.constant(0), right))

    def scaled(self, value: Wire, weight: int) -> Wire:
        weight %= 2 if self.path.is_binary else CELL
        if not value or weight in (0, 1):
            return value if weight else None
        if weight.bit_count() == 1:
            return self.gate(Do.SHIFT_CELLS, [value], weight.bit_length() - 1)
        return self.gate(Do.TIMES, (value, self.in_each_cell(weight)))

    def combine(self, terms: Iterable[tuple[int, Wire]]) -> Wire:
        """Terms whose weights differ only in sign are added up first."""
        alike: dict[int, list[tuple[int, Gate]]] = {}
        for weight, value in terms:
            if weight and value:
                alike.setdefault(abs(weight), []).append((weight, value))
        parts = []
        for size, group in alike.items():
            sign = 1 if any(weight > 0 for weight, _ in group) else -1
            parts.append((sign, self.scaled(self._signed_sum(group, sign), size)))
        return self._signed_sum(parts, 1)

    def _signed_sum(self, terms: Sequence[tuple[int, Wire]], sign: int) -> Wire:
        added: Wire = reduce(self.add, (x for weight, x in terms if weight * sign > 0), None)
        return reduce(self.subtract, (x for weight, x in terms if weight * sign < 0), added)

    def shifted(self, value: Wire, places: int) -> Wire:
        """Each word by itself, by so many coefficients."""
        return value and self.gate(Do.SHIFT_WORDS, [value], places * self.path.cell)

    def transposed(self, rows: Sequence[Gate]) -> list[Gate]:
        """Eight rows of 16-bit cells, within each piece."""
        bits, gap = self.path.cell, 1
        while bits < PIECE_BITS:
            pairs = [(rows[at], rows[at + gap]) for at in range(len(rows)) if not at & gap]
            rows = [self.gate(Do.INTERLEAVE, x, bits, half) for x in pairs for half in (0, 1)]
            self.settle(rows)
            bits, gap = 2 * bits, 2 * gap
        return [*rows]

    @cached_property
    def uses(self) -> dict[Gate, list[Gate]]:
        """Once it is complete: the readers of each gate that a store depends on, operands first."""
        found: dict[Gate, list[Gate]] = {x: [] for x in self.order if x.do is Do.STORE}
        for gate in reversed(self._gates.values()):
            for operand in gate.operands if gate in found else ():
                found.setdefault(operand, []).append(gate)
        return {gate: found[gate] for gate in self._gates.values() if gate in found}

    @cached_property
    def spans(self) -> dict[int, range]:
        """The bytes of each argument, from the first that it touches to the last."""
        spans: dict[int, range] = {}
        for gate in (x for x in self.uses if x.do in (Do.LOAD, Do.STORE)):
            argument, size, *offsets = gate.data
            old = spans.get(argument, range(offsets[0], offsets[0]))
            spans[argument] = range(min(old.start, *offsets), max(old.stop, offsets[-1] + size))
        return dict(sorted(spans.items()))

    def place(self, gate: Gate) -> tuple[int, ...]:
        """A load's or a store's data, as a kernel sees it that is given only those spans."""
        argument, size, *offsets = gate.data
        start = self.spans[argument].start
        return [*self.spans].index(argument), size, *(offset - start for offset in offsets)

    @property
    def key(self) -> tuple[object, ...]:
        """Equal for two circuits that one kernel can serve."""
        numbers = {gate: at for at, gate in enumerate(self.uses)}
        return tuple(
            (x.do, *map(numbers.get, x.operands), self.place(x) if is_access else x.data)
            for x in self.uses
            for is_access in [x.do in (Do.LOAD, Do.STORE)]
        )
