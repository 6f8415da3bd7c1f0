"""What the forms of curve have in common, on a back end with an element in each lane."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from ...description.ops import PACKED
from ...ir.procedures import writing as do
from ...ir.procedures.statements import Callee, Procedure
from ...ir.procedures.values import Place, Word
from ..conversions import cut, join
from ..unit import Unit, procedure
from .first_lane import lane_limbs
from .formulas import PointFormula
from .plan import CurvePlan
from .scalars import ladder_steps
from .stages import Stages, write_stages


class Lanes:
    """`single` does what comes before and after a loop. A group has an element in each lane.

    Values fill the lanes of an array of groups in order.
    """

    def __init__(self, unit: Unit, single: Unit, plan: CurvePlan) -> None:
        self.unit, self.single, self.plan, self.count = unit, single, plan, unit.backend.lanes
        self._is_staged = plan.is_staged(unit.build)

    @property
    def packed(self) -> Mapping[str, PointFormula]:
        staged = {role: each.whole for role, each in self.plan.staged.items()}
        return staged if self._is_staged else self.plan.packed

    def callee(self, role: str) -> Callee:
        """Takes the groups of a packed formula's outputs, and then those of its inputs."""
        u, name = self.unit, self.packed[role].formula.name
        if not self._is_staged:
            return u.kernels[PACKED + name]
        if (key := (role, u.backend, Stages)) not in u.scope.procedures:
            symbol = u.scope.private_symbol(f"{u.backend.name}_{name}", u.backend.target)
            summary = f"The formula {name}, by shuffles around the field's products."
            made = u.scope.procedures[key] = Procedure(symbol, u.backend.name, u.word, summary)
            with do.writing(made):
                write_stages(u, self.plan.staged[role])
        return u.scope.procedures[key]

    def groups(self, name: str, values: Sequence[int]) -> Place:
        """They start with these values, and then zeros."""
        padded = [*values, *[0] * (-len(values) % self.count)]
        groups = self.unit.elements(name, len(padded) // self.count)
        self.fill(groups, padded)
        return groups

    def constant(self, label: str, values: Sequence[int]) -> Place:
        u, starts = self.unit, range(0, len(values), self.count)
        cells = [x for at in starts for x in u.words_of(values[at : at + self.count])]
        return u.numbers(label, cells, u.element.times(len(starts)))

    def fill(self, groups: Place, values: Sequence[int]) -> None:
        if any(values):
            do.copy(groups, self.constant("lanes", values))
        else:
            do.clear(groups)

    def formulas(self) -> Callable[..., None]:
        """Loads their constants. Gives what calls one by its role, on arrays of groups."""
        fixed = {
            role: [*self.groups("fixed", [*each.constants.values()])] if each.constants else []
            for role, each in self.packed.items()
        }

        def apply(role: str, *points: Place) -> None:
            do.call(self.callee(role), *(group for x in points for group in x), *fixed[role])

        return apply

    def gather(self, groups: Place, values: Place) -> None:
        do.clear(groups)
        for at, value in enumerate(values):
            self.put(groups, at, value)

    def scatter(self, values: Place, groups: Place) -> None:
        for at, value in enumerate(values):
            self.get(value, groups, at)

    def put(self, groups: Place, at: int, a: Place) -> None:
        self._put(groups[at // self.count], at % self.count, a)

    def get(self, r: Place, groups: Place, at: int) -> None:
        self._get(r, groups[at // self.count], at % self.count)

    @procedure
    def _put(self, group: Place, lane: Word, a: Place) -> None:
        """Sets one lane."""
        single, modulus = self.single, self.unit.description.modulus
        if (scale := self.unit.build.scale) != 1:
            factor = single.element_of("into_lanes", pow(scale, -1, modulus))
            single.mul(scaled := single.elements("scaled"), a, factor)
            a = scaled
        single.to_bytes(string := do.buffer("bytes", single.encoding), a)
        cut(lane_limbs(self.unit, group, lane), string, single.description.bits)

    @procedure
    def _get(self, r: Place, group: Place, lane: Word) -> None:
        """Reads one lane."""
        join(self.single, r, lane_limbs(self.unit, group, lane))
        if (scale := self.unit.build.scale) != 1:
            self.single.mul(r, r, self.single.element_of("from_lanes", scale))

    def ladder(self, k: Place, bits: range, points: Place, *arguments: Place) -> None:
        """Steps down through those bits. The two points fill one group, or one each."""

        def swap(bit: Word) -> None:
            if self.count == 4:
                do.swap_halves(points[0], bit)
            else:
                do.swap(points[0], points[1], bit)

        (role,) = self.packed
        ladder_steps(k, bits, swap, self.callee(role), arguments)
