"""The x86-64 back ends that serve binary fields alone."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from ...contract import Contract
from ...dag.node import Program
from ...machine.allocation import allocate
from ...machine.code import Function, Instruction
from ...machine.polynomials import Carryless
from ...machine.selector import Selector
from ...machine.timing import Timing
from ...results import Backend, Kernel
from ..target import Compiler
from .carryless import SseUnit, VectorRegisters
from .cores import ZEN4
from .printing import print_function
from .selection import X86Selector

_VECTOR = ("vector", 1.0)
_CORE = replace(
    ZEN4,
    ports={**ZEN4.ports, "vector": 4, "shuffle": 2, "carryless": 1, "vector store": 1},
    units={
        **ZEN4.units,
        "vector": Timing(1, (_VECTOR,)),
        "shuffle": Timing(1, (("shuffle", 1), _VECTOR)),
        "transfer": Timing(3, (("shuffle", 1), _VECTOR)),
        "carryless": Timing(4, (("carryless", 2), ("vector", 2)), slots=4),
        "vector load": Timing(7, (("load", 1),)),
        "vector store": Timing(1, (("vector store", 1),)),
    },
)


class SseCompiler(Compiler):
    def __init__(self, name: str, summary: str, *features: str) -> None:
        super().__init__(Backend(name, "x86_64", summary, ("binary",), 64, features), (_CORE,))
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
        return allocate(code, selector.arguments, VectorRegisters(avx=self._avx, wide=wide))

    def print(self, program: Program, function: Function) -> Kernel:
        return print_function(program.contract, function)


COMPILERS = (
    SseCompiler(
        "vpclmul", "x86-64 with 256-bit VPCLMULQDQ", "pclmulqdq", "avx", "avx2", "vpclmulqdq"
    ),
    SseCompiler("pclmul_avx", "x86-64 with PCLMULQDQ in AVX's encoding", "pclmulqdq", "avx"),
    SseCompiler("pclmul", "x86-64 with PCLMULQDQ", "pclmulqdq"),
    SseCompiler("sse2", "baseline x86-64, with the combs in SSE2 registers"),
)
