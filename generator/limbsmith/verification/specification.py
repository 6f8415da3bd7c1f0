"""What each op has to compute, for one lane of one call."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from .contracts import Argument, Contract, Formula
from .execution.calling import Arrays, Outcome
from .findings import Unproved
from .formulas import Expression, parse
from .rings import BinaryRing, Ring
from .words.node import Word, signed

RETURNING = ("is_zero", "from_bytes")
CHOOSING = ("select", "cswap")

_FORMULAS = {
    op: Formula(tuple(inputs), tuple(outputs), steps)
    for op, (outputs, inputs, steps) in {
        "mul": ("r", "ab", "r = a * b"),
        "sqr": ("r", "a", "r = a^2"),
        "add": ("r", "ab", "r = a + b"),
        "sub": ("r", "ab", "r = a - b"),
        "neg": ("r", "a", "r = -a"),
        "mul2": ("rs", "abc", "r = a * b\ns = a * c"),
        "muladd": ("r", "abcd", "r = a * b + c * d"),
        "mul_small": ("r", "ak", "r = a * k"),
        "carry": ("r", "a", "r = a"),
        "from_bytes": ("r", "a", "r = a"),
        "to_bytes": ("r", "a", "r = a"),
        "is_zero": ("", "a", ""),
        # These two give the outputs for a bit that is set.
        "select": ("r", "abk", "r = b"),
        "cswap": ("rs", "abk", "r = b\ns = a"),
    }.items()
}


class Limb(NamedTuple):
    word: Word  # raw bits
    width: int
    weight: int
    low: int
    high: int
    name: str

    def value(self, values: Mapping[Word, int]) -> int:
        return signed(values[self.word], self.width) if self.low < 0 else values[self.word]


@dataclass(frozen=True)
class Number:
    """An operand. Its value is the sum of its limbs by their weights."""

    name: str
    limbs: tuple[Limb, ...]
    below: int | None = None
    least: int | None = None

    def value(self, ring: Ring, values: Mapping[Word, int]) -> int:
        weights = (limb.weight for limb in self.limbs)
        return ring.value((limb.value(values) for limb in self.limbs), weights)


@dataclass(frozen=True)
class Claim:
    op: str
    ring: Ring
    inputs: tuple[Number, ...]
    outputs: tuple[Number, ...]
    expected: list[Expression]  # for each output
    result: Word | None

    def restricted(self, index: int, *, least: int | None, below: int | None) -> list[Number]:
        """The inputs, with one of them held to a part of its range."""
        inputs = list(self.inputs)
        limits = [limit for limit in (below, inputs[index].below) if limit is not None]
        inputs[index] = replace(inputs[index], least=least, below=min(limits, default=None))
        return inputs


def claims(contract: Contract, outcome: Outcome) -> list[Claim]:
    ring = (BinaryRing if contract.kind == "binary" else Ring)(contract.modulus)
    formula = contract.formula or _FORMULAS.get(contract.op)
    if formula is None:
        raise Unproved("readable", f"the op {contract.op} has no specification")
    inputs = _operands(each for each in contract.arguments if each.is_input)
    outputs = _operands(each for each in contract.arguments if each.is_output)
    if contract.op.startswith("packed:"):
        return [_packed_claim(contract, formula, ring, outcome)]
    if (len(inputs), len(outputs)) != (len(formula.inputs), len(formula.outputs)):
        raise Unproved("readable", f"the arguments are not those of {contract.op}")
    is_element = [group[0].type in ("element", "word") for group in inputs + outputs]
    expected = parse(formula, ring, [contract.scale if each else 1 for each in is_element])
    if contract.lanes > 1 and contract.op in RETURNING:
        raise Unproved("readable", f"{contract.op} has no specification for several lanes")
    return [
        Claim(
            contract.op,
            ring,
            tuple(_number(group, outcome.inputs, lane) for group in inputs),
            tuple(_number(group, outcome.outputs, lane) for group in outputs),
            expected,
            outcome.result,
        )
        for lane in range(contract.lanes)
    ]


def _packed_claim(contract: Contract, formula: Formula, ring: Ring, outcome: Outcome) -> Claim:
    """The formula's values fill the arguments' lanes in order. Spare lanes of inputs stay free."""
    inputs, outputs = (
        [
            _number([argument], arrays, lane)
            for argument in contract.arguments
            if argument.role == role
            for lane in range(contract.lanes)
        ]
        for role, arrays in (("in", outcome.inputs), ("out", outcome.outputs))
    )
    if len(inputs) < len(formula.inputs) or len(outputs) < len(formula.outputs):
        raise Unproved("readable", f"the arguments are not those of {contract.op}")
    expected = parse(formula, ring, [contract.scale] * len(formula.inputs + formula.outputs))
    op = contract.op.replace("packed:", "formula:")
    return Claim(op, ring, tuple(inputs), tuple(outputs[: len(expected)]), expected, None)


def _operands(arguments: Iterable[Argument]) -> list[list[Argument]]:
    """In the API's order. A host may pass an operand as several words, and in any order."""
    groups: dict[int, list[Argument]] = {}
    for argument in arguments:
        groups.setdefault(argument.operand, []).append(argument)
    return [groups[operand] for operand in sorted(groups)]


def _number(group: list[Argument], arrays: Arrays, lane: int) -> Number:
    limbs = []
    for argument in group:
        indices = argument.lane(lane)
        # The first lane answers for the padding too.
        padding = range(indices.stop, argument.words if lane == 0 else 0)
        weights = [*argument.weights, *[0] * len(padding)]
        for index, weight in zip([*indices, *padding], weights, strict=True):
            word, name = arrays[argument.name][index], f"{argument.name}[{index}]"
            limbs.append(Limb(word, argument.word, weight, *argument.limits(index), name))
    return Number(group[0].name, tuple(limbs), group[0].below)
