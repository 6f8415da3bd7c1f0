"""What the procedures of both Arm instruction sets have in common."""

from __future__ import annotations

from abc import abstractmethod
from typing import ClassVar

from ....ir.procedures.values import Relation
from ...code import CALLER_FRAME, Memory, Opcode, Operand, Placed, Value, Verbatim
from ...procedures.control import Control
from ...scheduling import memory_of
from ...selector import Selector, Word
from ..listing import aligned

R = Operand()
_COMPARE = Opcode("cmp {i0}, {i1}", (), (R, R), "carry", writes="F")
_SHIFT_BY = Opcode("lsr {o0}, {i0}, {i1}", (R,), (R, R), "shift")
_CONDITIONS: dict[Relation, str] = {"==": "eq", "!=": "ne", "<": "lo", ">=": "hs"}


def line(syntax: str, target: str, *sources: str | int) -> Placed:
    return Placed(Opcode(syntax, (), ()), (target,), sources)


class ArmControl(Control):
    far_pointer: ClassVar[str]
    conditional_branch: ClassVar[str]  # what the condition is appended to

    @abstractmethod
    def reaches(self, instruction: Placed, memory: Memory) -> bool: ...

    def compare(self, selector: Selector, left: Value, right: Word) -> None:
        if right == 0:
            selector.emit(self.test, left)
        else:
            is_short = isinstance(right, int) and right < 256
            selector.emit(_COMPARE, left, right if is_short else selector.value(right))

    def shift_by(self, selector: Selector, word: Value, bits: Value) -> Value:
        return selector.one(_SHIFT_BY, word, bits)

    def label(self, number: int) -> Verbatim:
        return Verbatim(0, f"{number}:")

    def branch(self, relation: Relation | None, number: int, *, is_ahead: bool) -> Verbatim:
        mnemonic = self.conditional_branch + _CONDITIONS[relation] if relation else "b"
        return Verbatim(1, aligned(mnemonic, f"{number}{'bf'[is_ahead]}"))

    def call(self, symbol: str, arguments: int, *, is_global: bool) -> Verbatim:
        return Verbatim(1, aligned("bl", f"LIMBSMITH_SYMBOL({symbol})" if is_global else symbol))

    def within_reach(self, code: list[Placed], depth: int) -> list[Placed]:
        return [x for instruction in code for x in self._reached(instruction, depth)]

    def _reached(self, instruction: Placed, depth: int) -> list[Placed]:
        memory = memory_of(instruction)
        if memory is None:
            return [instruction]
        near, setup = (
            memory._replace(offset=memory.offset + depth * (memory.area == CALLER_FRAME)),
            [],
        )
        if not self.reaches(instruction, near):
            setup = self.isa.pointer(self.far_pointer, near.base, near.offset)
            near = near._replace(base=self.far_pointer, offset=0)
        inputs = tuple(near if x is memory else x for x in instruction.inputs)
        return [*setup, instruction._replace(inputs=inputs)]
