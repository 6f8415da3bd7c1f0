"""The way into a procedure and the way out: the convention, the stack, and the wiping."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from math import gcd

from ..cyclic.forms import Piece
from ..execution.convention import check_return, enter
from ..execution.machine import CALLER, FRAME, STACK, Machine, skipped_page
from ..execution.paging import PAGE
from ..findings import Fault, Finding, Unproved
from ..image import Image
from ..steps import Procedure
from ..words.graph import Graph
from ..words.node import Node, Op, cone, ones
from .placement import Placement
from .stepping import Lanes, changed_lanes, departs, united
from .wiping import JUMP, Wipers, way_out


@dataclass(frozen=True)
class Summary:
    """What a caller has to know of a function that is proved, beyond its contract."""

    features: frozenset[str]
    depth: int  # the bytes below the caller's stack pointer that it may write
    reach: int  # how far below that its first touch of the stack may be
    soiled: Lanes  # the registers that it may leave anything in
    effect: Sequence[Piece] = ()  # of a ring's kernel


def summary_of(machine: Machine, effect: Sequence[Piece] = ()) -> Summary:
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
        effect,
    )


def worst_of(summaries: Sequence[Summary]) -> Summary:
    """Of the ways in which one function can run."""
    return Summary(
        summaries[0].features,
        max(each.depth for each in summaries),
        max(each.reach for each in summaries),
        reduce(united, (each.soiled for each in summaries)),
    )


class Frames:
    """A procedure that aligns its frame is run for each place that the caller's stack can have."""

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
        self._machines: dict[int, Machine] = {}
        top, step = 0, processor.convention.stack_alignment
        while top < max((x.alignment_used for x in self._machines.values()), default=1):
            self._machines[top] = machine = processor(Graph(), image, features)
            self._open(machine, top, entry)
            top += step
        offsets = (self._pointer(machine) for machine in self._machines.values())
        self.alignment, self._grain = gcd(top, *offsets), top
        is_strict = procedure.target == "aarch64"  # which faults on any use of such a pointer
        if self.alignment % step and (
            is_strict or any(x[0] == "call" for x in procedure.statements())
        ):
            raise Fault("calling convention", "the stack pointer is not aligned")
        if procedure.target == "armv7":  # Apple aligns the stack to no more than a word
            self.alignment, self._grain = gcd(self.alignment, 4), 4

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
        stack = machine.regions[STACK]
        given = stack.words_from(top)
        if machine.run(entry, (self.body,)) != self.body:
            raise departs("the way in")
        if any(node.op is Op.INPUT for node in cone(stack.words_from(top) - given)):
            raise Fault("wiping", "it copies an argument into its caller's frame")
        pointer = self._pointer(machine)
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

    def close(self, end: int, changed: Lanes, callees: list[Summary], wipers: Wipers) -> Summary:
        """`changed` are the registers that its own blocks write."""
        summaries = []
        changed = reduce(united, (callee.soiled for callee in callees), changed)
        for top, machine in self._machines.items():
            try:
                summaries.append(self._close(machine, top, end, changed, callees, wipers))
            except Finding as finding:
                finding.site = finding.site or str(machine.instruction)
                raise
        return worst_of(summaries)

    def _close(
        self,
        machine: Machine,
        top: int,
        end: int,
        changed: Lanes,
        callees: list[Summary],
        wipers: Wipers,
    ) -> Summary:
        convention, pointer, touched = (
            machine.convention,
            self._pointer(machine),
            machine.paging.lowest(),
        )
        bottom = min(touched, pointer - max((x.depth for x in callees), default=0))
        beyond = max((callee.reach for callee in callees), default=0)
        if touched - pointer + beyond > PAGE:
            raise skipped_page()
        first = machine.paging.descent[0] if machine.paging.descent else pointer - beyond
        if callees:
            machine.lose_vectors()
        for name, lanes in changed.items():
            _soil(machine, name, lanes)
        result = machine.registers[convention.result] = machine.arbitrary(
            "the result", machine.word
        )
        machine.flags, stack = {}, machine.regions[STACK]
        stack.writable = False
        jump = JUMP.fullmatch(way_out(machine.image, end, follows=False)[-1].text)
        tail = machine.run(end, [int(jump[2], 16)] if jump else [])
        if tail is not None:
            _return(machine)
        check_return(machine, top)
        if machine.alignment_used > self._grain:
            raise Unproved("memory", "it depends on how its caller's stack is aligned")
        if machine.skips_page:
            raise skipped_page(str(machine.skips_page))
        if machine.get(convention.result) is not result:
            raise departs("the result")
        names = (
            x for x, word in machine.registers.items() if word is not machine.address(CALLER, 0)
        )
        soiled = changed_lanes(machine, {*names} - {convention.stack_pointer}, constants_too=False)
        depth = top - min(bottom, machine.paging.lowest())
        if self._procedure.op:
            if tail is None or (wiping := wipers.effect(machine, tail)).depth < depth:
                raise Fault("wiping", f"it does not overwrite all of its {depth} bytes of stack")
            for name, lanes in sorted(soiled.items()):
                if name != convention.result and not lanes <= wiping.cleared.get(name, set()):
                    raise Fault("wiping", f"it does not clear {name}")
        elif tail is not None:
            raise departs("the way out")
        reach = top - first if convention.link_register else machine.word // 8
        return Summary(frozenset(machine.features), depth, reach, soiled)


def _soil(machine: Machine, name: str, lanes: frozenset[int]) -> None:
    graph, word, width = machine.graph, machine.get(name), machine.widths[name]
    anything = machine.arbitrary(f"what {name} held", width)
    parts = ((x, graph.slice(anything if x in lanes else word, x, 64)) for x in range(0, width, 64))
    machine.registers[name] = anything if 64 * len(lanes) >= width else graph.join(parts)


def _return(machine: Machine) -> None:
    """As the routine that it has jumped to will."""
    link, pointer = machine.convention.link_register, machine.convention.stack_pointer
    back = machine.get(link) if link else machine.load(machine.get(pointer), machine.word // 8)
    if back is not machine.address(CALLER, 0):
        raise Fault("calling convention", "it does not return to its caller")
    if not link:
        machine.set(
            pointer, machine.add(machine.word, [(1, machine.get(pointer))], machine.word // 8)
        )
