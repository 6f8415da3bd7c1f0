"""The ops that loop leave no secret on the stack, and no frame of NAME.c skips a page."""

import json
import os
import subprocess
from functools import cache
from pathlib import Path

import pytest
from portable import needs_cross_tools, rejects
from running import CROSS, native_target
from toolchain import run, sources

import limbsmith

LONG = bool(os.environ.get("LIMBSMITH_LONG"))
HERE = Path(__file__).parent
FIELDS = {
    "folded": {"modulus": "2^130 - 5"},
    "montgomery": {"modulus": "0xffffffff00000001"},
    "binary": {"polynomial": "x^163 + x^7 + x^6 + x^3 + 1"},
}
LOOPS = {"pow", "inv", "sqrt", "half_trace", "trace"}
BUILDS = [(cc, level) for cc in ("gcc", "clang") for level in ("-O0", "-O1", "-O2", "-O3", "-Os")]
CASES = [
    (field, native_target(), *build)
    for field, quick in zip(FIELDS, [("gcc", "-O2"), ("gcc", "-O0"), ("clang", "-O2")], strict=True)
    for build in (BUILDS if LONG else [quick])
] + [
    (field, target, "", "-O2")
    for at, target in enumerate(sorted({*CROSS} - {native_target()}))
    for field in (FIELDS if LONG else [[*FIELDS][at]])
]
# A square, so that sqrt's status is the same for both secrets. The call with zeros clears the
# registers that a callee may push as padding.
OPERAND = """
#include "f.h"
static uint64_t x[512];
static void fill(void) { memset(x, 0, sizeof x); x[0] = (scalar[0] & 15) * (scalar[0] & 15); }
static long nothing(long a, long b, long c, long d) { return a | b | c | d; }
static void (*volatile filler)(void) = fill;
static long (*volatile clear)(long, long, long, long) = nothing;
static void prepare(void) { filler(); clear(0, 0, 0, 0); }
"""


@cache
def generated(field, target):
    return limbsmith.generate(FIELDS[field], name="f", targets=target)


def secret_calls(manifest):
    """functions.inc for curve_secrets.c: each loop, on operands that come from its scalar."""
    here = set(Path("/proc/cpuinfo").read_text().split()) | {"asimd", "pmull", "neon"}
    calls = {}
    for kernel in manifest["kernels"]:
        if kernel["op"] in LOOPS and {*kernel["features"]} <= here:
            pointers = ["scalar" if x["type"] == "bytes" else "(void *)x" for x in kernel["args"]]
            calls[kernel["symbol"]] = f"{kernel['symbol']}({', '.join(pointers)})"
    calls["f_inv_x8"] = "f_inv_x8((void *)x, (void *)x)"
    lines = [OPERAND]
    for symbol, call in calls.items():
        lines.append(f"static int call_{symbol}(void) {{ prepare(); {call}; return 0; }}")
    rows = ", ".join(f'{{"{symbol}", call_{symbol}}}' for symbol in calls)
    table = "static const struct { const char *name; int (*call)(void); } functions[]"
    return "\n".join([*lines, f"{table} = {{{rows}}};", ""])


def left_behind(folder, target, compiler, level):
    """The functions after which the stack differs between two secrets."""
    (folder / "functions.inc").write_text(secret_calls(json.loads((folder / "f.json").read_text())))
    cross, emulator = CROSS[target]
    files = HERE / "curve_secrets.c", *sources(folder)
    run(compiler or cross, level, "-static", f"-I{folder}", *files, "-o", folder / "main")
    rows = [x.split() for x in run(*[emulator] * (not compiler), folder / "main").splitlines()]
    assert len(rows) > 5
    return {name for name, _, different in rows if int(different)}


@pytest.mark.parametrize(("field", "target", "compiler", "level"), CASES)
def test_no_secret_stays_on_the_stack(tmp_path, field, target, compiler, level):
    generated(field, target).write(tmp_path)
    assert not left_behind(tmp_path, target, compiler, level)


def test_the_check_notices_a_missing_wipe(tmp_path):
    generated("folded", native_target()).write(tmp_path)
    source = tmp_path / "f.c"
    source.write_text(source.read_text().replace("ls_wipe();", ""))
    left = left_behind(tmp_path, native_target(), "gcc", "-O1")
    assert {"f_pow_c64", "f_inv_c64", "f_sqrt_c64", "f_inv_x8"} <= left


# The program tries 256 places in a page, which is more than these slow calls have time for.
CALLER = """
#include "f.h"
int f_selftest(void);
static f_elem x;
static f_x8 group;
static uint8_t bytes[8 * F_BYTES];
static int calls;
void power(void) { if (calls++ % 32 == 0) f_pow_c64((void *)&x, (void *)&x, bytes); }
void in_assembly(void) { if (calls++ % 32 == 0) f_pow_x64((void *)&x, (void *)&x, bytes); }
void invert(void) { if (calls++ % 32 == 0) f_inv_x8(&group, &group); }
void selftest(void) { if (calls++ % 256 == 0) f_selftest(); }
"""


@needs_cross_tools
@pytest.mark.parametrize("level", ["-O0", "-O2"] if LONG else ["-O1"])
def test_no_frame_skips_a_page(tmp_path, level):
    def check(*files):
        flags = level, "-fno-stack-clash-protection", "-DLIMBSMITH_NO_MAIN", "-c"
        run("gcc", *flags, *files, cwd=tmp_path)
        calls = "-DKERNELS=X(power) X(in_assembly) X(invert) X(selftest)"
        program = HERE / "programs/guarded_stack.c", calls
        run("gcc", "-static", *program, *tmp_path.glob("*.o"), "-o", tmp_path / "main")
        done = subprocess.run(tmp_path / "main", capture_output=True, text=True, check=False)
        assert done.returncode == 0, f"{done.stdout.split()[-1]} skipped a page"

    field = {"modulus": "2^3217 - 1", "ops": "pow,inv"}
    limbsmith.generate(field, name="f", backends="x64,c64", selftest=True).write(tmp_path)
    (tmp_path / "caller.c").write_text(CALLER)
    check(*sources(tmp_path))
    with rejects(tmp_path / "f.c", r"^    limbsmith_probe_stack\(.*", "", reason="power skipped"):
        check("f.c")
