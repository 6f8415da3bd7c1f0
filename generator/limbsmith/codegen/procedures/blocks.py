"""A procedure as a list of blocks, each of which runs on into the next unless it jumps."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from ...ir.procedures import statements as st
from ...ir.procedures.values import Condition, Expression, Place, Variable, Word
from ..code import GENERAL
from .bulk import Hold, cut, is_aligned
from .control import Control
from .inlining import Inlined


@dataclass(eq=False)
class Block:
    """Statements, of which only the last may be a call; or else one piece of `work`, or none."""

    depth: int  # of the loops around it
    holds: tuple[Hold, ...]  # as it starts
    statements: list[st.Simple] = field(default_factory=list)
    work: st.Bulk | st.Call | None = None
    inlined: Inlined | None = None
    result: Variable | None = None  # of the call that ended the block before
    condition: Condition | None = None
    target: Block | None = None
    counter: st.Counter | None = None  # of the loop that starts here

    @property
    def call(self) -> st.Call | None:
        last = self.statements[-1] if self.statements else None
        return last if isinstance(last, st.Call) else None


class Flattener:
    def __init__(
        self,
        control: Control,
        word: int,
        inlined: Mapping[int, tuple[Inlined, tuple[Hold, ...]]],  # by the identity of each `Hot`
    ) -> None:
        self._control, self._word, self._inlined = control, word, inlined
        self.blocks = [Block(0, ())]
        self._exits: list[Block] = []
        self._holds: tuple[Hold, ...] = ()
        self._hot: tuple[st.Callee, Inlined] | None = None
        self._variables = 0

    def variable(self, name: str, value: Word) -> Variable:
        """The dot keeps its name apart from the procedure's own."""
        self._variables += 1
        self.add([st.Assign(variable := Variable(f"{name}.{self._variables}"), value)])
        return variable

    def add(self, body: Sequence[st.Statement]) -> None:
        for statement in body:
            match statement:
                case st.Call(callee) if self._hot and callee is self._hot[0]:
                    self._work(statement).inlined = self._hot[1]
                case st.Call(result=result):
                    self.blocks[-1].statements.append(statement)
                    self._start().result = result
                case st.Assign() | st.Accumulate() | st.Store() | st.NextItems() | st.Remark():
                    self.blocks[-1].statements.append(statement)
                case st.Leave(condition):
                    self._jump(condition, self._exits[-1])
                case st.Loop():
                    self._loop(statement)
                case st.When():
                    self._when(statement)
                case st.Hot():
                    self._hot_loop(statement)
                case st.Hold():
                    self._hold(statement)
                case st.Scan():
                    self._scan(statement)
                case st.AddRows() if not self._control.vectors:
                    self._add_rows_by_words(statement)
                case _:
                    self._bulk(statement)

    def _start(self, block: Block | None = None) -> Block:
        block = block or Block(0, ())
        block.depth, block.holds = len(self._exits), self._holds
        self.blocks.append(block)
        return block

    def _jump(self, condition: Condition | None, target: Block) -> None:
        self.blocks[-1].condition, self.blocks[-1].target = condition, target
        self._start()

    def _work(self, work: st.Bulk | st.Call | None) -> Block:
        last = self.blocks[-1]
        block = self._start() if last.statements or last.result else last
        block.work = work
        self._start()
        return block

    def _loop(self, loop: st.Loop) -> None:
        self._exits.append(after := Block(0, ()))
        head, (*body, last) = self._start(), loop.body
        head.counter = loop.counter
        self.add(body if isinstance(last, st.Leave) else loop.body)
        self.blocks[-1].condition = ~last.condition if isinstance(last, st.Leave) else None
        self.blocks[-1].target = head
        self._exits.pop()
        self._start(after)

    def _when(self, when: st.When) -> None:
        self._jump(~when.condition, skipped := Block(0, ()))
        self.add(when.body)
        if when.otherwise:
            self.blocks[-1].target = after = Block(0, ())
            self._start(skipped)
            self.add(when.otherwise)
            skipped = after
        self._start(skipped)

    @contextmanager
    def _holding(self, holds: tuple[Hold, ...]) -> Iterator[None]:
        """A block without work loads the registers, and another stores them."""
        assert not self._holds
        if holds:
            self._work(None)
            self.blocks[-1].holds = self._holds = holds
        yield
        if holds:
            self._work(None)
            self.blocks[-1].holds = self._holds = ()

    def _hot_loop(self, hot: st.Hot) -> None:
        inlined, holds = self._inlined.get(id(hot), (None, ()))
        self._hot = (hot.kernel, inlined) if inlined else None
        with self._holding(holds):
            self.add(hot.body)
        self._hot = None

    def _hold(self, hold: st.Hold) -> None:
        by_words = not self._control.vectors and any(
            isinstance(x, st.AddRows) for x in st.walk(hold.body)
        )
        with self._holding(() if by_words else self._holds_for(hold.place)[0]):
            self.add(hold.body)

    def _holds_for(self, place: Place, *others: Place) -> tuple[tuple[Hold, ...], int]:
        """Also gives how many of the place's first bytes have all found a register."""
        control, vectors, holds, covered = self._control, self._control.vectors, [], 0
        words, numbers = [*control.holdable], [*vectors.holdable] if vectors else []
        for start, size, bank in cut(control, place.size, all(map(is_aligned, (place, *others)))):
            if not (words if bank == GENERAL else numbers):
                break
            register = (
                vectors.name(numbers.pop(0), size) if vectors and bank != GENERAL else words.pop(0)
            )
            holds.append(Hold(place.buffer, place.offset + start, size, bank, register))
            covered = start + size
        return tuple(holds), covered

    def _scan(self, scan: st.Scan) -> None:
        """Each entry up to the wanted one replaces the last. A pass takes what registers hold."""
        index, table = self.variable("index", scan.index), self._hoisted(scan.table)
        target, unit, start = scan.target.flat, scan.target.shape.unit, 0
        table, top = table.shaped(len(table), len(target)), self._word - 1
        while start < len(target):
            _, size = self._holds_for(target[start:], table[1:][0][start:] if table[1:] else target)
            if scan.grain:
                size = max(size // scan.grain, 1) * scan.grain
            part = slice(start, start := start + size // unit)
            # The top bit of `ahead`, or of each of its bytes, is set until the index is passed.
            lanes, i = scan.lanes, self.variable("i", 1)
            ahead = self.variable("ahead", index + lanes.each(127) if lanes else 0 - index)
            turn: list[st.Statement] = [
                st.Move(target[part], table[i][part], ahead if lanes else ahead >> top, lanes),
                st.Assign(ahead, ahead - lanes.each(1) if lanes else ahead + 1),
                st.Assign(i, i + 1),
                st.Leave(i.equals(len(table))),
            ]
            loop = [st.Loop(turn, st.Counter(i, 1, len(table) - 1))] * (len(table) > 1)
            with self._holding(self._holds_for(target[part], table[i][part])[0]):
                self.add([st.Copy(target[part], table[0][part]), *loop])

    def _add_rows_by_words(self, rows: st.AddRows) -> None:
        selector, size = self.variable("selector", rows.selector), self._word // 8
        masks = [self.variable("mask", -(selector >> at & 1)) for at in range(st.ROWS)]
        source = self._hoisted(rows.source)
        for start in range(0, rows.target.size, size):
            word = rows.target.run(start, size)
            total: Expression = word.value
            for row, mask in zip(source, masks, strict=True):
                total ^= row.run(start, size).value & mask
            self.add([st.Store(word, total)])

    def _bulk(self, work: st.Bulk) -> None:
        """Its words are worked out first, so that the block itself only moves data."""
        changes: dict[str, object] = {}
        for name, operand in vars(work).items():
            if isinstance(operand, Place):
                changes[name] = self._hoisted(operand)
            elif isinstance(operand, Expression) and not isinstance(operand, Variable):
                changes[name] = self.variable(name, operand)
        if work.target.size:
            self._work(replace(work, **changes))  # type: ignore[arg-type]

    def _hoisted(self, place: Place) -> Place:
        indices = tuple(
            (x if isinstance(x, Variable) else self.variable("index", x), stride)
            for x, stride in place.indices
        )
        return replace(place, indices=indices)
