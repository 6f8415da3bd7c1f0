"""`NAME_selftest.c`: calls of every function, with the answers that they must give."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from random import Random

from ..description.model import Cyclic, Tower
from ..description.ops import POINT_OPS
from ..ir.contract import Argument, Contract
from .answers import Answer, Arithmetic, Example
from .curves import functions
from .host_examples import whole_example
from .library import Function, Library
from .multiples import known_multiple
from .point_examples import point_example
from .powers import known_powers
from .render import environment
from .ring_examples import ring_example
from .tower_examples import as_argument, coefficients, tower_example

_SQUARINGS = 3
_NUMBERS = 24  # an allowance for the checker's own, and for points and traces


@dataclass(frozen=True)
class _Output:
    name: str
    declaration: str
    size: int
    start: str  # the array that it is first filled from, if it is also an input
    checks: tuple[str, ...]  # conditions, in C


@dataclass(frozen=True)
class _Call:
    symbol: str
    arguments: tuple[str, ...]
    outputs: tuple[_Output, ...]
    status: int | None


@dataclass
class _Suite:
    """Inputs and layouts are numbered as they first appear, and shared between the calls."""

    library: Library
    ring: Arithmetic
    digits: int
    arrays: dict[tuple[str, tuple[int, ...]], str] = field(default_factory=dict)
    layouts: dict[tuple[object, ...], int] = field(default_factory=dict)

    @property
    def own(self) -> str:
        return f"limbsmith_{self.library.name}_selftest"

    def calls(self, key: str, function: Function, symbol: str = "") -> list[_Call]:
        """One on the largest limbs, and one on random limbs. `key` is its op or the host's name."""
        contract, description = function.contract, self.library.description
        if description.ring:
            return [self._of_ring(symbol or function.symbol, contract, description.ring)]
        if description.tower and any(each.slots for each in contract.arguments):
            return [self._of_tower(symbol or function.symbol, contract, description.tower)]
        groups: Sequence[Sequence[int]] = [(at,) for at in range(len(contract.arguments))]
        asked = function.procedure and description.host and self.library.asked_for(key)
        if asked and asked.encoding:
            groups, examples = whole_example(asked, description)
            return [self.call(symbol or function.symbol, groups, examples)]
        if asked and function.procedure and function.procedure.bounds:
            kernel, parts = function.procedure.bounds
            contract, groups = kernel.contract, [*parts.values()]
        made = filter(None, (self._example(contract, random=x) for x in (False, True)))
        return [self.call(symbol or function.symbol, groups, each) for each in made]

    def _of_ring(self, symbol: str, contract: Contract, ring: Cyclic) -> _Call:
        texts, outputs = [], []
        for at, argument in enumerate(contract.arguments):
            words = ring_example(ring, contract.op, argument)
            texts.append(self._input(argument, [words], 1) if words else "NULL")
            if argument.role == "out":
                name, size = f"out{at}", len(words) * argument.word // 8
                check = f"!memcmp({name}, {texts[-1]}, sizeof {name})"
                outputs.append(
                    _Output(name, f"{_type(argument)} {name}[{len(words)}]", size, "", (check,))
                )
                texts[-1] = name
        return _Call(symbol, (*texts,), (*outputs,), None)

    def _of_tower(self, symbol: str, contract: Contract, tower: Tower) -> _Call:
        (inputs, results, status), texts, outputs = tower_example(tower, contract), [], []
        for at, each in enumerate(contract.arguments):
            if at not in results:
                texts.append(self._input(each, [inputs[at]], 1) if at in inputs else "NULL")
                continue
            texts.append(name := f"out{at}")
            checks = (
                self._holds(f"{name} + {start}", self._layout(as_argument(each, slot), 1), value)
                for (start, slot), value in zip(
                    coefficients(each, contract.lanes), results[at], strict=False
                )
            )
            size = each.words * each.word // 8
            outputs.append(
                _Output(name, f"{_type(each)} {name}[{each.words}]", size, "", (*checks,))
            )
        return _Call(symbol, (*texts,), (*outputs,), status if contract.returns_int else None)

    def hex(self, value: int) -> str:
        return f"{value:0{self.digits}x}"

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

    def call(self, symbol: str, groups: Sequence[Sequence[int]], example: Example) -> _Call:
        """Each group has the places of the operands behind one argument."""
        contract, texts, outputs = example.contract, [], list[_Output]()
        names = {
            place: f"out{at} + {contract.arguments[place].words * index}".removesuffix(" + 0")
            for at, group in enumerate(groups)
            for index, place in enumerate(group)
        }
        for at, group in enumerate(groups):
            if not group:
                texts.append("NULL")
                continue
            first = contract.arguments[group[0]]
            given = [example.inputs[place] for place in group if place in example.inputs]
            texts.append(self._input(first, given, contract.lanes) if given else "")
            if first.role != "in":
                words = len(group) * first.words
                checks = (
                    self._check(example, place, names)
                    for place in group
                    if place in example.outputs
                )
                declaration = f"{_type(first)} out{at}[{words}]"
                outputs.append(
                    _Output(f"out{at}", declaration, words * first.word // 8, texts[-1], (*checks,))
                )
                texts[-1] = f"out{at}"
        return _Call(
            symbol, (*texts,), (*outputs,), example.status if contract.returns_int else None
        )

    def _check(self, example: Example, place: int, names: Mapping[int, str]) -> str:
        answer = example.outputs[place]
        layout = self._layout(example.contract.arguments[place], example.contract.lanes)
        factor = f"{names[answer.factor]}, {answer.power}" if answer.power else "NULL, 0"
        return self._holds(names[place], layout, answer.value, factor)

    def _holds(self, words: str, layout: int, value: int, factor: str = "NULL, 0") -> str:
        return (
            f"{self.own}_holds({words}, &{self.own}_layout{layout}, {factor},\n"
            f'            "{self.hex(value)}")'
        )

    def _meaning(
        self, argument: Argument, limbs: tuple[int, ...], contract: Contract, earlier: int
    ) -> int:
        """`earlier` is the sum of the same element's other words, where those go by value."""
        if argument.type in ("uint32", "bytes"):
            return sum(x * weight for x, weight in zip(limbs, argument.weights, strict=True))
        value = self.ring.multiply(self.ring.value(limbs, argument.weights), contract.scale)
        return self.ring.combine([(1, earlier), (1, value)])

    def _input(self, argument: Argument, operands: Sequence[tuple[int, ...]], lanes: int) -> str:
        if argument.type in ("uint32", "word"):
            return f"{hex(operands[0][0])}{'u' * (min(argument.minimum) >= 0)}"
        spread = ([limb for limb in limbs for _ in range(lanes)] for limbs in operands)
        words = (x for each in spread for x in (*each, *[0] * (argument.words - len(each))))
        return self.arrays.setdefault(
            (_type(argument), (*words,)), f"{self.own}_input{len(self.arrays)}"
        )

    def _layout(self, argument: Argument, lanes: int) -> int:
        """A result that must be fully reduced is compared as it stands."""
        modulus = self.library.description.modulus
        exact = not modulus or (argument.below is not None and argument.below <= modulus)
        terms = tuple(
            (*_odd_and_twos(weight), low < 0)
            for weight, low in zip(argument.weights, argument.minimum, strict=True)
        )
        return self.layouts.setdefault((argument.word, lanes, exact, terms), len(self.layouts))


def known_answers(library: Library) -> dict[str, str]:
    texts = (_text(each) for each in (library, library.scalars) if each)
    return {f"{library.name}_selftest.c": "\n".join(texts)}


def _text(library: Library) -> str:
    description = library.description
    bits = 0 if description.ring else description.bits * (1 if description.modulus else 2)
    suite = _Suite(library, Arithmetic(description), 2 * (bits // 8 + 2))
    calls = {
        each.build.backend: [call for x in each.functions.items() for call in suite.calls(*x)]
        for each in library.implementations
    }
    for each in library.implementations:
        for op, function in each.operations.items():
            if library.curve and op in POINT_OPS:
                example = point_example(function.contract, description, library.curve)
                calls[each.build.backend].append(suite.call(function.symbol, *example))
            elif description.tower:
                calls[each.build.backend] += suite.calls(op, function)
    fallback = library.host_functions()
    dispatched = [
        call
        for symbol in (library.api if description.host else ())
        for call in suite.calls(symbol, fallback[symbol], symbol)
    ]
    multiple, multiplications = None, []
    if library.curve and functions(library):
        multiple = known_multiple(description, library.curve.curve, library.curve.scalar_bytes)
        multiplications = functions(library)
    # Without optimisation, the outputs of a back end's calls do not share their stack.
    outputs = (
        sum(x.size for call in each + dispatched for x in call.outputs) for each in calls.values()
    )
    return (
        environment()
        .get_template("c/selftest.c.j2")
        .render(
            library=replace(library, command=library.command + " --selftest"),
            name=library.name,
            NAME=library.name.upper(),
            own=suite.own,
            suite=suite,
            stack_bytes=max(outputs) + _NUMBERS * suite.digits // 2,
            calls=calls,
            dispatched=dispatched,
            multiple=multiple,
            powers=known_powers(library) if description.xtr else None,
            multiplications=multiplications,
        )
    )


def _type(argument: Argument) -> str:
    return f"{'' if min(argument.minimum) < 0 else 'u'}int{argument.word}_t"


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
