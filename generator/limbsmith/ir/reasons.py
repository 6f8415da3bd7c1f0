"""Why a node is within bounds that its operands' do not give, and what a routine promises.

The tracer notes these as it goes, and a certificate spells them out for the checker.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from .node import Node


@dataclass(frozen=True)
class Equals:
    """factor * the node is this weighted sum of products."""

    factor: int
    terms: tuple[tuple[int, tuple[Node, ...]], ...]


@dataclass(frozen=True)
class Exact:
    """The node is a shift that drops only zeros."""


@dataclass(frozen=True)
class Folded:
    """The node is `source`, with 2^bits replaced by `factor`."""

    source: Node
    bits: int
    factor: int


@dataclass(frozen=True)
class Raised:
    """The node is `source`, plus `addend` if that is negative. `sign` is a shift of `source`."""

    source: Node
    sign: Node
    addend: int


@dataclass(frozen=True)
class Canonical:
    """The node is `source` less the modulus, unless that would be negative.

    `excess` is the carry out of `source` + c, for the modulus 2^k - c. It is a shift of that sum,
    or else of its top limb, and then `rest` is the sum's low k bits.
    """

    source: Node
    excess: Node
    modulus: int
    rest: Node | None = None


@dataclass(frozen=True)
class Estimated:
    """The node is Barrett's quotient of `dividend`, or else the remainder that it leaves."""

    dividend: Node
    divisor: int
    dropped: int  # the dividend's low bits, which the estimate ignores
    places: int  # the bits below the estimate's point
    estimate: Node
    is_remainder: bool


@dataclass(frozen=True)
class Reduced:
    """The node is a call that adds less than 2^bits times the modulus, and divides by 2^bits."""

    bits: int
    modulus: int


@dataclass(frozen=True)
class Given:
    """The node is the operand at this place in the API. Or else a routine promises its range."""

    operand: int | None = None


Reason = Equals | Exact | Folded | Raised | Canonical | Estimated | Reduced | Given


class Piece(NamedTuple):
    """Bits of a routine's argument. With a width of 0, all from `offset` up."""

    argument: int
    offset: int = 0
    width: int = 0


@dataclass(frozen=True)
class Promise:
    """A weighted sum of products of pieces lies within bounds, or is a multiple of a modulus."""

    terms: tuple[tuple[int, tuple[Piece, ...]], ...]
    bounds: tuple[int, int] | None = None
    modulus: int | None = None  # 0 says that it is zero
