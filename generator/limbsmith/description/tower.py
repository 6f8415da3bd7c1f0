"""The `[extensions]` tables, and the formulas over their levels."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from math import gcd

from ..errors import InputError
from ..maths.numbers import is_prime
from ..maths.towers import Element, Fields
from . import limits
from .decomposition import check_decomposition, derived_rules, parse_decomposition
from .extension_parser import parse_extension
from .formulas import divisors, make_formula
from .model import Decomposition, Expression, Extension, FieldKind, Formula, Name, Rule, Tower
from .names import check_spelling, quoted, unknown
from .steps import operands
from .tables import Table, blame

SCHOOLBOOK, COMPLEX = "schoolbook", "complex"
LEVEL_OPS = (
    *("mul", "sqr", "add", "sub", "neg", "inv", "frobenius"),
    *("select", "is_zero", "from_bytes", "to_bytes"),
)
_LEVELLED = re.compile(r"\s*:\s*")


def read_tower(table: Table, kind: FieldKind, modulus: int, rules: dict[str, Rule]) -> Tower:
    """Adds the rules that its decompositions derive to `rules`."""
    listed = table.table("extensions")
    _check_base(table, kind, modulus)
    if not listed.entries:
        raise InputError("is empty", key="extensions", hint="Add a table [extensions.fp2].")
    fields, levels = Fields(modulus), list[Extension]()
    for name in listed.entries:
        own = listed.table(check_spelling(name, listed.key()))
        if any(name.upper() == each.name.upper() for each in levels):
            raise InputError("two levels differ only in case", key=own.key(), hint="Rename one.")
        own.allow("polynomial", "mul", "sqr")
        with blame(own.key("polynomial")):
            variable, fields = _extended(fields, own.text("polynomial"), levels, name)
        mul, sqr = (_decomposition(own, op, rules, fields) for op in ("mul", "sqr"))
        levels.append(Extension(name, variable, mul, sqr))
    tower, formulas = Tower(fields, tuple(levels)), table.table("formulas")
    own_names = (x for x in formulas.entries if "over" in formulas.table(x))
    return replace(tower, formulas={x: _formula(x, formulas.table(x), tower) for x in own_names})


def level_ops(tower: Tower) -> dict[str, tuple[int, str]]:
    """The level and the plain op, by a name such as `fp2_mul`."""
    levels = enumerate(tower.levels, 1)
    return {f"{each.name}_{op}": (level, op) for level, each in levels for op in LEVEL_OPS}


def polynomial_text(tower: Tower, level: int) -> str:
    variables = [each.variable for each in tower.levels]
    tail = tower.fields.tails[level - 1]
    text = f"{variables[level - 1]}^{len(tail)}"
    flat, prime = sum(tail, ()), tower.fields.prime
    for index in reversed([at for at, x in enumerate(flat) if x]):
        factors = _monomial(tower.fields, variables[:level], index)
        size = min(flat[index], prime - flat[index])
        factors = [str(size) if size < 1 << 64 else hex(size)] * (size > 1 or not factors) + factors
        text += f" {'-' if size == flat[index] else '+'} {'*'.join(factors)}"
    return text


def _monomial(fields: Fields, variables: Sequence[str], index: int) -> list[str]:
    factors = []
    for variable, tail in zip(variables, fields.tails, strict=False):
        index, power = divmod(index, len(tail))
        factors += [variable + f"^{power}" * (power > 1)] * bool(power)
    return factors


def _check_base(table: Table, kind: FieldKind, modulus: int) -> None:
    if kind != "prime":
        raise InputError("needs a prime `modulus`", key="extensions", hint="Give one.")
    for key in ("curve", "xtr"):
        if key in table:
            hint = "Give each a description of its own."
            raise InputError("cannot go with [extensions]", key=key, hint=hint)
    if modulus.bit_length() > limits.TOWER_BITS:
        cause = f"has more bits than the limit of {limits.TOWER_BITS} for [extensions]"
        raise InputError(cause, key="modulus", hint="Check it.")
    if not is_prime(modulus):
        cause = "is composite, so it has no extension fields"
        raise InputError(cause, key="modulus", hint="Give a prime, or leave [extensions] out.")


def _extended(
    below: Fields, text: str, levels: Sequence[Extension], name: str
) -> tuple[str, Fields]:
    variable, (*lower, _) = parse_extension(text, below, [each.variable for each in levels])
    zero: Element = (0,) * below.degree(below.top)
    fields = below.extended([below.add(zero, x, -1) for x in lower])
    if (degree := fields.degree(fields.top)) > limits.TOWER_DEGREE:
        cause = f"the tower has degree {degree}, more than the limit of {limits.TOWER_DEGREE}"
        raise InputError(cause, hint="Leave a level out.")
    if not fields.is_field():
        base = levels[-1].name if levels else "the prime field"
        cause = f"is reducible over {base}, so {name} would be no field"
        raise InputError(cause, hint="Check its constant term.")
    return variable, fields


def _decomposition(
    table: Table, op: str, rules: dict[str, Rule], fields: Fields
) -> Decomposition | None:
    if op not in table:
        return None
    with blame(table.key(op)):
        tree = parse_decomposition(table.text(op))
        is_binomial = not any(map(any, fields.tails[-1][1:]))
        if tree == Decomposition(COMPLEX) and COMPLEX not in rules:
            if op != "sqr" or len(fields.tails[-1]) != 2 or not is_binomial:
                cause = "complex only squares, and only modulo a polynomial x^2 - c"
                raise InputError(cause, hint="Use karatsuba.")
            return tree
        rules |= derived_rules(tree)
        check_decomposition(tree, rules, squaring=op == "sqr")
        for each in _subtrees(tree):
            if each.name != SCHOOLBOOK:
                _check_rule(each.name, rules, fields.prime)
    return tree


def _subtrees(tree: Decomposition) -> Iterator[Decomposition]:
    yield tree
    for child in tree.children:
        yield from _subtrees(child)


def _check_rule(name: str, rules: Mapping[str, Rule], prime: int) -> None:
    if name not in rules or rules[name].kind == "toeplitz":
        hint = "Use schoolbook, or a rule of the kind product or square."
        raise InputError(f"{name} does not serve an extension field", hint=hint)
    if divisor := divisor_without_inverse(rules[name], prime):
        cause = f"{name} divides by {quoted(divisor)}, which has no inverse in the field"
        raise InputError(cause, hint="Use another rule.")


def divisor_without_inverse(rule: Rule, prime: int) -> int | None:
    every = (x for step in rule.steps for x in divisors(step.value))
    return next((x for x in every if gcd(x, prime) > 1), None)


def _formula(name: str, table: Table, tower: Tower) -> Formula:
    """An argument is of the level `over`, unless it is written `name: level`."""
    table.allow("over", "inputs", "outputs", "steps")
    usual, levels = _level(tower, table.text("over"), table.key("over")), list[int]()
    entries = {key: value for key, value in table.entries.items() if key != "over"}
    for key in ("outputs", "inputs"):
        items = [x.partition(":") for x in _LEVELLED.sub(":", table.lines(key)).split()]
        items = [x.partition(":") for item in items for x in "".join(item).split(",") if x]
        levels += [_level(tower, x, table.key(key)) if colon else usual for _, colon, x in items]
        entries[key] = [argument for argument, _, _ in items]
    variables = [each.variable for each in tower.levels]
    formula = make_formula(
        name, Table(entries, table.key()), "prime", tower.fields.prime, variables
    )
    formula = replace(formula, levels=tuple(levels))
    with blame(table.key("steps")):
        _check_levels(formula, tower)
    return formula


def _level(tower: Tower, name: str, key: str) -> int:
    names = [each.name for each in tower.levels]
    if name not in names:
        raise unknown("level", name, names, key)
    return names.index(name) + 1


def names_in(expression: Expression) -> Iterator[str]:
    if isinstance(expression, Name):
        yield expression.name
    for operand in operands(expression):
        yield from names_in(operand)


def coefficient_path(name: str) -> tuple[str, list[int]]:
    """`a[1][0]` is a, and then 1 and 0."""
    whole, *indices = name.replace("]", "").split("[")
    return whole, [*map(int, indices)]


def _check_levels(formula: Formula, tower: Tower) -> None:
    """A value is of the highest level among its operands, and a coefficient of the one below."""
    titles = ["the prime field", *(each.name for each in tower.levels)]
    wanted = dict(zip((*formula.outputs, *formula.inputs), formula.levels, strict=True))
    levels = {each.variable: at for at, each in enumerate(tower.levels, 1)}
    levels |= {name: wanted[name] for name in formula.inputs}

    def level_of(name: str) -> int:
        whole, indices = coefficient_path(name)
        for level, index in zip(range(levels[whole], -1, -1), indices, strict=False):
            count = len(tower.fields.tails[level - 1]) if level else 0
            if index >= count:
                hint = f"An element of {titles[level]} has {count} coefficients, counted from 0."
                raise InputError(f"there is no coefficient {name}", hint=hint)
        return levels[whole] - len(indices)

    for step in formula.steps:
        levels[step.target] = max(map(level_of, names_in(step.value)), default=0)
    for name in formula.outputs:
        if levels[name] > wanted[name]:
            cause = f"the output {name} is in {titles[wanted[name]]}, but is given a value in "
            raise InputError(cause + titles[levels[name]], hint="Name one of its coefficients.")
