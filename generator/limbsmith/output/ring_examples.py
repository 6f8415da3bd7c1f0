"""A cyclic ring's known answers, from Python's integers."""

from __future__ import annotations

from functools import lru_cache
from random import Random

from ..description.model import Cyclic
from ..ir.contract import Argument

_COLUMN_BYTES = 6  # which no sum of products overflows


def ring_example(ring: Cyclic, op: str, argument: Argument) -> tuple[int, ...]:
    """The words of an input, or those that an output must then have."""
    if not argument.words:
        return ()
    cells = (
        _output(ring, op, argument.name) if argument.role == "out" else _input(ring, argument.name)
    )
    count = argument.word // ring.cell
    words = (cells[start : start + count] for start in range(0, argument.words * count, count))
    return tuple(sum(x << ring.cell * at for at, x in enumerate(word)) for word in words)


@lru_cache(maxsize=4)
def _input(ring: Cyclic, name: str) -> list[int]:
    chance = Random(name)
    return [chance.getrandbits(ring.bits) for _ in range(ring.degree)]


@lru_cache(maxsize=8)
def _output(ring: Cyclic, op: str, name: str) -> list[int]:
    if op in ("add", "sub"):
        sign = 1 if op == "add" else -1
        total = [x + sign * y for x, y in zip(_input(ring, "a"), _input(ring, "b"), strict=True)]
    else:
        pairs = {"sqr": ["aa"], "muladd": ["ab", "cd"]}.get(op, ["ab" if name == "r" else "ac"])
        total = [*map(sum, zip(*(_product(ring, *pair) for pair in pairs), strict=True))]
    return [x % (1 << ring.bits) for x in total]


def _product(ring: Cyclic, *names: str) -> list[int]:
    size, n = _COLUMN_BYTES, ring.degree
    spread = (b"".join(x.to_bytes(size, "little") for x in _input(ring, name)) for name in names)
    left, right = (int.from_bytes(each, "little") for each in spread)
    data = (left * right).to_bytes(2 * n * size, "little")
    columns = [int.from_bytes(data[at : at + size], "little") for at in range(0, len(data), size)]
    return [low + ring.wrap * high for low, high in zip(columns[:n], columns[n:], strict=True)]
