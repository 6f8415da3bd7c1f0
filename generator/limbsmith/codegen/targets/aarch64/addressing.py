"""What AArch64's loads and stores can reach, alone and in pairs."""

from __future__ import annotations

from dataclasses import replace
from functools import cache

from ...code import CALLER_FRAME, Memory, Opcode, Placed
from ...scheduling import memory_of
from . import opcodes
from .registers import FAR_POINTER


def reaches(instruction: Placed, memory: Memory) -> bool:
    is_pair = instruction.opcode.syntax.startswith(("ldp", "stp"))
    return memory.offset < (32 if is_pair else 4096) * memory.size


def through_pointer(base: str, memory: Memory) -> tuple[list[Placed], Memory]:
    """Brings a far address within reach."""
    pages, offset = divmod(memory.offset, 4096)
    addition = Placed(opcodes.ADD_PAGES, (FAR_POINTER,), (base, pages))
    return [addition], memory._replace(base=FAR_POINTER, offset=offset)


def merge(lower: Placed, upper: Placed) -> Placed | None:
    memory, opcode = memory_of(lower), _pair(lower.opcode)
    assert memory is not None
    if opcode is None or memory.offset % memory.size or memory.offset >= 64 * memory.size:
        return None
    if memory.area == CALLER_FRAME:
        return None  # the offset of an argument on the stack is not known yet
    both = memory._replace(size=2 * memory.size)
    inputs = (both, *lower.inputs[1:], *upper.inputs[1:])
    return Placed(opcode, (*lower.outputs, *upper.outputs), inputs)


@cache
def _pair(single: Opcode) -> Opcode | None:
    mnemonic, register, _ = single.syntax.split(" ", 2)
    if mnemonic not in ("ldr", "str"):
        return None
    second = register.replace("o0", "o1").replace("i1", "i2")
    return replace(
        single,
        syntax=f"{mnemonic[:2]}p {register} {second} {{i0}}",
        outputs=single.outputs * 2,
        inputs=single.inputs + single.inputs[1:],
        unit="pair store" if single.is_store else "pair load",
    )
