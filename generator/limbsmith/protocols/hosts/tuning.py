"""What `tune` works on, for a host."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...codegen.backend import Backend
from ...description.model import Description, Host
from ...errors import UnsupportedError
from ...planning.boundaries import descriptions_under
from ...planning.pipeline import build_all
from ...planning.selection import Selection
from .interface import HostInterface, allows


def tunable(description: Description, host: Host) -> Description:
    """The products under the contract of the host's first function, as a field to tune."""
    first = host.functions[0]
    if first.encoding:  # a whole operation has the field's own products
        return replace(description, host=None, curve=None, ops=None)
    terms = first.boundary
    if not terms.inputs:
        hint = "Tune a description without [host]."
        raise UnsupportedError("only a modulus is tuned under a contract", key="host", hint=hint)
    ops = tuple(
        dict.fromkeys(x.op for x in host.functions if x.boundary == terms and not x.encoding)
    )
    return replace(descriptions_under(description, terms)[-1], host=None, curve=None, ops=ops)


def tunable_backends(
    description: Description, host: Host, backends: Sequence[Backend], selection: Selection
) -> list[Backend]:
    """Those among `backends` that `generate` would emit, given the same selection."""
    first = host.functions[0]
    if first.encoding:
        return [backend for backend in backends if allows(host, first, backend)]
    functions = tuple(x for x in host.functions if x.boundary == first.boundary and not x.encoding)
    used = [x for x in backends if any(allows(host, function, x) for function in functions)]
    used = [backend for backend in used if backend.word == first.boundary.word]
    if used and not host.dispatch:
        targets = tuple(dict.fromkeys(backend.target for backend in used))
        named = tuple(backend for backend in selection.backends if backend in used)
        specs = HostInterface(description, replace(host, functions=functions)).specs
        builds, _ = build_all(description, specs, Selection(targets, named), None)
        used = [backend for backend in used if any(each.backend == backend for each in builds)]
    if not used:
        hint = "Name another --target or --backend."
        cause = "no function of the host's is on these back ends"
        raise UnsupportedError(cause, key="host", hint=hint)
    return used
