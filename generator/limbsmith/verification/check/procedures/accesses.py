"""The words and places that a step names, each checked as it is read or written."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from typing import NamedTuple

from ..findings import Fault, Unproved
from ..steps import Buffer, Expression, Operation, Place, Procedure
from ..words.node import ones
from . import arrays, extents, ranges
from .arrays import Array, Contents
from .ranges import Range, either, exactly

_MOST_PLACES = 1 << 16  # that one index may choose among


class Pointer(NamedTuple):
    array: int
    starts: tuple[int, ...]  # the cell that it points to is one of these
    cells: int


@dataclass
class State:
    words: dict[str, Range]
    memory: list[Array]  # a stack, with those of the innermost call on top

    def copy(self) -> State:
        return State(dict(self.words), list(self.memory))

    def joined(self, other: State, bits: int, *, widens: bool = False) -> State:
        words = {x: either(y, other.words[x]) for x, y in self.words.items() if x in other.words}
        if widens:
            words = {x: ranges.widened(self.words[x], y, bits) for x, y in words.items()}
        pairs = zip(self.memory, other.memory, strict=True)
        return State(words, [x if x is y else x.joined(y, widens=widens) for x, y in pairs])


class Accesses:
    """Of one call of a procedure. `inputs` are the caller's arrays that came with contents."""

    def __init__(
        self,
        procedure: Procedure,
        pointers: dict[str, Pointer],
        inputs: set[int],
        *,
        constant_time: bool,
    ) -> None:
        self._procedure, self._pointers, self._bits = procedure, pointers, procedure.word
        self._inputs, self._constant_time = inputs, constant_time
        self._state = State({}, [])
        self._with_extent = {each.name: each for each in procedure.parameters if each.extent}

    def _straddles(self, pointer: Pointer) -> bool:
        """Whether it has a part of a number with a limit, which a write may have broken."""
        start, end = pointer.starts[0], pointer.starts[0] + pointer.cells
        limits = self._state.memory[pointer.array].contents.limits
        return any(at < edge < at + limit.cells for at, limit in limits for edge in (start, end))

    def _passed(self, given: Place | Expression, wanted: Buffer) -> Pointer:
        if not isinstance(given, Place):
            raise Fault("memory", "a word is passed for a pointer")
        pointer = self._pointer(given)
        if (self._state.memory[pointer.array].unit, given.size) != wanted:
            raise Fault("memory", f"{given.buffer} is not of the size that is called for")
        return pointer

    def _word(self, expression: Place | Expression) -> Range:
        if isinstance(expression, int):
            return exactly(expression & ones(self._bits))
        if isinstance(expression, str):
            if expression not in self._state.words:
                raise Fault("initialised", f"{expression} may have no value yet")
            return self._state.words[expression]
        if isinstance(expression, Place):
            raise Fault("memory", "a pointer is passed for a word")
        operator, operands = expression
        if operator != "load":
            return ranges.apply(operator, self._bits, *map(self._word, operands))
        pointer = self._word_pointer(operands[0])
        cells = self._read(pointer).cells
        if None in cells:
            raise Fault("initialised", f"it may read {operands[0].buffer} before writing it")
        return arrays.as_word(filter(None, cells), self._state.memory[pointer.array].unit)

    def _public(self, expression: Expression, use: str) -> Range:
        word = self._word(expression)
        if word.is_secret and self._constant_time:
            raise Fault("constant time", f"{use} depends on a secret")
        return word

    def _word_pointer(self, place: Place) -> Pointer:
        if not 0 < 8 * place.size <= self._bits:
            raise Unproved("readable", f"{place.size} bytes are no word")
        return self._pointer(place)

    def _pointer(self, place: Place) -> Pointer:
        base, count = self._pointers[place.buffer], self._procedure.count
        unit, offsets = self._state.memory[base.array].unit, {place.offset}
        if (
            count
            and place.buffer not in self._procedure.buffers
            and not self._state.words[count].low
        ):
            raise Fault("memory", f"it may use {place.buffer} where there is no item")
        for index, stride in place.indices:
            word = self._public(index, "an address")
            if (
                word.high * stride > base.cells * unit
                or len(offsets) * (word.high - word.low) > _MOST_PLACES
            ):
                raise Fault("memory", f"an index may lie outside {place.buffer}")
            offsets = {x + at * stride for x in offsets for at in range(word.low, word.high + 1)}
        if max(offsets) + place.size > base.cells * unit or any(
            x % unit for x in (*offsets, place.size)
        ):
            raise Fault("memory", f"an access may lie outside {place.buffer}, or across its cells")
        string = self._with_extent.get(place.buffer)
        if string and max(offsets) + place.size > extents.sure_size(string, self._state.words):
            raise Fault("memory", f"an access may lie past the length of {place.buffer}")
        starts = {start + offset // unit for start in base.starts for offset in offsets}
        return Pointer(base.array, tuple(sorted(starts)), place.size // unit)

    def _overlap(self, x: Pointer, y: Pointer, may_share: bool) -> bool:
        """In part, or else at all."""
        first, second = self._state.memory[x.array], self._state.memory[y.array]
        if x.array != y.array and not (
            first.is_shared
            and second.is_shared
            and any(
                output.is_writable and at in self._inputs
                for output, at in ((first, y.array), (second, x.array))
            )
        ):
            return False
        return any(
            -x.cells * first.unit < gap < y.cells * second.unit and (gap or not may_share)
            for one, other in product(x.starts, y.starts)
            for gap in [one * first.unit - other * second.unit]
        )

    def _meet(self, first: Place, second: Place) -> bool:
        """Whether they overlap for any one value of the variables in their indices."""
        words = self._state.words
        if not self._overlap(self._pointer(first), self._pointer(second), False):
            return False
        names = [
            *{
                x
                for place in (first, second)
                for index, _ in place.indices
                for x in _variables(index)
            }
        ]
        choices = [range(words[name].low, words[name].high + 1) for name in names]
        if prod(each.stop - each.start for each in choices) > 256:
            return True
        try:
            for values in product(*choices):
                self._state.words = words | dict(zip(names, map(exactly, values), strict=True))
                if self._overlap(self._pointer(first), self._pointer(second), False):
                    return True
        finally:
            self._state.words = words
        return False

    def _read(self, pointer: Pointer) -> Contents:
        array = self._state.memory[pointer.array]
        if array.is_stale:
            raise Fault("aliasing", f"it reads {array.name} after writing what may be its buffer")
        return array.read(pointer.starts, pointer.cells)

    def _write(self, pointer: Pointer, contents: Contents) -> None:
        memory = self._state.memory
        if not (array := memory[pointer.array]).is_writable:
            raise Fault("memory", f"it writes {array.name}, which is not its own")
        for start in pointer.starts:
            old = array.read([start], pointer.cells) if pointer.starts[1:] else contents
            array = array.written(
                start, contents if old is contents else arrays.merged(old, contents)
            )
        memory[pointer.array] = array
        for at, other in enumerate(memory) if array.is_shared else ():
            may_be_one = other.is_shared and self._inputs & {at, pointer.array}
            if may_be_one and at != pointer.array and any(other.contents.cells):
                memory[at] = replace(other, is_stale=True)


def _variables(expression: Expression | Place) -> Iterator[str]:
    if isinstance(expression, str):
        yield expression
    elif isinstance(expression, Operation):
        yield from (name for operand in expression.operands for name in _variables(operand))
