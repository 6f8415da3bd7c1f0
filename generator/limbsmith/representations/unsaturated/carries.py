"""Carry chains that bring reduced limbs back within their bounds."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, lru_cache

from ...errors import LayoutOverflowError
from ...ir.integers import IntegerRing
from ...ir.labels import Label
from ...ir.node import Node
from ...ir.ring import Linear
from ..explaining import carrying, wrap
from ..modular import MOST_FOLDS
from ..plan import CarryOrder
from .radix import Radix


def upper_bound(value: Linear) -> int:
    total = 0
    for node, factor in value.items():
        total += factor * (node.high if factor > 0 else node.low)
    return total


def lower_bound(value: Linear) -> int:
    total = 0
    for node, factor in value.items():
        total += factor * (node.low if factor > 0 else node.high)
    return total


@lru_cache(maxsize=64)
def _terms(unit: str, widths: tuple[int, ...], modulus: int) -> tuple[str, str]:
    return carrying(unit, widths), wrap(sum(widths), pow(2, sum(widths), modulus))


class Carrier:
    """Carries one element whose limbs are not negative, unless `least` says how far they may be."""

    unit = "limb"

    def __init__(
        self,
        ring: IntegerRing,
        radix: Radix,
        limbs: Sequence[Linear],
        bounds: Sequence[int],
        least: Sequence[int] | None = None,
    ) -> None:
        self._ring = ring
        self._widths = radix.layout.widths
        self._wrapped = radix.spread(sum(self._widths))
        self._bounds = bounds
        self._least = least
        self.limbs = list(limbs)
        self._terms = _terms(self.unit, self._widths, radix.modulus)

    def run(self, order: CarryOrder) -> list[Linear]:
        size = len(self.limbs)
        if order == "parallel":
            self._two_rounds()
        elif order == "top_first":
            self._carry_if_needed(size - 1)
        elif order == "halves":
            half = size // 2
            for index in range(size - half):
                self._carry_if_needed(half + index)
                self._carry_if_needed(index)
        for _ in range(MOST_FOLDS):
            if not sum(self._carry_if_needed(index) for index in range(size)):
                return self.limbs
        raise LayoutOverflowError("the carries do not settle, because the wrap factor is too large")

    def wrapping_only(self) -> list[Linear]:
        """Empties the top two limbs, so that the carries from below add little to the top one."""
        for index in range(len(self.limbs))[-2:]:
            self._carry_if_needed(index)
        return self.limbs

    def without_wrapping(self) -> list[Node]:
        """Limbs of exactly their widths, apart from the top one."""
        for index in range(len(self.limbs) - 1):
            self._carry(index)
        return [self._ring.node(limb) for limb in self.limbs]

    def _exceeds(self, index: int, value: Linear) -> bool:
        too_small = self._least is not None and lower_bound(value) < self._least[index]
        return too_small or upper_bound(value) > self._bounds[index]

    def _carry_if_needed(self, index: int) -> bool:
        needed = self._exceeds(index, self.limbs[index])
        if needed:
            self._carry(index)
        return needed

    def _carry(self, index: int) -> None:
        self.limbs[index], carry = self._split(index, self.limbs[index])
        for target, share in self._passed(index, carry):
            self.limbs[target] = self._ring.add([self.limbs[target], share])

    def _split(self, index: int, value: Linear) -> tuple[Linear, Linear]:
        graph = self._ring.graph
        with graph.step(self._label(index)):
            total = self._ring.node(value)
            low, high = graph.split(total, self._widths[index])
            self._name(index, total, low, high)
        return {low: 1}, {high: 1}

    def _label(self, index: int) -> Label:
        terms = self._terms if index == len(self.limbs) - 1 else self._terms[:1]
        return Label(f"carry out of {self.unit} {index}", *terms, tag=f"carry {index}")

    def _name(self, index: int, total: Node, low: Node, carry: Node) -> None:
        label = self._label(index)
        for node, name in (total, "h"), (low, "low"), (carry, "k"):
            self._ring.name({node: 1}, f"{name}{index}", label)

    def _passed(self, index: int, carry: Linear) -> list[tuple[int, Linear]]:
        """What each limb gains from the carry out of one."""
        targets = self._wrapped if index == len(self.limbs) - 1 else [(index + 1, 1)]
        return [(target, self._ring.scale(carry, factor)) for target, factor in targets]

    def _computed(self, value: Linear) -> Linear:
        return self._ring.share_sum(value)

    def _two_rounds(self) -> None:
        """Every limb passes its carry on at once, twice. No carry waits for more than one other.

        The rounds overlap, so that few values are live at a time.
        """
        start, size = self.limbs, len(self.limbs)
        wrapping = {target % size for target, _ in self._wrapped}

        @cache
        def parts(depth: int, index: int) -> tuple[Linear, Linear]:
            value = limb(depth, index)
            return self._split(index, value) if self._exceeds(index, value) else (value, {})

        def limb(depth: int, index: int) -> Linear:
            if depth == 0:
                return start[index]
            sources = [(index - 1) % size] + [size - 1] * (index in wrapping and index > 0)
            carries = [
                share
                for source in sources
                for target, share in self._passed(source, parts(depth - 1, source)[1])
                if target == index
            ]
            return self._ring.add([*carries, parts(depth - 1, index)[0]])

        done = {}
        for index in [*range(1, size), 0]:
            with self._ring.step(f"final {self.unit} {index}"):
                done[index] = self._computed(limb(2, index))
        self.limbs = [done[index] for index in range(size)]
