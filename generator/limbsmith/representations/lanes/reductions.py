"""The ways to bring a product's columns down to one element's, on limbs of one width.

Each replaces some columns by their multiples of a constant that is congruent to a power of two. A
sparse modulus gives sparse constants, and a multiple of one is then a few shifts.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from ...errors import LayoutOverflowError
from ...ir.labels import Label
from ...ir.polynomial import Polynomial, combine
from ...ir.vectors import Vector
from ..explaining import wrap
from ..field import Element
from ..modular import MOST_FOLDS
from ..plan import Wrap
from .columns import Columns
from .packs import UNCUT, single

# A top limb's carry times a constant that leaves this many bits of a limb needs no carry itself.
_CARRY_BITS = 22


def factor_from_above(modulus: int, bits: int) -> int:
    """It is congruent to 2^bits, and as sparse as the modulus is."""
    power = (modulus + modulus // 3).bit_length() - 1
    return (1 << power) - modulus << bits - power


def factor_from_below(modulus: int, width: int) -> int | None:
    """If the modulus is 1 or -1 in its lowest limb, a constant congruent to 1 that is 0 there."""
    return next((x for x in (1 + modulus, 1 - modulus) if x % (1 << width) == 0), None)


def _from_above(columns: Columns) -> Polynomial:
    packs, rows = columns.packs, columns.rows
    radix, graph = packs.radix, packs.vectors.graph
    factor = factor_from_above(radix.modulus, radix.bits)
    wraps_late = factor > 0 and factor.bit_length() + _CARRY_BITS <= columns.width
    for _ in range(MOST_FOLDS * packs.count):
        if (top := max(columns.occupied())) <= packs.count and not wraps_late:
            wraps_late, limb = True, len(radix.layout) - rows
            with graph.step("carry out of the top limb"):
                widths = [*[UNCUT] * (rows - 1), columns.width]
                low, high = packs.split(columns.take(packs.count - 1), widths)
            columns.add(limb, single(low))
            columns.add(limb + 1, single(high))
        elif top < packs.count:
            return {}
        else:
            with graph.step(Label(f"fold pack {top}", wrap(radix.bits, factor))):
                value = packs.node(columns.take(top))
                columns.add_multiple((top - packs.count) * rows, value, factor)
    raise LayoutOverflowError("the folds do not settle, because the wrap factor is too large")


def _uncarried(columns: Columns) -> Polynomial:
    packs = columns.packs
    if (factor := factor_from_below(packs.radix.modulus, columns.width)) is None:
        raise LayoutOverflowError("the modulus is neither 1 nor -1 in its lowest limb")
    term = "A lower column moves up as its multiple of p + 1 or 1 - p, whose lowest limb is 0."
    while (pack := min(columns.occupied())) < packs.count:
        with packs.vectors.graph.step(Label(f"clear pack {pack}", term)):
            columns.add_multiple(pack * columns.rows, packs.node(columns.take(pack)), factor)
    return {}


def _limb_by_limb(columns: Columns) -> Polynomial:
    return combine([(1, _clear(columns, limb)) for limb in range(columns.packs.count)])


def _by_table(columns: Columns) -> Polynomial:
    """No lower column waits for a product. Only the last takes a step of Montgomery's."""
    packs, rows, width = columns.packs, columns.rows, columns.width
    modulus, last = packs.radix.modulus, len(packs.radix.layout) - 1
    term = f"Column i moves to column {last}, times 2^({width} (i - {last})) mod p."
    with packs.vectors.graph.step(Label("move the lower columns up", term)):
        widths = [*[width] * last, UNCUT]
        parts = (packs.split(columns.take(at), packs.of(widths, at)) for at in range(packs.count))
        # A narrow multiplier has no room for a whole carry, so each column waits for the last.
        for at, (low, high) in enumerate([*parts] if packs.unit.splits_products else parts):
            columns.add(at * rows, single(low))
            columns.add(at * rows + 1, single(high))
        digits = [packs.node(columns.take(at)) for at in range(packs.count)]
        kept = packs.vectors.gather([*[None] * (rows - 1), packs.pick(digits, last)])
        columns.add(last + 1 - rows, single(kept))
        for limb in range(last):
            digit = packs.vectors.gather([packs.pick(digits, limb)] * rows)
            _add_times(columns, last, digit, pow(2, (limb - last) * width, modulus))
    return _clear(columns, last)


