"""The search for one back end: representations, then their neighbours, then schedules."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from random import Random

from ..planning.recipes import PRODUCTS, Recipe
from .candidates import Candidate, Workshop
from .clock import Clock
from .mutations import neighbours, rescheduled
from .pool import Entry, Pool

# Each phase ends by this part of the time.
_SURVEYING = 0.15
_EXPLORING = 0.45

# What is modelled as this much slower than its rival is never measured.
_HOPELESS = 1.25
_TRIES = 40  # schedules in a round
_FIELD = 14  # candidates in a race
_HEAT, _FINAL = 40, 150  # pairs
_NOISE = 0.002
_ROUNDS_BETWEEN_RANKINGS = 5
_SECONDS_PER_CONTENDER = 20
_PATIENCE = 60  # rounds without a gain, after which the rest of the time is given back


class Explorer:
    def __init__(
        self, workshop: Workshop, pool: Pool, baseline: Mapping[str, Candidate], seed: int
    ) -> None:
        self._workshop = workshop
        self._space = workshop.space
        self._pool = pool
        self._baseline = baseline
        self._random = Random(seed)
        self._seen: set[Recipe] = set()
        # Every figure in the pool is a ratio to the baseline, times these.
        self.scale = {op: workshop.race([x], _FINAL)[0] for op, x in baseline.items()}
        for op, candidate in baseline.items():
            pool.add(candidate.recipe, self.scale[op])

    def resume(self, entries: Sequence[Entry]) -> None:
        """Takes up an earlier run's best, at today's figures. Any that no longer fit drop out."""
        for op in PRODUCTS:
            built = {}
            for entry in entries:
                if entry.recipe.op == op and (candidate := self._workshop.build(entry.recipe)):
                    recipe = self._space.recipe(self._space.plan(entry.recipe), op)
                    built[replace(candidate, recipe=replace(recipe, moves=entry.recipe.moves))] = (
                        entry
                    )
            self._enter([*built])
            for candidate, entry in built.items():
                if ours := self._pool.entries.get(candidate.recipe.unscheduled):
                    ours.explored, ours.climbs = entry.explored, entry.climbs
        self._random.seed(self._random.random() + sum(entry.climbs for entry in entries))

    def run(self, clock: Clock, report: Callable[[str], None]) -> None:
        report("layouts")
        self._survey(clock)
        # A C compiler makes its own schedule.
        schedules = self._workshop.compiler.backend.target != "c"
        rounds = idle = 0
        while not clock.is_past() and idle < (_PATIENCE if schedules else 1):
            rounds, idle = rounds + 1, idle + 1
            for op in PRODUCTS:
                entry = None if schedules and clock.is_past(_EXPLORING) else self._unexplored(op)
                report("methods" if entry else "schedules")
                if entry:
                    self._explore(entry, clock)
                if entry or (schedules and self._climb(self._contender(op, clock), clock)):
                    idle = 0
            if rounds % _ROUNDS_BETWEEN_RANKINGS == 0:
                self.rank_again()

    def rank_again(self) -> None:
        """Races the best against the baseline, since a figure that won once was partly luck."""
        for op in PRODUCTS if self._workshop.machine else ():
            entries = self._pool.ranked(op, 1.1)[:5]
            figures = self._against_baseline([self._rebuilt(x) for x in entries], _FINAL)
            for entry, cycles in zip(entries, figures, strict=True):
                entry.cycles = cycles

    def _survey(self, clock: Clock) -> None:
        """Tries more and more limbs, until two counts in a row have brought nothing."""
        found: list[dict[str, Candidate]] = []
        least, misses = float("inf"), 0
        plans = self._space.representations.values()
        for (_, is_full), group in groupby(plans, lambda x: (len(x.layout), x.layout.saturated)):
            costs = []
            for plan in group:
                products = {}
                for op in PRODUCTS:
                    recipe = self._space.recipe(plan, op)
                    wraps = self._space.search.options(plan, op).get("wrap", ())
                    recipes = [recipe, *(recipe.with_option("wrap", x) for x in wraps)]
                    if clock.is_past(_SURVEYING) or not (built := self._first_fitting(recipes)):
                        break
                    products[op] = built
                else:
                    found.append(products)
                    costs.append(_cost(products))
            if costs and not is_full:
                misses = misses + 1 if min(costs) > least else 0
                least = min(least, *costs)
            if misses == 2:
                break
        limit = _HOPELESS**2 * _cost(self._baseline)
        for op in PRODUCTS:
            self._enter([x[op] for x in sorted(found, key=_cost) if _cost(x) < limit])

    def _unexplored(self, op: str) -> Entry | None:
        """A representation's best is worth a look from further behind than the rest are."""
        leaders = [products[op] for products in self._pool.leaders()]
        near = self._pool.ranked(op, 1.03)[:6]
        promising = [x for x in self._pool.ranked(op, _HOPELESS) if x in leaders]
        return next((entry for entry in (*promising, *near) if not entry.explored), None)

    def _explore(self, entry: Entry, clock: Clock) -> None:
        parent = self._rebuilt(entry)
        found: list[Candidate] = []
        for recipes in neighbours(self._space, entry.recipe.unscheduled, self._random):
            if clock.is_past():
                break
            built = self._first_fitting(recipes)
            is_new = built and not any(map(built.is_same_code, (parent, *found)))
            if built and is_new and built.cost < _HOPELESS * parent.cost:
                found.append(built)
        else:
            entry.explored = True
        self._enter(sorted(found, key=lambda candidate: candidate.cost))

    def _first_fitting(self, recipes: Iterable[Recipe]) -> Candidate | None:
        for recipe in dict.fromkeys(recipes):
            if recipe in self._pool.entries:
                return None
            if recipe not in self._seen:
                self._seen.add(recipe)
                if built := self._workshop.build(recipe):
                    return built
        return None

    def _enter(self, candidates: Sequence[Candidate]) -> None:
        field = candidates[:_FIELD]
        for candidate, cycles in zip(field, self._against_baseline(field, _HEAT), strict=True):
            self._pool.add(candidate.recipe, cycles)

    def _against_baseline(self, candidates: Sequence[Candidate], pairs: int) -> list[float]:
        if not candidates:
            return []
        op = candidates[0].recipe.op
        return [self.scale[op] * x for x in self._ratios(self._baseline[op], candidates, pairs)]

    def _ratios(self, first: Candidate, others: Sequence[Candidate], pairs: int) -> list[float]:
        reference, *figures = self._workshop.race([first, *others], pairs)
        return [cycles / reference for cycles in figures]

    def _contender(self, op: str, clock: Clock) -> Entry:
        """The field narrows as time runs out."""
        count = min(4, 1 + int(clock.left / _SECONDS_PER_CONTENDER))
        return min(self._pool.ranked(op, 1.06)[:count], key=lambda entry: entry.climbs)

    def _climb(self, entry: Entry, clock: Clock) -> bool:
        """One round on an entry's schedule. Says whether it found a faster one."""
        entry.climbs += 1
        parent = self._rebuilt(entry)
        # The model finds most of the gain quickly; the rest needs steps that it does not favour.
        follows_model = not self._workshop.machine or entry.climbs % 2 == 1
        field = self._walk(parent, clock, follows_model=follows_model)[:_FIELD]
        if self._workshop.machine and field:
            field = self._finalists(parent, field)
        if not field:
            return False
        ratios = self._ratios(parent, field, _FINAL)
        ratio = min(ratios)
        if ratio >= 1 - (_NOISE if self._workshop.machine else 0):
            return False
        entry.recipe, entry.cycles = field[ratios.index(ratio)].recipe, entry.cycles * ratio
        return True

    def _walk(self, start: Candidate, clock: Clock, *, follows_model: bool) -> list[Candidate]:
        current, found = start, []
        for _ in range(_TRIES):
            if clock.is_past():
                break
            recipe = rescheduled(current.recipe, current.schedule, self._random)
            step = self._workshop.rebuild(recipe)
            if not step.is_same_code(current):
                found.append(step)
                current = step if follows_model and step.cost < current.cost else current
            elif len(step.recipe.moves) < len(current.recipe.moves):
                current = step
        return sorted(found, key=lambda candidate: candidate.cost)

    def _finalists(self, parent: Candidate, field: Sequence[Candidate]) -> list[Candidate]:
        """The best of a short heat, and their moves together."""
        ratios = dict(zip(field, self._ratios(parent, field, _HEAT), strict=True))
        best = sorted((x for x in field if ratios[x] < 1), key=ratios.__getitem__)[:5]
        finalists, moves = best[:3], list(best[0].recipe.moves if best else ())
        for candidate in best[1:]:
            if more := [
                x for x in candidate.recipe.moves if x not in (*moves, *parent.recipe.moves)
            ]:
                moves += more
                joined = self._workshop.build(replace(parent.recipe, moves=tuple(moves)))
                finalists += [joined] if joined else []
        return finalists

    def _rebuilt(self, entry: Entry) -> Candidate:
        return self._workshop.rebuild(entry.recipe)


def _cost(products: Mapping[str, Candidate]) -> float:
    return sum(candidate.cost for candidate in products.values())
