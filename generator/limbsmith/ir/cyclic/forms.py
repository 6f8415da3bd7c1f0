"""A rule in Toeplitz form. That of a product rule is its transpose.

Block i of a Toeplitz product is the sum of t[ways - 1 + i - j] * v[j]. A product rule knows which
terms a[i] * b[j] make up c[i + j]. So its interpolation, run backwards, evaluates t, and its
evaluation of a, run backwards, gathers the result.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, reduce
from itertools import count, product
from math import gcd, lcm
from typing import NamedTuple

from ...description.model import Rule, Step
from ...description.rules import OPERANDS
from ...description.steps import evaluate
from ...errors import InputError
from ...maths import gf2x

CELL = 1 << 16  # modulo 2^k, every sum and product is taken modulo this
Row = tuple[int, ...]
_Point = tuple[int, int]  # a numerator and a denominator in GF(2)[y]
_Linear = tuple[str, dict[int, Fraction]]  # an operand's letter, or nothing for the products


class Term(NamedTuple):
    """One of a rule's products. Modulo 2 a weight is a polynomial in y, as its bits."""

    matrix: Row
    vector: Row
    results: Row  # its weight in each block of the result
    factor: int = 1  # that all of those share


@dataclass(frozen=True, eq=False)
class Form:
    """It gives `divisor` times the true product: a power of two, or else a polynomial in y."""

    name: str
    ways: int
    terms: tuple[Term, ...]
    divisor: int = 1
    growth: int = 0  # the highest power of y that a block of the vector is multiplied by


def _alone(at: int, size: int) -> Row:
    return tuple(int(each == at) for each in range(size))


WHOLE = Form("whole", 1, (Term((1,), (1,), (1,)),))
BLOCKS = Form(
    "schoolbook",
    2,
    tuple(Term(_alone(1 + i - j, 3), _alone(j, 2), _alone(i, 2)) for i in (0, 1) for j in (0, 1)),
)


@cache
def toeplitz_form(rule: Rule, *, is_binary: bool) -> Form:
    if rule.kind == "square":
        cause = f"{rule.name} is a squaring rule, which has no Toeplitz form"
        raise InputError(cause, hint="Use a product rule, such as karatsuba or toom3.")
    scaled = [*_scaled_terms(rule)]
    twos = max((x.denominator & -x.denominator for x, _ in scaled), default=1)
    if not is_binary:
        return Form(rule.name, rule.ways, (*(_with_factor(y, x * twos) for x, y in scaled),), twos)
    if twos == 1:
        odd = (_modulo_two(term, scale.numerator) for scale, term in scaled)
        return Form(rule.name, rule.ways, tuple(odd))
    if rule.kind != "product" or len(scaled) != 2 * rule.ways - 1:
        raise too_few_spare_bits(rule.name, twos, 1)
    return _binary_toom(rule, _as_polynomials([term.results for _, term in scaled]))


def too_few_spare_bits(name: str, divisor: int, bits: int) -> InputError:
    needed, spare = divisor.bit_length() - 1, (CELL.bit_length() - 1 - bits) * (bits > 1)
    cause = (
        f"{name} divides by {divisor}, so it needs {needed} spare bit{'s' * (needed > 1)}, "
        f"but coefficients modulo {1 << bits} leave {spare}"
    )
    return InputError(cause, hint="Use rules that do not divide, such as tmvp2 and tmvp3.")


class _Products:
    """The algebra of linear forms, in which each product is a new variable."""

    def __init__(self, left: str) -> None:
        self._left = left
        self.factors: list[tuple[dict[int, Fraction], dict[int, Fraction]]] = []

    def begin(self, step: Step) -> None:
        pass

    def constant(self, value: int) -> _Linear:
        return "", {}

    def combine(self, terms: Sequence[tuple[int, _Linear]]) -> _Linear:
        total: dict[int, Fraction] = {}
        for weight, (_, form) in terms:
            total |= {at: total.get(at, 0) + weight * x for at, x in form.items()}
        return terms[0][1][0], total

    def multiply(self, left: _Linear, right: _Linear) -> _Linear:
        self.factors.append((left[1], right[1]) if left[0] == self._left else (right[1], left[1]))
        return "", {len(self.factors) - 1: Fraction(1)}

    def square(self, base: _Linear) -> _Linear:
        raise AssertionError("only a squaring rule has squares")

    def divide(self, dividend: _Linear, divisor: int) -> _Linear:
        return dividend[0], {at: x / divisor for at, x in dividend[1].items()}


