"""What a tower's functions have to compute. An element is its coefficients, lowest power first."""

from __future__ import annotations

import ast
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from itertools import product, zip_longest

from ..contracts import Formula, Tower
from ..findings import Unproved
from ..formulas import assignments
from .polynomials import Polynomial, Polynomials

Element = list[Polynomial]
Constant = tuple[int, ...]

STEPS = {
    "mul": "r = a * b",
    "sqr": "r = a^2",
    "add": "r = a + b",
    "sub": "r = a - b",
    "neg": "r = -a",
}


def _times(tower: Tower, a: Constant, b: Constant) -> Constant:
    """By the definition: polynomials over the level below, whose top terms are replaced."""
    if not any(a[1:]) or not any(b):
        return tuple(a[0] * x % tower.prime for x in b)
    level = tower.degrees.index(len(a))
    size, tail = tower.degrees[level - 1], tower.levels[level - 1].wraps_to
    total = [0] * (2 * len(a))

    def add(start: int, x: Constant, y: Constant) -> None:
        for at, value in enumerate(_times(tower, x, y), start):
            total[at] = (total[at] + value) % tower.prime

    for i, j in product(range(0, len(a), size), repeat=2):
        add(i + j, a[i : i + size], b[j : j + size])
    for top in range(2 * len(a) - 2 * size, len(a) - 1, -size):
        for at in range(0, len(a), size):
            add(top - len(a) + at, (*total[top : top + size],), tail[at : at + size])
    return tuple(total[: len(a)])


def _basis(size: int, index: int) -> Constant:
    return tuple(int(at == index) for at in range(size))


@lru_cache(maxsize=1 << 13)
def _basis_product(tower: Tower, size: int, i: int, j: int) -> list[tuple[int, int]]:
    return [(at, k) for at, k in enumerate(_times(tower, _basis(size, i), _basis(size, j))) if k]


@lru_cache(maxsize=1 << 8)
def _basis_power(tower: Tower, size: int, index: int) -> Constant:
    """The p-th. Past the variables, it is the product of two earlier ones."""
    first = max(x for x in (0, *tower.degrees) if x <= index)
    if first < index:
        return _times(tower, *(_basis_power(tower, size, x) for x in (first, index - first)))
    result = _basis(size, 0)
    for bit in format(tower.prime, "b"):
        result = _times(tower, result, result)
        result = _times(tower, result, _basis(size, index)) if bit == "1" else result
    return result


class Fields:
    def __init__(self, tower: Tower, polynomials: Polynomials) -> None:
        self._tower, self._polynomials = tower, polynomials

    def add(self, *terms: tuple[int, Element]) -> Element:
        weights, elements = zip(*terms, strict=True)
        columns = zip_longest(*elements, fillvalue=Polynomial())
        return [self._polynomials.combine(zip(weights, x, strict=True)) for x in columns]

    def multiply(self, a: Element, b: Element) -> Element:
        polynomials, size = self._polynomials, max(len(a), len(b))
        terms: list[list[tuple[int, Polynomial]]] = [[] for _ in range(size)]
        if any(map(any, a)) and any(map(any, b)):
            a, b = ([*map(polynomials.linear, each)] for each in (a, b))
        for (i, x), (j, y) in product(enumerate(a), enumerate(b)):
            value = polynomials.multiply(x, y)
            for at, weight in _basis_product(self._tower, size, i, j) if value else ():
                terms[at].append((weight, value))
        return [*map(polynomials.combine, terms)]

    def frobenius(self, a: Element) -> Element:
        images = (_basis_power(self._tower, len(a), at) for at in range(len(a)))
        columns = zip(*images, strict=True)
        return [self._polynomials.combine(zip(column, a, strict=True)) for column in columns]

    def inverse(self, a: Element) -> Element:
        """Cramer's rule solves a x = 1 over the level below."""
        if len(a) == 1:
            return [self._polynomials.inverse(a[0])]
        columns, degree = [a], len(self.coefficients(a))
        while len(columns) < degree:
            columns.append(
                self.multiply(columns[-1], self.variable(self._tower.degrees.index(len(a))))
            )
        matrix = [*map(self.coefficients, columns)]

        @cache
        def minor(kept: tuple[int, ...]) -> Element:
            """Of these columns, and as many of the last rows."""
            if not kept:
                return [{(): 1}]
            return self.add(
                *(
                    (
                        (-1) ** at,
                        self.multiply(matrix[x][-len(kept)], minor(kept[:at] + kept[at + 1 :])),
                    )
                    for at, x in enumerate(kept)
                )
            )

        every = tuple(range(degree))
        factor = self.inverse(minor(every))
        cofactors = (self.add(((-1) ** at, minor(every[:at] + every[at + 1 :]))) for at in every)
        return [x for each in cofactors for x in self.multiply(each, factor)]

    def coefficients(self, a: Element) -> list[Element]:
        size = max(x for x in self._tower.degrees if x < len(a))
        return [a[at : at + size] for at in range(0, len(a), size)]

    def variable(self, level: int) -> Element:
        below, size = self._tower.degrees[level - 1 : level + 1]
        return [{(): 1} if x else {} for x in _basis(size, below)]

    def outputs(self, formula: Formula, inputs: Sequence[Element]) -> list[Element]:
        levels = enumerate(self._tower.levels, 1)
        names = {f"_{each.variable}": self.variable(level) for level, each in levels}
        names |= {f"_{x}": value for x, value in zip(formula.inputs, inputs, strict=True)}
        try:
            for name, value in assignments(formula):
                names[name] = self._value(value, names)
            return [names[f"_{name}"] for name in formula.outputs]
        except (SyntaxError, ValueError, LookupError, RecursionError) as error:
            raise Unproved("readable", f"the formula cannot be read: {error}") from None

    def _value(self, node: ast.expr, names: Mapping[str, Element]) -> Element:
        match node:
            case ast.Name(id=name):
                return names[name]
            case ast.Constant(value=int(number)):
                return self.add((number, [{(): 1}]))
            case ast.Subscript(value=whole, slice=ast.Constant(value=int(index))):
                return self.coefficients(self._value(whole, names))[index]
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return self.add((-1, self._value(operand, names)))
            case ast.BinOp(op=ast.Pow(), left=left, right=ast.Constant(value=2)):
                return self.multiply(base := self._value(left, names), base)
            case ast.BinOp(op=ast.Div(), left=left, right=ast.Constant(value=int(divisor))):
                return self.add((pow(divisor, -1, self._tower.prime), self._value(left, names)))
            case ast.BinOp(op=ast.Mult(), left=left, right=right):
                return self.multiply(self._value(left, names), self._value(right, names))
            case ast.BinOp(op=ast.Add() | ast.Sub() as op, left=left, right=right):
                sign = 1 if isinstance(op, ast.Add) else -1
                return self.add((1, self._value(left, names)), (sign, self._value(right, names)))
        raise ValueError("a step has something other than + - * ^2 [] and division by a constant")
