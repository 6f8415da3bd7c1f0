"""The order in which each scalar multiplication tries the back ends."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby

from ...codegen.targets import COMPILERS, FALLBACK, TARGETS
from ...codegen.timing import Core
from ...description.ops import PACKED
from ...planning.build import Build, Measurement
from ...planning.dispatch import MODEL_ERROR, measured_ratio, modelled
from ..interface import Rank
from .plan import CurvePlan

# The work for each bit of a variable base's scalar, in products of its back end, by the lanes.
_PRODUCTS_A_BIT = {
    "montgomery": {1: 9.0, 2: 5.8, 4: 3.4},
    "weierstrass": {1: 10.0, 2: 7.2, 4: 4.2},
    "edwards": {1: 9.0, 2: 5.8, 4: 3.2},
}
# A ladder's step in lanes is one long chain, which the model flatters by about so much.
_CHAINED = 1.3
# An element that is spread over more than 128 bits needs slow shuffles to carry its sums.
_SPREAD = 1.3


def ranked(plan: CurvePlan, op: str, builds: Sequence[Build]) -> list[Rank]:
    """Each goes ahead of the first that it beats, among those for the same cores.

    Back ends for one element come in the field's order, which only a race can change.
    """
    singles = [build for build in builds if build.backend.lanes == 1]
    singles = _by_throughput(singles) if plan.curve.form == "binary" else singles
    order: list[Build] = []
    for new in (*singles, *(x for x in builds if _serves_in_lanes(plan, op, x))):
        beaten = (
            at for at, x in enumerate(order) if _are_rivals(new, x) and _beats(plan, op, new, x)
        )
        order.insert(next(beaten, len(order)), new)
    return [
        Rank(build.backend, tuple(_passed_over(plan, op, build, order[at + 1 :])))
        for at, build in enumerate(order)
    ]


def reachable(ranks: Sequence[Rank]) -> Iterator[Rank]:
    """Without those that an earlier one always comes before."""
    for at, (backend, slower_on) in enumerate(ranks):
        if not any(
            (other.target, other.is_scalar) == (backend.target, backend.is_scalar)
            and backend.target != FALLBACK
            and {*other.features} <= {*backend.features}
            and {*other.unless, *cores} <= {*backend.unless, *slower_on}
            for other, cores in ranks[:at]
        ):
            yield ranks[at]


def _are_rivals(new: Build, old: Build) -> bool:
    return old.backend.target == new.backend.target and old.backend.unless in (
        (),
        new.backend.unless,
    )


def _beats(plan: CurvePlan, op: str, new: Build, old: Build, core: Core | None = None) -> bool:
    """On that core, or else on those that run both."""
    measured = _measured(plan, op, old), _measured(plan, op, new)
    if ratio := measured_ratio(new.backend, *measured, core.name if core else ""):
        return ratio > MODEL_ERROR
    if new.backend.lanes == old.backend.lanes == 1:
        return core is not None and core.name in old.slower_on
    cores = (core,) if core else COMPILERS[new.backend].cores
    # A count of products leaves out the shuffles, so vectors are compared by one measure.
    by_steps = all(x.backend.is_scalar or _has_step(plan, x) for x in (old, new))
    before, after = (_estimate(plan, op, x, cores, by_steps=by_steps) for x in (old, new))
    return before > after


def _passed_over(plan: CurvePlan, op: str, build: Build, later: Sequence[Build]) -> Iterator[str]:
    """The cores on which the next that they could run is faster."""
    rivals = [x for x in later if _are_rivals(build, x)]
    for core in TARGETS[build.backend.target].outliers if not build.backend.is_scalar else ():
        if any(_beats(plan, op, rival, build, core) for rival in rivals):
            yield core.name


def _measured(plan: CurvePlan, op: str, build: Build) -> list[Measurement]:
    """Another core's figure says something only of a like layout."""
    own = plan.loops_on(build.backend).recipes.get("mul")
    return [
        Measurement(x.conditions, x.conditions.core, x.cycles[op])
        for x in plan.races
        for theirs in [x.loops.recipes.get("mul")]
        if x.backend == build.backend.name and op in x.cycles
        if (theirs and theirs.representation) == (own and own.representation)
    ]


def _has_step(plan: CurvePlan, build: Build) -> bool:
    """Whether one kernel is the whole step of its ladder."""
    return len(build.packed) == len(plan.packed) == 1 and not plan.is_staged(build)


def _estimate(
    plan: CurvePlan, op: str, build: Build, cores: tuple[Core, ...], *, by_steps: bool
) -> float:
    """The modelled cycles of an op's loop."""
    product, bits = modelled(build, cores) / 2, 8 * plan.scalar_bytes
    if op == "scalarmult_base" and (comb := plan.comb_on(build)):
        return plan.comb_costs(build, product).of(comb)
    if by_steps and _has_step(plan, build):
        return bits * _CHAINED * COMPILERS[build.backend].cost(build.packed[0], cores)
    if (unit := build.backend.unit) and not unit.batch and unit.lanes > 2:
        product *= _SPREAD
    return bits * _PRODUCTS_A_BIT[plan.curve.form][build.backend.lanes] * product


def _serves_in_lanes(plan: CurvePlan, op: str, build: Build) -> bool:
    if build.backend.lanes == 1:
        return False
    if op == "scalarmult":
        return any(kernel.contract.op.startswith(PACKED) for kernel in build.kernels)
    return op == "scalarmult_base" and plan.comb_on(build) is not None


def _by_throughput(builds: list[Build]) -> list[Build]:
    """A binary ladder's products overlap. A back end that needs no feature keeps its place."""

    def kind(build: Build) -> object:
        backend = build.backend
        return (backend.target, backend.unless) if backend.features else backend

    def cycles(build: Build) -> float:
        return sum(COMPILERS[build.backend].cost(x, chained=False) for x in build.products)

    return [build for _, alike in groupby(builds, kind) for build in sorted(alike, key=cycles)]
