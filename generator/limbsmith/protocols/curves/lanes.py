"""What the forms of curve have in common, on a back end with an element in each lane."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from ...description.ops import PACKED
from ...ir.procedures import writing as do
from ...ir.procedures.statements import Callee, Procedure
from ...ir.procedures.values import Place, Word
from ..conversions import Limb, cut, join
from ..unit import Unit, procedure
from .formulas import PointFormula
from .points import Formulas, Points
from .scalars import scalar_bits
from .stages import Stages, write_stages


class Lanes(Formulas):
    """`single` does what comes before and after a loop. A group has an element in each lane."""

    def __init__(self, unit: Unit, single: Points) -> None:
        super().__init__(unit, single.plan)
        self.single, self.count = single, unit.backend.lanes

    @property
    def _is_staged(self) -> bool:
        return any(
            PACKED + x.formula.name not in self.unit.kernels for x in self.plan.packed.values()
        )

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

    def groups(self, name: str, *counts: int) -> Place:
        """They start as zeros."""
        do.clear(groups := self.unit.elements(name, *counts))
        return groups

    def _limbs(self, group: Place, lane: Word) -> list[Limb]:
        element = self.unit.build.accepted
        rows = group.shaped(len(element.weights), self.count)
        limbs = zip(rows, element.weights, element.maximum, strict=True)
        return [Limb(row[lane], weight.bit_length() - 1, most) for row, weight, most in limbs]

    @procedure
    def put_bytes(self, group: Place, lane: Word, string: Place) -> None:
        """Cuts a least residue into the limbs of one lane."""
        cut(self._limbs(group, lane), string, self.unit.description.bits)

    @procedure
    def put(self, group: Place, lane: Word, a: Place) -> None:
        """Sets one lane."""
        self.single.unit.to_bytes(string := do.buffer("bytes", self.unit.encoding), a)
        self.put_bytes(group, lane, string)

    @procedure
    def get(self, r: Place, group: Place, lane: Word) -> None:
        """Reads one lane."""
        join(self.single.unit, r, self._limbs(group, lane))

    def put_constants(self, group: Place, names: Iterable[str], first: int = 0) -> None:
        for lane, name in enumerate(names, first):
            self.put_bytes(group, lane, self.unit.encoded(name, self.plan.constants[name]))

    def ladder(self, k: Place, bits: range, points: Place, *arguments: Place) -> None:
        """Steps down through those bits. The two points fill one group, or one each."""

        def swap(bit: Word) -> None:
            if self.count == 4:
                do.swap_halves(points[0], bit)
            else:
                do.swap(points[0], points[1], bit)

        swapped = do.let("swapped", 0)
        with do.hot(self.callee("ladder")):
            for place in do.down(bits.start, bits.stop, "place", alike=True):
                bit = do.let("bit", scalar_bits(k, place))
                change = do.let("change", bit ^ swapped)
                do.assign(swapped, bit)
                swap(change)
                do.call(self.callee("ladder"), *arguments)
        swap(swapped)

    def multiply_base(self, c: Place, r: Place, k: Place) -> None:
        """Each lane sums every fourth comb."""
        single, comb = self.single, self.plan.comb
        assert comb
        constants = self.groups("constants", len(self.plan.constants))
        for group, name in zip(constants, self.plan.constants, strict=True):
            self.put_constants(group, [name] * self.count)
        sums, q = self.groups("sums", self.coordinates), self.groups("q", 2)

        do.remark("The first lane starts from the table's last point, and the others from none.")
        for coordinate in sums[1 : self.coordinates - 1]:
            do.copy(coordinate, self.constant(constants, "one"))
        single.start_comb(c, r, single.unit.elements("start", 2))
        for group, coordinate in zip(sums, r, strict=True):
            self.put(group, 0, coordinate)
        whole, rest = divmod(comb.combs, self.count)
        more = self.points("more") if rest else sums
        for column in do.down(0, comb.spacing, "column", alike=True):
            for turn in do.up(0, whole, "turn", alike=True):
                self._look_up(q, k, turn * self.count, column, lanes=self.count)
                self.formula("comb_add", constants, *sums, *sums, *q)
            if rest:
                self._look_up(q, k, whole * self.count, column, lanes=rest)
                self.formula("comb_add", constants, *more, *sums, *q)
                do.move(sums, more, 1, tuple(range(rest)))
            with do.when(column.differs(0)):
                self.formula(self.plan.comb_roles["double"], constants, *sums, *sums[:3])

        part = single.points("part")
        for coordinate, group in zip(r, sums, strict=True):
            self.get(coordinate, group, 0)
        for lane in do.up(1, self.count, "lane"):
            for coordinate, group in zip(part, sums, strict=True):
                self.get(coordinate, group, lane)
            single.formula(self.plan.comb_roles["sum"], c, *r, *r, *part)

    @procedure
    def _look_up(self, q: Place, k: Place, first: Word, column: Word, *, lanes: int) -> None:
        """Puts the entries of so many combs into the lanes of a pair."""
        entry, negatives = do.buffer("entry", self.comb_table()[0].shape), []
        for lane in range(lanes):
            negatives.append(self.comb_entry(entry, k, first + lane, column))
            for group, string in zip(q, self.comb_point(entry), strict=True):
                self.put_bytes(group, lane, string)
        changed, other = q[0 if self.coordinates == 4 else 1], self.unit.elements("other")
        self.unit.neg(other, changed)
        for lane, negative in enumerate(negatives):
            do.move(changed, other, negative, (lane,))
