"""The key that says which field is meant."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ..errors import InputError
from ..maths import gf2x
from . import limits
from .expressions import parse_binomial, parse_number, parse_polynomial
from .model import FieldKind
from .names import quoted
from .pasting import bare
from .tables import Table, blame
from .tokens import TooLargeError

_FIELD_KEYS = ("modulus", "polynomial", "bits")
_OWN_LIMITS = {"xtr": ("XTR", limits.XTR_BITS), "curve": ("a curve", limits.CURVE_BITS)}


def read_field(table: Table) -> tuple[FieldKind, int, int]:
    """The field's kind, its modulus and the bits of one element."""
    given = [f"`{key}`" for key in _FIELD_KEYS if key in table]
    if len(given) != 1:
        cause = "`modulus`, `polynomial` and `bits` are all missing"
        if given:
            cause = f"{given[0]} and {given[1]} are both given"
        hint = 'Give one, such as modulus = "2^255 - 19", before the first [table].'
        raise InputError(cause, hint=hint)
    t = read_t(table)
    if "bits" in table:
        with blame("bits"):
            return "integer", 0, _check_bits(_read(table, "bits", parse_number), table)
    if "modulus" in table:
        with blame("modulus"), _limit_named(*_modulus_limit(table)):
            modulus = _read(table, "modulus", lambda text: parse_at(text, t))
            _check_modulus(modulus, table)
        return "prime", modulus, modulus.bit_length()
    with blame("polynomial"), _limit_named("a binary field", limits.POLYNOMIAL_DEGREE):
        text = table.value("polynomial")
        binomial = parse_binomial(text) if isinstance(text, str) else None
        if binomial and binomial[0] in limits.BINARY_RING_DEGREES:
            hint = "For a cyclic ring, add their modulus: `coefficients = 2`, or --coefficients 2."
            raise InputError("has the factor x + 1, so it gives no field", hint=hint)
        polynomial = _check_polynomial(_read(table, "polynomial", parse_polynomial))
    return "binary", polynomial, gf2x.degree(polynomial)


def read_t(table: Table) -> int | None:
    if "t" not in table:
        return None
    with blame("t"):
        if "modulus" not in table:
            raise InputError("needs a `modulus`", hint='Give one, such as "t^3 + t - 1".')
        return _read(table, "t", parse_number)


def parse_at(text: str, t: int | None) -> int:
    pieces = re.split(r"\b[tT]\b", bare(text))
    if len(pieces) > 1 and t is None:
        raise InputError("uses t, which is not given", hint='Add a line such as t = "2^512 - 240".')
    return parse_number(f"(+{t or 0:#x})".join(pieces))


def _check_bits(bits: int, table: Table) -> int:
    kind, allowed = "plain integers", limits.INTEGER_BITS
    if table.entries.get("carryless") is True:
        kind, allowed = "a carry-less product", limits.CARRYLESS_BITS
    if bits not in allowed:
        hint = f"The limit for {kind} is from {allowed[0]} to {allowed[-1]} bits."
        raise InputError(f"is {quoted(bits)}", hint=hint)
    return bits


def _read(table: Table, key: str, parse: Callable[[str], int]) -> int:
    value = table.value(key)
    if isinstance(value, str):
        value = parse(value)
    if type(value) is not int:
        raise table.wrong_type(key, "a whole number or an expression in quotes")
    if value <= 0:
        raise InputError("is not positive", hint="Check the signs and brackets.")
    return value


def _modulus_limit(table: Table) -> tuple[str, int]:
    own = (limit for key, limit in _OWN_LIMITS.items() if key in table)
    return next(own, ("a modulus", limits.MODULUS_BITS))


@contextmanager
def _limit_named(kind: str, most: int) -> Iterator[None]:
    try:
        yield
    except TooLargeError as error:
        hint = f"The limit for {kind} is {most} bits. {error.hint}"
        raise InputError(f"{error.cause} for any expression", hint=hint) from None


def _check_modulus(modulus: int, table: Table) -> None:
    bits = modulus.bit_length()
    if bits < limits.MIN_BITS:
        cause = f"{modulus} is smaller than the limit of {limits.MIN_BITS} bits"
        raise InputError(cause, hint="If it was pasted, check that its powers kept their ^.")
    kind, most = _modulus_limit(table)
    if bits > most and most < limits.MODULUS_BITS:
        raise InputError(f"has {bits} bits", hint=f"The limit for {kind} is {most}.")
    if bits > limits.MODULUS_BITS:
        cause = f"has {bits} bits, more than the limit of {limits.MODULUS_BITS}"
        raise InputError(cause, hint="Check the exponents.")
    if modulus % 2 == 0:
        raise InputError("is even", hint="Give an odd modulus. For GF(2^m), use `polynomial`.")


def _check_polynomial(polynomial: int) -> int:
    degree = gf2x.degree(polynomial)
    if not limits.MIN_BITS <= degree <= limits.POLYNOMIAL_DEGREE:
        hint = f"The limit is from {limits.MIN_BITS} to {limits.POLYNOMIAL_DEGREE}."
        raise InputError(f"has degree {degree}", hint=hint)
    if found := gf2x.least_factors(polynomial):
        least, product = found
        named = product != polynomial and product.bit_count() <= 16
        factor = f"the factor {gf2x.show(product)}" if named else f"a factor of degree {least}"
        hint = "A field needs an irreducible polynomial. Check the exponents."
        raise InputError(f"is reducible: it has {factor}", hint=hint)
    return polynomial
