"""Signatures and calls in C."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..codegen.backend import Subroutine
from ..codegen.targets import FALLBACK
from ..codegen.targets.c.procedures import cell_type
from ..ir.contract import Argument, Contract
from ..ir.procedures.values import Buffer, Variable
from ..protocols.interface import element_bytes
from .library import Function, Implementation, Library


def signature(function: Function, symbol: str = "") -> str:
    procedure = function.procedure
    if not procedure or (procedure.contract and not procedure.count):
        return _signature(symbol or function.symbol, function.contract, None)
    word = f"uint{procedure.word}_t"

    def parameter(each: Buffer | Variable) -> str:
        if isinstance(each, Buffer):
            return f"{'const ' * (each not in procedure.written)}{cell_type(each)} *{each.name}"
        if each is procedure.count:
            return f"size_t {each.name}"
        return f"{'uint32_t' if procedure.count else word} {each.name}"

    result = "void" if procedure.result is None else word
    return f"{result} {function.symbol}({', '.join(map(parameter, procedure.parameters))})"


def constant_cells(constant: Buffer) -> list[int]:
    unit, data = constant.shape.unit, constant.data
    return [int.from_bytes(data[at : at + unit], "little") for at in range(0, len(data), unit)]


def routine_signature(routine: Subroutine, word: int) -> str:
    result, *operands = routine.kernel.contract.arguments
    parameters = "".join(f", const uint{word}_t *{operand.name}" for operand in operands)
    return f"static void {routine.symbol}(uint{word}_t *restrict {result.name}{parameters})"


def api_signature(library: Library, op: str) -> str:
    if library.description.host:
        return signature(library.host_functions()[op], op)
    contract = library.implementations[-1].functions[op].contract
    return _signature(library.api[op], contract, f"{library.name}_elem")


def conversion_signatures(library: Library, batch: Implementation) -> tuple[str, str]:
    """Into the lanes of a back end, and out of them."""
    name, backend, element = library.name, batch.build.backend, batch.build.accepted
    words, elements = (
        f"uint{element.word}_t {{}}[{element.words}]",
        f"{name}_elem {{}}[{backend.lanes}]",
    )
    return (
        f"void {name}_to_{backend.name}({words.format('r')}, const {elements.format('a')})",
        f"void {name}_from_{backend.name}({elements.format('r')}, const {words.format('a')})",
    )


def forwarding_call(function: Function, *, in_union: bool = False) -> str:
    """The call that a dispatching function makes, on the union member of this back end's word."""
    arguments = [
        argument.name + f"->w{argument.word}" * (in_union and argument.type == "element")
        for argument in function.contract.arguments
    ]
    return f"{function.symbol}({', '.join(arguments)})"


def unused_arguments(function: Function) -> list[str]:
    """A formula may ignore an input, which compilers warn of."""
    body = "\n".join(function.kernel.body["c"])
    words = set(re.findall(r"\w+", re.sub(r"//.*|/\*[\s\S]*?\*/", "", body)))
    return [argument.name for argument in function.contract.arguments if argument.name not in words]


def _signature(symbol: str, contract: Contract, element: str | None) -> str:
    return typed_signature(symbol, contract, [element] * len(contract.arguments))


def typed_signature(symbol: str, contract: Contract, elements: Sequence[str | None]) -> str:
    """With the type that each argument has if it is an element, and not an array of limbs."""
    parameters = ", ".join(map(_parameter, contract.arguments, elements))
    return f"{'int' if contract.returns_int else 'void'} {symbol}({parameters})"


def _parameter(argument: Argument, element: str | None) -> str:
    if argument.type == "uint32":
        return f"uint32_t {argument.name}"
    if argument.type == "ignored":
        return f"const void *{argument.name}"
    limb = f"{'' if min(argument.minimum) < 0 else 'u'}int{argument.word}_t"
    if argument.type == "word":
        return f"{limb} {argument.name}"
    const = "const " if argument.role == "in" else ""
    if argument.type == "element" and element:
        return f"{const}{element} *{argument.name}"
    if not argument.weights:  # a point, a scalar or a trace
        return f"{const}{limb} *{argument.name}"
    return f"{const}{limb} {argument.name}[{argument.words}]"


def union_members(library: Library) -> dict[int, int]:
    """The length of each word's array. All fill the union, so `= {0}` clears the whole of it."""
    builds = [each.build for each in library.single_element()]
    words = sorted({x.word for build in builds for x in (build.accepted, build.produced)})
    return {word: 8 * element_bytes(builds) // word for word in reversed(words)}


def work_symbol(symbol: str) -> str:
    """The static function inside a guard."""
    return f"limbsmith_{symbol}_work"


def fallbacks(among: Sequence[Implementation]) -> list[Implementation]:
    """The best portable back end for each size of word, widest first."""
    portable = (each for each in reversed(among) if each.build.backend.target == FALLBACK)
    best = {each.build.backend.word: each for each in portable}
    return [best[word] for word in sorted(best, reverse=True)]
