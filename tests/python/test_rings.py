"""Cyclic rings as users describe them. tests/kernels checks their values, on every back end."""

import json
import re
import subprocess
from itertools import product

import pytest
from click.testing import CliRunner
from toolchain import STRICT, run, sources

import limbsmith
from limbsmith import resources
from limbsmith.cli import main
from limbsmith.description.schema import bundled_rules
from limbsmith.ir.cyclic.forms import CELL, toeplitz_form
from limbsmith.maths import gf2x

OWN_RULE = {
    "kind": "product",
    "ways": 2,
    "steps": "p = a0 * b0; q = a1 * b1; c0 = p; c2 = q; c1 = p + q - (a0 - a1) * (b0 - b1)",
}


def ring(degree=300, coefficients=2, sign="-", tree=None, **more):
    table = {"name": "r", "polynomial": f"x^{degree} {sign} 1", "coefficients": coefficients}
    return table | ({"mul": {"decomposition": tree}} if tree else {}) | more


def manifest_of(generated):
    return json.loads(generated.files[f"{generated.name}.json"])


def passes_its_selftest(generated, folder):
    generated.write(folder)
    run("cc", "-O1", *STRICT, *sources(folder), "-o", folder / "selftest")
    return "passed" in subprocess.check_output(folder / "selftest", text=True)


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ({"polynomial": "x^17669 - 1"}, "`coefficients = 2`"),
        (ring(63), "from 64 to 131072"),
        (ring(131073), "from 64 to 131072"),
        (ring(2049, 4), "from 64 to 2048"),
        (ring(10**30), "limit"),
        (ring(300, 3), "power of two"),
        (ring(300, 2**17), "power of two"),
        (ring() | {"polynomial": "x^300 - x - 1"}, "is not x^n - 1 or x^n + 1"),
        (ring() | {"polynomial": "x^300 - 2"}, "is not x^n - 1 or x^n + 1"),
        (ring(modulus="2^127 - 1"), "a cyclic ring has none"),
        (ring(ops=["inv"]), "no inv for a cyclic ring"),
        (ring(tree="granger_scott"), "does not apply to a cyclic ring"),
        (ring(sqr={"decomposition": "sqr2"}), "squaring rule"),
        (
            ring(701, 2**14, tree="toom4"),
            "needs 3 spare bits, but coefficients modulo 16384 leave 2",
        ),
        (ring(701, 2**13, tree="toom4(toom3)"), "needs 4 spare bits"),
        (ring(64, tree="toom4(" * 9 + "schoolbook" + ")" * 9), "too many"),
    ],
)
def test_a_ring_that_cannot_be_served_is_refused_with_the_cause(table, words):
    with pytest.raises(limbsmith.InputError) as refusal:
        limbsmith.generate(table, targets="c")
    assert words in f"{refusal.value} {refusal.value.hint}"


@pytest.mark.parametrize(
    "text", ["x^300-1", "X^300 \u2212 1", " x**300 - 1 ", "-1 + x^300", "x^300 + 1"]
)
def test_every_spelling_of_a_ring_modulo_two_gives_the_same_code(text):
    plain, spelled = (
        limbsmith.generate(table, backends="c64", ops="mul").files["r_c64.c"]
        for table in (ring(), ring() | {"polynomial": text})
    )
    assert spelled == plain


@pytest.mark.parametrize("name", ["tmvp2", "tmvp3", "karatsuba", "karatsuba3", "toom3", "toom4"])
@pytest.mark.parametrize("is_binary", [False, True])
def test_a_rule_in_toeplitz_form_gives_its_divisor_times_the_product(name, is_binary):
    form = toeplitz_form(bundled_rules()[name], is_binary=is_binary)
    times = gf2x.multiply if is_binary else int.__mul__
    for i, j, m in product(range(form.ways), range(form.ways), range(2 * form.ways - 1)):
        total = 0
        for term in form.terms:
            part = times(times(term.results[i], term.vector[j]), term.matrix[m])
            total = total ^ part if is_binary else (total + term.factor * part) % CELL
        assert total == form.divisor * (m == form.ways - 1 + i - j)


@pytest.mark.parametrize(
    "table",
    [
        ring(777, tree="mine(toom(0, 1, y, y + 1, inf))", rules={"mine": OWN_RULE}),
        ring(101, 2**11, "+", "toom(0, 1, -1, 2, inf)(mine)", rules={"mine": OWN_RULE}),
        ring(200, 2**16, "+", "schoolbook", sqr={"decomposition": "tmvp2_diff"}),
    ],
)
def test_the_users_rules_are_followed_and_give_right_and_proved_code(table, tmp_path):
    generated = limbsmith.generate(table, selftest=True, ops="mul,sqr")
    wanted = re.match(r"\w+", table["mul"]["decomposition"])[0]
    kernels = manifest_of(generated)["kernels"]
    assert all(x["decomposition"].startswith(wanted) for x in kernels if x["op"] == "mul")
    assert passes_its_selftest(generated, tmp_path)
    report = limbsmith.verify(tmp_path, jobs=1)
    assert report.ok, report.text()


def calls_of(manifest, symbol, word):
    """How many calls in its procedures name that kind of pass."""
    procedures = {each["symbol"]: each for each in manifest["procedures"]}
    called = [x[1] for block in procedures[symbol]["blocks"] for x in block["do"] if x[0] == "call"]
    own = [x for x in called if re.search(rf"_{word}(_\d+)?$", x)]
    return len(own) + sum(calls_of(manifest, x, word) for x in called if x in procedures)


