"""Chooses x86-64 instructions for the word operations."""

from __future__ import annotations

from collections.abc import Sequence

from ...code import Address, Opcode, Value
from ...multiword import resized
from ...selector import Selector, Word, Words, row_terms, skip_zeros
from . import opcodes as op
from .registers import as_signed, is_immediate

_LONGEST_PATHS = 24


class X86Selector(Selector):
    word = 64
    masked_chunk = 4

    def __init__(self, arguments: int) -> None:
        super().__init__(arguments)
        self._tested: tuple[Value, int] | None = None

    def operand(self, word: Word) -> Word:
        return as_signed(word) if isinstance(word, int) and is_immediate(word) else self.value(word)

    def binary(self, opcode: Opcode, left: Word, right: Word) -> Value:
        if opcode.commutes and isinstance(left, int):
            left, right = right, left
        return self.one(opcode, self.value(left), self.operand(right))

    def call_syntax(self, symbol: str, arguments: int) -> str:
        return f"call {symbol}"

    def load_part(self, address: Address) -> Value:
        return self.one(op.LOAD[address.size], address)

    def store(self, address: Address, word: Word) -> None:
        self.emit(op.STORE[address.size], address, self.value(word))

    def swap_bytes(self, word: Value, size: int) -> Value:
        return self.one(op.SWAP_BYTES[size], word)

    def low_32_bits(self, word: Value) -> Value:
        return self.one(op.MOVE_32, word)

    def give(self, word: Word) -> None:
        self.emit(op.RESULT, self.value(word))

    def add(self, left: Sequence[Word], right: Sequence[Word]) -> Words:
        total = skip_zeros(left, right, commutes=True)
        opcode = op.ADD_FLAGLESS if len(total) == len(left) - 1 else op.ADD
        for x, y in list(zip(left, right, strict=True))[len(total) :]:
            total.append(self.binary(opcode, x, y))
            opcode = op.ADC
        return total

    def subtract(self, left: Sequence[Word], right: Sequence[Word]) -> Words:
        total = skip_zeros(left, right, commutes=False)
        opcode = op.SUB
        for x, y in list(zip(left, right, strict=True))[len(total) :]:
            negates = opcode is op.SUB and x == 0
            total.append(self.one(op.NEG, self.value(y)) if negates else self.binary(opcode, x, y))
            opcode = op.SBB
        return total

    def subtract_twice(self, total: Word, first: Word, second: Word) -> Words:
        low = self.binary(op.SUB, total, first)
        return [low, self.binary(op.SBB, low, second)]

    def multiply_low(self, left: Value, right: Word) -> Value:
        if right in (3, 5, 9) and isinstance(right, int):
            return self.one(op.LEA_SCALED, left, left, right - 1)
        if isinstance(right, int) and is_immediate(right):
            return self.one(op.IMUL_CONSTANT, left, as_signed(right))
        return self.one(op.IMUL, left, self.value(right))

    def multiply_wide(self, left: Value, right: Word, *, signed: bool = False) -> Words:
        return list(self.emit(op.IMUL_WIDE if signed else op.MUL_WIDE, left, self.value(right)))

    def shift_left(self, word: Value, bits: int) -> Value:
        return self.one(op.ADD_FLAGLESS, word, word) if bits == 1 else self.one(op.SHL, word, bits)

    def shift_right(self, word: Value, bits: int, *, signed: bool = False) -> Value:
        return self.one(op.SAR if signed else op.SHR, word, bits)

    def or_shifted(self, word: Value, other: Value, bits: int) -> Value:
        # `shrd` would do a whole funnel shift, but AMD's cores issue one only every two cycles.
        if bits <= 3:
            return self.one(op.LEA_SCALED, word, other, 1 << bits)
        return super().or_shifted(word, other, bits)

    def bitwise(self, operation: str, left: Value, right: Word) -> Value:
        return self.binary(op.BITWISE[operation], left, right)

    def select(self, flag: Value, if_zero: Word, otherwise: Word) -> Value:
        last = self.code[-1:]
        is_fresh = any(x.outputs == (flag,) and x.opcode in (op.ADC, op.SBB, op.SAR) for x in last)
        if self._tested != (flag, len(self.code)) and not is_fresh:
            self.emit(op.TEST, flag)
        chosen = self.one(op.CMOVNZ, self.value(if_zero), self.value(otherwise))
        self._tested = flag, len(self.code)
        return chosen

    def double_and_add_squares(self, total: Sequence[Word], words: Sequence[Word]) -> Words:
        """`mul` clobbers the flags, so each square takes the carry as a word."""
        doubled = self.add(total, total)
        result: Words = []
        carry: Word = 0
        for index, word in enumerate(words):
            low, high = self.multiply_add_twice(word, word, carry, 0)
            *pair, carry = self.add([*doubled[2 * index : 2 * index + 2], 0], [low, high, 0])
            result += pair
        return result


