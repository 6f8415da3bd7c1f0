"""Writing a procedure as Python. Each function here adds to the procedure that is open.

from limbsmith.ir.procedures import writing as do

total = do.let("total", 0)
for i in do.up(0, len(words)):
    do.assign(total, total + words[i].value)
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import count

from ..contract import Extent
from . import statements as st
from .values import Buffer, Condition, Expression, Place, Shape, Variable, Word


@dataclass
class _Open:
    procedure: st.Procedure
    bodies: list[list[st.Statement]]
    names: set[str] = field(default_factory=set)


_open: ContextVar[_Open] = ContextVar("procedure")


@contextmanager
def writing(procedure: st.Procedure) -> Iterator[None]:
    token = _open.set(_Open(procedure, [procedure.body]))
    try:
        yield
    finally:
        _open.reset(token)


def word_bits() -> int:
    return _open.get().procedure.word


def _add(statement: st.Statement) -> None:
    _open.get().bodies[-1].append(statement)


def _fresh(name: str) -> str:
    taken = _open.get().names
    name = next(x for n in count(1) if (x := f"{name}_{n}" if n > 1 else name) not in taken)
    taken.add(name)
    return name


@contextmanager
def _within(body: list[st.Statement]) -> Iterator[None]:
    _open.get().bodies.append(body)
    yield
    _open.get().bodies.pop()


def pointer(
    name: str,
    shape: Shape,
    *,
    stride: int = 0,
    extent: Extent | None = None,
    is_status: bool = False,
) -> Place:
    """The next parameter."""
    parameter = Buffer(
        _fresh(name), shape, "status" if is_status else "parameter", stride=stride, extent=extent
    )
    _open.get().procedure.parameters.append(parameter)
    return parameter.whole


def by_value(name: str, *, is_public: bool = False) -> Variable:
    """The next parameter."""
    parameter = Variable(_fresh(name), is_public)
    _open.get().procedure.parameters.append(parameter)
    return parameter


def buffer(name: str, shape: Shape) -> Place:
    local = Buffer(_fresh(name), shape, "local")
    _open.get().procedure.buffers.append(local)
    return local.whole


def _variable(name: str) -> Variable:
    variable = Variable(_fresh(name))
    _open.get().procedure.variables.append(variable)
    return variable


def let(name: str, value: Word) -> Variable:
    """An expression is worked out anew wherever it is used, and a variable keeps its value."""
    assign(variable := _variable(name), value)
    return variable


def assign(target: Variable, value: Word) -> None:
    _add(st.Assign(target, value))


def accumulate(low: Variable, high: Variable, left: Word, right: Word) -> None:
    _add(st.Accumulate(low, high, left, right))


def store(target: Place, value: Word) -> None:
    _add(st.Store(target, value))


def call(callee: st.Callee, *arguments: Place | Word) -> None:
    _add(st.Call(callee, arguments))


def ask(name: str, callee: st.Callee, *arguments: Place | Word) -> Variable:
    """A call whose result is wanted."""
    _add(st.Call(callee, arguments, result := _variable(name)))
    return result


def clear(target: Place) -> None:
    _add(st.Clear(target))


def copy(target: Place, source: Place) -> None:
    assert target.size == source.size
    _add(st.Copy(target, source))


def move(target: Place, source: Place, bit: Word, lanes: st.Lanes | None = None) -> None:
    assert target.size == source.size
    _add(st.Move(target, source, bit, lanes))


def swap(first: Place, second: Place, bit: Word) -> None:
    assert first.size == second.size
    _add(st.Swap(first, second, bit))


def swap_halves(target: Place, bit: Word) -> None:
    _add(st.SwapHalves(target, bit))


def add_rows(target: Place, rows: Place, selector: Word) -> None:
    assert rows.size == st.ROWS * target.size
    _add(st.AddRows(target, rows, selector))


def scan(
    target: Place, table: Place, index: Word, grain: int = 0, lanes: st.Lanes | None = None
) -> None:
    assert table[0].size == target.size and target.buffer.kind == "local"
    _add(st.Scan(target, table, index, grain, lanes))


def remark(text: str) -> None:
    _add(st.Remark(text))


def leave(condition: Condition) -> None:
    _add(st.Leave(condition))


def counter(variable: Variable, low: int, high: int) -> st.Counter:
    return st.Counter(variable, low, high)


@contextmanager
def loop(alike: st.Counter | None = None) -> Iterator[None]:
    _add(statement := st.Loop([], alike))
    with _within(statement.body):
        yield


@contextmanager
def when(condition: Condition) -> Iterator[None]:
    _add(statement := st.When(condition, []))
    with _within(statement.body):
        yield


@contextmanager
def otherwise() -> Iterator[None]:
    statement = _open.get().bodies[-1][-1]
    assert isinstance(statement, st.When)
    with _within(statement.otherwise):
        yield


@contextmanager
def hot(kernel: st.Callee) -> Iterator[None]:
    _add(statement := st.Hot(kernel, []))
    with _within(statement.body):
        yield


@contextmanager
def holding(place: Place) -> Iterator[None]:
    _add(statement := st.Hold(place, []))
    with _within(statement.body):
        yield


def up(start: int, stop: int, name: str = "i", *, alike: bool = False) -> Iterator[Variable]:
    """Like `range`. `alike` says that no turn needs the bounds that an earlier one has left.

    That holds of a ladder, but not of a loop that fills a table. Such a loop is proved at once.
    """
    if start < stop:
        i = let(name, start)
        with loop(counter(i, start, stop - 1) if alike else None):
            yield i
            assign(i, i + 1)
            leave(i.equals(stop))


def turns(count: int) -> Iterator[Word]:
    """Like `up` from 0, but a single turn needs no loop."""
    return iter([0]) if count == 1 else up(0, count)


def down(start: int, stop: int, name: str = "i", *, alike: bool = False) -> Iterator[Variable]:
    """The same values as `up` gives, the highest first."""
    if start < stop:
        i = let(name, stop)
        with loop(counter(i, start + 1, stop) if alike else None):
            assign(i, i - 1)
            yield i
            leave(i.equals(start))


def repeat(times: Word) -> Iterator[None]:
    """The turns are alike, and fewer than 2^32."""
    if isinstance(times, Expression):
        left = let("left", times)
        with when(left.differs(0)), loop(counter(left, 1, (1 << 32) - 1)):
            yield
            assign(left, left - 1)
            leave(left.equals(0))
    elif times == 1:
        yield
    else:
        for _ in down(0, times, "left", alike=True):
            yield


@contextmanager
def each_item(name: str) -> Iterator[None]:
    """Makes the procedure an array call, with the count as its last parameter."""
    _open.get().procedure.count = items = by_value(name, is_public=True)
    with when(items.differs(0)), loop():
        yield
        _add(st.NextItems())
        leave(items.equals(0))
