"""Plain arithmetic in GF(p^6), which uses none of XTR's formulas on traces.

GF(p^2) is GF(p)[a] / (a^2 + a + 1) in the basis 1, a. Over it, g is a root of
X^3 - c X^2 + c^p X - 1, and an element is its coefficients of 1, g and g^2.
"""

from functools import reduce

_ZERO, _ONE = (0, 0), (1, 0)
ONE, G = (_ONE, _ZERO, _ZERO), (_ZERO, _ONE, _ZERO)


class Sextic:
    def __init__(self, p, x1, x2):
        self.p, self._size = p, -(-p.bit_length() // 8)
        c = self._add(self._multiply((x1, 0), (0, 1)), self._multiply((x2, 0), (-1, -1)))
        c_to_p = _power(self._multiply, _ONE, c, p)
        self._cube = _ONE, self._multiply((-1, 0), c_to_p), c
        self._traces = [self._sum_of_conjugates(self.power(G, n)) for n in range(3)]
        assert self._traces[1] == c

    def multiply(self, x, y):
        terms = [_ZERO] * 5
        for i in range(3):
            for j in range(3):
                terms[i + j] = self._add(terms[i + j], self._multiply(x[i], y[j]))
        while len(terms) > 3:
            top = terms.pop()
            for at, factor in enumerate(self._cube, len(terms) - 3):
                terms[at] = self._add(terms[at], self._multiply(top, factor))
        return tuple(terms)

    def power(self, x, exponent):
        return _power(self.multiply, ONE, x, exponent)

    def trace(self, x):
        """Encoded, in the basis a, a^2. The trace is linear over GF(p^2)."""
        one, a = reduce(self._add, map(self._multiply, x, self._traces))
        return self.encode((a - one) % self.p, -one % self.p)

    def encode(self, x1, x2):
        return x1.to_bytes(self._size, "big") + x2.to_bytes(self._size, "big")

    def _sum_of_conjugates(self, x):
        second = self.power(x, self.p**2)
        conjugates = x, second, self.power(second, self.p**2)
        total, *rest = (reduce(self._add, column) for column in zip(*conjugates, strict=True))
        assert rest == [_ZERO, _ZERO]
        return total

    def _add(self, x, y):
        return (x[0] + y[0]) % self.p, (x[1] + y[1]) % self.p

    def _multiply(self, x, y):
        top = x[1] * y[1]
        return (x[0] * y[0] - top) % self.p, (x[0] * y[1] + x[1] * y[0] - top) % self.p


def _power(multiply, result, x, exponent):
    for bit in format(exponent, "b"):
        result = multiply(result, result)
        result = multiply(result, x) if bit == "1" else result
    return result
