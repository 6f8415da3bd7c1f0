"""Parsers for big numbers and for polynomials over GF(2). Nothing is evaluated as Python."""

from __future__ import annotations

import math
import re
from fractions import Fraction

from ..errors import InputError
from . import limits
from .names import quoted
from .pasting import Readings, bare, digit_readings, read_pasted
from .tokens import END, Tokens, check_size, literal, power

_NUMBER_HINT = "Write decimal, hexadecimal after 0x, or an expression such as 2^255 - 19."
_POLYNOMIAL_HINT = "Write a sum of powers, such as x^233 + x^74 + 1."

_SPACED_HEX = re.compile(r"\b0[xX]\s*[0-9a-fA-F_]+(?:\s+[0-9a-fA-F_]+\b)*")
_WRAPPED_DECIMAL = re.compile(r"\b[0-9]{20,}(?:[ \t\r]*\n\s*[0-9]+\b)+")
_VARIABLE = re.compile(r"\b[A-Za-z]\b")


def parse_number(text: str, modulus: int = 0) -> int:
    """A division must be exact, unless there is a modulus to take it by."""
    return read_pasted(text, lambda side: _number(side, modulus), modulus)


def read_number(value: object, modulus: int = 0) -> int:
    """From a TOML integer or string."""
    if isinstance(value, str):
        return parse_number(value, modulus)
    if type(value) is not int:
        cause = f"expected a number but found {quoted(value)}"
        raise InputError(cause, hint="Give a whole number, or an expression in quotes.")
    return value


def parse_polynomial(text: str) -> int:
    """The polynomial's bits, from a sum of powers of any one letter or from hexadecimal."""

    def read(side: str) -> Readings:
        is_decimal = side.isdecimal() and not side.startswith("0")  # perhaps meant as a degree
        if side.lower().startswith(("0x", "0b")) or (digit_readings(side) and not is_decimal):
            return _bits(side)
        return (_sum_of_powers(side),)

    return read_pasted(text, read)


def parse_binomial(text: str) -> tuple[int, int] | None:
    """n and c, if the text is x^n + c in any letter and either order, where c is 1 or -1."""
    tokens, signs = Tokens(re.sub(r"(?<=\d),(?=\d{3}\b)", "", bare(text))), {}
    for first in (True, False):
        sign = tokens.accept("+", "-") or "+" * first
        if tokens.accept("1"):
            signs[0] = sign
        elif re.fullmatch("[A-Za-z]", tokens.take()) and tokens.accept("^"):
            signs[_whole(_power(tokens), "an exponent")] = sign
    degree = max(signs, default=0)
    if tokens.peek() != END or not degree or signs[degree] != "+" or not signs.get(0):
        return None
    return degree, 1 if signs[0] == "+" else -1


def read_binary_element(value: object) -> int:
    """From a sum of powers, or from its bits as any number."""

    def read(side: str) -> Readings:
        if _VARIABLE.search(side) and not digit_readings(side):
            return (_sum_of_powers(side),)
        return _bits(side)

    return read_pasted(value, read) if isinstance(value, str) else read_number(value)


def _bits(text: str) -> Readings:
    if "/" in text:
        raise InputError("bits cannot be divided", hint="Give the quotient in hexadecimal.")
    return _number(text, 0)


def _number(text: str, modulus: int) -> Readings:
    if readings := digit_readings(text):
        return readings
    for pattern in (_SPACED_HEX, _WRAPPED_DECIMAL):
        text = pattern.sub(lambda match: "".join(match[0].split()), text)
    tokens = Tokens(text)
    value = _shift(tokens)
    tokens.expect(END, _NUMBER_HINT)
    if value.denominator == 1 or not modulus:
        return (_whole(value, "the value"),)
    if math.gcd(value.denominator, modulus) != 1:
        raise InputError("divides by what is zero in the field", hint="Check the denominator.")
    return (value.numerator * pow(value.denominator, -1, modulus) % modulus,)


def _sum_of_powers(text: str) -> int:
    tokens = Tokens(text)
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


def _term_exponent(tokens: Tokens, letters: set[str]) -> int:
    if tokens.accept("1"):
        return 0
    if not re.fullmatch("[A-Za-z]", tokens.peek()):
        raise tokens.unexpected("a power of x, or 1", _POLYNOMIAL_HINT)
    letters.add(tokens.take().lower())
    exponent = _whole(_power(tokens), "an exponent") if tokens.accept("^") else 1
    if not 0 <= exponent <= limits.POLYNOMIAL_DEGREE:
        cause = f"an exponent is {quoted(exponent)}; the limit is {limits.POLYNOMIAL_DEGREE}"
        raise InputError(cause, hint=_POLYNOMIAL_HINT)
    return exponent


def _shift(tokens: Tokens) -> Fraction:
    value, is_sum = _sum(tokens)
    while tokens.accept("<<"):
        count, count_is_sum = _sum(tokens)
        # C and Python read 1<<255 - 19 as 1<<236, which its writer never means.
        if is_sum or count_is_sum:
            cause = "<< beside + or - is ambiguous without brackets"
            raise InputError(cause, hint="Bracket the shift, as in (1<<255) - 19.")
        value = _checked(value * power(2, _whole(count, "a shift")))
    return value


def _sum(tokens: Tokens) -> tuple[Fraction, bool]:
    value, is_sum = _product(tokens), False
    while sign := tokens.accept("+", "-"):
        term = _product(tokens)
        value, is_sum = _checked(value + term if sign == "+" else value - term), True
    return value, is_sum


def _product(tokens: Tokens) -> Fraction:
    value = _power(tokens)
    while sign := tokens.accept("*", "/"):
        factor = _power(tokens)
        if sign == "/" and not factor:
            raise InputError("divides by zero", hint="Check the denominator.")
        value = _checked(value * factor if sign == "*" else value / factor)
    return value


def _power(tokens: Tokens) -> Fraction:
    with tokens.nested():
        if sign := tokens.accept("+", "-"):
            return _power(tokens) if sign == "+" else -_power(tokens)
        if tokens.accept("("):
            base = _shift(tokens)
            tokens.expect(")", _NUMBER_HINT)
        elif re.fullmatch(r"\d\w*|[0-9a-fA-F]{4,}", tokens.peek()):
            base = Fraction(literal(tokens.take()))
        else:
            raise tokens.unexpected("a number", _NUMBER_HINT)
        if not tokens.accept("^"):
            return base
        exponent = _whole(_power(tokens), "an exponent")
        return Fraction(power(base.numerator, exponent), power(base.denominator, exponent))


def _checked(value: Fraction) -> Fraction:
    check_size(value.numerator)
    check_size(value.denominator)
    return value


def _whole(value: Fraction, what: str) -> int:
    if value.denominator != 1:
        hint = "Only a curve's coefficients and base point may be fractions."
        raise InputError(f"{what} is not a whole number", hint=hint)
    return value.numerator
