"""The keys `t` and `[reduce]`: a modulus as a polynomial, and how products are reduced."""

from __future__ import annotations

from typing import get_args

from ..errors import InputError
from . import limits
from .model import FieldKind, PolynomialForm, Reduction
from .names import unknown
from .tables import Table


def read_reduction(table: Table, kind: FieldKind) -> Reduction | None:
    table.allow("method")
    if "method" not in table:
        return None
    if kind == "integer":
        hint = "Leave it out."
        raise InputError("needs a `modulus` or a `polynomial`", key=table.key("method"), hint=hint)
    known: tuple[Reduction, ...] = get_args(Reduction)
    methods = [name for name in known if (name == "lazy") == (kind == "binary")]
    method = next((name for name in methods if name == table.text("method").lower()), None)
    if method is None:
        raise unknown("method", table.text("method"), methods, table.key("method"))
    return method


def polynomial_form(modulus: int, t: int, *, required: bool) -> PolynomialForm | None:
    """Reads f off the digits of p = f(t), so that it does not matter how p was written."""
    digits, rest = [], modulus
    while rest and t > 2:
        digits.append((rest + t // 2) % t - t // 2)
        rest = (rest - digits[-1]) // t
    degree = len(digits) - 1
    if not 2 <= degree <= limits.FORM_DEGREE:
        cause = f"the modulus must have a degree from 2 to {limits.FORM_DEGREE} in t"
    elif digits[-1] != 1:
        cause = f"the coefficient of t^{degree} is not 1"
    elif max(map(abs, digits)) >> limits.FORM_COEFFICIENT_BITS:
        cause = f"a coefficient has more than {limits.FORM_COEFFICIENT_BITS} bits"
    else:
        return PolynomialForm(t, tuple(digits[:-1]))
    if required:
        hint = "Write a form such as t^3 + t - 1, or leave [reduce] out."
        raise InputError(cause, key="t", hint=hint)
    return None
