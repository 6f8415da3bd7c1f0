"""A word's bits as polynomials over GF(2), of degree two at most, in the bits of the arguments."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from typing import TypeAlias

from ..findings import Unproved
from ..words.node import Node, Op, Word, bits_of, mask_of, ones, trailing_zeros

PITCH, ROWS = 128, 64
_EACH_ROW = ones(PITCH * ROWS) // ones(PITCH)

# The key (argument, d) has a mask: each bit p of that adds the argument's bit p + d.
# The key (w, d) has a mask for each row: bit p of row k adds matrix[p + d - j] * vector[j], where
# j = ROWS * w + k. So each product of two bits has exactly one place.
Bits: TypeAlias = dict[tuple[str | int, int], int]
UNKNOWN = "", 0  # its mask has the bits that are not known to be such polynomials


def in_rows(mask: int, rows: int = ROWS) -> int:
    return mask * (_EACH_ROW & ones(PITCH * rows))


class BitAlgebra:
    def __init__(self, vector: str, matrix: str) -> None:
        """Each product must have one factor from each of these arguments."""
        self._vector, self._matrix = vector, matrix
        self._known: dict[Node, Bits] = {}

    def of(self, word: Word) -> Bits:
        if isinstance(word, int):
            return {UNKNOWN: word} if word else {}
        if word not in self._known:
            if word.op is not Op.INPUT and not 0 <= word.mask < 1 << PITCH:
                raise _strange(word)
            self._known[word] = self._computed(word)
        return self._known[word]

    def _computed(self, node: Node) -> Bits:
        operands, data = node.operands, node.data
        if node.op is Op.INPUT:
            return {(data[0], 0): node.mask}
        if node.op is Op.SLICE:
            return _moved(self.of(operands[0]), -data[0], node.mask)
        if node.op is Op.XOR:
            return _sum(map(self.of, operands))
        if node.op is Op.AND and isinstance(operands[1], int):
            return _moved(self.of(operands[0]), 0, node.mask)
        if node.op in (Op.CARRYLESS, Op.PRODUCT):
            carried = _carries(*map(mask_of, operands)) if node.op is Op.PRODUCT else 0
            return self._product(node) | ({UNKNOWN: carried} if carried else {})
        if node.op is Op.JOIN or (node.op is Op.SUM and _is_join(node)):
            shifts = data[1:] if node.op is Op.JOIN else map(trailing_zeros, data[1:])
            parts = zip((data[0], *operands), (0, *shifts), strict=True)
            return _sum(_moved(self.of(x), shift, mask_of(x) << shift) for x, shift in parts)
        raise _strange(node)

    def _product(self, node: Node) -> Bits:
        factors = {frozenset(key[0] for key in x): x for x in map(self.of, node.operands)}
        if frozenset() in factors:
            return {}
        matrix, vector = (factors.get(frozenset([x])) for x in (self._matrix, self._vector))
        if not matrix or not vector or matrix is vector:
            raise _strange(node)
        total: Bits = {}
        for (_, start), mask in vector.items():
            for (_, other), entries in matrix.items():
                for word, rows in _rows(entries, mask, start % ROWS):
                    key = start // ROWS + word, start + other
                    total[key] = total.get(key, 0) ^ rows
        return {key: rows for key, rows in total.items() if rows}


@lru_cache(maxsize=4096)
def _rows(entries: int, mask: int, first: int) -> list[tuple[int, int]]:
    found: dict[int, int] = {}
    for bit in bits_of(mask):
        word, row = divmod(first + bit, ROWS)
        found[word] = found.get(word, 0) | entries << bit + PITCH * row
    return [*found.items()]


@lru_cache(maxsize=256)
def _carries(left: int, right: int) -> int:
    """The bits of an integer product that a carry can reach."""
    below = reached = 0
    for place in range((left * right).bit_length()):
        reached |= bool(below >> place) << place
        below += sum(right >> place - x & 1 for x in bits_of(left & ones(place + 1))) << place
    return reached


def _is_join(node: Node) -> bool:
    taken = node.data[0]
    for weight, operand in zip(node.data[1:], node.operands, strict=True):
        if (
            min(weight, taken, operand.mask) < 0
            or weight.bit_count() > 1
            or taken & operand.mask * weight
        ):
            return False
        taken |= operand.mask * weight
    return True


def _moved(bits: Bits, shift: int, mask: int) -> Bits:
    """Upwards, and then cut to a mask. That has no bit which the next row could reach."""
    found, in_each_row = {}, 0
    for (source, start), value in bits.items():
        if isinstance(source, int):
            in_each_row = in_each_row or in_rows(mask)
        value = value << shift if shift >= 0 else value >> -shift
        if value := value & (in_each_row if isinstance(source, int) else mask):
            found[source, 0 if source == UNKNOWN[0] else start - shift] = value
    return found


def _sum(terms: Iterable[Bits]) -> Bits:
    largest, *others = sorted(terms, key=len, reverse=True)
    total = dict(largest)
    for key, value in (item for each in others for item in each.items()):
        old = total.pop(key, 0)
        if value := old | value if key == UNKNOWN else old ^ value:
            total[key] = value
    return total


def _strange(node: Node) -> Unproved:
    cause = "a word is no sum of the arguments' bits, or of their products"
    return Unproved("result", cause, str(node.site or ""))
