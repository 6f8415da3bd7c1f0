"""The `[host]` table: functions whose symbols and contracts another library has fixed."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

from ..errors import InputError
from . import limits
from .host_arguments import has_pointers, kernel_operands, read_parameters, read_pointers
from .host_bounds import read_bounds
from .host_operations import ENCODING_KEYS, operands_of, read_encoding, whole_ops
from .layout import read_layout
from .model import Boundary, Curve, FeatureWord, FieldKind, Formula, Host, HostFunction, Parameter
from .names import check_identifier
from .ops import FORMULA, OPS, check_ops, formula_op
from .tables import Table

_OF_LIMBS = ("signed", "inputs", "outputs")
_INHERITED = (*_OF_LIMBS, "features", *ENCODING_KEYS)


def read_host(
    table: Table,
    kind: FieldKind,
    modulus: int,
    bits: int,
    formulas: Mapping[str, Formula],
    curve: Curve | None,
) -> Host:
    table.allow("limbs", "word", "montgomery", "dispatch", "feature_word", "functions", *_INHERITED)
    for key in (*_OF_LIMBS, "montgomery"):
        _check_kind(table, key, kind)
    functions, whole = [], whole_ops(modulus, curve)
    for symbol, own in listed_functions(table):
        own.allow("op", "arguments", "targets", *_INHERITED)
        homes = {key: own if key in own or key not in table else table for key in _INHERITED}
        for key in _OF_LIMBS:
            _check_kind(own, key, kind)
        (op,) = check_ops([own.text("op")], formulas, own.key("op"), {*whole} - {*OPS})
        encoding = read_encoding(homes, op, modulus, bits, curve) if op in whole else None
        in_bytes = bool(encoding and encoding.byte_order)
        boundary = read_boundary(table, homes, kind, modulus, bits, in_bytes=in_bytes)
        features, targets = read_words(homes["features"], "features"), read_words(own, "targets")
        function = HostFunction(symbol, op, (), boundary, features, targets, encoding=encoding)
        functions.append(_with_arguments(function, own, formulas, curve, whole))
    if curve and not any(function.op.startswith("scalarmult") for function in functions):
        hint = "Give a function the op scalarmult, or the curve a description of its own."
        raise InputError("no function of [host] uses it", key="curve", hint=hint)
    return Host(tuple(functions), table.flag("dispatch"), read_feature_word(table))


def listed_functions(host: Table) -> Iterator[tuple[str, Table]]:
    listed = host.table("functions")
    if not 1 <= len(listed.entries) <= limits.HOST_FUNCTIONS:
        hint = f"Add from 1 to {limits.HOST_FUNCTIONS} tables such as [host.functions.fe_mul]."
        raise InputError(f"has {len(listed.entries)} functions", key=listed.key(), hint=hint)
    for symbol in listed.entries:
        own = listed.table(check_identifier(symbol, listed.key()))
        yield symbol, own
        if read_words(own, "targets") and host.flag("dispatch"):
            hint = "Leave it out: with dispatch, every function is on every back end."
            raise InputError("cannot go with `dispatch`", key=own.key("targets"), hint=hint)


def read_boundary(
    table: Table,
    homes: Mapping[str, Table],
    kind: FieldKind,
    modulus: int,
    bits: int,
    *,
    in_bytes: bool,
) -> Boundary:
    limbs: tuple[int, ...] | None = (8,) * -(-bits // 8)
    word: int | None = 8
    if not in_bytes:
        table.value("limbs")
        layout = {key: table.value(key) for key in ("limbs", "word") if key in table}
        limbs, word = read_layout(Table(layout, table.key()), bits)
    assert limbs and word
    scale = pow(2, -sum(limbs[:-1]) - limbs[0], modulus) if table.flag("montgomery") else 1
    if in_bytes or kind != "prime":
        return Boundary(limbs, word, None, None, scale)
    signed = homes["signed"].flag("signed")
    inputs, outputs = (
        read_bounds(homes[key], key, limbs, word, modulus, signed) for key in ("inputs", "outputs")
    )
    return Boundary(limbs, word, inputs, outputs, scale)


def _with_arguments(
    function: HostFunction,
    own: Table,
    formulas: Mapping[str, Formula],
    curve: Curve | None,
    whole: tuple[str, ...],
) -> HostFunction:
    op, terms = function.op, function.boundary
    if function.encoding:
        if terms.inputs and terms.inputs.signed:
            hint = "Use unsigned limbs, or strings of bytes."
            raise InputError(f"{op} cannot read signed limbs", key=own.key("signed"), hint=hint)
        operands = operands_of(op, function.encoding, curve)
        return replace(function, pointers=read_pointers(own, operands))
    offered = [name for name, each in OPS.items() if each.text and not each.is_conditional]
    if not op.startswith(FORMULA) and op not in offered:
        hint = f"Choose from: {', '.join((*offered, *whole))}, or a formula."
        raise InputError(f"a host's function cannot be {op}", key=own.key("op"), hint=hint)
    for key in ENCODING_KEYS:
        if key in own:
            hint = f"Leave it out, or choose one of: {', '.join(whole)}."
            raise InputError("only a whole operation has it", key=own.key(key), hint=hint)
    spec = OPS.get(op) or formula_op(formulas[op.removeprefix(FORMULA)])
    if not has_pointers(own):
        return replace(function, parameters=read_parameters(own, spec, len(terms.limbs)))
    parameters = tuple(Parameter(index) for index in range(len(spec.operands)))
    pointers = read_pointers(own, kernel_operands(spec))
    return replace(function, parameters=parameters, pointers=pointers)


def read_feature_word(host: Table) -> FeatureWord | None:
    if "feature_word" not in host:
        return None
    table = host.table("feature_word")
    table.allow("symbol", "bits")
    if not host.flag("dispatch"):
        raise InputError("needs `dispatch`", key=table.key(), hint="Set dispatch = true.")
    listed = table.table("bits")
    bits = tuple((feature.lower(), listed.integer(feature)) for feature in listed.entries)
    for feature, (_, bit) in zip(listed.entries, bits, strict=True):
        if not 0 <= bit < 32:
            raise listed.wrong_type(feature, "a bit from 0 to 31")
    return FeatureWord(check_identifier(table.text("symbol"), table.key("symbol")), bits)


def _check_kind(table: Table, key: str, kind: FieldKind) -> None:
    if key in table and kind != "prime":
        raise InputError("needs a `modulus`", key=table.key(key), hint="Leave it out.")


def read_words(table: Table, key: str) -> tuple[str, ...]:
    return tuple(name.lower() for name in table.names(key)) if key in table else ()
