"""The NEON table, constants and shuffles of ARMv7."""

from __future__ import annotations

from ...code import HALF_VECTOR, Opcode, Operand, Value
from ...lanes import Form
from ..arm.neon import NARROW, D, LaneOpcodes, NeonOpcodes, NeonSelector, Q, row, tied
from .opcodes import R
from .registers import ONES, VECTOR_STORE

# Only these can give one lane to a multiply.
_LOW_D = Operand(HALF_VECTOR, tuple(f"d{at}" for at in range(16)))


def _lanes(wide: bool) -> LaneOpcodes:
    v, bits = (Q, 64) if wide else (D, 32)
    three = "{o0}, {i0}, {i1}"
    return LaneOpcodes(
        row(f"vadd.i{bits} {three}", v, v, v),
        row(f"vsub.i{bits} {three}", v, v, v),
        row(f"vand {three}", v, v, v),
        row("vbit {o0}, {i1}, {i2}", tied(v), v, v, v),
        row(f"vshl.i{bits} {three}", v, v, R, kind="shift"),
        row(f"vshr.u{bits} {three}", v, v, R, kind="shift"),
        row(f"vshl.u{bits} {three}", v, v, v, kind="shift"),
        row(f"vsra.u{bits} {{o0}}, {{i1}}, {{i2}}", tied(v), v, v, R, kind="shift"),
    )


def _multiply(signed: bool, sign: int, by_lane: bool) -> Opcode:
    mnemonic = ("vmull", "vmlal", "vmlsl")[sign] + (".s32" if signed else ".u32")
    inputs: list[Operand] = [D, _LOW_D if by_lane else D, *[Q] * bool(sign), *[R] * by_lane]
    syntax = f"{mnemonic} {{o0}}, {{i0}}, {{i1}}" + f"[{{i{len(inputs) - 1}:n}}]" * by_lane
    return row(syntax, tied(Q, 2) if sign else Q, *inputs, kind="multiply")


OPCODES = NeonOpcodes(
    by_width={wide: _lanes(wide) for wide in (False, True)},
    multiply={
        (signed, sign, by_lane): _multiply(signed, sign, by_lane)
        for signed in (False, True)
        for sign in (-1, 0, 1)
        for by_lane in (False, True)
    },
    multiply_narrow=row("vmul.i32 {o0}, {i0}, {i1}", D, D, D, kind="multiply"),
    narrow=row("vmovn.i64 {o0}, {i0}", D, Q),
    shift_narrow=row("vshrn.i64 {o0}, {i0}, {i1}", D, Q, R, kind="shift"),
    widen=row("vmovl.u32 {o0}, {i0}", Q, D, kind="shift"),
    add_widened=row("vaddw.u32 {o0}, {i0}, {i1}", Q, Q, D),
    duplicate=Opcode("vdup.32 {o0}, {i0}", (D,), (R,), "to vector"),
    nonzero=row("vtst.32 {o0}, {i0}, {i0}", D, D),
    stores=VECTOR_STORE,
)
_FROM_WORDS = Opcode("vmov {o0}, {i0}, {i1}", (D,), (R, R), "to vector")
_FROM_FOUR_WORDS = Opcode(
    "vmov {o0:low}, {i0}, {i1}\nvmov {o0:high}, {i2}, {i3}", (Q,), (R,) * 4, "to vector"
)
_SMALL = row("vmov.i32 {o0}, {i0}", D, R)
_FILLED = row("vmov.i8 {o0}, {i0}", Q, R)

# By the lane that each of the two inputs gives.
_NARROW_SHUFFLES = {
    (0, 0): row("vsli.64 {o0}, {i1}, #32", tied(D), D, D, kind="shift"),
    (1, 1): row("vsri.64 {o0}, {i0}, #32", tied(D, 1), D, D, kind="shift"),
    (1, 0): row("vext.32 {o0}, {i0}, {i1}, #1", D, D, D),
}
_WIDE_SHUFFLES = {
    (0, 0): row("vmov {o0:high}, {i1:low}", tied(Q), Q, Q),
    (0, 1): row("vmov {o0:high}, {i1:high}", tied(Q), Q, Q),
    (1, 1): row("vmov {o0:low}, {i0:high}", tied(Q, 1), Q, Q),
    (1, 0): row("vext.64 {o0}, {i0}, {i1}, #1", Q, Q, Q),
}


class Armv7Neon(NeonSelector):
    opcodes = OPCODES

    def build_constant(self, values: tuple[int, ...], form: Form) -> Value:
        low, high, word = values[0], values[-1], self.scalar.value
        if not form.wide:
            if low == high < 256:
                return self.one(_SMALL, low)
            return self.one(_FROM_WORDS, word(low), word(high))
        if low == high == 0:
            return self.one(_FILLED, 0)
        if low == high and low & (low + 1) == 0 and low.bit_length() < 64:
            shift = OPCODES.by_width[True].shift_right
            return self.one(shift, self.one(_FILLED, 255), 64 - low.bit_length())
        if max(values) <= ONES:
            return self.one(OPCODES.widen, self.constant(values, NARROW))
        return self.one(
            _FROM_FOUR_WORDS, *map(word, (low & ONES, low >> 32, high & ONES, high >> 32))
        )

    def shuffle(self, first: tuple[Value, int], second: tuple[Value, int], form: Form) -> Value:
        table = _WIDE_SHUFFLES if form.wide else _NARROW_SHUFFLES
        if (first[1], second[1]) not in table:
            second = self.one(table[1, 0], second[0], second[0]), 0
        return self.one(table[first[1], second[1]], first[0], second[0])
