"""What a call does to its caller's arrays, given the forms that it leaves in its own parameters."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple, TypeGuard

from ..findings import Unproved
from .forms import Array, Field, Form, Piece, Term, Unknown, Value, columns, combined, form_of

_MOST_EXPANSIONS = 500_000
_NO_PRODUCT = "the result depends on a product of what is no Toeplitz matrix or no vector"


class View(NamedTuple):
    """An array, from some coefficient on."""

    array: Array
    start: int


class Name(NamedTuple):
    """What one call stored in an array. Its definition may use its own earlier places."""

    call: int
    definition: Array


class Algebra:
    def __init__(self, modulus: int) -> None:
        self.modulus = modulus

    def applied(self, piece: Piece, origin: int, views: Mapping[str, View]) -> Iterator[Piece]:
        """A piece of a parameter that starts at `origin` in its array, in the caller's terms."""
        start, stop, value = piece[0] + origin, piece[1] + origin, piece[2]
        if isinstance(value, Unknown):
            yield start, stop, Unknown(value.cause)
        elif isinstance(value, Field):
            for low, high, inner in self.applied((*piece[:2], value.form), origin, views):
                yield (
                    low,
                    high,
                    Field(inner, value.bits) if isinstance(inner, frozenset) and inner else inner,
                )
        else:
            linear, products = _sorted_out(value, self.modulus)
            product = self._products(start, stop, origin, products, views)
            sources = [(1, 0, [(start, stop, product)])]
            for (name, ahead), weight in linear:
                ahead += views[name].start - origin
                sources.append((weight, ahead, views[name].array.read(start + ahead, stop + ahead)))
            yield from self._summed(start, stop, sources)

    def _summed(
        self, start: int, stop: int, sources: Sequence[tuple[int, int, list[Piece]]]
    ) -> Iterator[Piece]:
        """Each source has a weight, how far ahead it is read, and its pieces there."""
        edges = {x[0] - ahead for _, ahead, pieces in sources for x in pieces}
        for low, high in pairwise(sorted({start, stop, *edges})):
            parts = (
                (weight, ahead, pieces[bisect_right(pieces, low + ahead, key=_start) - 1][2])
                for weight, ahead, pieces in sources
            )
            yield low, high, combined(tuple(parts), self.modulus)

    def _products(
        self,
        start: int,
        stop: int,
        origin: int,
        products: Sequence[Term],
        views: Mapping[str, View],
    ) -> Value:
        terms = []
        for matrix, ahead, vector, first, last, weight in products:
            (entries, t), (array, v) = views[matrix], views[vector]
            ahead += t + v - origin
            for low, high, factor in self.expanded(array.read(first + v, last + v)):
                if not factor:
                    continue
                found = entries.read(start + ahead - high + 1, stop + ahead - low)
                entry = found[0][2]
                if found[1:] or not is_linear(factor) or not is_linear(entry):
                    causes = (x.cause for x in (factor, entry) if isinstance(x, Unknown))
                    return Unknown(next(causes, _NO_PRODUCT))
                terms += [
                    ((x, ahead + d + e, y, column + e), sign * weight * own * other)
                    for (x, d), own in entry
                    for (y, e), other in factor
                    for column, sign in ((low, 1), (high, -1))
                ]
        return form_of(terms, self.modulus)

    def expanded(self, pieces: Sequence[Piece]) -> Iterator[Piece]:
        """Without names. The latest place of the latest goes first, as in a long division."""
        waiting = [*pieces]
        for _ in range(_MOST_EXPANSIONS):
            if not waiting:
                return
            start, stop, value = waiting.pop()
            if not is_linear(value) or not (
                named := [x for x in value if isinstance(x[0][0], Name)]
            ):
                yield start, stop, value
                continue
            (name, ahead), weight = latest = max(named, key=lambda x: (x[0][0].call, x[0][1]))
            rest = 1, 0, list[Piece]([(start, stop, value - {latest})])
            meant = weight, ahead, name.definition.read(start + ahead, stop + ahead)
            waiting += self._summed(start, stop, [rest, meant])
        raise Unproved("result", "the proof is too large")


def _start(piece: Piece) -> int:
    return piece[0]


def is_linear(value: Value) -> TypeGuard[Form]:
    return isinstance(value, frozenset) and all(len(term) == 2 for term, _ in value)


@lru_cache(maxsize=1 << 12)
def _sorted_out(form: Form, modulus: int) -> tuple[list[tuple[Term, int]], list[Term]]:
    """Its linear terms, and then each run of columns: x, d, y, the run's ends, and its weight."""
    steps: dict[Term, list[tuple[int, int]]] = {}
    for term, weight in (each for each in form if len(each[0]) > 2):
        steps.setdefault(term[:3], []).append((term[3], weight))
    runs = [(*key, *run) for key, each in steps.items() for run in columns(each, modulus)]
    return [each for each in form if len(each[0]) == 2], runs
