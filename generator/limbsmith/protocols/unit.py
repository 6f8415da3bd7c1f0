"""What procedures are written against: one back end's kernels, and the procedures above them."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial, wraps
from itertools import count
from typing import Any, Protocol, TypeVar, cast

from ..codegen.backend import KernelLeaf
from ..codegen.targets import TARGETS
from ..description.model import Description
from ..ir.contract import Argument, Contract
from ..ir.procedures import writing as do
from ..ir.procedures.statements import Callee, Leaf, Procedure
from ..ir.procedures.values import Buffer, Place, Shape, Variable, Word, bytes_of
from ..planning.build import Build

Operand = Place | Word
Writer = TypeVar("Writer", bound=Callable[..., Any])


@dataclass
class Scope:
    """What all back ends of one description share."""

    description: Description
    loops: Mapping[str, Callable[..., Word | None]]  # writes each op that is no kernel
    inversions: Mapping[str, str | None] = field(default_factory=dict)  # tuned, by back end
    procedures: dict[Hashable, Procedure] = field(default_factory=dict)
    constants: dict[tuple[bytes, Shape], Buffer] = field(default_factory=dict)
    _symbols: set[tuple[str, str]] = field(default_factory=set)

    def private_symbol(self, label: str, file: str = "") -> str:
        stem = f"limbsmith_{self.description.name}_{label}"
        names = (f"{stem}_{number}" if number > 1 else stem for number in count(1))
        symbol = next(name for name in names if (name, file) not in self._symbols)
        self._symbols.add((symbol, file))
        return symbol


class Unit:
    """Each op is a method that adds a call to the open procedure, as in `u.mul(r, a, b)`."""

    def __init__(self, scope: Scope, build: Build) -> None:
        self.scope, self.build, self.backend = scope, build, build.backend
        self.description = scope.description
        target = TARGETS[self.backend.target]
        self.word = target.word or self.backend.word
        varying = target.varying_multiplies
        # Such a back end is there for the cores whose long multiplies take a varying time.
        self.multiplies_narrowly = bool(self.backend.unit and varying and varying.are_scalar)
        self.element = shape_of(build.accepted)
        self.encoding = bytes_of(-(-self.description.bits // 8))
        self.kernels = {
            op: KernelLeaf(self.symbol(op), kernel.contract, kernel)
            for kernel in build.kernels
            for op in [kernel.contract.op]
            if not kernel.host_symbol
        }

    @property
    def unit(self) -> Unit:
        return self

    @property
    def grain(self) -> int:
        """For a scan of elements."""
        return self.element.size if self.build.accepted.below else 0

    def symbol(self, op: str) -> str:
        return f"{self.description.name}_{op.split(':')[-1]}_{self.backend.name}"

    def __getattr__(self, op: str) -> Callable[..., Any]:
        return partial(self.apply, op)

    def apply(self, op: str, *arguments: Operand) -> Any:
        if op in self.kernels:
            return invoke(self.kernels[op], *arguments)
        return self.scope.loops[op](self, *arguments)

    def inlines(self, op: str, most_instructions: int) -> bool:
        kernel = self.kernels[op].kernel
        return kernel.source is not None and kernel.instructions <= most_instructions

    def elements(self, name: str, *counts: int) -> Place:
        """One, without any count."""
        return do.buffer(name, self.element.times(*counts))

    def constant(
        self, label: str, data: bytes, shape: Shape | None = None, grain: int = 0
    ) -> Place:
        key = data, shape or bytes_of(len(data))
        if key not in self.scope.constants:
            symbol = self.scope.private_symbol(f"constant_{label}")
            self.scope.constants[key] = Buffer(symbol, key[1], "constant", data, grain)
        return self.scope.constants[key].whole

    def words_of(self, values: Sequence[int]) -> list[int]:
        """An element in this back end's limbs, with a value for each lane."""
        element, scale = self.build.produced, self.build.scale
        modulus = self.description.modulus
        stored = values if scale == 1 else [x * self._unscale % modulus for x in values]
        words = [word for limb in zip(*map(element.limbs_of, stored), strict=True) for word in limb]
        return words + [0] * (element.words - len(words))

    @cached_property
    def _unscale(self) -> int:
        return pow(self.build.scale, -1, self.description.modulus)

    def numbers(self, label: str, words: Sequence[int], shape: Shape) -> Place:
        """A constant whose last dimension is an element."""
        data = b"".join(word.to_bytes(shape.unit, "little") for word in words)
        return self.constant(label, data, shape, shape.unit * shape.counts[-1])

    def elements_of(self, label: str, values: Sequence[int]) -> Place:
        """Constants, each of which fills every lane."""
        words = [word for x in values for word in self.words_of([x] * self.backend.lanes)]
        return self.numbers(label, words, self.element.times(len(values)))

    def element_of(self, label: str, value: int) -> Place:
        return self.elements_of(label, [value])[0]

    def load(self, r: Place, label: str, value: int) -> None:
        """From bytes, which all back ends share."""
        self.from_bytes(r, self.constant(label, value.to_bytes(self.encoding.size, "little")))

    def public(
        self, symbol: str, contract: Contract, write: Callable[..., Word | None], *, guarded: bool
    ) -> Procedure:
        """`write` takes the contract's arguments, and gives the result."""
        made = Procedure(symbol, self.backend.name, self.word, contract=contract)
        made.is_guarded = guarded
        with do.writing(made):
            result = write(*(parameter(each, contract.op) for each in contract.arguments))
        made.result = result if contract.returns_int else None
        return made


