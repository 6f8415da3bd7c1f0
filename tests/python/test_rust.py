"""`--emit cargo`: the crate builds with no C compiler, and runs the code that was proved."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from languages import (
    LONG,
    ROOT,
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
from toolchain import missing, run

import limbsmith

TOOLS = ROOT / "build/rust/bin"
ARM = "aarch64-unknown-linux-gnu"
RUNNING = {"x86_64": "x86_64-unknown-linux-gnu", "aarch64": ARM}
OTHER_SYSTEMS = "x86_64-apple-darwin", "aarch64-apple-darwin", "x86_64-pc-windows-msvc"
pytestmark = pytest.mark.needs("aarch64-linux-gnu-gcc", "x86_64-linux-gnu-gcc", "qemu-aarch64")


def environment(**more):
    if not (TOOLS / "cargo").exists():
        missing("scripts/fetch_rust.sh's Rust")
    linking = {f"CARGO_TARGET_{ARM.upper().replace('-', '_')}_LINKER": "aarch64-linux-gnu-gcc"}
    strict = dict.fromkeys(("RUSTFLAGS", "RUSTDOCFLAGS"), "-D warnings")
    own = {"PATH": f"{TOOLS}:{os.environ['PATH']}", "CC": "false", "CARGO_INCREMENTAL": "0"}
    return os.environ | linking | strict | own | more


def cargo(folder, command, *options, **more):
    return run(TOOLS / "cargo", command, "-q", *options, cwd=folder, env=environment(**more))


def built(folder, target, *options):
    """The programs, each with how to start it."""
    listed = cargo(folder, "build", "--message-format=json", "--target", RUNNING[target], *options)
    paths = filter(None, (json.loads(line).get("executable") for line in listed.splitlines()))
    emulator = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"] * (target == "aarch64")
    return {Path(x).name.split("-")[0]: [*emulator, Path(x)] for x in paths}


@pytest.fixture(scope="module")
def crate(tmp_path_factory):
    write_project(folder := tmp_path_factory.mktemp("crate"), "cargo")
    (folder / "examples").mkdir()
    for program in USERS.glob("*.rs"):
        shutil.copy(program, folder / "examples")
    return folder


@pytest.mark.parametrize(
    ("target", "options", "backends"),
    [
        ("x86_64", "--features subtle,zeroize", "adx x64"),
        ("x86_64", "--features portable", "c64"),
        ("aarch64", "", "a64"),
        pytest.param(
            "x86_64", "--release --config profile.release.lto=true", "adx x64", marks=long
        ),
        pytest.param("aarch64", "--release --features portable", "c64", marks=long),
    ],
)
def test_a_program_gets_the_right_answers_from_the_proved_code(crate, target, options, backends):
    programs = built(crate, target, "--tests", "--examples", *options.split())
    *answers, backend = sorted(run(*programs["user"]).splitlines())
    assert answers == expected() and backend[2:] in backends.split()
    assert "7 passed" in run(*programs["f"])
    assert run(*programs["wiped"]) == "0"
    shared, differing = compare_with_proved(programs["f"][-1], crate, target)
    assert not differing
    assert (f"toy_scalarmult_{backends.split()[-1]}" in shared) == ("portable" not in options)


@long
@pytest.mark.parametrize("target", RUNNING)
@pytest.mark.parametrize("level", ["3", '"s"'])
def test_no_branch_of_the_optimised_portable_code_depends_on_a_secret(crate, target, level):
    options = "--release", f"--config=profile.release.opt-level={level}", "--features=portable"
    *emulator, program = built(crate, target, "--example=secrets", *options)["secrets"]
    emulator = emulator or ["qemu-x86_64"]
    assert not where_they_part(traced_rounds(emulator, program))
    assert where_they_part(traced_rounds(emulator, program, "leak"))


def test_a_core_whose_multiplies_vary_gets_other_code(crate):
    qemu, *rest = built(crate, "aarch64", "--tests", "--examples")["user"]
    *answers, backend = sorted(run(qemu, "-cpu", "cortex-a53", *rest).splitlines())
    assert answers == expected() and backend == "~ a64_neon"


@pytest.mark.parametrize("target", OTHER_SYSTEMS)
def test_rustc_builds_it_alone_for_other_systems(crate, target, tmp_path):
    options = ["--edition=2021", "--crate-type=lib", "--crate-name=f", "-Dwarnings", "--emit=obj"]
    output = tmp_path / "f.o"
    run(
        TOOLS / "rustc",
        *options,
        "--target",
        target,
        "lib.rs",
        "-o",
        output,
        cwd=crate,
        env=environment(),
    )
    undefined = run("llvm-nm", "-u", "-j", output).split()
    assert re.search(r"\b_toy_scalarmult_[ax]64_", run("llvm-nm", "--defined-only", output))
    assert not [name for name in undefined if re.search(r"_[0-9a-f]{12}$", name)]


def test_clippy_and_rustdoc_are_clean(crate):
    for options in (["--features=subtle,zeroize"], *[["--all-features"], ["--target", ARM]] * LONG):
        cargo(crate, "clippy", "--lib", "--tests", *options)
    cargo(crate, "doc", "--no-deps")
    assert "Not constant time" in (crate / "target/doc/f/index.html").read_text()


def test_a_wrong_instruction_fails_the_known_answers_and_the_comparison(tmp_path):
    options = {"backends": "x64,c64", "ops": "mul", "emit": "cargo", "selftest": True}
    limbsmith.generate("p1305", **options).write(tmp_path)
    path = tmp_path / "rust/p1305/x86_64.s"
    path.write_text(re.sub(r"(?m)^adc ", "add ", path.read_text()))
    (program,) = built(tmp_path, "x86_64", "--tests")["p1305"]
    failure = subprocess.run(program, capture_output=True, text=True, check=False)
    assert "p1305_mul_x64 gave a wrong answer" in failure.stdout
    assert [*compare_with_proved(program, tmp_path, "x86_64")[1]] == ["p1305_mul_x64"]


def test_two_versions_of_a_crate_share_no_symbol():
    texts = (
        limbsmith.generate(
            "p1305", limbs=limbs, word=64, backends="x64,c64", ops="mul", emit="cargo"
        ).files
        for limbs in (3, 5)
    )
    first, second = (
        {*re.findall(r"limbsmith_begin (_\w+)", x["rust/p1305/x86_64.s"])} for x in texts
    )
    assert first and first.isdisjoint(second)


@pytest.mark.parametrize("name", ["BYTES", "backend", "Elem"])
def test_a_formula_whose_name_is_taken_is_refused(name, tmp_path):
    formula = f'[formulas.{name}]\ninputs = "a"\noutputs = "r"\nsteps = "r = a * a"'
    (tmp_path / "f.toml").write_text(f'modulus = "2^61 - 1"\nops = "{name}"\n{formula}')
    options = "--emit", "cargo", "--backend", "c64", "--out", tmp_path / "out"
    result = generate(tmp_path / "f.toml", *options)
    assert result.exit_code == 2 and name in result.output and not (tmp_path / "out").exists()


@long
@pytest.mark.parametrize(
    "target",
    [
        "aarch64-pc-windows-msvc",
        "thumbv6m-none-eabi",
        "riscv32imc-unknown-none-elf",
    ],
)
def test_it_builds_for_targets_that_have_no_library_here(target, tmp_path):
    limbsmith.generate("x25519", emit="cargo").write(tmp_path)
    cargo(tmp_path, "build", "-Zbuild-std=core", "--target", target, RUSTC_BOOTSTRAP="1")


@long
def test_the_known_answers_run_on_32_bit_arm(tmp_path):
    limbsmith.generate("x25519", emit="cargo", selftest=True, targets="armv7").write(tmp_path)
    target = "armv7-unknown-linux-gnueabihf"
    own = f"CARGO_TARGET_{target.upper().replace('-', '_')}"
    tools = {f"{own}_LINKER": "arm-linux-gnueabihf-gcc", "RUSTC_BOOTSTRAP": "1"}
    tools[f"{own}_RUNNER"] = "qemu-arm -L /usr/arm-linux-gnueabihf"
    assert "1 passed" in cargo(
        tmp_path, "test", "--lib", "-Zbuild-std", "--target", target, **tools
    )


@pytest.mark.parametrize("name", ["type", "std", "self"])
def test_a_field_may_have_a_name_that_rust_keeps(name, tmp_path):
    options = {"backends": "c64", "ops": "add", "emit": "cargo", "selftest": True}
    limbsmith.generate("p1305", name=name, **options).write(tmp_path)
    cargo(tmp_path, "check", "--tests")


@long
@pytest.mark.parametrize("source", SOURCES)
def test_any_description(source, tmp_path):
    any_description("cargo", source).write(tmp_path)
    cargo(tmp_path, "clippy", "--features=subtle,zeroize")
    for target in RUNNING:
        (command,) = built(tmp_path, target, "--tests").values()
        assert "1 passed" in run(*command)
        assert not compare_with_proved(command[-1], tmp_path, target)[1]
    shutil.rmtree(tmp_path / "target")
