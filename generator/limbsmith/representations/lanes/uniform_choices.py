"""The layouts and reductions of a batch whose limbs have one width, for any odd modulus."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from ...description.ops import PRODUCTS
from ...ir.decomposition.context import SCHOOLBOOK
from ..moduli import is_golden
from ..plan import Headroom, Layout, Method, Plan, Wrap
from ..representation import Choice, Round
from . import multiples
from .choices import SHORT_C_BITS, InLanes, folds_in, refusal
from .field import has_pool
from .reductions import factor_from_above, factor_from_below
from .uniform import UniformField

_COUNTS_OFFERED, _TIGHT_COUNTS_OFFERED = 3, 10
# The bits of an operand that a limb leaves for sums: at least, and as a point formula likes it.
_LEAST_SPARE, _SPARE = 2, 4
_COLUMN_BITS = 56  # where products come in halves
# From the modulus to Montgomery's radix, in bits: with room for a formula's sums, and without.
_ROOM, _TIGHT_ROOM = 8, 12
# Of those, how many lie beyond the top limb. A product of sums then needs no fold at the top.
_BEYOND_TOP, _TIGHT_BEYOND_TOP = range(5, 9), 3
# Past so many instructions for each pack, Montgomery's reduction is as quick as folding.
_MOST_FOLDING_COST = 14


class _Uniform(InLanes):
    def applies(self) -> bool:
        description = self.description
        if not super().applies():
            return False
        is_prescribed = bool(description.limbs or description.form)
        is_prescribed |= description.reduction not in (None, "montgomery")
        if folds_in(self.unit, description):
            gap = ((1 << description.bits) - description.modulus).bit_length()
            is_open = self.unit.batch and not is_prescribed and not is_golden(description.modulus)
            return is_open and gap > SHORT_C_BITS
        if not self.unit.batch:
            raise refusal("it serves only a modulus 2^k - c, reduced by folding")
        if is_prescribed:
            raise refusal("it has a layout and a reduction of its own for this modulus")
        return True

    @abstractmethod
    def reductions(self, layout: Layout) -> Sequence[Wrap]:
        """The likeliest first."""

    def plans(self) -> Iterator[Plan]:
        return (self._planned(x, room) for x in self.layouts() for room in self.headrooms)

    def options(self, plan: Plan, op: str) -> Mapping[str, Sequence[Choice]]:
        return {**super().options(plan, op), "wrap": self.reductions(plan.layout)}

    def fit(self, layout: Layout) -> Plan:
        *roomier, last = (self._planned(layout, room) for room in self.headrooms)
        plan = next((x for x in roomier if all(self.fits(x, op) for op in PRODUCTS)), last)
        for op in PRODUCTS:
            self.program(plan, op)
        return plan

    def rounds(self) -> Sequence[Round]:
        if self.unit.paired:
            return ()
        if self.unit.splits_products:
            return self._with_reductions, self._with_carry_orders
        return self._with_reductions, *super().rounds()

    def packing_rounds(self) -> Sequence[Round]:
        return self._with_more_limbs, self._as_it_is

    def field(self, plan: Plan, op: str) -> UniformField:
        return UniformField(self.description, plan)

    def _first_fitting(self, layouts: Sequence[Layout]) -> Plan:
        plans = (self._planned(x, room) for x in layouts for room in self.headrooms[:2])
        fitting = (plan for plan in plans if all(self.fits(plan, op) for op in PRODUCTS))
        return next(fitting, None) or self.fit(layouts[-1])

    def _planned(self, layout: Layout, headroom: Headroom) -> Plan:
        trees, wrap = (self.description.mul, self.description.sqr), self.reductions(layout)[0]
        is_short = self.unit.splits_products and headroom != "first"
        methods = (
            Method(x or SCHOOLBOOK, wrap, "parallel" if is_short else "serial") for x in trees
        )
        return self.plan(layout, headroom, *methods)

    def _widths(self, bits: int) -> Iterator[tuple[int, range]]:
        """Each count of limbs, with the widths at which they cover so many bits."""
        rows, widest = self.unit.rows, self.unit.multiplier - _LEAST_SPARE
        fewest = max(-(-bits // (widest * rows)) * rows, 2)
        for count in range(fewest, fewest + _TIGHT_COUNTS_OFFERED * rows, rows):
            yield count, range(-(-bits // count), widest + 1)

    def _fold_cost(self, factor: int, width: int) -> float:
        sizes = factor, width, _COLUMN_BITS
        by_multiplier = multiples.cost_by_multiplier(*sizes, self.unit.multiplier)
        return min(multiples.cost_by_shifts(*sizes), by_multiplier)

    def _lack_of_spare(self, width: int) -> int:
        return max(width + _SPARE - self.unit.multiplier, 0)

    def _with_reductions(self, plan: Plan, op: str) -> Iterator[Plan]:
        return (plan.varied(op, wrap=wrap) for wrap in self.reductions(plan.layout))

    def _with_more_limbs(self, plan: Plan, op: str) -> Iterator[Plan]:
        """Where a formula's sums would have to be carried."""
        if self._lack_of_spare(plan.layout.widths[0]):
            roomy = [x for x in self.layouts() if not self._lack_of_spare(x.widths[0])]
            yield from [self._first_fitting(roomy)] if roomy else []

    def _as_it_is(self, plan: Plan, op: str) -> Iterator[Plan]:
        return iter(())


