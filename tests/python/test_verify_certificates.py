"""The generator's certificates, and the checker that replays them."""

import json
import os
import re
from random import Random

import pytest
from proving import SECONDS, verify_generated

import limbsmith
from limbsmith.codegen.certification import numbers
from limbsmith.verification.check import kernel
from limbsmith.verification.check.builds import builds
from limbsmith.verification.check.certificate import read_certificate
from limbsmith.verification.check.execution.machine import Machine
from limbsmith.verification.check.findings import Finding
from limbsmith.verification.check.integers import reduction
from limbsmith.verification.deadline import within
from limbsmith.verification.manifests import read_hints, read_manifest

pytestmark = pytest.mark.needs("aarch64-linux-gnu-ld", "arm-linux-gnueabihf-ld", "nasm")

LONG = bool(os.environ.get("LIMBSMITH_LONG"))
P256 = "2^256 - 2^224 + 2^192 + 2^96 - 1"


def odd(bits):
    return 1 << bits - 1 | Random(bits).getrandbits(bits - 1) | 1


def formula(modulus, steps, inputs="ab"):
    entry = {"inputs": list(inputs), "outputs": ["r"], "steps": "\n".join(steps)}
    return {"name": "f", "modulus": modulus, "ops": ["formula:g"], "formulas": {"g": entry}}


def squarings(modulus, count):
    return formula(modulus, ["r = a", *["r = r^2 + b"] * count])


def chain(modulus, count):
    """Each product's factors are a sum and a difference that other steps read too."""
    turn = ["s = r + a", "a = s - b", "b = r", "r = a * s"]
    return formula(modulus, ["r = a * b", *turn * count])


def check(directory, symbol, change=lambda text: text):
    """By the checker alone, with the certificates changed. Gives its finding, or None."""
    manifest = directory / "f.json"
    contract = next(x for x in read_manifest(manifest).contracts if x.symbol == symbol)
    read_hints.cache_clear()
    texts = {x: change(y) for x, y in read_hints(manifest, contract.target).certificates.items()}
    build, *_ = builds(directory / contract.file, contract.target, every_format=False)
    try:
        kernel.Checker(contract).prove(build, read_certificate(texts, symbol))
    except Finding as finding:
        return finding
    return None


def counted(monkeypatch, owner, name):
    """A list that gains an entry for each call."""
    calls, original = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *x: calls.append(x[1:]) or original(*x))
    return calls


@pytest.mark.parametrize(
    ("description", "options"),
    [
        (squarings("2^255 - 19", 8), {"backends": "adx,avx2,ifmax8,a64,neon"}),
        (squarings(P256, 8), {"backends": "x64,avx2x4,armv6"}),
        ({"modulus": P256}, {"limbs": 5, "ops": "select,cswap"}),
        (
            {"modulus": "2^255 - 12550867413284698645"},
            {"backends": "neon", "ops": "from_bytes,to_bytes,is_zero"},
        ),
        ({"modulus": "2^96 - 1"}, {"backends": "a64_neon", "ops": "from_wide_bytes"}),
        (
            formula(P256, ["r = (a + b) * (a * b) - a * (a * b) - b * (a * b) + a"]),
            {"backends": "a64"},
        ),
    ],
)
def test_what_no_search_could_prove(description, options, tmp_path):
    limbsmith.generate({"name": "f"} | description, **options).write(tmp_path)
    assert verify_generated(tmp_path)


def _by(decomposition):
    return {"mul": {"decomposition": decomposition}}


_COMB = {"polynomial": "x^127 + x + 1", **_by("comb_masked")}
_IFMA_LIMBS = {"layout": {"limbs": [43, 42] * 3, "word": 64}, **_by("schoolbook")}
_TOOM = {"layout": {"limbs": 5, "word": 64}, **_by("toom4(tmvp3(schoolbook))")}
_CUBIC = {"t": 0x1AD0810ADC31225C1B74FC721CD719B11, "reduce": {"method": "montgomery"}}


