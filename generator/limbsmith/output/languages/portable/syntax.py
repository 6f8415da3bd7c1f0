"""What a language must say of its syntax, for portable code to be printed in it.

A pointer is untyped, and its offset is in bytes. Words are passed unsigned, and returned in 32
bits. Each language's `words` template has the helpers, whose names start with `ls_`.
"""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ....ir.contract import Argument, Contract
from ....ir.procedures.values import Buffer
from .expressions import Expression, Infix, Let, call

_FREE = "low", "high", "pair", "widen"
_PLAIN_NAME = re.compile(r"(?!([sd]\d+|frame)$)[a-z]\w*")


class Head(NamedTuple):
    name: str
    parameters: Sequence[tuple[str, int]]  # each with its bits, or 0 for a pointer
    returns: bool


def passed_bits(argument: Argument) -> int:
    return argument.word if argument.type in ("uint32", "word") else 0


def positional_head(name: str, contract: Contract) -> Head:
    parameters = [(f"x{at}", passed_bits(x)) for at, x in enumerate(contract.arguments)]
    return Head(name, parameters, contract.returns_int)


class Syntax(ABC):
    """Of one file, whose functions all have this word."""

    reserved: frozenset[str]  # names that a variable may not have
    indent: str
    end: str  # of a statement
    loop: str

    def __init__(self, word: int) -> None:
        self.word = word
        self.constants: dict[Buffer, None] = {}  # that its functions have read
        self.names: dict[str, str] = {}  # of the functions that other files call, by symbol
        self.code: list[Let] = []  # of the kernel that is being printed

    @abstractmethod
    def show(self, expression: Expression) -> str: ...

    @abstractmethod
    def cast(self, value: Expression, bits: int, *, signed_from: int = 0) -> Expression: ...

    @abstractmethod
    def pointer(self, base: Expression, offset: Expression) -> Expression: ...

    @abstractmethod
    def as_offset(self, index: Expression) -> Expression: ...

    @abstractmethod
    def address(self, constant: str) -> Expression: ...

    @abstractmethod
    def load(self, pointer: Expression, bits: int) -> Expression: ...

    @abstractmethod
    def store(self, pointer: Expression, bits: int, value: Expression) -> Expression: ...

    @abstractmethod
    def sized(self, helper: str, size: int, *arguments: Expression) -> Expression:
        """A call of a helper for a whole place of so many bytes."""

    @abstractmethod
    def straight_line(self, statements: Sequence[Let]) -> Iterator[str]: ...

    @abstractmethod
    def variable(self, name: str, value: Expression) -> str: ...

    @abstractmethod
    def buffer(self, name: str, size: int) -> Iterator[str]:
        """Declares so many bytes of zeros, and a pointer to them."""

    @abstractmethod
    def assign_pair(self, low: str, high: str, value: Expression) -> str: ...

    @abstractmethod
    def function(self, head: Head, body: Iterable[str]) -> str: ...

    @abstractmethod
    def guard(self, head: Head, work: str, depths: Sequence[int]) -> str:
        """Calls `work`, and then overwrites its stack."""

    def helper(self, name: str, *operands: Expression) -> Expression:
        return call(f"ls_{name}", *operands) if name[0].isalpha() else Infix(name, *operands)

    def local(self, name: str) -> str:
        is_free = _PLAIN_NAME.fullmatch(name) and name not in self.reserved
        return name if is_free else f"ls_{name}_"

    def name_of(self, symbol: str) -> str:
        return self.names.get(symbol, f"ls_{symbol}")

    def widened(self, value: Expression, bits: int, *, is_signed: bool = False) -> Expression:
        if bits == self.word:
            return value
        return self.cast(value, self.word, signed_from=bits * is_signed)

    def narrowed(self, value: Expression, bits: int) -> Expression:
        if isinstance(value, int):
            return value % (1 << bits)
        return value if bits == self.word else self.cast(value, bits)

    def define(self, name: str, helper: str, operands: Sequence[Expression]) -> Expression:
        """One operation of a kernel. Gives what stands for its result."""
        value = self.helper(helper, *operands)
        return value if helper in _FREE else self.named(name, value)

    def named(self, name: str, value: Expression) -> Expression:
        self.emit((name,), value)
        return name

    def emit(self, names: tuple[str, ...], value: Expression) -> None:
        self.code.append(Let(names, value))
