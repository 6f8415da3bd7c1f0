"""What the three processors have in common: addresses, flags and the flow of control."""

from __future__ import annotations

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import ClassVar, TypeAlias

from ..findings import Fault, Finding, Unproved
from ..image import Image, Instruction
from ..words.graph import Graph
from ..words.node import Node, Op, Word, cone, mask_of, ones, signed
from .memory import Region
from .paging import Paging
from .realigning import Realignment

# Most flags are never read, so each is worked out only when it is.
Flag: TypeAlias = Word | Callable[[], Word]

IMAGE, CALLER, STACK = "the program", "the caller", "the stack"
FRAME = "the aligned frame"  # the stack again, by way of an address that was rounded down
STACK_GRAIN = 64  # offsets into the stack are from an address that is a multiple of this
_LARGEST_FRAME = 1 << 20
_MOST_STEPS = 2_000_000
GENERAL = "r", "x", "sp"  # how the names start of the registers that are no vectors or masks


@dataclass(slots=True)
class IsZero:
    graph: Graph
    word: Word

    def __call__(self) -> Word:
        return self.graph.invert(self.graph.nonzero(self.word))


@dataclass(frozen=True)
class _Arbitrary:
    what: str
    serial: int

    def __str__(self) -> str:
        return self.what


@dataclass(frozen=True)
class Convention:
    word: int
    arguments: tuple[str, ...]
    result: str
    preserved: tuple[str, ...]
    stack_pointer: str
    link_register: str | None  # None if a call pushes its return address
    stack_alignment: int
    red_zone: int = 0
    home_space: int = 0  # bytes above the return address that the callee may use
    preserved_bits: int = 64  # of a vector register


