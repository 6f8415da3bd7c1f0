"""Sums and products of the digits in a leaf. A row is the gates that hold a sum of products."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

from .circuit import Circuit, Do, Gate, Wire

Digit: TypeAlias = tuple[Gate, int] | None  # a register, and the half of it that is meant
Digits: TypeAlias = Sequence[Digit]
Row: TypeAlias = tuple[Wire, ...]


class Cells:
    """A digit fills its register: 16-bit cells, one in each lane."""

    zero: Row = (None,)

    def __init__(self, circuit: Circuit) -> None:
        self.circuit = circuit

    def combine(self, terms: Sequence[tuple[int, Digits]]) -> Digits:
        """Of arrays of one length."""
        columns = zip(
            *([(weight, x and x[0]) for x in digits] for weight, digits in terms), strict=True
        )
        return [(total, 0) if total else None for total in map(self.circuit.combine, columns)]

    def multiply(self, matrix: tuple[Gate, int], vector: tuple[Gate, int]) -> Row:
        return (self.circuit.gate(Do.TIMES, (vector[0], matrix[0])),)


class Words(Cells):
    """Polynomials over GF(2) in general registers. A product takes two."""

    zero = None, None

    def multiply(self, matrix: tuple[Gate, int], vector: tuple[Gate, int]) -> Row:
        return tuple(self.circuit.gate(Do.CARRYLESS, (matrix[0], vector[0]), x) for x in (0, 1))


class Halves(Cells):
    """The same in vectors, with two words in each piece. Neighbours are added as one."""

    def combine(self, terms: Sequence[tuple[int, Digits]]) -> Digits:
        total: Digits = [None] * len(terms[0][1])
        for digits in (digits for weight, digits in terms if weight % 2):
            total = self._sum(total, digits)
        return total

    def multiply(self, matrix: tuple[Gate, int], vector: tuple[Gate, int]) -> Row:
        if self.circuit.path.pairs_halves:
            vector = self._moved(vector, matrix[1]), matrix[1]
        return (self.circuit.gate(Do.CARRYLESS, (vector[0], matrix[0]), vector[1], matrix[1]),)

    def pair(self, low: tuple[Gate, int], high: tuple[Gate, int]) -> Gate:
        if (low, high) == ((low[0], 0), (low[0], 1)):
            return low[0]
        return self.circuit.gate(Do.PAIR, (low[0], high[0]), low[1], high[1])

    def _moved(self, digit: tuple[Gate, int], half: int) -> Gate:
        return digit[0] if digit[1] == half else self.pair((digit[0], 1), (digit[0], 0))

    def _sum(self, left: Digits, right: Digits) -> Digits:
        total = [x or y for x, y in zip(left, right, strict=True)]
        both = {at: (x, y) for at, (x, y) in enumerate(zip(left, right, strict=True)) if x and y}

        def groups(parity: int) -> list[list[int]]:
            starts = sorted({at - (at + parity) % 2 for at in both})
            return [[at for at in (start, start + 1) if at in both] for start in starts]

        def instructions(group: list[int]) -> int:
            (x, y), (z, w) = both[group[0]], both[group[-1]]
            if not group[1:]:
                return 1 + (x[1] != y[1])
            return 1 + sum((a, b) != ((a[0], 0), (a[0], 1)) for a, b in ((x, z), (y, w)))

        for group in min(groups(0), groups(1), key=lambda each: sum(map(instructions, each))):
            (x, y), (z, w) = both[group[0]], both[group[-1]]
            if group[1:]:
                gate = self.circuit.gate(Do.ADD, (self.pair(x, z), self.pair(y, w)))
                total[group[0] : group[1] + 1] = (gate, 0), (gate, 1)
            else:
                total[group[0]] = self.circuit.gate(Do.ADD, (x[0], self._moved(y, x[1]))), x[1]
        return total
