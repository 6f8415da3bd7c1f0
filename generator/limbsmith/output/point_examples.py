"""A known answer for each function over `NAME_point`, from the affine group law."""

from __future__ import annotations

from random import Random

from ..description.curve import group_of
from ..description.model import Description
from ..ir.contract import Argument, Contract
from ..maths import gf2x
from ..maths.groups import Point
from ..protocols.curves.plan import CurvePlan
from .answers import Answer, Arithmetic, Example

_Z = 3  # of each point that is given
_MULTIPLES = {"p": 2, "q": 5}  # of the base point


def point_example(
    contract: Contract, description: Description, plan: CurvePlan
) -> tuple[list[list[int]], Example]:
    """Also gives the places of the operands behind each argument."""
    curve, size = plan.curve, plan.field_bytes
    group, ring = group_of(curve, description.modulus), Arithmetic(description)
    scalars = {x: Random(x).getrandbits(8 * plan.scalar_bytes) for x in ("scalar", "u", "v")}
    p, q = _MULTIPLES.values()
    counts = {
        "point_neutral": 0,
        "point_neg": -p,
        "point_add": p + q,
        "point_mul": scalars["scalar"] * p,
        "point_mul_base": scalars["scalar"],
        "point_mul2_vartime": scalars["u"] + scalars["v"] * p,
        "point_encode": p,
    }
    result = group.multiple(counts.get(contract.op, 1) % curve.order, curve.base)
    encoded = _compressed(result or curve.base, description, plan)
    status = {"point_encode": len(encoded), "point_equal": int((p - q) % curve.order == 0)}
    given = {name: value.to_bytes(plan.scalar_bytes, "big") for name, value in scalars.items()}
    given["in"] = encoded

    def stored(point: Point) -> bytes:
        x, y, z = (*point, 1) if point else (0, 1, 0)
        values = (ring.multiply(each, _Z) for each in (x, y, z, ring.multiply(x, y)))
        return b"".join(each.to_bytes(size, "little") for each in values)[: plan.stored_bytes]

    given |= {name: stored(group.multiple(k, curve.base)) for name, k in _MULTIPLES.items()}
    arguments, groups = list[Argument](), list[list[int]]()
    inputs, outputs = dict[int, tuple[int, ...]](), dict[int, Answer]()
    for argument in contract.arguments:
        first, parts = len(arguments), [argument]
        if argument.name == "r":
            parts = [_number(size)] * (plan.stored_bytes // size)
            answers = enumerate(Answer(x, first + 2, 1) for x in result or ())
            outputs = {first + at: x for at, x in answers} or {first + 2: Answer(0)}
        elif argument.name == "out":
            # A byte at a time, since an encoding is longer than the self-test's numbers.
            parts = [_number(1)] * len(encoded)
            outputs = {first + at: Answer(byte) for at, byte in enumerate(encoded)}
            parts += [_number(1)] * (argument.words - len(encoded))
        else:
            inputs[first] = (*given.get(argument.name, [len(encoded)]),)
        groups.append([*range(first, first + len(parts))])
        arguments += parts
    whole = Contract(contract.op, tuple(arguments), contract.returns_int)
    return groups, Example(whole, inputs, outputs, status.get(contract.op, 0))


def _number(size: int) -> Argument:
    weights = tuple(1 << 8 * at for at in range(size))
    return Argument("", "out", "bytes", 8, size, weights, (0,) * size, (255,) * size, 1 << 8 * size)


def _compressed(point: tuple[int, int], description: Description, plan: CurvePlan) -> bytes:
    (x, y), modulus, (length, _) = point, description.modulus, plan.encoded_bytes
    if plan.curve.form == "edwards":
        return (y | x % 2 << 8 * length - 1).to_bytes(length, "little")
    if plan.curve.form == "binary":
        y = Arithmetic(description).multiply(y, gf2x.inverse(x, modulus))
    return bytes([2 + y % 2]) + x.to_bytes(length - 1, "big")
