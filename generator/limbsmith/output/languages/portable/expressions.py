"""The expressions of portable code, which Rust and Go space and spell in their own ways."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias


class Form(NamedTuple):
    """Any syntax whose parts need no brackets, such as a call."""

    pattern: str
    parts: tuple[Expression, ...]
    is_list: bool = False  # of several arguments


class Infix(NamedTuple):
    operator: str
    left: Expression
    right: Expression


Expression: TypeAlias = int | str | Form | Infix


class Let(NamedTuple):
    """A statement of a kernel. With no names, it is there for its effect."""

    names: tuple[str, ...]
    value: Expression


def call(name: str, *arguments: Expression) -> Form:
    return Form(f"{name}({', '.join(['{}'] * len(arguments))})", arguments, len(arguments) > 1)


def names_in(expression: Expression) -> Iterator[str]:
    if isinstance(expression, str):
        yield expression
    elif not isinstance(expression, int):
        for part in expression.parts if isinstance(expression, Form) else expression[1:]:
            yield from names_in(part)


def without_unread(statements: list[Let]) -> tuple[list[Let], set[str]]:
    """Also gives the names that are read. Go refuses any other."""
    kept, read = [], set[str]()
    for names, value in reversed(statements):
        if not names or not read.isdisjoint(names):
            kept.append(Let(tuple(x if x in read else "_" for x in names), value))
            read.update(names_in(value))
    return kept[::-1], read
