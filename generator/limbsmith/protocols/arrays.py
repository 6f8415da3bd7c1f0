"""The array calls: an op on each element of some arrays."""

from __future__ import annotations

from ..ir.procedures import writing as do
from ..ir.procedures.statements import Leaf, Procedure
from ..ir.procedures.values import Shape
from .unit import Unit, bound_by, parameter, shape_of


def array_call(u: Unit, symbol: str, function: Leaf, element_bytes: int) -> Procedure:
    """`element_bytes` is the size of the API's element, which has room for any back end's."""
    contract = function.contract
    made = Procedure(symbol, u.backend.name, u.word, contract=contract)
    with do.writing(made):
        results = contract.returns_int and do.pointer(
            "results", Shape(4, (1,)), stride=4, is_status=True
        )
        first = len(made.parameters)
        arguments = [
            parameter(x, contract.op, element_bytes if x.type == "element" else shape_of(x).size)
            for x in contract.arguments
        ]
        bound_by(made, function, made.parameters[first:])
        with do.each_item("count"):
            status = u.apply(contract.op, *arguments)
            if results:
                do.store(results, status)
    return made
