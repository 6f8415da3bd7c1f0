"""Arithmetic on single words and strings of bytes, for procedures."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ..codegen.targets import TARGETS
from ..ir.procedures import writing as do
from ..ir.procedures.values import Expression, Operation, Place, Variable, Word
from .unit import Unit


def ones(bits: int) -> int:
    return (1 << bits) - 1


def top_bit(word: Expression) -> Expression:
    return word >> do.word_bits() - 1


def top_mask(word: Expression) -> Expression:
    """All ones if the top bit is set, else 0."""
    return word.shifted_with_sign(do.word_bits() - 1)


def signed_field(word: Expression, start: int, width: int) -> Expression:
    above = do.word_bits() - start - width
    return (word << above).shifted_with_sign(above + start)


def is_equal(left: Expression, right: Word) -> Expression:
    """1 or 0, for words whose top bit is clear."""
    return top_bit((left ^ right) - 1)


def is_nonzero(word: Variable) -> Expression:
    return top_bit(word | -word)


def is_assembly(u: Unit) -> bool:
    return TARGETS[u.backend.target].control is not None


def multiplier_bits(u: Unit) -> int:
    return 32 if u.multiplies_narrowly else u.word


def times(u: Unit, left: Word, right: Word) -> Expression:
    """Right in its low `multiplier_bits`, and as a signed number if it fits those."""
    return Operation("*32" if u.multiplies_narrowly else "*", (left, right))


class Sum:
    """Of products of signed numbers, with twice the multiplier's bits."""

    def __init__(self, u: Unit, name: str) -> None:
        self._u = u
        self.low = do.let(name, 0)
        self._high = None if u.multiplies_narrowly else do.let(f"{name}_high", 0)

    def add_product(self, left: Word, right: Word) -> None:
        if self._high:
            do.accumulate(self.low, self._high, left, right)
        else:
            do.assign(self.low, self.low + times(self._u, left, right))

    def add_products(self, factors: Iterable[tuple[Word, Word]]) -> None:
        for left, right in factors:
            self.add_product(left, right)

    def shift_down(self, bits: int) -> None:
        """By no more than the multiplier's bits."""
        if self._high:
            funnel = Operation("funnel", (self.low, self._high, bits))
            do.assign(self.low, funnel if bits < self._u.word else self._high)
        top = self._high or self.low
        do.assign(top, top.shifted_with_sign(min(bits, self._u.word - 1)))


class SignedDigits(Sum):
    """A sum that gives up digits as wide as the multiplier, each with a sign. The first must be 0.

    A double word has the top bit of its high half flipped. A step down is then a mere move, after
    which that bit rounds the next carry. On a narrow multiplier, a digit's upper bits are junk.
    """

    def __init__(self, u: Unit, name: str) -> None:
        super().__init__(u, name)
        self._half = 1 << multiplier_bits(u) - 1
        if self._high:
            do.assign(self._high, self._half)

    @property
    def digit(self) -> Expression:
        return self.low ^ self._half if self._high else self.low

    def step_down(self) -> None:
        if self._high:
            do.assign(self.low, self._high)
            do.assign(self._high, self._half)
        else:
            do.assign(self.low, (self.low + self._half).shifted_with_sign(multiplier_bits(self._u)))


def pieces(size: int) -> Iterator[slice]:
    """Cuts a string into words, and what is left into halves and quarters of one."""
    start, length = 0, do.word_bits() // 8
    while start < size:
        while start + length > size:
            length //= 2
        yield slice(start, start := start + length)


def bits_of(string: Place, offset: int, width: int) -> Word:
    """Of a little-endian string, with zeros beyond its end."""
    size, found = next(pieces(len(string))).stop, 0
    value: Word = 0
    while found < width and (bit := offset + found) < 8 * len(string):
        start = min(bit // 8, len(string) - size)
        value |= string.run(start, size).value >> bit - 8 * start << found
        found += 8 * (start + size) - bit
    return value & ones(width) if found > width and width < do.word_bits() else value


class Digit(NamedTuple):
    value: Expression  # no wider than `width`
    offset: int
    width: int


def write_digits(string: Place, digits: Sequence[Digit]) -> None:
    """Little-endian. Whatever lies beyond the string's end is lost."""
    for piece in pieces(len(string)):
        start, stop = 8 * piece.start, 8 * piece.stop
        word: Word = 0
        for value, offset, width in digits:
            if offset < stop and start < offset + width:
                word |= value >> start - offset if offset < start else value << offset - start
        do.store(string[piece], word)


def read_limbs(limbs: Place, string: Place, width: int) -> None:
    for at, limb in enumerate(limbs):
        do.store(limb, bits_of(string, at * width, width))


def write_limbs(string: Place, limbs: Place, width: int) -> None:
    write_digits(string, [Digit(limb.value, at * width, width) for at, limb in enumerate(limbs)])


def reverse(target: Place, source: Place, mask: Expression | None = None) -> None:
    """Turns a string round, and keeps those bits of each word that the mask has."""
    size = do.word_bits() // 8
    size = size if len(source) >= size else 1
    for start in range(0, len(source), size):
        start = min(start, len(source) - size)
        word: Expression = source.run(len(source) - size - start, size).value
        word = Operation("reverse", (word,)) if size > 1 else word
        do.store(target.run(start, size), word & mask if mask else word)
