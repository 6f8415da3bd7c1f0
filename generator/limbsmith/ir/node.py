"""Nodes of the limb DAG, and the program that stores some of them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto
from operator import attrgetter

from .contract import Contract
from .labels import Name
from .meanings import Meanings
from .polynomial import Polynomial
from .reasons import Promise, Reason


class Op(Enum):
    """What a node computes. `data` is the node's tuple of constants."""

    LOAD = auto()  # data: argument, byte offset, bytes
    SWAPPED_LOAD = auto()  # the same, big-endian and at most a word
    PARAMETER = auto()  # data: argument; a uint32 passed by value
    WORD = auto()  # data: argument; a whole word passed by value
    CONSTANT = auto()  # data: value
    SUM = auto()  # data: the sign of each operand
    MULTIPLY = auto()
    DIVIDE = auto()  # data: an odd divisor, known to divide the operand
    SHIFT = auto()  # data: bits to drop, rounding down
    LOW = auto()  # data: bits to keep
    JOIN = auto()  # data: the bit offset of each operand; they do not overlap
    NONZERO = auto()
    SELECT = auto()  # operands: bit, value if 0, value if 1
    NEGATE = auto()  # operands: a value, and signs of 0 or -1; each -1 negates it
    UPPER = auto()  # data: the columns of words that a product leaves out, and is divided by
    MONTGOMERY = auto()  # data: modulus, words, steps; reduces one operand or a product of two
    CALL = auto()  # the result of the node's `routine`
    GATHER = auto()  # see `Vector`
    PERMUTE = auto()  # see `VectorGraph.permute`

    # On polynomials over GF(2), which also use LOAD, PARAMETER, WORD, CONSTANT and NONZERO.
    XOR = auto()
    AND = auto()
    OR = auto()
    SHIFT_WORDS = auto()  # data: bits, upwards if positive
    PAIR = auto()  # data: the lane of each operand
    CARRYLESS = auto()  # data: the lane of each operand, and which register of the product
    WIDEN = auto()  # up to four vectors side by side
    SIDE = auto()  # data: which of those
    WINDOW = auto()  # data: the word, of two registers of four vectors, at which another starts
    SPREAD = auto()  # data: the bit to copy everywhere
    ENTRY = auto()  # data: where in the table the operand is written
    LOOKUP = auto()  # operands: the index, then the entries; data: the index's lowest bit


class Node:
    """An integer of any width, known exactly as `polynomial` and to lie in [low, high].

    A set of nodes has no fixed order, so whatever depends on one goes through `in_order`.
    """

    __slots__ = (
        "data",
        "fingerprint",
        "first_bounds",
        "high",
        "in_product",
        "index",
        "is_atom",
        "label",
        "low",
        "name",
        "op",
        "operands",
        "polynomial",
        "reasons",
        "routine",
        "stands_for",
    )

    def __init__(
        self, index: int, op: Op, operands: tuple[Node, ...], data: tuple[int, ...]
    ) -> None:
        self.index = index
        self.op = op
        self.operands = operands
        self.data = data
        self.polynomial: Polynomial = {}
        self.fingerprint = 0
        self.low = self.high = 0
        self.first_bounds = 0, 0  # before any caller narrowed them
        self.reasons: tuple[Reason, ...] = ()  # for those narrower bounds
        self.is_atom = False  # of the polynomials
        self.label = ""
        self.name: Name | None = None
        # The nodes inside a product are counted in its cost, and computed only when first needed.
        self.in_product = False
        self.routine: Routine | None = None
        # The same value as a weighted sum of products, where that is simpler than how it is made.
        self.stands_for: tuple[tuple[int, tuple[Node, ...]], ...] = ()

    @property
    def signed(self) -> bool:
        return self.low < 0

    @property
    def bits(self) -> int:
        """The width that holds every value, with a sign bit if it needs one."""
        if self.low >= 0:
            return self.high.bit_length() or 1
        return max((-self.low - 1).bit_length(), max(self.high, 0).bit_length()) + 1


@dataclass(frozen=True)
class Store:
    """Writes the low `size` bytes of `value` at a byte offset into an argument."""

    argument: int
    offset: int
    size: int
    value: Node
    is_swapped: bool = False  # big-endian, and then at most a word
    whole: Node | None = None  # the number that the argument spells, if it has a limit of its own


@dataclass(frozen=True)
class Program:
    contract: Contract
    stores: tuple[Store, ...]
    result: Node | None = None
    # Whether sums of products that several columns share are computed before any column.
    shared_first: bool = False
    # Whether each sum of vectors starts from its first term, which is a running total.
    running_totals: bool = False
    # Whether each of its products waits for the last, so that short chains beat few instructions.
    is_serial: bool = False
    # Whether its shuffles come where they were traced, rather than where they are first read.
    shuffles_in_order: bool = False
    # How the symbols of its vector constants start, if it may read them from memory.
    pool: str = ""
    # For its certificate: what a kernel's numbers stand for, or else what a routine promises.
    meanings: Meanings | None = None
    promises: tuple[Promise, ...] = ()
    # Where a formula is spread over the lanes of a batch: how many outputs it has.
    mixes_lanes: int = 0
    # For its comments: whether its nodes are whole numbers rather than limbs, their modulus, and
    # the names in its formula.
    has_whole_numbers: bool = False
    modulus: int = 0
    variables: tuple[str, ...] = ()

    @property
    def roots(self) -> list[Node]:
        return [store.value for store in self.stores] + ([self.result] if self.result else [])

    def elements(self, output: int) -> range:
        """The lanes of an output that hold different values. Elsewhere one stands for all."""
        lanes = self.contract.lanes
        return range(min(lanes, self.mixes_lanes - output * lanes) if self.mixes_lanes else 1)


@dataclass(frozen=True, eq=False)
class Routine:
    """A program that kernels share by calling it. Its one output overlaps none of its inputs."""

    name: str
    summary: str
    program: Program


def reachable(roots: Iterable[Node]) -> list[Node]:
    """The nodes that `roots` depend on, operands first."""
    seen = set(roots)
    pending = list(seen)
    while pending:
        for operand in pending.pop().operands:
            if operand not in seen:
                seen.add(operand)
                pending.append(operand)
    return in_order(seen)


def in_order(nodes: Iterable[Node]) -> list[Node]:
    """As they were made, and so with operands first."""
    return sorted(nodes, key=attrgetter("index"))
