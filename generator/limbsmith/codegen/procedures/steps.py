"""A procedure's blocks as JSON, for the manifest. docs/procedures.md has the format."""

from __future__ import annotations

from collections.abc import Sequence
from hashlib import sha256

from ...ir.procedures import statements as st
from ...ir.procedures.values import Buffer, Load, Operation, Place, Variable
from .blocks import Block

Data = dict[str, object]

_VERBS = {
    st.Assign: "set",
    st.Accumulate: "accumulate",
    st.Store: "store",
    st.NextItems: "next",
    st.Clear: "clear",
    st.Copy: "copy",
    st.Move: "move",
    st.Swap: "swap",
    st.SwapHalves: "halves",
    st.AddRows: "rows",
}


def verb(statement: st.Simple | st.Bulk) -> str:
    return _VERBS[type(statement)]


def runs(blocks: Sequence[Block]) -> list[list[Block]]:
    """Neighbours that only a call, or nothing, comes between count as one block."""
    targets, found = {block.target for block in blocks}, [[blocks[0]]]
    for before, block, after in zip(blocks, blocks[1:], [*blocks[2:], blocks[-1]], strict=False):
        is_apart = before.target or before.work or block.work or block in targets
        if is_apart or not before.holds == block.holds == after.holds:
            found.append([])
        found[-1].append(block)
    return found


def steps(procedure: st.Procedure, blocks: Sequence[Block], result: Variable | None) -> Data:
    joined = runs(blocks)
    numbers = {run[0]: at for at, run in enumerate(joined)}
    return {
        "parameters": [_parameter(procedure, each) for each in procedure.parameters],
        **({"count": procedure.count.name} if procedure.count else {}),
        "buffers": {x.name: [x.shape.unit, x.shape.size] for x in procedure.buffers},
        "constants": {
            x.name: [x.shape.unit, x.shape.size, sha256(x.data).hexdigest(), *[x.grain][: x.grain]]
            for x in procedure.constants
        },
        "result": result and result.name,
        "blocks": [_block(run, numbers) for run in joined],
    }


def _parameter(procedure: st.Procedure, parameter: Buffer | Variable) -> Data:
    found: Data = {"name": parameter.name}
    if isinstance(parameter, Variable):
        found |= {"public": True} if parameter.is_public else {}
    else:
        found |= {"unit": parameter.shape.unit, "size": parameter.shape.size}
        found |= {"stride": parameter.stride} if parameter.stride else {}
        found |= {"extent": [*filter(None, parameter.extent)]} if parameter.extent else {}
        found |= {"written": True} if parameter in procedure.written else {}
    if procedure.bounds and procedure.bounds[1].get(parameter):
        found["like"] = [procedure.bounds[0].symbol, *procedure.bounds[1][parameter]]
    return found


def _block(run: Sequence[Block], numbers: dict[Block, int]) -> Data:
    first, last = run[0], run[-1]
    statements = [first.work] if first.work else [x for block in run for x in block.statements]
    found: Data = {"do": [_statement(x) for x in statements if not isinstance(x, st.Remark)]}
    if first.counter:
        found["alike"] = _operand(tuple(vars(first.counter).values()))
    if last.condition:
        found["if"] = [
            last.condition.relation,
            *map(_operand, (last.condition.left, last.condition.right)),
        ]
    return found | ({"goto": numbers[last.target]} if last.target else {})


def _statement(statement: st.Simple | st.Bulk) -> list[object]:
    if isinstance(statement, st.Call):
        result = statement.result and statement.result.name
        return ["call", statement.callee.symbol, result, *map(_operand, statement.arguments)]
    return [verb(statement), *map(_operand, vars(statement).values())]


def _operand(operand: object) -> object:
    match operand:
        case Variable(name):
            return name
        case Operation(operator, operands):
            return [operator, *map(_operand, operands)]
        case Load(place):
            return ["load", _operand(place)]
        case Place(buffer, _, offset, indices):
            return ["at", buffer.name, offset, operand.size, *map(_operand, indices)]
        case tuple():
            return [*map(_operand, operand)]
        case None:
            return []
    return operand
