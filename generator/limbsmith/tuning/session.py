"""One run of the tuner: each back end in turn, within one budget."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..codegen.backend import Backend
from ..codegen.targets import BACKENDS, core_in
from ..codegen.timing import Core
from ..description import Description
from ..description.ops import PRODUCTS
from ..errors import InputError, NotNeededError, UnsupportedError
from ..output import directory
from ..planning import saved
from ..planning.entries import Conditions, Tuned
from ..planning.pipeline import with_plan
from ..planning.recipes import Recipe, Space
from ..planning.saved import Saved, Subject
from ..planning.search import Search
from ..planning.selection import Selection
from ..representations.plan import Plan
from . import checkpoint
from .candidates import Candidate, Evaluator
from .clock import Clock
from .explorer import Explorer
from .loops import LoopTuner
from .machine import Machine
from .pool import Pool
from .report import LoopOutcome, Outcome, Progress, Tuning
from .rings import RingTuner
from .winner import CONFIRMING_PAIRS, conclude

# Of a back end's time, this much is kept to confirm and verify, or what the last one took.
# The first goes by how long it took to start.
_CONCLUDING = 0.08
_SEARCHING_LOOPS = (
    0.7  # of the time for a curve's loops, or a ring. The rest confirms and verifies.
)


@dataclass(frozen=True)
class Settings:
    machine: Machine | None
    core: Core | None  # the model, where it is not the back end's own
    goal: str
    seed: int
    fresh: bool
    progress: Callable[[Progress], None]


class Session:
    def __init__(self, description: Description, path: Path, settings: Settings) -> None:
        self._description = description
        self.path = path
        self._settings = settings
        self._notes: list[str] = []
        self._concluding = 0.0
        subject = Subject.of(description)
        self._saved = replace(self._earlier_plans(subject), subject=subject, path=path)
        name = path.name.removesuffix(saved.SUFFIX) + checkpoint.SUFFIX
        self._checkpoint = checkpoint.Checkpoint(path.with_name(name), subject)
        try:
            if self._checkpoint.is_blocked():
                raise InputError("it is not a checkpoint, so it stays and none is kept")
            if not settings.fresh:
                self._checkpoint.read()
        except InputError as error:
            self._notes.append(f"did not resume from {name}: {error.cause}")

    def run(self, backends: Sequence[Backend], required: bool, clock: Clock) -> Tuning:
        """Raises `InputError` if no back end serves the description, or a required one does not."""
        evaluators, refusals = [], []
        for backend in backends:
            try:
                evaluators.append(self._evaluator(backend))
            except UnsupportedError as error:
                refusals.append(self._left_out(backend, error, required))
        waiting = [evaluator for evaluator in evaluators if not self._is_finished(evaluator)]
        outcomes: list[Outcome] = []
        while waiting and not (clock.is_past() and (outcomes or clock.interrupted)):
            share, evaluator = clock.left / len(waiting), waiting.pop(0)
            try:
                outcomes.append(self._tune(evaluator, clock.part(share), clock))
            except UnsupportedError as error:
                refusals.append(self._left_out(evaluator.compiler.backend, error, required))
        if len(refusals) == len(backends):
            raise refusals[-1]
        if any(outcome.is_saved for outcome in outcomes):
            self._race_backends()
        if waiting or clock.interrupted:
            names = ", ".join(evaluator.compiler.backend.name for evaluator in waiting)
            reason = "interrupted" if clock.interrupted else f"the budget ran out before {names}"
            self._notes.append(f"{reason}; the same command resumes")
        else:
            self._checkpoint.remove()
        return Tuning(self.path, tuple(outcomes), tuple(self._notes), clock.interrupted)

    def run_loops(
        self, curve: Description, selection: Selection, clock: Clock
    ) -> list[LoopOutcome]:
        """`curve` is over this session's field."""
        machine, plans = self._settings.machine, self._saved
        assert machine
        curve = replace(curve, core=core_in(machine.cpu))
        start = replace(plans, curves=()) if self._settings.fresh else plans
        tuner = LoopTuner(curve, start, machine, selection)

        def report(backend: str, phase: str) -> None:
            times = clock.elapsed, clock.seconds
            self._settings.progress(Progress(curve.name, backend, phase, *times, tuner.tried, {}))

        outcomes = tuner.run(clock.part(clock.left * _SEARCHING_LOOPS), report)
        if outcomes:
            self._write(plans.with_loops(outcome.tuned for outcome in outcomes))
        return outcomes

    def run_ring(self, backends: Sequence[Backend], clock: Clock) -> Tuning:
        """Each back end's plan is saved as it is found, so no checkpoint is kept."""
        settings, outcomes = self._settings, list[Outcome]()
        for at, backend in enumerate(backends):
            if clock.interrupted:
                break
            machine = (
                settings.machine if settings.machine and settings.machine.runs(backend) else None
            )
            tuner = RingTuner(self._description, backend, machine, settings.core)

            def report(phase: str, name: str = backend.name, tuner: RingTuner = tuner) -> None:
                times = clock.elapsed, clock.seconds
                settings.progress(
                    Progress(self._description.name, name, phase, *times, tuner.tried, {})
                )

            share = clock.part(clock.left * _SEARCHING_LOOPS / (len(backends) - at))
            start, blank = (
                None if settings.fresh else self._saved,
                Saved(self._saved.subject, path=self.path),
            )
            outcomes.append(outcome := tuner.run(start, blank, share, report))
            if outcome.is_saved:
                self._save({backend.name: outcome.tuned})
        return Tuning(self.path, tuple(outcomes), tuple(self._notes), clock.interrupted)

    def _earlier_plans(self, subject: Subject) -> Saved:
        directory.check_replaceable(self.path, "", saved.is_tuners)  # before the work
        if not self.path.exists():
            return Saved(subject)
        try:
            earlier = saved.read(self.path)
            if not earlier.subject.is_field_of(subject):
                hint = "Add --fresh to replace it, or choose another --out or --name."
                raise InputError("holds another field's plans", source=str(self.path), hint=hint)
        except InputError:
            if self._settings.fresh:
                return Saved(subject)
            raise
        return earlier

    def _evaluator(self, backend: Backend) -> Evaluator:
        settings = self._settings
        machine = settings.machine if settings.machine and settings.machine.runs(backend) else None
        space = Space(Search(self._description, backend))
        return Evaluator(space, settings.goal, machine, settings.core)

    def _left_out(self, backend: Backend, error: InputError, required: bool) -> InputError:
        if required:
            error.cause += f" (back end {backend.name})"
            raise error
        if not isinstance(error, NotNeededError):
            self._notes.append(f"left out {backend.name}: {error.cause}")
        return error

    def _is_finished(self, evaluator: Evaluator) -> bool:
        name = evaluator.compiler.backend.name
        is_finished = self._checkpoint.finished.get(name) == evaluator.conditions
        if is_finished:
            self._notes.append(f"resumed: {name} was finished earlier")
        return is_finished

    def _tune(self, evaluator: Evaluator, share: Clock, clock: Clock) -> Outcome:
        name, pool = evaluator.compiler.backend.name, Pool(evaluator.penalty)
        gains: dict[str, float] = {}

        def report(phase: str) -> None:
            for op, entry in pool.leaders()[0].items() if pool.entries else ():
                gains[op] = explorer.scale[op] / entry.cycles
            times = clock.elapsed, clock.seconds
            title = self._description.name
            self._settings.progress(Progress(title, name, phase, *times, evaluator.tried, gains))
            self._checkpoint.note(name, pool)

        report("starting")
        baseline = self._baseline(evaluator)
        self._checkpoint.note(name, pool, now=True)  # finds out early if it cannot be written
        explorer = Explorer(evaluator, pool, baseline, self._settings.seed)
        if earlier := self._checkpoint.entries.get(name):
            self._notes.append(f"resumed: {name} carried on from {len(earlier)} candidates")
            explorer.resume(earlier)
        reserve = max(_CONCLUDING * share.seconds, self._concluding or 2 * share.elapsed)
        explorer.run(share.part(share.left - reserve), report)
        searched = share.elapsed
        self._checkpoint.note(name, pool, now=True)
        report("confirming and verifying")
        explorer.rank_again()
        outcome = conclude(evaluator, pool, baseline, explorer.scale)
        if outcome.is_saved:
            self._save({name: outcome.tuned})
        if outcome.is_saved and not clock.interrupted:
            self._checkpoint.finish(name, evaluator.conditions)
        self._concluding = share.elapsed - searched
        return outcome

    def _baseline(self, evaluator: Evaluator) -> dict[str, Candidate]:
        """What `generate` would use now, or with `fresh` what it would choose by itself."""

        def recipes(search: Search, plan: Plan, source: Saved | None) -> list[Recipe]:
            given = source.entries(backend.name, core)[0].recipes if source else {}
            # A trial may come from another representation that gives the same kernel.
            shared = evaluator.space.recipe(plan, "mul").representation
            own = [evaluator.space.recipe(search.trial(plan, op).plan, op) for op in PRODUCTS]
            return [
                replace(each, representation=shared, moves=given[each.op].moves if given else ())
                for each in own
            ]

        backend, core = evaluator.compiler.backend, evaluator.conditions.core
        if self._settings.fresh:
            search = Search(self._description, backend)
            start = recipes(search, search.plan(), None)
        else:
            start, notes = with_plan(
                replace(self._description, core=core), backend, self._saved, recipes
            )
            self._notes += notes
        return {recipe.op: evaluator.rebuild(recipe) for recipe in start}

    def _race_backends(self) -> None:
        """Figures from different minutes cannot decide dispatch, so all meet in one last race."""
        machine, goal = self._settings.machine, self._settings.goal
        if not machine:
            return
        runners = {}
        for backend in BACKENDS:
            tuned = self._saved.backends.get(backend.name)
            if tuned and tuned.conditions == Conditions("measured", machine.cpu, goal):
                try:
                    evaluator = self._evaluator(backend)
                    kernels = {x: evaluator.rebuild(tuned.recipes[x]) for x in PRODUCTS}
                except UnsupportedError:
                    continue  # `generate` will not use that plan either
                if evaluator.machine:
                    runners[backend.name] = {x: evaluator.printed(y) for x, y in kernels.items()}
        if len(runners) > 1:
            cycles: dict[str, dict[str, float]] = {name: {} for name in runners}
            for op in PRODUCTS:
                field = [products[op] for products in runners.values()]
                figures = machine.race(self._description, field, goal, CONFIRMING_PAIRS)
                for name, figure in zip(runners, figures, strict=True):
                    cycles[name][op] = figure
            self._save({x: replace(self._saved.backends[x], cycles=cycles[x]) for x in runners})

    def _save(self, backends: Mapping[str, Tuned]) -> None:
        self._write(self._saved.with_backends(backends))

    def _write(self, plans: Saved) -> None:
        self._saved = plans
        directory.write(self.path.parent, {self.path.name: plans.text()}, saved.is_tuners)
