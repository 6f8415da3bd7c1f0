"""The passes between a ring's elements and the slots of its Toeplitz product.

Modulo 2, Toom-Cook gives the product times a polynomial d. So the matrix is divided by d first:
a running sum divides it by 1 + x^period, and a few short sums multiply it by the rest of that.
"""

from __future__ import annotations

from math import lcm
from typing import NamedTuple

from ...description.model import Cyclic
from ...errors import UnsupportedError
from ...maths import gf2x
from .datapath import rounded
from .levels import Level
from .passes import Pass, Row, Window

_LONGEST_ORDER = 256


class Division(NamedTuple):
    """1 / d is the product of the factors, over x^shift (1 + x^period)."""

    shift: int = 0
    period: int = 0
    factors: tuple[tuple[int, ...], ...] = ()  # the exponents of each


def division(root: Level) -> Division:
    if not root.path.is_binary:
        return Division()
    step, zeros = root.step, (root.divisor & -root.divisor).bit_length() - 1
    if (odd := root.divisor >> zeros) == 1:
        return Division(zeros * step)
    orders = range(1, _LONGEST_ORDER + 1)
    if not (order := next((x for x in orders if not gf2x.remainder(1 << x | 1, odd)), 0)):
        cause = "its divisions over GF(2) would take too many steps"
        raise UnsupportedError(cause, hint="Use fewer or smaller points, or fewer such levels.")
    period, rest = lcm(order * step, root.path.width), gf2x.quotient(1 << order | 1, odd)
    factors = [tuple(at * step for at in range(order) if rest >> at & 1)] * (rest > 1)
    while order * step < period:
        factors.append((0, order * step))
        order *= 2
    return Division(zeros * step, period, tuple(factors))


def matrix_passes(ring: Cyclic, root: Level, size: int) -> list[Pass]:
    """They leave the root's matrix at the start of a buffer. Only the first reads the element."""
    path, (shift, period, factors), n = root.path, division(root), ring.degree
    lengths = [root.slots.matrix]
    for factor in reversed(factors):
        lengths.insert(0, rounded(lengths[0] + factor[-1] + path.word, path.width))
    diagonal = root.slots.diagonal - shift + sum(factor[-1] for factor in factors)
    terms = [
        (weight, Window(1, -start, range(start, start + n)))
        for weight, start in ((ring.wrap, diagonal - n), (1, diagonal))
    ]
    terms += [(1, Window(0, -period, range(period, lengths[0])))] * bool(period)
    summary = "Lays out the matrix" + f", over 1 + x^{period}" * bool(period) + "."
    passes = [Pass("extend", summary, (Row(0, tuple(terms)),), lengths[0], (lengths[0], size))]
    for factor, length in zip(factors, lengths[1:], strict=True):
        row = Row(0, tuple((1, Window(0, factor[-1] - power)) for power in factor))
        summary = f"Multiplies the matrix by {gf2x.show(sum(1 << power for power in factor))}."
        passes.append(Pass("divide", summary, (row,), length, (lengths[0],)))
    return passes


def vector_pass(ring: Cyclic, root: Level, size: int) -> Pass:
    origin, length = root.slots.origin, root.slots.vector
    row = Row(0, ((1, Window(1, -origin, range(origin, origin + ring.degree))),))
    return Pass("take", "Copies an element into its slot.", (row,), length, (length, size))


def result_pass(ring: Cyclic, root: Level, size: int) -> Pass:
    row = Row(0, ((1, Window(1, root.slots.origin, range(ring.degree))),))
    bits = _kept_bits(ring, root.divisor.bit_length() - 1)
    summary = "Reduces the result into an element."
    return Pass("give", summary, (row,), size, (size, root.slots.vector), bits)


def sum_pass(ring: Cyclic, sign: int, size: int) -> Pass:
    terms = (1, Window(1, 0, range(ring.degree))), (sign, Window(2, 0, range(ring.degree)))
    summary = "Adds two elements." if sign > 0 else "Subtracts two elements."
    return Pass("sum", summary, (Row(0, terms),), size, (size,) * 3, _kept_bits(ring), True)


def _kept_bits(ring: Cyclic, above: int = 0) -> range | None:
    return None if ring.is_binary else range(above, above + ring.bits)


def clearing(length: int) -> Pass:
    return Pass("clear", "Fills the slots of idle lanes.", (Row(0, ()),), length, (length,))


def gathering(length: int, *, adds: bool) -> Pass:
    """Copies the second argument to the first, or adds it."""
    terms = tuple((1, Window(argument, 0)) for argument in (0, 1)[not adds :])
    summary = "Adds the first product's results." if adds else "Keeps the first product's results."
    return Pass("add" if adds else "keep", summary, (Row(0, terms),), length, (length, length))


def element_length(ring: Cyclic) -> int:
    """Whole words of 64 bits, in coefficients."""
    return rounded(ring.degree, 64 // ring.cell)