class SparseLanes(_Uniform):
    """2^k - c for a c that is short or sparse. The upper columns fold down, with no carry first."""

    name = "sparse lanes"
    wraps = ("sums",)

    def applies(self) -> bool:
        is_able = super().applies() and self.unit.splits_products
        return is_able and not self.description.reduction and any(self.layouts())

    @property
    def is_decisive(self) -> bool:
        """Unless only narrower limbs suit its digits."""
        (count, _), *_ = self._widths(self.description.bits + _ROOM)
        return len(next(self.layouts())) <= count

    def reductions(self, layout: Layout) -> Sequence[Wrap]:
        return self.wraps

    def layouts(self) -> Iterator[Layout]:
        description = self.description
        for count, widths in islice(self._widths(description.bits), _COUNTS_OFFERED):
            costs = {
                width: (self._lack_of_spare(width) > 1, cost)
                for width in widths
                for factor in [factor_from_above(description.modulus, count * width)]
                if factor.bit_length() <= max(count - 2, 1) * width
                and (cost := self._fold_cost(factor, width)) <= _MOST_FOLDING_COST
                # Limbs that end at the modulus are `FoldingLanes`'s, if that applies.
                and (count * width > description.bits or not folds_in(self.unit, description))
            }
            if costs:
                yield Layout((min(costs, key=costs.__getitem__),) * count, self.word)

    def fitting_layouts(self) -> list[Plan]:
        return [self._first_fitting([*self.layouts()])]


class MontgomeryLanes(_Uniform):
    name = "Montgomery lanes"
    wraps: tuple[Wrap, ...] = "uncarried", "table", "montgomery"

    def reductions(self, layout: Layout) -> Sequence[Wrap]:
        unit, width = self.unit, layout.widths[0]
        factor = factor_from_below(self.description.modulus, width)
        is_sparse = factor is not None and self._fold_cost(factor, width) <= _MOST_FOLDING_COST
        offered = (
            unit.splits_products and is_sparse,
            unit.lanes > 2
            and has_pool(self.description, unit)
            and (unit.splits_products or not factor),
            not unit.paired,
        )
        return [wrap for wrap, is_offered in zip(self.wraps, offered, strict=True) if is_offered]

    def layouts(self) -> Iterator[Layout]:
        return iter(dict.fromkeys(sorted([*self._roomy(), *self._tight()], key=len)))

    def fitting_layouts(self) -> list[Plan]:
        layouts = [*self.layouts()]
        return [self._first_fitting([*self._roomy()] if self.description.curve else layouts)]

    def _roomy(self) -> Iterator[Layout]:
        """The top limb is short enough that products of sums stay within it."""
        bits, splits = self.description.bits, self.unit.splits_products
        for count, widths in islice(self._widths(bits + _ROOM), _COUNTS_OFFERED):
            width = min(widths, key=self._cost_of_width) if splits else widths[0]
            beyond = min(max((count * width - bits) // 2 + 1, _BEYOND_TOP[0]), _BEYOND_TOP[-1])
            if width > beyond:
                yield Layout((width,) * (count - 1) + (width - beyond,), self.word)

    def _tight(self) -> Iterator[Layout]:
        """The narrowest limbs. What a product of sums leaves at the top is folded."""
        for count, (width, *_) in self._widths(self.description.bits + _TIGHT_ROOM):
            if width > _TIGHT_BEYOND_TOP:
                yield Layout((width,) * (count - 1) + (width - _TIGHT_BEYOND_TOP,), self.word)

    def _cost_of_width(self, width: int) -> tuple[int, float, int]:
        """Limbs whose edges meet the modulus's signed digits need the fewest shifts."""
        factor = factor_from_below(self.description.modulus, width)
        cost = _MOST_FOLDING_COST + 1 if factor is None else self._fold_cost(factor, width)
        return self._lack_of_spare(width), min(cost, _MOST_FOLDING_COST + 1), -width
