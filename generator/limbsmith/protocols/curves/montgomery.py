"""Multiples on v^2 = u^3 + a u^2 + u, by u = x / z alone."""

from __future__ import annotations

from ...ir.procedures import writing as do
from ...ir.procedures.values import Place
from .edwards import EdwardsCombs
from .lanes import Lanes


class Montgomery(EdwardsCombs):
    """A point that is given has only its u, and a multiple has no y."""

    def multiply(self, c: Place, r: Place, k: Place, p: Place) -> None:
        x, z, _, _ = self.ladder(c, k, p[0], self.unit.description.bits)
        do.copy(r[0], x)
        do.copy(r[2], z)

    def multiply_in_lanes(self, lanes: Lanes, c: Place, r: Place, k: Place, p: Place) -> None:
        state = lanes.groups("state", [1, 0, 0, 1])
        fixed = lanes.groups("fixed", [0, *lanes.packed["ladder"].constants.values()])
        lanes.put(state, 2, p[0])
        lanes.put(fixed, 0, p[0])
        lanes.ladder(k, range(self.unit.description.bits), state, *state, *state, *fixed)
        lanes.get(r[0], state, 0)
        lanes.get(r[2], state, 1)

    def after_combs(self, r: Place) -> None:
        """The combs are on an Edwards curve, whose y gives u = (1 + y) / (1 - y)."""
        x, y, z, _ = r
        self.unit.add(x, z, y)
        self.unit.sub(z, z, y)
