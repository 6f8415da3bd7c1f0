"""The `[curve]` table, checked against the curve's own arithmetic."""

from __future__ import annotations

from dataclasses import replace

from ..errors import InputError
from ..maths import numbers
from ..maths.groups import BinaryCubic, Cubic, Edwards, Group
from .expressions import read_binary_element, read_number
from .model import Curve, CurveForm, FieldKind
from .names import quoted, unknown
from .tables import Table, blame

_COEFFICIENTS: dict[CurveForm, tuple[str, ...]] = {
    "weierstrass": ("a", "b"),
    "edwards": ("a", "d"),
    "montgomery": ("a",),
    "binary": ("a", "b"),
}
_KEYS_OF_FORMS = {
    "weierstrass": ("method", "window"),
    "edwards": ("window",),
    "montgomery": (),
    "binary": ("shared_products",),
}
_METHODS = "ladder", "windows"
# Below this, the bits that Hamburg's ladder leaves over might be all there are.
_LEAST_LADDER_ORDER = 256
WINDOWS = range(2, 7)
_CHOICES = {"window": WINDOWS, "teeth": range(1, 9), "table_bytes": range(1024, 2**20 + 1)}
_COPYING_HINT = "Check the numbers against their source."


def read_curve(table: Table, kind: FieldKind, modulus: int, bits: int) -> Curve:
    form = next((form for form in _COEFFICIENTS if form == table.text("form").lower()), None)
    if form is None:
        raise unknown("form", table.text("form"), _COEFFICIENTS, table.key("form"))
    plan_keys = ["teeth", "table_bytes"]
    plan_keys += _KEYS_OF_FORMS[form]
    table.allow("form", *_COEFFICIENTS[form], "base", "order", "cofactor", *plan_keys)
    _check_field(table, form, kind, modulus)

    def element(key: str, value: object) -> int:
        with blame(table.key(key)):
            return _element(value, modulus, bits, is_binary=form == "binary")

    a, b, *_ = [*(element(key, table.value(key)) for key in _COEFFICIENTS[form]), 0]
    base = table.value("base")
    if isinstance(base, str) and form in ("weierstrass", "binary"):
        with blame(table.key("base")):
            base = _coordinates(read_number(base), bits)
    if not isinstance(base, list | tuple) or len(base) != (1 if form == "montgomery" else 2):
        raise table.wrong_type("base", '["u"]' if form == "montgomery" else '["x", "y"]')
    x, y, *_ = [*(element("base", value) for value in base), 0]
    curve = Curve(form, a, b, (x, y), _count(table, "order"), _count(table, "cofactor"))
    with blame(table.key()):
        _check_smooth(curve, modulus)
    with blame(table.key("base")):
        curve = _with_checked_base(curve, modulus)
    _check_order(table, curve, modulus, 1 << bits if form == "binary" else modulus)
    return replace(
        curve,
        method=_method(table, curve),
        window=_choice(table, "window"),
        teeth=_choice(table, "teeth"),
        table_bytes=_choice(table, "table_bytes") or curve.table_bytes,
        shared_products=table.flag("shared_products", default=True),
    )


def group_of(curve: Curve, modulus: int) -> Group:
    if curve.form == "montgomery":
        return Cubic(modulus, curve.a, 1, 0)
    if curve.form == "weierstrass":
        return Cubic(modulus, 0, curve.a, curve.b)
    return (Edwards if curve.form == "edwards" else BinaryCubic)(modulus, curve.a, curve.b)


def suits_hamburg(curve: Curve) -> bool:
    """The ladder fails at infinity, which only a known order lets it avoid."""
    is_prime = curve.form == "weierstrass" and curve.cofactor == 1
    return is_prime and curve.order > _LEAST_LADDER_ORDER


def _method(table: Table, curve: Curve) -> str | None:
    if "method" not in table:
        return None
    method, key = table.text("method").strip().lower(), table.key("method")
    if method not in _METHODS:
        raise unknown("method", method, _METHODS, key)
    if method == "ladder" and "window" in table:
        raise InputError("a ladder has no window", key=key, hint="Leave one of the two out.")
    if method == "ladder" and not suits_hamburg(curve):
        cause = f"the ladder needs a cofactor of 1, and an order above {_LEAST_LADDER_ORDER}"
        raise InputError(cause, key=key, hint="Leave it out.")
    return method


