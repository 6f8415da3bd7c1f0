"""A host's whole operations meet their contracts for every input that those allow."""

import json
import os
import re
from itertools import product
from random import Random

import pytest
from curve_exceptions import extreme_points
from curve_reference import Reference
from proving import verify_generated
from running import CROSS, Program
from test_curves_small import small_curve
from toolchain import STRICT, run

import limbsmith
from limbsmith.description import load, read_table

LONG = bool(os.environ.get("LIMBSMITH_LONG"))


def toy(shape, functions, **keys):
    return small_curve(shape)[0] | {"host": {**keys, "functions": functions}}


class Host:
    """Calls each of the host's symbols, and each back end's own, with strings of bytes."""

    def __init__(self, description, directory, target, sizes):
        """`sizes` has each symbol's arguments, an output's negated, and whether it has a status."""
        generated = limbsmith.generate(description, targets=target)
        generated.write(directory)
        assert verify_generated(directory, target) or target == "c"
        self.manifest = manifest = json.loads(generated.files[f"{generated.name}.json"])
        header, self.kernels = generated.files[manifest["header"]], []
        features = {x["symbol"]: x.get("features", []) for x in manifest.get("procedures", ())}
        for symbol, (*arguments, has_status) in sizes.items():
            declared = re.findall(rf"^(?:void|int) ({symbol}(?:_[a-z0-9_]+)?)\(", header, re.M)
            for each in declared:
                entry = {"symbol": each, "host": symbol, "features": features.get(each, [])}
                entry |= {"target": target, "returns": has_status}
                self.kernels.append(entry | {"args": [*map(_bytes, arguments)]})
        listing = json.dumps(manifest | {"kernels": self.kernels})
        (directory / f"{generated.name}.json").write_text(listing)
        self._program = Program(directory, target)
        self._directory, self._target = directory, target

    def link_alone(self):
        """The target's one file must define all of the host's symbols, and need no other file."""
        wanted = [f"-Wl,--require-defined={x['symbol']}" for x in self.manifest["host"]]
        (self._directory / "alone.c").write_text("int main(void) { return 0; }\n")
        files = "alone.c", f"{self.manifest['name']}_{self._target}.S"
        run(CROSS[self._target][0], *files, *wanted, "-o", "alone", cwd=self._directory)

    def check(self, symbol, cases, *, decode=tuple, in_place=None):
        """Each case has the arguments, None for an output, and the status and outputs to expect."""
        kernels = [x for x in self._program.kernels if x["host"] == symbol]
        requests, wanted = [], []
        for kernel in kernels:
            is_emulated = "avx512f" in kernel["features"]
            for at, (arguments, *answer) in enumerate(cases[:: 7 if is_emulated else 1]):
                requests.append((kernel, arguments, in_place if in_place and at % 2 else {}))
                wanted.append((kernel["symbol"], arguments, answer))
        assert kernels and cases
        for (*call, answer), (status, outputs) in zip(
            wanted, self._program.call(requests), strict=True
        ):
            assert [status, decode(map(bytes, outputs.values()))] == answer, call


def _bytes(size):
    role, count = "out" if size < 0 else "in", abs(size)
    return {"role": role, "type": "bytes", "word": 8, "words": count, "min": ["0"] * count}


class Group:
    def __init__(self, curve, modulus):
        values = [
            int(str(curve[key]), 0) % (modulus if key == "a" else 2 * modulus)
            for key in "abd"
            if key in curve
        ]
        self.reference = Reference(curve["form"], modulus, *values)
        self.base, self.order = (
            tuple(int(str(x), 0) for x in curve["base"]),
            int(str(curve["order"]), 0),
        )

    def multiple(self, k, point):
        reference = self.reference
        return reference.from_cubic(
            reference.cubic.multiple(k, point and reference.to_cubic(*point))
        )

    def scalars(self, bits, chance, count=6):
        last = (1 << bits) // self.order * self.order
        near = (
            x + step for x in (0, self.order, 2 * self.order, last) for step in (-2, -1, 0, 1, 2)
        )
        return [x % (1 << bits) for x in near] + [chance.getrandbits(bits) for _ in range(count)]


