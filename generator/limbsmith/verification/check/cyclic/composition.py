"""Runs a ring's procedures. Their loops count from constants, so nothing secret steers them.

A local procedure is run once, on parameters that stand for anything. Those that lay out a public
one's operands are run in its place, and what each stores gets a name: the matrix is then one
array, however its entries came about.

What `muladd` keeps of its first product is far too long a form, until the second product's level
has interpolated it. So a call that fills a parameter `kept` stays pending, and is proved together
with the call that reads it. The name is only a hint.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, permutations
from operator import add, and_, eq, ge, lshift, lt, ne, or_, sub, xor
from typing import NamedTuple

from ..contracts import Contract, Ring
from ..findings import Fault, Unproved
from ..steps import Buffer, Expression, Place, Procedure
from ..words.node import ones
from .calls import Algebra, Name, View, is_linear
from .claims import OUTPUTS, check_outputs, check_parameters
from .forms import UNSET, Array, Piece, Unknown, Value, whole

_OPERATORS = {"+": add, "-": sub, "<<": lshift, "&": and_, "|": or_, "^": xor}
_RELATIONS = {"==": eq, "!=": ne, "<": lt, ">=": ge}
_KEPT, _EARLIER = "kept", "earlier "
_MOST_BLOCKS = 1_000_000
_UNREAD = Unknown("the result depends on what was kept for another call")
_OVERWRITTEN = Unknown("the result depends on an input after a write that may be to its buffer")


class Callee(NamedTuple):
    parameters: Mapping[str, Buffer]
    effects: Mapping[str, Sequence[Piece]]  # on those that it writes
    in_place: bool = False


@dataclass(eq=False)
class _Store:
    """A buffer, or a parameter of the procedure that is being proved."""

    array: Array
    unit: int
    is_writable: bool = True
    is_shared: bool = False  # a public procedure's parameter, which may be the same as another


class _Part(NamedTuple):
    store: _Store
    span: range  # in bytes


@dataclass(eq=False)
class _Pending:
    symbol: str
    kept: _Part
    views: Mapping[str, View]  # copies of its other arguments, as they were


class Composition:
    def __init__(
        self,
        ring: Ring,
        procedures: Mapping[str, Procedure],
        contracts: Mapping[str, Contract],
        effect: Callable[[str], Sequence[Piece]],
    ) -> None:
        """`effect` is that of a kernel which is proved."""
        self._ring, self._procedures, self._contracts = ring, procedures, contracts
        self._effect, self._algebra = effect, Algebra(1 << ring.cell)
        self._callees: dict[object, Callee | None] = {}
        self._calls, self._blocks = count(1), count()
        self._inputs: list[_Store] = []

    def show(self, procedure: Procedure) -> None:
        check_parameters(procedure, self._contracts[procedure.symbol], self._ring)
        parts, self._blocks = self._parameters(procedure), count()
        for name, (store, _) in parts.items():
            store.is_writable, store.is_shared = name in OUTPUTS, True
        self._inputs = [store for store, _ in parts.values() if not store.is_writable]
        self._run(procedure, parts, is_public=True)
        check_outputs(procedure.op, {x: y.store.array for x, y in parts.items()}, self._ring)

    def _length(self, size: int) -> int:
        if 8 * size % self._ring.cell:
            raise Unproved("memory", "a place starts or ends within a cell")
        return 8 * size // self._ring.cell

    def _fresh(self, buffer: Buffer, value: Value) -> _Part:
        return _Part(
            _Store(Array(self._length(buffer.size), value), buffer.unit), range(buffer.size)
        )

    def _parameters(self, procedure: Procedure, prefix: str = "") -> dict[str, _Part]:
        return {
            name: self._fresh(x, whole(prefix + name)) for name, x in _buffers(procedure).items()
        }

    def _once(self, work: Callable[..., Callee], *symbols: str) -> Callee:
        if (key := (work, *symbols)) not in self._callees:
            self._callees[key] = None
            try:
                self._callees[key] = work(*symbols)
            except BaseException:
                del self._callees[key]
                raise
        if found := self._callees[key]:
            return found
        raise Unproved("steps", f"{symbols[-1]} calls itself")

    def _kernel(self, symbol: str) -> Callee:
        effect, contract = self._effect(symbol), self._contracts[symbol]
        buffers = {x.name: Buffer(x.word // 8, x.size) for x in contract.arguments}
        return Callee(buffers, {contract.arguments[0].name: effect}, contract.in_place)

    def _local(self, symbol: str, earlier: str = "") -> Callee:
        """With an earlier call that fills its `kept`, whose parameters its forms may then name."""
        procedure = self._procedures[symbol]
        parts = self._parameters(procedure)
        if earlier:
            parts[_KEPT] = self._fresh(_buffers(procedure)[_KEPT], UNSET)
            first = self._procedures[earlier]
            self._run(first, self._parameters(first, _EARLIER) | {_KEPT: parts[_KEPT]})
        written = self._run(procedure, parts)
        effects = {
            name: [x for x in store.array.read(0, store.array.size) if x[2] != whole(name)]
            for name, (store, _) in parts.items()
            if store in written
        }
        return Callee(_buffers(procedure), effects)

    def _blind(self, symbol: str) -> Callee:
        """Shows only that it is safe, and which parameters it may write."""
        buffers = _buffers(self._procedures[symbol])
        parts = {name: self._fresh(buffer, _UNREAD) for name, buffer in buffers.items()}
        written = self._run(self._procedures[symbol], parts)
        sizes = {name: store.array.size for name, (store, _) in parts.items() if store in written}
        return Callee(buffers, {name: [(0, size, _UNREAD)] for name, size in sizes.items()})

    def _call(
        self, symbol: str, places: Sequence[_Part], names: dict[_Store, Name] | None
    ) -> set[_Store]:
        if symbol not in self._procedures:
            return self._apply(self._once(self._kernel, symbol), places, names, {})
        procedure = self._procedures[symbol]
        parts = _bound(_buffers(procedure), places)
        if kept := parts.get(_KEPT):
            start, stop = self._length(kept.span.start), self._length(kept.span.stop)
            if any(each.name == _KEPT and each.is_written for each in procedure.parameters):
                views = {
                    _EARLIER + x: View(y.array.copy(), y.start)
                    for x, y in self._views(parts).items()
                }
                written = self._apply(self._once(self._blind, symbol), places, names, {})
                pending = _UNREAD._replace(pending=_Pending(symbol, kept, views))
                if kept.store in written:
                    kept.store.array.write(start, stop, pending)
                return written
            (_, _, value), *others = kept.store.array.read(start, stop)
            first = value.pending if isinstance(value, Unknown) and not others else None
            if isinstance(first, _Pending) and first.kept == kept:
                return self._apply(
                    self._once(self._local, symbol, first.symbol), places, names, first.views
                )
        return self._apply(self._once(self._local, symbol), places, names, {})

    def _views(self, parts: Mapping[str, _Part]) -> dict[str, View]:
        return {x: View(y.store.array, self._length(y.span.start)) for x, y in parts.items()}

    def _is_pass(self, symbol: str) -> bool:
        """Whether it is a procedure that calls only linear kernels."""
        steps = (
            self._procedures[symbol].statements() if symbol in self._procedures else [("call", "")]
        )
        called = (self._contracts.get(each[1]) for each in steps if each[0] == "call")
        return all(
            each and not each.toeplitz and each.symbol not in self._procedures for each in called
        )

    def _run(
        self,
        procedure: Procedure,
        parameters: Mapping[str, _Part],
        names: dict[_Store, Name] | None = None,
        *,
        is_public: bool = False,
    ) -> set[_Store]:
        """Gives all that it writes."""
        parts = {**parameters, **{x: self._fresh(y, UNSET) for x, y in procedure.buffers.items()}}
        words, at, written = _Words(procedure.word), 0, set[_Store]()
        while at < len(procedure.blocks):
            if next(self._blocks) > _MOST_BLOCKS:
                raise Unproved("steps", "it runs for too long")
            block, at = procedure.blocks[at], at + 1
            for verb, *operands in block.statements:
                if verb == "set":
                    words.values[operands[0]] = words.of(operands[1])
                elif verb != "call" or (operands[1] and operands[0] not in procedure.timing):
                    raise Unproved("steps", f"a ring's procedures have no such step `{verb}`")
                elif (symbol := operands[0]) in procedure.timing:
                    words.values.pop(operands[1], None)
                else:
                    places = [words.part(x, parts[x.buffer]) for x in _places(operands[2:])]
                    if is_public and self._is_pass(symbol):
                        callee = self._procedures[symbol]
                        self._run(callee, _bound(_buffers(callee), places), {})
                    else:
                        written |= self._call(symbol, places, names)
            if block.target is not None and words.holds(block.condition):
                at = block.target
        return written

    def _apply(
        self,
        callee: Callee,
        places: Sequence[_Part],
        names: dict[_Store, Name] | None,
        earlier: Mapping[str, View],
    ) -> set[_Store]:
        parts = _bound(callee.parameters, places)
        for (name, ours), (_, theirs) in permutations(parts.items(), 2):
            if name in callee.effects and _clash(ours, theirs, in_place=callee.in_place):
                raise Fault("aliasing", "a call writes what may also be another of its arguments")
        views = {**earlier, **self._views(parts)}
        results = [
            (parts[name].store, result)
            for name, pieces in callee.effects.items()
            for piece in pieces
            for result in self._algebra.applied(piece, views[name].start, views)
        ]
        written = {parts[name].store for name in callee.effects}
        if not all(store.is_writable for store in written):
            raise Fault("memory", "it writes an input")
        for store, (start, stop, value) in results:
            for other in self._inputs if store.is_shared else ():
                other.array.write(start, stop, _OVERWRITTEN)
            if names is not None and not store.is_shared and is_linear(value):
                value = self._named(names, store, (start, stop, value))
            store.array.write(start, stop, value)
        return written

    def _named(self, names: dict[_Store, Name], store: _Store, piece: Piece) -> Value:
        if store not in names:
            names[store] = Name(next(self._calls), Array(store.array.size, UNSET))
        definition = names[store].definition
        if any(old not in (UNSET, piece[2]) for _, _, old in definition.read(*piece[:2])):
            return Unknown("the result depends on a place that one pass fills in two ways")
        definition.write(*piece)
        return whole(names[store])


class _Words:
    def __init__(self, bits: int) -> None:
        self.values: dict[str, int] = {}
        self._mask = ones(bits)

    def of(self, word: Expression) -> int:
        if isinstance(word, int | str):
            return word & self._mask if isinstance(word, int) else self.values[word]
        if word.operator not in _OPERATORS:
            raise Unproved("steps", f"a ring's procedures have no operator `{word.operator}`")
        return int(_OPERATORS[word.operator](*map(self.of, word.operands))) & self._mask

    def holds(self, condition: tuple[str, Expression, Expression] | None) -> bool:
        return not condition or _RELATIONS[condition[0]](*map(self.of, condition[1:]))

    def part(self, place: Place, within: _Part) -> _Part:
        start = place.offset + sum(self.of(index) * stride for index, stride in place.indices)
        if start + place.size > len(within.span):
            raise Fault("memory", f"it reaches outside {place.buffer}")
        return _Part(within.store, within.span[start : start + place.size])


def _buffers(procedure: Procedure) -> dict[str, Buffer]:
    if procedure.count or not all(each.buffer and not each.extent for each in procedure.parameters):
        raise Unproved("steps", "a ring's procedures take only whole arrays")
    if any(each.name.startswith(_EARLIER) for each in procedure.parameters):
        raise Unproved("readable", "a parameter's name has a space")
    return {each.name: each.buffer for each in procedure.parameters if each.buffer}


def _places(operands: Sequence[object]) -> list[Place]:
    places = [each for each in operands if isinstance(each, Place)]
    if len(places) < len(operands):
        raise Unproved("steps", "a ring's procedures pass only arrays")
    return places


def _bound(parameters: Mapping[str, Buffer], places: Sequence[_Part]) -> dict[str, _Part]:
    parts = {}
    for (name, (unit, size)), (store, span) in zip(parameters.items(), places, strict=True):
        if size > len(span) or span.start % unit or store.unit % unit:
            raise Fault("memory", f"what is passed as {name} is too short, or may not be aligned")
        parts[name] = _Part(store, span[:size])
    return parts


def _clash(ours: _Part, theirs: _Part, *, in_place: bool) -> bool:
    may_share = ours.store is theirs.store or (ours.store.is_shared and theirs.store.is_shared)
    overlap = ours.span.start < theirs.span.stop and theirs.span.start < ours.span.stop
    return may_share and overlap and not (in_place and ours.span.start == theirs.span.start)
