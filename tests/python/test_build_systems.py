"""`--emit` and `--selftest`: each build system builds the output, and runs it."""

import os
import re
import shutil
import subprocess

import pytest
from click.testing import CliRunner
from portable import needs_cross_tools
from toolchain import STRICT, run, sources

import limbsmith
from limbsmith.cli import main

OPS = "mul,sqr,inv,cswap,is_zero,from_bytes,to_bytes"
USER = """
#include <stdio.h>
#include "f.h"
#include "g.h"
int main(void)
{
    uint8_t bytes[F_BYTES] = {3};
    f_elem x;
    f_from_bytes(&x, bytes);
    f_sqr(&x, &x);
    f_to_bytes(bytes, &x);
    return printf("%d %d", bytes[0], *g_backend() != 0) < 0;
}
"""
CLANG_TOOLCHAIN = """
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER clang)
set(CMAKE_C_COMPILER_TARGET aarch64-linux-gnu)
set(CMAKE_EXE_LINKER_FLAGS_INIT -static)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64)
"""
RUST_USER = """
fn main() {
    let (mut x, mut y, mut bytes) = (f::f::Elem::default(), f::f::Elem::default(), [0; 8]);
    bytes[0] = 3;
    f::f::from_bytes(&mut x, &bytes);
    f::f::r#move(&mut y, &x);
    f::f::to_bytes(&mut bytes, &y);
    print!("{}", bytes[0]);
}
"""


def generate(*arguments):
    return CliRunner().invoke(main, ["generate", *map(str, arguments)])


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("generated")
    formula = '[formulas.move]\ninputs = "in"\noutputs = "r"\nsteps = "r = 2 * in + 1"'
    (folder / "f.toml").write_text(f'modulus = "2^61 - 1"\nops = "{OPS},move"\n{formula}')
    (folder / "g.toml").write_text('polynomial = "x^63 + x + 1"\nops = "mul"')
    options = ["--selftest", "--emit", "cmake,meson,cargo", "--out", folder / "out"]
    assert generate(folder / "f.toml", folder / "g.toml", *options).exit_code == 0
    assert generate(folder / "f.toml", folder / "g.toml", *options, "--check").exit_code == 0
    return folder / "out"


@pytest.fixture
def project(generated, tmp_path):
    shutil.copytree(generated, tmp_path / "fields")
    (tmp_path / "user.c").write_text(USER)
    return tmp_path


def cmake(project, *options):
    (project / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.13)\nproject(user C)\nenable_testing()\n"
        "add_subdirectory(fields)\nadd_executable(user user.c)\ntarget_link_libraries(user f g)\n"
    )
    flags = f"-DCMAKE_C_FLAGS={' '.join(STRICT)}"
    run("cmake", "-S", project, "-B", project / "build", flags, *options)
    run("cmake", "--build", project / "build")
    assert "0 tests failed out of 2" in run("ctest", cwd=project / "build")
    return project / "build/user"


@pytest.mark.parametrize("unity", ["OFF", "ON"])
def test_cmake(project, unity):
    assert run(cmake(project, f"-DCMAKE_UNITY_BUILD={unity}")) == "9 1"
    assert bool([*project.glob("build/fields/**/unity_0_c.c")]) == (unity == "ON")


@needs_cross_tools
def test_cmake_assembles_for_the_target_of_a_clang_toolchain_file(project):
    (project / "cross.cmake").write_text(CLANG_TOOLCHAIN)
    program = cmake(project, f"-DCMAKE_TOOLCHAIN_FILE={project / 'cross.cmake'}")
    assert run("qemu-aarch64", program) == "9 1"
    assert "f_sqr_a64" in run("llvm-nm", "-j", program).split()


@pytest.mark.parametrize("unity", ["off", "on"])
def test_meson(project, unity):
    (project / "meson.build").write_text(
        "project('user', 'c')\nsubdir('fields')\n"
        "executable('user', 'user.c', dependencies: [f_dep, g_dep])\n"
    )
    run("meson", "setup", f"--unity={unity}", "build", cwd=project)
    run("ninja", "-C", project / "build")
    assert run(project / "build/user") == "9 1"
    assert re.search(r"Ok: +2", run("meson", "test", "-C", project / "build"))


