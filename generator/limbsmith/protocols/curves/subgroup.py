"""How `scalarmult` tells whether a point of the curve is a multiple of the base point."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import count
from math import isqrt
from typing import ClassVar

from ...description.curve import group_of
from ...description.model import Curve
from ...maths import gf2x, numbers
from ...maths.groups import Cubic, Point

# The products that a multiplication takes for each bit of the order.
_PRODUCTS_A_BIT = {"weierstrass": 11, "edwards": 9, "binary": 7}
# A squaring in a binary field, as a share of a product.
_BINARY_SQUARING = 0.5


@dataclass(frozen=True)
class Traces:
    """A binary curve's cofactor is 2^(halvings + 1), and members can be halved that often.

    A point has a half exactly if x + a has the trace 0, so the last half is never computed.
    """

    method: ClassVar[str] = "traces"
    halvings: int
    has_half_trace: bool

    @property
    def ops(self) -> tuple[str, ...]:
        return ("trace", "half_trace") if self.halvings and self.has_half_trace else ("trace",)


@dataclass(frozen=True)
class Isogeny:
    """Moving x by `root` gives y^2 = x (x^2 + a2 x + a4), whose points with a square x are those
    that come from y^2 = x (x^2 - 2 a2 x + a2^2 - 4 a4)."""

    root: int
    a2: int


@dataclass(frozen=True)
class Descent:
    """The cofactor is 2^k, and the members are the image of a chain of k isogenies of degree 2.

    Two of them halve a point. Going back along one takes a square root, and the last needs only
    Legendre's symbol. Either preimage will do, because the chain is chosen so.
    """

    method: ClassVar[str] = "descent"
    isogenies: tuple[Isogeny, ...]
    # Modulo 4 j + 3, one power to j gives both the first root and the inverse that a result needs.
    inverts: bool

    @property
    def ops(self) -> tuple[str, ...]:
        return ("sqr_n",) * self.inverts + ("sqrt",) * (len(self.isogenies) > 1 + self.inverts)


@dataclass(frozen=True)
class ByOrder:
    """The order times a member is neutral.

    If the curve may have other subgroups of that order, Weil's pairing tells them apart.
    """

    method: ClassVar[str] = "order"
    ops: ClassVar[tuple[str, ...]] = ()
    needs_pairing: bool


SubgroupTest = Traces | Descent | ByOrder


def subgroup_test(curve: Curve, modulus: int) -> SubgroupTest | None:
    """None if every point is a member, or for a Montgomery curve, which accepts them all."""
    if curve.form == "montgomery":
        return None
    size = 1 << gf2x.degree(modulus) if curve.form == "binary" else modulus
    # Only Hasse's bound has checked the stated cofactor, and a short order leaves it a choice.
    if len(_counts(size, curve.order)) == 1:
        twos, odd = numbers.split_twos(curve.cofactor)
        if curve.cofactor == 1:
            return None
        budget = _PRODUCTS_A_BIT[curve.form] * curve.order.bit_length()
        if odd == 1 and (twos - 1) * _halving_cost(curve, modulus) < budget:
            if curve.form == "binary":
                return Traces(twos - 1, gf2x.degree(modulus) % 2 == 1)
            return _descent(curve, modulus)
    # Two independent points of order n need the n-th roots of unity, and n^2 points.
    return ByOrder(size % curve.order == 1 and bool(_counts(size, curve.order**2)))


def cubic_of(curve: Curve, modulus: int) -> Cubic:
    """A curve over a prime field, as the formula `to_cubic` leaves it."""
    if curve.form == "edwards":
        return Cubic(modulus, 2 * (curve.a + curve.b), (curve.a - curve.b) ** 2, 0)
    cubic = group_of(curve, modulus)
    assert isinstance(cubic, Cubic)
    return cubic


def _counts(size: int, divisor: int) -> tuple[int, ...]:
    """Up to two multiples of the divisor that may count a curve's points over such a field."""
    reach = isqrt(4 * size)
    least = -(-(size + 1 - reach) // divisor) * divisor
    return tuple(range(least, size + 2 + reach, divisor)[:2])


def _halving_cost(curve: Curve, modulus: int) -> float:
    """In products."""
    if curve.form == "binary":
        degree = gf2x.degree(modulus)
        return degree * (_BINARY_SQUARING if degree % 2 else 1 + 2 * _BINARY_SQUARING)
    twos, _ = numbers.split_twos(modulus - 1)
    return modulus.bit_length() + twos**2 / 2


def _descent(curve: Curve, p: int) -> Descent:
    """Each step takes a point of order 2 whose character is 1 on the earlier steps' kernels."""
    cubic, isogenies = cubic_of(curve, p), []
    first = 0 if curve.form == "edwards" else _root(cubic, curve.order)
    kernel: list[tuple[int, int]] = []  # generates the points that the chain so far takes to 0
    for _ in range(numbers.split_twos(curve.cofactor)[0]):
        for root in _roots(cubic, first):
            moved, points = _moved(cubic, root), [((x - root) % p, y) for x, y in kernel]
            if all(numbers.jacobi(x or moved.a4, p) == 1 for x, _ in points):
                break
        else:
            raise AssertionError("a subgroup of even index is the kernel of some character")
        isogenies.append(Isogeny(root, moved.a2))
        kernel = [(0, 0), *(_preimage(moved, *point) for point in points)]
        cubic, first = Cubic(p, -2 * moved.a2, moved.a2**2 - 4 * moved.a4, 0), 0
    return Descent(tuple(isogenies), inverts=len(isogenies) > 1 and p % 4 == 3)


def _root(cubic: Cubic, order: int) -> int:
    """The x of a point of order 2, where the cofactor is a power of 2."""
    xs = ((x, numbers.square_root(cubic.right_side(x), cubic.modulus)) for x in count())
    multiples = (cubic.multiple(order, (x, y)) for x, y in xs if y is not None)
    point = next(filter(None, multiples))
    twice: Point
    while twice := cubic.add(point, point):
        point = twice
    return point[0]


def _roots(cubic: Cubic, first: int) -> list[int]:
    """The x of every point of order 2, given one."""
    p, moved = cubic.modulus, _moved(cubic, first)
    gap = numbers.square_root(moved.a2**2 - 4 * moved.a4, p)
    others = [(x - moved.a2) * pow(2, -1, p) for x in (gap, -gap)] if gap else []
    return [(first + x) % p for x in (0, *others)]


def _moved(cubic: Cubic, root: int) -> Cubic:
    p = cubic.modulus
    return Cubic(p, (3 * root + cubic.a2) % p, ((3 * root + 2 * cubic.a2) * root + cubic.a4) % p, 0)


def _preimage(cubic: Cubic, x: int, y: int) -> tuple[int, int]:
    p = cubic.modulus
    root = numbers.square_root(x or cubic.a4, p)
    assert root
    if x == 0:
        return (cubic.a2 + 2 * root) % p, 0
    before = (cubic.a2 + 2 * x - 2 * y * pow(root, -1, p)) % p
    return before, 2 * root * before % p
