"""The generated C in one translation unit, on odd compilers, and with its frames measured."""

import os
import re
import subprocess
from functools import cache
from pathlib import Path

import pytest
from click.testing import CliRunner
from portable import SMALL_CURVE, SMALL_XTR, needs_cross_tools, rejects
from toolchain import STRICT, run, sources

import limbsmith
from limbsmith.cli import main

pytestmark = needs_cross_tools

LONG = bool(os.environ.get("LIMBSMITH_LONG"))
_FUNCTIONS = {"ls_k1_mul": {"op": "mul"}, "ls_add": {"op": "add"}}
_HOST = {"limbs": 2, "inputs": "2^48", "outputs": "2^46", "functions": _FUNCTIONS}
SAMPLES = {
    "curve": SMALL_CURVE,
    "traces": SMALL_XTR,
    "prime": {"modulus": "2^61 - 1", "ops": "mul, inv, pow, sqrt"},
    "host": {"modulus": "2^89 - 1", "host": _HOST},
}


@cache
def generated(name):
    return limbsmith.generate(SAMPLES[name], name=name, targets="c", selftest=True)


@pytest.fixture
def samples(tmp_path):
    for name in SAMPLES:
        generated(name).write(tmp_path)
    return tmp_path


def test_fields_and_their_self_tests_share_a_translation_unit(samples):
    files = sorted(samples.glob("*.c"))
    calls = " + ".join(f"{name}_selftest()" for name in SAMPLES)
    includes = [f'#include "{path.name}"\n' for path in files]
    (samples / "backward.c").write_text("".join(reversed(includes)))
    run("clang", *STRICT, "-fsyntax-only", samples / "backward.c")
    (samples / "forward.c").write_text(f"{''.join(includes)}int main(void) {{ return {calls}; }}\n")
    run("gcc", *STRICT, "-DLIMBSMITH_NO_MAIN", samples / "forward.c", "-o", samples / "main")
    run(samples / "main")


def test_a_unity_build_by_cmake(tmp_path):
    (tmp_path / "f.toml").write_text('modulus = "2^61 - 1"\nops = "mul, inv"')
    (tmp_path / "g.toml").write_text('polynomial = "x^63 + x + 1"\nops = "mul, inv"')
    options = "--selftest", "--emit", "cmake", "--target", "x86_64", "--out", tmp_path / "out"
    arguments = "generate", tmp_path / "f.toml", tmp_path / "g.toml", *options
    assert CliRunner().invoke(main, [*map(str, arguments)]).exit_code == 0
    run("cmake", "-S", "out", "-B", "build", "-DCMAKE_UNITY_BUILD=ON", cwd=tmp_path)
    run("cmake", "--build", "build", cwd=tmp_path)
    assert list(tmp_path.glob("build/**/unity_*.c"))
    run("ctest", "--no-tests=error", cwd=tmp_path / "build")


def test_a_machine_whose_int_has_16_bits(samples, curve):
    files = [x for x in samples.glob("*.c") if "selftest" not in x.name]
    flags = "--target=avr", "-mmcu=atmega2560", "-Wno-avr-rtlib-linking-quirks", "-ffreestanding"
    run("clang-19", *flags, *STRICT, "-O1", "-c", *files, cwd=samples)
    run("clang-19", *flags, *STRICT, "-c", curve / "f.c", cwd=samples)  # its table is over 32 KB


def test_mingw_compiles_a_binary_inverse_unoptimised(tmp_path):
    limbsmith.generate("gf2_233", name="g", targets="x86_64", ops="inv").write(tmp_path)
    assert "g_add_rows(total" in (tmp_path / "g.c").read_text()
    run("x86_64-w64-mingw32-gcc", *STRICT, "-O0", "-c", "g.c", cwd=tmp_path)


@pytest.fixture(scope="module")
def curve(tmp_path_factory):
    folder = tmp_path_factory.mktemp("curve")
    limbsmith.generate("secp256r1", name="f", targets="c").write(folder)
    return folder


