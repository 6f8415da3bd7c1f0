"""A tower of finite fields, on public values."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import prod

# The coefficients over the prime field, lowest power first. Their number tells the level.
Element = tuple[int, ...]


@dataclass(frozen=True)
class Fields:
    """Level 0 is the prime field. At each further one, X^d is the sum of `tail[i]` * X^i."""

    prime: int
    tails: tuple[tuple[Element, ...], ...] = ()

    def extended(self, tail: Sequence[Element]) -> Fields:
        return Fields(self.prime, (*self.tails, tuple(tail)))

    @property
    def top(self) -> int:
        return len(self.tails)

    def degree(self, level: int) -> int:
        """Over the prime field."""
        return prod(map(len, self.tails[:level]))

    def level_of(self, element: Sequence[object]) -> int:
        return next(x for x in range(self.top + 1) if self.degree(x) == len(element))

    def basis(self, level: int, index: int) -> Element:
        return tuple(int(at == index) for at in range(self.degree(level)))

    def variable(self, level: int) -> Element:
        return self.basis(level, self.degree(level - 1))

    def embedded(self, a: Element, level: int) -> Element:
        return a + (0,) * (self.degree(level) - len(a))

    def add(self, a: Element, b: Element, weight: int = 1) -> Element:
        return tuple((x + weight * y) % self.prime for x, y in zip(a, b, strict=True))

    def multiply(self, a: Element, b: Element) -> Element:
        """Of one level."""
        if len(a) == 1:
            return (a[0] * b[0] % self.prime,)
        if not any(a) or not any(b):
            return (0,) * len(a)
        tail = self.tails[self.level_of(a) - 1]
        size, degree = len(tail[0]), len(tail)
        columns = [(0,) * size] * (2 * degree - 1)
        for i in range(degree):
            for j in range(degree):
                term = self.multiply(a[i * size : (i + 1) * size], b[j * size : (j + 1) * size])
                columns[i + j] = self.add(columns[i + j], term)
        while len(columns) > degree:
            top = columns.pop()
            for at, factor in enumerate(tail, len(columns) - degree):
                columns[at] = self.add(columns[at], self.multiply(top, factor))
        return sum(columns, ())

    def power(self, a: Element, exponent: int) -> Element:
        result = self.basis(self.level_of(a), 0)
        for bit in format(exponent, "b"):
            result = self.multiply(result, result)
            result = self.multiply(result, a) if bit == "1" else result
        return result

    def times(self, a: Element) -> list[Element]:
        """Multiplication by a, as the image of each element of the basis."""
        level = self.level_of(a)
        return [self.multiply(a, self.basis(level, at)) for at in range(len(a))]

    def frobenius(self, level: int) -> list[Element]:
        """The p-th power, in the same form."""
        return _frobenius(Fields(self.prime, self.tails[:level]))

    def is_field(self) -> bool:
        """Berlekamp's test: the p-th power sends nothing to 0, and fixes only the prime field."""
        images = self.frobenius(self.top)
        moved = [self.add(x, self.basis(self.top, at), -1) for at, x in enumerate(images)]
        return (self._rank(images), self._rank(moved)) == (len(images), len(images) - 1)

    def _rank(self, rows: Sequence[Element]) -> int:
        pivots: dict[int, Element] = {}
        for row in rows:
            for at, pivot in pivots.items():
                row = self.add(row, pivot, -row[at]) if row[at] else row
            if any(row):
                at = next(at for at, x in enumerate(row) if x)
                pivots[at] = self.add((0,) * len(row), row, pow(row[at], -1, self.prime))
        return len(pivots)


@lru_cache(maxsize=32)
def _frobenius(fields: Fields) -> list[Element]:
    if not (top := fields.top):
        return [(1,)]
    below = [fields.embedded(x, top) for x in fields.frobenius(top - 1)]
    image, images = fields.power(fields.variable(top), fields.prime), [*below]
    while len(images) < fields.degree(top):
        images.append(fields.multiply(images[-len(below)], image))
    return images