def test_mul2_evaluates_its_matrix_once_and_muladd_interpolates_once():
    manifest = manifest_of(limbsmith.generate("bike1", backends="pclmul,c64"))
    mul, mul2, muladd = (
        [calls_of(manifest, f"bike1_{op}_pclmul", word) for word in ("matrix", "vector", "result")]
        for op in ("mul", "mul2", "muladd")
    )
    assert min(mul) > 1
    assert mul2 == [mul[0], 2 * mul[1], 2 * mul[2]]
    assert muladd == [2 * mul[0], 2 * mul[1], mul[2]]


@pytest.mark.needs("nm", "x86_64-linux-gnu-gcc", "aarch64-linux-gnu-gcc", "arm-linux-gnueabihf-gcc")
def test_each_back_end_of_hqc1_keeps_to_its_code_and_its_stack(tmp_path):
    generated = limbsmith.generate("hqc1")
    generated.write(tmp_path)
    manifest = manifest_of(generated)
    assert manifest["kind"] == "cyclic"
    assert max(kernel["stack_bytes"] for kernel in manifest["kernels"]) < 48_000
    for target, triplet in (
        ("x86_64", "x86_64-linux-gnu"),
        ("aarch64", "aarch64-linux-gnu"),
        ("armv7", "arm-linux-gnueabihf"),
    ):
        run(f"{triplet}-gcc", "-c", tmp_path / f"hqc1_{target}.S", "-o", tmp_path / "all.o")
        listing = subprocess.check_output(["nm", "-S", tmp_path / "all.o"], text=True)
        sizes = {x[3]: int(x[1], 16) for x in map(str.split, listing.splitlines()) if x[3:]}
        code = {}
        for each in (*manifest["helpers"], *manifest["procedures"]):
            if each["target"] == target:
                code[each["backend"]] = code.get(each["backend"], 0) + sizes[each["symbol"]]
        assert code and max(code.values()) < 32_000, code


@pytest.mark.parametrize("degree", [35851, 131072])
def test_the_stack_grows_in_proportion_to_the_degree(degree):
    generated = limbsmith.generate(ring(degree), backends="vpclmul512,x64,c64")
    assert max(x["stack_bytes"] for x in manifest_of(generated)["kernels"]) < 22 * degree // 8


def test_explain_draws_the_tree(tmp_path):
    options = ["--polynomial", "x^701 - 1", "--coefficients", "8192", "--mul", "toom4(tmvp2)"]
    result = CliRunner().invoke(main, ["explain", *options, "--svg", str(tmp_path / "tree.svg")])
    assert re.search(r"1 x toom4, \d+ coefficients.*\n +`- 7 x tmvp2", result.output)
    assert "3 of 3 spare bits" in result.output
    assert "7 x tmvp2" in (tmp_path / "tree.svg").read_text()


def test_generate_follows_the_tree_that_tune_saved_for_that_ring_alone(tmp_path):
    source = tmp_path / "r.toml"
    source.write_text('polynomial = "x^3000 - 1"\ncoefficients = 2\n')
    tuning = limbsmith.tune(source, backends="pmull", cpu="neoverse-n1", budget=2)
    assert tuning.ok
    plan = json.loads(tuning.path.read_text())
    plan["backends"]["pmull"]["mul"] |= {"decomposition": "karatsuba3(schoolbook)", "levels": 2}
    tuning.path.write_text(json.dumps(plan))
    tree = limbsmith.explain(source, backend="pmull").data()["mul"]
    assert tree["decomposition"] == "karatsuba3(schoolbook)"
    source.write_text('polynomial = "x^3000 + 1"\ncoefficients = 2\n[mul]\ndecomposition = "toom3"')
    assert (
        "another decomposition" in limbsmith.generate(source, backends="pmull", ops="mul").notes[0]
    )
    source.write_text('polynomial = "x^3001 - 1"\ncoefficients = 2\n')
    assert "another field" in limbsmith.generate(source, backends="pmull", ops="mul").notes[0]


@pytest.mark.parametrize("in_rows", [False, True])
def test_a_plan_says_what_a_leafs_lanes_hold(in_rows, tmp_path):
    plan = json.loads((resources.DESCRIPTIONS / "plans/hrss701.plan.json").read_text())
    tree = {"decomposition": "toom3(toom3(toom3(schoolbook)))", "levels": 3, "in_rows": in_rows}
    plan["backends"]["avx2"]["mul"] |= tree
    (path := tmp_path / "own.json").write_text(json.dumps(plan))
    generated = limbsmith.generate("hrss701", backends="avx2,c64", ops="mul", plan=path)
    helpers = manifest_of(generated)["helpers"]
    (leaf,) = (x["toeplitz"] for x in helpers if "toeplitz" in x and x["backend"] == "avx2")
    assert (leaf["slots"], leaf["rows"]) == (1 if in_rows else 16, 26)


@pytest.mark.parametrize("dispatch", [False, True])
def test_a_host_gets_its_own_symbols_order_and_length(dispatch, tmp_path):
    functions = {"times": {"op": "mul", "arguments": ["a", "_", "b", "r"]}, "minus": {"op": "sub"}}
    host = {"limbs": 96, "dispatch": dispatch, "functions": functions}
    generated = limbsmith.generate(ring(70, 2**9, "+", host=host), selftest=True)
    declared = "void times(const uint16_t *a, const void *ignored1, const uint16_t *b, uint16_t *r)"
    assert declared in generated.files["r.h"]
    assert passes_its_selftest(generated, tmp_path)
    report = limbsmith.verify(tmp_path, jobs=1)
    assert report.ok, report.text()