def _check_field(table: Table, form: CurveForm, kind: FieldKind, modulus: int) -> None:
    wanted, key = ("binary", "polynomial") if form == "binary" else ("prime", "modulus")
    if kind != wanted or not modulus:
        hint = f"Give a `{key}`, or choose another form."
        raise InputError(f"{form} needs a {wanted} field", key=table.key("form"), hint=hint)
    if kind == "prime" and not numbers.is_prime(modulus):
        raise InputError("is not prime, as a curve needs", key=key, hint=_COPYING_HINT)


def _element(value: object, modulus: int, bits: int, *, is_binary: bool) -> int:
    number = read_binary_element(value) if is_binary else read_number(value, modulus)
    if not (0 <= number < 1 << bits if is_binary else abs(number) < modulus):
        raise InputError(f"{quoted(number)} is out of the field's range", hint=_COPYING_HINT)
    return number % modulus


def _coordinates(encoded: int, bits: int) -> tuple[int, int]:
    """Of a point as SEC 2 and OpenSSL print it: the byte 04, then x, then y."""
    width = 8 * -(-bits // 8)
    if encoded >> 2 * width != 4:
        is_compressed = encoded >> width in (2, 3)
        cause = "is compressed" if is_compressed else f"is not 04 and {width // 4} more bytes"
        raise InputError(cause, hint='Give the uncompressed point, or ["x", "y"].')
    return divmod(encoded % (1 << 2 * width), 1 << width)


def _count(table: Table, key: str) -> int:
    with blame(table.key(key)):
        count = read_number(table.value(key))
        if count < 1:
            raise InputError("is not positive", hint=_COPYING_HINT)
    return count


def _choice(table: Table, key: str) -> int | None:
    allowed = _CHOICES[key]
    if key in table and table.integer(key) not in allowed:
        raise table.wrong_type(key, f"a number from {allowed[0]} to {allowed[-1]}")
    return table.integer(key) if key in table else None


def _check_smooth(curve: Curve, modulus: int) -> None:
    a, b = curve.a, curve.b
    text, value = {
        "weierstrass": ("4 a^3 + 27 b^2", 4 * a**3 + 27 * b**2),
        "edwards": ("a d (a - d)", a * b * (a - b)),
        "montgomery": ("a^2 - 4", a**2 - 4),
        "binary": ("b", b),
    }[curve.form]
    if value % modulus == 0:
        raise InputError(f"is singular, because {text} is 0", hint="Check the coefficients.")


def _with_checked_base(curve: Curve, modulus: int) -> Curve:
    group, (x, y) = group_of(curve, modulus), curve.base
    if curve.form == "montgomery":
        assert isinstance(group, Cubic)
        y = numbers.square_root(group.right_side(x), modulus) or 0
    if not group.contains(x, y):
        twist = ", but on its twist" * (curve.form == "montgomery")
        raise InputError(f"is not on the curve{twist}", hint=_COPYING_HINT)
    if (x, y) == group.neutral:
        raise InputError("is the neutral point", hint="Give a point of prime order.")
    return replace(curve, base=(x, y))


def _check_order(table: Table, curve: Curve, modulus: int, size: int) -> None:
    group, order, key = group_of(curve, modulus), curve.order, table.key("order")
    if order > 2 * size or group.multiple(order, curve.base) != group.neutral:
        raise InputError("is not the order of the base point", key=key, hint=_COPYING_HINT)
    if order == 2 or not numbers.is_prime(order):
        hint = "Give a base point of prime order, and put the other factors in `cofactor`."
        raise InputError("is not an odd prime", key=key, hint=hint)
    if (order * curve.cofactor - size - 1) ** 2 > 4 * size:
        cause = "is wrong: no curve over this field has order * cofactor points"
        nearest = (size + 1 + order // 2) // order
        hint = f"It must be {quoted(nearest)}." if order**2 > 16 * size else _COPYING_HINT
        raise InputError(cause, key=table.key("cofactor"), hint=hint)
