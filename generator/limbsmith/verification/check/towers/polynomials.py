"""Polynomials of degree two at most, modulo the prime."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import count
from typing import TypeAlias

Monomial: TypeAlias = tuple[int, ...]  # symbols, in order
Polynomial: TypeAlias = dict[Monomial, int]


class Polynomials:
    """A factor's products get symbols first, so a long formula is never multiplied out.

    Those symbols stand for independent sums of products. So equal factors get equal forms, however
    their sums were put together.
    """

    def __init__(self, modulus: int) -> None:
        self.modulus, self._symbols = modulus, count()
        self._named: dict[Monomial, Polynomial] = {}  # a sum minus its symbol, by its leading term
        self._inverses: dict[object, Polynomial] = {}

    def symbol(self) -> Polynomial:
        return {(next(self._symbols),): 1}

    def combine(self, terms: Iterable[tuple[int, Polynomial]]) -> Polynomial:
        total = Polynomial()
        for factor, polynomial in terms:
            for monomial, k in polynomial.items():
                total[monomial] = total.get(monomial, 0) + factor * k
        return {x: rest for x, k in total.items() if (rest := k % self.modulus)}

    def multiply(self, left: Polynomial, right: Polynomial) -> Polynomial:
        for x, y in ((left, right), (right, left)):
            if not any(x):
                return self.combine([(x.get((), 0), y)])
        left, right = self.linear(left), self.linear(right)
        return self.combine(
            (j, {(*sorted(x + y),): k for y, k in right.items()}) for x, j in left.items()
        )

    def linear(self, polynomial: Polynomial) -> Polynomial:
        while products := {x: k for x, k in polynomial.items() if x[1:]}:
            lead = max(products)
            if lead not in self._named:
                unit = pow(products[lead], -1, self.modulus)
                self._named[lead] = self.combine([(unit, products), (-1, self.symbol())])
            polynomial = self.combine([(1, polynomial), (-products[lead], self._named[lead])])
        return polynomial

    def inverse(self, polynomial: Polynomial) -> Polynomial:
        return self._inverses.setdefault(frozenset(self.linear(polynomial).items()), self.symbol())

    def monic(self, polynomial: Polynomial) -> frozenset[object]:
        """Equal for two that differ by a unit."""
        linear = self.linear(polynomial)
        unit = pow(linear[max(linear)], -1, self.modulus) if linear else 0
        return frozenset(self.combine([(unit, linear)]).items())
