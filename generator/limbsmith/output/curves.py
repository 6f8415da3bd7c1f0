"""What the header and the manifest say of a curve."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..description.ops import POINT_OPS
from ..planning.build import Build
from ..protocols.curves.plan import CurvePlan
from . import comments, points
from .library import Library

_ENCODINGS = [
    "A point is big-endian x and then y. A scalar is big-endian, and every value gives the true",
    "multiple. These return 0, or -1 with `out` zeroed if the point is not on the curve, or is",
    "outside the base point's subgroup, or the result is infinite. `out` may be the same buffer as",
    "an input.",
]
_MONTGOMERY_ENCODINGS = [
    "As in RFC 7748, a point is little-endian u, any u is accepted, and the little-endian scalar",
    "is clamped. These return 0, or -1 if `out` is all zero. It may be an input's buffer.",
]


def conventions(library: Library) -> list[str]:
    assert library.curve
    return _MONTGOMERY_ENCODINGS if library.curve.curve.form == "montgomery" else _ENCODINGS


def point_bytes(library: Library) -> int:
    assert library.curve
    return library.bytes * (1 if library.curve.curve.form == "montgomery" else 2)


def meaning(library: Library, op: str) -> list[str]:
    leaks = not library.constant_time and not op.endswith("_vartime")
    return [*comments.meaning(library, op), *[comments.LEAKS] * leaks]


def whole_ops(library: Library) -> list[str]:
    """A curve's or XTR's that go from bytes to bytes."""
    return [op for op in library.rankings if op not in POINT_OPS]


def choosers(library: Library) -> dict[str, str]:
    """For each op, the first one that tries the back ends in the same order."""
    orders = {op: tuple(ranks) for op, ranks in library.rankings.items()}
    return {op: next(x for x in orders if orders[x] == orders[op]) for op in orders}


def functions(library: Library, ops: Sequence[str] | None = None) -> list[dict[str, Any]]:
    """On each back end. By default they are those of `whole_ops`."""
    return [
        {
            "symbol": function.symbol,
            "op": op,
            "target": each.build.backend.target,
            "backend": each.build.backend.name,
            "features": each.build.backend.features,
            "constant_time": function.contract.constant_time,
            "file": function.file,
            "language": function.language,
            "stack_bytes": function.kernel.stack_bytes,
            **(_loops(library.curve, op, each.build) if library.curve else {}),
        }
        for op in (whole_ops(library) if ops is None else ops)
        for each in library.ranked(op)
        for function in [each.operations[op]]
    ]


def _loops(plan: CurvePlan, op: str, build: Build) -> dict[str, Any]:
    if op in ("scalarmult", "point_mul"):
        return {"window": plan.window_on(build.backend) or None}
    if op == "point_mul2_vartime" and plan.interleaves_on(build.backend):
        count = plan.odd_multiples_on(build)
        return {"odd_multiples": count, "table_bytes": count * plan.odd_multiple_bytes(build)}
    if op not in ("scalarmult_base", "point_mul_base") or not (comb := plan.comb_on(build)):
        return {}
    return {
        "comb": {"teeth": comb.teeth, "combs": comb.combs, "spacing": comb.spacing},
        "table_bytes": plan.comb_bytes(build),
    }


def _points(library: Library, plan: CurvePlan) -> dict[str, object]:
    shortest, longest = plan.encoded_bytes
    sizes = {"bytes": plan.stored_bytes, "compressed_bytes": shortest, "encoded_bytes": longest}
    listed = functions(library, points.ops(library))
    return {"points": sizes | {"functions": listed}} if listed else {}


def manifest(library: Library) -> dict[str, object]:
    plan = library.curve
    assert plan
    curve, listed = plan.curve, functions(library)
    combs = [each for each in listed if "comb" in each]
    largest = max(combs, key=lambda each: each["table_bytes"], default={})
    second = {"edwards": {"d": hex(curve.b)}, "montgomery": {}}
    return {
        "form": curve.form,
        "a": hex(curve.a),
        **second.get(curve.form, {"b": hex(curve.b)}),
        "base": [hex(x) for x in curve.base[: 1 if curve.form == "montgomery" else 2]],
        "order": hex(curve.order),
        "cofactor": hex(curve.cofactor),
        "subgroup_test": plan.subgroup and plan.subgroup.method,
        "scalar_bytes": plan.scalar_bytes,
        "point_bytes": point_bytes(library),
        "window": plan.window or None,
        "comb": largest.get("comb"),
        "table_bytes": largest.get("table_bytes", 0),
        "api": [f"{library.name}_{op}" for op in (*plan.ops, "scalarmult_backend") if plan.ops],
        "functions": listed,
        **_points(library, plan),
    }
