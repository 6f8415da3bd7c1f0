"""Certificates over GF(2): the generator's need no search, and false steps are refused."""

from dataclasses import replace

import mutation
import pytest
from running import CROSS
from toolchain import run

import limbsmith
from limbsmith.verification.check.binary.linear import Forms
from limbsmith.verification.check.binary.weights import cancel
from limbsmith.verification.check.builds import builds
from limbsmith.verification.check.certificate import read_certificate
from limbsmith.verification.check.findings import Unproved
from limbsmith.verification.check.kernel import Checker
from limbsmith.verification.check.words.graph import Graph
from limbsmith.verification.check.words.node import Op
from limbsmith.verification.manifests import read_manifest

TRINOMIAL = "x^89 + x^38 + 1"
LAZY = {"reduce": {"method": "lazy"}}
CHAIN = "t = a * b + c^2\nu = t + a\nr = u * t + (a + b) * c + 1"


def binary(steps, polynomial=TRINOMIAL, **keys):
    formula = {"inputs": list("abc"), "outputs": ["r"], "steps": steps}
    return {"polynomial": polynomial, "formulas": {"g": formula}, **keys}


def method(decomposition):
    return {"mul": {"decomposition": decomposition}}


def assert_certified(directory, description, target, **options):
    run(CROSS[target][0], "--version")
    limbsmith.generate(description, name="f", targets=target, **options).write(directory)
    report = limbsmith.verify(directory, jobs=1)
    assert report.ok and any(each.status == "proved" for each in report.verdicts), report.text()
    assert not [each.symbol for each in report.verdicts if each.searched]


CASES = {
    "lazy": (binary(CHAIN, **LAZY), "g,is_zero,to_bytes,carry"),
    "limbs with room": (binary(CHAIN, layout={"limbs": 3}), "g,is_zero,cswap,from_bytes"),
    "tables": (binary(CHAIN, "x^65 + x^18 + 1", **method("karatsuba(comb)")), "g"),
    "a matrix": (binary(CHAIN, "x^73 + x^48 + 1", **method("tmvp2")), "g"),
    "a dense polynomial": (binary(CHAIN, "0x707a8068cf58e97d29"), "g"),
    "no modulus": ({"bits": 96, "carryless": True}, "mul,sqr"),
    "a factor with an input's own words": (binary("t = a + 1\nr = t * b + t * c + a * c"), "g"),
    "a factor that is dead": (binary("t = a * b\nu = a * b\nr = t * c + u * c + a"), "g"),
    "a factor that is half dead": (
        binary("t = a * b\nr = c * t + c * (t + 1)", "x^127 + x + 1", **method("clmul")),
        "g",
    ),
}


@pytest.mark.parametrize("target", CROSS)
@pytest.mark.parametrize("case", CASES)
def test_a_certificate_is_enough(case, target, tmp_path):
    description, ops = CASES[case]
    if layout := description.get("layout"):
        description = description | {"layout": layout | {"word": 32 if target == "armv7" else 64}}
    assert_certified(tmp_path, description, target, ops=ops)


@pytest.mark.parametrize("target", CROSS)
def test_a_tiny_curve(target, tmp_path):
    curve = {"form": "binary", "a": "0", "b": "0x10638", "order": "1367", "cofactor": 96}
    description = {"polynomial": "x^17 + x^3 + 1", "curve": curve | {"base": ["0x1bc9e", "0xb61e"]}}
    assert_certified(tmp_path, description, target)


def test_a_long_formula(tmp_path):
    steps = ["t0 = a"] + [f"t{at + 1} = t{at} * (t{at // 2} + b) + c" for at in range(100)]
    description = binary("\n".join([*steps, "r = t100"]))
    assert_certified(tmp_path, description, "aarch64", ops="g", backends="pmull,c64")


@pytest.fixture(scope="module")
def check(tmp_path_factory):
    """Puts steps to the checker. The code computes (a * b) * c, and so do its own steps."""
    directory = tmp_path_factory.mktemp("steps")
    run(CROSS["aarch64"][0], "--version")
    options = {"ops": "g", "targets": "aarch64", "backends": "pmull,c64"}
    limbsmith.generate(binary("t = a * b\nr = t * c"), name="f", **options).write(directory)
    own = mutation.certificates(directory, "aarch64")["f_g_pmull"]
    build = builds(directory / "f_aarch64.S", "aarch64", every_format=False)[0]
    (contract,) = (x for x in read_manifest(directory / "f.json").contracts if x.target != "c")

    def checked(change, steps="t = a * b\nr = t * c"):
        claimed = replace(contract, formula=replace(contract.formula, steps=steps))
        text = "||" + ";".join(change(own.removeprefix("||").split(";")))
        Checker(claimed).prove(build, read_certificate({"g": text}, "g"))

    checked(lambda steps: steps)
    return checked


def _held(steps):
    """The first word of the inner product."""
    return next(step for step in steps if step.startswith("hold")).split()[2]


FALSE = {
    "no steps": (lambda _: [], "not shown to be right"),
    "a live bit is cleared": (lambda x: [f"equate {_held(x)} #1 #0", *x], "to be equal"),
    "a word is another's": (lambda x: [f"equate {_held(x)} #ff @1.0", *x], "to be equal"),
    "three factors": (lambda _: ["residue $3 #1*#1*$0*#1*$1*#1*$2"], "degree two"),
    "a live factor is absent": (
        lambda _: ["absent #1*#1*$0*#1*$1", "residue $3 #1*#1*1*#1*$2"],
        "polynomial",
    ),
    "an absent value is its own residue": (lambda _: ["absent #1*#1*1"], "cannot be read"),
    "a negative polynomial": (lambda _: ["sum -$0"], "negative"),
}


@pytest.mark.parametrize("case", FALSE)
def test_a_false_step_is_refused(case, check):
    change, cause = FALSE[case]
    with pytest.raises(Unproved) as refusal:
        check(change)
    assert cause in refusal.value.cause


@pytest.mark.parametrize("steps", ["r = a * b * c + 1", "r = a * b * b", "r = a * b + c"])
def test_true_steps_do_not_prove_another_formula(steps, check):
    with pytest.raises(Unproved):
        check(lambda own: own, steps)


def test_words_cancel_only_if_they_are_equal_for_every_input():
    graph = Graph()
    a, b, c = (graph.node(Op.INPUT, (), ("a", at), 2**16 - 1) for at in range(3))
    first = graph.carryless(graph.xor(a, b), c)
    equal = graph.xor(graph.carryless(a, c), graph.carryless(b, c))
    assert cancel([first, equal], first.mask, Forms())
    assert not cancel([first, graph.carryless(graph.xor(a, b), b)], first.mask, Forms())
    with pytest.raises(Unproved):
        cancel([first, equal, graph.invert(graph.nonzero(a))], first.mask, Forms())


def test_an_integer_product_is_carryless_only_where_no_carry_reaches():
    graph = Graph()
    a, b = (graph.node(Op.INPUT, (), ("a", at), 0x1111) for at in range(2))
    both = [graph.product(a, b), graph.carryless(a, b)]
    assert cancel(both, 0x1111111, Forms())
    with pytest.raises(Unproved):
        cancel(both, 0x20, Forms())
