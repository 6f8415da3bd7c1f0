"""What A32's loads and stores can reach."""

from __future__ import annotations

from ...code import Memory, Placed
from ..arm.selection import ADD
from .registers import FAR_POINTER, immediates


def reaches(instruction: Placed, memory: Memory) -> bool:
    if instruction.opcode.syntax.startswith(("vld1", "vst1")):
        return not memory.offset
    if "vector" in instruction.opcode.unit:
        return memory.offset + memory.size <= 1024
    return memory.offset < (256 if memory.size == 2 else 4096)


def through_pointer(base: str, memory: Memory) -> tuple[list[Placed], Memory]:
    """Brings a far address within reach."""
    near, additions = memory.offset % 256, []
    for part in immediates(memory.offset - near):
        additions.append(Placed(ADD.only, (FAR_POINTER,), (base, part)))
        base = FAR_POINTER
    return additions, memory._replace(base=FAR_POINTER, offset=near)
