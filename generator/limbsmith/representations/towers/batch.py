"""Traces a kernel with one number in each lane: its carries, its bounds and its contract."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace

from ...errors import LayoutOverflowError
from ...ir.contract import Slot
from ...ir.graph import Graph, ProofError
from ...ir.integers import IntegerRing
from ...ir.meanings import Meaning, Meanings
from ...ir.node import Node, Program, Store
from ...ir.reasons import Canonical, Equals
from ...ir.ring import Linear
from ..explaining import explained_bias
from ..lanes.columns import Columns
from ..lanes.packs import Packs, single
from ..modular import MOST_FOLDS
from ..plan import Layout
from ..unsaturated.carries import lower_bound, upper_bound
from ..unsaturated.radix import Radix
from .arrays import STEP, array, contract_of
from .limbs import WORD, Limbs

_SIZE = WORD // 8


class Batch:
    def __init__(self, limbs: Limbs, slots: Sequence[Slot]) -> None:
        modulus, self.limbs, self._slots = limbs.description.modulus, limbs, slots
        self.graph, self.meanings = Graph(), Meanings(modulus)
        self.ring = IntegerRing(self.graph, WORD)
        self._radix = Radix(Layout((limbs.width,) * limbs.count, WORD), modulus)
        self.packs = Packs(self.ring, self._radix, limbs.unit)
        self._vectors, self._top = self.packs.vectors, limbs.offsets[-1]
        self.inputs = [
            (
                [
                    single(self._vectors.load(argument, at * _SIZE, _SIZE, [high], low))
                    for at, (low, high) in enumerate(zip(x.minimum, x.maximum, strict=True))
                ],
                self.meanings.operand(1),
            )
            for argument, x in enumerate(slots, 1)
        ]

    def program(
        self,
        value: Sequence[Linear],
        meaning: Meaning,
        slot: Slot | None = None,
        whole: Node | None = None,
    ) -> Program:
        """A slot with a limit on its value needs the `whole` number, whose bounds show that."""
        with self.graph.step("the result"):
            nodes, limbs = [*map(self.packs.node, value)], self.limbs
        if any(node.bits > WORD for node in nodes):
            raise LayoutOverflowError("a limb of a result does not fit a lane")
        slot = slot or limbs.slot([0] * len(nodes), [node.high for node in nodes])
        if whole:
            *lower, top = slot.weights
            rest = ((-weight, node.lanes) for weight, node in zip(lower, nodes, strict=False))
            self._vectors.narrow(
                nodes[-1], 0, whole.high // top, Equals(top, ((1, (whole,)), *rest))
            )
        if any(x.signed or x.high > most for x, most in zip(nodes, slot.maximum, strict=True)):
            raise ProofError("an output exceeds its stated bounds")
        self.meanings.operand(1, meaning)
        lanes, named = limbs.unit.lanes, zip("ab", self._slots, strict=False)
        arguments = [
            replace(array("r", "out", WORD, [slot], lanes), below=slot.below),
            *(array(name, "in", WORD, [each], lanes) for name, each in named),
        ]
        contract = contract_of(STEP, arguments, self.meanings, in_place=False, lanes=lanes)
        stores = tuple(Store(0, at * _SIZE, _SIZE, x, whole=whole) for at, x in enumerate(nodes))
        modulus = limbs.description.modulus
        return Program(
            contract,
            stores,
            pool=limbs.pool,
            running_totals=True,
            meanings=self.meanings,
            modulus=modulus,
        )

    def not_negative(self, value: Sequence[Linear]) -> list[Linear]:
        least = [max(0, -lower_bound(limb)) for limb in value]
        if not any(least):
            return [*value]
        return self._added(explained_bias(self.packs.constant(self._radix.bias(least))), value)

    def carried(self, value: Sequence[Linear]) -> list[Linear]:
        """The top limb keeps what reaches it."""
        value = [*value]
        for at in range(len(value) - 1):
            with self.graph.step(f"carry out of limb {at}"):
                low, carry = self.packs.split(value[at], [self.limbs.width])
            value[at : at + 2] = single(low), self.ring.add([value[at + 1], single(carry)])
        return value

    def within(self, value: Sequence[Linear], maximum: Sequence[int]) -> list[Linear]:
        def fits() -> bool:
            return all(upper_bound(x) <= most for x, most in zip(value, maximum, strict=True))

        value = self.not_negative(value)
        if not fits():
            value = self._below(value, maximum[-1] + 1 << self._top)
        if not fits():
            value = self.carried(value)
        if not fits():
            raise LayoutOverflowError("a limb is too wide for the multiplier")
        return value

    def canonical(self, value: Sequence[Linear]) -> tuple[list[Linear], Node]:
        """The least residue: its carried limbs, and the whole of it."""
        modulus, bits = self._radix.modulus, self.limbs.description.bits
        value = self._below(self.not_negative(value), 2 * modulus)
        nodes = [single(self.packs.node(limb)) for limb in value]
        digits = self._radix.digits((1 << bits) - modulus)

        def raised(addend: Sequence[Linear]) -> tuple[list[Linear], Linear]:
            *lower, top = self.carried(self._added(nodes, addend))
            low, excess = map(single, self.packs.split(top, [bits - self._top]))
            return [*lower, low], excess

        # Below 2p, adding 2^k - p carries out of bit k exactly when the value is p or more.
        with self.graph.step("compare with p"):
            rest, carry = raised(self.packs.constant(digits))
            excess = self.packs.node(carry)
        with self.graph.step("subtract p if that leaves no borrow"):
            least, _ = raised([single(self._vectors.masked(excess, [x])) for x in digits])
        whole, source = self._whole(least), self._whole(nodes)
        reason = Canonical(source, excess.lanes[0], modulus, self._whole(rest))
        return least, self.graph.narrowed(whole, 0, modulus - 1, reason)

    def recut(
        self, value: Sequence[Linear], offsets: Sequence[int], wanted: Sequence[int]
    ) -> list[Linear]:
        """The same number, from limbs at these bits to limbs at those. It carries nothing."""
        result: list[Linear] = [{} for _ in wanted]
        with self.graph.step("cut the limbs anew"):
            for rest, offset in zip(value, offsets, strict=True):
                while rest:
                    at, piece, rest = bisect_right(wanted, offset) - 1, rest, {}
                    edge = wanted[at + 1] if wanted[at + 1 :] else None
                    if edge:
                        piece, rest = map(single, self.packs.split(piece, [edge - offset]))
                    moved = self.ring.scale(piece, 1 << offset - wanted[at])
                    result[at], offset = self.ring.add([result[at], moved]), edge or offset
        return result

    def _added(self, left: Sequence[Linear], right: Sequence[Linear]) -> list[Linear]:
        return [self.ring.add(pair) for pair in zip(left, right, strict=True)]

    def _whole(self, value: Sequence[Linear]) -> Node:
        """For the proof. No instruction computes it."""
        lanes = zip(self.limbs.offsets, (self.packs.node(x).lanes[0] for x in value), strict=True)
        return self.graph.add(*(self.graph.scale(lane, 1 << offset) for offset, lane in lanes))

    def _below(self, value: list[Linear], limit: int) -> list[Linear]:
        """A congruent value. Its limbs are carried only where the top one tells too little."""
        for _ in range(2 * MOST_FOLDS):
            highs = [upper_bound(x) << at for x, at in zip(value, self.limbs.offsets, strict=True)]
            if sum(highs) < limit:
                return value
            value = self._folded(value) if sum(highs[:-1]) <= limit // 4 else self.carried(value)
        raise LayoutOverflowError("the top limb does not settle")

    def _folded(self, value: list[Linear]) -> list[Linear]:
        """Divides the top limb by d, the modulus's own rounded up, after Barrett.

        The remainder stays. d in that limb is a little more than the modulus, so the quotient
        comes back times that little.
        """
        packs, vectors, point = self.packs, self._vectors, self.limbs.unit.multiplier
        modulus, columns = self._radix.modulus, Columns(packs, {})
        divisor, unseen = (modulus >> self._top) + 1, max(0, packs.node(value[-1]).bits - point)
        with self.graph.step("fold the top limb"):
            kept, upper = packs.split(value[-1], [unseen])
            lost, quotient = vectors.split(vectors.scale(upper, [(1 << point) // divisor]), [point])
            remainder = vectors.sum([(1, upper), (-1, vectors.scale(quotient, [divisor]))])
            terms = ((1 << point) % divisor, upper.lanes), (divisor, lost.lanes)
            most = sum(weight * node.high for weight, (node,) in terms) >> point
            vectors.narrow(remainder, 0, most, Equals(1 << point, terms))
            top = self.ring.add([single(kept), self.ring.scale(single(remainder), 1 << unseen)])
            for at, limb in enumerate([*value[:-1], top]):
                columns.add(at, limb)
            for at, digit in enumerate(
                self._radix.digits((divisor << self._top + unseen) % modulus)
            ):
                if digit:
                    columns.add_product(at, quotient, vectors.constant([digit]))
        return [columns.sums[at] for at in range(self.limbs.count)]
