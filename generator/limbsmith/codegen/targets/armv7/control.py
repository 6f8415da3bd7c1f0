"""The instructions of procedures on 32-bit Arm."""

from __future__ import annotations

from ....ir.contract import Contract
from ....ir.procedures.statements import Lanes
from ...backend import Backend, Kernel
from ...code import HALF_VECTOR, VECTOR, Function, Memory, Placed, Verbatim
from ...procedures.control import Vectors
from ...selector import Selector
from ..arm.control import ArmControl, line
from . import addressing, printing
from . import opcodes as op
from .registers import FAR_POINTER, VECTOR_LOAD, VECTOR_STORE, Armv7Registers
from .selection import Armv7Selector


class _Neon(Vectors):
    sizes = 16, 8
    holdable = tuple(range(8, 16))

    def name(self, number: int, size: int) -> str:
        return f"q{number}" if size == 16 else f"d{2 * number}"

    def bank(self, size: int) -> str:
        return VECTOR if size == 16 else HALF_VECTOR

    def load(self, target: str, source: Memory) -> Placed:
        return Placed(VECTOR_LOAD[source.size], (target,), (source,))

    def store(self, target: Memory, source: str) -> Placed:
        return Placed(VECTOR_STORE[target.size], (), (target, source))

    def broadcast(self, number: int, source: str) -> list[Placed]:
        return [line("vdup.32 {o0}, {i0}", f"q{number}", source)]

    def spread(self, number: int, bit: int) -> list[Placed]:
        raised = line("vshl.i32 {o0}, {i0}, {i1}", "q0", f"q{number}", 31 - bit)
        return [raised, line("vshr.s32 {o0}, {i0}, {i1}", "q0", "q0", 31)]

    def lane_mask(self, source: str, lanes: Lanes) -> list[Placed]:
        raised = (line("vshl.i32 {o0}, {i0}, {i1}", f"q{x}", "q2", 24 - 8 * x) for x in (0, 1))
        woven = line("vtrn.32 {o0}, {i0}", "q0", "q1")
        spread = line("vshr.s32 {o0}, {i0}, {i1}", "q0", "q0", 31)
        return [*self.broadcast(2, source), *raised, woven, spread]

    def bitwise(
        self, operation: str, size: int, target: str, left: str, right: str | Memory
    ) -> list[Placed]:
        assert isinstance(right, str)
        mnemonic = "v" + operation.replace("xor", "eor")
        return [line(mnemonic + " {o0}, {i0}, {i1}", target, left, right)]

    def blend(self, size: int, target: str, source: str | Memory) -> list[Placed]:
        assert isinstance(source, str)
        return self.bitwise("bit", size, target, source, self.name(0, size))


class Armv7Control(ArmControl):
    isa = Armv7Registers(far=True)
    temporaries = "r0", "r1", "r2", "r3"
    scratch_homes = ("lr",)
    saved_homes = tuple(f"r{at}" for at in range(4, 12))
    holdable = saved_homes[3:]
    clobbered = (*temporaries, FAR_POINTER, "lr")
    wiped_bytes = "r3"
    loads, stores, test = op.LOAD, op.STORE, op.TEST
    test_bits, select = op.TEST_BITS, op.SELECT
    far_pointer, conditional_branch = FAR_POINTER, "b"

    def __init__(self, backend: Backend) -> None:
        super().__init__(backend)
        if not backend.is_scalar:
            self.vectors, self.vector_state = _Neon(), "_neon"

    def selector(self, arguments: int) -> Selector:
        return Armv7Selector(arguments)

    def choose(self, target: str, source: str) -> Placed:
        return Placed(op.SELECT, (target,), (target, source))

    def negate(self, register: str) -> Placed:
        return line("rsb {o0}, {i0}, #0", register, register)

    def address_of(self, constant: str) -> Verbatim:
        return Verbatim(3, f"limbsmith_address {{0}}, {constant}")

    def reaches(self, instruction: Placed, memory: Memory) -> bool:
        return addressing.reaches(instruction, memory)

    def depth(self, function: Function, arguments: int) -> int:
        return printing.stack_depth(function)

    def print(self, contract: Contract, function: Function, arguments: int) -> Kernel:
        return printing.print_function(contract, function)
