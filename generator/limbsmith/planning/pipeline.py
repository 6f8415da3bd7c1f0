"""From one back end's specs to its kernels: plan, trace, compile and print."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from ..codegen.backend import Backend, Kernel
from ..codegen.targets import TARGETS
from ..description.model import Description
from ..description.ops import PRODUCTS, op_named
from ..errors import InputError, NotNeededError, UnsupportedError
from ..ir.graph import ProofError
from ..representations.plan import Plan
from . import saved
from .boundaries import build_hosted
from .build import Build, Measurement
from .dispatch import in_dispatch_order
from .entries import Loops
from .garbage import rare_collections
from .recipes import Space
from .saved import Saved
from .search import Search, Trial
from .selection import Selection, serve_all
from .specs import Specs

T = TypeVar("T")

_PACKED_INSTRUCTIONS = 4500
_ROUNDS = (
    3.5  # a ladder's step or a window's loop, with its shuffles, is as long as so many products
)


@rare_collections()
def build_all(
    description: Description,
    specs: Callable[[Backend, Sequence[Build]], Specs],
    selection: Selection,
    own: Saved | None,
) -> tuple[list[Build], list[str]]:
    """Each back end that is wanted and able, in dispatch's order. Also returns notes."""
    builds: list[Build] = []

    def work(backend: Backend) -> None:
        try:
            wanted = specs(backend, builds)
        except NotNeededError:
            if backend in selection.backends:
                raise
        else:
            builds.append(build_backend(description, backend, wanted, own))

    notes = serve_all(description, selection, work)
    return in_dispatch_order(builds), notes + [note for each in builds for note in each.notes]


def build_backend(
    description: Description, backend: Backend, specs: Specs, own: Saved | None = None
) -> Build:
    if specs.hosted:
        hosted = build_hosted(description, backend, specs.hosted, own)
        if not specs.ops:
            return hosted
        inner = build_backend(description, backend, replace(specs, hosted=()), own)
        return replace(inner, kernels=inner.kernels + hosted.kernels)

    if specs.loops.recipes:
        with suppress(InputError, ProofError):
            search = Search(description, backend)
            return build_planned(search, Space(search).adopt(specs.loops.recipes), specs)
        note = f"ignored the layout that was tuned for the curve on {backend.name}: it does not fit"
        build = build_backend(description, backend, replace(specs, loops=Loops()), own)
        return replace(build, notes=(*build.notes, note))

    def work(search: Search, plan: Plan, source: Saved | None) -> Build:
        entries = source.entries(backend.name, description.core) if source else []
        measured = (
            Measurement((source.path, source.subject, x.conditions), x.conditions.core, cycles)
            for x in entries
            for cycles in [sum(x.cycles.values())]
            if source
            and x.conditions.method == "measured"
            # Another core's figure says something only of a like kernel.
            and x.recipes["mul"].representation == entries[0].recipes["mul"].representation
        )
        return replace(build_planned(search, plan, specs), measured=tuple(measured))

    build, notes = with_plan(description, backend, own, work)
    return replace(build, notes=tuple(notes))


def with_plan(
    description: Description,
    backend: Backend,
    own: Saved | None,
    work: Callable[[Search, Plan, Saved | None], T],
) -> tuple[T, list[str]]:
    """Works with the first plan that fits: the user's, a bundled one, or the model's choice.

    Also returns a note if the user's does not fit.
    """
    notes: list[str] = []
    for source in saved.sources(description, own):
        for tuned in source.entries(backend.name, description.core)[:1]:
            search = Search(description, backend)
            try:
                plan = Space(search).adopt(tuned.recipes)
                if source.path or not _is_too_tight(search, plan):
                    return work(search, plan, source), notes
            except (InputError, ProofError) as error:
                cause = error.cause if isinstance(error, InputError) else error
                note = f"ignored the plan for {backend.name} in {source.path}: {cause}"
                notes += [note] if source.path else []
    search = Search(description, backend)
    return work(search, search.plan(), None), notes


