"""A leaf: a small Toeplitz product in each lane, with its rules unrolled.

The products' operands lie one after another, each in its slot. The leaf gathers them into lanes,
and puts each result where its vector was.

Modulo 2 the rules run on whole words, whose products are two words long. A word of the result is
the low half of one row and the high half of the row before, so n digits give n - 1.

Modulo 2^k the lanes may hold the rows of one product instead. That leaf has no rules, and so more
multiplies, but it transposes nothing and waits for no other products.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, product

from .circuit import Circuit, Do, Wire
from .datapath import PIECE_BITS, Datapath, rounded
from .forms import Form
from .words import Cells, Digit, Digits, Halves, Row, Words

VECTOR, MATRIX = 0, 1  # the arguments


@dataclass(frozen=True, eq=False)
class Unrolled:
    """A rule on so many digits, with a child for each product. Schoolbook has neither."""

    digits: int
    form: Form | None = None
    children: tuple[Unrolled, ...] = ()

    @cached_property
    def divisor(self) -> int:
        return self.form.divisor * max(x.divisor for x in self.children) if self.form else 1

    @cached_property
    def multiplies(self) -> int:
        return sum(x.multiplies for x in self.children) or self.digits**2


@dataclass(frozen=True)
class Slots:
    """Where a product's operands lie, in coefficients."""

    matrix: int  # the length
    diagonal: int  # the place of the entry on the main diagonal
    vector: int  # the length
    origin: int = 0  # the place of the vector's first coefficient, and then of the result's


def leaf_rows(path: Datapath, digits: int) -> int:
    return (digits - path.is_binary) * path.digit


def leaf_columns(path: Datapath, digits: int) -> int:
    """Its vector is zero from `leaf_rows` on, but in a pair it is cheaper to read that."""
    return digits * path.digit if path.is_vector else leaf_rows(path, digits)


def leaf_slots(path: Datapath, digits: int) -> Slots:
    below = digits + 1 if path.is_binary else digits - 1
    matrix, vector = (2 * digits - (not path.is_binary)) * path.digit, leaf_columns(path, digits)
    if path.in_rows:
        matrix = below + rounded(digits, path.width)
    return Slots(rounded(matrix, path.width), below * path.digit, rounded(vector, path.width))


def trace_leaf(path: Datapath, tree: Unrolled) -> Circuit:
    return _in_rows(path, tree.digits) if path.in_rows else _Leaf(path, tree).circuit


def _in_rows(path: Datapath, digits: int) -> Circuit:
    """Columns that lie a register apart go together, since they share their loads of the matrix."""
    circuit, width = Circuit(path), path.width
    sums: dict[int, Wire] = dict.fromkeys(range(0, digits, width))
    for first in range(min(width, digits)):
        columns = range(first, digits, width)
        for row, column in sorted(product(sums, columns), key=lambda x: x[0] - x[1]):
            entries = circuit.load(MATRIX, width, digits - 1 + row - column)
            term = circuit.gate(Do.TIMES, (circuit.load(VECTOR, 1, column), entries))
            sums[row] = circuit.add(sums[row], term)
            circuit.settle([sums[row]])
    for row, total in sums.items():
        circuit.store(total, width, row)
    return circuit


