"""What planning gives for one back end."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..codegen.backend import Backend, Kernel, Subroutine
from ..codegen.code import Function
from ..ir.contract import Argument
from ..representations.plan import Plan


@dataclass(frozen=True)
class Measurement:
    race: object  # equal for figures that can be compared
    core: str
    cycles: float


@dataclass(frozen=True)
class Build:
    """The straight-line kernels of one back end, which share one representation."""

    backend: Backend
    limbs: tuple[int, ...]
    accepted: Argument  # any input element
    produced: Argument  # any output element; always within `accepted`
    kernels: tuple[Kernel, ...]
    scale: int = 1
    products: tuple[Function, ...] = ()  # `mul` and `sqr`, by which back ends are ranked
    packed: tuple[Function, ...] = ()  # the formulas in its lanes, or the shuffles of their stages
    modelled: dict[tuple[str, ...], float] = field(default_factory=dict)  # their cycles, by cores
    measured: tuple[Measurement, ...] = ()  # `mul` and `sqr` together, on each core that did
    plan: Plan | None = None
    slower_on: tuple[str, ...] = ()  # the cores on which dispatch passes it over
    loses_to_singles: bool = False  # whether a batch is slower than one element at a time
    notes: tuple[str, ...] = ()
    helpers: tuple[Kernel, ...] = ()  # a ring's kernels, which only its procedures call

    @property
    def needs_fixed_time_mul(self) -> bool:
        return any(kernel.needs_fixed_time_mul for kernel in self.kernels)

    @property
    def routines(self) -> list[Subroutine]:
        return [*{each.symbol: each for k in self.kernels for each in k.routines}.values()]
