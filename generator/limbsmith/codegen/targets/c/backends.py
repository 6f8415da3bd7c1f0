"""The portable C back ends."""

from __future__ import annotations

from ....ir.contract import Contract
from ....ir.node import Program
from ...backend import Backend, Kernel
from ...code import Function, Instruction
from ...compiler import Compiler
from ...polynomials import Carryless
from ...selector import Selector
from ...timing import Core, Timing
from .carryless import CUnit
from .printing import name_values, print_function
from .selection import CSelector

_ALU = ("alu", 1.0)

# No core in particular: compiled code on a middling one, moves and spills included.
COMPILED = Core(
    "compiled",
    width=4,
    window=128,
    ports={"alu": 3, "multiply": 1, "load": 2, "store": 1},
    units={
        "free": Timing(0, slots=0),
        "move": Timing(0),
        "alu": Timing(1, (_ALU,), slots=2),
        "wide add": Timing(2, (("alu", 2),), slots=2),
        "multiply": Timing(3, (("multiply", 1),)),
        "wide multiply": Timing(4, (("multiply", 1),), slots=4),
        "load": Timing(4, (("load", 1),)),
        "store": Timing(1, (("store", 1),)),
    },
)


class CCompiler(Compiler):
    word_unit = CUnit

    def selector(self, contract: Contract) -> Selector:
        arguments = contract.arguments
        strings = frozenset(at for at, x in enumerate(arguments) if x.type == "bytes")
        return CSelector(len(arguments), self.backend.word, strings)

    def place(self, code: list[Instruction], selector: Selector) -> Function:
        return name_values(code, selector.arguments, selector.word)

    def print(self, program: Program, function: Function) -> Kernel:
        return print_function(program.contract, function, self.backend.word)


COMPILERS = tuple(
    CCompiler(
        Backend(
            f"c{word}",
            "c",
            f"portable C on {word}-bit words",
            ("prime", "integer", "binary", "cyclic"),
            word,
        ),
        (COMPILED,),
        Carryless(product_instructions=1),  # a call
    )
    for word in (64, 32)
)
