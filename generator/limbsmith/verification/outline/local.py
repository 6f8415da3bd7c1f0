"""Shows that one step's words follow from those of its operands.

Each such problem is cut out of the graph and stripped of its names. So a routine, or a step that
is done the same way again, is proved once.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from random import Random
from typing import Any, NamedTuple, TypeAlias

from ..integers.expansion import AllMeanings
from ..integers.inputs import declare
from ..integers.numbers import Numbers
from ..integers.polynomial import Form, Range, combine, constant, multiply, of, subtract
from ..integers.prover import FULL_EFFORT
from ..integers.ranges import Ranges
from ..integers.splitting import Splitter
from ..integers.translation import Translation
from ..integers.variables import Variables
from ..specification import Limb, Number
from ..words.demand import EXACT
from ..words.node import Node, Op, Word
from .holding import Held


class Spelt(NamedTuple):
    """The value of some of an operand's words."""

    operand: int
    start: int = 0
    end: int | None = None


class Total(NamedTuple):
    terms: tuple[tuple[int, Term], ...]


class Times(NamedTuple):
    factors: tuple[Term, ...]
    is_product: bool = True  # or it would equal a `Total` with the same members


Term: TypeAlias = int | Spelt | Total | Times


class Goal(NamedTuple):
    """factor * result - term is a multiple of the modulus, and within the bounds if there are any.

    Without bounds the modulus is a power of two, and only that many bits of the result count.
    """

    term: Term
    modulus: int
    factor: int = 1
    bounds: Range | None = None
    limits: tuple[int, ...] = ()  # what each operand is known to be below


# A word of a problem: a constant, or the place of a node.
_Name: TypeAlias = int | tuple[int]
# A node's op, data, mask and operands. An input's data is its range.
_Line: TypeAlias = tuple[Op, Any, int, tuple[_Name, ...]]


class _Problem(NamedTuple):
    nodes: tuple[_Line, ...]
    size: int
    result: tuple[_Name, ...]
    operands: tuple[tuple[tuple[_Name, ...], bool], ...]
    goal: Goal


def follows(
    result: Sequence[Word], operands: Sequence[Held], goal: Goal, facts: Mapping[Node, Range]
) -> bool:
    """`facts` has the ranges of earlier words. One with a negative range is read as signed."""
    given = {x: facts.get(x, (0, x.mask)) for x in _frontier(operands)}
    for held in operands:
        if isinstance(top := held.words[-1], Node) and top in given:
            given[top] = _merged(given[top], held.top, held.size)
    names: dict[Node, _Name] = {}
    nodes: list[_Line] = []
    for node in _cone([*result, *(x for held in operands for x in held.words)], given):
        if node.op is Op.CUT and node not in given:
            names[node] = names[node.operands[0]]
            continue
        names[node] = (len(nodes),)
        if node in given:
            nodes.append((Op.INPUT, given[node], node.mask, ()))
        elif not node.operands:
            nodes.append((Op.INPUT, facts.get(node, (0, node.mask)), node.mask, ()))
        else:
            nodes.append((node.op, node.data, node.mask, _named(node.operands, names)))
    spelt = tuple((_named(held.words, names), held.signed) for held in operands)
    problem = _Problem(tuple(nodes), operands[0].size, _named(result, names), spelt, goal)
    return _solve(problem)


def _named(words: Iterable[Word], names: Mapping[Node, _Name]) -> tuple[_Name, ...]:
    return tuple([x if isinstance(x, int) else names[x] for x in words])


def _merged(first: Range, second: Range, size: int) -> Range:
    """Two ranges of one word. An unsigned one says nothing to a signed one if it has a sign bit."""
    first, second = sorted((first, second))
    if first[0] < 0 <= second[0] and second[1] >> size - 1:
        return first
    return max(first[0], second[0]), min(first[1], second[1])


def _frontier(operands: Sequence[Held]) -> set[Node]:
    """The newest cuts and inputs behind these words."""
    pending = [x for held in operands for x in held.words if isinstance(x, Node)]
    seen, found = set(pending), set()
    while pending:
        node = pending.pop()
        if node.op is Op.CUT or not node.operands:
            found.add(node)
            continue
        fresh = {x for x in node.operands if isinstance(x, Node)} - seen
        seen |= fresh
        pending += fresh
    return found


