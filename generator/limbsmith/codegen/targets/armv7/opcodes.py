"""The A32 table for general registers. Every row is in ARMv6. `:n` is a bare number."""

from __future__ import annotations

from dataclasses import replace
from functools import cache

from ...code import Opcode, Operand

R = Operand()
MEMORY = Operand(memory=True)


def _binary(mnemonic: str, unit: str = "alu") -> Opcode:
    return Opcode(mnemonic + " {o0}, {i0}, {i1}", (R,), (R, R), unit)


def _long(mnemonic: str, *, accumulates: bool) -> Opcode:
    outputs = (Operand(tied=2), Operand(tied=3)) if accumulates else (R, R)
    inputs = (R,) * (4 if accumulates else 2)
    return Opcode(mnemonic + " {o0}, {o1}, {i0}, {i1}", outputs, inputs, "long multiply")


@cache
def shifted(opcode: Opcode, shift: str) -> Opcode:
    """The opcode with its second input shifted by a third."""
    syntax = f"{opcode.syntax}, {shift} #{{i2:n}}"
    return replace(opcode, syntax=syntax, inputs=(R, R, R), unit="shifted")


@cache
def reversed_subtraction(opcode: Opcode) -> Opcode:
    syntax = opcode.syntax.replace("sub", "rsb").replace("sbc", "rsc")
    return replace(opcode, syntax=syntax)


MOVE = Opcode("mov {o0}, {i0}", (R,), (R,), "move")
MOVE_NOT = Opcode("mvn {o0}, {i0}", (R,), (R,))
_SIZES = ((4, ""), (2, "h"), (1, "b"))
LOAD = {size: Opcode(f"ldr{s} {{o0}}, {{i0}}", (R,), (MEMORY,), "load") for size, s in _SIZES}
STORE = {size: Opcode(f"str{s} {{i1}}, {{i0}}", (), (MEMORY, R), "store") for size, s in _SIZES}
SWAP_BYTES = Opcode("rev {o0}, {i0}", (R,), (R,))
RESULT = Opcode("", (), (Operand(registers=("r0",)),))

BITWISE = {"and": _binary("and"), "or": _binary("orr"), "xor": _binary("eor")}
CLEAR_BITS = _binary("bic")
SHIFT = {name: _binary(name, "shift") for name in ("lsl", "lsr", "asr")}
TEST = Opcode("cmp {i0}, #0", (), (R,), "carry", writes="F")
TEST_BITS = Opcode("tst {i0}, {i1}", (), (R, R), "carry", writes="F")
SELECT = Opcode("movne {o0}, {i1}", (Operand(tied=0),), (R, R), reads="F")

MUL = _binary("mul", "short multiply")
MLA = Opcode("mla {o0}, {i0}, {i1}, {i2}", (R,), (R, R, R), "short multiply")
UMULL, SMULL = (_long(name, accumulates=False) for name in ("umull", "smull"))
UMLAL, SMLAL, UMAAL = (_long(name, accumulates=True) for name in ("umlal", "smlal", "umaal"))
