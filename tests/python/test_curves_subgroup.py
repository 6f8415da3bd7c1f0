"""`scalarmult` accepts a point of the curve exactly if it is a multiple of the base point."""

import os
import subprocess
from functools import partial
from pathlib import Path
from random import Random

import pytest
from curve_programs import CurveProgram, multiplications
from curve_reference import Reference
from running import CROSS, native_target
from toolchain import STRICT, run, sources

import limbsmith
from limbsmith.codegen.targets.procedures import BACKENDS_BY_NAME
from limbsmith.ir.contract import Contract
from limbsmith.protocols.drivers.divsteps import is_square
from limbsmith.protocols.interface import Interface
from limbsmith.protocols.unit import string

LONG = bool(os.environ.get("LIMBSMITH_LONG"))
EVEN, ODD = 0x1002B, 0x20009  # polynomials of degree 16 and 17

# The form, the modulus, a, b or d, the order, the cofactor, and the method. PARI found them.
# A name gives the cofactor's group, or says what else is special.
QUICK = {
    "edwards_2x2": ("edwards", 32789, 21754, 17677, 8179, 4, "descent"),
    "edwards_2x4": ("edwards", 32771, 12485, 6414, 4111, 8, "descent"),
    "edwards_12_incomplete": ("edwards", 32789, 22466, 28339, 2711, 12, "order"),
    "edwards_7_twice": ("edwards", 32789, 29165, 11073, 7, 4648, "order"),
    "weierstrass_3": ("weierstrass", 32771, 30970, 7280, 10867, 3, "order"),
    "weierstrass_4x4": ("weierstrass", 32789, 16094, 17171, 2063, 16, "descent"),
    "weierstrass_5_and_25": ("weierstrass", 32771, 28114, 10419, 5, 6525, "order"),
    "binary_8_even": ("binary", EVEN, 27912, 61683, 8171, 8, "traces"),
}
MORE = {
    "weierstrass_2": ("weierstrass", 32771, 20581, 12377, 16421, 2, "descent"),
    "edwards_4": ("edwards", 32771, 28950, 13147, 8179, 4, "descent"),
    "edwards_4_with_i": ("edwards", 32789, 25561, 13933, 8233, 4, "descent"),
    "edwards_4_incomplete": ("edwards", 32771, 24252, 17565, 8161, 4, "descent"),
    "edwards_8": ("edwards", 32771, 12597, 31653, 4139, 8, "descent"),
    "edwards_8_with_i": ("edwards", 32789, 23931, 14730, 4079, 8, "descent"),
    "edwards_8_incomplete": ("edwards", 32801, 9627, 28689, 4091, 8, "descent"),
    "edwards_2x4_with_i": ("edwards", 32789, 22552, 14350, 4129, 8, "descent"),
    "edwards_2x4_no_squares": ("edwards", 32771, 17519, 11487, 4057, 8, "descent"),
    "edwards_16": ("edwards", 32771, 17489, 28564, 2063, 16, "descent"),
    "edwards_2x8": ("edwards", 32771, 12521, 23537, 2039, 16, "descent"),
    "edwards_4x4": ("edwards", 32789, 14396, 11233, 2039, 16, "descent"),
    "edwards_4x8": ("edwards", 32789, 31782, 7413, 1033, 32, "descent"),
    "edwards_12": ("edwards", 32771, 2765, 10139, 2711, 12, "order"),
    "edwards_2x6": ("edwards", 32789, 24651, 8852, 2753, 12, "order"),
    "edwards_2x12": ("edwards", 32789, 22593, 32132, 1361, 24, "order"),
    "edwards_5_and_25": ("edwards", 32771, 25446, 32739, 5, 6600, "order"),
    "edwards_121": ("edwards", 32803, 25894, 27092, 11, 2992, "order"),
    "weierstrass_4": ("weierstrass", 32771, 29600, 30888, 8117, 4, "descent"),
    "weierstrass_2x2": ("weierstrass", 32771, 4571, 9233, 8171, 4, "descent"),
    "weierstrass_6": ("weierstrass", 32771, 17393, 30003, 5437, 6, "order"),
    "weierstrass_8": ("weierstrass", 32771, 31536, 16530, 4099, 8, "descent"),
    "weierstrass_2x4": ("weierstrass", 32771, 18707, 29166, 4099, 8, "descent"),
    "weierstrass_3x3": ("weierstrass", 32779, 14699, 1757, 3659, 9, "order"),
    "weierstrass_2x6": ("weierstrass", 32771, 2257, 18265, 2741, 12, "order"),
    "weierstrass_16": ("weierstrass", 32771, 15345, 6255, 2029, 16, "descent"),
    "weierstrass_2x8": ("weierstrass", 32771, 4991, 28258, 2053, 16, "descent"),
    "weierstrass_128": ("weierstrass", 32779, 17595, 26425, 257, 128, "order"),
    "weierstrass_13_twice": ("weierstrass", 32839, 578, 30557, 13, 2548, "order"),
    "weierstrass_169": ("weierstrass", 32839, 22094, 22232, 13, 2509, "order"),
    "binary_2_even": ("binary", EVEN, 3160, 8194, 32839, 2, "traces"),
    "binary_2_odd": ("binary", ODD, 92527, 110498, 65293, 2, "traces"),
    "binary_4_even": ("binary", EVEN, 51221, 26280, 16381, 4, "traces"),
    "binary_4_odd": ("binary", ODD, 76102, 92179, 32789, 4, "traces"),
    "binary_8_odd": ("binary", ODD, 108478, 4720, 16411, 8, "traces"),
    "binary_16_even": ("binary", EVEN, 16208, 62077, 4079, 16, "order"),
    "binary_16_odd": ("binary", ODD, 5272, 108390, 8167, 16, "traces"),
    "binary_6": ("binary", EVEN, 18509, 57693, 10987, 6, "order"),
    "binary_12": ("binary", EVEN, 22455, 23830, 5443, 12, "order"),
    "binary_17_twice": ("binary", EVEN, 33121, 57388, 17, 3842, "order"),
    "binary_5_twice": ("binary", EVEN, 27698, 1887, 5, 13120, "order"),
}
CURVES = QUICK | MORE

