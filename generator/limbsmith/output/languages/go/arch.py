"""What Go's assembly needs of an instruction set."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple


class LackingError(Exception):
    """Go's assembler has no such instruction."""


class Slot(NamedTuple):
    """An argument, where Go passes it."""

    place: str
    size: int


class Entry(NamedTuple):
    symbol: str
    slots: Sequence[Slot]
    result: str  # its place, if there is one
    top: int  # of the stack that it gives the function, from its own stack pointer


class Arch(NamedTuple):
    name: str
    arguments: Sequence[str]  # the registers of the C convention
    # From GNU's mnemonic and operands. It gives nothing for what only marks an entry or a frame.
    translate: Callable[[str, str], str]
    enter: Callable[[Entry], Iterable[str]]
    finish: Callable[[list[str]], list[str]] = list


def destination(name: str) -> str:
    """Of a jump: a label, or a function of the same file."""
    return (
        name if name.startswith("at") and name[2:].replace("_", "").isdigit() else f"{name}<>(SB)"
    )
