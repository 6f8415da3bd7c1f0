"""Prints procedures, each for the target of its back end."""

from __future__ import annotations

from collections.abc import Iterable

from ...ir.procedures.statements import Callee, Procedure
from ..backend import Kernel, KernelLeaf
from ..procedures.compiler import ProcedureCompiler
from . import BACKENDS, COMPILERS, TARGETS
from .c.procedures import print_procedure

BACKENDS_BY_NAME = {backend.name: backend for backend in BACKENDS}


def print_procedures(public: Iterable[Procedure], prefix: str) -> dict[Callee, Kernel]:
    """With all that they reach, each after its callees. `prefix` starts a file's private names."""
    printed: dict[Callee, Kernel] = {}
    for each in (x for procedure in public for x in procedure.reached()):
        if isinstance(each, KernelLeaf):
            printed[each] = each.kernel
        elif isinstance(each, Procedure) and each not in printed:
            printed[each] = _print(each, printed, prefix)
    return printed


def _print(procedure: Procedure, printed: dict[Callee, Kernel], prefix: str) -> Kernel:
    backend = BACKENDS_BY_NAME[procedure.backend]
    target = TARGETS[backend.target]
    if not target.control:
        return print_procedure(procedure, prefix)
    varying, contract = target.varying_multiplies, procedure.contract
    varies = any(printed[callee].needs_fixed_time_mul for callee in procedure.callees)
    has_secrets = (
        procedure.is_guarded and contract is not None and not contract.op.endswith("_vartime")
    )
    fixes_timing = bool(has_secrets and varying and (varies or varying.mode_does_more))
    compiler = ProcedureCompiler(
        COMPILERS[backend], target.control(backend), procedure, printed, prefix
    )
    return compiler.compile(fixes_timing=fixes_timing)
