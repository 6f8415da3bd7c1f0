"""The AArch64 back ends."""

from __future__ import annotations

from ....ir.contract import Contract
from ....ir.node import Program
from ....ir.vectors import VectorUnit
from ...backend import Backend, Kernel
from ...code import Function, Instruction, Placed
from ...pairing import paired
from ...polynomials import Carryless
from ...registers import Registers
from ...selector import Selector
from ..arm.compiler import ArmCompiler
from ..arm.cores import CORTEX_A53, CORTEX_A72, NEOVERSE_N1, NEOVERSE_V2
from . import addressing, printing
from .carryless import ByteUnit, PmullUnit
from .neon import AArch64Neon
from .registers import AArch64Registers
from .selection import AArch64Selector


class AArch64Compiler(ArmCompiler):
    lanes = AArch64Neon
    varying_multipliers = ("multiply", "high multiply")
    stack_depth = staticmethod(printing.stack_depth)
    reaches = staticmethod(addressing.reaches)
    through_pointer = staticmethod(addressing.through_pointer)

    def selector(self, contract: Contract) -> Selector:
        return AArch64Selector(len(contract.arguments))

    def register_files(self, code: list[Instruction], *, far: bool) -> list[Registers]:
        return [AArch64Registers(far=far)]

    def merged(self, code: list[Placed]) -> list[Placed]:
        return paired(code, addressing.merge)

    def print(self, program: Program, function: Function) -> Kernel:
        return printing.print_function(program.contract, function)


COMPILERS = (
    AArch64Compiler(
        Backend(
            "pmull", "aarch64", "AArch64 with PMULL", ("binary", "cyclic"), 64, ("asimd", "pmull")
        ),
        (NEOVERSE_N1, NEOVERSE_V2),
        Carryless(PmullUnit, combs=False, product_cost=2, product_instructions=1),
    ),
    AArch64Compiler(
        Backend(
            "pmull8", "aarch64", "AArch64 with 8-bit PMULL", ("binary", "cyclic"), 64, ("asimd",)
        ),
        (CORTEX_A53, CORTEX_A72),
        Carryless(ByteUnit, product_cost=36, product_instructions=36),
    ),
    AArch64Compiler(
        Backend(
            "asimd", "aarch64", "AArch64 with NEON on 16-bit lanes", ("cyclic",), 64, ("asimd",)
        ),
        (NEOVERSE_N1,),
    ),
    # Cores from Armv8.4 on, which brought `flagm`, multiply faster in general registers.
    AArch64Compiler(
        Backend(
            "a64_neon",
            "aarch64",
            "AArch64 with NEON",
            ("prime",),
            32,
            ("asimd",),
            VectorUnit(32, 2),
            unless=("flagm",),
        ),
        (NEOVERSE_N1,),
    ),
    AArch64Compiler(
        Backend(
            "a64", "aarch64", "baseline AArch64", ("prime", "integer", "binary"), 64, is_scalar=True
        ),
        (NEOVERSE_N1, NEOVERSE_V2),
    ),
    AArch64Compiler(
        Backend(
            "a64_neonx2",
            "aarch64",
            "two elements at once with NEON",
            ("prime",),
            32,
            ("asimd",),
            VectorUnit(32, 2, batch=True),
            unless=("flagm",),
        ),
        (NEOVERSE_N1,),
    ),
)
