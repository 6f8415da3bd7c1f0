"""Who races whom in the benchmark of curves, as the C table of bench/curves/rows.h."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import limbsmith

from . import curve_adapters, curve_peers, curve_signatures
from .catalogue import Field
from .common import Manifest
from .multiplies import whole_multiplies

UNSHARED = "_unshared"

_Row = dict[str, str]  # each member's C

# The names that OpenSSL's API has for the catalogue's curves.
_IN_AWS_LC = {
    "secp256r1": "prime256v1",
    "secp384r1": "secp384r1",
    "secp521r1": "secp521r1",
    "e521": "secp521r1",
    "x25519": "X25519",
}
_IN_OPENSSL = _IN_AWS_LC | {"x448": "X448", "b233": "sect233r1", "b409": "sect409r1"}
_ON_ANOTHER_CURVE = ("e521",)
_CALLS = "variable", "fixed", "verify"  # the members for a function


class Peers:
    """Builds each peer when a row first wants it."""

    def __init__(self, target: curve_peers.Target, folder: Path, *, is_counted: bool) -> None:
        self._target, self._folder, self._is_counted = target, folder, is_counted
        self._adapters = list(curve_adapters.adapters(target.arch, is_counted=is_counted))
        self._objects: dict[int, str] = {}
        self._libraries: dict[str, str] = {}

    @property
    def libraries(self) -> list[str]:
        return [peer for peer, library in self._libraries.items() if library]

    @property
    def objects(self) -> list[str]:
        linked = self._libraries.values() if self._target.is_static else ()
        return list(filter(None, (*self._objects.values(), *linked)))

    def rows(self, curve: str, op: str) -> list[_Row]:
        """Of the best peer that can be had, or in a count of all. With none, it names the best."""
        found: list[_Row] = []
        missing: list[_Row] = []
        for peer, variants in self._candidates(curve, op):
            start = _texts(curve=curve, op=op, backend=peer, features="", peer=peer)
            found += [start | variant for variant in variants]
            missing.append(start)
            if found and not self._is_counted:
                break
        return found or missing[:1]

    def _candidates(self, curve: str, op: str) -> Iterator[tuple[str, list[_Row]]]:
        arch = self._target.arch
        for at, adapter in enumerate(self._adapters):
            if (curve, op) in adapter.operations:
                if at not in self._objects:
                    self._objects[at] = curve_adapters.build(adapter, arch, self._folder)
                variants = [
                    _texts(backend=adapter.peer + x, features=adapter.features(x, arch))
                    | _function(op, adapter.symbol(curve, op, x))
                    for x in adapter.variants
                ]
                yield adapter.peer, variants if self._objects[at] else []
        libraries = {"aws-lc": _IN_AWS_LC, "openssl": _IN_OPENSSL}
        if op == curve_signatures.OP:
            libraries = {"aws-lc": {x: name for x, (_, name) in curve_signatures.SCHEMES.items()}}
        for peer, names in libraries.items():
            if curve in names and not (self._is_counted and peer == "aws-lc"):
                if peer not in self._libraries:
                    self._libraries[peer] = curve_peers.find(peer, self._target, self._folder)
                library = peer if self._target.is_static else self._libraries[peer]
                row = _texts(library=library, peer_curve=names[curve])
                row["is_other_curve"] = f"{curve in _ON_ANOTHER_CURVE:d}"
                yield peer, [row] if self._libraries[peer] else []


def functions_of(field: Field, *, assembly_only: bool, is_counted: bool) -> list[Manifest]:
    """A curve that has no assembly keeps its C. A count has no peer that verifies signatures."""
    functions: list[Manifest] = field.manifest["curve"]["functions"]
    functions = [x for x in functions if assembly_only and x["language"] == "asm"] or functions
    return functions if is_counted else functions + curve_signatures.functions(field, functions)


def table(raced: Sequence[tuple[Field, Sequence[Manifest]]], arch: str, peers: Peers) -> str:
    """Each curve comes with its functions."""
    ours = {field.name: _our_rows(field, arch, functions) for field, functions in raced}
    places = {x: at for at, x in enumerate(symbol for rows in ours.values() for symbol in rows)}
    for name, each in ours.items():
        for symbol, row in each.items():
            if at := places.get(symbol.replace(name, name + UNSHARED, 1)):
                row["unshared"] = f"&curve_rows[{at}]"
    rows = [row for each in ours.values() for row in each.values()]
    lines = ['#include "rows.h"']
    for field, functions in raced:
        lines.append(_base_point(field))
        for op in dict.fromkeys(x["op"] for x in functions):
            rows += peers.rows(field.name, op)
            lines += _signature(field.name) if op == curve_signatures.OP else []
    lines += [f"{x}_function {row[x]};" for row in rows for x in _CALLS if x in row]
    lines.append("const struct curve_row curve_rows[] = {")
    lines += [f"    {{{', '.join(f'.{x} = {y}' for x, y in row.items())}}}," for row in rows]
    return "\n".join([*lines, "};", f"const size_t curve_row_count = {len(rows)};", ""])


def _our_rows(field: Field, arch: str, functions: Sequence[Manifest]) -> dict[str, _Row]:
    curve, assembly = field.manifest["curve"], field.assembly(arch, ".S")
    text = assembly.read_text("utf-8") if assembly.is_file() else ""
    multiplies = whole_multiplies(field.manifest, text, arch)
    scalar = {x.name for x in limbsmith.catalogue().backends if x.is_scalar or x.target == "c"}
    rows = {}
    for function in functions:
        symbol, op, backend = function["symbol"], function["op"], function["backend"]
        counts = " ".join(f"{kind} {count}" for kind, count in multiplies.get(symbol, {}).items())
        row = _texts(curve=field.name, op=op, backend=backend, multiplies=counts)
        row |= _texts(features=" ".join(function["features"])) | _function(op, symbol)
        row |= {size: str(curve[size]) for size in ("scalar_bytes", "point_bytes")}
        row |= {"signed_message": f"&{field.name}_signed"} if "verify" in row else {}
        rows[symbol] = row | {"base": f"{field.name}_base", "is_scalar": f"{backend in scalar:d}"}
    return rows


def _base_point(field: Field) -> str:
    curve = field.manifest["curve"]
    size = curve["point_bytes"] // len(curve["base"])
    parts = [int(x, 0).to_bytes(size, "big") for x in curve["base"]]
    base = parts[0][::-1] if curve["form"] == "montgomery" else b"".join(parts)
    return f"static const uint8_t {field.name}_base[] = {{{', '.join(map(str, base))}}};"


def _function(op: str, symbol: str) -> _Row:
    return {{"scalarmult_base": "fixed", curve_signatures.OP: "verify"}.get(op, "variable"): symbol}


def _signature(curve: str) -> Iterator[str]:
    parts = curve_signatures.signed(curve)._asdict()
    for part, data in parts.items():
        yield f"static const uint8_t {curve}_{part}[] = {{{', '.join(map(str, data))}}};"
    members = ", ".join(f"{curve}_{part}" for part in parts)
    yield f"static const struct signed_message {curve}_signed = {{{members}, sizeof {curve}_key}};"


def _texts(**members: str) -> _Row:
    return {member: json.dumps(text) for member, text in members.items()}
