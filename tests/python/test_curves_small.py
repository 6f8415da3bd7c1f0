"""Curves small enough to count, where the exceptional cases of every formula are easy to reach."""

import os
from functools import cache
from itertools import count, product
from random import Random

import pytest
from curve_programs import CurveProgram, multiplications
from curve_reference import Reference
from running import CROSS

import limbsmith

LONG = bool(os.environ.get("LIMBSMITH_LONG"))
P, Q, LONG_P, GF = 2**17 - 1, 65537, 2**26 - 5, 2**17 + 2**3 + 1
DENSE = 0x2C9D53

# The form, the modulus, a, the least b or d, what the cofactor must be a multiple of, and choices.
SHAPES = {
    "prime_order": ("weierstrass", P, P - 3, 2, 1, {}),
    "a_is_zero": ("weierstrass", P, 0, 2, 12, {"window": 2, "teeth": 1}),
    "long_coefficients": ("weierstrass", LONG_P, 2**25 - 9, 2**24 + 5, 1, {"window": 6}),
    "tiny_order": ("weierstrass", Q, 5, 2, 20, {"window": 4}),
    "complete": ("edwards", P, 1, 3, 4, {}),
    "square_d": ("edwards", Q, Q - 1, 4, 8, {"window": 3}),
    "non_square_a": ("edwards", LONG_P, LONG_P - 1, 2**25 + 7, 4, {}),
    "montgomery": ("montgomery", P, 6, 0, 8, {}),
    "odd_a": ("montgomery", LONG_P, 7, 0, 4, {"table_bytes": 1024}),
    "a_is_one": ("binary", GF, 1, 2, 2, {}),
    "koblitz": ("binary", GF, 0, 1, 4, {"shared_products": False}),
    "long_a": ("binary", GF, 0x1ABCD, 0x12345, 6, {"teeth": 2}),
    "long_complete": ("edwards", LONG_P, 5001**2, LONG_P - 5003**2, 4, {"window": 2}),
    "dense": ("weierstrass", DENSE, 0x15A5A5, 2, 1, {}),
    "dense_windows": ("weierstrass", DENSE, DENSE - 3, 2, 1, {"method": "windows"}),
    "dense_complete": ("edwards", DENSE, 1, DENSE - 9, 4, {}),
    "dense_montgomery": ("montgomery", DENSE, 0x1234, 0, 4, {}),
}
LANES = {
    "x86_64": {
        "scalarmult": ("avx2x4", "ifmax4", "ifma2x4"),
        "scalarmult_base": ("avx2x4", "ifmax4", "ifmax8"),
    },
    "aarch64": dict.fromkeys(("scalarmult", "scalarmult_base"), ("a64_neonx2",)),
    "armv7": dict.fromkeys(("scalarmult", "scalarmult_base"), ("neonx2",)),
}
IN_LANES = [
    *((shape, "x86_64") for shape in ("prime_order", "long_complete", "odd_a")),
    *(product(("dense", "dense_complete", "dense_montgomery"), CROSS) if LONG else ()),
    *[("dense", "x86_64"), ("dense_complete", "aarch64"), ("dense_montgomery", "armv7")]
    * (not LONG),
]
_ROOTS = {y * y % Q: y for y in range(Q)}  # the other primes are 3 modulo 4


