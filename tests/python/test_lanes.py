"""Any odd modulus in lanes: its reductions, its layouts, and the moves that go lane by lane."""

import json
import os
import re
from random import Random

import oracle
import pytest
from portable import needs_cross_tools
from proving import verify_generated
from running import Program, native_target

import limbsmith
from limbsmith.codegen.targets.procedures import BACKENDS_BY_NAME
from limbsmith.description import from_mapping
from limbsmith.planning.search import Search
from limbsmith.protocols.unit import Unit

pytestmark = pytest.mark.skipif(native_target() != "x86_64", reason="builds for Bochs")

LONG = bool(os.environ.get("LIMBSMITH_LONG"))
BATCHES = "ifma2x4", "ifmax4", "ifmax8", "avx2x4", "a64_neonx2", "neonx2"
P256, P384 = "2^256 - 2^224 + 2^192 + 2^96 - 1", "2^384 - 2^128 - 2^96 + 2^32 - 1"
TOY = {"form": "weierstrass", "a": 0, "b": 168, "base": [1, 13], "order": 1049791, "cofactor": 1}


def dense(bits):
    return hex(Random(bits).getrandbits(bits) | 1 << bits - 1 | 1)


# Each with the back end that CI tries it on.
MODULI = {
    "a short c": ("2^130 - 5", "ifma2x4"),
    "a c for the multiplier": ("2^160 - 0x1c5a3b7d9f", "ifma2x4"),
    "digits of both signs, from above": ("2^192 - 2^64 + 2^24 - 1", "ifma2x4"),
    "just above a power of two": ("2^128 + 0x17d39", "ifmax8"),
    "-1 in two limbs": ("2^160 - 2^140 + 2^100 - 1", "ifma2x4"),
    "-1 in one limb of a pair": ("2^160 - 2^140 + 2^56 - 1", "ifma2x4"),
    "1 in its lowest limb": ("2^150 - 2^130 + 2^60 + 1", "ifmax4"),
    "sparse, with a quotient to work out": ("2^140 - 2^120 + 2^50 - 5", "avx2x4"),
    "dense above zeros": (f"{dense(70)} * 2^64 - 1", "neonx2"),
    "dense": (dense(136), "ifma2x4"),
    "dense, with little room": (dense(132), "a64_neonx2"),
    "tiny": (dense(17), "ifma2x4"),
    "P-256": (P256, ""),
    "P-384": (P384, ""),
    "dense and long": (dense(521), ""),
}


@needs_cross_tools
@pytest.mark.parametrize(
    ("kind", "backend"),
    [(kind, x) for kind, (_, quick) in MODULI.items() for x in BATCHES if LONG or x == quick],
)
def test_every_op_is_right_and_proved(tmp_path, kind, backend):
    formula = {"inputs": ["a", "b"], "outputs": ["r"], "steps": "r = (a - b) * (a + b) - 99991 * a"}
    description = {"name": "f", "modulus": MODULI[kind][0], "formulas": {"g": formula}}
    ops = "mul,sqr,sub,neg,halve,one,mul_small,muladd,carry,select,g"
    limbsmith.generate(description, backends=[backend, "c64"], ops=ops).write(tmp_path)
    target = BACKENDS_BY_NAME[backend].target
    assert verify_generated(tmp_path, target)
    assert oracle.check_program(Program(tmp_path, target), rounds=8)


def _product(modulus, backend):
    search = Search(from_mapping({"name": "f", "modulus": modulus}), BACKENDS_BY_NAME[backend])
    plan = search.plan()
    code = search.trial(plan, "mul").function.code
    return len(plan.layout), sum(x.opcode.unit.endswith("multiply") for x in code)


@pytest.mark.parametrize(
    "modulus", [P256, P384, "2^521 - 1", "2^224 - 2^96 + 1", "2^320 - 2^288 + 2^144 - 1"]
)
def test_a_sparse_modulus_is_reduced_without_a_multiply(modulus):
    limbs, multiplies = _product(modulus, "ifma2x4")
    assert multiplies == limbs * limbs  # two halves of each product, two products at a time