def _add_times(columns: Columns, limb: int, digit: Vector, constant: int) -> None:
    """The digit fills every row."""
    if columns.rows == 1:
        columns.add_multiple(limb, digit, constant)
        return
    packs = columns.packs
    for at, pair in enumerate(packs.constant(packs.radix.digits(constant))):
        columns.add_product(limb + at * columns.rows, digit, packs.node(pair))


def _clear(columns: Columns, limb: int) -> Polynomial:
    """Carries the lowest column, the last of its pack, into the next.

    Gives what is dropped, once that is shown to be 0.
    """
    packs, width, rows = columns.packs, columns.width, columns.rows
    vectors, modulus, first = packs.vectors, packs.radix.modulus, limb + 1 - columns.rows
    inverse = -pow(modulus, -1, 1 << width) % (1 << width)
    term = (
        f"To clear a column, q * p is added from there up, for q = the column * {inverse:#x} "
        f"mod 2^{width}. That constant is -1 / p."
    )
    with vectors.graph.step(Label(f"clear column {limb}", term)):
        column = packs.node(columns.take(limb // rows))
        if factor := factor_from_below(modulus, width):
            low, carry = packs.split(single(column), [width] * rows)
            columns.add_multiple(first, low, factor)
            columns.add(first + 1, single(carry))
            return {}
        spread = single(vectors.gather([(column, rows - 1)] * rows))
        low, _ = packs.split(spread, [packs.unit.multiplier] * rows)
        product = packs.halves(vectors.scale(low, [inverse] * rows))[0]
        quotient, _ = packs.split(single(product), [width] * rows)
        columns.add(first, single(column))
        if rows == 1:  # the lowest limb is kept whole, so that its column needs no bias
            columns.add_product(limb, quotient, vectors.constant([modulus % (1 << width)]))
            columns.add_multiple(limb + 1, quotient, modulus >> width)
        else:
            _add_times(columns, limb, quotient, modulus)
        cleared = packs.node(columns.take(limb // rows))
        rest, carry = packs.split(single(cleared), [width] * rows)
        columns.add(first + 1, single(carry))
    vectors.graph.prove_congruent(rest.lanes[-1].polynomial, {}, 1 << width)
    vectors.graph.dropping_zeros(carry.lanes[-1], cleared.lanes[-1])
    return combine([(1 << limb * width, rest.lanes[-1].polynomial)])


class Reduction(NamedTuple):
    reduce: Callable[[Columns], Polynomial]  # gives the value of the zeros that it drops
    summary: str
    is_from_below: bool = True  # and so divides by Montgomery's radix

    def run(self, home: int, columns: Columns) -> tuple[Element, Polynomial]:
        dropped, first = self.reduce(columns), home // columns.rows
        result = [columns.take(first + at) for at in range(columns.packs.count)]
        if columns.occupied():
            raise LayoutOverflowError("a product reaches past the top limb")
        return result, dropped


REDUCTIONS: dict[Wrap, Reduction] = {
    "sums": Reduction(_from_above, "the upper columns fold down, from the top", False),
    "montgomery": Reduction(
        _limb_by_limb, "multiples of the modulus clear the lower columns, after Montgomery"
    ),
    "uncarried": Reduction(_uncarried, "shifts move the lower columns up, after Montgomery"),
    "table": Reduction(_by_table, "constants move the lower columns up, after Montgomery"),
}
