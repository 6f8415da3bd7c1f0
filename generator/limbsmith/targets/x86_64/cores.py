"""Timing tables for x86-64 cores."""

from __future__ import annotations

from ...machine.timing import Core, Timing

_ALU = ("alu", 1.0)

ZEN4 = Core(
    "zen4",
    width=6,
    window=160,
    ports={"alu": 4, "shift": 2, "multiply": 1, "load": 3, "store": 2},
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
    },
)
