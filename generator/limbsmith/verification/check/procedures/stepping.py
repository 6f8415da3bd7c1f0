"""Runs one block of a procedure from any state in which its variables are at home."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, cast

from ..execution.arm import ArmMachine
from ..execution.convention import OWN_FRAME
from ..execution.lanes import pack, shift_right, unpack
from ..execution.machine import IMAGE, Machine
from ..execution.memory import Region
from ..findings import Finding, Unproved
from ..image import Image, Instruction
from ..steps import Expression, Place, Procedure
from ..words.graph import Graph
from ..words.node import Node, Op, Word, ones
from .placement import Placement, Start
from .terms import Terms

CALLS = "call ", "bl "
Lanes = dict[str, frozenset[int]]  # by register, where some 64 bits of it start


class Known(NamedTuple):
    """Some bits of a variable."""

    value: int
    mask: int = -1


@dataclass(frozen=True)
class Scene:
    """One procedure in one build."""

    processor: type[Machine]
    image: Image
    procedure: Procedure
    placement: Placement
    features: frozenset[str]
    alignment: int  # of the frame
    constant: Callable[[str], int]  # gives its address


def departs(what: str) -> Unproved:
    return Unproved("steps", f"{what} is not as the procedure has it")


class _Watched(Machine):
    """Leaves memory and the flow of control to a `Stepper`."""

    stepper: Stepper

    def address(self, region: str, offset: int, index: Word = 0) -> Word:
        self.depends_on_place |= region == IMAGE
        return super().address(region, offset, index)

    def load(self, address: Word, size: int, alignment: int = 1) -> Word:
        if region := self.stepper.private(address, size, alignment):
            return region.load(cast(Node, address).data[1], size)
        return self.stepper.load(address, size, alignment)

    def store(self, address: Word, size: int, word: Word, alignment: int = 1) -> None:
        if region := self.stepper.private(address, size, alignment):
            region.store(cast(Node, address).data[1], size, word)
        else:
            self.stepper.store(address, size, word, alignment)

    def branch(self, condition: Word, address: int) -> None:
        self.stepper.branch(condition)

    def jump(self, target: Word) -> None:
        raise departs("a jump")

    def shift_right_by(self, word: Word, count: Node, width: int) -> Word:
        if width != self.word:
            raise departs("a shift")
        return self.graph.node(Op.UNKNOWN, (word, count), "shift", ones(width))


@cache
def _watched(processor: type[Machine]) -> type[_Watched]:
    return type(processor.__name__, (_Watched, processor), {})


def changed_lanes(machine: Machine, names: Iterable[str], *, constants_too: bool) -> Lanes:
    graph, found = machine.graph, {}
    for name in names:
        width, lanes = machine.widths[name], set()
        now, before = machine.get(name), machine.on_entry(name)
        if now is before or (isinstance(now, int) and not constants_too):
            continue
        if isinstance(now, int) or (now.op is Op.UNDEFINED and now.mask == ones(width)):
            found[name] = frozenset(range(0, width, 64))
            continue
        for start in range(0, width, 64):
            word = _uncut(graph, graph.slice(now, start, 64))
            if word is not graph.slice(before, start, 64) and (
                constants_too or isinstance(word, Node)
            ):
                lanes.add(start)
        if lanes:
            found[name] = frozenset(lanes)
    return found


def _uncut(graph: Graph, word: Word) -> Word:
    """A certificate may have hidden the bits of a register that no instruction changed."""
    if isinstance(word, Node) and word.op is Op.CUT:
        return _uncut(graph, word.operands[0])
    if isinstance(word, Node) and word.op is Op.SLICE and word.operands[0].op is Op.CUT:
        return _uncut(graph, graph.slice(word.operands[0].operands[0], *word.data))
    return word


def united(first: Lanes, second: Lanes) -> Lanes:
    return first | {name: lanes | first.get(name, lanes) for name, lanes in second.items()}


class Stepper(ABC):
    """`values` has the variables as the steps leave them, and `machine` as the code does."""

    def __init__(self, scene: Scene, start: Start, known: Mapping[str, Known]) -> None:
        self.scene, self.graph, self.terms = scene, Graph(), Terms(scene.procedure.word)
        self.machine = machine = _watched(scene.processor)(self.graph, scene.image, scene.features)
        machine.stepper, self.bits = self, machine.word
        self.frame = machine.registers[machine.convention.stack_pointer] = machine.address(
            OWN_FRAME, 0
        )
        self.outgoing, self._private = self._region(), self._region()
        self.values: dict[str, Word] = {}
        self.condition: Word | None = None
        self.accesses: list[tuple[object, int, int]] = []  # each place, offset and size
        self._is_last = False
        for name in start.live:
            value, mask = known.get(name, Known(0, 0))
            rest = self.graph.and_(self.unknown(name, self.bits), ones(self.bits) & ~mask)
            self.values[name] = word = self.graph.or_(rest, value)
            if isinstance(home := scene.placement.homes[name], str):
                if home == machine.convention.stack_pointer or machine.widths[home] != self.bits:
                    raise departs(f"the home of {name}")
                machine.registers[home] = word
            else:
                self._private.store(home, self.bits // 8, word)

    @abstractmethod
    def load(self, address: Word, size: int, alignment: int) -> Word: ...

    @abstractmethod
    def store(self, address: Word, size: int, word: Word, alignment: int) -> None: ...

    @abstractmethod
    def read(self, place: Place) -> Word:
        """As the steps do."""

    def call(self) -> None:
        raise departs("a call")

    def branch(self, condition: Word) -> None:
        if not self._is_last:
            raise departs("a branch")
        self.condition = condition

    def unknown(self, name: object, bits: int) -> Word:
        return self.graph.node(Op.UNKNOWN, (), name, ones(bits))

    def _region(self) -> Region:
        return Region(self.graph, OWN_FRAME, self.bits // 8, range(0), 1, writable=True)

    def forget_outgoing(self) -> None:
        self.outgoing = self._region()

    def private(self, address: Word, size: int, alignment: int) -> Region | None:
        if not isinstance(address, Node) or address.op is not Op.ADDRESS or address.operands:
            return None
        (name, offset), placement = address.data, self.scene.placement
        for span, region in (
            (placement.private, self._private),
            (placement.outgoing, self.outgoing),
        ):
            if name == OWN_FRAME and span.start <= offset <= span.stop - size:
                if offset % alignment or self.scene.alignment % alignment:
                    raise Unproved(
                        "memory", f"it needs the frame to be aligned to {alignment} bytes"
                    )
                self.accesses.append((name, offset, size))
                return region
        return None

    def execute(self, code: Sequence[Instruction], *, branches: bool = False) -> None:
        """With `branches`, the last instruction's condition is kept."""
        machine = self.machine
        for instruction in code:
            self.graph.site = machine.instruction = instruction
            self._is_last, text = branches and instruction is code[-1], instruction.text
            try:
                if text.startswith(CALLS):
                    self.call()
                elif self._is_last and isinstance(machine, ArmMachine):
                    self.branch(machine.condition(text.split()[0][1:].removeprefix(".")))
                else:
                    machine.execute(text)
            except Finding as finding:
                finding.site = str(instruction)
                raise
            except (LookupError, ValueError):
                cause = "this form of the instruction is not modelled"
                raise Unproved("readable", cause, str(instruction)) from None

    def check_homes(self, start: Start) -> None:
        for name in start.live:
            home = self.scene.placement.homes[name]
            found = (
                self.machine.get(home)
                if isinstance(home, str)
                else self._private.load(home, self.bits // 8)
            )
            if name not in self.values or not self.terms.are_equal(found, self.values[name]):
                raise departs(f"the value of {name}")

    def changed(self) -> Lanes:
        return changed_lanes(self.machine, self.machine.written, constants_too=True)

    def address(self, place: Place) -> Word:
        machine, scene = self.machine, self.scene
        if place.buffer in scene.placement.buffers:
            base = machine.address(OWN_FRAME, scene.placement.buffers[place.buffer])
        elif place.buffer in scene.procedure.constants:
            base = machine.address(IMAGE, scene.constant(place.buffer))
        else:
            base = self.word(place.buffer)
        terms = [(1, base), *((stride, self.word(index)) for index, stride in place.indices)]
        return self.graph.slice(self.graph.sum(terms, place.offset), 0, self.bits)

    def word(self, expression: Expression) -> Word:
        if isinstance(expression, int):
            return expression & ones(self.bits)
        if isinstance(expression, str):
            if expression not in self.values:
                raise departs(f"the home of {expression}")
            return self.values[expression]
        operator, operands = expression
        return (
            self.read(operands[0])
            if operator == "load"
            else self._apply(operator, *map(self.word, operands))
        )

    def difference(self, x: Word, y: Word) -> Word:
        """With the bit above it set, unless it borrows."""
        return self.graph.sum([(1, x), (-1, y)], 1 << self.bits)

    def _apply(self, operator: str, x: Word, y: Word = 0, count: Word = 0) -> Word:
        graph, bits = self.graph, self.bits
        match operator, y, count:
            case "&" | "|" | "^", _, _:
                return {"&": graph.and_, "|": graph.or_, "^": graph.xor}[operator](x, y)
            case "<<", int(), _:
                return graph.shift_left(x, y, bits)
            case ">>" | "sar", int(), _:
                return shift_right(graph, x, y, bits, signed=operator == "sar")
            case ">>", _, _:
                low = graph.slice(y, 0, 6 if bits == 64 else 8)
                return graph.node(Op.UNKNOWN, (x, low), "shift", ones(bits))
            case "funnel", _, int():
                return graph.slice(graph.join([(0, x), (bits, y)]), count, bits)
            case "select", _, _:
                return graph.select(graph.nonzero(x), y, count)
            case "reverse", _, _:
                return pack(graph, unpack(graph, x, 8, bits)[::-1], 8)
            case "*32", _, _:
                whole = graph.product(graph.signed(x, 32), graph.signed(y, 32))
            case "*", _, _:
                whole = graph.product(x, y)
            case _:
                whole = graph.sum([(1, x), (1, y)]) if operator == "+" else self.difference(x, y)
        return graph.slice(whole, 0, bits)
