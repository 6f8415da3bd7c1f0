"""Nodes that stand for a vector register.

Each lane is shadowed by the scalar node that it holds, so bounds, counts and the proof of
congruence are those of the scalar graph.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from .graph import Graph
from .node import Node, Op
from .reasons import Reason

ZERO_LANE = -1
ANY_LANE = -2
_NO_ARGUMENT = -1


@dataclass(frozen=True)
class VectorUnit:
    """A vector multiplier, and how a back end fills it."""

    multiplier: int  # the bits of an operand
    lanes: int
    batch: bool = False  # several elements, rather than one over all the lanes
    paired: bool = False  # in a batch, two neighbouring limbs in each 128 bits

    @property
    def rows(self) -> int:
        """The limbs of one element that a register holds."""
        return 1 if self.batch and not self.paired else 2

    @property
    def elements(self) -> int:
        return self.lanes // self.rows if self.batch else 1

    @property
    def splits_products(self) -> bool:
        """Whether a product is too wide for a lane, and comes in halves."""
        return self.multiplier > 32


class Vector(Node):
    """For a constant, a shift or a mask, `data` has an entry for each lane. For a gather it has
    each lane's index among the lanes of all the operands, or `ZERO_LANE`."""

    __slots__ = ("is_join", "lanes")
    lanes: tuple[Node, ...]
    is_join: bool  # whether it only puts bits side by side, although its op is arithmetic

    @property
    def is_zero(self) -> bool:
        return not any(lane.polynomial for lane in self.lanes)


Pick = tuple[Vector, int] | None


def vector(node: Node) -> Vector:
    assert isinstance(node, Vector)
    return node


def scalars(nodes: Iterable[Node]) -> list[Node]:
    return [x for node in nodes for x in (node.lanes if isinstance(node, Vector) else (node,))]


class VectorGraph:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._known: dict[tuple[Node, ...], Vector] = {}
        self._permutations: dict[tuple[Pick, ...], int] = {}

    def __len__(self) -> int:
        return len(self._known)

    def forget(self, kept: int) -> None:
        """All but the first so many. One that was abandoned must not be found again for a lane."""
        self._known = dict(islice(self._known.items(), kept))

    def load(
        self, argument: int, offset: int, size: int, highs: Sequence[int], low: int = 0
    ) -> Vector:
        """Neighbouring words of `size` bytes."""
        load = self.graph.load
        lanes = [
            load(argument, offset + at * size, size, high, low) for at, high in enumerate(highs)
        ]
        return self._new(Op.LOAD, (), (argument, offset, size), lanes)

    def parameter(self, argument: int, lanes: int) -> Vector:
        return self._new(Op.PARAMETER, (), (argument,), [self.graph.parameter(argument)] * lanes)

    def constant(self, values: Sequence[int]) -> Vector:
        return self._new(Op.CONSTANT, (), values, map(self.graph.constant, values))

    def gather(self, picks: Sequence[Pick]) -> Vector:
        sources = list(dict.fromkeys(pick[0] for pick in picks if pick))
        held = scalars(sources)
        zero = self.graph.constant(0)
        lanes = [pick[0].lanes[pick[1]] if pick else zero for pick in picks]
        indices = [held.index(lane) if lane.polynomial else ZERO_LANE for lane in lanes]
        return self._new(Op.GATHER, sources, indices, lanes)

    def permute(self, picks: Sequence[Pick]) -> Vector:
        """Mixes the elements of batches. A pick names an element, and None leaves it open.

        A row's lane stands for all the elements, so the result's is an unknown within their bounds.
        `data` is as for a gather, over elements.
        """
        sources = list(dict.fromkeys(pick[0] for pick in picks if pick))
        if all(pick in (None, (sources[0], at)) for at, pick in enumerate(picks)):
            return sources[0]
        number = self._permutations.setdefault(tuple(picks), len(self._permutations))
        unknowns = []
        for row, lanes in enumerate(zip(*(x.lanes for x in sources), strict=True)):
            high, low = max(x.high for x in lanes), min(x.low for x in lanes)
            unknowns.append(self.graph.load(_NO_ARGUMENT, number, -row, high, min(low, 0)))
        data = [sources.index(x[0]) * len(picks) + x[1] if x else ANY_LANE for x in picks]
        return self._new(Op.PERMUTE, sources, data, unknowns)

    def sum(self, terms: Iterable[tuple[int, Vector]]) -> Vector:
        """Adds one or more terms whose signs are +1 or -1."""
        signs, operands = zip(*terms, strict=True)
        if signs == (1,):
            return vector(operands[0])
        columns = zip(*[operand.lanes for operand in operands], strict=True)
        lanes = [self.graph.sum(zip(signs, column, strict=True)) for column in columns]
        return self._new(Op.SUM, operands, signs, lanes)

    def multiply(self, left: Vector, right: Vector) -> Vector:
        """A constant factor ends up as the second operand."""
        if left.op is Op.CONSTANT:
            left, right = right, left
        lanes = map(self.graph.multiply, left.lanes, right.lanes)
        return self._new(Op.MULTIPLY, (left, right), (), lanes)

    def scale(self, value: Vector, factors: Sequence[int]) -> Vector:
        """Lanes that are zero take another's factor, since equal ones are cheaper."""
        used = [x for x, lane in zip(factors, value.lanes, strict=True) if lane.polynomial] or [1]
        pairs = zip(factors, value.lanes, strict=True)
        factors = [factor if lane.polynomial else used[0] for factor, lane in pairs]
        return self.multiply(value, self.constant(factors))

    def split(self, value: Vector, bits: Sequence[int]) -> tuple[Vector, Vector]:
        assert not value.signed
        lows, highs = zip(*map(self.graph.split, value.lanes, bits), strict=True)
        return self._new(Op.LOW, (value,), bits, lows), self._new(Op.SHIFT, (value,), bits, highs)

    def narrow(self, value: Vector, low: int, high: int, reason: Reason) -> None:
        """Records bounds that the caller has derived, of a vector with one row."""
        (lane,) = value.lanes
        self.graph.narrowed(lane, low, high, reason)
        value.low, value.high = lane.low, lane.high

    def select(self, flag: Vector, if_clear: Vector, if_set: Vector) -> Vector:
        lanes = map(self.graph.select, flag.lanes, if_clear.lanes, if_set.lanes)
        return self._new(Op.SELECT, (flag, if_clear, if_set), (), lanes)

    def masked(self, bits: Vector, constants: Sequence[int]) -> Vector:
        operands = bits, self.constant([0] * len(constants)), self.constant(constants)
        return self._new(Op.SELECT, operands, (), map(self.graph.masked, bits.lanes, constants))

    def _new(
        self, op: Op, operands: Sequence[Vector], data: Sequence[int], lanes: Iterable[Node]
    ) -> Vector:
        key = tuple(lanes)
        node = self._known.get(key)
        if node is None:
            if key[0].op is Op.CONSTANT and all(lane.op is Op.CONSTANT for lane in key):
                op, operands, data = Op.CONSTANT, (), [lane.low for lane in key]
            node = self._known[key] = Vector(len(self._known), op, tuple(operands), tuple(data))
            node.lanes, node.low, node.high = key, key[0].low, key[0].high
            for lane in key[1:]:
                node.low, node.high = min(node.low, lane.low), max(node.high, lane.high)
            node.label, node.in_product = self.graph.label, self.graph.in_product
            node.is_join = False
        return node
