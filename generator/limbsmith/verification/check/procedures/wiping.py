"""The routine that a public procedure ends by jumping to."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cache, partial
from typing import NamedTuple

from ..execution.convention import check_return, enter
from ..execution.machine import Machine, skipped_page
from ..findings import Fault, Finding
from ..image import Image, Instruction
from ..words.graph import Graph
from ..words.node import Node, Word
from .stepping import Lanes, changed_lanes, departs

JUMP = re.compile(r"(jmp|b|j\w+|b\.\w+|b(?!l )\w\w) ([0-9a-f]+)")
ALWAYS = "jmp", "b"
_RETURN = re.compile(r"ret|bx r14|(pop|ldm).*\{.*r15.*")
_LONGEST = 1000  # instructions of a way out


class Wiping(NamedTuple):
    depth: int  # it overwrites all the stack down to so far below its caller's
    cleared: Lanes  # and it changes no others


def way_out(image: Image, address: int, *, follows: bool) -> list[Instruction]:
    """As far as a return, or a jump that is always taken unless it `follows` those."""
    code = [image.instructions[address]]
    while not _RETURN.fullmatch(code[-1].text) and len(code) < _LONGEST:
        jump = JUMP.fullmatch(code[-1].text)
        is_taken = jump and jump[1] in ALWAYS
        if is_taken and not follows:
            break
        code.append(
            image.instructions[int(jump[2], 16) if jump and is_taken else code[-1].following]
        )
    return code


class _Recording(Machine):
    wiped: set[int]

    def store(self, address: Word, size: int, word: Word, alignment: int = 1) -> None:
        super().store(address, size, word, alignment)
        if isinstance(word, Node) and all(
            word is not self.on_entry(x) for x in self.convention.preserved
        ):
            raise Fault("wiping", "it stores what may be a secret")
        assert isinstance(address, Node)
        self.wiped.update(range(address.data[1], address.data[1] + size))


@cache
def _recording(processor: type[Machine]) -> type[_Recording]:
    return type(processor.__name__, (_Recording, processor), {})


class Wipers:
    """The same instructions, given the same constants, are run once."""

    def __init__(self) -> None:
        self._known: dict[object, Wiping] = {}

    def effect(self, caller: Machine, entry: int) -> Wiping:
        constants = {x: y for x, y in caller.registers.items() if isinstance(y, int) and y}
        code = way_out(caller.image, entry, follows=True)
        # The text would not do: it has absolute addresses, and hides how long an instruction is.
        layout = ((x.address - entry, _encoding(caller.image, x)) for x in code)
        key = type(caller), frozenset(caller.features), *layout, *constants.items()
        if key not in self._known:
            run = partial(_run, caller, entry, constants, {x.address for x in code})
            first, alignment = run(0)
            step = caller.convention.stack_alignment
            others = [run(top)[0] for top in range(step, alignment, step)]
            if any(each.cleared != first.cleared for each in others):
                raise departs("the way out")
            self._known[key] = min([first, *others], key=lambda each: each.depth)
        return self._known[key]


def _encoding(image: Image, each: Instruction) -> int | str:
    """A listing does not say where its last instruction ends."""
    return image.read(each.address, max(each.following - each.address, 0)) or each.text


def _run(
    caller: Machine, entry: int, constants: Mapping[str, int], listed: set[int], top: int
) -> tuple[Wiping, int]:
    """With its caller's stack pointer at `top`. Also gives the alignment that it uses."""
    machine = _recording(type(caller))(Graph(), caller.image, caller.features)
    convention, machine.wiped = machine.convention, set()
    enter(machine, (), top)
    machine.registers |= constants
    machine.run(entry)
    try:
        check_return(machine, top)
        if machine.skips_page:
            raise skipped_page(str(machine.skips_page))
        if (
            machine.depends_on_place
            or (machine.alignment_used > machine.word // 8 and convention.link_register)
            or any(x.address not in listed for x in machine.trace)
        ):
            raise departs("the way out")
        names = {*machine.registers} - {convention.stack_pointer, convention.link_register}
        if changed_lanes(machine, names, constants_too=False) or convention.result in names:
            raise Fault("wiping", "it changes a register, other than to clear it")
        if convention.link_register in machine.written:
            raise departs("the way out")
    except Finding as finding:
        finding.site = finding.site or str(machine.instruction)
        raise
    depth = 0 if convention.link_register else machine.word // 8
    while top - depth - 1 in machine.wiped:
        depth += 1
    return Wiping(depth, changed_lanes(machine, names, constants_too=True)), machine.alignment_used