def test_a_dense_modulus_takes_about_as_many_again():
    limbs, multiplies = _product(dense(256), "ifma2x4")
    assert 2 * limbs * (limbs - 1) < multiplies <= 2 * limbs * limbs + 1


def test_a_plan_from_before_the_roomy_layouts_is_followed(tmp_path):
    product = {"cycles": 1, "decomposition": "schoolbook", "wrap": "montgomery", "carry": "serial"}
    entry = {
        "conditions": {"method": "measured", "cpu": "some CPU", "goal": "latency"},
        "representation": {"limbs": "5x45 42", "headroom": "outputs"},
        "mul": product | {"moves": "t3.0.1 s20.4 i20.40"},
        "sqr": product,
    }
    modulus = from_mapping({"name": "f", "modulus": P256}).modulus
    plan = {"format": 1, "kind": "prime", "modulus": hex(modulus), "bits": 256, "given": {}}
    (path := tmp_path / "f.plan.json").write_text(
        json.dumps(plan | {"backends": {"ifmax8": entry}})
    )
    field = {"name": "f", "modulus": P256, "ops": ["mul"]}
    generated = limbsmith.generate(field, backends="ifmax8,c64", plan=path)
    (kernel,) = (x for x in json.loads(generated.files["f.json"])["kernels"] if x.get("lanes") == 8)
    assert not generated.notes
    assert [int(str(x), 0) for x in kernel["args"][0]["weights"]] == [
        2 ** (45 * i) for i in range(6)
    ]


def _verdict(directory, backend, op, edit=lambda text: text):
    description = {"name": "f", "modulus": 2**20 - 3, "curve": TOY}
    limbsmith.generate(description, backends=[backend, "c64"], ops=op).write(directory)
    symbol, target = f"f_{op}_{backend}", BACKENDS_BY_NAME[backend].target
    (directory / "f_x86_64.asm").unlink(missing_ok=True)
    path = directory / f"f_{target}.S"
    path.write_text(edit(path.read_text()))
    verdicts = limbsmith.verify(directory, jobs=1, timeout=10).verdicts
    return next(x for x in verdicts if x.symbol == symbol and x.file.endswith(".S"))


def _replaced(pattern, new):
    def edit(text):
        changed, count = re.subn(pattern, new, text)
        assert count
        return changed

    return edit


@needs_cross_tools
@pytest.mark.parametrize(
    ("backend", "op", "pattern", "new"),
    [
        ("avx2x4", "scalarmult_base", r"vpmovsxbq", "vpmovsxwq"),  # another lane's byte
        ("ifmax8", "scalarmult_base", r"(vpsrad +)\$31", r"\1$7"),  # more of it than its top bit
        ("neonx2", "scalarmult_base", r"vtrn.32 q0, q1", "vtrn.32 q1, q0"),
        ("ifma2x4", "scalarmult", r"0x504070601000302", "0x504070603020100"),  # one row's swap
    ],
)
def test_a_move_that_takes_the_wrong_lanes_is_not_proved(tmp_path, backend, op, pattern, new):
    verdict = _verdict(tmp_path, backend, op, _replaced(pattern, new))
    assert verdict.cause.startswith("what is left in"), verdict.cause


def test_a_wrong_vector_constant_is_not_proved(tmp_path):
    edit = _replaced(r"(limbsmith_f_vector_\w+:\n +\.quad 0x\w+, )", r"\1 1 ^ ")
    assert _verdict(tmp_path, "ifma2x4", "scalarmult", edit).status != "proved"


def test_a_table_is_held_to_the_bounds_of_the_kernels_that_read_it(tmp_path, monkeypatch):
    """Its digest is right, so only its values can give it away."""
    numbers = Unit.numbers

    def with_a_limb_too_large(self, label, words, shape):
        return numbers(self, label, [*words[:-1], 2**31] if label == "combs" else words, shape)

    assert _verdict(tmp_path / "good", "avx2x4", "scalarmult_base").status == "proved"
    monkeypatch.setattr(Unit, "numbers", with_a_limb_too_large)
    assert "outside its bounds" in _verdict(tmp_path / "bad", "avx2x4", "scalarmult_base").cause
