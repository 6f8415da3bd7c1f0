"""The code that asks the CPU: dispatchers, and the routines for the mode of fixed timing.

Every path through it is followed. The CPU, the file's variables and the system may answer anything,
and a function of the system is taken to keep the convention. So this shows that the code is
harmless and where it may lead, but not that it reads the answers rightly.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator
from functools import cache

from ..execution.convention import check_return, enter
from ..execution.machine import CALLER, IMAGE, STACK, Machine, skipped_page
from ..findings import Fault, Finding, Unproved
from ..image import Image, Instruction
from ..words.graph import Graph
from ..words.node import Node, Op, Word, cone, ones
from ..x86_64.operands import decode
from ..x86_64.processor import Processor as X86
from .frames import Summary, summary_of, worst_of

_MOST_PATHS = 4096
_LONGEST_PATH = 2000
_FIXED_MXCSR, _DIT = 0x1FBF, 1 << 24
_BARRIER = re.compile(r"lfence|dsb nsh|isb")
_DIT_REGISTER = "(?:dit|s3_3_c4_c2_5)"
_ANSWERS = {"cpuid": ("rax", "rbx", "rcx", "rdx"), "xgetbv": ("rax", "rdx")}


class _Explorer(Machine):
    def prepare(self, choices: list[int], outside: Collection[str], mode: Word) -> None:
        self.choices, self.outside, self.mode = choices, outside, mode
        self._decided: dict[Word, int] = {}
        self._variables: dict[int, Word] = {}

    def _answer(self) -> Word:
        return self.graph.node(Op.UNKNOWN, (), len(self.graph.nodes), ones(32))

    def fetch(self, address: int) -> Instruction | None:
        if len(self.trace) > _LONGEST_PATH:
            raise Unproved("readable", f"a path has over {_LONGEST_PATH} instructions")
        instruction, name = self.image.outward.get(address, (super().fetch(address), ""))
        return instruction if not name or name in self.outside else None

    def execute(self, text: str) -> None:
        _, outward = self.image.outward.get(self.instruction.address, (None, ""))
        is_call = text.startswith(("call ", "bl ", "blx "))
        replaceable = (self.image.symbols.get(name) for name in self.outside)
        if is_call and (outward or int(text.split()[1], 16) in replaceable):
            self._call_outside()
        elif text in _ANSWERS:
            for name in _ANSWERS[text]:
                self.set(name, self._answer())
        elif isinstance(self, X86) and text.startswith(("stmxcsr ", "ldmxcsr ")):
            address = self.place(decode(text).operands[0])
            if text.startswith("st"):
                self.store(address, 4, self.mode)
            else:
                self.mode = self.load(address, 4)
        elif found := re.fullmatch(rf"mrs (x\d+), {_DIT_REGISTER}", text):
            self.set(found[1], self.mode)
        elif found := re.fullmatch(rf"msr {_DIT_REGISTER}, (x\w+)", text):
            self.mode = 0 if found[1] == "xzr" else self.graph.and_(self.get(found[1]), _DIT)
        elif not _BARRIER.fullmatch(text):
            super().execute(text)  # type: ignore[safe-super]  # it is mixed into a processor

    def _call_outside(self) -> None:
        convention, pointer = self.convention, self.get(self.convention.stack_pointer)
        assert isinstance(pointer, Node)
        if pointer.data[1] % convention.stack_alignment or convention.home_space:
            raise Fault("calling convention", "the stack is not fit for a call")
        for name, width in self.widths.items():
            if name not in (*convention.preserved, convention.stack_pointer):
                self.registers[name] = self.graph.node(
                    Op.UNKNOWN, (), len(self.graph.nodes), ones(width)
                )
        self.flags = {}

    def known(self, word: Word, what: str) -> int:
        if isinstance(word, int) or word.mask != 1 or not self.is_harmless(word):
            return super().known(word, what)
        if word not in self._decided:
            if len(self._decided) == 2 * len(self.choices):
                self.choices.append(0)
            choice = self.choices[len(self._decided) // 2]
            self._decided |= {word: choice, self.graph.invert(word): 1 - choice}
        return self._decided[word]

    def condition(self, name: str) -> Word:
        return self.known(super().condition(name), "a condition")  # type: ignore[misc]

    @staticmethod
    def is_harmless(word: Word) -> bool:
        """Whether it is made of answers alone."""
        return all(node.op not in (Op.UNDEFINED, Op.INPUT, Op.ADDRESS) for node in cone([word]))

    def _variable(self, address: Word, size: int, *, writes: bool) -> int | None:
        if not isinstance(address, Node) or address.op is not Op.ADDRESS or address.operands:
            return None
        region, offset = address.data
        is_own = any(offset in x and offset + size - 1 in x for x in self.image.variables)
        is_hosts = offset == 0 and not writes and self.image.undefined
        return (
            int(offset)
            if region == IMAGE and size == 4 and offset % 4 == 0 and (is_own or is_hosts)
            else None
        )

    def load(self, address: Word, size: int, alignment: int = 1) -> Word:
        if (offset := self._variable(address, size, writes=False)) is None:
            return super().load(address, size, alignment)
        return self._variables.setdefault(offset, self._answer())

    def store(self, address: Word, size: int, word: Word, alignment: int = 1) -> None:
        if (offset := self._variable(address, size, writes=True)) is None:
            super().store(address, size, word, alignment)
        elif not self.is_harmless(word):
            raise Fault("memory", "it keeps something of its caller's in a variable")
        elif (
            isinstance(word, Node)
            and word.op is Op.OR
            and isinstance(ones_set := word.operands[1], int)
        ):
            # So that a bit which says "asked" is seen to be set.
            rest = self.graph.and_(word.operands[0], ones(32) & ~ones_set)
            self._variables[offset] = self.graph.or_(rest, ones_set & ones(32))
        else:
            self._variables[offset] = self.graph.slice(word, 0, 32)


@cache
def _exploring(processor: type[Machine]) -> type[_Explorer]:
    return type(processor.__name__, (_Explorer, processor), {})


def _paths(
    processor: type[Machine], image: Image, outside: Collection[str], mode: Callable[[Graph], Word]
) -> Iterator[_Explorer]:
    """The caller runs each machine, which then settles where the next is to turn off."""
    choices: list[int] = []
    for _ in range(_MOST_PATHS):
        machine = _exploring(processor)(graph := Graph(), image, ())
        machine.prepare(choices, outside, mode(graph))
        yield machine
        if machine.skips_page:
            raise skipped_page(str(machine.skips_page))
        while choices and choices[-1]:
            choices.pop()
        if not choices:
            return
        choices[-1] = 1
    raise Unproved("readable", f"it has over {_MOST_PATHS} paths")


def _mxcsr(graph: Graph) -> Word:
    return graph.undefined("the caller's mode", 32)


def _call(machine: _Explorer, entry: int, *arguments: Word) -> None:
    enter(machine, arguments, 0)
    machine.run(entry)
    try:
        check_return(machine, 0)
    except Finding as finding:
        finding.site = str(machine.instruction)
        raise


def check_question(
    processor: type[Machine], image: Image, entry: int, outside: Collection[str]
) -> None:
    """A function that another file may replace."""
    for machine in _paths(processor, image, outside, _mxcsr):
        _call(machine, entry)
        if machine.mode is not _mxcsr(machine.graph):
            raise Fault("calling convention", "it changes the mode")


def check_timing(
    processor: type[Machine], image: Image, fix: int, restore: int, outside: Collection[str]
) -> Summary:
    """The second, given the first's result, puts back the caller's mode. It asks nothing."""
    summaries, is_x86 = [], issubclass(processor, X86)
    modes: list[Callable[[Graph], Word]] = [_mxcsr] if is_x86 else [lambda _: 0, lambda _: _DIT]
    for mode in modes:
        for machine in _paths(processor, image, outside, mode):
            _call(machine, fix)
            if is_x86 and machine.mode != _FIXED_MXCSR:
                raise Fault("constant time", "it does not set the mode of fixed timing")
            result, machine.outside = (
                machine.graph.slice(machine.get(machine.convention.result), 0, 32),
                (),
            )
            # What the system leaves in a register is no secret.
            machine.registers = {
                x: y for x, y in machine.registers.items() if not machine.is_harmless(y)
            }
            summaries.append(summary_of(machine))
            machine.registers, machine.flags = {}, {}
            _call(machine, restore, result)
            if machine.mode != mode(machine.graph):
                raise Fault("calling convention", "the mode of fixed timing is not restored")
            summaries.append(summary_of(machine))
    return worst_of(summaries)


def check_dispatcher(
    processor: type[Machine],
    image: Image,
    entry: int,
    chosen: Collection[int],
    outside: Collection[str],
    features: Collection[str],
) -> None:
    """It comes to one of those functions, as if its caller had called that."""
    for machine in _paths(processor, image, outside, _mxcsr):
        convention, size = machine.convention, machine.word // 8
        machine.features.update(features)
        enter(machine, (), 0)
        top, back = machine.get(convention.stack_pointer), machine.address(CALLER, 0)
        # The caller's own words are out of reach.
        machine.regions[STACK].span = range(machine.regions[STACK].span.start, 0)
        is_there = machine.run(entry, chosen) is not None and machine.mode is _mxcsr(machine.graph)
        link = (
            machine.get(convention.link_register)
            if convention.link_register
            else machine.load(top, size)
        )
        kept = all(machine.get(name) is machine.on_entry(name) for name in convention.arguments)
        if not (
            is_there and kept and link is back and machine.get(convention.stack_pointer) is top
        ):
            raise Fault(
                "calling convention",
                "it does not pass its call on as it came",
                str(machine.instruction),
            )
        machine.registers[convention.stack_pointer] = machine.address(STACK, 0)
        check_return(machine, 0)
