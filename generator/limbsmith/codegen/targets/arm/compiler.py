"""Allocation, scheduling and addressing for a load-store instruction set."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import replace

from ...allocation import allocate
from ...calls import between_calls
from ...code import CALLER_FRAME, Function, Instruction, Memory, Placed
from ...compiler import Compiler
from ...registers import Registers
from ...scheduling import memory_of, scheduled
from ...selector import Selector
from .cores import CORTEX_A53


class ArmCompiler(Compiler):
    @abstractmethod
    def register_files(self, code: list[Instruction], *, far: bool) -> list[Registers]:
        """The ways to share out the registers. With `far`, one is kept for distant addresses."""

    @abstractmethod
    def stack_depth(self, function: Function) -> int: ...

    @abstractmethod
    def reaches(self, instruction: Placed, memory: Memory) -> bool: ...

    @abstractmethod
    def through_pointer(self, base: str, memory: Memory) -> tuple[list[Placed], Memory]:
        """Instructions that set the far pointer, and the address relative to it."""

    def merged(self, code: list[Placed]) -> list[Placed]:
        """The code with neighbouring loads and stores combined."""
        return code

    def place(self, code: list[Instruction], selector: Selector) -> Function:
        for far in (False, True):
            files = self.register_files(code, far=far)
            functions = (allocate(code, selector, file) for file in files)
            function = min(functions, key=lambda each: len(each.code))
            function = replace(function, code=between_calls(function.code, self.merged))
            if far or not self._needs_far_pointer(function):
                break
        # An order that suits the in-order cores costs the others nothing.
        ordered = between_calls(function.code, lambda x: scheduled(x, CORTEX_A53))
        return self._addressed(replace(function, code=ordered))

    def _needs_far_pointer(self, function: Function) -> bool:
        depth = self.stack_depth(function)
        return any(
            not self.reaches(instruction, _from_base(memory, depth))
            for instruction in function.code
            if (memory := memory_of(instruction))
        )

    def _addressed(self, function: Function) -> Function:
        """Fixes each offset."""
        depth = self.stack_depth(function)
        code: list[Placed] = []
        for instruction in function.code:
            memory = memory_of(instruction)
            placed = memory and _from_base(memory, depth)
            if placed and not self.reaches(instruction, placed):
                setup, near = self.through_pointer(placed.base or "sp", placed)
                placed = near._replace(skipped=placed.offset - near.offset)
                code += setup
            if placed and placed is not memory:
                inputs = tuple(placed if x is memory else x for x in instruction.inputs)
                instruction = instruction._replace(inputs=inputs)
            code.append(instruction)
        return replace(function, code=code)


def _from_base(memory: Memory, depth: int) -> Memory:
    """The caller's frame lies above the function's own `depth` bytes."""
    return memory._replace(offset=memory.offset + depth) if memory.area == CALLER_FRAME else memory
