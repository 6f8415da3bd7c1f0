"""Status 0 means that no function and no file was passed over."""

import json
import os
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from running import CROSS
from toolchain import run

import limbsmith
from limbsmith.cli import main

FIELD = {"name": "f", "modulus": "2^127 - 1", "layout": {"limbs": 3}}
GNU, NASM = "f_x86_64.S", "f_x86_64.asm"
EXTRA = ".text\n.globl extra\nextra: ret\n"
pytestmark = pytest.mark.needs("x86_64-linux-gnu-ld", "nasm")


@pytest.fixture(scope="module")
def generated():
    return limbsmith.generate(FIELD, backends="x64,c64", targets="x86_64", ops="mul,add")


@pytest.fixture
def out(generated, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    generated.write("out")
    return Path("out")


def verify(*arguments):
    return CliRunner().invoke(main, ["verify", "--jobs", "1", *map(str, arguments)])


def problems(*arguments):
    """The path, symbol and property of each."""
    result = verify(*arguments, "--json")
    rows = json.loads(result.stdout)["kernels"]
    found = {(x["path"], x["symbol"], x["property"]) for x in rows if x["property"]}
    assert result.exit_code == bool(found)
    return found


def replace(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def keep_kernels(manifest, op, into=None):
    data = json.loads(manifest.read_text())
    for key in ("kernels", "procedures"):
        data[key] = [each for each in data[key] if each["symbol"].startswith(f"f_{op}_")]
    (into or manifest).write_text(json.dumps(data))


def test_a_function_that_an_older_manifest_lacks_is_named(out):
    keep_kernels(out / "f.json", "mul")
    symbols = "f_add_batch_x64", "f_add_x64"
    assert problems(out) == {(f"out/{x}", y, "covered") for x in (GNU, NASM) for y in symbols}
    text = verify(out).stdout
    assert f"UNPROVED {symbols[0]} in out/{GNU}" in text and f"goes for {symbols[1]}." in text


def test_two_manifests_may_cover_one_file(out):
    keep_kernels(out / "f.json", "add", into=out / "g.json")
    shutil.copy(out / "f.certificates", out / "g.certificates")
    keep_kernels(out / "f.json", "mul")
    assert not problems(out)


def test_a_contract_for_c_covers_no_assembly(out):
    replace(out / "f.json", f'"file": "{GNU}"', '"file": "f_c64.c"')
    assert (f"out/{GNU}", "f_mul_x64", "covered") in problems(out)


@pytest.mark.parametrize(
    ("file", "lines", "symbol"),
    [
        (GNU, ".weak extra\nextra: ret", "extra"),
        (GNU, ".globl extra\n.set extra, LIMBSMITH_SYMBOL(f_mul_x64)", "extra"),
        (GNU, ".data\n.globl extra\nextra: ret", "extra"),
        (GNU, "#ifdef __APPLE__\n.private_extern _extra\n_extra: ret\n#endif", "extra"),
        (GNU, "#ifdef DEBUG\n.globl extra\nextra: ret\n#endif", "extra"),
        (GNU, '1: ret\n.section .init_array, "aw"\n.quad 1b', ".init_array"),
        (NASM, "%if LIMBSMITH_WIN64\nglobal extra\nextra: ret\n%endif", "extra"),
    ],
)
def test_any_way_into_the_code_needs_a_contract(out, file, lines, symbol):
    last = f"{'#' if file == GNU else '%'}undef LIMBSMITH_"
    replace(out / file, last, f"{lines}\n{last}")
    assert problems(out) == {(f"out/{file}", symbol, "covered")}


@pytest.mark.parametrize(
    ("name", "text", "symbol"),
    [
        ("mine.S", EXTRA, "extra"),
        ("mine.s", EXTRA, "extra"),
        ("mine.asm", "global extra\nextra: ret\n", "extra"),
        ("mine.S", f"#ifdef __aarch64__\n{EXTRA}umulh x0, x0, x0\n#endif\n", "extra"),
        ("mine.S", "nonsense\n", ""),
        ("mine.S", "// Nothing.\n", None),
    ],
)
def test_a_file_that_no_manifest_lists_is_read(out, name, text, symbol):
    run("aarch64-linux-gnu-gcc", "--version")
    (out / name).write_text(text)
    expected = {(f"out/{name}", symbol, "covered" if symbol else "readable")}
    assert problems(out) == (set() if symbol is None else expected)


def test_a_copy_under_another_name_is_reported(out):
    shutil.copy(out / GNU, out / "f_x86_64 (1).S")
    assert problems(out) == {
        ("out/f_x86_64 (1).S", f"f_{op}_x64", "covered")
        for op in ("mul", "add", "mul_batch", "add_batch")
    }


def test_a_pipe_is_not_waited_for(out):
    for name in ("pipe.S", "pipe.json"):
        os.mkfifo(out / name)
    assert problems(out) == {("out/pipe.S", "", "readable")}


@pytest.mark.parametrize("name", [GNU, NASM, "f.h", "f.c", "f_c64.c"])
def test_a_missing_file_is_reported_even_if_another_output_has_it(out, name):
    shutil.copytree(out, "other")
    (out / name).unlink()
    assert {path for path, _, _ in problems(out, "other")} == {f"out/{name}"}


def test_the_files_may_lie_apart_from_their_manifest(out):
    Path("asm").mkdir()
    for name in (GNU, NASM):
        (out / name).rename(Path("asm", name))
    assert not problems(out, "asm")
    assert "the file is missing" in verify(out).stdout


@pytest.mark.parametrize("with_manifest", [False, True])
@pytest.mark.parametrize("order", [1, -1])
def test_every_copy_of_a_file_is_read(out, with_manifest, order):
    shutil.copytree(out, "copy", ignore=None if with_manifest else lambda *_: ["f.json"])
    replace(Path("copy", GNU), "adc ", "add ")
    assert problems(*["copy", out][::order]) == {
        (f"copy/{GNU}", "f_mul_x64", "result"),
        (f"copy/{GNU}", "f_mul_batch_x64", "steps"),
    }


def test_a_copy_or_another_output_in_a_subdirectory_is_read(out):
    (out / "old/er").mkdir(parents=True)
    shutil.copy(out / GNU, out / "old/er")
    limbsmith.generate(FIELD, name="g", backends="x64,c64", ops="mul").write(out / "g")
    (out / "old/mine.S").write_text(EXTRA)
    assert not problems(out)
    broken = {f"out/old/er/{GNU}", "out/g/g_x86_64.S"}
    for path in broken:
        replace(Path(path), "adc ", "add ")
    assert {path for path, _, _ in problems(out)} == broken


def test_two_outputs_of_one_name_keep_to_their_own_manifests(out):
    other = FIELD | {"modulus": "2^130 - 5"}
    limbsmith.generate(other, backends="x64,c64", targets="x86_64", ops="sqr").write("other")
    assert not problems(out, "other")


def test_a_directory_that_is_given_twice_counts_once(out):
    assert verify(out, out.absolute()).stdout == verify(out).stdout


def test_a_directory_with_nothing_to_verify_is_bad_input_among_others_too(out):
    Path("empty").mkdir()
    result = verify(out, "empty")
    assert result.exit_code == 2 and "empty" in result.stderr


def test_a_directory_that_the_first_release_wrote_is_proved():
    for compiler, _ in CROSS.values():
        run(compiler, "--version")
    report = limbsmith.verify(Path(__file__).with_name("released_output"), jobs=1)
    assert report.ok, report.text()
    assert len({each.file for each in report.verdicts if each.status == "proved"}) == 4


def test_output_for_c_alone_is_tested_only(tmp_path):
    limbsmith.generate(FIELD, targets="c", ops="mul").write(tmp_path)
    for options in ([], ["--target", "c"]):
        result = CliRunner().invoke(main, ["verify", str(tmp_path), *options])
        assert result.exit_code == 0 and result.stdout.endswith(" tested only\n")
    assert verify(tmp_path, "--target", "x86_64").exit_code == 2


def test_a_target_must_have_kernels_and_the_report_says_what_was_left_out(out):
    for targets in ("aarch64", "x86_64,aarch64"):
        result = verify(out, "--target", targets)
        assert result.exit_code == 2 and "no kernel is for aarch64" in result.stderr
    result = verify(out, "--target", "c")
    assert result.exit_code == 0 and "--target left out 2 files for x86_64" in result.stdout


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("#undef LIMBSMITH_", EXTRA + "#undef LIMBSMITH_", {("extra", "covered")}),
        ("LIMBSMITH_SYMBOL(f_add_x64)", "f_add_x64, 1", {("f_add_x64", "readable")}),
        ("endbr64", "endbr64; mov $elsewhere, %eax", {("f_mul_x64", "readable")}),
        ("endbr64", "endbr64; call elsewhere", {("f_mul_x64", "readable")}),
        (
            "#undef LIMBSMITH_",
            ".data\n.globl t\n.type t, %object\nt: .quad 0\n#undef LIMBSMITH_",
            set(),
        ),
    ],
)
def test_an_object_is_accounted_for_too(out, old, new, expected):
    replace(out / GNU, old, new)
    run("x86_64-linux-gnu-gcc", "-c", out / GNU, "-o", "f.o")
    found = problems("--object", "f.o", "--manifest", out / "f.json")
    callers = {(x.replace("_x64", "_batch_x64"), "steps") for x, y in expected if y == "readable"}
    assert found == {("f.o", *each) for each in expected | callers}
