"""The C API over `NAME_point`, and how each of its functions calls a back end's."""

from __future__ import annotations

from ..description.ops import POINT_OPS
from ..ir.contract import Argument
from .library import Function, Library

# A back end takes these in 32 bits: the API's type, and what is passed on.
_WORDS = {
    "length": ("size_t", "length <= {longest} ? (uint32_t)length : 0"),
    "compressed": ("int", "compressed != 0"),
}
_SEC_1 = [
    "Points are encoded as in SEC 1: 04, x and y; or 02 or 03, and x; or 00 alone for infinity.",
    "`encode` always fills as many bytes as a finite point has, with zeros after the encoding.",
]
_RFC_8032 = [
    "Points are encoded as in RFC 8032, whatever `compressed` says. If the curve has infinite",
    "points, `encode` gives them the length 0, and fills `out` with zeros.",
]


def ops(library: Library) -> list[str]:
    return [op for op in library.rankings if op in POINT_OPS]


def conventions(library: Library) -> list[str]:
    assert library.curve
    return _RFC_8032 if library.curve.curve.form == "edwards" else _SEC_1


def signature(library: Library, op: str) -> str:
    def parameter(argument: Argument) -> str:
        if argument.name in _WORDS:
            return f"{_WORDS[argument.name][0]} {argument.name}"
        item = f"{library.name}_point" if argument.type == "point" else "uint8_t"
        return f"{'const ' * (argument.role == 'in')}{item} *{argument.name}"

    contract = library.operation(op).contract
    result = "size_t" if op == "point_encode" else "int" if contract.returns_int else "void"
    return f"{result} {library.name}_{op}({', '.join(map(parameter, contract.arguments))})"


def forwarding(library: Library, function: Function) -> str:
    """The statements of one back end's case."""
    assert library.curve
    _, longest = library.curve.encoded_bytes

    def passed(argument: Argument) -> str:
        if argument.name in _WORDS:
            return _WORDS[argument.name][1].format(longest=longest)
        return argument.name + "->opaque" * (argument.type == "point")

    contract = function.contract
    call = f"{function.symbol}({', '.join(map(passed, contract.arguments))})"
    if not contract.returns_int:
        return f"{call}; return;"
    return f"return {'(size_t)' * (contract.op == 'point_encode')}{call};"
