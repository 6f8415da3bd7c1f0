"""Tells that two words are equal, although their sums were built in different ways."""

from __future__ import annotations

from collections.abc import Hashable

from ..words.node import Node, Op, Word, ones

# A sum modulo a power of two: a constant, and the coefficient of each atom.
Sum = tuple[int, frozenset[tuple[int, int]]]

_COMMUTING = Op.AND, Op.OR, Op.XOR


class Terms:
    """An atom is a number that stands for one value. Equal forms have equal values."""

    def __init__(self, word: int) -> None:
        self._word = word
        self._atoms: dict[Hashable, int] = {}
        self._sums: dict[tuple[Node, int], Sum] = {}

    def are_equal(self, first: Word, second: Word, bits: int = 0) -> bool:
        """In their low bits, or else in a whole word."""
        bits = bits or self._word
        return first is second or self.sum(first, bits) == self.sum(second, bits)

    def sum(self, word: Word, bits: int) -> Sum:
        if isinstance(word, int):
            return word & ones(bits), frozenset()
        if (word, bits) not in self._sums:
            constant, terms = 0, dict[int, int]()
            for factor, (number, atoms) in self._parts(word, bits):
                constant += factor * number
                for atom, coefficient in atoms:
                    terms[atom] = terms.get(atom, 0) + factor * coefficient & ones(bits)
            self._sums[word, bits] = (
                constant & ones(bits),
                frozenset(x for x in terms.items() if x[1]),
            )
        return self._sums[word, bits]

    def _parts(self, node: Node, bits: int) -> list[tuple[int, Sum]]:
        op, data, operands = node.op, node.data, node.operands
        if op is Op.SUM:
            return [
                (1, self.sum(data[0], bits)),
                *((x, self.sum(y, bits)) for x, y in zip(data[1:], operands, strict=True)),
            ]
        if op is Op.JOIN:
            parts = ((x, y) for x, y in zip(data[1:], operands, strict=True) if x < bits)
            return [
                (1, self.sum(data[0], bits)),
                *((1 << x, self.sum(y, bits - x)) for x, y in parts),
            ]
        if (op is Op.SLICE and data[0] == 0 and data[1] >= bits) or (
            op is Op.SIGNED and data >= bits
        ):
            return [(1, self.sum(operands[0], bits))]
        if op is Op.ADDRESS and bits <= self._word:
            return [self._atom(data[0]), *((1, self.sum(x, bits)) for x in (data[1], *operands))]
        if op is Op.SLICE:
            offset, width = data[0], min(data[1], bits)
            return [self._atom((op, offset, width, self.sum(operands[0], offset + width)))]
        if op is Op.SIGNED:
            return [self._atom((op, data, self.sum(operands[0], data)))]
        if op is Op.PRODUCT:
            return [self._atom((op, bits, frozenset(self.sum(x, bits) for x in operands)))]
        is_plain = all(
            0 <= (x if isinstance(x, int) else x.mask) <= ones(self._word) for x in operands
        )
        if not operands or not is_plain or op is Op.ADDRESS:
            return [self._atom(node)]
        values = [self.sum(operand, self._word) for operand in operands]
        return [self._atom((op, data, frozenset(values) if op in _COMMUTING else tuple(values)))]

    def _atom(self, key: Hashable) -> tuple[int, Sum]:
        return 1, (0, frozenset([(self._atoms.setdefault(key, len(self._atoms)), 1)]))
