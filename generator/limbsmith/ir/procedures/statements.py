"""The statements of a procedure. A condition or an index is public, and a `bit` is a secret."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, TypeAlias

from ..contract import Contract
from .values import Buffer, Condition, Expression, Place, Variable, Word, parts

ROWS = 4  # that one `AddRows` takes


class Lanes(NamedTuple):
    """A place whose cells belong to so many lanes in turn. A word has a byte for each lane."""

    number: int
    size: int  # of a cell, in bytes

    @staticmethod
    def of(number: int, size: int) -> Lanes | None:
        return Lanes(number, size) if number > 1 else None

    def each(self, byte: int) -> int:
        return int.from_bytes(bytes([byte] * self.number), "little")


@dataclass(frozen=True)
class Assign:
    target: Variable
    value: Word


@dataclass(frozen=True)
class Accumulate:
    """Adds the product of two signed words to a double word."""

    low: Variable
    high: Variable
    left: Word
    right: Word


@dataclass(frozen=True)
class Store:
    target: Place
    value: Word


@dataclass(frozen=True)
class Call:
    """Words are passed and returned in 32 bits."""

    callee: Callee
    arguments: tuple[Place | Word, ...]
    result: Variable | None = None


@dataclass(frozen=True)
class Clear:
    target: Place


@dataclass(frozen=True)
class Copy:
    """The two places of this and the following statements never overlap."""

    target: Place
    source: Place


@dataclass(frozen=True)
class Move:
    """Copies if the bit is 1. With lanes, each goes by the top bit of its byte."""

    target: Place
    source: Place
    bit: Word
    lanes: Lanes | None = None


@dataclass(frozen=True)
class Swap:
    target: Place
    source: Place
    bit: Word


@dataclass(frozen=True)
class SwapHalves:
    """Of every 32 bytes, if the bit is 1."""

    target: Place
    bit: Word


@dataclass(frozen=True)
class AddRows:
    """XORs each row of the source into the target, if its bit of the selector is set."""

    target: Place
    source: Place
    selector: Word


@dataclass(frozen=True)
class Scan:
    """Reads every entry of a table, and copies the one at a secret index.

    A `grain` is the bytes of a number whose bound is on its whole value. It is moved in one piece.
    With lanes, each has an index of its own, below 128.
    """

    target: Place
    table: Place
    index: Word
    grain: int = 0
    lanes: Lanes | None = None


@dataclass(frozen=True)
class Leave:
    """The innermost loop."""

    condition: Condition


@dataclass(frozen=True)
class Counter:
    """Says that all turns of a loop can be proved at once, with the counter in this range."""

    variable: Variable
    low: int
    high: int


@dataclass(frozen=True)
class Loop:
    body: list[Statement]
    counter: Counter | None = None


@dataclass(frozen=True)
class When:
    condition: Condition
    body: list[Statement]
    otherwise: list[Statement] = field(default_factory=list)


@dataclass(frozen=True)
class Hot:
    """Its one call of this kernel is worth inlining, with its state in registers."""

    kernel: Callee
    body: list[Statement]


@dataclass(frozen=True)
class Hold:
    """The place is worth keeping in registers. Only statements on whole places touch it."""

    place: Place
    body: list[Statement]


@dataclass(frozen=True)
class NextItems:
    """Steps each array of an array call on to its next item, and counts one off."""


@dataclass(frozen=True)
class Remark:
    text: str


Bulk: TypeAlias = Clear | Copy | Move | Swap | SwapHalves | AddRows
Simple: TypeAlias = Assign | Accumulate | Store | Call | NextItems | Remark
Statement: TypeAlias = Simple | Bulk | Scan | Leave | Loop | When | Hot | Hold


@dataclass(frozen=True, eq=False)
class Leaf:
    """A function that is no procedure: a kernel, or one of a file's routines for the CPU."""

    symbol: str
    contract: Contract


@dataclass(eq=False)
class Procedure:
    """One with a contract is public, and no other calls it. The rest are local to their file."""

    symbol: str
    backend: str  # whose instructions it may use
    word: int  # the bits of its variables
    summary: str = ""
    parameters: list[Buffer | Variable] = field(default_factory=list)
    buffers: list[Buffer] = field(default_factory=list)
    variables: list[Variable] = field(default_factory=list)
    body: list[Statement] = field(default_factory=list)
    result: Word | None = None
    contract: Contract | None = None
    # The function whose contract gives the bounds of each parameter, with the arguments that
    # lie end to end behind it.
    bounds: tuple[Leaf, dict[Buffer | Variable, tuple[int, ...]]] | None = None
    count: Variable | None = None  # an array call's last parameter
    is_guarded: bool = False  # whether it fixes the core's timing, and wipes its stack even in C
    vector_bytes: int = 0  # if set, its long buffers are aligned to and wiped in such vectors

    @cached_property
    def callees(self) -> list[Callee]:
        return [*dict.fromkeys(x.callee for x in walk(self.body) if isinstance(x, Call))]

    @cached_property
    def constants(self) -> list[Buffer]:
        found = (x for each in walk(self.body) for x in operands(each) if isinstance(x, Place))
        return [*dict.fromkeys(x.buffer for x in found if x.buffer.kind == "constant")]

    @cached_property
    def written(self) -> set[Buffer]:
        return {place.buffer for each in walk(self.body) for place in outputs(each)}

    def reached(self) -> list[Callee]:
        """All that it calls, each after its own callees, and then itself."""
        inner = (x.reached() if isinstance(x, Procedure) else [x] for x in self.callees)
        return [*dict.fromkeys(x for each in inner for x in each), self]


Callee: TypeAlias = Leaf | Procedure


def walk(body: Sequence[Statement]) -> Iterator[Statement]:
    for statement in body:
        yield statement
        if isinstance(statement, Loop | When | Hot | Hold):
            yield from walk(statement.body)
        if isinstance(statement, When):
            yield from walk(statement.otherwise)


def operands(statement: Statement) -> Iterator[Expression | Place]:
    """The words that it reads and the places that it names, without those of a body."""
    match statement:
        case Assign(_, value):
            return parts(value)
        case Call(_, arguments):
            return parts(arguments)
    return parts(tuple(vars(statement).values()))


def outputs(statement: Statement) -> list[Place]:
    match statement:
        case Swap(target, source):
            return [target, source]
        case Store() | Clear() | Copy() | Move() | SwapHalves() | AddRows() | Scan():
            return [statement.target]
        case Call(callee, arguments):
            if isinstance(callee, Procedure):
                writes = [x in callee.written for x in callee.parameters]
            else:
                writes = [x.role != "in" for x in callee.contract.arguments]
            pairs = zip(arguments, writes, strict=True)
            return [x for x, is_written in pairs if is_written and isinstance(x, Place)]
    return []
