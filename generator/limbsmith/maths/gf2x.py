"""Polynomials over GF(2), held as integers: bit i is the coefficient of x^i."""

from __future__ import annotations

from functools import lru_cache

X = 0b10


def degree(polynomial: int) -> int:
    return polynomial.bit_length() - 1


def exponents(polynomial: int) -> list[int]:
    """The exponents of the terms, highest first."""
    return [power for power in range(degree(polynomial), -1, -1) if polynomial >> power & 1]


def show(polynomial: int) -> str:
    low_terms = {0: "1", 1: "x"}
    return " + ".join(low_terms.get(power, f"x^{power}") for power in exponents(polynomial)) or "0"


def multiply(left: int, right: int) -> int:
    product = 0
    while right:
        shift = degree(right)
        product ^= left << shift
        right ^= 1 << shift
    return product


def square(polynomial: int) -> int:
    # Reading the binary digits in base four puts a zero between each pair.
    return int(format(polynomial, "b"), 4)


def remainder(polynomial: int, modulus: int) -> int:
    length = modulus.bit_length()
    while (shift := polynomial.bit_length() - length) >= 0:
        polynomial ^= modulus << shift
    return polynomial


def quotient(polynomial: int, modulus: int) -> int:
    length, result = modulus.bit_length(), 0
    while (shift := polynomial.bit_length() - length) >= 0:
        polynomial ^= modulus << shift
        result |= 1 << shift
    return result


def gcd(left: int, right: int) -> int:
    while right:
        left, right = right, remainder(left, right)
    return left


def lcm(left: int, right: int) -> int:
    return multiply(left, quotient(right, gcd(left, right)))


def inverse(polynomial: int, modulus: int) -> int:
    """Modulo an irreducible polynomial. 0 has the inverse 0."""
    low, high, factor, other = polynomial, modulus, 1, 0
    while low > 1:
        if (shift := low.bit_length() - high.bit_length()) < 0:
            low, high, factor, other, shift = high, low, other, factor, -shift
        low, factor = low ^ high << shift, factor ^ other << shift
    return remainder(factor, modulus) * low


def least_factors(polynomial: int) -> tuple[int, int] | None:
    """The least degree of a proper factor and the product of all such; None if irreducible."""
    size = degree(polynomial)
    powers = frobenius_powers(polynomial)
    # Rabin's test needs few gcds, so the search below runs only when it will find something.
    if powers[-1] == remainder(X, polynomial) and all(
        gcd(polynomial, powers[part - 1] ^ X) == 1 for part in range(1, size) if size % part == 0
    ):
        return None
    candidates = ((part, gcd(polynomial, power ^ X)) for part, power in enumerate(powers, 1))
    return next((part, common) for part, common in candidates if common != 1)


@lru_cache(maxsize=4)
def frobenius_powers(modulus: int) -> list[int]:
    """x^2, x^4, ... x^(2^degree), each reduced a byte at a time."""
    size = degree(modulus)
    multiples = {product >> size: product for product in (multiply(modulus, k) for k in range(256))}
    power, powers = X, []
    for _ in range(size):
        power = square(power)
        for shift in range((size + 7) // 8 * 8, -1, -8):
            power ^= multiples[power >> (size + shift)] << shift
        powers.append(power)
    return powers


def square_root(value: int, modulus: int) -> int:
    for _ in range(degree(modulus) - 1):
        value = remainder(square(value), modulus)
    return value
