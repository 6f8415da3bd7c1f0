"""`--emit go`: the module needs no cgo, keeps Go's rules, and runs the code that was proved."""

import os
import re
import shutil
import subprocess
from itertools import pairwise

import pytest
from languages import (
    LONG,
    SOURCES,
    USERS,
    any_description,
    compare_with_proved,
    expected,
    generate,
    traced_rounds,
    where_they_part,
    write_project,
)
from searching import long
from toolchain import run

import limbsmith

ARCHES = {"x86_64": "amd64", "aarch64": "arm64"}
pytestmark = pytest.mark.needs(
    "go", "aarch64-linux-gnu-gcc", "x86_64-linux-gnu-gcc", "qemu-aarch64"
)


def go(folder, *arguments, arch="amd64", **more):
    settings = {"GOARCH": arch, "CGO_ENABLED": "0", "GOFLAGS": "-buildvcs=false"} | more
    return run("go", *arguments, cwd=folder / "go", env=os.environ | settings)


def known_answers(folder, *options, arch="amd64"):
    emulator = ["-exec", "qemu-aarch64"] * (arch == "arm64")
    return go(folder, "test", "-v", "-vet=off", *emulator, *options, "./...", arch=arch)


def left_out(notes):
    return {*re.findall(r"(\w+) in Go", " ".join(notes))}


@pytest.fixture(scope="module")
def module(tmp_path_factory):
    notes = write_project(folder := tmp_path_factory.mktemp("module"), "go")
    for program in USERS.glob("*.go"):
        (folder / "go" / program.stem).mkdir()
        shutil.copy(program, folder / "go" / program.stem)
    return folder, notes


@pytest.mark.parametrize(
    ("target", "tags", "backends"),
    [("x86_64", "", "adx x64"), ("x86_64", "purego", "c64"), ("aarch64", "", "a64")],
)
def test_a_program_gets_the_right_answers_from_the_proved_code(module, target, tags, backends):
    folder, arch, user = module[0], ARCHES[target], module[0] / "user"
    go(folder, "build", f"-tags={tags}", "-o", user, "./user", arch=arch)
    command = [*["qemu-aarch64"] * (arch == "arm64"), user]
    for arguments in ([], ["with signals"]):
        *answers, backend = sorted(run(*command, *arguments).splitlines())
        assert answers == expected() and backend[2:] in backends.split()
    shared, differing = compare_with_proved(user, folder, target)
    assert not differing
    assert (f"toy_scalarmult_{backends.split()[-1]}" in shared) == (not tags)
    if arch == "arm64":
        *answers, backend = sorted(run(command[0], "-cpu", "cortex-a53", user).splitlines())
        assert answers == expected() and backend == "~ c64"


@pytest.mark.parametrize(("arch", "backend"), [("amd64", "x64"), ("arm64", "a64")])
def test_the_known_answers_run_on_the_assembly_and_on_the_fallback(module, arch, backend):
    passed = re.findall(r"--- PASS: TestKnownAnswers_(\w+)", known_answers(module[0], arch=arch))
    assert {f"{x}_{y}" for x in ("f", "toy", "toy_scalar") for y in (backend, "c64")} <= {*passed}


def without_the_runtime(blocks):
    """A function that is preempted, or whose stack grows, leaves by a stub and starts again."""
    kept, entries, is_away = [], {}, False
    for block, (_, following) in pairwise(blocks):
        if not block[1].startswith("limbsmith.local/"):
            continue
        entry = entries.setdefault(block[1], block)
        kept += [block] * (not is_away)
        is_away = following.startswith("runtime.morestack")
        while is_away and kept.pop() != entry:
            pass
    return kept


@pytest.mark.parametrize(
    ("arch", "emulator"),
    [
        ("amd64", "qemu-x86_64"),
        pytest.param("arm64", "qemu-aarch64", marks=long),
        pytest.param("386", "qemu-i386", marks=long),
        pytest.param("arm", "qemu-arm", marks=long),
        pytest.param("riscv64", "qemu-riscv64", marks=long),
    ],
)
def test_no_branch_of_the_portable_code_depends_on_a_secret(module, arch, emulator):
    go(module[0], "build", "-tags=purego", "-o", program := module[0] / "s", "./secrets", arch=arch)
    for arguments in ([], ["leak"]):
        rounds = map(without_the_runtime, traced_rounds([emulator], program, *arguments))
        assert bool(where := where_they_part(rounds)) == bool(arguments), where


def test_vet_and_gofmt_are_clean(module):
    folder, _ = module
    assert not run("gofmt", "-d", folder / "go")
    for arch in ("amd64", "arm64", *["386"] * LONG):
        go(folder, "vet", "./...", arch=arch)


