"""The operations on vector lanes that each instruction set provides."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from ..ir.vectors import VectorUnit
from .code import Address, Value
from .selector import Selector

# A shift by this much clears a lane of any width.
CLEARING_SHIFT = 127


class Form(NamedTuple):
    """How a register holds its lanes. One lane stands for that of each element in a batch."""

    lanes: int
    wide: bool  # right modulo 2^64, or else modulo 2^32

    @property
    def bits(self) -> int:
        return 64 if self.wide else 32


class LaneSelector(ABC):
    """Emits into a scalar selector's code. Sequences of numbers have an entry for each lane."""

    def __init__(self, scalar: Selector, unit: VectorUnit, pool: str) -> None:
        self.scalar = scalar
        self.unit = unit
        self.pool = pool  # see `Program`
        self.one = scalar.one
        self._constants: dict[tuple[tuple[int, ...], Form], Value] = {}

    def stride(self, form: Form) -> int:
        """The bits from one lane of a register to the next."""
        return form.bits

    def constant(self, values: Sequence[int], form: Form) -> Value:
        key = tuple(value % (1 << form.bits) for value in values), form
        if key not in self._constants:
            self._constants[key] = self.build_constant(*key)
        return self._constants[key]

    @abstractmethod
    def build_constant(self, values: tuple[int, ...], form: Form) -> Value: ...

    @abstractmethod
    def load(self, address: Address, form: Form) -> Value: ...

    @abstractmethod
    def store(self, address: Address, value: Value, form: Form) -> None: ...

    def store_all(self, stores: Sequence[tuple[Address, Value]], form: Form) -> None:
        for address, value in stores:
            self.store(address, value, form)

    @abstractmethod
    def broadcast(self, word: Value, lanes: int) -> Value:
        """A uint32 in every narrow lane."""

    @abstractmethod
    def narrowed(self, value: Value, lanes: int) -> Value: ...

    @abstractmethod
    def widened(self, value: Value, lanes: int) -> Value:
        """Extends with zeros."""

    @abstractmethod
    def gather(
        self, picks: Sequence[tuple[Value, int] | None], source_lanes: int, form: Form
    ) -> Value:
        """A lane of some value, or zero, for each lane. The values are as wide as the result,
        and narrow ones are pairs."""

    def gather_raised(
        self, pair: Value, lanes: Sequence[int], bits: Sequence[int], form: Form
    ) -> Value | None:
        """A gather from a narrow pair and a left shift, if one instruction does both. Only lane 1
        is shifted, and by no more bits than lane 0 has to spare."""
        return None

    def permute(self, picks: Sequence[tuple[Value, int] | None], wide: bool) -> Value:
        """In a batch, an element of some value for each element. None takes any of theirs."""
        source = next(pick[0] for pick in picks if pick)
        whole = [pick or (source, at) for at, pick in enumerate(picks)]
        return self.gather(whole, len(picks), Form(len(picks), wide))

    @abstractmethod
    def add(self, left: Value, right: Value, form: Form) -> Value: ...

    @abstractmethod
    def subtract(self, left: Value, right: Value, form: Form) -> Value: ...

    @abstractmethod
    def shift_left(self, value: Value, bits: Sequence[int], form: Form) -> Value: ...

    @abstractmethod
    def shift_right(self, value: Value, bits: Sequence[int], form: Form) -> Value: ...

    @abstractmethod
    def mask(self, value: Value, masks: Sequence[int], form: Form) -> Value: ...

    @abstractmethod
    def select(self, flag: Value, if_zero: Value, otherwise: Value, form: Form) -> Value:
        """`flag` is narrow, with the same word in every lane."""

    @abstractmethod
    def multiply_narrow(self, left: Value, right: Value, lanes: int) -> Value: ...

    @abstractmethod
    def multiply(
        self, total: Value | None, left: Value, right: Value, lanes: int, *, signed: bool, sign: int
    ) -> Value:
        """Adds the wide product of narrow lanes to a total, or subtracts it."""

    def multiply_half(
        self, total: Value | None, left: Value, right: Value, lanes: int, *, high: bool
    ) -> Value:
        """Adds half the product of wide lanes, where the unit splits its products."""
        raise NotImplementedError
