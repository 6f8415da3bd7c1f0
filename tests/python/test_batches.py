"""Array calls and groups of eight agree with one element at a time, on every target."""

from pathlib import Path

import pytest
from running import CROSS, native_target
from toolchain import STRICT, run, sources

import limbsmith

FORMULA = {"inputs": ["count", "i"], "outputs": ["y"], "steps": "y = count * i - 7"}
MODULI = {"folded": "2^127 - 1", "montgomery": "0xd3c21bcecceda0ffffff3b9aca07f1"}


def build_and_run(directory, target, *flags):
    compiler, emulator = CROSS[target]
    native = target == native_target()
    program = str(directory / "batches")
    files = [*map(str, sources(directory)), str(Path(__file__).with_name("batches.c"))]
    options = ["-std=c99", "-O0", *STRICT, *flags, f"-I{directory}"]
    run("cc" if native else compiler, *options, *files, *["-static"] * (not native), "-o", program)
    return run(*([] if native else [emulator, "-cpu", "max"]), program).split()


@pytest.mark.parametrize("modulus", MODULI)
@pytest.mark.parametrize(
    ("target", "backend"), [("x86_64", "avx2x4"), ("aarch64", "a64_neonx2"), ("armv7", "neonx2")]
)
def test_groups_in_lanes(tmp_path, target, backend, modulus):
    source = {"name": "f", "modulus": MODULI[modulus], "formulas": {"g": FORMULA}}
    limbsmith.generate(source, backends=[backend, "c32"]).write(tmp_path)
    assert build_and_run(tmp_path, target, "-DLIMBSMITH_CPU_HAS=host_has") == [backend, "agree"]


def test_groups_without_lanes(tmp_path):
    source = {"name": "f", "modulus": MODULI["folded"], "formulas": {"g": FORMULA}}
    limbsmith.generate(source, backends="c64").write(tmp_path)
    assert build_and_run(tmp_path, native_target()) == ["c64", "agree"]


@pytest.mark.parametrize("name", ["mul_batch", "x8", "to_x8", "to_avx2x4"])
def test_a_formula_cannot_take_the_name_of_a_batch_call(name):
    source = {"name": "f", "modulus": MODULI["folded"], "formulas": {name: FORMULA}}
    with pytest.raises(limbsmith.InputError, match="already uses the name"):
        limbsmith.generate(source, backends="avx2x4", ops=["mul", name])
