"""Montgomery's reduction by a constant modulus, alone or between the rows of a product."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from . import multiword
from .multiword import resized, word_shifted
from .selector import Selector, Word, Words


def reduce(selector: Selector, words: Words, modulus: int, steps: int) -> Words:
    """(words + q * modulus) / 2^(steps words) for the q that makes it whole, in as many words."""
    size = len(words)
    digits = multiword.constant(selector, modulus, size)
    is_sparse = sum(abs(x) > 1 for x in signed_digits(modulus, size, selector.word)) <= size // 2
    if steps == size and (size <= selector.strip or (is_sparse and size <= 2 * selector.strip + 4)):
        for _ in range(steps):
            words = _step(selector, words, modulus)[1]
        return words
    for start, end in multiword.strips(selector, steps, min(selector.strip, selector.chunk)):
        # A strip of quotient words comes from the low words alone. Then it multiplies the rest.
        block = end - start
        window, quotient, done = words[:block], [], []
        for _ in range(block):
            digit, window = _step(selector, window, modulus % (1 << block * selector.word))
            quotient.append(digit)
        for digit, word in zip(digits[block:], words[block:], strict=True):
            low, *window = multiword.row(selector, window, quotient, digit, word, block + 1)
            done.append(low)
        words = done + window
    return words


def multiply(selector: Selector, left: Words, right: Words, modulus: int, *, spare: bool) -> Words:
    """A step of reduction follows each row. With `spare`, left + modulus fits their words."""
    size = len(left)
    window: Words = [0] * (size + (not spare))
    for factor in right:
        *low, top = selector.row(window[:size], left, factor, 0)
        upper = [top] if spare else selector.add([top, 0], [window[size], 0])
        *low, top = _step(selector, low, modulus)[1]
        window = low + selector.add(resized([top], len(upper)), upper)
    return window


def _step(selector: Selector, words: Words, modulus: int) -> tuple[Word, Words]:
    """One word q of the quotient, and (words + q * modulus) / 2^word, which fits as many words."""
    size = len(words)
    quotient = _times(selector, words[0], -pow(modulus, -1, 1 << selector.word) & selector.ones)
    *digits, top = signed_digits(modulus, size, selector.word)
    total = [*words, quotient if top else 0]
    if any(digit > 0 for digit in digits):
        total = _add_multiple(selector, total, quotient, [max(digit, 0) for digit in digits])
    negative = [max(-digit, 0) for digit in digits]
    if not any(negative[1:]) and negative[0] <= 1:
        return quotient, total[1:]
    multiple = _add_multiple(selector, [0] * (size + 1), quotient, negative)
    # The low words are equal, or both zero, so they leave no borrow.
    return quotient, selector.subtract(total[1:], multiple[1:])


def _times(selector: Selector, word: Word, factor: int) -> Word:
    """The low word of a product. It holds up every later step, so a shift may stand in."""
    if isinstance(word, int):
        return word * factor & selector.ones
    for sign, rest in ((1, factor), (-1, selector.ones + 1 - factor)):
        for inner in (0, 1, -1):
            if rest == 1 or (inner and (rest - inner).bit_count() == 1):
                shift = (rest - inner).bit_length() - 1
                if rest == 1:
                    return word if sign > 0 else selector.subtract([0], [word])[0]
                if shift < selector.word and (sign > 0 or inner < 0):
                    shifted = word_shifted(selector, word, shift)
                    pair = ([shifted], [word]) if sign > 0 else ([word], [shifted])
                    return (selector.add if inner > 0 else selector.subtract)(*pair)[0]
    return selector.multiply_low(word, factor)


def _add_multiple(selector: Selector, total: Words, factor: Word, digits: Sequence[int]) -> Words:
    """total + digits * factor, modulo the width of `total`, which has one word more."""
    used = [at for at, digit in enumerate(digits) if digit]
    if all(digits[at] == 1 or at + 1 not in used for at in used):
        # No two products overlap, so one chain adds them all.
        addend: Words = [0] * len(total)
        for at in used:
            addend[at : at + 2] = _product(selector, factor, digits[at])
        return selector.add(total, addend)
    start, end = used[0], used[-1] + 1
    *low, carry = selector.row(total[start:end], digits[start:end], factor, 0)
    return total[:start] + low + selector.add(total[end:], resized([carry], len(total) - end))


def _product(selector: Selector, word: Word, digit: int) -> Words:
    bits = digit.bit_length() - 1
    if digit.bit_count() > 1 or not bits:
        return selector.product(word, digit)
    return [word_shifted(selector, word, shift) for shift in (bits, bits - selector.word)]


@lru_cache(maxsize=256)
def signed_digits(modulus: int, size: int, word: int) -> tuple[int, ...]:
    """`size` digits between -2^word and 2^word and a top one of 0 or 1, with few to multiply by.

    A run of words that are all ones becomes -1 at its bottom and a carry out of its top.
    """
    base = 1 << word
    # By the carry, and by whether a chain of subtractions is needed.
    best: dict[tuple[int, bool], tuple[float, tuple[int, ...]]] = {(0, False): (0, ())}
    for at in range(size):
        options: dict[tuple[int, bool], tuple[float, tuple[int, ...]]] = {}
        for (carry, subtracts), (cost, digits) in best.items():
            for out in (0, 1):
                digit = (modulus >> at * word) % base + carry - out * base
                if abs(digit) < base - 1:
                    key = out, subtracts or (digit < 0 and (at, digit) != (0, -1))
                    option = cost + (abs(digit) > 1) + 0.3 * (digit != 0), (*digits, digit)
                    options[key] = min(option, options.get(key, option))
        best = options
    (carry, _), (_, digits) = min(best.items(), key=lambda x: x[1][0] + 0.35 * size * x[0][1])
    return (*digits, carry)
