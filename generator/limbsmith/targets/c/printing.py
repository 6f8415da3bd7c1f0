"""Prints a kernel as C statements, folding each value that is read once into its reader."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from ...contract import Argument, Contract
from ...machine.buffers import with_buffers_placed
from ...machine.code import (
    TABLE,
    Address,
    Function,
    Instruction,
    Memory,
    Placed,
    Value,
    table_bytes,
)
from ...results import Kernel
from ..listing import INDENT, number
from . import selection

_LONGEST_FOLDED = 40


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
        Placed(opcode, tuple(str(name(x)) for x in outputs), tuple(map(name, inputs)), comment)
        for opcode, outputs, inputs, comment in code
    ]
    function = with_buffers_placed(Function(placed, table_bytes(code)))
    return Function(function.code, function.frame_bytes * 8 // word)


def print_function(contract: Contract, function: Function) -> Kernel:
    arguments = contract.arguments
    uses = Counter(x for instruction in function.code for x in instruction.inputs)
    text: dict[str, str] = {f"${at}": argument.name for at, argument in enumerate(arguments)}
    # The user names the arguments of a formula, so the variables keep out of their way.
    prefix = ""
    while any(re.fullmatch(prefix + r"([sd]\d+|frame)", argument.name) for argument in arguments):
        prefix += "v"
    text["frame"] = prefix + "frame"
    lines = [f"{INDENT}ls_word {prefix}frame[{function.frame_bytes}];"] * bool(function.frame_bytes)
    comment, declared = "", 0
    for instruction in function.code:
        opcode = instruction.opcode
        operands = {
            f"i{at}": _memory(x, arguments, text) if isinstance(x, Memory) else text.get(str(x), x)
            for at, x in enumerate(instruction.inputs)
        }
        statement = opcode.syntax.format(**operands)
        for output in instruction.outputs:
            is_call = opcode.syntax.startswith("ls_") and opcode.unit != "load"
            repeats = opcode in (selection.MASK, selection.HIDE)
            if is_call and not repeats and uses[output] == 1 and len(statement) <= _LONGEST_FOLDED:
                text[output], statement = statement, ""
            else:
                declared += 1
                text[output] = f"{prefix}{output[0]}{declared}"
                kind = "ls_wide" if output[0] == "d" else "ls_word"
                statement = f"{kind} {text[output]} = {statement}"
        if statement and instruction.comment not in ("", comment):
            comment = instruction.comment
            lines.append(f"{INDENT}/* {comment} */")
        if statement:
            lines.append(f"{INDENT}{statement};")
    return Kernel(contract, {"c": tuple(lines)})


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
