"""Printing steps, and running them over any algebra."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Generic, Protocol, TypeVar

from .model import Expression, Name, Number, Product, Quotient, Square, Step, Sum

T = TypeVar("T")


class Algebra(Protocol[T]):
    """What steps compute on: polynomials, blocks of limbs or field elements."""

    def begin(self, step: Step, /) -> None:
        """Called before each step."""

    def constant(self, value: int, /) -> T:
        """A constant that stands alone or in a sum. The only one in a checked rule is 0."""

    def combine(self, terms: Sequence[tuple[int, T]], /) -> T:
        """A sum with integer weights. Multiplication by a constant comes here too."""

    def multiply(self, left: T, right: T, /) -> T: ...

    def square(self, base: T, /) -> T: ...

    def divide(self, dividend: T, divisor: int, /) -> T: ...


def evaluate(steps: Iterable[Step], inputs: Mapping[str, T], algebra: Algebra[T]) -> dict[str, T]:
    """The last value of every name. Operands are computed from left to right, step by step."""
    evaluator = _Evaluator(dict(inputs), algebra)
    for step in steps:
        algebra.begin(step)
        evaluator.values[step.target] = evaluator.value(step.value)
    return evaluator.values


class _Evaluator(Generic[T]):
    """Relies on the parser, which has folded every constant sub-expression into a `Number`."""

    def __init__(self, values: dict[str, T], algebra: Algebra[T]) -> None:
        self.values = values
        self._algebra = algebra

    def value(self, expression: Expression) -> T:
        weight, value = self._weighted(expression)
        return value if weight == 1 else self._algebra.combine([(weight, value)])

    def _weighted(self, expression: Expression) -> tuple[int, T]:
        """Leaves a constant factor apart, so that it can join the enclosing sum."""
        match expression:
            case Name(name):
                return 1, self.values[name]
            case Number(number):
                return 1, self._algebra.constant(number)
            case Product(Number(factor), other) | Product(other, Number(factor)):
                weight, value = self._weighted(other)
                return factor * weight, value
            case Product(left, right):
                return 1, self._algebra.multiply(self.value(left), self.value(right))
            case Square(base):
                return 1, self._algebra.square(self.value(base))
            case Quotient(dividend, divisor):
                return 1, self._algebra.divide(self.value(dividend), divisor)
            case Sum(terms):
                parts = [(sign, *self._weighted(term)) for sign, term in terms if term != Number(0)]
                return 1, self._algebra.combine([(s * weight, part) for s, weight, part in parts])


def operands(expression: Expression) -> tuple[Expression, ...]:
    match expression:
        case Sum(terms):
            return tuple(term for _, term in terms)
        case Product(left, right):
            return left, right
        case Square(operand) | Quotient(operand, _):
            return (operand,)
        case _:
            return ()


def show(item: Step | Expression) -> str:
    """Canonical text. It is made from the tree alone, so it cannot end a comment."""
    match item:
        case Step(target, value):
            return f"{target} = {show(value)}"
        case Name(name):
            return name
        case Number(number):
            return _show_number(number)
        case Sum(terms):
            text = " ".join(f"{'-' if s < 0 else '+'} {_operand(term, Sum)}" for s, term in terms)
            return text[2:] if terms[0][0] > 0 else f"-{text[2:]}"
        case Product(left, right):
            return f"{_operand(left, Sum)} * {_operand(right, Sum, Product, Quotient)}"
        case Square(base):
            return f"{_operand(base, Sum, Product, Quotient, Square)}^2"
        case Quotient(dividend, divisor):
            return f"{_operand(dividend, Sum)} / {_show_number(divisor)}"


def _show_number(number: int) -> str:
    return str(number) if number.bit_length() <= 64 else hex(number)


def _operand(expression: Expression, *bracketed: type) -> str:
    negative = isinstance(expression, Number) and expression.value < 0
    text = show(expression)
    return f"({text})" if negative or isinstance(expression, bracketed) else text
