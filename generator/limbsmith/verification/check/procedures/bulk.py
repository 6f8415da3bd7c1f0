"""A block that moves whole places, or that only loads or stores what registers hold.

It is run once for each value of its bit, on the same instructions. It takes a fixed time if each
run goes to the same addresses. Where each lane has a bit, the rest of the word stays unknown, and
only that lane's result counts. That its places do not overlap is shown of the steps.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from math import gcd

from ..armv7 import Arm
from ..execution.convention import held, hold
from ..execution.memory import Region
from ..findings import Fault, Unproved
from ..image import Instruction
from ..steps import ROWS, Operation, Place, Statement
from ..words.node import Node, Op, Word, ones
from .placement import Held, Start
from .stepping import Known, Lanes, Scene, Stepper, departs, united

# Some bits, as those of the unknowns whose exclusive or they are: each with its lowest bit's place.
Bits = frozenset[tuple[object, int]]


def check_bulk(
    scene: Scene, statement: Statement, code: Sequence[Instruction], start: Start, end: Start
) -> tuple[Lanes, bool]:
    """Gives the registers that it changes, and whether it depends on where it is linked."""
    if issubclass(scene.processor, Arm) and any(map(Arm.may_skip_more_than_a_move, code)):
        raise departs("a conditional instruction")
    if any(isinstance(x, Operation) for x in statement):
        raise departs("a bit that is no variable")
    steering = next((x for x in statement[1:] if isinstance(x, str | int)), 0)
    lanes = statement[4][0] if statement[0] == "move" and statement[4] else 0
    if lanes and not (isinstance(steering, str) and 8 * lanes <= scene.procedure.word):
        raise departs("the bits of the lanes")
    values = (
        range(1 << ROWS if statement[0] == "rows" else 2)
        if isinstance(steering, str)
        else [steering & ones(scene.procedure.word)]
    )
    changed, runs = Lanes(), []
    for value, lane in product(values, range(lanes) or [None]):
        given = Known(value) if lane is None else Known(value << 8 * lane + 7, 1 << 8 * lane + 7)
        known = {steering: given} if isinstance(steering, str) else {}
        runs.append(run := _Run(scene, start, statement, known))
        run.check(code, end, value, lane)
        changed = united(changed, run.changed())
    if any(run.accesses != runs[0].accesses for run in runs):
        raise Fault("constant time", "an address depends on a secret", str(code[0]))
    return changed, runs[0].machine.depends_on_place


class _Run(Stepper):
    def __init__(
        self, scene: Scene, start: Start, statement: Statement, known: dict[str, Known]
    ) -> None:
        super().__init__(scene, start, known)
        self._start, self._verb = start, statement[0]
        self._lanes: tuple[int, ...] = statement[4] if self._verb == "move" else ()
        self._places = [x for x in statement[1:] if isinstance(x, Place)]
        self._regions: list[tuple[Word, Region]] = []

    def check(self, code: Sequence[Instruction], end: Start, bit: int, lane: int | None) -> None:
        operands = len(self._places)
        if operands and end.held != self._start.held:
            raise departs("what the registers hold")
        if not operands:
            self._places = [
                Place(x.buffer, x.offset, x.size, ()) for x in (*self._start.held, *end.held)
            ]
            if self._start.held and end.held:
                raise departs("what the registers hold")
        for number, place in enumerate(self._places):
            self._regions.append((self.address(place), self._open(number, place, operands)))
        others = {x: self.unknown(x, 8 * x.size) for x in self._start.held}
        for each, word in others.items():
            found = self._find(each)
            hold(
                self.machine,
                each.register,
                each.size,
                self._unknown(*found, each.size) if found else word,
            )
        self.execute(code)
        self.check_homes(end)
        for each in end.held:
            word = held(self.machine, each.register, each.size)
            if found := self._find(each):
                self._regions[found[0]][1].store(found[1], each.size, word)
            elif word is not others[each]:
                raise departs(f"what {each.register} holds")
        for number, (place, (_, region)) in enumerate(
            zip(self._places, self._regions, strict=True)
        ):
            grain = gcd(place.size, 4)
            for at in range(0, place.size, grain):
                if lane is not None and at // self._lanes[1] % self._lanes[0] != lane:
                    continue
                if _bits(region.contents(at, grain), 0, 8 * grain) != self._wanted(number, at, bit):
                    raise departs(f"what is left in {place.buffer}")

    def _unknown(self, number: int, offset: int, size: int) -> Word:
        whole = self.unknown(number, 8 * self._places[number].size)
        return self.graph.slice(whole, 8 * offset, 8 * size)

    def _open(self, number: int, place: Place, operands: int) -> Region:
        """The memory behind what a register holds has nothing in it."""
        is_written = not operands or number == 0 or self._verb == "swap"
        region = Region(
            self.graph,
            place.buffer,
            4,
            range(place.size),
            self._alignment(place),
            writable=is_written,
        )
        whole = self._unknown(number, 0, place.size)
        region.store(0, place.size, whole)
        for each in self._start.held:
            if (found := self._find(each)) and found[0] == number:
                region.store(
                    found[1], each.size, self.machine.arbitrary("what is held", 8 * each.size)
                )
        return region

    def _alignment(self, place: Place) -> int:
        scene, steps = self.scene, (place.offset, *(stride for _, stride in place.indices))
        if place.buffer in scene.placement.buffers:
            return gcd(scene.alignment, scene.placement.buffers[place.buffer], *steps)
        if place.buffer in scene.procedure.constants:
            section = scene.image.section(address := scene.constant(place.buffer), 1)
            return gcd(section.alignment if section else 1, address, *steps)
        units = (
            x.buffer.unit for x in scene.procedure.parameters if x.buffer and x.name == place.buffer
        )
        return gcd(next(units, 1), *steps)

    def _find(self, each: Held) -> tuple[int, int] | None:
        """The place that it is a part of, and where in that."""
        for number, place in enumerate(self._places):
            offset = each.offset - place.offset
            if place.buffer == each.buffer and (place.indices or -each.size < offset < place.size):
                if place.indices or not 0 <= offset <= place.size - each.size:
                    raise departs(f"the use of {place.buffer} while registers hold it")
                return number, offset
        return None

    def _wanted(self, number: int, at: int, bit: int) -> Bits:
        size, sources = self._places[0].size, [(number, at)]
        match self._verb, number:
            case "clear", 0:
                sources = []
            case "copy", 0:
                sources = [(1, at)]
            case ("move", 0) | ("swap", _) if bit:
                sources = [(1 - number, at)]
            case "halves", 0:
                sources = [(0, at ^ 16 * bit)]
            case "rows", 0:
                sources += [(1, row * size + at) for row in range(ROWS) if bit >> row & 1]
        return frozenset((source, 8 * offset) for source, offset in sources)

    def _locate(self, address: Word, size: int, alignment: int) -> tuple[Region, int]:
        constant, atoms = self.terms.sum(address, self.bits)
        for number, (start, region) in enumerate(self._regions):
            first, others = self.terms.sum(start, self.bits)
            if atoms == others and 0 <= (offset := constant - first) <= region.span.stop - size:
                if offset % alignment or region.alignment % alignment:
                    raise Fault(
                        "memory", f"it needs {region.name} to be aligned to {alignment} bytes"
                    )
                self.accesses.append((number, offset, size))
                return region, offset
        raise Unproved("memory", "an address is not shown to lie in the step's own places")

    def load(self, address: Word, size: int, alignment: int) -> Word:
        region, offset = self._locate(address, size, alignment)
        return region.load(offset, size)

    def store(self, address: Word, size: int, word: Word, alignment: int) -> None:
        region, offset = self._locate(address, size, alignment)
        if not region.writable:
            raise Fault("memory", f"it writes {region.name}, which it should only read")
        region.store(offset, size, word)

    def read(self, place: Place) -> Word:
        raise departs("an index that is loaded")


def _bits(word: Word, offset: int, width: int) -> Bits:
    """Whatever is not such a sum stands for itself, and so equals none of the steps' own."""
    if isinstance(word, int) or word.mask >> offset & ones(width) == 0:
        value = 0 if isinstance(word, Node) else word >> offset & (1 << width) - 1
        return frozenset([(None, value)] if value else [])
    if word.op is Op.UNKNOWN and not word.operands and offset + width <= word.mask.bit_length():
        return frozenset([(word.data, offset)])
    if word.op is Op.SLICE and offset + width <= word.data[1]:
        return _bits(word.operands[0], word.data[0] + offset, width)
    if word.op is Op.XOR:
        return _bits(word.operands[0], offset, width) ^ _bits(word.operands[1], offset, width)
    if word.op is Op.AND:
        parts = {_bits(x, offset, width) for x in word.operands} - {_bits(ones(width), 0, width)}
        if len(parts) == 1 or frozenset() in parts:
            return min(parts, key=len)
    if word.op is Op.JOIN:
        if not (word.mask ^ word.data[0]) >> offset & ones(width):
            return _bits(word.data[0], offset, width)
        for shift, part in zip(word.data[1:], word.operands, strict=True):
            if (
                shift <= offset
                and part.mask >> offset - shift & (1 << width) - 1 == (1 << width) - 1
            ):
                return _bits(part, offset - shift, width)
    return frozenset([(word, offset)])
