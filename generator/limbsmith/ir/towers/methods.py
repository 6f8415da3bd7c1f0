"""The rules of a tower's levels, and what they cost and leave to divide by."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache
from math import gcd, lcm, prod

from ...description.model import Decomposition, Rule, Step
from ...description.steps import evaluate
from ...maths.towers import Fields
from .algebra import Algebra
from .circuit import Block, Circuit, Input, denominator, is_wide


class Methods:
    """How each level multiplies and squares, from level 1 up."""

    def __init__(
        self,
        fields: Fields,
        rules: Mapping[str, Rule],
        trees: Sequence[tuple[Decomposition, Decomposition]],
    ) -> None:
        self.fields, self.rules, self.trees = fields, rules, trees
        self.product = cache(self._product)

    def _product(self, level: int, is_square: bool) -> Circuit:
        """One level's rule. Its outputs are wide, and its own products are of the level below."""
        algebra, size = Algebra(self), self.fields.degree(level)
        inputs = [[Input(side, at) for at in range(size)] for side in range(2 - is_square)]
        blocks: list[Block] = [[{x: 1} for x in each] for each in inputs]
        return Circuit(inputs, [algebra.by_rule(blocks[0], blocks[-1])])

    def unit(self, level: int, is_square: bool) -> int:
        """What that has left to divide by."""
        return denominator(self.product(level, is_square).outputs[0]) if level else 1

    @property
    def divisor(self) -> int:
        """A multiple of every unit, whichever products turn out to be squares or zero."""
        return prod(lcm(*(_Divisors(self.rules).of(x) for x in pair)) for pair in self.trees)

    def base_products(self, circuit: Circuit) -> int:
        kinds = ((x.level, x.is_square) for x in circuit.products)
        return sum(self.base_products(self.product(*x)) if x[0] else 1 for x in kinds)

    def reductions(self, circuit: Circuit, *, outputs: bool = True) -> int:
        inner = (self.product(x.level, x.is_square) for x in circuit.products if x.level)
        own = circuit.reductions - (not outputs) * sum(map(is_wide, circuit.outputs[0]))
        return own + sum(self.reductions(each, outputs=False) for each in inner)


class _Divisors:
    """The algebra of a rule's steps in which a value is what it has left to divide by."""

    def __init__(self, rules: Mapping[str, Rule], below: int = 1) -> None:
        self._rules, self._below = rules, below

    def of(self, tree: Decomposition) -> int:
        if not (rule := self._rules.get(tree.name)):
            return 1
        inputs = {f"{side}{at}": 1 for side in "ab" for at in range(rule.ways)}
        own = _Divisors(self._rules, lcm(*map(self.of, tree.children)))
        values = evaluate(rule.steps, inputs, own)
        return lcm(*(values[f"c{at}"] for at in range(2 * rule.ways - 1)))

    def begin(self, step: Step) -> None:
        pass

    def constant(self, value: int) -> int:
        return 1

    def combine(self, terms: Sequence[tuple[int, int]]) -> int:
        return lcm(*(divisor // gcd(divisor, weight) for weight, divisor in terms))

    def multiply(self, left: int, right: int) -> int:
        return left * right * self._below

    def square(self, base: int) -> int:
        return self.multiply(base, base)

    def divide(self, dividend: int, divisor: int) -> int:
        return dividend * divisor
