"""Reads a procedure's certificate: where its buffers and variables are, as each block starts.

It only says where to look. All that is trusted of it is checked here: that nothing overlaps.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

from ..certificate import misfit
from ..execution.convention import parts_of
from ..steps import Procedure


class Held(NamedTuple):
    buffer: str
    offset: int
    size: int
    register: str


class Start(NamedTuple):
    length: int  # the block's instructions, without those that only Win64 has
    live: tuple[str, ...]
    held: tuple[Held, ...]
    inlined: str  # the name of the certificate, if the block is a kernel


@dataclass(frozen=True)
class Placement:
    frame: int
    outgoing: range
    spills: range
    private: range  # the spills, and the variables' slots
    buffers: Mapping[str, int]
    homes: Mapping[str, str | int]  # a register, or an offset
    starts: tuple[Start, ...]


def read_placement(text: str, procedure: Procedure) -> Placement:
    try:
        placement = _placement(json.loads(text), procedure)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise misfit("it is missing or cannot be read") from None
    spans = [range(x, x + procedure.buffers[name].size) for name, x in placement.buffers.items()]
    if not _are_apart([*spans, placement.private], placement.frame):
        raise misfit("the parts of the frame overlap")
    size = procedure.word // 8
    if any(x % procedure.buffers[name].unit for name, x in placement.buffers.items()):
        raise misfit("a buffer is not aligned")
    for start in placement.starts:
        homes = [placement.homes.get(name, -1) for name in start.live]
        slots = [range(x, x + size) for x in homes if isinstance(x, int)]
        registers = [x for x in homes if isinstance(x, str)]
        registers += [part for each in start.held for part in parts_of(each.register)]
        held = [
            range(x, x + y.size)
            for y in start.held
            for x in [placement.buffers[y.buffer] + y.offset]
        ]
        is_within = all(
            0 <= x.offset <= procedure.buffers[x.buffer].size - x.size for x in start.held
        )
        is_within &= all(
            placement.spills.stop <= x.start and x.stop <= placement.private.stop for x in slots
        )
        if (
            not is_within
            or len({*registers}) < len(registers)
            or not _are_apart(slots + held, placement.frame)
        ):
            raise misfit("two things are in one place")
    if placement.starts[0].held or placement.starts[-1].held:
        raise misfit("something is held at the start, or at the end")
    return placement


def _are_apart(spans: list[range], end: int) -> bool:
    spans = sorted([range(0), *spans, range(end, end)], key=lambda span: (span.start, span.stop))
    is_ordered = all(first.stop <= second.start for first, second in pairwise(spans))
    return is_ordered and spans[0].start == 0 and spans[-1].stop == end


def _number(value: Any) -> int:
    if type(value) is not int or not 0 <= value < 1 << 24:
        raise ValueError(value)
    return value


def _placement(data: Mapping[str, Any], procedure: Procedure) -> Placement:
    first, middle, last = map(_number, data["spills"])
    buffers = {name: _number(data["buffers"][name]) for name in procedure.buffers}
    homes = {
        x: parts_of(y)[0] if isinstance(y, str) else _number(y) for x, y in data["homes"].items()
    }
    starts = tuple(
        Start(
            _number(each["length"]),
            tuple(each["live"].split()),
            tuple(
                Held(str(x[0]), _number(x[1]), _number(x[2]), str(x[3]))
                for x in each.get("held", ())
            ),
            str(each.get("inlined", "")),
        )
        for each, _ in zip(data["blocks"], procedure.blocks, strict=True)
    )
    for held in (held for start in starts for held in start.held):
        if held.buffer not in buffers or held.size not in (1, 2, 4, 8, 16, 32, 64):
            raise ValueError(held)
    if not first <= middle <= last:
        raise ValueError(middle)
    outgoing = range(min([first, *buffers.values()]))
    return Placement(
        _number(data["frame"]),
        outgoing,
        range(first, middle),
        range(first, last),
        buffers,
        homes,
        starts,
    )
