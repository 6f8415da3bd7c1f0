"""The portable back ends' functions, from the same code that C's printers take."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from ....codegen.backend import KernelLeaf
from ....ir.procedures.statements import Procedure
from ...c_text import constant_cells
from ...library import Function, Library
from .expressions import call
from .kernels import print_kernel
from .procedures import ProcedurePrinter
from .syntax import Syntax, positional_head


class Source(NamedTuple):
    functions: list[str]
    tables: list[tuple[str, int, list[int]]]  # each with its name, and the bits of a cell


def source(syntax: Syntax, library: Library, roots: Mapping[str, Function]) -> Source:
    """Of these functions, under these names, and all that they reach."""
    syntax.names = {function.symbol: name for name, function in roots.items()}
    callees = (
        x.procedure.reached() if x.procedure else [KernelLeaf(x.symbol, x.contract, x.kernel)]
        for x in roots.values()
    )
    reached = {callee.symbol: callee for each in callees for callee in each}
    kernels = {x: y.kernel for x, y in reached.items() if isinstance(y, KernelLeaf)}
    routines = {x.symbol: x.kernel for kernel in kernels.values() for x in kernel.routines}
    texts = [print_kernel(syntax, *each) for each in (routines | kernels).items()]
    printed = {x.symbol: (own, x) for own in library.with_scalars for x in own.procedures}
    for each in reached.values():
        if isinstance(each, Procedure):
            texts += ProcedurePrinter(syntax, each).functions(*printed[each.symbol])
    texts += (_twin(syntax, x, y) for x, y in roots.items() if syntax.name_of(y.symbol) != x)
    tables = [(f"ls_{x.name}", 8 * x.shape.unit, constant_cells(x)) for x in syntax.constants]
    return Source(texts, tables)


def _twin(syntax: Syntax, name: str, function: Function) -> str:
    """A second name for one function, as a host may have."""
    head = positional_head(name, function.contract)
    made = call(syntax.name_of(function.symbol), *(x for x, _ in head.parameters))
    return syntax.function(head, ["return " * head.returns + syntax.show(made) + syntax.end])
