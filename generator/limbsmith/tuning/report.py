"""What a run says while it works, and when it is done."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..description.ops import PRODUCTS
from ..planning.entries import Tuned, TunedLoops
from .pool import Entry


@dataclass(frozen=True)
class Progress:
    """Public."""

    name: str
    backend: str
    phase: str
    elapsed: float
    budget: float
    tried: int
    gains: Mapping[str, float]  # the speed-up so far, by op

    def text(self) -> str:
        gains = "".join(f", {op} {gain:.3f}x" for op, gain in self.gains.items())
        seconds = f"[{self.elapsed:3.0f} s of {self.budget:g}]"
        return f"{seconds} {self.name} {self.backend}: {self.phase}, {self.tried} tried{gains}"


@dataclass(frozen=True)
class Outcome:
    """One back end's result."""

    backend: str
    tuned: Tuned
    before: Mapping[str, float]  # the cycles of the starting plan, in the confirming race
    ranking: Sequence[Entry]
    tried: int
    verdict: str
    is_saved: bool
    rejected: str  # why a faster plan was passed over

    def text(self) -> str:
        conditions = self.tuned.conditions
        title = f"{self.backend}: {conditions.goal} in cycles, {conditions.method}"
        title += f" {'on' if conditions.method == 'measured' else 'for'} {conditions.cpu}"
        rows = [("op", "cycles", "representation", "decomposition", "options", "moves")]
        rows += [_row(entry) for entry in self.ranking]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        changes = ", ".join(
            f"{op} {self.before[op]:.1f} -> {after:.1f} ({self.before[op] / after:.3f}x)"
            for op in PRODUCTS
            for after in [self.tuned.cycles[op]]
        )
        summary = f"{'Saved' if self.is_saved else 'NOT saved'}: {changes}; {self.verdict}"
        lines += [f"The fastest was not proved: {self.rejected}"] * bool(self.rejected)
        return "\n  ".join([f"{title}; {self.tried} candidates", *lines, summary])


@dataclass(frozen=True)
class LoopOutcome:
    """One back end's scalar multiplications."""

    tuned: TunedLoops
    before: Mapping[str, float]  # the cycles of the starting plan, in the last race
    rejected: str  # why a faster plan was passed over

    def text(self) -> str:
        loops, conditions = self.tuned.loops, self.tuned.conditions
        choices = [
            f"{name} {x}".lower() for name, x in vars(loops).items() if isinstance(x, int | str)
        ]
        choices = [choice.replace("window 0", "ladder") for choice in choices]
        choices += _row(Entry(loops.recipes["mul"], 0))[2:5] if loops.recipes else ()
        lines = [
            f"{self.tuned.backend}: whole operations in cycles, measured on {conditions.cpu}",
            *(
                f"{op} {self.before[op]:,.0f} -> {after:,.0f} ({self.before[op] / after:.3f}x)"
                for op, after in self.tuned.cycles.items()
            ),
            *[f"The fastest was not proved: {self.rejected}"] * bool(self.rejected),
            f"Saved: {', '.join(choices) or 'as the model chooses'}",
        ]
        return "\n  ".join(lines)


@dataclass(frozen=True)
class Tuning:
    """What `tune` did for one description. Public."""

    path: Path  # of the plan file, which is written only if some outcome is saved
    outcomes: tuple[Outcome, ...]
    notes: tuple[str, ...]
    interrupted: bool
    loops: tuple[LoopOutcome, ...] = ()  # of a curve

    @property
    def is_saved(self) -> bool:
        return bool(self.loops) or any(outcome.is_saved for outcome in self.outcomes)

    @property
    def ok(self) -> bool:
        """Whether every winner was verified."""
        is_rejected = any(outcome.rejected for outcome in self._all)
        return all(outcome.is_saved for outcome in self.outcomes) and not is_rejected

    @property
    def _all(self) -> tuple[Outcome | LoopOutcome, ...]:
        return *self.outcomes, *self.loops

    def text(self) -> str:
        return "\n\n".join(outcome.text() for outcome in self._all)


def _row(entry: Entry) -> tuple[str, str, str, str, str, str]:
    recipe = entry.recipe
    shared, own = (
        ", ".join(name if x is True else str(x) for name, x in choices if x)
        for choices in (recipe.representation, recipe.options)
    )
    cycles = f"{entry.cycles:6.1f}"
    return recipe.op, cycles, shared, str(recipe.decomposition), own, str(len(recipe.moves))
