"""The names of the field API's operations."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from ..errors import InputError
from .names import unknown

FORMULA = "formula:"
PACKED = "packed:"  # a formula whose values share the lanes of a batch
CURVE_FORMULA = "curve_"  # starts the name of each point formula
CURVE_OPS = ("scalarmult", "scalarmult_base", "scalarmult_vartime")

# In the order of the header.
OPS = (
    "mul",
    "sqr",
    "add",
    "sub",
    "neg",
    "carry",
    "mul2",
    "muladd",
    "mul_small",
    "sqr_n",
    "pow",
    "inv",
    "sqrt",
    "trace",
    "half_trace",
    "select",
    "cswap",
    "is_zero",
    "from_bytes",
    "to_bytes",
)


def curve_ops(form: str) -> tuple[str, ...]:
    return CURVE_OPS if form == "binary" else CURVE_OPS[:2]


def check_ops(
    names: Iterable[str], formulas: Collection[str], key: str, others: Iterable[str] = ()
) -> tuple[str, ...]:
    """The named ops in the header's order. A formula may be named without `formula:`."""
    known = (*OPS, *(FORMULA + name for name in formulas), *others)
    chosen = set()
    for name in names:
        matches = [op for op in (name, FORMULA + name, name.lower()) if op in known]
        if not matches:
            raise unknown("op", name, known, key)
        chosen.add(matches[0])
    if not chosen:
        raise InputError("no op is named", key=key, hint="Leave it out to get the whole API.")
    return tuple(op for op in known if op in chosen)
