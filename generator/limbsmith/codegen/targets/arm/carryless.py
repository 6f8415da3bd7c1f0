"""Polynomials in NEON registers, as far as both Arm instruction sets agree."""

from __future__ import annotations

from abc import abstractmethod
from functools import cache

from ....ir.carryless import VECTOR_BITS, ones
from ....ir.node import Node
from ...code import VECTOR, Address, Opcode, Operand, Value
from ...polynomials import PolynomialUnit
from ...selector import Selector

V = Operand(VECTOR)
Lane = tuple[Value, int]

_opcode = cache(Opcode)


class NeonUnit(PolynomialUnit):
    def __init__(self, selector: Selector) -> None:
        super().__init__(selector)
        self._shared: dict[tuple[object, ...], Value] = {}
        self._masks: dict[int, Value] = {}

    @abstractmethod
    def extract(self, low: Value, high: Value, count: int) -> Value:
        """The sixteen bytes that start `count` bytes into the two."""

    @abstractmethod
    def rotations(self, word: Lane, count: int) -> list[Lane]:
        """The word, and then its rotations downwards by up to `count` bytes."""

    @abstractmethod
    def multiply_bytes(self, left: Lane, right: Lane) -> Value:
        """Eight products of 16 bits."""

    @abstractmethod
    def pair(self, low: Lane, high: Lane) -> Value: ...

    def rearrange(self, node: Node, operands: list[Value]) -> Value:
        return self.pair(*zip(operands, node.data, strict=True))

    def multiply(self, node: Node, left: Value, right: Value) -> Value:
        return self.product((left, node.data[0]), (right, node.data[1]))

    def product(self, left: Lane, right: Lane) -> Value:
        """A 64-bit product from eight of bytes (Camara, Gouvea, Lopez and Dahab 2013)."""
        if left == right:
            (word,) = self.rotations(left, 0)
            return self.multiply_bytes(word, word)
        a, b = self.rotations(left, 3), self.rotations(right, 4)
        total, wrapped = self.multiply_bytes(a[0], b[0]), None
        for gap in range(1, 5):
            terms = self.multiply_bytes(a[0], b[gap])
            if gap < 4:
                terms = self.bitwise("xor", terms, self.multiply_bytes(a[gap], b[0]))
            terms = self.extract(terms, terms, 16 - gap)
            total = self.bitwise("xor", total, terms)
            # Bytes that met round the end of a word land at both ends, half a vector from home.
            ends = self.bitwise("and", terms, self._ends(gap))
            wrapped = self.bitwise("xor", wrapped, ends) if wrapped else ends
        assert wrapped is not None
        total = self.bitwise("xor", total, wrapped)
        return self.bitwise("xor", total, self.extract(wrapped, wrapped, 8))

    def one(
        self, syntax: str, unit: str, *inputs: Value | Address | int, output: Operand = V
    ) -> Value:
        return self.selector.one(_opcode(syntax, (output,), _operands(inputs), unit), *inputs)

    def shared(self, syntax: str, unit: str, value: Value, *, output: Operand = V) -> Value:
        """Emits an instruction only the first time that it is asked for."""
        if (syntax, value) not in self._shared:
            self._shared[syntax, value] = self.one(syntax, unit, value, output=output)
        return self._shared[syntax, value]

    def write(self, syntax: str, address: Address, value: Value) -> None:
        opcode = _opcode(syntax, (), _operands((address, value)), "vector store")
        self.selector.emit(opcode, address, value)

    def _ends(self, count: int) -> Value:
        if count not in self._masks:
            end = ones(8 * count)
            self._masks[count] = self.constant(end | end << VECTOR_BITS - 8 * count)
        return self._masks[count]


def _operands(inputs: tuple[Value | Address | int, ...]) -> tuple[Operand, ...]:
    return tuple(
        Operand(x.bank) if isinstance(x, Value) else Operand(memory=isinstance(x, Address))
        for x in inputs
    )
