"""How much stack a loop on secrets overwrites before it returns."""

from __future__ import annotations

from ..results import Build

# Allowances, with and without optimisation: bytes of the loops' and the inversion's frames, and
# bytes for each line of a C kernel, by its word. Unoptimised, clang takes 145 for __int128's.
_FRAME_BYTES = (2048, 6144)
_LINE_BYTES = {32: (4, 48), 64: (4, 176)}


def stack_depths(build: Build, variables: int) -> list[int]:
    """Upper estimates for an optimised build and a plain one, given the loop's own bytes."""
    data = variables + max(kernel.stack_bytes for kernel in build.kernels)
    lines = max(
        sum(len(each.body.get("c", ())) for each in (k, *(x.kernel for x in k.routines)))
        for k in build.kernels
    )
    return [
        -(-(data + frames + lines * line) // 16) * 16
        for frames, line in zip(_FRAME_BYTES, _LINE_BYTES[build.backend.word], strict=True)
    ]
