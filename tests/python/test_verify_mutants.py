"""No mutant that verifies is wrong under testing. `make mutants` runs many more of them."""

import os
import random
from collections import Counter
from pathlib import Path

import mutation
import oracle
import pytest
from running import CROSS, Program, native_target
from toolchain import run

import limbsmith

FORMULA = {"inputs": ["a", "b"], "outputs": ["r"], "steps": "t = a * b - a\nr = t * (t + b) + 3"}
FIELD = "mul,sqr,sub,select,cswap,is_zero,from_bytes,to_bytes"
TOOM = {"mul": {"decomposition": "toom3"}, "sqr": {"decomposition": "karatsuba_diff"}}
HIGHER_TOOM = {"mul": {"decomposition": "toom4"}, "sqr": {"decomposition": "sqr4way"}}
# Each family's description and ops, and its back ends on x86-64, AArch64 and ARMv7.
SCALAR = "adx a64 armv6"
FAMILIES = {
    "reduced": ({"modulus": "2^130 - 5"}, FIELD, "x64 a64 armv6"),
    "vector": ({"modulus": "2^130 - 5"}, "mul,sub", "avx2 a64_neon neon"),
    "saturated": ({"modulus": "2^128 - 159"}, FIELD, SCALAR),
    "montgomery": ({"modulus": "0xd2b5a3c1f0e9d8c7b6a594837261504f3e2d1c0b"}, FIELD, SCALAR),
    "solinas": ({"modulus": "2^192 - 2^64 - 1", "reduce": {"method": "solinas"}}, "mul", SCALAR),
    "lwpfi": ({"modulus": "t^2 + 1", "t": "0xd2b5a3c1f0e9d8c7b6a4"}, "mul,sub", SCALAR),
    "toom": ({"bits": 384, **TOOM}, "mul,sqr", SCALAR),
    "toom4": ({"bits": 448, **HIGHER_TOOM}, "mul,sqr", SCALAR),
    "barrett": ({"modulus": "3^100", "reduce": {"method": "barrett"}}, "mul,is_zero", SCALAR),
    "binary": ({"polynomial": "x^127 + x + 1"}, FIELD, "pclmul pmull vmull"),
    "comb": (
        {"polynomial": "x^127 + x + 1", "mul": {"decomposition": "comb"}},
        "mul",
        "x64 a64 armv6",
    ),
    "formula": ({"modulus": "2^127 - 1", "formulas": {"g": FORMULA}}, "g", SCALAR),
}
EACH = int(os.environ.get("LIMBSMITH_MUTANTS", "4"))  # for each family on each target
SEED = os.environ.get("LIMBSMITH_SEED", "")


def generate(directory, description, ops, backend, target):
    run(CROSS[target][0], "--version")
    backends = [
        backend,
        "c32" if target == "armv7" or "avx2" in backend or "neon" in backend else "c64",
    ]
    limbsmith.generate(description, name="f", ops=ops, targets=target, backends=backends).write(
        directory
    )
    for source in directory.glob("*.c"):
        source.unlink()


@pytest.mark.parametrize("target", CROSS)
@pytest.mark.parametrize("family", FAMILIES)
def test_no_mutant_that_verifies_is_wrong(family, target, tmp_path):
    description, ops, backends = FAMILIES[family]
    generate(tmp_path, description, ops, backends.split()[list(CROSS).index(target)], target)
    report = limbsmith.verify(tmp_path, jobs=1)
    assert report.ok, report.text()
    chance = random.Random(family + target + SEED)
    named = mutation.install(tmp_path, target, mutation.mutants(tmp_path, target, chance)[:EACH])
    verdicts = {each.symbol: each for each in limbsmith.verify(tmp_path, jobs=1).verdicts}
    counts = Counter(each.status for each in verdicts.values())
    print(f"\n{family} on {target}: {len(named)} mutants, {dict(counts)}")
    assert counts["proved"] < len(named)

    proved = {x: mutant for x, mutant in named.items() if verdicts[x].status == "proved"}
    if proved:
        mutation.list_only(tmp_path, proved)
        assert oracle.check_program(Program(tmp_path, target), rounds=300)


def test_carries_that_a_million_random_inputs_miss_are_caught(tmp_path):
    if native_target() != "x86_64":
        pytest.skip("the million runs need an x86-64 machine")
    generate(tmp_path, "p25519_4x64", "mul", "x64", "x86_64")
    every = mutation.mutants(tmp_path, "x86_64", random.Random(0))
    named = mutation.install(tmp_path, "x86_64", [x for x in every if x.kind == "carry"])
    row = every[0].row
    macros = {"ORIGINAL": [row["symbol"]], "MUTANTS": named, "LIMITS": row["args"][1]["max"]}
    lines = ['#include "f.h"', *(f"#define {x} {', '.join(y)}" for x, y in macros.items())]
    (tmp_path / "mutants.inc").write_text("\n".join([*lines, ""]))
    race = Path(__file__).with_name("programs") / "random_race.c"
    run("cc", "-O2", "-I.", str(race), "mutants.o", "-o", "race", cwd=tmp_path)
    missed = [list(named)[int(line)] for line in run(str(tmp_path / "race")).split()]

    mutation.list_only(tmp_path, {symbol: named[symbol] for symbol in missed})
    report = limbsmith.verify(tmp_path, jobs=1)
    caught = [each for each in report.verdicts if each.status == "failed"]
    print(
        f"\n{len(missed)} of {len(named)} dropped carries pass; {len(caught)} get a failing input"
    )
    assert caught and len(report.problems) == len(missed)
    program = Program(tmp_path, "x86_64")
    for verdict in caught:
        (kernel,) = (each for each in program.kernels if each["symbol"] == verdict.symbol)
        values = [None, *([int(word, 0) for word in verdict.input[name]] for name in "ab")]
        (reply,) = program.call([(kernel, values, {})])
        with pytest.raises(AssertionError):
            oracle.check_reply(program.manifest, kernel, values, *reply)
