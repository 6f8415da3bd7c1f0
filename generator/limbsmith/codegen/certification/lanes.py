"""Ties the scalar nodes that shadow a DAG of vectors to the lanes of registers."""

from __future__ import annotations

from collections import Counter, defaultdict
from functools import cache
from itertools import repeat

from ...ir.node import Node, Op, Program, reachable
from ...ir.vectors import ANY_LANE, Vector, vector
from ..code import Function
from .marks import Marks
from .numbers import Numbers
from .sheet import Name, Operand, Sheet

Lane = tuple[Node, int]  # a scalar node, and the element for which it stands


class LaneWriter:
    def __init__(self, sheet: Sheet, program: Program, function: Function) -> None:
        assert function.lowered
        self._sheet, self._program, self._lowered = sheet, program, function.lowered
        self._marks = Marks(function)
        self._nodes = [*map(vector, reachable(program.roots))]
        permutations = (x for x in self._nodes if x.op is Op.PERMUTE)
        self._permutations = {lane: x for x in permutations for lane in x.lanes}
        self._readers: defaultdict[Node, list[Node | None]] = defaultdict(list)
        for node in self._nodes:
            for operand in node.operands:
                self._readers[operand].append(node)
        for root in program.roots:
            self._readers[root].append(None)
        self._tied: set[Lane] = set()
        self._firsts: dict[object, Lane] = {}
        self._first = cache(self._find_first)
        self._held = {node for node in self._nodes if self._is_held(node)}
        lanes = {lane.index for node in self._held for lane in node.lanes}
        self._numbers = Numbers(sheet, program, lanes, self._source)

    def run(self) -> Numbers:
        elements = self._elements()
        for node in self._nodes:
            for element in sorted(elements[node]):
                self._state(node, element)
        return self._numbers

    def _is_held(self, node: Vector) -> bool:
        """A sum or a product that only goes into sums as wide may wrap, and is left open."""
        words, forms = self._lowered.words, self._lowered.forms
        if node.op not in (Op.SUM, Op.MULTIPLY) or node.is_join or node not in words:
            return False
        stays = (
            x and x.op is Op.SUM and forms[x].wide == forms[node].wide for x in self._readers[node]
        )
        return words[node][0] in self._marks and not all(stays)

    def _elements(self) -> defaultdict[Node, set[int]]:
        """Those that the outputs depend on. A spare lane may hold anything."""
        program, wanted = self._program, defaultdict[Node, set[int]](set)
        for store in program.stores:
            wanted[store.value].update(program.elements(store.argument))
        for node in reversed(self._nodes):
            for element in wanted[node]:
                if node.op is not Op.PERMUTE:
                    for operand in node.operands:
                        wanted[operand].add(element)
                else:
                    source, lane = _picked(node, element)
                    wanted[source].add(lane)
        return wanted

    def _state(self, node: Vector, element: int) -> None:
        sheet, numbers = self._sheet, self._numbers
        for at, lane in enumerate(node.lanes):
            if node in self._lowered.halved:
                self._tie_halves(node, at, element)
            if node in self._held and (lane.op is not Op.CONSTANT or _cancels(node, at)):
                form, (register,) = self._lowered.forms[node], self._lowered.words[node]
                assert not isinstance(register, int)
                mark = self._marks.lane(register, form.stride, at + element * len(node.lanes))
                first = self._first(lane, element)
                is_new = lane.op in (Op.SUM, Op.MULTIPLY) and first not in self._tied
                value = (numbers.named if is_new else numbers.value)(*first)
                sheet.state("hold" if is_new else "copy", value, 64 if form.wide else 32, mark)
                self._tied.add(first)
            elif node.op in (Op.LOW, Op.SHIFT, Op.PERMUTE):
                numbers.value(lane, element)

    def _tie_halves(self, product: Vector, at: int, element: int) -> None:
        """The tracer may know the product by other factors, or know that it has no high half."""
        sheet, bits, lane = self._sheet, self._lowered.halved[product], product.lanes[at]
        factors = [vector(operand).lanes[at] for operand in product.operands]
        if lane.polynomial and (
            lane.bits <= bits or {*factors} != {*lane.operands} or lane.op is not Op.MULTIPLY
        ):
            computed = sheet.low(sheet.sum(self._numbers.terms([(1, factors)], element)), bits)
            known = self._numbers.value(lane, element)
            sheet.equal(
                computed, known if lane.bits <= bits else sheet.low(known, bits), period=1 << bits
            )

    def _source(self, node: Node, element: int) -> Operand | None:
        first = self._first(node, element)
        if first == (node, element):
            return None
        value = self._numbers.value(*first)
        # Terms may cancel here that the first lane had from different permutations.
        if node.operands and isinstance(value, Name) and not value.is_within(*node.first_bounds):
            self._sheet.equal(value, self._numbers.made(node, element))
        return value

    def _find_first(self, node: Node, element: int) -> Lane:
        """Lanes that do the same to the same values are one word to the checker, so one value."""
        if permutation := self._permutations.get(node):
            source, lane = _picked(permutation, element)
            return self._first(source.lanes[permutation.lanes.index(node)], lane)
        if not (self._program.mixes_lanes and node.operands):
            return node, element * (node.op is not Op.CONSTANT)
        operands = [self._first(x, element) for x in node.operands]
        terms = zip(node.data if node.op is Op.SUM else repeat(node.data), operands, strict=False)
        key = node.op, frozenset(Counter(terms).items())
        return self._firsts.setdefault(key, (node, element))


def _cancels(node: Vector, at: int) -> bool:
    """Whether a constant lane is a sum of values, which the checker cannot see to be constant."""
    terms = node.operands if node.op is Op.SUM else ()
    return any(vector(term).lanes[at].op is not Op.CONSTANT for term in terms)


def _picked(permutation: Vector, element: int) -> tuple[Vector, int]:
    assert permutation.data[element] != ANY_LANE
    source, lane = divmod(permutation.data[element], len(permutation.data))
    return vector(permutation.operands[source]), lane
