"""The contracts of a cyclic ring's functions, in words."""

from __future__ import annotations

from ..description.model import Cyclic
from ..ir.contract import Contract


def name(ring: Cyclic) -> str:
    return f"polynomials modulo {ring.polynomial}, with coefficients modulo {1 << ring.bits}"


def layout(ring: Cyclic, word: int) -> list[str]:
    place = f"bit i % {word} of word i / {word}" if ring.is_binary else "word i"
    reduced = "" if ring.is_binary else f" Each is taken, and given, modulo {1 << ring.bits}."
    return [
        f"The coefficient of x^i is {place}.{reduced}",
        f"Whatever follows the first {ring.degree} is ignored in an input, and zero in an output.",
    ]


def terms(ring: Cyclic, contract: Contract) -> list[str]:
    elements = [each for each in contract.arguments if each.type == "element"]
    size = f"Each array has {elements[0].words} words."
    unread = [f"Nothing reads {x.name}." for x in contract.arguments if x not in elements]
    return [size, *layout(ring, elements[0].word), *unread]
