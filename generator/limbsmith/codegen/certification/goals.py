"""States what a kernel's numbers come to: their residues, their bounds and what it returns."""

from __future__ import annotations

from collections.abc import Iterator

from ...ir.meanings import Meaning, Meanings, Number
from ...ir.node import Op, Program, Store
from ...ir.vectors import scalars
from .numbers import Numbers
from .sheet import Name, Operand


class _Residues:
    def __init__(self, numbers: Numbers, meanings: Meanings) -> None:
        self._numbers, self._modulus = numbers, meanings.characteristic
        self._names: dict[Number, Name] = {}

    def state_number(self, number: Number) -> None:
        numbers, sheet = self._numbers, self._numbers.sheet
        if number.operand is None and all(numbers.is_in_code(x) for _, x in number.limbs):
            terms = numbers.terms([(k, [x]) for k, x in number.limbs], number.element)
            self._names[number] = sheet.sum(terms)
        elif (
            number.operand is None
        ):  # it cancels wherever it is used, so any congruent value serves
            products = self._products(number.scale, number.meaning)
            self._names[number] = sheet.sum((1, factors) for factors in products)
        self.state(self._name(number), number.scale, number.meaning)

    def state(self, value: Name, scale: int, meaning: Meaning) -> None:
        self._numbers.sheet.state("residue", value, *self._products(scale, meaning))

    def _products(self, scale: int, meaning: Meaning) -> Iterator[list[Operand]]:
        for factors, weight in meaning.items():
            if scale != 1:
                weight = weight * pow(scale, -1, self._modulus) % self._modulus
            yield [weight, *(x for factor in factors for x in (factor.scale, self._name(factor)))]

    def _name(self, number: Number) -> Name:
        return self._names.get(number) or Name(0, 0, f"${number.operand}")


def state_goals(numbers: Numbers, program: Program) -> None:
    assert program.meanings
    sheet, result = numbers.sheet, program.result
    residues = _Residues(numbers, program.meanings)
    state_bounds(numbers, program)
    for number in program.meanings.needed():
        residues.state_number(number)
    if result and result.op is Op.SHIFT:
        bit, bits = sheet.low(numbers.value(result), 1), result.data[0]
        sheet.state("unreduced", bit, bits, sheet.low(numbers.value(result.operands[0]), bits))
    elif result:
        assert numbers.tested is not None
        value = numbers.named(result.operands[-1].operands[0])
        unit, modulus = program.meanings.tested_unit, program.meanings.characteristic
        residues.state(value, pow(unit, -1, modulus), program.meanings.tested)
        sheet.state("zero", value, unit, numbers.tested)


def state_bounds(numbers: Numbers, program: Program) -> None:
    """Of the outputs, where their words' masks do not say enough."""
    for store in program.stores:
        for element in program.elements(store.argument):
            _state_limbs(numbers, store, element)
    for argument, whole in {x.argument: x.whole for x in program.stores if x.whole}.items():
        place = program.contract.arguments[argument].operand
        operand = numbers.operand(argument if place is None else place)
        numbers.sheet.equal(operand, numbers.value(whole))


def _state_limbs(numbers: Numbers, store: Store, element: int) -> None:
    sheet, argument = numbers.sheet, numbers.program.contract.arguments[store.argument]
    size = argument.word // 8
    if argument.type == "bytes":
        return
    for at, node in enumerate(scalars([store.value])):
        value, top = numbers.value(node, element), store.size // size - 1
        offset = store.offset + (at + top) * size
        most = argument.maximum[offset // size]
        is_moved = node.op in (Op.LOW, Op.SHIFT, Op.JOIN, Op.CALL)
        if node.signed and top:
            limb = sheet.signed(numbers.stored(store.argument, offset, size), argument.word)
            sheet.equal(limb, sheet.shift(value, top * argument.word), period=1 << argument.word)
        elif is_moved and not node.signed and most < (1 << node.bits) - 1 >> top * argument.word:
            word = sheet.words_of(numbers.named(node), top) if top else value
            sheet.equal(numbers.stored(store.argument, offset, size, element), word)
