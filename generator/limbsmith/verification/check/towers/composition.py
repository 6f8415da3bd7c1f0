"""Runs a tower's procedures on polynomials. Their steps must already be shown to be safe.

Each cell holds the residue of its word. A number that a kernel writes gets a new symbol for each
limb but the first, and that one makes up the rest. The symbols cancel once the limbs are read as
a number again, even after kernels that saw one limb at a time.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import count, product
from operator import add, and_, eq, ge, lshift, lt, ne, or_, sub
from typing import NamedTuple, TypeAlias

from ..contracts import SHUFFLE, Argument, Contract, Formula, Part, Tower
from ..findings import Unproved
from ..formulas import Expression, Input, Product, in_order
from ..specification import expected_of
from ..steps import Expression as Word
from ..steps import Place, Procedure
from ..words.node import ones
from .fields import STEPS, Element, Fields
from .polynomials import Polynomial, Polynomials

_OPERATORS = {"+": add, "-": sub, "<<": lshift, "&": and_, "|": or_}
_RELATIONS = {"==": eq, "!=": ne, "<": lt, ">=": ge}
_MOST_BLOCKS = 1_000_000


class _Verdict(NamedTuple):
    """A secret word: 1 if all these values are 0, or -1 if any of these strings is too large."""

    operator: str  # that joins two
    subjects: frozenset[object]


_NEUTRAL = {"&": 1, "|": 0}
_NONZERO = _Verdict("", frozenset())  # a word of which only that is known
_Value: TypeAlias = int | _Verdict


class _View(NamedTuple):
    cells: list[Polynomial | None]
    start: int
    unit: int


class Composition:
    def __init__(
        self,
        procedures: Mapping[str, Procedure],
        contracts: Mapping[str, Contract],
        read_constant: Callable[[Procedure, str], bytes],
    ) -> None:
        self._procedures, self._contracts, self._read_constant = (
            procedures,
            contracts,
            read_constant,
        )
        self._stated = cache(self._statement)

    def show(self, procedure: Procedure) -> None:
        contract = self._contracts[procedure.symbol]
        assert contract.tower
        self._tower, self._polynomials = contract.tower, Polynomials(contract.modulus)
        for parameter, (at, argument) in zip(
            procedure.parameters, enumerate(contract.arguments), strict=True
        ):
            if parameter.like != ((procedure.symbol, (at,)) if argument.words else None):
                raise Unproved("readable", f"{parameter.name} does not have its contract's bounds")
        op, formula, sizes = _function(contract, contract.tower)
        for bit in (0, _NONZERO)[: 1 + (op == "select")]:
            self._blocks = count()
            self._show(procedure, contract, (op, formula, sizes), bit)

    def _show(
        self,
        procedure: Procedure,
        contract: Contract,
        function: tuple[str, Formula | None, Sequence[int]],
        bit: _Value,
    ) -> None:
        (op, formula, sizes), polynomials = function, self._polynomials
        views = {x: _View([None] * x.words, 0, x.word // 8) for x in contract.arguments}
        arrays = sorted((x for x in views if x.parts and not x.by_value), key=lambda x: x.operand)
        for each in (x for x in arrays if x.is_input):
            for part, lane in _numbers(each):
                self._write(views[each], each, part, lane, polynomials.symbol())

        def element(argument: Argument, size: int) -> Element:
            numbers = [*_numbers(argument)]
            if len(numbers) < size or (argument.type == "bytes" and not _is_string(argument, size)):
                raise Unproved("readable", f"{argument.name} is no element of its level")
            scale = contract.scale if argument.type == "element" else 1
            values = (self._read(views[argument], argument, *x) for x in numbers[:size])
            return [polynomials.combine([(scale, value)]) for value in values]

        pairs = [*zip(arrays, sizes, strict=True)]
        inputs = [element(*pair) for pair in pairs if pair[0].is_input]
        fields, result = Fields(self._tower, polynomials), None
        if formula:
            wanted = fields.outputs(formula, inputs)
        elif op in ("inv", "frobenius"):
            wanted = [(fields.inverse if op == "inv" else fields.frobenius)(*inputs)]
        else:
            wanted = [inputs[bit != 0]] * (op != "is_zero")
        if op == "is_zero":
            result = _Verdict("&", frozenset(map(polynomials.monic, inputs[0])))
        elif op == "from_bytes":
            strings = (_string(views[arrays[1]], part) for part in arrays[1].parts)
            result = _Verdict("|", frozenset(strings))
        returned = self._run(
            procedure, [bit if x.by_value and x.words else views[x] for x in views]
        )
        if returned != result:
            raise Unproved("result", "what it returns is not shown to be right")
        for (argument, size), value in zip(
            (x for x in pairs if x[0].is_output), wanted, strict=True
        ):
            difference = fields.add((1, element(argument, size)), (-1, value))
            if any(map(polynomials.linear, difference)):
                raise Unproved("result", f"{argument.name} is not shown to be right")

    def _read(self, view: _View, argument: Argument, part: Part, lane: int) -> Polynomial:
        cells = [view.cells[view.start + at] for at in part.indices(argument.lanes, lane)]
        if None in cells:
            raise Unproved("result", f"a limb of {argument.name} has no value")
        return self._polynomials.combine(
            (k, x) for k, x in zip(part.weights, cells, strict=True) if x
        )

    def _write(
        self, view: _View, argument: Argument, part: Part, lane: int, value: Polynomial
    ) -> None:
        polynomials, (first, *weights) = self._polynomials, part.weights
        upper, unit = [polynomials.symbol() for _ in weights], pow(first, -1, self._tower.prime)
        rest = ((-unit * k, x) for k, x in zip(weights, upper, strict=True))
        limbs = polynomials.combine([(unit, value), *rest]), *upper
        for at, limb in zip(part.indices(argument.lanes, lane), limbs, strict=True):
            view.cells[view.start + at] = limb

    def _run(self, procedure: Procedure, arguments: Sequence[_View | _Value]) -> _Value | None:
        given = [*zip((x.name for x in procedure.parameters), arguments, strict=True)]
        views = {name: x for name, x in given if isinstance(x, _View)}
        words = _Words(procedure.word, {name: x for name, x in given if not isinstance(x, _View)})
        for name, (unit, size) in procedure.buffers.items():
            views[name] = _View([None] * (size // unit), 0, unit)
        for name, ((unit, size), _, _) in procedure.constants.items():
            data = self._read_constant(procedure, name)
            values = (int.from_bytes(data[at : at + unit], "little") for at in range(0, size, unit))
            views[name] = _View(
                [self._polynomials.combine([(x, {(): 1})]) for x in values], 0, unit
            )

        def operand(each: Place | Word) -> _View | _Value:
            if not isinstance(each, Place):
                return words.of(each)
            offset = each.offset + sum(words.number(index) * step for index, step in each.indices)
            view = views[each.buffer]
            return view._replace(start=view.start + offset // view.unit)

        at = 0
        while at < len(procedure.blocks):
            if next(self._blocks) > _MOST_BLOCKS:
                raise Unproved("steps", "it runs for too long")
            block, at = procedure.blocks[at], at + 1
            for verb, *operands in block.statements:
                if verb == "set":
                    words.values[operands[0]] = words.of(operands[1])
                elif verb == "call":
                    symbol, name, *passed = operands
                    result = (
                        None
                        if symbol in procedure.timing
                        else self._call(symbol, [*map(operand, passed)])
                    )
                    words.values.pop(name, None)
                    words.values |= {} if result is None else {name: result}
                elif verb in ("clear", "copy") or (verb == "move" and not operands[3]):
                    _move(operands[0].size, *map(operand, operands[:3]))
                else:
                    raise Unproved("steps", f"a tower's procedures have no such step `{verb}`")
            if block.target is not None and words.holds(block.condition):
                at = block.target
        return words.of(procedure.result) if procedure.result else None

    def _call(self, symbol: str, arguments: Sequence[_View | _Value]) -> _Value | None:
        views = [each for each in arguments if isinstance(each, _View)]
        if symbol in self._tower.inverses:
            (view,), (parameter,) = views, self._procedures[symbol].parameters
            string = Argument.string(parameter.buffer.size if parameter.buffer else 0)
            value = self._polynomials.inverse(self._read(view, string, string.parts[0], 0))
            self._write(view, string, string.parts[0], 0, value)
            return None
        if symbol in self._procedures:
            return self._run(self._procedures[symbol], arguments)
        contract, result = self._contracts[symbol], None
        places = [*zip(views, contract.arguments, strict=True)]
        every = range(contract.lanes)
        for lanes in [every] if contract.op == SHUFFLE else [every[x : x + 1] for x in every]:
            numbers = [
                (view, argument, *number)
                for view, argument in places
                for number in product(argument.parts, lanes[: argument.lanes])
            ]
            inputs = [self._read(*each) for each in numbers if each[1].is_input]
            if contract.op == "is_zero":
                result = _Verdict("&", frozenset(map(self._polynomials.monic, inputs)))
            elif contract.op == "from_bytes":
                result = _Verdict("|", frozenset([_string(views[1], *places[1][1].parts)]))
            outputs = (each for each in numbers if each[1].is_output)
            for number, value in zip(outputs, self._evaluated(symbol, inputs), strict=True):
                self._write(*number, value)
        return result

    def _statement(self, symbol: str) -> tuple[list[Expression], list[Expression]]:
        expected = expected_of(self._contracts[symbol])
        return expected, in_order(expected)

    def _evaluated(self, symbol: str, inputs: Sequence[Polynomial]) -> list[Polynomial]:
        (expected, parts), found = self._stated(symbol), dict[Expression, Polynomial]()
        for part in parts:
            if isinstance(part, Input):
                found[part] = inputs[part.index]
            elif isinstance(part, Product):
                found[part] = self._polynomials.multiply(found[part.left], found[part.right])
            else:
                terms = ((factor, found[term]) for factor, term in part.terms)
                found[part] = self._polynomials.combine([(part.constant, {(): 1}), *terms])
        return [found[each] for each in expected]


def _function(contract: Contract, tower: Tower) -> tuple[str, Formula | None, list[int]]:
    """Its plain op, its steps if it has any, and the degree of each array among its operands."""
    for name, formula, levels in tower.formulas:
        if contract.op == f"formula:{name}":
            return contract.op, formula, [tower.degrees[level] for level in levels]
    arrays = sum(bool(x.parts) and not x.by_value for x in contract.arguments)
    for level, size in zip(tower.levels, tower.degrees[1:], strict=True):
        op = contract.op.removeprefix(f"{level.name}_")
        if op in STEPS and op != contract.op:
            return op, Formula((*"ab"[: arrays - 1],), ("r",), STEPS[op]), [size] * arrays
        if (
            op in ("inv", "frobenius", "select", "is_zero", "from_bytes", "to_bytes")
            and op != contract.op
        ):
            return op, None, [size] * arrays
    raise Unproved("readable", f"the op {contract.op} has no specification")


def _numbers(argument: Argument) -> Iterator[tuple[Part, int]]:
    return ((part, lane) for part in argument.parts for lane in range(argument.lanes))


def _is_string(argument: Argument, count: int) -> bool:
    """Of so many little-endian numbers, end to end."""
    (plain,) = Argument.string(argument.words // count).parts
    found = [(x.start, x.step, x.weights) for x in argument.parts]
    return found == [(at * len(plain.weights), 1, plain.weights) for at in range(count)]


def _string(view: _View, part: Part) -> tuple[object, ...]:
    """Bytes are below the prime, so equal residues are equal bytes."""
    return tuple(
        frozenset((view.cells[view.start + at] or {}).items()) for at in part.indices(1, 0)
    )


def _move(
    size: int, target: _View | _Value, source: _View | _Value = 0, bit: _View | _Value = 1
) -> None:
    assert isinstance(target, _View)
    if bit not in (0, 1):
        raise Unproved("steps", "a move is steered by something other than the choice")
    cells = size // target.unit
    new: Sequence[Polynomial | None] = [{}] * cells
    if isinstance(source, _View):
        new = source.cells[source.start : source.start + cells]
    if bit:
        target.cells[target.start : target.start + cells] = new


class _Words:
    def __init__(self, bits: int, values: dict[str, _Value]) -> None:
        self.values, self._mask = values, ones(bits)

    def of(self, word: Word) -> _Value:
        if isinstance(word, int | str):
            return word & self._mask if isinstance(word, int) else self.values[word]
        if word.operator not in (*_OPERATORS, "select"):
            raise Unproved("steps", f"a tower's procedures have no operator `{word.operator}`")
        operands = [*map(self.of, word.operands)]
        if word.operator == "select" and (isinstance(operands[0], int) or operands[0] == _NONZERO):
            return operands[1 + (operands[0] != 0)]
        if all(isinstance(each, int) for each in operands):
            return int(_OPERATORS[word.operator](*operands)) & self._mask
        kept = [each for each in operands if each != _NEUTRAL.get(word.operator)]
        verdicts = [x for x in kept if isinstance(x, _Verdict) and x.operator == word.operator]
        if verdicts != kept:
            raise Unproved("result", "a secret word is used in a way that is not followed")
        return _Verdict(word.operator, frozenset().union(*(x.subjects for x in verdicts)))

    def number(self, word: Word) -> int:
        if not isinstance(value := self.of(word), int):
            raise Unproved("steps", "a secret word steers it")
        return value

    def holds(self, condition: tuple[str, Word, Word] | None) -> bool:
        return not condition or _RELATIONS[condition[0]](*map(self.number, condition[1:]))
