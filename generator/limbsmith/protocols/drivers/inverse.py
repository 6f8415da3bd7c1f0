"""`inv` for any odd modulus."""

from __future__ import annotations

from ...description import Description
from ...ir.contract import Contract, Cost
from ...ir.procedures import writing as do
from ...ir.procedures.values import Place
from ...planning.build import Build
from ..unit import Unit, procedure
from .divstep_tactics import DivstepTactics, chosen_tactics
from .divsteps import inverse_products, invert_bytes
from .driver import Driver, result_and_operand


@procedure
def invert(u: Unit, r: Place, a: Place, *, tactics: DivstepTactics | None = None) -> None:
    """r = 1 / a, or 0."""
    value = do.buffer("value", u.encoding)
    u.to_bytes(value, a)
    invert_bytes(u, value, tactics=tactics or chosen_tactics(u))
    u.from_bytes(r, value)


class Inverse(Driver):
    op = "inv"
    calls = ("to_bytes", "from_bytes")
    write = staticmethod(invert)

    def contract(self, description: Description, build: Build) -> Contract:
        products = inverse_products(description.bits, build.backend.word)
        cost = Cost(products, 0, products)
        return Contract(self.op, result_and_operand(build), cost=cost, scale=build.scale)
