"""Runs a circuit on a vector back end, whose lanes each take one product of the prime field.

An array holds groups of values, and a group has a vector for each limb. Products and reductions
are loops over the groups. The sums between them cross lanes, and are loops over the limbs.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from ...codegen.backend import KernelLeaf
from ...ir.contract import Slot
from ...ir.node import Program
from ...ir.procedures import writing as do
from ...ir.procedures.values import Place, Shape, Word
from ...ir.towers.circuit import (
    ONE,
    Atom,
    Circuit,
    Product,
    Reduced,
    Sum,
    atoms_of,
    combined,
    denominator,
    part_of,
)
from ...ir.towers.methods import Methods
from ...ir.towers.routing import Lanes, Route, in_groups, route
from ...representations.towers.lanes import WORD, Limbs, trace_carry, trace_product, trace_reduction
from ...representations.towers.shuffles import limb, trace_shuffle
from .workshop import Workshop, call, words_from


class Groups(NamedTuple):
    place: Place
    stride: int  # in vectors
    bounds: Slot  # of each value


class InLanes:
    word = WORD

    def __init__(self, shop: Workshop, methods: Methods, limbs: Limbs) -> None:
        self.shop, self.methods, self.limbs, self.lanes = shop, methods, limbs, limbs.unit.lanes
        self.scale = limbs.scale
        self._kernels: dict[object, list[KernelLeaf]] = {}

    def slots(self, level: int) -> list[Slot]:
        """Of an element's groups."""
        groups, count = -(-self.methods.fields.degree(level) // self.lanes), self.limbs.count
        return [self.limbs.element._replace(start=at * count) for at in range(groups)]

    def coefficients(self, level: int, bounds: Slot | None = None) -> list[Slot]:
        """The same, as scalar code sees them."""
        places = (divmod(at, self.lanes) for at in range(self.methods.fields.degree(level)))
        size, element = self.limbs.count * self.lanes, bounds or self.limbs.element
        return [element._replace(start=x * size + lane, step=self.lanes) for x, lane in places]

    def array(self, name: str, vectors: int) -> Place:
        return do.buffer(name, Shape(WORD // 8, (vectors * self.lanes,)))

    def clear_spare_lanes(self, element: Place, level: int) -> None:
        """Before scalar code fills the others."""
        if self.methods.fields.degree(level) % self.lanes:
            do.clear(element[-self.limbs.count * self.lanes :])

    def run(self, circuit: Circuit, outputs: Sequence[Place], inputs: Sequence[Place]) -> None:
        """It writes no output until it has read every input."""
        given = [Groups(x, self.limbs.count, self.limbs.element) for x in inputs]
        _Run(self, circuit, given, self.scale, self.limbs.divisor).finish(outputs)

    def run_at_scale(
        self, circuit: Circuit, outputs: Sequence[Place], inputs: Sequence[Groups], scale: Fraction
    ) -> Fraction:
        """With inputs at any scale, if no product needs another's result. Gives the outputs'."""
        assert circuit.depth <= 1
        factor = denominator(form for block in circuit.outputs for form in block)
        return _Run(self, circuit, inputs, scale, factor).finish(outputs)

    def shuffle(self, routed: Route, sources: Sequence[Sequence[Slot]], stride: int) -> KernelLeaf:
        return self.shop.once(
            (routed, *map(tuple, sources), stride),
            lambda: self.shop.kernel("sums", trace_shuffle(self.limbs, routed, sources, stride)),
        )

    def kernel(
        self, label: str, slots: Sequence[Slot], trace: Callable[[], Program], *key: object
    ) -> KernelLeaf:
        """The largest functions are written first, so their kernels mostly serve the rest."""
        alike = self._kernels.setdefault((label, len(slots), *key), [])
        for kernel in alike:
            taken = (x.slots[0] for x in kernel.contract.arguments[1:])
            if all(map(_covers, taken, slots)):
                return kernel
        alike.append(kernel := self.shop.kernel(label, trace()))
        return kernel


def _covers(wider: Slot, slot: Slot) -> bool:
    rows = zip(wider.minimum, slot.minimum, slot.maximum, wider.maximum, strict=True)
    return all(least <= low and high <= most for least, low, high, most in rows)


class _Run:
    """Values are kept times `scale`, and what is reduced is first multiplied by `factor`."""

    def __init__(
        self,
        owner: InLanes,
        circuit: Circuit,
        inputs: Sequence[Groups],
        scale: Fraction,
        factor: int,
    ) -> None:
        self._owner, self._circuit, self._scale, self._factor = owner, circuit, scale, factor
        self._limbs, self._lanes = owner.limbs, owner.lanes
        self._homes: dict[Atom, tuple[Groups, int]] = {}  # each with its place among the values
        for groups, atoms in zip(inputs, circuit.inputs, strict=True):
            self._note(groups, atoms)

    def finish(self, outputs: Sequence[Place]) -> Fraction:
        circuit, count = self._circuit, self._limbs.count
        for depth in range(1, circuit.depth + 1):
            if products := [x for x in circuit.products if x.depth == depth]:
                self._multiply(products)
            if due := [x for x in circuit.atoms if x.depth == depth and isinstance(x, Reduced)]:
                groups = in_groups((x.form for x in due), self._lanes)
                place = self._owner.array("reduced", len(groups) * count)
                self._reduce([(place, groups)])
                self._note(self._elements(place), due)
        pairs = zip(outputs, circuit.outputs, strict=True)
        return self._reduce([(place, in_groups(block, self._lanes)) for place, block in pairs])

    def _elements(self, place: Place) -> Groups:
        return Groups(place, self._limbs.count, self._limbs.element)

    def _note(self, groups: Groups, atoms: Sequence[Atom | None]) -> None:
        self._homes |= {atom: (groups, at) for at, atom in enumerate(atoms) if atom}

    def _at(self, place: Place, vector: Word, stride: int = 1) -> Place:
        return words_from(place, vector, stride * self._lanes)

    def _multiply(self, products: Sequence[Product]) -> None:
        """Each group's product takes the place of the operands before, so little stack is used."""
        owner, count = self._owner, self._limbs.count
        groups = in_groups(sorted(products, key=lambda x: x.number), self._lanes, lambda x: x.role)
        array, stride = owner.array("products", 2 * count * (len(groups) + 1)), 2 * count
        sides = [[[x.left[0] if x else None for x in group] for group in groups]]
        if not all(each.is_square for each in products):
            sides.append([[x.right[0] if x else None for x in group] for group in groups])
        operands = [
            self._sums(side, self._at(array, stride + at * count), stride, count)
            for at, side in enumerate(sides)
        ]
        slots = [each.bounds for each in operands]
        kernel = owner.kernel("product", slots, partial(trace_product, self._limbs, slots))
        for at in do.turns(len(groups)):
            call(kernel, *(self._at(x, at, stride) for x in (array, *(x.place for x in operands))))
        results = Groups(array, stride, kernel.contract.arguments[0].slots[0])
        self._note(results, [x.parts[0] if x else None for group in groups for x in group])

    def _reduce(self, targets: Sequence[tuple[Place, Sequence[Lanes]]]) -> Fraction:
        """Gives the scale of the results."""
        owner, limbs, scale = self._owner, self._limbs, self._scale
        groups = [group for _, each in targets for group in each]

        def parts(factor: int, *, wide: bool) -> list[Lanes]:
            return [
                [x and combined([(factor, part_of(x, wide=wide))]) for x in group]
                for group in groups
            ]

        def summed(forms: Sequence[Lanes], size: int) -> Groups:
            return self._sums(forms, owner.array("sums", len(groups) * size), size, size)

        whole = denominator(x for group in parts(1, wide=False) for x in group if x)
        upper, lower = parts(self._factor, wide=True), parts(whole, wide=False)
        columns = 2 * limbs.count - (not limbs.unit.splits_products)
        wide = summed(upper, columns) if any(map(any, upper)) else None
        narrow = summed(lower, limbs.count) if any(map(any, lower)) or not wide else None
        sources = [x for x in (wide, narrow) if x]
        slots = [each.bounds for each in sources]
        if wide or whole > 1:
            factor = self._whole(scale * self._factor / whole) if narrow else 0
            trace = partial(
                trace_reduction, limbs, wide and wide.bounds, narrow and narrow.bounds, factor
            )
            kernel = owner.kernel("reduce", slots, trace, bool(wide), factor)
            scale *= scale * self._factor / limbs.radix
        else:
            kernel = owner.kernel("carry", slots, partial(trace_carry, limbs, *slots))
        first = 0
        for place, own in targets:
            for at in do.turns(len(own)):
                inputs = (
                    self._at(self._at(x.place, first, x.stride), at, x.stride) for x in sources
                )
                call(kernel, self._at(place, at, limbs.count), *inputs)
            first += len(own)
        return scale

    def _whole(self, value: Fraction) -> int:
        """A power of two stays one, since it then needs no multiplying."""
        if (
            value.denominator == 1
            and value.numerator.bit_count() == 1
            and value <= self._limbs.radix
        ):
            return value.numerator
        modulus = self._limbs.description.modulus
        return value.numerator * pow(value.denominator, -1, modulus) % modulus

    def _sums(self, groups: Sequence[Lanes], place: Place, stride: int, size: int) -> Groups:
        """Of values with so many limbs. The top one is small, and a kernel of its own says so."""
        groups, lanes = self._with_constants(groups), self._lanes
        terms = atoms_of((form for group in groups for form in group if form), Sum)
        homes = {x: self._homes[x] for x in terms if not isinstance(x, Sum)}
        used: dict[Groups, set[int]] = {}
        for array, at in homes.values():
            used.setdefault(array, set()).add(at // lanes)
        vectors = [(array, group) for array, each in used.items() for group in sorted(each)]
        given = {x: (vectors.index((y, at // lanes)), at % lanes) for x, (y, at) in homes.items()}
        routed, low, high = route(groups, given, len(vectors)), list[int](), list[int]()
        for span in (range(size - 1), range(size - 1, size)):
            sources = [
                [
                    limb(group * array.stride, *_extremes(array.bounds, span))
                    for group in sorted(each)
                ]
                for array, each in used.items()
            ]
            kernel = self._owner.shuffle(routed, sources, stride)
            for turn in do.turns(len(span)):
                arrays = (place, *(array.place for array in used))
                call(kernel, *(self._at(self._at(x, span.start), turn) for x in arrays))
            results = kernel.contract.arguments[0].slots
            low += [min(x.minimum[0] for x in results)] * len(span)
            high += [max(x.maximum[0] for x in results)] * len(span)
        return Groups(place, stride, self._limbs.slot(low, high))

    def _with_constants(self, groups: Sequence[Lanes]) -> list[Lanes]:
        """They are read from an array, like any other value."""
        limbs, lanes = self._limbs, self._lanes
        weights = (form[ONE] for group in groups for form in group if form and ONE in form)
        atoms = {weight: Atom() for weight in weights}
        if atoms:
            modulus = limbs.description.modulus
            values = in_groups((self._whole(x * self._scale) % modulus for x in atoms), lanes)
            words = [
                (value or 0) >> at * limbs.width & limbs.element.maximum[at]
                for group in values
                for at in range(limbs.count)
                for value in group
            ]
            self._note(self._elements(self._owner.shop.constant(words, WORD)), [*atoms.values()])
        return [
            [
                x and {atoms[k] if y is ONE else y: 1 if y is ONE else k for y, k in x.items()}
                for x in group
            ]
            for group in groups
        ]


def _extremes(bounds: Slot, span: range) -> tuple[int, int]:
    return min(bounds.minimum[at] for at in span), max(bounds.maximum[at] for at in span)
