"""The key that says which field is meant."""

from __future__ import annotations

from collections.abc import Callable

from .. import gf2x
from ..errors import InputError
from . import limits
from .expressions import parse_number, parse_polynomial
from .model import FieldKind
from .tables import Table, blame


def read_field(table: Table) -> tuple[FieldKind, int, int]:
    """The field's kind, its modulus and the bits of one element."""
    if ("modulus" in table) == ("polynomial" in table):
        cause = "`modulus` and `polynomial` are both " + (
            "given" if "modulus" in table else "missing"
        )
        hint = 'Give one, such as modulus = "2^255 - 19", before the first [table].'
        raise InputError(cause, hint=hint)
    if "modulus" in table:
        with blame("modulus"):
            modulus = _check_modulus(_read(table, "modulus", parse_number))
        return "prime", modulus, modulus.bit_length()
    with blame("polynomial"):
        polynomial = _check_polynomial(_read(table, "polynomial", parse_polynomial))
    return "binary", polynomial, gf2x.degree(polynomial)


def _read(table: Table, key: str, parse: Callable[[str], int]) -> int:
    value = table.value(key)
    if isinstance(value, str):
        value = parse(value)
    if type(value) is not int:
        raise table.wrong_type(key, "a whole number or an expression in quotes")
    if value <= 0:
        raise InputError("is not positive", hint="Check the signs and brackets.")
    return value


def _check_modulus(modulus: int) -> int:
    bits = modulus.bit_length()
    if bits < limits.MIN_BITS:
        cause = f"{modulus} is smaller than the limit of {limits.MIN_BITS} bits"
        raise InputError(cause, hint="If it was pasted, check that its powers kept their ^.")
    if bits > limits.MODULUS_BITS:
        cause = f"has {bits} bits, more than the limit of {limits.MODULUS_BITS}"
        raise InputError(cause, hint="Check the exponents.")
    if modulus % 2 == 0:
        raise InputError("is even", hint="Give an odd modulus. For GF(2^m), use `polynomial`.")
    return modulus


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
