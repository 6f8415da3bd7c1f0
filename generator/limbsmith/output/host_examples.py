"""A known answer for a host's whole operation, in the host's own encodings."""

from __future__ import annotations

from itertools import accumulate
from random import Random

from ..description.curve import group_of
from ..description.model import Description, HostFunction
from ..ir.contract import Argument, Contract
from .answers import Answer, Arithmetic, Example
from .multiples import clamped

_Z = 3  # of a point that is given in Jacobian coordinates


def whole_example(
    function: HostFunction, description: Description
) -> tuple[list[list[int]], Example]:
    """Also gives the places of the operands behind each argument."""
    encoding, terms, ring = function.encoding, function.boundary, Arithmetic(description)
    assert encoding
    names = [name for group in function.pointers for name in group]
    numbers, answers, status = _numbers(function, description, names)
    arguments, inputs = [], {}
    for place, name in enumerate(names):
        widths = terms.limbs
        if name == "scalar":
            widths = (terms.word,) * -(-encoding.scalar_bits // terms.word)
        limbs = [*zip(accumulate((0, *widths)), widths, strict=False)][
            :: -1 if encoding.byte_order == "big" else 1
        ]
        weights, most = (
            tuple(x)
            for x in zip(*((1 << at, (1 << width) - 1) for at, width in limbs), strict=True)
        )
        head = terms.word, len(limbs), weights, (0,) * len(limbs), most, description.modulus
        arguments.append(Argument(name, "in" if name in numbers else "out", "element", *head))
        if name in numbers:
            value = numbers[name] if name == "scalar" else ring.divide(numbers[name], terms.scale)
            inputs[place] = tuple(value >> at & (1 << width) - 1 for at, width in limbs)
    outputs = {}
    for name, answer in answers.items():
        # With z kept as z R, each power of it brings in one R too many.
        value = answer.value
        for _ in range(answer.power):
            value = ring.multiply(value, terms.scale)
        outputs[names.index(name)] = answer._replace(value=ring.divide(value, terms.scale))
    contract = Contract(function.op, tuple(arguments), encoding.has_status)
    groups = [[names.index(name) for name in group] for group in function.pointers]
    return groups, Example(contract, inputs, outputs, status)


def _numbers(
    function: HostFunction, description: Description, names: list[str]
) -> tuple[dict[str, int], dict[str, Answer], int]:
    ring, chance, curve = Arithmetic(description), Random(0), description.curve
    assert function.encoding
    if "a" in names:
        # Which root is taken is not known, except that of 0.
        value = ring.reduced(chance.getrandbits(description.bits))
        (result,), _ = ring.answer(function.op, [value]) or ([value := 0], 0)
        return {"a": value}, {"r": Answer(result)}, 0
    assert curve
    scalar, (x, y) = chance.getrandbits(function.encoding.scalar_bits), curve.base
    count = clamped(scalar, description, curve) % curve.order
    result_point = group_of(curve, description.modulus).multiple(count, curve.base)
    given = {"scalar": scalar, "point.x": x, "point.y": y}
    answers = [*map(Answer, result_point or function.encoding.infinity or (0, 0))]
    if function.encoding.is_jacobian:
        given |= {
            "point.x": ring.multiply(x, _Z**2),
            "point.y": ring.multiply(y, _Z**3),
            "point.z": ring.reduced(_Z),
        }
        if result_point:
            answers = [
                Answer(value, names.index("out.z"), 2 + at) for at, value in enumerate(result_point)
            ]
    named = {
        name: x
        for name, x in zip(("out.x", "out.y", "out.z"), answers, strict=False)
        if name in names
    }
    return {name: x for name, x in given.items() if name in names}, named, 0 if result_point else -1
