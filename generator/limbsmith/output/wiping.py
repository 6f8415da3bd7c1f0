"""How much stack compiled C may take, which is what must be probed and overwritten."""

from __future__ import annotations

from collections.abc import Collection
from functools import cache

from ..codegen.backend import Kernel, KernelLeaf
from ..codegen.targets.c.printing import CKernel
from ..ir.procedures.statements import Callee, Procedure
from ..planning.build import Build
from .library import Function, Library

PAGE_BYTES = 4096
# Allowances in bytes, in the order of `LIMBSMITH_STACK`'s arguments: with optimisation, without
# it, and what is added where 128-bit values are kept in memory.
_LOOP_BYTES = (2048, 6144, 0)  # the frames of the conversions to and from lanes
_CALL_BYTES = (256, 512, 0)  # saved registers, and the helpers' frames
_BYTES_A_LINE = 2
_BYTES_A_WIDE_VALUE = 8
_BYTES_A_WIDE_VALUE_IN_MEMORY = 40


def kernel_depths(kernel: Kernel, word: int) -> list[int]:
    """Upper estimates for a kernel and all that it calls. They are exact for assembly."""
    if not isinstance(kernel, CKernel):
        return [kernel.stack_bytes, kernel.stack_bytes, 0]
    parts = [x for x in (kernel, *(x.kernel for x in kernel.routines)) if isinstance(x, CKernel)]
    wide = sum(x.wide_values for x in parts)
    optimised = sum(2 * x.variable_bytes + _BYTES_A_LINE * x.c_lines for x in parts)
    in_memory = wide * _BYTES_A_WIDE_VALUE_IN_MEMORY * (word == 64)
    depths = optimised, optimised + wide * _BYTES_A_WIDE_VALUE, in_memory
    return [depth + call for depth, call in zip(depths, _CALL_BYTES, strict=True)]


def procedure_depths(library: Library, function: Function) -> list[int]:
    """The same for a procedure in C. None is inlined, so the frames of its callees never add up."""
    printed = {each.procedure: each.kernel for each in library.procedures}
    assert function.procedure
    word = function.procedure.word

    @cache
    def depths(callee: Callee) -> list[int]:
        if isinstance(callee, KernelLeaf):
            return kernel_depths(callee.kernel, word)
        assert isinstance(callee, Procedure)
        own = printed[callee]
        assert isinstance(own, CKernel)
        frame = [x + own.buffer_bytes * (at < 2) for at, x in enumerate(kernel_depths(own, word))]
        below = zip(_CALL_BYTES, *map(depths, callee.callees), strict=True)
        return [size + max(deeper) for size, deeper in zip(frame, below, strict=True)]

    return [-(-depth // 16) * 16 for depth in depths(function.procedure)]


def stack_depths(build: Build, variables: int, ops: Collection[str]) -> list[int]:
    """The same for a loop with so many bytes of its own. It calls the kernels of `ops`."""
    kernels = [x for x in build.kernels if x.contract.op in ops]
    deepest = map(max, zip(*(kernel_depths(x, build.backend.word) for x in kernels), strict=True))
    return [
        -(-(depth + loop + variables * bool(loop)) // 16) * 16
        for depth, loop in zip(deepest, _LOOP_BYTES, strict=True)
    ]
