"""The looping ops, compiled and run against Python's integers."""

import ctypes
import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from toolchain import STRICT, run, sources

import limbsmith
from limbsmith.protocols.drivers.chains import addition_chain

# A driver is the same procedure over every back end.
BACKENDS = "adx,x64,a64,armv6,c64,c32"
PRIMES = {
    "3 mod 4": 2**127 - 1,
    "5 mod 8": 2**255 - 19,
    "two limbs of 30 bits exactly": 2**58 - 27,
    "two limbs of 62 bits exactly": 2**122 - 3,
    "2^5 divides p - 1": 2**128 - 159,
    "2^32 divides p - 1": 2**64 - 2**32 + 1,
}
COMPOSITE = 2**128 - 1
OPS = ["inv", "sqr_n"]


class Field:
    """The dispatching API of a generated field, on integers. Every op is run in place."""

    def __init__(self, directory, modulus, ops, flags):
        limbsmith.generate({"modulus": modulus, "name": "f"}, ops=ops, backends=BACKENDS).write(
            directory
        )
        options = ["-std=c99", "-O1", *STRICT, "-shared", "-fPIC", "-DLIMBSMITH_EXPORT", *flags]
        run("cc", *options, *sources(directory), "-o", directory / "f.so")
        self.library = ctypes.CDLL(str(directory / "f.so"))
        self.length = (modulus.bit_length() + 7) // 8

    def call(self, op, value, *more):
        element = (ctypes.c_uint64 * 64)()
        data = ctypes.create_string_buffer(value.to_bytes(self.length, "little"), self.length)
        self.library.f_from_bytes(element, data)
        status = getattr(self.library, f"f_{op}")(element, element, *more)
        self.library.f_to_bytes(data, element)
        return int.from_bytes(data.raw, "little"), status


def samples(modulus):
    draw = random.Random(modulus)
    powers = [1 << bit for bit in range(modulus.bit_length())]
    edges = [0, 3, 5, 15, *powers, *(power - 1 for power in powers)]
    return edges + [-edge % modulus for edge in edges] + [draw.randrange(modulus) for _ in edges]


BUILDS = pytest.mark.parametrize(
    "flags", [[], ["-DLIMBSMITH_NO_INT128", "-DLIMBSMITH_NO_ASM"]], ids=["native", "portable"]
)


@BUILDS
@pytest.mark.parametrize("prime", PRIMES.values(), ids=PRIMES)
def test_drivers_modulo_a_prime(tmp_path, prime, flags):
    field = Field(tmp_path, prime, [*OPS, "sqrt"], flags)
    for value in samples(prime):
        assert field.call("inv", value)[0] == pow(value, prime - 2, prime)
        for count in (0, 1, 7):
            assert field.call("sqr_n", value, count)[0] == pow(value, 2**count, prime)
        root, status = field.call("sqrt", value)
        if pow(value, prime // 2, prime) <= 1:
            assert (root * root % prime, status) == (value, 0)
        else:
            assert (root, status) == (0, -1)


@BUILDS
def test_inv_is_zero_where_there_is_no_inverse(tmp_path, flags):
    field = Field(tmp_path, COMPOSITE, OPS, flags)
    for value in samples(COMPOSITE):
        wanted = pow(value, -1, COMPOSITE) if math.gcd(value, COMPOSITE) == 1 else 0
        assert field.call("inv", value)[0] == wanted


def test_a_composite_modulus_has_no_sqrt():
    header = limbsmith.generate({"modulus": COMPOSITE, "name": "f"}, targets="c").files["f.h"]
    assert "f_inv(" in header and "f_sqrt" not in header
    with pytest.raises(limbsmith.InputError, match="no sqrt for a composite modulus"):
        limbsmith.generate({"modulus": COMPOSITE}, ops="sqrt")


RUNS = st.lists(st.tuples(st.integers(1, 80), st.integers(0, 9)), min_size=1, max_size=6).map(
    lambda runs: int("".join("1" * ones + "0" * zeros for ones, zeros in runs), 2)
)


@given(st.integers(1, 2**600) | RUNS)
def test_a_chain_reaches_its_exponent(exponent):
    chain = addition_chain(exponent)
    slots = [1] + [None] * (chain.slots - 1)
    for link in chain.links:
        slots[link.result] = (slots[link.base] << link.squarings) + slots[link.factor]
    assert slots[chain.result] << chain.last_squarings == exponent


@pytest.mark.parametrize(
    ("exponent", "multiplications"),
    [(2**519, 0), (2**252 - 3, 13), (2**446 - 2**222, 9), (2**254 - 2**30 - 244, 17)],
)
def test_chains_for_common_primes_are_short(exponent, multiplications):
    chain = addition_chain(exponent)
    assert len(chain.links) <= multiplications
    assert chain.squarings <= exponent.bit_length()
