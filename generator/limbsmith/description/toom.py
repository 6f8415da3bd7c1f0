"""Derives a Toom-Cook rule, interpolation included, from its evaluation points."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from math import gcd

from ..errors import InputError
from . import limits
from .expressions import parse_polynomial
from .model import Rule
from .rules import make_rule
from .tokens import END, Tokens, literal

TOOM = "toom"
# A numerator and a denominator. Infinity is (1, 0).
Point = tuple[int, int]

_INFINITY = ("inf", "infinity", "oo", "\u221e")
_TERM = r"\b[xy]\b(?:\s*\^\s*\d+)?"
_POLYNOMIAL = rf"(?:\b1\s*\+\s*)?{_TERM}(?:\s*\+\s*(?:{_TERM}|1\b))*"
_HINT = "Give 2n - 1 different points for n ways, as in toom(0, 1, -1, 1/2, inf)."


def with_points_as_numbers(text: str) -> str:
    """Over GF(2) a point's binary digits are its coefficients, so y + 1 may stand for 3."""

    def number(found: re.Match[str]) -> str:
        bits = parse_polynomial(found[1] or found[2])
        return str(bits) if not bits >> limits.POINT_BITS else found[0]

    def within(call: re.Match[str]) -> str:
        return call[1] + re.sub(rf"\(\s*({_POLYNOMIAL})\s*\)|({_POLYNOMIAL})", number, call[2])

    return re.sub(rf"(\b{TOOM}\s*\()((?:[^()]|(?<=/)\s*\([^()]*\))*)", within, text)


def starts_point(token: str) -> bool:
    return token in ("+", "-", *_INFINITY) or token[:1].isdigit()


def read_point(tokens: Tokens) -> Point:
    sign = -1 if tokens.accept("+", "-") == "-" else 1
    if tokens.accept(*_INFINITY):
        return 1, 0
    top = sign * _whole_number(tokens)
    bottom = _whole_number(tokens) if tokens.accept("/") else 1
    if bottom == 0:
        raise InputError("a point divides by zero", hint="Write inf for the point at infinity.")
    return top // gcd(top, bottom), bottom // gcd(top, bottom)


def _whole_number(tokens: Tokens) -> int:
    if not tokens.peek()[:1].isdigit():
        raise tokens.unexpected("a point", _HINT)
    value = literal(tokens.take())
    if value >> limits.POINT_BITS:
        raise InputError(f"a point has more than {limits.POINT_BITS} bits", hint=_HINT)
    return value


def toom_name(points: Sequence[Point]) -> str:
    spelled = [{0: "inf", 1: str(top)}.get(bottom, f"{top}/{bottom}") for top, bottom in points]
    most = 2 * limits.RULE_WAYS - 1
    if len(points) % 2 == 0 or not 3 <= len(points) <= most:
        cause = f"toom takes an odd number of points from 3 to {most}, not {len(points)}"
        raise InputError(cause, hint=_HINT)
    for text in spelled:
        if spelled.count(text) > 1:
            raise InputError(f"the point {text} is given twice", hint=_HINT)
    return f"{TOOM}({', '.join(spelled)})"


@lru_cache(maxsize=64)
def toom_rule(name: str) -> Rule:
    """The rule for a name that `toom_name` gave."""
    tokens, points = Tokens(name.removeprefix(TOOM)), []
    while tokens.take() != ")" and tokens.peek() != END:
        points.append(read_point(tokens))
    ways = (len(points) + 1) // 2
    steps = []
    for index, point in enumerate(points, 1):
        weights = _powers(point, ways)
        a, b = (_sum([(w, f"{side}{at}") for at, w in enumerate(weights)]) for side in "ab")
        steps.append(f"P{index} = ({a}) * ({b})")
    steps += _Interpolation([_powers(point, len(points)) for point in points]).steps()
    try:
        return make_rule(name, "product", ways, "\n".join(steps))
    except InputError as error:
        cause = f"{name} is too large a rule: {error.cause}"
        raise InputError(cause, hint="Use fewer or smaller points.") from None


def _powers(point: Point, count: int) -> list[int]:
    return [point[0] ** at * point[1] ** (count - 1 - at) for at in range(count)]


def _sum(terms: Sequence[tuple[int, str]]) -> str:
    parts = [
        f"{'-' if weight < 0 else '+'} {f'{abs(weight)} * ' if abs(weight) > 1 else ''}{name}"
        for weight, name in sorted(terms, key=lambda term: term[0] < 0)
        if weight
    ]
    return " ".join(parts).removeprefix("+ ")


class _Interpolation:
    """Reduces the Vandermonde matrix to the identity by row operations, the best first."""

    def __init__(self, rows: list[list[int]]) -> None:
        self._rows = rows
        self._names = [f"P{index + 1}" for index in range(len(rows))]
        self._steps: list[str] = []

    def steps(self) -> list[str]:
        rows = self._rows
        while move := min(self._shortening_moves(), default=None):
            self._eliminate(*move[-3:])
        # Plain elimination finishes whatever the greedy moves leave.
        unused = set(range(len(rows)))
        for column in range(len(rows)):
            pivot = max((at for at in unused if rows[at][column]), key=lambda x: rows[x].count(0))
            unused.remove(pivot)
            for target, row in enumerate(rows):
                if target != pivot and row[column]:
                    self._eliminate(target, pivot, column)
        named = zip(rows, self._names, strict=True)
        return self._steps + [f"c{row.index(1)} = {name}" for row, name in named]

    def _shortening_moves(self) -> Iterator[tuple[int, int, int, int, int, int]]:
        """Each move's rank, then its arguments. Opposite points clear half a row at once."""
        for target, row in enumerate(self._rows):
            for pivot, other in enumerate(self._rows):
                pairs = list(zip(row, other, strict=True))
                if pivot == target or any(y and not x for x, y in pairs):
                    continue
                columns: dict[tuple[int, int], list[int]] = {}
                for column, (x, y) in enumerate(pairs):
                    if y:
                        columns.setdefault(_multipliers(x, y), []).append(column)
                for (mine, theirs), cleared in columns.items():
                    size = mine * abs(theirs)
                    yield -len(cleared), -other.count(0), size, target, pivot, cleared[0]

    def _eliminate(self, target: int, pivot: int, column: int) -> None:
        rows, names = self._rows, self._names
        mine, theirs = _multipliers(rows[target][column], rows[pivot][column])
        row = [mine * x - theirs * y for x, y in zip(rows[target], rows[pivot], strict=True)]
        sign, divisor = (1 if max(row) > 0 else -1), gcd(*row)
        rows[target] = [sign * x // divisor for x in row]
        value = _sum([(sign * mine, names[target]), (-sign * theirs, names[pivot])])
        names[target] = f"T{len(self._steps) + 1}"
        quotient = f"({value}) / {divisor}" if divisor > 1 else value
        self._steps.append(f"{names[target]} = {quotient}")


def _multipliers(x: int, y: int) -> tuple[int, int]:
    """The least (m, n) with m positive and m * x = n * y."""
    common = gcd(x, y) * (1 if y > 0 else -1)
    return y // common, x // common
