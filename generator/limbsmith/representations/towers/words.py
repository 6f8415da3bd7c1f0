"""A tower's coefficients in full words, each below the modulus and in Montgomery's form."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from ...description.model import Description
from ...ir.contract import Argument, Slot
from ...ir.decomposition.context import SCHOOLBOOK
from ...ir.graph import ProofError
from ...ir.meanings import Meaning, Meanings
from ...ir.node import Node, Program, Store
from ...ir.sharing import with_shared_sums
from ...ir.towers.circuit import ONE, Atom, Form, Part, Reduced, Sum, is_wide, whole_terms
from ..field import ByteString, Element
from ..multiword.base import limb_bounds
from ..multiword.montgomery import MontgomeryField
from ..multiword.plan import MultiwordPlan
from ..plan import Layout, Method
from ..tracing import trace
from .arrays import STEP, array, contract_of, whole_number

_SMALL_FACTOR = 1 << 24


@dataclass(frozen=True, eq=False)
class Words:
    """x is kept as x R / `divisor`. A rule's divisions then cost nothing.

    The product of two is x y R^2 / divisor^2, and Montgomery's reduction must be given `divisor`
    times that. A rule that has not divided gives just such a multiple.
    """

    description: Description
    word: int
    divisor: int

    @property
    def modulus(self) -> int:
        return self.description.modulus

    @property
    def size(self) -> int:
        return -(-self.description.bits // self.word)

    @property
    def radix(self) -> int:
        return 1 << self.size * self.word

    @property
    def scale(self) -> Fraction:
        return Fraction(self.radix, self.divisor)

    @cached_property
    def element(self) -> Slot:
        return self.narrow(1)

    def narrow(self, multiple: int) -> Slot:
        return whole_number(self.word, 0, multiple * self.modulus - 1, self.size)

    def is_whole(self, word: int, slot: Slot) -> bool:
        """Whether it is a number in this machine's own full words, one after another."""
        weights = tuple(1 << word * at for at in range(len(slot.weights)))
        return (word, slot.step, slot.weights) == (self.word, 1, weights)

    def residue(self, value: int | Fraction) -> int:
        return value.numerator * pow(value.denominator, -1, self.modulus) % self.modulus


class Source(NamedTuple):
    """An argument that is read."""

    name: str
    word: int
    slots: Mapping[Atom, Slot]


class Wanted(NamedTuple):
    """An argument that is written, with its numbers end to end."""

    name: str
    forms: Sequence[Form]
    multiple: int = 0  # of the modulus, which each is below. With 0 they are left wide,
    factor: int = 1  # and times this.


class _Coefficient(MontgomeryField):
    def __init__(self, words: Words) -> None:
        layout = Layout.of_width(words.description.bits, words.word, words.word)
        method = Method(SCHOOLBOOK, "words")
        plan = MultiwordPlan("Montgomery", layout, "sums", method, method, reduction="montgomery")
        super().__init__(words.description, plan)
        self._words, self.limit = words, self.modulus
        self.accepted = self.produced = self.carried = limb_bounds(layout, self.limit - 1)

    def times(self, value: Node, factor: int) -> Node:
        """Congruent to it. The factor is a residue."""
        graph = self.graph
        if factor < _SMALL_FACTOR:
            return graph.scale(value, factor)
        constant = graph.constant(factor * self._words.radix % self.modulus)
        return self.reduce_products(self.product(value, constant))

    def product(self, left: Node, right: Node) -> Node:
        with self.graph.product(), self.graph.step("the product"):
            return self.ring.product(self.context(square=left is right), left, right)


class _Converting(_Coefficient):
    """For the ops on bytes, whose contracts state the tower's own scale."""

    def __init__(self, words: Words) -> None:
        super().__init__(words)
        self._reducing, self.scale = self.scale, words.residue(1 / words.scale)

    def reduce_products(self, value: Node) -> Node:
        own, self.scale = self.scale, self._reducing
        result, self.scale = super().reduce_products(value), own
        return result

    def from_number(self, value: Node) -> Element:
        return self.from_integer(self.times(value, self._words.residue(self._words.scale)))

    def store_bytes(self, string: ByteString, element: Element) -> list[Store]:
        scaled = self.graph.scale(self.integer(element), self._words.divisor)
        return super(MontgomeryField, self).store_bytes(string, [{}, {scaled: 1}])


def trace_op(words: Words, op: str) -> Program:
    """`from_bytes`, `to_bytes` or `is_zero`, of one coefficient."""
    return trace(_Converting(words), op)


