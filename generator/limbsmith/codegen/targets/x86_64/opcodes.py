"""The x86-64 instruction table, in Intel's operand order. `:d`, `:w` and `:b` narrow a register."""

from __future__ import annotations

from ...code import Opcode, Operand

R = Operand()
RM = Operand(memory=True)
TIED = Operand(tied=0)
RAX = Operand(registers=("rax",))
RDX = Operand(registers=("rdx",))
FLAGS = "COZ"


def _binary(
    mnemonic: str,
    *,
    unit: str = "alu",
    reads: str = "",
    writes: str = FLAGS,
    commutes: bool = True,
    untied: Opcode | None = None,
    feature: str = "",
) -> Opcode:
    """The second input is a register, memory or an immediate."""
    syntax, pair = mnemonic + " {o0}, {i1}", (0, 1) if commutes else None
    return Opcode(syntax, (TIED,), (R, RM), unit, reads, writes, pair, untied, feature)


MOVE = Opcode("mov {o0}, {i0}", (R,), (R,), "move")
MOVE_32 = Opcode("mov {o0:d}, {i0:d}", (R,), (R,))
MOVE_64 = Opcode("movabs {o0}, {i0}", (R,), (R,))
MOVE_SIGNED = Opcode("mov {o0}, {i0}", (R,), (R,))
LOAD = {
    8: Opcode("mov {o0}, {i0}", (R,), (RM,), "load"),
    4: Opcode("mov {o0:d}, {i0}", (R,), (RM,), "load"),
    2: Opcode("movzx {o0:d}, {i0}", (R,), (RM,), "load"),
    1: Opcode("movzx {o0:d}, {i0}", (R,), (RM,), "load"),
}
STORE = {
    size: Opcode(f"mov {{i0}}, {{i1:{width}}}", (), (RM, R), "store")
    for size, width in ((8, ""), (4, "d"), (2, "w"), (1, "b"))
}
SWAP_BYTES = {8: Opcode("bswap {o0}", (TIED,), (R,)), 4: Opcode("bswap {o0:d}", (TIED,), (R,))}
RESULT = Opcode("", (), (RAX,))

LEA = Opcode("lea {o0}, [{i0}+{i1}]", (R,), (R, R))
LEA_SCALED = Opcode("lea {o0}, [{i0}+{i1}*{i2}]", (R,), (R, R, R), "lea")
ADD = _binary("add")
ADD_FLAGLESS = _binary("add", untied=LEA)
ADC = _binary("adc", unit="carry", reads="C")
SUB = _binary("sub", commutes=False)
SBB = _binary("sbb", unit="carry", reads="C", commutes=False)
NEG = Opcode("neg {o0}", (TIED,), (R,), writes=FLAGS)
BITWISE = {name: _binary(name) for name in ("and", "or", "xor")}
SHL, SHR, SAR = (_binary(name, unit="shift", commutes=False) for name in ("shl", "shr", "sar"))
TEST = Opcode("test {i0}, {i0}", (), (R,), writes=FLAGS)
TEST_BITS = Opcode("test {i0:b}, {i1}", (), (R, R), writes=FLAGS)
CMOVNZ = _binary("cmovne", unit="carry", reads="Z", writes="", commutes=False)

IMUL = _binary("imul", unit="multiply")
IMUL_CONSTANT = Opcode("imul {o0}, {i0}, {i1}", (R,), (RM, R), "multiply", writes=FLAGS)
MUL_WIDE, IMUL_WIDE = (
    Opcode(name + " {i1}", (RAX, RDX), (RAX, RM), "wide multiply", writes=FLAGS, commutes=(0, 1))
    for name in ("mul", "imul")
)

MULX = Opcode(
    "mulx {o1}, {o0}, {i1}", (R, R), (RDX, RM), "wide multiply", commutes=(0, 1), feature="bmi2"
)
BZHI = Opcode("bzhi {o0}, {i0}, {i1}", (R,), (RM, R), "shift", writes=FLAGS, feature="bmi2")
CLEAR_FLAGS = Opcode("xor {o0:d}, {o0:d}", (R,), (), "move", writes=FLAGS)
ADCX = _binary("adcx", unit="carry", reads="C", writes="C", feature="adx")
ADOX = _binary("adox", unit="carry", reads="O", writes="O", feature="adx")
