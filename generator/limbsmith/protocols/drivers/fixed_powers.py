"""Raising to a fixed, public exponent."""

from __future__ import annotations

import struct
from collections.abc import Callable

from ...ir.procedures import writing as do
from ...ir.procedures.values import Place, Shape, Word
from ..unit import Unit
from .chains import Chain

Squarer = Callable[[Place, Place, Word], None]


def raise_along(u: Unit, r: Place, a: Place, chain: Chain, square: Squarer | None = None) -> None:
    """`square` stands in for `sqr_n` in the links."""
    powers = u.elements("powers", chain.slots)
    u.carry(powers[0], a)
    if chain.links:
        rows = (struct.pack("<4H", x.result, x.base, x.squarings, x.factor) for x in chain.links)
        links = u.constant("chain", b"".join(rows), Shape(1, (len(chain.links), 4, 2)))
        t = u.elements("t")
        do.remark("A link sets powers[result] = powers[base]^(2^squarings) * powers[factor].")
        for link in do.up(0, len(links), "link"):
            result, base, squarings, factor = (each.value for each in links[link])
            (square or u.sqr_n)(t, powers[do.let("base", base)], squarings)
            u.mul(powers[do.let("result", result)], t, powers[do.let("factor", factor)])
    u.sqr_n(r, powers[chain.result], chain.last_squarings)