def _jacobian_cases(group, modulus, limbs, word, bits, scale=1, points=()):
    chance, cases, width, size = Random(1), [], limbs[0], word // 8

    def encode(*coordinates):
        digits = product((x * scale % modulus for x in coordinates), range(len(limbs)))
        return b"".join(((x >> width * at) % 2**width).to_bytes(size, "little") for x, at in digits)

    def decode(outputs):
        (out,) = outputs
        words = [int.from_bytes(out[at : at + size], "little") for at in range(0, len(out), size)]
        assert max(words) < 2**width
        parts = (words[at : at + len(limbs)] for at in range(0, len(words), len(limbs)))
        values = [sum(x << width * at for at, x in enumerate(part)) for part in parts]
        assert max(values) < modulus
        x, y, z = (value * pow(scale, -1, modulus) for value in values)
        return (x * pow(z, -2, modulus) % modulus, y * pow(z, -3, modulus) % modulus) if z else None

    pairs = [
        (k, group.multiple(chance.randrange(1, group.order), group.base))
        for k in group.scalars(bits, chance)
    ]
    pairs += [(chance.getrandbits(bits), point) for point in points]
    for at, (k, point) in enumerate(pairs):
        (x, y), unit = point, pow(scale, -1, modulus)  # the host writes that as 1
        z = (1, modulus - 1, chance.randrange(1, modulus), modulus - unit)[at % 4]
        scalar = k.to_bytes(bits // 8, "little")
        cases.append(([None, scalar, encode(x * z * z, y * z**3, z)], 0, group.multiple(k, point)))
        if at % 5 == 0:
            cases.append(([None, scalar, encode(*[(0, 0), (x, y), (1, 1)][at % 3], 0)], 0, None))
    return cases, decode


@pytest.mark.parametrize("target", [*CROSS, "c"])
def test_jacobian_points_in_montgomerys_form_with_long_scalars(target, tmp_path):
    keys = {"limbs": [10, 7], "word": 32, "inputs": "reduced", "outputs": "reduced"}
    keys |= {"montgomery": True, "coordinates": "jacobian", "scalar_bits": 96, "dispatch": True}
    description = toy("prime_order", {"ec_mul": {"op": "scalarmult"}}, **keys)
    modulus = description["modulus"]
    host = Host(description, tmp_path, target, {"ec_mul": (-24, 12, 24, False)})
    cases, decode = _jacobian_cases(
        Group(description["curve"], modulus), modulus, [10, 7], 32, 96, 2**20
    )
    host.check("ec_mul", cases, decode=decode, in_place={0: 2})


# By the curve's bits: AWS-LC's function, and the factor of its Montgomery form.
_AWS_LC = {
    521: ("p521_jscalarmul", 1),
    384: ("p384_montjscalarmul", 2**384),
    256: ("p256_montjscalarmul", 2**256),
}


@pytest.mark.parametrize(
    ("bits", "target"),
    [*product(_AWS_LC, CROSS)] if LONG else [(521, "x86_64"), (384, "aarch64"), (256, "x86_64")],
)
def test_aws_lcs_jacobian_multiples(bits, target, tmp_path):
    (symbol, scale), name, words = _AWS_LC[bits], f"secp{bits}r1", -(-bits // 64)
    sizes = {symbol: (-24 * words, 8 * words, 24 * words, False)}
    host = Host(f"aws-lc-p{bits}-scalarmul", tmp_path, target, sizes)
    modulus = load(name).modulus
    group = Group(read_table(name)["curve"], modulus)
    points = extreme_points(group.reference.cubic, [pow(scale, -1, modulus)])
    cases, decode = _jacobian_cases(group, modulus, [64] * words, 64, 64 * words, scale, points)
    host.check(symbol, cases, decode=decode, in_place={0: 2})
    host.link_alone()
    assert max(x.get("stack_bytes", 0) for x in host.manifest["procedures"]) < 16 * 1024


@pytest.mark.parametrize(
    ("shape", "target", "infinity"),
    [
        ("prime_order", "aarch64", (0, 0)),
        ("a_is_zero", "x86_64", (1, 0)),
        ("a_is_one", "armv7", (0, 0)),
        ("complete", "x86_64", None),
    ],
)
def test_affine_big_endian_bytes_in_another_order(shape, target, infinity, tmp_path):
    arguments = ["_", "point.y", "point.x", "scalar", ["out.y", "out.x"]]
    functions = {"any": {"op": "scalarmult", "arguments": arguments}}
    functions["fixed"] = {"op": "scalarmult_base", "arguments": ["out.x", "out.y", "scalar"]}
    keys = {"byte_order": "big", "status": True, "dispatch": True}
    description = toy(shape, functions, **keys, **({"infinity": [*infinity]} if infinity else {}))
    modulus = description.get("modulus") or int(description["polynomial"], 0)
    group, chance = Group(description["curve"], modulus), Random(2)
    size = -(-group.order.bit_length() // 8)
    sizes = {"any": (1, 3, 3, size, -6, True), "fixed": (-3, -3, size, True)}
    host, of_any, of_base = Host(description, tmp_path, target, sizes), [], []

    def encoded(point):
        return [x.to_bytes(3, "big") for x in point or infinity]

    for at, k in enumerate(group.scalars(8 * size, chance)):
        point = group.multiple(chance.randrange(1, group.order) * (at % 4 > 0), group.base)
        scalar, multiple = k.to_bytes(size, "big"), group.multiple(k, point)
        out = b"".join(encoded(multiple)[::-1])
        of_any.append(([b"?", *encoded(point)[::-1], scalar, None], -(not multiple), (out,)))
        multiple = group.multiple(k, group.base)
        of_base.append(([None, None, scalar], -(not multiple), tuple(encoded(multiple))))
    host.check("any", of_any)
    host.check("fixed", of_base)


def _rfc_7748_cases():
    p, chance = 2**255 - 19, Random(3)
    reference, cases = Reference("montgomery", p, 486662), []
    for u in (9, 0, 1, p - 1, p, p + 1, 2**255 - 1, 2**256 - 1, *(chance.getrandbits(256),) * 2):
        for k in 0, 2**256 - 1, chance.getrandbits(256):
            scalar, point = k.to_bytes(32, "little"), u.to_bytes(32, "little")
            multiple = reference._rfc_7748(scalar, point, 8)
            cases.append(([None, scalar, point], 0, (reference.encode(*multiple or (0, 0)),)))
    return cases


def _rfc_7748_base_cases():
    """The scalars nearest to multiples of the order, and those with bits that must be ignored."""
    reference, chance = Reference("montgomery", 2**255 - 19, 486662), Random(5)
    order, nine = load("x25519").curve.order, reference.encode(9, 0)
    scalars = [0, 7, 2**255, 2**256 - 1, *(chance.getrandbits(256) for _ in range(6))]
    scalars += [times * order + step for times in range(4, 8) for step in (0, 8)]
    strings = (k.to_bytes(32, "little") for k in scalars)
    return [([None, k], 0, (reference.scalarmult(k, nine, 8)[1],)) for k in strings]


@pytest.mark.parametrize("target", CROSS if LONG else ["aarch64"])
def test_aws_lcs_x25519(target, tmp_path):
    of_any, of_base = "curve25519_x25519_byte", "curve25519_x25519base_byte"
    sizes = {of_any: (-32, 32, 32, False), of_base: (-32, 32, False)}
    host = Host("aws-lc-x25519", tmp_path, target, sizes)
    host.check(of_any, _rfc_7748_cases(), in_place={0: 1})
    host.check(of_base, _rfc_7748_base_cases(), in_place={0: 1})
    host.link_alone()


@pytest.mark.parametrize("target", CROSS)
def test_inverses_roots_and_products_behind_other_arguments(target, tmp_path):
    p, chance = 2**61 - 1, Random(4)
    functions = {
        "invert": {"op": "inv", "arguments": ["_", "r", "a"]},
        "root": {"op": "sqrt", "status": True},
        "times": {"op": "mul", "arguments": [["a", "b"], "_", "r"]},
    }
    keys = {"limbs": [32, 29], "word": 32} if target == "armv7" else {"limbs": [61]}
    keys |= {"inputs": "reduced", "outputs": "reduced", "functions": functions}
    sizes = {"invert": (1, -8, 8, False), "root": (-8, 8, True), "times": (16, 1, -8, False)}
    host = Host({"name": "f", "modulus": p, "host": keys}, tmp_path, target, sizes)
    values = [0, 1, p - 1, *(chance.randrange(p) for _ in range(20))]

    def word(x):
        return (x % p).to_bytes(8, "little")

    def square(outputs):
        return int.from_bytes(*outputs, "little") ** 2 % p

    inverses = [([b"?", None, word(x)], 0, (word(pow(x, p - 2, p)),)) for x in values]
    host.check("invert", inverses, in_place={1: 2})
    host.check("root", [([None, word(x * x)], 0, x * x % p) for x in values], decode=square)
    host.check("root", [([None, word(-x * x)], -1, True) for x in values[1:]], decode=any)
    products = [([word(x) + word(x + 5), b"?", None], 0, (word(x * (x + 5)),)) for x in values]
    host.check("times", products)


_ALONE = """
#include <stdint.h>
#include <stdio.h>
void ladder(uint8_t *, const uint8_t *, const uint8_t *);
uint32_t acme_armcap;
int main(int count, char **arguments) {
    uint8_t out[4], scalar[4] = {0x58, 0x23, 0x45, 0x01}, point[4] = {7, 1, 2, 0};
    if (count > 1) sscanf(arguments[1], "%u", &acme_armcap);
    for (int turn = 0; turn < 2; turn++) ladder(out, scalar, point);
    printf("%02x%02x%02x%02x", out[0], out[1], out[2], out[3]);
    return 0;
}
"""


def _chosen(tmp_path, target, runs, *, nasm=False, **keys):
    """Links the one file, and gives the back end that each CPU and each word of features gets."""
    functions = {"ladder": {"op": "scalarmult"}}
    description = toy("odd_a", functions, byte_order="little", dispatch=True, **keys)
    limbsmith.generate(description, targets=target).write(tmp_path)
    (tmp_path / "main.c").write_text(_ALONE)
    (compiler, emulator), source = CROSS[target], f"toy_{target}.S"
    if nasm:
        run("nasm", "-f", "elf64", "toy_x86_64.asm", "-o", source := "twin.o", cwd=tmp_path)
    run(compiler, *STRICT, "-static", "main.c", source, "-o", "main", cwd=tmp_path)
    reference = Reference("montgomery", description["modulus"], description["curve"]["a"])
    _, wanted = reference.scalarmult(
        bytes.fromhex("58234501"), bytes([7, 1, 2, 0]), description["curve"]["cofactor"]
    )
    for cpu, *word in runs:
        command = emulator, "-cpu", cpu, "-d", "in_asm", "-D", "log", "./main", *word
        assert run(*command, cwd=tmp_path) == wanted.hex()
        (backend,) = {*re.findall(r"^IN: ladder_(\w+)$", (tmp_path / "log").read_text(), re.M)}
        yield backend


@pytest.mark.parametrize("nasm", [False, True])
def test_one_file_chooses_on_x86(nasm, tmp_path):
    cpus = [["qemu64"], ["qemu64,+bmi2,+adx"], ["max,-xsave,-adx"], ["Haswell"]]
    *scalar, newer = _chosen(tmp_path, "x86_64", cpus, nasm=nasm)
    assert scalar == ["x64", "adx", "x64"]
    assert newer in ("x64", "avx2", "avx2x4")


def test_one_file_chooses_on_aarch64(tmp_path):
    small, large = _chosen(tmp_path, "aarch64", [["cortex-a53"], ["max"]])
    assert "neon" in small and large.startswith("a64")


def test_one_file_chooses_on_armv7(tmp_path):
    plain, _ = _chosen(tmp_path, "armv7", [["cortex-a7,neon=off"], ["cortex-a7"]])
    assert plain == "armv6"


def test_the_hosts_own_word_of_features_decides(tmp_path):
    word = {"symbol": "acme_armcap", "bits": {"neon": 0, "flagm": 9}}
    old, new = _chosen(tmp_path, "aarch64", [["max", "1"], ["max", "512"]], feature_word=word)
    assert "neon" in old and new == "a64"


def test_the_wiping_reaches_as_deep_as_the_question_to_the_system(tmp_path):
    keys = {"byte_order": "big", "dispatch": True, "functions": {"invert": {"op": "inv"}}}
    description = {"name": "f", "modulus": 2**17 - 1, "host": keys}
    limbsmith.generate(description, targets="aarch64").write(tmp_path)
    assert verify_generated(tmp_path, "aarch64")


def test_only_the_c_chooses_where_no_assembly_is_safe_on_every_core():
    keys = {"byte_order": "big", "dispatch": True, "functions": {"invert": {"op": "inv"}}}
    modulus = "2^256 - 2^224 + 2^192 + 2^96 - 1"
    generated = limbsmith.generate(
        {"name": "f", "modulus": modulus, "host": keys}, backends="a64,c64"
    )
    assert not any("chooses" in x for x in json.loads(generated.files["f.json"])["procedures"])
    assert re.search(r"On aarch64 it also defines.*\n// +invert\n", generated.files["f.h"])


@pytest.mark.parametrize(
    ("shape", "keys", "message"),
    [
        ("prime_order", {}, "infinity: a multiple may be infinite"),
        ("prime_order", {"coordinates": "jacobian", "infinity": [1, 1, 1]}, "a finite point"),
        ("complete", {"coordinates": "jacobian"}, "has no Jacobian coordinates"),
        ("complete", {"infinity": [0, 0]}, "needs no encoding"),
        (
            "a_is_zero",
            {"status": True, "scalar_bits": 64},
            "scalar_bits: on a curve with a cofactor",
        ),
        ("montgomery", {"scalar_bits": 64}, "scalar_bits"),
        ("prime_order", {"status": True, "scalar_bits": 13}, "scalar_bits"),
        ("prime_order", {"status": True, "byte_order": "middle"}, "byte_order"),
        ("prime_order", {"status": True, "arguments": ["out", "scalar"]}, "is missing or repeated"),
        (
            "prime_order",
            {"status": True, "arguments": [["out.x", "point.x"], "out.y", "point.y", "scalar"]},
            "cannot lie behind one pointer",
        ),
    ],
)
def test_a_contract_that_cannot_be_met_is_refused(shape, keys, message):
    description = toy(shape, {"mul": {"op": "scalarmult", **keys}}, byte_order="little")
    with pytest.raises(limbsmith.InputError, match=message):
        limbsmith.generate(description, targets="c")


@pytest.mark.parametrize(
    ("target", "triple"),
    [
        ("x86_64", "x86_64-linux-android"),
        ("aarch64", "aarch64-linux-android"),
        ("armv7", "armv7-linux-androideabi"),
    ],
)
def test_the_one_file_goes_into_an_android_library(target, triple, tmp_path):
    description = toy("odd_a", {"ladder": {"op": "scalarmult"}}, byte_order="little", dispatch=True)
    limbsmith.generate(description, targets=target).write(tmp_path)
    run("clang", f"--target={triple}", "-c", f"toy_{target}.S", "-o", "toy.o", cwd=tmp_path)
    run("ld.lld", "-shared", "-z", "text", "toy.o", "-o", "toy.so", cwd=tmp_path)
    report = limbsmith.verify_object(tmp_path / "toy.o", tmp_path / "toy.json", jobs=1)
    assert report.ok and "ladder" in {x.symbol for x in report.verdicts}, report.text()
