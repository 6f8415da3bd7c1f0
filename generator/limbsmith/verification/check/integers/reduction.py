"""Decides whether a polynomial vanishes, by replacing its newest variable with that one's rule.

A rule mentions only older variables. So a variable that has no rule, and is still there when its
turn comes, is there for good. In a wrong kernel it is most often the carry that was lost.
"""

from __future__ import annotations

from heapq import heappop, heappush
from math import gcd

from ..certificate import MOST_BITS, misfit
from ..findings import Unproved
from .ledger import Ledger
from .polynomial import Monomial, Polynomial, Rule, Variable, combine

_HIGHEST_DEGREE = 16  # a product has two factors, and perhaps some signs
_MOST_FACTORS = 6  # other than bits. A false claim would go on opening products inside products.


def multiples(ledger: Ledger, polynomial: Polynomial, modulus: int) -> Polynomial:
    """Shows that it is a multiple of the modulus, or zero if that is 0.

    Gives the same value, times some positive number, in terms that are each such a multiple.
    """
    reduction = _Reduction(ledger, polynomial, modulus)
    left = reduction.run()
    if left is None and not reduction.terms:
        return reduction.multiples
    site = None if left is None else ledger.graph.nodes[left // MOST_BITS].site
    cause = "a carry or some upper bits may be lost here, or a word may be wrong"
    raise Unproved("result", cause, str(site or ""))


def note_zero(ledger: Ledger, polynomial: Polynomial) -> None:
    """Solves an equation that the caller has shown for its newest variable that has no rule."""
    reduction = _Reduction(ledger, polynomial, 0)
    if (left := reduction.run()) is None:
        return
    rest = {monomial: k for monomial, k in reduction.terms.items() if k}
    factor = rest.pop((left,), 0)
    if factor and not any(left in monomial for monomial in rest):
        common = gcd(factor, *rest.values()) * (1 if factor > 0 else -1)
        ledger.set_rule(left, Rule({x: -k // common for x, k in rest.items()}, factor // common))
        ledger.solved.add(left)


class _Reduction:
    """`terms` and `multiples` always add up to `scale` times what it started with."""

    def __init__(
        self,
        ledger: Ledger,
        polynomial: Polynomial,
        modulus: int,
        *,
        outer: int = 0,
        opens_products: bool = True,
    ) -> None:
        """The polynomial is what multiplies `outer` factors, in the claim that it comes from."""
        self._outer = outer
        self._opens_products = opens_products
        self.terms: Polynomial = {}
        self.multiples: Polynomial = {}
        self.scale = 1
        self._ledger = ledger
        self._modulus = modulus
        self._queue: list[int] = []
        self._waiting: dict[Variable, list[Monomial]] = {}  # by their newest variable
        self._add(polynomial, (), 1)

    def vanishes(self) -> bool:
        return self.run() is None and not self.terms

    def run(self) -> Variable | None:
        """Gives the variable that stops it, if one does."""
        terms = self.terms
        while self._queue:
            newest = -heappop(self._queue)
            monomials = [x for x in self._waiting.pop(newest) if self._is_left(x)]
            if not monomials:
                continue
            rule = self._ledger.rule(newest)
            if rule is None and self._ledger.known_range(newest) == (0, 0):
                rule = Rule({})
            if rule is None or not (self._opens_products or self._is_linear(rule)):
                if self._cancels(newest, monomials, opens_products=self._opens_products):
                    continue
                return newest
            # A solved rule leads back through earlier steps, and a factor has no need of those.
            is_factor = newest in self._ledger.solved and len(monomials) > 1
            if is_factor and self._cancels(newest, monomials, opens_products=False):
                continue
            for monomial in monomials:
                if rule.divisor > 1:
                    self._make_divisible(monomial, rule.divisor)
                self._add(rule.polynomial, monomial[:-1], terms.pop(monomial) // rule.divisor)
        if () in terms:
            self._is_left(())
        return None

    def _is_linear(self, rule: Rule) -> bool:
        return all(self._factors(x) < 2 for x in rule.polynomial if x[1:])

    def _factors(self, monomial: Monomial) -> int:
        """Bits do not count, since they only choose a sign or a term."""
        return len(monomial) - sum(map(self._ledger.is_bit, monomial))

    def _cancels(
        self, newest: Variable, monomials: list[Monomial], *, opens_products: bool
    ) -> bool:
        """Whether what multiplies a variable vanishes. If so, those terms are taken out."""
        is_bit = self._ledger.is_bit(newest)  # and so its own square
        rests = ((x, x[: x.index(newest) if is_bit else -1]) for x in monomials)
        cofactor = combine((self.terms[monomial], {rest: 1}) for monomial, rest in rests)
        outer = self._outer + (not is_bit)
        inner = _Reduction(
            self._ledger, cofactor, self._modulus, outer=outer, opens_products=opens_products
        )
        if not inner.vanishes():
            return False
        for monomial in monomials:
            del self.terms[monomial]
        self._scale_up(inner.scale)
        for monomial, multiple in inner.multiples.items():
            self._set_aside((*monomial, newest), multiple)
        return True

    def _add(self, polynomial: Polynomial, cofactor: Monomial, factor: int) -> None:
        terms, waiting, most = self.terms, self._waiting, _MOST_FACTORS - self._outer
        for monomial, coefficient in polynomial.items():
            if cofactor:
                monomial = tuple(sorted(cofactor + monomial))
            if len(monomial) > most and (
                len(monomial) > _HIGHEST_DEGREE or self._factors(monomial) > most
            ):
                raise misfit("a polynomial's degree is too high")
            if monomial in terms:
                terms[monomial] += factor * coefficient
                continue
            terms[monomial] = factor * coefficient
            if monomial and monomial[-1] in waiting:
                waiting[monomial[-1]].append(monomial)
            elif monomial:
                waiting[monomial[-1]] = [monomial]
                heappush(self._queue, -monomial[-1])

    def _is_left(self, monomial: Monomial) -> bool:
        """If not, it is taken out of `terms`."""
        coefficient = self.terms[monomial]
        if coefficient % self._modulus if self._modulus else coefficient:
            return True
        self._set_aside(monomial, self.terms.pop(monomial))
        return False

    def _set_aside(self, monomial: Monomial, multiple: int) -> None:
        if multiple:
            self.multiples[monomial] = self.multiples.get(monomial, 0) + multiple

    def _make_divisible(self, monomial: Monomial, divisor: int) -> None:
        coefficient, modulus = self.terms[monomial], self._modulus
        if coefficient % divisor == 0:
            return
        if modulus and gcd(divisor, modulus) == 1:
            self.terms[monomial] = coefficient * pow(divisor, -1, modulus) % modulus * divisor
            self._set_aside(monomial, coefficient - self.terms[monomial])
            return
        self._scale_up(divisor // gcd(divisor, coefficient))

    def _scale_up(self, factor: int) -> None:
        self.scale, self._modulus = self.scale * factor, self._modulus * factor
        for polynomial in (self.terms, self.multiples) if factor > 1 else ():
            for each in polynomial:
                polynomial[each] *= factor