def trace_step(
    words: Words, sources: Sequence[Source], wanted: Sequence[Wanted], *, in_place: bool = False
) -> Program:
    """Whatever no source holds is computed, and so may be a product or a reduction too."""
    tracer = _Tracer(words, sources, len(wanted))
    arguments, stores = [], []
    for at, each in enumerate(wanted):
        values = tracer.results(each)
        if each.multiple:
            slots = [words.narrow(each.multiple)] * len(values)
        else:
            slots = [whole_number(words.word, x.low, x.high, 2 * words.size) for x in values]
        stride = max(len(slot.weights) for slot in slots)
        slots = [slot._replace(start=index * stride) for index, slot in enumerate(slots)]
        arguments.append(array(each.name, "out", words.word, slots))
        stores += [x for pair in zip(values, slots, strict=True) for x in tracer.store(at, *pair)]
    return tracer.program(arguments, stores, in_place=in_place)


def trace_conversion(
    words: Words, source: tuple[int, Slot], target: tuple[int, Slot], factor: int | Fraction
) -> Program:
    """One number times a constant, between any layouts. Each has the bits of its words."""
    atom, (word, slot) = Atom(), target
    tracer = _Tracer(words, [Source("a", source[0], {atom: source[1]})], 1)
    (value, meaning), field = tracer.value(atom), tracer.field
    offsets, multiple = slot.offsets, words.residue(factor)
    widths, shift = [*(y - x for x, y in pairwise(offsets)), word], multiple.bit_length() - 1
    is_whole = words.is_whole(word, slot)
    fits = not slot.below and value.high * multiple >> offsets[-1] <= slot.maximum[-1]
    # A small power of two only moves the places at which the limbs are cut.
    if is_whole or not fits or multiple != 1 << shift or shift >= widths[0]:
        value, shift = field.times(value, multiple), 0
        if slot.below or value.high > slot.maximum[-1] << offsets[-1]:
            value = field.within(value, words.modulus)
    tracer.meanings.operand(1, tracer.meanings.combine([(multiple, meaning)]))
    if is_whole:
        stores = [Store(0, 0, len(offsets) * word // 8, value)]
    else:
        first, *others = field.cut_into(Layout((widths[0] - shift, *widths[1:]), word), value)
        first = field.graph.scale(first, 1 << shift) if shift else first
        limbs = zip(slot.indices, (first, *others), strict=True)
        whole = value if slot.below else None
        stores = [Store(0, at * word // 8, word // 8, x, whole=whole) for at, x in limbs]
    return tracer.program([replace(array("r", "out", word, [slot]), below=slot.below)], stores)


class _Tracer:
    """A number's meaning is in terms of what the inputs hold, whatever that stands for."""

    def __init__(self, words: Words, sources: Sequence[Source], first: int) -> None:
        self._words, self.field = words, _Coefficient(words)
        self._graph, self.meanings = self.field.graph, Meanings(words.modulus)
        self._arguments = [array(x.name, "in", x.word, [*x.slots.values()]) for x in sources]
        self._values: dict[Atom, tuple[Node, Meaning]] = {
            atom: (self._load(at, source.word, slot), self.meanings.operand(1))
            for at, source in enumerate(sources, first)
            for atom, slot in source.slots.items()
        }

    def program(
        self, outputs: Sequence[Argument], stores: Sequence[Store], *, in_place: bool = False
    ) -> Program:
        arguments = [*outputs, *self._arguments]
        contract = contract_of(STEP, arguments, self.meanings, in_place=in_place)
        program = Program(contract, tuple(stores), meanings=self.meanings, has_whole_numbers=True)
        return replace(program, modulus=self._words.modulus)

    def _load(self, argument: int, word: int, slot: Slot) -> Node:
        graph, size, count = self._graph, word // 8, len(slot.weights)
        is_packed = self._words.is_whole(word, slot)
        if is_packed and slot.minimum[-1] >= 0:
            return graph.load(argument, slot.start * size, count * size, slot.high)
        if is_packed:
            lower = graph.load(
                argument, slot.start * size, (count - 1) * size, slot.weights[-1] - 1
            )
            top = graph.load(
                argument, slot.indices[-1] * size, size, slot.maximum[-1], slot.minimum[-1]
            )
            return graph.add(lower, graph.scale(top, slot.weights[-1]))
        # Loose limbs overlap their neighbours, so every other one is joined, and the two added.
        groups: list[list[tuple[int, Node]]] = []
        for at, weight, most in zip(slot.indices, slot.weights, slot.maximum, strict=True):
            piece = weight.bit_length() - 1, graph.load(argument, at * size, size, most)
            group = next((x for x in groups if x[-1][0] + x[-1][1].bits <= piece[0]), None)
            if group is None:
                groups.append(group := [])
            group.append(piece)
        with graph.step("pack the limbs"):
            return graph.add(*map(graph.join, groups))

    def store(self, argument: int, value: Node, slot: Slot) -> list[Store]:
        size = self._words.word // 8
        if not slot.low <= value.low <= value.high <= slot.high:
            raise ProofError("an output exceeds its stated bounds")
        return [Store(argument, slot.start * size, len(slot.weights) * size, value)]

    def results(self, wanted: Wanted) -> list[Node]:
        if wanted.multiple:
            found = self._narrow(wanted.forms, wanted.multiple)
        else:
            found = self._sums([self._wide_terms(x, wanted.factor) for x in wanted.forms])
        for _, meaning in found:
            self.meanings.operand(1, meaning)
        return [value for value, _ in found]

    def value(self, atom: Atom) -> tuple[Node, Meaning]:
        if atom not in self._values:
            self._values[atom] = self._computed(atom)
        return self._values[atom]

    def _computed(self, atom: Atom) -> tuple[Node, Meaning]:
        meanings = self.meanings
        if isinstance(atom, Reduced):
            ((value, meaning),) = self._narrow([atom.form], 1)
            return value, meanings.name(meaning, ((1, value),), 1)
        if isinstance(atom, Sum):
            return self._sums([[*whole_terms(atom.form)]])[0]
        assert isinstance(atom, Part) and not atom.product.level
        room, factors = self._words.radix // self._words.modulus, []
        for form in (*atom.product.left, *atom.product.right)[: 2 - atom.product.is_square]:
            ((value, meaning),) = self._narrow([form], room)
            value = self._graph.as_operand(value)
            is_constant = not form.keys() - {ONE}
            factors.append(
                (value, meaning if is_constant else meanings.name(meaning, ((1, value),), 1))
            )
        (left, x), (right, y) = factors[0], factors[-1]
        return self.field.product(left, right), meanings.multiply(x, y)

    def _wide_terms(self, form: Form, factor: int) -> list[tuple[int, Atom]]:
        """A narrow value joins the products times R, which takes no instruction."""
        words, terms = self._words, []
        for atom, weight in form.items():
            unit = factor if atom.is_wide else factor * words.scale
            unit *= words.scale if atom is ONE else 1
            whole = words.residue(weight * unit) if atom is ONE else weight * unit
            assert whole.denominator == 1
            terms.append((int(whole), atom))
        return terms

    def _narrow(self, forms: Sequence[Form], multiple: int) -> list[tuple[Node, Meaning]]:
        words, rows, found = self._words, [], []
        are_wide = [needs_reduction(form) for form in forms]
        for form, wide in zip(forms, are_wide, strict=True):
            plain = {x: words.residue(k * words.scale) if x is ONE else k for x, k in form.items()}
            rows.append(self._wide_terms(form, words.divisor) if wide else [*whole_terms(plain)])
        limit = multiple * words.modulus
        for (value, meaning), wide in zip(self._sums(rows), are_wide, strict=True):
            if wide:
                value = self.field.reduce_products(value)
                meaning = self.meanings.combine([(self.field.scale, meaning)])
            bias = -(min(value.low, 0) // words.modulus) * words.modulus
            if value.high + bias < limit:
                value = self._graph.add(value, self._graph.constant(bias))
            found.append((self.field.within(value, limit), meaning))
        return found

    def _sums(self, rows: Sequence[Sequence[tuple[int, Atom]]]) -> list[tuple[Node, Meaning]]:
        atoms = {x: at for at, x in enumerate(dict.fromkeys(x for row in rows for _, x in row))}
        one = self._graph.constant(1), self.meanings.constant(1)
        values = [one if atom is ONE else self.value(atom) for atom in atoms]
        numbered = tuple(tuple((weight, atoms[x]) for weight, x in row) for row in rows)
        shared, left = with_shared_sums(numbered, len(atoms))
        for row in (*shared, *left):
            linear = self.field.ring.combine((weight, {values[at][0]: 1}) for weight, at in row)
            meaning = self.meanings.combine([(weight, values[at][1]) for weight, at in row])
            values.append((self.field.ring.node(linear), meaning))
        return values[len(atoms) + len(shared) :]


def needs_reduction(form: Form) -> bool:
    """Only Montgomery's reduction divides."""
    return is_wide(form) or any(k.denominator > 1 for x, k in form.items() if x is not ONE)
