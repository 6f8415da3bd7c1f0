"""How a function is entered and left, and what a procedure keeps in registers."""

from __future__ import annotations

from collections.abc import Sequence

from ..findings import Fault
from ..words.node import Word
from .machine import CALLER, STACK, STACK_GRAIN, Machine
from .memory import Region

OWN_FRAME = "the frame"  # a procedure's, from its stack pointer up


def enter(machine: Machine, slots: Sequence[Word], top: int) -> None:
    """`slots` go into the argument registers, and then onto the stack, which starts at `top`."""
    convention, size = machine.convention, machine.word // 8
    machine.registers.update(zip(convention.arguments, slots, strict=False))
    stacked, back = slots[len(convention.arguments) :], machine.address(CALLER, 0)
    start = top + convention.home_space
    words = {start + size * at: word for at, word in enumerate(stacked)}
    if convention.link_register:
        machine.registers[convention.link_register] = back
    else:
        top -= size
        words[top] = back
    span = range(top, start + size * len(stacked))
    stack = Region(machine.graph, STACK, size, span, STACK_GRAIN, writable=True)
    for offset, word in words.items():
        stack.store(offset, size, word)
    machine.paging.touch(top, in_frame=False)
    machine.regions[STACK] = stack
    machine.set(convention.stack_pointer, machine.address(STACK, top))


def check_return(machine: Machine, top: int) -> None:
    convention = machine.convention
    if machine.get(convention.stack_pointer) is not machine.address(STACK, top):
        raise Fault("calling convention", "the stack pointer is not restored")
    for name in convention.preserved:
        now, before = (
            machine.graph.slice(word, 0, convention.preserved_bits)
            for word in (machine.get(name), machine.on_entry(name))
        )
        if now is not before:
            raise Fault("calling convention", f"{name} is not preserved")


def parts_of(register: str) -> list[str]:
    """The machine has one name for each size of an x86 vector, and two for a Q register."""
    if register[0] == "q":
        return [f"d{2 * int(register[1:]) + half}" for half in (0, 1)]
    return ["z" + register[1:] if register[1:3] == "mm" else register.replace("lr", "r14")]


def hold(machine: Machine, register: str, size: int, word: Word) -> None:
    """Nothing is known of the register's other bits."""
    graph, start = machine.graph, 0
    for name in parts_of(register):
        width = machine.widths[name]
        bits = min(8 * size - start, width)
        rest = graph.slice(machine.on_entry(name), bits, width - bits)
        machine.registers[name] = graph.join([(0, graph.slice(word, start, bits)), (bits, rest)])
        start += bits


def held(machine: Machine, register: str, size: int) -> Word:
    words = (machine.get(name) for name in parts_of(register))
    return machine.graph.slice(
        machine.graph.join((64 * at, x) for at, x in enumerate(words)), 0, 8 * size
    )
