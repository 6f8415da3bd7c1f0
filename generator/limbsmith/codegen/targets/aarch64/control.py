"""The instructions of procedures on AArch64."""

from __future__ import annotations

from ....ir.contract import Contract
from ....ir.procedures.statements import Lanes
from ...backend import Backend, Kernel
from ...code import HALF_VECTOR, VECTOR, Function, Memory, Opcode, Placed, Value, Verbatim
from ...procedures.control import Vectors
from ...reserved import usable
from ...selector import Selector
from ..arm.control import ArmControl, R, line
from . import addressing, printing
from . import opcodes as op
from .registers import FAR_POINTER, VECTOR_LOAD, VECTOR_STORE, AArch64Registers
from .selection import AArch64Selector

_NARROW_PRODUCT = Opcode("smull {o0}, {i0:w}, {i1:w}", (R,), (R, R), "short multiply")


class _Neon(Vectors):
    sizes = 16, 8
    holdable = (*range(4, 8), *range(16, 32))

    def name(self, number: int, size: int) -> str:
        return f"v{number}"

    def bank(self, size: int) -> str:
        return VECTOR if size == 16 else HALF_VECTOR

    def load(self, target: str, source: Memory) -> Placed:
        return Placed(VECTOR_LOAD[source.size], (target,), (source,))

    def store(self, target: Memory, source: str) -> Placed:
        return Placed(VECTOR_STORE[target.size], (), (target, source))

    def broadcast(self, number: int, source: str) -> list[Placed]:
        return [line("dup {o0}.4s, {i0:w}", f"v{number}", source)]

    def spread(self, number: int, bit: int) -> list[Placed]:
        raised = line("shl {o0}.4s, {i0}.4s, {i1}", "v0", f"v{number}", 31 - bit)
        return [raised, line("sshr {o0}.4s, {i0}.4s, {i1}", "v0", "v0", 31)]

    def lane_mask(self, source: str, lanes: Lanes) -> list[Placed]:
        raised = (line("shl {o0}.4s, {i0}.4s, {i1}", f"v{x}", "v2", 24 - 8 * x) for x in (0, 1))
        woven = line("trn1 {o0}.4s, {i0}.4s, {i1}.4s", "v0", "v0", "v1")
        spread = line("sshr {o0}.4s, {i0}.4s, {i1}", "v0", "v0", 31)
        return [*self.broadcast(2, source), *raised, woven, spread]

    def bitwise(
        self, operation: str, size: int, target: str, left: str, right: str | Memory
    ) -> list[Placed]:
        assert isinstance(right, str)
        syntax = operation.replace("xor", "eor") + " {o0}.Nb, {i0}.Nb, {i1}.Nb"
        return [line(syntax.replace("N", str(size)), target, left, right)]

    def blend(self, size: int, target: str, source: str | Memory) -> list[Placed]:
        assert isinstance(source, str)
        return self.bitwise("bit", size, target, source, "v0")


class AArch64Control(ArmControl):
    temporaries = "x0", "x1", "x2", "x3"
    scratch_homes = tuple(f"x{at}" for at in (*range(4, 8), *range(8, 17)))
    clobbered = (*temporaries, *scratch_homes, FAR_POINTER, "x30")
    wiped_bytes = "x9"
    timing_stack = 16 + 96  # in a host, the first call asks the system
    loads, stores, test = op.LOAD, op.STORE, op.TEST
    test_bits, select = op.TEST_BITS, op.SELECT
    far_pointer, conditional_branch = FAR_POINTER, "b."

    def __init__(self, backend: Backend) -> None:
        super().__init__(backend)
        self.isa = AArch64Registers(far=True)
        self.saved_homes = usable(f"x{at}" for at in range(19, 29))
        self.holdable = (*self.scratch_homes[1:], *self.saved_homes[4:])
        if not backend.is_scalar:
            self.vectors, self.vector_state = _Neon(), "_neon"

    def selector(self, arguments: int) -> Selector:
        return AArch64Selector(arguments)

    def narrow_product(self, selector: Selector, left: Value, right: Value) -> Value:
        return selector.one(_NARROW_PRODUCT, left, right)

    def choose(self, target: str, source: str) -> Placed:
        return Placed(op.SELECT, (target,), (target, source))

    def negate(self, register: str) -> Placed:
        return line("neg {o0}, {i0}", register, register)

    def address_of(self, constant: str) -> Verbatim:
        return Verbatim(2, f"limbsmith_address {{0}}, {constant}")

    def reaches(self, instruction: Placed, memory: Memory) -> bool:
        is_pair = instruction.opcode.syntax.startswith(("ldp", "stp"))
        is_scaled = is_pair or memory.offset % memory.size == 0
        return addressing.reaches(instruction, memory) if is_scaled else memory.offset < 256

    def depth(self, function: Function, arguments: int) -> int:
        return printing.stack_depth(function)

    def print(self, contract: Contract, function: Function, arguments: int) -> Kernel:
        return printing.print_function(contract, function)
