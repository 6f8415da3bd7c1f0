"""Steps, and the rules and formulas that are written in them."""

from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from limbsmith.description import from_mapping
from limbsmith.description.schema import bundled_rules
from limbsmith.description.step_parser import parse_steps
from limbsmith.description.steps import evaluate, show
from limbsmith.errors import InputError

KNUTH = """
lo = a0 * b0
hi = a1 * b1
c0 = lo
c1 = lo + hi - (a0 - a1) * (b0 - b1)
c2 = hi
"""


class Rationals:
    def __init__(self):
        self.products = []

    def begin(self, step):
        self.step = step.target

    def constant(self, value):
        return Fraction(value)

    def combine(self, terms):
        return sum(weight * value for weight, value in terms)

    def multiply(self, left, right):
        self.products.append((self.step, left, right))
        return left * right

    def square(self, base):
        return self.multiply(base, base)

    def divide(self, dividend, divisor):
        return Fraction(dividend) / divisor


def rule(steps, kind="product", ways=2):
    table = {"kind": kind, "ways": ways, "steps": steps}
    return from_mapping({"modulus": "2^127-1", "rules": {"mine": table}}).rules["mine"]


def formula(steps="r = a * b", inputs=("a", "b"), outputs=("r",), name="f", modulus="2^127-1"):
    table = {"inputs": inputs, "outputs": outputs, "steps": steps}
    return from_mapping({"modulus": modulus, "formulas": {name: table}}).formulas[name]


def _compound(parts):
    def join(first, sign, second):
        return f"({first[0]} {sign} {second[0]})", {
            "+": first[1] + second[1],
            "-": first[1] - second[1],
            "*": first[1] * second[1],
        }[sign]

    return st.one_of(
        st.builds(join, parts, st.sampled_from("+-*"), parts),
        parts.map(lambda part: (f"({part[0]})^2", part[1] ** 2)),
        parts.map(lambda part: (f"(-{part[0]})", -part[1])),
        parts.map(lambda part: (f"({part[0]} / 3)", Fraction(part[1]) / 3)),
    )


LEAVES = st.sampled_from([("a", 7), ("b", -11), ("0", 0), ("1", 1), ("6", 6)])


@given(st.recursive(LEAVES, _compound, max_leaves=8))
def test_steps_compute_what_they_say_and_read_back(case):
    text, value = case
    steps = parse_steps(f"r = {text}", "ab")
    assert evaluate(steps, {"a": 7, "b": -11}, Rationals())["r"] == value
    assert parse_steps(show(steps[0]), "ab") == steps


def test_products_are_met_in_order_and_constants_are_not_products():
    algebra = Rationals()
    steps = parse_steps("k = 2^3; r = k * (a * b) + b^2 * 3\nr = a * r  # again", "ab")
    assert evaluate(steps, {"a": 2, "b": 5}, algebra)["r"] == 310
    assert algebra.products == [("r", 2, 5), ("r", 5, 5), ("r", 2, 155)]


def test_a_step_runs_on_after_an_operator_or_inside_brackets():
    assert parse_steps("r = a +\n b * (a\n - b)", "ab") == parse_steps("r = a + b*(a-b)", "ab")


@pytest.mark.parametrize(
    ("name", "products"),
    {"tmvp2": 3, "tmvp2_diff": 3, "tmvp3": 6, "karatsuba": 3, "karatsuba3": 6, "toom3": 5}.items(),
)
def test_bundled_rules_compute_their_products(name, products):
    bundled = bundled_rules()[name]
    n = bundled.ways
    left, right = [3, 17, 101, 1009, 65537], [-7, 29, 313]
    if bundled.kind == "toeplitz":
        letters = "tv"
        wanted = [sum(left[n - 1 + i - j] * right[j] for j in range(n)) for i in range(n)]
    else:
        letters = "ab"
        pairs = [(i, j) for i in range(n) for j in range(n)]
        wanted = [sum(left[i] * right[j] for i, j in pairs if i + j == k) for k in range(2 * n - 1)]
    inputs = {f"{letters[0]}{i}": value for i, value in enumerate(left)}
    inputs |= {f"{letters[1]}{i}": value for i, value in enumerate(right)}
    algebra = Rationals()
    values = evaluate(bundled.steps, inputs, algebra)
    assert [values[f"c{k}"] for k in range(len(wanted))] == wanted
    assert [step for step, _, _ in algebra.products] == [f"P{k + 1}" for k in range(products)]
    assert bundled.products == products


