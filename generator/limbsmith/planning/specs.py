"""What a protocol asks of one back end."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from ..description.model import HostFunction
from .entries import Loops


@dataclass(frozen=True)
class Specs:
    ops: tuple[str, ...] = ()  # under the contracts that the representation gives them
    hosted: tuple[HostFunction, ...] = ()  # each under another library's contract
    inlined: tuple[str, ...] = ("sqr",)  # those that a hot loop may want for itself
    # Formulas whose values share the lanes. They come all or none, and may change the layout.
    packed: tuple[str, ...] = ()
    staged: tuple[str, ...] = ()  # what takes their place if they are too long for one loop
    loops: Loops = field(default_factory=Loops)  # what `tune` chose for those
    # The formulas to fuse if they fit, given the instructions that a loop may have, and those of a
    # product and of a square.
    fused: Callable[[int, int, int], Iterable[str]] | None = None
