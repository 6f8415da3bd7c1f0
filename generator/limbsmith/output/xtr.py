"""What the header and the manifest say of XTR."""

from __future__ import annotations

from ..protocols.xtr.traces import OPS, exponent_bytes
from .curves import functions
from .library import Library


def sizes(library: Library) -> dict[str, int]:
    assert library.description.xtr
    return {
        "exponent_bytes": exponent_bytes(library.description.xtr),
        "trace_bytes": 2 * library.bytes,
    }


def manifest(library: Library) -> dict[str, object]:
    group = library.description.xtr
    assert group
    return {
        "order": hex(group.order),
        "base": [*map(hex, group.base)],
        **sizes(library),
        "api": [f"{library.name}_{op}" for op in OPS],
        "functions": [
            each | {"public_exponents_only": OPS[str(each["op"])].is_public}
            for each in functions(library)
        ],
    }
