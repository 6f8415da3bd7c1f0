"""Prints a procedure of a portable back end."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from ....codegen.targets.c.procedures import is_hidden, is_low_bit, needed_by
from ....ir.procedures import statements as st
from ....ir.procedures import values as ir
from ...library import Function, Library
from ...wiping import procedure_depths
from .expressions import Expression, Infix, call
from .syntax import Head, Syntax, passed_bits

_OPERATORS = {"+": "plus", "-": "minus", "*": "times", "<<": "left", "sar": "shift_signed"}
_BULK = {st.Move: "ls_move", st.Swap: "ls_swap", st.AddRows: "ls_add_rows"}


class ProcedurePrinter:
    def __init__(self, syntax: Syntax, procedure: st.Procedure) -> None:
        self._to, self._procedure, self._needed = syntax, procedure, needed_by(procedure)
        assert procedure.word == syntax.word

    def functions(self, library: Library, function: Function) -> Iterator[str]:
        to, procedure, contract = self._to, self._procedure, self._procedure.contract
        given = {x.name: passed_bits(x) for x in contract.arguments} if contract else {}
        words = {
            x: given.get(x.name, 32) for x in procedure.parameters if isinstance(x, ir.Variable)
        }
        parameters = [
            (f"ls_given_{x.name}", words[x])
            if isinstance(x, ir.Variable)
            else (to.local(x.name), 0)
            for x in procedure.parameters
        ]
        head = Head(to.name_of(procedure.symbol), parameters, procedure.result is not None)
        if procedure.is_guarded and not function.contract.op.endswith("_vartime"):
            work = f"ls_{procedure.symbol}_work"
            yield to.guard(head, work, procedure_depths(library, function))
            head = head._replace(name=work)
        yield to.function(head, self._lines(words))

    def _lines(self, words: Mapping[ir.Variable, int]) -> Iterator[str]:
        to, procedure = self._to, self._procedure
        for buffer in filter(self._needed.__contains__, procedure.buffers):
            yield from to.buffer(to.local(buffer.name), buffer.shape.size)
        for each in filter(
            self._needed.__contains__, dict.fromkeys((*words, *procedure.variables))
        ):
            start = to.widened(f"ls_given_{each.name}", words[each]) if each in words else 0
            yield to.variable(to.local(each.name), start)
        yield from self._body(procedure.body)
        if procedure.result is not None:
            result = self._narrow(procedure.result)
            result = call("ls_status", result) if procedure.contract else result
            yield f"return {to.show(result)}{to.end}"

    def _body(self, body: Sequence[st.Statement]) -> Iterator[str]:
        return (line for each in body for line in self._statement(each))

    def _within(self, head: str, body: Sequence[st.Statement]) -> Iterator[str]:
        yield f"{head} {{"
        yield from (self._to.indent + line for line in self._body(body))

    def _statement(self, statement: st.Statement) -> Iterator[str]:
        to = self._to
        match statement:
            case st.Remark(text):
                yield f"// {text}"
            case st.Assign(target, value):
                if target in self._needed and value is not target:
                    yield f"{to.local(target.name)} = {to.show(self._word(value))}{to.end}"
            case st.Accumulate(low, high, left, right):
                total = call("ls_accumulate", *map(self._word, (low, high, left, right)))
                yield to.assign_pair(to.local(low.name), to.local(high.name), total)
            case st.Call(callee, arguments, result):
                passed = (
                    self._pointer(x) if isinstance(x, ir.Place) else self._narrow(x)
                    for x in arguments
                )
                made: Expression = call(to.name_of(callee.symbol), *passed)
                kept = f"{to.local(result.name)} = " if result and result in self._needed else ""
                yield kept + to.show(to.widened(made, 32) if kept else made) + to.end
            case st.Leave(condition):
                yield from (f"if {self._condition(condition)} {{", f"{to.indent}break{to.end}", "}")
            case st.Loop(body):
                yield from (*self._within(to.loop, body), "}")
            case st.When(condition, body, otherwise):
                yield from self._within(f"if {self._condition(condition)}", body)
                yield from (*(self._within("} else", otherwise) if otherwise else ()), "}")
            case st.Hot(body=body) | st.Hold(body=body):
                yield from self._body(body)
            case (
                st.Store()
                | st.Clear()
                | st.Copy()
                | st.Move()
                | st.Swap()
                | st.Scan()
                | st.AddRows()
            ):
                yield from [to.show(self._write(statement)) + to.end] * bool(statement.target.size)
            case _:
                raise AssertionError(f"portable code has no {statement}")

    def _write(
        self, work: st.Store | st.Clear | st.Copy | st.Move | st.Swap | st.Scan | st.AddRows
    ) -> Expression:
        to, target, size = self._to, self._pointer(work.target), work.target.size
        match work:
            case st.Store(place, value) if size != place.shape.unit:
                return call("ls_write", target, self._word(value), size)
            case st.Store(_, value):
                return to.store(target, 8 * size, to.narrowed(self._word(value), 8 * size))
            case st.Clear():
                return to.sized("ls_clear", size, target)
            case st.Copy(_, source):
                return to.sized("ls_copy", size, target, self._pointer(source))
            case st.Scan(_, table, index):
                entries = self._pointer(table), len(table), self._narrow(index)
                return to.sized("ls_scan", size, target, *entries)
        word = self._narrow(work.selector if isinstance(work, st.AddRows) else work.bit)
        return to.sized(_BULK[type(work)], size, target, self._pointer(work.source), word)

    def _condition(self, condition: ir.Condition) -> str:
        sides = map(self._word, (condition.left, condition.right))
        return self._to.show(Infix(condition.relation, *sides))

    def _pointer(self, place: ir.Place) -> Expression:
        to, buffer = self._to, place.buffer
        base: Expression = to.local(buffer.name)
        if buffer.kind == "constant":
            to.constants[buffer] = None
            base = to.address(f"ls_{buffer.name}")
        offset: Expression = place.offset
        for index, stride in place.indices:
            term = to.as_offset(self._word(index))
            term = Infix("*", term, stride) if stride > 1 else term
            offset = Infix("+", offset, term) if offset else term
        return to.pointer(base, offset)

    def _narrow(self, word: ir.Word) -> Expression:
        return self._to.narrowed(self._word(word), 32)

    def _word(self, word: ir.Word) -> Expression:
        to = self._to
        match word:
            case int():
                return word % (1 << to.word)
            case ir.Variable(name):
                return to.local(name)
            case ir.Load(place) if place.size != place.shape.unit:
                return call("ls_read", self._pointer(place), place.size)
            case ir.Load(place):
                return to.widened(to.load(self._pointer(place), 8 * place.size), 8 * place.size)
        assert isinstance(word, ir.Operation)
        value = self._operation(word)
        return to.helper("hide", value) if is_hidden(word, to.word) else value

    def _operation(self, word: ir.Operation) -> Expression:
        to, (x, *others) = self._to, map(self._word, word.operands)
        match word.operator:
            case "-" if x == 0:
                return to.helper("minus", 0, to.helper("hide", *others))
            case "-" if is_low_bit(word.operands[0]):
                return to.helper("minus", to.helper("hide", x), *others)
            case "select":
                change = Infix("&", Infix("^", *others), to.helper("mask", x))
                return to.helper("hide", Infix("^", others[0], change))
            case ">>" if not isinstance(others[0], int):
                return call("ls_right", self._narrow(word.operands[0]), *others)
            case "funnel":
                return call("ls_funnel", x, *others)
            case "reverse":
                return to.helper("swap_bytes", x, to.word // 8)
        return to.helper(_OPERATORS.get(word.operator, word.operator), x, *others)
