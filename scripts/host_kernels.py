"""Reads the kernels of a host profile, whose arguments may be reordered or passed word by word."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .common import Manifest

Entry = Mapping[str, Any]


def in_api_order(kernel: Entry) -> tuple[list[Entry], list[tuple[int, int]]]:
    """The op's arguments as the C API has them, and for each C parameter the index of one of
    those with the index of its word, or -1 for the whole."""
    parameters = kernel["args"]
    groups: dict[int, list[Entry]] = {}
    for place, parameter in enumerate(parameters):
        groups.setdefault(parameter.get("operand", place), []).append(parameter)
    arguments = []
    places: dict[str, tuple[int, int]] = {}
    for operand, group in sorted(groups.items()):
        group.sort(key=lambda parameter: int(parameter["weights"][0], 0))
        by_value = group[0]["type"] == "word"
        places |= {x["name"]: (operand, at if by_value else -1) for at, x in enumerate(group)}
        joined = {key: [x[key][0] for x in group] for key in ("weights", "min", "max")}
        whole = {**group[0], **joined, "type": "element", "words": len(group)}
        arguments.append(whole if by_value else group[0])
    return arguments, [places[parameter["name"]] for parameter in parameters]


def forwarders(manifest: Manifest, arch: str) -> list[Entry]:
    """The host's symbols that lead to a kernel here: dispatchers, or calls of the fallback."""
    in_assembly = {k["symbol"] for k in manifest["kernels"] if k["target"] == arch}
    portable = {k.get("implements"): k for k in manifest["kernels"] if k["target"] == "c"}
    return [
        portable[symbol] | {"symbol": symbol, "backend": "api", "target": arch}
        for symbol in (function["symbol"] for function in manifest.get("host", ()))
        if symbol in portable and symbol not in in_assembly
    ]
