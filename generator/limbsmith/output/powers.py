"""Known answers for XTR's functions, from the ladder on Python's integers."""

from __future__ import annotations

from random import Random
from typing import NamedTuple

from ..maths import traces
from ..protocols.xtr.traces import encoded, exponent_bytes
from .library import Library


class Powers(NamedTuple):
    inputs: dict[str, bytes]  # by the parameter's name
    results: dict[str, tuple[int, bytes]]  # each op's status and output


def known_powers(library: Library) -> Powers:
    group, modulus, chance = library.description.xtr, library.description.modulus, Random(0)
    assert group
    size = exponent_bytes(group)
    a, b = (chance.getrandbits(8 * size) for _ in range(2))

    def trace(exponent: int) -> bytes:
        return encoded(traces.power(group.base, exponent % group.order, modulus), library.bytes)

    def result(exponent: int) -> tuple[int, bytes]:
        return (0, trace(exponent)) if exponent % group.order else (-1, bytes(2 * library.bytes))

    exponents = {"exponent": a, "a": a, "b": b}
    inputs = {name: x.to_bytes(size, "big") for name, x in exponents.items()}
    inputs |= {"trace": trace(5), "traces": b"".join(map(trace, (5, 1, 4, 3)))}
    powers = {"exp": 5 * a, "exp_base": a, "exp_vartime": 5 * a, "exp_double_vartime": 5 * a + b}
    return Powers(inputs, {op: result(exponent) for op, exponent in powers.items()})
