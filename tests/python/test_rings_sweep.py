"""A ring and a tree that nobody has seen are refused, or else right and proved."""

import os
import random
import subprocess

import pytest
from toolchain import run, sources

import limbsmith

RINGS = 240 if os.environ.get("LIMBSMITH_LONG") else 6
WHOLE = {"tmvp2": 3, "tmvp2_diff": 3, "tmvp3": 6, "karatsuba": 3, "karatsuba3": 6}
DIVIDING = {"toom3": 5, "toom4": 7, "toom(0, 1, 2, 1/2, inf)": 5, "toom(1, 2, 3)": 3}
OF_BITS = "vpclmul512 vpclmul pclmul x64 pmull pmull8 vmull armv6"
OF_CELLS = "avx512 avx2 avx2 x64 asimd neon armv6"


def tree(chance, depth):
    rule, products = chance.choice([*chance.choice([WHOLE, DIVIDING]).items()])
    if depth == 1:
        return chance.choice([rule, f"{rule}(schoolbook)"])
    kinds = [tree(chance, depth - 1), chance.choice(["schoolbook", "tmvp2", "toom3"])]
    children = chance.choices(kinds, k=products) if chance.random() < 0.3 else kinds[:1]
    return f"{rule}({', '.join(children)})"


def generated(chance):
    bits = chance.choice([1, 1, 1, 1, 2, 9, 12, 13, 16])
    degree = round(2 ** chance.uniform(6, 13 if bits == 1 else 10))
    table = {"polynomial": f"x^{degree} {chance.choice('+-')} 1", "coefficients": 2**bits}
    table["mul"] = {"decomposition": tree(chance, chance.choice([1, 1, 2, 2, 3]))}
    assembly = chance.choice((OF_BITS if bits == 1 else OF_CELLS).split())
    backends, op = (assembly, chance.choice(["c64", "c32"])), chance.choice(["mul2", "muladd"])
    try:
        return limbsmith.generate(table, name="r", backends=backends, ops=op, selftest=True)
    except limbsmith.InputError as error:
        assert error.key and error.hint
        return None


@pytest.mark.needs("aarch64-linux-gnu-ld", "arm-linux-gnueabihf-ld", "nasm")
@pytest.mark.parametrize("seed", range(RINGS))
def test_a_random_tree_gives_the_known_answers_and_is_proved(seed, tmp_path):
    chance = random.Random(seed)
    next(filter(None, (generated(chance) for _ in range(50)))).write(tmp_path)
    run("cc", *sources(tmp_path), "-o", tmp_path / "selftest")
    assert "passed" in subprocess.check_output(tmp_path / "selftest", text=True)
    report = limbsmith.verify(tmp_path, jobs=1)
    assert report.ok, report.text()
