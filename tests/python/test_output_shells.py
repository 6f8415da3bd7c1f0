"""The assembly files and the dispatch of every platform, around one-instruction kernels."""

import platform
import re
from dataclasses import replace

import pytest
from portable import rejects
from toolchain import STRICT, run, sources

from limbsmith.codegen.backend import Backend, Kernel
from limbsmith.codegen.code import Function
from limbsmith.codegen.targets.x86_64.printing import print_function
from limbsmith.description import from_mapping
from limbsmith.ir.contract import Argument, Contract
from limbsmith.output import directory
from limbsmith.output.render import render
from limbsmith.output.symbols import make_library
from limbsmith.planning.build import Build
from limbsmith.protocols.interface import Interface, Procedures

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs the cross tools")

X86 = print_function(Contract("sqr", ()), Function([])).body
BODIES = {
    ("wide", "x86_64", 64, ("avx2",)): X86,
    ("chains", "x86_64", 64, ("bmi2", "adx")): X86,
    ("plain", "x86_64", 64, ()): X86,
    ("poly", "aarch64", 64, ("pmull",)): {
        "gnu": (
            "hint 34",
            "limbsmith_unchanged",
            "limbsmith_entered",
            "pmull v0.1q, v0.1d, v0.1d",
            "ret",
        )
    },
    ("lanes", "armv7", 32, ("neon",)): {"gnu": ("vmull.u32 q0, d2, d3", "bx lr")},
    ("scalar", "armv7", 32, ()): {"gnu": ("umaal r0, r1, r2, r3", "bx lr")},
    ("long", "c", 64, ()): {"c": ("    r[0] = 1;",)},
    ("short", "c", 32, ()): {"c": ("    r[0] = 1;",)},
}
MAIN = """
#include <stdio.h>
#include <string.h>
#include "out/f.h"
int host_has(const char *feature);
int host_has(const char *feature) { return !strcmp(feature, "bmi2") || !strcmp(feature, "adx"); }
int main(void) { f_elem x = {{0}}; f_sqr(&x, &x); return printf("%s", f_backend()) < 0; }
"""
ARM32, ARM64 = "arm-linux-gnueabihf-gcc", "aarch64-linux-gnu-gcc"


def marker_build(name, target, word, features):
    def element(argument, role):
        return Argument(argument, role, "element", word, 1, (1,), (0,), (65536,))

    r, a = element("r", "out"), element("a", "in")
    kernel = Kernel(Contract("sqr", (r, a)), BODIES[name, target, word, features])
    return Build(
        Backend(name, target, "A marker", ("prime",), word, features), (17,), a, r, (kernel,)
    )


@pytest.fixture
def out(tmp_path):
    builds = [marker_build(*key) for key in BODIES]
    interface = Interface(from_mapping({"name": "f", "modulus": 65537, "ops": "sqr"}))
    library = make_library(interface, "test", builds, {x.backend: Procedures() for x in builds}, {})
    # A marker cannot run procedures, so its kernel stands in for the array call.
    markers = tuple(replace(x, array_calls=x.functions) for x in library.implementations)
    files = render(replace(library, implementations=markers))
    files["f.c"] = re.sub(r"(f_sqr_\w+\(\(.*), count\);", r"\1); (void)count;", files["f.c"])
    directory.write(tmp_path / "out", files)
    (tmp_path / "main.c").write_text(MAIN)
    return tmp_path / "out"


@pytest.mark.parametrize(
    ("compiler", "flags", "runner", "chosen"),
    [
        ("gcc", [], "qemu-x86_64 -cpu max", "wide"),
        ("gcc", [], "qemu-x86_64 -cpu max,-xsave", "chains"),
        ("gcc", [], "qemu-x86_64 -cpu max,-avx2,-adx", "plain"),
        ("clang", [], "qemu-x86_64 -cpu core2duo", "plain"),
        ("gcc", ["-DLIMBSMITH_CPU_HAS=host_has"], "env", "chains"),
        ("gcc", ["-DLIMBSMITH_NO_ASM"], "env", "long"),
        (ARM64, [], "qemu-aarch64", "poly"),
        (ARM64, ["-DLIMBSMITH_CPU_HAS=host_has"], "qemu-aarch64", "long"),
        (ARM32, [], "qemu-arm -cpu cortex-a7", "lanes"),
        (ARM32, [], "qemu-arm -cpu cortex-a7,neon=off", "scalar"),
        (ARM32, ["-DLIMBSMITH_NO_ASM"], "qemu-arm", "short"),
    ],
)
def test_dispatch_picks_the_best_that_the_machine_has(out, compiler, flags, runner, chosen):
    options = ["-std=c99", "-O2", "-static", *STRICT, *flags, "-Wl,--fatal-warnings"]
    run(compiler, *options, "main.c", *sources(out), "-o", "main", cwd=out.parent)
    assert run(*runner.split(), out.parent / "main") == chosen


