"""Which of a curve's functions are generated, and the field modulo its order."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner
from running import CROSS, native_target
from test_curves_small import small_curve
from toolchain import STRICT, run, sources

import limbsmith
from limbsmith.cli import main

_SQUARE = {"inputs": "x", "outputs": "y", "steps": "y = x^2"}
_SCALARS = """
#include <stdio.h>
#include "toy.h"
static void show(const toy_scalar_elem *a) {
    uint8_t bytes[TOY_SCALAR_BYTES];
    toy_scalar_to_bytes_be(bytes, a);
    for (size_t i = 0; i < sizeof bytes; i++) printf("%02x", bytes[i]);
    putchar(' ');
}
int main(void) {
    for (unsigned seed = 0; seed < 256; seed++) {
        uint8_t wide[2 * TOY_SCALAR_BYTES];
        toy_scalar_elem a, r;
        for (size_t i = 0; i < sizeof wide; i++) wide[i] = (uint8_t)(seed * (2 * i + 1));
        toy_scalar_from_wide_bytes(&a, wide);
        show(&a);
        toy_scalar_inv(&r, &a);
        show(&r);
        toy_scalar_mul(&r, &a, &a);
        toy_scalar_halve(&r, &r);
        show(&r);
    }
    return 0;
}
"""


def _manifest(generated):
    return json.loads(generated.files[f"{generated.name}.json"])


def _scalar_ops(generated):
    return {x["op"] for x in _manifest(generated).get("scalar_field", {"api": []})["api"]}


def _output(folder, target, *more):
    is_native = target in ("c", native_target())
    compiler, *emulator = ["cc"] if is_native else CROSS[target]
    files = map(str, [*sources(folder), *more])
    run(
        compiler, "-std=c99", *STRICT, *["-static"] * (not is_native), *files, "-o", "a", cwd=folder
    )
    return run(*emulator, str(folder / "a"))


@pytest.mark.parametrize(
    ("shape", "target"),
    [("tiny_order", "x86_64"), ("dense_complete", "aarch64"), ("a_is_one", "armv7")],
)
def test_the_field_modulo_the_order(shape, target, tmp_path):
    description = small_curve(shape)[0]
    generated = limbsmith.generate(description, targets=target, ops="scalar")
    generated.write(tmp_path)
    whole = limbsmith.generate({"modulus": 2**17 - 1}, targets="c")
    assert _scalar_ops(generated) == {x["op"] for x in _manifest(whole)["api"]}
    report = limbsmith.verify(tmp_path)
    assert report.ok, report.text()
    assert any(x.symbol.startswith("toy_scalar_inv") for x in report.verdicts)
    (tmp_path / "main.c").write_text(_SCALARS)
    order, wanted = description["curve"]["order"], []
    for seed in range(256):
        wide = bytes(seed * (2 * at + 1) % 256 for at in range(2 * -(-order.bit_length() // 8)))
        a = int.from_bytes(wide, "little") % order
        wanted += [a, pow(a, order - 2, order), a * a * pow(2, -1, order) % order]
    assert [int(x, 16) for x in _output(tmp_path, target).split()] == wanted


def test_a_wrong_kernel_of_that_field_is_not_proved(tmp_path):
    options = {"backends": "a64,c64", "ops": "scalar_mul"}
    limbsmith.generate(small_curve("dense")[0], **options).write(tmp_path)
    path = tmp_path / "toy_aarch64.S"
    head, label, rest = path.read_text().partition("LIMBSMITH_SYMBOL(toy_scalar_mul_a64)")
    path.write_text(head + label + rest.replace("    mul ", "    add ", 1))
    assert "toy_scalar_mul_a64" in {x.symbol for x in limbsmith.verify(tmp_path).problems}


@pytest.mark.parametrize("shape", ["prime_order", "square_d", "long_a", "tiny_order"])
def test_the_self_test_reaches_points_and_scalars(shape, tmp_path):
    limbsmith.generate(small_curve(shape)[0], targets="c", selftest=True).write(tmp_path)
    assert _output(tmp_path, "c").strip() == "toy: passed"
    for file, old, new, symbol in (
        ("toy.c", "toy_neg_c64(point", "toy_sqr_c64(point", "toy_point_neg_c64"),
        ("toy.c", "toy_scalar_sqr_c32(total", "toy_scalar_neg_c32(total", "toy_scalar_pow_c32"),
    )[shape in ("square_d", "long_a") :]:
        text = (tmp_path / file).read_text()
        assert old in text
        (tmp_path / file).write_text(text.replace(old, new))
        with pytest.raises(AssertionError, match=f"{symbol} gave a wrong answer"):
            _output(tmp_path, "c")


@pytest.mark.parametrize(
    ("ops", "functions", "scalars"),
    [
        ("scalarmult", ["scalarmult"], set()),
        ("point_add,scalar_mul", ["point_add"], {"mul"}),
        ("scalar_add,scalar_neg", [], {"add", "neg"}),
    ],
)
def test_ops_leaves_the_rest_out(ops, functions, scalars):
    generated = limbsmith.generate(small_curve("prime_order")[0], targets="c", ops=ops)
    listed = [x for x in _manifest(generated)["curve"]["api"] if x != "toy_scalarmult_backend"]
    assert (listed, _scalar_ops(generated)) == ([f"toy_{x}" for x in functions], scalars)


def test_a_montgomery_curve_has_neither():
    description = small_curve("montgomery")[0]
    assert "toy_point" not in limbsmith.generate(description, targets="c").files["toy.h"]
    for op in ("point_add", "scalar"):
        with pytest.raises(limbsmith.InputError, match="unknown op"):
            limbsmith.generate(description, targets="c", ops=op)


@pytest.mark.parametrize(
    ("formula", "gone", "kept"),
    [
        ("point_add", "point_add", "point_equal"),
        ("point_mul_c64", "point_mul", "point_mul_base"),
        ("point", "point_neutral", "scalar_mul"),
        ("scalar_inv", "scalar_inv", "scalar_mul"),
        ("scalar_mul", "scalar_pow", "scalar_add"),
        ("scalar", "scalar_add", "point_add"),
    ],
)
def test_a_formula_keeps_its_name(formula, gone, kept, tmp_path):
    description = small_curve("prime_order")[0] | {"formulas": {formula: _SQUARE}}
    generated = limbsmith.generate(description, backends="c64", selftest=True)
    ops = {
        *_manifest(generated)["curve"]["api"],
        *(f"toy_scalar_{x}" for x in _scalar_ops(generated)),
    }
    assert (f"toy_{gone}" in ops, f"toy_{kept}" in ops) == (False, True)
    assert any(gone in x and f"the formula {formula} " in x for x in generated.notes)
    assert f"void toy_{formula}(toy_elem *y, const toy_elem *x);" in generated.files["toy.h"]
    generated.write(tmp_path)
    assert _output(tmp_path, "c").strip() == "toy: passed"


@pytest.mark.parametrize("is_together", [False, True])
def test_a_field_of_the_users_own_keeps_its_name(is_together, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    description = small_curve("prime_order")[0]
    lines = (f"{key} = {json.dumps(value)}" for key, value in description["curve"].items())
    head = f'name = "toy"\nmodulus = {description["modulus"]}\n[curve]\n'
    Path("curve.toml").write_text(head + "\n".join(lines))
    Path("field.toml").write_text('name = "toy_scalar"\nmodulus = 65537')
    for names in (
        [["curve.toml", "field.toml"]] if is_together else [["field.toml"], ["curve.toml"]]
    ):
        result = CliRunner().invoke(main, ["generate", *names, "--backend", "c64", "--out", "."])
    assert "left out the field modulo the order: another description" in result.output
    Path("main.c").write_text(
        '#include "toy.h"\n#include "toy_scalar.h"\nint main(void) { return 0; }\n'
    )
    assert _output(tmp_path, "c") == ""


def _parameter(steps, name):
    return next(x for x in steps["parameters"] if x["name"] == name)


def _with_condition(steps, word, change):
    block = next(x for x in steps["blocks"] if word in x.get("if", ()))
    block["if"] = change(block["if"])


@pytest.mark.parametrize(
    ("op", "change", "cause"),
    [
        ("decode", lambda x: _with_condition(x, "length", lambda y: [*y[:2], y[2] - 1]), "length"),
        ("decode", lambda x: _with_condition(x, "length", lambda y: [">=", *y[1:]]), "length"),
        ("decode", lambda x: x["blocks"][-1]["do"].insert(0, ["set", "length", 7]), "assigned"),
        ("decode", lambda x: _parameter(x, "length").pop("public"), "depends on a secret"),
        ("encode", lambda x: _parameter(x, "out").update(extent=["compressed", 3]), "length"),
        (
            "encode",
            lambda x: _parameter(x, "out").update(extent=["compressed", 5]),
            "never written",
        ),
        ("encode", lambda x: _parameter(x, "out").update(size=8), "never written"),
    ],
)
def test_verify_holds_a_string_to_its_length(op, change, cause, tmp_path):
    options = {"backends": "a64,c64", "ops": f"point_{op}"}
    generated = limbsmith.generate(small_curve("prime_order")[0], **options)
    generated.write(tmp_path)
    manifest = _manifest(generated)
    change(next(x for x in manifest["procedures"] if x["symbol"] == f"toy_point_{op}_a64"))
    (tmp_path / "toy.json").write_text(json.dumps(manifest))
    try:
        (found,) = (x.cause for x in limbsmith.verify(tmp_path, jobs=1).problems)
    except limbsmith.InputError as error:
        found = error.cause
    assert cause in found
