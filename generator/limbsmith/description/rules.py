"""Checking that a rule computes its product, by expanding it exactly."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ..errors import InputError
from . import limits
from .model import Number, Rule, RuleKind, Step
from .step_parser import parse_steps
from .steps import evaluate, show

# The letters of the left and the right operand's blocks.
OPERANDS: dict[RuleKind, tuple[str, str]] = {
    "product": ("a", "b"),
    "square": ("a", "a"),
    "toeplitz": ("t", "v"),
}
_PRODUCTS = "products"


@dataclass(frozen=True)
class _Form:
    """A linear form in one operand's blocks, or a sum of their products, row by row."""

    side: str  # an operand's letter, or _PRODUCTS
    coefficients: list[int]


def make_rule(name: str, kind: RuleKind, ways: int, text: str) -> Rule:
    algebra = _Expansion(kind, ways)
    inputs = algebra.inputs()
    outputs = [f"c{index}" for index in range(ways if kind == "toeplitz" else 2 * ways - 1)]
    # The parser has put named constants in where they are used.
    steps = tuple(
        step
        for step in parse_steps(text, inputs)
        if step.target in outputs or not isinstance(step.value, Number)
    )
    values = evaluate(steps, inputs, algebra)
    for index, output in enumerate(outputs):
        wanted = algebra.output(index)
        hint = f"{output} must equal {algebra.describe(wanted)}."
        if output not in values:
            raise InputError(f"the output {output} is never assigned", hint=hint)
        if values[output] != wanted:
            cause = f"the output {output} is wrong: it equals {algebra.describe(values[output])}"
            raise InputError(cause, hint=hint)
    return Rule(name, kind, ways, steps, algebra.products)


class _Expansion:
    """The algebra of forms. It refuses any step that could not be run on blocks."""

    def __init__(self, kind: RuleKind, ways: int) -> None:
        self.products = 0
        self._kind = kind
        self._left, self._right = OPERANDS[kind]
        self._rows = 2 * ways - 1 if kind == "toeplitz" else ways
        self._columns = ways
        self._step: Step | None = None

    def inputs(self) -> dict[str, _Form]:
        return {
            f"{side}{block}": _Form(side, [int(index == block) for index in range(size)])
            for side, size in ((self._left, self._rows), (self._right, self._columns))
            for block in range(size)
        }

    def output(self, index: int) -> _Form:
        def belongs(left: int, right: int) -> bool:
            return left + right == index + (self._columns - 1 if self._kind == "toeplitz" else 0)

        return self._products([int(belongs(i, j)) for i, j in self._pairs()])

    def describe(self, form: _Form) -> str:
        if form.side == _PRODUCTS:
            names = [f"{self._left}{i}*{self._right}{j}" for i, j in self._pairs()]
        else:
            names = [f"{form.side}{index}" for index in range(len(form.coefficients))]
        terms = [
            f"{'-' if weight < 0 else '+'} {f'{abs(weight)}*' if abs(weight) > 1 else ''}{name}"
            for weight, name in zip(form.coefficients, names, strict=True)
            if weight
        ]
        return " ".join(terms[:16] + ["..."] * (len(terms) > 16)).removeprefix("+ ") or "0"

    def begin(self, step: Step) -> None:
        self._step = step

    def constant(self, value: int) -> _Form:
        if value:
            raise self._refuse("has a constant term", "A constant may only multiply or divide.")
        return _Form(_PRODUCTS, [0] * (self._rows * self._columns))

    def combine(self, terms: Sequence[tuple[int, _Form]]) -> _Form:
        first = terms[0][1]
        total = [0] * len(first.coefficients)
        for weight, form in terms:
            if form.side != first.side:
                hint = "A sum holds blocks of one operand, or else products."
                raise self._refuse(f"adds {form.side} to {first.side}", hint)
            self._check_size([weight])
            total = [old + weight * new for old, new in zip(total, form.coefficients, strict=True)]
        return _Form(first.side, self._check_size(total))

    def multiply(self, left: _Form, right: _Form) -> _Form:
        if left.side != self._left:
            left, right = right, left
        if (left.side, right.side) != (self._left, self._right):
            hint = f"Each product is a sum of {self._left}'s times a sum of {self._right}'s."
            raise self._refuse(f"multiplies {right.side} by {left.side}", hint)
        self.products += 1
        return self._products([x * y for x in left.coefficients for y in right.coefficients])

    def square(self, base: _Form) -> _Form:
        return self.multiply(base, base)

    def divide(self, dividend: _Form, divisor: int) -> _Form:
        self._check_size([divisor])
        if any(coefficient % divisor for coefficient in dividend.coefficients):
            hint = f"The dividend is {self.describe(dividend)}."
            raise self._refuse(f"divides by {divisor}, which is not exact", hint)
        return _Form(dividend.side, [value // divisor for value in dividend.coefficients])

    def _pairs(self) -> list[tuple[int, int]]:
        return [(i, j) for i in range(self._rows) for j in range(self._columns)]

    def _products(self, table: list[int]) -> _Form:
        if self._kind == "square":  # a1*a0 is a0*a1
            table = [
                0 if i > j else weight + (table[j * self._columns + i] if i < j else 0)
                for weight, (i, j) in zip(table, self._pairs(), strict=True)
            ]
        return _Form(_PRODUCTS, self._check_size(table))

    def _check_size(self, coefficients: list[int]) -> list[int]:
        if max(max(coefficients), -min(coefficients)) >> limits.RULE_COEFFICIENT_BITS:
            cause = f"has a coefficient past the limit of {limits.RULE_COEFFICIENT_BITS} bits"
            raise self._refuse(cause, "Use smaller constants.")
        return coefficients

    def _refuse(self, cause: str, hint: str) -> InputError:
        step = show(self._step)[:120] if self._step else ""
        return InputError(f"the step `{step}` {cause}", hint=hint)
