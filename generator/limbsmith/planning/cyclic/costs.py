"""A rough model of a tree's cycles, by which trees are ranked. `tune` times the best of them."""

from __future__ import annotations

from functools import cache

from ...ir.cyclic.datapath import Datapath
from ...ir.cyclic.ends import division
from ...ir.cyclic.forms import Form
from ...ir.cyclic.leaves import Unrolled
from ...ir.cyclic.levels import Leaf, Level, Node, batches, scratch
from ...ir.cyclic.passes import Pass, load_starts

_SPILLING = {1: 1.5, 16: 2.6}  # instructions for each sum of a leaf's rules, by the cell
_OVERLAP = 0.25  # of the lesser of a leaf's two limits, what the greater does not hide
_IN_ROWS = 0.85  # such a leaf spills nothing, so it issues faster
_CALL = 25  # cycles, of a pass
_UNALIGNED = 1.3
_SWEEP = 2.5  # cycles for each register of a pass that has little to do


@cache
def _sums(form: Form) -> tuple[int, int, int]:
    """Of blocks: those of the vector, of the matrix and of the result."""
    terms, spans = form.terms, dict[tuple[int, ...], list[int]]()
    for term in terms:
        used = [at for at, weight in enumerate(term.matrix) if weight] or [0]
        spans.setdefault(term.matrix[used[0] : used[-1] + 1], []).append(used[0])
    matrix = sum(_additions(row) * (2 + max(at) - min(at)) for row, at in spans.items())
    results = sum(map(_additions, zip(*(term.results for term in terms), strict=True)))
    return sum(_additions(term.vector) for term in terms), matrix, results


def _additions(row: tuple[int, ...]) -> int:
    return max(sum(map(bool, row)) - 1, 0) + sum(abs(weight) > 1 for weight in row)


def leaf_sums(path: Datapath, tree: Unrolled) -> float:
    """The instructions of a leaf's tree, besides its multiplies."""
    row = 2 if path.is_binary and not path.is_vector else 1
    if not tree.form:
        return row * tree.digits * (tree.digits - 1)
    vector, matrix, results = _sums(tree.form)
    operands = (vector + matrix) * (0.6 if path.is_binary and path.is_vector else 1)
    below = sum(tree.children.count(x) * leaf_sums(path, x) for x in set(tree.children))
    return below + _SPILLING[path.cell] * tree.children[0].digits * (operands + row * results)


def leaf_instructions(path: Datapath, tree: Unrolled) -> float:
    if path.in_rows:
        return (2 * path.registers(tree.digits) + 1.5) * tree.digits
    pieces = max(path.bits // 128, 1)
    moving = 2 * (pieces + 1) if path.is_binary else 4 * (pieces + 3 * path.is_vector)
    multiplies = tree.multiplies * path.multiply_instructions
    return multiplies + leaf_sums(path, tree) + moving * tree.digits


def leaf_cycles(path: Datapath, tree: Unrolled) -> float:
    issuing = leaf_instructions(path, tree) / path.rate
    if path.in_rows:
        return issuing * _IN_ROWS
    limits = tree.multiplies * path.multiply_cycles, issuing
    return max(limits) + _OVERLAP * min(limits) + _CALL


class Model:
    def __init__(self) -> None:
        self._steps: dict[tuple[Form, int, int], tuple[float, ...]] = {}
        self._own: dict[Node, float] = {}
        self._each: dict[Node, float] = {}

    def own(self, node: Node) -> float:
        """Of one call of a leaf, or of a level's passes for one product."""
        if node not in self._own:
            self._own[node] = (
                leaf_cycles(node.path, node.tree) if isinstance(node, Leaf) else self._passes(node)
            )
        return self._own[node]

    def each(self, node: Node) -> float:
        """Of one product among so many that no lane is idle."""
        if isinstance(node, Leaf):
            return self.own(node) / node.path.lanes
        if node not in self._each:
            self._each[node] = self.own(node) + sum(map(self.each, node.children))
        return self._each[node]

    def of(self, node: Node, count: int) -> float:
        if isinstance(node, Leaf):
            return self.each(node) * node.room(count)
        if count % node.together == 0:
            return count * self.each(node)
        return count * self.own(node) + sum(
            times * self.of(child, size * len(terms))
            for times, size in batches(node, count)
            for child, terms in node.groups
        )

    def product(self, root: Level) -> float:
        """With the division of the matrix, and the wiping."""
        swept = root.slots.matrix * (1 + len(division(root).factors)) * _SWEEP + scratch(root, 1)
        return self.of(root, 1) + swept / root.path.width

    def _passes(self, level: Level) -> float:
        path, total = level.path, 0.0
        for group in level.groups:
            key = level.form, level.step, len(group.terms)
            if key not in self._steps:
                passes = level.matrices(group), level.vectors(group), level.interpolation
                self._steps[key] = tuple(_step_cycles(path, each) for each in passes)
            lengths = group.child.slots.matrix, group.child.slots.vector, level.block
            for cycles, length in zip(self._steps[key], lengths, strict=True):
                total += _CALL + cycles * -(-length // min(path.width, length))
        return total * (_UNALIGNED if level.block % path.width or level.growth else 1)


def _step_cycles(path: Datapath, work: Pass) -> float:
    shared, rows = work.sums
    loads = sum(len(load_starts(path, window.start)) for window in work.windows)
    shifts = 3 * (loads - len(work.windows)) + sum(x.factor != 1 for x in work.windows)
    sums = sum(_additions(tuple(weight for weight, _ in terms)) for terms in (*shared, *rows))
    return max((loads + shifts + sums + len(rows)) / path.rate, len(rows))
