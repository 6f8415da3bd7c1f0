"""The functions over `NAME_point`: on every input of tiny curves, and on samples of small ones."""

import os
from itertools import count, product
from math import prod
from pathlib import Path
from random import Random

import pytest
from curve_programs import CurveProgram
from curve_reference import Reference
from point_programs import ARGUMENTS, PointProgram
from running import CROSS, native_target
from test_curves_small import SHAPES, small_curve
from toolchain import run

import limbsmith
from limbsmith.description import limits

LONG = bool(os.environ.get("LIMBSMITH_LONG"))
POINT_OPS = ",".join(ARGUMENTS)

# The form, the field, a, the least b or d, and the cofactor.
TINY = {
    "prime_order": ("weierstrass", 263, 260, 1, 1),  # the least for Hamburg's ladder
    "order_two": ("weierstrass", 67, 1, 1, 2),
    "three_of_order_two": ("weierstrass", 73, 0, 1, 12),  # whose roots need Tonelli's loop
    "odd_cofactor": ("weierstrass", 61, 2, 1, 9),
    "complete": ("edwards", 67, 1, 2, 4),
    "minus_one": ("edwards", 149, 148, 2, 8),  # its sign needs a second byte
    "infinite_of_order_two": ("edwards", 67, 66, 2, 4),
    "infinite_of_order_four": ("edwards", 67, 66, 1, 8),
    "both_infinite": ("edwards", 73, 1, 4, 16),
    "odd_degree": ("binary", 0b10000011, 1, 1, 2),
    "even_degree": ("binary", 0b1000011, 0, 1, 8),
}


def tiny_curve(shape):
    """Its description, and all its points."""
    form, modulus, a, least, cofactor = TINY[shape]
    for b in count(least):
        assert b < modulus
        is_singular = {"weierstrass": 4 * a**3 + 27 * b * b, "edwards": a - b}.get(form, 1)
        if is_singular % modulus == 0:
            continue
        reference = Reference(form, modulus, a, b)
        points = [None, *reference.cubic.points()]
        order, rest = divmod(len(points), cofactor)
        infinite = [x for x in points if not reference.from_cubic(x)]
        is_prime = order > 2 and prod(order % x for x in range(2, order))
        fits = form != "edwards" or bool(infinite) == ("infinite" in shape)
        if is_prime and fits and not rest and cofactor % order and (cofactor > 1 or order > 256):
            break
    base = next(filter(None, (reference.cubic.multiple(cofactor, x) for x in points)))
    curve = {"form": form, "a": a, "d" if form == "edwards" else "b": b, "order": order}
    curve |= {"cofactor": cofactor, "base": [*reference.from_cubic(base)]}
    field = {"polynomial": hex(modulus)} if form == "binary" else {"modulus": modulus}
    return {"name": "toy", **field, "curve": curve}, points


def _near_encodings(program):
    """Every string that a decoder could mistake for a point, where a coordinate has one byte."""
    reference = program.curve.reference
    values = [x.to_bytes(reference.length, "big") for x in range(2 * reference.field.size)[:256]]
    if program.reference.is_edwards:
        return [x + y for x in values for y in (b"", b"\0", b"\1", b"\x40", b"\x80", b"\xc0")]
    prefixes = [bytes([x]) for x in (*range(8), 0x82, 0x84)]
    whole = [b"\4" + x + y for x, y in product(values[: reference.field.size + 2], repeat=2)]
    return [
        b"",
        *prefixes,
        *(x + y for x in prefixes for y in values),
        *whole[:: reference.length**4],
    ]


