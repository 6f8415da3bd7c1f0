"""Compiles a formula's steps to the postfix program that the C++ oracle runs.

Python's parser reads the steps, so a fault in the generator's parser cannot hide itself.
Nothing is evaluated.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence

from .common import HarnessError

_ACTIONS = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "div"}
_NAME = re.compile(r"\b[A-Za-z_]\w*")


def postfix(inputs: Sequence[str], outputs: Sequence[str], steps: str) -> list[str]:
    """The inputs start in slots 0, 1, ..., and the outputs end on the stack."""
    slots = {_escaped(name): slot for slot, name in enumerate(inputs)}
    program: list[str] = []
    try:
        for step in ast.parse(_as_python(steps)).body:
            if not isinstance(step, ast.Assign) or not isinstance(step.targets[0], ast.Name):
                raise SyntaxError("a step is `name = expression`")
            program += _expression(step.value, slots)
            program.append(f"store:{slots.setdefault(step.targets[0].id, len(slots))}")
        return program + [f"load:{slots[_escaped(name)]}" for name in outputs]
    except (SyntaxError, KeyError) as error:
        raise HarnessError(f"the tests cannot read the formula {steps!r}: {error}") from None


def _escaped(name: str) -> str:
    return f"_{name}"  # `lambda` is a fine name for a slope


def _as_python(steps: str) -> str:
    lines = [line.partition("#")[0].strip() for line in steps.splitlines()]
    text = re.sub(r"([-+*/=^])\n+", r"\1 ", "\n".join(lines))
    return _NAME.sub(lambda name: _escaped(name[0]), text).replace("^", "**")


def _expression(node: ast.expr, slots: dict[str, int]) -> Iterator[str]:
    if isinstance(node, ast.Name):
        yield f"load:{slots[node.id]}"
    elif isinstance(node, ast.Constant) and isinstance(node.value, int):
        yield f"constant:{node.value:#x}"
    elif isinstance(node, ast.UnaryOp) and type(node.op) in (ast.UAdd, ast.USub):
        yield "constant:0x0"
        yield from _expression(node.operand, slots)
        yield "add" if isinstance(node.op, ast.UAdd) else "sub"
    elif isinstance(node, ast.BinOp) and type(node.op) in _ACTIONS:
        yield from _expression(node.left, slots)
        yield from _expression(node.right, slots)
        yield _ACTIONS[type(node.op)]
    elif (
        isinstance(node, ast.BinOp)
        and isinstance(node.op, ast.Pow)
        and isinstance(node.right, ast.Constant)
        and isinstance(node.right.value, int)
    ):
        yield from _expression(node.left, slots)
        yield f"power:{node.right.value}"
    else:
        raise SyntaxError(f"unexpected {ast.unparse(node)}")
