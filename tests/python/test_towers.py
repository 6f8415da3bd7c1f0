"""Towers as users describe them. `make bench-towers` also compares BLS12-381's with blst."""

import json
import subprocess

import pytest
from searching import long
from toolchain import STRICT, run, sources
from tower_programs import check_tower
from tower_reference import Tower

import limbsmith
from limbsmith.description import read_table

PRIME = 2**61 - 1
SMALL = {"fp2": "u^2 + 1", "fp6": "v^3 - (u + 4)"}
DIVIDING = {
    "kind": "product",
    "ways": 2,
    "steps": """
    c0 = a0 * b0; c2 = a1 * b1; p = (a0 + 131071 * a1) * (b0 + 131071 * b1)
    c1 = (p - c0) / 131071 - 131071 * c2
    """,
}


def tower(levels=SMALL, modulus=PRIME, **more):
    extensions = {x: {"polynomial": y} if isinstance(y, str) else y for x, y in levels.items()}
    return {"name": "t", "modulus": modulus, "extensions": extensions} | more


def with_rule(polynomial="u^2 + 1", **rules):
    return {"fp2": {"polynomial": polynomial, **rules}}


def with_formula(steps, name="g", **more):
    formula = {"over": "fp6", "inputs": ["a"], "outputs": ["r"], "steps": steps} | more
    return tower(formulas={name: formula})


def passes_its_selftest(folder):
    run("cc", "-O1", *STRICT, *sources(folder), "-o", folder / "selftest")
    return "passed" in subprocess.check_output(folder / "selftest", text=True)


QUADRATICS = {"f2": "u^2 + 1", "f4": "v^2 - u - 4", "f8": "w^2 - v", "f16": "x^2 - w"}


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (tower({"fp2": "u^2 - 1"}), "extensions.fp2.polynomial: is reducible over the prime field"),
        (tower(SMALL | {"fp6": "v^3 - u"}), "extensions.fp6.polynomial: is reducible over fp2"),
        (tower({"fp4": "(u^2 + 1)(u^2 + 4)"}), "reducible"),  # though it has no root
        (tower(SMALL | {"fp6": "v^3 - (i + 4)"}), "unknown variable 'i'"),
        (tower(SMALL | {"fp6": "u^3 - 2"}), "no variable of its own"),
        (tower(modulus=PRIME * 3), "is composite"),
        (tower(modulus=2**2203 - 1), "limit of 2048"),
        (tower({"f": "u^6 + 3"}), "degree from 2 to 5"),
        (tower({"f": "u + 3"}), "degree from 2 to 5"),
        (tower({"f": "u^99999999999 + 3"}), "exponent"),
        (tower({"f": "2 u^2 + 1"}), "not monic"),
        (tower(QUADRATICS | {"f64": "y^4 - x"}), "degree 64, more than the limit of 48"),
        (tower({}), "is empty"),
        (tower(with_rule(mul="mine"), 131071, rules={"mine": DIVIDING}), "which has no inverse"),
        (tower(with_rule(mul="tmvp2")), "does not serve an extension field"),
        (tower(with_rule(mul="sqr2")), "squaring rule"),
        (tower(with_rule("u^2 + 2u + 2", sqr="complex")), "only modulo a polynomial x^2 - c"),
        (tower(with_rule(mull="karatsuba")), "'mul'"),
        (tower(ops=["fp7_mul"]), "fp7_mul"),
        (with_formula("r = a[3]"), "no coefficient a[3]"),
        (with_formula("r = a[0][0][0]"), "no coefficient a[0][0][0]"),
        (with_formula("r = a * w"), "'w'"),
        (with_formula("r = a * a", outputs=["r: fp2"]), "r is in fp2, but is given a value in fp6"),
        (with_formula("r = a", over="fp12"), "unknown level 'fp12'"),
        (with_formula(f"r = a / {PRIME}"), "inverse"),
        (with_formula("r = a * a", name="fp2_mul"), "fp2_mul"),
        ({"polynomial": "x^163 + x^7 + x^6 + x^3 + 1", "extensions": {}}, "needs a prime"),
    ],
)
def test_a_tower_that_cannot_be_served_is_refused_with_the_cause(table, words):
    with pytest.raises(limbsmith.InputError) as refusal:
        limbsmith.generate(table, backends="c64")
    assert words in f"{refusal.value} {refusal.value.hint}"


