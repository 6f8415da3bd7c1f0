"""Gives each variable one place to be between blocks: a register, or a slot in the frame."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from ...ir.procedures import statements as st
from ...ir.procedures.values import Buffer, Place, Variable, parts
from .blocks import Block
from .control import Control

Name = Variable | Buffer  # a parameter's buffer stands for the pointer to it
_TURNS = 8  # that a loop is taken to make


def names(found: Iterable[object]) -> Iterator[Name]:
    for each in found:
        if isinstance(each, Variable):
            yield each
        elif isinstance(each, Place) and each.buffer.kind in ("parameter", "status"):
            yield each.buffer


def stepped(procedure: st.Procedure) -> list[Buffer]:
    return [x for x in procedure.parameters if isinstance(x, Buffer) and x.stride]


class Liveness:
    def __init__(
        self, procedure: st.Procedure, blocks: Sequence[Block], result: Variable | None
    ) -> None:
        self.weights: Counter[Name] = Counter()
        self.entering: dict[Block, dict[Name, None]] = {block: {} for block in blocks}
        self.leaving: dict[Block, dict[Name, None]] = {block: {} for block in blocks}
        self.leaving[blocks[-1]] = {result: None} if result else {}
        steps = {block: [*_steps(procedure, block)][::-1] for block in blocks}
        following = dict(pairwise(blocks))
        is_changing = True
        while is_changing:
            is_changing = False
            for block in reversed(blocks):
                falls = block.condition or not block.target
                for successor in filter(None, (block.target, falls and following.get(block))):
                    assert isinstance(successor, Block)
                    self.leaving[block] |= self.entering[successor]
                live = dict(self.leaving[block])
                for written, read in steps[block]:
                    live = {x: None for x in live if x not in written} | dict.fromkeys(read)
                is_changing |= len(live) > len(self.entering[block])
                self.entering[block] = live
        for block in blocks:
            for written, read in steps[block]:
                self.weights.update(dict.fromkeys((*written, *read), _TURNS**block.depth))


def _steps(procedure: st.Procedure, block: Block) -> Iterator[tuple[list[Name], list[Name]]]:
    """What each writes, and what it reads."""
    yield [block.result] if block.result else [], []
    for statement in [block.work] if block.work else block.statements:
        read = [*names(st.operands(statement))]
        match statement:
            case st.Assign(target):
                yield [target], read
            case st.NextItems():
                assert procedure.count
                yield [], [*stepped(procedure), procedure.count]
            case _:
                yield [], read
    yield [], [*names(parts(block.condition))]


def registers_for(
    control: Control, blocks: Sequence[Block], live: Liveness
) -> dict[Name, str | None]:
    """The most used variables choose first. None stands for a slot."""
    rivals: defaultdict[Name, set[Name]] = defaultdict(set)
    barred: defaultdict[Name, set[str]] = defaultdict(set)
    for block, following in zip(blocks, [*blocks[1:], blocks[-1]], strict=True):
        clobbered = {hold.register for hold in (*block.holds, *following.holds)}
        clobbered |= {*control.clobbered} if block.call else set()
        clobbered |= block.inlined.function.written if block.inlined else set()
        for name in live.leaving[block]:
            barred[name] |= clobbered
        for together in (live.entering[block], live.leaving[block]):
            for name in together:
                rivals[name].update(together)
    homes: dict[Name, str | None] = {}
    for name in sorted(rivals, key=lambda each: -live.weights[each]):
        taken = barred[name].union(filter(None, map(homes.get, rivals[name])))
        choices = (*control.scratch_homes, *control.saved_homes)
        homes[name] = next((register for register in choices if register not in taken), None)
    return homes
