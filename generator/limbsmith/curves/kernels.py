"""One back end's kernels for a curve: the field's, and the point formulas that are worth fusing."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice, starmap

from .. import build
from ..dag.node import Program
from ..description.model import Description, Formula
from ..errors import NotNeededError, UnsupportedError
from ..fields.vector.field import VectorField
from ..fields.vector.packing import trace_packed
from ..machine.code import Function
from ..plan import Plan
from ..planning.multiword import folds
from ..planning.saved import Saved
from ..planning.search import Search
from ..results import Backend, Build
from .plan import CurvePlan

_LAYOUTS_TRIED = 4
_PACKED_ROOM = 4500  # instructions


def build_backend(
    curve: CurvePlan,
    description: Description,
    backend: Backend,
    ops: Sequence[str],
    own: Saved | None,
) -> Build:
    packs = curve.packs(backend.lanes)
    has_use = (packs or curve.combs_in(backend.lanes)) and folds(description)
    if backend.lanes > 1 and not (has_use or curve.wants_batches):
        raise NotNeededError("the curve has no use for it", key="ops", hint="Name a field's op.")

    def with_formulas(search: Search, plan: Plan, base: Build) -> Build:
        if packs:
            return _with_packed(search, plan, base, [x.formula for x in curve.packed.values()])
        return _with_fused(search, plan, base, curve) if backend.lanes == 1 else base

    return build.build_backend(description, backend, ops, own, with_formulas)


def _room(backend: Backend) -> int:
    """The instructions of all fused formulas together.

    A loop that outgrows the cache of decoded instructions is slower than calls, which AVX's long
    encodings make worse. Compilers are slow on long functions.
    """
    if backend.target == "x86_64":
        return 1800 if backend.unit else 3000
    return 1500 if backend.target == "c" else 4500


def _with_fused(search: Search, plan: Plan, base: Build, curve: CurvePlan) -> Build:
    kernels = list(base.kernels)
    sizes = {
        kernel.contract.op: sum(
            each.instructions or len(each.body["c"])
            for each in (kernel, *(routine.kernel for routine in kernel.routines))
        )
        for kernel in kernels
    }
    for op in curve.fused(_room(base.backend), sizes["mul"], sizes["sqr"]):
        with suppress(UnsupportedError):  # calls of the field's kernels do as well
            kernels += build.build_planned(search, plan, [op]).kernels
    return replace(base, kernels=tuple(kernels))


def _with_packed(search: Search, plan: Plan, base: Build, formulas: Sequence[Formula]) -> Build:
    """The first formula chooses the layout, because its sums may want more room than a product."""
    compiler, trials = search.compiler, []

    def compiled(each: Plan, formula: Formula) -> tuple[Program, Function]:
        program = trace_packed(VectorField(search.description, each), formula)
        return program, compiler.compile(program)

    for each in _plans_for_packing(search, plan) if plan.mul.wrap != "montgomery" else ():
        with suppress(UnsupportedError):
            program, function = compiled(each, formulas[0])
            if len(function.code) <= _PACKED_ROOM:
                trials.append((compiler.cost(function), each, (program, function)))
    for _, each, first in sorted(trials, key=lambda trial: trial[0]):
        with suppress(UnsupportedError):
            packed = [first, *(compiled(each, formula) for formula in formulas[1:])]
            ops = [kernel.contract.op for kernel in base.kernels]
            chosen = base if each == plan else build.build_planned(search, each, ops)
            return replace(chosen, kernels=(*chosen.kernels, *starmap(compiler.kernel, packed)))
    return base


def _plans_for_packing(search: Search, plan: Plan) -> Iterator[Plan]:
    """The product's own plan, and then roomier layouts with the wrap factor in the matrix."""
    yield plan
    if plan.mul.wrap == "operands":
        return
    others = (x for x in search.representations() if x.headroom == "outputs")
    roomier = [*islice((x for x in others if len(x.layout) >= len(plan.layout)), _LAYOUTS_TRIED)]
    yield from roomier
    # Limbs that divide the modulus's bits evenly also fold well after the product.
    for each in roomier:
        if len(set(each.layout.widths)) == 1 and each.layout != plan.layout:
            yield replace(
                each, mul=replace(each.mul, wrap="sums"), sqr=replace(each.sqr, wrap="sums")
            )