def _cone(roots: Iterable[Word], given: Mapping[Node, Range]) -> list[Node]:
    seen = {root for root in roots if isinstance(root, Node)}
    pending = list(seen)
    while pending:
        node = pending.pop()
        for operand in () if node in given else node.operands:
            if operand not in seen and isinstance(operand, Node):
                seen.add(operand)
                pending.append(operand)
    return sorted(seen, key=lambda node: node.index)


@lru_cache(maxsize=1024)
def _solve(problem: _Problem) -> bool:
    return any(_Solver(problem, thorough=each).holds() for each in (False, True))


class _Solver:
    def __init__(self, problem: _Problem, *, thorough: bool) -> None:
        self._goal, self._size = problem.goal, problem.size
        self._nodes: list[Node] = []
        for op, data, mask, operands in problem.nodes:
            self._nodes.append(Node(op, self._words(operands), data, mask, len(self._nodes), "it"))
        self._result = self._words(problem.result)
        self._operands = [(self._words(words), signed) for words, signed in problem.operands]
        self._variables = Variables()
        self._ranges = Ranges(self._variables, FULL_EFFORT, thorough=thorough)
        numbers = Numbers(self._variables, self._ranges, 0)
        self._splitter = Splitter(self._variables, self._ranges, numbers)
        self._demands = [EXACT] * len(self._result)
        if self._goal.bounds is None:
            bits = self._goal.modulus.bit_length() - 1
            self._demands[-1] = bits - self._size * (len(self._result) - 1)
        roots = list(zip(self._result, self._demands, strict=True))
        for words, signed in self._operands:
            roots += [(x, EXACT) for x in words[:-1]]
            roots.append((words[-1], self._size if signed else EXACT))
        self._forms = Translation(
            self._variables, self._ranges, self._splitter, numbers, self._given(), roots
        )

    def _words(self, names: Sequence[_Name]) -> tuple[Word, ...]:
        return tuple([x if isinstance(x, int) else self._nodes[x[0]] for x in names])

    def _given(self) -> dict[Node, Form]:
        variables, chance = self._variables, Random(1)
        given: dict[Node, Form] = {}
        for (words, _), limit in zip(self._operands, self._goal.limits, strict=False):
            limbs = [
                Limb(word, self._size, 1 << at * self._size, 0, word.data[1], "")
                for at, word in enumerate(words)
                if isinstance(word, Node) and word.op is Op.INPUT and word.data[0] == 0
            ]
            if limbs and len({x.word for x in limbs} - given.keys()) == len(limbs):
                declare(variables, Number("", tuple(limbs), limit), chance, given)
        for node in self._nodes:
            if node.op is Op.INPUT and node not in given:
                low, high = node.data
                offset = low if high - low <= 1 else 0
                value = chance.randint(low, high)
                variable = variables.new(low - offset, high - offset, value - offset)
                variables.by_sample.setdefault(variable.sample, variable)
                given[node] = combine([(high - low and 1, of(variable))], offset)
        return given

    def _term(self, term: Term) -> Form:
        if isinstance(term, int):
            return constant(term)
        if isinstance(term, Total):
            return combine((weight, self._term(x)) for weight, x in term.terms)
        if isinstance(term, Times):
            total = constant(1)
            for factor in term.factors:
                total = multiply(total, self._term(factor))
            return total
        words, signed = self._operands[term.operand]
        forms = [self._forms.form(x) for x in words[: len(words) - signed]]
        if signed:
            forms.append(self._splitter.signed(self._forms.form(words[-1], self._size), self._size))
        return self._spell(forms[term.start : term.end])

    def _spell(self, forms: Iterable[Form]) -> Form:
        return combine((1 << at * self._size, form) for at, form in enumerate(forms))

    def holds(self) -> bool:
        goal = self._goal
        result = self._spell(map(self._forms.form, self._result, self._demands))
        difference = subtract(combine([(goal.factor, result)]), self._term(goal.term))
        if AllMeanings(difference, goal.modulus).finish(20 * self._ranges.budget):
            return False
        if goal.bounds is None:
            return True
        least, most = goal.bounds
        low, high = self._ranges.bound(difference, lambda x, y: least <= x and y <= most)
        return least <= low and high <= most
