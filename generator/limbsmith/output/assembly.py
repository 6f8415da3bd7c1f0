"""The parts of a target's assembly file, in order."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..codegen.backend import Backend, Subroutine
from ..codegen.code import Constant
from ..codegen.procedures.compiler import Assembled
from ..codegen.targets import BACKENDS
from ..ir.procedures.values import Buffer
from .library import Function, Implementation, Library


@dataclass(frozen=True)
class Section:
    backend: Backend
    routines: list[Subroutine]
    kernels: list[Function]
    procedures: list[Function]


def sections(library: Library, group: Sequence[Implementation]) -> Iterator[Section]:
    """Procedures that all back ends share are the baseline's, even if that has no kernels."""
    procedures = library.procedures_in(group[0].file)
    kernels = {each.build.backend: each.kernels for each in group}
    for backend in dict.fromkeys((*kernels, *BACKENDS)):
        own = [x for x in procedures if x.procedure and x.procedure.backend == backend.name]
        if own or backend in kernels:
            functions = kernels.get(backend, [])
            routines = {x.symbol: x for function in functions for x in function.kernel.routines}
            yield Section(backend, [*routines.values()], functions, own)


def services(library: Library, file: str) -> set[str]:
    """The routines of the shell that the file's procedures use."""
    kernels = (function.kernel for function in library.procedures_in(file))
    return {name for kernel in kernels if isinstance(kernel, Assembled) for name in kernel.services}


def constants(library: Library, file: str) -> list[Buffer]:
    procedures = filter(None, (function.procedure for function in library.procedures_in(file)))
    return [*dict.fromkeys(x for procedure in procedures for x in procedure.constants)]


def read_only_data(library: Library, group: Sequence[Implementation]) -> list[Constant]:
    """The procedures' constants, and then the kernels' vectors."""
    file = group[0].file
    functions = (*(x for each in group for x in each.kernels), *library.procedures_in(file))
    vectors = {x for function in functions for x in function.kernel.constants}
    ordered = sorted(vectors, key=lambda x: (-len(x.data), x.name))
    return [*(Constant(x.name, x.data) for x in constants(library, file)), *ordered]


def alignment(constant: Constant) -> int:
    """No load of a whole vector then straddles two cache lines."""
    size = len(constant.data)
    return 64 if size >= 256 or size == 64 else 32 if size == 32 else 8


def quad_rows(constant: Constant) -> Iterator[str]:
    data = constant.data
    for row in (data[start : start + 32] for start in range(0, len(data), 32)):
        words = (int.from_bytes(row[at : at + 8], "little") for at in range(0, len(row), 8))
        yield ", ".join(f"{word:#x}" for word in words)
