"""Loose kernels as a library, so that the usual templates can print them."""

from __future__ import annotations

from collections.abc import Mapping

from ..codegen.backend import Backend, Kernel
from ..description import Description
from ..output.library import Function, Implementation, Library, kernels_file
from ..output.manifest import manifest
from ..output.render import assembly
from ..planning.build import Build

Kernels = Mapping[str, tuple[Backend, Kernel]]  # by symbol, all of one target


def assembly_file(description: Description, kernels: Kernels) -> str:
    library = _library(description, kernels)
    ((target, group),) = library.by_platform().items()
    return assembly(library, target, group)


def files_to_verify(description: Description, kernels: Kernels) -> dict[str, str]:
    library = _library(description, kernels)
    files = {library.implementations[0].file: assembly_file(description, kernels)}
    return files | {f"{library.name}.json": manifest(library, files)}


def _library(description: Description, kernels: Kernels) -> Library:
    implementations = []
    for backend in dict.fromkeys(backend for backend, _ in kernels.values()):
        own = {symbol: kernel for symbol, (each, kernel) in kernels.items() if each == backend}
        file = kernels_file(description.name, backend)
        functions = {symbol: Function(symbol, x.contract, file, x) for symbol, x in own.items()}
        element = next(iter(own.values())).contract.arguments[-1]
        build = Build(backend, (), element, element, tuple(own.values()))
        implementations.append(Implementation(build, file, functions))
    return Library(description.name, description, "limbsmith tune", {}, tuple(implementations))
