"""What a kernel promises its caller. The manifest, the header and the comments all print this."""

from __future__ import annotations

from dataclasses import dataclass
from operator import mul
from typing import Literal, NamedTuple

Role = Literal["in", "out", "inout"]
ArgumentType = Literal["element", "bytes", "uint32", "word", "ignored", "point"]


class Extent(NamedTuple):
    """How much of a string there is: as many bytes as a public argument says."""

    argument: str
    size: int = 0  # if given, it is this long where that argument is not 0, and else whole


class Slot(NamedTuple):
    """One of several numbers in an array. In a batch, an index counts whole vectors."""

    start: int
    step: int  # from one limb to the next
    weights: tuple[int, ...]
    minimum: tuple[int, ...]
    maximum: tuple[int, ...]
    below: int | None = None

    @property
    def indices(self) -> range:
        return range(self.start, self.start + self.step * len(self.weights), self.step)

    @property
    def offsets(self) -> list[int]:
        return [weight.bit_length() - 1 for weight in self.weights]

    @property
    def low(self) -> int:
        return sum(map(mul, self.weights, self.minimum))

    @property
    def high(self) -> int:
        most: int = sum(map(mul, self.weights, self.maximum))
        return min(most, self.below - 1) if self.below else most


@dataclass(frozen=True)
class Argument:
    """An array passed by pointer, or a `uint32` or one `word` of an element passed by value."""

    name: str
    role: Role
    type: ArgumentType
    word: int
    words: int
    weights: tuple[int, ...]
    minimum: tuple[int, ...]
    maximum: tuple[int, ...]
    below: int | None = None
    operand: int | None = None  # in a host's function, the place that it has in the C API
    is_public: bool = False  # a `uint32` on which the time may depend
    extent: Extent | None = None
    slots: tuple[Slot, ...] = ()  # in a tower. Whatever lies between them is left alone.

    @property
    def slot_lanes(self) -> int:
        """How many numbers lie side by side in each slot."""
        return self.words // len(self.weights)

    def limbs_of(self, value: int) -> list[int]:
        """Of one lane, for a least residue."""
        limbs = [0] * len(self.weights)
        for at in sorted(range(len(limbs)), key=self.weights.__getitem__, reverse=True):
            limbs[at] = min(value // self.weights[at], self.maximum[at])
            value -= limbs[at] * self.weights[at]
        assert not value
        return limbs


@dataclass(frozen=True)
class Cost:
    """Word multiplications, single-word additions and double-word additions."""

    multiplications: int = 0
    additions: int = 0
    wide_additions: int = 0

    def __str__(self) -> str:
        return f"{self.multiplications}M + {self.additions}A + {self.wide_additions}Ad"


class Toeplitz(NamedTuple):
    """What a ring's leaf does in each slot, with lengths in coefficients.

    r[i] becomes `factor` times the sum of a[diagonal + i - j] * r[j].
    """

    slots: int
    rows: int
    columns: int
    vector_stride: int
    matrix_stride: int
    diagonal: int
    factor: int


@dataclass(frozen=True)
class Contract:
    op: str  # `mul`, `formula:NAME`, ...
    arguments: tuple[Argument, ...]
    returns_int: bool = False
    decomposition: str | None = None
    cost: Cost = Cost()
    constant_time: bool = True
    lanes: int = 1
    scale: int = 1
    carryless_multiplies: int = 0  # instructions that multiply 64-bit polynomials
    in_place: bool = True  # whether an output may be the same buffer as an input
    toeplitz: Toeplitz | None = None
    steps: tuple[str, ...] = ()  # what a tower's kernel computes, modulo the prime
