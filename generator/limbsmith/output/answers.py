"""What each op must give, from Python's integers and nothing of the kernels' own arithmetic."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import NamedTuple

from ..description.model import Description, Step
from ..description.ops import PACKED, op_named
from ..description.steps import evaluate
from ..ir.contract import Contract
from ..maths import gf2x


class Answer(NamedTuple):
    """An output is this value, times a power of the output at another place."""

    value: int
    factor: int = 0
    power: int = 0


class Example(NamedTuple):
    """Limbs and answers, by the places of the contract's arguments."""

    contract: Contract
    inputs: Mapping[int, tuple[int, ...]]
    outputs: Mapping[int, Answer]
    status: int


class Arithmetic:
    """A description's ring. Without a modulus, nothing is reduced."""

    def __init__(self, description: Description) -> None:
        self._description = description
        self._binary = description.kind == "binary"
        self._modulus = description.modulus

    def begin(self, step: Step, /) -> None:
        pass

    def constant(self, value: int, /) -> int:
        """A formula's is a sum of ones, and so is not read as a polynomial."""
        return self.combine([(value, 1)])

    def reduced(self, value: int, /) -> int:
        if not self._modulus:
            return value
        return gf2x.remainder(abs(value), self._modulus) if self._binary else value % self._modulus

    def combine(self, terms: Sequence[tuple[int, int]], /) -> int:
        if self._binary:
            return reduce(int.__xor__, (x * (weight % 2) for weight, x in terms), 0)
        return self.reduced(sum(weight * x for weight, x in terms))

    def multiply(self, left: int, right: int, /) -> int:
        return self.reduced(gf2x.multiply(left, right) if self._binary else left * right)

    def square(self, base: int, /) -> int:
        return self.multiply(base, base)

    def divide(self, dividend: int, divisor: int, /) -> int:
        if self._binary or divisor == 1:
            return dividend
        return self.multiply(dividend, pow(divisor, -1, self._modulus))

    def value(self, limbs: Sequence[int], weights: Sequence[int]) -> int:
        return self.combine([(1, self.multiply(*x)) for x in zip(limbs, weights, strict=True)])

    def answer(self, op: str, inputs: Sequence[int]) -> tuple[list[int], int] | None:
        """The outputs and the returned int, or None for an op whose answer is not unique."""
        if op.startswith(PACKED):
            return None
        spec = op_named(self._description, op)
        if not spec.steps:
            return self._of_loop(op, *inputs)
        names = (operand.name for operand in spec.operands if operand.role != "out")
        values = evaluate(spec.steps, dict(zip(names, inputs, strict=True)), self)
        written = [operand.name for operand in spec.operands if operand.role != "in"]
        outputs = [values[name] for name in (spec.formula.outputs if spec.formula else written)]
        if spec.is_conditional and not inputs[-1]:
            outputs = list(inputs[: len(outputs)])
        status = 0
        if spec.returns == "zero":
            status = int(values[spec.steps[-1].target] == 0)
        elif spec.returns == "reduced":
            status = -(self.reduced(inputs[0]) != inputs[0])
        return [*map(self.reduced, outputs)], status

    def _of_loop(self, op: str, value: int, count: int = 0) -> tuple[list[int], int] | None:
        degree = self._description.bits
        match op:
            case "sqr_n" | "pow":
                return [self._power(value, count if op == "pow" else 1 << count)], 0
            case "inv":
                return [self._inverse(value)], 0
            case "sqrt" if self._binary:
                return [self._conjugates(value, degree)[-1]], 0
            case "trace":
                return [], reduce(int.__xor__, self._conjugates(value, degree))
            case "half_trace":
                return [reduce(int.__xor__, self._conjugates(value, degree)[::2])], 0
        return None

    def _conjugates(self, value: int, count: int) -> list[int]:
        """The value, its square, the square of that, and so on."""
        found = [self.reduced(value)]
        while len(found) < count:
            found.append(self.reduced(gf2x.square(found[-1])))
        return found

    def _power(self, base: int, exponent: int) -> int:
        result = 1
        for bit in f"{exponent:b}":
            result = self.multiply(self.square(result), base if bit == "1" else 1)
        return result

    def _inverse(self, value: int) -> int:
        if not self._binary:
            try:
                return pow(value, -1, self._modulus)
            except ValueError:
                return 0
        return gf2x.inverse(value, self._modulus)
