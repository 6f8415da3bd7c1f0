"""Towers as polynomials in several variables, which share nothing with the generator's."""

import re
from collections import Counter
from itertools import product
from math import prod


class Tower:
    def __init__(self, table):
        self.prime = eval(str(table["modulus"]).replace("^", "**"))
        self.names = [*table["extensions"]]
        self.relations, self.degrees, self.variables = [], [], {}
        for level, own in enumerate(table["extensions"].values(), 1):
            text = own["polynomial"]
            (name,) = {*re.findall(r"\b[a-z]\b", text)} - {*self.variables}
            self.variables[name] = Element(self, level, {self.powers({level - 1: 1}): 1})
            self.relations.append(eval(text.replace("^", "**"), dict(self.variables)).terms)
            self.degrees.append(max(x[level - 1] for x in self.relations[-1]))

    def powers(self, given):
        return tuple(given.get(at, 0) for at in range(len(self.names)))

    def basis(self, level):
        ranges = [range(x) for x in self.degrees[:level]]
        return [self.powers(dict(enumerate(x[::-1]))) for x in product(*ranges[::-1])]

    def degree(self, level):
        return prod(self.degrees[:level])

    def element(self, level, coefficients):
        return Element(self, level, dict(zip(self.basis(level), coefficients, strict=True)))

    def formula(self, formula, inputs):
        names = self.variables | dict(zip(map(_bare, formula["inputs"]), inputs, strict=True))
        for step in re.split(r"[\n;]", formula["steps"].replace("^", "**")):
            exec(step.strip(), names)
        return [self.element(0, [0]) + names[_bare(name)] for name in formula["outputs"]]


def _bare(argument):
    return argument.partition(":")[0].strip()


class Element:
    def __init__(self, tower, level, terms):
        self.tower, self.level, terms = tower, level, Counter(terms)
        for at in reversed(range(len(tower.degrees))):
            degree = tower.degrees[at]
            while high := [x for x, k in terms.items() if k and x[at] >= degree]:
                top = max(high, key=lambda x: x[at])
                factor = terms[top] % tower.prime
                for powers, k in tower.relations[at].items():
                    shifted = [x + y for x, y in zip(top, powers, strict=True)]
                    shifted[at] -= degree
                    terms[tuple(shifted)] -= factor * k
                terms[top] = 0
        self.terms = {x: k % tower.prime for x, k in terms.items() if k % tower.prime}

    def coefficients(self, level):
        assert {*self.terms} <= {*self.tower.basis(level)}
        return [self.terms.get(x, 0) for x in self.tower.basis(level)]

    def _lifted(self, other):
        is_number = isinstance(other, int)
        return Element(self.tower, 0, {self.tower.powers({}): other}) if is_number else other

    def __add__(self, other):
        other, total = self._lifted(other), Counter(self.terms)
        total.update(other.terms)
        return Element(self.tower, max(self.level, other.level), total)

    def __mul__(self, other):
        other, total = self._lifted(other), Counter()
        for (x, j), (y, k) in product(self.terms.items(), other.terms.items()):
            total[tuple(map(int.__add__, x, y))] += j * k
        return Element(self.tower, max(self.level, other.level), total)

    def __pow__(self, exponent):
        result = self
        for bit in f"{exponent:b}"[1:]:
            result = result * result * self if bit == "1" else result * result
        return result

    def __getitem__(self, index):
        at = self.level - 1
        terms = {(*x[:at], 0, *x[at + 1 :]): k for x, k in self.terms.items() if x[at] == index}
        return Element(self.tower, at, terms)

    def __neg__(self):
        return self * -1

    def __sub__(self, other):
        return self + -other

    def __rsub__(self, other):
        return -self + other

    def __truediv__(self, number):
        return self * pow(number, -1, self.tower.prime)

    __radd__, __rmul__ = __add__, __mul__