class _Leaf:
    def __init__(self, path: Datapath, tree: Unrolled) -> None:
        self.circuit, self._path = Circuit(path), path
        kind = (Halves if path.is_vector else Words) if path.is_binary else Cells
        self._arithmetic, size = kind(self.circuit), tree.digits
        self._slots = slots = leaf_slots(path, size)
        self._piece = min(PIECE_BITS, path.bits) // path.cell
        matrix = [*self._gathered(MATRIX, slots.matrix)][path.is_binary :]
        vector = [*self._gathered(VECTOR, slots.vector), None]
        self._scatter(self._product(tree, matrix[: 2 * size - 1], vector[:size]))

    def _places(self, start: int, stride: int) -> list[range]:
        """The pieces of each register that a piece of every slot fills."""
        registers = self._piece if not self._path.is_binary else 1
        end = self._path.lanes * stride
        return [range(start + at * stride, end, registers * stride) for at in range(registers)]

    def _gathered(self, argument: int, stride: int) -> Iterator[Digit]:
        path, circuit = self._path, self.circuit
        for start in range(0, stride, self._piece):
            rows = [circuit.load(argument, self._piece, *x) for x in self._places(start, stride)]
            if path.is_vector and path.is_binary:
                yield from ((rows[0], half) for half in (0, 1))
            else:
                yield from ((x, 0) for x in (circuit.transposed(rows) if rows[1:] else rows))

    def _scatter(self, rows: Sequence[Row]) -> None:
        path, circuit = self._path, self.circuit
        if path.is_binary:
            pieces = [[x] for x in self._folded(rows)]
        else:
            cells = [row[0] or circuit.constant(0) for row in rows]
            cells += cells[-1:] * (-len(cells) % self._piece)
            blocks = (cells[at : at + self._piece] for at in range(0, len(cells), self._piece))
            pieces = [[*(circuit.transposed(x) if x[1:] else x)] for x in blocks]
        for at, registers in enumerate(pieces):
            places = self._places(at * self._piece, self._slots.vector)
            for register, starts in zip(registers, places, strict=True):
                circuit.store(register, self._piece, *starts)

    def _folded(self, rows: Sequence[Row]) -> Iterator[Wire]:
        circuit, arithmetic = self.circuit, self._arithmetic
        if not isinstance(arithmetic, Halves):
            yield from (circuit.add(x[1], y[0]) for x, y in pairwise(rows))
            return
        gates = [row[0] or circuit.constant(0) for row in rows]
        for at in range(1, len(gates), 2):
            following = gates[min(at + 1, len(gates) - 1)]
            yield circuit.add(gates[at], arithmetic.pair((gates[at - 1], 1), (following, 0)))

    def _product(self, tree: Unrolled, matrix: Digits, vector: Digits) -> list[Row]:
        """`matrix` has the entries from the top right corner to the bottom left one."""
        if not tree.form or not any(vector):
            return self._schoolbook(matrix, vector)
        form, size, block = tree.form, len(vector), tree.children[0].digits
        padding = [None] * (form.ways * block - size)
        matrix, vector = [*padding, *matrix, *padding], [*vector, *padding]
        blocks = [vector[at : at + block] for at in range(0, len(vector), block)]
        rows = [self._arithmetic.zero] * len(vector)
        entries = self._entries(form, matrix, block)
        for term, child, window in zip(form.terms, tree.children, entries, strict=True):
            factor = self._arithmetic.combine([*zip(term.vector, blocks, strict=True)])
            scale = term.factor * tree.divisor // (form.divisor * child.divisor)
            if not self._path.is_binary:
                self.circuit.settle(digit and digit[0] for digit in (*window, *factor))
            part = self._product(child, window, factor)
            part = [tuple(self.circuit.scaled(x, scale) for x in row) for row in part]
            for at in range(size):
                if weight := term.results[at // block]:
                    rows[at] = self._added(rows[at], weight, part[at % block])
        return rows[:size]

    def _entries(self, form: Form, matrix: Digits, block: int) -> Iterator[Digits]:
        """Each product's. Sums of blocks that differ only by a shift are parts of one array."""
        shifts: dict[tuple[int, ...], list[int]] = {}
        shapes = []
        for term in form.terms:
            used = [at for at, weight in enumerate(term.matrix) if weight] or [0]
            shapes.append((pattern := term.matrix[used[0] : used[-1] + 1], used[0] * block))
            shifts.setdefault(pattern, []).append(used[0] * block)
        for pattern, start in shapes:
            first, end = min(shifts[pattern]), max(shifts[pattern]) + 2 * block - 1
            terms = [
                (weight, matrix[first + at * block : end + at * block])
                for at, weight in enumerate(pattern)
            ]
            yield self._arithmetic.combine(terms)[start - first :][: 2 * block - 1]

    def _schoolbook(self, matrix: Digits, vector: Digits) -> list[Row]:
        """Row by row, so that the vector stays in registers and the matrix is read from memory."""
        rows = [self._arithmetic.zero] * len(vector)
        for at in range(len(vector)):
            for digit, entry in zip(vector, matrix[at : at + len(vector)][::-1], strict=True):
                if digit and entry:
                    rows[at] = self._added(rows[at], 1, self._arithmetic.multiply(entry, digit))
        return rows

    def _added(self, total: Row, weight: int, row: Row) -> Row:
        pairs = zip(total, row, strict=True)
        total = tuple(self.circuit.combine([(1, x), (weight, y)]) for x, y in pairs)
        self.circuit.settle(total)
        return total
