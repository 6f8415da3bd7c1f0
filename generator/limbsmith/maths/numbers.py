"""Number theory on public values. None of it runs in constant time."""

from __future__ import annotations

from functools import lru_cache
from math import isqrt

_SMALL_PRIMES = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47)


def split_twos(number: int) -> tuple[int, int]:
    """(s, q) with number = 2^s * q and q odd."""
    twos = (number & -number).bit_length() - 1
    return twos, number >> twos


def signed_digits(number: int) -> list[tuple[int, int]]:
    """The non-adjacent form: the sign and the exponent of each digit, from the lowest up."""
    digits = []
    while number:
        exponent = (number & -number).bit_length() - 1
        digits.append((2 - (number >> exponent) % 4, exponent))
        number -= digits[-1][0] << exponent
    return digits


def jacobi(top: int, bottom: int) -> int:
    """The Jacobi symbol, for an odd positive `bottom`."""
    sign = 1
    top %= bottom
    while top:
        twos, top = split_twos(top)
        if twos % 2 and bottom % 8 in (3, 5):
            sign = -sign
        if top % 4 == 3 and bottom % 4 == 3:
            sign = -sign
        top, bottom = bottom % top, top
    return sign if bottom == 1 else 0


def least_non_residue(prime: int) -> int:
    return next(number for number in range(2, prime) if jacobi(number, prime) == -1)


def square_root(number: int, prime: int) -> int | None:
    """The lesser root, by Tonelli and Shanks, or None if there is none."""
    if jacobi(number, prime) != 1:
        return None if number % prime else 0
    twos, odd = split_twos(prime - 1)
    unity = pow(least_non_residue(prime), odd, prime)
    root, error = pow(number, (odd + 1) // 2, prime), pow(number, odd, prime)
    for left in range(twos - 1, 0, -1):
        if pow(error, 1 << left - 1, prime) != 1:
            root, error = root * unity % prime, error * unity * unity % prime
        unity = unity * unity % prime
    return min(root, prime - root)


@lru_cache(maxsize=64)
def is_prime(number: int) -> bool:
    """The Baillie-PSW test. Unlike fixed Miller-Rabin bases, it has no known false positive."""
    if number < 2 or any(number % prime == 0 for prime in _SMALL_PRIMES):
        return number in _SMALL_PRIMES
    return _passes_miller_rabin(number) and isqrt(number) ** 2 != number and _passes_lucas(number)


def _passes_miller_rabin(number: int) -> bool:
    twos, odd = split_twos(number - 1)
    power = pow(2, odd, number)
    if power == 1:
        return True
    for _ in range(twos):
        if power == number - 1:
            return True
        power = power * power % number
    return False


def _passes_lucas(number: int) -> bool:
    """The extra strong Lucas test, with Q = 1 and the least suitable P."""
    p = 3
    while (symbol := jacobi(p * p - 4, number)) != -1:
        if symbol == 0:
            return number == p + 2
        p += 1
    twos, odd = split_twos(number + 1)
    v, following = 2, p
    for bit in format(odd, "b"):
        cross = (v * following - p) % number
        if bit == "1":
            v, following = cross, (following * following - 2) % number
        else:
            v, following = (v * v - 2) % number, cross
    if v in (2, number - 2) and (p * v - 2 * following) % number == 0:
        return True
    for _ in range(twos - 1):
        if v == 0:
            return True
        v = (v * v - 2) % number
    return False


def show(number: int) -> str:
    """A short sum of powers of two, such as `2^255 - 19`, or else hexadecimal."""
    if abs(number) < 1 << 16:
        return str(number)
    terms: list[str] = []
    rest = number
    while rest and len(terms) < 6:
        sign, size = ("-" if rest < 0 else "+"), abs(rest)
        if size < 1 << 20 and terms:
            term, text = size, str(size)
        else:
            nearest = (size + size // 3).bit_length() - 1
            term, text = 1 << nearest, f"2^{nearest}"
        terms.append(f"{sign} {text}")
        rest -= term if rest > 0 else -term
    text = " ".join(terms).removeprefix("+ ")
    return text if rest == 0 and len(text) <= len(hex(number)) + 4 else hex(number)
