"""Instructions, before and after they are given registers."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ..ir.node import Node, Routine
from .facts import Fact, Ghost

GENERAL = "general"
VECTOR = "vector"
HALF_VECTOR = "half vector"  # 64 bits of a NEON register

# The areas of memory that are not arguments. An argument's area is its index.
FRAME = -1
CALLER_FRAME = -2
# The start of the frame, where an address's base, if it has one, chooses a row at run time.
TABLE = -3
# The arguments that a procedure passes on the stack.
OUTGOING = -4
# The file's read-only data, where an address names its constant.
POOL = -5
# This and each below it is a buffer in the frame, until the frame is laid out.
FIRST_BUFFER = -6


@dataclass(frozen=True)
class Operand:
    """What an instruction allows in one position."""

    bank: str = GENERAL
    registers: tuple[str, ...] | None = None  # None allows the whole bank
    memory: bool = False
    tied: int | None = None  # an output that overwrites this input
    early: bool = False  # an output that is written before the inputs are read


class Verbatim(NamedTuple):
    """A line that names a label or a symbol, in each syntax. {0} is its output."""

    instructions: int
    gnu: str
    nasm: str = ""


@dataclass(frozen=True, eq=False)
class Opcode:
    """One row of an instruction table. `syntax` names outputs {o0}.. and inputs {i0}.."""

    syntax: str
    outputs: tuple[Operand, ...]
    inputs: tuple[Operand, ...]
    unit: str = "alu"  # the row of the timing tables
    reads: str = ""  # flags, a letter each
    writes: str = ""
    commutes: tuple[int, int] | None = None
    untied: Opcode | None = None  # does the same into a third register
    feature: str = ""
    callee: Callee | None = None
    verbatim: Verbatim | None = None  # stands in for `syntax`

    @property
    def instructions(self) -> int:
        return self.verbatim.instructions if self.verbatim else 1 + self.syntax.count("\n")

    @cached_property
    def is_store(self) -> bool:
        return self.unit.endswith("store")

    @cached_property
    def ties(self) -> dict[int, int]:
        """For each output that overwrites an input, that input."""
        return {at: x.tied for at, x in enumerate(self.outputs) if x.tied is not None}

    @cached_property
    def fixed_outputs(self) -> dict[int, str]:
        """For each output that insists on one register, that register."""
        allowed = (x.registers or () for x in self.outputs)
        return {at: registers[0] for at, registers in enumerate(allowed) if len(registers) == 1}

    @cached_property
    def demands(self) -> tuple[str, ...]:
        """The registers that an input or an output insists on."""
        allowed = (x.registers or () for x in (*self.inputs, *self.outputs))
        return tuple(registers[0] for registers in allowed if len(registers) == 1)

    @cached_property
    def fetch_order(self) -> list[int]:
        """Inputs that insist on a register go first, because they may displace the others."""
        return sorted(range(len(self.inputs)), key=lambda at: self.inputs[at].registers is None)


class Value:
    """A virtual register. One with a `home` or a `constant` needs no instruction to define it."""

    __slots__ = ("bank", "constant", "home", "index")

    def __init__(
        self, index: int, bank: str, home: Address | None = None, constant: int | None = None
    ) -> None:
        self.index = index
        self.bank = bank
        self.home = home
        self.constant = constant


class Constant(NamedTuple):
    name: str
    data: bytes


class Address(NamedTuple):
    base: Value | None  # None is the stack pointer
    area: int
    offset: int
    size: int
    constant: Constant | None = None


class Memory(NamedTuple):
    base: str | None
    area: int
    offset: int
    size: int
    skipped: int = 0  # how far into the area the base points, if it is the far pointer
    constant: Constant | None = None

    def overlaps(self, other: Memory | Address) -> bool:
        """Arguments may be the same buffer, but they do not overlap otherwise."""
        return self.area == other.area == TABLE or (
            (self.area == other.area or min(self.area, other.area) >= 0)
            and self.offset < other.offset + other.size
            and other.offset < self.offset + self.size
        )


@dataclass(eq=False)
class Part:
    """A row of a node's product, or a step of its reduction, for the comments to tell apart."""

    node: Node
    text: str  # a format, with a field for each operand. {last} is the part before.
    operands: tuple[Sequence[Value | int], ...]
    previous: Part | None
    index: int
    words: Sequence[Value | int] | None = None  # its value, if `text` is an expression for one


Origin = Node | Part | None  # what an instruction helps to compute


