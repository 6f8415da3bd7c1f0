"""Rings in NEON registers, as far as both Arm instruction sets agree."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import ClassVar

from ....ir.cyclic.circuit import Do
from ...allocation import allocate
from ...code import VECTOR, Function, Instruction, Operand, Value
from ...cyclic.unit import Half, RingUnit
from ...scheduling import scheduled
from .carryless import NeonUnit
from .compiler import ArmCompiler
from .control import ArmControl
from .cores import CORTEX_A53

_TIED = Operand(VECTOR, tied=0)
_BITWISE = {Do.ADD: "xor", Do.AND: "and", Do.OR: "or"}
_OF_CELLS = {Do.ADD: "add", Do.SUBTRACT: "sub", Do.TIMES: "mul"}
_ACCUMULATING = {Do.ADD: "mla", Do.SUBTRACT: "mls"}


class NeonRing(RingUnit):
    control: ClassVar[type[ArmControl]]
    polynomials: ClassVar[type[NeonUnit]]
    of_cells: ClassVar[str]  # the syntax, given a mnemonic and the numbers of two inputs
    cell_shifts: ClassVar[tuple[str, str]]  # downwards, and upwards

    @cached_property
    def neon(self) -> NeonUnit:
        return self.polynomials(self.selector)

    def place(self, code: list[Instruction]) -> Function:
        """Windows start at any byte, so the far pointer is in constant use."""
        compiler = self.compiler
        assert isinstance(compiler, ArmCompiler)
        function = allocate(code, self.selector, compiler.register_files(code, far=True)[0])
        ordered, depth = scheduled(function.code, CORTEX_A53), compiler.stack_depth(function)
        return replace(function, code=self.control(compiler.backend).within_reach(ordered, depth))

    def constant(self, bits: int) -> Value:
        return self.neon.constant(bits)

    def binary(self, do: Do, left: Value, right: Value) -> Value:
        if self.path.is_binary or do not in _OF_CELLS:
            return self.neon.bitwise(_BITWISE[do], left, right)
        unit = "vector multiply" if do is Do.TIMES else "vector alu"
        return self.neon.one(self.of_cells % (_OF_CELLS[do], 0, 1), unit, left, right)

    def fused(self, outer: Do, inner: Do, left: Value, *right: Value) -> Value | None:
        if inner is not Do.TIMES or outer not in _ACCUMULATING:
            return None
        syntax = self.of_cells % (_ACCUMULATING[outer], 1, 2)
        return self.neon.one(syntax, "vector multiply", left, *right, output=_TIED)

    def shift(self, value: Value, bits: int, *, of_cells: bool) -> Value:
        if not of_cells:
            return self.neon.shift(value, bits)
        return self.neon.one(self.cell_shifts[bits > 0], "vector shift", value, abs(bits))

    def carryless(self, left: Value, right: Value, *halves: int) -> Value:
        return self.neon.product((left, halves[0]), (right, halves[1]))

    def pair(self, low: Half, high: Half) -> Value:
        return self.neon.pair(low, high)
