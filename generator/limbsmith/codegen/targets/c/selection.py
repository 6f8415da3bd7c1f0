"""Word operations as C expressions over the helpers of `templates/c/words.h.j2`.

The printer ends each helper's name with the size of the word.
"""

from __future__ import annotations

from collections.abc import Sequence

from ...code import Address, Opcode, Operand, Value
from ...selector import Selector, Word, Words, skip_zeros

WIDE = "wide"
_WORD, _WIDE = Operand(), Operand(WIDE)


def _word(expression: str, unit: str = "alu") -> Opcode:
    return Opcode(expression, (_WORD,), (), unit)


def _wide(expression: str, unit: str) -> Opcode:
    return Opcode(expression, (_WIDE,), (), unit)


LOAD = _word("{i0}", "load")
LOAD_BYTES = _word("ls_read({i0}, {i1})", "load")
STORE = Opcode("{i0} = {i1}", (), (), "store")
STORE_BYTES = Opcode("ls_write({i0}, {i1}, {i2})", (), (), "store")
SWAP_BYTES = _word("ls_swap({i0}, {i1})")
PARAMETER = _word("{i0}", "move")
RETURN = Opcode("return (int)({i0} & 1) - (int)({i0} & 2)", (), (), "move")
ADD, SUBTRACT = _word("ls_plus({i0}, {i1})"), _word("ls_minus({i0}, {i1})")
MULTIPLY = _word("ls_times({i0}, {i1})", "multiply")
SHIFT_LEFT, SHIFT_RIGHT = _word("ls_left({i0}, {i1})"), _word("{i0} >> {i1}")
SHIFT_SIGNED = _word("ls_shift_signed({i0}, {i1})")
BITWISE = {"and": _word("{i0} & {i1}"), "or": _word("{i0} | {i1}"), "xor": _word("{i0} ^ {i1}")}
HIDE = _word("ls_hide({i0})", "move")
MASK = _word("ls_mask({i0})")
SELECT = _word("{i1} ^ ({i0} & ({i1} ^ {i2}))")
LOW, HIGH = _word("ls_low({i0})", "free"), _word("ls_high({i0})", "free")
PAIR, WIDEN = _wide("ls_pair({i0}, {i1})", "free"), _wide("ls_widen({i0})", "move")
WIDE_ADD = _wide("ls_add({i0}, {i1})", "wide add")
WIDE_SUBTRACT = _wide("ls_subtract({i0}, {i1})", "wide add")
WIDE_MULTIPLY = _wide("ls_multiply({i0}, {i1})", "wide multiply")
SIGNED_MULTIPLY = _wide("ls_multiply_signed({i0}, {i1})", "wide multiply")
CARRYLESS = _wide("ls_carryless({i0}, {i1})", "wide multiply")
FUNNEL = _word("ls_shift({i0}, {i1})", "wide add")