def test_users_rules_are_accepted():
    assert rule(KNUTH).products == 3
    assert rule(KNUTH.replace("a0 * b0", "b0 * a0")).products == 3
    assert rule("two = 2; c0 = a0^2; c1 = two * a1 * a0; c2 = a1 * a1", "square").products == 3


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("hi - (", "hi + (", "the output c1 is wrong"),
        ("c2 = hi", "", "the output c2 is never assigned"),
        ("c2 = hi", "c2 = a1", "the output c2 is wrong: it equals a1"),
        ("c2 = hi", "c2 = high", "line 6: unknown name 'high'\n  Did you mean 'hi'"),
        ("c2 = hi", "c2 = hi / 2 * 2", "divides by 2, which is not exact"),
        ("c2 = hi", "c2 = hi / 0", "positive integer"),
        ("c2 = hi", "c2 = hi / a0", "positive integer"),
        ("c2 = hi", "c2 = hi + 1 - 1", "constant term"),
        ("c2 = hi", "c2 = hi + 0 * (hi * lo)", "multiplies products by products"),
        ("c2 = hi", "c2 = hi + a0 * a1 - a0 * a1", "multiplies a by a"),
        ("a1 * b1", "(a1 + b1)^2", "adds b to a"),
        ("a1 * b1", "a1^3", r"only power of a variable is \^2"),
        ("a1 * b1", "a1 b1", "expected an operator"),
        ("a1 * b1", "exec('x')", "unknown name 'exec'"),
        ("a1 * b1", "2^200 * a1 * b1", "limit of 128 bits"),
        ("a1 * b1", "a1" + " * b1" * 500, "nested"),
        ("a1 * b1", "(" * 5000 + "a1", "nested"),
        ("c2 = hi", "c2 = hi\n" * 3000, "8192 words"),
        ("c2 = hi", "k = 3\n" + "k = k^2\n" * 40, "limit of 16384 bits"),
    ],
    ids=lambda value: value[:24],
)
def test_a_wrong_rule_is_refused(old, new, message):
    with pytest.raises(InputError, match=message) as caught:
        rule(KNUTH.replace(old, new))
    assert caught.value.key == "rules.mine.steps"


def test_a_formula_keeps_its_arguments_in_order():
    made = formula("y = (b - a) / 2; x = y^2 + 5", ["b", "a"], ["y", "x"], "double")
    assert (made.inputs, made.outputs) == (("b", "a"), ("y", "x"))
    assert [show(step) for step in made.steps] == ["y = (b - a) / 2", "x = y^2 + 5"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"name": "mul"}, "already a name"),
        ({"name": "backend"}, "already a name"),
        ({"name": "f*/g"}, "not a C identifier"),
        ({"inputs": ["a", "class"]}, "reserved"),
        ({"inputs": ["a", "uint64_t"]}, "reserved"),
        ({"inputs": ["a", "linux"]}, "reserved"),
        ({"inputs": ["a", "b", "r"]}, "two arguments are named 'r'"),
        ({"inputs": [f"a{i}" for i in range(16)]}, "limit of 16"),
        ({"outputs": []}, "is empty"),
        ({"outputs": ["r", "s"]}, "output s is never assigned"),
        ({"steps": "r = r + a"}, "unknown name 'r'"),
        ({"steps": "r = a / 6", "modulus": "2^128 - 1"}, "has no inverse"),
    ],
)
def test_a_bad_formula_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        formula(**change)
