"""A tower's function on a host's elements, whose coefficients lie end to end in its own limbs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate, chain

from ...description.model import Boundary, Bounds, HostFunction
from ...ir.contract import Argument, Contract, Role, Slot
from ...ir.procedures import writing as do
from ...ir.procedures.statements import Leaf, Procedure
from ...ir.procedures.values import Place
from ...ir.towers.functions import Function, Operand
from ...representations.towers.arrays import array
from ..hosts.operations import ignored_argument
from ..unit import shape_of
from ..words import ones
from .crossing import Crossing, Theirs
from .functions import Writer
from .in_words import Home


def hosted_function(
    writer: Writer, symbol: str, function: Function, asked: HostFunction
) -> Procedure:
    host, operands = _Host(writer, asked.boundary), {x.name: x for x in function.operands}
    order = [*operands]
    # A machine with shorter words than the host's takes each as two, but declares them whole.
    stated, declared = (
        tuple(
            replace(host.argument(operands[names[0]], word), operand=order.index(names[0]))
            if names
            else ignored_argument(at)
            for at, names in enumerate(asked.pointers)
        )
        for word in (host.cell, asked.boundary.word)
    )
    made = writer.public(symbol, function, Contract(function.name, declared), host.scale)
    with do.writing(made):
        places = {x.name: do.pointer(x.name, shape_of(x)) for x in stated}
        host.write(function, [places[name] for name in order])
    assert made.contract
    made.bounds = Leaf(symbol, replace(made.contract, arguments=stated)), {}
    made.bounds[1].update((made.parameters[at], (at,)) for at, x in enumerate(stated) if x.slots)
    return made


class _Host:
    def __init__(self, writer: Writer, terms: Boundary) -> None:
        self._writer, self._terms = writer, terms
        self.cell = min(terms.word, writer.shop.word)
        self.scale = Fraction(
            1 if terms.scale == 1 else 1 << sum(terms.limbs[:-1]) + terms.limbs[0]
        )

    def argument(self, operand: Operand, word: int) -> Argument:
        role: Role = "out" if operand.role == "out" else "in"
        bounds = self._terms.outputs if role == "out" else self._terms.inputs
        assert bounds
        return array(operand.name, role, word, self._slots(operand.level, bounds, word))

    def _slots(self, level: int, bounds: Bounds, word: int) -> list[Slot]:
        terms, cells = self._terms, []
        rows = zip(accumulate((0, *terms.limbs)), terms.limbs, bounds.maximum, strict=False)
        for offset, width, most in rows:
            shifts = range(0, terms.word, word)
            cells += [(1 << offset + min(x, width), min(most >> x, ones(word))) for x in shifts]
        weights, maximum = zip(*cells, strict=True)
        slot = Slot(0, 1, weights, (0,) * len(cells), maximum, bounds.below)
        degree = self._writer.tower.fields.degree(level)
        return [slot._replace(start=at * len(cells)) for at in range(degree)]

    def _reduced(self) -> Bounds:
        """Each limb within its width, and the value below the modulus."""
        limbs, prime = self._terms.limbs, self._writer.tower.fields.prime
        maximum = *map(ones, limbs[:-1]), prime - 1 >> sum(limbs[:-1])
        return Bounds((0,) * len(limbs), maximum, prime)

    def write(self, function: Function, places: Sequence[Place]) -> None:
        writer, count = self._writer, sum(x.role == "out" for x in function.operands)
        assert self._terms.inputs
        bounds = [
            self._reduced() if x.role == "out" else self._terms.inputs for x in function.operands
        ]
        theirs = [
            Theirs(place, x.level, self._slots(x.level, own, self.cell))
            for place, x, own in zip(places, function.operands, bounds, strict=True)
        ]
        if writer.lanes and function.op != "inv":
            crossing = Crossing(writer.lanes, writer.single, self.scale)
            crossing.run(writer.circuit(function), theirs[:count], theirs[count:])
        else:
            self._in_words(function, theirs, count)

    def _in_words(self, function: Function, theirs: Sequence[Theirs], count: int) -> None:
        """The first so many are the outputs."""
        single = self._writer.single
        writer, ours = Writer(self._writer.tower, single), [single.slots(x.level) for x in theirs]
        if (ours, single.scale, single.word) == ([x.slots for x in theirs], self.scale, self.cell):
            places = [each.place for each in theirs]
            writer.run(function, places[:count], places[count:])
            return
        copies = [
            single.array(f"own_{each.name}", len(own) * single.words.size)
            for each, own in zip(function.operands, ours, strict=True)
        ]
        homes = [
            [
                (Home(copy, own), Home(each.place, given))
                for own, given in zip(slots, each.slots, strict=True)
            ]
            for copy, slots, each in zip(copies, ours, theirs, strict=True)
        ]
        for own, given in chain(*homes[count:]):
            single.convert(own, given, single.scale / self.scale)
        writer.run(function, copies[:count], copies[count:])
        for own, given in chain(*homes[:count]):
            single.convert(given, own, self.scale / single.scale)