@pytest.mark.parametrize(
    ("backend", "modulus", "steps", "more"),
    [
        # Terms that come to zero, to a constant or to another value
        (
            "armv6",
            57882471569985466709543497355418272457963567614666831120366734668888287459627,
            "y = (a + a) * (a - a); r = 3 * b * y + b",
            {"layout": {"limbs": 9, "word": 32}, **_by("schoolbook")},
        ),
        ("avx2x4", "2^199 - 1", "s = a^2; t = 3 - s; u = t + s; r = t * u * u", {}),
        ("armv6", None, "y = 2 * a * a + a; r = a * a - y * y + b", _COMB),
        # Two choices with one mask, and a register that holds one word twice under Win64
        ("armv6", "t^4 - t + 1", "r = a / 2", {"t": 2**128 - 364}),
        ("adx", "t^3 + t - 1", "r = a / 2", _CUBIC),
        # A product with no high half, although its factors' masks allow one
        ("ifmax4", 2**255 - 14782539000018930755, "r = a * b * c", _IFMA_LIMBS),
        # Negative constants, and a lane that cancels
        ("neon", 2**154 - 4635481151, "r = (2^70 + 1) * a + a", _by("tmvp2_diff(schoolbook)")),
        ("a64_neon", "2^209 - 15", "r = a * a * a", _by("tmvp2_diff(schoolbook)")),
        # An exact division, late in a chain of products
        (
            "x64",
            411376139330301510538742295639337626246892892228009590716891135,
            "s = 121666 * a * a + a; t = s * s * ((a + s) * (a - b)); r = t * (c * b - t * t) * c",
            _TOOM,
        ),
    ],
)
def test_an_awkward_formula_is_proved(backend, modulus, steps, more, tmp_path):
    description = formula(modulus, steps.split("; "), "abcd") | more
    limbsmith.generate({x: y for x, y in description.items() if y}, backends=backend).write(
        tmp_path
    )
    assert verify_generated(tmp_path)


@pytest.mark.parametrize("backend", ["neon", "avx2x4", "a64"])
def test_a_formula_of_a_hundred_steps_is_proved(backend, tmp_path):
    limbsmith.generate(chain("2^255 - 19", 25), backends=backend).write(tmp_path)
    assert verify_generated(tmp_path)


def test_a_wrong_factor_is_not_followed_back_through_the_formula(tmp_path):
    def another_factor(text):
        if text.startswith("{"):  # the array call's
            return text
        *_, late, _ = re.finditer(r"residue 1 #1\*#1\*\d+\*#1\*(\d+)", text)
        return f"{text[: late.start(1)]}{int(late[1]) + 2}{text[late.end(1) :]}"

    limbsmith.generate(chain("2^255 - 19", 25), backends="a64").write(tmp_path)
    with within(SECONDS):
        assert "seconds" not in check(tmp_path, "f_g_a64", another_factor).cause


@pytest.mark.parametrize("modulus", ["2^255 - 19", P256])
def test_work_grows_in_proportion_to_a_formula(modulus, tmp_path, monkeypatch):
    additions, work = counted(monkeypatch, reduction._Reduction, "_add"), []
    for count in (10, 40):
        limbsmith.generate(squarings(modulus, count), backends="a64").write(tmp_path)
        additions.clear()
        assert check(tmp_path, "f_g_a64") is None
        work.append(sum(len(polynomial) for polynomial, *_ in additions))
    assert 3 * work[0] < work[1] < 4.5 * work[0]


@pytest.fixture(scope="module")
def with_routines(tmp_path_factory):
    directory = tmp_path_factory.mktemp("routines")
    description = {"name": "f", "modulus": odd(2560), "ops": ["mul", "mul2"]}
    limbsmith.generate(description, backends="adx").write(directory)
    return directory


def test_a_routine_is_run_once_however_often_it_is_called(with_routines, monkeypatch):
    kernel._routine_checker.cache_clear()
    runs = counted(monkeypatch, Machine, "run")
    assert check(with_routines, "f_mul_adx") is check(with_routines, "f_mul2_adx") is None
    assert len(runs) == len(set(runs)) > 3
    assert ";again " in (with_routines / "f.certificates").read_text()


