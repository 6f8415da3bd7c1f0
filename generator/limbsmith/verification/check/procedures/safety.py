"""Shows that a procedure's steps are safe, whatever its caller passes within its contract.

It follows the steps on ranges. A branch that they do not decide is taken both ways. A loop is done
with once it comes back to a state that has already been followed.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import combinations

from ..contracts import Argument, Contract
from ..findings import Fault, Finding, Unproved
from ..specification import SPECS
from ..steps import Block, Buffer, Expression, Parameter, Place, Procedure, Statement
from ..words.node import ones
from . import arrays, extents, ranges
from .accesses import Accesses, Pointer, State
from .arrays import Array, Contents
from .ranges import Range, between, either, exactly

_MOST_STEPS = 2_000_000
_DEEPEST_CALLS = 32
_EXACT_CONSTANT = 4096  # bytes; of a longer one it is enough to know that it is public
_PATIENCE = 6  # turns, before ranges that still grow are widened


class Safety:
    """For the procedures of one file."""

    def __init__(
        self,
        procedures: Mapping[str, Procedure],
        contracts: Mapping[str, Contract],
        read_constant: Callable[[Procedure, str], bytes],
    ) -> None:
        self.procedures, self.contracts, self._read_constant = procedures, contracts, read_constant
        self._constants: dict[tuple[str, str], Array] = {}
        self.outcomes: dict[object, tuple[Range | None, list[Contents]]] = {}  # of calls
        self.steps, self.constant_time = 0, True
        self.inputs: set[int] = set()  # the caller's arrays that come with something in them

    def show(self, procedure: Procedure) -> None:
        self.steps, self.constant_time = 0, procedure.constant_time
        state, pointers = State({}, []), {}
        for each in procedure.parameters:
            if each.buffer:
                pointers[each.name] = Pointer(
                    len(state.memory), (0,), each.buffer.size // each.buffer.unit
                )
                state.memory.append(self.item(procedure, each))
            else:
                (low, high), *_ = [*(x.limits(0) for x in self.like(each)), (0, ones(32))]
                high = ones(procedure.word) if each.name == procedure.count else high
                state.words[each.name] = between(low, high, not each.is_public)
        self.inputs = {at for at, x in enumerate(state.memory) if any(x.contents.cells)}
        for words in extents.cases(procedure, state.words):
            run = _Run(self, procedure, dict(pointers), 0)
            end = run.follow(State(words, list(state.memory)))
            if not procedure.count:
                run.check_outputs(end)
            elif end.words[procedure.count].high:
                raise Fault("steps", "it may return before it has done every item")

    def like(self, parameter: Parameter) -> list[Argument]:
        symbol, indices = parameter.like or ("", ())
        found = [self.contracts[symbol].arguments[at] for at in indices]
        unit, size = parameter.buffer or (4, 4)
        if found and ({x.word for x in found} != {8 * unit} or sum(x.size for x in found) != size):
            raise Unproved("readable", f"{parameter.name} is not of the size that {symbol} takes")
        return found

    def item(self, procedure: Procedure, parameter: Parameter) -> Array:
        """As the caller passes it."""
        assert parameter.buffer
        unit, size = parameter.buffer
        blank = Contents((None,) * (size // unit))
        array = Array(parameter.name, unit, blank, parameter.is_written, procedure.in_place)
        if not parameter.like and not parameter.is_written:
            return array.holding(arrays.anything(unit, size // unit, is_secret=True))
        for start, argument in _end_to_end(self.like(parameter)):
            array = array.written(start, arrays.promised(argument)) if argument.is_input else array
        return array

    def constant(self, procedure: Procedure, name: str) -> Array:
        (unit, size), digest, grain = procedure.constants[name]
        if (key := (f"{unit} {size} {grain}", digest)) not in self._constants:
            data = self._read_constant(procedure, name)
            contents = arrays.anything(unit, size // unit, is_secret=False)
            if size <= _EXACT_CONSTANT or grain:
                contents = arrays.known(data, unit, grain)
            self._constants[key] = Array(name, unit, contents, is_writable=False)
        return self._constants[key]


def _end_to_end(arguments: Sequence[Argument]) -> Iterator[tuple[int, Argument]]:
    return ((sum(x.words for x in arguments[:at]), each) for at, each in enumerate(arguments))


class _Run(Accesses):
    """One call of a procedure."""

    def __init__(
        self, safety: Safety, procedure: Procedure, pointers: dict[str, Pointer], depth: int
    ) -> None:
        super().__init__(procedure, pointers, safety.inputs, constant_time=safety.constant_time)
        self._safety, self._depth = safety, depth

    def follow(self, state: State) -> State:
        procedure, base = self._procedure, len(state.memory)
        own = [
            Array(x, unit, Contents((None,) * (size // unit)))
            for x, (unit, size) in procedure.buffers.items()
        ]
        own += [self._safety.constant(procedure, name) for name in procedure.constants]
        for name, array in zip((*procedure.buffers, *procedure.constants), own, strict=True):
            self._pointers[name] = Pointer(len(state.memory), (0,), len(array.contents.cells))
            state.memory.append(array)
        try:
            state = self._flow(state)
        except Finding as finding:
            finding.site = finding.site or procedure.symbol
            raise
        del state.memory[base:]
        return state

    def _flow(self, first: State) -> State:
        blocks, pending = self._procedure.blocks, {0: first}
        ends = {
            x.target: at for at, x in enumerate(blocks) if x.target is not None and x.target <= at
        }
        # For each loop that has been left in some states but not in all: what has come to its head.
        followed: dict[int, tuple[State, int] | None] = {}
        while (at := min(pending, default=None)) != len(blocks):
            if at is None:
                raise Fault("steps", "it never returns")
            self._state, block = pending.pop(at), blocks[at]
            if block.alike and block.alike[0] in self._state.words:
                name, low, high = block.alike
                self._state.words[name] = either(self._state.words[name], between(low, high, False))
                followed[at] = followed.get(at) or (self._state.copy(), 0)
            edges = self._run(block, at)
            for head, end in ends.items() if edges[1:] else ():
                if head <= at <= end and any(not head <= target <= end for target, _ in edges):
                    followed.setdefault(head, None)
            for target, state in edges:
                if target > at:
                    followed.pop(target, None)
                elif target in followed:
                    before, turns = followed[target] or (None, 0)
                    state = (
                        before.joined(state, self._bits, widens=turns > _PATIENCE)
                        if before
                        else state
                    )
                    if state == before:
                        continue
                    followed[target] = state.copy(), turns + 1
                waiting = pending.get(target)
                pending[target] = waiting.joined(state, self._bits) if waiting else state
        return pending[len(blocks)]

    def _run(self, block: Block, at: int) -> list[tuple[int, State]]:
        self._safety.steps += 1 + len(block.statements)
        if self._safety.steps > _MOST_STEPS:
            raise Unproved("steps", f"it takes over {_MOST_STEPS} steps to follow")
        for statement in block.statements:
            self._step(statement)
        if not block.condition or block.target is None:
            return [(at + 1 if block.target is None else block.target, self._state)]
        relation, left, right = block.condition
        x, y = self._public(left, "a branch"), self._public(right, "a branch")
        edges = []
        for target, holds in ((block.target, True), (at + 1, False)):
            if narrowed := ranges.narrowed(relation, x, y, holds=holds):
                edges.append((target, state := self._state.copy()))
                state.words |= {left: narrowed} if isinstance(left, str) else {}
        return edges

    def _step(self, statement: Statement) -> None:
        words = self._state.words
        match statement:
            case "set", name, value:
                words[name] = self._word(value)
            case "accumulate", low, high, *_:
                operands = [*map(self._word, statement[1:])]  # each is checked
                is_secret = any(each.is_secret for each in operands)
                words[low] = words[high] = between(0, ones(self._bits), is_secret)
            case "store", place, value:
                pointer = self._word_pointer(place)
                unit = self._state.memory[pointer.array].unit
                self._write(pointer, arrays.as_cells(self._word(value), unit, pointer.cells))
            case "call", symbol, result, *arguments:
                found = self._call(symbol, arguments)
                if result and not found:
                    raise Fault("initialised", f"{symbol} gives no result")
                self._state.words |= {result: _low_32_bits(found)} if result and found else {}
            case ("next",):
                self._next_items()
            case "clear", place:
                pointer = self._pointer(place)
                self._write(pointer, Contents((exactly(0),) * pointer.cells))
            case _:
                self._bulk(*statement)

    def _bulk(self, verb: str, target: Place, *operands: Place | Expression) -> None:
        first = self._pointer(target)
        old, unit = self._read(first), self._state.memory[first.array].unit
        source = operands[0] if isinstance(operands[0], Place) else None
        second = self._pointer(source) if source else first
        if source and (self._state.memory[second.array].unit != unit or self._meet(target, source)):
            raise Fault(
                "aliasing",
                f"{target.buffer} and {source.buffer} may overlap, or differ in their cells",
            )
        new = self._read(second)
        if verb == "copy":
            self._write(first, new)
            return
        steering = operands[bool(source)]
        assert not isinstance(steering, Place)
        bit, is_by_lane = self._word(steering), any(operands[2:])
        if bit.high > (15 if verb == "rows" else 1) and not is_by_lane:
            raise Fault("bounds", f"what steers `{verb}` may be out of range")
        if verb == "halves":
            new = Contents(tuple(old.cells[at ^ 16 // unit] for at in range(first.cells)))
        elif verb == "rows":
            whole = arrays.anything(unit, first.cells, is_secret=True)
            new = whole if None not in new.cells else Contents((None,) * first.cells)
        cells, limits = arrays.merged(old, new)
        cells = tuple(x and between(x.low, x.high, x.is_secret or bit.is_secret) for x in cells)
        # Some lanes of one number, and the rest of another, are within no limit.
        contents = Contents(cells, () if verb in ("halves", "rows") or is_by_lane else limits)
        for pointer in (first, second)[: 1 + (verb == "swap")]:
            self._write(pointer, contents)

    def _next_items(self) -> None:
        procedure, state = self._procedure, self._state
        assert procedure.count
        if not state.words[procedure.count].low:
            raise Fault("memory", "it may step past the last item")
        self.check_outputs(state)
        state.words[procedure.count] = ranges.apply(
            "-", self._bits, state.words[procedure.count], exactly(1)
        )
        for each in procedure.parameters:
            if each.buffer:
                state.memory[self._pointers[each.name].array] = self._safety.item(procedure, each)

    def check_outputs(self, state: State) -> None:
        for each in self._procedure.parameters:
            like = self._safety.like(each) if each.buffer else []
            if each.is_written or any(argument.is_output for argument in like):
                array = state.memory[self._pointers[each.name].array]
                if None in array.contents.cells[: extents.sure_size(each, state.words)]:
                    raise Fault("initialised", f"part of {each.name} is never written")
                for start, argument in _end_to_end(like):
                    if not argument.is_output or not arrays.meets(
                        array.read([start], argument.words), argument
                    ):
                        raise Fault("bounds", f"{each.name} may be left outside its bounds")

    def _call(self, symbol: str, arguments: Sequence[Place | Expression]) -> Range | None:
        if symbol in self._procedure.timing:
            return between(0, ones(32), False)
        if callee := self._safety.procedures.get(symbol):
            return self._call_procedure(callee, arguments)
        contract = self._safety.contracts[symbol]
        if self._safety.constant_time and not contract.constant_time:
            raise Fault("constant time", f"it calls {symbol}, which is not constant time")
        places: dict[Argument, tuple[Place, Pointer]] = {}
        for argument, given in zip(contract.arguments, arguments, strict=True):
            if argument.by_value:
                contents = Contents((self._word(given),))
            else:
                pointer = self._passed(given, Buffer(argument.word // 8, argument.size))
                assert isinstance(given, Place)
                places[argument] = given, pointer
                contents = self._read(pointer) if argument.is_input else arrays.promised(argument)
            if not arrays.meets(contents, argument):
                subject = (
                    Fault("initialised", "") if None in contents.cells else Fault("bounds", "")
                )
                raise Fault(
                    subject.subject,
                    f"{argument.name} may be outside its bounds in a call of {symbol}",
                )
        for (first, x), (second, y) in combinations(places.items(), 2):
            may_share = contract.in_place and (first.is_input or second.is_input)
            is_written = first.is_output or second.is_output
            if (
                is_written
                and self._overlap(x[1], y[1], may_share)
                and (may_share or self._meet(x[0], y[0]))
            ):
                raise Fault(
                    "aliasing", f"{first.name} and {second.name} may overlap in a call of {symbol}"
                )
        for argument, (_, pointer) in places.items():
            for at, piece in arrays.pieces(argument) if argument.is_output else ():
                starts = tuple(start + at for start in pointer.starts)
                self._write(Pointer(pointer.array, starts, len(piece.cells)), piece)
        kind = SPECS[contract.op].kind if contract.op in SPECS else ""
        return {"zero": between(0, 1, True), "reduced": between(0, ones(32), True)}.get(kind)

    def _call_procedure(
        self, callee: Procedure, arguments: Sequence[Place | Expression]
    ) -> Range | None:
        if callee.op or self._depth == _DEEPEST_CALLS:
            raise Unproved("steps", f"the call of {callee.symbol} is public, or nested too deeply")
        words, pointers, memory = {}, {}, self._state.memory
        for each, given in zip(callee.parameters, arguments, strict=True):
            if each.buffer:
                pointers[each.name] = self._passed(given, each.buffer)
            else:
                words[each.name] = _low_32_bits(self._word(given))
        passed = [*pointers.values()]
        # What comes of a call follows from what it is given, unless the operands might be others.
        is_plain = all(len(x.starts) == 1 and not memory[x.array].is_shared for x in passed)
        is_plain &= all(
            x == y or not self._overlap(x, y, False) for x, y in combinations(passed, 2)
        )
        before = [self._read(pointer) for pointer in passed] if is_plain else []
        forms = ((passed.index(x), memory[x.array].is_writable) for x in passed)
        key = callee, self._safety.constant_time, *words.values(), *forms, *before
        if is_plain and key in self._safety.outcomes:
            result, after = self._safety.outcomes[key]
            for pointer, old, new in zip(passed, before, after, strict=True):
                if new != old or (
                    memory[pointer.array].is_writable
                    and callee.parameters
                    and self._straddles(pointer)
                ):
                    self._write(pointer, new)
            return result
        run = _Run(self._safety, callee, pointers, self._depth + 1)
        end = run.follow(State(words, memory))
        self._state.memory, result = end.memory, end.words[callee.result] if callee.result else None
        if is_plain:
            self._safety.outcomes[key] = result, [self._read(pointer) for pointer in passed]
        return result


def _low_32_bits(word: Range) -> Range:
    return ranges.wrapped(word.low, word.high, word.is_secret, 32)
