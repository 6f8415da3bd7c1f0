"""No ring's function is proved once its code, its steps or its claims are wrong."""

import json
import os
import random
import re
import subprocess

import pytest
from running import has_features
from toolchain import run

import limbsmith

MUTANTS = 60 if os.environ.get("LIMBSMITH_LONG") == "1" else 8
BITS = {"polynomial": "x^1500 - 1", "coefficients": 2, "mul": {"decomposition": "toom3(tmvp2)"}}
CELLS = {"polynomial": "x^90 + 1", "coefficients": 8192, "mul": {"decomposition": "toom4"}}
DEEP = CELLS | {"mul": {"decomposition": "toom4(tmvp2(tmvp2))"}}  # a product in each lane


def written(folder, table, backend, ops="mul"):
    """Its assembly, alone."""
    generated = limbsmith.generate(
        table, name="r", backends=f"{backend},c64", ops=ops, selftest=True
    )
    generated.write(folder)
    with_manifest(folder, lambda x: x.update(files=[y for y in x["files"] if y[-4:] != ".asm"]))
    (folder / "r_x86_64.asm").unlink(missing_ok=True)
    return next(folder.glob("*.S"))


def with_manifest(folder, change):
    manifest = json.loads((folder / "r.json").read_text())
    change(manifest)
    (folder / "r.json").write_text(json.dumps(manifest))


def problems(folder):
    return limbsmith.verify(folder, jobs=1).problems


def body(text, word):
    return re.search(rf"(?s)limbsmith_begin \S*_{word}\)?\n.*?limbsmith_end", text)


@pytest.mark.parametrize(
    ("table", "backend", "kernel", "old", "new", "subject"),
    [
        (BITS, "vpclmul512", "leaf_kernel", r"vpclmulqdq \$17,", "vpclmulqdq $1,", "result"),
        (BITS, "pclmul", "matrix_kernel", "pxor ", "por ", "result"),
        (BITS, "pmull", "result_kernel", "eor ", "orr ", "result"),
        (BITS, "vmull", "give_kernel", r"vst1.8 .*", "", "result"),
        (BITS, "x64", "leaf_kernel", r"(movabs +\$0x)1", r"\g<1>3", "result"),
        (CELLS, "avx2", "leaf_kernel", "vpaddw", "vpsubw", "result"),
        (CELLS, "avx2", "leaf_kernel", r"vpbroadcastw 2\(", "vpbroadcastw 4(", "result"),
        (DEEP, "avx2", "leaf_kernel", "vpunpcklwd", "vpunpckhwd", "result"),
        (CELLS, "avx512", "vector_kernel", "vpsubw", "vpaddw", "result"),
        (CELLS, "asimd", "give_kernel", r"ushr (.*), #3", r"ushr \1, #2", "bounds"),
        (CELLS, "neon", "leaf_kernel", "vzip.32", "vzip.16", "result"),
        (CELLS, "avx2", "take_kernel", r"\(%rsi\)", "4096(%rsi)", "memory"),
    ],
)
def test_a_wrong_instruction_is_found(tmp_path, table, backend, kernel, old, new, subject):
    path = written(tmp_path, table, backend)
    assert not problems(tmp_path)
    text = path.read_text()
    found = body(text, kernel)
    changed = re.sub(old, new, found[0], count=1)
    assert changed != found[0]
    path.write_text(text.replace(found[0], changed))
    verdicts = problems(tmp_path)
    assert f"r_mul_{backend}" in [each.symbol for each in verdicts]
    assert subject in [each.property for each in verdicts]


def _leaf(manifest):
    return next(each["toeplitz"] for each in manifest["helpers"] if "toeplitz" in each)


def _renamed(manifest, first, second):
    (kernel,) = (x for x in manifest["kernels"] if x["language"] == "asm")
    names = [each["name"] for each in kernel["args"]]
    kernel["args"][names.index(first)]["name"] = second
    kernel["args"][names.index(second)]["name"] = first


@pytest.mark.parametrize(
    "change",
    [
        lambda x: x.update(degree=x["degree"] - 1),
        lambda x: x.update(degree=x["degree"] + 1),
        lambda x: x.update(wrap=1),
        lambda x: x.update(coefficients=4096),
        lambda x: x.update(coefficients=16384),
        lambda x: _leaf(x).update(diagonal=_leaf(x)["diagonal"] + 1),
        lambda x: _leaf(x).update(rows=_leaf(x)["rows"] - 8),
        lambda x: _leaf(x).update(factor=3),
        lambda x: _renamed(x, "c", "d"),
    ],
)
def test_code_is_not_proved_against_another_manifest(tmp_path, change):
    written(tmp_path, CELLS, "asimd", "muladd")
    with_manifest(tmp_path, change)
    assert "r_muladd_asimd" in [each.symbol for each in problems(tmp_path)]


def test_muladd_is_not_proved_if_it_drops_its_first_product(tmp_path):
    path = written(tmp_path, BITS, "pmull", "muladd")
    assert not problems(tmp_path)
    text = path.read_text()
    found = body(text, "add_kernel")[0]
    path.write_text(
        text.replace(found, re.sub(r"eor +(\S+), (\S+), (\S+)", r"orr \1, \3, \3", found))
    )
    assert [each.symbol for each in problems(tmp_path)] == ["r_muladd_pmull"]


def test_a_sum_that_overwrites_what_it_has_yet_to_read_is_not_proved(tmp_path):
    path = written(tmp_path, CELLS, "avx2", "add")
    text = path.read_text()
    early = re.sub("endbr64", "endbr64\n    movw $0, 2(%rdi)", body(text, "sum_kernel")[0])
    path.write_text(text.replace(body(text, "sum_kernel")[0], early))
    assert "aliasing" in [each.property for each in problems(tmp_path)]


def test_a_sweep_that_skips_part_of_the_stack_is_not_proved(tmp_path):
    path = written(tmp_path, BITS, "vpclmul")
    path.write_text(re.sub(r"vmovups %ymm0, 32\(%rsp\)", "", path.read_text()))
    assert [each.property for each in problems(tmp_path)] == ["wiping"]


@pytest.mark.parametrize(("table", "backend"), [(BITS, "vpclmul"), (CELLS, "avx2")])
def test_a_mutant_that_is_proved_gives_the_known_answers(tmp_path, table, backend):
    if not has_features(["avx2", "vpclmulqdq"][: 1 + (table is BITS)]):
        pytest.skip("the mutants could not be run")
    path, chance, caught = written(tmp_path, table, backend, "mul,muladd"), random.Random(1), 0
    run("cc", "-c", "-O1", *(x.name for x in tmp_path.glob("*.c")), cwd=tmp_path)
    lines = path.read_text().splitlines()
    places = [at for at, line in enumerate(lines) if re.match(r" +(v\w+|lea|cmp|imul) .*\d", line)]
    for at in chance.sample(places, MUTANTS):
        number = chance.choice([*re.finditer(r"\d+", lines[at])])
        changed = f"{lines[at][: number.start()]}{int(number[0]) ^ 1}{lines[at][number.end() :]}"
        path.write_text("\n".join([*lines[:at], changed, *lines[at + 1 :], ""]))
        if problems(tmp_path):
            caught += 1
            continue
        run("cc", path, *tmp_path.glob("*.o"), "-o", tmp_path / "selftest")
        assert subprocess.run(tmp_path / "selftest", check=False).returncode == 0, changed
    assert caught > MUTANTS // 2