@pytest.mark.parametrize(
    ("compiler", "marks"),
    [
        ("gcc", "IBT, SHSTK"),
        ("clang", "IBT, SHSTK"),
        (ARM64, "BTI"),
        ("clang --target=aarch64-linux-android", "BTI"),
        (ARM32, ""),
        ("clang --target=armv6-linux-gnueabihf", ""),
    ],
)
def test_even_an_empty_object_keeps_the_programs_protections(out, compiler, marks):
    for source in out.glob("*.S"):
        run(*compiler.split(), *STRICT, "-c", source, "-o", out / "x.o")
        report = run("readelf", "-nSsW", out / "x.o")
        assert marks in report
        assert re.search(r"\.note\.GNU-stack +PROGBITS( +\w+){4} +0 ", report)
        for symbol in re.findall(r".* f_sqr_\w+", report):
            assert re.search(r" [1-9]\d* FUNC +GLOBAL HIDDEN", symbol)


@pytest.mark.parametrize(
    ("triple", "symbols"),
    [
        ("x86_64-apple-macos", ["_f_sqr_chains", "_f_sqr_plain", "_f_sqr_wide"]),
        ("arm64-apple-macos", ["_f_sqr_poly"]),
        ("armv7-linux-androideabi", ["f_sqr_lanes", "f_sqr_scalar"]),
        ("x86_64-windows-gnu", ["f_sqr_chains", "f_sqr_plain", "f_sqr_wide"]),
        ("aarch64-windows-gnu", ["f_sqr_poly"]),
        ("armv7-apple-ios -mfpu=neon", ["_f_sqr_lanes", "_f_sqr_scalar"]),
        ("armv7-windows-gnu", []),
        ("x86_64-linux-gnux32", []),
        ("thumbv7m-none-eabi", []),
    ],
)
def test_concatenated_files_define_only_what_the_abi_can_call(out, triple, symbols):
    (out / "all.S").write_text("".join(path.read_text() for path in out.glob("*.S")))
    run("clang", *f"--target={triple}".split(), "-Werror", "-c", out / "all.S", "-o", out / "x.o")
    assert re.findall(r" T (\w+)", run("llvm-nm", out / "x.o")) == symbols


def test_memory_sanitizer_builds_call_no_assembly(out):
    def check():
        run("clang", "-fsanitize=memory", "-c", out / "f.c", "-o", out / "x.o")
        assert re.findall(r"U (f_\w+)", run("nm", out / "x.o")) == ["f_sqr_long"], "calls more"

    check()
    with rejects(out / "f.h", "memory_sanitizer", "thread_sanitizer", reason="calls more"):
        check()


@pytest.mark.parametrize("compiler", [ARM32, "clang --target=armv6-linux-gnueabihf"])
def test_the_arm_object_asks_for_no_more_than_armv6(out, compiler):
    run(*compiler.split(), "-c", out / "f_armv7.S", "-o", out / "x.o")
    attributes = run("readelf", "-A", out / "x.o")
    assert "Tag_CPU_arch: v6\n" in attributes
    assert not re.search("NEON|VFPv3|Thumb-2", attributes)


@pytest.mark.parametrize(
    ("form", "prefix", "count"),
    [("elf64", "", 3), ("macho64", "_", 3), ("win64", "", 3), ("elf32", "", 0)],
)
def test_the_nasm_twin_defines_the_same_symbols(out, form, prefix, count):
    run("nasm", "-Werror", "-f", form, out / "f_x86_64.asm", "-o", out / "x.o")
    wanted = [f"{prefix}f_sqr_{name}" for name in ("chains", "plain", "wide")][:count]
    assert re.findall(r" T (\w+)", run("llvm-nm", out / "x.o")) == wanted
    if form == "elf64":
        report = run("readelf", "-nSsW", out / "x.o")
        assert "IBT, SHSTK" in report and ".note.GNU-stack" in report
        assert report.count(" 5 FUNC    GLOBAL HIDDEN") == count


def test_a_shared_library_exports_the_api_only_when_asked(out):
    api = ["backend", "from_x8", "sqr", "sqr_batch", "sqr_x8", "to_x8", "x8_backend"]
    for flags, exported in (([], []), (["-DLIMBSMITH_EXPORT"], [f"f_{name}" for name in api])):
        run("gcc", "-shared", "-fPIC", "-Wl,-z,text", *flags, *sources(out), "-o", out / "f.so")
        assert re.findall(r" T (\w+)", run("nm", "-D", out / "f.so")) == exported
