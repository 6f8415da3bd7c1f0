"""A host's tower on a vector back end: into the lanes, and back to the least residues."""

import json
import re

import pytest
from tower_programs import check_tower

import limbsmith
from limbsmith.codegen.targets.procedures import BACKENDS_BY_NAME

PRIME = 2**189 - 25
LEVELS = {"fp2": {"polynomial": "u^2 + 1"}, "fp6": {"polynomial": "v^3 - (u + 4)"}}
CUBE = {"over": "fp6", "inputs": ["a"], "outputs": ["r"], "steps": "r = a^2 * a - a[1]"}

pytestmark = pytest.mark.needs("aarch64-linux-gnu-ld", "nasm")


def profile(*ops, **terms):
    host = {"limbs": [64] * 3, "word": 64, "inputs": "reduced", "outputs": "reduced"}
    host |= {"montgomery": True, "dispatch": True, **terms}
    host["functions"] = {f"their_{op}": {"op": op} for op in ops}
    table = {"name": "t", "modulus": PRIME, "extensions": LEVELS}
    return table | {"formulas": {"cube": CUBE}, "host": host}


def proved_helpers(table, backend, folder):
    """Each one's kind, with its steps."""
    limbsmith.generate(table, backends=f"{backend},c64").write(folder)
    assert backend in check_tower(folder, table, BACKENDS_BY_NAME[backend].target, rounds=6)
    report = limbsmith.verify(folder, jobs=1)
    assert report.ok, report.text()
    assert not [each.symbol for each in report.verdicts if each.searched]
    helpers = json.loads((folder / "t.json").read_text())["tower"]["helpers"]
    return {(re.sub(r"limbsmith_t_|_\d+$", "", x["symbol"]), x["steps"]) for x in helpers}


@pytest.mark.parametrize(("width", "factors"), [(64, ["256 * ", ""]), (63, ["512 * ", "2 * "])])
def test_an_element_shorter_than_a_vector_is_converted_by_scalar_shifts(width, factors, tmp_path):
    """The lanes' radix is 2^208, which is the host's times a square, or twice one."""
    helpers = proved_helpers(profile("fp2_mul", limbs=[width] * 3), "ifmax8", tmp_path)
    assert helpers >= {("x64_convert", f"y0 = {factor}x0") for factor in factors}


@pytest.mark.parametrize(
    ("backend", "op", "terms", "multiplies"),
    [
        ("ifmax8", "fp6_mul", {}, False),
        ("ifmax8", "fp6_add", {}, False),
        ("ifmax8", "cube", {}, True),
        ("avx2x4", "fp6_sqr", {"limbs": [48, 47, 47, 47], "inputs": "3 * 2^w"}, True),
        ("a64_neonx2", "fp2_sub", {"inputs": "2^w - 1"}, False),
    ],
)
def test_a_longer_element_is_converted_in_vectors(backend, op, terms, multiplies, tmp_path):
    kinds = {kind for kind, _ in proved_helpers(profile(op, **terms), backend, tmp_path)}
    assert kinds >= {f"{backend}_{kind}" for kind in ("transpose", "enter", "leave")}
    assert (f"{backend}_scale" in kinds) == multiplies


def test_an_input_far_from_reduced_is_reduced_by_scalar_code(tmp_path):
    table = profile("fp6_mul", limbs=[58] * 4, inputs="2^w - 1", montgomery=False)
    kinds = {kind for kind, _ in proved_helpers(table, "avx2x4", tmp_path)}
    assert {"x64_convert", "avx2x4_leave"} <= kinds and "avx2x4_enter" not in kinds


def test_only_a_function_that_gains_by_lanes_gets_them():
    table = profile("fp6_mul", "fp2_add", "fp2_inv", limbs=[64] * 6)
    table["modulus"] = limbsmith.description.read_table("blst-fp12")["modulus"]
    table["extensions"] = LEVELS | {"fp6": {"polynomial": "v^3 - (u + 1)"}}
    files = limbsmith.generate(table, targets="x86_64").files
    functions = json.loads(files["t.json"])["tower"]["functions"]
    assert [x["op"] for x in functions if x["backend"] == "ifmax8"] == ["fp6_mul"]
    assert len([x for x in functions if x["backend"] == "adx"]) == 3


def _reads_the_wrong_vector(kernel):
    return kernel.replace(" 80(%rsi)", " 72(%rsi)")


def _never_subtracts(kernel):
    return kernel.replace("vpsubq", "vpandq")


def _loses_a_word(kernel):
    return re.sub(r"(?m)^ *vmovdqu64 %zmm\d+, 80\(%rdi\)\n", "", kernel)


@pytest.mark.parametrize(
    ("kernel", "change"),
    [
        ("transpose", _reads_the_wrong_vector),
        ("leave", _never_subtracts),
        ("transpose_2", _loses_a_word),
    ],
)
def test_a_wrong_conversion_is_not_proved(kernel, change, tmp_path):
    limbsmith.generate(profile("fp6_add"), backends="ifmax8,c64").write(tmp_path)
    path, symbol = tmp_path / "t_x86_64.S", f"limbsmith_t_ifmax8_{kernel}"
    text = path.read_text()
    body = re.search(rf"(?s)limbsmith_begin \S*{symbol}\).*?limbsmith_end", text)[0]
    path.write_text(text.replace(body, change(body)))
    problems = {x.symbol: x.property for x in limbsmith.verify(tmp_path, jobs=1).problems}
    assert problems[symbol] in ("result", "bounds", "initialised")
    assert "their_fp6_add" in problems


@pytest.mark.parametrize(("kernel", "lanes"), [("transpose", 2), ("enter", 1)])
def test_only_a_shuffle_may_have_an_argument_without_lanes(kernel, lanes, tmp_path):
    limbsmith.generate(profile("fp6_add"), backends="ifmax8,c64").write(tmp_path)
    manifest = json.loads((tmp_path / "t.json").read_text())
    helper = next(x for x in manifest["tower"]["helpers"] if x["symbol"].endswith(kernel))
    argument = helper["args"][1]
    argument["words"] = argument["words"] * lanes // argument.get("lanes", helper["lanes"])
    argument["lanes"] = lanes
    (tmp_path / "t.json").write_text(json.dumps(manifest))
    with pytest.raises(limbsmith.InputError, match="other lanes"):
        limbsmith.verify(tmp_path, jobs=1)


@pytest.mark.needs("arm-linux-gnueabihf-ld")
def test_a_sum_that_sets_no_mode_on_one_target_compiles_on_all(tmp_path):
    table = profile("fp4_mul", "fp4_sqr", "fp4_sub", limbs=[58] * 4, inputs="2^w - 1")
    table["host"]["montgomery"] = False
    levels = {"fp2": {"polynomial": "u^2 + 1"}, "fp4": {"polynomial": "v^2 - (u + 1)"}}
    table |= {"modulus": 2**206 - 5, "extensions": levels, "formulas": {}}
    limbsmith.generate(table).write(tmp_path)
    for target in ("x86_64", "aarch64", "armv7", "c"):
        assert check_tower(tmp_path, table, target, rounds=2)
