"""What each of a ring's ops must leave in its outputs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import pairwise

from ..contracts import Contract, Ring
from ..findings import Fault, Unproved
from ..steps import Procedure
from .calls import Algebra
from .forms import ZERO, Array, Field, Form, Unknown, Value, form_of

OUTPUTS = "r", "s"
# For each output: the matrix that each vector is multiplied by, or else each term's sign.
_OPS: Mapping[str, Mapping[str, Mapping[str, str | int]]] = {
    "mul": {"r": {"b": "a"}},
    "sqr": {"r": {"a": "a"}},
    "mul2": {"r": {"b": "a"}, "s": {"c": "a"}},
    "muladd": {"r": {"b": "a", "d": "c"}},
    "add": {"r": {"a": 1, "b": 1}},
    "sub": {"r": {"a": 1, "b": -1}},
}


def check_parameters(procedure: Procedure, contract: Contract, ring: Ring) -> None:
    ours = [(x.name, *x.buffer) for x in procedure.parameters if x.buffer]
    sizes = {size for _, _, size in ours if size}
    pairs = [(x, *y) for x, terms in _OPS.get(procedure.op, {}).items() for y in terms.items()]
    if (
        contract.op != procedure.op
        or ours != [(x.name, x.word // 8, x.size) for x in contract.arguments]
        or {name for name, _, size in ours if size}
        != {x for each in pairs for x in each if isinstance(x, str)}
        or len(sizes) != 1
        or 8 * min(sizes) < ring.degree * ring.cell
    ):
        raise Unproved("readable", f"its parameters are not those of a ring's {procedure.op}")


def check_outputs(op: str, arrays: Mapping[str, Array], ring: Ring) -> None:
    for name, terms in _OPS[op].items():
        array = arrays[name]
        for start, stop, value in array.read(0, ring.degree):
            form, factor = _reduced(value, ring, name)
            if not _is_right(range(start, stop), form, factor, terms, ring):
                raise Fault("result", f"coefficients {start} to {stop - 1} of {name} are wrong")
        rest = array.read(ring.degree, array.size) if array.size > ring.degree else []
        if any(value != ZERO for _, _, value in rest):
            raise Fault("result", f"what follows the coefficients of {name} is not zero")


def _known(value: Value) -> Form | Field:
    if isinstance(value, Unknown):
        raise Unproved("result", value.cause)
    return value


def _reduced(value: Value, ring: Ring, name: str) -> tuple[Form, int]:
    """A form, which is right if it is so many times the result in as many more bits."""
    found = _known(value)
    form, bits = found if isinstance(found, Field) else (found, range(ring.cell))
    if len(bits) != ring.bits and form:
        raise Fault("bounds", f"{name} is not reduced to {ring.bits} bits")
    return form, 1 << bits.start


def _is_right(
    rows: range, form: Form, factor: int, terms: Mapping[str, str | int], ring: Ring
) -> bool:
    modulus = factor << ring.bits
    signs = (((x, 0), factor * y) for x, y in terms.items() if isinstance(y, int))
    if not _expands_to(
        rows, frozenset(x for x in form if len(x[0]) == 2), form_of(signs, modulus), modulus
    ):
        return False
    matrices = {x: y for x, y in terms.items() if isinstance(y, str)}
    for vector in {*matrices, *(term[2] for term, _ in form if len(term) > 2)}:
        own = [(term, weight) for term, weight in form if term[2:3] == (vector,)]
        for first, last in pairwise(sorted({0, ring.degree, *(term[3] for term, _ in own)})):
            entries = form_of(((x[:2], y) for x, y in own if x[3] <= first), modulus)
            diagonals = range(rows.start - last + 1, rows.stop - first)
            matrix = matrices.get(vector) if 0 <= first < ring.degree else None
            for span, wanted in _entries(diagonals, matrix, factor, ring):
                if not _expands_to(span, entries, wanted, modulus):
                    return False
    return True


def _entries(
    diagonals: range, matrix: str | None, factor: int, ring: Ring
) -> Iterator[tuple[range, Form]]:
    """Those above the main diagonal have come round the end."""
    above = range(diagonals.start, min(diagonals.stop, 0)), ring.degree, ring.wrap
    for span, ahead, sign in (above, (range(max(diagonals.start, 0), diagonals.stop), 0, 1)):
        terms = [((matrix, ahead), sign * factor)] * bool(matrix)
        yield span, form_of(terms, factor << ring.bits)


def _expands_to(span: range, form: Form, wanted: Form, modulus: int) -> bool:
    pieces = Algebra(modulus).expanded([(span.start, span.stop, form)] * bool(span))
    values = (_known(value) for _, _, value in pieces)
    return all(isinstance(x, frozenset) and form_of(x, modulus) == wanted for x in values)
