"""The table for multiples of the base point G.

Scalar bit i stands for +2^i H if it is set and -2^i H if it is clear, where H = G / 2. Over L bits
that sums to k G - (2^L - 1) H, so the loop starts from the point that cancels the second term, and
the scalar needs no recoding. An entry sums `teeth` such terms, `spacing` bits apart, whose top one
is positive; its negative serves when that bit is clear.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from ...description.curve import group_of
from ...description.model import Curve
from ...errors import InputError
from ...maths.groups import Edwards, Group, Point

_MOST_TEETH = 8
# Relative to one addition.
_DOUBLING_COST = 0.9
_ENTRY_COST = 0.006


@dataclass(frozen=True)
class Comb:
    teeth: int
    combs: int
    spacing: int
    points: tuple[tuple[int, int], ...]  # each comb's entries in turn, and then the start


def entry_bytes(field_bytes: int) -> int:
    return -(-2 * field_bytes // 4) * 4


def make_comb(curve: Curve, modulus: int, field_bytes: int, scalar_bits: int) -> Comb:
    group, base = _comb_group(curve, modulus)
    room = curve.table_bytes // entry_bytes(field_bytes) - 1
    for teeth, combs, spacing in sorted(_shapes(curve, scalar_bits, room), key=_cost):
        points = list(_points(group, base, curve.order, (teeth, combs, spacing)))
        # With a tiny order an entry may be infinite, and then another shape has to do.
        if all(points):
            return Comb(teeth, combs, spacing, tuple(filter(None, points)))
    cause = f"no comb{' with that many teeth' * bool(curve.teeth)} fits {curve.table_bytes} bytes"
    raise InputError(cause, key="curve", hint="Raise `table_bytes`, or leave `teeth` out.")


def _comb_group(curve: Curve, modulus: int) -> tuple[Group, Point]:
    if curve.form != "montgomery":
        return group_of(curve, modulus), curve.base
    u, v = curve.base
    base = u * pow(v, -1, modulus) % modulus, (u - 1) * pow(u + 1, -1, modulus) % modulus
    return Edwards(modulus, curve.a + 2, curve.a - 2), base


def _shapes(curve: Curve, bits: int, room: int) -> Iterator[tuple[int, int, int]]:
    for teeth in [curve.teeth] if curve.teeth else range(1, _MOST_TEETH + 1):
        for combs in range(1, min(room >> teeth - 1, -(-bits // teeth)) + 1):
            spacing = -(-bits // (teeth * combs))
            yield from ((teeth, combs, spacing), (teeth, combs, spacing + 1))


def _cost(shape: tuple[int, int, int]) -> float:
    teeth, combs, spacing = shape
    return combs * spacing * (1 + _ENTRY_COST * (1 << teeth - 1)) + _DOUBLING_COST * spacing


def _points(group: Group, base: Point, order: int, shape: tuple[int, int, int]) -> Iterator[Point]:
    teeth, combs, spacing = shape
    power = group.multiple(pow(2, -1, order), base)
    for _ in range(combs):
        terms = []
        for _ in range(teeth):
            terms.append(power)
            for _ in range(spacing):
                power = group.add(power, power)
        entries = [terms.pop()]
        for term in terms:
            entries[0] = group.add(entries[0], group.negate(term))
        for term in terms:
            twice = group.add(term, term)
            entries += [group.add(entry, twice) for entry in entries]
        yield from entries
    # The loop doubles the start spacing - 1 times.
    ones = (1 << teeth * combs * spacing) - 1
    yield group.multiple(ones * pow(2, -spacing, order) % order, base)
