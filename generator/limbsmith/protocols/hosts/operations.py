"""A host's functions that are procedures: whole operations, and kernels behind other arguments."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from ...codegen.backend import Kernel, KernelLeaf
from ...description.model import Encoding, HostFunction
from ...errors import UnsupportedError
from ...ir.contract import Argument, Contract
from ...ir.procedures import writing as do
from ...ir.procedures.statements import Procedure
from ...ir.procedures.values import Place, Shape, Word
from ..curves.multiplier import Multiplier
from ..curves.scalars import new_scalar, reduce_scalar
from ..unit import Operand, Unit, invoke, parameter, shape_of
from ..words import ones
from .numbers import HostNumbers

_NOTHING = Shape(1, (0,))


def ignored_argument(place: int) -> Argument:
    return Argument(f"ignored{place}", "in", "ignored", 8, 0, (), (), ())


def around_kernel(u: Unit, symbol: str, function: HostFunction, leaf: KernelLeaf) -> Procedure:
    """Finds the kernel's operands behind the host's arguments."""
    kernel: Kernel = leaf.kernel
    places = {x.name: at for at, x in enumerate(kernel.contract.arguments)}
    made = Procedure(symbol, u.backend.name, u.word)
    made.bounds, arguments, operands = (leaf, {}), [], dict[int, Operand]()
    with do.writing(made):
        for place, names in enumerate(function.pointers):
            indices = tuple(places[name] for name in names)
            parts = [kernel.contract.arguments[at] for at in indices] or [ignored_argument(place)]
            words = sum(part.words for part in parts)
            arguments.append(whole := replace(parts[0], words=words, operand=None))
            given = parameter(whole, function.op)
            made.bounds[1][made.parameters[-1]] = indices
            if isinstance(given, Place):
                counts = len(indices), *shape_of(parts[0]).counts
                operands |= zip(indices, given.shaped(*counts), strict=True)
            else:
                operands[indices[0]] = given
        made.result = invoke(leaf, *(operands[at] for at in sorted(operands)))
    made.contract = replace(kernel.contract, arguments=tuple(arguments))
    return made


def whole_operation(
    u: Unit, single: Unit, symbol: str, function: HostFunction, multiplier: Multiplier | None
) -> Procedure:
    """`single` is the back end for whatever is not done in lanes."""
    terms, encoding = function.boundary, function.encoding
    assert encoding
    numbers = HostNumbers(single, terms, encoding)
    made = Procedure(symbol, u.backend.name, u.word, is_guarded=True)
    arguments, operands = [], dict[str, Place]()
    with do.writing(made):
        for place, names in enumerate(function.pointers):
            shape = numbers.scalar if names == ("scalar",) else numbers.element
            arguments.append(
                _argument(names, shape, terms.word) if names else ignored_argument(place)
            )
            given = do.pointer(arguments[-1].name, shape.times(len(names)) if names else _NOTHING)
            operands |= zip(names, given, strict=False)
        if multiplier:
            status = _Multiplication(multiplier, numbers, encoding).write(operands)
        else:
            numbers.read(a := single.elements("t"), operands["a"])
            status = single.apply(function.op, a, a)
            numbers.write(operands["r"], a)
    made.result = (status or 0) if encoding.has_status else None
    is_steady = all(x.contract.constant_time for x in single.kernels.values())
    made.contract = Contract(
        function.op, tuple(arguments), encoding.has_status, constant_time=is_steady
    )
    return made


def _argument(names: tuple[str, ...], shape: Shape, word: int) -> Argument:
    words = len(names) * 8 * shape.size // word
    name = names[0].partition(".")[0] + "_" + "".join(x.partition(".")[2] for x in names)
    is_output = names[0] == "r" or names[0].startswith("out")
    return Argument(
        name.rstrip("_"),
        "out" if is_output else "in",
        "bytes" if word == 8 else "element",
        word,
        words,
        (),
        (0,) * words,
        (ones(word),) * words,
    )


def check_multiplication(function: HostFunction, multiplier: Multiplier) -> None:
    encoding, curve, terms = function.encoding, multiplier.plan.curve, function.boundary
    assert encoding
    key, room = f"host.functions.{function.symbol}", 8 * multiplier.plan.scalar_bytes
    if encoding.scalar_bits > room and curve.cofactor > 1 and function.op == "scalarmult":
        cause = "on a curve with a cofactor, a scalar cannot be longer than the order"
        raise UnsupportedError(cause, key=f"{key}.scalar_bits", hint=f"It can be {room} at most.")
    bounds = zip(terms.inputs.maximum if terms.inputs else (), terms.limbs, strict=False)
    if curve.form == "montgomery" and any(most >> width for most, width in bounds):
        cause = "RFC 7748 takes u as a string of bits, so no limb can exceed its width"
        raise UnsupportedError(cause, key=f"{key}.inputs", hint='Write inputs = "2^w - 1".')


class _Multiplication:
    """The host has checked that a point is on the curve. Every scalar gives the true multiple."""

    def __init__(self, multiplier: Multiplier, numbers: HostNumbers, encoding: Encoding) -> None:
        self._multiplier, self._numbers, self._encoding = multiplier, numbers, encoding
        self._u, self._points = multiplier.unit, multiplier.points
        self._is_by_u = multiplier.plan.curve.form == "montgomery"
        self._is_left_jacobian = encoding.is_jacobian and multiplier.takes_jacobian

    def write(self, operands: Mapping[str, Place]) -> Word:
        u, c, r = self._u, self._points.constants(), self._points.points("r")
        given, out = (
            [place for name, place in sorted(operands.items()) if name.startswith(whole)]
            for whole in ("point", "out")
        )
        k, p = self._read_scalar(operands["scalar"]), u.elements("p", 3) if given else None
        small = u.elements("small", 2)  # the coordinates that infinity may have
        if self._encoding.infinity:
            do.clear(small[0])
            do.copy(small[1], self._points.constant(c, "one"))
        was_infinite = self._read_point(c, p, given, small) if p else 0
        self._multiplier.multiply(c, r, k, p and (p if self._is_left_jacobian else p[:2]))

        x, y, z = r[:3]
        failed = do.let("failed", u.is_zero(z) | was_infinite)
        if self._encoding.is_jacobian:
            u.mul(y, y, z)
        else:
            u.inv(z, z)
        for coordinate in (x, y)[: len(out)]:
            u.mul(coordinate, coordinate, z)
        for coordinate, value in zip(r, self._encoding.infinity or (), strict=False):
            u.select(coordinate, coordinate, small[value], failed)
        for place, coordinate in zip(out, r, strict=False):
            self._numbers.write(place, coordinate)
        if self._is_by_u and self._encoding.has_status:
            do.assign(failed, u.is_zero(x))
        return -failed

    def _read_scalar(self, scalar: Place) -> Place:
        k, digits = new_scalar(self._multiplier.plan)
        string = self._numbers.read_scalar(scalar)
        if len(string) > len(digits):
            reduce_scalar(self._u, digits, string, modulus=self._multiplier.plan.curve.order)
        else:
            do.copy(digits[: len(string)], string)
        if self._is_by_u:
            self._multiplier.clamp(digits)
        return k

    def _read_point(self, c: Place, p: Place, given: list[Place], small: Place) -> Word:
        """Leaves a finite point: in place of infinity, the base point. Says if it was."""
        u, (x, y, z) = self._u, p
        if self._is_by_u:
            self._multiplier.read_u(p, self._numbers.read_bits(given[0]))
            self._numbers.unscale(x)
            return 0
        for coordinate, place in zip(p, given, strict=False):
            self._numbers.read(coordinate, place)
        if self._encoding.infinity is None:
            return 0
        is_infinite = do.let("is_infinite", 1)
        if self._encoding.is_jacobian:
            do.assign(is_infinite, u.is_zero(z))
            if self._is_left_jacobian:
                u.select(z, z, small[1], is_infinite)
            else:
                u.inv(z, z)
                self._points.formula("affine", c, x, y, *p)
        else:
            for coordinate, value in zip((x, y), self._encoding.infinity, strict=True):
                u.sub(z, coordinate, small[value])
                do.assign(is_infinite, is_infinite & u.is_zero(z))
        for coordinate, name, value in zip(p, "xy", self._multiplier.plan.curve.base, strict=False):
            u.select(coordinate, coordinate, u.element_of(f"base_{name}", value), is_infinite)
        return is_infinite
