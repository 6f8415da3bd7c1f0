"""Follows every word through finished code, to know where it lies at each line."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from ..code import FRAME, GENERAL, Function, Memory, Placed, Value


class Cell(NamedTuple):
    area: int
    offset: int
    size: int


Place = str | Cell
Content = Value | int  # an int is the argument with that index


@dataclass
class _Stay:
    place: Place
    first: int  # the first and last instructions that find the word there
    last: int


class Places:
    """It reads the instructions as they will be printed, so no later pass can make it wrong."""

    def __init__(self, function: Function, word: int) -> None:
        self.read: list[list[Content]] = []  # by each instruction
        self._function = function
        self._size = word // 8
        self._held: dict[Place, tuple[Content, _Stay]] = {}
        self._stays: dict[Content, list[_Stay]] = {}
        for index, register in enumerate(function.entry):
            self._put(register, index)
        for words in function.lowered.words.values() if function.lowered else ():
            for value in words:
                if isinstance(value, Value) and value.home and value.home.area >= 0:
                    self._put(Cell(*value.home[1:4]), value)
        for instruction in function.code:
            self._follow(instruction)

    def find(self, content: Content, position: int) -> Place | None:
        """Before the instruction at `position`. A register is preferred, and then the newest."""
        stays = reversed(self._stays.get(content, ()))
        places = [stay.place for stay in stays if stay.first <= position <= stay.last]
        return min(places, key=lambda place: isinstance(place, Cell), default=None)

    def _follow(self, instruction: Placed) -> None:
        opcode, outputs, inputs = instruction[:3]
        memory = next((x for x in inputs if isinstance(x, Memory)), None)
        contents = [self._get(x) for x in inputs if not isinstance(x, Memory)]
        loaded = []
        if memory and not opcode.is_store:
            count = 1 if instruction.values else max(1, len(outputs))
            loaded = [*map(self._get, _cells(memory, count))]
        read = [*contents, *loaded, self._get(memory.base if memory else None)]
        self.read.append([x for x in read if x is not None])
        if opcode.callee:
            self._call(instruction)
        elif memory and opcode.is_store:
            for cell, content in zip(_cells(memory, len(contents)), contents, strict=True):
                self._put(cell, content if self._is_whole(cell, content) else None)
        else:
            # What computes no value is a move or a load, or else it makes a constant or an address.
            results = instruction.values or ([*contents, *loaded] if len(inputs) == 1 else [])
            for at, register in enumerate(outputs):
                self._put(register, results[at] if at < len(results) else None)

    def _call(self, instruction: Placed) -> None:
        function = self._function
        assert function.lowered
        result, *operands = function.lowered.passed[instruction.opcode]
        self.read[-1] = [word for words in operands for word in map(self._original, words)]
        for register in [place for place in self._held if isinstance(place, str)]:
            self._put(register, None)
        for word in result:
            assert word.home
            offset = function.buffers[word.home.area] + word.home.offset
            self._put(Cell(FRAME, offset, self._size), word)

    def _original(self, word: Value) -> Content:
        """A word that was put in a buffer is read from there under another name."""
        assert self._function.lowered
        return self._function.lowered.originals.get(word, word)

    def _is_whole(self, cell: Cell, content: Content | None) -> bool:
        """A store to an argument may take only a part of its register."""
        is_word = isinstance(content, Value) and content.bank == GENERAL and cell.size == self._size
        return cell.area == FRAME or (cell.area >= 0 and is_word)

    def _get(self, place: object) -> Content | None:
        held = self._held.get(place) if isinstance(place, str | Cell) else None
        return held[0] if held else None

    def _put(self, place: Place, content: Content | None) -> None:
        if self._get(place) is content and content is not None:
            return
        if old := self._held.pop(place, None):
            old[1].last = len(self.read) - 1
        if content is not None:
            stay = _Stay(place, len(self.read), len(self._function.code))
            self._held[place] = content, stay
            self._stays.setdefault(content, []).append(stay)


def _cells(memory: Memory, count: int) -> list[Cell]:
    size, start = memory.size // max(1, count), memory.skipped + memory.offset
    return [Cell(memory.area, start + at * size, size) for at in range(count)]
