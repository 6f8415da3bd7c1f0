"""How to multiply by a constant in limbs of one width: by shifts, or by the multiplier."""

from __future__ import annotations

from collections import defaultdict

from ...maths.numbers import signed_digits
from .packs import LANE_BITS

# An IFMA takes twice as long as a shift or an addition, on half of the ports.
_MULTIPLY_COST = 1.5


def powers_of(constant: int) -> list[tuple[int, int]]:
    """The fewest signs and exponents that make it. Plain bits win a tie, as they need no bias."""
    sign, size = (1 if constant > 0 else -1), abs(constant)
    plain = [(sign, at) for at in range(size.bit_length()) if size >> at & 1]
    return min(plain, signed_digits(constant), key=len)


def digits_of(constant: int, width: int) -> dict[int, int]:
    """The fewest digits that make it, by their limbs."""
    sign, size = (1 if constant > 0 else -1), abs(constant)
    limbs = range(-(-size.bit_length() // width))
    plain = {at: sign * digit for at in limbs if (digit := (size >> at * width) % (1 << width))}
    signed = defaultdict[int, int](int)
    for unit, exponent in signed_digits(constant):
        signed[exponent // width] += unit << exponent % width
    return min(plain, signed, key=len)


def fits_shifted(bits: int, shift: int, terms: int) -> bool:
    """Whether a lane has room for so many shifted values, and for what it holds already."""
    return not shift or bits + shift + (terms - 1).bit_length() < LANE_BITS


def cost_by_shifts(constant: int, width: int, bits: int) -> float:
    """For a value of so many bits. One that would overflow is cut in two first."""
    shifts = [exponent % width for _, exponent in powers_of(constant)]
    cut = {x for x in shifts if not fits_shifted(bits, x, len(shifts))}
    return len(shifts) + sum(x in cut for x in shifts) + len({*shifts} - {0}) + 2 * len(cut)


def cost_by_multiplier(constant: int, width: int, bits: int, multiplier: int) -> float:
    """Where products come in halves. What a value has beyond an operand takes a third."""
    is_long = bits > multiplier
    return is_long + len(digits_of(constant, width)) * (1 + _MULTIPLY_COST * (2 + is_long))
