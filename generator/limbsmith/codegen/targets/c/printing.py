"""Prints a kernel as C statements, folding each value that is read once into its reader."""

from __future__ import annotations

import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from ....ir.contract import Argument, Contract
from ...backend import Kernel
from ...buffers import with_buffers_placed
from ...code import (
    TABLE,
    Address,
    Function,
    Instruction,
    Memory,
    Opcode,
    Placed,
    Value,
    table_bytes,
)
from ..listing import INDENT, number
from . import selection
from .variables import MARKED, Variables, marked

_LONGEST_FOLDED = 42
_FOLDING = (
    selection.SHIFT_SIGNED,
    selection.LOW,
    selection.HIGH,
    selection.PAIR,
    selection.WIDEN,
    selection.WIDE_ADD,
    selection.WIDE_SUBTRACT,
    selection.WIDE_MULTIPLY,
    selection.SIGNED_MULTIPLY,
    selection.CARRYLESS,
    selection.FUNNEL,
)


@dataclass(frozen=True)
class CKernel(Kernel):
    """The compiler decides its frame. These are what an estimate of that needs."""

    variable_bytes: int = 0
    wide_values: int = 0
    buffer_bytes: int = 0  # of a procedure
    function: Function | None = field(default=None, compare=False)  # for other languages to print


def name_values(code: Sequence[Instruction], arguments: Sequence[Value], word: int) -> Function:
    """C has a variable for every value, so this stands in for register allocation.

    The frame holds the comb's table or the buffers of calls, and is counted in words.
    """

    def name(operand: Value | Address | int) -> str | Memory | int:
        if isinstance(operand, Address):
            row = str(name(operand.base)) if operand.area == TABLE and operand.base else None
            return Memory(row, operand.area, operand.offset, operand.size)
        if isinstance(operand, int):
            return operand
        if operand.constant is not None:
            return f"UINT{word}_C({number(operand.constant)})"
        if operand in arguments:
            return f"${arguments.index(operand)}"
        return f"{'d' if operand.bank == selection.WIDE else 's'}{operand.index}"

    placed = [
        Placed(opcode, tuple(str(name(x)) for x in outputs), tuple(map(name, inputs)), origin)
        for opcode, outputs, inputs, origin in code
    ]
    function = with_buffers_placed(Function(placed, table_bytes(code)))
    return Function(function.code, function.frame_bytes * 8 // word)


def print_function(contract: Contract, function: Function, word: int) -> CKernel:
    arguments = contract.arguments
    # The user names the arguments of a formula, so the variables keep out of their way.
    prefix = ""
    while any(re.fullmatch(prefix + r"([sd]\d+|frame)", argument.name) for argument in arguments):
        prefix += "v"
    statements = list(_statements(function, arguments, prefix, word))
    variables = Variables(prefix)
    lines = variables.assign(statements)
    words, wides = variables.declared("s"), variables.declared("d")
    array = [f"{prefix}frame[{function.frame_bytes}]"] * bool(function.frame_bytes)
    head = _declaration(f"uint{word}_t", words + array) + _declaration(f"ls_wide{word}", wides)
    return CKernel(
        contract,
        {"c": tuple(INDENT + line for line in head + lines)},
        variable_bytes=(function.frame_bytes + len(words) + 2 * len(wides)) * word // 8,
        wide_values=sum(x[0] == "d" for each in function.code for x in each.outputs),
        function=function,
    )


def _statements(
    function: Function, arguments: Sequence[Argument], prefix: str, word: int
) -> Iterator[str]:
    """Statements and comments, in which each value is a marked name that is assigned once."""
    uses = Counter(x for instruction in function.code for x in instruction.inputs)
    text: dict[str, str] = {f"${at}": argument.name for at, argument in enumerate(arguments)}
    text["frame"] = prefix + "frame"
    for at, instruction in enumerate(function.code):
        yield from (f"/* {comment} */" for comment in function.comments.get(at, ()))
        opcode = instruction.opcode
        operands = [
            _memory(x, arguments, text) if isinstance(x, Memory) else text.get(str(x), str(x))
            for x in instruction.inputs
        ]
        statement = _expression(opcode, operands, word)
        for output in instruction.outputs:
            may_fold = opcode in _FOLDING and uses[output] == 1
            if may_fold and len(MARKED.sub("s0", statement)) <= _LONGEST_FOLDED:
                text[output], statement = statement, ""
            else:
                text[output] = marked(output)
                statement = f"{text[output]} = {statement}"
        if statement:
            yield f"{statement};"


def _expression(opcode: Opcode, operands: list[str], word: int) -> str:
    if opcode is selection.WIDE_ADD:
        for total, product in (operands, operands[::-1]):
            if found := re.fullmatch(rf"ls_multiply(_signed)?{word}\((.*)\)", product):
                return f"ls_mac{found[1] or ''}{word}({total}, {found[2]})"
    if opcode is selection.ADD and operands[0] == operands[1]:
        opcode, operands = selection.SHIFT_LEFT, [operands[0], "1"]  # which the compiler cannot see
    return _format(opcode.syntax, word).format(*operands)


@lru_cache(maxsize=1024)
def _format(syntax: str, word: int) -> str:
    """With the word's size in a helper's name, and the inputs as positional fields."""
    return re.sub(r"^ls_[a-z_]+(?=\()", rf"\g<0>{word}", syntax).replace("{i", "{")


def _declaration(kind: str, names: Sequence[str]) -> list[str]:
    text = f"{kind} {', '.join(names)};" if names else ""
    return textwrap.wrap(text, 96, subsequent_indent=INDENT)


def _memory(memory: Memory, arguments: Sequence[Argument], text: Mapping[str, str]) -> str:
    # A call's address spans a whole number.
    size = min(memory.size, max(argument.word for argument in arguments) // 8)
    if memory.area < 0:
        row = f" + {text[memory.base]}" if memory.base else ""
        return f"{text['frame']}[{memory.offset // size}{row}]"
    argument = arguments[memory.area]
    if argument.type == "bytes":
        return f"{argument.name} + {memory.offset}"
    return f"{argument.name}[{memory.offset // size}]"
