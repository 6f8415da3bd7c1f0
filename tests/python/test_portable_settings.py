"""Fields, hosts, curves and XTR under the triples and flags that a portable library meets."""

import json
import os
import re
from collections import Counter
from functools import cache
from itertools import cycle
from pathlib import Path

import pytest
from portable import GCC, SMALL_CURVE, SMALL_XTR, needs_cross_tools, rejects
from toolchain import STRICT, run, sources

import limbsmith

pytestmark = needs_cross_tools

LONG = os.environ.get("LIMBSMITH_LONG")
_TABLE = Path(__file__).with_name("build_settings.txt").read_text()
SETTINGS = [
    (target, setting)
    for mark, target, setting in re.findall(r"^([+ ]) (\w+) +(.*)", _TABLE, re.M)
    if LONG or mark == "+"
]


def _host(limbs, function):
    bounds = {"limbs": limbs, "inputs": "2^w", "outputs": "2^w"}
    return {"modulus": "2^89 - 1", "host": {**bounds, "functions": {function: {"op": "mul"}}}}


def _curve(form, base, order, cofactor, **coefficients):
    curve = {"form": form, **coefficients, "base": base, "order": order, "cofactor": cofactor}
    return {"modulus": "2^17 - 1", "ops": "scalarmult, scalarmult_base", "curve": curve}


# A host's symbols come from its assembly or from its C. The others dispatch.
FIELDS = {
    "wide": _host([45, 44], "wide_mul"),
    "narrow": _host([23, 22, 22, 22], "narrow_mul"),
    "prime": {"modulus": "2^61 - 1", "ops": "mul, inv, pow, select, to_bytes"},
    "carryless": {"polynomial": "x^127 + x + 1", "ops": "mul"},
}
# These take longer to compile, so the settings take turns with them.
LOOPS = {
    "binary": SMALL_CURVE | {"ops": "scalarmult"},
    "traces": SMALL_XTR | {"ops": "mul"},
    "montgomery": _curve("montgomery", [42865], 5477, 24, a=14),
}
if LONG:
    LOOPS["weierstrass"] = _curve("weierstrass", [97213, 59609], 130687, 1, a=-3, b=70)
    LOOPS["edwards"] = _curve("edwards", [110106, 98253], 997, 132, a=1, d=3)


@cache
def generated(name):
    return limbsmith.generate({"name": name, **(FIELDS | LOOPS)[name]}, selftest=True)


def command(setting):
    first, *flags = setting.split()
    if first.endswith(("gcc", "clang")):
        return [first, *flags]
    # Without a system's own headers, clang has the freestanding ones.
    return ["clang-19", f"--target={first}", "-nostdlibinc", *flags]


def compile_library(folder, setting):
    """The objects of all but the self-tests, which need a C library."""
    compiler, *flags = command(setting)
    files = [each for each in sources(folder) if not each.stem.endswith("_selftest")]
    run(compiler, "-std=c99", "-O1", *STRICT, *flags, "-c", *files, cwd=folder)
    return [each.with_suffix(".o").name for each in files]


def symbols(folder, objects, *options):
    """For each object, its global symbols, and whether it defines them."""
    options = "--extern-only", "--print-file-name", *options
    listing = run("llvm-nm-19", *options, *objects, cwd=folder)
    rows = re.findall(r"^(\w+)\.o: .* (\w) (\S+)$", listing, re.M)
    return [
        (file, re.sub(r"^[_#]|\.dfsan$", "", name), kind not in "Uw") for file, kind, name in rows
    ]


def check(folder, target, setting):
    objects = compile_library(folder, setting)
    rows, strong = symbols(folder, objects), symbols(folder, objects, "--no-weak")
    manifests = [json.loads(path.read_text()) for path in folder.glob("*.json")]
    ours = re.compile("|".join(["limbsmith_", "ls_", *(each["name"] + "_" for each in manifests)]))
    public = [x["symbol"] for each in manifests for x in each["api"] + each.get("host", [])]
    # A weak definition yields to a strong one.
    definitions = {
        name: count
        for each in (rows, strong)
        for name, count in Counter(name for _, name, is_defined in each if is_defined).items()
    }
    for name in {*public, *(name for _, name, _ in rows if ours.match(name))}:
        count = definitions.get(name, 0)
        assert count == 1, f"{name} is defined {count} times"
    used = {file for file, name, _ in rows if ours.match(name) and (folder / f"{file}.S").exists()}
    assert used == {source.stem for source in folder.glob(f"*_{target}.S")}


