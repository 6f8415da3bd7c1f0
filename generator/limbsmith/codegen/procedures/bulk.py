"""The statements on whole places: copies, masked moves and swaps."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...ir.procedures import statements as st
from ...ir.procedures.values import Buffer, Place
from ..code import GENERAL, Memory, Placed
from .control import Control, Vectors

_IN_ORDER = 0x0706050403020100


class Hold(NamedTuple):
    """Part of a buffer that is in a register for the time being."""

    buffer: Buffer
    offset: int
    size: int
    bank: str
    register: str


class _Piece(NamedTuple):
    size: int
    bank: str
    places: list[str | Memory]  # for each operand


def is_aligned(place: Place) -> bool:
    """To four bytes, which some vector loads need."""
    steps = place.offset, *(stride for _, stride in place.indices)
    is_own = place.buffer.kind in ("local", "constant")
    return (is_own or place.shape.unit >= 4) and all(step % 4 == 0 for step in steps)


def cut(control: Control, size: int, aligned: bool) -> Iterator[tuple[int, int, str]]:
    """The start, the size and the bank of each piece."""
    vectors, start = control.vectors if aligned else None, 0
    kinds = [(x, vectors.bank(x)) for x in vectors.sizes] if vectors else []
    for length, bank in kinds + [(x, GENERAL) for x in sorted(control.loads, reverse=True)]:
        while start + length <= size:
            yield start, length, bank
            start += length


def transfer(control: Control, hold: Hold, home: Memory, *, loads: bool) -> Placed:
    writer = BulkWriter(control, (), [])
    return (
        writer.load(hold.bank, hold.register, home)
        if loads
        else writer.store(hold.bank, home, hold.register)
    )


class BulkWriter:
    def __init__(self, control: Control, holds: Sequence[Hold], spare: list[str]) -> None:
        """`spare` are general registers. The first has the statement's bit or selector, if any."""
        self._control, self._spare = control, spare
        self._holds = {(hold.buffer, hold.offset): hold for hold in holds}
        self._code: list[Placed] = []

    @property
    def _vectors(self) -> Vectors:
        assert self._control.vectors
        return self._control.vectors

    def write(self, work: st.Bulk, starts: Sequence[Memory]) -> list[Placed]:
        """`starts` has the address of each place."""
        operands = [x for x in vars(work).values() if isinstance(x, Place)]
        pieces = [*self._pieces(operands, starts)]
        match work:
            case st.Clear():
                self._clear(pieces)
            case st.Copy():
                for piece in pieces:
                    self._copy(piece)
            case st.Move(lanes=lanes):
                self._make_mask(pieces, lanes)
                for piece in pieces:
                    self._move(piece)
            case st.Swap():
                self._make_mask(pieces, None)
                for piece in pieces:
                    self._swap(piece)
            case st.SwapHalves():
                self._swap_halves(pieces)
            case st.AddRows():
                self._add_rows(pieces, work.target.size)
        return self._code

    def load(self, bank: str, target: str, source: Memory) -> Placed:
        if bank == GENERAL:
            return Placed(self._control.loads[source.size], (target,), (source,))
        return self._vectors.load(target, source)

    def store(self, bank: str, target: Memory, source: str) -> Placed:
        if bank == GENERAL:
            return Placed(self._control.stores[target.size], (), (target, source))
        return self._vectors.store(target, source)

    def _pieces(self, operands: Sequence[Place], starts: Sequence[Memory]) -> Iterator[_Piece]:
        """A piece that is held decides its own size."""
        at, end, aligned = 0, operands[0].size, all(map(is_aligned, operands))
        held = [
            {x.offset - place.offset: x for x in self._holds.values() if x.buffer is place.buffer}
            for place in operands
        ]
        while at < end:
            room = min([end, *(start for each in held for start in each if start > at)]) - at
            _, size, bank = next(cut(self._control, room, aligned))
            for hold in (each[at] for each in held if at in each):
                size, bank = hold.size, hold.bank
            places = [
                each[at].register if at in each else x._replace(offset=x.offset + at, size=size)
                for each, x in zip(held, starts, strict=True)
            ]
            yield _Piece(size, bank, places)
            at += size

    def _temporary(self, piece: _Piece, number: int) -> str:
        if piece.bank == GENERAL:
            return self._spare[number - 1]
        return self._vectors.name(number, piece.size)

    def _fetched(self, piece: _Piece, operand: int, temporary: int) -> str:
        place = piece.places[operand]
        if isinstance(place, Memory):
            self._code.append(self.load(piece.bank, self._temporary(piece, temporary), place))
            return self._temporary(piece, temporary)
        return place

    def _last_operand(self, piece: _Piece, operand: int, temporary: int) -> str | Memory:
        if self._vectors.reads_memory:
            return piece.places[operand]
        return self._fetched(piece, operand, temporary)

    def _put_back(self, piece: _Piece, operand: int, register: str) -> None:
        if isinstance(place := piece.places[operand], Memory):
            self._code.append(self.store(piece.bank, place, register))

    def _clear(self, pieces: Sequence[_Piece]) -> None:
        cleared = set()
        for piece in pieces:
            if (zero := self._temporary(piece, 1)) not in cleared:
                cleared.add(zero)
                if piece.bank == GENERAL:
                    self._code += self._control.isa.constant(zero, 0)
                else:
                    self._code += self._vectors.bitwise("xor", piece.size, zero, zero, zero)
            self._put_back(piece, 0, zero)

    def _copy(self, piece: _Piece) -> None:
        target, source = piece.places
        if isinstance(target, str) and isinstance(source, Memory):
            self._code.append(self.load(piece.bank, target, source))
        else:
            assert isinstance(target, Memory), "one place is held at a time"
            self._put_back(piece, 0, self._fetched(piece, 1, 1))

    def _make_mask(self, pieces: Sequence[_Piece], lanes: st.Lanes | None) -> None:
        bit, banks = self._spare[0], {piece.bank for piece in pieces}
        if lanes:
            assert GENERAL not in banks
            self._code += self._vectors.lane_mask(bit, lanes)
        elif banks != {GENERAL}:
            self._code += [self._control.negate(bit), *self._vectors.broadcast(0, bit)]
        if GENERAL in banks:
            self._code.append(Placed(self._control.test, (), (bit,)))

    def _move(self, piece: _Piece) -> None:
        is_held = isinstance(piece.places[0], str)
        target = self._fetched(piece, 0, 1)
        if piece.bank == GENERAL:
            source, choose = piece.places[1], self._control.choose
            direct = isinstance(source, Memory) and self._control.choose_loaded(target, source)
            self._code.append(direct or choose(target, self._fetched(piece, 1, 2 - is_held)))
        else:
            self._code += self._vectors.blend(piece.size, target, self._last_operand(piece, 1, 2))
        self._put_back(piece, 0, target)

    def _swap(self, piece: _Piece) -> None:
        first, second = self._fetched(piece, 0, 1), self._fetched(piece, 1, 2)
        other, size, choose = self._temporary(piece, 3), piece.size, self._control.choose
        if piece.bank == GENERAL:
            self._code.append(self._control.isa.move(GENERAL, other, first))
            self._code += [choose(first, second), choose(second, other)]
        else:
            bitwise = self._vectors.bitwise
            self._code += bitwise("xor", size, other, first, second)
            self._code += bitwise("and", size, other, other, self._vectors.name(0, size))
            self._code += bitwise("xor", size, first, first, other)
            self._code += bitwise("xor", size, second, second, other)
        self._put_back(piece, 0, first)
        self._put_back(piece, 1, second)

    def _swap_halves(self, pieces: Sequence[_Piece]) -> None:
        control, (bit, order, other) = self._control, self._spare[:3]
        self._code += control.isa.constant(order, _IN_ORDER)
        self._code += control.isa.constant(other, self._vectors.halves_swapped)
        self._code += [Placed(control.test, (), (bit,)), control.choose(order, other)]
        self._code += self._vectors.widen_order(order)
        for piece in pieces:
            register = self._fetched(piece, 0, 1)
            self._code.append(self._vectors.permute(register))
            self._put_back(piece, 0, register)

    def _add_rows(self, pieces: Sequence[_Piece], row_bytes: int) -> None:
        vectors = self._vectors
        self._code += vectors.broadcast(3, self._spare[0])
        for row in range(st.ROWS):
            self._code += vectors.spread(3, row)
            for size, bank, (target, source) in pieces:
                assert isinstance(source, Memory)
                source = source._replace(offset=source.offset + row * row_bytes)
                piece, term = _Piece(size, bank, [target, source]), vectors.name(2, size)
                self._fetched(piece, 1, 2)
                self._code += vectors.bitwise("and", size, term, term, vectors.name(0, size))
                total = self._fetched(piece, 0, 1)
                self._code += vectors.bitwise("xor", size, total, total, term)
                self._put_back(piece, 0, total)
