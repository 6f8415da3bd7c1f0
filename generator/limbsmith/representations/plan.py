"""A plan: every choice that the generator makes for one back end, as a small value."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate
from typing import Any, Literal

from ..description.model import Decomposition
from ..ir.vectors import VectorUnit

# How far limbs may exceed their widths:
#   sums     outputs by a little, and inputs take the sum of two outputs
#   outputs  outputs by a little, and inputs no further
#   first    only the first limb, by a little
Headroom = Literal["sums", "outputs", "first"]

# Where the factor c of 2^k - c is applied. In unsaturated limbs: to the `operands`, to the upper
# columns' `sums`, or to those sums once `carried`. In saturated words the upper half is cut off
# at a boundary of `words`, perhaps with its `top_word` folded first, or at the modulus's `bits`.
# In lanes, any other modulus folds its `sums` too, or is reduced from below: a limb at a time after
# `montgomery`, by shifts of `uncarried` columns, or all at once by a `table` of constants.
Wrap = Literal[
    "operands", "sums", "carried", "words", "top_word", "bits", "montgomery", "uncarried", "table"
]

CarryOrder = Literal["serial", "top_first", "halves", "parallel"]


@dataclass(frozen=True)
class Layout:
    widths: tuple[int, ...]
    word: int

    @cached_property
    def offsets(self) -> tuple[int, ...]:
        return (0, *accumulate(self.widths[:-1]))

    @property
    def saturated(self) -> bool:
        return all(width == self.word for width in self.widths[:-1])

    def __len__(self) -> int:
        return len(self.widths)

    @staticmethod
    def of_width(bits: int, width: int, word: int) -> Layout:
        """Equal limbs, with the top one shorter."""
        count = -(-bits // width)
        return Layout((width,) * (count - 1) + (bits - width * (count - 1),), word)

    @staticmethod
    def mixed(bits: int, count: int, word: int) -> Layout:
        """Limb i starts at bit ceil(i * bits / count)."""
        starts = [-(-index * bits // count) for index in range(count + 1)]
        return Layout(tuple(starts[at + 1] - starts[at] for at in range(count)), word)


@dataclass(frozen=True)
class Method:
    decomposition: Decomposition
    wrap: Wrap
    carry: CarryOrder = "serial"
    shared_first: bool = False  # see `Program`


@dataclass(frozen=True)
class Plan:
    representation: str  # its name in the registry
    layout: Layout
    headroom: Headroom
    mul: Method
    sqr: Method
    unit: VectorUnit | None = field(default=None, kw_only=True)

    def method(self, op: str) -> Method:
        return self.sqr if op == "sqr" else self.mul

    def with_method(self, op: str, method: Method) -> Plan:
        return replace(self, sqr=method) if op == "sqr" else replace(self, mul=method)

    def varied(self, op: str, **changes: Any) -> Plan:
        """With some choices of one op's method changed."""
        return self.with_method(op, replace(self.method(op), **changes))
