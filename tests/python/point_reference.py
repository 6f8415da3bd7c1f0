"""What the functions over `NAME_point` must give. A point is one of `Reference.cubic`."""

from itertools import combinations


class PointReference:
    def __init__(self, reference):
        self._reference, self._field, self._size = reference, reference.field, reference.length
        self.is_edwards = reference.form == "edwards"

    def coordinates(self, point):
        """On an Edwards curve, x = u / v and y = (u - 1) / (u + 1) may each be infinite."""
        if not self.is_edwards:
            return (*point, 1) if point else (0, 1, 0)
        u, v = point or (0, 0)
        values = u * (u + 1), (u - 1) * v, v * (u + 1), u * (u - 1)
        special = {None: (0, 1, 1, 0), (0, 0): (0, -1, 1, 0)}
        return tuple(x % self._field.size for x in special.get(point, values))

    def stored(self, point, scale):
        scaled = (self._field.mul(x, scale) for x in self.coordinates(point))
        return b"".join(x.to_bytes(self._size, "little") for x in scaled)

    def is_stored(self, data, point):
        """With reduced coordinates, in any scale."""
        f, starts = self._field, range(0, len(data), self._size)
        found = [int.from_bytes(data[at : at + self._size], "little") for at in starts]
        if point is None and not self.is_edwards:
            return found[2] == 0
        pairs = combinations(zip(found, self.coordinates(point), strict=True), 2)
        is_parallel = all(f.mul(a, d) == f.mul(b, c) for (a, b), (c, d) in pairs)
        return is_parallel and 0 < max(found) < f.size

    def encoded(self, point, compressed):
        """Empty if it has no encoding."""
        reference, affine = self._reference, self._reference.from_cubic(point)
        if self.is_edwards:
            if not affine:
                return b""
            size = (reference.bits + 8) // 8
            return (affine[1] + (affine[0] % 2 << 8 * size - 1)).to_bytes(size, "little")
        if not point:
            return b"\0"
        (x, y), whole = point, reference.encode(*point)
        if not compressed:
            return b"\4" + whole
        sign = x and self._field.div(y, x) if reference.form == "binary" else y
        return bytes([2 + sign % 2]) + whole[: self._size]

    def encodings(self, points):
        found = {self.encoded(x, compressed): x for x in points for compressed in (False, True)}
        found.pop(b"", None)
        return found
