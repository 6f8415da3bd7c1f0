"""Writes a tower's public procedures for one back end."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from ...description.model import Tower
from ...ir.contract import Argument, Contract, Role, Slot
from ...ir.procedures import writing as do
from ...ir.procedures.statements import Leaf, Procedure
from ...ir.procedures.values import Expression, Place, Word, bytes_of
from ...ir.towers.circuit import Circuit
from ...ir.towers.functions import Function, Operand, circuit_of
from ...representations.towers.arrays import array
from ..unit import bound_by, parameter
from .in_lanes import InLanes
from .in_words import Home, InWords
from .rounds import Rounds
from .scratch import Scratch
from .workshop import call

_LARGEST_FUSED = 5  # the degree of a level whose functions may be one kernel
_PLAIN = "add", "sub", "neg", "select", "is_zero"


class Writer:
    """A vector back end leaves whatever works on one coefficient at a time to a scalar one."""

    def __init__(self, tower: Tower, single: InWords, lanes: InLanes | None = None) -> None:
        self.tower, self.single, self.lanes = tower, single, lanes
        self.own = lanes or single
        self.shop = self.own.shop
        self._bytes = -(-single.words.description.bits // 8)

    def function(self, symbol: str, function: Function) -> Procedure:
        arguments = tuple(map(self._argument, function.operands))
        returns = function.op in ("is_zero", "from_bytes")
        contract = Contract(function.name, arguments, returns, lanes=self.shop.backend.lanes)
        made = self.public(symbol, function, contract, self.own.scale)
        with do.writing(made):
            places = [parameter(each, function.op) for each in arguments]
            made.result = self._write(function, *places)
        assert made.contract
        bound_by(made, Leaf(symbol, made.contract), made.parameters)
        return made

    def public(
        self, symbol: str, function: Function, contract: Contract, scale: Fraction
    ) -> Procedure:
        made, trees = self.shop.begin(symbol), self.own.methods.trees[: function.level]
        is_plain = function.op in (*_PLAIN, "from_bytes", "to_bytes")
        levels = (
            f"{x.name}: {y}, {z}" for x, (y, z) in zip(self.tower.levels, trees, strict=False)
        )
        made.contract = replace(
            contract,
            scale=self.single.words.residue(1 / scale),
            decomposition=None if is_plain else "; ".join(levels),
        )
        made.is_guarded = bool(self.lanes) or function.op not in _PLAIN
        return made

    def _argument(self, operand: Operand) -> Argument:
        name, level = operand.name, operand.level
        role: Role = "out" if operand.role == "out" else "in"
        if operand.type == "uint32":
            return Argument(name, role, "uint32", 32, 1, (1,), (0,), (2**32 - 1,))
        if operand.type == "element":
            return array(name, role, self.own.word, self.own.slots(level), self.shop.backend.lanes)
        size, below = self._bytes, self.tower.fields.prime if role == "out" else None
        number = Slot(0, 1, tuple(256**at for at in range(size)), (0,) * size, (255,) * size, below)
        slots = [number._replace(start=at * size) for at in range(self.tower.fields.degree(level))]
        return replace(array(name, role, 8, slots), type="bytes")

    def _write(self, function: Function, *operands: Place | Word) -> Word | None:
        places, level = [x for x in operands if isinstance(x, Place)], function.level
        if function.op == "select":
            bit = operands[-1]
            assert isinstance(bit, Expression)
            do.copy(chosen := do.buffer("chosen", places[0].shape), places[1])
            do.move(chosen, places[2], bit.selects(0, 1) & 1)
            do.copy(places[0], chosen)
        elif function.op in ("is_zero", "from_bytes", "to_bytes"):
            return self._each_coefficient(function.op, level, *places)
        else:
            count = sum(each.role == "out" for each in function.operands)
            self.run(function, places[:count], places[count:])
        return None

    def circuit(self, function: Function) -> Circuit:
        return circuit_of(function, self.tower, self.own.methods, is_flat=True)

    def run(self, function: Function, outputs: Sequence[Place], inputs: Sequence[Place]) -> None:
        """On elements in the back end's own form."""
        if self.lanes and function.op == "inv":
            value = self._in_words(inputs[0], function.level)
            self._invert(function, value)
            self._from_words(outputs[0], value, function.level)
            return
        if self.lanes:
            rounds = Rounds(
                self.lanes, Scratch(self.lanes.lanes), self.circuit(function), self.lanes.scale
            )
            rounds.run([*map(self.lanes.elements, inputs)], outputs)
            return
        single, is_short = self.single, self.tower.fields.degree(function.level) <= _LARGEST_FUSED
        if (is_short or function.op in _PLAIN) and single.can_fuse(flat := self.circuit(function)):
            single.run_fused(flat, outputs, inputs)
        else:
            circuit = circuit_of(function, self.tower, single.methods, is_flat=False)
            single.run(circuit, outputs, inputs)

    def _invert(self, function: Function, value: Place) -> None:
        def written() -> Procedure:
            made = self.single.shop.local(function.name, "a = 1 / a, or 0.")
            with do.writing(made):
                own = do.pointer("a", value.shape)
                Writer(self.tower, self.single).run(function, [own], [own])
            return made

        do.call(self.single.shop.once(function.name, written), value)

    def _each_coefficient(self, op: str, level: int, *places: Place) -> Word | None:
        """An output may be the buffer of an input, so it is written last."""
        kernel, degree = self.single.op(op), self.tower.fields.degree(level)
        if op == "from_bytes":
            result = self.single.array("value", degree * self.single.words.size)
            arrays, status = [result, places[1]], do.let("status", 0)
        elif op == "to_bytes":
            result = do.buffer("bytes", bytes_of(degree * self._bytes))
            arrays, status = [result, self._in_words(places[1], level)], None
        else:
            arrays, status = [self._in_words(places[0], level)], do.let("is_zero", 1)
        for at in do.up(0, degree):
            found = call(kernel, *(x.shaped(degree, len(x) // degree)[at] for x in arrays))
            if status and found:
                do.assign(status, status & found if op == "is_zero" else status | found)
        if op == "from_bytes" and self.lanes:
            self._from_words(places[0], result, level)
        elif op != "is_zero":
            do.copy(places[0], result)
        return status

    def _in_words(self, element: Place, level: int) -> Place:
        if not self.lanes:
            return element
        single, slots = self.single, self.single.slots(level)
        value = single.array("value", len(slots) * single.words.size)
        for target, source in zip(slots, self.lanes.coefficients(level), strict=True):
            single.convert(
                Home(value, target), Home(element, source), single.scale / self.own.scale
            )
        return value

    def _from_words(self, element: Place, value: Place, level: int) -> None:
        single = self.single
        assert self.lanes
        self.lanes.clear_spare_lanes(element, level)
        for target, source in zip(self.lanes.coefficients(level), single.slots(level), strict=True):
            single.convert(
                Home(element, target), Home(value, source), self.own.scale / single.scale
            )
