"""Prints a procedure as C statements, over the helpers of `words.h.j2` and `secrets.c.j2`."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence
from itertools import groupby

from ....ir.contract import Contract
from ....ir.procedures import statements as st
from ....ir.procedures import values as ir
from ..listing import INDENT, number
from .printing import CKernel

_LINE = 96


def print_procedure(procedure: st.Procedure, prefix: str) -> CKernel:
    """`prefix` starts the names of the helpers for whole places."""
    printer = _Printer(procedure, prefix)
    lines = tuple(INDENT + line if line else line for line in printer.lines())
    sizes = (-(-buffer.shape.size // 16) * 16 for buffer in procedure.buffers)
    products = sum(isinstance(each, st.Accumulate) for each in st.walk(procedure.body))
    scanned = (x.target.size for x in st.walk(procedure.body) if isinstance(x, st.Scan))
    return CKernel(
        procedure.contract or Contract(procedure.symbol, ()),
        {"c": lines},
        variable_bytes=8 * len(printer.variables),
        wide_values=4 * products,
        buffer_bytes=sum(sizes) + max(scanned, default=0),
    )


def cell_type(buffer: ir.Buffer) -> str:
    return "int" if buffer.kind == "status" else f"uint{8 * buffer.shape.unit}_t"


def needed_by(procedure: st.Procedure) -> set[object]:
    """The variables and buffers that anything is worked out from. Compilers warn of the rest."""
    statements = [*st.walk(procedure.body)]
    roots = (st.operands(x) for x in statements if not isinstance(x, st.Assign))
    needed: set[object] = set()
    waiting = [*ir.parts(procedure.result), *(x for each in roots for x in each)]
    assignments: dict[ir.Variable, list[st.Assign]] = {}
    for each in statements:
        if isinstance(each, st.Assign):
            assignments.setdefault(each.target, []).append(each)
    while waiting:
        part = waiting.pop()
        needed.add(
            part.buffer
            if isinstance(part, ir.Place)
            else part
            if isinstance(part, ir.Variable)
            else None
        )
        if isinstance(part, ir.Variable):
            waiting += [x for each in assignments.pop(part, ()) for x in st.operands(each)]
    return needed


def is_low_bit(word: ir.Word) -> bool:
    return isinstance(word, ir.Operation) and word.operator == "&" and word.operands[1] == 1


def is_hidden(word: ir.Operation, bits: int) -> bool:
    """A compiler that sees a word to be a mask or a bit may branch on it."""
    if word.operator == "-":
        return word.operands[0] == 0 or is_low_bit(word.operands[0])
    return word.operator in (">>", "sar") and word.operands[1] == bits - 1


class _Printer:
    def __init__(self, procedure: st.Procedure, prefix: str) -> None:
        self._procedure, self._prefix, self._word = procedure, prefix, procedure.word
        self._type, self._needed = f"uint{procedure.word}_t", needed_by(procedure)
        self.variables = [x for x in procedure.variables if x in self._needed]

    def lines(self) -> Iterator[str]:
        procedure, result = self._procedure, self._procedure.result
        for buffer in procedure.buffers:
            if buffer in self._needed:
                cells = buffer.shape.size // buffer.shape.unit
                yield f"{cell_type(buffer)} {buffer.name}[{cells}] LIMBSMITH_PADDED;"
        if self.variables:
            names = f"{self._type} {', '.join(x.name for x in self.variables)};"
            yield from textwrap.wrap(names, _LINE, subsequent_indent=INDENT)
        yield from (f"(void){x.name};" for x in procedure.parameters if x not in self._needed)
        yield from self._body(procedure.body)
        if result is not None:
            yield f"return {self._status(result) if procedure.contract else self._text(result)};"

    def _body(self, body: Sequence[st.Statement]) -> Iterator[str]:
        for total, group in groupby(
            body, lambda x: isinstance(x, st.Accumulate) and (x.low, x.high)
        ):
            if total:
                yield from self._sums(*total, [x for x in group if isinstance(x, st.Accumulate)])
            else:
                yield from (line for each in group for line in self._statement(each))

    def _within(self, head: str, body: Sequence[st.Statement]) -> Iterator[str]:
        yield f"{head} {{"
        yield from (INDENT + line for line in self._body(body))

    def _sums(
        self, low: ir.Variable, high: ir.Variable, terms: Sequence[st.Accumulate]
    ) -> Iterator[str]:
        """Compilers treat a double word better than its halves."""
        w = self._word
        yield "{"
        yield f"{INDENT}ls_wide{w} ls_sum = ls_pair{w}({low.name}, {high.name});"
        for term in terms:
            factors = f"{self._typed(term.left)}, {self._typed(term.right)}"
            yield f"{INDENT}ls_sum = ls_mac_signed{w}(ls_sum, {factors});"
        yield f"{INDENT}{low.name} = ls_low{w}(ls_sum), {high.name} = ls_high{w}(ls_sum);"
        yield "}"

    def _statement(self, statement: st.Statement) -> Iterator[str]:
        match statement:
            case st.Remark(text):
                yield f"/* {text} */"
            case st.Assign(target, value) if target in self._needed:
                yield f"{target.name} = {self._assigned(target, value)};"
            case st.Store(place, value):
                yield self._store(place, value)
            case st.Call():
                yield self._call(statement)
            case st.NextItems():
                count, parameters = self._procedure.count, self._procedure.parameters
                assert count
                arrays = (x for x in parameters if isinstance(x, ir.Buffer))
                steps = [f"{x.name} += {x.stride // x.shape.unit}" for x in arrays]
                # Hidden, or a compiler may call a helper to multiply out where the arrays end.
                yield f"{', '.join(steps)}, {count.name} -= ls_hide32(1);"
            case st.Leave(condition):
                yield from (f"if ({self._condition(condition)})", f"{INDENT}break;")
            case st.Loop(body):
                yield from (*self._within("for (;;)", body), "}")
            case st.When(condition, body, otherwise):
                yield from self._within(f"if ({self._condition(condition)})", body)
                yield from (*(self._within("} else", otherwise) if otherwise else ()), "}")
            case st.Hot(body=body) | st.Hold(body=body):
                yield from self._body(body)
            case st.Clear() | st.Copy() | st.Move() | st.Swap() | st.Scan() | st.AddRows():
                yield from [self._bulk(statement)] * bool(statement.target.size)

    def _assigned(self, target: ir.Variable, value: ir.Word) -> str:
        """A compiler may work out where a countdown in long steps ends, with a long multiply."""
        match value:
            case ir.Operation("-", (left, int(step))) if left is target and step > 1:
                return f"ls_hide{self._word}({self._text(value)})"
        return self._text(value)

    def _bulk(self, work: st.Clear | st.Copy | st.Move | st.Swap | st.Scan | st.AddRows) -> str:
        target, size = self._pointer(work.target), work.target.size
        match work:
            case st.Clear():
                return f"LIMBSMITH_CLEAR({target}, {size // work.target.shape.unit});"
            case st.Copy(_, source):
                cells = size // work.target.shape.unit
                return f"LIMBSMITH_COPY({target}, {self._pointer(source)}, {cells});"
            case st.Scan(_, table, index):
                rest = f"{self._pointer(table)}, {size}, {len(table)}, {self._narrow(index)}"
                return f"LIMBSMITH_SCAN({target}, {rest});"
        helper = {st.Move: "move", st.Swap: "swap", st.AddRows: "add_rows"}[type(work)]
        word = work.selector if isinstance(work, st.AddRows) else work.bit
        rest = f"{self._pointer(work.source)}, {size}, {self._narrow(word)}"
        return f"{self._prefix}{helper}({target}, {rest});"

    def _call(self, call: st.Call) -> str:
        arguments = (
            self._pointer(x) if isinstance(x, ir.Place) else self._narrow(x) for x in call.arguments
        )
        text = f"{call.callee.symbol}({', '.join(arguments)});"
        if call.result and call.result in self._needed:
            return f"{call.result.name} = (uint32_t){text}"
        return "(void)" * bool(call.result) + text

    def _store(self, place: ir.Place, value: ir.Word) -> str:
        if place.buffer.kind == "status":
            return f"{self._cell(place)} = {self._status(value)};"
        if place.size != place.shape.unit:
            return (
                f"ls_write{self._word}({self._pointer(place)}, {self._text(value)}, {place.size});"
            )
        if 8 * place.size == self._word or isinstance(value, int):
            return f"{self._cell(place)} = {self._text(value)};"
        return f"{self._cell(place)} = ({cell_type(place.buffer)}){self._operand(value)};"

    def _status(self, word: ir.Word) -> str:
        return f"{self._prefix}status({self._narrow(word)})"

    def _condition(self, condition: ir.Condition) -> str:
        return (
            f"{self._operand(condition.left)} {condition.relation} {self._operand(condition.right)}"
        )

    def _offset(self, place: ir.Place) -> str:
        unit, terms = place.shape.unit, []
        for index, stride in place.indices:
            text = f"(size_t){self._operand(index)}"
            terms.append(text if stride == unit else f"LIMBSMITH_ROW({text}, {stride // unit})")
        return " + ".join(terms + [str(place.offset // unit)] * bool(place.offset))

    def _pointer(self, place: ir.Place) -> str:
        return " + ".join(filter(None, (place.buffer.name, self._offset(place))))

    def _cell(self, place: ir.Place) -> str:
        return f"{place.buffer.name}[{self._offset(place) or 0}]"

    def _narrow(self, word: ir.Word) -> str:
        if self._word == 32 or isinstance(word, int):
            return self._text(word)
        return f"(uint32_t){self._operand(word)}"

    def _typed(self, word: ir.Word) -> str:
        """A short constant is an int, and a short parameter has 32 bits."""
        is_short = isinstance(word, int) or word in self._procedure.parameters
        return f"({self._type}){self._text(word)}" if is_short else self._operand(word)

    def _operand(self, word: ir.Word) -> str:
        text = self._text(word)
        is_bare = not isinstance(word, ir.Operation) or (
            text.startswith("ls_") and self._is_call(word)
        )
        return text if is_bare else f"({text})"

    def _is_call(self, word: ir.Operation) -> bool:
        return word.operator not in ("+", "-", "&", "|", "^", ">>") or is_hidden(word, self._word)

    def _text(self, word: ir.Word) -> str:
        w = self._word
        match word:
            case int():
                value = word % (1 << w)
                return str(value) if value < 4096 else f"UINT{w}_C({number(value)})"
            case ir.Variable(name):
                return name
            case ir.Load(place) if place.size != place.shape.unit:
                return f"ls_read{w}({self._pointer(place)}, {place.size})"
            case ir.Load(place):
                return f"({self._type})" * (8 * place.size != w) + self._cell(place)
        assert isinstance(word, ir.Operation)
        text = self._operation(word.operator, *word.operands)
        return f"ls_hide{w}({text})" if is_hidden(word, self._word) else text

    def _operation(
        self, operator: str, left: ir.Word, right: ir.Word = 0, bits: ir.Word = 0
    ) -> str:
        w, first, second = self._word, self._typed(left), self._operand(right)
        match operator:
            case "-" if left == 0:
                return f"0 - ls_hide{w}({self._text(right)})"
            case "-" if is_low_bit(left):
                return f"ls_hide{w}({self._text(left)}) - {second}"
            case "select":
                change = f"({second} ^ {self._operand(bits)}) & ls_mask{w}({first})"
                return f"ls_hide{w}({second} ^ ({change}))"
            case ">>" if not isinstance(right, int):  # small machines would call a helper for more
                return f"({self._type})({self._narrow(left)} >> {second})"
            case "+" if isinstance(right, ir.Operation) and right.operator == "<<":
                return f"ls_plus{w}({first}, {second})"  # or a compiler may make it a multiply
            case "<<":
                return f"ls_left{w}({first}, {second})"
            case "sar":
                return f"ls_shift_signed{w}({first}, {second})"
            case "*":
                return f"ls_times{w}({first}, {self._typed(right)})"
            case "funnel":
                return f"ls_shift{w}(ls_pair{w}({first}, {second}), {bits})"
            case "reverse":
                return f"ls_swap{w}({first}, {w // 8})"
        return f"{first} {operator} {second}"
