"""`pow`, by a fixed window, for a secret exponent."""

from __future__ import annotations

from ...description import Description
from ...ir.contract import Argument, Contract
from ...ir.procedures import writing as do
from ...ir.procedures.values import Place
from ...planning.build import Build
from ..unit import Unit, procedure
from .driver import Driver, encoded_bytes, result_and_operand, total_cost

_WINDOW = 4  # half a byte


@procedure
def power(u: Unit, r: Place, a: Place, e: Place) -> None:
    """r = a^e, by windows. Each reads the whole table."""
    powers, total = u.elements("powers", 1 << _WINDOW), u.elements("total")
    factor = u.elements("factor")
    u.load(powers[0], "one", 1)
    u.carry(powers[1], a)
    for i in do.up(2, len(powers)):
        u.mul(powers[i], powers[i - 1], a)
    do.scan(total, powers, e[-1].value >> _WINDOW, u.grain)
    for window in do.down(0, 2 * len(e) - 1, "window", alike=True):
        for _ in range(_WINDOW):
            u.sqr(total, total)
        digit = e[window >> 1].value >> (window & 1) * _WINDOW & len(powers) - 1
        do.scan(factor, powers, digit, u.grain)
        u.mul(total, total, factor)
    u.carry(r, total)


class Power(Driver):
    op = "pow"
    calls = ("mul", "sqr", "carry", "from_bytes")
    write = staticmethod(power)

    def contract(self, description: Description, build: Build) -> Contract:
        length = encoded_bytes(description)
        weights = tuple(256**index for index in range(length))
        exponent = Argument("e", "in", "bytes", 8, length, weights, (0,) * length, (255,) * length)
        windows = 8 * length // _WINDOW - 1
        cost = total_cost(build, mul=windows + (1 << _WINDOW) - 2, sqr=windows * _WINDOW)
        arguments = (*result_and_operand(build), exponent)
        return Contract(self.op, arguments, cost=cost, scale=build.scale)
