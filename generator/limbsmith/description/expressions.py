"""Parsers for big numbers and for polynomials over GF(2). Nothing is evaluated as Python."""

from __future__ import annotations

import re

from ..errors import InputError
from . import limits
from .names import quoted
from .tokens import END, Tokens, check_size, literal, plain, power

_NUMBER_HINT = "Write decimal, hexadecimal after 0x, or an expression such as 2^255 - 19."
_POLYNOMIAL_HINT = "Write a sum of powers, such as x^233 + x^74 + 1."

_SPACED_HEX = re.compile(r"\b0[xX]\s*[0-9a-fA-F_]+(?:\s+[0-9a-fA-F_]+\b)*")
_GROUPED_DECIMAL = re.compile(r"[0-9\s]+|[0-9]{1,3}(,[0-9]{3})+")


def parse_number(text: str) -> int:
    tokens = _scan(text)
    value = _shift(tokens)
    tokens.expect(END, _NUMBER_HINT)
    return value


def read_number(value: object) -> int:
    """From a TOML integer or string."""
    if isinstance(value, str):
        return parse_number(value)
    if type(value) is not int:
        cause = f"expected a number but found {quoted(value)}"
        raise InputError(cause, hint="Give a whole number, or an expression in quotes.")
    return value


def parse_polynomial(text: str) -> int:
    """The polynomial's bits, from a sum of powers of any one letter or from hexadecimal."""
    tokens = _scan(text)
    if tokens.peek().lower().startswith(("0x", "0b")):
        return parse_number(text)
    letters: set[str] = set()
    bits = 0
    while True:
        exponent = _term_exponent(tokens, letters)
        if bits >> exponent & 1:
            cause = f"the term of degree {exponent} appears twice, and would cancel"
            raise InputError(cause, hint="Write each power once.")
        bits |= 1 << exponent
        if not tokens.accept("+", "-"):
            break
    tokens.expect(END, _POLYNOMIAL_HINT)
    if len(letters) > 1:
        cause = f"more than one variable: {', '.join(sorted(letters))}"
        raise InputError(cause, hint=_POLYNOMIAL_HINT)
    return bits


def _scan(text: str) -> Tokens:
    text = plain(text).strip().strip("$")
    if _GROUPED_DECIMAL.fullmatch(text):
        text = re.sub(r"[\s,]", "", text)
    return Tokens(_SPACED_HEX.sub(lambda match: "".join(match[0].split()), text))


def _term_exponent(tokens: Tokens, letters: set[str]) -> int:
    if tokens.accept("1"):
        return 0
    if not re.fullmatch("[A-Za-z]", tokens.peek()):
        raise tokens.unexpected("a power of x, or 1", _POLYNOMIAL_HINT)
    letters.add(tokens.take().lower())
    exponent = _power(tokens) if tokens.accept("^") else 1
    if not 0 <= exponent <= limits.POLYNOMIAL_DEGREE:
        cause = f"an exponent is {quoted(exponent)}; the limit is {limits.POLYNOMIAL_DEGREE}"
        raise InputError(cause, hint=_POLYNOMIAL_HINT)
    return exponent


def _shift(tokens: Tokens) -> int:
    value, is_sum = _sum(tokens)
    while tokens.accept("<<"):
        count, count_is_sum = _sum(tokens)
        # C and Python read 1<<255 - 19 as 1<<236, which its writer never means.
        if is_sum or count_is_sum:
            cause = "<< beside + or - is ambiguous without brackets"
            raise InputError(cause, hint="Bracket the shift, as in (1<<255) - 19.")
        value = check_size(value * power(2, count))
    return value


def _sum(tokens: Tokens) -> tuple[int, bool]:
    value, is_sum = _product(tokens), False
    while sign := tokens.accept("+", "-"):
        term = _product(tokens)
        value, is_sum = check_size(value + term if sign == "+" else value - term), True
    return value, is_sum


def _product(tokens: Tokens) -> int:
    value = _power(tokens)
    while tokens.accept("*"):
        value = check_size(value * _power(tokens))
    return value


def _power(tokens: Tokens) -> int:
    with tokens.nested():
        if sign := tokens.accept("+", "-"):
            return _power(tokens) if sign == "+" else -_power(tokens)
        if tokens.accept("("):
            base = _shift(tokens)
            tokens.expect(")", _NUMBER_HINT)
        elif re.fullmatch(r"\d\w*|[0-9a-fA-F]{4,}", tokens.peek()):
            base = literal(tokens.take())
        else:
            raise tokens.unexpected("a number", _NUMBER_HINT)
        return power(base, _power(tokens)) if tokens.accept("^") else base