def _is_too_tight(search: Search, plan: Plan) -> bool:
    """Whether a field's tuned lanes have other limbs than a curve's sums would choose."""
    backend = search.compiler.backend
    if backend.lanes == 1 or not search.description.curve:
        return False
    return plan.layout != Search(search.description, backend).plan(refined=False).layout


def build_planned(search: Search, plan: Plan, specs: Specs) -> Build:
    backend, ops = search.compiler.backend, specs.ops
    if backend.lanes > 1:
        ops = tuple(op for op in ops if not op_named(search.description, op).is_scalar)
        if not ops:
            raise UnsupportedError("none of these ops runs in lanes", key="ops", hint="Add mul.")
    plan, packed = _staged(search, plan, specs) or _packed(search, plan, specs, ops)

    def kernel(op: str) -> Kernel:
        return search.trial(plan, op).kernel(for_inlining=op in specs.inlined)

    kernels = {op: kernel(op) for op in ops}
    for op in _fusable(specs, backend, kernels):
        with suppress(UnsupportedError):  # calls of the field's kernels do as well
            kernels[op] = kernel(op)
    field = search.representation(plan).field(plan, "mul")
    return Build(
        backend,
        plan.layout.widths,
        field.argument("a", "in", field.accepted),
        field.argument("r", "out", field.produced),
        (*kernels.values(), *(trial.kernel(for_inlining=True) for trial in packed)),
        field.scale,
        tuple(search.trial(plan, op).function for op in PRODUCTS),
        tuple(trial.function for trial in packed),
        plan=plan,
    )


def _fusable(specs: Specs, backend: Backend, kernels: dict[str, Kernel]) -> Iterable[str]:
    if not specs.fused:
        return ()
    target = TARGETS[backend.target]
    room = (backend.unit and target.vector_loop_instructions) or target.loop_instructions
    mul, sqr = (
        sum(x.instructions or x.c_lines for x in (kernel, *(y.kernel for y in kernel.routines)))
        for kernel in (kernels[op] for op in PRODUCTS)
    )
    return specs.fused(room, mul, sqr)


def _staged(search: Search, plan: Plan, specs: Specs) -> tuple[Plan, list[Trial]] | None:
    """The shuffles, where a loop has no room for a copy of the product in each round."""
    room = TARGETS[search.compiler.backend.target].vector_loop_instructions
    representation = search.representation(plan)
    if not specs.staged or not representation.packing_rounds():
        return None
    is_long = 0 < room < _ROUNDS * len(search.trial(plan, "mul").function.code)
    if not (is_long if specs.loops.staged is None else specs.loops.staged):
        return None
    if not all(representation.fits(plan, op) for op in specs.staged):
        return None
    return plan, [search.trial(plan, op) for op in specs.staged]


def _packed(
    search: Search, plan: Plan, specs: Specs, others: Sequence[str]
) -> tuple[Plan, list[Trial]]:
    """The plan for the other kernels, and the packed formulas if they fit.

    The first formula chooses the layout, because its sums may want more room than a product.
    """
    representation, ops = search.representation(plan), specs.packed
    if not ops or not representation.packing_rounds():
        return plan, []
    if specs.loops.recipes:
        return plan, [search.trial(plan, op) for op in ops]
    for_layout, for_carries = representation.packing_rounds()

    def ranked(plans: Iterable[Plan]) -> list[Trial]:
        trials = (search.trial(x, ops[0]) for x in plans if representation.fits(x, ops[0]))
        short = (x for x in trials if len(x.function.code) <= _PACKED_INSTRUCTIONS)
        return sorted(short, key=lambda trial: trial.cycles)

    for first in (trial.plan for trial in ranked([plan, *for_layout(plan, ops[0])])):
        best = ranked([first, *for_carries(first, ops[0])])[0].plan
        shared = plan if (first.layout, first.headroom) == (plan.layout, plan.headroom) else first
        needed = [(best, op) for op in ops] + [(shared, op) for op in others]
        if all(representation.fits(*each) for each in needed):
            return shared, [search.trial(best, op) for op in ops]
    return plan, []
