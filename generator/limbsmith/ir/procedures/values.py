"""What a procedure computes with: machine words, and places in arrays."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import prod
from typing import Literal, NamedTuple, TypeAlias

from ..contract import Extent

# `sar` shifts in the sign. `*32` multiplies the low 32 bits of each word, with their signs.
# `funnel` is the word that starts so many bits into two. `reverse` turns a word's bytes round.
# `select` gives its second operand if the first is 0, or else its third, in a fixed time.
Operator = Literal[
    "+", "-", "&", "|", "^", "<<", ">>", "sar", "*", "*32", "funnel", "reverse", "select"
]
Relation = Literal["==", "!=", "<", ">="]
_OPPOSITES: dict[Relation, Relation] = {"==": "!=", "!=": "==", "<": ">=", ">=": "<"}


class Expression:
    """An unsigned word, which wraps around. Only `>>` takes a variable: public, on 32 bits."""

    def __add__(self, other: Word) -> Expression:
        return self if other == 0 else Operation("+", (self, other))

    def __sub__(self, other: Word) -> Expression:
        return self if other == 0 else Operation("-", (self, other))

    def __rsub__(self, other: int) -> Expression:
        return Operation("-", (other, self))

    def __neg__(self) -> Expression:
        return 0 - self

    def __and__(self, other: Word) -> Expression:
        return Operation("&", (self, other))

    def __or__(self, other: Word) -> Expression:
        return self if other == 0 else Operation("|", (self, other))

    def __xor__(self, other: Word) -> Expression:
        return self if other == 0 else Operation("^", (self, other))

    def __lshift__(self, bits: int) -> Expression:
        return Operation("<<", (self, bits)) if bits else self

    def __rshift__(self, bits: Word) -> Expression:
        return self if bits == 0 else Operation(">>", (self, bits))

    def __mul__(self, factor: int) -> Expression:
        """By shifts and sums, which take a fixed time on every core."""
        top, *rest = (x for x in reversed(range(factor.bit_length())) if factor >> x & 1)
        return sum((self << place for place in rest), self << top)

    __radd__, __rand__, __ror__, __rxor__, __rmul__ = __add__, __and__, __or__, __xor__, __mul__

    def shifted_with_sign(self, bits: int) -> Expression:
        return Operation("sar", (self, bits))

    def selects(self, if_zero: Word, otherwise: Word) -> Expression:
        return Operation("select", (self, if_zero, otherwise))

    def equals(self, other: Word) -> Condition:
        return Condition("==", self, other)

    def differs(self, other: Word) -> Condition:
        return Condition("!=", self, other)

    def is_below(self, other: Word) -> Condition:
        return Condition("<", self, other)


Word: TypeAlias = Expression | int


@dataclass(frozen=True, eq=False)
class Variable(Expression):
    name: str
    is_public: bool = False  # a parameter that a public procedure may branch on


@dataclass(frozen=True)
class Operation(Expression):
    operator: Operator
    operands: tuple[Word, ...]


@dataclass(frozen=True)
class Load(Expression):
    """One word of an array, or up to a word's worth of bytes, the least significant first."""

    place: Place


@dataclass(frozen=True)
class Condition:
    relation: Relation
    left: Word
    right: Word

    def __invert__(self) -> Condition:
        return replace(self, relation=_OPPOSITES[self.relation])


class Shape(NamedTuple):
    unit: int  # the bytes of one cell
    counts: tuple[int, ...]  # outermost first

    @property
    def size(self) -> int:
        return self.unit * prod(self.counts)

    def times(self, *counts: int) -> Shape:
        return Shape(self.unit, (*counts, *self.counts))


def bytes_of(count: int) -> Shape:
    return Shape(1, (count,))


@dataclass(eq=False)
class Buffer:
    """`status` is a parameter that points to C's `int`. A local one may grow as it is used."""

    name: str
    shape: Shape
    kind: Literal["local", "parameter", "status", "constant"]
    data: bytes = b""  # of a constant, little-endian
    grain: int = 0  # the bytes of each number, in a constant whose values matter to a proof
    stride: int = 0  # in an array call, the bytes from one item to the next
    extent: Extent | None = None  # of a public procedure's parameter

    @property
    def whole(self) -> Place:
        return Place(self, self.shape)


@dataclass(frozen=True)
class Place:
    """Part of a buffer. It is indexed and sliced like a nested list, by public values."""

    buffer: Buffer
    shape: Shape
    offset: int = 0
    indices: tuple[tuple[Expression, int], ...] = ()  # each with its stride, in bytes

    @property
    def size(self) -> int:
        return self.shape.size

    def __len__(self) -> int:
        return self.shape.counts[0]

    def __iter__(self) -> Iterator[Place]:
        return (self[at] for at in range(len(self)))

    def __getitem__(self, index: Word | slice) -> Place:
        if isinstance(index, slice):
            start, stop, _ = index.indices(len(self))
            return self.run(start, stop - start)
        if isinstance(index, int):
            index = range(len(self))[index]
        return self.run(index, 1).shaped(*self.shape.counts[1:])

    def run(self, start: Word, count: int) -> Place:
        """So many items, from this one on."""
        item = Shape(self.shape.unit, self.shape.counts[1:])
        offset, indices = self.offset, self.indices
        if isinstance(start, int):
            offset += start * item.size
        else:
            indices += ((start, item.size),)
        return Place(self.buffer, item.times(count), offset, indices)

    def shaped(self, *counts: int) -> Place:
        return replace(self, shape=Shape(self.shape.unit, counts))

    @property
    def flat(self) -> Place:
        return self.shaped(prod(self.shape.counts))

    @property
    def value(self) -> Load:
        return Load(self)


def parts(item: object) -> Iterator[Expression | Place]:
    """Every expression and place within an operand, or a tuple of them."""
    if isinstance(item, Expression | Place):
        yield item
    match item:
        case Operation(_, inner) | Place(indices=inner) | (tuple() as inner):
            for each in inner:
                yield from parts(each)
        case Load(place):
            yield from parts(place)
        case Condition(_, left, right):
            yield from parts((left, right))
