"""A procedure's vectors on the stack. Dead ones are used again, since all must be wiped."""

from __future__ import annotations

from ...ir.procedures import writing as do
from ...ir.procedures.values import Place, Shape
from ...representations.towers.limbs import WORD


class Scratch:
    def __init__(self, lanes: int) -> None:
        self._lanes, self._whole = lanes, do.buffer("vectors", Shape(WORD // 8, (0,)))
        self._taken: dict[Place, range] = {}

    def take(self, vectors: int) -> Place:
        """In the first gap that is large enough."""
        start, words, buffer = 0, vectors * self._lanes, self._whole.buffer
        for taken in sorted(self._taken.values(), key=lambda each: each.start):
            if start + words <= taken.start:
                break
            start = taken.stop
        buffer.shape = Shape(WORD // 8, (max(*buffer.shape.counts, start + words),))
        place = self._whole.run(start, words)
        self._taken[place] = range(start, start + words)
        return place

    def free(self, *places: Place) -> None:
        """Those that are not its own are passed over."""
        for place in places:
            self._taken.pop(place, None)
