"""Known answers for a curve's scalar multiplications, from the affine group law."""

from __future__ import annotations

from dataclasses import dataclass
from random import Random

from ..description.curve import group_of
from ..description.model import Curve, Description
from ..maths import numbers
from ..maths.groups import Point


@dataclass(frozen=True)
class Multiple:
    scalar: bytes
    point: bytes  # the base point
    result: bytes
    status: int


def clamped(scalar: int, description: Description, curve: Curve) -> int:
    """As RFC 7748 has it, on a Montgomery curve."""
    if curve.form != "montgomery":
        return scalar
    top, cleared = 1 << description.bits - 1, numbers.split_twos(curve.cofactor)[0]
    return (scalar % top | top) >> cleared << cleared


def known_multiple(description: Description, curve: Curve, scalar_bytes: int) -> Multiple:
    size, scalar = -(-description.bits // 8), Random(0).randbytes(scalar_bytes)
    is_montgomery = curve.form == "montgomery"
    count = int.from_bytes(scalar, "little" if is_montgomery else "big")
    count = clamped(count, description, curve)

    def encoded(point: Point) -> bytes:
        x, y = point or (0, 0)
        if is_montgomery:
            return x.to_bytes(size, "little")
        return x.to_bytes(size, "big") + y.to_bytes(size, "big")

    result = group_of(curve, description.modulus).multiple(count % curve.order, curve.base)
    return Multiple(scalar, encoded(curve.base), encoded(result), 0 if result else -1)
