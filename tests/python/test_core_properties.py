"""Random moduli, layouts, decompositions and formulas are either right or cleanly refused."""

import os
import tempfile
from pathlib import Path

import oracle
import pytest
import strategies
from hypothesis import assume, event, given, seed, settings
from hypothesis import strategies as st
from proving import verify_generated
from running import Program

import limbsmith

BACKENDS = {each.name: each for each in limbsmith.catalogue().backends if "prime" in each.kinds}
del BACKENDS["ifma512"]  # it serves only long numbers, which test_avx512.py draws
EXAMPLES = 10 if os.environ.get("LIMBSMITH_LONG") else 2


def for_each_backend(test, names=BACKENDS):
    """Runs a test on a few examples for each back end, and on other ones for the next."""

    @pytest.mark.parametrize("name", names)
    def run(name):
        drawn = given(data=st.data())(lambda data: test(BACKENDS[name], data))
        chosen = settings(max_examples=EXAMPLES, derandomize=False)(drawn)
        seed(name + os.environ.get("LIMBSMITH_SEED", ""))(chosen)()

    return run


def takes_a_layout(backend):
    """One that pairs its limbs chooses their widths, and its method, itself."""
    return not (backend.unit and backend.unit.paired)


def for_each_backend_that_takes_a_layout(test):
    return for_each_backend(test, [name for name, each in BACKENDS.items() if takes_a_layout(each)])


def check(description, backend, **options):
    """Whether the description was accepted. Every kernel of an accepted one is run."""
    backends = [backend.name, f"c{backend.word}"]
    try:
        generated = limbsmith.generate({"name": "f", **description}, backends=backends, **options)
    except limbsmith.InputError as error:
        assert error.key and error.cause and error.hint
        event(f"refused: {error.key}")
        return False
    with tempfile.TemporaryDirectory() as name:
        generated.write(name)
        assert oracle.check_program(Program(Path(name), backend.target), rounds=12)
        verify_generated(name, backend.target)
    return True


def layout_for(backend, modulus):
    unit = backend.unit
    shape = (unit.multiplier - 3, unit.rows) if unit else (backend.word, 1)
    return strategies.layouts(modulus.bit_length(), backend.word, *shape)


@for_each_backend_that_takes_a_layout
def test_any_layout_and_decomposition(backend, data):
    modulus = data.draw(strategies.pseudo_mersennes(most=260 if backend.unit else 400))
    trees = strategies.trees()
    if backend.unit and backend.unit.splits_products:  # most rules need a signed multiplier
        trees = strategies.trees(rules={"karatsuba": 3, "peel1": 1}, leaves=("schoolbook",))
    description = {
        "modulus": hex(modulus),
        "layout": data.draw(layout_for(backend, modulus)),
        "mul": {"decomposition": data.draw(trees)},
        "sqr": {"decomposition": data.draw(trees)},
    }
    assume(check(description, backend, ops="mul,sqr,muladd"))


@for_each_backend
def test_the_whole_api_in_any_layout(backend, data):
    modulus = data.draw(strategies.pseudo_mersennes(most=260))
    layout = data.draw(layout_for(backend, modulus)) if takes_a_layout(backend) else {}
    assume(check({"modulus": hex(modulus), "layout": layout}, backend))


@for_each_backend
def test_open_choices_and_formulas_are_never_refused(backend, data):
    moduli = strategies.pseudo_mersennes(most=200, share=4 if backend.unit else 2)
    if backend.lanes > 1:
        moduli |= st.integers(2**40, 2**260).map(lambda number: number | 1)
    formulas = {"g": data.draw(strategies.formulas())}
    description = {"modulus": hex(data.draw(moduli)), "formulas": formulas}
    assert check(description, backend, ops="mul,mul_small,g")
