"""`sqr_n`."""

from __future__ import annotations

from ...description import Description
from ...ir.contract import Argument, Contract
from ...ir.procedures import writing as do
from ...ir.procedures.values import Place, Variable
from ...planning.build import Build
from ..unit import Unit, procedure
from .driver import Driver, result_and_operand, total_cost

_LONGEST_INLINED = 700  # instructions; beside more, a call costs next to nothing


@procedure
def square_repeatedly(u: Unit, r: Place, a: Place, k: Variable) -> None:
    """r = a squared k times."""
    with do.when(k.equals(0)):
        u.carry(r, a)
    with do.otherwise():
        # Vectors that hold one element go through memory anyway, to be broadcast.
        is_spread = u.backend.unit and u.backend.lanes == 1
        if is_spread or not u.inlines("sqr", _LONGEST_INLINED):
            u.sqr(r, a)
            for _ in do.repeat(k - 1):
                u.sqr(r, r)
            return
        # The calls at both ends spare it two copies.
        with do.when(k.equals(1)):
            u.sqr(r, a)
        with do.otherwise():
            u.sqr(t := u.elements("t"), a)
            with do.hot(u.kernels["sqr"]):
                for _ in do.repeat(k - 2):
                    u.sqr(t, t)
            u.sqr(r, t)


class Squarings(Driver):
    op = "sqr_n"
    calls = ("sqr", "carry")
    write = staticmethod(square_repeatedly)
    is_guarded = False  # the mode would cost more than a short run

    def contract(self, description: Description, build: Build) -> Contract:
        count = Argument("k", "in", "uint32", 32, 1, (1,), (0,), (2**32 - 1,))
        arguments = (*result_and_operand(build), count)
        return Contract(self.op, arguments, cost=total_cost(build, sqr=1), scale=build.scale)
