"""What a plan file holds for one back end, as `tune` found it on one core."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from ..codegen.targets import core_in
from .recipes import Recipe


@dataclass(frozen=True)
class Conditions:
    """How figures were got. Only those of equal conditions can be compared."""

    method: str  # measured or modelled
    cpu: str
    goal: str  # latency or throughput

    @property
    def core(self) -> str:
        return core_in(self.cpu)


@dataclass(frozen=True)
class Tuned:
    """A field's products."""

    recipes: Mapping[str, Recipe]
    cycles: Mapping[str, float]
    conditions: Conditions


@dataclass(frozen=True)
class Loops:
    """A curve's scalar multiplications. What it leaves out is the model's to choose."""

    window: int | None = None  # the bits of a signed digit; 0 for a ladder
    teeth: int | None = None
    staged: bool | None = None  # whether the rounds of a formula in lanes call one product
    inversion: str | None = None  # the tactics of its divsteps
    recipes: Mapping[str, Recipe] = field(default_factory=dict)  # of the products in lanes


@dataclass(frozen=True)
class TunedLoops:
    curve: str  # a digest
    backend: str
    loops: Loops
    cycles: Mapping[str, float]  # by op
    conditions: Conditions
