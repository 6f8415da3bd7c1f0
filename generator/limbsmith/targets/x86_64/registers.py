"""The x86-64 registers, under the System V convention."""

from __future__ import annotations

from ...machine.code import GENERAL, VECTOR, Memory, Placed
from ...machine.registers import Registers
from . import opcodes

CALLEE_SAVED = ("rbx", "rbp", "r12", "r13", "r14", "r15")
_SCRATCH = ("r8", "r9", "r10", "r11", "rcx", "rax", "rdx", "rsi", "rdi")


def is_immediate(value: int) -> bool:
    """Whether a 64-bit word is a sign-extended 32-bit one."""
    return value < 1 << 31 or value >= (1 << 64) - (1 << 31)


def as_signed(value: int) -> int:
    return value - (value >> 63 << 64)


class X86Registers(Registers):
    callee_saved = frozenset(CALLEE_SAVED)
    argument_registers = ("rdi", "rsi", "rdx", "rcx", "r8", "r9")
    clean_preference = 6  # most instructions read memory for nothing

    def __init__(self) -> None:
        vectors = tuple(f"xmm{at}" for at in range(16))
        self.banks = {GENERAL: _SCRATCH + CALLEE_SAVED, VECTOR: vectors}
        self.slot_bytes = {GENERAL: 8, VECTOR: 16}

    def move(self, bank: str, target: str, source: str) -> Placed:
        return Placed(opcodes.MOVE, (target,), (source,))

    def load(self, bank: str, target: str, source: Memory) -> Placed:
        return Placed(opcodes.LOAD[8], (target,), (source,))

    def spill(self, bank: str, target: Memory, source: str) -> Placed:
        return Placed(opcodes.STORE[8], (), (target, source))

    def constant(self, target: str, value: int) -> list[Placed]:
        if value < 1 << 32:
            return [Placed(opcodes.MOVE_32, (target,), (value,))]
        if is_immediate(value):
            return [Placed(opcodes.MOVE_SIGNED, (target,), (as_signed(value),))]
        return [Placed(opcodes.MOVE_64, (target,), (value,))]
