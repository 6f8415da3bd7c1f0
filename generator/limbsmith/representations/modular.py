"""What all representations of the integers modulo a number have in common."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence

from ..description.model import Description
from ..errors import UnsupportedError
from ..ir import counting
from ..ir.contract import Cost
from ..ir.graph import Graph, ProofError
from ..ir.integers import IntegerRing
from ..ir.labels import Label
from ..ir.node import Node, Op, Store
from ..ir.polynomial import combine
from ..ir.reasons import Canonical, Equals
from .explaining import HALVING, folding, wrap
from .field import ByteString, Element, Field
from .plan import Plan

# Each fold removes k - log2(c) bits; a modulus that needs more than this is not of a useful form.
MOST_FOLDS = 12
LARGEST_WEIGHT = 2**32
_MOST_HALVINGS = 3  # more would cost about as much as a product


class ModularField(Field):
    takes_any_integer = False  # in `from_integer`, and not only one below 2^k

    def __init__(self, description: Description, plan: Plan) -> None:
        super().__init__(description, plan)
        self.graph = Graph()
        self.ring = IntegerRing(self.graph, None if plan.layout.saturated else self.word)
        self.c = (1 << self.bits) - self.modulus

    @abstractmethod
    def from_limbs(self, limbs: Sequence[Node]) -> Element: ...

    @abstractmethod
    def limbs(self, element: Element) -> list[Node]:
        """The limbs as they stand."""

    @abstractmethod
    def from_integer(self, value: Node) -> Element:
        """The element for a value below 2^k."""

    @abstractmethod
    def integer(self, element: Element) -> Node:
        """One value that is congruent to the element, and not negative."""

    @abstractmethod
    def add_scaled(self, terms: Sequence[tuple[int, Element]]) -> Element:
        """`combine`, for small weights."""

    def short_integer(self, element: Element) -> Node:
        """`integer`, reduced to about the length of the modulus."""
        return self.integer(self.reduce(element))

    def stop_reducing_early(self) -> None:
        """For outputs that are reduced again afterwards, to a host's bounds."""

    def step(self, label: str) -> None:
        self.graph.label = label

    def load(self, argument: int, maximum: tuple[int, ...]) -> Element:
        size = self.word // 8
        return self.from_limbs(
            [self.graph.load(argument, at * size, size, high) for at, high in enumerate(maximum)]
        )

    def store(self, argument: int, element: Element, maximum: tuple[int, ...]) -> list[Store]:
        limbs, size = self.limbs(element), self.word // 8
        if any(x.signed or x.high > high for x, high in zip(limbs, maximum, strict=True)):
            raise ProofError("an output exceeds its stated bounds")
        return [Store(argument, at * size, size, limb) for at, limb in enumerate(limbs)]

    def constant(self, value: int) -> Element:
        return self.from_integer(self.graph.constant(value % self.modulus))

    def combine(self, terms: Sequence[tuple[int, Element]]) -> Element:
        small = []
        for weight, element in terms:
            weight = (weight + self.modulus // 2) % self.modulus - self.modulus // 2
            if abs(weight) >= LARGEST_WEIGHT:
                weight, element = 1, self.multiply(self.constant(weight), element)
            small.append((weight, element))
        return self.add_scaled(small)

    def divide(self, element: Element, divisor: int) -> Element:
        halvings = abs(divisor).bit_length() - 1
        if abs(divisor).bit_count() > 1 or halvings > _MOST_HALVINGS:
            return self.combine([(pow(divisor, -1, self.modulus), element)])
        for _ in range(halvings):
            with self.graph.step(HALVING):
                element = self.halve(element)
        return element if divisor > 0 else self.combine([(-1, element)])

    def halve(self, element: Element) -> Element:
        """For an element that is one number."""
        graph, value = self.graph, self.integer(element)
        odd, half = graph.split(value, 1)
        total = graph.add(half, graph.masked(odd, (self.modulus + 1) // 2))
        graph.prove_congruent(combine([(2, total.polynomial)]), value.polynomial, self.modulus)
        twice = Equals(2, ((1, (value,)), (self.modulus, (odd,))))
        graph.narrowed(total, total.low, (value.high + self.modulus) // 2, twice)
        return self.from_integer(total)

    def times_parameter(self, element: Element, argument: int) -> Element:
        factor = self.graph.parameter(argument)
        with self.graph.product():
            return [{self.graph.multiply(self.ring.node(part), factor): 1} for part in element]

    def select(self, argument: int, if_clear: Element, if_set: Element) -> Element:
        flag = self.graph.parameter(argument)
        pairs = zip(self.limbs(if_clear), self.limbs(if_set), strict=True)
        return self.from_limbs([self.graph.select(flag, x, y) for x, y in pairs])

    def is_zero(self, element: Element) -> Node:
        graph = self.graph
        nonzero = graph.nonzero(self.canonical(self.integer(element)))
        return graph.sum([(1, graph.constant(1)), (-1, nonzero)])

    def load_bytes(self, string: ByteString) -> tuple[Element, Node]:
        graph, pieces = self.graph, []
        for place, offset, size in string.pieces(self.word // 8):
            if string.is_big_endian:
                piece = graph.swapped_load(string.argument, offset, size)
            else:
                piece = graph.load(string.argument, offset, size, 256**size - 1)
            pieces.append((8 * place, piece))
        value = graph.join(pieces)
        with graph.step("compare with p"):
            excess = graph.sum([(1, graph.constant(self.modulus - 1)), (-1, value)])
            status = graph.shift(excess, 8 * string.length)
        return self.from_number(value), status

    def from_number(self, value: Node) -> Element:
        """The element that stands for a number of up to twice its length, whatever the scale."""
        return self.from_integer(self.canonical(value))

    def store_bytes(self, string: ByteString, element: Element) -> list[Store]:
        value, graph = self.canonical(self.integer(element)), self.graph
        return [
            Store(
                string.argument,
                offset,
                size,
                graph.shift(value, 8 * place),
                string.is_big_endian,
                value,
            )
            for place, offset, size in string.pieces(self.word // 8)
        ]

    def cost(self, roots: Sequence[Node]) -> Cost:
        return counting.count(roots, self.word, multiword=self.layout.saturated)

    def critical_path(self, roots: Sequence[Node], multipliers: int) -> Cost:
        multiword = self.layout.saturated
        return counting.critical_path(roots, self.word, multipliers, multiword=multiword)

    def fold_to(self, value: Node, limit: int) -> Node:
        """A congruent value that is at most `limit`."""
        graph, start = self.graph, value
        for _ in range(MOST_FOLDS):
            if value.high <= limit:
                graph.prove_congruent(value.polynomial, start.polynomial, self.modulus)
                return value
            with graph.step(folding(self.bits, self.c)):
                value = graph.fold(value, self.bits, self.c)
        raise self.too_far_from_a_power_of_two()

    def canonical(self, value: Node) -> Node:
        """The least residue of a value that is not negative."""
        graph = self.graph
        value = self.fold_to(value, 2 * self.modulus - 1)
        with graph.step(Label("subtract p if that leaves no borrow", wrap(self.bits, self.c))):
            # Below 2p, adding c carries out of bit k exactly when the value is p or more.
            excess = graph.shift(graph.add(value, graph.constant(self.c)), self.bits)
            least = graph.split(graph.add(value, graph.scale(excess, self.c)), self.bits)[0]
        if excess.op is not Op.CONSTANT and not least.reasons:
            least.reasons = (Canonical(value, excess, self.modulus),)
        return least

    def too_far_from_a_power_of_two(self) -> UnsupportedError:
        return UnsupportedError(
            f"the modulus is 2^{self.bits} - c for a c of {self.c.bit_length()} bits, "
            "which is too large for reduction by folding",
            key="modulus",
            hint="Use a modulus whose c has at most three quarters of its bits.",
        )