class Machine(ABC):
    convention: ClassVar[Convention]
    widths: ClassVar[Mapping[str, int]]  # of every register
    implied: ClassVar[Mapping[str, tuple[str, ...]]]  # features that come with another

    def __init__(
        self, graph: Graph, image: Image, features: Iterable[str], *, constant_time: bool = True
    ) -> None:
        self.graph = graph
        self.image = image
        self.word = self.convention.word
        self._full = ones(self.word)
        self.constant_time = constant_time
        self.features = set(features)
        for feature, others in self.implied.items():
            if feature in self.features:
                self.features.update(others)
        self.registers: dict[str, Word] = {}
        self.flags: dict[str, Flag] = {}
        self.regions: dict[str, Region] = {}
        self.trace: list[Instruction] = []
        self.alignment_used = 1  # the most that the code has asked of the stack's address
        self.realignment = Realignment(self.convention.stack_alignment)
        self.paging = Paging()
        self.skips_page: Instruction | None = None  # the first that could leap a guard page
        self.depends_on_place = False  # whether the bytes that it ran do not settle what it does
        self.instruction = Instruction(0, "", 0, "", 0)
        self.written: set[str] = set()  # the registers, since anyone last cleared it
        self.watcher: Callable[[int | None], None] | None = None  # is told each next address
        self._next: int | None = None
        self._serials = itertools.count()
        self._losses = 0  # of the vector registers

    @abstractmethod
    def execute(self, text: str) -> None: ...

    def fetch(self, address: int) -> Instruction | None:
        return self.image.instructions.get(address)

    def run(self, address: int, until: Container[int] = ()) -> int | None:
        """Until control is back with the caller, or comes to one of those addresses."""
        self._next = address
        try:
            while self._next is not None and self._next not in until:
                instruction = self.fetch(self._next)
                if instruction is None:
                    raise Unproved("readable", "control leaves the instructions of this object")
                if len(self.trace) == _MOST_STEPS:
                    raise Unproved("readable", f"it runs for over {_MOST_STEPS} instructions")
                self.trace.append(instruction)
                self.graph.site = self.instruction = instruction
                self._next = instruction.following
                self.execute(instruction.text)
                if self.watcher:
                    self.watcher(self._next)
        except Finding as finding:
            finding.site = str(self.instruction) if self.trace else ""
            raise
        except (LookupError, ValueError):
            cause = "this form of the instruction is not modelled"
            raise Unproved("readable", cause, str(self.instruction)) from None
        return self._next

    def get(self, name: str) -> Word:
        word = self.registers.get(name)
        return self.on_entry(name) if word is None else word

    def on_entry(self, name: str) -> Word:
        """Or, of a vector register, what the last call left there."""
        word = self.graph.undefined(f"the caller's {name}", self.widths[name])
        if self._losses and not name.startswith(GENERAL):
            return self._past_call(name, word, f"{name} after call {self._losses}")
        return word

    def lose_vectors(self) -> None:
        """As in a call. An unwritten one counts as unchanged: the callee's proof tells of it."""
        self._losses += 1
        for name, word in self.registers.items():
            if not name.startswith(GENERAL):
                self.registers[name] = self._past_call(name, word, f"{name}, lost {self._losses}")

    def _past_call(self, name: str, word: Word, what: str) -> Word:
        graph, convention, width = self.graph, self.convention, self.widths[name]
        kept = convention.preserved_bits * (name in convention.preserved)
        rest = graph.slice(graph.undefined(what, width), kept, width - kept)
        return graph.join([(0, graph.slice(word, 0, kept)), (kept, rest)])

    def set(self, name: str, word: Word) -> None:
        self.registers[name] = word
        self.written.add(name)
        if name == self.convention.stack_pointer:
            if STACK not in self.regions:  # a signal would then overwrite a procedure's frame
                raise Unproved("steps", "the stack pointer moves within a procedure's body")
            if not _is_in_stack(word) or abs(offset := _offset(word)) > _LARGEST_FRAME:
                raise Fault("calling convention", "the stack pointer leaves the stack")
            self.realignment.note_pointer(offset, in_frame=_is_address(word, FRAME))
            self.regions[STACK].resize(offset - self.convention.red_zone)

    def cut(self, name: str, label: object, lane: int) -> Word:
        """Makes a register's word opaque, or each lane's, so that its readers all mention it."""
        graph, word = self.graph, self.get(name)

        def opaque(each: Word) -> Word:
            is_data = isinstance(each, Node) and each.op is not Op.ADDRESS
            return graph.node(Op.CUT, (each,), label, mask_of(each)) if is_data else each

        if lane:
            lanes = graph.lanes(word, lane, self.widths[name])
            self.registers[name] = graph.vector(map(opaque, lanes), lane)
        else:
            self.registers[name] = opaque(word)
            zero = self.flags.get("Z")
            if isinstance(zero, IsZero) and zero.word is word:
                self.flags["Z"] = IsZero(graph, self.registers[name])
        return self.registers[name]

    def return_at_once(self) -> None:
        """From the call that has just been made."""
        self._next, pointer = self.instruction.following, self.convention.stack_pointer
        if not self.convention.link_register:
            self.set(pointer, self.add(self.word, [(1, self.get(pointer))], self.word // 8))

    def lend_stack(self, callee: Machine) -> None:
        """Does to the stack below the pointer what a routine's run did."""
        pointer, stack = self.get(self.convention.stack_pointer), self.regions[STACK]
        top, in_frame = _offset(pointer), _is_address(pointer, FRAME)
        alignment = callee.convention.stack_alignment
        if top % alignment or callee.alignment_used > alignment:
            raise Unproved("memory", "a routine may need a stack that is aligned otherwise")
        self.alignment_used = max(self.alignment_used, callee.alignment_used)
        for depth in callee.paging.descent:
            self._note_stack(top + depth, 1, 1, in_frame=in_frame)
        stack.resize(top)
        stack.resize(top - self.convention.red_zone)

    def flag(self, name: str) -> Word:
        if name not in self.flags:
            self.flags[name] = self.arbitrary(f"the flag {name}", 1)
        flag = self.flags[name]
        return flag() if callable(flag) else flag

    def arbitrary(self, what: str, width: int) -> Word:
        """Undefined, and not the same as any other word, so that no two cancel."""
        return self.graph.undefined(_Arbitrary(what, next(self._serials)), width)

    def need(self, feature: str) -> None:
        if feature not in self.features:
            raise Fault("features", f"it needs {feature}, which the manifest does not list")

    def address(self, region: str, offset: int, index: Word = 0) -> Word:
        data = region, offset if abs(offset) < _LARGEST_FRAME else signed(offset, self.word)
        return self.graph.node(Op.ADDRESS, () if index == 0 else (index,), data, self._full)

    def add(self, width: int, terms: Sequence[tuple[int, Word]], constant: int = 0) -> Word:
        """A sum in `width` bits. An address plus an offset is an address."""
        graph = self.graph
        if width == self.word and (addresses := [x for x in terms if _is_address(x[1])]):
            sign, base = addresses[0]
            if sign == 1 and isinstance(base, Node) and len(terms) < 3 and not base.operands:
                steps = [k * x for k, x in terms if isinstance(x, int)]
                if len(steps) == len(terms) - 1:
                    return self.address(base.data[0], base.data[1] + constant + sum(steps))
            regions: dict[str, int] = {}
            rest: list[tuple[int, Word]] = []
            for sign, word in terms:
                if isinstance(word, Node) and word.op is Op.ADDRESS:
                    regions[word.data[0]] = regions.get(word.data[0], 0) + sign
                    rest += [(sign, x) for x in (word.data[1], *word.operands)]
                else:
                    rest.append((sign, word))
            if FRAME in regions and STACK in regions:
                self.realignment.is_regular = False
                regions[STACK] += regions.pop(FRAME)
            left = [(region, count) for region, count in regions.items() if count]
            if not left:
                return graph.slice(graph.sum(rest, constant), 0, width)
            if len(left) == 1 and left[0][1] == 1:
                constant += sum(sign * x for sign, x in rest if isinstance(x, int))
                index = graph.sum((sign, x) for sign, x in rest if isinstance(x, Node))
                return self.address(left[0][0], constant, index)
        return graph.slice(graph.sum(terms, constant), 0, width)

    def and_(self, left: Word, right: Word) -> Word:
        """Also rounds an address in the stack down."""
        if isinstance(right, int) and _is_in_stack(left):
            grain = (1 << self.word) - right
            if grain <= STACK_GRAIN and grain.bit_count() == 1:
                self.alignment_used = max(self.alignment_used, grain)
                if grain <= self.convention.stack_alignment and _is_address(left, STACK):
                    return self.address(STACK, _offset(left) & -grain)
                self.realignment.note_rounding(_offset(left) % grain, grain)
                return self.address(FRAME, _offset(left) & -grain)
        return self.graph.and_(left, right)

    def overflow(self, width: int, x: Word, sign: int, y: Word, result: Word) -> Word:
        """Whether x + y, or x - y, does not fit as a signed number."""
        graph = self.graph
        top_x, top_y, top = (graph.slice(word, width - 1, 1) for word in (x, y, result))
        return graph.and_(graph.xor(graph.xor(top_x, top_y), int(sign > 0)), graph.xor(top_x, top))

    def insert(self, word: Word, field: Word, start: int, bits: int, width: int) -> Word:
        graph, end = self.graph, start + bits
        kept = [(0, graph.slice(word, 0, start)), (end, graph.slice(word, end, width - end))]
        return graph.join([*kept, (start, graph.slice(field, 0, bits))])

    def known(self, word: Word, what: str) -> int:
        """A value that steers the machine, and so must not come from the operands."""
        if isinstance(word, int):
            return word
        self._blame(word, what)
        raise Unproved("readable", f"{what} is not a constant")

    def _blame(self, word: Word, what: str) -> None:
        nodes = cone([word])
        if self.constant_time and any(node.op is Op.INPUT for node in nodes):
            raise Fault("constant time", f"{what} depends on the operands")
        for node in nodes:
            if node.op is Op.UNDEFINED:
                raise Fault("initialised", f"{what} depends on {node.data}")

    def count(self, word: Word) -> int:
        if isinstance(word, Node):
            raise Unproved("readable", "a shift or shuffle is steered by a variable")
        return word

    def shift_right_by(self, word: Word, count: Node, width: int) -> Word:
        """Only a procedure has a shift whose count is a variable."""
        return self.count(count)

    def variable_time(self, *operands: Word) -> None:
        for operand in operands:
            self._blame(operand, "the time that a division takes")
        raise Unproved("readable", "division is not modelled")

    def branch(self, condition: Word, address: int) -> None:
        if self.known(condition, "a branch"):
            self._next = address

    def jump(self, target: Word) -> None:
        if target is self.address(CALLER, 0):
            self._next = None
        elif isinstance(target, Node) and _is_address(target, IMAGE) and not target.operands:
            self._next = _offset(target)
        else:
            self._blame(target, "the target of a jump")
            raise Fault("calling convention", "it does not return to its caller")

    def load(self, address: Word, size: int, alignment: int = 1) -> Word:
        if not isinstance(address, Node) or address.op is not Op.ADDRESS:
            raise self._wild(address)
        name, offset = address.data
        if not address.operands:
            return self._load(name, offset, size, alignment)
        (index,) = address.operands
        self._blame(index, "an address")
        graph, whole = self.graph, cache(lambda at: self._load(name, offset + at, size, alignment))

        def column(start: int) -> Word:
            return graph.lookup(index, lambda at: graph.slice(whole(at), start, self.word))

        return graph.join((start, column(start)) for start in range(0, 8 * size, self.word))

    def _load(self, name: str, offset: int, size: int, alignment: int) -> Word:
        if name != IMAGE:
            return self._region(name, offset, size, alignment, writes=False).load(offset, size)
        self.depends_on_place = True
        section = self.image.section(offset, size)
        if section is None:
            raise Fault("memory", "it reads something that is neither an argument nor a constant")
        if offset % alignment or section.alignment % alignment:
            raise Fault("memory", f"the constant may not be aligned to {alignment} bytes")
        return self.image.read(offset, size) or 0

    def store(self, address: Word, size: int, word: Word, alignment: int = 1) -> None:
        if not isinstance(address, Node) or address.op is not Op.ADDRESS or address.operands:
            raise self._wild(address)
        name, offset = address.data
        self._region(name, offset, size, alignment, writes=True).store(offset, size, word)

    def probe(self, address: Word, size: int) -> bool:
        """Touches the stack below the frame. False, and nothing done, for any other address."""
        if not _is_in_stack(address) or STACK not in self.regions:
            return False
        offset, in_frame = _offset(address), _is_address(address, FRAME)
        if offset + size > self.regions[STACK].span.start:
            return False
        if not self.paging.touch(offset, in_frame=in_frame, play=self.realignment.play):
            raise skipped_page()
        return True

    def _wild(self, address: Word) -> Finding:
        self._blame(address, "an address")
        return Unproved("memory", "an address is not a fixed offset into an argument or the frame")

    def _region(self, name: str, offset: int, size: int, alignment: int, *, writes: bool) -> Region:
        in_frame, verb = name == FRAME, "writes" if writes else "reads"
        name = STACK if in_frame else name
        region = self.regions.get(name)
        if region is None or (writes and not region.writable):
            raise Fault("memory", f"it {verb} {name}, which is not its own")
        if offset < region.span.start or offset + size > region.span.stop:
            place = "outside its frame" if name == STACK else f"outside {name}, at offset {offset}"
            raise Fault("memory", f"it {verb} {place}")
        if offset % alignment or region.alignment % alignment:
            raise Fault("memory", f"it needs {name} to be aligned to {alignment} bytes")
        if name == STACK:
            self.alignment_used = max(self.alignment_used, alignment)
            self._note_stack(offset, size, alignment, in_frame=in_frame)
        return region

    def _note_stack(self, offset: int, size: int, alignment: int, *, in_frame: bool) -> None:
        self.realignment.note_access(offset, size, alignment, in_frame=in_frame)
        if not self.paging.touch(offset, in_frame=in_frame, play=self.realignment.play):
            self.skips_page = self.skips_page or self.instruction


def skipped_page(site: str = "") -> Fault:
    return Fault("memory", "it skips a page of the stack, and so could leap a guard page", site)


def _is_address(word: Word, region: str | None = None) -> bool:
    if not isinstance(word, Node) or word.op is not Op.ADDRESS:
        return False
    return region is None or (word.data[0] == region and not word.operands)


def _is_in_stack(word: Word) -> bool:
    return _is_address(word, STACK) or _is_address(word, FRAME)


def _offset(address: Word) -> int:
    assert isinstance(address, Node)
    offset: int = address.data[1]
    return offset
