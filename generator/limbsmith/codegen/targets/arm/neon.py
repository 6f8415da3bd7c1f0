"""Chooses NEON instructions for two lanes: of 32 bits in a D register, or of 64 in a Q register.

The two instruction sets differ here only in their tables, and in how they shuffle.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ....ir.vectors import VectorUnit
from ...code import HALF_VECTOR, VECTOR, Address, Opcode, Operand, Value
from ...lanes import Form, LaneSelector
from ...selector import Selector

D, Q = Operand(HALF_VECTOR), Operand(VECTOR)
NARROW, WIDE = Form(2, False), Form(2, True)


@dataclass(frozen=True)
class LaneOpcodes:
    """The instructions for lanes of one width. Immediates and lane numbers come last."""

    add: Opcode
    subtract: Opcode
    bitwise_and: Opcode
    insert_where: Opcode  # into the first input, the bits of the second where the third has ones
    shift_left: Opcode
    shift_right: Opcode
    shift_by_lanes: Opcode  # to the left, or to the right by a negative count
    add_shifted: Opcode


@dataclass(frozen=True)
class NeonOpcodes:
    by_width: Mapping[bool, LaneOpcodes]
    # By whether it is signed, the sign with which it accumulates or 0, and whether by one lane.
    multiply: Mapping[tuple[bool, int, bool], Opcode]
    multiply_narrow: Opcode
    narrow: Opcode
    shift_narrow: Opcode
    widen: Opcode
    add_widened: Opcode
    duplicate: Opcode  # a general register
    nonzero: Opcode
    stores: Mapping[int, Opcode]  # by their bytes


def row(syntax: str, output: Operand, *inputs: Operand, kind: str = "alu") -> Opcode:
    """A row whose timing is that of its widest register."""
    bank = VECTOR if any(x.bank == VECTOR for x in (output, *inputs)) else HALF_VECTOR
    return Opcode(syntax, (output,), inputs, f"{bank} {kind}")


def tied(operand: Operand, index: int = 0) -> Operand:
    return Operand(operand.bank, tied=index)


class NeonSelector(LaneSelector):
    opcodes: NeonOpcodes

    def __init__(self, scalar: Selector, unit: VectorUnit, pool: str) -> None:
        super().__init__(scalar, unit, pool)
        # Where some values came from. A reader may then do both steps in one instruction.
        self._shifted: dict[Value, tuple[Value, int]] = {}
        self._widened: dict[Value, Value] = {}
        self._spread: dict[Value, tuple[Value, int]] = {}
        self._masks: dict[Value, Value] = {}

    @abstractmethod
    def shuffle(self, first: tuple[Value, int], second: tuple[Value, int], form: Form) -> Value: ...

    def load(self, address: Address, form: Form) -> Value:
        return self.scalar.new_value(VECTOR if form.wide else HALF_VECTOR, address)

    def store(self, address: Address, value: Value, form: Form) -> None:
        self.scalar.emit(self.opcodes.stores[address.size], address, value)

    def broadcast(self, word: Value, lanes: int) -> Value:
        return self.one(self.opcodes.duplicate, word)

    def narrowed(self, value: Value, lanes: int) -> Value:
        if value in self._shifted and self._shifted[value][1] <= 32:
            return self.one(self.opcodes.shift_narrow, *self._shifted[value])
        return self.one(self.opcodes.narrow, value)

    def widened(self, value: Value, lanes: int) -> Value:
        result = self.one(self.opcodes.widen, value)
        self._widened[result] = value
        return result

    def gather(
        self, picks: Sequence[tuple[Value, int] | None], source_lanes: int, form: Form
    ) -> Value:
        first, second = (
            pick or (self.constant([0, 0], form), 1 - at) for at, pick in enumerate(picks)
        )
        result = self.shuffle(first, second, form)
        if first == second:
            self._spread[result] = first
        return result

    def add(self, left: Value, right: Value, form: Form) -> Value:
        table = self.opcodes.by_width[form.wide]
        for x, y in ((left, right), (right, left)):
            if y in self._shifted:
                return self.one(table.add_shifted, x, *self._shifted[y])
            if y in self._widened:
                return self.one(self.opcodes.add_widened, x, self._widened[y])
        return self.one(table.add, left, right)

    def subtract(self, left: Value, right: Value, form: Form) -> Value:
        return self.one(self.opcodes.by_width[form.wide].subtract, left, right)

    def shift_left(self, value: Value, bits: Sequence[int], form: Form) -> Value:
        table = self.opcodes.by_width[form.wide]
        if set(bits) == {1}:
            return self.one(table.add, value, value)
        if len(set(bits)) == 1 and bits[0] < form.bits:
            return self.one(table.shift_left, value, bits[0])
        return self.one(table.shift_by_lanes, value, self.constant(bits, form))

    def shift_right(self, value: Value, bits: Sequence[int], form: Form) -> Value:
        table = self.opcodes.by_width[form.wide]
        if len(set(bits)) > 1:
            # Only the low byte of a count is read.
            counts = self.constant([-count % 256 for count in bits], form)
            return self.one(table.shift_by_lanes, value, counts)
        result = self.one(table.shift_right, value, bits[0])
        self._shifted[result] = value, bits[0]
        return result

    def mask(self, value: Value, masks: Sequence[int], form: Form) -> Value:
        opcode = self.opcodes.by_width[form.wide].bitwise_and
        return self.one(opcode, value, self.constant(masks, form))

    def select(self, flag: Value, if_zero: Value, otherwise: Value, form: Form) -> Value:
        if flag not in self._masks:
            self._masks[flag] = self.one(self.opcodes.nonzero, flag)
        opcode = self.opcodes.by_width[form.wide].insert_where
        return self.one(opcode, if_zero, otherwise, self._masks[flag])

    def multiply_narrow(self, left: Value, right: Value, lanes: int) -> Value:
        return self.one(self.opcodes.multiply_narrow, left, right)

    def multiply(
        self, total: Value | None, left: Value, right: Value, lanes: int, *, signed: bool, sign: int
    ) -> Value:
        right, *lane = self._spread.get(right, (right,))
        opcode = self.opcodes.multiply[signed, 0 if total is None else sign, bool(lane)]
        return self.one(opcode, left, right, *([] if total is None else [total]), *lane)
