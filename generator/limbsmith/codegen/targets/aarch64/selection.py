"""Chooses AArch64 instructions for the word operations."""

from __future__ import annotations

from collections.abc import Sequence

from ...code import Address, Opcode, Value
from ...facts import Bits, Signed
from ...selector import Word, Words, row_terms
from ..arm.selection import ArmSelector
from . import opcodes as op
from .registers import is_bitmask

# A left shift by up to this many bits adds nothing to an addition's latency.
_FREE_SHIFT = 4


class AArch64Selector(ArmSelector):
    word = 64
    strip = 8

    def register(self, word: Word) -> Word:
        return 0 if word == 0 else self.value(word)

    def link(self, opcode: Opcode, left: Word, right: Word) -> Value:
        if isinstance(right, int) and 0 < right < 4096 and not opcode.reads:
            return self.one(opcode, self.value(left), right)
        return self.one(opcode, self.register(left), self.register(right))

    def load_part(self, address: Address) -> Value:
        return self.one(op.LOAD[address.size], address)

    def store(self, address: Address, word: Word) -> None:
        self.emit(op.STORE[address.size], address, self.register(word))

    def swap_bytes(self, word: Value, size: int) -> Value:
        return self.one(op.SWAP_BYTES[size], word)

    def low_32_bits(self, word: Value) -> Value:
        return self.one(op.MOVE_32, word)

    def give(self, word: Word) -> None:
        self.emit(op.RESULT, self.value(word))

    def multiply_low(self, left: Value, right: Word) -> Value:
        if isinstance(right, int) and right & 1 and right.bit_count() in (2, 3):
            shifts = [bit for bit in range(1, right.bit_length()) if right >> bit & 1]
            if shifts[-1] <= _FREE_SHIFT:
                total = left
                for shift in shifts:
                    total = self.one(op.ADD_SHIFTED, total, left, shift)
                return total
        return self.one(op.MUL, left, self.value(right))

    def multiply_wide(self, left: Value, right: Word, *, signed: bool = False) -> Words:
        factor = self.value(right)
        # The low word is the same for either sign, but the checker has to be told.
        product = Bits(1, [Signed([x]) if signed else [x] for x in (left, right)])
        low = self.as_ghost(self.one(op.MUL, left, factor), product)
        if signed:
            self.fitting([low], [(1, (product,))])
        return [low, self.one(op.SMULH if signed else op.UMULH, left, factor)]

    def multiply_accumulate(
        self, total: Words, left: Value, right: Word, *, signed: bool, sign: int
    ) -> Words:
        if len(total) > 1 or (isinstance(right, int) and right < 2 << _FREE_SHIFT):
            return super().multiply_accumulate(total, left, right, signed=signed, sign=sign)
        opcode = op.MADD if sign > 0 else op.MSUB
        return [self.one(opcode, left, self.value(right), self.register(total[0]))]

    def row(self, total: Sequence[Word], words: Sequence[Word], factor: Word, carry: Word) -> Words:
        """One carry chain adds the low halves of the products, and another the high halves."""
        start = len(self.code)
        lows, highs = zip(*(self.product(word, factor) for word in words), strict=True)
        products = {instruction.outputs[0]: instruction for instruction in self.code[start:]}
        del self.code[start:]
        result = self.add(self.add([*total, 0], [*lows, 0]), [carry, *highs])
        # Multiplies leave the flags alone, so each can wait until just before it is added.
        chains, self.code[start:] = self.code[start:], []
        for instruction in chains:
            wanted = (x for x in instruction.inputs if isinstance(x, Value))
            self.code += [*(products.pop(x) for x in wanted if x in products), instruction]
        self.code += products.values()
        return self.fitting(result, row_terms(total, words, factor, carry))

    def shift_left(self, word: Value, bits: int) -> Value:
        return self.one(op.LSL, word, bits)

    def shift_right(self, word: Value, bits: int, *, signed: bool = False) -> Value:
        return self.one(op.ASR if signed else op.LSR, word, bits)

    def funnel(self, low: Value, high: Value, bits: int) -> Value:
        return self.one(op.EXTRACT, high, low, bits)

    def or_shifted(self, word: Value, other: Value, bits: int) -> Value:
        return self.one(op.OR_SHIFTED, word, other, bits)

    def bitwise(self, operation: str, left: Value, right: Word) -> Value:
        immediate = isinstance(right, int) and is_bitmask(right)
        return self.one(op.BITWISE[operation], left, right if immediate else self.value(right))

    def select(self, flag: Value, if_zero: Word, otherwise: Word) -> Value:
        return self.choose(op.TEST, op.SELECT, flag, if_zero, otherwise)
