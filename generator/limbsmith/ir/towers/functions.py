"""The circuit of one of a level's ops, or of a formula."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ...description import limits
from ...description.model import Formula, Step, Tower
from ...description.ops import FORMULA, OPS, formula_op
from ...description.steps import evaluate
from ...description.tower import coefficient_path, level_ops, names_in
from ...errors import InputError
from .algebra import Algebra, added, constant, cut
from .circuit import Block, Circuit, Input, growth
from .methods import Methods

_HEAVIEST = 1 << 12  # a sum's weights together, before it is reduced


class Operand(NamedTuple):
    name: str
    role: str
    type: str
    level: int


class Function(NamedTuple):
    """`name` is such as `fp2_mul` or `formula:NAME`, and `op` is such as `mul`."""

    name: str
    op: str
    operands: tuple[Operand, ...]
    formula: Formula | None = None

    @property
    def level(self) -> int:
        return max(each.level for each in self.operands)


def functions_of(tower: Tower) -> dict[str, Function]:
    found = {}
    for name, (level, op) in level_ops(tower).items():
        like = OPS["neg" if op in ("inv", "frobenius") else op].operands
        found[name] = Function(
            name, op, tuple(Operand(x.name, x.role, x.type, level) for x in like)
        )
    for key, formula in tower.formulas.items():
        pairs = zip(formula_op(formula).operands, formula.levels, strict=True)
        operands = tuple(Operand(x.name, x.role, x.type, level) for x, level in pairs)
        found[FORMULA + key] = Function(FORMULA + key, FORMULA + key, operands, formula)
    return found


def circuit_of(function: Function, tower: Tower, methods: Methods, *, is_flat: bool) -> Circuit:
    algebra, degree = Algebra(methods, is_flat=is_flat), tower.fields.degree
    taken = [each for each in function.operands if each.role == "in"]
    inputs = [[Input(at, x) for x in range(degree(each.level))] for at, each in enumerate(taken)]
    values: dict[str, Block] = {
        each.name: [{x: 1} for x in atoms] for each, atoms in zip(taken, inputs, strict=True)
    }
    if function.op in ("inv", "frobenius"):
        work = algebra.inverse if function.op == "inv" else algebra.frobenius
        return Circuit(inputs, [work(values["a"])])
    for level, each in enumerate(tower.levels, 1):
        values.setdefault(each.variable, constant(tower.fields.variable(level)))
    formula, arithmetic = function.formula, _Arithmetic(algebra, function.name)
    for step in formula.steps if formula else OPS[function.op].steps:
        named = {x: arithmetic.coefficient(values, x) for x in names_in(step.value)}
        values[step.target] = evaluate([step], named, arithmetic)[step.target]
    outputs = zip(formula.outputs if formula else "r", function.operands, strict=False)
    return Circuit(inputs, [algebra.embedded(values[x], degree(y.level)) for x, y in outputs])


class _Arithmetic:
    """The algebra of a formula's steps."""

    def __init__(self, algebra: Algebra, name: str) -> None:
        self._algebra, self._fields, self._name, self._work = algebra, algebra.fields, name, 0

    def coefficient(self, values: dict[str, Block], name: str) -> Block:
        whole, indices = coefficient_path(name)
        block = values[whole]
        for index in indices:
            block = cut(block, self._fields.degree(self._fields.level_of(block) - 1))[index]
        return block

    def begin(self, step: Step) -> None:
        pass

    def constant(self, value: int) -> Block:
        return constant((value % self._fields.prime,))

    def combine(self, terms: Sequence[tuple[int, Block]]) -> Block:
        scaled = ((1, self._algebra.multiply(x, self.constant(weight))) for weight, x in terms)
        return self._light(added(scaled)) if terms else [{}]

    def multiply(self, left: Block, right: Block) -> Block:
        # Karatsuba's rule at every level would take about so many.
        shorter, longer = sorted(map(len, (left, right)))
        self._work += int(longer * shorter**0.6)
        if self._work > limits.TOWER_PRODUCTS:
            cause = (
                f"needs more products in the prime field than the limit of {limits.TOWER_PRODUCTS}"
            )
            key = self._name.replace(FORMULA, "formulas.")
            raise InputError(cause, key=key, hint="Split it into two formulas.")
        return self._light(self._algebra.multiply(left, right))

    def square(self, base: Block) -> Block:
        return self.multiply(base, base)

    def divide(self, dividend: Block, divisor: int) -> Block:
        return self.combine([(pow(divisor, -1, self._fields.prime), dividend)])

    def _light(self, block: Block) -> Block:
        return [self._algebra.reduced(x) if growth(x) > _HEAVIEST else x for x in block]
