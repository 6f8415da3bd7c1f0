"""Chooses A32 instructions for the word operations."""

from __future__ import annotations

from collections.abc import Container

from ...code import Address, Opcode, Value
from ...selector import Word, Words
from ..arm.selection import ADD, SUBTRACT, ArmSelector
from . import opcodes as op
from .registers import is_immediate


class Armv7Selector(ArmSelector):
    word = 32
    strip = 4
    chunk, masked_chunk = 6, 4

    def __init__(self, arguments: int) -> None:
        super().__init__(arguments)
        # What each shifted value came from. A reader may shift for itself, at no cost.
        self._shifts: dict[Word, tuple[Value, str, int]] = {}

    def link(self, opcode: Opcode, left: Word, right: Word) -> Value:
        free = left in self._shifts or (isinstance(left, int) and is_immediate(left))
        if free and isinstance(right, Value) and right not in self._shifts:
            left, right = right, left
            opcode = op.reversed_subtraction(opcode) if opcode in SUBTRACT else opcode
        if right in self._shifts:
            source, shift, bits = self._shifts[right]
            return self.one(op.shifted(opcode, shift), self.value(left), source, bits)
        immediate = isinstance(right, int) and is_immediate(right)
        return self.one(opcode, self.value(left), right if immediate else self.value(right))

    def folded(self) -> Container[Word]:
        return self._shifts

    def load_part(self, address: Address) -> Value:
        return self.one(op.LOAD[address.size], address)

    def store(self, address: Address, word: Word) -> None:
        self.emit(op.STORE[address.size], address, self.value(word))

    def swap_bytes(self, word: Value, size: int) -> Value:
        return self.one(op.SWAP_BYTES, word)

    def low_32_bits(self, word: Value) -> Value:
        return word

    def give(self, word: Word) -> None:
        self.emit(op.RESULT, self.value(word))

    def multiply_low(self, left: Value, right: Word) -> Value:
        if isinstance(right, int) and right > 2 and (right - 1).bit_count() == 1:
            return self.link(ADD.only, left, self.shift_left(left, right.bit_length() - 1))
        return self.one(op.MUL, left, self.value(right))

    def multiply_wide(self, left: Value, right: Word, *, signed: bool = False) -> Words:
        return list(self.emit(op.SMULL if signed else op.UMULL, left, self.value(right)))

    def multiply_accumulate(
        self, total: Words, left: Value, right: Word, *, signed: bool, sign: int
    ) -> Words:
        if sign < 0 or all(word == 0 for word in total):
            return super().multiply_accumulate(total, left, right, signed=signed, sign=sign)
        opcode = op.MLA if len(total) == 1 else op.SMLAL if signed else op.UMLAL
        return list(self.emit(opcode, left, self.value(right), *map(self.value, total)))

    def multiply_add_twice(self, left: Word, right: Word, first: Word, second: Word) -> Words:
        constants = [factor for factor in (left, right) if isinstance(factor, int)]
        if len(constants) == 2 or {0, 1} & set(constants) or first == second == 0:
            return super().multiply_add_twice(left, right, first, second)
        return list(self.emit(op.UMAAL, *map(self.value, (left, right, first, second))))

    def shift_left(self, word: Value, bits: int) -> Value:
        return self._shift(word, "lsl", bits)

    def shift_right(self, word: Value, bits: int, *, signed: bool = False) -> Value:
        return self._shift(word, "asr" if signed else "lsr", bits)

    def bitwise(self, operation: str, left: Value, right: Word) -> Value:
        if operation == "and" and isinstance(right, int) and is_immediate(right ^ self.ones):
            return self.one(op.CLEAR_BITS, left, right ^ self.ones)
        return self.link(op.BITWISE[operation], left, right)

    def select(self, flag: Value, if_zero: Word, otherwise: Word) -> Value:
        return self.choose(op.TEST, op.SELECT, flag, if_zero, otherwise)

    def _shift(self, word: Value, shift: str, bits: int) -> Value:
        result = self.one(op.SHIFT[shift], word, bits)
        self._shifts[result] = word, shift, bits
        return result
