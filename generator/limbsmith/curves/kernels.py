"""One back end's kernels for a curve: the field's, and the point formulas that are worth fusing."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from .. import build
from ..description.model import Description, Formula
from ..errors import NotNeededError, UnsupportedError
from ..fields.vector.field import VectorField
from ..fields.vector.packing import trace_packed
from ..plan import Plan
from ..planning.saved import Saved
from ..planning.search import Search
from ..results import Backend, Build, Kernel
from .plan import CurvePlan

_PACKED_LANES = (2, 4)  # the ladder has four products at a time


def build_backend(
    curve: CurvePlan,
    description: Description,
    backend: Backend,
    ops: Sequence[str],
    own: Saved | None,
) -> Build:
    packs = curve.packs_ladder and backend.lanes in _PACKED_LANES
    if backend.lanes > 1 and not (packs or curve.wants_batches):
        raise NotNeededError("the curve has no use for it", key="ops", hint="Name a field's op.")

    def with_formulas(search: Search, plan: Plan, base: Build) -> Build:
        if backend.lanes > 1:
            ladder = _packed(search, plan, curve.formulas["ladder"].formula) if packs else ()
            return replace(base, kernels=(*base.kernels, *ladder))
        language = "c" if backend.target == "c" else "asm"
        kernels = list(base.kernels)
        sizes = {
            kernel.contract.op: sum(
                each.instructions or len(each.body["c"])
                for each in (kernel, *(routine.kernel for routine in kernel.routines))
            )
            for kernel in kernels
        }
        for op in curve.fused(language, sizes["mul"], sizes["sqr"]):
            with suppress(UnsupportedError):  # calls of the field's kernels do as well
                kernels += build.build_planned(search, plan, [op]).kernels
        return replace(base, kernels=tuple(kernels))

    return build.build_backend(description, backend, ops, own, with_formulas)


def _packed(search: Search, plan: Plan, formula: Formula) -> tuple[Kernel, ...]:
    """Nothing, unless the limbs are reduced by folding and the formula's sums fit them."""
    if plan.mul.wrap == "montgomery":
        return ()
    try:
        program = trace_packed(VectorField(search.description, plan), formula)
    except UnsupportedError:
        return ()
    return (search.compiler.kernel(program, search.compiler.compile(program)),)
