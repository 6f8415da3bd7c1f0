"""The gcd by divsteps (Bernstein and Yang, 2019), from delta = 1/2: inverses and Jacobi's symbol.

Each batch of steps gives a matrix, which then acts on the long numbers f and g. For an inverse it
also acts on d and e, so that f = d * value and g = e * value, modulo the modulus.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain

from ...ir.procedures import writing as do
from ...ir.procedures.values import Expression, Place, Variable
from ..unit import Unit, shared_procedure
from ..words import multiplier_bits, top_bit, top_mask
from .divstep_batches import Batch, Run, batches, shares
from .divstep_numbers import (
    Cofactors,
    Job,
    Remainders,
    cofactor_limbs,
    matrix_width,
    remainder_limbs,
    write_jobs,
)
from .divstep_tactics import DivstepTactics, default_tactics


def sufficient_divsteps(bits: int) -> int:
    """Steps from delta = 1/2 that bring g to 0 whenever 0 <= g <= f <= 2^bits.

    The proof is DIVSTEP_ENDTOEND_BITS_SIMPLE in HOL Light's Divstep library.
    """
    return -(-(9437 * bits + 1) // 4096)


def steps_to_gcd(bits: int) -> int:
    """The step that brings g to 0 starts from g = f or -f, so f is the gcd a step sooner."""
    return sufficient_divsteps(bits) - 1


def inverse_products(bits: int, multiplier: int) -> int:
    """Each batch has a 2x2 matrix act on two pairs of numbers."""
    count, _ = batches(steps_to_gcd(bits), multiplier, multiplier)
    return 4 * count * (remainder_limbs(bits, multiplier) + cofactor_limbs(bits, multiplier))


class _Backlog:
    """Jobs, which are written in order and spread over so many steps."""

    def __init__(self, jobs: Sequence[Job], steps: int) -> None:
        self._jobs, self._steps, self._made = jobs, steps, 0

    def keep_up(self, steps: int) -> None:
        start, stop = (len(self._jobs) * (self._made + x) // self._steps for x in (0, steps))
        self._made += steps
        write_jobs(self._jobs[start:stop])


def _make_steps(run: Run, zeta: Variable, backlog: _Backlog, tactics: DivstepTactics) -> None:
    for stretch in shares(run.steps, tactics.stretch):
        turns, rest = divmod(stretch, tactics.unrolled_steps)
        for _ in do.repeat(turns):
            for _ in range(tactics.unrolled_steps):
                run.divstep(zeta, selects=tactics.selects)
        for _ in range(rest):
            run.divstep(zeta, selects=tactics.selects)
        backlog.keep_up(stretch)


@shared_procedure
def invert_bytes(u: Unit, value: Place, *, tactics: DivstepTactics) -> None:
    """Replaces a fully reduced value by its inverse, or by 0 if it has none.

    The steps are one long chain, which leaves much of a core idle. So a batch's matrix acts on the
    long numbers among the steps of the next, and the first batch has the identity beside it.
    """
    count, lengths = batches(steps_to_gcd(u.description.bits), u.word, multiplier_bits(u))
    fg = Remainders(u, value, tactics.unrolled_limbs)
    de = Cofactors(u, count + 1, tactics.unrolled_limbs)
    zeta, one = do.let("zeta", -1), 1 << matrix_width(multiplier_bits(u))
    matrix = [[do.let("entry", x) for x in row] for row in ((one, 0), (0, one))]
    # Even one turn is a loop, or the checker would fold those constants into one side of a proof.
    for _ in do.down(0, count, "left", alike=True):
        jobs = fg.transform(matrix) + de.transform(matrix)
        write_jobs(jobs[: fg.LOW_JOBS])
        backlog = _Backlog(jobs[fg.LOW_JOBS :], sum(lengths))
        batch = Batch(u, sum(lengths), fg.low_limbs)
        for length in lengths:
            run = batch.start_run(length)
            _make_steps(run, zeta, backlog, tactics)
            batch.end_run(run)
        for old, new in zip(chain(*matrix), chain(*batch.matrix), strict=True):
            do.assign(old, new)

    do.remark("The last matrix makes f the gcd or its negative, and that is d times the value.")
    fg.transform_first(matrix[0])
    sign = do.let("sign", fg.sign_of_f)
    invertible = do.let("invertible", -fg.is_f_a_unit(sign))
    de.transform_first([do.let("entry", (x ^ sign) - sign & invertible) for x in matrix[0]])
    de.write_d(value)


@shared_procedure
def is_square(u: Unit, value: Place) -> Expression:
    """1 if a fully reduced value is a square, else 0. It must not be 0.

    Jacobi's symbol (g / |f|) is followed through each divstep. Halving g and swapping change its
    sign as their low bits say, and so does each fall of f from positive to negative, which the low
    bits do not show. But f's row of the matrix only ever turns one way. So any linear function of
    the row changes its sign once for each half turn, or once more, and its last sign tells which.
    That takes the count from a run to a batch, and on to f.
    """
    tactics, spare = default_tactics(u), 2  # the last step needs three bits of f
    steps = sufficient_divsteps(u.description.bits)
    count, lengths = batches(steps, u.word, multiplier_bits(u), spare)
    fg = Remainders(u, value, tactics.unrolled_limbs)
    # `turns` counts the changes of f's sign, from 1. So its bit 0 says that f is positive, and its
    # bit 1 is the parity of the falls. The other changes of the symbol are added there too.
    zeta, turns = do.let("zeta", -1), do.let("turns", 1)
    for _ in do.repeat(count):
        batch, half_turns = Batch(u, sum(lengths), fg.low_limbs), do.let("half_turns", 0)
        for length in lengths:
            run = batch.start_run(length, spare)
            rises, every = do.let("rises", 0), do.let("every", 0)
            for _ in do.repeat(run.steps):
                old = do.let("old", run.x)
                run.divstep(zeta, selects=tactics.selects)
                do.assign(rises, rises ^ run.x & (run.x ^ old))  # each bit's changes from 0 to 1
                do.assign(every, every ^ run.x)
            do.assign(turns, turns + (((rises ^ every) << 1 ^ every) & 2))
            batch.end_run(run)
            # A row has the sign of its second entry, or else of its first, and so has x.
            a, b = batch.matrix[0]
            do.assign(half_turns, half_turns + (top_bit(rises) << 1) - top_bit(run.x))
            do.assign(half_turns, half_turns + ((half_turns ^ top_bit(b + top_mask(a))) & 1))
        write_jobs(fg.transform(batch.matrix))
        do.assign(turns, turns + half_turns)
        do.assign(turns, turns + ((turns ^ fg.sign_of_f) & 1 ^ 1))
    return turns >> 1 & 1 ^ 1
