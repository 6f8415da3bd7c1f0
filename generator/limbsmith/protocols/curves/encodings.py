"""Points as the bytes of SEC 1 and of RFC 8032. Only `length` and `compressed` are public."""

from __future__ import annotations

from abc import ABC, abstractmethod

from ...ir.procedures import writing as do
from ...ir.procedures.values import Expression, Place, Variable, Word
from ...maths import gf2x
from ..unit import procedure
from ..words import is_equal, reverse
from .points import Points
from .quadratics import solve_quadratic

_INFINITE, _COMPRESSED, _UNCOMPRESSED = 0, 2, 4


@procedure
def read_affine(points: Points, c: Place, p: Place, point: Place) -> Word:
    """From big-endian x and y. Gives 1 if the bytes are no point of the curve, else 0."""
    u, residual = points.unit, points.unit.elements("residual")
    y, x = both = do.buffer("bytes", u.encoding.times(2))
    reverse(both.flat, point)
    status = u.from_bytes(p[0], x) | u.from_bytes(p[1], y)
    points.formula("residual", c, residual, *p)
    failed: Word = status & 1 | u.is_zero(residual) ^ 1
    return failed


class Encoding(ABC):
    def __init__(self, points: Points) -> None:
        self.points, self.unit = points, points.unit
        self.shortest, self.longest = points.plan.encoded_bytes

    @abstractmethod
    def read(self, c: Place, p: Place, given: Place, length: Variable) -> Variable:
        """Gives 1 if the bytes are those of an affine point, which p then is. Else it gives 0."""

    def is_infinity(self, given: Place, length: Variable) -> Word:
        """1 if the bytes are those of a point that has no affine form, else 0."""
        return 0

    @abstractmethod
    def write(self, out: Place, p: Place, compressed: Variable) -> Word:
        """Gives the length. It overwrites p."""

    def _make_affine(self, p: Place) -> Variable:
        """Gives a mask that is all ones if the point is finite. If it is not, x and y become 0."""
        u, (x, y, z) = self.unit, p[:3]
        mask = do.let("mask", u.is_zero(z) - 1)
        u.inv(z, z)
        u.mul(x, x, z)
        u.mul(y, y, z)
        return mask

    def _low_bit(self, a: Place) -> Expression:
        self.unit.to_bytes(string := do.buffer("bytes", self.unit.encoding), a)
        return do.let("bit", string[0].value & 1)

    def _root_with_sign(self, r: Place, sign: Word) -> Expression:
        """Replaces r by its root with that low bit, and gives 1. If there is none, it gives 0."""
        u, other = self.unit, self.unit.elements("other")
        found = do.let("found", u.sqrt(r, r) & 1 ^ 1)
        u.neg(other, r)
        u.select(r, r, other, self._low_bit(r) ^ sign)
        is_signed: Expression = u.is_zero(r) & sign ^ 1
        return found & is_signed


class Sec1(Encoding):
    def read(self, c: Place, p: Place, given: Place, length: Variable) -> Variable:
        is_read = do.let("is_read", 0)
        with do.when(length.equals(self.longest)):
            is_point = read_affine(self.points, c, p, given[1:]) ^ 1
            do.assign(is_read, is_point & is_equal(given[0].value, _UNCOMPRESSED))
        with do.when(length.equals(self.shortest)):
            do.assign(is_read, self._decompress(c, p, given[: self.shortest]))
        return is_read

    def is_infinity(self, given: Place, length: Variable) -> Word:
        is_infinity = do.let("is_infinity", 0)
        with do.when(length.equals(1)):
            do.assign(is_infinity, is_equal(given[0].value, _INFINITE))
        return is_infinity

    def write(self, out: Place, p: Place, compressed: Variable) -> Word:
        u, mask = self.unit, self._make_affine(p)
        y, x = both = do.buffer("bytes", u.encoding.times(2))
        u.to_bytes(x, p[0])
        length = do.let("length", 1)
        with do.when(compressed.equals(0)):
            u.to_bytes(y, p[1])
            do.store(out[0], mask & _UNCOMPRESSED)
            reverse(out[1:], both.flat)
            do.assign(length, length + (mask & self.longest - 1))
        with do.otherwise():
            sign = self._sign(p)
            do.store(out[0], mask & _COMPRESSED | sign)
            reverse(out[1 : self.shortest], x)
            do.assign(length, length + (mask & self.shortest - 1))
        return length

    def _sign(self, p: Place) -> Word:
        return self._low_bit(p[1])

    @procedure
    def _decompress(self, c: Place, p: Place, given: Place) -> Word:
        """Gives 1 if the bytes are a compressed point, else 0."""
        u, (x, y) = self.unit, p
        reverse(string := do.buffer("bytes", u.encoding), given[1:])
        is_in_range = do.let("is_in_range", u.from_bytes(x, string) & 1 ^ 1)
        do.clear(y)
        self.points.formula("residual", c, y, x, y)
        is_solved = self._solve(c, p, do.let("sign", given[0].value & 1))
        return is_in_range & is_solved & is_equal(given[0].value & 0xFE, _COMPRESSED)

    def _solve(self, c: Place, p: Place, sign: Variable) -> Expression:
        """y starts as the equation's residual for y = 0. Gives 1 if some y has that sign."""
        self.unit.neg(p[1], p[1])
        return self._root_with_sign(p[1], sign)


