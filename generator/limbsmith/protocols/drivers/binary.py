"""The ops of a binary field that loop: the inverse, the square root and the traces."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations

from ...description import Description
from ...ir.contract import Contract
from ...ir.procedures import writing as do
from ...ir.procedures.statements import ROWS
from ...ir.procedures.values import Expression, Place, Shape, Word, bytes_of
from ...maths import gf2x
from ...planning.build import Build
from ..unit import Unit, procedure, shared_procedure
from ..words import ones, pieces
from .chains import Chain, chain_of_ones
from .driver import Driver, result_and_operand, total_cost
from .fixed_powers import raise_along

_TABLES = 2
_TABLE_BYTES = 16 * 1024  # of each, so that both stay in the first cache
_TABLE_GAIN = 1.1  # what a table must gain to earn its space


@dataclass(frozen=True)
class Table:
    rows: bytes  # each x^i of a block, squared repeatedly, in a multiple of 16 bytes
    stride: int  # the same for the first power of the next block


@dataclass(frozen=True)
class InversePlan:
    chain: Chain  # to 2^(m - 1) - 1
    # A pass over a table squares one block of an element's bytes, and products join the blocks.
    blocks: int
    block_bytes: int
    tables: Mapping[int, Table]  # by their count of squarings, the most first


@lru_cache(maxsize=8)
def plan_inverse(modulus: int, *, with_tables: bool) -> InversePlan:
    degree = gf2x.degree(modulus)
    chain, words = chain_of_ones(degree - 1), -(-degree // 128) * 2
    length = -(-degree // 8)
    blocks = -(-length // (_TABLE_BYTES // (64 * words)))
    block_bytes = -(-length // blocks)
    # Rough cycles, of a squaring with a carry-less multiplier and of a pass in 128-bit registers.
    squaring = 20 + 2 * words
    one_pass = 100 + degree * (words + 3) // 4 + (blocks - 1) * (60 + words**2)

    def cycles(leaps: Sequence[int]) -> float:
        steps = [_in_leaps(link.squarings, leaps) for link in chain.links]
        total = sum(passes * one_pass + rest * squaring for passes, rest in steps)
        return total * _TABLE_GAIN ** len(leaps)

    counts = sorted({link.squarings for link in chain.links}, reverse=True)
    most = _TABLES if with_tables else 0
    leaps = min((x for size in range(most + 1) for x in combinations(counts, size)), key=cycles)
    tables = {leap: _table(modulus, leap, 8 * block_bytes, words) for leap in leaps}
    return InversePlan(chain, blocks, block_bytes, tables)


def _in_leaps(squarings: int, leaps: Iterable[int]) -> tuple[int, int]:
    """The passes over tables, and the squarings that they leave."""
    passes = 0
    for leap in leaps:
        passes, squarings = passes + squarings // leap, squarings % leap
    return passes, squarings


def _table(modulus: int, leap: int, count: int, words: int) -> Table:
    image, rows = gf2x.frobenius_powers(modulus)[leap - 1], [1]
    while len(rows) <= count:
        rows.append(gf2x.remainder(gf2x.multiply(rows[-1], image), modulus))
    stride = rows.pop()
    return Table(b"".join(row.to_bytes(8 * words, "little") for row in rows), stride)


def _plan(description: Description, build: Build) -> InversePlan:
    """On short words, squaring is about as quick as the tables."""
    return plan_inverse(description.modulus, with_tables=build.accepted.word == 64)


@procedure
def _sum_rows(u: Unit, r: Place, block: Place, rows: Place) -> None:
    """Adds up the rows that a block's bits choose. It reads every row."""
    total = do.buffer("total", rows[0][0][0].shape)
    do.clear(total)
    with do.holding(total):
        for i in do.up(0, len(block), alike=True):
            bits = do.let("bits", block[i].value)
            for at, some in enumerate(rows[i]):
                do.add_rows(total, some, bits >> ROWS * at & ones(ROWS))
    u.from_bytes(r, total[: u.encoding.size])