def _scaled_terms(rule: Rule) -> Iterator[tuple[Fraction, Term]]:
    """Each with its rows in lowest terms, and the factor that this has taken out."""
    ways, wide, sides = rule.ways, 2 * rule.ways - 1, OPERANDS[rule.kind]
    algebra = _Products(sides[0])
    inputs = {f"{side}{at}": (side, {at: Fraction(1)}) for side in sides for at in range(wide)}
    values = evaluate(rule.steps, inputs, algebra)
    outputs = range(ways if rule.kind == "toeplitz" else wide)
    for index, (left, right) in enumerate(algebra.factors):
        weights = {at: values[f"c{at}"][1].get(index, Fraction()) for at in outputs}
        if rule.kind == "product":
            left, right, weights = weights, {ways - 1 - at: x for at, x in right.items()}, left
        (x, matrix), (y, vector), (z, results) = (
            _lowest_terms([row.get(at, Fraction()) for at in range(size)])
            for row, size in ((left, wide), (right, ways), (weights, ways))
        )
        yield x * y * z, Term(matrix, vector, results)


def _lowest_terms(row: Sequence[Fraction]) -> tuple[Fraction, Row]:
    """The first weight that is not zero is positive, so that like rows look alike."""
    scale = Fraction(gcd(*(x.numerator for x in row)), lcm(*(x.denominator for x in row)))
    scale *= 1 if next(filter(None, row), 1) > 0 else -1
    return scale, tuple(int(x / (scale or 1)) for x in row)


def _modulo_two(term: Term, scale: int) -> Term:
    matrix, vector, results = (tuple(x * scale % 2 for x in row) for row in term[:3])
    return Term(matrix, vector, results)


def _with_factor(term: Term, scale: Fraction) -> Term:
    sign, scale = (-1, -scale) if scale < 0 else (1, scale)
    factor = scale.numerator * pow(scale.denominator, -1, CELL) % CELL
    return Term(term.matrix, term.vector, tuple(sign * x for x in term.results), factor)


def _as_polynomials(evaluations: Sequence[Row]) -> list[_Point]:
    """A point's binary digits are its coefficients. One that this repeats takes the next free."""
    given = [Fraction(row[1], row[0]) if row[0] else None for row in evaluations]
    points: dict[int, _Point] = {}
    for at, x in sorted(enumerate(given), key=lambda each: (each[1] or 0) < 0):
        top, bottom = (1, 0) if x is None else (abs(x.numerator), x.denominator)
        common = gf2x.gcd(top, bottom)
        point = gf2x.quotient(top, common), gf2x.quotient(bottom, common)
        if point not in points.values():
            points[at] = point
    spare = (x for x in _all_points() if x not in points.values())
    return [points.get(at) or next(spare) for at in range(len(given))]


def _all_points() -> Iterator[_Point]:
    for length in count(1):
        for bottom, top in product(range(1 << length), repeat=2):
            if (top | bottom).bit_length() == length and gf2x.gcd(top, bottom) == 1:
                yield top, bottom


def _binary_toom(rule: Rule, points: Sequence[_Point]) -> Form:
    """By Lagrange's formula, over the least common multiple of its denominators."""
    times, ways, bases, denominators = gf2x.multiply, rule.ways, [], []
    for point in points:
        basis, denominator = [1], 1
        for top, bottom in (other for other in points if other != point):
            pairs = zip([*basis, 0], [0, *basis], strict=True)
            basis = [times(x, top) ^ times(y, bottom) for x, y in pairs]
            denominator = times(denominator, times(point[0], bottom) ^ times(point[1], top))
        bases.append(basis)
        denominators.append(denominator)
    divisor, terms = reduce(gf2x.lcm, denominators), []
    for (top, bottom), basis, denominator in zip(points, bases, denominators, strict=True):
        powers = tuple(reduce(times, [top] * i + [bottom] * (ways - 1 - i)) for i in range(ways))
        matrix = tuple(times(x, gf2x.quotient(divisor, denominator)) for x in basis)
        terms.append(Term(matrix, powers[::-1], powers))
    growth = max(gf2x.degree(x) for term in terms for x in term.vector)
    return Form(rule.name, ways, tuple(terms), divisor, growth)
