"""The bundled curves, against published vectors, OpenSSL and the reference."""

import hashlib
import json
import os
import re
import subprocess
from collections import Counter
from itertools import product
from pathlib import Path
from random import Random

import curve_openssl
import pytest
from curve_exceptions import exceptional_cases
from curve_programs import CurveProgram
from point_programs import PointProgram
from running import CROSS, native_target
from toolchain import missing, run

import limbsmith
from limbsmith import resources

LONG = bool(os.environ.get("LIMBSMITH_LONG"))
ROOT = Path(__file__).parents[2]
VECTORS = ROOT / os.environ.get("VECTORS", "../shared/vectors")
WYCHEPROOF = {
    "x25519": "x25519_test.json",
    "x448": "x448_test.json",
    "secp521r1": "ecdh_secp521r1_ecpoint_test.json",
    "b409": "ecdh_sect409r1_test.json",
}
SECT409R1_KEY = "307e301006072a8648ce3d020106052b81040025036a00"
# RFC 7748, section 5.2: after one iteration, and after a thousand.
ITERATED = {
    "x25519": (
        "422c8e7a6227d7bca1350b3e2bb7279f7897b87bb6854b783c60e80311ae3079",
        "684cf59ba83309552800ef566f2f4d3c1c3887c49360e3875f2eb94d99532c51",
    ),
    "x448": (
        "3f482c8a9f19b01e6c46ee9711d9dc14fd4bf67af30765c2ae2b846a"
        "4d23a8cd0db897086239492caf350b51f833868b9bc2b3bca9cf4113",
        "aa3b4749d55b9daf1e5b00288826c467274ce3ebbdd5c17b975e09d4"
        "af6c67cf10d087202db88286e2b79fceea3ec353ef54faa26e219f38",
    ),
}
# RFC 8032, section 7.1: secret keys, and their public keys.
ED25519_KEYS = {
    "9d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60": (
        "d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a"
    ),
    "4ccd089b28ff96da9db6c346ec114e0f5b8a319f35aba624da8cf6ed4fb8a6fb": (
        "3d4017c3e843895a92b70aa74d1b7ebc9c982ccf2ec4968cc0cd55f12af4660c"
    ),
    "c5aa8df43f9f837bedb7442f31dcb7b166d38535076f094b85ce3a2e0b4458f7": (
        "fc51cd8e6218a1a38da47ed00230f0580816ed13ba3303ac5deb911548908025"
    ),
}


def _builds():
    """A long run has every curve on every target."""
    yield from product(("x25519", "b233", "secp256r1"), [native_target()])
    yield from product(resources.bundled("curves") if LONG else (), CROSS)


@pytest.fixture(scope="module", params=[*dict.fromkeys(_builds())], ids="-".join)
def program(request, tmp_path_factory):
    name, target = request.param
    generated = limbsmith.generate(name, targets=target)
    return CurveProgram(generated, tmp_path_factory.mktemp(name), target, flags=("-O1",))


def test_edge_scalars_and_random_points(program):
    reference, order, chance = program.reference, program.order, Random(1)

    def case(value, point):
        scalar = program.scalar(value)
        if program.name in curve_openssl.NAMES:
            return scalar, point, curve_openssl.scalarmult(program.name, scalar, point)
        return scalar, point, reference.scalarmult(scalar, point, program.cofactor)

    edges = [0, 1, -1, order - 1, order, order + 1, order - 18, order + 30, 2 * order + 1]
    cases = [case(value, program.base) for value in edges]
    for _ in range(3):
        cases.append(case(chance.getrandbits(1024), cases[-1][2][1]))
    cases.append(case(chance.getrandbits(1024), program.base))
    cases += [case(chance.getrandbits(1024), cases[-1][2][1]), case(5, b"\xff" * len(program.base))]
    program.check(cases)


def test_exceptional_scalars_and_points(program):
    if (program.curve["form"], program.cofactor) != ("weierstrass", 1):
        pytest.skip("they are those of a Weierstrass curve of prime order")
    program.check(exceptional_cases(program, every=LONG))


@pytest.mark.skipif(LONG, reason="the test above then has every curve on every target")
@pytest.mark.parametrize(
    ("name", "target"), [("secp384r1", "aarch64"), ("secp256k1_curve", "x86_64")]
)
def test_exceptional_scalars_and_points_of_other_curves(name, target, tmp_path):
    generated = limbsmith.generate(name, targets=target, ops="scalarmult")
    program = CurveProgram(generated, tmp_path, target)
    program.check(exceptional_cases(program, every=False))


def test_points_outside_the_subgroup_are_refused(program):
    if program.cofactor == 1 or program.curve["form"] == "montgomery":
        pytest.skip("it accepts every point of the curve")
    assert len(program.check_cosets()) == 4 * (program.cofactor - 1)


def test_the_point_functions(program):
    if program.reference.form == "montgomery":
        assert "points" not in program.curve
        return
    chance, cubic = Random(3), program.reference.cubic
    anywhere = next(cubic.random_points(chance))
    small = [cubic.multiple(program.order, anywhere)] * (program.cofactor > 1)
    PointProgram(program, emulated=12).check_sample([anywhere, *filter(None, small)], 2)


