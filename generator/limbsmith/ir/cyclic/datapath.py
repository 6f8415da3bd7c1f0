"""What one back end's registers offer to a ring. Lengths are in coefficients, unless they say."""

from __future__ import annotations

from dataclasses import dataclass

PIECE_BITS = 128  # the part of a vector that shuffles and carry-less products stay within


@dataclass(frozen=True)
class Datapath:
    cell: int  # the bits that a coefficient is kept in: 1 or 16
    bits: int  # that a register works on
    leaf_instructions: int  # the most that a leaf may have
    rate: float  # instructions a cycle
    multiply_cycles: float  # from one multiply to the next
    multiply_instructions: int = 1
    pairs_halves: bool = False  # whether a product's two words must be in the same half
    in_rows: bool = False  # whether a leaf's lanes hold the rows of one product

    @property
    def is_binary(self) -> bool:
        return self.cell == 1

    @property
    def is_vector(self) -> bool:
        return self.bits >= PIECE_BITS

    @property
    def width(self) -> int:
        return self.bits // self.cell

    @property
    def word(self) -> int:
        """What shifts stay within, and the least that is loaded or stored."""
        return min(self.bits, 64) // self.cell

    @property
    def grain(self) -> int:
        """Loads and stores start at a multiple of this."""
        return -(-8 // self.cell) if self.is_vector else self.word

    @property
    def digit(self) -> int:
        """What one multiply takes of each operand."""
        return self.word if self.is_binary else 1

    @property
    def lanes(self) -> int:
        """The products that a leaf does at once."""
        if self.in_rows or not self.is_vector:
            return 1
        return self.bits // (PIECE_BITS if self.is_binary else self.cell)

    def registers(self, digits: int) -> int:
        """That so many rows of a leaf take."""
        return -(-digits // self.width) if self.in_rows else digits

    def bytes(self, length: int) -> int:
        assert length * self.cell % 8 == 0
        return length * self.cell // 8


def rounded(length: int, step: int) -> int:
    """Upwards."""
    return -(-length // step) * step
