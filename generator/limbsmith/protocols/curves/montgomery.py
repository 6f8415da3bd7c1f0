"""Multiples on v^2 = u^3 + a u^2 + u, by u = x / z alone."""

from __future__ import annotations

from ...ir.procedures import writing as do
from ...ir.procedures.values import Place
from .lanes import Lanes
from .points import Points


class Montgomery(Points):
    """A point that is given has only its u, and a multiple has no y."""

    def multiply(self, c: Place, r: Place, k: Place, p: Place) -> None:
        x, z, _, _ = self.ladder(c, k, p[0], self.unit.description.bits)
        do.copy(r[0], x)
        do.copy(r[2], z)

    def multiply_in_lanes(self, lanes: Lanes, c: Place, r: Place, k: Place, p: Place) -> None:
        count = lanes.count
        state, fixed = lanes.groups("state", 4 // count), lanes.groups("fixed")
        lanes.put_constants(state[0], ["one"])
        lanes.put(state[2 // count], 2 % count, p[0])
        lanes.put_constants(state[3 // count], ["one"], 3 % count)
        lanes.put(fixed, 0, p[0])
        lanes.put_constants(fixed, lanes.packed["ladder"].constants, 1)
        lanes.ladder(k, range(self.unit.description.bits), state, *state, *state, fixed)
        lanes.get(r[0], state[0], 0)
        lanes.get(r[2], state[0], 1)

    def after_comb(self, r: Place) -> None:
        """The combs are on an Edwards curve, whose y gives u = (1 + y) / (1 - y)."""
        x, y, z, _ = r
        self.unit.add(x, z, y)
        self.unit.sub(z, z, y)
