"""The `[host]` table of a description with extensions."""

from __future__ import annotations

from ..errors import InputError
from .host import listed_functions, read_boundary, read_feature_word, read_words
from .host_arguments import kernel_operands, read_pointers
from .model import Encoding, Host, HostFunction, Tower
from .names import unknown
from .ops import FORMULA, OPS, formula_op
from .tables import Table
from .tower import level_ops

_OFFERED = {op: op for op in ("mul", "sqr", "add", "sub", "neg")} | {
    "inv": "neg",
    "frobenius": "neg",
}
_INHERITED = "inputs", "outputs", "features"


def read_tower_host(table: Table, tower: Tower) -> Host:
    """Its limbs are those of one coefficient. An element is its coefficients, end to end."""
    table.allow("limbs", "word", "montgomery", "dispatch", "feature_word", "functions", *_INHERITED)
    # Each with an op of the prime field that has the same operands.
    specs = {x: OPS[_OFFERED[op]] for x, (_, op) in level_ops(tower).items() if op in _OFFERED}
    specs |= {FORMULA + name: formula_op(formula) for name, formula in tower.formulas.items()}
    prime, functions = tower.fields.prime, []
    for symbol, own in listed_functions(table):
        own.allow("op", "arguments", "targets", *_INHERITED)
        op = own.text("op")
        if (op := FORMULA + op if FORMULA + op in specs else op) not in specs:
            raise unknown("op", op, specs, own.key("op"))
        homes = {key: own if key in own else table for key in (*_INHERITED, "signed")}
        boundary = read_boundary(table, homes, "prime", prime, prime.bit_length(), in_bytes=False)
        pointers = read_pointers(own, kernel_operands(specs[op]))
        if any(names[1:] for names in pointers):
            cause = "the elements of an extension cannot share a pointer"
            raise InputError(cause, key=own.key("arguments"), hint="Give each its own.")
        features, targets = read_words(homes["features"], "features"), read_words(own, "targets")
        functions.append(
            HostFunction(symbol, op, (), boundary, features, targets, pointers, Encoding())
        )
    return Host(tuple(functions), table.flag("dispatch"), read_feature_word(table))
