"""What a target supplies for procedures, beyond the word operations of its `Selector`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping

from ...ir.contract import Contract
from ...ir.procedures.statements import Lanes
from ...ir.procedures.values import Relation
from ..backend import Backend, Kernel
from ..code import Function, Memory, Opcode, Operand, Placed, Value, Verbatim
from ..registers import Registers
from ..selector import Selector, Word


class Vectors(ABC):
    """Bitwise work in vector registers. Temporary 0 holds a mask, and 1 to 3 hold data."""

    sizes: tuple[int, ...]  # in bytes, of the pieces that a place is cut into, largest first
    holdable: tuple[int, ...]  # the numbers of the registers that a loop may keep pieces in
    reads_memory = False  # whether the last operand of `bitwise` and `blend` may lie there
    halves_swapped = 0  # the order, a byte for each part, that swaps the halves of every 32 bytes

    @abstractmethod
    def name(self, number: int, size: int) -> str: ...

    @abstractmethod
    def bank(self, size: int) -> str: ...

    @abstractmethod
    def load(self, target: str, source: Memory) -> Placed: ...

    @abstractmethod
    def store(self, target: Memory, source: str) -> Placed: ...

    @abstractmethod
    def broadcast(self, number: int, source: str) -> list[Placed]:
        """Fills a temporary with the low 32 bits of a general register."""

    @abstractmethod
    def spread(self, number: int, bit: int) -> list[Placed]:
        """Fills the mask with that bit of each 32 bits of a temporary."""

    @abstractmethod
    def bitwise(
        self, operation: str, size: int, target: str, left: str, right: str | Memory
    ) -> list[Placed]:
        """`and` or `xor`. Unless all are the same register, the target is not the last."""

    def blend(self, size: int, target: str, source: str | Memory) -> list[Placed]:
        """Takes the source's bits where the mask has ones."""
        change = self.name(3, size)
        return [
            *self.bitwise("xor", size, change, target, source),
            *self.bitwise("and", size, change, change, self.name(0, size)),
            *self.bitwise("xor", size, target, target, change),
        ]

    def lane_mask(self, source: str, lanes: Lanes) -> list[Placed]:
        """Lets `blend` take each lane whose byte of a general register has its top bit set."""
        raise NotImplementedError

    def widen_order(self, source: str) -> list[Placed]:
        """Sets the mask to a general register's bytes. This and the next are for four lanes."""
        raise NotImplementedError

    def permute(self, target: str) -> Placed:
        """Puts its eight parts in the order that the mask gives."""
        raise NotImplementedError


class Control(ABC):
    isa: Registers  # the general registers
    temporaries: tuple[str, ...]  # in which no variable lives. The first takes a call's result.
    scratch_homes: tuple[str, ...]  # for variables that no call comes between
    saved_homes: tuple[str, ...]
    holdable: tuple[str, ...]
    clobbered: tuple[str, ...]  # by a call
    wiped_bytes: str  # the register in which the wiping routine takes its count
    loads: Mapping[int, Opcode]  # by size
    stores: Mapping[int, Opcode]
    test: Opcode
    test_bits: Opcode  # those that an immediate has
    select: Opcode  # its first input if the last test found 0, or else its second
    return_address = 0  # the bytes of stack that a call takes by itself
    timing_stack = 16  # what the routines for the mode of fixed timing may take
    home_space = 0  # what a caller leaves below the arguments that it passes on the stack
    vectors: Vectors | None = None
    vector_state = ""  # names the vector registers that the back end may leave secrets in
    sweeps: tuple[int, ...] = ()  # the bytes of the vectors that the shell can wipe the stack in

    def __init__(self, backend: Backend) -> None:
        self.backend = backend

    @abstractmethod
    def selector(self, arguments: int) -> Selector: ...

    @abstractmethod
    def compare(self, selector: Selector, left: Value, right: Word) -> None: ...

    @abstractmethod
    def shift_by(self, selector: Selector, word: Value, bits: Value) -> Value:
        """To the right."""

    def scaled(self, selector: Selector, index: Value, stride: int) -> Value | None:
        """A public index times a constant, if there is a better way than shifts and sums."""
        return None

    def narrow_product(self, selector: Selector, left: Value, right: Value) -> Value:
        raise NotImplementedError

    @abstractmethod
    def choose(self, target: str, source: str) -> Placed:
        """Moves, unless the last `test` found 0."""

    def choose_loaded(self, target: str, source: Memory) -> Placed | None:
        """The same, if one instruction can load too. It loads whatever the test found."""
        return None

    @abstractmethod
    def negate(self, register: str) -> Placed: ...

    @abstractmethod
    def label(self, number: int) -> Verbatim: ...

    @abstractmethod
    def branch(self, relation: Relation | None, number: int, *, is_ahead: bool) -> Verbatim: ...

    @abstractmethod
    def call(self, symbol: str, arguments: int, *, is_global: bool) -> Verbatim: ...

    @abstractmethod
    def address_of(self, constant: str) -> Verbatim: ...

    def alignment(self) -> int:
        """That the back end's elements are worth."""
        return 16

    def can_inline(self, kernel: Function) -> bool:
        return True

    def within_reach(self, code: list[Placed], depth: int) -> list[Placed]:
        """Fixes each address. `depth` is the procedure's own stack."""
        return code

    @abstractmethod
    def depth(self, function: Function, arguments: int) -> int: ...

    @abstractmethod
    def print(self, contract: Contract, function: Function, arguments: int) -> Kernel: ...


def placed(line: Verbatim, *written: str) -> Placed:
    return Placed(Opcode("", (Operand(),) * len(written), (), verbatim=line), written, ())