@long
@pytest.mark.parametrize("tags", ["", "purego"])
def test_it_is_right_under_the_race_detector(module, tags):
    printed = go(module[0], "run", "-race", f"-tags={tags}", "./user", "signals", CGO_ENABLED="1")
    assert sorted(printed.splitlines())[:-1] == expected()


@long
@pytest.mark.parametrize(
    "system", ["darwin/arm64", "darwin/amd64", "windows/amd64", "linux/arm", "js/wasm"]
)
def test_it_builds_for_other_systems(module, system):
    name, arch = system.split("/")
    go(module[0], "build", "-o", module[0] / "other", "./user", arch=arch, GOOS=name)


def test_a_back_end_that_go_cannot_assemble_is_left_out_with_a_note(module):
    folder, notes = module
    assert left_out(notes) == {"a64_neon", "asimd"}
    assert "a64_neon" not in (folder / "go/kernels_arm64.s").read_text()


def test_go_calls_the_field_where_c_fuses_a_point_formula():
    files = limbsmith.generate("x25519", backends="c64", ops="scalarmult", emit="go").files
    assert "x25519_curve_ladder_c64" in files["x25519_c64.c"]
    assert "x25519_curve_ladder_c64" not in files["go/portable_c64.go"]


def test_the_code_that_is_proved_leaves_gos_registers_alone(tmp_path):
    options = {"backends": "a64,c64", "ops": "mul,inv"}
    assert re.search(r"\bx28\b", limbsmith.generate("p521", **options).files["p521_aarch64.S"])
    made = limbsmith.generate("p521", emit="go", **options)
    assert not re.search(
        r"\b[xwR](18|27|28)\b", made.files["p521_aarch64.S"] + made.files["go/kernels_arm64.s"]
    )
    made.write(tmp_path)
    assert limbsmith.verify(tmp_path, jobs=1).ok


def test_a_wrong_instruction_fails_the_known_answers_and_the_comparison(tmp_path):
    limbsmith.generate("p1305", backends="x64,c64", ops="mul", emit="go", selftest=True).write(
        tmp_path
    )
    path = tmp_path / "go/kernels_amd64.s"
    path.write_text(path.read_text().replace("ADCQ", "ADDQ"))
    go(tmp_path, "test", "-c", "-o", program := tmp_path / "tests")
    failure = subprocess.run(program, capture_output=True, text=True, check=False)
    assert "p1305_mul_x64 gave a wrong answer" in failure.stdout
    assert [*compare_with_proved(program, tmp_path, "x86_64")[1]] == ["p1305_mul_x64"]


def test_a_file_of_an_earlier_run_is_not_left_for_go_to_build(tmp_path):
    options = "p1305", "--ops", "add", "--emit", "go", "--out", tmp_path
    assert generate(*options, "--backend", "a64,c64").exit_code == 0
    (tmp_path / "go/mine.go").write_text("package p1305\n")
    with (tmp_path / "go/cpu_arm64.go").open("a") as edited:
        edited.write("// mine\n")
    assert generate(*options, "--backend", "c64").exit_code == 0
    assert [x.name for x in tmp_path.glob("go/*arm64*")] == ["cpu_arm64.go.orig"]
    assert (tmp_path / "go/mine.go").exists()
    assert generate(*options, "--backend", "c64", "--check").exit_code == 0


@pytest.mark.parametrize("kind", ["file", "link"])
def test_nothing_is_written_through_what_has_the_folders_name(tmp_path, kind):
    (out := tmp_path / "out").mkdir()
    (out / "go").symlink_to(tmp_path) if kind == "link" else (out / "go").touch()
    result = generate("p1305", "--ops", "add", "--backend", "c64", "--emit", "go", "--out", out)
    assert result.exit_code == 2 and "in the place of a folder" in result.output
    assert [*tmp_path.iterdir(), *out.iterdir()] == [out, out / "go"]


@long
@pytest.mark.parametrize("source", SOURCES)
def test_any_description(source, tmp_path):
    (made := any_description("go", source)).write(tmp_path)
    assert left_out(made.notes) <= {"a64_neon", "a64_neonx2", "asimd"}
    assert not run("gofmt", "-d", tmp_path / "go")
    assert "--- PASS" in known_answers(tmp_path, arch="386")
    for target, arch in ARCHES.items():
        go(tmp_path, "vet", arch=arch)
        go(tmp_path, "test", "-c", "-o", program := tmp_path / "tests", arch=arch)
        assert "--- PASS" in run(*["qemu-aarch64"] * (arch == "arm64"), program, "-test.v")
        assert not compare_with_proved(program, tmp_path, target)[1]
