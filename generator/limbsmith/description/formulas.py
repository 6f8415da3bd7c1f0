"""Checking a field-level formula."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import gcd

from ..errors import InputError
from . import limits
from .model import Expression, FieldKind, Formula, Quotient, Step
from .names import check_identifier, check_spelling, quoted
from .ops import OPS
from .step_parser import parse_steps
from .steps import operands
from .tables import Table, blame

# What follows the description's name in the header's other symbols.
_API_NAMES = (*(name for name, op in OPS.items() if not op.gives_way), "elem", "backend")


def make_formula(
    name: str, table: Table, kind: FieldKind, modulus: int, variables: Sequence[str] = ()
) -> Formula:
    """With a tower's `variables`, its steps may also name those, and coefficients."""
    if "over" in table:
        hint = "Add a table such as [extensions.fp2], or leave `over` out."
        raise InputError("there are no extensions", key=table.key("over"), hint=hint)
    table.allow("inputs", "outputs", "steps")
    # The name only ever follows a prefix, so a keyword such as `double` is harmless.
    if check_spelling(name, table.key()).lower() in _API_NAMES:
        cause = f"{quoted(name)} is already a name in the field's API"
        raise InputError(cause, key=table.key(), hint="Choose another name for the formula.")
    inputs, outputs = _arguments(table, "inputs"), _arguments(table, "outputs")
    _check_distinct(outputs + inputs, table.key())
    with blame(table.key("steps")):
        steps = parse_steps(table.lines("steps"), (*inputs, *variables), indexed=bool(variables))
        _check_outputs(outputs, steps)
        for step in steps:
            for divisor in divisors(step.value):
                if gcd(divisor, 2 if kind == "binary" else modulus) != 1:
                    cause = f"the step for {step.target} divides by {quoted(divisor)}, "
                    hint = "Division multiplies by the constant's inverse in the field."
                    raise InputError(cause + "which has no inverse", hint=hint)
    return Formula(name, inputs, outputs, steps)


def _arguments(table: Table, key: str) -> tuple[str, ...]:
    names = table.names(key)
    if not names:
        raise InputError("is empty", key=table.key(key), hint="Name at least one.")
    return tuple(check_identifier(name, table.key(key)) for name in names)


def _check_distinct(arguments: tuple[str, ...], key: str) -> None:
    if len(arguments) > limits.FORMULA_ARGUMENTS:
        cause = f"has more arguments than the limit of {limits.FORMULA_ARGUMENTS}"
        raise InputError(cause, key=key, hint="Split it into two formulas.")
    for name in arguments:
        if arguments.count(name) > 1:
            hint = "Give each its own name. A caller may still pass one buffer for both."
            raise InputError(f"two arguments are named {quoted(name)}", key=key, hint=hint)


def _check_outputs(outputs: tuple[str, ...], steps: tuple[Step, ...]) -> None:
    assigned = {step.target for step in steps}
    for output in outputs:
        if output not in assigned:
            hint = f"Add a step `{output} = ...`, or take it out of `outputs`."
            raise InputError(f"the output {output} is never assigned", hint=hint)


def divisors(expression: Expression) -> Iterator[int]:
    if isinstance(expression, Quotient):
        yield expression.divisor
    for operand in operands(expression):
        yield from divisors(operand)
