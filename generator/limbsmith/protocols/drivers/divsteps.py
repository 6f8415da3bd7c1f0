"""The gcd by divsteps (Bernstein and Yang, 2019), from delta = 1/2: inverses and Jacobi's symbol.

A number is an array of limbs, two bits short of the multiplier, of which only the top one has a
sign. A batch of divsteps works on the low limbs of f and g, and gives the matrix that takes (f, g)
to 2^width times their new values. `zeta` is -1/2 minus the paper's delta.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ...ir.procedures import writing as do
from ...ir.procedures.values import Expression, Place, Shape, Variable, Word
from ..unit import Unit, shared_procedure
from ..words import (
    Sum,
    is_equal,
    multiplier_bits,
    ones,
    read_limbs,
    times,
    top_bit,
    top_mask,
    write_limbs,
)

_MOST_UNROLLED_LIMBS = 9


def sufficient_divsteps(bits: int) -> int:
    """Steps from delta = 1/2 that bring g to 0 whenever 0 <= g <= f <= 2^bits.

    The proof is DIVSTEP_ENDTOEND_BITS_SIMPLE in HOL Light's Divstep library.
    """
    return -(-(9437 * bits + 1) // 4096)


def inverse_products(bits: int, multiplier: int) -> int:
    """Each batch has a 2x2 matrix act on two pairs of numbers."""
    return 8 * _batches(bits, multiplier // 3 - 1) * _limbs(bits, multiplier - 2)


def _batches(bits: int, steps: int) -> int:
    return -(-sufficient_divsteps(bits) // (3 * steps))


def _limbs(bits: int, width: int) -> int:
    return -(-(bits + 2) // width)  # room for a sign and for twice the modulus


class _Numbers:
    def __init__(self, u: Unit) -> None:
        self.u, self.width = u, multiplier_bits(u) - 2
        self._modulus = modulus = u.description.modulus
        self._count = _limbs(u.description.bits, self.width)
        self.shape = Shape(u.word // 8, (self._count,))
        self._limbs = [modulus >> self.width * at & ones(self.width) for at in range(self._count)]

    def start(self, value: Place) -> Place:
        """f is the modulus, and g the value."""
        f, g = pair = do.buffer("fg", self.shape.times(2))
        for i in self._from(0, alike=False):
            do.store(f[i], self._modulus_limb(i))
        read_limbs(g, value, self.width)
        return pair

    def dot(self, a: Word, x: Word, b: Word, y: Word) -> Expression:
        return times(self.u, a, x) + times(self.u, b, y)

    def transform(self, pair: Place, matrix: Sequence[Word], added: Sequence[Word] = ()) -> None:
        """pair = (matrix * pair + added * modulus) / 2^width, where the division is exact."""
        sums = Sum(self.u, "x_sum"), Sum(self.u, "y_sum")

        def step(i: Word) -> None:
            x, y = (do.let("limb", number[i].value) for number in pair)
            for row, total in enumerate(sums):
                total.add_product(matrix[2 * row], x)
                total.add_product(matrix[2 * row + 1], y)
                if added and (limb := self._modulus_limb(i)) != 0:
                    total.add_product(added[row], limb)
                if i != 0:
                    do.store(pair[row][i - 1], total.low & ones(self.width))
                total.shift_down(self.width)

        step(0)
        for i in self._from(1):
            step(i)
        for number, total in zip(pair, sums, strict=True):
            do.store(number[-1], total.low)

    def multiples(self, pair: Place, matrix: Sequence[Word]) -> list[Variable]:
        """Of the modulus m, to make the matrix times (d, e) divisible by 2^width.

        They also add m to a negative d or e, so that both stay within (-2m, m).
        """
        (d, e), inverse, found = pair, pow(self._modulus, -1, 1 << self.width), []
        signs = [do.let("sign", sign_of(number)) for number in pair]
        for left, right in (matrix[:2], matrix[2:]):
            lift = do.let("lift", (signs[0] & left) + (signs[1] & right))
            low = times(self.u, self.dot(left, d[0].value, right, e[0].value), inverse)
            found.append(do.let("multiple", lift - (low + lift & ones(self.width))))
        return found

    def adjust(self, number: Place, *, negate: Word = 0, add: Word = 0) -> None:
        """Negates it, or adds the modulus, under a mask."""
        mask, total = do.let("mask", add or negate), do.let("total", 0)
        for i in self._from(0):
            limb = number[i].value
            changed = limb + (mask & self._modulus_limb(i)) if add else (limb ^ mask) - mask
            do.assign(total, total.shifted_with_sign(self.width) + changed)
            do.store(number[i], total & ones(self.width))
        do.store(number[-1], total)

    def _from(self, start: int, *, alike: bool = True) -> Iterable[Word]:
        if self._count <= _MOST_UNROLLED_LIMBS:
            return range(start, self._count)
        return do.up(start, self._count, alike=alike)

    def _modulus_limb(self, index: Word) -> Word:
        if isinstance(index, int):
            return self._limbs[index]
        data = b"".join(limb.to_bytes(self.shape.unit, "little") for limb in self._limbs)
        return self.u.constant("modulus", data, self.shape)[index].value


def sign_of(number: Place) -> Expression:
    return top_mask(number[-1].value)


class _Batch:
    """Each third keeps a number's low bits and its row in one word, as three signed fields.

    The row starts at 2^steps and is halved with the number, so an entry is in (-2^steps, 2^steps].
    """

    def __init__(self, numbers: _Numbers, fg: Place, steps: int, spare: int) -> None:
        """The low field has `spare` bits more than the steps use up."""
        self._numbers, self._steps, self._spare = numbers, steps, spare
        self._places = steps + 1 + spare, 2 * (steps + 1) + spare
        self._f, self._g = do.let("low_f", fg[0][0].value), do.let("low_g", fg[1][0].value)
        scale = 1 << numbers.width - 3 * steps
        self.matrix = [*map(do.let, "abcd", (scale, 0, 0, scale))]

    def pack(self) -> None:
        self.x, self.y = (
            do.let(name, (low & ones(self._steps + self._spare)) + (1 << self._steps + place))
            for name, low, place in zip("xy", (self._f, self._g), self._places, strict=True)
        )
        self._odd = do.let("odd", top_mask(self.y << do.word_bits() - 1))

    def divstep(self, zeta: Variable) -> Variable:
        """An odd g becomes g - f if delta is positive, else g + f. Then f may take its old value.

        Gives the bits of x that changed.
        """
        x, y, odd = self.x, self.y, self._odd
        positive = do.let("positive", top_mask(zeta))
        swap = do.let("swap", positive & odd)
        total = do.let("total", y + ((x ^ positive) - positive & odd))
        change = do.let("change", (x ^ y) & swap)
        do.assign(x, x ^ change)
        do.assign(y, total.shifted_with_sign(1))
        do.assign(odd, top_mask(total << do.word_bits() - 2))
        do.assign(zeta, (zeta ^ swap) - 1)
        return change

    def unpack(self) -> None:
        steps, (first, second), (a, b, c, d) = self._steps, self._places, self.matrix
        bias = ones(steps)
        biases = (1 << steps + self._spare) + (bias << first) + (bias << second)
        u, v, q, r = (
            do.let("entry", entry - bias)
            for biased in (do.let("biased", word + biases) for word in (self.x, self.y))
            for entry in (biased >> first & ones(steps + 1), biased >> second)
        )
        for upper, lower, shift in ((self._f, self._g, steps), (a, c, 0), (b, d, 0)):
            following = do.let("next", self._numbers.dot(u, upper, v, lower) >> shift)
            do.assign(lower, self._numbers.dot(q, upper, r, lower) >> shift)
            do.assign(upper, following)


@shared_procedure
def invert_bytes(u: Unit, value: Place) -> None:
    """Replaces a fully reduced value by its inverse, or by 0 if it has none."""
    numbers, steps = _Numbers(u), multiplier_bits(u) // 3 - 1
    fg, de = numbers.start(value), do.buffer("de", numbers.shape.times(2))
    do.remark("f = d * value and g = e * value throughout, modulo the modulus.")
    do.clear(de)
    do.store(de[1][0], 1)
    zeta = do.let("zeta", -1)
    for _ in do.repeat(_batches(u.description.bits, steps)):
        batch = _Batch(numbers, fg, steps, 0)
        for _ in do.repeat(3):
            batch.pack()
            for _ in do.repeat(steps):
                batch.divstep(zeta)
            batch.unpack()
        numbers.transform(fg, batch.matrix)
        numbers.transform(de, batch.matrix, numbers.multiples(de, batch.matrix))

    do.remark("Now g is 0, and f is the gcd or its negative.")
    f, d = fg[0], de[0]
    numbers.adjust(d, add=sign_of(d))
    numbers.adjust(d, negate=sign_of(f))
    numbers.adjust(d, add=sign_of(d))
    numbers.adjust(f, negate=sign_of(f))
    difference = do.let("difference", f[0].value ^ 1)
    for i in do.up(1, len(f), alike=True):
        do.assign(difference, difference | f[i].value)
    invertible = do.let("invertible", -is_equal(difference, 0))
    for i in do.up(0, len(d), alike=True):
        do.store(d[i], d[i].value & invertible)
    write_limbs(value, d, numbers.width)


@shared_procedure
def is_square(u: Unit, value: Place) -> Expression:
    """1 if a fully reduced value is a square, else 0. It must not be 0.

    Jacobi's symbol (g / |f|) is followed through each divstep. Halving g and swapping change its
    sign as their low bits say, and so does each fall of f from positive to negative, which the low
    bits do not show. But f's row of the matrix only ever turns one way. So any linear function of
    the row changes its sign once for each half turn, or once more, and its last sign tells which.
    That takes the count from a third to a batch, and on to f.
    """
    numbers, steps = _Numbers(u), (multiplier_bits(u) - 6) // 3
    fg = numbers.start(value)
    # `turns` counts the changes of f's sign, from 1. So its bit 0 says that f is positive, and its
    # bit 1 is the parity of the falls. The other changes of the symbol are added there too.
    zeta, turns = do.let("zeta", -1), do.let("turns", 1)
    for _ in do.repeat(_batches(u.description.bits, steps)):
        batch = _Batch(numbers, fg, steps, 2)  # the last step needs three bits of f
        half_turns = do.let("half_turns", 0)
        for _ in do.repeat(3):
            batch.pack()
            rises, every = do.let("rises", 0), do.let("every", 0)
            for _ in do.repeat(steps):
                change = batch.divstep(zeta)
                do.assign(rises, rises ^ batch.x & change)  # each bit's changes from 0 to 1
                do.assign(every, every ^ batch.x)
            do.assign(turns, turns + ((rises ^ every ^ every >> 1) & 2))
            batch.unpack()
            # A row has the sign of its second entry, or else of its first, and so has x.
            a, b, _, _ = batch.matrix
            do.assign(half_turns, half_turns + (top_bit(rises) << 1) - top_bit(batch.x))
            do.assign(half_turns, half_turns + ((half_turns ^ top_bit(b + top_mask(a))) & 1))
        numbers.transform(fg, batch.matrix)
        do.assign(turns, turns + half_turns)
        do.assign(turns, turns + ((turns ^ sign_of(fg[0])) & 1 ^ 1))
    return turns >> 1 & 1 ^ 1
