"""The AArch64 table for general registers. The constant 0 is the zero register; `:w` narrows a
register, and `:n` is a bare number."""

from __future__ import annotations

from ...code import Opcode, Operand

R = Operand()
TIED = Operand(tied=0)
MEMORY = Operand(memory=True)


def _binary(mnemonic: str, unit: str = "alu") -> Opcode:
    return Opcode(mnemonic + " {o0}, {i0}, {i1}", (R,), (R, R), unit)


def _ternary(mnemonic: str, unit: str) -> Opcode:
    return Opcode(mnemonic + " {o0}, {i0}, {i1}, {i2}", (R,), (R, R, R), unit)


MOVE = Opcode("mov {o0}, {i0}", (R,), (R,), "move")
MOVE_32 = Opcode("mov {o0:w}, {i0:w}", (R,), (R,))
MOVE_ZEROS = Opcode("movz {o0}, #{i0:n}, lsl #{i1:n}", (R,), (R, R))
MOVE_ONES = Opcode("movn {o0}, #{i0:n}, lsl #{i1:n}", (R,), (R, R))
MOVE_KEEP = Opcode("movk {o0}, #{i1:n}, lsl #{i2:n}", (TIED,), (R, R, R))
_SIZES = ((8, "", ""), (4, "", "w"), (2, "h", "w"), (1, "b", "w"))
LOAD = {
    size: Opcode(f"ldr{suffix} {{o0:{width}}}, {{i0}}", (R,), (MEMORY,), "load")
    for size, suffix, width in _SIZES
}
STORE = {
    size: Opcode(f"str{suffix} {{i1:{width}}}, {{i0}}", (), (MEMORY, R), "store")
    for size, suffix, width in _SIZES
}
SWAP_BYTES = {8: Opcode("rev {o0}, {i0}", (R,), (R,)), 4: Opcode("rev {o0:w}, {i0:w}", (R,), (R,))}
RESULT = Opcode("", (), (Operand(registers=("x0",)),))

ADD_SHIFTED = Opcode("add {o0}, {i0}, {i1}, lsl #{i2:n}", (R,), (R, R, R))
ADD_OFFSET = Opcode("add {o0}, {i0}, #{i1:n}", (R,), (R, R))
ADD_PAGES = Opcode("add {o0}, {i0}, #{i1:n}, lsl #12", (R,), (R, R))
BITWISE = {"and": _binary("and"), "or": _binary("orr"), "xor": _binary("eor")}
OR_SHIFTED = Opcode("orr {o0}, {i0}, {i1}, lsl #{i2:n}", (R,), (R, R, R))
LSL, LSR, ASR = (_binary(name, "shift") for name in ("lsl", "lsr", "asr"))
EXTRACT = _ternary("extr", "extract")
TEST = Opcode("cmp {i0}, #0", (), (R,), "carry", writes="F")
TEST_BITS = Opcode("tst {i0}, {i1}", (), (R, R), "carry", writes="F")
SELECT = Opcode("csel {o0}, {i0}, {i1}, eq", (R,), (R, R), reads="F")

MUL = _binary("mul", "multiply")
MADD, MSUB = _ternary("madd", "multiply"), _ternary("msub", "multiply")
UMULH, SMULH = _binary("umulh", "high multiply"), _binary("smulh", "high multiply")
