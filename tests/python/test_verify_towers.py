"""No tower's function is proved once its code, its steps or its claims are wrong."""

import json
import os
import random
import re

import pytest
from tower_programs import check_tower

import limbsmith

MUTANTS = 40 if os.environ.get("LIMBSMITH_LONG") else 3
TABLE = {
    "name": "t",
    "modulus": 2**89 - 1,
    "extensions": {"fp2": {"polynomial": "u^2 + 1"}, "fp4": {"polynomial": "v^2 - (u + 5)"}},
    "formulas": {
        "g": {"over": "fp4", "inputs": ["a", "b"], "outputs": ["r"], "steps": "r = a[1] * b - 3"}
    },
}


def written(folder, backend, op):
    """Its GNU assembly, alone."""
    limbsmith.generate(TABLE, backends=f"{backend},c64", ops=op).write(folder)
    with_manifest(folder, lambda x: x.update(files=[y for y in x["files"] if y[-4:] != ".asm"]))
    (folder / "t_x86_64.asm").unlink(missing_ok=True)
    return next(folder.glob("*.S"))


def with_manifest(folder, change):
    manifest = json.loads((folder / "t.json").read_text())
    change(manifest)
    (folder / "t.json").write_text(json.dumps(manifest))


def unproved(folder):
    return {each.symbol: each.property for each in limbsmith.verify(folder, jobs=1).problems}


def kernels_of(text, backend):
    return re.finditer(rf"(?s)limbsmith_begin \S*limbsmith_t_{backend}_.*?limbsmith_end", text)


@pytest.mark.parametrize(
    ("backend", "old", "new"),
    [
        ("adx", r"\bsbb", "sub"),
        ("adx", r"\badox", "adcx"),
        ("a64", r"\bumulh", "mul"),
        ("armv6", r"\badcs", "adds"),
        ("ifmax8", "vpmadd52huq", "vpmadd52luq"),
        ("ifmax8", r"\bvpsubq", "vpaddq"),
        ("a64_neonx2", r"\bumlal", "umlsl"),
    ],
)
def test_a_wrong_instruction_is_found(tmp_path, backend, old, new):
    path = written(tmp_path, backend, "fp4_mul")
    text = path.read_text()
    found = next(x[0] for x in kernels_of(text, backend) if re.search(old, x[0]))
    path.write_text(text.replace(found, re.sub(old, new, found, count=1)))
    assert f"t_fp4_mul_{backend}" in unproved(tmp_path)


def _function(manifest, op):
    return next(x for x in manifest["tower"]["functions"] if (x["op"], x["backend"]) == (op, "a64"))


def _wraps_otherwise(manifest):
    manifest["tower"]["levels"][1]["wraps_to"][0] = "0x40"


def _formula_differs(manifest):
    formula = manifest["tower"]["formulas"]["g"]
    formula["steps"] = formula["steps"].replace("[1]", "[0]")


def _coefficients_are_swapped(manifest):
    _function(manifest, "fp4_mul")["args"][1]["numbers"].reverse()


def _a_kernel_claims_a_sum(manifest):
    for each in manifest["tower"]["helpers"]:
        each["steps"] = each.get("steps", "").replace(" - ", " + ")


@pytest.mark.parametrize(
    ("op", "change"),
    [
        ("fp4_mul", _wraps_otherwise),
        ("fp4_inv", _wraps_otherwise),
        ("fp4_frobenius", _wraps_otherwise),
        ("g", _formula_differs),
        ("fp4_mul", _coefficients_are_swapped),
        ("fp4_sqr", _a_kernel_claims_a_sum),
        ("fp4_mul", lambda x: _function(x, "fp4_mul").update(scale="0x1")),
        ("fp4_add", lambda x: _function(x, "fp4_add").update(op="fp4_sub")),
        ("fp4_inv", lambda x: x["tower"].update(inverses=[])),
    ],
)
def test_code_is_not_proved_against_another_manifest(tmp_path, op, change):
    written(tmp_path, "a64", op)
    assert not unproved(tmp_path)
    with_manifest(tmp_path, change)
    assert f"t_{op}_a64" in unproved(tmp_path)


@pytest.mark.needs("aarch64-linux-gnu-ld")
@pytest.mark.parametrize(("backend", "target"), [("adx", "x86_64"), ("a64_neonx2", "aarch64")])
def test_a_mutant_that_is_proved_is_right(tmp_path, backend, target):
    path, chance, caught = written(tmp_path, backend, "fp4_mul,g"), random.Random(1), 0
    text = path.read_text()
    bodies = re.finditer(rf"(?s)limbsmith_begin \S*_{backend}.*?limbsmith_end", text)
    lines = [(x.start(), y) for x in bodies for y in re.finditer(r"(?m)^ +[a-z].*\d.*$", x[0])]
    for start, line in chance.sample(lines, MUTANTS):
        number = chance.choice([*re.finditer(r"\d+", line[0])])
        first, last = (start + line.start() + at for at in number.span())
        path.write_text(f"{text[:first]}{int(number[0]) ^ chance.choice([1, 8])}{text[last:]}")
        if unproved(tmp_path):
            caught += 1
        else:
            check_tower(tmp_path, TABLE, target)
    assert caught > MUTANTS // 2
