"""The exponentiations on one back end. c(n) is the trace of the n-th power.

A trace is a pair of elements, and its conjugate c(-n) is the same pair the other way round.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ...description.model import Xtr
from ...description.ops import FORMULA
from ...ir.contract import Contract
from ...ir.procedures import writing as do
from ...ir.procedures.values import Expression, Place, Word, bytes_of
from ...maths import traces
from ..unit import Unit, procedure, string
from ..words import is_nonzero, pieces, reverse
from . import exponents


@dataclass(frozen=True)
class Op:
    inputs: tuple[str, ...]
    has_output: bool = True
    is_public: bool = False  # whether its time depends on the exponents


OPS = {
    "exp": Op(("exponent", "trace")),
    "exp_base": Op(("exponent",)),
    "trace_check": Op(("trace",), has_output=False),
    "exp_vartime": Op(("exponent", "trace"), is_public=True),
    "exp_double_vartime": Op(("a", "b", "traces"), is_public=True),
}


def exponent_bytes(group: Xtr) -> int:
    return -(-group.order.bit_length() // 8)


def encoded(trace: traces.Trace, field_bytes: int) -> bytes:
    return b"".join(x.to_bytes(field_bytes, "big") for x in trace)


def contract_of(op: str, group: Xtr, field_bytes: int, *, constant_time: bool) -> Contract:
    sizes = {"out": 2 * field_bytes, "trace": 2 * field_bytes, "traces": 8 * field_bytes}
    names = ("out",) * OPS[op].has_output + OPS[op].inputs
    arguments = tuple(string(x, sizes.get(x, exponent_bytes(group))) for x in names)
    is_steady = constant_time and not OPS[op].is_public
    return Contract(op, arguments, returns_int=True, constant_time=is_steady)


class Exponentiations:
    """Each op of `OPS` is a method."""

    def __init__(self, unit: Unit, group: Xtr) -> None:
        self.unit, self._group = unit, group
        self._exponent = bytes_of(exponent_bytes(group))
        self._number = exponents.number_shape(unit, self._exponent.size)

    def exp(self, out: Place, exponent: Place, trace: Place) -> Word:
        return -self._secret_power(out, exponent, trace, self._is_foreign(trace))

    def exp_base(self, out: Place, exponent: Place) -> Word:
        return -self._secret_power(out, exponent, self._constant("base", self._group.base), 0)

    def trace_check(self, trace: Place) -> Word:
        return -self._is_foreign(trace)

    def exp_vartime(self, out: Place, exponent: Place, trace: Place) -> Word:
        return -self._finish(out, self._public_power(out, exponent, trace))

    def exp_double_vartime(self, out: Place, a: Place, b: Place, given: Place) -> Word:
        rooms, pair = self.unit.elements("rooms", 4, 2), do.buffer("pair", self._number.times(2))
        for number, exponent in zip(pair, (a, b), strict=True):
            exponents.read_number(self.unit, number, exponent)
        failed: Word = 0
        for room, trace in zip(rooms, given.shaped(4, len(out)), strict=True):
            failed |= self._read(room, trace)
        self._euclid(out, rooms, pair)
        return -self._finish(out, failed)

    def _constant(self, label: str, trace: traces.Trace) -> Place:
        return self.unit.constant(label, encoded(trace, self.unit.encoding.size))

    @property
    def _identity(self) -> Place:
        return self._constant("identity", traces.identity(self.unit.description.modulus))

    def _plus(self, r: Sequence[Place], *given: Sequence[Place]) -> None:
        """r = c(m + n), from c(m), c(n), c(m - n) and c(m - 2 n)."""
        self.unit.apply(FORMULA + "trace_add", *r, *(x for each in given for x in each))

    def _twice(self, r: Sequence[Place], a: Sequence[Place]) -> None:
        self.unit.apply(FORMULA + "trace_double", *r, *a)

    @procedure
    def _read(self, r: Place, trace: Place) -> Word:
        """Gives 1 if a coefficient is out of range, else 0."""
        u = self.unit
        second, first = both = do.buffer("bytes", u.encoding.times(2))
        reverse(both.flat, trace)
        failed: Word = (u.from_bytes(r[1], second) | u.from_bytes(r[0], first)) & 1
        return failed

    @procedure
    def _write(self, out: Place, x: Place) -> None:
        """Encodes a trace."""
        second, first = both = do.buffer("bytes", self.unit.encoding.times(2))
        self.unit.to_bytes(second, x[1])
        self.unit.to_bytes(first, x[0])
        reverse(out, both.flat)

    def _is_identity(self, trace: Place) -> Expression:
        different = do.let("different", 0)
        for piece in pieces(len(trace)):
            do.assign(different, different | trace[piece].value ^ self._identity[piece].value)
        return is_nonzero(different) ^ 1

    @procedure
    def _finish(self, out: Place, failed: Word) -> Word:
        """Zeroes an encoded result and gives 1, if it is 3 or `failed` is 1."""
        refused = do.let("refused", self._is_identity(out) | failed)
        mask = do.let("mask", -(refused ^ 1))
        for piece in pieces(len(out)):
            do.store(out[piece], out[piece].value & mask)
        return refused

    @procedure
    def _ladder(self, x: Place, exponent: Place, bits: Word) -> None:
        """Replaces c(1) by c(the exponent's low bits), in steps that depend only on their count.

        n is twice the bits so far, plus 1. A set bit takes it to 2 n + 1, and a clear one to
        2 n - 1. With s for that sign, x is c(s), and the others are c(n - s), c(n) and c(n + s).
        """
        u = self.unit
        behind, middle, ahead, spare = (
            u.elements(name, 2) for name in ("behind", "middle", "ahead", "spare")
        )

        def swap(first: Place, second: Place, bit: Word) -> None:
            for pair in zip(first, second, strict=True):
                u.cswap(*pair, bit)

        self._read(behind, self._identity)
        self._twice([*ahead], [*x])
        do.copy(middle, x)
        place, last = do.let("place", bits - 1), do.let("last", 1)
        with do.loop(do.counter(place, 0, 8 * len(exponent) - 1)):
            bit = do.let("bit", exponent[len(exponent) - 1 - (place >> 3)].value >> (place & 7) & 1)
            swap(behind, ahead, bit ^ last)
            do.leave(place.equals(0))
            u.cswap(*x, bit ^ last)
            do.assign(last, bit)
            self._twice([*spare], [*middle])
            self._plus([*middle], [*ahead], [*middle], [*x], [*behind][::-1])
            self._twice([*ahead], [*ahead])
            do.copy(behind, spare)
            do.assign(place, place - 1)
        do.remark("A clear bit has put c(n - 1) ahead, and a set one asks for c(n).")
        swap(ahead, middle, bit)
        do.copy(x, ahead)

    @procedure
    def _short_ladder(self, x: Place, n: Place) -> None:
        """The ladder, for as many bits as a public number has."""
        exponent = do.buffer("exponent", self._exponent)
        bits = exponents.write_number(self.unit, exponent, n)
        with do.when(exponents.union(n, 1).differs(0)):
            self._ladder(x, exponent, bits)

    @procedure
    def _euclid(self, out: Place, rooms: Place, pair: Place) -> None:
        """Writes c(d u + e v), for public d and e, from c(u), c(v), c(u - v) and c(u - 2 v)."""
        u, (d, e), result = self.unit, pair, self.unit.elements("result", 2)
        with do.when(exponents.union(e).equals(0)):
            do.copy(result, rooms[0])
            self._short_ladder(result, d)
        with do.otherwise():
            with do.when(exponents.union(d).equals(0)):
                do.copy(result, rooms[1])
                self._short_ladder(result, e)
            with do.otherwise():
                twos, threes = exponents.remove_twos(u, pair), exponents.remove_threes(u, pair)
                self._chain(result, rooms.shaped(8, *u.element.counts), pair)
                self._short_ladder(result, d)
                for _ in do.repeat(twos):
                    self._twice([*result], [*result])
                for _ in do.repeat(threes):
                    u.apply(FORMULA + "trace_triple", *result, *result)
        self._write(out, result)

    def _chain(self, result: Place, elements: Place, pair: Place) -> None:
        """Steps until d = e. A trace is the index of its first element, so that none is copied."""
        names = "cu", "cv", "nearer", "distant"
        cu, cv, nearer, distant = state = [do.let(x, 2 * at) for at, x in enumerate(names)]

        def plus(r: Expression, *given: Expression) -> None:
            self._plus(*([elements[x], elements[x ^ 1]] for x in (r, *given)))

        def twice(*given: Expression) -> None:
            for x in given:
                self._twice(*[[elements[x], elements[x ^ 1]]] * 2)

        def rename(*sources: Expression) -> None:
            for variable, value in zip(state, [do.let("next", x) for x in sources], strict=True):
                do.assign(variable, value)

        def take(rule: int) -> None:
            if rule in (0, 4):  # u + v, and u or v
                plus(distant, cu, cv, nearer, distant)
                rename(distant, *((cu, cv, nearer ^ 1) if rule == 0 else (cv, cu, nearer)))
            elif rule in (1, 7):  # 2 u and v
                plus(distant, cu, nearer, cv, distant ^ 1)
                twice(cu, nearer)
                rename(cu, cv, distant, nearer)
            elif rule in (2, 6):  # 2 u or 2 v, and u + v
                plus(distant, cu, cv, nearer, distant)
                twice(cu, cv)
                first, second, conjugate = (cu, cv, 0) if rule == 2 else (cv, cu, 1)
                rename(first, distant, nearer ^ conjugate, second ^ 1)
            else:  # 2 v and u
                twice(cv, nearer)
                rename(cv, cu, distant ^ 1, nearer ^ 1)

        with do.loop():
            rule = exponents.step(self.unit, pair)
            assert isinstance(rule, Expression)
            do.leave(rule.equals(exponents.EQUAL))
            for each in range(exponents.EQUAL):
                with do.when(rule.equals(each)):
                    take(each)
        self._plus([*result], *([elements[x], elements[x ^ 1]] for x in state))

    @procedure
    def _public_power(self, out: Place, exponent: Place, trace: Place) -> Word:
        """Writes c(exponent), in steps that depend on the exponent alone. 1 for a bad trace."""
        u = self.unit
        rooms, pair = u.elements("rooms", 4, 2), do.buffer("pair", self._number.times(2))
        exponents.read_number(u, pair[0], exponent)
        failed = self._read(rooms[0], trace)
        do.copy(rooms[1], rooms[0])
        self._read(rooms[2], self._identity)
        do.copy(rooms[3][0], rooms[0][1])
        do.copy(rooms[3][1], rooms[0][0])
        exponents.split(u, pair)
        self._euclid(out, rooms, pair)
        return failed

    @procedure
    def _is_foreign(self, trace: Place) -> Word:
        """Gives 0 for the trace of an element of the base's order q, else 1.

        If c(q) is 3, the q-th powers of the element and its conjugates are the roots of (x - 1)^3.
        """
        order = self.unit.constant("order", self._group.order.to_bytes(self._exponent.size, "big"))
        failed = self._public_power(power := do.buffer("power", trace.shape), order, trace)
        return failed | self._is_identity(trace) | self._is_identity(power) ^ 1

    @procedure
    def _secret_power(self, out: Place, exponent: Place, trace: Place, failed: Word) -> Word:
        """Writes c(exponent), in steps that depend on nothing. Gives 1 if it refuses."""
        self._read(x := self.unit.elements("x", 2), trace)
        self._ladder(x, exponent, 8 * len(exponent))
        self._write(out, x)
        return self._finish(out, failed)
