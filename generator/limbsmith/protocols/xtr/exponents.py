"""The integers' half of the Euclid-style exponentiations. All of it branches on the exponents.

A number is an array of digits, a byte short of the multiplier, with room for four times it.
"""

from __future__ import annotations

from itertools import pairwise
from math import isqrt

from ...ir.procedures import writing as do
from ...ir.procedures.values import Expression, Place, Shape, Word
from ..unit import Unit, shared_procedure
from ..words import (
    Sum,
    is_nonzero,
    multiplier_bits,
    ones,
    read_limbs,
    reverse,
    times,
    top_bit,
    write_limbs,
)

EQUAL = 8  # in place of a step's number, once d = e


def _width(u: Unit) -> int:
    return multiplier_bits(u) - 8


def number_shape(u: Unit, exponent_bytes: int) -> Shape:
    return Shape(u.word // 8, (-(-(8 * exponent_bytes + 2) // _width(u)),))


@shared_procedure
def read_number(u: Unit, r: Place, exponent: Place) -> None:
    """From big-endian bytes."""
    reverse(string := do.buffer("bytes", exponent.shape), exponent)
    read_limbs(r, string, _width(u))


@shared_procedure
def write_number(u: Unit, exponent: Place, a: Place) -> Word:
    """To big-endian bytes. Gives its length in bits, which for 0 is 1."""
    write_limbs(string := do.buffer("bytes", exponent.shape), a, _width(u))
    reverse(exponent, string)
    top = do.let("top", 8 * len(exponent) - 1)
    with do.loop():
        do.leave(top.equals(0))
        do.leave((string[top >> 3].value >> (top & 7)).differs(0))
        do.assign(top, top - 1)
    return top + 1


def union(a: Place, value: int = 0) -> Expression:
    """0 only if the number is that one digit."""
    total = a[0].value ^ value
    for digit in a[1:]:
        total |= digit.value
    return total


def _subtract(u: Unit, r: Place, a: Place, b: Place) -> Expression:
    """r = a - b. Gives 1 if that is negative."""
    width, carry = _width(u), do.let("carry", 0)
    for at in range(len(a)):
        difference = a[at].value - b[at].value
        do.assign(carry, difference + carry.shifted_with_sign(width) if at else difference)
        do.store(r[at], carry & ones(width))
    return top_bit(carry)


def _halve(u: Unit, r: Place) -> None:
    for low, high in pairwise(r):
        do.store(low, low.value >> 1 | (high.value & 1) << _width(u) - 1)
    do.store(r[-1], r[-1].value >> 1)


@shared_procedure
def _third(u: Unit, r: Place, a: Place) -> Word:
    """Gives 0 if 3 divides a, and then r is the quotient."""
    width, borrow = _width(u), do.let("borrow", 0)
    for quotient, digit in zip(r, a, strict=True):
        rest = do.let("rest", digit.value - borrow)
        third = do.let("third", times(u, rest, pow(3, -1, 1 << width)) & ones(width))
        do.store(quotient, third)
        do.assign(borrow, times(u, third, 3) - rest >> width)
    return is_nonzero(borrow)


@shared_procedure
def split(u: Unit, pair: Place) -> None:
    """Splits d into d + e in the golden ratio, so that half the chain takes the cheapest step."""
    (d, e), width = pair, _width(u)
    one = 1 << width * len(d)
    fraction = (3 * one - isqrt(5 * one * one)) // 2  # (3 - sqrt(5)) / 2
    digits = (fraction >> width * at & ones(width) for at in range(len(d)))
    data = b"".join(digit.to_bytes(d.shape.unit, "little") for digit in digits)
    golden = u.constant("golden_fraction", data, d.shape)
    do.clear(e)
    for i in do.up(0, len(d)):
        total, factor = Sum(u, "total"), do.let("factor", golden[i].value)
        for at in range(len(d)):
            total.add_product(d[at].value, factor)
            total.add_product(e[at].value, 1)
            if at:
                do.store(e[at - 1], total.low & ones(width))
            total.shift_down(width)
        do.store(e[-1], total.low)
    _subtract(u, d, d, e)


@shared_procedure
def remove_twos(u: Unit, pair: Place) -> Word:
    """Divides both numbers by 2 as often as it can, and gives that count. Neither may be 0."""
    count = do.let("count", 0)
    with do.loop():
        do.leave(((pair[0][0].value | pair[1][0].value) & 1).differs(0))
        for number in pair:
            _halve(u, number)
        do.assign(count, count + 1)
    return count


@shared_procedure
def remove_threes(u: Unit, pair: Place) -> Word:
    """The same for 3."""
    count, thirds = do.let("count", 0), do.buffer("thirds", pair.shape)
    with do.loop():
        for third, number in zip(thirds, pair, strict=True):
            status = _third(u, third, number)
            assert isinstance(status, Expression)
            do.leave(status.differs(0))
        do.copy(pair, thirds)
        do.assign(count, count + 1)
    return count


@shared_procedure
def step(u: Unit, pair: Place) -> Word:
    """Reduces d and e, as Stam and Lenstra do. Gives the step's number in Chung's Table 7.1."""
    (d, e), rule = pair, do.let("rule", 0)
    larger, smaller, gap = do.buffer("numbers", d.shape.times(3))

    def keep(first: Place, second: Place) -> None:
        do.copy(d, first)
        do.copy(e, second)

    with do.when(_subtract(u, gap, d, e).differs(0)):
        do.assign(rule, 4)
        do.copy(larger, e)
        do.copy(smaller, d)
        _subtract(u, gap, e, d)
    with do.otherwise():
        do.copy(larger, d)
        do.copy(smaller, e)
    with do.when(union(gap).equals(0)):
        do.assign(rule, EQUAL)
    with do.otherwise():
        # The sign of 4 smaller - larger.
        carry = do.let("carry", 0)
        for at in range(len(d)):
            excess = (smaller[at].value << 2) - larger[at].value
            do.assign(carry, excess + carry.shifted_with_sign(_width(u)))
        with do.when(top_bit(carry).equals(0)):
            keep(smaller, gap)
        with do.otherwise():
            with do.when((larger[0].value & 1).equals(0)):
                do.assign(rule, rule + 1)
                keep(larger, smaller)
            with do.otherwise():
                with do.when((smaller[0].value & 1).differs(0)):
                    do.assign(rule, rule + 2)
                    keep(gap, smaller)
                with do.otherwise():
                    do.assign(rule, rule + 3)
                    keep(smaller, larger)
            _halve(u, d)
    return rule
