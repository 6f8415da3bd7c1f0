"""Generated files as a user builds and reads them."""

import json
import math
import re

import pytest
from toolchain import STRICT, run, sources

import limbsmith

FORMULAS = {"twice": {"inputs": ["x", "ignored"], "outputs": ["y"], "steps": "y = x + x"}}
PRIME = {"name": "f", "modulus": "2^130 - 5", "formulas": FORMULAS}
BINARY = {"name": "g", "polynomial": "x^233 + x^74 + 1"}

# Valid as both C and C++.
MAIN = """
#include <stdio.h>
#include "f.h"
#include "g.h"
int main(void)
{
    uint8_t bytes[F_BYTES] = {3};
    static g_elem y;
    f_elem x, inverse;
    g_mul(&y, &y, &y);
    f_from_bytes(&x, bytes);
    f_inv(&inverse, &x);
    f_twice(&x, &x, &x);
    f_sqr_n(&x, &x, 1);
    f_mul(&x, &x, &inverse);
    f_to_bytes(bytes, &x);
    return printf("%d", bytes[0]) < 0;
}
"""


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    directory = tmp_path_factory.mktemp("out")
    for description in (PRIME, BINARY):
        limbsmith.generate(description).write(directory)
    return directory


@pytest.mark.parametrize(
    ("compiler", "caller", "runner"),
    [
        ("gcc", "g++ -x c++", "env"),
        ("clang", "clang++ -x c++", "env"),
        ("aarch64-linux-gnu-gcc", "aarch64-linux-gnu-gcc", "qemu-aarch64"),
        ("arm-linux-gnueabihf-gcc", "arm-linux-gnueabihf-gcc", "qemu-arm"),
    ],
)
def test_two_fields_build_cleanly_and_link_together(out, tmp_path, compiler, caller, runner):
    (tmp_path / "main.c").write_text(MAIN)
    run(compiler, "-O2", "-std=c99", *STRICT, "-c", *sources(out), cwd=tmp_path)
    run(*caller.split(), *STRICT, f"-I{out}", "-c", "main.c", cwd=tmp_path)
    run(compiler, "-static", *tmp_path.glob("*.o"), "-o", tmp_path / "main")
    assert run(runner, tmp_path / "main") == "12"


@pytest.mark.parametrize(
    "options",
    [{"ops": "is_zero"}, {"ops": "sqrt", "backends": "c32"}, {"ops": "cswap", "backends": "adx"}],
    ids=str,
)
def test_a_subset_defines_all_that_its_manifest_lists(tmp_path, options):
    generated = limbsmith.generate(PRIME, **options)
    generated.write(tmp_path)
    run("cc", "-std=c99", *STRICT, "-r", *sources(tmp_path), "-o", tmp_path / "all.o")
    symbols = run("nm", tmp_path / "all.o")
    manifest = json.loads(generated.files["f.json"])
    targets = ("c", run("cc", "-dumpmachine").split("-")[0])
    listed = [k for k in manifest["kernels"] if k["target"] in targets] + manifest["api"]
    expected = {"f_backend", *manifest["batch_api"], *(entry["symbol"] for entry in listed)}
    # The manifest has each back end's array calls only where they are assembly.
    for kernel in (k for k in manifest["kernels"] if k["target"] == "c"):
        expected.add(f"f_{kernel['op']}_batch_{kernel['backend']}")
    public = (x for x in manifest.get("procedures", ()) if "op" in x and x["target"] in targets)
    expected |= {x["symbol"] for x in public}
    assert set(re.findall(r" T (f_\w+)", symbols)) == expected
    assert " U f_" not in symbols


def test_the_manifest_states_each_functions_contract(out):
    manifest = json.loads((out / "f.json").read_text())
    assert (manifest["format"], manifest["kind"], manifest["bytes"]) == (1, "prime", 17)
    assert int(manifest["modulus"], 0) == 2**130 - 5
    assert manifest["formulas"] == FORMULAS
    whole = {entry["op"] for entry in manifest["api"]}
    in_lanes = {
        op for op in whole - {"inv", "sqrt", "pow", "is_zero", "equal"} if "bytes" not in op
    }
    for backend in manifest["backends"]:
        own = [kernel for kernel in manifest["kernels"] if kernel["backend"] == backend["name"]]
        assert sorted(k["op"] for k in own) == sorted(in_lanes if own[0]["lanes"] > 1 else whole)
    header = (out / manifest["header"]).read_text()
    for kernel in manifest["kernels"]:
        declaration = f"{kernel['returns'] or 'void'} {kernel['symbol']}("
        assert declaration in header
        assert f"// {declaration}" in (out / kernel["file"]).read_text()
        for argument in kernel["args"]:
            assert len(argument["weights"]) == len(argument["min"]) == len(argument["max"])
            top = max(int(text, 0) for text in argument["max"])
            assert math.log2(top + 1) <= argument["word"]