@pytest.mark.parametrize(
    "text", ["v^3 = u + 4", "v**3 \u2212 u \u2212 4", " -(4 + u) + v*v*v  # xi", "v³ - 2(u/2 + 2)"]
)
def test_every_spelling_of_a_level_gives_the_same_field(text):
    plain, spelled = (
        limbsmith.description.from_mapping(tower(SMALL | own)).tower for own in ({}, {"fp6": text})
    )
    assert spelled == plain


@pytest.mark.needs("aarch64-linux-gnu-ld", "arm-linux-gnueabihf-ld", "nasm")
@pytest.mark.parametrize(
    ("name", "backends"),
    [
        ("blst-fp12", "adx,c64"),
        pytest.param("blst-fp12", "", marks=long),
        pytest.param("bls12_381_tower", "", marks=long),
        pytest.param("bn254_tower", "", marks=long),
    ],
)
def test_a_bundled_tower_is_right_and_proved(name, backends, tmp_path):
    files = limbsmith.generate(name, backends=backends)
    files.write(tmp_path)
    listed = json.loads(files.files[f"{files.name}.json"])["tower"]["functions"]
    ran = set()
    for target in {each["target"] for each in listed}:
        ran |= check_tower(tmp_path, read_table(name), target, rounds=1)
    assert ran >= ({*backends.split(",")} if backends else {"adx", "ifmax8", "a64", "c64"})
    report = limbsmith.verify(tmp_path, jobs=1)
    assert report.ok, report.text()


@pytest.mark.needs("nasm")
def test_a_vector_plus_its_own_upper_half_is_not_taken_for_a_sum_of_halves(tmp_path):
    levels = {"f2": {"polynomial": "u^2 + 11", "mul": "karatsuba3"}}
    levels["f6"] = "v^3 + (2 + 2 * u) * v + 3 + 3 * u"
    table = tower(levels, 19979339739597414457, ops=["f6_mul"])
    limbsmith.generate(table, backends="ifmax4,c64").write(tmp_path)
    report = limbsmith.verify(tmp_path, jobs=1)
    assert report.ok, report.text()


@long
@pytest.mark.parametrize(
    "table",
    [
        tower(QUADRATICS | {"f48": "y^3 - x - 1"}, ops=["f48"]),
        tower({"f5": "u^5 - 3", "f25": "v^5 - u"}, PRIME, ops=["f25"]),
        tower({"fp2": "u^2 + 1"}, 2**1279 - 1, ops=["fp2"]),
    ],
)
def test_a_large_tower_is_right_and_proved(table, tmp_path):
    limbsmith.generate(table, targets="x86_64").write(tmp_path)
    assert "x64" in check_tower(tmp_path, table, "x86_64", rounds=0)
    report = limbsmith.verify(tmp_path, jobs=1)
    assert report.ok, report.text()


@long
@pytest.mark.parametrize("name", ["bls12_381_tower", "bn254_tower"])
def test_the_bundled_cyclotomic_square_squares_in_its_subgroup(name):
    table = read_table(name)
    fields = Tower(table)
    a, p = fields.element(3, range(3, 15)), fields.prime
    conjugate = a[0] - a[1] * fields.variables["w"]
    norm = (a * conjugate)[0]
    unitary = conjugate * conjugate * norm ** (p**6 - 2)
    cyclotomic = unitary ** (p**2 + 1)
    formula = table["formulas"]["cyclotomic_sqr"]
    assert fields.formula(formula, [cyclotomic])[0].terms == (cyclotomic**2).terms
    assert fields.formula(formula, [a])[0].terms != (a**2).terms


def test_the_c_of_a_long_prime_has_the_routines_that_it_calls(tmp_path):
    table = tower(with_rule(), 2**1279 - 1, ops=["fp2_sqr"])
    limbsmith.generate(table, backends="c32").write(tmp_path)
    run("cc", "-c", *STRICT, "t_c32.c", cwd=tmp_path)


