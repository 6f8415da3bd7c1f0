"""The order in which the C API tries a target's back ends."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..codegen.backend import Backend
from ..codegen.targets import COMPILERS, FALLBACK, TARGETS
from ..codegen.timing import Core
from .build import Build, Measurement

# Within this, the model cannot tell two back ends apart, and the wider one keeps its place.
MODEL_ERROR = 1.03


def in_dispatch_order(builds: Sequence[Build]) -> list[Build]:
    """The builds come widest first. Each goes behind any narrower one that is faster."""
    ordered: list[Build] = []
    for build in reversed(builds):
        faster = [
            at
            for at, narrower in enumerate(ordered)
            if _are_rivals(build.backend, narrower.backend) and _is_slower(build, narrower)
        ]
        ordered.insert(max(faster, default=-1) + 1, build)
    return [
        replace(
            build,
            slower_on=tuple(
                outlier.name
                for outlier in TARGETS[build.backend.target].outliers
                if _loses_on(outlier, build, ordered[at + 1 :])
            ),
            loses_to_singles=_loses_to_singles(build, ordered),
        )
        for at, build in enumerate(ordered)
    ]


def _is_slower(wider: Build, narrower: Build) -> bool:
    """For each element: by measurement if the two met in one race, and else by the model."""
    ours, theirs = wider.backend.lanes, narrower.backend.lanes
    if ratio := measured_ratio(wider.backend, wider.measured, narrower.measured):
        return ratio > ours / theirs
    # Only the cores that can run the wider one have the choice.
    cores = COMPILERS[wider.backend].cores
    return modelled(wider, cores) / ours > MODEL_ERROR * modelled(narrower, cores) / theirs


def modelled(build: Build, cores: tuple[Core, ...]) -> float:
    """The cycles of a product and a square together."""
    names = tuple(core.name for core in cores)
    if names not in build.modelled:
        costs = (COMPILERS[build.backend].cost(function, cores) for function in build.products)
        build.modelled[names] = sum(costs)
    return build.modelled[names]


def measured_ratio(
    backend: Backend, ours: Sequence[Measurement], theirs: Sequence[Measurement], core: str = ""
) -> float | None:
    """Of our cycles to theirs, if they met in a race on that core.

    Without one it is the latest race, and an outlier's only if there was no other.
    """
    outliers = [outlier.name for outlier in TARGETS[backend.target].outliers]
    races = [(x, y) for x in ours for y in theirs if x.race == y.race and core in ("", x.core)]
    races.sort(key=lambda race: race[0].core in outliers)
    return next((x.cycles / y.cycles for x, y in races), None)


def _loses_on(outlier: Core, build: Build, later: Sequence[Build]) -> bool:
    """Races on other cores mislead, so the outlier's model decides unless it ran them itself."""
    backend, cores = build.backend, (outlier,)
    if backend.unit is None or backend.lanes > 1:
        return False
    return any(
        (
            measured_ratio(backend, build.measured, other.measured, outlier.name)
            or modelled(build, cores) / modelled(other, cores) / MODEL_ERROR
        )
        > 1
        for other in later
        if _are_rivals(backend, other.backend)
    )


def _loses_to_singles(batch: Build, builds: Sequence[Build]) -> bool:
    """Whether one element at a time is faster, on the same processors."""
    backend = batch.backend
    if backend.unit is None or backend.lanes == 1:
        return False
    return any(
        _is_slower(batch, single)
        for single in builds
        for other in [single.backend]
        if (other.lanes, other.target, other.unless) == (1, backend.target, backend.unless)
        and (other.unit is None or other.unit.multiplier <= backend.unit.multiplier)
    )


def _are_rivals(first: Backend, second: Backend) -> bool:
    """Batches have a dispatch of their own, and C is chosen by the machine's word."""
    return first.target == second.target != FALLBACK and (first.lanes > 1) == (second.lanes > 1)