class Instruction(NamedTuple):
    opcode: Opcode
    outputs: tuple[Value, ...]
    inputs: tuple[Value | Address | int, ...]
    origin: Origin = None


class Placed(NamedTuple):
    """An instruction with its registers."""

    opcode: Opcode
    outputs: tuple[str, ...]
    inputs: tuple[str | Memory | int, ...]
    origin: Origin = None
    values: tuple[Value, ...] = ()  # what it computes, unless it only moves things about


class Placing(NamedTuple):
    wide: bool  # right modulo 2^64, or else modulo 2^32
    stride: int  # the bits from one lane to the next


@dataclass(frozen=True)
class Lowered:
    """What became of a program's nodes. Only an integer DAG has more than `words`."""

    words: Mapping[Node, Sequence[Value | int]]
    # How many of the low bits of those words are right.
    bits: Callable[[Node], int] | None = None
    calls: Mapping[Node, Opcode] = field(default_factory=dict)
    # The result of each call, and then its operands.
    passed: Mapping[Opcode, Sequence[Sequence[Value]]] = field(default_factory=dict)
    # Of the words that were read back from buffers.
    originals: Mapping[Value | int, Value | int] = field(default_factory=dict)
    folded: Container[Value | int] = ()  # words that a reader may compute again for itself
    # For a certificate of scalar code: the facts, and how many came before each node was done.
    facts: Sequence[Fact] = ()
    facts_before: Mapping[Node, int] = field(default_factory=dict)
    ghosts: Mapping[Value, Ghost] = field(default_factory=dict)
    quotients: Mapping[Node, Sequence[Value | int]] = field(default_factory=dict)  # Montgomery's
    tested: Value | int = 0  # the union of the words that a NONZERO reads
    # And of vector code: how each node lies in its register, and the products that come in halves.
    forms: Mapping[Node, Placing] = field(default_factory=dict)
    halved: Mapping[Node, int] = field(default_factory=dict)


class Held(NamedTuple):
    """Part of a procedure's frame that stays in a register for a while."""

    offset: int
    size: int
    bank: str
    register: str


@dataclass(frozen=True)
class Pins:
    """Where a stretch of a procedure finds its values, and where it must leave them."""

    frame_bytes: int  # that are taken, so its spills lie above
    entry: Mapping[str, Value]
    exit: Mapping[str, Value]
    origins: Mapping[int, int] = field(default_factory=dict)  # of arguments that lie in the frame
    held: tuple[Held, ...] = ()


@dataclass(frozen=True)
class Function:
    """The body of a kernel, without its prologue and epilogue."""

    code: list[Placed]
    frame_bytes: int = 0
    local: bool = False  # a routine, which keeps no register for its caller
    lowered: Lowered | None = None
    entry: tuple[str, ...] = ()  # the registers in which its first arguments arrive
    buffers: Mapping[int, int] = field(default_factory=dict)  # where each starts in the frame
    comments: Mapping[int, Sequence[str]] = field(default_factory=dict)  # above each instruction
    held: tuple[Held, ...] = ()  # of an inlined kernel
    alignment: int = 16  # of a procedure's frame
    calls_by_convention: bool = False  # as procedures do
    tail: str = ""  # the routine that a procedure jumps to, in place of returning

    @property
    def written(self) -> set[str]:
        return {register for instruction in self.code for register in instruction.outputs}

    @property
    def constants(self) -> tuple[Constant, ...]:
        memories = (x for each in self.code for x in each.inputs if isinstance(x, Memory))
        return tuple(dict.fromkeys(x.constant for x in memories if x.constant))

    @property
    def calls(self) -> list[Callee]:
        return [each.opcode.callee for each in self.code if each.opcode.callee]


@dataclass(frozen=True, eq=False)
class Callee:
    """A routine, compiled for one back end."""

    symbol: str
    routine: Routine
    function: Function
    cost: float


def table_bytes(code: Iterable[Instruction]) -> int:
    stores = (instruction.inputs for instruction in code if instruction.opcode.is_store)
    rows = (x for inputs in stores for x in inputs if isinstance(x, Address) and x.area == TABLE)
    return max((row.offset + row.size for row in rows), default=0)


def values_read(instruction: Instruction) -> list[Value]:
    """The inputs, and the pointers that may be needed to fetch them."""
    values = []
    for operand in instruction.inputs:
        if isinstance(operand, Value):
            values.append(operand)
            if operand.home and operand.home.base:
                values.append(operand.home.base)
        elif isinstance(operand, Address) and operand.base:
            values.append(operand.base)
    return values
