"""A tower's function on a host's elements, whose coefficients lie end to end in its own limbs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate

from ...description.model import Boundary, Bounds, HostFunction
from ...ir.contract import Argument, Contract, Role, Slot
from ...ir.procedures import writing as do
from ...ir.procedures.statements import Leaf, Procedure
from ...ir.procedures.values import Place, Shape
from ...ir.towers.circuit import Circuit, Reduced
from ...ir.towers.functions import Function, Operand
from ...representations.towers.arrays import array
from ..hosts.operations import ignored_argument
from ..unit import shape_of
from ..words import ones
from .functions import Writer
from .in_lanes import Groups, InLanes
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

    def _shift(self, lanes: InLanes, circuit: Circuit) -> int:
        """Of both factors, so that reducing by the lanes' radix leaves the host's own scale."""
        if not circuit.products or self.scale < self._writer.tower.fields.prime:
            return 0
        return (lanes.limbs.radix // self.scale // 2).bit_length() // 2

    def write(self, function: Function, places: Sequence[Place]) -> None:
        writer, terms, count = (
            self._writer,
            self._terms,
            sum(x.role == "out" for x in function.operands),
        )
        assert terms.inputs
        theirs = [
            self._slots(x.level, self._reduced() if x.role == "out" else terms.inputs, self.cell)
            for x in function.operands
        ]
        single, lanes = writer.single, writer.lanes
        ours = [(lanes.coefficients if lanes else single.slots)(x.level) for x in function.operands]
        if (ours, writer.own.scale, writer.own.word) == (theirs, self.scale, self.cell):
            writer.run(function, places[:count], places[count:])
            return
        circuit = writer.circuit(function) if lanes else None
        is_direct = circuit and not any(isinstance(x, Reduced) for x in circuit.atoms)
        scale, copies = self.scale if is_direct else writer.own.scale, []
        if lanes and circuit and is_direct and (shift := self._shift(lanes, circuit)):
            scale *= 1 << shift
            wider = lanes.limbs.number(theirs[-1][0].high.bit_length() + shift)
            ours[count:] = (lanes.coefficients(x.level, wider) for x in function.operands[count:])
        for at, each in enumerate(function.operands):
            words = array(
                "", "in", 0, writer.own.slots(each.level), writer.shop.backend.lanes
            ).words
            copies.append(
                copy := do.buffer(f"own_{each.name}", Shape(writer.own.word // 8, (words,)))
            )
            if at >= count and lanes:
                lanes.clear_spare_lanes(copy, each.level)
            for own, given in zip(ours[at], theirs[at], strict=True) if at >= count else ():
                single.convert(Home(copy, own), Home(places[at], given), scale / self.scale)
        if lanes and circuit and is_direct:
            bounds = ours[-1][0]._replace(start=0, step=1)
            inputs = [Groups(x, lanes.limbs.count, bounds) for x in copies[count:]]
            scale = lanes.run_at_scale(circuit, copies[:count], inputs, scale)
        else:
            writer.run(function, copies[:count], copies[count:])
        for at in range(count):
            for own, given in zip(ours[at], theirs[at], strict=True):
                single.convert(Home(places[at], given), Home(copies[at], own), self.scale / scale)
