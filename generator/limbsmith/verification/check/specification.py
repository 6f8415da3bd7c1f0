"""What each op has to compute, for one lane of one call."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Literal, NamedTuple

from .contracts import ROUTINE, SHUFFLE, STEP, Argument, Contract, Formula
from .execution.calling import Arrays, Outcome
from .findings import Unproved
from .formulas import Expression, parse
from .rings import BinaryRing, Ring
from .words.node import Node, Op, Word, cone


class Spec(NamedTuple):
    outputs: str  # a letter each
    inputs: str
    steps: str
    # `zero`: it returns 1 if z is 0, else 0. `reduced`: -1 if its input is no residue, else 0.
    # `choice`: the steps are for a last input that is not 0, and else the inputs stay in order.
    kind: Literal["", "zero", "reduced", "choice"] = ""
    order: Literal["little", "big"] = "little"  # of its bytes


SPECS = {
    "mul": Spec("r", "ab", "r = a * b"),
    "sqr": Spec("r", "a", "r = a^2"),
    "add": Spec("r", "ab", "r = a + b"),
    "sub": Spec("r", "ab", "r = a - b"),
    "neg": Spec("r", "a", "r = -a"),
    "mul2": Spec("rs", "abc", "r = a * b\ns = a * c"),
    "muladd": Spec("r", "abcd", "r = a * b + c * d"),
    "mul_small": Spec("r", "ak", "r = a * k"),
    "halve": Spec("r", "a", "r = a / 2"),
    "one": Spec("r", "", "r = 1"),
    "carry": Spec("r", "a", "r = a"),
    "from_bytes": Spec("r", "a", "r = a", "reduced"),
    "from_bytes_be": Spec("r", "a", "r = a", "reduced", "big"),
    "from_wide_bytes": Spec("r", "a", "r = a"),
    "to_bytes": Spec("r", "a", "r = a"),
    "to_bytes_be": Spec("r", "a", "r = a", order="big"),
    "is_zero": Spec("", "a", "z = a", "zero"),
    "equal": Spec("", "ab", "z = a - b", "zero"),
    "select": Spec("r", "abk", "r = b", "choice"),
    "cswap": Spec("rs", "abk", "r = b\ns = a", "choice"),
}
RETURNING = tuple(op for op, spec in SPECS.items() if spec.kind in ("zero", "reduced"))
CHOOSING = tuple(op for op, spec in SPECS.items() if spec.kind == "choice")


class Limb(NamedTuple):
    word: Word  # raw bits
    width: int
    weight: int
    low: int
    high: int
    name: str


@dataclass(frozen=True)
class Number:
    """An operand. Its value is the sum of its limbs by their weights."""

    name: str
    limbs: tuple[Limb, ...]
    below: int | None = None
    least: int | None = None


@dataclass(frozen=True)
class Claim:
    op: str
    ring: Ring
    inputs: tuple[Number, ...]
    outputs: tuple[Number, ...]
    expected: list[Expression]  # for each output
    result: Word | None
    tested: Expression | None = None  # if the result says whether this is 0
    lane: int = 0
    mixes: bool = False  # whether its operands lie in several lanes
    copies: tuple[int, ...] | None = None  # the input whose limbs each output has to have

    def restricted(self, index: int, *, least: int | None, below: int | None) -> list[Number]:
        """The inputs, with one of them held to a part of its range."""
        inputs = list(self.inputs)
        limits = [limit for limit in (below, inputs[index].below) if limit is not None]
        inputs[index] = replace(inputs[index], least=least, below=min(limits, default=None))
        return inputs


def obligations(contract: Contract, outcome: Outcome) -> dict[str, Claim]:
    """All that has to be proved, by name. Lanes that do the same count once."""
    every = claims(contract, outcome)
    distinct = {_shape(claim) if every[1:] else (): claim for claim in reversed(every)}.values()
    if contract.op not in CHOOSING:
        return {str(claim.lane): claim for claim in distinct}
    found = {}
    for claim in distinct:
        if any(limb.low < 0 for limb in claim.inputs[2].limbs):
            raise Unproved("readable", f"the last argument of {contract.op} has a sign")
        for name, least, below, sources in (("clear", None, 1, (0, 1)), ("set", 1, None, (1, 0))):
            inputs = tuple(claim.restricted(2, least=least, below=below))
            copies = sources[: len(claim.outputs)]
            found[f"{claim.lane} {name}"] = replace(claim, inputs=inputs, copies=copies)
    return found


def _shape(claim: Claim) -> tuple[object, ...]:
    """Equal for two lanes only if they do the same to inputs with the same bounds."""
    limbs = [limb for number in claim.inputs for limb in number.limbs]
    names: dict[Word, object] = {
        limb.word: ("input", at) for at, limb in enumerate(limbs) if isinstance(limb.word, Node)
    }
    steps: list[object] = []
    for node in cone(limb.word for number in claim.outputs for limb in number.limbs):
        if node not in names:
            names[node] = "step", len(steps)
            data = None if node.op is Op.CUT else node.data
            steps.append((node.op, data, *(names.get(x, x) for x in node.operands)))
    operands = (
        (number.below, *((names.get(x.word, x.word), *x[1:5]) for x in number.limbs))
        for number in (*claim.inputs, *claim.outputs)
    )
    return *steps, *operands


def claims(contract: Contract, outcome: Outcome) -> list[Claim]:
    """One for each lane."""
    if contract.op == ROUTINE:
        result, *operands = (
            _number([each], outcome.inputs if each.is_input else outcome.outputs, 0)
            for each in contract.arguments
        )
        return [Claim(ROUTINE, Ring(0), tuple(operands), (result,), [], None)]
    if contract.op in (STEP, SHUFFLE):
        return _claims_of_parts(contract, outcome)
    ring, spec, formula = _ring(contract), SPECS.get(contract.op), _formula(contract)
    inputs = _operands(each for each in contract.arguments if each.is_input)
    outputs = _operands(each for each in contract.arguments if each.is_output)
    if contract.op.startswith("packed:"):
        return [_packed_claim(contract, formula, ring, outcome)]
    if (len(inputs), len(outputs)) != (len(formula.inputs), len(formula.outputs)):
        raise Unproved("readable", f"the arguments are not those of {contract.op}")
    expected, tested = expected_of(contract), None
    if spec and spec.kind == "zero":
        # A scale is a unit, so the words may be tested as they are.
        (tested,) = parse(replace(formula, outputs=("z",)), ring, [1] * (len(inputs) + 1))
    for argument in (each for each in contract.arguments if spec and each.type == "bytes"):
        places = range(argument.words)[:: -1 if spec and spec.order == "big" else 1]
        if list(argument.weights) != [256**place for place in places]:
            raise Unproved(
                "readable", f"the bytes of {argument.name} are not in {contract.op}'s order"
            )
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
            tested,
            lane,
        )
        for lane in range(contract.lanes)
    ]


def _ring(contract: Contract) -> Ring:
    return (BinaryRing if contract.kind == "binary" else Ring)(contract.modulus)


def _formula(contract: Contract) -> Formula:
    spec = SPECS.get(contract.op)
    formula = contract.formula or (spec and Formula((*spec.inputs,), (*spec.outputs,), spec.steps))
    if formula is None:
        raise Unproved("readable", f"the op {contract.op} has no specification")
    return formula


def expected_of(contract: Contract) -> list[Expression]:
    """Each output, in terms of what the inputs hold."""
    formula = _formula(contract)
    scales = [1] * len(formula.inputs + formula.outputs)
    if contract.op not in (STEP, SHUFFLE):
        groups = _operands(x for x in contract.arguments if x.is_input)
        groups += _operands(x for x in contract.arguments if x.is_output)
        scales = [contract.scale if x[0].type in ("element", "word") else 1 for x in groups]
    return parse(formula, _ring(contract), scales)


def _claims_of_parts(contract: Contract, outcome: Outcome) -> list[Claim]:
    """A tower's kernel. In a shuffle, each lane of a part is a number of its own."""

    def numbers(role: str, arrays: Arrays, lanes: range) -> Iterator[Number]:
        for each in (x for x in contract.arguments if x.role == role):
            for part, lane in product(each.parts, lanes[: each.lanes]):
                indices = part.indices(each.lanes, lane)
                limbs = (
                    Limb(
                        arrays[each.name][at], each.word, k, *each.limits(at), f"{each.name}[{at}]"
                    )
                    for at, k in zip(indices, part.weights, strict=True)
                )
                yield Number(f"the number at {each.name}[{indices[0]}]", (*limbs,), part.below)

    mixes, every, expected = contract.op == SHUFFLE, range(contract.lanes), expected_of(contract)
    return [
        Claim(
            contract.op,
            _ring(contract),
            (*numbers("in", outcome.inputs, lanes),),
            (*numbers("out", outcome.outputs, lanes),),
            expected,
            None,
            lane=lanes[0],
            mixes=mixes,
        )
        for lanes in ([every] if mixes else [every[at : at + 1] for at in every])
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
    is_plain = all(argument.role != "inout" for argument in contract.arguments)
    if not is_plain or len(inputs) < len(formula.inputs) or len(outputs) < len(formula.outputs):
        raise Unproved("readable", f"the arguments are not those of {contract.op}")
    expected = parse(formula, ring, [contract.scale] * len(formula.inputs + formula.outputs))
    op = contract.op.replace("packed:", "formula:")
    return Claim(
        op, ring, tuple(inputs), tuple(outputs[: len(expected)]), expected, None, mixes=True
    )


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
    if group[0].type == "bytes":
        limbs.sort(key=lambda limb: limb.weight)
    return Number(group[0].name, tuple(limbs), group[0].below)
