"""Compiles recipes, and has them judged by a machine or by the cost model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from ..codegen.backend import Backend, Kernel
from ..codegen.code import Function
from ..codegen.moves import Schedule
from ..codegen.timing import Core
from ..errors import InputError, UnsupportedError
from ..ir.graph import ProofError
from ..ir.node import Program
from ..planning.entries import Conditions
from ..planning.recipes import Recipe, Space
from .machine import Machine

# Compiling a candidate takes far longer than a heat, so few are left unmeasured.
FIELD = 24  # the most candidates in a race
HEAT, FINAL = 90, 300  # its pairs


@dataclass(frozen=True, eq=False)
class Candidate:
    recipe: Recipe
    program: Program
    function: Function
    schedule: Schedule
    cost: float  # modelled cycles

    def is_same_code(self, other: Candidate) -> bool:
        ours, theirs = self.function.code, other.function.code
        return len(ours) == len(theirs) and all(
            x[:3] == y[:3] or (x.opcode.syntax, *x[1:3]) == (y.opcode.syntax, *y[1:3])
            for x, y in zip(ours, theirs, strict=True)
        )


class Evaluator:
    """For one back end. Without a machine, the model has the last word."""

    def __init__(self, space: Space, goal: str, machine: Machine | None, core: Core | None) -> None:
        self.space = space
        self.compiler = space.search.compiler
        self.machine = machine
        self.tried = 0
        self._cores = (core,) if core else self.compiler.cores
        self._program = lru_cache(maxsize=32)(self._trace)
        self._rebuilt = lru_cache(maxsize=24)(self.build)
        cpu = machine.cpu if machine else " and ".join(x.name for x in self._cores)
        self.conditions = Conditions("measured" if machine else "modelled", cpu, goal)

    def build(self, recipe: Recipe) -> Candidate | None:
        """None if the recipe overflows, or is not on offer."""
        self.tried += 1
        program = self._program(recipe.unscheduled)
        if program is None:
            return None
        schedule = Schedule(recipe.moves)
        function = self.compiler.compile(program, schedule)
        chained = self.conditions.goal == "latency"
        cost = self.compiler.cost(function, self._cores, chained=chained)
        return Candidate(recipe, program, function, schedule, cost)

    def rebuild(self, recipe: Recipe) -> Candidate:
        """For a recipe that is expected to fit."""
        candidate = self._rebuilt(recipe)
        if candidate is None:
            raise UnsupportedError("its plan is not among those that can be tuned")
        return candidate

    def race(self, candidates: Sequence[Candidate], pairs: int) -> list[float]:
        """Each one's cycles. Their ratios to the first are far steadier than the figures."""
        if not self.machine:
            return [candidate.cost for candidate in candidates]
        description, kernels = self.space.search.description, [*map(self.printed, candidates)]
        return self.machine.race(description, kernels, self.conditions.goal, pairs)

    def ratios(self, first: Candidate, others: Sequence[Candidate], pairs: int) -> list[float]:
        reference, *figures = self.race([first, *others], pairs)
        return [cycles / reference for cycles in figures]

    def printed(self, candidate: Candidate) -> tuple[Backend, Kernel]:
        return self.compiler.backend, self.compiler.kernel(candidate.program, candidate.function)

    def penalty(self, recipe: Recipe) -> float:
        plan = self.space.representations[recipe.representation]
        return self.space.search.representation(plan).penalty(plan)

    def _trace(self, recipe: Recipe) -> Program | None:
        try:
            plan = self.space.plan(recipe)
            return self.space.search.representation(plan).trace(plan, recipe.op)
        except (InputError, ProofError):
            return None
