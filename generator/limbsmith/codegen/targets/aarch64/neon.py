"""The NEON table, constants and shuffles of AArch64."""

from __future__ import annotations

from ...code import Opcode, Operand, Value
from ...lanes import Form
from ..arm.neon import NARROW, D, LaneOpcodes, NeonOpcodes, NeonSelector, Q, row, tied
from .opcodes import R
from .registers import VECTOR_STORE

_SHAPES = {False: (D, "2s", "8b", "s"), True: (Q, "2d", "16b", "d")}


def _lanes(wide: bool) -> LaneOpcodes:
    v, shape, whole, _ = _SHAPES[wide]

    def binary(mnemonic: str, shape: str = shape, kind: str = "alu") -> Opcode:
        return row(f"{mnemonic} {{o0}}.{shape}, {{i0}}.{shape}, {{i1}}.{shape}", v, v, v, kind=kind)

    def shift(mnemonic: str) -> Opcode:
        return row(f"{mnemonic} {{o0}}.{shape}, {{i0}}.{shape}, #{{i1:n}}", v, v, R, kind="shift")

    return LaneOpcodes(
        binary("add"),
        binary("sub"),
        binary("and", whole),
        row(f"bit {{o0}}.{whole}, {{i1}}.{whole}, {{i2}}.{whole}", tied(v), v, v, v),
        shift("shl"),
        shift("ushr"),
        binary("ushl", kind="shift"),
        row(f"usra {{o0}}.{shape}, {{i1}}.{shape}, #{{i2:n}}", tied(v), v, v, R, kind="shift"),
    )


def _multiply(signed: bool, sign: int, by_lane: bool) -> Opcode:
    mnemonic = "us"[signed] + ("mull", "mlal", "mlsl")[sign]
    inputs: list[Operand] = [D, D, *[Q] * bool(sign), *[R] * by_lane]
    factor = f"s[{{i{len(inputs) - 1}:n}}]" if by_lane else "2s"
    syntax = f"{mnemonic} {{o0}}.2d, {{i0}}.2s, {{i1}}.{factor}"
    return row(syntax, tied(Q, 2) if sign else Q, *inputs, kind="multiply")


OPCODES = NeonOpcodes(
    by_width={wide: _lanes(wide) for wide in _SHAPES},
    multiply={
        (signed, sign, by_lane): _multiply(signed, sign, by_lane)
        for signed in (False, True)
        for sign in (-1, 0, 1)
        for by_lane in (False, True)
    },
    multiply_narrow=row("mul {o0}.2s, {i0}.2s, {i1}.2s", D, D, D, kind="multiply"),
    narrow=row("xtn {o0}.2s, {i0}.2d", D, Q),
    shift_narrow=row("shrn {o0}.2s, {i0}.2d, #{i1:n}", D, Q, R, kind="shift"),
    widen=row("uxtl {o0}.2d, {i0}.2s", Q, D, kind="shift"),
    add_widened=row("uaddw {o0}.2d, {i0}.2d, {i1}.2s", Q, Q, D),
    duplicate=Opcode("dup {o0}.2s, {i0:w}", (D,), (R,), "to vector"),
    nonzero=row("cmtst {o0}.2s, {i0}.2s, {i0}.2s", D, D),
    stores=VECTOR_STORE,
)
_FROM_WORD = Opcode("fmov {o0:d}, {i0}", (D,), (R,), "to vector")
_DUPLICATE_WORD = Opcode("dup {o0}.2d, {i0}", (Q,), (R,), "to vector")
_INSERT_WORD = Opcode("ins {o0}.d[1], {i1}", (tied(Q),), (Q, R), "to vector")
_SMALL = row("movi {o0}.2s, #{i0:n}", D, R)
_ZEROS = row("movi {o0}.2d, #0", Q)


def _shuffles(wide: bool) -> dict[tuple[int, int], Opcode]:
    """By the lane that each of the two inputs gives."""
    v, shape, whole, lane = _SHAPES[wide]
    three = f"{{o0}}.{shape}, {{i0}}.{shape}, {{i1}}.{shape}"
    return {
        (0, 0): row(f"zip1 {three}", v, v, v),
        (1, 1): row(f"zip2 {three}", v, v, v),
        (1, 0): row(f"ext {{o0}}.{whole}, {{i0}}.{whole}, {{i1}}.{whole}, #{4 << wide}", v, v, v),
        (0, 1): row(f"ins {{o0}}.{lane}[1], {{i1}}.{lane}[1]", tied(v), v, v),
    }


_SHUFFLES = {wide: _shuffles(wide) for wide in _SHAPES}


class AArch64Neon(NeonSelector):
    opcodes = OPCODES

    def build_constant(self, values: tuple[int, ...], form: Form) -> Value:
        low, high, word = values[0], values[-1], self.scalar.value
        if low == high == 0 and form.wide:
            return self.one(_ZEROS)
        if not form.wide:
            if low == high < 256:
                return self.one(_SMALL, low)
            return self.one(_FROM_WORD, word(low | high << 32))
        if low == high:
            return self.one(_DUPLICATE_WORD, word(low))
        if max(values) < 1 << 32:
            return self.one(OPCODES.widen, self.constant(values, NARROW))
        return self.one(_INSERT_WORD, self.one(_DUPLICATE_WORD, word(low)), word(high))

    def shuffle(self, first: tuple[Value, int], second: tuple[Value, int], form: Form) -> Value:
        return self.one(_SHUFFLES[form.wide][first[1], second[1]], first[0], second[0])
