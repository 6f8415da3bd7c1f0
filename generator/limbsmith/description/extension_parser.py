"""The parser for an extension's polynomial, such as `v^3 - (u + 1)`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import zip_longest

from ..errors import InputError
from ..maths.towers import Element, Fields
from . import limits
from .names import check_spelling, quoted
from .tokens import END, Tokens, literal, plain

_HINT = 'Write a monic polynomial in a new variable, such as "v^3 - (u + 1)".'
_JUXTAPOSED = re.compile(r"\b(?!0[xX][0-9a-fA-F]|0[bB][01])([0-9]+)(?=[A-Za-z])")
_WORD = re.compile(r"\b[^\W\d]\w*")

_Polynomial = list[Element]  # over the level below, lowest power first


def parse_extension(text: str, below: Fields, known: Sequence[str]) -> tuple[str, list[Element]]:
    """Its variable, and its coefficients. `known` has the variables of the levels below."""
    text = _JUXTAPOSED.sub(r"\1 ", plain(re.sub("#.*", "", text)))
    tokens = Tokens(text)
    variable = _own_variable(text, known)
    parser = _Parser(tokens, below, (*known, variable))
    polynomial = parser.sum()
    if tokens.accept("="):
        polynomial = parser.add(polynomial, parser.sum(), -1)
    tokens.expect(END, _HINT)
    if len(polynomial) - 1 not in limits.EXTENSION_DEGREES:
        raise _wrong_degree(f"has degree {max(len(polynomial) - 1, 0)} in {variable}")
    if polynomial[-1] != below.basis(below.top, 0):
        raise InputError("is not monic", hint=f"Let the highest power of {variable} stand alone.")
    return variable, polynomial


def _own_variable(text: str, known: Sequence[str]) -> str:
    """Of several new names it is the one with the highest power, so the others are blamed."""
    new = [*dict.fromkeys(x for x in _WORD.findall(text) if x not in known)]
    if not new:
        raise InputError("has no variable of its own", hint=_HINT)

    def highest_power(name: str) -> int:
        return max(map(int, re.findall(rf"\b{name}\s*\^[\s(]*([0-9]{{1,9}})", text)), default=1)

    own = check_spelling(max(new, key=highest_power), "")
    for name in new:
        if name != own:
            others = f", and those of the levels below: {', '.join(known)}" * bool(known)
            hint = f"It may use its own variable {own}{others}."
            raise InputError(f"unknown variable {quoted(name)}", hint=hint)
    return own


def _wrong_degree(cause: str) -> InputError:
    degrees = limits.EXTENSION_DEGREES
    return InputError(cause, hint=f"A level has a degree from {degrees[0]} to {degrees[-1]}.")


class _Parser:
    def __init__(self, tokens: Tokens, fields: Fields, variables: Sequence[str]) -> None:
        self._tokens, self._fields, self._variables = tokens, fields, variables
        self._zero = (0,) * fields.degree(fields.top)

    def add(self, left: _Polynomial, right: _Polynomial, sign: int) -> _Polynomial:
        pairs = zip_longest(left, right, fillvalue=self._zero)
        total = [self._fields.add(x, y, sign) for x, y in pairs]
        while total and not any(total[-1]):
            total.pop()
        return total

    def sum(self) -> _Polynomial:
        total: _Polynomial = []
        sign = self._tokens.accept("+", "-") or "+"
        while sign:
            total = self.add(total, self._product(), -1 if sign == "-" else 1)
            sign = self._tokens.accept("+", "-") or ""
        return total

    def _times(self, left: _Polynomial, right: _Polynomial) -> _Polynomial:
        if len(left) + len(right) - 2 > limits.EXTENSION_DEGREES[-1]:
            raise _wrong_degree(f"has too high a power of {self._variables[-1]}")
        total: _Polynomial = []
        for at, x in enumerate(left):
            row = [self._fields.multiply(x, y) for y in right]
            total = self.add(total, [self._zero] * at + row, 1)
        return total

    def _product(self) -> _Polynomial:
        value, tokens = self._power(), self._tokens
        while True:
            if tokens.accept("/"):
                value = self._times(value, self._reciprocal(self._power()))
            elif tokens.accept("*") or tokens.peek() == "(" or tokens.peek() in self._variables:
                value = self._times(value, self._power())
            else:
                return value

    def _reciprocal(self, value: _Polynomial) -> _Polynomial:
        if len(value) != 1 or any(value[0][1:]):
            raise InputError("a divisor must be a number that is not 0 in the field", hint=_HINT)
        return self._constant((pow(value[0][0], -1, self._fields.prime),))

    def _power(self) -> _Polynomial:
        base, tokens = self._atom(), self._tokens
        if not tokens.accept("^"):
            return base
        is_bracketed = tokens.accept("(")
        if not tokens.peek()[:1].isdigit():
            raise tokens.unexpected("an exponent", _HINT)
        exponent = literal(tokens.take())
        if is_bracketed:
            tokens.expect(")", _HINT)
        if exponent > limits.INTERMEDIATE_BITS:
            raise InputError(f"an exponent is {quoted(exponent)}", hint="Check it.")
        result = self._constant((1,))
        for bit in format(exponent, "b"):
            result = self._times(result, result)
            result = self._times(result, base) if bit == "1" else result
        return result

    def _atom(self) -> _Polynomial:
        tokens, fields = self._tokens, self._fields
        with tokens.nested():
            if tokens.accept("-"):
                return self.add([], self._power(), -1)
            if tokens.accept("("):
                value = self.sum()
                tokens.expect(")", _HINT)
                return value
        if tokens.peek()[:1].isdigit():
            return self._constant((literal(tokens.take()),))
        if tokens.peek() not in self._variables:
            raise tokens.unexpected("a variable, a number or a bracket", _HINT)
        level = self._variables.index(tokens.take()) + 1
        if level > fields.top:
            return [self._zero, *self._constant((1,))]
        return self._constant(fields.variable(level))

    def _constant(self, value: Element) -> _Polynomial:
        return self.add([], [self._fields.embedded(value, self._fields.top)], 1)