PROGRAM = """
#include <stdio.h>
#include <string.h>
#include "t.h"

int main(void)
{
    uint8_t bytes[T_FP6_BYTES] = {0};
    t_fp6_elem a, b, zero = {0};
    for (int at = 0; at < 6; at++) bytes[at * T_BYTES] = (uint8_t)(at + 1);
    if (t_fp6_from_bytes(&a, bytes) || !t_fp6_is_zero(&zero) || t_fp6_is_zero(&a)) return 1;
    t_fp6_sqr(&b, &a);
    t_g(&b, &b);
    t_fp6_to_bytes(bytes, &b);
    puts(t_tower_backend());
    for (size_t at = 0; at < sizeof bytes; at++) printf("%02x", bytes[at]);
    memset(bytes + 5 * T_BYTES, 0xff, T_BYTES);
    return t_fp6_from_bytes(&a, bytes) != -1;
}
"""


@pytest.mark.parametrize("backends", ["x64,avx2x4,c64", "c32"])
def test_the_header_serves_a_program_in_c(backends, tmp_path):
    table = with_formula("r = a[2] * a + v") | {"ops": ["fp6", "g"]}
    limbsmith.generate(table, backends=backends, selftest=True).write(tmp_path)
    assert passes_its_selftest(tmp_path)
    (tmp_path / "t_selftest.c").write_text(PROGRAM)
    run("cc", *STRICT, *sources(tmp_path), "-o", tmp_path / "main")
    backend, shown = run(tmp_path / "main").split()
    fields = Tower(table)
    (wanted,) = fields.formula(table["formulas"]["g"], [fields.element(2, range(1, 7)) ** 2])
    assert shown == b"".join(x.to_bytes(8, "little") for x in wanted.coefficients(2)).hex()
    assert backend in backends.split(",")


def test_the_selftest_of_a_host_passes_and_names_a_broken_function(tmp_path):
    functions = {"times": {"op": "fp6_mul", "arguments": ["a", "_", "b", "r"]}}
    host = {"limbs": [64], "inputs": "reduced", "outputs": "reduced", "functions": functions}
    limbsmith.generate(tower(host=host), backends="c64", selftest=True).write(tmp_path)
    assert passes_its_selftest(tmp_path)
    other = tower(SMALL | {"fp6": "v^3 - 5"}, host=host)
    (tmp_path / "t_c64.c").write_text(limbsmith.generate(other, backends="c64").files["t_c64.c"])
    run("cc", *sources(tmp_path), "-o", tmp_path / "selftest")
    failure = subprocess.run(tmp_path / "selftest", capture_output=True, text=True, check=False)
    assert failure.returncode and "times" in failure.stdout + failure.stderr


@pytest.mark.parametrize(
    ("mul", "sqr", "counts"),
    [
        ("schoolbook", "sqr1", (27, 13)),
        ("karatsuba3", "sqr2", (18, 12)),
        ("toom3", "sqr3", (15, 11)),
    ],
)
def test_explain_counts_the_products_and_one_reduction_for_each_coefficient(mul, sqr, counts):
    levels = with_rule(mul="karatsuba", sqr="complex")
    levels["fp6"] = {"polynomial": SMALL["fp6"], "mul": mul, "sqr": sqr}
    explanation = limbsmith.explain(tower(levels), backend="x64")
    level = explanation.data()["extensions"]["fp6"]
    assert (level["mul"]["products"], level["sqr"]["products"]) == counts
    assert level["mul"]["reductions"] == level["sqr"]["reductions"] == 6
    assert f"mul = {mul}" in explanation.text()


def test_a_users_rule_is_followed(tmp_path):
    table = tower(with_rule(mul="mine"), rules={"mine": DIVIDING}, ops=["fp2"])
    files = limbsmith.generate(table, backends="c64")
    files.write(tmp_path)
    listed = json.loads(files.files["t.json"])["tower"]["functions"]
    assert "mine" in next(x["decomposition"] for x in listed if x["op"] == "fp2_mul")
    assert check_tower(tmp_path, table, "c")
