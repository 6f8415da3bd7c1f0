"""The x86-64 back ends for polynomials over GF(2) alone."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from ....ir.contract import Contract
from ....ir.node import Program
from ...allocation import allocate
from ...backend import Backend, Kernel
from ...code import Function, Instruction
from ...compiler import Compiler
from ...polynomials import Carryless
from ...selector import Selector
from .carryless import SseUnit
from .carryless512 import WIDENING, QuadRegisters, QuadUnit
from .cores import ZEN4
from .printing import print_function
from .registers import VectorRegisters
from .selection import X86Selector


class SseCompiler(Compiler):
    def __init__(self, name: str, summary: str, *features: str) -> None:
        kinds = ("binary", "cyclic") if features else ("binary",)
        super().__init__(Backend(name, "x86_64", summary, kinds, 64, features), (ZEN4,))
        self._avx = "avx" in features
        self.carryless = Carryless(
            partial(SseUnit, avx=self._avx),
            multiplier="pclmulqdq" in features,
            paired="vpclmulqdq" in features,
            combs=not features,
            product_cost=6 if features else 200,
            product_instructions=1,
        )

    def selector(self, contract: Contract) -> Selector:
        return X86Selector(len(contract.arguments))

    def place(self, code: list[Instruction], selector: Selector) -> Function:
        wide = any(":y" in instruction.opcode.syntax for instruction in code)
        registers = VectorRegisters(32 if wide else 16, "vex" if self._avx else "sse")
        return allocate(code, selector, registers)

    def print(self, program: Program, function: Function) -> Kernel:
        return print_function(program.contract, function)


class QuadCompiler(SseCompiler):
    def __init__(self, name: str, summary: str, *features: str) -> None:
        super().__init__(name, summary, *features)
        self.carryless = replace(self.carryless, vector=QuadUnit, paired=False, quads=True)

    def place(self, code: list[Instruction], selector: Selector) -> Function:
        if any(instruction.opcode in WIDENING for instruction in code):
            return allocate(code, selector, QuadRegisters())
        return super().place(code, selector)


COMPILERS = (
    QuadCompiler(
        "vpclmul512",
        "x86-64 with 512-bit VPCLMULQDQ",
        "pclmulqdq",
        "avx",
        "vpclmulqdq",
        "avx512f",
        "avx512vl",
    ),
    SseCompiler(
        "vpclmul", "x86-64 with 256-bit VPCLMULQDQ", "pclmulqdq", "avx", "avx2", "vpclmulqdq"
    ),
    SseCompiler("pclmul_avx", "x86-64 with PCLMULQDQ in AVX's encoding", "pclmulqdq", "avx"),
    SseCompiler("pclmul", "x86-64 with PCLMULQDQ", "pclmulqdq"),
    SseCompiler("sse2", "baseline x86-64, with the combs in SSE2 registers"),
)
