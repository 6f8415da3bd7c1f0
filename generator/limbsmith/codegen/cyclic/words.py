"""Rings in general registers, on any target. A 16-bit cell lies below bits that mean nothing."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from ...ir.cyclic.circuit import Do
from ...ir.cyclic.datapath import Datapath
from ..code import Address, Value
from ..selector import Word, Words
from ..word_polynomials import WordUnit
from .unit import Offer, RingUnit

_BITWISE = {Do.ADD: "xor", Do.AND: "and", Do.OR: "or"}


class WordRing(RingUnit):
    @cached_property
    def _words(self) -> WordUnit:
        return self.compiler.word_unit(self.selector)

    @cached_property
    def _products(self) -> dict[tuple[Value, Value], Words]:
        return {}

    def load(self, pieces: Sequence[Address]) -> Value:
        return self._words.load(*pieces)

    def store(self, pieces: Sequence[Address], value: Value) -> None:
        self._words.store(pieces[0], value)

    def constant(self, bits: int) -> Value:
        return self.selector.value(bits)

    def binary(self, do: Do, left: Value, right: Value) -> Value:
        selector = self.selector
        if self.path.is_binary or do in (Do.AND, Do.OR):
            return self._words.bitwise(_BITWISE[do], left, right)
        if do is Do.TIMES:
            return selector.multiply_low(left, _operand(right))
        chain = selector.add if do is Do.ADD else selector.subtract
        return selector.value(chain([_operand(left)], [_operand(right)])[0])

    def shift(self, value: Value, bits: int, *, of_cells: bool) -> Value:
        return self._words.shift(value, bits)

    def carryless(self, left: Value, right: Value, *halves: int) -> Value:
        if (left, right) not in self._products:
            ones = self.selector.ones
            self._products[left, right] = self._words.product(left, right, ones, ones)
        return self.selector.value(self._products[left, right][halves[0]])


def _operand(value: Value) -> Word:
    return value if value.constant is None else value.constant


def word_offers(
    backend: str, word: int, product_instructions: int, unit: type[WordRing] = WordRing
) -> tuple[Offer, Offer]:
    """`product_instructions` are those of a carry-less product. In C that is a call, of 100."""
    room = 3000 if product_instructions > 1 else 500
    binary = Datapath(1, word, room, 3, 100 / 3, product_instructions)
    return Offer(backend, binary, unit), Offer(backend, Datapath(16, 16, 800, 3, 1), unit)
