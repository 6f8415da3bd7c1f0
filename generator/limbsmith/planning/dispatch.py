"""The order in which the C API tries a target's back ends."""

from __future__ import annotations

from collections.abc import Sequence

from ..results import Build
from ..targets import COMPILERS

# Within this, the model cannot tell two back ends apart, and the wider one keeps its place.
_MODEL_ERROR = 1.03


def in_dispatch_order(builds: Sequence[Build]) -> list[Build]:
    """The builds come widest first. Each goes behind any narrower one that is faster."""
    ordered: list[Build] = []
    for build in reversed(builds):
        faster = [at for at, narrower in enumerate(ordered) if _is_slower(build, narrower)]
        ordered.insert(max(faster, default=-1) + 1, build)
    return ordered


def _is_slower(wider: Build, narrower: Build) -> bool:
    first, second = wider.backend, narrower.backend
    if (first.target, first.lanes) != (second.target, second.lanes) or first.target == "c":
        return False
    if wider.measured and narrower.measured and wider.measured.race == narrower.measured.race:
        return wider.measured.cycles > narrower.measured.cycles
    # Only the cores that can run the wider one have the choice.
    cores = COMPILERS[first].cores
    costs = [
        sum(COMPILERS[build.backend].cost(function, cores) for function in build.products)
        for build in (wider, narrower)
    ]
    return costs[0] > _MODEL_ERROR * costs[1]
