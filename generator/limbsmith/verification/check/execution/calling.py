"""Calls a kernel as its contract allows, and collects what it leaves."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, permutations

from ..certificate import Certificate, Write
from ..contracts import Argument, Contract
from ..findings import Fault, Finding, Unproved
from ..image import Image
from ..words.demand import demands
from ..words.graph import Graph
from ..words.node import Node, Op, Word, ones
from .convention import OWN_FRAME, check_return, enter, held, hold
from .machine import Machine, skipped_page
from .marking import Cut, Marker
from .memory import Overwritten, Region
from .routines import Routine, stand_in

Arrays = Mapping[str, tuple[Word, ...]]
RESULT_BITS = 32


@dataclass(frozen=True)
class Outcome:
    """Every word as raw bits, by the name of its argument."""

    inputs: Arrays
    outputs: Arrays
    result: Word | None
    calls: tuple[Node, ...] = ()  # even one whose result is unused needs operands within bounds


@dataclass(frozen=True)
class Marking:
    """What a certificate asks of a run."""

    certificate: Certificate
    proved: Callable[[Certificate, int], Routine]  # proves the routine at an address
    cuts: Sequence[Cut] | None = None  # of an earlier run, to get an outcome that compares with its


@dataclass(frozen=True)
class Call:
    outcome: Outcome
    machine: Machine
    arguments: tuple[Argument, ...]
    marks: Mapping[Write, Word]
    cuts: Sequence[Cut]
    calls: Sequence[tuple[Node, Routine]]  # each result of a routine, in order


def call(
    processor: type[Machine],
    graph: Graph,
    image: Image,
    contract: Contract,
    entry: int,
    *,
    returns: bool,
    marking: Marking | None = None,
    caller: type[Caller] | None = None,
) -> Call:
    def once(stack: int) -> Call:
        machine = processor(graph, image, contract.features, constant_time=contract.constant_time)
        calls: list[tuple[Node, Routine]] = []
        callees: dict[int, int] = {}  # the place of each address, by its first call

        def by_contract(address: int) -> bool:
            if not marking or not marking.certificate.routines:
                return False
            place = callees.setdefault(address, len(callees))
            routine = marking.proved(marking.certificate.routines[place], address)
            result, words = stand_in(machine, routine, len(calls))
            calls.append((result, routine))
            marker.words |= words
            return True

        wanted, earlier = (marking.certificate.marks, marking.cuts) if marking else ({}, None)
        marker = Marker(machine, wanted, by_contract, earlier)
        if contract.inlined:
            outcome = _run_inlined(machine, contract, entry)
        else:
            outcome = (caller or Caller)(machine, contract, stack).run(entry, returns)
        outcome = replace(outcome, calls=tuple(node for node, _ in calls))
        if contract.probes_stack and machine.skips_page:
            raise skipped_page(str(machine.skips_page))
        return Call(outcome, machine, contract.arguments, marker.words, marker.cuts, calls)

    first, step = once(0), processor.convention.stack_alignment
    if first.machine.realignment.is_harmless(-first.machine.word // 8):
        return first
    # Code that aligns its frame beyond the convention may behave differently for each address.
    for stack in range(step, first.machine.alignment_used, step):
        first.machine.depends_on_place = True
        if once(stack).outcome != first.outcome:
            cause = "the result depends on how the stack is aligned"
            raise Unproved("memory", cause, str(first.machine.instruction))
    return first


class Caller:
    def __init__(self, machine: Machine, contract: Contract, stack: int) -> None:
        self._machine = machine
        self._arguments = contract.arguments
        self._in_place = contract.in_place
        self._stack = stack
        self._inputs: dict[str, tuple[Word, ...]] = {}

    def run(self, entry: int, returns: bool) -> Outcome:
        machine, convention = self._machine, self._machine.convention
        self._make_buffers()
        enter(machine, self._slots(), self._stack)
        machine.written.clear()
        machine.run(entry)
        try:
            check_return(machine, self._stack)
            outputs = self._outputs()
        except Finding as finding:
            finding.site = str(machine.instruction)
            raise
        result = machine.graph.slice(machine.get(convention.result), 0, RESULT_BITS)
        outcome = Outcome(self._inputs, outputs, result if returns else None)
        _check_defined(outcome)
        return outcome

    def _input(self, argument: Argument) -> tuple[Word, ...]:
        self._inputs[argument.name] = _input_words(self._machine.graph, argument)
        return self._inputs[argument.name]

    def _make_buffers(self) -> None:
        machine = self._machine
        arrays = [each for each in self._arguments if not each.by_value]
        for argument in arrays:
            name, size, span = argument.name, argument.word // 8, range(argument.size)
            region = machine.regions[name] = Region(
                machine.graph, name, machine.word // 8, span, size, writable=argument.is_output
            )
            for index, word in enumerate(self._input(argument) if argument.is_input else ()):
                if argument.has(index):
                    region.store(index * size, size, word)
        for first, second in permutations(arrays, 2) if self._in_place else ():
            if (first.is_output and second.is_input) or (first.is_input and second.is_output):
                machine.regions[first.name].aliases.append(machine.regions[second.name])

    def _slots(self) -> list[Word]:
        """What goes into each argument register, and then onto the stack."""
        machine, graph, width = self._machine, self._machine.graph, self._machine.word
        slots: list[Word] = []
        for argument in self._arguments:
            if not argument.by_value:
                slots.append(machine.address(argument.name, 0))
                continue
            for word in self._input(argument):
                spare = machine.arbitrary(f"the bits above {argument.name}", width)
                if argument.word > width:
                    slots += [spare] * (len(slots) % 2)
                    slots += [graph.slice(word, 0, width), graph.slice(word, width, width)]
                else:
                    upper = graph.slice(spare, 0, width - argument.word)
                    slots.append(graph.join([(0, word), (argument.word, upper)]))
        return slots

    def _outputs(self) -> Arrays:
        return {each.name: self._read(each) for each in self._arguments if each.is_output}

    def _read(self, argument: Argument) -> tuple[Word, ...]:
        region, size = self._machine.regions[argument.name], argument.word // 8
        indices = range(argument.words)
        if any(region.holds(at * size, size) for at in indices if not argument.has(at)):
            raise Fault("memory", f"it writes between the numbers of {argument.name}")
        try:
            return tuple(
                region.contents(at * size, size) if argument.has(at) else 0 for at in indices
            )
        except Fault:
            raise Fault("initialised", f"part of {argument.name} is never written") from None


def _run_inlined(machine: Machine, contract: Contract, entry: int) -> Outcome:
    """Its arguments lie in a procedure's frame, but for the parts that registers hold."""
    placing, graph = contract.inlined, machine.graph
    assert placing
    frame = _Frame(
        graph, OWN_FRAME, machine.word // 8, range(placing.frame), placing.alignment, writable=True
    )
    machine.regions[OWN_FRAME], pointer = frame, machine.convention.stack_pointer
    machine.registers[pointer] = machine.address(OWN_FRAME, 0)
    spans = {
        x: range(at, at + x.size) for x, at in zip(contract.arguments, placing.origins, strict=True)
    }
    inputs = {x.name: _input_words(graph, x) for x in spans if x.is_input}
    for argument, span in spans.items():
        for at, word in zip(
            span[:: argument.word // 8], inputs.get(argument.name, ()), strict=False
        ):
            frame.store(at, argument.word // 8, word)
    for offset, size, register in placing.held:
        hold(machine, register, size, frame.contents(offset, size))
        frame.forget(range(offset, offset + size))
    frame.open = [placing.spills, *(span for argument, span in spans.items() if argument.is_output)]
    machine.written.clear()
    end = entry
    for _ in range(placing.length):
        end = machine.image.instructions[end].following
    # Another build is recognised by the bytes that ran, so those must settle where the end is.
    if (
        machine.run(entry, (end,)) != end
        or any(x.following != y.address for x, y in pairwise(machine.trace))
        or not machine.trace
        or machine.trace[-1].following != end
    ):
        raise Unproved("steps", "an inlined kernel does not run straight to its end")
    for offset, size, register in placing.held:
        Region.store(frame, offset, size, held(machine, register, size))
    outputs = {
        x.name: tuple(frame.contents(at, x.word // 8) for at in span[:: x.word // 8])
        for x, span in spans.items()
        if x.is_output
    }
    _check_defined(outcome := Outcome(inputs, outputs, None))
    return outcome


class _Frame(Region):
    open: Sequence[range] | None = None  # all that may be written, once the code runs

    def store(self, offset: int, size: int, word: Word) -> None:
        if self.open is not None and not any(
            offset in x and offset + size - 1 in x for x in self.open
        ):
            raise Fault("memory", "it writes to the frame, outside its outputs and its spills")
        super().store(offset, size, word)


def _input_words(graph: Graph, argument: Argument) -> tuple[Word, ...]:
    def word(index: int) -> Word:
        low, high = argument.limits(index)
        mask = ones(argument.word if low < 0 else high.bit_length())
        return graph.node(Op.INPUT, (), (argument.name, index), mask) if argument.has(index) else 0

    return tuple(map(word, range(argument.words)))


def _check_defined(outcome: Outcome) -> None:
    words = [word for array in outcome.outputs.values() for word in array]
    live = demands((word, 64) for word in (*words, outcome.result or 0))
    if {node.op for node in live}.isdisjoint((Op.ADDRESS, Op.UNDEFINED)):
        return
    for node in live:
        for operand in node.operands:
            if isinstance(operand, Node) and operand in live:
                _check_source(operand, node)
    for word in (*words, outcome.result):
        if isinstance(word, Node):
            _check_source(word, word)


def _check_source(node: Node, user: Node) -> None:
    site = str(user.site or "")
    if node.op is Op.ADDRESS:
        raise Fault("result", f"the result depends on the address of {node.data[0]}", site)
    if node.op is Op.UNDEFINED and isinstance(node.data, Overwritten):
        raise Fault("aliasing", f"the result depends on {node.data}", str(node.site))
    if node.op is Op.UNDEFINED:
        raise Fault("initialised", f"the result depends on {node.data}", site)
