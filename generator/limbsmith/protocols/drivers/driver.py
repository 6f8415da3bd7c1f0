"""What every driver supplies."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace

from ...description import Description
from ...ir.contract import Argument, Contract, Cost
from ...ir.procedures.values import Word
from ...planning.build import Build


class Driver(ABC):
    """An op that loops."""

    op: str
    calls: tuple[str, ...]
    write: Callable[..., Word | None]  # takes a unit, and the contract's arguments
    is_guarded = True

    def absence(self, description: Description) -> str | None:
        """Why this field has no such op, if it has none."""
        return None

    @abstractmethod
    def contract(self, description: Description, build: Build) -> Contract: ...


def encoded_bytes(description: Description) -> int:
    return -(-description.bits // 8)


def result_and_operand(build: Build) -> tuple[Argument, Argument]:
    return replace(build.produced, name="r", role="out"), replace(
        build.accepted, name="a", role="in"
    )


def total_cost(build: Build, **calls: int) -> Cost:
    """The cost of calling each named kernel so many times."""
    costs = [(calls.get(k.contract.op, 0), k.contract.cost) for k in build.kernels]
    return Cost(
        sum(count * cost.multiplications for count, cost in costs),
        sum(count * cost.additions for count, cost in costs),
        sum(count * cost.wide_additions for count, cost in costs),
    )
