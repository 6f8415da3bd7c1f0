"""The keys of a cyclic ring: `polynomial = "x^n - 1"` with `coefficients`, and its `[host]`."""

from __future__ import annotations

from ..errors import InputError
from . import limits
from .expressions import parse_binomial, read_number
from .host import listed_functions, read_feature_word, read_words
from .host_arguments import kernel_operands, read_pointers
from .model import Boundary, Cyclic, Encoding, Host, HostFunction
from .names import quoted, unknown
from .ops import OPS, RING_OPS
from .tables import Table, blame

_OF_FIELDS = (
    *("modulus", "bits", "t", "carryless", "layout", "reduce"),
    *("formulas", "curve", "xtr", "extensions"),
)
_SHAPE = 'A ring\'s polynomial is x^n - 1 or x^n + 1, as in "x^17669 - 1".'


def read_ring(table: Table) -> Cyclic:
    if "polynomial" not in table:
        raise InputError("needs a `polynomial`", key="coefficients", hint=_SHAPE)
    for key in _OF_FIELDS:
        if key in table:
            hint = "Leave it out, or leave out `coefficients`."
            raise InputError("a cyclic ring has none", key=key, hint=hint)
    with blame("coefficients"):
        bits = _coefficient_bits(read_number(table.value("coefficients")))
    with blame("polynomial"):
        binomial = parse_binomial(table.text("polynomial"))
        if not binomial:
            raise InputError("is not x^n - 1 or x^n + 1", hint=_SHAPE)
        degree, constant = binomial
        allowed = limits.RING_DEGREES if bits > 1 else limits.BINARY_RING_DEGREES
        if degree not in allowed:
            hint = f"The limit modulo {1 << bits} is from {allowed[0]} to {allowed[-1]}."
            raise InputError(f"has degree {quoted(degree)}", hint=hint)
    return Cyclic(degree, -constant if bits > 1 else 1, bits)


def _coefficient_bits(modulus: int) -> int:
    if modulus.bit_count() != 1 or not 2 <= modulus <= 1 << limits.RING_COEFFICIENT_BITS:
        hint = f"Give their modulus: a power of two, from 2 to 2^{limits.RING_COEFFICIENT_BITS}."
        raise InputError(f"is {quoted(modulus)}", hint=hint)
    return modulus.bit_length() - 1


def check_ring_ops(ops: tuple[str, ...]) -> tuple[str, ...]:
    for op in ops:
        if op not in RING_OPS:
            hint = f"Choose from: {', '.join(RING_OPS)}."
            raise InputError(f"there is no {op} for a cyclic ring", key="ops", hint=hint)
    return ops


def read_ring_host(table: Table, ring: Cyclic) -> Host:
    table.allow("limbs", "word", "dispatch", "feature_word", "features", "functions")
    word = 64 if ring.is_binary else ring.cell
    if "word" in table and table.integer("word") != word:
        raise table.wrong_type("word", f"{word}, which these coefficients are kept in")
    least = -(-ring.degree * ring.cell // word)
    count = table.integer("limbs") if "limbs" in table else least
    if not least <= count <= 2 * least:
        raise table.wrong_type("limbs", f"the length of the array, from {least} to {2 * least}")
    boundary, functions = Boundary((word,) * count, word, None, None), []
    for symbol, own in listed_functions(table):
        own.allow("op", "arguments", "targets", "features")
        if (op := own.text("op").lower()) not in RING_OPS:
            raise unknown("op", op, RING_OPS, own.key("op"))
        pointers = read_pointers(own, kernel_operands(OPS[op]))
        if any(names[1:] for names in pointers):
            cause = "a ring's elements cannot share a pointer"
            raise InputError(cause, key=own.key("arguments"), hint="Give each its own.")
        features = read_words(own if "features" in own else table, "features")
        targets = read_words(own, "targets")
        functions.append(
            HostFunction(symbol, op, (), boundary, features, targets, pointers, Encoding())
        )
    return Host(tuple(functions), table.flag("dispatch"), read_feature_word(table))