@pytest.mark.parametrize(
    ("pattern", "replacement"),
    [
        (r"(within \S+ #0) [^;|]+", r"\1 #1"),  # a bound that the routine does not keep
        (r"(vanishes \S+) [^;|]+", r"\1 #3"),
        (r"(routine \S+ \S+ \S+) #f+", r"\1 #ff"),  # an operand's bound that callers exceed
        (r"vanishes (\S+) [^;|]+", r"vanishes $0 #0"),
        (r";again (\S+) \S+", r";again \1 #ffffffff"),
    ],
)
def test_a_routine_is_held_to_its_contract(with_routines, pattern, replacement):
    assert re.search(pattern, (with_routines / "f.certificates").read_text())
    assert check(with_routines, "f_mul_adx", lambda text: re.sub(pattern, replacement, text))


_LOOP = """
.intel_syntax noprefix
.globl turns; .type turns, @function; turns:
    push rbx; push rbp; push rdi; sub rsp, 64
    mov rbp, rsi; mov ebx, {turns}
    lea rdi, [rsp]; call square
1:  lea rdi, [rsp + 32]; lea rsi, [rsp]; call square
    lea rdi, [rsp]; lea rsi, [rsp + 32]; call square
    sub ebx, 1; jne 1b
    add rsp, 64; pop rdi
    .irp at, 0, 8, 16, 24
    mov rax, [rsp + \\at - 72]; mov [rdi + \\at], rax
    .endr
    pop rbp; pop rbx; ret
"""


def test_a_loop_is_proved_by_its_body(tmp_path, monkeypatch):
    """A hand-written loop around a generated square, which here is a routine."""
    turns, modulus, radix = 100, 2**256 - 2**224 + 2**192 + 2**96 - 1, 2**256
    description = formula(P256, ["r = a", *["r = r^2"] * (2 * turns + 1)], "a")
    description |= {"ops": ["sqr"], "reduce": {"method": "montgomery"}}
    limbsmith.generate(description, backends="x64").write(tmp_path)
    manifest, source = json.loads((tmp_path / "f.json").read_text()), tmp_path / "f_x86_64.S"
    row = next(x for x in manifest["kernels"] if x["symbol"] == "f_sqr_x64")
    entry = description["formulas"]["g"]
    manifest |= {
        "kernels": [row | {"symbol": "turns", "op": "formula:g"}],
        "formulas": {"g": entry},
    }
    (tmp_path / "f.json").write_text(json.dumps(manifest))
    loop = _LOOP.format(turns=turns).replace("square", "f_sqr_x64")
    source.write_text(f"{source.read_text()}\n.text\n{loop}")
    body = read_hints(tmp_path / "f.json", "x86_64").certificates["f_sqr_x64"].strip("|")
    limit = f"#4 #{modulus - 1:x}"
    contract = f"routine {limit} {limit};sum #1<256*1 -2*2;vanishes 1 #{modulus:x}"
    scale = f"#{pow(radix, -1, modulus):x}"
    square = f"residue 1 #{radix % modulus:x}*{scale}*{{0}}*{scale}*{{0}}"
    steps = [
        "call $0",
        square.format("$0"),
        "call 1",
        square.format(2),
        f"again #2 #{2 * turns - 1:x}",
    ]
    lines = ["format 1", f"x86_64 body |{contract}|{body[: body.index(';residue')]}"]
    lines += [f"x86_64 turns body||{';'.join(steps)};equal $1 #1 1;residue $1 #1*#1*1"]
    (tmp_path / "f.certificates").write_text("\n".join(lines))
    runs = counted(monkeypatch, Machine, "run")
    assert check(tmp_path, "turns") is None
    assert len(runs) == 2
    source.write_text(source.read_text().replace(f"ebx, {turns}", f"ebx, {turns + 1}"))
    assert check(tmp_path, "turns")


