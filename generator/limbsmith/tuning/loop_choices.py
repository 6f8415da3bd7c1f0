"""The alternatives to one back end's scalar multiplications, a kind of choice at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from ..codegen.backend import Backend
from ..description.curve import WINDOWS, suits_hamburg
from ..description.ops import PRODUCTS
from ..errors import InputError
from ..planning.build import Build
from ..planning.entries import Loops
from ..planning.recipes import Space
from ..planning.search import Search
from ..protocols.curves.comb import MOST_TEETH
from ..protocols.curves.interface import CurveInterface
from ..protocols.curves.plan import CurvePlan
from ..protocols.drivers.divstep_tactics import alternative_tactics
from ..representations.plan import Plan

OPS = _VARIABLE, _FIXED = "scalarmult", "scalarmult_base"
_LAYOUTS_TRIED, _TREES_TRIED = 4, 3

Choices = Callable[[Loops, Build], Iterable[Loops]]


def rounds(
    interface: CurveInterface, backend: Backend, ops: Sequence[str]
) -> Iterator[tuple[str, Choices]]:
    """Each with the op that judges it. None changes a choice that the description makes."""
    plan, lanes = interface.plan, _InLanes(interface, backend) if backend.lanes > 1 else None
    if lanes:
        yield ops[0], lanes.layouts
    if _VARIABLE in ops and not plan.curve.window:
        yield _VARIABLE, lambda loops, _: _windows(plan, backend, loops)
    if _FIXED in ops and not plan.curve.teeth:
        yield _FIXED, lambda loops, build: _teeth(plan, loops, build)
    if not lanes and interface.description.kind == "prime":
        yield ops[-1], lambda loops, build: _inversions(interface, loops, build)
    if lanes:
        yield ops[0], lanes.option("wrap")
        if backend.unit and not backend.unit.paired:  # pairs have one way to do these
            yield ops[0], lanes.option("carry")
            yield ops[0], lanes.trees
        if _VARIABLE in ops and plan.staged and backend.lanes == 4:
            yield _VARIABLE, lambda loops, build: [replace(loops, staged=not plan.is_staged(build))]


def _windows(plan: CurvePlan, backend: Backend, loops: Loops) -> Iterator[Loops]:
    def window(choice: Loops) -> int:
        return replace(plan, tuned={backend.name: choice}).window_on(backend)

    widths = [0] * suits_hamburg(plan.curve) + [x for x in WINDOWS if -1 <= plan.window - x <= 1]
    choices = (replace(loops, window=width) for width in widths if plan.has_room_for(width))
    return (x for x in choices if window(x) == x.window != window(loops))


def _teeth(plan: CurvePlan, loops: Loops, build: Build) -> Iterator[Loops]:
    comb = replace(plan, tuned={build.backend.name: loops}).comb_on(build)
    counts = (comb.teeth - 1, comb.teeth + 1) if comb else ()
    return (replace(loops, teeth=count) for count in counts if 0 < count <= MOST_TEETH)


def _inversions(interface: CurveInterface, loops: Loops, build: Build) -> Iterator[Loops]:
    (unit,) = interface.units([build]).values()
    return (replace(loops, inversion=str(tactics)) for tactics in alternative_tactics(unit))


class _InLanes:
    def __init__(self, interface: CurveInterface, backend: Backend) -> None:
        self._search = Search(interface.description, backend)
        self._space = Space(self._search)

    def layouts(self, loops: Loops, build: Build) -> Iterator[Loops]:
        for representation in self._search.representations:
            layouts = dict.fromkeys(plan.layout for plan in representation.plans())
            plans = (next(x for x in representation.plans() if x.layout == y) for y in layouts)
            for plan in islice(self._refitted(plans), _LAYOUTS_TRIED):
                if plan.layout.widths != build.limbs:
                    yield self._with(loops, plan)

    def option(self, name: str) -> Choices:
        def choices(loops: Loops, build: Build) -> Iterator[Loops]:
            plan = self._current(build)
            for value in self._space.options(plan, "mul")[name]:
                if value != getattr(plan.mul, name):
                    varied = plan.varied("mul", **{name: value}).varied("sqr", **{name: value})
                    yield self._with(loops, varied)

        return choices

    def trees(self, loops: Loops, build: Build) -> Iterator[Loops]:
        plan = self._current(build)
        trees = self._search.representation(plan).decompositions(plan, "mul")[:_TREES_TRIED]
        for tree in () if self._search.description.mul else trees:
            if tree != plan.mul.decomposition:
                yield self._with(loops, plan.varied("mul", decomposition=tree))

    def _refitted(self, plans: Iterable[Plan]) -> Iterator[Plan]:
        for plan in plans:
            with suppress(InputError):
                yield self._search.representation(plan).refit(plan)

    def _current(self, build: Build) -> Plan:
        assert build.plan
        return build.plan

    def _with(self, loops: Loops, plan: Plan) -> Loops:
        return replace(loops, recipes={op: self._space.recipe(plan, op) for op in PRODUCTS})
