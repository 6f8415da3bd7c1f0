"""A block of arithmetic and calls: the code's stores and calls are the steps' own, in order.

A load is named by its address and by how many of those have come before it. So nothing has to be
assumed of which places overlap.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..execution.convention import held, hold
from ..execution.machine import GENERAL
from ..findings import Fault
from ..image import Instruction
from ..steps import Block, Place, Statement
from ..words.node import Word
from .placement import Start
from .stepping import Scene, Stepper, departs


class _Effect(NamedTuple):
    size: int  # of a store, or 0 for a call
    words: Sequence[Word]  # an address and a value, or the arguments


class WordBlock(Stepper):
    def __init__(self, scene: Scene, start: Start) -> None:
        super().__init__(scene, start, {})
        self._start, self._effects, self._done = start, list[_Effect](), 0
        self._loads: set[object] = set()

    def check(self, block: Block, code: Sequence[Instruction], successors: Sequence[Start]) -> None:
        """Without any successor, the block is the procedure's last."""
        for statement in block.statements:
            self._step(statement)
        wanted = block.condition and self._holds(
            block.condition[0], *map(self.word, block.condition[1:])
        )
        for each in self._start.held:
            hold(self.machine, each.register, each.size, self.unknown(each, 8 * each.size))
        self.execute(code, branches=bool(block.condition))
        if self._done < len(self._effects):
            raise departs("the number of stores and calls")
        if block.condition and (
            self.condition is None or not self.terms.are_equal(self.condition, wanted or 0)
        ):
            raise departs("the condition of a branch")
        for each in self._start.held:
            if held(self.machine, each.register, each.size) is not self.unknown(
                each, 8 * each.size
            ):
                raise departs(f"what {each.register} holds")
        for successor in successors:
            if successor.held != self._start.held:
                raise departs("what the registers hold")
            self.check_homes(successor)
        procedure, result = self.scene.procedure, self.machine.get(self.machine.convention.result)
        returns = not successors and (procedure.result or procedure.op)
        if returns and not self.terms.are_equal(result, self.word(procedure.result or 0)):
            raise departs("the result")

    def _holds(self, relation: str, x: Word, y: Word) -> Word:
        graph, whole = self.graph, self.difference(x, y)
        if relation in ("==", "!="):
            bit = graph.nonzero(graph.slice(whole, 0, self.bits))
        else:
            bit = graph.slice(whole, self.bits, 1)
        return bit if relation in ("!=", ">=") else graph.invert(bit)

    def _step(self, statement: Statement) -> None:
        values, graph, bits = self.values, self.graph, self.bits
        match statement:
            case "set", name, value:
                values[name] = self.word(value)
            case "accumulate", low, high, *factors:
                product = graph.product(*(graph.signed(self.word(x), bits) for x in factors))
                values[low], values[high] = self._accumulated(
                    self.word(low), self.word(high), product
                )
            case "store", place, value:
                self._effects.append(_Effect(place.size, (self._free(place), self.word(value))))
            case "call", _, result, *arguments:
                if self._start.held:
                    raise departs("a call while registers are held")
                words = [
                    self.address(x) if isinstance(x, Place) else self.word(x) for x in arguments
                ]
                self._effects.append(_Effect(0, words))
                values |= (
                    {result: self.unknown(("result", len(self._effects)), 32)} if result else {}
                )
            case _:
                procedure = self.scene.procedure
                steps = {x.name: x.stride for x in procedure.parameters if x.stride}
                for name, step in (*steps.items(), (procedure.count or "", -1)):
                    values[name] = graph.slice(
                        graph.sum([(1, self.word(name))], step + (1 << bits)), 0, bits
                    )

    def _accumulated(self, low: Word, high: Word, product: Word) -> tuple[Word, Word]:
        """One instruction does it on short words, and a chain of two additions on long ones."""
        graph, bits = self.graph, self.bits
        if bits == 32:
            whole = graph.sum([(1, product), (1, graph.join([(0, low), (bits, high)]))])
            return graph.slice(whole, 0, bits), graph.slice(whole, bits, bits)
        first = graph.sum([(1, low), (1, graph.slice(product, 0, bits))])
        terms = high, graph.slice(product, bits, bits), graph.slice(first, bits, 1)
        return graph.slice(first, 0, bits), graph.slice(graph.sum((1, x) for x in terms), 0, bits)

    def _free(self, place: Place) -> Word:
        if any(each.buffer == place.buffer for each in self._start.held):
            raise departs(f"the use of {place.buffer} while registers hold it")
        return self.address(place)

    def read(self, place: Place) -> Word:
        name = len(self._effects), self.terms.sum(self._free(place), self.bits), place.size
        self._loads.add(name)
        return self.unknown(name, 8 * place.size)

    def load(self, address: Word, size: int, alignment: int) -> Word:
        name = self._done, self.terms.sum(address, self.bits), size
        if name not in self._loads or alignment > 1:
            raise departs("a load")
        return self.unknown(name, 8 * size)

    def _next(self, size: int, what: str) -> Sequence[Word]:
        if self._done == len(self._effects) or self._effects[self._done].size != size:
            raise departs(what)
        self._done += 1
        return self._effects[self._done - 1].words

    def store(self, address: Word, size: int, word: Word, alignment: int) -> None:
        place, value = self._next(size, "a store")
        if alignment > 1 or not self.terms.are_equal(address, place):
            raise departs("the address of a store")
        if not self.terms.are_equal(word, value, 8 * size):
            raise departs("the value of a store")

    def call(self) -> None:
        machine, convention, size = self.machine, self.machine.convention, self.bits // 8
        wanted = self._next(0, "a call")
        count = max(len(wanted) - len(convention.arguments), 0)
        stacked = range(convention.home_space, convention.home_space + count * size, size)
        if stacked.stop > self.scene.placement.outgoing.stop:
            raise Fault("calling convention", "the stack is not fit for a call")
        given = [
            *map(machine.get, convention.arguments),
            *(self.outgoing.load(x, size) for x in stacked),
        ]
        if not all(map(self.terms.are_equal, given, wanted)):
            raise departs("an argument")
        self.forget_outgoing()
        machine.flags = {}
        machine.lose_vectors()
        kept = *convention.preserved, convention.stack_pointer, "x18"
        for name in (x for x in machine.widths if x.startswith(GENERAL) and x not in kept):
            machine.set(name, machine.arbitrary(f"{name} after a call", self.bits))
        result = self.unknown(("result", self._done), 32)
        upper = machine.arbitrary("the bits above a result", self.bits - 32)
        machine.set(convention.result, self.graph.join([(0, result), (32, upper)]))