def test_a_program_for_the_released_crate_still_runs(project):
    crate = project / "fields"
    (crate / "examples").mkdir()
    (crate / "examples/user.rs").write_text(RUST_USER)
    environment = os.environ | {"RUSTFLAGS": "-D warnings"}
    assert run("cargo", "run", "--quiet", "--example", "user", cwd=crate, env=environment) == "7"


def test_a_users_own_build_file_is_never_replaced(tmp_path):
    (tmp_path / "Cargo.toml").write_text("[package]")
    result = generate(
        "p1305", "--ops", "add", "--target", "c", "--emit", "cargo", "--out", tmp_path
    )
    assert result.exit_code == 2 and "is not Limbsmith's to replace" in result.output
    assert [path.read_text() for path in tmp_path.iterdir()] == ["[package]"]
    assert "Did you mean 'cmake'" in generate("p1305", "--emit", "cmak").output


@pytest.mark.parametrize(
    "description",
    [
        {"modulus": "2^61 - 1", "ops": OPS},
        {"modulus": "0xd1e6a3b97c5f20481", "ops": "mul,inv,to_bytes"},
        {"polynomial": "x^65 + x^18 + 1", "ops": OPS},
        {"bits": 128},
        {
            "modulus": "2^61 - 1",
            "host": {
                "limbs": [21, 20, 20],
                "signed": True,
                "inputs": "2^w",
                "outputs": "2^w",
                "dispatch": True,
                "functions": {"f_mul": {"op": "mul", "arguments": "b, a[2], r, a[0], a[1]"}},
            },
        },
    ],
    ids=["folded", "montgomery", "binary", "integer", "host"],
)
def test_the_selftest_passes_and_names_a_broken_kernel(tmp_path, description):
    limbsmith.generate({"name": "f", **description}, selftest=True).write(tmp_path)
    run("cc", "-std=c99", *STRICT, "-c", *sources(tmp_path), cwd=tmp_path)
    run("cc", *tmp_path.glob("*.o"), "-o", "selftest", cwd=tmp_path)
    assert run(tmp_path / "selftest") == "f: passed\n"

    source = tmp_path / "f_c32.c"
    head, body = source.read_text().split("\nvoid f_mul_c32(")
    source.write_text(f"{head}\nvoid f_mul_c32(" + body.replace("\n}", "\n r[0] ^= 1;\n}", 1))
    run("cc", "-c", source, cwd=tmp_path)
    run("cc", *tmp_path.glob("*.o"), "-o", "selftest", cwd=tmp_path)
    result = subprocess.run([tmp_path / "selftest"], capture_output=True, text=True, check=False)
    assert result.returncode == 1 and "f_mul_c32 gave a wrong answer" in result.stderr


def test_the_selftest_counts_a_binary_formulas_constants_modulo_2(tmp_path):
    formula = {"inputs": "a", "outputs": "r, s", "steps": "r = a + 7; s = 6 - 3 * a"}
    table = {"name": "f", "polynomial": "x^17 + x^3 + 1", "ops": "g", "formulas": {"g": formula}}
    limbsmith.generate(table, backends="c32", selftest=True).write(tmp_path)
    run("cc", *sources(tmp_path), "-o", "selftest", cwd=tmp_path)
    assert run(tmp_path / "selftest") == "f: passed\n"


def test_the_selftest_covers_a_curve(tmp_path):
    limbsmith.generate("x25519", backends="c64", selftest=True).write(tmp_path)
    run("cc", "-std=c99", *STRICT, "-O0", *sources(tmp_path), "-o", "selftest", cwd=tmp_path)
    assert run(tmp_path / "selftest") == "x25519: passed\n"

    source = tmp_path / "x25519_selftest.c"
    source.write_text(re.sub(r"(?=0xcdu, 0x7u, 0x2cu)", "8 ^ ", source.read_text()))
    run("cc", *sources(tmp_path), "-o", "selftest", cwd=tmp_path)
    result = subprocess.run([tmp_path / "selftest"], capture_output=True, text=True, check=False)
    assert "x25519_scalarmult_c64 gave a wrong answer" in result.stderr
    assert "x25519_scalarmult_base_c64 gave a wrong answer" in result.stderr
