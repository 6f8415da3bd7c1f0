"""`limbsmith verify`, as a user and as CI run it."""

import ast
import json
import os
import pty
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from toolchain import run

import limbsmith
from limbsmith.cli import main

SOURCE = "f_x86_64.S"


@pytest.fixture(scope="module")
def generated():
    description = {"name": "f", "modulus": "2^127 - 1", "layout": {"limbs": 3}}
    return limbsmith.generate(description, backends="adx,c64", targets="x86_64", ops="mul,sqr,inv")


@pytest.fixture
def out(generated, tmp_path):
    run("x86_64-linux-gnu-ld", "-v")
    generated.write(tmp_path)
    return tmp_path


def verify(*arguments):
    return CliRunner().invoke(main, ["verify", *map(str, arguments)])


def rows(*arguments):
    kernels = json.loads(verify(*arguments, "--json").stdout)["kernels"]
    return {(row["symbol"], row["file"]): row for row in kernels}


def edit(path, change):
    before = path.read_text()
    path.write_text(change(before))
    assert path.read_text() != before


def test_assembly_is_proved_and_c_is_only_listed(out):
    assert verify(out).exit_code == 0
    statuses = {key: row["status"] for key, row in rows(out).items()}
    for symbol in ("f_mul_adx", "f_inv_adx", "f_mul_batch_adx"):
        assert statuses[symbol, SOURCE] == statuses[symbol, "f_x86_64.asm"] == "proved"
    assert {x for (_, file), x in statuses.items() if file.endswith(".c")} == {"tested only"}


@pytest.mark.parametrize("file", [SOURCE, "f_x86_64.asm"])
def test_each_twin_is_read_as_it_stands(out, file):
    edit(out / file, lambda text: text.replace("adc ", "add ", 1))
    result, found = verify(out), rows(out)
    assert result.exit_code == 1 and f"FAILED f_mul_adx in {out / file}" in result.stdout
    assert [key for key, row in found.items() if row["status"] == "failed"] == [("f_mul_adx", file)]
    assert set(found["f_mul_adx", file]["input"]) == {"a", "b"}


def test_comments_and_independent_instructions_may_change(out):
    def change(text):
        text = re.sub(r"(?m)^    /\*.*\*/$", "    /* edited */", text)
        # A load or a multiply that shares no register with the add before it can go first.
        pairs = r"(?m)^( +(?:add|adc) .*\n)( +(?:mulx|mov) +\d*\(.*\n)"

        def swap(match):
            first, second = (set(re.findall(r"%\w+", line)) for line in match.groups())
            return match[0] if first & (second | {"%rdx"}) else match[2] + match[1]

        assert re.sub(pairs, swap, text) != text
        return re.sub(pairs, swap, text)

    edit(out / SOURCE, change)
    assert verify(out).exit_code == 0


@pytest.mark.parametrize(
    ("old", "new", "subject"),
    [
        ('"modulus": "0x7fffffff', '"modulus": "0x7ffffffe', "result steps"),
        ('["bmi2", "adx"]', "[]", "features steps"),
        ('"op": "sqr"', '"op": "neg"', "result steps"),
        ('"op": "sqr"', '"op": "cube"', "readable steps"),
        ('"symbol": "f_sqr_adx"', '"symbol": "f_cube_adx"', "readable covered"),
    ],
)
def test_the_manifest_is_the_contract(out, old, new, subject):
    """The steps of a procedure are unproved if a kernel that it calls is."""
    edit(out / "f.json", lambda text: text.replace(old, new))
    assert verify(out).exit_code == 1
    assert {row["property"] for row in rows(out).values()} - {""} == set(subject.split())


def test_a_file_that_cannot_be_assembled_is_unproved(out):
    edit(out / SOURCE, lambda text: text + "nonsense\n")
    assert verify(out).exit_code == 1
    assert "nonsense" in rows(out)["f_mul_adx", SOURCE]["cause"]
    (out / SOURCE).unlink()
    assert rows(out)["f_mul_adx", SOURCE]["status"] == "unproved"