@pytest.mark.parametrize(
    ("shape", "target"), [*product(TINY, CROSS)] if LONG else [(x, "c") for x in TINY]
)
def test_every_pair_and_every_string(shape, target, tmp_path, monkeypatch):
    """No curve that a user can describe is small enough for this."""
    monkeypatch.setattr(limits, "MIN_BITS", 4)
    description, points = tiny_curve(shape)
    generated = limbsmith.generate(description, targets=target, ops=POINT_OPS)
    program = PointProgram(CurveProgram(generated, tmp_path, target), emulated=5000)
    members, chance = program.cubic.multiples(program.base), Random(shape)
    program.check_constants()
    program.check_each(points)
    program.check_sums([*product(points, repeat=2)])
    program.check_decoding(_near_encodings(program), points, members.__contains__)
    scalars = [*range(min(len(points), 40) + 2), 0x55, 0xAB, -1]
    program.check_multiples([(chance.randrange(-300, 300), v, p) for v in scalars for p in points])
    program.check_multiples(
        [(u, v, program.base) for u in range(256) for v in (u, -u % len(members))]
    )


def _small_cases():
    """Lanes differ by the target, and the rest only by the form."""
    quick = {
        "x86_64": ("prime_order", "long_complete", "square_d", "a_is_one"),
        "aarch64": ("dense", "dense_complete"),
        "armv7": ("complete", "tiny_order", "long_a"),
    }
    shapes = [shape for shape, (form, *_) in SHAPES.items() if form != "montgomery"]
    return [(x, target) for target in CROSS for x in (shapes if LONG else quick[target])]


@pytest.mark.parametrize(("shape", "target"), _small_cases())
def test_small_curves_on_each_target(shape, target, tmp_path):
    description, affine = small_curve(shape)
    generated = limbsmith.generate(description, targets=target, ops=POINT_OPS)
    program = PointProgram(CurveProgram(generated, tmp_path, target))
    program.check_sample([program.curve.reference.to_cubic(*x) for x in affine[:16]], 40)
    report = limbsmith.verify(_written(generated, tmp_path / "proved"))
    assert report.ok, report.text()


def _written(generated, folder):
    generated.write(folder)
    return folder


@pytest.mark.parametrize("shape", ["prime_order", "complete", "a_is_one"])
@pytest.mark.parametrize("target", ["c", native_target()])
def test_no_access_is_past_a_length(shape, target, tmp_path):
    generated = limbsmith.generate(small_curve(shape)[0], targets=target, ops=POINT_OPS)
    program = CurveProgram(generated, tmp_path, target)
    assert run(*program.link(Path(__file__).with_name("point_lengths.c"))) == "passed"


@pytest.mark.parametrize("op", ARGUMENTS)
def test_each_function_stands_alone(op, tmp_path):
    shape = ["prime_order", "square_d", "a_is_one"][len(op) % 3]
    description, affine = small_curve(shape)
    generated = limbsmith.generate(description, targets="c", ops=op)
    program = PointProgram(CurveProgram(generated, tmp_path, "c", compiler="clang"))
    assert program.curve.curve["api"] == [f"toy_{op}", "toy_scalarmult_backend"]
    assert "toy_scalar_elem" not in generated.files["toy.h"]
    program.check_sample([program.curve.reference.to_cubic(*x) for x in affine[:3]], 3)


@pytest.mark.parametrize("compiler", ["cc", "clang"] if LONG else ["cc"])
@pytest.mark.parametrize("shape", ["prime_order", "a_is_zero", "square_d", "a_is_one"])
def test_only_the_double_product_tells_of_its_operands(shape, compiler, tmp_path):
    """The assembly is proved not to, so this is of the C, as a compiler optimises it."""
    generated = limbsmith.generate(small_curve(shape)[0], targets="c", ops=POINT_OPS)
    flags = ("-O2", "-gdwarf-4")
    program = PointProgram(CurveProgram(generated, tmp_path, "c", flags=flags, compiler=compiler))
    for name, (errors,) in program.watch(under_valgrind=True):
        assert bool(errors) == ("vartime" in name), name
    for name, (_, different) in program.watch(under_valgrind=False):
        assert not different or "vartime" in name, name
