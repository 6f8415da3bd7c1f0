"""XTR's generated code, against plain arithmetic in GF(p^6)."""

import os
import re
import subprocess
from functools import cache
from itertools import product
from pathlib import Path
from random import Random

import pytest
from running import CROSS, native_target
from toolchain import STRICT, run, sources
from xtr_programs import XtrProgram
from xtr_reference import ONE, G

import limbsmith
from limbsmith import resources

LONG = bool(os.environ.get("LIMBSMITH_LONG"))
ROOT = Path(__file__).parents[2]
# Small enough to try every exponent. The order is 109.
BYTES = r"uint8_t \w+_input\d+\[\] = \{\s+"
TINY = {"name": "tiny", "modulus": 64919, "xtr": {"order": 109, "base": [45149, 64816]}}


def _builds():
    """Each description on this machine and on one other, or in a long run on them all."""
    native = native_target()
    others = [target for target in CROSS if target != native]
    for at, name in enumerate(resources.bundled("xtr")):
        yield from ((name, x) for x in (CROSS if LONG else [native, others[at - 1]]))


@cache
def _generated(name, target):
    return limbsmith.generate(name, targets=target)


@pytest.fixture(scope="module", params=[*_builds()], ids="-".join)
def program(request, tmp_path_factory):
    name, target = request.param
    flags = ["-O2"] if LONG or (name, target) == ("xtr170", native_target()) else ["-O0"]
    return XtrProgram(_generated(name, target), tmp_path_factory.mktemp(name), target, flags=flags)