class BinarySec1(Sec1):
    """The sign is the low bit of y / x, or 0 if x is."""

    def _sign(self, p: Place) -> Word:
        u, (x, y, z) = self.unit, p
        u.inv(z, x)
        u.mul(z, z, y)
        return self._low_bit(z)

    def _solve(self, c: Place, p: Place, sign: Variable) -> Expression:
        u, (x, y) = self.unit, p
        ratio, other = u.elements("ratio"), u.elements("other")
        u.inv(other, x)
        u.sqr(other, other)
        u.mul(y, y, other)
        solve_quadratic(u, ratio, y)
        u.add(other, ratio, self.points.constant(c, "one"))
        u.select(ratio, ratio, other, self._low_bit(ratio) ^ sign)
        u.mul(y, ratio, x)
        x_is_zero = u.is_zero(x)
        u.load(other, "root_b", gf2x.square_root(self.points.plan.curve.b, u.description.modulus))
        u.select(y, y, other, x_is_zero)
        self.points.formula("residual", c, other, x, y)
        is_solved: Expression = u.is_zero(other) & (x_is_zero & sign ^ 1)
        return is_solved


class Rfc8032(Encoding):
    """y is little-endian, and the last byte's top bit is the low bit of x."""

    def read(self, c: Place, p: Place, given: Place, length: Variable) -> Variable:
        is_read = do.let("is_read", 0)
        with do.when(length.equals(self.longest)):
            do.assign(is_read, self._decompress(c, p, given))
        return is_read

    def write(self, out: Place, p: Place, compressed: Variable) -> Word:
        u, mask = self.unit, self._make_affine(p)
        sign = self._low_bit(p[0])
        do.store(out[-1], 0)
        u.to_bytes(out[: u.encoding.size], p[1])
        do.store(out[-1], out[-1].value | sign << 7)
        return mask & self.longest

    @procedure
    def _decompress(self, c: Place, p: Place, given: Place) -> Word:
        """Gives 1 if the bytes are a point, else 0."""
        u, (x, y), size = self.unit, p, self.unit.encoding.size
        do.copy(string := do.buffer("bytes", given.shape), given)
        sign = do.let("sign", string[-1].value >> 7)
        do.store(string[-1], string[-1].value & 0x7F)
        is_read = do.let("is_read", u.from_bytes(y, string[:size]) & 1 ^ 1)
        if len(string) > size:
            do.assign(is_read, is_read & is_equal(string[-1].value, 0))
        self.points.formula("square_of_x", c, x, below := u.elements("below"), y)
        do.assign(is_read, is_read & (u.is_zero(below) ^ 1))
        u.inv(below, below)
        u.mul(x, x, below)
        return is_read & self._root_with_sign(x, sign)


def encoding_of(points: Points) -> Encoding:
    forms = {"weierstrass": Sec1, "binary": BinarySec1, "edwards": Rfc8032}
    return forms[points.plan.curve.form](points)
