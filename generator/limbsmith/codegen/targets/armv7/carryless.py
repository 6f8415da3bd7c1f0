"""Polynomials in the Q registers of ARMv7's NEON, which multiplies them only by bytes."""

from __future__ import annotations

from ....ir.carryless import ones
from ...code import VECTOR, Address, Operand, Value
from ..arm.carryless import Lane, NeonUnit
from .opcodes import R
from .registers import VECTOR_STORE

# For a pair of instructions, whose first must not overwrite the second's input.
_EARLY = Operand(VECTOR, early=True)
_BITWISE = {"and": "vand", "or": "vorr", "xor": "veor"}
_HALVES = ("low", "high")


class VmullUnit(NeonUnit):
    def load(self, address: Address) -> Value:
        if address.size == 16:
            return self.selector.new_value(VECTOR, address)
        return self.one("vldr {o0:low}, {i0}\nvmov.i64 {o0:high}, #0", "vector load", address)

    def store(self, address: Address, value: Value) -> None:
        syntax = VECTOR_STORE[16].syntax if address.size == 16 else "vstr {i1:low}, {i0}"
        self.write(syntax, address, value)

    def constant(self, value: int) -> Value:
        lines, inputs = [], list[Value]()
        for half, word in zip(_HALVES, (value & ones(64), value >> 64), strict=True):
            if set(word.to_bytes(8, "little")) <= {0, 255}:
                lines.append(f"vmov.i64 {{o0:{half}}}, #{word:#x}")
            else:
                lines.append(f"vmov {{o0:{half}}}, {{i{len(inputs)}}}, {{i{len(inputs) + 1}}}")
                inputs += map(self.selector.value, (word & ones(32), word >> 32))
        return self.one("\n".join(lines), "to vector", *inputs)

    def from_word(self, word: Value) -> Value:
        return self.one("vmov.i64 {o0}, #0\nvmov.32 {o0:low}[0], {i0}", "to vector", word)

    def bitwise(self, operation: str, left: Value, right: Value) -> Value:
        return self.one(_BITWISE[operation] + " {o0}, {i0}, {i1}", "vector alu", left, right)

    def shift(self, value: Value, bits: int) -> Value:
        syntax = ("vshl.i64" if bits > 0 else "vshr.u64") + " {o0}, {i0}, {i1}"
        return self.one(syntax, "vector shift", value, abs(bits))

    def spread(self, value: Value, bit: int) -> Value:
        words, place = self._everywhere(value, bit), bit % 32
        if place < 31:
            words = self.one("vshl.i32 {o0}, {i0}, {i1}", "vector shift", words, 31 - place)
        return self.one("vshr.s32 {o0}, {i0}, #31", "vector shift", words)

    def nonzero(self, value: Value) -> Value:
        return self.one("vtst.32 {o0}, {i0}, {i0}", "vector alu", self._everywhere(value, 0))

    def word_with(self, value: Value, bit: int) -> tuple[Value, int]:
        syntax = "vmov.32 {o0}, " + _scalar(bit)
        return self.shared(syntax, "from vector", value, output=R), bit % 32

    def pair(self, low: Lane, high: Lane) -> Value:
        if (low[1], high[1]) == (1, 0):
            return self.extract(low[0], high[0], 8)
        first, second = _HALVES[low[1]], _HALVES[high[1]]
        syntax = f"vmov {{o0:low}}, {{i0:{first}}}\nvmov {{o0:high}}, {{i1:{second}}}"
        return self.one(syntax, "vector alu", low[0], high[0], output=_EARLY)

    def extract(self, low: Value, high: Value, count: int) -> Value:
        return self.one("vext.8 {o0}, {i0}, {i1}, {i2}", "vector alu", low, high, count)

    def rotations(self, word: Lane, count: int) -> list[Lane]:
        source, lanes = f"{{i0:{_HALVES[word[1]]}}}", [word]
        for first in range(1, count + 1, 2):
            syntax = "\n".join(
                f"vext.8 {{o0:{half}}}, {source}, {source}, #{first + at}"
                for at, half in enumerate(_HALVES)
            )
            both = self.one(syntax, "vector alu", word[0], output=_EARLY)
            lanes += [(both, 0), (both, 1)]
        return lanes

    def multiply_bytes(self, left: Lane, right: Lane) -> Value:
        syntax = f"vmull.p8 {{o0}}, {{i0:{_HALVES[left[1]]}}}, {{i1:{_HALVES[right[1]]}}}"
        return self.one(syntax, "vector multiply", left[0], right[0])

    def _everywhere(self, value: Value, bit: int) -> Value:
        return self.shared("vdup.32 {o0}, " + _scalar(bit), "vector alu", value)


def _scalar(bit: int) -> str:
    """The 32 bits of the first input that hold that bit."""
    return f"{{i0:{_HALVES[bit // 64]}}}[{bit // 32 % 2}]"