def test_a_terminal_gets_a_progress_bar_and_a_pipe_does_not(out):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "limbsmith", "verify", "--json", out]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=theirs, check=True)
    os.close(theirs)
    shown = os.read(ours, 1 << 16).decode()
    os.close(ours)
    report = json.loads(done.stdout)
    count = len({row["symbol"] for row in report["kernels"] if row["status"] == "proved"})
    assert re.search(rf"\[#+-+\] +1/{count}.*\[#+\] +{count}/{count}", shown, re.DOTALL)
    assert report["ok"]
    assert verify(out).stderr == ""


def test_a_missing_tool_is_named(out, monkeypatch):
    which = shutil.which
    monkeypatch.setattr(shutil, "which", lambda name: None if name == "nasm" else which(name))
    result = verify(out, "--jobs", 1)
    assert result.exit_code == 1 and "apt install nasm" in result.stdout


def test_compiled_c_is_checked_as_an_object(out):
    run("x86_64-linux-gnu-gcc", "-O2", "-fno-stack-protector", "-c", "f_c64.c", cwd=out)
    found = rows("--object", out / "f_c64.o", "--manifest", out / "f.json")
    assert found["f_mul_c64", "f_c64.o"]["status"] == "proved"
    assert not any(symbol.endswith("adx") for symbol, _ in found)


def test_bad_input_gets_status_2(out):
    (out / "empty").mkdir()
    manifest = "--manifest", out / "f.json"
    for arguments, cause in [
        ([], "not clear"),
        ([out, *manifest], "not clear"),
        ([out / "absent"], "no such directory"),
        ([out / "empty"], "no manifest"),
        ([out, "--target", "mips"], "mips"),
        (["--object", out / "f.h", *manifest], "not an ELF object"),
        (["--object", out / "absent.o", *manifest], "No such file"),
    ]:
        result = verify(*arguments)
        assert result.exit_code == 2 and cause in result.stderr, arguments
    for old, new in [('"max":["0x', '"max":["0xffffff'), ('"args"', '"x"'), ("}\n", "")]:
        text = (out / "f.json").read_text()
        (out / "f.json").write_text(text.replace(old, new))
        result = verify(out)
        assert result.exit_code == 2 and "f.json" in result.stderr
        (out / "f.json").write_text(text)


def test_it_imports_nothing_of_the_generator_but_its_error_type():
    package = Path(limbsmith.__file__).with_name("verification")
    outside = set()
    for path in package.rglob("*.py"):
        depth = len(path.relative_to(package).parts)
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.level > depth:
                outside.add(node.module)
            elif isinstance(node, ast.Import | ast.ImportFrom):
                assert "limbsmith" not in ast.unparse(node)
    assert outside == {"errors"}


def test_the_timeout_covers_all_of_a_kernels_proof(tmp_path):
    """It counts CPU time, so a busy machine makes no difference."""
    steps = "\n".join(["r = a", *["r = r * r + a"] * 150])
    formulas = {"g": {"inputs": ["a"], "outputs": ["r"], "steps": steps}}
    description = {"name": "f", "modulus": "2^255 - 19", "ops": ["formula:g"], "formulas": formulas}
    limbsmith.generate(description, backends="a64").write(tmp_path)
    for _ in ("replaying", "searching"):
        verdicts = limbsmith.verify(tmp_path, jobs=1, timeout=0.05).verdicts
        (verdict,) = (x for x in verdicts if x.symbol == "f_g_a64")
        assert "within 0.05 seconds" in verdict.cause
        assert verdict.seconds < 1.05
        (tmp_path / "f.certificates").unlink(missing_ok=True)


def test_a_proof_that_runs_out_of_time_is_unproved(tmp_path):
    description = {"name": "f", "bits": 2048}
    limbsmith.generate(description, backends="adx,c64", ops="mul").write(tmp_path)
    result = CliRunner().invoke(main, ["verify", str(tmp_path), "--timeout", "0.001"])
    assert result.exit_code == 1
    assert "no proof was found within 0.001 seconds" in result.output
    assert CliRunner().invoke(main, ["verify", str(tmp_path), "--timeout", "nan"]).exit_code == 2