@procedure
def _leap(u: Unit, r: Place, a: Place, *, count: int) -> None:
    """Squares many times over, which is a linear map. Horner's rule joins the blocks."""
    plan = _plan(u.description, u.build)
    table, row = plan.tables[count], len(plan.tables[count].rows) // (8 * plan.block_bytes)
    shape = Shape(1, (plan.block_bytes, 8 // ROWS, ROWS, row))
    rows = u.constant(f"squared_{count}", table.rows, shape)
    blocks = do.buffer("blocks", bytes_of(plan.block_bytes).times(plan.blocks))
    do.clear(blocks.flat[u.encoding.size :])
    u.to_bytes(blocks.flat[: u.encoding.size], a)
    _sum_rows(u, r, blocks[-1], rows)
    if plan.blocks > 1:
        stride, part = u.elements("stride"), u.elements("part")
        u.load(stride, f"stride_{count}", table.stride)
        for block in do.down(0, plan.blocks - 1, "block", alike=True):
            u.mul(r, r, stride)
            _sum_rows(u, part, blocks[block], rows)
            u.add(r, r, part)


@procedure
def invert(u: Unit, r: Place, a: Place) -> None:
    """Itoh and Tsujii's inverse: the square of a^(2^(m - 1) - 1)."""
    plan = _plan(u.description, u.build)

    def square_by_leaps(t: Place, base: Place, squarings: Word) -> None:
        left = do.let("left", squarings)
        do.copy(t, base)
        for count in plan.tables:
            with do.loop():
                do.leave(left.is_below(count))
                _leap(u, t, t, count=count)
                do.assign(left, left - count)
        u.sqr_n(t, t, left)

    chain = replace(plan.chain, last_squarings=1)
    raise_along(u, r, a, chain, square_by_leaps if plan.tables else None)


class ItohTsujii(Driver):
    op = "inv"
    calls = ("mul", "sqr", "sqr_n", "add", "carry", "from_bytes", "to_bytes")
    write = staticmethod(invert)

    def contract(self, description: Description, build: Build) -> Contract:
        plan = _plan(description, build)
        counts = [link.squarings for link in plan.chain.links]
        passes, rests = zip(*(_in_leaps(count, plan.tables) for count in counts), strict=True)
        products = len(counts) + sum(passes) * (plan.blocks - 1)
        cost = total_cost(build, mul=products, sqr=sum(rests) + 1)
        return Contract(self.op, result_and_operand(build), cost=cost)


@shared_procedure
def _unzip(u: Unit, halves: Place, words: Place) -> None:
    """Writes a polynomial as even^2 + x * odd^2."""
    size = u.word // 16
    for i in do.up(0, len(words), alike=True):
        for parity, half in enumerate(halves):
            bits = do.let("bits", words[i].value >> parity & ones(u.word) // 3)
            for gap in (1 << at for at in range(u.word.bit_length() - 2)):
                do.assign(bits, (bits | bits >> gap) & ones(u.word) // ((1 << 2 * gap) + 1))
            do.store(half.shaped(len(words), size)[i], bits)


@procedure
def square_root(u: Unit, r: Place, a: Place) -> Word:
    """r = even + sqrt(x) * odd."""
    size, t = u.encoding.size, u.elements("t")
    words = do.buffer("words", bytes_of(u.word // 8).times(-(-8 * size // u.word)))
    halves = do.buffer("halves", bytes_of(words.size).times(2))
    do.clear(words.flat[size:])
    do.clear(halves)
    u.to_bytes(words.flat[:size], a)
    _unzip(u, halves, words)
    u.load(r, "root_of_x", gf2x.frobenius_powers(u.description.modulus)[-2])
    u.from_bytes(t, halves[1][:size])
    u.mul(r, r, t)
    u.from_bytes(t, halves[0][:size])
    u.add(r, r, t)
    return 0


class BinarySquareRoot(Driver):
    op = "sqrt"
    calls = ("mul", "add", "from_bytes", "to_bytes")
    write = staticmethod(square_root)

    def contract(self, description: Description, build: Build) -> Contract:
        cost = total_cost(build, mul=1)
        return Contract(self.op, result_and_operand(build), returns_int=True, cost=cost)


@lru_cache(maxsize=8)
def _traces(modulus: int) -> int:
    """Bit i is the trace of x^i, a power sum of the roots, which Newton's identities give."""
    degree, *tail = gf2x.exponents(modulus)
    gaps, sums = [degree - exponent for exponent in tail], [degree % 2]
    for power in range(1, degree):
        terms = (sums[power - gap] if gap < power else power for gap in gaps if gap <= power)
        sums.append(sum(terms) % 2)
    return sum(bit << power for power, bit in enumerate(sums))


@procedure
def trace(u: Unit, a: Place) -> Expression:
    """It is linear, so it is the parity of those powers of x whose trace is 1."""
    u.to_bytes(string := do.buffer("bytes", u.encoding), a)
    bits = do.let("bits", 0)
    for piece in pieces(len(string)):
        if mask := (_traces(u.description.modulus) & ones(8 * piece.stop)) >> 8 * piece.start:
            do.assign(bits, bits ^ string[piece].value & mask)
    for at in reversed(range(u.word.bit_length() - 1)):
        do.assign(bits, bits ^ bits >> (1 << at))
    return bits & 1


class Trace(Driver):
    op = "trace"
    calls = ("to_bytes",)
    write = staticmethod(trace)

    def contract(self, description: Description, build: Build) -> Contract:
        return Contract(self.op, (replace(build.accepted, name="a"),), returns_int=True)


@procedure
def half_trace(u: Unit, r: Place, a: Place) -> None:
    """r = a + a^4 + a^16 + ..."""
    u.carry(t := u.elements("t"), a)
    u.carry(r, t)
    for _ in do.repeat(u.description.bits // 2):
        u.sqr(t, t)
        u.sqr(t, t)
        u.add(r, r, t)


class HalfTrace(Driver):
    op = "half_trace"
    calls = ("sqr", "add", "carry")
    write = staticmethod(half_trace)

    def absence(self, description: Description) -> str | None:
        return None if description.bits % 2 else "for an even degree"

    def contract(self, description: Description, build: Build) -> Contract:
        cost = total_cost(build, sqr=description.bits - 1)
        return Contract(self.op, result_and_operand(build), cost=cost)
