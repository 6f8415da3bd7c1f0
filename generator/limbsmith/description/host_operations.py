"""The keys of a host's function that is a whole operation."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TypeVar

from ..errors import InputError
from .curve import group_of
from .host_arguments import Operands
from .model import Curve, Encoding
from .names import unknown
from .tables import Table

ENCODING_KEYS = ("byte_order", "scalar_bits", "coordinates", "infinity", "status")
_OF_CURVES = ENCODING_KEYS[1:4]
_MOST_SCALAR_BITS = 4096

Choice = TypeVar("Choice", bound=str)


def whole_ops(modulus: int, curve: Curve | None) -> tuple[str, ...]:
    return ("inv", "sqrt") * bool(modulus) + ("scalarmult", "scalarmult_base") * bool(curve)


def operands_of(op: str, encoding: Encoding, curve: Curve | None) -> Operands:
    if not curve or op in ("inv", "sqrt"):
        return {"r": ("out", "element"), "a": ("in", "element")}
    coordinates = "x" if curve.form == "montgomery" else "xyz" if encoding.is_jacobian else "xy"
    return {
        **{f"out.{x}": ("out", "element") for x in coordinates},
        "scalar": ("in", "scalar"),
        **{f"point.{x}": ("in", "element") for x in coordinates if op == "scalarmult"},
    }


def read_encoding(
    homes: Mapping[str, Table], op: str, modulus: int, bits: int, curve: Curve | None
) -> Encoding:
    """`homes` has the table in which to look for each key."""
    order = homes["byte_order"]
    encoding = Encoding(has_status=homes["status"].flag("status"))
    if "byte_order" in order:
        encoding = replace(encoding, byte_order=_one_of(order, "byte_order", "little", "big"))
    if not curve or op in ("inv", "sqrt"):
        for key in _OF_CURVES:
            if key in homes[key] and "op" in homes[key]:
                raise InputError(
                    f"{op} has no use for it", key=homes[key].key(key), hint="Leave it out."
                )
        return encoding
    table = homes["coordinates"]
    is_jacobian = "coordinates" in table and (
        _one_of(table, "coordinates", "affine", "jacobian") == "jacobian"
    )
    if is_jacobian and curve.form != "weierstrass":
        cause = f"a curve of the form {curve.form} has no Jacobian coordinates"
        raise InputError(cause, key=table.key("coordinates"), hint='Write "affine".')
    encoding = replace(
        encoding,
        is_jacobian=is_jacobian,
        scalar_bits=_scalar_bits(homes["scalar_bits"], bits, curve),
    )
    return replace(encoding, infinity=_infinity(homes["infinity"], encoding, modulus, curve))


def _one_of(table: Table, key: str, *choices: Choice) -> Choice:
    text = table.text(key).strip().lower()
    for choice in choices:
        if choice == text:
            return choice
    raise unknown(key.replace("_", " "), text, choices, table.key(key))


def _scalar_bits(table: Table, field_bits: int, curve: Curve) -> int:
    is_clamped = curve.form == "montgomery"
    usual = -(-(field_bits if is_clamped else curve.order.bit_length()) // 8) * 8
    if "scalar_bits" not in table:
        return usual
    bits, key = table.integer("scalar_bits"), table.key("scalar_bits")
    if not 0 < bits <= _MOST_SCALAR_BITS or bits % 8:
        raise table.wrong_type("scalar_bits", f"a multiple of 8, up to {_MOST_SCALAR_BITS}")
    if is_clamped and bits != usual:
        raise InputError(
            f"RFC 7748 gives this curve's scalars {usual}", key=key, hint="Leave it out."
        )
    return bits


def _infinity(
    table: Table, encoding: Encoding, modulus: int, curve: Curve
) -> tuple[int, ...] | None:
    key, count = table.key("infinity"), 2 + encoding.is_jacobian
    if curve.form in ("edwards", "montgomery"):
        if "infinity" in table:
            cause = f"a curve of the form {curve.form} needs no encoding of it"
            raise InputError(cause, key=key, hint="Leave it out.")
        return None
    if "infinity" not in table:
        if not encoding.is_jacobian and not encoding.has_status:
            cause = "a multiple may be infinite, and nothing says how to return that"
            raise InputError(cause, key=key, hint="Write infinity = [0, 0], or status = true.")
        return (0, 0, 0) if encoding.is_jacobian else None
    given = table.value("infinity")
    value = tuple(given) if isinstance(given, list | tuple) else ()
    if len(value) != count or not all(type(x) is int and 0 <= x < 2 for x in value):
        raise table.wrong_type("infinity", f"a list of {count} coordinates, each 0 or 1")
    if encoding.is_jacobian and value[2]:
        raise InputError("with this z it is a finite point", key=key, hint="Let z be 0.")
    if not encoding.is_jacobian and group_of(curve, modulus).contains(*value):
        raise InputError("that is a point of the curve", key=key, hint="Choose one that is not.")
    return value
