"""What a back end provides for rings."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ...ir.cyclic.circuit import Do
from ...ir.cyclic.datapath import Datapath
from ..code import Address, Function, Instruction, Value
from ..compiler import Compiler
from ..selector import Selector

Half = tuple[Value, int]  # a register, and one half of each of its pieces


class RingUnit(ABC):
    def __init__(self, compiler: Compiler, selector: Selector, path: Datapath, pool: str) -> None:
        """`pool` starts the names of constants in the file's data."""
        self.compiler, self.selector, self.path, self.pool = compiler, selector, path, pool

    def place(self, code: list[Instruction]) -> Function:
        return self.compiler.place(code, self.selector)

    @abstractmethod
    def load(self, pieces: Sequence[Address]) -> Value: ...

    @abstractmethod
    def store(self, pieces: Sequence[Address], value: Value) -> None: ...

    @abstractmethod
    def constant(self, bits: int) -> Value: ...

    @abstractmethod
    def binary(self, do: Do, left: Value, right: Value) -> Value:
        """ADD, SUBTRACT, AND, OR or TIMES."""

    def fused(self, outer: Do, inner: Do, left: Value, *right: Value) -> Value | None:
        """Two such gates, if one instruction does both."""
        return None

    @abstractmethod
    def shift(self, value: Value, bits: int, *, of_cells: bool) -> Value: ...

    @abstractmethod
    def carryless(self, left: Value, right: Value, *halves: int) -> Value: ...

    def broadcast(self, cell: Address) -> Value:
        raise NotImplementedError

    def pair(self, low: Half, high: Half) -> Value:
        raise NotImplementedError

    def interleave(self, left: Value, right: Value, bits: int, half: int) -> Value:
        raise NotImplementedError


class Offer(NamedTuple):
    """One back end's way with one kind of coefficient."""

    backend: str
    path: Datapath
    unit: type[RingUnit]
    broadcasts: bool = False

    @property
    def paths(self) -> list[Datapath]:
        """One for each way to fill a leaf's lanes."""
        return [self.path, *[replace(self.path, in_rows=True)] * self.broadcasts]
