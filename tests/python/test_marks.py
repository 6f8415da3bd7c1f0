"""What the headers, contracts and self-test say of constant time and of the CPU."""

import json
import re

import pytest
from portable import SMALL_CURVE, SMALL_XTR, needs_cross_tools
from toolchain import STRICT, run, sources

import limbsmith

MARK = "Not constant time"
COMB = {"polynomial": "x^163 + x^7 + x^6 + x^3 + 1", "mul": {"decomposition": "comb"}}
COMB_HOST = {
    "limbs": [64, 64, 35],
    "functions": {"host_mul": {"op": "mul"}, "host_add": {"op": "add"}},
}
ADX_HOST = {
    "modulus": "2^127 - 2^64 + 13",
    "host": {
        "limbs": [64, 64],
        "montgomery": True,
        "inputs": "reduced",
        "outputs": "reduced",
        "features": ["bmi2", "adx"],
        "functions": {"host_mul": {"op": "mul"}},
    },
}


def declarations(text):
    """Each declared function, with the comment above it and the one beside it."""
    found = re.finditer(r"^((?://.*\n)*)(?:void|int) (\w+)\(.*", text, re.M)
    return {match[2]: match[0] for match in found}


def marked(text):
    return {symbol for symbol, lines in declarations(text).items() if MARK in lines}


def test_every_form_of_a_leaking_op_is_marked():
    files = limbsmith.generate(COMB, name="f", ops="mul,add,inv").files
    kernels = json.loads(files["f.json"])["kernels"]
    leaking = [each for each in kernels if not each["constant_time"]]
    ops = {each["op"] for each in leaking}
    assert {"mul", "inv"} <= ops and "add" not in ops
    forms = {f"f_{op}{form}" for op in ops for form in ("", "_batch", "_x8")}
    forms |= {f"f_{x['op']}_batch_{x['backend']}" for x in leaking if x["lanes"] == 1}
    assert marked(files["f.h"]) == forms | {each["symbol"] for each in leaking}


@pytest.mark.parametrize("dispatch", [False, True])
def test_a_hosts_header_is_marked(dispatch):
    host = COMB_HOST | {"dispatch": dispatch}
    header = limbsmith.generate(COMB | {"host": host}, name="f", targets="x86_64").files["f.h"]
    assert marked(header) == {x for x in declarations(header) if x.startswith("host_mul")}
    assert "except where it says" in header


@pytest.mark.parametrize(("source", "ops"), [("b233", "scalarmult_vartime"), ("xtr170", None)])
def test_variable_time_loops_are_marked_on_every_back_end(source, ops):
    header = limbsmith.generate(source, name="f", backends="c64,c32", ops=ops).files["f.h"]
    assert marked(header) == {x for x in declarations(header) if "vartime" in x} != set()
    assert "except where it says" in header


@pytest.mark.parametrize(
    ("source", "ops"),
    [
        (COMB, "mul,add,inv"),
        (COMB | {"host": COMB_HOST}, None),
        (SMALL_CURVE, "scalarmult,scalarmult_vartime"),
        (SMALL_CURVE | {"mul": COMB["mul"]}, "scalarmult,add"),
        (SMALL_XTR, None),
        ({"modulus": "2^61 - 1"}, "mul"),
    ],
    ids=["comb", "host", "curve", "curve on a comb", "xtr", "none"],
)
def test_the_crate_is_marked_as_the_manifest_is(tmp_path, source, ops):
    limbsmith.generate(source, name="f", backends="c64", ops=ops, emit="cargo").write(tmp_path)
    manifest, crate = json.loads((tmp_path / "f.json").read_text()), tmp_path / "lib.rs"
    loops = manifest.get("curve") or manifest.get("xtr") or {"functions": []}
    leaking = {x["op"] for x in manifest["kernels"] + loops["functions"] if not x["constant_time"]}
    text = (tmp_path / "rust/f/mod.rs").read_text()
    found = re.findall(r"^((?: *///.*\n)*)(?: *#.*\n)* *pub .*fn (\w+)\(", text, re.M)
    found = [(x, re.sub("^(checked|host)_|_(batch|x8)$", "", name)) for x, name in found]
    assert found
    for comment, name in found:
        assert (MARK in comment) == (name in leaking), name
    front = "".join(re.findall(r"^//!.*", crate.read_text(), re.M))
    listed = set(re.findall(r"`f::(?:host_)?(\w+)`", front))
    assert listed == leaking & {name for _, name in found}
    assert (MARK in front) == bool(leaking)
    run(
        "rustc",
        "--edition=2021",
        "--crate-type=lib",
        "--emit=metadata",
        "-Dwarnings",
        crate,
        cwd=tmp_path,
    )


def test_every_contract_names_its_features():
    files = limbsmith.generate({"modulus": "2^130 - 5", "ops": "mul,sqr_n"}, name="f").files
    kernels = [each for each in json.loads(files["f.json"])["kernels"] if each["features"]]
    assert {each["target"] for each in kernels} == {"x86_64", "aarch64", "armv7"}
    for each in kernels:
        for file in {each["file"], each["file"].replace("x86_64.S", "x86_64.asm")}:
            head = rf"^(//|;) void {each['symbol']}\(.*\n((//|;).*\n)+"
            contract = re.search(head, files[file], re.M)[0]
            assert f"Needs {', '.join(each['features'])}." in contract


@needs_cross_tools
def test_the_selftest_says_what_it_skipped(tmp_path):
    made = limbsmith.generate(ADX_HOST, name="f", targets="x86_64", selftest=True)
    made.write(tmp_path)
    assert "Needs bmi2, adx." in declarations(made.files["f.h"])["host_mul"]

    def output(cpu, *flags):
        run("gcc", "-static", *STRICT, *flags, *sources(tmp_path), "-o", tmp_path / "main")
        return run("sh", "-c", f"qemu-x86_64 -cpu {cpu} ./main 2>&1", cwd=tmp_path)

    assert output("max") == "f: passed\n"
    assert "skipped all the assembly" in output("max", "-DLIMBSMITH_NO_ASM")
    assert "skipped adx, which needs bmi2, adx" in (text := output("Nehalem"))
    assert "passed" not in text


@needs_cross_tools
@pytest.mark.parametrize("target", ["aarch64-linux-gnu", "armv7-linux-gnueabihf"])
def test_arm_linux_needs_no_header_of_the_c_library(tmp_path, target):
    limbsmith.generate({"polynomial": "x^71 + x^6 + 1", "ops": "inv"}, name="f").write(tmp_path)
    flags = f"--target={target}", "-ffreestanding", "-nostdlibinc", *STRICT, "-O1", "-c"
    run("clang", *flags, "f.c", cwd=tmp_path)
    assert re.search(r"w getauxval", run("llvm-nm", "f.o", cwd=tmp_path))
