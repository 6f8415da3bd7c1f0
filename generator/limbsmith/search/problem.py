"""A search as numbered candidates, which any worker can examine in any order."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

Facts = dict[str, Any]  # as JSON holds them
Outcome = str | Facts  # why a candidate fails, or else what was found


class Problem(ABC):
    kind: str
    wanted: int | None = None  # the search ends at this many results

    @property
    @abstractmethod
    def total(self) -> int: ...

    @property
    @abstractmethod
    def block(self) -> int:
        """The candidates in one task: about a second's work, and the most that a kill undoes."""

    @abstractmethod
    def identity(self) -> Facts:
        """All that the outcome of a candidate of a given number depends on."""

    @abstractmethod
    def label(self, index: int) -> str: ...

    @abstractmethod
    def examine(self, index: int) -> Outcome: ...

    def chance(self) -> float:
        """Roughly how likely a candidate is to be a result. It serves only the time left."""
        return 1.0

    def examine_all(self, indices: Sequence[int]) -> dict[int, Outcome]:
        return {index: self.examine(index) for index in indices}
