"""Timing tables for x86-64 cores."""

from __future__ import annotations

from ...machine.timing import Core, Timing

_ALU = ("alu", 1.0)
_VECTOR = ("vector", 1.0)

ZEN4 = Core(
    "zen4",
    width=6,
    window=160,
    ports={"alu": 4, "shift": 2, "multiply": 1, "load": 3, "store": 2}
    | {"vector": 4, "shuffle": 2, "vector multiply": 2, "carryless": 1, "vector store": 1},
    units={
        "move": Timing(0),
        "alu": Timing(1, (_ALU,)),
        "carry": Timing(1, (_ALU,)),
        "lea": Timing(2, (_ALU,), slots=2),
        "shift": Timing(1, (("shift", 1), _ALU)),
        "multiply": Timing(3, (("multiply", 1), _ALU)),
        "wide multiply": Timing(4, (("multiply", 1), _ALU), slots=2),
        "load": Timing(4, (("load", 1),)),
        "store": Timing(1, (("store", 1),)),
        "vector": Timing(1, (_VECTOR,)),
        "shuffle": Timing(1, (("shuffle", 1), _VECTOR)),
        "cross shuffle": Timing(3, (("shuffle", 2), _VECTOR)),
        "transfer": Timing(3, (("shuffle", 1), _VECTOR)),
        "vector multiply": Timing(3, (("vector multiply", 1), _VECTOR)),
        "fused multiply": Timing(4, (("vector multiply", 1), _VECTOR)),
        "carryless": Timing(4, (("carryless", 2), ("vector", 2)), slots=4),
        "vector load": Timing(7, (("load", 1),)),
        "vector store": Timing(1, (("vector store", 1),)),
    },
)
