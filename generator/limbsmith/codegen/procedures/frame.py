"""A procedure's frame. From the stack pointer up:

arguments that it passes on the stack
the operands of its inlined kernels
spills, and then the variables that have no register
its other buffers, the smallest first, so that most are within an instruction's reach
"""

from __future__ import annotations

from collections.abc import Iterable
from copy import copy

from ...ir.procedures.values import Buffer, Place


class Layout:
    def __init__(self, outgoing: int, alignment: int) -> None:
        self.end = outgoing
        self.offsets: dict[Buffer, int] = {}
        self.alignment = 16  # that any buffer has asked for
        self._widest = alignment

    def add(self, buffers: Iterable[Buffer]) -> None:
        for buffer in sorted(buffers, key=lambda each: each.shape.size):
            if buffer not in self.offsets:
                size = buffer.shape.size
                alignment = 16 if size % self._widest else self._widest
                self.alignment = max(self.alignment, alignment)
                self.offsets[buffer] = self.take(size, alignment if size >= 16 else 8)

    def extended(self, end: int) -> Layout:
        """A copy, in which all up to there is taken."""
        other = copy(self)
        other.end, other.offsets = end, dict(self.offsets)
        return other

    def take(self, size: int, alignment: int) -> int:
        start = -(-self.end // alignment) * alignment
        self.end = start + size
        return start

    def offset(self, place: Place) -> int:
        return self.offsets[place.buffer] + place.offset
