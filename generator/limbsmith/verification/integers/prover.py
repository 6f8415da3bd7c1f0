"""The claims that can be shown of words as integers."""

from __future__ import annotations

from collections.abc import Sequence
from random import Random

from .. import testing
from ..findings import Unproved
from ..formulas import Expression, Input, Product, in_order
from ..specification import Limb, Number
from ..words.demand import EXACT
from ..words.node import Node, Word
from .identity import Identities
from .numbers import Numbers
from .polynomial import (
    Form,
    Rule,
    Variable,
    combine,
    constant,
    of,
    plain_range,
    sample,
    subtract,
)
from .ranges import Ranges
from .splitting import Splitter
from .translation import Translation
from .vanishing import settle
from .variables import Variables, narrow

FULL_EFFORT = 3000


class IntegerProver:
    def __init__(
        self,
        inputs: Sequence[Number],
        outputs: Sequence[Number],
        modulus: int = 0,
        effort: int = FULL_EFFORT,
        thorough: bool = False,
    ) -> None:
        self._modulus = modulus
        self._variables = Variables()
        self._ranges = Ranges(self._variables, effort, thorough=thorough)
        numbers = Numbers(self._variables, self._ranges, modulus)
        self._splitter = Splitter(self._variables, self._ranges, numbers)
        self._given: dict[Node, Form] = {}
        chance = Random(1)
        self._inputs = [self._input(number, chance) for number in inputs]
        roots: list[tuple[Word, int]] = [
            (limb.word, limb.width if limb.low < 0 else EXACT)
            for number in outputs
            for limb in number.limbs
        ]
        self._words = Translation(
            self._variables, self._ranges, self._splitter, numbers, self._given, roots
        )
        self._limbs = {limb: self._output(limb) for number in outputs for limb in number.limbs}

    def _input(self, number: Number, chance: Random) -> Form:
        variables, terms = self._variables, []
        for limb, value in zip(number.limbs, testing.draw(number, chance), strict=True):
            if isinstance(limb.word, Node):
                variable = variables.new(limb.low, limb.high, value)
                variables.by_sample.setdefault(value, variable)
                self._given[limb.word] = of(variable)
                terms.append((limb.weight, variable))
        total = combine((weight, of(variable)) for weight, variable in terms)
        if total and (number.least is not None or number.below is not None):
            self._limit(number, total, *max(terms))
        return total

    def _limit(self, number: Number, total: Form, weight: int, top: Variable) -> None:
        """The whole value gets a variable with those limits, and the top limb is what it leaves."""
        low, high = plain_range(total)
        low = low if number.least is None else max(low, number.least)
        high = high if number.below is None else min(high, number.below - 1)
        whole = self._variables.new(low, high, sample(total))
        rest = subtract(of(whole), subtract(total, of(top), weight))
        low, high = plain_range(rest)
        narrow(top, (-(-low // weight), high // weight))
        top.rewrite, top.is_landmark = Rule(rest, weight), True

    def _output(self, limb: Limb) -> Form:
        self._variables.site = testing.site_of(limb.word)
        if limb.low < 0:
            return self._splitter.signed(self._words.form(limb.word, limb.width), limb.width)
        return self._words.form(limb.word)

    def _value(self, number: Number) -> Form:
        return combine((limb.weight, self._limbs[limb]) for limb in number.limbs)

    def _is_within(self, form: Form, least: int, most: int) -> bool:
        low, high = self._ranges.bound(form, lambda low, high: least <= low and high <= most)
        return least <= low and high <= most

    def show_bounded(self, number: Number) -> None:
        if number.below is not None:
            value = self._value(number)
            if not self._is_within(value, plain_range(value)[0], number.below - 1):
                cause = f"{number.name} is not shown to be below {number.below:#x}"
                raise Unproved("bounds", cause, testing.site_of(number.limbs[-1].word))
        # A limit on the whole also limits each limb, given how small the others can be.
        least = sum(limb.weight * plain_range(self._limbs[limb])[0] for limb in number.limbs)
        for limb in number.limbs:
            form = self._limbs[limb]
            low, high = plain_range(form)
            if number.below is not None and limb.weight:
                high = min(high, low + (number.below - 1 - least) // limb.weight)
            if not self._is_within(self._variables.within(form, (low, high)), limb.low, limb.high):
                cause = f"{limb.name} is not shown to be within its bounds"
                raise Unproved("bounds", cause, testing.site_of(limb.word))

    def show_copied(self, number: Number, source: Number) -> None:
        by_weight = [sorted(each.limbs, key=lambda limb: -limb.weight) for each in (number, source)]
        weights = [[limb.weight for limb in limbs if limb.weight] for limbs in by_weight]
        if weights[0] != weights[1]:
            raise Unproved("result", f"{number.name} and {source.name} have different limbs")
        for limb, other in zip(*by_weight, strict=False):
            given = self._given[other.word] if isinstance(other.word, Node) else {}
            if not self._is_within(subtract(self._limbs[limb], given), 0, 0):
                cause = f"{limb.name} is not shown to be {other.name} when it should"
                raise Unproved("result", cause, testing.site_of(limb.word))
        self.show_bounded(number)

    def show_congruent(self, number: Number, expected: Expression) -> None:
        if self._modulus:
            settle(self._words.unread, self._modulus, 20 * self._ranges.budget)
        self._variables.site = None
        identities = Identities(
            self._variables, self._ranges, self._splitter.overflows, self._modulus
        )
        wholes = [identities.whole(value) for value in self._inputs]
        forms: dict[Expression, Form] = {}
        for part in in_order([expected]):
            if isinstance(part, Input):
                forms[part] = wholes[part.index]
            elif isinstance(part, Product):
                forms[part] = identities.product(forms[part.left], forms[part.right])
            else:
                terms = ((factor, forms[term]) for factor, term in part.terms)
                forms[part] = combine([*terms, (1, constant(part.constant))])
        if rest := identities.residue(self._value(number), forms[expected]):
            raise self._blame(number, {variable for monomial in rest for variable in monomial})

    def _blame(self, number: Number, left: set[Variable]) -> Unproved:
        cause = f"{number.name} is not shown to be right"
        if lost := [each for each in self._splitter.suspects if each in left]:
            # A faulty step can make later ones overflow too.
            cause += ": a carry or some upper bits may be lost here"
            return Unproved("result", cause, str(min(lost).site or ""))
        computed = [each for each in left if each.site]
        return Unproved("result", cause, str(min(computed).site) if computed else "")
