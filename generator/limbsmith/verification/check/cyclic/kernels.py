"""Finds what a ring's kernel does. A linear one claims nothing, and its callers rest on this."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

from ..certificate import Certificate
from ..contracts import Contract, Toeplitz
from ..execution.calling import call
from ..execution.machine import Machine
from ..findings import Fault, Unproved
from ..image import Image
from ..kernel import Checker
from ..repeats import Footprint
from ..words.node import Word, bits_of, ones
from .arrays import LongArray, RingCaller
from .bits import ROWS, UNKNOWN, BitAlgebra, Bits, in_rows
from .cells import CELL, CellAlgebra
from .forms import Array, Field, Piece, Unknown, form_of

_LINEAR = "linear"
_NOT_LINEAR = "what it stores is not linear in its arguments"
_SPARE = Unknown("the result depends on rows of a leaf that are not proved")


class RingChecker(Checker):
    effect: tuple[Piece, ...] | None = None  # on the first argument, and the same in every build

    def _prove(
        self, processor: type[Machine], image: Image, entry: int, certificate: Certificate
    ) -> Footprint:
        contract = self.contract
        roles = [each.is_output for each in contract.arguments]
        if (
            (contract.op != _LINEAR and not contract.toeplitz)
            or roles[:1] != [True]
            or any(roles[1:])
        ):
            raise Unproved("readable", "a ring has no such kernel")
        done = call(
            processor, self._graph, image, contract, entry, returns=False, caller=RingCaller
        )
        effect = _Reader(contract, done.machine).effect()
        if self.effect not in (None, effect):
            raise Fault("result", "it does not do the same in every configuration")
        self.effect = effect
        self._footprints.append(Footprint(done.machine, {}))
        return self._footprints[-1]


class _Reader:
    def __init__(self, contract: Contract, machine: Machine) -> None:
        assert contract.ring
        self._contract, self._cell, self._graph = contract, contract.ring.cell, machine.graph
        self._vector, self._matrix = contract.arguments[0].name, contract.arguments[-1].name
        output = machine.regions[self._vector]
        assert isinstance(output, LongArray)
        self._output = output
        self._bits, self._cells = BitAlgebra(self._vector, self._matrix), CellAlgebra()

    def effect(self) -> tuple[Piece, ...]:
        length, claim = 8 * len(self._output.span) // self._cell, self._contract.toeplitz
        array = Array(length, untouched := Unknown(""))
        for offset, size, word in self._output.results(8 if self._cell == 1 else CELL // 8):
            start, stop = 8 * offset // self._cell, 8 * (offset + size) // self._cell
            if 8 * size < self._cell:
                raise Unproved("result", "it stores part of a cell")
            read = self._linear_bits if self._cell == 1 else self._linear_cell
            for piece in [(start, stop, _SPARE)] if claim else read(start, stop, word):
                array.write(*piece)
        for slot in range(claim.slots) if claim else ():
            assert claim
            array.write(*self._product(claim, slot))
        return tuple(piece for piece in array.read(0, length) if piece[2] is not untouched)

    def _linear_bits(self, start: int, stop: int, word: Word) -> Iterator[Piece]:
        bits, edges = self._bits.of(word), {0, stop - start}
        if UNKNOWN in bits or any(isinstance(source, int) for source, _ in bits):
            raise Unproved("result", _NOT_LINEAR, _site(word))
        edges.update(edge for mask in bits.values() for edge in bits_of(mask ^ mask << 1))
        for low, high in pairwise(sorted(edges)):
            terms = (((x, ahead - start), mask >> low) for (x, ahead), mask in bits.items())
            yield start + low, start + high, form_of(terms, 2)

    def _linear_cell(self, start: int, stop: int, word: Word) -> Iterator[Piece]:
        polynomial, bits = self._cells.of(word)
        if any(len(monomial) != 1 for monomial in polynomial):
            raise Unproved("result", _NOT_LINEAR, _site(word))
        form = form_of((((x, at - start), y) for ((x, at),), y in polynomial.items()), 1 << CELL)
        yield start, stop, form if len(bits) == CELL else Field(form, bits)

    def _product(self, claim: Toeplitz, slot: int) -> Piece:
        """Shows the claim for one slot."""
        start, diagonal = slot * claim.vector_stride, slot * claim.matrix_stride + claim.diagonal
        step, stop = 32 if self._cell == 1 else 1, start + claim.rows
        for place in range(start, stop, step):
            offset, size = (count * self._cell // 8 for count in (place, step))
            if (
                claim.rows % step
                or start % step
                or not self._output.stored.keys() >= {*range(offset, offset + size)}
            ):
                raise Fault("initialised", f"part of {self._vector} is never written")
            word = self._output.load(offset, size)
            wanted = range(start, start + claim.columns), diagonal + place
            if not (self._is_row if self._cell > 1 else self._are_rows)(
                word, *wanted, claim.factor
            ):
                cause = f"row {place - start} of slot {slot} is not its Toeplitz product's"
                raise Fault("result", cause, _site(word))
        terms = ((start, claim.factor), (start + claim.columns, -claim.factor))
        weights = (((self._matrix, diagonal, self._vector, at), x) for at, x in terms)
        return start, stop, form_of(weights, 1 << self._cell)

    def _is_row(self, word: Word, columns: range, ahead: int, factor: int) -> bool:
        factors = (((self._matrix, ahead - j), (self._vector, j)) for j in columns)
        return self._cells.of(word) == ({(*sorted(x),): factor for x in factors}, range(CELL))

    def _are_rows(self, word: Word, columns: range, ahead: int, factor: int) -> bool:
        """Thirty-two of them."""
        wanted: Bits = {}
        for index in range(columns.start // ROWS, -(-columns.stop // ROWS)):
            low, high = (min(max(x - ROWS * index, 0), ROWS) for x in (columns.start, columns.stop))
            wanted[index, ahead] = in_rows(ones(32), high) ^ in_rows(ones(32), low)
        return factor == 1 and self._bits.of(word) == wanted


def _site(word: Word) -> str:
    return "" if isinstance(word, int) else str(word.site or "")
