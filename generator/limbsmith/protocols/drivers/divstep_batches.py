"""A batch of divsteps, which works on the low limbs of f and g and gives a matrix.

`zeta` is -1/2 minus the paper's delta, so it is negative where delta is positive.
"""

from __future__ import annotations

from collections.abc import Sequence

from ...ir.procedures import writing as do
from ...ir.procedures.values import Expression, Variable
from ..unit import Unit
from ..words import multiplier_bits, signed_field, times, top_mask
from .divstep_numbers import Matrix, matrix_width

_MOST_RUNS = 3  # a fourth would add only two or three steps


def batches(steps: int, word: int, multiplier: int, spare: int = 0) -> tuple[int, list[int]]:
    """How many make at least so many steps, and the lengths of the runs in each."""
    longest_run, room = (word - 4 - spare) // 3, matrix_width(multiplier) - spare
    count = -(-steps // min(room, _MOST_RUNS * longest_run))
    return count, shares(-(-steps // count), longest_run)


def shares(total: int, most: int) -> list[int]:
    """As few and as even as can be."""
    count = -(-total // most)
    return [(total + at) // count for at in reversed(range(count))]


class Run:
    """Steps on two words, each of which holds a number's low bits and its row, as signed fields.

    The row starts at 2^steps and is halved with the number, so no entry is ever larger than that.
    `x` holds (f - 1) / 2 and `y` holds g - 1. Then the next y is y / 2, rounded down, plus one of
    0, x and ~x, with nothing to round or to negate.
    """

    def __init__(self, low: Sequence[Expression], start: int, steps: int, spare: int) -> None:
        """f and g start so many bits into `low`. `spare` bits of them outlast the steps."""
        self.steps, bits = steps, steps + spare
        self._places = first, second = bits, bits + steps + 2
        f, g = signed_field(low[0], start + 1, bits - 1), signed_field(low[1], start, bits)
        self.y = do.let("y", g + ((1 << steps + second) - 1))
        self.x = do.let("x", f + (1 << steps + first - 1))
        self._swap, self._term = do.let("swap", 0), do.let("term", 0)

    def divstep(self, zeta: Variable, *, selects: bool) -> None:
        """An odd g becomes g - f if delta is positive, else g + f. Then f may take its old value.

        The longest chain is four operations for each step, or five with masks. Of the orders that
        were tried on Zen 3, this was the fastest.
        """
        x, y, swap, term = self.x, self.y, self._swap, self._term
        do.assign(swap, top_mask(zeta))
        do.assign(term, x ^ swap)
        odd = None if selects else do.let("odd", (y & 1) - 1)
        for word in (swap, term):
            do.assign(word, word & odd if odd else (y & 1).selects(word, 0))
        do.assign(y, y.shifted_with_sign(1))
        do.assign(zeta, (zeta ^ swap) - 1)
        do.assign(x, swap.selects(x, y) if selects else x ^ (x ^ y) & swap)
        do.assign(y, y + term)

    def matrix(self) -> Matrix:
        return [self._row(self.x, 1), self._row(self.y, 0)]

    def _row(self, word: Variable, halvings: int) -> list[Variable]:
        first, second = (place - halvings for place in self._places)
        left = signed_field(word + (1 << first - 1), first, second - first)
        right = (word + (1 << second - 1)).shifted_with_sign(second)
        return [do.let("entry", left), do.let("entry", right)]


class Batch:
    """Runs, each of which starts from the low bits that the one before has left."""

    def __init__(self, u: Unit, steps: int, low_limbs: Sequence[Expression]) -> None:
        self._u, self._scale = u, matrix_width(multiplier_bits(u)) - steps
        # f and g are not halved here, so they start a bit further up for each step.
        self._low, self._start = [do.let("low", limb) for limb in low_limbs], 0
        self.matrix: Matrix = ()  # of the runs so far

    def start_run(self, steps: int, spare: int = 0) -> Run:
        return Run(self._low, self._start, steps, spare)

    def end_run(self, run: Run) -> None:
        rows = run.matrix()
        self._low = [self._dot(row, self._low) for row in rows]
        self._start += run.steps
        if self.matrix:
            columns = [*zip(*self.matrix, strict=True)]
            self.matrix = [[self._dot(row, column) for column in columns] for row in rows]
        else:
            self.matrix = [[do.let("entry", x << self._scale) for x in row] for row in rows]

    def _dot(self, row: Sequence[Variable], column: Sequence[Variable]) -> Variable:
        return do.let("dot", times(self._u, row[0], column[0]) + times(self._u, row[1], column[1]))
