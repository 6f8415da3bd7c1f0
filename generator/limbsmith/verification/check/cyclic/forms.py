"""What a stretch of coefficients holds, as a function of their place p.

A form is a sum of terms with weights. The term (x, d) is x[p + d]. The term (x, d, y, k) is the sum
of x[p + d - j] * y[j] over all j from k on, so a sum over some columns is a difference of two.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

Term: TypeAlias = tuple[Any, ...]
Form: TypeAlias = frozenset[tuple[Term, int]]
ZERO: Form = frozenset()


class Unknown(NamedTuple):
    cause: str
    pending: object = None  # the call that has left it, if that may yet be worked out


class Field(NamedTuple):
    """Some bits of a form, moved to the bottom of the cell."""

    form: Form
    bits: range


Value: TypeAlias = Form | Unknown | Field
Piece: TypeAlias = tuple[int, int, Value]  # from a place, up to another
UNSET = Unknown("the result depends on a buffer that holds nothing yet")


def whole(name: Hashable) -> Form:
    return frozenset([((name, 0), 1)])


def form_of(terms: Iterable[tuple[Term, int]], modulus: int) -> Form:
    total: dict[Term, int] = {}
    for term, weight in terms:
        total[term] = total.get(term, 0) + weight
    return frozenset((term, weight % modulus) for term, weight in total.items() if weight % modulus)


@lru_cache(maxsize=1 << 12)
def combined(parts: tuple[tuple[int, int, Value], ...], modulus: int) -> Value:
    """Each part is a weight, how far ahead it is read, and a value."""
    terms = []
    for weight, ahead, value in parts:
        if isinstance(value, Unknown):
            return Unknown(value.cause)
        if isinstance(value, Field):
            return Unknown("the result depends on a cell that has been reduced")
        terms += [((x[0], x[1] + ahead, *x[2:]), weight * own) for x, own in value]
    return form_of(terms, modulus)


def columns(steps: Iterable[tuple[int, int]], modulus: int) -> Iterator[tuple[int, int, int]]:
    """From the k and the weight of each term: the runs of columns, with their weights."""
    start = total = 0
    for stop, weight in sorted(steps):
        if total and start < stop:
            yield start, stop, total
        start, total = stop, (total + weight) % modulus
    assert not total


class Array:
    def __init__(self, size: int, value: Value) -> None:
        self.size, self._starts, self._values = size, [0], [value]

    def copy(self) -> Array:
        other = Array(self.size, ZERO)
        other._starts, other._values = [*self._starts], [*self._values]
        return other

    def read(self, start: int, stop: int) -> list[Piece]:
        if not 0 <= start < stop <= self.size:
            return [(start, stop, Unknown("the result depends on what lies outside a buffer"))]
        first, last = bisect_right(self._starts, start) - 1, bisect_left(self._starts, stop)
        edges = [start, *self._starts[first + 1 : last], stop]
        return [*zip(edges, edges[1:], self._values[first:last], strict=False)]

    def write(self, start: int, stop: int, value: Value) -> None:
        """Equal neighbours become one piece."""
        starts, values = self._starts, self._values
        first, last = bisect_left(starts, start), bisect_right(starts, stop)
        pieces = [(start, value)] * (not first or values[first - 1] != value)
        pieces += [(stop, values[last - 1])] * (stop < self.size and values[last - 1] != value)
        starts[first:last], values[first:last] = [x for x, _ in pieces], [x for _, x in pieces]
