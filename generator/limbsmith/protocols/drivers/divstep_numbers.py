"""The long numbers of a gcd, and how the matrix of a batch of divsteps acts on them.

The matrix is 2^width times the true one, where `width` is two bits short of the multiplier. So the
sizes of a row's entries add up to 2^width at most.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Generic, TypeVar

from ...ir.procedures import writing as do
from ...ir.procedures.values import Expression, Place, Shape, Variable, Word
from ..unit import Unit
from ..words import (
    SignedDigits,
    Sum,
    is_assembly,
    is_equal,
    multiplier_bits,
    ones,
    read_limbs,
    times,
    top_mask,
    write_limbs,
)

Matrix = Sequence[Sequence[Variable]]  # by rows
Job = Callable[[], None]  # writes a piece of work. Other code may come between two of them.
_Terms = Iterable[tuple[Word, Word]]
_Total = TypeVar("_Total", bound=Sum)


def write_jobs(jobs: Iterable[Job]) -> None:
    for job in jobs:
        job()


def matrix_width(multiplier: int) -> int:
    return multiplier - 2


def remainder_limbs(bits: int, multiplier: int) -> int:
    return -(-bits // matrix_width(multiplier))


def cofactor_limbs(bits: int, multiplier: int) -> int:
    return bits // multiplier + 1


class _Pair(ABC, Generic[_Total]):
    def __init__(self, u: Unit, name: str, count: int, most_unrolled: int) -> None:
        self._u, self._count, self._is_short = u, count, count <= most_unrolled
        self._shape = Shape(u.word // 8, (count,))
        self._pair = do.buffer(name, self._shape.times(2))
        # What is done once costs no more in a loop, and takes less room. But in C, clang for AVR
        # runs out of registers on an index into so large a frame, unless it optimises.
        self._ends_in_line = self._is_short and not is_assembly(u)

    @abstractmethod
    def _start(self, row: int, terms: _Terms) -> _Total:
        """A sum, from the products of the lowest limbs. It has dropped its own lowest."""

    @abstractmethod
    def _emit(self, row: int, total: _Total, i: Word) -> None:
        """Stores a limb of a result, once the sum has the products of the limbs above."""

    @abstractmethod
    def _top(self, total: _Total) -> Word: ...

    def transform(self, matrix: Matrix) -> list[Job]:
        return self._jobs(matrix, is_unrolled=self._is_short)

    def transform_first(self, row: Sequence[Variable]) -> None:
        """The last transform, which renews only the first number."""
        write_jobs(self._jobs([row], is_unrolled=self._ends_in_line))

    def _last_pass(self, start: int = 0) -> Iterable[Word]:
        if self._ends_in_line:
            return range(start, self._count)
        return do.up(start, self._count, alike=True)

    def _jobs(self, matrix: Matrix, *, is_unrolled: bool) -> list[Job]:
        rows, sums, limbs = range(len(matrix)), list[_Total](), list[Variable]()

        def terms(row: int, places: Iterable[Place]) -> _Terms:
            if row == 0:
                limbs[:] = [do.let("limb", place.value) for place in places]
            return zip(matrix[row], limbs, strict=True)

        def start(row: int) -> None:
            sums.append(self._start(row, terms(row, (number[0] for number in self._pair))))

        def step(row: int, i: Word) -> None:
            sums[row].add_products(terms(row, (number[1:][i] for number in self._pair)))
            self._emit(row, sums[row], i)

        def loop() -> None:
            for i in do.up(0, self._count - 1, alike=True):
                for row in rows:
                    step(row, i)

        def end() -> None:
            for row in rows:
                do.store(self._pair[row][-1], self._top(sums[row]))

        steps = [partial(step, row, i) for i in range(self._count - 1) for row in rows]
        return [*(partial(start, row) for row in rows), *(steps if is_unrolled else [loop]), end]

    def _constant(self, limbs: Sequence[int], index: Word, start: int = 0) -> Word:
        if isinstance(index, int):
            return limbs[start + index]
        unit = self._shape.unit
        data = b"".join(limb.to_bytes(unit, "little", signed=True) for limb in limbs)
        return self._u.constant("modulus", data, self._shape)[start:][index].value


class Remainders(_Pair[Sum]):
    """f and g, in limbs of `width` bits. Only the top one has a sign."""

    LOW_JOBS = 4  # the first so many of a transform renew the lowest limbs

    def __init__(self, u: Unit, value: Place, most_unrolled: int) -> None:
        """f starts as the modulus, and g as the value."""
        multiplier, modulus = multiplier_bits(u), u.description.modulus
        super().__init__(u, "fg", remainder_limbs(u.description.bits, multiplier), most_unrolled)
        self._width = width = matrix_width(multiplier)
        limbs = [modulus >> width * at & ones(width) for at in range(self._count)]
        for i in range(self._count) if self._is_short else do.up(0, self._count):
            do.store(self._pair[0][i], self._constant(limbs, i))
        read_limbs(self._pair[1], value, width)

    @property
    def low_limbs(self) -> list[Expression]:
        return [number[0].value for number in self._pair]

    @property
    def sign_of_f(self) -> Expression:
        return top_mask(self._pair[0][-1].value)

    def is_f_a_unit(self, sign: Variable) -> Expression:
        """1 or 0. Of odd numbers, only 1 and -1 have their sign in every bit but the lowest."""
        f = self._pair[0]
        others = do.let("others", (f[0].value ^ sign) & -2)
        for i in self._last_pass(1):
            do.assign(others, others | f[i].value ^ sign)
        return is_equal(others & ones(self._width), 0)

    def _start(self, row: int, terms: _Terms) -> Sum:
        total = Sum(self._u, "sum")
        total.add_products(terms)
        total.shift_down(self._width)
        return total

    def _emit(self, row: int, total: Sum, i: Word) -> None:
        do.store(self._pair[row][i], total.low & ones(self._width))
        total.shift_down(self._width)

    def _top(self, total: Sum) -> Word:
        return total.low


class Cofactors(_Pair[SignedDigits]):
    """d and e, modulo m, in limbs that fill the multiplier and all have signs.

    A transform adds the multiple of m that clears the low limb, and drops that limb. That is two
    bits more than the matrix calls for, so e starts at a power of 4. A number below 2m/3 in size
    stays so, as it is quartered and gains m/2 at most.
    """

    def __init__(self, u: Unit, transforms: int, most_unrolled: int) -> None:
        """After so many transforms, they are as if they had started at 0 and 1."""
        self._width, modulus = multiplier_bits(u), u.description.modulus
        super().__init__(u, "de", cofactor_limbs(u.description.bits, self._width), most_unrolled)
        # A limb's range is wider below zero, so -m may fit where m would not.
        self._negated = self._limbs(-modulus)
        self._inverse = self._limbs(pow(modulus, -1, 1 << self._width))[0]
        self._multiples: dict[int, Variable] = {}  # of -m, by row
        start = (pow(4, transforms, modulus) + modulus // 2) % modulus - modulus // 2
        do.clear(self._pair)
        for place, limb in zip(self._pair[1], self._limbs(start), strict=True):
            if limb:
                do.store(place, limb)

    def _limbs(self, number: int) -> list[int]:
        half, starts = 1 << self._width - 1, range(0, self._width * self._count, self._width)
        raised = number + sum(half << start for start in starts)
        return [(raised >> start & ones(self._width)) - half for start in starts]

    def _start(self, row: int, terms: _Terms) -> SignedDigits:
        total = SignedDigits(self._u, "sum")
        total.add_products(terms)
        low = total.low if self._inverse == 1 else times(self._u, total.low, self._inverse)
        self._multiples[row] = do.let("multiple", low)
        total.add_product(self._multiples[row], self._negated[0])
        total.step_down()
        return total

    def _emit(self, row: int, total: SignedDigits, i: Word) -> None:
        if (limb := self._constant(self._negated, i, 1)) != 0:
            total.add_product(self._multiples[row], limb)
        do.store(self._pair[row][i], total.digit)
        total.step_down()

    def _top(self, total: SignedDigits) -> Word:
        return total.digit

    def write_d(self, string: Place) -> None:
        """Fully reduced."""
        d, junk, sign = self._pair[0], self._u.word - self._width, do.let("sign", 0)
        for i in self._last_pass():  # the highest limb that is not 0 has the sign
            limb = do.let("limb", d[i].value)
            do.assign(sign, top_mask((limb | limb + sign) << junk))
        total = Sum(self._u, "sum")
        for i in self._last_pass():
            total.add_product(d[i].value, 1)
            if (negated := self._constant(self._negated, i)) != 0:
                total.add_product(sign, negated)
            do.store(d[i], total.low & ones(self._width) if junk else total.low)
            total.shift_down(self._width)
        write_limbs(string, d, self._width)
