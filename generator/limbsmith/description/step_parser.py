"""The parser for the steps of rules and formulas. It folds constants as it goes."""

from __future__ import annotations

import re
from collections.abc import Iterable

from ..errors import InputError
from . import limits
from .model import Expression, Name, Number, Product, Quotient, Square, Step, Sum
from .names import check_spelling, unknown
from .steps import operands
from .tokens import END, Tokens, check_size, literal, plain, power, too_deep

_HINT = "A step is `name = expression`, with + - *, ^2, integers and division by an integer."


def parse_steps(text: str, inputs: Iterable[str], *, indexed: bool = False) -> tuple[Step, ...]:
    """One step a line, or several between semicolons. Every name must be defined before use.

    If `indexed`, a coefficient such as `a[1][0]` counts as a name.
    """
    tokens = Tokens(plain(re.sub("#.*", "", text)), keep_newlines=True)
    parser = _Parser(tokens, inputs, indexed=indexed)
    steps = []
    try:
        while tokens.peek() != END:
            if not tokens.accept("\n", ";"):
                steps.append(parser.step())
    except InputError as error:
        raise InputError(f"line {tokens.line()}: {error.cause}", hint=error.hint) from None
    return tuple(steps)


class _Parser:
    def __init__(self, tokens: Tokens, inputs: Iterable[str], *, indexed: bool) -> None:
        self._tokens, self._indexed = tokens, indexed
        self._scope: dict[str, Name | Number] = {name: Name(name) for name in inputs}

    def step(self) -> Step:
        target = check_spelling(self._tokens.take(), "")
        self._tokens.expect("=", _HINT)
        value = self._sum()
        if self._tokens.peek() not in ("\n", ";", END):
            raise self._tokens.unexpected("an operator or the end of the line", _HINT)
        _check_depth(value)
        self._scope[target] = value if isinstance(value, Number) else Name(target)
        return Step(target, value)

    def _skip_newlines(self) -> None:
        while self._tokens.accept("\n"):
            pass

    def _operator(self, *choices: str) -> str | None:
        if self._tokens.depth:  # inside brackets, a step runs on over lines
            self._skip_newlines()
        return self._tokens.accept(*choices)

    def _sum(self) -> Expression:
        terms = [(-1 if self._operator("+", "-") == "-" else 1, self._product())]
        while sign := self._operator("+", "-"):
            terms.append((-1 if sign == "-" else 1, self._product()))
        constants = [sign * term.value for sign, term in terms if isinstance(term, Number)]
        if len(constants) == len(terms):
            return Number(check_size(sum(constants)))
        return terms[0][1] if len(terms) == 1 and terms[0][0] == 1 else Sum(tuple(terms))

    def _product(self) -> Expression:
        value = self._power()
        while operator := self._operator("*", "/"):
            right = self._power()
            if operator == "/":
                value = _divide(value, right)
            elif isinstance(value, Number) and isinstance(right, Number):
                value = Number(check_size(value.value * right.value))
            else:
                value = Product(value, right)
        return value

    def _power(self) -> Expression:
        base = self._atom()
        if not self._operator("^"):
            return base
        with self._tokens.nested():
            exponent = self._atom()
        if isinstance(base, Number) and isinstance(exponent, Number):
            return Number(power(base.value, exponent.value))
        if exponent != Number(2):
            raise InputError("the only power of a variable is ^2", hint="Write a^3 as a^2 * a.")
        return Square(base)

    def _atom(self) -> Expression:
        tokens = self._tokens
        self._skip_newlines()
        if tokens.accept("("):
            with tokens.nested():
                value = self._sum()
            tokens.expect(")", _HINT)
            return value
        if tokens.accept("-"):
            with tokens.nested():
                value = self._atom()
            if tokens.peek() == "^":
                raise InputError("a sign before a power is ambiguous here", hint="Add brackets.")
            return Number(-value.value) if isinstance(value, Number) else Sum(((-1, value),))
        if tokens.peek()[:1].isdigit():
            return Number(literal(tokens.take()))
        if not tokens.peek().isidentifier():
            raise tokens.unexpected("a name, a number or a bracket", _HINT)
        name = tokens.take()
        if name not in self._scope:
            raise unknown("name", name, self._scope)
        value = self._scope[name]
        while self._indexed and isinstance(value, Name) and tokens.accept("["):
            if not tokens.peek().isdecimal():
                raise tokens.unexpected(
                    "the number of a coefficient", "Write a[0], a[1] and so on."
                )
            value = Name(f"{value.name}[{min(literal(tokens.take()), limits.TOWER_DEGREE)}]")
            tokens.expect("]", _HINT)
        return value


def _divide(dividend: Expression, divisor: Expression) -> Expression:
    if not isinstance(divisor, Number) or divisor.value <= 0:
        raise InputError("a divisor must be a positive integer constant", hint=_HINT)
    if isinstance(dividend, Number) and dividend.value % divisor.value == 0:
        return Number(dividend.value // divisor.value)
    return dividend if divisor.value == 1 else Quotient(dividend, divisor.value)


def _check_depth(expression: Expression) -> None:
    """A long chain of factors has no brackets, yet is deep for whatever walks it."""
    level = [expression]
    for _ in range(limits.NESTING + 1):
        level = [operand for node in level for operand in operands(node)]
    if level:
        raise too_deep()
