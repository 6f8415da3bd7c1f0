"""Reads a formula's steps. Python's parser does the work, and nothing is evaluated."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

from .contracts import Formula
from .findings import Unproved
from .rings import Ring

_NAME = re.compile(r"\b[A-Za-z_]\w*")


@dataclass(frozen=True, eq=False)
class Input:
    index: int


@dataclass(frozen=True, eq=False)
class Linear:
    """A constant, plus terms that each have a constant factor."""

    terms: tuple[tuple[int, Expression], ...]
    constant: int = 0


@dataclass(frozen=True, eq=False)
class Product:
    left: Expression
    right: Expression


Expression = Input | Linear | Product


def scaled(factor: int, expression: Expression) -> Expression:
    return expression if factor == 1 else Linear(((factor, expression),))


def assignments(formula: Formula) -> Iterator[tuple[str, ast.expr]]:
    """Each name gets an underscore in front, so that one such as `lambda` is no keyword."""
    text = _NAME.sub(r"_\g<0>", formula.steps).replace("^", "**")
    for step in ast.parse("\n".join(map(str.strip, text.splitlines()))).body:
        match step:
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                yield name, value
            case _:
                raise ValueError("a step is no assignment")


def parse(formula: Formula, ring: Ring, scales: list[int]) -> list[Expression]:
    """The outputs, in terms of the inputs as they are stored.

    `scales` has what each input, and then each output, is multiplied by to give what it stands for.
    """
    inputs = [scaled(scale, Input(index)) for index, scale in enumerate(scales)]
    names = {f"_{name}": value for name, value in zip(formula.inputs, inputs, strict=False)}
    try:
        for name, value in assignments(formula):
            names[name] = _expression(value, names, ring)
        pairs = zip(formula.outputs, scales[len(formula.inputs) :], strict=True)
        return [scaled(ring.invert(scale), names[f"_{name}"]) for name, scale in pairs]
    except (SyntaxError, ValueError, KeyError, RecursionError, MemoryError) as error:
        raise Unproved("readable", f"the formula cannot be read: {error}") from None


def _expression(node: ast.expr, names: dict[str, Expression], ring: Ring) -> Expression:
    match node:
        case ast.Name(id=name):
            return names[name]
        case ast.Constant(value=int(value)):
            return Linear((), ring.count(value))
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return _linear(ring, [(ring.negate(1), _expression(operand, names, ring))])
        case ast.BinOp(op=ast.Pow(), left=left, right=ast.Constant(value=2)):
            base = _expression(left, names, ring)
            return _product(ring, base, base)
        case ast.BinOp(op=op, left=left, right=right):
            x, y = _expression(left, names, ring), _expression(right, names, ring)
            if isinstance(op, ast.Add | ast.Sub):
                return _linear(
                    ring, [(1, x), (1 if isinstance(op, ast.Add) else ring.negate(1), y)]
                )
            if isinstance(op, ast.Mult):
                return _product(ring, x, y)
            if isinstance(op, ast.Div) and isinstance(y, Linear) and not y.terms:
                return _linear(ring, [(ring.invert(y.constant), x)])
    raise ValueError("a step has something other than + - * ^2 and division by a constant")


def _linear(ring: Ring, terms: list[tuple[int, Expression]]) -> Linear:
    constant, rest = 0, []
    for factor, term in terms:
        if isinstance(term, Linear) and not term.terms:
            constant = ring.add(constant, ring.multiply(factor, term.constant))
        else:
            rest.append((factor, term))
    return Linear(tuple(rest), constant)


def _product(ring: Ring, left: Expression, right: Expression) -> Expression:
    for x, y in ((left, right), (right, left)):
        if isinstance(x, Linear) and not x.terms:
            return _linear(ring, [(x.constant, y)])
    return Product(left, right)


def in_order(roots: list[Expression]) -> list[Expression]:
    """Every part of these expressions once, operands first."""
    done: dict[Expression, None] = {}
    pending = list(roots)
    while pending:
        missing = [part for part in _parts(pending[-1]) if part not in done]
        if missing:
            pending += missing
        else:
            done[pending.pop()] = None
    return list(done)


def _parts(expression: Expression) -> list[Expression]:
    if isinstance(expression, Product):
        return [expression.left, expression.right]
    return [term for _, term in expression.terms] if isinstance(expression, Linear) else []
