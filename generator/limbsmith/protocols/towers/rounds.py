"""Runs a circuit on a vector back end, whose lanes each take one product of the prime field.

Products and reductions are loops over the groups. The sums between them cross lanes, and are loops
over the limbs.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import partial
from itertools import accumulate

from ...ir.contract import Slot
from ...ir.procedures import writing as do
from ...ir.procedures.values import Place
from ...ir.towers.circuit import (
    ONE,
    Atom,
    Circuit,
    Form,
    Product,
    Reduced,
    Sum,
    atoms_of,
    combined,
    denominator,
    part_of,
)
from ...ir.towers.routing import Lanes, in_groups
from ...representations.towers.lanes import trace_carry, trace_product, trace_reduction
from ...representations.towers.limbs import WORD
from .in_lanes import Groups, InLanes
from .scratch import Scratch
from .sums import write_sums
from .workshop import call


def takes_any_scale(circuit: Circuit) -> bool:
    """It does if no product needs a result that was reduced."""
    return not any(isinstance(atom, Reduced) for atom in circuit.atoms)


class Rounds:
    """Values are kept times `scale`: the back end's own, unless the circuit takes any."""

    def __init__(self, owner: InLanes, scratch: Scratch, circuit: Circuit, scale: Fraction) -> None:
        self._owner, self._scratch, self._circuit = owner, scratch, circuit
        self._limbs, self._lanes, self._scale = owner.limbs, owner.lanes, scale
        self._homes: dict[Atom, tuple[Groups, int]] = {}  # each with its place among the values
        self._outputs = [form for block in circuit.outputs for form in block]
        # What is reduced is first multiplied by this.
        self._factor = owner.limbs.divisor if scale == owner.scale else denominator(self._outputs)

    def run(
        self,
        inputs: Sequence[Groups],
        outputs: Sequence[Place] = (),
        loose_at: Fraction | None = None,
    ) -> tuple[list[Groups], Fraction]:
        """Gives the results, in the scratch unless they have places, and their scale.

        They are left uncarried if that is `loose_at`. None is written until every input is read.
        """
        circuit = self._circuit
        for groups, atoms in zip(inputs, circuit.inputs, strict=True):
            self._note(groups, atoms)
        for depth in range(1, circuit.depth + 1):
            due = [x for x in circuit.atoms if x.depth == depth and isinstance(x, Reduced)]
            deeper = (form for x in circuit.atoms if x.depth > depth for form in x.forms)
            later = [*self._outputs, *deeper]
            if products := [x for x in circuit.products if x.depth == depth]:
                self._multiply(products, [*later, *(x.form for x in due)])
            if due:
                (results,), _ = self._reduce([[x.form for x in due]], later)
                self._note(self._owner.elements(results.place), due)
        return self._reduce(circuit.outputs, [], outputs, loose_at)

    def _note(self, groups: Groups, atoms: Sequence[Atom | None]) -> None:
        self._homes |= {atom: (groups, at) for at, atom in enumerate(atoms) if atom}

    def _keep_only(self, later: Iterable[Form]) -> None:
        """The arrays that these still read."""
        before = {groups.place for groups, _ in self._homes.values()}
        self._homes = {x: self._homes[x] for x in _terms(later) if x in self._homes}
        self._scratch.free(*before - {groups.place for groups, _ in self._homes.values()})

    def _multiply(self, products: Sequence[Product], later: Sequence[Form]) -> None:
        """Each group's product takes the place of the operands before, so little stack is used."""
        owner, count = self._owner, self._limbs.count
        groups = in_groups(sorted(products, key=lambda x: x.number), self._lanes, lambda x: x.role)
        array, stride = self._scratch.take(2 * count * (len(groups) + 1)), 2 * count
        sides = [[[x.left[0] if x else None for x in group] for group in groups]]
        if not all(each.is_square for each in products):
            sides.append([[x.right[0] if x else None for x in group] for group in groups])
        left, right = (_terms(x for group in sides[at] for x in group if x) for at in (0, -1))
        # Sides that read the same values may need the same sums, so one kernel makes both.
        parts = [[side] for side in sides] if {*left}.isdisjoint(right) else [sides]
        operands = [
            each
            for at, part in enumerate(parts)
            for each in self._sums(part, owner.at(array, stride + at * count), stride, count)
        ]
        self._keep_only(later)
        slots = [each.bounds for each in operands]
        kernel = owner.kernel("product", slots, partial(trace_product, self._limbs, slots))
        for at in do.turns(len(groups)):
            call(kernel, *(owner.at(x, at, stride) for x in (array, *(x.place for x in operands))))
        results = Groups(array, stride, kernel.contract.arguments[0].slots[0])
        self._note(results, [x.parts[0] if x else None for group in groups for x in group])

    def _reduce(
        self,
        blocks: Sequence[Sequence[Form]],
        later: Sequence[Form],
        places: Sequence[Place] = (),
        loose_at: Fraction | None = None,
    ) -> tuple[list[Groups], Fraction]:
        owner, limbs, scale = self._owner, self._limbs, self._scale
        grouped = [in_groups(block, self._lanes) for block in blocks]
        groups, counts = [group for each in grouped for group in each], [*map(len, grouped)]

        def parts(factor: int, *, wide: bool) -> list[Lanes]:
            return [
                [x and combined([(factor, part_of(x, wide=wide))]) for x in group]
                for group in groups
            ]

        def summed(forms: Sequence[Lanes], size: int) -> Groups:
            return self._sums([forms], self._scratch.take(len(groups) * size), size, size)[0]

        whole = denominator(x for group in parts(1, wide=False) for x in group if x)
        upper, lower = parts(self._factor, wide=True), parts(whole, wide=False)
        columns = 2 * limbs.count - (not limbs.unit.splits_products)
        narrow = summed(lower, limbs.count) if any(map(any, lower)) else None
        self._keep_only([*later, *(x for group in upper for x in group if x)])
        wide = summed(upper, columns) if any(map(any, upper)) else None
        narrow = narrow or (None if wide else summed(lower, limbs.count))
        self._keep_only(later)
        sources = [x for x in (wide, narrow) if x]
        slots = [each.bounds for each in sources]
        if wide or whole > 1:
            factor = owner.residue(scale * self._factor / whole) if narrow else 0
            scale *= scale * self._factor / limbs.radix
            bounds, is_loose = (wide and wide.bounds, narrow and narrow.bounds), scale == loose_at
            trace = partial(trace_reduction, limbs, *bounds, factor, is_loose=is_loose)
            kernel = owner.kernel("reduce", slots, trace, bool(wide), factor, is_loose)
        else:
            kernel = owner.kernel("carry", slots, partial(trace_carry, limbs, *slots))
        places, results = places or [self._scratch.take(x * limbs.count) for x in counts], []
        for place, count, first in zip(places, counts, accumulate([0, *counts]), strict=False):
            own = (x._replace(place=owner.at(x.place, first, x.stride)) for x in sources)
            results.append(owner.on_each(count, kernel, place, *own))
        self._scratch.free(*(each.place for each in sources))
        return results, scale

    def _sums(
        self, sides: Sequence[Sequence[Lanes]], place: Place, stride: int, size: int
    ) -> list[Groups]:
        """Of values with so many limbs. The sides' groups lie in turn within each stride."""
        owner, count = self._owner, len(sides)
        groups = self._with_constants([x for each in zip(*sides, strict=True) for x in each])
        homes = {x: self._homes[x] for x in _terms(x for group in groups for x in group if x)}
        rows = write_sums(owner, groups, homes, place, stride // count, size)

        def bounds(side: int) -> Slot:
            low = [min(x.minimum[0] for x in row[side::count]) for row in rows]
            high = [max(x.maximum[0] for x in row[side::count]) for row in rows]
            return self._limbs.slot(low, high)

        return [
            Groups(owner.at(place, at * size) if at else place, stride, bounds(at))
            for at in range(count)
        ]

    def _with_constants(self, groups: Sequence[Lanes]) -> list[Lanes]:
        """They are read from an array, like any other value."""
        limbs, lanes = self._limbs, self._lanes
        weights = (form[ONE] for group in groups for form in group if form and ONE in form)
        atoms = {weight: Atom() for weight in weights}
        if atoms:
            modulus = limbs.description.modulus
            values = in_groups(
                (self._owner.residue(x * self._scale) % modulus for x in atoms), lanes
            )
            words = [
                (value or 0) >> at * limbs.width & limbs.element.maximum[at]
                for group in values
                for at in range(limbs.count)
                for value in group
            ]
            self._note(
                self._owner.elements(self._owner.shop.constant(words, WORD)), [*atoms.values()]
            )
        return [
            [
                x and {atoms[k] if y is ONE else y: 1 if y is ONE else k for y, k in x.items()}
                for x in group
            ]
            for group in groups
        ]


def _terms(forms: Iterable[Form]) -> list[Atom]:
    """What they read, through any sums."""
    return [atom for atom in atoms_of(forms, Sum) if not isinstance(atom, Sum)]
