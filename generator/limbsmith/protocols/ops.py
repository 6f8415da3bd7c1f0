"""Which ops to generate: those asked for, and those that they call."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..codegen.targets import BACKENDS
from ..description import Description, limits
from ..description.model import Expression, Number, Product, Square
from ..description.ops import FORMULA, OPS, kernel_ops
from ..description.steps import operands
from ..errors import InputError
from ..ir.decomposition.blocks import LEAF_WORDS
from .drivers import DRIVERS, Driver


@dataclass(frozen=True)
class Ops:
    all: tuple[str, ...]  # in the header's order
    drivers: tuple[Driver, ...]  # each after those that it calls
    notes: tuple[str, ...] = ()

    @property
    def kernels(self) -> tuple[str, ...]:
        looping = {driver.op for driver in self.drivers}
        return tuple(op for op in self.all if op not in looping)


def resolve_ops(description: Description) -> Ops:
    offered = kernel_ops(description)
    known = (*OPS, *(FORMULA + name for name in description.formulas))
    drivers = {driver.op: driver for driver in DRIVERS.get(description.kind, ())}
    wanted = {each for op in description.ops or known for each in with_callees(op, drivers)}
    check_code_size(description, wanted & set(offered))
    chosen: set[str] = set()
    notes = []
    for op in description.ops or known:
        if clash := op in offered and _displacing_formula(description, op):
            cause = f"the formula {clash} has a name that {op} needs"
            if description.ops:
                raise InputError(cause, key="ops", hint="Leave it out, or rename the formula.")
            notes.append(f"left out {op}: {cause}")
        elif reason := _absence(description, op, offered, drivers):
            if description.ops:
                raise InputError(f"there is no {op} {reason}", key="ops", hint="Leave it out.")
            if op.startswith(FORMULA):
                key = f"formulas.{op.removeprefix(FORMULA)}"
                raise InputError(f"there are no formulas {reason}", key=key, hint="Leave it out.")
        else:
            chosen |= with_callees(op, drivers)
    return Ops(
        tuple(op for op in known if op in chosen),
        tuple(driver for driver in drivers.values() if driver.op in chosen),
        tuple(notes),
    )


def _displacing_formula(description: Description, op: str) -> str | None:
    """The formula that has, or has an argument with, a symbol of an op that gives way."""
    if op not in OPS or not OPS[op].gives_way:
        return None
    ends = ("batch", "x8", *(backend.name for backend in BACKENDS))
    symbols = {f"{description.name}_{x}" for x in (op, *(f"{op}_{end}" for end in ends))}
    for name, formula in description.formulas.items():
        if symbols & {f"{description.name}_{name}", *formula.inputs, *formula.outputs}:
            return name
    return None


def _absence(
    description: Description, op: str, offered: Sequence[str], drivers: dict[str, Driver]
) -> str | None:
    if any(each not in offered and each not in drivers for each in with_callees(op, drivers)):
        return f"for {description.kind} fields" if description.modulus else "without a modulus"
    return drivers[op].absence(description) if op in drivers else None


def with_callees(op: str, drivers: dict[str, Driver]) -> set[str]:
    callees = drivers[op].calls if op in drivers else ()
    return {op}.union(*(with_callees(callee, drivers) for callee in callees))


def check_code_size(description: Description, kernels: Iterable[str]) -> None:
    """Kernels are unrolled, so refuse what would take minutes before starting on it."""
    limbs = len(description.limbs or ()) or -(-description.bits // 64)
    is_packed = not description.limbs or description.limbs[0] == description.word
    # A long product of full words is a call, which shares its code with all the others.
    product = limbs * (
        min(limbs, LEAF_WORDS) if is_packed and description.kind != "binary" else limbs
    )
    size = 0
    for op in kernels:
        formula = description.formulas.get(op.removeprefix(FORMULA))
        if formula and op.startswith(FORMULA):
            size += sum(_size(step.value, limbs, product) for step in formula.steps)
        else:
            size += OPS[op].products * product
    if size > limits.LIMB_OPERATIONS:
        cause = (
            f"the kernels need about {size} limb operations, "
            f"more than the limit of {limits.LIMB_OPERATIONS}"
        )
        raise InputError(cause, hint="Ask for fewer ops, fewer limbs or shorter formulas.")


def _size(expression: Expression, limbs: int, product: int) -> int:
    parts = operands(expression)
    narrow = any(isinstance(part, Number) and part.value.bit_length() < 32 for part in parts)
    is_product = isinstance(expression, Product | Square) and not narrow
    own = product if is_product else limbs * max(len(parts) - 1, 0)
    return own + sum(_size(part, limbs, product) for part in parts)