def test_single_exponentiation(program):
    order, top, chance = program.group.order, program.largest, Random(1)
    edges = [0, 1, 2, 3, 4, 5, order - 1, order, order + 1, top, top - 1, top // 2 + 1, top // 3]
    edges += [2**32 - 1, 2**32, 3**100, 6**50]
    randoms = [chance.randrange(top) for _ in range(30 if LONG else 4)]
    program.check_single(edges + randoms, chance.randrange(order))


def test_double_exponentiation(program):
    order, top, chance = program.group.order, program.largest, Random(2)
    u, v, factor = chance.randrange(order), chance.randrange(order), chance.getrandbits(100) | 1
    pairs = [*product([0, 1, top], repeat=2), (order, order), (order - 1, 2), (top, top // 4)]
    pairs += [(top // 4, top), (top // 2 + 1, 3), (3**100, 2 * 3**99), (2**90, 3 * 2**80)]
    pairs += [(12 * 77 * factor, 12 * 30 * factor), (v, order - u)]
    pairs += [(chance.randrange(top), chance.randrange(top)) for _ in range(30 if LONG else 4)]
    program.check_double(pairs, u, v)


def test_received_traces_are_validated(program):
    group, chance = program.group, Random(3)
    p, field, size = group.p, group.field, len(program.base)
    # An element of the larger group, of order p^2 - p + 1, and its part outside the subgroup.
    larger = field.power(((1, 2), (3, 4), (5, 6)), (p**3 - 1) * (p + 1))
    outside = field.power(larger, group.order)
    assert outside != ONE == field.power(larger, p * p - p + 1)
    foreign = [*map(field.trace, (ONE, larger, outside, field.multiply(G, outside)))]
    foreign += [field.encode(*x) for x in ((0, 0), (3, 0), (0, 3), (1, 1), (p - 3, 0))]
    foreign += [field.encode(chance.randrange(p), chance.randrange(p)) for _ in range(3)]
    x1, x2 = (int(x, 0) for x in program.xtr["base"])
    unreduced = [(p, 1), (1, p), (x1 + p, x2), (x1, x2 + p)]
    too_large = [field.encode(*x) for x in unreduced if max(x) < 16**size] + [b"\xff" * size]
    refused = (-1, bytes(size))
    program.check("exp", [([5, x], refused) for x in foreign + too_large])
    program.check("trace_check", [([x], (-1, b"")) for x in foreign + too_large])
    program.check("trace_check", [([group.trace(n)], (0, b"")) for n in (1, -1, 12345)])
    program.check("exp_vartime", [([5, x], refused) for x in too_large])
    rows = [program.base * at + x + program.base * (3 - at) for x in too_large for at in range(4)]
    program.check("exp_double_vartime", [([5, 7, row], refused) for row in rows])


def test_only_the_marked_functions_branch_on_the_exponent(program):
    if program.target != native_target():
        pytest.skip("Valgrind runs only native code")
    if not (LONG or program.is_optimised):
        pytest.skip("a long run checks it")
    errors = program.watch(under_valgrind=True)
    assert all(bool(count) == ("vartime" in name) for name, (count,) in errors.items()), errors


def test_the_header_and_the_manifest_mark_them(program):
    for function in program.xtr["functions"]:
        is_public = "vartime" in function["symbol"]
        assert function["public_exponents_only"] == is_public != function["constant_time"]
    header = _generated(program.name, program.target).files[f"{program.name}.h"]
    for symbol in program.xtr["api"]:
        comment = header.split(f"\nint {symbol}(")[0].splitlines()[-1]
        assert ("for public exponents only" in comment) == ("vartime" in symbol)


def test_the_stack_keeps_no_secret(program):
    for name, (depth, different) in program.watch(under_valgrind=False).items():
        assert 100 < depth < (16_000 if program.is_optimised else 200_000), name
        # Assembly wipes even after public exponents.
        assert bool(different) == bool(re.search(r"vartime_c\d\d$", name)), name


def test_the_kernels_are_proved(program, tmp_path):
    if not LONG and program.target == "x86_64":
        pytest.skip("a long run proves it")
    _generated(program.name, program.target).write(tmp_path)
    report = limbsmith.verify(tmp_path, jobs=1)
    assert report.ok, report.text()
    assert "trace_triple" in str(report.data())


def test_the_example_agrees_on_a_key(program, tmp_path):
    if program.name != "xtr248":
        pytest.skip("the example is for xtr248")
    example = program.link(ROOT / "examples/xtr_exchange.c")

    def output(line, into="out", status=0):
        done = subprocess.run([*example, *line.split()], cwd=tmp_path, capture_output=True)
        assert done.returncode == status, done.stderr
        (tmp_path / into).write_bytes(done.stdout)
        return done.stdout

    a, b = (int.from_bytes(output("private", side), "big") for side in "ab")
    assert a != b
    assert output("public a", "a.pub") == program.group.trace(a)
    output("public b", "b.pub")
    assert output("derive a b.pub") == output("derive b a.pub") == program.group.trace(a * b)
    (tmp_path / "zero.pub").write_bytes(bytes(len(program.base)))
    assert output("derive a zero.pub", status=1) == output("derive a b", status=1) == b""


def test_every_exponent_in_a_tiny_group(tmp_path):
    """With the ops that have loops of their own, and a formula, whose names must not clash."""
    formulas = {"cube": {"inputs": ["x"], "outputs": ["y"], "steps": "y = x^2 * x"}}
    ops = ["add", "inv", "sqrt", "pow", "sqr_n", "cube"]
    generated = limbsmith.generate(TINY | {"formulas": formulas}, targets="c", ops=ops)
    program = XtrProgram(generated, tmp_path, "c")
    program.check_single(range(256), 5)
    program.check_double([*product(range(256 if LONG else 24), repeat=2)], 17, 3)
    program.check_double([*product(range(0, 256, 17), repeat=2)], 4, 4)


def test_the_selftest_covers_the_functions(tmp_path):
    limbsmith.generate(TINY, targets="c", selftest=True).write(tmp_path)
    build = ["cc", "-std=c99", *STRICT, *sources(tmp_path), "-o", tmp_path / "selftest"]
    run(*build)
    assert run(tmp_path / "selftest") == "tiny: passed\n"
    source = tmp_path / "tiny_selftest.c"
    source.write_text(re.sub(BYTES, lambda x: f"{x[0]}{x.start() % 15 + 1} ^ ", source.read_text()))
    run(*build)
    failed = subprocess.run([tmp_path / "selftest"], capture_output=True, text=True).stderr
    for op in ("exp", "exp_base", "trace_check", "exp_vartime", "exp_double_vartime"):
        assert f"tiny_{op}_c32 gave a wrong answer" in failed
