"""Counts the multiply instructions that each kernel executes, for the benchmark's limit."""

from __future__ import annotations

import re
from collections import Counter
from functools import cache

from .common import Manifest
from .steps import ACCUMULATE, follower

# By the names of the loops in bench/limit.cc. A count of high halves stands for whole products.
# Each target's first kind is that of its general registers.
_KINDS = {
    "x86_64": {
        "mul": r"mulx\s|i?mulq?\s+[^,]*$",
        "vpmuludq256": r"vpmulu?dq\s.*%ymm",
        "vpmuludq512": r"vpmulu?dq\s.*%zmm",
        "ifma256": r"vpmadd52[lh]uq\s.*%ymm",
        "ifma512": r"vpmadd52[lh]uq\s.*%zmm",
        "pclmul128": r"v?pclmulqdq\s.*%xmm",
        "pclmul256": r"vpclmulqdq\s.*%ymm",
        "pclmul512": r"vpclmulqdq\s.*%zmm",
    },
    "aarch64": {
        "umulh": r"[us]mulh\s",
        "neon": r"[us](mull|mlal|mlsl)2?\s+v",
        "pmull8": r"pmull2?\s+v\d+\.8h",
        "pmull64": r"pmull2?\s+v\d+\.1q",
    },
    "armv7": {
        "umull": r"([us]mull|[us]mlal|umaal)\s",
        "neon": r"v(mull|mlal|mlsl)\.[us]32\s",
        "pmull8": r"vmull\.p8\s",
    },
}
_FUNCTION = re.compile(r"^limbsmith_begin (?:LIMBSMITH_SYMBOL\()?(\w+)", re.MULTILINE)
_WIDTH = re.compile(r"(128|256|512)$")
_COMMENT = re.compile(r"/\*.*?\*/|//.*")
_CALL = re.compile(r"^\s+(?:call|bl)\s+(?:LIMBSMITH_SYMBOL\()?(\w+)", re.MULTILINE)


def commonest_multiplies(assembly: str, arch: str) -> dict[str, tuple[str, int]]:
    """By symbol: the kind of multiply that a call and its routines execute most, and how often."""
    _, *parts = _FUNCTION.split(_COMMENT.sub("", assembly))
    bodies = dict(zip(parts[::2], parts[1::2], strict=True))
    kinds = "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _KINDS[arch].items())
    multiply = re.compile(rf"\s+(?:{kinds})")

    @cache
    def count(symbol: str) -> Counter[str]:
        body = bodies.get(symbol, "")
        found = filter(None, map(multiply.match, body.splitlines()))
        own = Counter(str(match.lastgroup) for match in found)
        return sum(map(count, _CALL.findall(body)), own)

    return {symbol: _commonest(count(symbol)) for symbol in bodies if count(symbol)}


def whole_multiplies(manifest: Manifest, assembly: str, arch: str) -> dict[str, Counter[str]]:
    """By the symbol of a curve's function: the commonest multiplies of all that one call runs."""
    kernels = commonest_multiplies(assembly, arch)
    kernels[ACCUMULATE] = next(iter(_KINDS[arch])), 1
    counts_of = follower(manifest, assembly, arch)
    totals: dict[str, Counter[str]] = {}
    for symbol in (function["symbol"] for function in manifest["curve"]["functions"]):
        for callee, calls in (counts_of(symbol) or {}).items():
            if callee in kernels:
                kind, count = kernels[callee]
                totals.setdefault(symbol, Counter())[kind] += calls * count
    return totals


def _commonest(counts: Counter[str]) -> tuple[str, int]:
    """The widths of one instruction share a multiplier, and none is faster than the narrowest."""
    name = _WIDTH.sub("", counts.most_common(1)[0][0])
    kinds = sorted(kind for kind in counts if _WIDTH.sub("", kind) == name)
    return kinds[0], sum(counts[kind] for kind in kinds)
