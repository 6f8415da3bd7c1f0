"""Instructions for four elements in a 512-bit register, with two limbs of each in its 128 bits.

Memory has the order of any other batch, a limb of all four and then the next limb. So a load and
a store are permutations, and those merge with whatever permutation comes next to them.
"""

from __future__ import annotations

from collections.abc import Sequence

from ....ir.vectors import VectorUnit
from ...code import VECTOR, Address, Opcode, Operand, Value
from ...lanes import Form
from ...selector import Selector
from .avx import VM, AvxSelector, Pick, V
from .opcodes import R

_ELEMENTS, _LANES = 4, 8
_PAIR = Form(2, True)
_TIED = Operand(VECTOR, tied=0)

_PERMUTE = Opcode("vpermq {o0}, {i0}, {i1}", (V,), (V, VM), "cross shuffle")
_PERMUTE_TWO = Opcode("vpermi2q {o0}, {i1}, {i2}", (_TIED,), (V, V, VM), "cross shuffle")
_PERMUTE_PAIRS = Opcode("vshufi64x2 {o0}, {i0}, {i1}, {i2}", (V,), (V, VM, R), "cross shuffle")
_BLEND = Opcode("vpternlogq {o0}, {i1}, {i2}, {i3}", (_TIED,), (V, V, VM, R), "vector")
_THIRD_WHERE_FIRST = 0xAC
_ALIGN = Opcode("vpalignr {o0}, {i0}, {i1}, {i2}", (V,), (V, VM, R), "shuffle")
_MIX = Opcode("vshufpd {o0}, {i0}, {i1}, {i2}", (V,), (V, VM, R), "shuffle")

Lanes = tuple[Pick, ...]  # where each of the eight comes from. None takes anything.


def _sources(lanes: Lanes) -> list[Value]:
    return [*dict.fromkeys(lane[0] for lane in lanes if lane)]


class PairSelector(AvxSelector):
    """A narrow lane is the low half of a wide one, so no form needs converting."""

    def __init__(self, scalar: Selector, unit: VectorUnit, pool: str) -> None:
        super().__init__(scalar, unit, pool)
        self._origins: dict[Value, Lanes] = {}  # of each permutation
        self._permuted: dict[Lanes, Value] = {}
        self._orders: dict[tuple[int, ...], Value] = {}

    def stride(self, form: Form) -> int:
        return 64

    def build_constant(self, values: tuple[int, ...], form: Form) -> Value:
        return super().build_constant(values, Form(len(values), True))

    def load(self, address: Address, form: Form) -> Value:
        words = super().load(address, form)
        return self._moved(tuple((words, at // 2 + at % 2 * _ELEMENTS) for at in range(_LANES)))

    def store(self, address: Address, value: Value, form: Form) -> None:
        lanes = tuple((value, at % _ELEMENTS * 2 + at // _ELEMENTS) for at in range(_LANES))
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

    def _moved(self, lanes: Lanes) -> Value:
        """One instruction can take from two registers, so it goes back to theirs if it can."""
        for source in _sources(lanes):
            if origins := self._origins.get(source):
                earlier = tuple(origins[x[1]] if x and x[0] is source else x for x in lanes)
                lanes = earlier if len(_sources(earlier)) <= 2 else lanes
        if lanes not in self._permuted:
            value = self._permuted[lanes] = self._emitted(lanes)
            if value not in _sources(lanes):
                self._origins[value] = lanes
        return self._permuted[lanes]

    def _emitted(self, lanes: Lanes) -> Value:
        first, *others = sources = _sources(lanes)
        if others[1:]:
            early = tuple(x if x and x[0] in sources[:2] else None for x in lanes)
            merged = self._emitted(early)
            return self._emitted(
                tuple((merged, at) if early[at] else x for at, x in enumerate(lanes))
            )
        second = sources[-1]
        if all(x is None or x[1] == at for at, x in enumerate(lanes)):
            if not others:
                return first
            mask = self._order([-(x is not None and x[0] is second) for x in lanes])
            return self.one(_BLEND, mask, first, second, _THIRD_WHERE_FIRST)
        pairs = [x and (x[0], x[1] // 2) for x in lanes[::2]]
        if lanes == tuple(x and (x[0], 2 * x[1] + row) for x in pairs for row in (0, 1)):
            halves = [_sources(part) or [first] for part in (lanes[:4], lanes[4:])]
            if not (halves[0][1:] or halves[1][1:]):
                control = sum(x[1] << 2 * at for at, x in enumerate(pairs) if x)
                return self.one(_PERMUTE_PAIRS, halves[0][0], halves[1][0], control)
        order = self._order([x[1] + _LANES * (x[0] is not first) if x else 0 for x in lanes])
        return (
            self.one(_PERMUTE_TWO, order, *sources) if others else self.one(_PERMUTE, order, first)
        )

    def _order(self, words: Sequence[int]) -> Value:
        key = tuple(word % (1 << 64) for word in words)
        if key not in self._orders:
            self._orders[key] = self._pooled(key)
        return self._orders[key]