class AdxSelector(X86Selector):
    """`mulx` leaves the flags alone, and `adcx` and `adox` run two carry chains at once."""

    strip = 9
    long_strip = 16  # memory is nearly free, and each row's end costs two additions
    shifts_by_rows = True

    def multiply_wide(self, left: Value, right: Word, *, signed: bool = False) -> Words:
        if signed:
            return super().multiply_wide(left, right, signed=True)
        return list(self.emit(op.MULX, left, self.value(right)))

    def bitwise(self, operation: str, left: Value, right: Word) -> Value:
        is_mask = operation == "and" and isinstance(right, int) and right & (right + 1) == 0
        if is_mask and isinstance(right, int) and not is_immediate(right):
            return self.one(op.BZHI, left, self.value(right.bit_length()))
        return super().bitwise(operation, left, right)

    def row(self, total: Sequence[Word], words: Sequence[Word], factor: Word, carry: Word) -> Words:
        if factor == 0 or len(words) == 1:
            return super().row(total, words, factor, carry)
        result = self._path(total, [(factor, word) for word in words], carry)
        return self.fitting(result, row_terms(total, words, factor, carry))

    def cross_products(self, words: Sequence[Word]) -> Words | None:
        """From the middle outwards, each pair of chains runs along a row and on down a column."""
        if not self.strip - 2 < len(words) <= _LONGEST_PATHS:
            return None
        total: Words = []
        for first in reversed(range(len(words) // 2)):
            last = len(words) - 1 - first
            pairs = [(words[first], word) for word in words[first + 1 : last + 1]]
            pairs += [(words[last], word) for word in words[first + 1 : last]]
            total = resized([0, 0, *total] if total else [], len(pairs))
            row, column = words[first + 1 : last + 1], words[first + 1 : last]
            terms = (
                (1, (total,)),
                (1, (row, [words[first]])),
                (1 << self.word * len(row), (column, [words[last]])),
            )
            total = self.fitting(self._path(total, pairs, 0), terms)
        return [0, *total, 0]

    def double_and_add_squares(self, total: Sequence[Word], words: Sequence[Word]) -> Words:
        result: Words = []
        self.emit(op.CLEAR_FLAGS)
        for index, word in enumerate(words):
            for half, cross in zip(self.product(word, word), total[2 * index :], strict=False):
                if result or cross != 0:
                    half = self._chained(op.ADOX, self._chained(op.ADCX, cross, cross), half)
                result.append(half)
        return result

    def _path(self, total: Sequence[Word], pairs: list[tuple[Word, Word]], carry: Word) -> Words:
        """total + carry + the products, each a word further up than the one before."""
        result: Words = [*total, 0]
        if all(word == 0 for word in total):
            return self._first_path(pairs, carry)
        self.emit(op.CLEAR_FLAGS)
        # A chain costs nothing while it has no carry and only zeros to add.
        lows_carry, highs_carry = False, carry != 0 and result[0] != 0
        if carry != 0:
            result[0] = self._chained(op.ADOX, result[0], carry) if highs_carry else carry
        for index, pair in enumerate(pairs):
            low, high = self.product(*pair)
            if lows_carry or result[index] != 0:
                low, lows_carry = self._chained(op.ADCX, result[index], low), True
            above = result[index + 1]
            if highs_carry or above != 0:
                high, highs_carry = self._chained(op.ADOX, high, above), above != 0
            result[index : index + 2] = low, high
        # `adc` would wait for the other chain's flag too.
        return [*result[:-1], self._chained(op.ADCX, result[-1], 0) if lows_carry else result[-1]]

    def _first_path(self, pairs: list[tuple[Word, Word]], carry: Word) -> Words:
        result: Words = []
        opcode = op.ADD
        for pair in pairs:
            low, high = self.product(*pair)
            if opcode is op.ADC or carry != 0:
                low, opcode = self.binary(opcode, low, carry), op.ADC
            result.append(low)
            carry = high
        return [*result, self.binary(op.ADC, carry, 0) if opcode is op.ADC else carry]

    def _chained(self, opcode: Opcode, left: Word, right: Word) -> Value:
        return self.one(opcode, self.value(left), self.value(right))