def test_wycheproof(program):
    if program.name not in WYCHEPROOF:
        pytest.skip("Project Wycheproof has no vectors for it")
    if not (path := VECTORS / WYCHEPROOF[program.name]).is_file():
        missing(path)
    cases, size = [], len(program.base)
    for test in (x for group in json.loads(path.read_text())["testGroups"] for x in group["tests"]):
        secret, shared = bytes.fromhex(test["private"]), bytes.fromhex(test["shared"])
        point = bytes.fromhex(test["public"].removeprefix(SECT409R1_KEY))
        if program.curve["form"] == "montgomery":
            shared = shared if any(shared) else b""
        else:
            secret = program.scalar(int.from_bytes(secret, "big"))
            point = point[1:] if point[:1] == b"\4" else b""
            if "LowOrderPublic" in test["flags"]:  # Wycheproof allows either answer
                shared = b""
        if len(point) == size and "InvalidAsn" not in test["flags"]:
            cases.append((secret, point, (0, shared) if shared else (-1, bytes(size))))
    assert len(cases) > 10
    program.check(cases, emulated=24)


def test_rfc_7748_iterated(program):
    if program.name not in ITERATED:
        pytest.skip("RFC 7748 does not cover it")
    count = 1000 if program.target == native_target() else 1
    assert program.iterated(count) == ITERATED[program.name][count > 1]


@pytest.mark.parametrize("target", CROSS if LONG else ["c"])
def test_rfc_8032_public_keys(target, tmp_path):
    generated = limbsmith.generate("edwards25519", targets=target, ops="scalarmult_base")
    program, chance, cases = CurveProgram(generated, tmp_path, target), Random(6), []
    reference, f = program.reference, program.reference.field
    keys = [(*map(bytes.fromhex, pair),) for pair in ED25519_KEYS.items()]
    keys += [(x, curve_openssl.ed25519_public_key(x)) for x in map(chance.randbytes, [32] * 5)]
    for seed, public in keys:
        digest = int.from_bytes(hashlib.sha512(seed).digest(), "little")
        is_odd, y = divmod(int.from_bytes(public, "little"), 2**255)
        x = f.root(f.div(y * y - 1, reference.b * y * y + 1))
        point = reference.encode(x if x % 2 == is_odd else f.size - x, y)
        cases.append((program.scalar(digest % 2**254 // 8 * 8 + 2**254), program.base, (0, point)))
    program.check(cases)


def test_no_branch_or_address_depends_on_the_scalar_or_the_point(program):
    if program.target != native_target():
        pytest.skip("Valgrind runs only native code")
    errors = program.watch(under_valgrind=True)
    assert {name for name, (count,) in errors.items() if count} == {
        name for name in errors if "vartime" in name
    }


def test_the_stack_is_short_and_keeps_no_secret(program):
    for name, (depth, different) in program.watch(under_valgrind=False).items():
        assert 500 < depth < 32_000, name
        # Assembly wipes even after public scalars.
        assert bool(different) == bool(re.search(r"vartime_c\d\d$", name)), name
    functions = program.curve["functions"] + program.curve.get("points", {}).get("functions", [])
    assert max(x["stack_bytes"] for x in functions if x["language"] == "asm") < 16_000
    tables = Counter()
    for each in (x for x in functions if x["op"] != "point_mul_base"):  # which shares its table
        tables[each["backend"]] += each.get("table_bytes", 0)
    assert 0 < max(tables.values()) <= 64_000


def test_the_formulas_are_proved(program):
    if program.name == "x25519":
        kernels = r"(formula|packed):curve_ladder"
    elif program.name in ("secp521r1", "e521", "x448") and program.target == "x86_64":
        kernels = r"packed:.*"
    else:
        pytest.skip("others have each kind of kernel")
    report = limbsmith.verify(program.with_only(kernels), jobs=1)
    statuses = {each.status for each in report.verdicts if each.property != "covered"}
    assert statuses - {"tested only"} == {"proved"}, report.text()


def test_the_example_agrees_with_openssl(program, tmp_path):
    if (program.name, program.target) != ("x25519", native_target()):
        pytest.skip("the example is for X25519")
    example = program.link(ROOT / "examples/key_exchange.c")

    def output(line, command=("openssl",)):
        words = [*command, *line.split()]
        return subprocess.run(words, cwd=tmp_path, capture_output=True, check=True).stdout

    run("openssl", "version")
    for side in "ab":
        output(f"genpkey -algorithm X25519 -outform DER -out {side}")
    (tmp_path / "a.pub").write_bytes(output("public a", example))
    output("pkey -in b -inform DER -pubout -outform DER -out b.pub")
    theirs = output("pkeyutl -derive -inkey b -keyform DER -peerkey a.pub -peerform DER")
    assert output("derive a b.pub", example) == theirs != b""
