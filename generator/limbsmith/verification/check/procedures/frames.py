"""The way into a procedure and the way out: the convention, the stack, and the wiping."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from math import gcd

from ..execution.convention import check_return, enter
from ..execution.machine import CALLER, FRAME, STACK, Machine, skipped_page
from ..execution.paging import PAGE
from ..findings import Fault, Finding, Unproved
from ..image import Image
from ..steps import Procedure
from ..words.graph import Graph
from ..words.node import Node, Op, Word, ones
from .placement import Placement
from .stepping import Lanes, changed_lanes, departs


@dataclass(frozen=True)
class Summary:
    """What a caller has to know of a function that is proved, beyond its contract."""

    features: frozenset[str]
    depth: int  # the bytes below the caller's stack pointer that it may write
    reach: int  # how far below that its first touch of the stack may be
    soiled: Lanes  # the registers that it may leave anything in


def summary_of(machine: Machine) -> Summary:
    """Of a run that started with the stack pointer at 0."""
    convention, paging = machine.convention, machine.paging
    names = (name for name in machine.registers if name != convention.stack_pointer)
    reach = -min(paging.descent[:1], default=0) if convention.link_register else machine.word // 8
    depth = -paging.lowest(machine.realignment.play[0])
    return Summary(
        frozenset(machine.features),
        depth,
        reach,
        changed_lanes(machine, names, constants_too=False),
    )


class _Recording(Machine):
    wiped: set[int] | None = None  # on the way out, each byte that is overwritten with no secret

    def store(self, address: Word, size: int, word: Word, alignment: int = 1) -> None:
        super().store(address, size, word, alignment)
        if self.wiped is not None:
            if not isinstance(word, int) and all(
                word is not self.on_entry(x) for x in self.convention.preserved
            ):
                raise Fault("wiping", "it stores what may be a secret on its way out")
            assert isinstance(address, Node)
            self.wiped.update(range(address.data[1], address.data[1] + size))


@cache
def _recording(processor: type[Machine]) -> type[_Recording]:
    return type(processor.__name__, (_Recording, processor), {})


class Frames:
    """A procedure that aligns its own frame is run for each place that the caller's stack can have."""

    def __init__(
        self,
        processor: type[Machine],
        image: Image,
        procedure: Procedure,
        placement: Placement,
        features: frozenset[str],
        entry: int,
    ) -> None:
        self._procedure, self._placement = procedure, placement
        marker = image.instructions[entry]
        while not marker.text.startswith("nop"):
            marker = image.instructions[marker.following]
        self.body = marker.following
        self._machines: dict[int, _Recording] = {}
        top, step = 0, processor.convention.stack_alignment
        while top < max((x.alignment_used for x in self._machines.values()), default=1):
            self._machines[top] = machine = _recording(processor)(Graph(), image, features)
            self._open(machine, top, entry)
            top += step
        offsets = (self._pointer(machine) for machine in self._machines.values())
        self.alignment = gcd(top, *offsets)

    @staticmethod
    def _pointer(machine: Machine) -> int:
        pointer = machine.get(machine.convention.stack_pointer)
        assert isinstance(pointer, Node) and pointer.data[0] in (STACK, FRAME)
        offset: int = pointer.data[1]
        return offset

    def _open(self, machine: Machine, top: int, entry: int) -> None:
        graph, procedure, bits = machine.graph, self._procedure, machine.word
        values, slots = {}, []
        for at, each in enumerate(procedure.parameters):
            width = bits if each.buffer or each.name == procedure.count else 32
            if (
                width < bits
                and at >= len(machine.convention.arguments)
                and procedure.op
                and procedure.target == "aarch64"
            ):
                raise Unproved("calling convention", "Apple's convention would pack its arguments")
            values[each.name] = graph.node(Op.INPUT, (), (each.name, 0), ones(width))
            slots.append(
                graph.join(
                    [(0, values[each.name]), (width, machine.arbitrary("spare bits", bits - width))]
                )
            )
        enter(machine, slots, top)
        if machine.run(entry, (self.body,)) != self.body:
            raise departs("the way in")
        stack, pointer = machine.regions[STACK], self._pointer(machine)
        for name in self._placement.starts[0].live:
            home = self._placement.homes[name]
            found = (
                machine.get(home)
                if isinstance(home, str)
                else stack.load(pointer + home, bits // 8)
            )
            if found is not values.get(name):
                raise departs(f"the first value of {name}")
        if pointer + self._placement.frame > top - (
            0 if machine.convention.link_register else bits // 8
        ):
            raise Fault("memory", "its frame reaches into its caller's")
        stack.forget(range(stack.span.start, pointer + self._placement.frame))

    def close(self, end: int, changed: Lanes, callees: list[Summary]) -> Summary:
        """`changed` are the registers that its own blocks write."""
        summaries = []
        for top, machine in self._machines.items():
            try:
                summaries.append(self._close(machine, top, end, changed, callees))
            except Finding as finding:
                finding.site = finding.site or str(machine.instruction)
                raise
        return max(summaries, key=lambda summary: summary.depth)

    def _close(
        self, machine: _Recording, top: int, end: int, changed: Lanes, callees: list[Summary]
    ) -> Summary:
        convention, pointer = machine.convention, self._pointer(machine)
        bottom, touched = (
            pointer - max((x.depth for x in callees), default=0),
            machine.paging.lowest(),
        )
        bottom, beyond = min(bottom, touched), max((x.reach for x in callees), default=0)
        if machine.skips_page or touched - pointer + beyond > PAGE:
            raise skipped_page(str(machine.skips_page or ""))
        first = machine.paging.descent[0] if machine.paging.descent else pointer - beyond
        for soiled in (changed, *(callee.soiled for callee in callees)):
            for name, lanes in soiled.items():
                word, width = machine.get(name), machine.widths[name]
                for start in lanes:
                    size = min(width, 64)
                    word = machine.insert(
                        word, machine.arbitrary(f"what {name} held", size), start, size, width
                    )
                machine.registers[name] = word
        result = machine.registers[convention.result] = machine.arbitrary(
            "the result", machine.word
        )
        machine.flags, machine.wiped = {}, set()
        machine.run(end)
        check_return(machine, top)
        if machine.skips_page:
            raise skipped_page(str(machine.skips_page))
        if machine.get(convention.result) is not result:
            raise departs("the result")
        names = (x for x in machine.registers if x != convention.stack_pointer)
        soiled = changed_lanes(machine, names, constants_too=False)
        if self._procedure.op:
            self._check_wiping(
                machine,
                range(bottom, top - (0 if convention.link_register else machine.word // 8)),
                soiled,
            )
        reach = top - first if convention.link_register else machine.word // 8
        return Summary(frozenset(machine.features), top - bottom, reach, soiled)

    def _check_wiping(self, machine: _Recording, used: range, soiled: Lanes) -> None:
        assert machine.wiped is not None
        if not machine.wiped.issuperset(used):
            raise Fault("wiping", f"it leaves some of its {len(used)} bytes of stack as they are")
        for name in soiled:
            if name != machine.convention.result and machine.get(name) is not machine.address(
                CALLER, 0
            ):
                raise Fault("wiping", f"it does not clear {name}")
