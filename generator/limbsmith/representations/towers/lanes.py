"""The kernels that do the same to every lane: products, reductions, and a host's own limbs."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from math import isqrt

from ...errors import LayoutOverflowError
from ...ir.contract import Slot
from ...ir.meanings import Meaning
from ...ir.node import Program
from ...ir.vectors import Vector
from ..lanes.columns import Columns, with_biases
from ..lanes.packs import single
from ..lanes.reductions import REDUCTIONS
from ..unsaturated.carries import upper_bound
from .batch import Batch
from .limbs import WORD, Limbs

_COLUMN_BITS = 62  # of a product, which leaves a little room for sums of them and their bias


def trace_product(limbs: Limbs, operands: Sequence[Slot]) -> Program:
    """Its columns. A lone operand is squared."""
    batch = Batch(limbs, operands)
    factors = [_factor(batch, at) for at in range(len(operands))]
    (left, x), (right, y), columns = factors[0], factors[-1], Columns(batch.packs, {})
    with batch.graph.step("the product"):
        for i, first in enumerate(left):
            for j, second in enumerate(right):
                if left is not right or i <= j:
                    columns.add_product(i + j, first, second, 1 + (left is right and i < j))
    sums = [columns.sums[at] for at in range(2 * limbs.count - (not limbs.unit.splits_products))]
    sums = batch.carried(sums) if limbs.carries_products else sums
    if any(upper_bound(each) >> _COLUMN_BITS for each in sums):
        raise LayoutOverflowError("a column of a product leaves no room for sums")
    return batch.program(sums, batch.meanings.multiply(x, y))


def _factor(batch: Batch, at: int) -> tuple[list[Vector], Meaning]:
    limbs, (value, meaning) = batch.limbs, batch.inputs[at]
    most = (1 << limbs.unit.multiplier) - 1
    if not limbs.unit.splits_products:
        room = WORD - 1 if limbs.carries_products else _COLUMN_BITS
        most = min(most, isqrt((1 << room) // limbs.count) - 1)
    nodes = [*map(batch.packs.node, batch.within(value, [most] * limbs.count))]
    number = tuple((1 << x, node.lanes[0]) for x, node in zip(limbs.offsets, nodes, strict=True))
    is_given = [*map(single, nodes)] == value
    return nodes, meaning if is_given else batch.meanings.name_anew(meaning, number, 1, 0)


def trace_reduction(
    limbs: Limbs, wide: Slot | None, narrow: Slot | None, factor: int, *, is_loose: bool = False
) -> Program:
    """(wide + factor * narrow) / R, as an element. If `is_loose`, it is left uncarried instead."""
    batch, modulus = Batch(limbs, [x for x in (wide, narrow) if x]), limbs.description.modulus
    (*_, last), terms = batch.inputs, [(1, batch.inputs[0][1])] * bool(wide)
    sums = dict(enumerate(batch.inputs[0][0])) if wide else {}
    if narrow:
        columns, terms = Columns(batch.packs, {}), [*terms, (factor, last[1])]
        with batch.graph.step("add the narrow terms"):
            for at, limb in enumerate(batch.not_negative(last[0])):
                columns.add_multiple(at, batch.packs.node(limb), factor)
        for at, value in columns.sums.items():
            sums[at] = batch.ring.add([sums.get(at, {}), value])
    reduce = partial(REDUCTIONS["montgomery"].run, limbs.count)
    result, _ = with_biases(batch.packs, sums, limbs.count, reduce)
    scale = pow(limbs.radix, -1, modulus)
    meaning = batch.meanings.combine([(scale * weight, x) for weight, x in terms])
    result = result if is_loose else batch.within(result, limbs.element.maximum)
    return batch.program(result, meaning)


def trace_carry(limbs: Limbs, narrow: Slot) -> Program:
    """From a sum of elements to an element."""
    batch = Batch(limbs, [narrow])
    ((value, meaning),) = batch.inputs
    return batch.program(batch.within(value, limbs.element.maximum), meaning)


def trace_entry(limbs: Limbs, theirs: Slot, shift: int) -> Program:
    """A number in a host's limbs, times 2^shift."""
    batch = Batch(limbs, [theirs])
    ((value, meaning),) = batch.inputs
    result = batch.recut(value, [x + shift for x in theirs.offsets], limbs.offsets)
    return batch.program(result, batch.meanings.combine([(1 << shift, meaning)]))


def trace_exit(limbs: Limbs, ours: Slot, theirs: Slot) -> Program:
    """The least residue, in a host's limbs."""
    batch = Batch(limbs, [ours])
    ((value, meaning),) = batch.inputs
    value, whole = batch.canonical(value)
    return batch.program(batch.recut(value, limbs.offsets, theirs.offsets), meaning, theirs, whole)
