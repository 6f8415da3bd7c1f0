"""The 32-bit Arm back ends."""

from __future__ import annotations

from ....ir.contract import Contract
from ....ir.node import Program
from ....ir.vectors import VectorUnit
from ...backend import Backend, Kernel
from ...code import HALF_VECTOR, VECTOR, Function, Instruction
from ...polynomials import Carryless
from ...registers import Registers
from ...selector import Selector
from ..arm.compiler import ArmCompiler
from ..arm.cores import CORTEX_A7, CORTEX_A53, CORTEX_A72
from . import addressing, printing
from .carryless import VmullUnit
from .neon import Armv7Neon
from .registers import Armv7Registers
from .selection import Armv7Selector

# The numbers of whole Q registers to try, in code that also has values in D registers. Each
# leaves d0 to d15, which alone can give one lane to a multiply.
_QUADS = (4, 8)


class Armv7Compiler(ArmCompiler):
    lanes = Armv7Neon
    stack_depth = staticmethod(printing.stack_depth)
    reaches = staticmethod(addressing.reaches)
    through_pointer = staticmethod(addressing.through_pointer)

    def selector(self, contract: Contract) -> Selector:
        return Armv7Selector(len(contract.arguments))

    def register_files(self, code: list[Instruction], *, far: bool) -> list[Registers]:
        banks = {x.bank for each in code for x in (*each.opcode.inputs, *each.opcode.outputs)}
        quads = (16,) if HALF_VECTOR not in banks else _QUADS if VECTOR in banks else (0,)
        return [Armv7Registers(far=far, quads=count) for count in quads]

    def print(self, program: Program, function: Function) -> Kernel:
        return printing.print_function(program.contract, function)


COMPILERS = (
    Armv7Compiler(
        Backend(
            "vmull", "armv7", "ARMv7 with NEON's VMULL.P8", ("binary", "cyclic"), 32, ("neon",)
        ),
        (CORTEX_A7, CORTEX_A72),
        Carryless(VmullUnit, product_cost=36, product_instructions=37),
    ),
    Armv7Compiler(
        Backend(
            "neon",
            "armv7",
            "ARMv7 with NEON",
            ("prime", "cyclic"),
            32,
            ("neon",),
            VectorUnit(32, 2),
        ),
        (CORTEX_A53, CORTEX_A72),
    ),
    Armv7Compiler(
        Backend(
            "armv6",
            "armv7",
            "32-bit Arm without NEON, from ARMv6 on",
            ("prime", "integer", "binary", "cyclic"),
            32,
            is_scalar=True,
        ),
        (CORTEX_A7, CORTEX_A72),
    ),
    Armv7Compiler(
        Backend(
            "neonx2",
            "armv7",
            "two elements at once with NEON",
            ("prime",),
            32,
            ("neon",),
            VectorUnit(32, 2, batch=True),
        ),
        (CORTEX_A53, CORTEX_A72),
    ),
)