def frames(folder, compiler, *files):
    """The bytes of each function's frame."""
    run(*compiler.split(), "-ffreestanding", "-fstack-usage", "-c", *files, cwd=folder)
    text = "".join((folder / file).with_suffix(".su").read_text() for file in files)
    return {name: int(size) for name, size in re.findall(r":(\w+)[\w.]*\t(\d+)", text)}


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_an_unoptimised_curve_takes_little_stack(curve, compiler):
    assert 4096 < max(frames(curve, f"{compiler} -O0", "f.c", "f_c64.c").values()) < 32 * 1024


_OTHERS = ["aarch64-linux-gnu-gcc", "clang-19 --target=aarch64-linux-gnu", "i686-linux-gnu-gcc"]
_OTHERS += ["clang-19 --target=thumbv6m-none-eabi", "clang-19 --target=riscv64"]
_PLAIN = ["gcc -O0", "clang -O0", "clang -O0 -DLIMBSMITH_NO_INT128"]


@pytest.mark.parametrize(
    "compiler",
    _PLAIN + [f"{x} {y}" for x in ["gcc", "clang", *_OTHERS] for y in ("-O0", "-O2")][1:] * LONG,
)
def test_a_kernel_probes_as_deep_as_its_frame(curve, compiler):
    text = run(*compiler.split(), "-ffreestanding", "-E", "-P", "f_c64.c", cwd=curve)
    probes = re.findall(r"= (\w+_work);\s+limbsmith_probe_stack\((.*)\);", text)
    depths = {name: sum(map(int, re.findall(r"\d+", depth))) for name, depth in probes}
    sizes = frames(curve, compiler, "f_c64.c")
    assert len(sizes) > 10
    assert not {name: size for name, size in sizes.items() if size > depths.get(name, 4096)}


MULTIPLICATIONS = """
#include "f.h"
static uint8_t point[F_POINT_BYTES];
static int fixed(void) { return f_scalarmult_base(out, scalar); }
static int any(void) { return f_scalarmult(out, scalar, point); }
__attribute__((constructor)) static void choose_point(void)
{
    f_scalarmult_base(point, (uint8_t[F_SCALAR_BYTES]){5});
}
struct { const char *name; int (*call)(void); } functions[] = {{"fixed", fixed}, {"any", any}};
"""


@pytest.mark.parametrize("compiler", _PLAIN if LONG else _PLAIN[:1])
def test_an_unoptimised_curve_wipes_all_its_stack(curve, compiler, tmp_path):
    (tmp_path / "functions.inc").write_text(MULTIPLICATIONS)
    files = Path(__file__).with_name("curve_secrets.c"), *sources(curve)
    run(*compiler.split(), "-static", "-I.", f"-I{curve}", *files, "-o", "main", cwd=tmp_path)
    rows = [line.split() for line in run(tmp_path / "main").splitlines()]
    assert [(name, int(different)) for name, _, different in rows] == [("fixed", 0), ("any", 0)]


LARGE_CALLER = """
#include "f.h"
static uint64_t x[3][128];
void product(void) { f_mul_c64(x[0], x[1], x[2]); }
"""


def test_a_large_kernel_skips_no_page(tmp_path):
    def check():
        flags = "-O0", "-static", "-fno-stack-clash-protection", "-DLIMBSMITH_NO_INT128"
        program = Path(__file__).with_name("programs") / "guarded_stack.c", "-DKERNELS=X(product)"
        run("clang", *flags, *program, *sources(tmp_path), "-o", tmp_path / "main")
        done = subprocess.run(tmp_path / "main", capture_output=True, check=False)
        assert done.returncode == 0, f"status {done.returncode}"

    limbsmith.generate({"bits": 1024, "ops": "mul"}, name="f", backends="c64").write(tmp_path)
    (tmp_path / "caller.c").write_text(LARGE_CALLER)
    check()
    with rejects(tmp_path / "f_c64.c", r"^    limbsmith_probe_stack\(.*", "", reason="status 3"):
        check()
