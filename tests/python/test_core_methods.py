"""The papers' methods reach their operation counts, and what cannot work is refused."""

import json
import re

import oracle
import pytest
from running import Program

import limbsmith

# The most that each may take: M, A and Ad.
PUBLISHED = {
    "p521_hybrid": (54, 25, 54),
    "p521_mixed": (45, 48, 54),
    "p521_recursive": (36, 73, 54),
    "p521_granger_scott": (45, 72, 52),
    "p521_technique1": (189, 85, 198),
    "p521_technique2": (168, 122, 186),
    "p521_technique3": (180, 106, 192),
}
TEN_LIMBS = ["2^255 - 19", "2^266 - 3", "2^452 - 3", "2^545 - 3", "2^550 - 5", "2^607 - 1"]


def product_costs(source, **options):
    generated = limbsmith.generate(source, ops="mul", targets="c", **options)
    kernels = json.loads(generated.files[f"{generated.name}.json"])["kernels"]
    assert kernels
    return [tuple(kernel["cost"][key] for key in ("M", "A", "Ad")) for kernel in kernels]


@pytest.mark.parametrize("name", PUBLISHED)
def test_p521_reaches_the_published_counts(name):
    for cost in product_costs(name):
        assert all(ours <= theirs for ours, theirs in zip(cost, PUBLISHED[name], strict=True)), cost


@pytest.mark.parametrize(
    ("mul", "products"),
    [("schoolbook", 81), ("karatsuba3", 54), ("karatsuba3(karatsuba3)", 36), ("toom3", 45)],
)
def test_product_rules_on_nine_limbs(mul, products):
    assert [cost[0] for cost in product_costs("p521", limbs=9, mul=mul)] == [products]


@pytest.mark.parametrize("modulus", TEN_LIMBS)
@pytest.mark.parametrize(("mul", "most"), [("tmvp10(tmvp2)", 76), ("tmvp10(schoolbook)", 94)])
def test_tmvp10_serves_every_ten_limb_modulus(modulus, mul, most):
    assert all(cost[0] <= most for cost in product_costs({"modulus": modulus}, limbs=10, mul=mul))


@pytest.mark.parametrize("limbs", [2, 3, 5, 7, 12])
def test_granger_scott_takes_a_triangle_of_products(limbs):
    source = {"modulus": f"2^{55 * limbs} - 3"}
    costs = product_costs(source, limbs=limbs, mul="granger_scott")
    assert [cost[0] for cost in costs] == [limbs * (limbs + 1) // 2]


def test_more_multipliers_shorten_the_critical_path():
    product = limbsmith.explain("p266_tmvp10").data()["mul"]
    lengths = [path["M"] for path in product["critical_path"].values()]
    assert lengths[0] == product["cost"]["M"]
    assert lengths == sorted(set(lengths), reverse=True)


def test_a_product_between_montgomerys_rows_is_counted():
    product = limbsmith.explain("bls12_381", backend="adx").data()["mul"]
    assert "between the rows" in product["reduction"] and product["cost"]["M"] == 36


def test_an_overflow_names_the_column_its_bits_and_layouts_that_work():
    source = {"modulus": "2^630 - 1"}
    with pytest.raises(limbsmith.InputError) as refusal:
        limbsmith.generate(source, limbs=10, ops="mul", targets="c")
    needed = re.search(r"column \d+ needs ([\d.]+) bits", refusal.value.cause)
    assert needed and float(needed[1]) > 128
    offers = re.findall(r"limbs = (\[[\d, ]+\]|\d+)", refusal.value.hint)
    assert offers
    for limbs in offers:
        assert product_costs(source, limbs=limbs)


def test_a_rule_of_ones_own_is_run(tmp_path):
    steps = "lo = a0 * b0\nhi = a1 * b1\nc0 = lo\nc1 = lo + hi - (a0 - a1) * (b0 - b1)\nc2 = hi"
    source = {
        "modulus": "2^221 - 3",
        "rules": {"knuth": {"kind": "product", "ways": 2, "steps": steps}},
    }
    options = {"limbs": 4, "mul": "knuth(knuth)"}
    assert [cost[0] for cost in product_costs(source, **options)] == [9]
    limbsmith.generate(source, ops="mul", targets="x86_64", **options).write(tmp_path)
    assert oracle.check_program(Program(tmp_path, "x86_64", nasm=True), rounds=30)


@pytest.mark.parametrize(("backend", "target"), [("a64", "aarch64"), ("neon", "armv7")])
def test_frames_beyond_the_reach_of_an_offset(tmp_path, monkeypatch, backend, target):
    """Real frames that large take long to generate, so this one starts far from the pointer."""
    monkeypatch.setattr("limbsmith.codegen.registers.table_bytes", lambda code: 40_000)
    names = [f"x{index}" for index in range(10)]
    steps = "y = x0 * x1 + x2 * x3 + x4 + x5\nz = (y + x6) * (x7 - x8) + y * x9"
    formula = {"inputs": names, "outputs": ["y", "z"], "steps": steps}
    source = {"modulus": "2^452 - 3", "formulas": {"g": formula}}
    generated = limbsmith.generate(source, ops="g", backends=[backend, "c64"], mul="schoolbook")
    assert re.search(r"add +(x17|r12), sp", generated.files[f"p452_{target}.S"])
    generated.write(tmp_path)
    assert oracle.check_program(Program(tmp_path, target), rounds=4)


@pytest.mark.parametrize(("backend", "target"), [("x64", "x86_64"), ("armv6", "armv7")])
def test_outputs_that_only_copy_inputs_are_right_in_place(tmp_path, backend, target):
    formula = {"inputs": ["x", "y"], "outputs": ["u", "v"], "steps": "u = x\nv = y"}
    source = {"modulus": "2^128 - 159", "formulas": {"g": formula}}
    limbs = 2 if backend == "x64" else 4
    limbsmith.generate(source, ops="g", backends=backend, limbs=limbs).write(tmp_path)
    assert oracle.check_program(Program(tmp_path, target), rounds=2)


@pytest.mark.parametrize("backend", ["adx", "avx2", "avx2x4"])
def test_formulas_whose_values_vanish_or_are_constant(tmp_path, backend):
    steps = "o = x - x\nu = 2 - o * y\nv = o * o\nw = u * u + y * u"
    formula = {"inputs": ["x", "y"], "outputs": ["o", "u", "v", "w"], "steps": steps}
    source = {"modulus": "2^127 - 1", "formulas": {"g": formula}}
    limbsmith.generate(source, ops="g", backends=[backend, "c64"]).write(tmp_path)
    assert oracle.check_program(Program(tmp_path, "x86_64"), rounds=4)
