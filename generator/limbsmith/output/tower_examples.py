"""A tower's known answers, from Python's integers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from random import Random

from ..description.model import Step, Tower
from ..description.ops import OPS
from ..description.steps import evaluate
from ..description.tower import coefficient_path, names_in
from ..ir.contract import Argument, Contract, Slot
from ..ir.towers.functions import Function, functions_of
from ..maths.towers import Element, Fields

Words = tuple[int, ...]


def coefficients(argument: Argument, lanes: int) -> Iterator[tuple[int, Slot]]:
    """The index of each one's first word, and its limbs from there on."""
    lanes = lanes if argument.type == "element" else 1
    for slot in argument.slots:
        own = slot._replace(start=0, step=slot.step * lanes)
        yield from ((slot.start * lanes + lane, own) for lane in range(lanes))


def as_argument(argument: Argument, slot: Slot) -> Argument:
    """One coefficient alone. The words between its limbs weigh nothing."""
    weights = dict(zip(slot.indices, slot.weights, strict=True))
    spread = tuple(weights.get(at, 0) for at in range(slot.indices[-1] + 1))
    return replace(argument, weights=spread, minimum=(0,) * len(spread), below=slot.below)


def tower_example(
    tower: Tower, contract: Contract
) -> tuple[dict[int, Words], dict[int, Element], int]:
    """By the places of the arguments: the inputs' words, and the outputs' coefficients as they are
    kept. Then the status."""
    function, fields, prime = functions_of(tower)[contract.op], tower.fields, tower.fields.prime
    inputs, values, outputs = dict[int, Words](), {}, {}
    for place, argument in enumerate(contract.arguments):
        if argument.type == "uint32":
            inputs[place] = (1,)
        if not argument.slots:
            continue
        operand = function.operands[place if argument.operand is None else argument.operand]
        scale = contract.scale if argument.type == "element" else 1
        if argument.role == "out":
            outputs[place] = operand, pow(scale, -1, prime)
            continue
        chance, words, numbers = Random(operand.name), [0] * argument.words, []
        for start, slot in [*coefficients(argument, contract.lanes)][
            : fields.degree(operand.level)
        ]:
            numbers.append(left := chance.randrange(min(prime, slot.high + 1)))
            for at, weight, most in reversed(
                [*zip(slot.indices, slot.weights, slot.maximum, strict=True)]
            ):
                words[start + at] = min(left // weight, most)
                left -= words[start + at] * weight
        inputs[place], values[operand.name] = (*words,), tuple(x * scale % prime for x in numbers)
    results = _results(tower, function, values)
    kept = {
        place: tuple(x * unscale % prime for x in fields.embedded(results[each.name], each.level))
        for place, (each, unscale) in outputs.items()
    }
    return inputs, kept, int(function.op == "is_zero" and not any(values["a"]))


def _results(tower: Tower, function: Function, inputs: dict[str, Element]) -> dict[str, Element]:
    arithmetic = _Arithmetic(tower.fields)
    if function.op in ("inv", "frobenius"):
        return {"r": getattr(arithmetic, function.op)(inputs["a"])}
    levels = enumerate(tower.levels, 1)
    values = {each.variable: tower.fields.variable(level) for level, each in levels} | inputs
    for step in function.formula.steps if function.formula else OPS[function.op].steps:
        named = {x: arithmetic.coefficient(values, x) for x in names_in(step.value)}
        values[step.target] = evaluate([step], named, arithmetic)[step.target]
    return values


class _Arithmetic:
    def __init__(self, fields: Fields) -> None:
        self._fields = fields

    def coefficient(self, values: dict[str, Element], name: str) -> Element:
        whole, indices = coefficient_path(name)
        value = values[whole]
        for index in indices:
            size = self._fields.degree(self._fields.level_of(value) - 1)
            value = value[index * size : (index + 1) * size]
        return value

    def begin(self, step: Step) -> None:
        pass

    def constant(self, value: int) -> Element:
        return (value % self._fields.prime,)

    def _alike(self, *values: Element) -> list[Element]:
        level = max(map(self._fields.level_of, values))
        return [self._fields.embedded(value, level) for value in values]

    def combine(self, terms: Sequence[tuple[int, Element]]) -> Element:
        total = self.constant(0)
        for weight, value in terms:
            total, value = self._alike(total, value)
            total = self._fields.add(total, value, weight)
        return total

    def multiply(self, left: Element, right: Element) -> Element:
        return self._fields.multiply(*self._alike(left, right))

    def square(self, base: Element) -> Element:
        return self.multiply(base, base)

    def divide(self, dividend: Element, divisor: int) -> Element:
        return self.combine([(pow(divisor, -1, self._fields.prime), dividend)])

    def frobenius(self, a: Element) -> Element:
        images = self._fields.frobenius(self._fields.level_of(a))
        return self.combine([*zip(a, images, strict=True)])

    def inv(self, a: Element) -> Element:
        """The product of all its conjugates is in the prime field."""
        conjugates = [self.frobenius(a)]
        while len(conjugates) < len(a) - 1:
            conjugates.append(self.frobenius(conjugates[-1]))
        others = reduce(self.multiply, conjugates)
        return self.divide(others, self.multiply(a, others)[0] or 1)
