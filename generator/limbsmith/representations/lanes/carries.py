"""The carry chains of reduced limbs, a pack at a time."""

from __future__ import annotations

from collections.abc import Sequence

from ...errors import LayoutOverflowError
from ...ir.ring import Linear
from ..modular import MOST_FOLDS
from ..plan import CarryOrder
from ..unsaturated.carries import Carrier, upper_bound
from .packs import UNCUT, Packs, single


class PackCarrier(Carrier):
    unit = "pack"

    def __init__(self, packs: Packs, element: Sequence[Linear], bounds: Sequence[int]) -> None:
        super().__init__(packs.ring, packs.radix, element, bounds)
        self._packs = packs
        self._terms = f"{packs.term} {self._terms[0]}", self._terms[1]
        if packs.unit.splits_products:  # high halves take the top carry to further packs
            self._wrapped = [(index, 1) for index in range(packs.count)]

    def _exceeds(self, index: int, value: Linear) -> bool:
        bounds = enumerate(self._packs.of(self._bounds, index))
        return any(upper_bound(self._packs.lane(value, row)) > bound for row, bound in bounds)

    def _split(self, index: int, value: Linear) -> tuple[Linear, Linear]:
        packs = self._packs
        with self._ring.step(self._label(index)):
            low, high = packs.split(value, packs.of(self._widths, index))
            self._name(index, packs.node(value), low, high)
        return single(low), single(high)

    def _passed(self, index: int, carry: Linear) -> list[tuple[int, Linear]]:
        packs = self._packs
        if index < packs.count - 1 or not carry:
            return super()._passed(index, carry) if carry else []
        offsets, widths = packs.of(packs.radix.layout.offsets, index), packs.of(self._widths, index)
        ends = [offset + width for offset, width in zip(offsets, widths, strict=True)]
        return packs.placed(packs.node(carry), ends)

    def _computed(self, value: Linear) -> Linear:
        return single(self._packs.node(value))


class PairCarrier(PackCarrier):
    """Where a pack has neighbouring limbs, every limb passes its carry on at once."""

    def run(self, order: CarryOrder) -> list[Linear]:
        for _ in range(MOST_FOLDS):
            if not any(self._exceeds(*each) for each in enumerate(self.limbs)):
                return self.limbs
            self._round()
        raise LayoutOverflowError("the carries do not settle, because the wrap factor is too large")

    def _round(self) -> None:
        packs, size = self._packs, len(self._widths)
        if upper_bound(packs.lane(self.limbs[-1], 1)) <= self._bounds[-1]:
            self._widths = *self._widths[:-1], UNCUT
        lows, carries = zip(*(self._split(*each) for each in enumerate(self.limbs)), strict=True)
        self._widths, passed = packs.radix.layout.widths, [*map(packs.node, carries)]
        with self._ring.step("pass the carries on"):
            for at, low in enumerate(lows):
                picks = [packs.pick(passed, x) if x >= 0 else None for x in (2 * at - 1, 2 * at)]
                self.limbs[at] = self._ring.add([low, single(packs.vectors.gather(picks))])
            top = packs.vectors.gather([packs.pick(passed, size - 1), None])
            for at, share in () if top.is_zero else packs.placed(top, [packs.radix.bits]):
                self.limbs[at] = self._ring.add([self.limbs[at], share])
