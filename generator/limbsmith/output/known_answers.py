"""A call of every function, with the answers that it must give. Each language prints these."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from random import Random
from typing import NamedTuple, TypeAlias

from ..codegen.backend import Backend
from ..description.model import Cyclic, Tower
from ..description.ops import POINT_OPS
from ..ir.contract import Argument, Contract
from .answers import Answer, Arithmetic, Example
from .host_examples import whole_example
from .library import Function, Implementation, Library
from .multiples import known_multiple
from .point_examples import point_example
from .powers import known_powers
from .ring_examples import ring_example
from .tower_examples import as_argument, coefficients, tower_example

_SQUARINGS = 3


class Array(NamedTuple):
    word: int
    is_signed: bool
    words: tuple[int, ...]

    @property
    def unsigned(self) -> list[int]:
        return [each % (1 << self.word) for each in self.words]


class Word(NamedTuple):
    """An argument that is passed by value."""

    word: int
    is_signed: bool
    value: int

    @property
    def unsigned(self) -> int:
        return self.value % (1 << self.word)


class Within(NamedTuple):
    output: str
    start: int = 0  # in words


class Check(NamedTuple):
    """The limbs at a place add up to `answer`, times a power of those at another."""

    place: Within
    layout: int
    answer: str  # in hexadecimal
    factor: Within | None = None
    power: int = 0


class Output(NamedTuple):
    name: str
    word: int
    is_signed: bool
    words: int
    checks: tuple[Check, ...] = ()
    start: Array | None = None  # what it holds at first, if it is also an input
    end: Array | None = None  # what it must then hold, if only one form is right

    @property
    def size(self) -> int:
        return self.words * self.word // 8


Passed: TypeAlias = Array | Word | Output | None


class Call(NamedTuple):
    symbol: str
    arguments: tuple[Passed, ...]
    status: int | None

    @property
    def outputs(self) -> list[Output]:
        return [each for each in self.arguments if isinstance(each, Output)]


class Suite:
    """Arrays and layouts are numbered as they first appear, and shared between the calls."""

    def __init__(self, library: Library) -> None:
        description = library.description
        bits = 0 if description.ring else description.bits * (1 if description.modulus else 2)
        self.library, self.ring = library, Arithmetic(description)
        self.digits = 2 * (bits // 8 + 2)  # of a number, with room for a sum of two
        self.arrays: dict[Array, int] = {}
        self.layouts: dict[tuple[object, ...], int] = {}

    def of(self, each: Implementation, only: Collection[str] | None = None) -> list[Call]:
        """Of one back end's functions, or those of them with these symbols."""
        functions = (*each.functions.items(), *each.operations.items())
        wanted = (x for x in functions if only is None or x[1].symbol in only)
        return [call for key, x in wanted for call in self._calls(key, x, x.symbol)]

    def dispatched(self) -> list[Call]:
        """Of a host's own symbols."""
        fallback = self.library.host_functions()
        symbols = self.library.api if self.library.description.host else ()
        return [call for x in symbols for call in self._calls(x, fallback[x], x)]

    def _calls(self, key: str, function: Function, symbol: str) -> Iterator[Call]:
        """`key` is its op, or the host's name."""
        contract, library = function.contract, self.library
        description = library.description
        if description.ring:
            yield self._of_ring(symbol, contract, description.ring)
        elif description.tower and any(each.slots for each in contract.arguments):
            yield self._of_tower(symbol, contract, description.tower)
        elif description.host or key not in library.rankings:
            yield from self._on_limbs(key, function, symbol)
        elif library.curve and key in POINT_OPS:
            yield self._call(symbol, *point_example(contract, description, library.curve))
        else:
            yield self._on_bytes(symbol, contract)

    def _on_limbs(self, key: str, function: Function, symbol: str) -> Iterator[Call]:
        """One on the largest limbs, and one on random limbs."""
        contract, description = function.contract, self.library.description
        groups: Sequence[Sequence[int]] = [(at,) for at in range(len(contract.arguments))]
        asked = function.procedure and description.host and self.library.asked_for(key)
        if asked and asked.encoding:
            yield self._call(symbol, *whole_example(asked, description))
            return
        if asked and function.procedure and function.procedure.bounds:
            kernel, parts = function.procedure.bounds
            contract, groups = kernel.contract, [*parts.values()]
        for example in filter(None, (self._example(contract, random=x) for x in (False, True))):
            yield self._call(symbol, groups, example)

    def _on_bytes(self, symbol: str, contract: Contract) -> Call:
        """A curve's scalar multiplication, or one of XTR's functions."""
        library, plan = self.library, self.library.curve
        if plan:
            known = known_multiple(library.description, plan.curve, plan.scalar_bytes)
            inputs = {"scalar": known.scalar, "point": known.point}
            status, result = known.status, known.result
        else:
            inputs, results = known_powers(library)
            status, result = results.get(contract.op, (0, b""))
        passed = (
            self._exactly(at, x, (*result,))
            if x.role == "out"
            else self._array(x, (*inputs[x.name],))
            for at, x in enumerate(contract.arguments)
        )
        return Call(symbol, (*passed,), status)

    def _of_ring(self, symbol: str, contract: Contract, ring: Cyclic) -> Call:
        passed: list[Passed] = []
        for at, argument in enumerate(contract.arguments):
            words = ring_example(ring, contract.op, argument)
            if argument.role == "out":
                passed.append(self._exactly(at, argument, words))
            else:
                passed.append(self._array(argument, words) if words else None)
        return Call(symbol, (*passed,), None)

    def _of_tower(self, symbol: str, contract: Contract, tower: Tower) -> Call:
        (inputs, results, status), passed = tower_example(tower, contract), list[Passed]()
        for at, each in enumerate(contract.arguments):
            if at not in results:
                passed.append(self._input(each, [inputs[at]], 1) if at in inputs else None)
                continue
            name, places = f"out{at}", coefficients(each, contract.lanes)
            checks = (
                Check(Within(name, start), self._layout(as_argument(each, slot), 1), f"{value:x}")
                for (start, slot), value in zip(places, results[at], strict=False)
            )
            passed.append(Output(name, *_type(each), each.words, (*checks,)))
        return Call(symbol, (*passed,), status if contract.returns_int else None)

    def _example(self, contract: Contract, *, random: bool) -> Example | None:
        operands, inputs = dict[int, int](), {}
        for place, argument in enumerate(contract.arguments):
            if argument.role != "out":
                limbs = _limbs(argument, Random(place) if random else None)
                if contract.op == "sqr_n" and argument.type == "uint32":
                    limbs = (_SQUARINGS,)
                inputs[place] = limbs
                operand = place if argument.operand is None else argument.operand
                operands[operand] = self._meaning(
                    argument, limbs, contract, operands.get(operand, 0)
                )
        answer = self.ring.answer(contract.op, [operands[key] for key in sorted(operands)])
        if answer is None:
            return None
        written = [(at, x) for at, x in enumerate(contract.arguments) if x.role != "in"]
        written.sort(key=lambda pair: pair[0] if pair[1].operand is None else pair[1].operand)
        outputs = {
            place: Answer(self.ring.divide(value, contract.scale) if x.type == "element" else value)
            for (place, x), value in zip(written, answer[0], strict=True)
        }
        return Example(contract, inputs, outputs, answer[1])

    def _call(self, symbol: str, groups: Sequence[Sequence[int]], example: Example) -> Call:
        """Each group has the places of the operands behind one argument."""
        contract, passed = example.contract, list[Passed]()
        places = {
            place: Within(f"out{at}", contract.arguments[place].words * index)
            for at, group in enumerate(groups)
            for index, place in enumerate(group)
        }
        for at, group in enumerate(groups):
            if not group:
                passed.append(None)
                continue
            first = contract.arguments[group[0]]
            given = [example.inputs[place] for place in group if place in example.inputs]
            value = self._input(first, given, contract.lanes) if given else None
            if first.role == "in":
                passed.append(value)
                continue
            assert not isinstance(value, Word)
            checks = (self._check(example, x, places) for x in group if x in example.outputs)
            words = len(group) * first.words
            passed.append(Output(f"out{at}", *_type(first), words, (*checks,), value))
        return Call(symbol, (*passed,), example.status if contract.returns_int else None)

    def _check(self, example: Example, place: int, places: Mapping[int, Within]) -> Check:
        value, factor, power = example.outputs[place]
        layout = self._layout(example.contract.arguments[place], example.contract.lanes)
        return Check(places[place], layout, f"{value:x}", places[factor] if power else None, power)

    def _exactly(self, at: int, argument: Argument, words: tuple[int, ...]) -> Output:
        return Output(f"out{at}", *_type(argument), len(words), end=self._array(argument, words))

    def _meaning(
        self, argument: Argument, limbs: tuple[int, ...], contract: Contract, earlier: int
    ) -> int:
        """`earlier` is the sum of the same element's other words, where those go by value."""
        if argument.type in ("uint32", "bytes"):
            return sum(x * weight for x, weight in zip(limbs, argument.weights, strict=True))
        value = self.ring.multiply(self.ring.value(limbs, argument.weights), contract.scale)
        return self.ring.combine([(1, earlier), (1, value)])

    def _input(
        self, argument: Argument, operands: Sequence[tuple[int, ...]], lanes: int
    ) -> Array | Word:
        if argument.type in ("uint32", "word"):
            return Word(*_type(argument), operands[0][0])
        spread = ([limb for limb in limbs for _ in range(lanes)] for limbs in operands)
        words = (x for each in spread for x in (*each, *[0] * (argument.words - len(each))))
        return self._array(argument, (*words,))

    def _array(self, argument: Argument, words: tuple[int, ...]) -> Array:
        array = Array(*_type(argument), words)
        self.arrays.setdefault(array, len(self.arrays))
        return array

    def _layout(self, argument: Argument, lanes: int) -> int:
        """A result that must be fully reduced is compared as it stands."""
        modulus = self.library.description.modulus
        exact = not modulus or (argument.below is not None and argument.below <= modulus)
        terms = tuple(
            (*_odd_and_twos(weight), low < 0)
            for weight, low in zip(argument.weights, argument.minimum, strict=True)
        )
        return self.layouts.setdefault((argument.word, lanes, exact, terms), len(self.layouts))


