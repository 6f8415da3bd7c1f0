"""From the tables of a description to a checked `Description`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from types import MappingProxyType

from .. import resources
from ..errors import InputError
from . import limits
from .curve import read_curve
from .decoding import decode_toml
from .decomposition import check_decomposition, derived_rules, parse_decomposition
from .formulas import make_formula
from .host import read_host
from .layout import read_layout
from .methods import find_method
from .model import Curve, Cyclic, Decomposition, Description, FieldKind, Rule
from .modulus import read_field, read_t
from .names import check_identifier, check_spelling, unknown
from .ops import CURVE_FORMULA, PRODUCTS, check_ops, curve_ops
from .reduction import polynomial_form, read_reduction
from .ring import check_ring_ops, read_ring, read_ring_host
from .rules import OPERANDS, make_rule
from .tables import Table, blame
from .tower import level_ops, read_tower
from .tower_host import read_tower_host
from .xtr import read_xtr

_KEYS = (
    *("name", "modulus", "t", "polynomial", "coefficients", "bits", "carryless", "ops"),
    *("layout", "mul", "sqr", "reduce", "rules", "formulas", "curve", "xtr", "extensions", "host"),
)
_HOMES = {"limbs": "layout", "word": "layout", "decomposition": "mul", "method": "reduce"}


def from_mapping(table: Mapping[str, object], source: str = "") -> Description:
    """Check the tables that a description file would hold. `source` names them in messages."""
    with blame(source=source):
        return _description(Table(table), source)


@cache
def bundled_rules() -> Mapping[str, Rule]:
    rules: dict[str, Rule] = {}
    for path in resources.bundled("rules").values():
        with blame(source=path.name):
            rules |= _rules(Table(decode_toml(path.read_bytes())).table("rules"), rules)
    return MappingProxyType(rules)


def _description(table: Table, source: str) -> Description:
    for key, home in _HOMES.items():
        if key in table:
            raise InputError(
                f"belongs in [{home}]", key=key, hint=f"Put [{home}] on the line above."
            )
    table.allow(*_KEYS)
    if "coefficients" in table:
        return _ring(table, source)
    kind, modulus, bits = read_field(table)
    default_name = {"binary": "gf2_", "integer": "int"}.get(kind, "p") + str(bits)
    reduction, t = read_reduction(table.table("reduce"), kind), read_t(table)
    if _is_carryless(table):
        kind, default_name = "binary", f"gf2x_{bits}"
    name = check_identifier(table.text("name"), "name") if "name" in table else default_name
    limbs, word = read_layout(table.table("layout"), bits)
    rules = {**bundled_rules(), **_rules(table.table("rules"), bundled_rules())}
    tower = read_tower(table, kind, modulus, rules) if "extensions" in table else None
    listed, above = table.table("formulas"), tower.formulas if tower else {}
    plain = (key for key in listed.entries if key not in above)
    formulas = {key: make_formula(key, listed.table(key), kind, modulus) for key in plain}
    if formulas and not modulus:
        cause = "plain integers have none" if kind == "integer" else "unreduced products have none"
        raise InputError(cause, key="formulas", hint="Give a `modulus` or a `polynomial`.")
    xtr = read_xtr(table, kind, modulus) if "xtr" in table else None
    curve = _curve(table, kind, modulus, bits)
    offered = curve_ops(curve.form) if curve else ()
    if tower:
        offered = *(each.name for each in tower.levels), *level_ops(tower)
    named = table.names("ops") if "ops" in table else None
    description = Description(
        name=name,
        kind=kind,
        modulus=modulus,
        bits=bits,
        rules=rules,
        source=source,
        ops=None if named is None else check_ops(named, {**formulas, **above}, "ops", offered),
        limbs=limbs,
        word=word,
        mul=_decomposition(table.table("mul"), rules, kind, squaring=False),
        sqr=_decomposition(table.table("sqr"), rules, kind, squaring=True),
        form=polynomial_form(modulus, t, required=reduction is not None) if t else None,
        reduction=reduction,
        formulas=formulas,
        curve=curve,
        xtr=xtr,
        tower=tower,
    )
    if "host" not in table:
        return description
    if tower:
        return replace(description, host=read_tower_host(table.table("host"), tower))
    host = read_host(table.table("host"), kind, modulus, bits, formulas, curve)
    return replace(description, host=host)


def _ring(table: Table, source: str) -> Description:
    ring = read_ring(table)
    rules = {**bundled_rules(), **_rules(table.table("rules"), bundled_rules())}
    name = table.text("name") if "name" in table else f"ring{ring.degree}"
    mul, sqr = (
        _decomposition(table.table(op), rules, "cyclic", squaring=op == "sqr", ring=ring)
        for op in PRODUCTS
    )
    return Description(
        name=check_identifier(name, "name"),
        kind="cyclic",
        modulus=0,
        bits=ring.degree * ring.cell,
        rules=rules,
        source=source,
        ops=check_ring_ops(check_ops(table.names("ops"), (), "ops")) if "ops" in table else None,
        mul=mul,
        sqr=sqr,
        ring=ring,
        host=read_ring_host(table.table("host"), ring) if "host" in table else None,
    )


def _curve(table: Table, kind: FieldKind, modulus: int, bits: int) -> Curve | None:
    if "curve" not in table:
        return None
    formulas = table.table("formulas")
    for name in formulas.entries:
        if name.startswith((CURVE_FORMULA, "scalarmult")):
            cause = f"a curve keeps names that start with {CURVE_FORMULA} or scalarmult"
            raise InputError(cause, key=formulas.key(name), hint="Choose another name.")
    return read_curve(table.table("curve"), kind, modulus, bits)


def _is_carryless(table: Table) -> bool:
    if "carryless" not in table:
        return False
    if type(table.value("carryless")) is not bool:
        raise table.wrong_type("carryless", "true or false")
    if "bits" not in table:
        raise InputError("needs `bits`", key="carryless", hint="Leave it out of a field.")
    return bool(table.value("carryless"))


def _rules(tables: Table, taken: Mapping[str, Rule]) -> dict[str, Rule]:
    rules: dict[str, Rule] = {}
    for key in tables.entries:
        name = check_spelling(key, tables.key()).lower()
        if name in taken or name in rules or find_method(name):
            hint = "Choose another name. Case does not tell rules apart."
            raise InputError(f"there is already a rule {name}", key=tables.key(key), hint=hint)
        rules[name] = _rule(name, tables.table(key))
    return rules


def _rule(name: str, table: Table) -> Rule:
    table.allow("kind", "ways", "steps")
    kind = next((kind for kind in OPERANDS if kind == table.text("kind").lower()), None)
    if kind is None:
        raise unknown("kind", table.text("kind"), OPERANDS, table.key("kind"))
    ways = table.integer("ways")
    if not 2 <= ways <= limits.RULE_WAYS:
        raise table.wrong_type("ways", f"a number from 2 to the limit of {limits.RULE_WAYS}")
    with blame(table.key("steps")):
        return make_rule(name, kind, ways, table.lines("steps"))


def _decomposition(
    table: Table,
    rules: dict[str, Rule],
    kind: FieldKind,
    *,
    squaring: bool,
    ring: Cyclic | None = None,
) -> Decomposition | None:
    """Adds the rules that the tree derives to `rules`."""
    table.allow("decomposition")
    if "decomposition" not in table:
        return None
    with blame(table.key("decomposition")):
        is_binary_ring = bool(ring and ring.is_binary)
        tree = parse_decomposition(table.text("decomposition"), polynomial_points=is_binary_ring)
        rules |= derived_rules(tree)
        check_decomposition(tree, rules, squaring=squaring)
        if kind != "binary" and not is_binary_ring:
            _refuse_carryless_methods(tree)
    return tree


def _refuse_carryless_methods(tree: Decomposition) -> None:
    if tree.name in ("clmul", "comb", "comb_masked"):
        raise InputError(f"{tree.name} multiplies polynomials", hint="Use schoolbook for integers.")
    for child in tree.children:
        _refuse_carryless_methods(child)