P25519, ORDER_25519 = 2**255 - 19, 2**252 + 0x14DEF9DEA2F79CD65812631A5CF5D3ED
D25519 = -121665 * pow(121666, -1, P25519) % P25519
ORDER_448 = 2**446 - 0x8335DC163BB124B65129C96FDE933D8D723A70AADC873D6D54A7BB0D
ORDER_K233 = 0x8000000000000000000000000000069D5BB915BCD46EFB1AD5F173ABDF
LARGE = {
    "edwards25519": ("edwards", P25519, P25519 - 1, D25519, ORDER_25519, 8, "descent"),
    "k233": ("binary", 2**233 + 2**74 + 1, 0, 1, ORDER_K233, 4, "traces"),
    "edwards448": ("edwards", 2**448 - 2**224 - 1, 1, -39081, ORDER_448, 4, "descent"),
}


def _description(curve, base):
    form, modulus, a, b, order, cofactor, _ = curve
    field = {"polynomial": hex(modulus)} if form == "binary" else {"modulus": hex(modulus)}
    numbers = {"a": a, "d" if form == "edwards" else "b": b, "order": order, "cofactor": cofactor}
    table = {"form": form, "base": [*map(hex, base)], **{x: hex(y) for x, y in numbers.items()}}
    ops = ["scalarmult", *["scalarmult_vartime"] * (form == "binary")]
    return {"name": "toy", **field, "curve": table, "ops": ops}


def _program(curve, base, directory, target="c"):
    generated = multiplications(_description(curve, base), target)
    program = CurveProgram(generated, directory, target, flags=("-O1",))
    assert program.curve["subgroup_test"] == curve[-1]
    return program


def _some_base(curve):
    form, modulus, a, b, _, cofactor, _ = curve
    reference = Reference(form, modulus, a, b)
    point = next(reference.cubic.random_points(Random(0)))
    return reference.from_cubic(reference.cubic.multiple(cofactor, point))


def _of_order(reference, order, points, size):
    """An affine point of that order, from the first of the points that has such a multiple."""
    cubic = reference.cubic
    while size % order == 0:
        size //= order
    point = next(filter(None, (cubic.multiple(size, point) for point in points)))
    while following := cubic.multiple(order, point):
        point = following
    return reference.from_cubic(point)


def _check_every_point(curve, directory, *, stated=None, base=None):
    form, modulus, a, b, order, cofactor, method = curve
    reference = Reference(form, modulus, a, b)
    points = reference.cubic.points()
    assert len(points) + 1 == order * cofactor
    base = base or _of_order(reference, order, points, order * cofactor)
    stated_curve = (*curve[:5], stated or cofactor, method)
    program = _program(stated_curve, base, directory)
    members = {*map(reference.from_cubic, reference.cubic.multiples(reference.to_cubic(*base)))}
    affine = [*filter(None, map(reference.from_cubic, [None, *points]))]
    verdicts = program.verdicts(reference.encode(*point) for point in affine)
    wrong = [
        (point, verdict)
        for point, verdict in zip(affine, verdicts, strict=True)
        if {*verdict} != {"y" if point in members else "n"}
    ]
    assert not wrong[:5]
    return program


