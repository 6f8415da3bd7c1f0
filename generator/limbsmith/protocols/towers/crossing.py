"""Brings a host's elements into lanes, runs a circuit there, and brings the results back."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from ...codegen.backend import KernelLeaf
from ...ir.contract import Slot
from ...ir.procedures.values import Place
from ...ir.towers.circuit import Circuit
from ...representations.towers.lanes import trace_entry, trace_exit, trace_reduction
from ...representations.towers.limbs import WORD
from ...representations.towers.shuffles import trace_transposition
from .in_lanes import Groups, InLanes
from .in_words import Home, InWords
from .rounds import Rounds, takes_any_scale
from .scratch import Scratch
from .workshop import call


class Theirs(NamedTuple):
    """A host's element."""

    place: Place
    level: int
    slots: Sequence[Slot]


class Crossing:
    """The host keeps its coefficients times `scale`."""

    def __init__(self, lanes: InLanes, single: InWords, scale: Fraction) -> None:
        self._lanes, self._limbs, self._single, self._scale = lanes, lanes.limbs, single, scale
        self._scratch = Scratch(lanes.lanes)

    def run(self, circuit: Circuit, outputs: Sequence[Theirs], inputs: Sequence[Theirs]) -> None:
        shift = self._shift(circuit)
        scale = self._lanes.scale if shift is None else self._scale * (1 << shift)
        given = [self._entered(each, shift) for each in inputs]
        loose_at = self._scale if all(map(self._is_in_vectors, outputs)) else None
        results, scale = Rounds(self._lanes, self._scratch, circuit, scale).run(given, (), loose_at)
        for theirs, ours in zip(outputs, results, strict=True):
            self._leave(theirs, ours, self._scale / scale)

    def _shift(self, circuit: Circuit) -> int | None:
        """Of both factors, so that reducing by the lanes' radix leaves the host's own scale.

        None if the circuit needs the lanes' scale.
        """
        if not takes_any_scale(circuit):
            return None
        if not circuit.products or self._scale < self._limbs.description.modulus:
            return 0
        return (self._limbs.radix // self._scale // 2).bit_length() // 2

    def _is_in_vectors(self, theirs: Theirs) -> bool:
        """Scalar code takes words that fill no lane or no vector, and numbers far from reduced."""
        unit, size = theirs.place.shape.unit, theirs.place.size
        is_short = theirs.slots[0].high <= self._limbs.element.high
        return 8 * unit == WORD and size >= unit * self._lanes.lanes and is_short

    def _groups(self, theirs: Theirs) -> int:
        return len(self._lanes.slots(theirs.level))

    def _entered(self, theirs: Theirs, shift: int | None) -> Groups:
        lanes, limbs, (slot, *_) = self._lanes, self._limbs, theirs.slots
        factor = lanes.scale / self._scale if shift is None else Fraction(1 << shift)
        count, bits = self._groups(theirs), shift or 0
        place = self._scratch.take(count * limbs.count)
        if not self._is_in_vectors(theirs):
            bounds = limbs.number(limbs.element.high.bit_length() + bits)
            lanes.clear_spare_lanes(place, theirs.level)
            for own, given in zip(
                lanes.coefficients(theirs.level, bounds), theirs.slots, strict=True
            ):
                self._single.convert(Home(place, own), Home(theirs.place, given), factor)
            return Groups(place, limbs.count, bounds)
        words = Groups(self._scratch.take(count * len(slot.weights)), len(slot.weights), slot)
        call(self._transposition(theirs, into_lanes=True), words.place, theirs.place)
        kernel = lanes.kernel("enter", [slot], partial(trace_entry, limbs, slot, bits), bits)
        entered = lanes.on_each(count, kernel, place, words)
        self._scratch.free(words.place)
        return self._scaled(count, entered, factor) if shift is None else entered

    def _leave(self, theirs: Theirs, ours: Groups, factor: Fraction) -> None:
        lanes, count, (slot, *_) = self._lanes, self._groups(theirs), theirs.slots
        if not self._is_in_vectors(theirs):
            for own, given in zip(
                lanes.coefficients(theirs.level, ours.bounds), theirs.slots, strict=True
            ):
                self._single.convert(Home(theirs.place, given), Home(ours.place, own), factor)
            return
        ours = ours if factor == 1 else self._scaled(count, ours, factor)
        trace = partial(trace_exit, self._limbs, ours.bounds, slot)
        words = self._scratch.take(count * len(slot.weights))
        lanes.on_each(count, lanes.kernel("leave", [ours.bounds], trace, slot), words, ours)
        call(self._transposition(theirs, into_lanes=False), theirs.place, words)
        self._scratch.free(ours.place, words)

    def _scaled(self, count: int, value: Groups, factor: Fraction) -> Groups:
        """As elements, by a product with a constant."""
        lanes, limbs = self._lanes, self._limbs
        constant = lanes.residue(factor * limbs.radix)
        trace = partial(trace_reduction, limbs, None, value.bounds, constant)
        kernel = lanes.kernel("scale", [value.bounds], trace, constant)
        result = lanes.on_each(count, kernel, self._scratch.take(count * limbs.count), value)
        self._scratch.free(value.place)
        return result

    def _transposition(self, theirs: Theirs, *, into_lanes: bool) -> KernelLeaf:
        shop, numbers = self._lanes.shop, (theirs.slots[0], len(theirs.slots))
        trace = partial(trace_transposition, self._limbs, *numbers, into_lanes=into_lanes)
        return shop.once((numbers, into_lanes), lambda: shop.kernel("transpose", trace()))
