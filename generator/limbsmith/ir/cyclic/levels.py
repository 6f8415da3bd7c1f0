"""The tree of a long Toeplitz product: levels, which work on arrays, down to leaves.

A level evaluates its operands into its children's slots, and interpolates their results. Modulo 2
a weight is a polynomial in y = x^step, so each of its terms is a shift.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from math import gcd, lcm
from typing import NamedTuple, TypeAlias

from ...maths import gf2x
from .datapath import Datapath, rounded
from .forms import CELL, Form, Term
from .leaves import Slots, Unrolled, leaf_rows, leaf_slots
from .passes import Pass, Row, Window


@dataclass(frozen=True, eq=False)
class Leaf:
    path: Datapath
    tree: Unrolled

    depth = 0

    @property
    def size(self) -> int:
        return leaf_rows(self.path, self.tree.digits)

    @cached_property
    def slots(self) -> Slots:
        return leaf_slots(self.path, self.tree.digits)

    @property
    def divisor(self) -> int:
        return self.tree.divisor

    @property
    def multiplies(self) -> int:
        return self.tree.multiplies

    @property
    def together(self) -> int:
        return self.path.lanes

    def room(self, count: int) -> int:
        """The slots that it touches, to do so many products."""
        return rounded(count, self.path.lanes)


class Group(NamedTuple):
    """The products of a level that one child does."""

    child: Node
    terms: tuple[Term, ...]


@dataclass(frozen=True, eq=False)
class Level:
    path: Datapath
    form: Form
    block: int
    step: int
    children: tuple[Node, ...]  # one for each term

    @property
    def size(self) -> int:
        return self.form.ways * self.block

    @property
    def growth(self) -> int:
        """How much longer than a block the children's products are."""
        return self.form.growth * self.step

    @cached_property
    def depth(self) -> int:
        return 1 + max(child.depth for child in self.children)

    @cached_property
    def multiplies(self) -> int:
        return sum(child.multiplies for child in self.children)

    @cached_property
    def divisor(self) -> int:
        """It gives so many times the true product."""
        times = gf2x.multiply if self.path.is_binary else int.__mul__
        return times(self.form.divisor, self._common_divisor)

    @cached_property
    def _common_divisor(self) -> int:
        return reduce(gf2x.lcm if self.path.is_binary else lcm, {x.divisor for x in self.children})

    @cached_property
    def groups(self) -> list[Group]:
        """Each term makes up for what its child's divisor lacks."""
        found: dict[Node, list[Term]] = {}
        for term, child in zip(self.form.terms, self.children, strict=True):
            if child.divisor != self._common_divisor:
                term = self._scaled(term, child.divisor)
            found.setdefault(child, []).append(term)
        return [Group(child, tuple(terms)) for child, terms in found.items()]

    def _scaled(self, term: Term, divisor: int) -> Term:
        if not self.path.is_binary:
            return term._replace(factor=term.factor * self._common_divisor // divisor % CELL)
        lacking = gf2x.quotient(self._common_divisor, divisor)
        return term._replace(matrix=tuple(gf2x.multiply(x, lacking) for x in term.matrix))

    @cached_property
    def together(self) -> int:
        """The fewest of its products that leave no lane of a leaf idle."""
        return lcm(*(x.together // gcd(x.together, len(terms)) for x, terms in self.groups))

    def room(self, count: int) -> int:
        return count

    @cached_property
    def slots(self) -> Slots:
        """With margins, so that a whole register can be loaded wherever a window is."""
        path, reach = self.path, (self.form.ways - 1) * self.block
        is_ragged = self.block % path.width or self.growth
        weights = (x for _, terms in self.groups for term in terms for x in term.matrix)
        shift = gf2x.degree(max(weights)) * self.step if path.is_binary else 0
        children = [child.slots for child, _ in self.groups]
        below = max(x.diagonal for x in children) + self.growth + reach
        below += rounded(shift, path.grain if is_ragged else path.width)
        above = max(x.matrix - x.diagonal for x in children) - self.growth + reach
        above += path.word * bool(shift and self.step % path.grain)
        origin = path.width * bool(self.growth)
        vector = origin + self.size + path.width * bool(is_ragged)
        return Slots(rounded(below + above, path.width), below, rounded(vector, path.width), origin)

    def _powers(self, weight: int) -> Iterator[tuple[int, int]]:
        """Each coefficient of a weight, with how far it shifts."""
        if not self.path.is_binary:
            return iter([(weight, 0)] * bool(weight))
        return ((1, at * self.step) for at in range(weight.bit_length()) if weight >> at & 1)

    def matrices(self, group: Group) -> Pass:
        inner, own = group.child.slots, self.slots
        first = own.diagonal - inner.diagonal - self.growth - (self.form.ways - 1) * self.block
        rows = (
            tuple(
                (coefficient, Window(1, first + at * self.block - shift))
                for at, weight in enumerate(term.matrix)
                for coefficient, shift in self._powers(weight)
            )
            for term in group.terms
        )
        return self._evaluation("matrix", rows, inner.matrix, own.matrix)

    def vectors(self, group: Group) -> Pass:
        inner, own = group.child.slots, self.slots

        def window(at: int, start: int) -> Window:
            valid = range(start, start + self.block)
            return Window(1, own.origin + at * self.block - start, valid)

        rows = (
            tuple(
                (coefficient, window(at, inner.origin + shift))
                for at, weight in enumerate(term.vector)
                for coefficient, shift in self._powers(weight)
            )
            for term in group.terms
        )
        return self._evaluation("vector", rows, inner.vector, own.vector)

    def _evaluation(
        self, side: str, sums: Iterator[tuple[tuple[int, Window], ...]], length: int, size: int
    ) -> Pass:
        rows = tuple(Row(at * length, terms) for at, terms in enumerate(sums))
        summary = f"Evaluates the {side} of {self._title} for {len(rows)} of its products."
        return Pass(side, summary, rows, length, (len(rows) * length, size))

    @cached_property
    def interpolation(self) -> Pass:
        def row(block: int) -> Iterator[tuple[int, Window]]:
            for argument, (child, terms) in enumerate(self.groups, 1):
                for at, term in enumerate(terms):
                    start = at * child.slots.vector + child.slots.origin + self.growth
                    for coefficient, shift in self._powers(term.results[block]):
                        yield coefficient, Window(argument, start - shift, None, term.factor)

        starts = range(self.slots.origin, self.slots.origin + self.size, self.block)
        rows = tuple(Row(start, tuple(row(at))) for at, start in enumerate(starts))
        sizes = self.slots.vector, *(len(terms) * x.slots.vector for x, terms in self.groups)
        return Pass("result", f"Interpolates the result of {self._title}.", rows, self.block, sizes)

    @property
    def _title(self) -> str:
        return f"{self.form.name} on blocks of {self.block}"


Node: TypeAlias = Leaf | Level


def batches(level: Level, count: int) -> list[tuple[int, int]]:
    """How many batches of each size so many products are done in."""
    size = min(count, level.together)
    return [(count // size, size), *[(1, count % size)] * bool(count % size)]


def scratch(node: Node, count: int, vectors: int = 1) -> int:
    """What the levels keep on the stack at once, with so many vectors for each matrix."""
    if isinstance(node, Leaf):
        return 0
    counts = [(child, min(count, node.together) * len(terms)) for child, terms in node.groups]
    own = sum(x.room(n) * (x.slots.matrix + vectors * x.slots.vector) for x, n in counts)
    return own + max(scratch(child, n, vectors) for child, n in counts)


def kept(node: Node, depth: int) -> int:
    """The length of one product's results, so many levels down."""
    if isinstance(node, Leaf) or not depth:
        return node.slots.vector
    return sum(len(terms) * kept(child, depth - 1) for child, terms in node.groups)