@pytest.mark.parametrize("name", CURVES if LONG else QUICK)
def test_every_point_of_a_small_curve(name, tmp_path):
    program = _check_every_point(CURVES[name], tmp_path)
    if name in ("edwards_2x4", "edwards_7_twice", "binary_8_even") or LONG:
        program.check_secrecy()


def test_a_wrong_cofactor_that_hasse_allows(tmp_path):
    """The curve has 257 * 129 points, so halving would let the points of order 3 through."""
    curve = ("weierstrass", 32801, 23106, 25716, 257, 129, "order")
    _check_every_point(curve, tmp_path, stated=128)


@pytest.mark.parametrize("has_fifth", [False, True] if LONG else [False])
def test_either_kind_of_subgroup_of_order_5(has_fifth, tmp_path):
    """In Z/5 x Z/25 only one is made of multiples of 5, which Tate's pairing cannot see."""
    form, modulus, a, b, *_ = curve = QUICK["weierstrass_5_and_25"]
    cubic = Reference(form, modulus, a, b).cubic
    parts = {cubic.multiple(261, point) for point in cubic.points()[:2000]}
    fifths = {cubic.multiple(5, point) for point in parts}
    fitting = (x for x in parts if x and not cubic.multiple(5, x) and (x in fifths) == has_fifth)
    _check_every_point(curve, tmp_path, base=min(fitting))


@pytest.mark.parametrize("name", LARGE if LONG else ["k233"])
def test_every_coset_of_a_standard_curve(name, tmp_path):
    _program(LARGE[name], _some_base(LARGE[name]), tmp_path).check_cosets()


def test_every_coset_of_e521(tmp_path):
    """A long run of the catalogue has every back end."""
    generated = limbsmith.generate("e521", backends="c64", ops="scalarmult")
    program = CurveProgram(generated, tmp_path, "c", flags=("-O1",))
    assert program.reference.encode(1, 0) in program.check_cosets()
    program.check_secrecy()


@pytest.mark.parametrize("target", CROSS if LONG else ["aarch64"])
def test_the_descent_around_assembly(target, tmp_path):
    curve = QUICK["edwards_2x4"]
    assert _program(curve, _some_base(curve), tmp_path, target).check_cosets()


def test_lanes_where_only_the_order_can_tell(tmp_path):
    curve = ("edwards", 2**26 - 5, 1, 106, 5592767, 12, "order")
    program = _program(curve, _some_base(curve), tmp_path, "x86_64")
    assert {"avx2x4", "ifmax4"} <= {x["backend"] for x in program.curve["functions"]}
    program.check_cosets()
    if native_target() == "x86_64":
        program.check_secrecy()


class _WithSymbol(Interface):
    """Makes a function of Legendre's symbol, which a curve has only inside its procedures."""

    def _of_field(self, u, element_bytes):
        # It borrows an op that has a comment to print.
        contract = Contract("trace_check", (string("a", u.encoding.size),), returns_int=True)
        made = u.public(u.symbol("is_square"), contract, partial(is_square, u), guarded=False)
        written = super()._of_field(u, element_bytes)
        written.operations[contract.op] = made
        return written


@pytest.mark.parametrize("backend", ["c64", "c32", "x64", "a64", "armv6"])
def test_legendres_symbol_of_long_numbers(backend, tmp_path, monkeypatch):
    """A small curve's gcd ends within a batch, and sparse numbers take the rarest paths."""
    monkeypatch.setattr("limbsmith.api.interface_for", lambda given, *_: _WithSymbol(given))
    description, chance = {"name": "toy", "modulus": P25519, "ops": "add"}, Random(3)
    limbsmith.generate(description, backends=backend).write(tmp_path)
    values = [x + y for x in (1 << at for at in range(2, 255)) for y in (-3, -1, 0, 1)]
    values += [chance.randrange(1, P25519) >> chance.randrange(200) for _ in range(4000)]
    values += [P25519 - x for x in values]
    target = BACKENDS_BY_NAME[backend].target
    compiler, *runner = ["cc"] if target in ("c", native_target()) else CROSS[target]
    program, source = tmp_path / "symbols", Path(__file__).with_name("curve_squares.c")
    flags = "-O1", "-static", f"-DIS_SQUARE=toy_is_square_{backend}", f"-I{tmp_path}"
    run(compiler, *STRICT, *flags, source, *sources(tmp_path), "-o", program)
    given = b"".join(x.to_bytes(32, "little") for x in values)
    found = subprocess.run([*runner, program], input=given, capture_output=True, check=True).stdout
    assert [*found] == [pow(x, P25519 // 2, P25519) == 1 for x in values]
