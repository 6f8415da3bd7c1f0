"""Runs a circuit on a scalar back end. Each level's product is a procedure over the one below."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import cache, partial
from itertools import count
from math import prod
from typing import NamedTuple

from ...codegen.backend import KernelLeaf
from ...ir.contract import Slot
from ...ir.procedures import writing as do
from ...ir.procedures.statements import Callee
from ...ir.procedures.values import Place, Shape
from ...ir.towers.circuit import (
    Atom,
    Block,
    Circuit,
    Form,
    Input,
    Inverse,
    Product,
    Reduced,
    growth,
)
from ...ir.towers.methods import Methods
from ...representations.towers.arrays import whole_number
from ...representations.towers.words import (
    Source,
    Wanted,
    Words,
    needs_reduction,
    trace_conversion,
    trace_op,
    trace_step,
)
from .workshop import Workshop, call, words_from

# So many products of words fit one kernel, in which terms cancel and nothing goes through a call.
_FUSED_PRODUCTS = 200
_ROUNDING = 4  # bits. Reductions whose bounds differ by less share a kernel.


class Home(NamedTuple):
    array: Place
    slot: Slot

    @property
    def place(self) -> Place:
        return words_from(self.array, self.slot.start)


class _Multiplier(NamedTuple):
    callee: Callee
    slots: Sequence[Slot]  # of its result


class InWords:
    def __init__(self, shop: Workshop, methods: Methods) -> None:
        self.shop, self.methods = shop, methods
        self.words = Words(shop.scope.description, shop.backend.word, methods.divisor)
        self.word, self.scale = self.words.word, self.words.scale
        self.invert: Callable[[Place, Place], None] | None = None  # in the prime field
        self.room = cache(self._room)
        self._reductions: dict[int | Fraction, list[KernelLeaf]] = {}  # by their weight

    def slots(self, level: int) -> list[Slot]:
        """Of an element's coefficients."""
        starts = range(0, self.methods.fields.degree(level) * self.words.size, self.words.size)
        return [self.words.element._replace(start=start) for start in starts]

    def array(self, name: str, words: int) -> Place:
        return do.buffer(name, Shape(self.word // 8, (words,)))

    def can_fuse(self, circuit: Circuit) -> bool:
        work = len(circuit.products) + circuit.reductions
        is_plain = not any(isinstance(x, Inverse) for x in circuit.atoms)
        is_short = len(circuit.atoms) * self.words.size <= _FUSED_PRODUCTS
        return is_plain and is_short and work * self.words.size**2 <= _FUSED_PRODUCTS

    def run_fused(
        self, circuit: Circuit, outputs: Sequence[Place], inputs: Sequence[Place]
    ) -> None:
        """Its products are all in the prime field."""
        run = _Run(self, circuit, inputs, self.words.element)
        wanted = [Wanted(f"r{at}", block, 1) for at, block in enumerate(circuit.outputs)]
        kernel, sources = run.kernel("whole", wanted, in_place=True)
        call(kernel, *outputs, *sources)

    def run(self, circuit: Circuit, outputs: Sequence[Place], inputs: Sequence[Place]) -> None:
        """It writes no output until it has read every input."""
        run, size = _Run(self, circuit, inputs, self.words.element), self.words.size
        run.run_all()
        forms = [form for block in circuit.outputs for form in block]
        pairs = zip(outputs, circuit.outputs, strict=True)
        run.reduce(forms, [words_from(x, at, size) for x, y in pairs for at in range(len(y))])

    def op(self, op: str) -> KernelLeaf:
        """`from_bytes`, `to_bytes` or `is_zero`, of one coefficient."""
        return self.shop.once(op, lambda: self.shop.kernel(op, trace_op(self.words, op)))

    def convert(self, target: Home, source: Home, factor: int | Fraction) -> None:
        old, new = ((8 * x.array.shape.unit, x.slot._replace(start=0)) for x in (source, target))
        kernel = self.shop.once(
            (old, new, factor),
            lambda: self.shop.kernel("convert", trace_conversion(self.words, old, new, factor)),
        )
        call(kernel, target.place, source.place)

    def _room(self, level: int, is_square: bool) -> int:
        """The multiple of the modulus that a product's operands may reach.

        It leaves the levels below no sum to reduce if it can, and is no more than those above need.
        """
        methods, words = self.methods, self.words
        above = range(level + 1, methods.fields.top + 1)
        needed = 2 * prod(max(map(_growth, methods.product(x, False).products)) for x in above)
        if not level:
            return min(needed, words.radix // words.modulus)
        inner = methods.product(level, is_square).products
        return max(1, min(needed, *(self.room(x.level, x.is_square) // _growth(x) for x in inner)))

    def multiplier(self, level: int, is_square: bool) -> _Multiplier:
        make = partial(self._multiplier, level, is_square)
        return self.shop.once(("multiplier", level, is_square), make)

    def _multiplier(self, level: int, is_square: bool) -> _Multiplier:
        circuit = self.methods.product(level, is_square) if level else _base_product(is_square)
        operand = self.words.narrow(self.room(level, is_square))
        (block,), size = circuit.outputs, self.words.size
        tower = self.shop.scope.description.tower
        assert tower
        name = tower.levels[level - 1].name if level else "wide"
        label = f"{name}_{'square' if is_square else 'product'}"
        wanted = Wanted("r", block, factor=self.methods.unit(level, is_square))
        made = self.shop.local(label + "_by_rule", f"r = the unreduced {label.replace('_', ' ')}")
        with do.writing(made):
            shape = Shape(self.word // 8, (len(block) * size,))
            run = _Run(
                self, circuit, [do.pointer(x, shape) for x in "ab"[: 2 - is_square]], operand
            )
            is_small = level == 1 and len(circuit.products) * size**2 <= _FUSED_PRODUCTS
            if level and not is_small:
                run.run_all()
            kernel, sources = run.kernel(label, [wanted])
            result = kernel.contract.arguments[0]
            call(kernel, do.pointer("r", Shape(self.word // 8, (result.words,))), *sources)
        made.parameters.insert(0, made.parameters.pop())
        return _Multiplier(made if made.buffers else kernel, result.slots)

    def reduction(self, slot: Slot, weight: int | Fraction) -> KernelLeaf:
        """Of one wide number, times the weight."""
        word, count = self.word, len(slot.weights)
        for kernel in self._reductions.setdefault(weight, []):
            (own,) = kernel.contract.arguments[1].slots
            is_alike = len(own.weights) == count and (own.low < 0 or slot.low >= 0)
            is_within = own.low <= slot.low and slot.high <= own.high
            if is_alike and is_within:
                return kernel
        is_signed, bits = slot.low < 0, max(slot.high.bit_length(), (~slot.low).bit_length())
        bits = min(bits + -bits % _ROUNDING, count * word - is_signed)
        rounded = whole_number(word, -(1 << bits) * is_signed, (1 << bits) - 1, count)
        atom = Atom()
        atom.is_wide = True
        program = trace_step(
            self.words, [Source("a", word, {atom: rounded})], [Wanted("r", [{atom: weight}], 1)]
        )
        self._reductions[weight].append(kernel := self.shop.kernel("reduce", program))
        return kernel


def _growth(product: Product) -> int:
    return max(1, *map(growth, (*product.left, *product.right)))


def _base_product(is_square: bool) -> Circuit:
    inputs = [[Input(side, 0)] for side in range(2 - is_square)]
    product = Product(0, [{inputs[0][0]: 1}], [{inputs[-1][0]: 1}], None, 0)
    return Circuit(inputs, [[{product.parts[0]: 1}]])


class _Run:
    """Of one circuit, in the procedure that is open."""

    def __init__(
        self, owner: InWords, circuit: Circuit, inputs: Sequence[Place], slot: Slot
    ) -> None:
        self._owner, self._circuit, self._size = owner, circuit, owner.words.size
        self._homes: dict[Atom, Home] = {
            atom: Home(place, slot._replace(start=atom.index * self._size))
            for place, atoms in zip(inputs, circuit.inputs, strict=True)
            for atom in atoms
        }

    def run_all(self) -> None:
        owner, circuit = self._owner, self._circuit
        for depth in range(1, circuit.depth + 1):
            self._multiply([x for x in circuit.products if x.depth == depth])
            due = [
                x for x in circuit.atoms if x.depth == depth and isinstance(x, Reduced | Inverse)
            ]
            if due:
                array, element = owner.array("reduced", len(due) * self._size), owner.words.element
                homes = (Home(array, element._replace(start=x)) for x in count(0, self._size))
                self._homes |= zip(due, homes, strict=False)
            reduced = [x for x in due if isinstance(x, Reduced)]
            self.reduce([x.form for x in reduced], [self._homes[x].place for x in reduced])
            for atom in (x for x in due if isinstance(x, Inverse)):
                assert owner.invert
                (source,) = atom.form
                owner.invert(self._homes[atom].place, self._homes[source].place)

    def kernel(
        self, label: str, wanted: Sequence[Wanted], *, in_place: bool = False
    ) -> tuple[KernelLeaf, list[Place]]:
        """With the arrays that it reads."""
        arrays: dict[Place, dict[Atom, Slot]] = {}
        pending = [x for each in wanted for form in each.forms for x in form]
        for atom in pending:
            if home := self._homes.get(atom):
                arrays.setdefault(home.array, {})[atom] = home.slot
            else:
                pending += [x for form in atom.forms for x in form]
        places = sorted(arrays, key=lambda x: (x.buffer.kind != "parameter", x.buffer.name))
        sources = [
            Source(f"a{at}" if places[1:] else "a", self._owner.word, _in_order(arrays[place]))
            for at, place in enumerate(places)
        ]
        program = trace_step(self._owner.words, sources, wanted, in_place=in_place)
        return self._owner.shop.kernel(label, program), places

    def _sums(self, label: str, wanted: Wanted) -> list[Home]:
        if not wanted.forms:
            return []
        kernel, sources = self.kernel(label, [wanted])
        result = kernel.contract.arguments[0]
        call(kernel, array := self._owner.array(label, result.words), *sources)
        return [Home(array, slot) for slot in result.slots]

    def _multiply(self, products: Sequence[Product]) -> None:
        owner, found = self._owner, dict[tuple[Product, int], Place]()
        for side in (0, 1):
            by_room: dict[int, list[tuple[Product, Block]]] = {}
            for each in (x for x in products if not (side and x.is_square)):
                block, room = (each.left, each.right)[side], owner.room(each.level, each.is_square)
                if place := self._as_it_lies(block, room):
                    found[each, side] = place
                else:
                    by_room.setdefault(room, []).append((each, block))
            for room, blocks in by_room.items():
                forms = [form for _, block in blocks for form in block]
                homes = self._sums("operands", Wanted("r", forms, room))
                for each, block in blocks:
                    found[each, side], homes = homes[0].place, homes[len(block) :]
        multipliers = [owner.multiplier(x.level, x.is_square) for x in products]
        sizes = [max(x.indices[-1] for x in each.slots) + 1 for each in multipliers]
        array, start = owner.array("products", sum(sizes)) if products else None, 0
        for each, (callee, slots), size in zip(products, multipliers, sizes, strict=True):
            assert array
            operands = (found[each, side] for side in range(2 - each.is_square))
            length = len(each.parts) * self._size
            do.call(callee, array.run(start, size), *(x.shaped(length) for x in operands))
            for part, slot in zip(each.parts, slots, strict=True):
                self._homes[part] = Home(array, slot._replace(start=start + slot.start))
            start += size

    def _as_it_lies(self, block: Block, room: int) -> Place | None:
        """If its coefficients are already in order somewhere, and small enough."""
        homes = [self._lone(form) for form in block]
        for at, home in enumerate(homes):
            if not (home and homes[0]) or home.slot.high >= room * self._owner.words.modulus:
                return None
            if home.place != words_from(homes[0].array, homes[0].slot.start + at * self._size):
                return None
        return homes[0].place if homes[0] else None

    def _lone(self, form: Form) -> Home | None:
        return self._homes.get(next(iter(form))) if [*form.values()] == [1] else None

    def reduce(self, forms: Sequence[Form], targets: Sequence[Place]) -> None:
        owner, divisor = self._owner, self._owner.words.divisor
        wide = {at: x for at, x in enumerate(forms) if needs_reduction(x)}
        narrow = {at: x for at, x in enumerate(forms) if at not in wide}
        weights = {weight for form in wide.values() for weight in form.values()}
        if len(weights) == 1 and all(len(x) == 1 and next(iter(x)).is_wide for x in wide.values()):
            homes, (weight,) = [self._homes[atom] for x in wide.values() for atom in x], weights
        else:
            homes = self._sums("sums", Wanted("r", [*wide.values()], factor=divisor))
            weight = Fraction(1, divisor)
        copies = self._sums("narrow_sums", Wanted("r", [*narrow.values()], 1))
        # The widest goes first, so that its kernel serves the rest.
        for home in sorted(homes, key=lambda x: x.slot.low - x.slot.high):
            owner.reduction(home.slot, weight)
        for at, home in zip(wide, homes, strict=True):
            call(owner.reduction(home.slot, weight), targets[at], home.place)
        for at, home in zip(narrow, copies, strict=True):
            do.copy(targets[at].shaped(self._size), home.place.shaped(self._size))


def _in_order(slots: Mapping[Atom, Slot]) -> dict[Atom, Slot]:
    return dict(sorted(slots.items(), key=lambda x: x[1].start))