class CSelector(Selector):
    """Keeps double words whole where it can, because compilers treat them better than halves."""

    strip = 1 << 16

    def __init__(self, arguments: int, word: int, byte_arguments: frozenset[int]) -> None:
        self.word = word
        super().__init__(arguments)
        self._byte_arguments = byte_arguments
        self._whole: dict[tuple[Word, Word], Value] = {}
        self._masks: dict[Value, Value] = {}
        self._unread: dict[Value, Address] = {}

    def load(self, argument: int, offset: int, size: int) -> Value:
        """A word is read where it is first used, so that a long number needs no variables."""
        value = self.new_value()
        self._unread[value] = self.address(argument, offset, size)
        return value

    def emit(self, opcode: Opcode, *inputs: Value | Address | int) -> tuple[Value, ...]:
        for value in inputs:
            if isinstance(value, Value) and value in self._unread:
                self.load_part(self._unread.pop(value))
                self.code[-1] = self.code[-1]._replace(outputs=(value,))
        return super().emit(opcode, *inputs)

    def call_syntax(self, symbol: str, arguments: int) -> str:
        return f"{symbol}({', '.join(f'&{{i{at}}}' for at in range(arguments))})"

    def load_part(self, address: Address) -> Value:
        if address.area in self._byte_arguments:
            return self.one(LOAD_BYTES, address, address.size)
        return self.one(LOAD, address)

    def store(self, address: Address, word: Word) -> None:
        if address.area in self._byte_arguments:
            self.emit(STORE_BYTES, address, self.value(word), address.size)
        else:
            self.emit(STORE, address, self.value(word))

    def swap_bytes(self, word: Value, size: int) -> Value:
        return self.one(SWAP_BYTES, word, size)

    def low_32_bits(self, word: Value) -> Value:
        return self.one(PARAMETER, word)

    def give(self, word: Word) -> None:
        self.emit(RETURN, self.value(word))

    def add(self, left: Sequence[Word], right: Sequence[Word]) -> Words:
        return self._chain(left, right, ADD, WIDE_ADD)

    def subtract(self, left: Sequence[Word], right: Sequence[Word]) -> Words:
        return self._chain(left, right, SUBTRACT, WIDE_SUBTRACT)

    def multiply_low(self, left: Value, right: Word) -> Value:
        return self.one(MULTIPLY, left, self.value(right))

    def multiply_wide(self, left: Value, right: Word, *, signed: bool = False) -> Words:
        opcode = SIGNED_MULTIPLY if signed else WIDE_MULTIPLY
        return self._halves(self.one(opcode, left, self.value(right)))

    def shift_left(self, word: Value, bits: int) -> Value:
        return self.one(SHIFT_LEFT, word, bits)

    def shift_right(self, word: Value, bits: int, *, signed: bool = False) -> Value:
        return self.one(SHIFT_SIGNED if signed else SHIFT_RIGHT, word, bits)

    def funnel(self, low: Value, high: Value, bits: int) -> Value:
        if (low, high) in self._whole:
            return self.one(FUNNEL, self._whole[low, high], bits)
        return super().funnel(low, high, bits)

    def bitwise(self, operation: str, left: Value, right: Word) -> Value:
        return self.one(BITWISE[operation], left, self.value(right))

    def hide(self, word: Word) -> Word:
        return word if isinstance(word, int) else self.one(HIDE, word)

    def select(self, flag: Value, if_zero: Word, otherwise: Word) -> Value:
        if flag not in self._masks:
            self._masks[flag] = self.one(MASK, flag)
        return self.one(SELECT, self._masks[flag], self.value(if_zero), self.value(otherwise))

    def _halves(self, wide: Value) -> Words:
        low, high = self.one(LOW, wide), self.one(HIGH, wide)
        self._whole[low, high] = wide
        return [low, high]

    def _joined(self, low: Word, high: Word) -> Value:
        if (low, high) in self._whole:
            return self._whole[low, high]
        if high == 0:
            return self.one(WIDEN, self.value(low))
        return self.one(PAIR, self.value(low), self.value(high))

    def _chain(
        self, left: Sequence[Word], right: Sequence[Word], narrow: Opcode, wide: Opcode
    ) -> Words:
        total = skip_zeros(left, right, commutes=narrow is ADD)
        left, right = left[len(total) :], right[len(total) :]
        if len(left) == 2:
            return total + self._halves(self.one(wide, self._joined(*left), self._joined(*right)))
        carry: Word = 0
        for index, (x, y) in enumerate(zip(left, right, strict=True)):
            addends = [word for word in (y, carry) if word != 0]
            if index == len(left) - 1:
                for addend in addends:
                    x = self.one(narrow, self.value(x), self.value(addend))
            else:
                running = self._joined(x, 0)
                for addend in addends:
                    running = self.one(wide, running, self._joined(addend, 0))
                x, carry = self._halves(running)
                if narrow is SUBTRACT:
                    carry = self.one(BITWISE["and"], self.value(carry), 1)
            total.append(x)
        return total
