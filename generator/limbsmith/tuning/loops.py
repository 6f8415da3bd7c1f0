"""Tunes a curve's scalar multiplications by their whole time: layouts, loops and back ends."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from pathlib import Path

from ..api import library_of, verify
from ..codegen.backend import Backend
from ..codegen.targets import FALLBACK
from ..codegen.targets.procedures import print_procedures
from ..description import Description
from ..errors import InputError, UnsupportedError
from ..ir.graph import ProofError
from ..output import directory
from ..output.render import assembly, render
from ..output.symbols import make_library
from ..planning.build import Build
from ..planning.dispatch import in_dispatch_order
from ..planning.entries import Conditions, Loops, TunedLoops
from ..planning.pipeline import build_backend
from ..planning.saved import Saved, curve_digest
from ..planning.selection import Selection
from ..protocols.curves.interface import CurveInterface
from ..protocols.interface import Procedures
from .clock import Clock
from .loop_choices import OPS, rounds
from .machine import Machine
from .report import LoopOutcome

_NAME = "limbsmith0candidate"  # each rival gets a number in place of the 0
_PAIRS, _CONFIRMING_PAIRS = 45, 300
_LEAST_GAIN = 1.01
_AT_ONCE = 3


@dataclass(frozen=True)
class _Rival:
    loops: Loops
    build: Build
    assembly: str
    symbols: Mapping[str, str]  # by op


class LoopTuner:
    def __init__(
        self, description: Description, saved: Saved, machine: Machine, selection: Selection
    ) -> None:
        """It tunes the selection's back ends, and those that they need beside them."""
        assert description.curve
        self._description, self._saved, self._machine = description, saved, machine
        self._interface = CurveInterface(replace(description, name=_NAME), description.curve, saved)
        self._selection = self._interface.selection(selection)
        self.conditions = Conditions("measured", machine.cpu, "latency")
        self._digest = curve_digest(description.curve)
        self._builds: dict[Backend, Build] = {}
        for backend in filter(machine.runs, self._selection.candidates(machine.target)):
            try:
                self._builds[backend] = self._build(self._interface, backend)
            except UnsupportedError:
                if backend in selection.backends:
                    raise
        self.tried = 0

    def run(self, clock: Clock, report: Callable[[str, str], None]) -> list[LoopOutcome]:
        """Back ends that this core has never tuned come first. All meet in the last race."""
        plan = self._interface.plan
        known = {x.backend for x in plan.races if x.conditions == self.conditions}
        backends = sorted(self._builds, key=lambda backend: backend.name in known)
        rivals = (self._rival(plan.loops_on(x), x, self._builds[x]) for x in backends)
        starts = {x.build.backend: x for x in rivals if x and x.symbols}
        best = dict(starts)
        for at, backend in enumerate(starts):
            share = clock.part(clock.left / (len(starts) - at))
            best[backend] = self._improved(starts[backend], share, report)
        report("all", "confirming and verifying")
        changed = [x for x in starts if best[x] is not starts[x]]
        figures = self._figures([*starts.values(), *(best[x] for x in changed)])
        verdict = self._verdict([best[x] for x in changed], figures)
        outcomes = []
        for backend, start in starts.items():
            before, after = figures[id(start)], figures[id(best[backend])]
            wins = not verdict and sum(after[op] / before[op] for op in after) < len(after)
            loops, cycles = (best[backend].loops, after) if wins else (start.loops, before)
            tuned = TunedLoops(self._digest, backend.name, loops, cycles, self.conditions)
            outcomes.append(LoopOutcome(tuned, before, verdict * (backend in changed)))
        return outcomes

    def _improved(self, best: _Rival, clock: Clock, report: Callable[[str, str], None]) -> _Rival:
        """One kind of choice at a time."""
        backend = best.build.backend
        for op, choices in rounds(self._interface, backend, [*best.symbols]):
            waiting = [] if clock.is_past() else [*choices(best.loops, best.build)]
            while waiting and not clock.is_past():
                report(backend.name, f"racing {op}")
                batch, waiting = waiting[:_AT_ONCE], waiting[_AT_ONCE:]
                built = (self._rival(x, backend) for x in batch if not clock.is_past())
                rivals = [x for x in built if x and x.symbols.keys() == best.symbols.keys()]
                first, *others = self._race([best, *rivals], op, _PAIRS)
                if others and min(others) * _LEAST_GAIN < first:
                    best = rivals[others.index(min(others))]
        return best

    def _rival(self, loops: Loops, backend: Backend, build: Build | None = None) -> _Rival | None:
        """None if it does not fit."""
        self.tried += 1
        interface = copy(self._interface)
        interface.plan = replace(
            interface.plan, tuned={**interface.plan.tuned, backend.name: loops}
        )
        try:
            build = build or self._build(interface, backend)
            if build.notes and loops.recipes:  # it fell back on the model's layout
                return None
            singles = in_dispatch_order(
                [x for x in self._builds.values() if x.backend.lanes == 1 < backend.lanes]
            )
            units = interface.units(builds := [build, *singles])
            operations = {op: made for op, _, made in interface.operations(units, only=backend)}
        except (InputError, ProofError):
            return None
        written = {x.backend: Procedures() for x in builds}
        written[backend].operations = operations
        printed = print_procedures(operations.values(), f"limbsmith_{_NAME}_")
        library = make_library(interface, "limbsmith tune", builds, written, printed)
        text = assembly(library, backend.target, [*library.implementations])
        symbols = {op: made.symbol for op, made in operations.items() if op in OPS}
        return _Rival(loops, build, text, symbols)

    def _build(self, interface: CurveInterface, backend: Backend) -> Build:
        if self._description.kind not in backend.kinds:
            raise UnsupportedError(f"{backend.name} does not serve {self._description.kind} fields")
        specs = interface.specs(backend, ())
        return build_backend(interface.description, backend, specs, self._saved)

    def _race(self, rivals: Sequence[_Rival], op: str, pairs: int) -> list[float]:
        def renamed(text: str, number: int) -> str:
            return text.replace(_NAME, _NAME.replace("0", str(number)))

        files = {f"rival{at}.S": renamed(x.assembly, at) for at, x in enumerate(rivals)}
        symbols = [renamed(x.symbols[op], at) for at, x in enumerate(rivals)]
        size = 2 * -(-self._description.bits // 8) + 1
        return self._machine.race_symbols(files, symbols, "throughput", size, pairs)

    def _figures(self, rivals: Sequence[_Rival]) -> dict[int, dict[str, float]]:
        """By each rival's identity."""
        figures: dict[int, dict[str, float]] = {id(x): {} for x in rivals}
        for op in OPS:
            if field := [x for x in rivals if op in x.symbols]:
                for rival, cycles in zip(
                    field, self._race(field, op, _CONFIRMING_PAIRS), strict=True
                ):
                    figures[id(rival)][op] = cycles
        return figures

    def _verdict(
        self, winners: Iterable[_Rival], figures: Mapping[int, Mapping[str, float]]
    ) -> str:
        """Why they are not proved, if they are not."""
        saved, backends = self._saved, []
        for winner in winners:
            backends.append(backend := winner.build.backend)
            cycles = figures[id(winner)]
            entry = TunedLoops(self._digest, backend.name, winner.loops, cycles, self.conditions)
            saved = saved.with_loops([entry])
        if not backends:
            return ""
        with tempfile.TemporaryDirectory() as folder:
            selection = Selection((), tuple(self._beside(backends)))
            library, _ = library_of(self._description, selection, saved, "", "limbsmith tune")
            directory.write(Path(folder), render(library))
            report = verify(folder, jobs=1)
        return "\n".join(problem.text() for problem in report.problems)

    def _beside(self, backends: Sequence[Backend]) -> Iterator[Backend]:
        """Those, with what lanes use before and after their loops, and one back end in C."""
        has_lanes = any(backend.lanes > 1 for backend in backends)
        yield from (x for x in self._builds if x in backends or (has_lanes and x.lanes == 1))
        yield self._selection.candidates(FALLBACK)[0]
