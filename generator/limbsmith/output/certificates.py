"""`NAME.certificates`: why each assembly kernel is right, for `verify` to check."""

from __future__ import annotations

from ..codegen.procedures.compiler import Assembled
from .comments import LICENCE, MADE_BY
from .library import Library

SUFFIX = ".certificates"
FORMAT = 1


def certificates(library: Library) -> str:
    """A line for each kernel, routine and procedure. Empty if none needs one."""
    lines: dict[tuple[str, str], str] = {}
    fields = filter(None, (library, library.scalars))
    for field, each in ((x, y) for x in fields for y in x.implementations):
        target = each.build.backend.target
        for function in each.kernels:
            if (kernel := function.kernel).certificate:
                lines |= {(target, x.symbol): x.kernel.certificate for x in kernel.routines}
                lines[target, function.symbol] = kernel.certificate
        for function in field.procedures_in(each.file):
            if isinstance(kernel := function.kernel, Assembled):
                lines |= {(target, key): text for key, text in kernel.inlined.items()}
                lines[target, function.symbol] = kernel.certificate
    head = [
        f"; {MADE_BY}{library.command}",
        f"; {LICENCE}",
        ";",
        f"; {library.name}: certificates for `limbsmith verify`. No build needs this file.",
        f"format {FORMAT}",
    ]
    rows = [f"{target} {symbol} {text}" for (target, symbol), text in lines.items()]
    return "\n".join([*head, *rows, ""]) if rows else ""
