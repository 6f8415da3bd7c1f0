"""The mathematics of procedures is not proved, so on tiny rings they get every input."""

import json
import os
import subprocess
from itertools import product
from pathlib import Path
from random import Random

import pytest
from curve_programs import CurveProgram, multiplications
from curve_reference import Reference
from running import CROSS, has_features, native_target
from toolchain import STRICT, run, sources

import limbsmith

LONG = bool(os.environ.get("LIMBSMITH_LONG"))
P, GF = 2**16 - 17, 2**17 + 2**3 + 1

# The form, the field, the coefficients and the prime order. No modulus can be shorter than these.
SHAPES = {
    "prime_order": ("weierstrass", P, {"a": P - 3, "b": 76}, 65447),
    "cofactor": ("weierstrass", P, {"a": 1, "b": 5}, 16363),
    "complete": ("edwards", P, {"a": 1, "d": 19}, 16447),
    "incomplete": ("edwards", P, {"a": 1, "d": 23}, 8231),
    "montgomery": ("montgomery", P, {"a": 36}, 16411),
    "binary": ("binary", GF, {"a": 1, "b": 25}, 65419),
    "short_weierstrass": ("weierstrass", P, {"a": 2, "b": 8}, 61),
    "short_edwards": ("edwards", P, {"a": 1, "d": 76}, 73),
    "short_binary": ("binary", GF, {"a": 0, "b": 29}, 97),
}
QUICK = "prime_order", "cofactor", "short_edwards", "short_binary"
TARGETS = [*CROSS] if LONG else [native_target()]


def tiny_curve(shape):
    """Its description, and the multiples of its base point."""
    form, modulus, coefficients, order = SHAPES[shape]
    reference = Reference(form, modulus, *coefficients.values())
    points = reference.cubic.points()
    cofactor = (len(points) + 1) // order
    base = next(filter(None, (reference.cubic.multiple(cofactor, x) for x in points)))
    curve = {"form": form, **coefficients, "order": order, "cofactor": cofactor}
    curve["base"] = [*reference.from_cubic(base)][: 1 if form == "montgomery" else 2]
    field = {"polynomial": hex(modulus)} if form == "binary" else {"modulus": modulus}
    return {"name": "toy", **field, "curve": curve}, reference.cubic.multiples(base)


def _run(program, directory, ops, pairs):
    """For each pair, what each function that runs here gives."""
    is_native = program.target == native_target()
    functions = [
        x
        for x in program.curve["functions"]
        if x["op"] in ops and x["target"] in (program.target, "c" * is_native)
        if not is_native or has_features(x["features"])
    ]
    calls = (
        f"case {at}: return {x['symbol']}(out, k{', point' * (x['op'] != 'scalarmult_base')});"
        for at, x in enumerate(functions)
    )
    (directory / "functions.inc").write_text(f"""#include "toy.h"
enum {{ kPointBytes = {len(program.base)}, kScalarBytes = {program.curve["scalar_bytes"]} }};
enum {{ kFunctions = {len(functions)} }};
static int multiply(int at, uint8_t *out, const uint8_t *k, const uint8_t *point) {{
    (void)point;
    switch (at) {{ {" ".join(calls)} }}
    return 1;
}}
""")
    command = program.link(Path(__file__).with_name("curve_multiples.c"))
    given = b"".join(program.scalar(k) + point for k, point in pairs)
    return functions, subprocess.run(command, input=given, capture_output=True, check=True).stdout


@pytest.mark.parametrize(("shape", "target"), [*product(SHAPES if LONG else QUICK, TARGETS)])
def test_every_point_and_every_scalar(shape, target, tmp_path):
    """Where the order is short, that is every pair of the two."""
    description, group = tiny_curve(shape)
    generated = multiplications(description, target)
    program = CurveProgram(generated, tmp_path, target, flags=("-O1",))
    reference, order, top = program.reference, program.order, 256 ** program.curve["scalar_bytes"]
    is_by_u = reference.form == "montgomery"
    affine = [reference.from_cubic(point) for point in group]
    encoded = [point and reference.encode(*point) for point in affine]
    logarithms = {point: at + 1 for at, point in enumerate(encoded)}

    def answer(k, point):
        if is_by_u:
            status, out = reference.scalarmult(program.scalar(k), point, program.cofactor)
            return bytes([status & 255]) + out
        out = encoded[(k * logarithms[point] - 1) % order]
        return b"\0" + out if out else b"\xff" + bytes(len(point))

    points = [u.to_bytes(2, "little") for u in range(top)] if is_by_u else [*filter(None, encoded)]
    of_base = [(k, program.base) for k in range(top)]
    chance = Random(shape)
    of_any = [*of_base, *((chance.randrange(top), point) for point in points)]
    of_any = [*product(range(top), points)] if top == 256 else of_any
    for ops, pairs in (
        (["scalarmult", "scalarmult_vartime"], of_any),
        (["scalarmult_base"], of_base),
    ):
        functions, output = _run(program, tmp_path, ops, pairs)
        assert len(functions) >= 1 + (target == native_target())
        size = (1 + len(program.base)) * len(functions)
        assert len(output) == size * len(pairs)
        for at, pair in enumerate(pairs):
            assert output[at * size : (at + 1) * size] == answer(*pair) * len(functions), pair


_EVERY_ELEMENT = """
#include <stdio.h>
#include "toy.h"
int main(void) {
    for (unsigned x = 0; x < %(size)d; x++) {
        uint8_t bytes[2] = {x & 255, x >> 8}, inverse[2], root[2];
        toy_elem a, r;
        toy_from_bytes(&a, bytes);
        toy_inv(&r, &a);
        toy_to_bytes(inverse, &r);
        int status = toy_sqrt(&r, &a);
        toy_to_bytes(root, &r);
        printf("%%d %%d %%d\\n", inverse[0] | inverse[1] << 8, root[0] | root[1] << 8, status);
    }
    return 0;
}
"""


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("modulus", [P, 2**16 - 99, 5 * 2**13 + 1])
def test_every_inverse_and_root(modulus, target, tmp_path):
    """The moduli are 3 modulo 4, 5 modulo 8 and 1 modulo 2^13, which take different roots."""
    description = {"name": "toy", "modulus": modulus}
    generated = limbsmith.generate(description, targets=target, ops="inv,sqrt,from_bytes,to_bytes")
    generated.write(tmp_path)
    assert json.loads(generated.files["toy.json"])["procedures"]
    (tmp_path / "main.c").write_text(_EVERY_ELEMENT % {"size": modulus})
    compiler, *emulator = ("cc",) if target == native_target() else CROSS[target]
    run(compiler, *STRICT, "-static", *sources(tmp_path), "-o", tmp_path / "main")
    rows = [[*map(int, line.split())] for line in run(*emulator, tmp_path / "main").splitlines()]
    squares = {x * x % modulus for x in range(modulus)}
    assert len(rows) == modulus
    for x, (inverse, root, status) in enumerate(rows):
        assert inverse == (x and pow(x, -1, modulus))
        assert (status == 0) == (x in squares)
        assert status or root * root % modulus == x
