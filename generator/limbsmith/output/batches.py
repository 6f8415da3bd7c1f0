"""The calls that work on many elements: over arrays, and over groups of eight held in lanes."""

from __future__ import annotations

from dataclasses import dataclass

from ..ir.contract import Argument, Contract
from .library import Function, Implementation, Library

GROUP = 8
# What the conversions to and from lanes call.
_CONVERTING_OPS = ("from_bytes", "to_bytes", "mul", "add")


@dataclass(frozen=True)
class Call:
    """One op's array call, or its call on groups."""

    op: str
    signature: str
    contract: Contract
    count: str = ""  # the name of an array call's last parameter


def array_calls(library: Library) -> list[Call]:
    calls = []
    for op, contract in _contracts(library).items():
        count = "ls_count" if any(x.name == "count" for x in contract.arguments) else "count"
        parameters = [*_parameters(contract, f"{library.name}_elem"), f"size_t {count}"]
        signature = f"void {library.api[op]}_batch({', '.join(parameters)})"
        calls.append(Call(op, signature, contract, count))
    return calls


def forwarding_call(call: Call, function: Function) -> str:
    """To one back end's array call, which steps through the unions itself."""
    arguments = ["results"] * call.contract.returns_int + [
        f"({'const ' * (x.role == 'in')}uint{x.word}_t *)" * (x.type == "element") + x.name
        for x in function.contract.arguments
    ]
    return f"{function.symbol}({', '.join([*arguments, call.count])})"


def group_calls(library: Library) -> list[Call]:
    return [
        Call(op, f"void {library.api[op]}_x8({', '.join(parameters)})", contract)
        for op, contract in _contracts(library).items()
        for parameters in [_parameters(contract, f"{library.name}_x8")]
    ]


def symbols(library: Library) -> list[str]:
    """Every function that this module's templates define."""
    name, ops = library.name, _contracts(library)
    ends = [f"{way}_{x.build.backend.name}" for x in convertible(library) for way in ("to", "from")]
    calls = [f"{library.api[op]}_{form}" for op in ops for form in ("batch", "x8")]
    return calls + [f"{name}_{end}" for end in ("x8_backend", "to_x8", "from_x8", *ends) if calls]


def convertible(library: Library) -> list[Implementation]:
    """The back ends with an element in each lane, if the ops allow conversions to them."""
    able = all(op in library.api for op in _CONVERTING_OPS)
    return [each for each in library.implementations if able and each.build.backend.lanes > 1]


def worthwhile(library: Library) -> list[Implementation]:
    """Those that are faster than one element at a time, on the same processors."""
    return [each for each in convertible(library) if not each.build.loses_to_singles]


def group_members(library: Library) -> dict[int, int]:
    """The length of each word's array in a group."""
    members: dict[int, int] = {}
    for each in worthwhile(library):
        element = each.build.accepted
        members[element.word] = max(members.get(element.word, 0), GROUP * len(element.weights))
    return members


def offsets(element: Argument) -> list[int]:
    return [weight.bit_length() - 1 for weight in element.weights]


def as_bytes(library: Library, value: int, power: int = 1) -> bytes:
    return pow(value, power, library.description.modulus).to_bytes(library.bytes, "little")


def _contracts(library: Library) -> dict[str, Contract]:
    """A product of plain integers or polynomials is no element, and has no such calls."""
    has_batches = library.description.modulus and not library.description.host
    functions = library.implementations[-1].functions
    return {op: functions[op].contract for op in library.api if has_batches}


def _parameters(contract: Contract, element: str) -> list[str]:
    types = {"element": f"{element} *", "bytes": "uint8_t *", "uint32": "uint32_t "}
    return ["int *results"] * contract.returns_int + [
        "const " * (x.role == "in" and x.type != "uint32") + types[x.type] + x.name
        for x in contract.arguments
    ]
