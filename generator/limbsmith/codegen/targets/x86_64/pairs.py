"""Instructions for four elements in a 512-bit register, with two limbs of each in its 128 bits.

Memory has the order of any other batch, a limb of all four and then the next limb. So a load and
a store are permutations, and those merge with whatever permutation comes next to them.
"""

from __future__ import annotations

from collections.abc import Sequence

from ...code import Address, Opcode, Value
from ...lanes import Form
from .avx import VM, Pick, V
from .opcodes import R
from .permutations import LANES, PermutingSelector

_ELEMENTS = 4
_PAIR = Form(2, True)

_ALIGN = Opcode("vpalignr {o0}, {i0}, {i1}, {i2}", (V,), (V, VM, R), "shuffle")
_MIX = Opcode("vshufpd {o0}, {i0}, {i1}, {i2}", (V,), (V, VM, R), "shuffle")


class PairSelector(PermutingSelector):
    """A narrow lane is the low half of a wide one, so no form needs converting."""

    def stride(self, form: Form) -> int:
        return 64

    def build_constant(self, values: tuple[int, ...], form: Form) -> Value:
        return super().build_constant(values, Form(len(values), True))

    def load(self, address: Address, form: Form) -> Value:
        words = super().load(address, form)
        return self._moved(tuple((words, at // 2 + at % 2 * _ELEMENTS) for at in range(LANES)))

    def store(self, address: Address, value: Value, form: Form) -> None:
        lanes = tuple((value, at % _ELEMENTS * 2 + at // _ELEMENTS) for at in range(LANES))
        super().store(address, self._moved(lanes), form)

    def narrowed(self, value: Value, lanes: int) -> Value:
        return value

    def widened(self, value: Value, lanes: int) -> Value:
        return super().widened(value, 1)

    def multiply_narrow(self, left: Value, right: Value, lanes: int) -> Value:
        return super().multiply_narrow(left, right, 1)

    def multiply(
        self, total: Value | None, left: Value, right: Value, lanes: int, *, signed: bool, sign: int
    ) -> Value:
        return super().multiply(total, left, right, 1, signed=signed, sign=sign)

    def gather(self, picks: Sequence[Pick], source_lanes: int, form: Form) -> Value:
        zero = self.constant([0, 0], _PAIR)
        (low, first), (high, second) = picks[0] or (zero, 1), picks[1] or (zero, 0)
        if (first, second) == (1, 0):
            return self.one(_ALIGN, high, low, 8)
        if low is high:
            return self._dwords(low, (2 * first, 2 * first + 1, 2 * second, 2 * second + 1))
        return self.one(_MIX, low, high, (first | second << 1) * 0x55)

    def permute(self, picks: Sequence[Pick], wide: bool) -> Value:
        return self._moved(tuple(x and (x[0], 2 * x[1] + row) for x in picks for row in (0, 1)))
