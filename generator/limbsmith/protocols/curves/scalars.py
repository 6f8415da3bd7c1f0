"""A scalar as the loops read it: little-endian, with a zero byte below and enough of them above."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ...ir.procedures import writing as do
from ...ir.procedures.statements import Callee
from ...ir.procedures.values import Expression, Place, Shape, Variable, Word, bytes_of
from ..unit import Unit, shared_procedure
from ..words import ones, read_limbs, top_bit, write_limbs
from .plan import CurvePlan

MOST_BITS_AT_ONCE = 25  # from any place, in four bytes


def new_scalar(plan: CurvePlan, name: str = "k") -> tuple[Place, Place]:
    """The whole of it, and the bytes that are left to fill."""
    k = do.buffer(name, bytes_of(plan.scalar_bytes + 4))
    do.clear(k)
    return k, k.run(1, plan.scalar_bytes)


def clamp(digits: Place, bits: int, low_zeros: int) -> None:
    """As RFC 7748 has it."""
    for at in range(-(-low_zeros // 8)):
        do.store(digits[at], digits[at].value & 0xFF & ~ones(low_zeros - 8 * at))
    top = (bits - 1) % 8
    do.store(digits[-1], digits[-1].value & ones(top) | 1 << top)


def scalar_bits(k: Place, place: Expression, count: int = 1) -> Expression:
    """From a place that may be -1."""
    at = do.let("at", place + 8)
    return k.run(at >> 3, 1 if count == 1 else 2 if count <= 9 else 4).value >> (at & 7) & ones(
        count
    )


def signed_digit(k: Place, index: Variable, width: int) -> tuple[Variable, Variable]:
    """Booth's recoding. Gives a magnitude up to 2^(width - 1), and 1 if the digit is negative."""
    at = do.let("at", index * width + 7)
    bits = do.let("bits", k.run(at >> 3, 2).value >> (at & 7) & ones(width + 1))
    negative = do.let("negative", bits >> width)
    return do.let("digit", ((bits ^ -negative) & ones(width)) + 1 >> 1), negative


def ladder_steps(
    k: Place, bits: range, swap: Callable[[Word], None], step: Callee, arguments: Sequence[Place]
) -> None:
    """Down through those bits. The two points are swapped while the bit is set."""
    swapped = do.let("swapped", 0)
    with do.hot(step):
        for place in do.down(bits.start, bits.stop, "place", alike=True):
            bit = do.let("bit", scalar_bits(k, place))
            change = do.let("change", bit ^ swapped)
            do.assign(swapped, bit)
            swap(change)
            do.call(step, *arguments)
    swap(swapped)


@shared_procedure
def reduce_scalar(u: Unit, r: Place, k: Place, *, modulus: int, addend: int = 0) -> None:
    """r = (k + addend) modulo a constant, by masked subtractions of its halving multiples."""
    width, largest = u.word - 8, ones(8 * len(k)) + addend
    shift = max((largest // modulus).bit_length() - 1, 0)
    count = -(-max(largest, modulus).bit_length() // width)
    value, less = (do.buffer(x, Shape(u.word // 8, (count,))) for x in ("value", "less"))
    divisor = do.buffer("divisor", Shape(u.word // 8, (count + 1,)))
    read_limbs(value, k, width)
    carry = do.let("carry", 0)
    for at, limb in enumerate(value if addend else ()):
        do.assign(carry, (carry >> width) + limb.value + (addend >> at * width & ones(width)))
        do.store(limb, carry & ones(width))
    for at, limb in enumerate(divisor):
        do.store(limb, modulus << shift >> at * width & ones(width))
    for _ in do.repeat(shift + 1):
        borrow: Word = 0
        for at in range(count):
            part = do.let("part", divisor[at].value)
            difference = do.let("difference", value[at].value - part - borrow)
            do.store(less[at], difference & ones(width))
            do.store(divisor[at], part >> 1 | (divisor[at + 1].value & 1) << width - 1)
            borrow = top_bit(difference)
        do.move(value, less, borrow ^ 1)
    write_limbs(r, value, width)