@pytest.fixture
def small(tmp_path):
    description = {"name": "f", "modulus": "2^127 - 1", "layout": {"limbs": 3}}
    limbsmith.generate(description, backends="a64", ops="mul").write(tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.unlink(),
        lambda path: path.write_bytes(b"\xff\xfe\0" * 50),
        lambda path: path.write_text(re.sub(r"(f_mul_a64 .*).{60}", r"\1", path.read_text())),
        lambda path: path.write_text(path.read_text().replace("format 1", "format 2")),
        lambda path: path.write_text(path.read_text().replace("hold 1", "hold 2")),
        lambda path: path.write_text(path.read_text().replace(" ||", " f_mul_a64||")),
        lambda path: (path.unlink(), path.mkdir()),
    ],
)
def test_the_search_stands_in_for_a_missing_or_damaged_certificate(small, damage):
    damage(small / "f.certificates")
    report = limbsmith.verify(small, jobs=1)
    assert [(x.symbol, x.status) for x in report.verdicts if x.searched] == [
        ("f_mul_a64", "proved")
    ]
    # No search finds where a procedure keeps its variables.
    path = small / "f.certificates"
    is_lost = not (path.is_file() and b"format 1" in path.read_bytes())
    problems = [(x.symbol, x.status, "certificate" in x.cause) for x in report.problems]
    assert problems == [("f_mul_batch_a64", "unproved", True)] * is_lost


def test_certificates_survive_an_editor_on_windows(small):
    path = small / "f.certificates"
    path.write_text(path.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert verify_generated(small)


def test_a_wrong_kernel_gets_its_instruction_and_an_input(small):
    source = small / "f_aarch64.S"
    source.write_text(source.read_text().replace("adc ", "add ", 1))
    verdict, caller = limbsmith.verify(small, jobs=1).problems
    assert (caller.status, caller.cause) == ("unproved", "it calls f_mul_a64, which is not proved")
    assert (verdict.status, verdict.property) == ("failed", "result")
    assert re.search(r"f_mul_a64\+0x\w+: adds? ", verdict.instruction)
    assert verdict.input.keys() == {"a", "b"}


def test_a_kernel_that_cannot_be_certified_is_not_written(monkeypatch):
    monkeypatch.setattr(numbers, "justify", lambda *_: None)
    with pytest.raises(limbsmith.InputError, match="add cannot be certified"):
        limbsmith.generate({"name": "f", "modulus": odd(200)}, backends="a64", ops="add")


def test_a_huge_manifest_states_each_layout_once(tmp_path):
    description = {"name": "f", "modulus": odd(8192)}
    ops = None if LONG else "add,sub,neg,carry,to_bytes,is_zero,equal,select,cswap"
    limbsmith.generate(description, backends="adx", ops=ops).write(tmp_path)
    manifest = json.loads((tmp_path / "f.json").read_text())
    assert manifest["format"] == 2
    assert (tmp_path / "f.json").stat().st_size < 1_000_000
    (first, *_) = read_manifest(tmp_path / "f.json").contracts
    assert first.arguments[0].weights == tuple(2 ** (64 * at) for at in range(128))
    assert verify_generated(tmp_path)


@pytest.mark.parametrize("backend", ["avx2x4", "ifmax4"])
def test_a_packed_formula_is_proved_a_product_at_a_time(backend, tmp_path):
    """If a step could not name its factors, it would have to multiply out all before it."""
    limbsmith.generate("curve2663", backends=backend, ops="scalarmult").write(tmp_path)
    (certificates,) = tmp_path.glob("*.certificates")
    (line,) = (x for x in certificates.read_text().splitlines() if f"ladder_{backend} " in x)
    steps = line.split(";")
    products = [x for x in steps if re.fullmatch(r"residue \S+ [^ *]+(\*[^ *]+){4}", x)]
    assert products and not [x for x in products if "$" in x]
    assert verify_generated(tmp_path)