def suites_of(
    library: Library, target: str, symbols: Collection[str]
) -> list[tuple[Suite, dict[Backend, list[Call]]]]:
    """For these functions of the library and its scalars. A host's symbol is on every target."""
    found = []
    for suite in map(Suite, library.with_scalars):
        own = (x for x in suite.library.implementations if x.build.backend.target == target)
        calls = {x.build.backend: suite.of(x, symbols) for x in own}
        found.append((suite, {backend: each for backend, each in calls.items() if each}))
    return [(suite, calls) for suite, calls in found if calls]


def _type(argument: Argument) -> tuple[int, bool]:
    return argument.word, min(argument.minimum) < 0


def _odd_and_twos(weight: int) -> tuple[int, int]:
    twos = (weight & -weight).bit_length() - 1
    return (weight >> twos, twos) if weight else (0, 0)


def _limbs(argument: Argument, chance: Random | None) -> tuple[int, ...]:
    ranges = list(zip(argument.minimum, argument.maximum, strict=True))
    limbs = [chance.randint(low, high) if chance else high for low, high in ranges]
    weights = argument.weights
    if argument.below and argument.type != "word":
        # The heaviest limbs give way until the value is in range.
        for at in sorted(range(len(limbs)), key=weights.__getitem__, reverse=True):
            excess = sum(map(int.__mul__, limbs, weights)) - argument.below + 1
            if excess > 0:
                limbs[at] = max(ranges[at][0], limbs[at] + -excess // weights[at])
    return tuple(limbs)
