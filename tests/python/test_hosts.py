"""A host's contract is met on every target, or refused with the bound that fails."""

import json
import re
import tempfile
from pathlib import Path

import oracle
import pytest
import strategies
from hypothesis import assume, event, given, settings
from hypothesis import strategies as st
from proving import verify_generated
from running import CROSS, Program
from toolchain import STRICT, run, sources

import limbsmith
from limbsmith import resources
from limbsmith.description import load

P256 = "2^256 - 2^224 + 2^192 + 2^96 - 1"
FIVE = {"limbs": [51] * 5, "inputs": "2^54", "outputs": "2^w"}
FUNCTIONS = {"fe_mul": {"op": "mul"}, "fe_sq": {"op": "sqr"}, "fe_sub": {"op": "sub"}}


def host(modulus="2^255 - 19", functions=FUNCTIONS, **keys):
    return {"name": "f", "modulus": modulus, "host": {**FIVE, **keys, "functions": functions}}


def check_every_target(description):
    generated = limbsmith.generate(description)
    with tempfile.TemporaryDirectory() as name:
        generated.write(name)
        for target in ["c", *(each for each in CROSS if f"f_{each}.S" in generated.files)]:
            assert oracle.check_program(Program(Path(name), target), rounds=20)
            verify_generated(name, target)
    return json.loads(generated.files["f.json"])


