"""Random moduli, layouts, decompositions and formulas are either right or cleanly refused."""

import tempfile
from pathlib import Path

import oracle
import strategies
from hypothesis import assume, event, given
from hypothesis import strategies as st
from running import CROSS, Program

import limbsmith


def check(description, **options):
    """Whether the description was accepted. Every kernel of an accepted one is run."""
    try:
        generated = limbsmith.generate({"name": "f", **description}, **options)
    except limbsmith.InputError as error:
        assert error.key and error.cause and error.hint
        event(f"refused: {error.key}")
        return False
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        generated.write(directory)
        targets = ["c", *(target for target in CROSS if f"f_{target}.S" in generated.files)]
        for target in targets:
            assert oracle.check_program(Program(directory, target), rounds=12)
    return True


@given(st.data(), strategies.pseudo_mersennes(), strategies.trees(), strategies.trees())
def test_any_layout_and_decomposition(data, modulus, mul, sqr):
    description = {
        "modulus": hex(modulus),
        "layout": data.draw(strategies.layouts(modulus.bit_length())),
        "mul": {"decomposition": mul},
        "sqr": {"decomposition": sqr},
    }
    assume(check(description, ops="mul,sqr,muladd"))


@given(st.data(), strategies.pseudo_mersennes(most=260))
def test_the_whole_api_in_any_layout(data, modulus):
    layout = data.draw(strategies.layouts(modulus.bit_length()))
    assume(check({"modulus": hex(modulus), "layout": layout}))


@given(strategies.pseudo_mersennes(most=200), strategies.formulas())
def test_open_choices_and_formulas_are_never_refused(modulus, formula):
    assert check({"modulus": hex(modulus), "formulas": {"g": formula}}, ops="mul,g")
