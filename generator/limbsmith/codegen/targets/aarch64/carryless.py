"""Polynomials in AArch64's vector registers, with PMULL on bytes or on words."""

from __future__ import annotations

from ....ir.carryless import ones
from ...code import VECTOR, Address, Operand, Value
from ..arm.carryless import Lane, NeonUnit
from .opcodes import R

_TIED = Operand(VECTOR, tied=0)
_BITWISE = {"and": "and", "or": "orr", "xor": "eor"}


class ByteUnit(NeonUnit):
    def load(self, address: Address) -> Value:
        if address.size == 16:
            return self.selector.new_value(VECTOR, address)
        return self.one("ldr {o0:d}, {i0}", "half vector load", address)

    def store(self, address: Address, value: Value) -> None:
        self.write(f"str {{i1:{'q' if address.size == 16 else 'd'}}}, {{i0}}", address, value)

    def constant(self, value: int) -> Value:
        low, high = (self.selector.value(word) for word in (value & ones(64), value >> 64))
        if not value:
            return self.one("movi {o0}.2d, #0", "vector alu")
        if low is high:
            return self.one("dup {o0}.2d, {i0}", "to vector", low)
        first = self.from_word(low)
        if not high.constant:
            return first
        return self.one("mov {o0}.d[1], {i1}", "to vector", first, high, output=_TIED)

    def from_word(self, word: Value) -> Value:
        return self.one("fmov {o0:d}, {i0}", "to vector", word)

    def bitwise(self, operation: str, left: Value, right: Value) -> Value:
        syntax = _BITWISE[operation] + " {o0}.16b, {i0}.16b, {i1}.16b"
        return self.one(syntax, "vector alu", left, right)

    def shift(self, value: Value, bits: int) -> Value:
        syntax = ("shl" if bits > 0 else "ushr") + " {o0}.2d, {i0}.2d, {i1}"
        return self.one(syntax, "vector shift", value, abs(bits))

    def spread(self, value: Value, bit: int) -> Value:
        lane, place = divmod(bit, 64)
        words = self._everywhere(value, lane)
        raised = self.shift(words, 63 - place) if place < 63 else words
        return self.one("cmlt {o0}.2d, {i0}.2d, #0", "vector alu", raised)

    def nonzero(self, value: Value) -> Value:
        return self.one("cmtst {o0}.2d, {i0}.2d, {i0}.2d", "vector alu", self._everywhere(value, 0))

    def word_with(self, value: Value, bit: int) -> tuple[Value, int]:
        syntax = f"umov {{o0}}, {{i0}}.d[{bit // 64}]"
        return self.shared(syntax, "from vector", value, output=R), bit % 64

    def pair(self, low: Lane, high: Lane) -> Value:
        operands, lanes = (low[0], high[0]), (low[1], high[1])
        if lanes == (1, 0):
            return self.extract(low[0], high[0], 8)
        if lanes == (0, 1):
            return self.one("mov {o0}.d[1], {i1}.d[1]", "vector alu", *operands, output=_TIED)
        syntax = f"zip{low[1] + 1} {{o0}}.2d, {{i0}}.2d, {{i1}}.2d"
        return self.one(syntax, "vector alu", *operands)

    def extract(self, low: Value, high: Value, count: int) -> Value:
        return self.one("ext {o0}.16b, {i0}.16b, {i1}.16b, {i2}", "vector alu", low, high, count)

    def rotations(self, word: Lane, count: int) -> list[Lane]:
        value = self._everywhere(*word) if word[1] else word[0]
        syntax = "ext {o0}.8b, {i0}.8b, {i0}.8b, {i1}"
        rotated = [self.one(syntax, "half vector alu", value, at + 1) for at in range(count)]
        return [(each, 0) for each in (value, *rotated)]

    def multiply_bytes(self, left: Lane, right: Lane) -> Value:
        return self.one("pmull {o0}.8h, {i0}.8b, {i1}.8b", "vector multiply", left[0], right[0])

    def _everywhere(self, value: Value, lane: int) -> Value:
        return self.shared(f"dup {{o0}}.2d, {{i0}}.d[{lane}]", "vector alu", value)


class PmullUnit(ByteUnit):
    def product(self, left: Lane, right: Lane) -> Value:
        """Both words must lie in the same lane."""
        other = right[0] if left[1] == right[1] else self._everywhere(*right)
        if left[1]:
            return self.one("pmull2 {o0}.1q, {i0}.2d, {i1}.2d", "carryless", left[0], other)
        return self.one("pmull {o0}.1q, {i0}.1d, {i1}.1d", "carryless", left[0], other)
