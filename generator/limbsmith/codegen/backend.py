"""A back end, and the kernels that it prints."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from ..ir.contract import Contract
from ..ir.node import Program
from ..ir.procedures.statements import Leaf
from ..ir.vectors import VectorUnit
from .code import Constant
from .moves import Schedule

Syntax = Literal["gnu", "nasm", "c"]


@dataclass(frozen=True)
class Backend:
    """One way to run a field on a target. Its name ends each of its symbols."""

    name: str
    target: str  # x86_64, aarch64, armv7 or c
    summary: str
    kinds: tuple[str, ...]  # the kinds of field that it serves
    word: int
    features: tuple[str, ...] = ()  # as /proc/cpuinfo spells them
    unit: VectorUnit | None = None
    unless: tuple[str, ...] = ()  # features of the cores on which dispatch passes it over
    is_optional: bool = False  # left out, unless it is named or a curve has a use for it
    is_scalar: bool = False  # its assembly touches no vector register

    @property
    def lanes(self) -> int:
        """The elements that one call works on."""
        return self.unit.elements if self.unit else 1


@dataclass(frozen=True)
class Kernel:
    """A printed function: a straight-line kernel, or a procedure.

    `body` holds its indented lines. In assembly they run from the first instruction after the
    label to the return, with the unwind directives between `.cfi_startproc` and `.cfi_endproc`.
    In C they are the statements between the braces, and name the contract's arguments.
    """

    contract: Contract
    body: Mapping[Syntax, tuple[str, ...]]
    instructions: int = 0
    stack_bytes: int = 0  # with the deepest of its calls
    routines: tuple[Subroutine, ...] = ()  # all that it reaches, each after those that it calls
    constants: tuple[Constant, ...] = ()  # that its instructions read from the file's data
    host_symbol: str = ""  # the host's function that it implements, if any
    certificate: str = ""  # for `verify` to check
    needs_fixed_time_mul: bool = False  # it has a multiply whose time varies on some cores
    legend: tuple[str, ...] = ()  # defines the names that the body's comments use
    source: tuple[Program, Schedule] | None = None  # of one that a procedure may inline

    @property
    def c_lines(self) -> int:
        """Without the comments, on which nothing may depend."""
        return sum(not line.lstrip().startswith("/*") for line in self.body.get("c", ()))


@dataclass(frozen=True)
class Subroutine:
    """A function that is local to its file, and has a convention of its own in assembly."""

    symbol: str
    summary: str
    kernel: Kernel


@dataclass(frozen=True, eq=False)
class KernelLeaf(Leaf):
    kernel: Kernel
