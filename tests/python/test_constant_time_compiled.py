"""The portable C as compilers build it for machines whose multiplies and helpers can leak."""

import os
import subprocess
from functools import cache
from itertools import product

import pytest
import tracing
from portable import needs_cross_tools, rejects
from test_curves_small import small_curve
from tracing import MACHINES

import limbsmith

pytestmark = needs_cross_tools

LONG = bool(os.environ.get("LIMBSMITH_LONG"))
_MULTIPLES = {"inputs": "a, b", "outputs": "r", "steps": "r = 11*a + 3*b + a*b + a*a"}
_KERNELS = "mul, sqr, sub, carry, is_zero, from_bytes, to_bytes"
_COFACTOR_8 = {"a": 12485, "d": 6414, "base": [9021, 10717], "order": 4111, "cofactor": 8}
SAMPLES = {
    "crandall": {"modulus": "2^89 - 1", "formulas": {"multiples": _MULTIPLES}},
    "binary": {"polynomial": "x^71 + x^6 + 1"},
    "montgomery": {"modulus": "0xd2b5a3c1f0e9d8c7b5", "reduce": {"method": "montgomery"}},
    "edwards": "complete",
    "solinas": {"modulus": "2^96 - 2^32 + 1", "reduce": {"method": "solinas"}, "ops": _KERNELS},
    "xtr": {"modulus": 64919, "xtr": {"order": 109, "base": [45149, 64816]}, "ops": "mul"},
    "barrett": {
        "modulus": "0xd2b5a3c1f0e9d8c7b5",
        "reduce": {"method": "barrett"},
        "ops": _KERNELS,
    },
    "weierstrass": "prime_order",
    "lwpfi": {"modulus": "t^2 + 1", "t": "2^40 - 6", "ops": _KERNELS},
    "integer": {"bits": 192, "mul": {"decomposition": "karatsuba"}},
    "ladder": "montgomery",
    "host": "fiat-poly1305-32",
    "binary_curve": "a_is_one",
    "descent": {"modulus": 32771, "curve": {"form": "edwards", **_COFACTOR_8}},
}
LEVELS = "-O1", "-O2", "-Os"


def cases():
    """Each build takes the next sample. CI builds for each machine once."""
    builds = list(product(("clang", "gcc"), LEVELS))
    names = list(SAMPLES)
    for at, machine in enumerate(MACHINES):
        for turn, (compiler, level) in enumerate(builds):
            if LONG or turn == (4 * at + at // 3 + 1) % len(builds):
                yield machine, compiler, level, names[(at * 6 + turn if LONG else at) % len(names)]
            if LONG and at < 4:  # Thumb-1, Thumb-2, RV32 and i386 get every op in every build
                yield from ((machine, compiler, level, name) for name in ("crandall", "binary"))
    yield from (("m0", "clang", "-O2", name) for name in names[len(MACHINES) :])
    yield from (("avx2", compiler, "-O3", "crandall") for compiler in ("clang", "gcc"))


@cache
def generated(sample):
    description = SAMPLES[sample]
    if isinstance(description, str) and sample != "host":
        description = small_curve(description)[0]
    return limbsmith.generate(description, name="f", targets="c")


def written(sample, folder):
    folder.mkdir(exist_ok=True)
    generated(sample).write(folder)
    assert tracing.write_calls(folder, "f")
    return folder


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    """What the calls give with this machine's own long multiplies."""

    @cache
    def of(sample):
        folder = written(sample, tmp_path_factory.mktemp(sample))
        tracing.link(folder, MACHINES["avx2"], tracing.build(folder, "gcc", "-O0"))
        return subprocess.run(folder / "main", capture_output=True, check=True).stdout

    return of


def built(folder, machine, compiler, level):
    command = machine.gcc if compiler == "gcc" else f"clang-19 {machine.clang}"
    objects = tracing.build(folder, command, level)
    tracing.link(folder, machine, objects)
    return objects


@pytest.mark.parametrize(("name", "compiler", "level", "sample"), dict.fromkeys(cases()))
def test_every_op_runs_the_same_safe_instructions(name, compiler, level, sample, tmp_path, answers):
    machine = MACHINES[name]
    objects = built(written(sample, tmp_path), machine, compiler, level)
    tracing.check_instructions(machine, objects)
    assert tracing.check_traces(tmp_path, machine) == answers(sample)


# Full sizes bring shapes that the small samples lack, such as (x << 32) - x in P-256's reduction.
@pytest.mark.parametrize(
    ("description", "ops", "name", "level"),
    [("secp256r1", "mul_small", "m0", "-Os")]
    + [("x25519", None, "rv32i", "-Os"), ("e521", None, "m0", "-O2"), ("b233", None, "m3", "-O2")]
    * LONG,
)
def test_a_bundled_curve_has_only_safe_instructions(description, ops, name, level, tmp_path):
    limbsmith.generate(description, name="f", backends="c32", ops=ops).write(tmp_path)
    tracing.check_instructions(MACHINES[name], compiled(tmp_path, name, level))


def compiled(folder, name, level):
    (folder / "calls.h").write_text("static void calls(void) {}")
    return tracing.build(folder, f"clang-19 {MACHINES[name].clang}", level)


_BARRIER = r'__asm__\("" : "\+r"\(x\)\);'
_CHOICE = r"^#define LIMBSMITH_MULTIPLY 16$"


@pytest.mark.parametrize(
    ("name", "pattern", "replacement", "reason"),
    [
        ("m0", _CHOICE, "#define LIMBSMITH_MULTIPLY 32", "calls a helper.*lmul"),
        ("m3", _CHOICE, "#define LIMBSMITH_MULTIPLY 32", "has a varying [us]m"),
        ("m0", _BARRIER, "", "from_bytes_c32 branches"),
    ],
)
def test_the_disassembly_shows_a_leak(name, pattern, replacement, reason, tmp_path):
    limbsmith.generate("p25519", name="f", backends="c32", ops="sqr, from_bytes").write(tmp_path)
    source = tmp_path / "f_c32.c"
    with rejects(source, pattern, replacement, reason=reason):
        tracing.check_instructions(MACHINES[name], compiled(tmp_path, name, "-O2"))


def test_the_trace_shows_a_branch_in_a_loop(tmp_path):
    source, skip = written("crandall", tmp_path) / "f.c", r"if (mask) \g<0>"
    with rejects(source, r"found\[i\] \|= ", skip, reason="the traces part.*pow"):
        built(tmp_path, MACHINES["m3"], "gcc", "-O1")
        tracing.check_traces(tmp_path, MACHINES["m3"])
