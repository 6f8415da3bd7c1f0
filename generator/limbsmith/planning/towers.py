"""Chooses the rules that a tower's description leaves open, a level at a time from the bottom."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

from ..codegen.backend import Backend
from ..description.model import Decomposition, Description, Rule, Tower
from ..description.tower import COMPLEX, SCHOOLBOOK, divisor_without_inverse
from ..ir.towers.circuit import Circuit, Form, Reduced, combined, denominator
from ..ir.towers.methods import Methods


class Prices(NamedTuple):
    """In any unit, for one value of the prime field."""

    product: float
    square: float
    reduction: float
    wide_term: float
    narrow_term: float
    lowest_terms: float = 1.0  # the share of those that the lowest level pays, below another

    @staticmethod
    def in_words(words: int) -> Prices:
        product = 1.6 * words**2 + 8
        return Prices(product, 0.8 * product, product + 5 * words, 1.5 * words + 1, 1.1 * words)

    @staticmethod
    def in_lanes(limbs: int) -> Prices:
        """A square shares its vector with products.

        A term also needs shuffling, unless it is of the lowest level and stays in its lane.
        """
        product = 2 * limbs**2 + 4 * limbs
        return Prices(product, product, product + 4 * limbs, 4 * limbs, 2 * limbs, 0.25)


def methods_for(description: Description, backend: Backend) -> Methods:
    """A host fixes the scale of its elements, which rules that divide would have to restore."""
    tower, rules = description.tower, description.rules
    assert tower
    prices = Prices.in_words(-(-description.bits // backend.word))
    if backend.lanes > 1 and backend.unit:
        prices = Prices.in_lanes(-(-description.bits // (backend.unit.multiplier - 2)))
    trees: list[tuple[Decomposition, Decomposition]] = []
    for level, given in enumerate(tower.levels, 1):

        def rank(tree: Decomposition, is_square: bool, level: int = level) -> tuple[bool, float]:
            methods = Methods(tower.fields, rules, (*trees, (tree, tree)))
            circuit = methods.product(level, is_square)
            divides = bool(description.host) and methods.unit(level, is_square) > 1
            return divides, price(methods, circuit, prices)

        mul, sqr = (
            tree
            or min(candidates(tower, rules, level, is_square), key=lambda x: rank(x, is_square))
            for is_square, tree in ((False, given.mul), (True, given.sqr))
        )
        trees.append((mul, sqr))
    return Methods(tower.fields, rules, tuple(trees))


def candidates(
    tower: Tower, rules: Mapping[str, Rule], level: int, is_square: bool
) -> Iterator[Decomposition]:
    tail, kinds = tower.fields.tails[level - 1], ("product", "square")[: 1 + is_square]
    able = [
        rule
        for rule in rules.values()
        if rule.kind in kinds and not divisor_without_inverse(rule, tower.fields.prime)
    ]
    yield Decomposition(SCHOOLBOOK)
    if is_square and len(tail) == 2 and not any(tail[1]) and COMPLEX not in rules:
        yield Decomposition(COMPLEX)
    for rule in (rule for rule in able if rule.ways <= len(tail)):
        size = -(-len(tail) // rule.ways)
        if (rule.ways - 1) * size < len(tail):
            yield Decomposition(rule.name)
            children = (x.name for x in able if x.ways == size and x.kind == "product")
            yield from (Decomposition(rule.name, (Decomposition(x),)) for x in children)


def price(methods: Methods, circuit: Circuit, prices: Prices) -> float:
    """Without the reduction of its outputs."""

    def terms(form: Form) -> int:
        """A sum of one plain term costs nothing, and a weight about as much as a term."""
        scalings = len({abs(weight) for weight in form.values()} - {1})
        return len(form) - (len(form) == 1) + scalings

    @cache
    def of_product(level: int, is_square: bool) -> float:
        if level:
            share = prices.lowest_terms if level == 1 else 1
            return of_circuit(methods.product(level, is_square), share)
        return prices.square if is_square else prices.product

    def of_circuit(circuit: Circuit, share: float = 1) -> float:
        products, (outputs, *_) = circuit.products, circuit.outputs
        operands = {frozenset(form.items()) for x in products for form in (*x.left, *x.right)}
        unit = denominator(outputs)
        return (
            sum(of_product(x.level, x.is_square) for x in products)
            + share * prices.narrow_term * sum(terms(dict(form)) for form in operands)
            + share * prices.wide_term * sum(terms(combined([(unit, form)])) for form in outputs)
            + prices.reduction * sum(isinstance(x, Reduced) for x in circuit.atoms)
        )

    return of_circuit(circuit)