def shape_of(argument: Argument) -> Shape:
    return Shape(argument.word // 8, (argument.words,))


def parameter(argument: Argument, op: str, stride: int = 0) -> Operand:
    if argument.type in ("uint32", "word"):
        return do.by_value(argument.name, is_public=argument.is_public or op == "sqr_n")
    return do.pointer(argument.name, shape_of(argument), stride=stride, extent=argument.extent)


def bound_by(made: Procedure, function: Leaf, parameters: Iterable[Buffer | Variable]) -> None:
    """These parameters are the function's arguments, in order."""
    made.bounds = function, {each: (at,) for at, each in enumerate(parameters)}


def string(name: str, size: int) -> Argument:
    """Of bytes. Only one called `out` is written."""
    limits = (0,) * size, (255,) * size
    return Argument(name, "out" if name == "out" else "in", "bytes", 8, size, (), *limits)


def invoke(callee: Callee, *arguments: Operand) -> Variable | None:
    returns = callee.contract.returns_int if isinstance(callee, Leaf) else callee.result is not None
    if returns:
        return do.ask("status", callee, *arguments)
    do.call(callee, *arguments)
    return None


class _Owner(Protocol):
    @property
    def unit(self) -> Unit: ...


def procedure(write: Writer) -> Writer:
    """Makes a function a procedure of its first argument's back end, so that using it is a call.

    It is written once for each shape of its places, and each value of its keyword arguments.
    """
    return _called(write, is_shared=False)


def shared_procedure(write: Writer) -> Writer:
    """The same for one that calls no kernel, which all back ends of a target can share."""
    return _called(write, is_shared=True)


def _called(write: Writer, *, is_shared: bool) -> Writer:
    names = [*inspect.signature(write).parameters][1:]

    @wraps(write)
    def call(owner: _Owner, *arguments: Operand, **options: Hashable) -> Variable | None:
        u = owner.unit
        backend = TARGETS[u.backend.target].baseline(u.word) if is_shared else u.backend
        shapes = tuple(x.shape if isinstance(x, Place) else None for x in arguments)
        key = write, backend, u.multiplies_narrowly, shapes, *options.items()
        if key not in u.scope.procedures:
            label = f"{backend.name}_{write.__name__.strip('_')}"
            symbol = u.scope.private_symbol(label, backend.target)
            made = Procedure(symbol, backend.name, u.word, inspect.getdoc(write) or "")
            with do.writing(made):
                made.result = write(owner, *_parameters(names, shapes), **options)
            u.scope.procedures[key] = made
        return invoke(u.scope.procedures[key], *arguments)

    return cast(Writer, call)


def _parameters(names: Sequence[str], shapes: Sequence[Shape | None]) -> list[Operand]:
    pairs = zip(names, shapes, strict=False)
    return [do.pointer(name, shape) if shape else do.by_value(name) for name, shape in pairs]
