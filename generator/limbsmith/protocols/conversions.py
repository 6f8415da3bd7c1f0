"""Between strings of bytes and limbs that are not a back end's own: a lane's, or a host's."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..errors import UnsupportedError
from ..ir.procedures import writing as do
from ..ir.procedures.values import Place, Word
from .unit import Unit
from .words import Digit, bits_of, ones, write_digits


class Limb(NamedTuple):
    place: Place
    offset: int  # of its lowest bit
    maximum: int


def cut(limbs: Sequence[Limb], string: Place, bits: int) -> None:
    """The string's value has so many bits."""
    ends = [*(limb.offset for limb in limbs[1:]), bits]
    for limb, end in zip(limbs, ends, strict=True):
        width = min(end, bits) - limb.offset
        do.store(limb.place, bits_of(string, limb.offset, width) if width > 0 else 0)


def join(u: Unit, r: Place, limbs: Sequence[Limb]) -> None:
    """Sets an element to the sum of limbs that may overlap, and may exceed the modulus."""
    largest, size = sum(limb.maximum << limb.offset for limb in limbs), u.encoding.size
    strings = do.buffer("bytes", u.encoding.times(-(-largest.bit_length() // (8 * size))))
    write_digits(strings.flat, carried(limbs))
    top, *lower = reversed([*strings])
    u.from_bytes(r, top)
    if lower:
        radix = u.element_of("radix", pow(256, size, u.description.modulus))
        digit = u.elements("digit")
        for string in lower:
            u.mul(r, r, radix)
            u.from_bytes(digit, string)
            u.add(r, r, digit)


def carried(limbs: Sequence[Limb]) -> list[Digit]:
    digits, most_carried = [], 0
    carry: Word = 0
    for limb, above in zip(limbs, [*limbs[1:], None], strict=True):
        most = limb.maximum + most_carried
        if most >> do.word_bits():
            cause = f"the limb at bit {limb.offset} leaves no room in its word for a carry"
            raise UnsupportedError(cause, hint="Lower its bound.")
        width = above.offset - limb.offset if above else most.bit_length()
        total = limb.place.value + carry
        carry, most_carried = 0, most >> width
        if most_carried:
            total = do.let("total", total)
            total, carry = total & ones(width), total >> width
        digits.append(Digit(total, limb.offset, width))
    return digits
