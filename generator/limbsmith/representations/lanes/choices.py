"""The representations of a vector back end, whose multiplier sets the width of the limbs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from ...description.model import Description
from ...description.ops import PACKED, op_named
from ...errors import UnsupportedError
from ...ir.decomposition.context import SCHOOLBOOK
from ...ir.node import Program
from ...ir.vectors import VectorUnit
from ..moduli import folds, is_pseudo_mersenne
from ..plan import Layout, Plan
from ..representation import Round
from ..tracing import trace
from ..unsaturated.choices import LIMB_COUNTS_OFFERED, Unsaturated, layouts_by_count
from ..unsaturated.field import UnsaturatedField
from .field import LaneOrderField, LanesField
from .packing import trace_packed

_LIMB_COUNTS_TRIED = 10
_PACKING_LAYOUTS_TRIED = 4
_MOST_PACKS = 24
_LONG_BATCH_BITS = 560
# A longer constant is reduced faster on limbs of one width.
SHORT_C_BITS = 16


class InLanes(Unsaturated):
    @property
    def unit(self) -> VectorUnit:
        assert self.compiler.backend.unit
        return self.compiler.backend.unit

    @property
    def is_long(self) -> bool:
        """A batch of narrow limbs has the most vectors, and so grows long soonest."""
        is_narrow_batch = self.unit.batch and not self.unit.splits_products
        return super().is_long or (is_narrow_batch and self.description.bits > _LONG_BATCH_BITS)

    def applies(self) -> bool:
        if self.description.kind != "prime" or not self.compiler.backend.unit:
            return False
        most = _MOST_PACKS * self.unit.rows * (self.unit.multiplier - 4)
        if self.description.boundary:
            raise refusal("a host's functions have scalar kernels only")
        if self.description.bits > most:
            raise refusal(f"its kernels are unrolled, and serve at most {most} bits")
        return True

    def trace(self, plan: Plan, op: str) -> Program:
        if not op.startswith(PACKED):
            return super().trace(plan, op)
        field = self.field(plan, "mul")
        assert isinstance(field, LanesField)
        return trace_packed(field, self.description.formulas[op.removeprefix(PACKED)])


class FoldingLanes(InLanes):
    name = "folding lanes"

    def applies(self) -> bool:
        return super().applies() and folds_in(self.unit, self.description)

    def check(self, plan: Plan) -> None:
        """A decomposition that was written for limbs may lose its point on tiles of them."""
        if not (self.description.mul and self.description.limbs):
            return
        try:
            on_limbs = trace(UnsaturatedField(self.description, replace(plan, unit=None)), "mul")
        except UnsupportedError:
            return
        ours, theirs = self.multiplications(plan), on_limbs.contract.cost.multiplications
        if ours > theirs:
            raise UnsupportedError(
                f"in lanes it takes {ours} multiplications, not {theirs}",
                hint="Leave the decomposition out, or fit it to half as many limbs.",
            )

    def layouts(self) -> Iterator[Layout]:
        for group in islice(self._groups(), LIMB_COUNTS_OFFERED):
            yield from group

    def takes(self, layout: Layout) -> bool:
        if len(layout) < 2:
            needs = "two limbs or more"
        elif len(layout) % self.unit.rows or max(layout.widths) >= self.unit.multiplier:
            needs = f"limbs of fewer than {self.unit.multiplier} bits"
            needs += ", and an even number of them" * (self.unit.rows > 1)
        else:
            return True
        raise UnsupportedError(f"it needs {needs}", key="layout", hint="Leave the layout out.")

    def fitting_layouts(self) -> list[Plan]:
        """The first count of limbs that works, and the first with room for the wrap factor."""
        plans: list[Plan] = []
        error = UnsupportedError("it is too small for vectors", key="modulus")
        for group in islice(self._groups(), _LIMB_COUNTS_TRIED):
            wraps = self.wraps[:1] if plans else self.wraps
            for layouts in self._raced(group):
                try:
                    plans.append(self.fit_any(layouts, wraps))
                except UnsupportedError as refusal:
                    error = refusal
            roomy = any(plan.mul.wrap == "operands" for plan in plans)
            if roomy or (plans and len(group[0]) >= 1.3 * len(plans[0].layout)):
                break
        if not plans:
            raise error
        return plans

    def packing_rounds(self) -> Sequence[Round]:
        return self._with_room_for_sums, self._with_short_carries

    def field(self, plan: Plan, op: str) -> LaneOrderField:
        is_scalar = op_named(self.description, op).is_scalar
        return (LaneOrderField if is_scalar else LanesField)(self.description, plan)

    def _raced(self, group: list[Layout]) -> list[list[Layout]]:
        """Splits the layouts of one count into lists, each of which enters one plan in the race.

        In a long product, mixed limbs beat equal ones only by a cheaper wrap, unless c is long.
        """
        if self.is_long and is_pseudo_mersenne(self.description):
            return [group]
        return [[layout] for layout in group]

    def _groups(self) -> Iterator[list[Layout]]:
        for group in layouts_by_count(self.description.bits, self.unit.multiplier):
            if group and len(group[0]) % self.unit.rows == 0:
                yield [Layout(layout.widths, self.word) for layout in group]

    def _with_room_for_sums(self, plan: Plan, op: str) -> Iterator[Plan]:
        """Roomier layouts, with the wrap factor in the matrix."""
        if plan.mul.wrap == "operands":
            return
        if plan.mul.decomposition != SCHOOLBOOK:
            yield plan.varied("mul", decomposition=SCHOOLBOOK)
        others = (x for x in self.plans() if x.headroom == "outputs")
        longer = (x for x in others if len(x.layout) >= len(plan.layout))
        roomier = [*islice(longer, _PACKING_LAYOUTS_TRIED)]
        yield from roomier
        # Limbs that divide the modulus's bits evenly also fold well after the product.
        for each in roomier:
            if len(set(each.layout.widths)) == 1 and each.layout != plan.layout:
                yield each.varied("mul", wrap="sums").varied("sqr", wrap="sums")

    def _with_short_carries(self, plan: Plan, op: str) -> Iterator[Plan]:
        """Where products come in halves, columns are so small that one round of carries may do."""
        if self.unit.splits_products:
            yield plan.varied("mul", carry="parallel").varied("sqr", carry="parallel")


def folds_in(unit: VectorUnit, description: Description) -> bool:
    gap = ((1 << description.bits) - description.modulus).bit_length()
    has_no_choice = not unit.batch or bool(description.limbs or description.curve)
    wraps = not description.reduction and not unit.paired and folds(description)
    return wraps and (has_no_choice or gap <= SHORT_C_BITS)


def refusal(cause: str) -> UnsupportedError:
    return UnsupportedError(cause, key="modulus", hint="Name a scalar back end.")
