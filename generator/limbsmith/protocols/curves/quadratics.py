"""Quadratic equations in a binary field."""

from __future__ import annotations

from ...ir.procedures import writing as do
from ...ir.procedures.values import Place
from ...maths import gf2x
from ..unit import Unit


def solve_quadratic(u: Unit, s: Place, t: Place) -> None:
    """s^2 + s = t, if t has the trace 0. An even degree has no half-trace to do that."""
    if u.description.bits % 2:
        u.half_trace(s, t)
        return
    w, unit, term = map(u.elements, ("w", "unit", "term"))
    u.load(unit, "unit_trace", _of_trace_one(u.description.modulus))
    do.clear(s)
    do.copy(w, t)
    for _ in do.repeat(u.description.bits - 1):
        u.sqr(s, s)
        u.sqr(w, w)
        u.mul(term, w, unit)
        u.add(s, s, term)
        u.add(w, w, t)


def _of_trace_one(modulus: int) -> int:
    """By Euler's lemma, x^(m - 1) over the modulus's derivative."""
    derivative = sum(1 << power - 1 for power in gf2x.exponents(modulus) if power % 2)
    return gf2x.remainder(gf2x.inverse(derivative, modulus) << gf2x.degree(modulus) - 1, modulus)
