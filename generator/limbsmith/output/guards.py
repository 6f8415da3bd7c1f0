"""The wrappers of whole operations in C, which probe and wipe the stack and fix the timing."""

from __future__ import annotations

import re
from dataclasses import dataclass

from ..codegen.targets import TARGETS
from ..planning.build import Build
from ..protocols.unit import shape_of
from .c_text import fallbacks, signature, work_symbol
from .library import Function, Implementation, Library
from .wiping import PAGE_BYTES, kernel_depths, procedure_depths, stack_depths

_GROUP_ELEMENTS = 24  # two groups of eight, and an allowance for their conversion


@dataclass(frozen=True)
class Guard:
    """A public function, around the static one that does its work."""

    signature: str
    depths: list[int]  # bounds on the work's stack, as `LIMBSMITH_STACK` takes them
    has_secrets: bool = True
    fixes_timing: bool = True
    is_wide_if: str = ""  # a macro that is 0 where the work cannot be on 64-bit words

    @property
    def depth(self) -> str:
        optimised, plain, wide = self.depths
        factor = f"{self.is_wide_if} * " if self.is_wide_if else ""
        return f"LIMBSMITH_STACK({optimised}, {plain}, {factor}{wide}ul)"

    @property
    def result(self) -> str:
        return self.signature.split()[0]

    @property
    def symbol(self) -> str:
        return self.signature.split("(")[0].split()[1]

    @property
    def parameters(self) -> str:
        return self.signature.split("(")[1].removesuffix(")")

    @property
    def arguments(self) -> str:
        return ", ".join(re.findall(r"(\w+)(?:\[\d+\])?(?:,|$)", self.parameters))

    @property
    def work(self) -> str:
        return work_symbol(self.symbol)


def of_procedure(library: Library, function: Function) -> Guard:
    has_secrets = not function.contract.op.endswith("_vartime")
    return Guard(signature(function), procedure_depths(library, function), has_secrets)


def of_group(library: Library, head: str, op: str) -> Guard:
    """An op that takes eight elements out of their lanes, for whichever back end the API chose.

    An op that loops sees to its own stack.
    """
    ops, singles = {op, "mul", "add", "from_bytes", "to_bytes"}, library.single_element()
    builds = (each.build for each in singles)
    depths = (stack_depths(x, _GROUP_ELEMENTS * shape_of(x.accepted).size, ops) for x in builds)
    deepest = [max(each) for each in zip(*depths, strict=True)]
    is_wide_if = "LIMBSMITH_WIDE_MACHINE" * (len(fallbacks(singles)) > 1)
    return Guard(head, deepest, fixes_timing=False, is_wide_if=is_wide_if)


def of_kernel(function: Function, word: int) -> Guard | None:
    """A C kernel has one only if some compiler may give it a frame of over a page."""
    _, plain, wide = depths = kernel_depths(function.kernel, word)
    return Guard(signature(function), depths, False) if plain + wide > PAGE_BYTES else None


def has_large_frames(implementation: Implementation) -> bool:
    return any(of_kernel(x, implementation.build.backend.word) for x in implementation.kernels)


def gains_from_mode(*builds: Build) -> bool:
    """Portable C gains too, since it may run on any target."""
    return any(
        build.needs_fixed_time_mul or not varying or varying.mode_does_more
        for build in builds
        for varying in [TARGETS[build.backend.target].varying_multiplies]
    )


def has_mode(library: Library, target: str, group: list[Implementation]) -> bool:
    """The mode comes with the probe of multiplies, which a host's choice may need by itself."""
    builds = (each.build for each in group)
    is_asked = library.description.host and any(
        must_ask(each, in_mode=set_their_mode(library, symbol))
        for symbol in library.rankings
        for each in library.ranked(symbol)
        if each.build.backend.target == target
    )
    return bool(TARGETS[target].varying_multiplies and (gains_from_mode(*builds) or is_asked))


def set_their_mode(library: Library, symbol: str) -> bool:
    """Whether a host's functions that are ranked like this one do, wherever it matters."""
    alike = (x for x, ranking in library.rankings.items() if ranking == library.rankings[symbol])
    functions = ((each.build, each.functions[x]) for x in alike for each in library.ranked(x))
    return all(
        function.procedure and function.procedure.is_guarded
        for build, function in functions
        if build.needs_fixed_time_mul or function.kernel.needs_fixed_time_mul
    )


def must_ask(each: Implementation, *, in_mode: bool) -> bool:
    """Whether its code may be chosen only where multiplies take a fixed time."""
    varying = TARGETS[each.build.backend.target].varying_multiplies
    return bool(each.needs_fixed_time_mul and varying and not (in_mode and varying.mode_is_enough))
