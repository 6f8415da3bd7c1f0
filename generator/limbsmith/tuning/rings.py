"""Tunes a cyclic ring: the model's best trees meet in races, and the winner is proved."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from ..api import library_of, verify
from ..codegen.backend import Backend
from ..codegen.targets import COMPILERS, FALLBACK
from ..codegen.targets.procedures import print_procedures
from ..codegen.timing import Core
from ..description import Description
from ..description.ops import PRODUCTS
from ..ir.cyclic.ends import element_length
from ..output import directory
from ..output.render import assembly, render
from ..output.symbols import make_library
from ..planning.cyclic.choice import plans_for, ranked_plans, recipe_of
from ..planning.cyclic.search import RingPlan
from ..planning.entries import Conditions, Tuned
from ..planning.saved import Saved
from ..planning.selection import Selection
from ..protocols.cyclic.interface import RingInterface, Writer
from ..protocols.interface import Procedures
from ..protocols.unit import Scope
from .clock import Clock
from .machine import Machine
from .pool import Entry
from .report import Outcome

_BREADTH = 24
_AT_ONCE, _FINALISTS, _SHOWN = 6, 3, 6
_PAIRS, _CONFIRMING_PAIRS = 45, 300
_LEAST_GAIN = 1.01


@dataclass(eq=False)
class _Rival:
    description: Description
    backend: Backend
    plan: RingPlan
    cycles: float = 0

    @property
    def symbol(self) -> str:
        return f"{self.description.name}_mul"

    @cached_property
    def assembly(self) -> str:
        description, backend = self.description, self.backend
        assert description.ring
        writer = Writer(Scope(description, {}), backend, {"mul": self.plan})
        made = writer.function(self.symbol, "mul")
        printed = print_procedures([made], f"limbsmith_{description.name}_")
        interface, written = RingInterface(description, description.ring), Procedures({"mul": made})
        library = make_library(
            interface, "limbsmith tune", [writer.build()], {backend: written}, printed
        )
        return assembly(library, backend.target, [*library.implementations])


class RingTuner:
    def __init__(
        self, description: Description, backend: Backend, machine: Machine | None, core: Core | None
    ) -> None:
        """Without a machine, the model's order stands."""
        self._description, self._backend, self._machine = description, backend, machine
        cpu = machine.cpu if machine else (core or COMPILERS[backend].cores[0]).name
        self.conditions = Conditions("measured" if machine else "modelled", cpu, "latency")
        self.tried = 0

    def run(
        self, saved: Saved | None, blank: Saved, clock: Clock, report: Callable[[str], None]
    ) -> Outcome:
        """It starts from what `generate` would use with those plans."""
        description = replace(self._description, core=self.conditions.core)
        first = plans_for(description, self._backend, saved)[0]["mul"]
        plans = ranked_plans(description, self._backend, description.mul, _BREADTH)
        others = {recipe_of(plan, "mul"): plan for plan in plans}
        others.pop(recipe_of(first, "mul"), None)
        waiting = [self._rival(at, plan) for at, plan in enumerate([first, *others.values()])]
        ranked = [start := waiting.pop(0)]
        while waiting and not (clock.is_past() and (ranked[1:] or clock.interrupted)):
            report("racing")
            batch, waiting = waiting[:_AT_ONCE], waiting[_AT_ONCE:]
            scale, *figures = self._race([start, *batch], _PAIRS)
            start.cycles, self.tried = start.cycles or scale, self.tried + len(batch)
            ranked += (
                replace(x, cycles=y * start.cycles / scale)
                for x, y in zip(batch, figures, strict=True)
            )
        report("confirming and verifying")
        return self._concluded(start, sorted(ranked, key=lambda each: each.cycles), blank)

    def _concluded(self, start: _Rival, ranked: Sequence[_Rival], blank: Saved) -> Outcome:
        finalists = [*dict.fromkeys([start, *ranked[:_FINALISTS]])]
        figures = self._race(finalists, _CONFIRMING_PAIRS)
        drift = figures[0] / (start.cycles or 1)
        for rival in ranked:
            rival.cycles = (
                figures[finalists.index(rival)] if rival in finalists else rival.cycles * drift
            )
        finalists.sort(key=lambda each: each.cycles * (1 if each is start else _LEAST_GAIN))
        best, rejected = finalists[0], ""
        if (problem := self._problem(best, blank)) and best is not start:
            best, rejected, problem = start, problem, self._problem(start, blank)
        shown = [*dict.fromkeys([*finalists, *ranked])][:_SHOWN]
        return Outcome(
            self._backend.name,
            self._tuned(best),
            dict.fromkeys(PRODUCTS, start.cycles),
            [Entry(recipe_of(each.plan, "mul"), each.cycles) for each in shown],
            self.tried + 1,
            problem or ("tested only" if self._backend.target == FALLBACK else "proved"),
            not problem,
            rejected,
        )

    def _rival(self, number: int, plan: RingPlan) -> _Rival:
        description = replace(self._description, name=f"limbsmith{number}candidate", ops=("mul",))
        return _Rival(description, self._backend, plan)

    def _race(self, rivals: Sequence[_Rival], pairs: int) -> list[float]:
        ring = self._description.ring
        if not self._machine or not ring:
            return [each.plan.cycles for each in rivals]
        files = {f"rival{at}.S": each.assembly for at, each in enumerate(rivals)}
        size, symbols = element_length(ring) * ring.cell // 8, [each.symbol for each in rivals]
        return self._machine.race_symbols(files, symbols, "latency", size, pairs)

    def _tuned(self, rival: _Rival) -> Tuned:
        recipes = {op: recipe_of(rival.plan, op) for op in PRODUCTS}
        return Tuned(recipes, dict.fromkeys(PRODUCTS, rival.cycles), self.conditions)

    def _problem(self, rival: _Rival, blank: Saved) -> str:
        """Why what `generate` would make of it is not proved, if it is not."""
        saved = blank.with_backends({self._backend.name: self._tuned(rival)})
        with tempfile.TemporaryDirectory() as folder:
            selection = Selection((), (self._backend,))
            library, notes = library_of(self._description, selection, saved, "", "limbsmith tune")
            directory.write(Path(folder), render(library))
            problems = verify(folder, jobs=1).problems
        return "\n".join([*notes, *(problem.text() for problem in problems[:1])])
