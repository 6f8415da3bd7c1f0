"""Which of a curve's functions a description gets. None takes a name from one of its formulas."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ...codegen.targets import BACKENDS
from ...description.model import Curve, Description
from ...description.ops import OPS, POINT_OPS, SCALAR_FIELD, SCALAR_OPS, curve_ops
from ...errors import InputError
from ..drivers import DRIVERS
from ..ops import with_callees

_FORMS_OF_A_CALL = ("", "_batch", "_x8", *(f"_{x.name}" for x in BACKENDS))
_OF_EVERY_FIELD = ("elem", "backend", "x8", "x8_backend", "to_x8", "from_x8")


class ChosenOps(NamedTuple):
    curve: tuple[str, ...]
    scalars: tuple[str, ...]  # of the field modulo the order
    is_named: bool  # whether `ops` chose them
    notes: tuple[str, ...]


def choose_ops(description: Description, curve: Curve) -> ChosenOps:
    offered = curve_ops(curve.form)
    named = [op for op in offered if op in (description.ops or ())]
    wanted = [op for op in offered if op != SCALAR_FIELD and op in (named or offered)]
    if SCALAR_FIELD in named:
        wanted = [*dict.fromkeys((*wanted, *SCALAR_OPS))]
    taken = _names_in_use(description)
    left_out: dict[str, list[str]] = {}
    for op in [*wanted]:
        if formula := next((taken[x] for x in _names_needed(op) if x in taken), None):
            if op in named:
                cause = f"the formula {formula} has a name that {op} needs"
                raise InputError(cause, key="ops", hint="Leave it out, or rename the formula.")
            wanted.remove(op)
            left_out.setdefault(formula, []).append(op)
    return ChosenOps(
        tuple(op for op in wanted if op not in SCALAR_OPS),
        tuple(op.removeprefix(f"{SCALAR_FIELD}_") for op in wanted if op in SCALAR_OPS),
        bool(named),
        tuple(
            f"left out {', '.join(ops)}: the formula {formula} has a name that is needed"
            for formula, ops in left_out.items()
        ),
    )


def _names_in_use(description: Description) -> dict[str, str]:
    """The formula that has each, after the description's own name."""
    prefix, taken = f"{description.name}_", dict[str, str]()
    for name, formula in description.formulas.items():
        arguments = (x for x in (*formula.inputs, *formula.outputs) if x.startswith(prefix))
        taken |= {name + ending: name for ending in _FORMS_OF_A_CALL}
        taken |= {x.removeprefix(prefix): name for x in arguments}
    return taken


def _names_needed(op: str) -> Iterator[str]:
    if op in POINT_OPS:
        yield from ("point", *(op + ending for ending in _FORMS_OF_A_CALL))
    elif op in SCALAR_OPS:
        drivers = {driver.op: driver for driver in DRIVERS["prime"]}
        called = with_callees(op.removeprefix(f"{SCALAR_FIELD}_"), drivers)
        calls = (x + ending for x in OPS if x in called for ending in _FORMS_OF_A_CALL)
        yield from (f"{SCALAR_FIELD}_{x}" for x in (*calls, *_OF_EVERY_FIELD))