@st.composite
def contracts(draw):
    modulus = draw(strategies.pseudo_mersennes(most=140) | st.integers(2**40, 2**130)) | 1
    bits, word = modulus.bit_length(), draw(st.sampled_from([32, 64]))
    width = draw(st.sampled_from([word, word - 3, word - 7, word // 2 + 4]))
    limbs = [width] * ((bits - 1) // width) + [(bits - 1) % width + 1]
    signed = width < word and draw(st.booleans())
    inputs = ["reduced", "2^w - 1"] + ["2^w", "3 * 2^w", f"2^{word - 1} - 1"] * (width < word)
    outputs = (
        ["reduced", "2^w - 1"] + ["2^w", "2^(w + 1)"] * (width < word) + ["2^(w - 1)"] * signed
    )
    keys = {"inputs": draw(st.sampled_from(inputs)), "outputs": draw(st.sampled_from(outputs))}
    op = draw(st.sampled_from(["sqr", "sub", "neg", "carry", "mul_small", "to_bytes", "is_zero"]))
    functions = {"one": {"op": "mul"}, "two": {"op": op}}
    keys |= {"limbs": limbs, "word": word, "signed": signed, "montgomery": draw(st.booleans())}
    return host(hex(modulus), functions, **keys)


@settings(max_examples=settings().max_examples // 3)
@given(contracts())
def test_any_contract_is_met_or_refused(description):
    try:
        check_every_target(description)
    except limbsmith.InputError as error:
        assert error.key and error.hint
        event(error.cause)
        assume(False)


def test_montgomery_words_with_full_reduction():
    keys = {"limbs": 4, "inputs": "reduced", "outputs": "reduced", "montgomery": True}
    manifest = check_every_target(host(P256, {"mul_mont": {"op": "mul"}}, **keys))
    modulus = int(manifest["modulus"], 0)
    for kernel in manifest["kernels"]:
        assert int(kernel["scale"], 0) * 2**256 % modulus == 1
        assert [int(argument["below"], 0) for argument in kernel["args"]] == [modulus] * 3
        assert kernel["cost"]["M"] <= 32, "no product goes to a change of scale"


def test_the_kernel_may_compute_in_a_layout_that_is_given():
    manifest = check_every_target(host() | {"layout": {"limbs": 4}, "ops": "mul"})
    assert {kernel["cost"]["M"] for kernel in manifest["kernels"]} == {16}
    assert {argument["words"] for argument in manifest["kernels"][0]["args"]} == {5}


def test_arguments_go_in_the_hosts_order_and_by_value(tmp_path):
    arguments = ["b", "a[1]", "r", "a[0]"]
    keys = {"limbs": [31, 30], "signed": True, "inputs": "2^w - 1", "outputs": "reduced"}
    description = host("2^61 - 1", {"minus": {"op": "sub", "arguments": arguments}}, **keys)
    limbsmith.generate(description, prefix="my_").write(tmp_path)
    (tmp_path / "main.c").write_text(
        "#include <stdint.h>\n"
        "void my_minus(const int32_t *b, int32_t a1, uint32_t *r, int32_t a0);\n"
        "int main(void) { int32_t b[2] = {-5, 2}; uint32_t r[2];\n"
        "my_minus(b, 9, r, -1); return r[0] != 4 || r[1] != 7; }\n"
    )
    run("cc", *STRICT, *sources(tmp_path), "-o", tmp_path / "native")
    run(tmp_path / "native")
    alone = tmp_path / "main.c", tmp_path / "my_f_armv7.S"
    run(CROSS["armv7"][0], "-static", *alone, "-o", tmp_path / "arm")
    run(CROSS["armv7"][1], tmp_path / "arm")


def test_a_function_uses_only_the_features_that_its_host_has_checked():
    functions = {"plain": {"op": "sqr"}, "fast": {"op": "sqr", "features": "bmi2, adx"}}
    generated = limbsmith.generate(host(functions=functions), targets="amd64")
    kernels = json.loads(generated.files["f.json"])["kernels"]
    features = {k["symbol"]: k["features"] for k in kernels if k["target"] == "x86_64"}
    assert features == {"plain": [], "fast": ["bmi2", "adx"]}


@pytest.mark.parametrize("name", resources.bundled("hosts"))
def test_bundled_profiles_load(name):
    assert load(name).host.functions and resources.summary(resources.bundled("hosts")[name])


def test_bounds_may_use_the_width_and_a_decimal_fraction():
    (bounds,) = {function.boundary for function in load("libsodium-32").host.functions}
    assert bounds.inputs.maximum[:2] == (165 * 2**26 // 100, 165 * 2**25 // 100)
    assert bounds.outputs.minimum[:2] == (-(101 * 2**25 // 100), -(101 * 2**24 // 100))


@pytest.mark.parametrize(
    ("description", "message"),
    [
        (host(outputs="2^50"), r"host.outputs: the bound 2\^50 of limb 0.*\n.*least 2\^51 - 1"),
        (host(outputs=[2**51] * 4 + [9]), "bound 9 of limb 4, which starts at bit 204"),
        (host(signed=True, outputs="2^49"), r"must be at least 2\^50"),
        (host(inputs="2^64"), "host.inputs: limb 0 may have 65 bits"),
        (host(signed=True, inputs="2^63"), "a signed 64-bit word"),
        (host(inputs=[1, 2]), "one for each limb"),
        (host(inputs="1.5 * 2^w + 1"), "may only lead a product"),
        (host(inputs="-2^w"), "not positive"),
        (host(signed="yes"), "true or false"),
        (host(functions={}), "has 0 functions"),
        (host(functions={"a*/b": {"op": "mul"}}), "not a C identifier"),
        (host(functions={"int": {"op": "mul"}}), "reserved"),
        (host(functions={"r": {"op": "mul"}}), "already uses the name r"),
        (host(functions={"ls_add64": {"op": "mul"}}), "already uses the name ls_add64"),
        (host(functions={"limbsmith_g": {"op": "mul"}}), "starts with limbsmith_, which"),
        (host(functions={"g": {"op": "pow"}}), "cannot be pow"),
        (host(functions={"g": {"op": "mul", "arguments": "r, a"}}), "b is missing or repeated"),
        (host(functions={"g": {"op": "sqr", "arguments": "r, a[0]"}}), r"a\[0\] to a\[4\]"),
        (host(functions={"g": {"op": "sqr", "arguments": "r[0], a"}}), "no input element"),
        (host(functions={"g": {"op": "sqr", "arguments": "r, x"}}), "unknown argument 'x'"),
        (host(functions={"g": {"op": "sqr", "features": "adcx"}}), "Did you mean 'adx'"),
        (host(functions={"g": {"op": "sqr", "outputs": 1}}), "host.functions.g.outputs: the"),
        (host() | {"ops": "neg"}, "none of the host's functions"),
        ({"bits": 128, "host": {"limbs": 2, "inputs": 5, "functions": FUNCTIONS}}, "`modulus`"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_refusals(description, message):
    with pytest.raises(limbsmith.InputError) as caught:
        limbsmith.generate(description, targets="c")
    assert re.search(message, str(caught.value))
