"""Follows a manifest's procedures on their public values, to count what one call does.

Nothing runs, so it serves any back end on any machine. docs/procedures.md describes the steps.
"""

from __future__ import annotations

import operator
import re
from collections import Counter
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from .common import Manifest

ACCUMULATE = "accumulate"

# Bytes are a place in a constant. None is a secret, or anything else that is not followed.
_Value = int | bytes | None
_CONSTANT = re.compile(r"^(\w+):\n((?:\s+\.quad .*\n)+)", re.MULTILINE)
_OPERATORS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">=": operator.ge,
}


class _DependsOnData(Exception):
    pass


def follower(
    manifest: Manifest, assembly: str, target: str
) -> Callable[[str], Counter[str] | None]:
    """Gives a procedure's calls of each kernel, inlined or not, and under ACCUMULATE its own
    products. That is None for a function in C, and for one that branches on its operands."""
    listed = (x for x in manifest.get("procedures", ()) if x["target"] == target and "blocks" in x)
    procedures = {procedure["symbol"]: procedure for procedure in listed}
    bits = 32 if target == "armv7" else 64
    # The manifest has only their hashes, and an addition chain's steers its loop.
    constants = {
        name: b"".join(int(x, 0).to_bytes(8, "little") for x in re.findall(r"0x\w+", words))
        for name, words in _CONSTANT.findall(assembly)
    }

    @cache
    def follow(symbol: str, *arguments: _Value) -> Counter[str]:
        names = (parameter["name"] for parameter in procedures[symbol]["parameters"])
        values: dict[str, _Value] = {**constants, **dict(zip(names, arguments, strict=False))}
        blocks, at = procedures[symbol]["blocks"], 0
        counts: Counter[str] = Counter()
        while at < len(blocks):
            block = blocks[at]
            for verb, *rest in block["do"]:
                if verb == "set":
                    values[rest[0]] = _value(rest[1], values, bits)
                elif verb == ACCUMULATE:
                    counts[verb] += 1
                    values |= dict.fromkeys(rest[:2])
                elif verb == "call":
                    callee, result, *passed = rest
                    words = (_value(word, values, bits) for word in passed)
                    counts.update(follow(callee, *words) if callee in procedures else [callee])
                    values.pop(result, None)
            jumps = _value(block["if"], values, bits) if "if" in block else "goto" in block
            if jumps is None:
                raise _DependsOnData
            at = block["goto"] if jumps else at + 1
        return counts

    def counts_of(symbol: str) -> Counter[str] | None:
        try:
            return follow(symbol) if symbol in procedures else None
        except _DependsOnData:
            return None

    return counts_of


def _value(word: Any, values: Mapping[str, _Value], bits: int) -> _Value:
    if isinstance(word, str):
        return values.get(word)
    if isinstance(word, int):
        return word % (1 << bits)
    verb, *operands = word
    if verb == "at":
        return _place(operands, values, bits)
    x = _value(operands[0], values, bits)
    if verb == "load" and isinstance(x, bytes):
        return int.from_bytes(x, "little")
    if not isinstance(x, int) or (verb != "sar" and verb not in _OPERATORS):
        return None
    if not isinstance(y := _value(operands[1], values, bits), int):
        return None
    result = (x - (x >> bits - 1 << bits)) >> y if verb == "sar" else _OPERATORS[verb](x, y)
    return result % (1 << bits)


def _place(parts: list[Any], values: Mapping[str, _Value], bits: int) -> bytes | None:
    name, offset, size, *indices = parts
    if not isinstance(whole := values.get(name), bytes):
        return None
    for word, stride in indices:
        if not isinstance(index := _value(word, values, bits), int):
            return None
        offset += index * stride
    return whole[offset : offset + size]
