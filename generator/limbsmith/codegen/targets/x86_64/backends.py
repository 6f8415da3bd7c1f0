"""The x86-64 back ends."""

from __future__ import annotations

from ....ir.contract import Contract
from ....ir.node import Program
from ....ir.vectors import VectorUnit
from ...allocation import allocate
from ...backend import Backend, Kernel
from ...code import VECTOR, Function, Instruction
from ...compiler import Compiler
from ...moves import Move
from ...selector import Selector
from . import binary
from .avx import AvxSelector
from .avx512 import DigitSelector
from .cores import ZEN4
from .pairs import PairSelector
from .permutations import PermutingSelector
from .printing import print_function
from .registers import VectorRegisters, X86Registers
from .selection import AdxSelector, X86Selector

_IFMA = ("avx512f", "avx512vl", "avx512bw", "avx512ifma")
_IFMA_INTERLEAVING = Move("i", 26, 96)


class X86Compiler(Compiler):
    return_address = 8
    varying_multipliers = ("vector multiply", "fused multiply")

    def selector(self, contract: Contract) -> Selector:
        return (AdxSelector if "adx" in self.backend.features else X86Selector)(
            len(contract.arguments)
        )

    def place(self, code: list[Instruction], selector: Selector) -> Function:
        # These cores reorder for themselves, and the order that lowering gives spills least.
        return allocate(code, selector, X86Registers())

    def interleaving(self, code: list[Instruction]) -> Move | None:
        # Each IFMA waits four cycles for the last. Other sums are chains of one-cycle additions.
        is_chained = any(each.opcode.unit == "fused multiply" for each in code)
        return _IFMA_INTERLEAVING if is_chained else None

    def print(self, program: Program, function: Function) -> Kernel:
        return print_function(program.contract, function)


class AvxCompiler(X86Compiler):
    lanes = AvxSelector

    def place(self, code: list[Instruction], selector: Selector) -> Function:
        unit = self.backend.unit
        assert unit is not None
        registers = VectorRegisters(8 * unit.lanes, "evex" if unit.splits_products else "vex")
        return allocate(code, selector, registers)


class PermutingCompiler(AvxCompiler):
    lanes = PermutingSelector


class PairCompiler(AvxCompiler):
    lanes = PairSelector


class DigitCompiler(X86Compiler):
    """Scalar code, which calls routines in 512-bit registers for its long products.

    It leaves ADX alone: hardly any scalar product is left, and Bochs could not test it.
    """

    lanes = DigitSelector
    digits = VectorUnit(52, 8)

    def place(self, code: list[Instruction], selector: Selector) -> Function:
        if any(value.bank == VECTOR for each in code for value in each.outputs):
            return allocate(code, selector, VectorRegisters(64, "evex"))
        return super().place(code, selector)


COMPILERS = (
    *binary.COMPILERS,
    DigitCompiler(
        Backend(
            "ifma512",
            "x86_64",
            "x86-64 with AVX-512 IFMA, for long numbers",
            ("prime", "integer"),
            64,
            _IFMA,
        ),
        (ZEN4,),
    ),
    AvxCompiler(
        Backend(
            "ifma", "x86_64", "x86-64 with AVX-512 IFMA", ("prime",), 64, _IFMA, VectorUnit(52, 4)
        ),
        (ZEN4,),
    ),
    X86Compiler(
        Backend(
            "avx512", "x86_64", "x86-64 with AVX-512 on 16-bit lanes", ("cyclic",), 64, _IFMA[:3]
        ),
        (ZEN4,),
    ),
    AvxCompiler(
        Backend(
            "avx2",
            "x86_64",
            "x86-64 with AVX2",
            ("prime", "cyclic"),
            32,
            ("avx2",),
            VectorUnit(32, 4),
        ),
        (ZEN4,),
    ),
    X86Compiler(
        Backend(
            "adx",
            "x86_64",
            "x86-64 with BMI2 and ADX",
            ("prime", "integer"),
            64,
            ("bmi2", "adx"),
            is_scalar=True,
        ),
        (ZEN4,),
    ),
    X86Compiler(
        Backend(
            "x64",
            "x86_64",
            "baseline x86-64",
            ("prime", "integer", "binary", "cyclic"),
            64,
            is_scalar=True,
        ),
        (ZEN4,),
    ),
    PermutingCompiler(
        Backend(
            "ifmax8",
            "x86_64",
            "eight elements at once with AVX-512 IFMA",
            ("prime",),
            64,
            _IFMA,
            VectorUnit(52, 8, batch=True),
        ),
        (ZEN4,),
    ),
    PairCompiler(
        Backend(
            "ifma2x4",
            "x86_64",
            "four elements at once with AVX-512 IFMA, each in 128 bits",
            ("prime",),
            64,
            _IFMA,
            VectorUnit(52, 8, batch=True, paired=True),
            is_optional=True,
        ),
        (ZEN4,),
    ),
    AvxCompiler(
        Backend(
            "ifmax4",
            "x86_64",
            "four elements at once with AVX-512 IFMA",
            ("prime",),
            64,
            _IFMA,
            VectorUnit(52, 4, batch=True),
            is_optional=True,
        ),
        (ZEN4,),
    ),
    AvxCompiler(
        Backend(
            "avx2x4",
            "x86_64",
            "four elements at once with AVX2",
            ("prime",),
            64,
            ("avx2",),
            VectorUnit(32, 4, batch=True),
        ),
        (ZEN4,),
    ),
)
