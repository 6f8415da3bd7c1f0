"""A 16-bit cell as a polynomial in the cells of the arguments, modulo 2^16."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypeAlias

from ..findings import Unproved
from ..words.node import Node, Op, Word, mask_of, ones

CELL = 16
Monomial: TypeAlias = tuple[tuple[str, int], ...]  # each factor's argument and place, in order
Polynomial: TypeAlias = dict[Monomial, int]


class CellAlgebra:
    def __init__(self) -> None:
        self._known: dict[tuple[Node, int, int], Polynomial] = {}

    def of(self, word: Word) -> tuple[Polynomial, range]:
        """The word is those bits of the polynomial."""
        bits, offset = mask_of(word).bit_length() or CELL, 0
        while bits < CELL and isinstance(word, Node):
            if word.op is Op.SLICE and offset + bits <= word.data[1]:
                word, offset = word.operands[0], offset + word.data[0]
            elif word.op is Op.AND and _kept(word, offset, bits):
                word = word.operands[0]
            else:
                break
        low = offset % CELL
        if low + bits > CELL:
            raise _strange(word)
        return self._field(word, offset - low, low + bits), range(low, low + bits)

    def _field(self, word: Word, offset: int, bits: int) -> Polynomial:
        """Right modulo 2^bits, for the word without its lowest `offset` bits."""
        if isinstance(word, int):
            return _sum([(word >> offset, {(): 1})])
        if not word.mask >> offset & ones(bits):
            return {}
        if (key := (word, offset, bits)) not in self._known:
            self._known[key] = self._computed(*key)
        return self._known[key]

    def _computed(self, node: Node, offset: int, bits: int) -> Polynomial:
        operands, data = node.operands, node.data
        if node.op is Op.INPUT and offset % CELL == 0:
            return {((data[0], offset // CELL),): 1}
        if node.op in (Op.SLICE, Op.AND) and _kept(node, offset, bits):
            return self._field(operands[0], offset + (data[0] if data else 0), bits)
        if node.op is Op.JOIN:
            return _sum(
                (1 << rise, self._field(part, max(offset - shift, 0), bits - rise))
                for shift, part in zip((0, *data[1:]), (data[0], *operands), strict=True)
                if (rise := max(shift - offset, 0)) < bits
            )
        if node.op is Op.SUM and not offset:
            terms = zip(data, (1, *operands), strict=True)
            return _sum((weight, self._field(x, 0, bits)) for weight, x in terms)
        if node.op is Op.PRODUCT and not offset:
            left, right = (self._field(x, 0, bits) for x in operands)
            if max(map(len, (*left, *right)), default=0) < 2:
                return _sum(
                    (weight, {min(x + y, y + x): other for y, other in right.items()})
                    for x, weight in left.items()
                )
        raise _strange(node)


def _kept(node: Node, offset: int, bits: int) -> bool:
    """Whether a slice or a mask leaves those bits as they are in its operand."""
    if node.op is Op.SLICE:
        source, kept = node.operands[0].mask >> node.data[0], ones(node.data[1])
    elif isinstance(kept := node.operands[1], int):
        source = node.operands[0].mask
    else:
        return False
    return not (source & ~kept) >> offset & ones(bits)


def _sum(terms: Iterable[tuple[int, Polynomial]]) -> Polynomial:
    total: Polynomial = {}
    for weight, polynomial in terms:
        if weight == 1 and not total:
            total = dict(polynomial)
            continue
        for monomial, other in polynomial.items():
            if value := total.pop(monomial, 0) + weight * other & ones(CELL):
                total[monomial] = value
    return total


def _strange(word: Word) -> Unproved:
    cause = "a cell is no sum of the arguments' cells, or of their products"
    return Unproved("result", cause, str((isinstance(word, Node) and word.site) or ""))