@pytest.mark.parametrize(
    ("target", "setting", "loops"),
    [pytest.param(*each, loops, id=each[1]) for each, loops in zip(SETTINGS, cycle(LOOPS))],
)
def test_each_symbol_is_defined_once(tmp_path, target, setting, loops):
    for name in (*FIELDS, loops):
        generated(name).write(tmp_path)
    check(tmp_path, target, setting)


def test_a_disagreement_between_the_assembly_and_the_c_is_found(tmp_path):
    generated("wide").write(tmp_path)
    for file, times in (("wide_x86_64.S", 2), ("wide.h", 0)):
        with rejects(tmp_path / file, "memory_san", "thread_san", reason=f"defined {times} times"):
            check(tmp_path, "c", "clang -fsanitize=memory")


# The target, the setting, and whether dispatch may choose vector code in it.
RUNNABLE = [
    ("x86_64", "clang -masm=intel", True),
    ("x86_64", "gcc -mgeneral-regs-only", False),
    ("aarch64", "aarch64-linux-gnu-gcc -mgeneral-regs-only -mbranch-protection=standard", False),
    ("armv7", "armv6-linux-gnueabi -mfloat-abi=soft -fPIC", True),
]
if LONG:
    RUNNABLE += [
        ("x86_64", "gcc -masm=intel -O2", True),
        ("x86_64", "x86_64-linux-gnu -mno-sse -O2", False),
        ("aarch64", "aarch64-linux-gnu -mbranch-protection=standard -O2", True),
    ]
RUNNERS = {"x86_64": ["env"], "aarch64": ["qemu-aarch64"], "armv7": ["qemu-arm"]}
SCALAR = {"x64", "adx", "a64", "armv6", "c64", "c32"}


def chosen_backends(folder, target, setting, names):
    """Runs the self-tests, and then asks each dispatcher for its choice."""
    headers = "".join((folder / f"{name}.h").read_text() for name in names)
    askers = re.findall(r"^const char \*(\w+)\(void\);", headers, re.M)
    lines = [f"int {name}_selftest(void); if ({name}_selftest()) return 1;" for name in names]
    lines += [f"const char *{each}(void); puts({each}());" for each in askers]
    (folder / "main_selftest.c").write_text(
        "#include <stdio.h>\nint main(void) {" + "\n".join(lines) + "}\n"
    )
    files = *compile_library(folder, setting), *folder.glob("*_selftest.c")
    # No float is passed, so soft-float objects may use the hard-float C library. Without its
    # headers they name getauxval weakly, which takes nothing from an archive.
    options = "-static", "-DLIMBSMITH_NO_MAIN", "-Wl,--no-warn-mismatch,-u,getauxval"
    run(GCC[target], *options, *files, "-o", "main", cwd=folder)
    return set(run(*RUNNERS[target], folder / "main").split())


@pytest.mark.parametrize(
    ("target", "setting", "has_vectors"), RUNNABLE, ids=[each[1] for each in RUNNABLE]
)
def test_answers_are_right_and_vectors_are_left_alone_where_they_are_off(
    tmp_path, target, setting, has_vectors
):
    names = [*FIELDS, *["binary", "traces", "montgomery"] * bool(LONG)]
    for name in names:
        generated(name).write(tmp_path)
    assert bool(chosen_backends(tmp_path, target, setting, names) - SCALAR) == has_vectors


def test_a_vector_back_end_that_needs_no_feature_is_passed_over_too(tmp_path):
    source = {"name": "f", "polynomial": "x^233 + x^74 + 1", "ops": "mul"}
    limbsmith.generate(source, mul="comb", backends="sse2", selftest=True).write(tmp_path)
    assert chosen_backends(tmp_path, "x86_64", "gcc", "f") == {"sse2"}
    assert chosen_backends(tmp_path, "x86_64", "gcc -mno-sse", "f") <= SCALAR


def test_one_unit_holds_the_c_of_fields_hosts_curves_and_xtr(tmp_path):
    """A unity build of a target that lists all the files makes such a unit."""
    for name in (*FIELDS, *LOOPS):
        generated(name).write(tmp_path)
    includes = [f'#include "{each.name}"\n' for each in sorted(tmp_path.glob("*.c"))]
    for order in (includes, includes[::-1]):
        (tmp_path / "unit.c").write_text("".join(order))
        for compiler in GCC.values():
            run(compiler, "-std=c99", *STRICT, "-fsyntax-only", tmp_path / "unit.c")


def test_a_host_that_dispatches_includes_all_that_its_probes_need(tmp_path):
    """No header of a field comes before it, as one does in a unity build."""
    description = _host([45, 44], "product")
    description["host"]["dispatch"] = True
    limbsmith.generate(description, name="f").write(tmp_path)
    for compiler in GCC.values():
        run(compiler, "-std=c99", *STRICT, "-fsyntax-only", tmp_path / "f.c")
