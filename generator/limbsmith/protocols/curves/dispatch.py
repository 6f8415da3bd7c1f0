"""The order in which each scalar multiplication tries the back ends."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby

from ...codegen.backend import Backend
from ...codegen.targets import COMPILERS
from ...codegen.timing import Core
from ...description.ops import PACKED
from ...planning.build import Build
from ...planning.dispatch import modelled
from .plan import CurvePlan

# The work for each bit of a variable base's scalar, in products of its back end, by the lanes.
_PRODUCTS_A_BIT = {
    "montgomery": {1: 9.0, 2: 5.8, 4: 3.4},
    "weierstrass": {1: 11.0, 2: 7.2, 4: 4.2},
    "edwards": {1: 9.0, 2: 5.8, 4: 3.2},
}


def estimate(plan: CurvePlan, op: str, build: Build, cores: tuple[Core, ...]) -> float:
    """The modelled cycles of an op's loop."""
    product = modelled(build, cores) / 2
    if op == "scalarmult_base" and (comb := plan.comb_on(build)):
        return plan.comb_costs(build, product).of(comb)
    return 8 * plan.scalar_bytes * _PRODUCTS_A_BIT[plan.curve.form][build.backend.lanes] * product


def ranked(plan: CurvePlan, op: str, builds: Sequence[Build]) -> list[Backend]:
    """Lanes go ahead of the first back end that they beat, among those for the same cores."""
    order = [build for build in builds if build.backend.lanes == 1]
    order = _by_throughput(order) if plan.curve.form == "binary" else order
    for new in (build for build in builds if _serves_in_lanes(plan, op, build)):
        backend, cores = new.backend, COMPILERS[new.backend].cores
        slower = (
            at
            for at, build in enumerate(order)
            if build.backend.target == backend.target
            and build.backend.unless in ((), backend.unless)
            and estimate(plan, op, build, cores) > estimate(plan, op, new, cores)
        )
        order.insert(next(slower, len(order)), new)
    return [build.backend for build in order]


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
