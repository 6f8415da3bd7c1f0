"""The scalars and points on which a method may fail, for y^2 = x^3 + a x + b of prime order."""

from itertools import count, islice, product
from random import Random

# A ladder holds m and m + 1 times the point, and fails if m, m + 1 or 2 m + 1 is a multiple of the
# order. Only a few bits can follow such an m, so the scalar is then near a multiple of the order,
# whatever multiple was added to it first. A signed window meets an equal point as far away as
# twice its digit.
_LADDER_REACH, _WINDOW_REACH = 8, 66


def _around(centres, reach):
    return [x + step for x in centres for step in range(-reach, reach + 1)]


def _scalars(order, bits, *, every):
    top = 1 << order.bit_length()
    scalars = _around((0, order), _WINDOW_REACH if every else _LADDER_REACH)
    # The last window then adds a point to itself, if its digit is this one.
    digits = (order % 2**width - carry for width in range(2, 7) for carry in (0, 2**width))
    scalars += [order - 2 * digit for digit in digits]
    # Where the reduced scalar wraps round, once a leading 1 is taken off it.
    scalars += _around((top - order, 1 << bits), 3 if every else 1)
    scalars += _around((top >> shift for shift in range(1, 10 if every else 3)), 1)
    # Their doubles, and so on, are next to the order.
    parts = [order * odd >> shift for shift in (1, 2, 3) for odd in range(1, 1 << shift, 2)]
    scalars += _around(parts, 2) if every else [order // 2, order // 2 + 1]
    if every:
        scalars += _around((1 << shift for shift in range(32, bits, 32)), 1)
        scalars += [(1 << bits) // 3, (2 << bits) // 3]  # a swap at every step
    return [k for k in dict.fromkeys(scalars) if 0 <= k < 1 << bits]


def _with_x(cubic, x):
    y = cubic.field.root(cubic.right(x))
    return (x, y) if cubic.left(x, y) == cubic.right(x) else None


def _with_y(cubic, y):
    """If only one x has this y, it is the common root of the cubic and of x^p - x."""
    p, a, b = cubic.field.size, cubic.a4, cubic.a6 - y * y

    def times(f, g):
        c = [sum(f[i] * g[at - i] for i in range(3) if 0 <= at - i < 3) for at in range(5)]
        return (c[0] - b * c[3]) % p, (c[1] - a * c[3] - b * c[4]) % p, (c[2] - a * c[4]) % p

    power = 1, 0, 0
    for bit in f"{p:b}":
        power = times(times(power, power), (0, 1, 0) if bit == "1" else (1, 0, 0))
    u, v, w = power[0], power[1] - 1, power[2]
    if slope := (v * v - u * w + a * w * w) % p:
        x = cubic.field.div(-u * v - b * w * w, slope)
    elif a == 0 and p % 9 == 7:  # the roots come in threes
        x = pow(-b, (p + 2) // 9, p)
    else:
        return None
    return (x, y) if cubic.left(x, y) == cubic.right(x) else None


def extreme_points(cubic, scales=(1,)):
    """Those with x = 0 or a level tangent, and those whose x or y is nearest to an edge.

    A back end keeps a value divided by its scale, so each scale has edges of its own.
    """
    f = cubic.field
    level = f.root(f.div(-cubic.a4, 3))
    points = [_with_x(cubic, x) for x in (0, level, -level % f.size)]
    edges = (1, 1), (-1, -1), (1 << f.size.bit_length() - 1, -1)
    for scale, (start, step), solve in product(scales, edges, (_with_x, _with_y)):
        found = (solve(cubic, f.mul(x, scale)) for x in islice(count(start, step), 200))
        points.append(next(filter(None, found)))
    return [*dict.fromkeys(filter(None, points))]


def exceptional_cases(program, *, every):
    """As `CurveProgram.check` takes them."""
    reference, order, chance = program.reference, program.order, Random(5)
    cubic, base = reference.cubic, reference.decode(program.base)

    def case(k, point):
        short = min(k % order, k % order - order, key=abs)
        multiple = cubic.multiple(abs(short), cubic.negate(*point) if short < 0 else point)
        answer = (0, reference.encode(*multiple)) if multiple else (-1, bytes(len(program.base)))
        return program.scalar(k), reference.encode(*point), answer

    scalars = _scalars(order, 8 * program.curve["scalar_bytes"], every=every)
    points = extreme_points(cubic, program.scales if every else (1,))
    cases = [case(k, point) for point in (base, points[0])[: 1 + every] for k in scalars]
    for point in points:
        k = chance.randrange(1, order)
        few = _around((0, order), 3)[3:] if every else chance.sample(scalars[:26], 2)
        cases += [case(each, point) for each in (k, *few)]
        # The result is that point, and then the one before the last doubling is.
        source = cubic.multiple(pow(k, -1, order), point)
        cases += [case(each % order, source) for each in (k, 2 * k, 2 * k + 1)[: 3 if every else 1]]
    return cases
