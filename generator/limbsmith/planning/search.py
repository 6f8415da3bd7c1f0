"""The search: it races the representations' plans through the back end's cost model."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

from ..codegen.backend import Backend, Kernel
from ..codegen.code import Function
from ..codegen.compiler import Compiler
from ..codegen.moves import Schedule
from ..codegen.procedures.inlining import can_inline
from ..codegen.targets import COMPILERS
from ..description.model import Description
from ..description.ops import PRODUCTS
from ..errors import LayoutOverflowError, UnsupportedError
from ..ir.node import Program
from ..representations import representations_for
from ..representations.plan import Layout, Plan
from ..representations.representation import Representation

# Beside a longer kernel a call costs nothing, and a copy in its loop would need a second proof.
_MOST_INLINED = 1500


@dataclass(frozen=True)
class Trial:
    """One op under one plan, compiled."""

    plan: Plan
    program: Program
    function: Function
    compiler: Compiler
    schedule: Schedule

    @cached_property
    def cycles(self) -> float:
        return self.compiler.cost(self.function)

    def kernel(self, *, for_inlining: bool = False) -> Kernel:
        kernel = self.compiler.kernel(self.program, self.function)
        if for_inlining and 0 < kernel.instructions <= _MOST_INLINED and can_inline(self.function):
            return replace(kernel, source=(self.program, self.schedule))
        return kernel


class Search:
    """For one description on one back end. Whatever does not fit raises `UnsupportedError`."""

    def __init__(self, description: Description, backend: Backend) -> None:
        self.description = description
        self.compiler = COMPILERS[backend]
        self.representations = representations_for(description, self.compiler)
        self._trials: dict[tuple[object, ...], Trial] = {}

    def plan(self, *, refined: bool = True) -> Plan:
        """The plan with the fastest product and square."""
        try:
            finalists = self._finalists(self._starts()) if refined else self._starts()
            plan = finalists[0]
            if len(finalists) > 1:
                plan = min(finalists, key=lambda each: sum(self.cost(each, x) for x in PRODUCTS))
            self.representation(plan).check(plan)
        except LayoutOverflowError as error:
            raise LayoutOverflowError(error.cause, key="layout", hint=self._way_out()) from None
        except UnsupportedError as error:
            key = error.key or ("mul" if self.description.mul else "sqr") + ".decomposition"
            raise type(error)(error.cause, key=key, hint=error.hint) from None
        return plan

    def adopt(self, products: Mapping[str, tuple[Plan, Schedule]]) -> Plan:
        """Takes a saved plan and schedule for each product, in place of a search."""
        representation = self.representation(products["mul"][0])
        for op, (plan, schedule) in products.items():
            self._trials[representation.key(plan, op)] = self._compiled(plan, op, schedule)
        plan = representation.adopt({op: plan for op, (plan, _) in products.items()})
        representation.check(plan)
        return plan

    def representation(self, plan: Plan) -> Representation:
        return next(each for each in self.representations if each.name == plan.representation)

    def plan_for(self, plan: Plan, op: str) -> Plan:
        """One kernel's own plan, under the plan that the back end's kernels share."""
        return self.representation(plan).plan_for(plan, op, lambda *x: self._trial(*x).cycles)

    def trial(self, plan: Plan, op: str) -> Trial:
        return self._trial(self.plan_for(plan, op), op)

    def cost(self, plan: Plan, op: str) -> float:
        return self.trial(plan, op).cycles * self.representation(plan).penalty(plan)

    def best(self, plans: Iterable[Plan], op: str) -> Plan:
        """The cheapest for one op among those that fit, or else the first."""
        rivals = [*dict.fromkeys(plans)]
        if len(rivals) == 1:
            return rivals[0]
        fitting = [plan for plan in rivals if self.representation(plan).fits(plan, op)]
        return min(fitting, key=lambda plan: self.cost(plan, op), default=rivals[0])

    def _starts(self) -> list[Plan]:
        starts, errors = [], []
        for representation in self.representations:
            try:
                starts += [self.best(group, "mul") for group in representation.starts()]
            except UnsupportedError as error:
                errors.append(error)
                continue
            if representation.is_decisive:
                break
        if not starts:
            raise errors[-1]
        return starts

    def _finalists(self, starts: list[Plan]) -> list[Plan]:
        """Each start refined, except long ones that are too far behind to catch up."""
        if len(starts) == 1 or not self.representation(starts[0]).is_long:
            return [*map(self._refined, starts)]
        finalists: list[Plan] = []
        for start in sorted(starts, key=lambda plan: self.cost(plan, "mul")):
            hope = self.cost(start, "mul") * (1 - self.representation(start).most_saved)
            if all(hope < self.cost(rival, "mul") for rival in finalists):
                finalists.append(self._refined(start))
        return finalists

    def _refined(self, plan: Plan) -> Plan:
        for op in PRODUCTS:
            for rivals in self.representation(plan).rounds():
                plan = self.best([plan, *rivals(plan, op)], op)
        return plan

    def _trial(self, plan: Plan, op: str) -> Trial:
        key = self.representation(plan).key(plan, op)
        if key not in self._trials:
            self._trials[key] = self._compiled(plan, op, Schedule())
        return self._trials[key]

    def _compiled(self, plan: Plan, op: str, schedule: Schedule) -> Trial:
        program = self.representation(plan).program(plan, op)
        return Trial(
            plan, program, self.compiler.compile(program, schedule), self.compiler, schedule
        )

    def _way_out(self) -> str:
        plans = []
        for representation in self.representations:
            with suppress(UnsupportedError):
                plans += representation.fitting_layouts()
        if not plans:
            return "No nearby layout works either. Use a shallower decomposition, or leave it out."
        layouts = " or ".join(_spelled(plan.layout, self.description.bits) for plan in plans)
        return f"These layouts would work: {layouts}."


def _spelled(layout: Layout, bits: int) -> str:
    if layout != Layout.of_width(bits, -(-bits // len(layout)), layout.word):
        return f"limbs = {list(layout.widths)}"
    runs = (f"{len(list(run))}x{width}" for width, run in groupby(layout.widths))
    return f"limbs = {len(layout)} ({' + '.join(runs)} bits)"