def _factors(number):
    least = next((x for x in range(2, int(number**0.5) + 1) if number % x == 0), number)
    return [least, *_factors(number // least)] if number > 1 else []


def _some_points(reference, chance):
    """Each starts from a random x, and solves for y. Hamburg's ladder treats x = 0 apart."""
    f, cubic, points = reference.field, reference.cubic, []
    special = [0] * (reference.form == "weierstrass")
    while len(points) < 6:
        x = special.pop() if points and special else chance.randrange(1, f.size)
        if reference.form == "binary":
            term, root = f.div(cubic.right(x), f.mul(x, x)), 0
            for at in range(reference.bits):
                term, root = f.mul(term, term), root ^ term * (1 - at % 2)
            roots = [f.mul(root, x)]
        else:
            square = f.div(cubic.right(x), cubic.twist)
            roots = [
                _ROOTS.get(square, 0) if f.size == Q else pow(square, (f.size + 1) // 4, f.size)
            ]
        points += [(x, y) for y in roots if cubic.left(x, y) == cubic.right(x)][:1]
    return points


@cache
def small_curve(shape):
    """Its description, and points of every order that was found."""
    form, modulus, a, b, multiple, choices = SHAPES[shape]
    for step in count():
        coefficients = {"a": a + 4 * step} if form == "montgomery" else {"a": a}
        if form != "montgomery":
            coefficients["d" if form == "edwards" else "b"] = b * (step + 1) ** 2 % modulus
        if form in ("weierstrass", "binary"):
            coefficients["b"] = b + step
        reference = Reference(form, modulus, *coefficients.values())
        points = _some_points(reference, Random(step))
        size = reference.cubic.count_points(points) or 1
        order = 5 if shape == "tiny_order" else max(_factors(size), default=2)
        fits = size == order if multiple == 1 else size // order % multiple == 0
        base = reference.cubic.multiple(size // order, points[0])
        if shape == "prime_order":
            fits = fits and any(x == 0 for x, _ in points)
        if order > 2 and size % order == 0 and fits and base:
            break
    divisors = [x for x in range(1, 200) if size % x == 0]
    points += [reference.cubic.multiple(size // x, point) for x in divisors for point in points]
    points.insert(1, reference.cubic.multiple(7, base))
    affine = dict.fromkeys(filter(None, map(reference.from_cubic, points)))
    curve = {
        "form": form,
        **coefficients,
        "base": list(reference.from_cubic(base))[: 1 if form == "montgomery" else 2],
        "order": order,
        "cofactor": size // order,
        **choices,
    }
    field = {"polynomial": hex(modulus)} if form == "binary" else {"modulus": modulus}
    return {"name": "toy", **field, "curve": curve}, list(affine)[:24]


def _cases(program, points, chance):
    reference, order, top = program.reference, program.order, 256 ** program.curve["scalar_bytes"]
    multiples = {k * order for k in (0, 1, 2, 3, program.cofactor, top // order)}
    reach = (2 << (program.curve["window"] or 1)) + 2
    near = [x + step for x in multiples for step in range(-reach, reach)]
    spread = [chance.randrange(top) for _ in range(30)]
    # Each of these has a neighbour of the order as its top bits.
    spread += [(order + x << shift) + x for shift in range(1, 8) for x in range(-reach, reach, 2)]
    pairs = [(k, program.base) for k in near + spread]
    for x, y in points:
        scalars = [*range(-2, 10), *chance.sample(near, 8), *chance.sample(spread, 8)]
        pairs += [(k, reference.encode(x, y)) for k in scalars]
    (x, y), size, full = points[0], reference.field.size, 256**reference.length - 1
    strange = [(x, y ^ 1), (x ^ 1, y), (x + size, y), (x, y + size), (0, 0), (full, full), (1, 0)]
    strange += [(size - 1, 0), (size, 1), *((chance.randrange(size), 1) for _ in range(20))]
    return pairs + [(chance.randrange(top), reference.encode(*point)) for point in strange]


def _targets():
    """Each shape runs in C, or else on one target. A long run has it on all three."""
    chosen = {"montgomery": "armv7", "odd_a": "aarch64", "long_a": "armv7", "tiny_order": "aarch64"}
    for shape in SHAPES:
        targets = [chosen.get(shape, "c"), *[*CROSS] * LONG]
        yield from ((shape, x) for x in dict.fromkeys(targets) if (shape, x) not in IN_LANES)


def _checked(shape, target, directory):
    description, points = small_curve(shape)
    program = CurveProgram(multiplications(description, target), directory, target)
    program.check_against_reference(_cases(program, points, Random(shape)))
    return program


@pytest.mark.parametrize(("shape", "target"), list(_targets()))
def test_every_kind_of_scalar_and_point(shape, target, tmp_path):
    _checked(shape, target, tmp_path)


@pytest.mark.parametrize(("shape", "target"), IN_LANES)
def test_each_form_in_lanes(shape, target, tmp_path):
    served = {(x["op"], x["backend"]) for x in _checked(shape, target, tmp_path).curve["functions"]}
    assert served >= {(op, x) for op, backends in LANES[target].items() for x in backends}


def test_prime_order_where_a_is_zero(tmp_path):
    """Some formulas of Hamburg's ladder then have an input that they do not read."""
    order = 1049791
    curve = {
        "form": "weierstrass",
        "a": 0,
        "b": 168,
        "base": [1, 13],
        "order": order,
        "cofactor": 1,
    }
    description = {"name": "toy", "modulus": 2**20 - 3, "curve": curve}
    generated = limbsmith.generate(description, backends="avx2x4,c64", ops="scalarmult")
    program = CurveProgram(generated, tmp_path, "x86_64")
    scalars = [x + step for x in (0, order, 2**21) for step in range(-9, 10)]
    program.check_against_reference([(k, program.base) for k in scalars])


@pytest.mark.parametrize(
    ("shape", "change", "message"),
    [
        ("prime_order", {"a": -3, "b": 2}, "curve: is singular"),
        ("complete", {"d": 1}, "curve: is singular"),
        ("montgomery", {"a": -2}, "curve: is singular"),
        ("a_is_one", {"b": 0}, "curve: is singular"),
        ("prime_order", {"base": [1, 1]}, "curve.base: is not on the curve"),
        ("complete", {"base": [2, 3]}, "curve.base: is not on the curve"),
        ("complete", {"base": [0, 1]}, "curve.base: is the neutral point"),
        ("montgomery", {"base": [-1], "a": 1}, "curve.base: is not on the curve, but on its twist"),
        ("a_is_one", {"base": ["x^3 + 1", 1]}, "curve.base: is not on the curve"),
        ("a_is_one", {"base": [2**17, 1]}, "curve.base: 131072 is out of the field's range"),
        ("montgomery", {"base": [1, 2]}, "curve.base: expected"),
        *((x, {"order": 101}, "curve.order: is not the order") for x in [*SHAPES][::2]),
        ("montgomery", {"order": 101}, "curve.order: is not the order"),
        ("tiny_order", {"order": 15}, "curve.order: is not an odd prime"),
        ("prime_order", {"order": 0}, "curve.order: is not positive"),
        ("prime_order", {"cofactor": 2}, "curve.cofactor: is wrong"),
        ("prime_order", {"form": "hessian"}, "curve.form: unknown form"),
        ("prime_order", {"form": "binary"}, "curve.form: binary needs a binary field"),
        ("prime_order", {"d": 1}, "unknown key"),
        ("prime_order", {"a": 1.5}, "curve.a: expected a number"),
        ("prime_order", {"window": 9}, "curve.window: expected a number from 2 to 6"),
        ("prime_order", {"method": "comb"}, "curve.method: unknown method"),
        ("prime_order", {"method": "ladder", "window": 3}, "a ladder has no window"),
        ("a_is_zero", {"method": "ladder"}, "curve.method: "),
        ("complete", {"method": "ladder"}, "unknown key"),
        ("prime_order", {"teeth": 8, "table_bytes": 1024}, "no comb with that many teeth fits"),
    ],
)
def test_a_wrong_curve_is_refused(shape, change, message):
    description, _ = small_curve(shape)
    with pytest.raises(limbsmith.InputError, match=message):
        limbsmith.generate(description | {"curve": description["curve"] | change}, targets="c")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"modulus": 3 * P}, "modulus: is not prime"),
        ({"ops": ["scalarmult_vartime"]}, "unknown op"),
        ({"formulas": {"curve_add": {"inputs": "x", "outputs": "y", "steps": "y = x"}}}, "keeps"),
    ],
)
def test_a_curve_needs_a_fitting_description(change, message):
    with pytest.raises(limbsmith.InputError, match=message):
        limbsmith.generate(small_curve("prime_order")[0] | change, targets="c")


@pytest.mark.parametrize(
    ("shape", "op"),
    [
        ("prime_order", "scalarmult"),
        ("square_d", "scalarmult_base"),
        ("montgomery", "scalarmult_base"),
        ("a_is_one", "scalarmult_vartime"),
    ],
)
def test_one_op_alone_compiles_cleanly_with_clang(shape, op, tmp_path):
    generated = limbsmith.generate(small_curve(shape)[0], targets="c", ops=op)
    program = CurveProgram(generated, tmp_path, "c", compiler="clang")
    assert {function["op"] for function in program.curve["functions"]} == {op}
    program.check_against_reference([(12345, program.base)])
