"""Finds the words that hold a formula's inner values. That they always do is proved later."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from random import Random

from .. import formulas, testing
from ..findings import Unproved
from ..formulas import Expression
from ..specification import Claim, Limb, Number
from ..words.evaluation import evaluate
from ..words.node import Node, Op, ones

_TELLING_BITS = 40  # fewer bits of the samples may match by chance
_WIDTHS = 64, 32


class Finder:
    def __init__(self, claim: Claim, nodes: Sequence[Node]) -> None:
        ring, chance = claim.ring, Random(0)
        self._degree = ring.size.bit_length() - 1
        self._count = nodes[-1].index
        others = dict.fromkeys((node for node in nodes if node.op is Op.INPUT), 0)
        self._samples = []
        for _ in range(max(2, _TELLING_BITS // (self._degree % 32 or 32))):
            limbs = [testing.draw(number, chance) for number in claim.inputs]
            values = evaluate(nodes, others | testing.assignment(claim.inputs, limbs))
            inputs = [number.value(ring, values) for number in claim.inputs]
            self._samples.append((values, formulas.evaluate(claim.expected, ring, inputs)))
        # By the first sample's 32 bits from there on: a node and a bit of it, the oldest first.
        self._places: defaultdict[int, list[tuple[Node, int]]] = defaultdict(list)
        first = self._samples[0][0]
        for node in nodes:
            for offset in range(0, node.mask.bit_length() if node.mask > 0 else 0, 32):
                self._places[first[node] >> offset & ones(32)].append((node, offset))

    def find(self, part: Expression) -> Number:
        found: list[Limb] = []
        start = 0
        while start < self._degree:
            limb = next(self._limbs(part, start), None)
            if limb is None:
                raise Unproved("result", "an operand of one of the products is not found, reduced")
            found.append(limb)
            start += limb.width
        return Number("an operand of one of the products", tuple(found))

    def _limbs(self, part: Expression, start: int) -> Iterator[Limb]:
        places = self._places.get(self._samples[0][1][part] >> start & ones(32), [])
        yield from self._matches(part, start, places, _WIDTHS)
        if self._degree - start < 32:
            # The last bits may lie below others that the code masks off as it reads them.
            places = sorted(chain(*self._places.values()), key=lambda place: place[0].index)
            yield from self._matches(part, start, places, [self._degree - start])

    def _matches(
        self, part: Expression, start: int, places: list[tuple[Node, int]], widths: Sequence[int]
    ) -> Iterator[Limb]:
        for width in widths:
            # A word that stands alone is likelier to be the operand than is a part of another.
            for node, offset in sorted(places, key=lambda place: place[0].mask >> width > 0):
                if all(
                    (values[node] >> offset ^ wanted[part] >> start) & ones(width) == 0
                    for values, wanted in self._samples
                ):
                    word = self._slice(node, offset, width)
                    yield Limb(word, width, 1 << start, 0, word.mask, "")

    def _slice(self, node: Node, offset: int, width: int) -> Node:
        if node.mask >> width == offset == 0:
            return node
        self._count += 1
        mask = node.mask >> offset & ones(width)
        return Node(Op.SLICE, (node,), (offset, width), mask, self._count, node.site)
