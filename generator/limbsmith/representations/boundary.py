"""Reads and writes elements as a host keeps them, whatever layout the kernel computes in."""

from __future__ import annotations

from collections.abc import Sequence

from ..description.host_bounds import digit_ranges
from ..description.model import Boundary, Bounds
from ..errors import LayoutOverflowError, UnsupportedError
from ..ir.contract import Argument, Role
from ..ir.graph import ProofError
from ..ir.node import Node, Store
from ..ir.reasons import Given
from .field import Element, Field
from .modular import ModularField
from .plan import Layout
from .unsaturated.field import UnsaturatedField
from .unsaturated.radix import Radix


def boundary_of(field: Field) -> Field | HostBoundary:
    """What loads and stores a kernel's elements: the field itself, unless a host has a say."""
    terms = field.description.boundary
    if terms is None or terms.inputs is None or terms.outputs is None:
        return field
    if not isinstance(field, ModularField):
        raise UnsupportedError("this representation cannot meet a host's bounds", key="host")
    return HostBoundary(field, terms, terms.inputs, terms.outputs)


class HostBoundary:
    """Stands in for the field's `argument`, `load`, `reduce` and `store`, under a host's bounds."""

    def __init__(
        self, field: ModularField, terms: Boundary, inputs: Bounds, outputs: Bounds
    ) -> None:
        self._field, self._graph = field, field.graph
        self._inputs, self._outputs = inputs, outputs
        self._layout = Layout(terms.limbs, terms.word)
        self._size = terms.word // 8
        self._digits = digit_ranges(terms.limbs, field.modulus, outputs.signed)
        self.rescale = terms.scale * pow(field.scale, -1, field.modulus) % field.modulus
        self.scale = terms.scale
        self._same_limbs = (
            isinstance(field, UnsaturatedField) and field.layout.offsets == self._layout.offsets
        )
        self._aim()

    def argument(self, name: str, role: Role, maximum: tuple[int, ...]) -> Argument:
        bounds, layout = self._inputs if role == "in" else self._outputs, self._layout
        weights = tuple(1 << offset for offset in layout.offsets)
        ranges = bounds.minimum, bounds.maximum, bounds.below
        return Argument(name, role, "element", layout.word, len(layout), weights, *ranges)

    def load(self, argument: int, maximum: tuple[int, ...]) -> Element:
        field, ranges = self._field, zip(self._inputs.minimum, self._inputs.maximum, strict=True)
        limbs = [
            self._graph.load(argument, at * self._size, self._size, high, low)
            for at, (low, high) in enumerate(ranges)
        ]
        element = (
            field.from_limbs(limbs)
            if self._same_limbs
            else self._spread(self._pack(limbs, argument))
        )
        return element if self.rescale == 1 else field.combine([(self.rescale, element)])

    def reduce(self, element: Element) -> Element:
        """`store` reduces as far as the host asks, and no further."""
        return element

    def store(self, argument: int, element: Element, maximum: tuple[int, ...]) -> list[Store]:
        """Signed limbs are the plain digits of a shifted value, shifted back one by one."""
        field, graph, origin = self._field, self._graph, self._digits.minimum
        if self.rescale != 1:
            element = field.combine([(pow(self.rescale, -1, field.modulus), element)])
        if any(origin):
            shift = sum(-low << at for low, at in zip(origin, self._layout.offsets, strict=True))
            element = field.combine([(1, element), (1, field.constant(shift * field.scale))])
        digits, whole = self._carried(element), None
        if not digits:
            digits = self._cut(value := self._value(element), self._layout)
            whole = value if self._outputs.below else None
        limbs = [
            graph.add(digit, graph.constant(low)) if low else digit
            for digit, low in zip(digits, origin, strict=True)
        ]
        for limb, low, high in zip(limbs, self._outputs.minimum, maximum, strict=True):
            if limb.low < low or limb.high > high:
                raise ProofError("an output exceeds the host's bounds")
        return [
            Store(argument, at * self._size, self._size, x, whole=whole)
            for at, x in enumerate(limbs)
        ]

    def _room(self) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """The bounds of the outputs' limbs before they are shifted back."""
        least, most = (
            tuple(bound - low for bound, low in zip(bounds, self._digits.minimum, strict=True))
            for bounds in (self._outputs.minimum, self._outputs.maximum)
        )
        return least, most

    def _aim(self) -> None:
        """Has the field's own reduction stop where the host's bounds are nearest."""
        field = self._field
        if isinstance(field, UnsaturatedField) and self._same_limbs:
            field.signed_operands = self._inputs.signed
            if not self._outputs.below:
                least, most = self._room()
                tighter = tuple(map(min, field.produced, most))
                # With no slack anywhere, no chain of carries is known to be the last.
                if any(x >> width for x, width in zip(tighter, field.layout.widths, strict=True)):
                    field.produced = tighter
                    field.least = least if max(least) < 0 else None
        else:
            field.stop_reducing_early()

    def _carried(self, element: Element) -> list[Node]:
        """The field's own limbs, if carries alone bring them within the host's bounds."""
        if not self._same_limbs or self._outputs.below:
            return []
        limbs = self._field.limbs(self._field.reduce(element))
        rows = zip(limbs, *self._room(), strict=True)
        return limbs if all(low <= x.low and x.high <= high for x, low, high in rows) else []

    def _value(self, element: Element) -> Node:
        """One congruent number whose digits are within the bounds."""
        field = self._field
        value = field.short_integer(element)
        limit = ((self._room()[1][-1] + 1) << self._layout.offsets[-1]) - 1
        if not self._outputs.below and limit >> field.bits:
            try:
                return field.fold_to(value, limit)
            except UnsupportedError:
                pass
        value = field.canonical(value)
        value.high = min(value.high, field.modulus - 1)  # `canonical` has noted why
        return value

    def _cut(self, value: Node, layout: Layout) -> list[Node]:
        """The top limb takes all that is left."""
        graph = self._graph
        with graph.step("cut into limbs"):
            *lower, top = (graph.shift(value, offset) for offset in layout.offsets)
            pairs = zip(lower, layout.widths, strict=False)
            return [*(graph.split(part, width)[0] for part, width in pairs), top]

    def _pack(self, limbs: Sequence[Node], argument: int) -> Node:
        """Loose limbs overlap their neighbours, so every other one is joined, and the two added."""
        graph, field = self._graph, self._field
        with graph.step("pack the host's limbs"):
            if self._inputs.signed:
                bias = Radix(self._layout, field.modulus).bias([-limb.low for limb in limbs])
                limbs = [graph.add(x, graph.constant(y)) for x, y in zip(limbs, bias, strict=True)]
            groups: list[list[tuple[int, Node]]] = []
            for offset, limb in zip(self._layout.offsets, limbs, strict=True):
                group = next((g for g in groups if g[-1][0] + g[-1][1].bits <= offset), None)
                if group is None:
                    groups.append([(offset, limb)])
                else:
                    group.append((offset, limb))
            value = graph.add(*map(graph.join, groups))
        below = self._inputs.below
        return graph.narrowed(value, value.low, below - 1, Given(argument)) if below else value

    def _spread(self, value: Node) -> Element:
        field = self._field
        if isinstance(field, UnsaturatedField):
            limbs = self._cut(value, field.layout)
            if limbs[-1].bits > field.word:
                raise LayoutOverflowError("the top limb of an input does not fit a word")
            return field.from_limbs(limbs)
        whole = field.takes_any_integer or value.high < field.modulus
        return field.from_integer(value if whole else field.canonical(value))
