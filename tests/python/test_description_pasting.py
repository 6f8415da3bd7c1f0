"""Numbers as standards and OpenSSL print them."""

import re
import textwrap

import pytest
from click.testing import CliRunner
from toolchain import run

import limbsmith
from limbsmith.cli import main
from limbsmith.description import from_mapping, load, read_table
from limbsmith.description.expressions import parse_number, parse_polynomial
from limbsmith.errors import InputError

K1 = 2**256 - 2**32 - 977
WORDS = "FFFFFFFF FFFFFFFF FFFFFFFF FFFFFFFF\n  FFFFFFFF FFFFFFFF FFFFFFFE FFFFFC2F"
P = 2**255 - 19
ED25519 = {
    "form": "edwards",
    "a": "-1",
    "d": "-121665/121666",
    "base": [
        "X(P) = 151122213495354007725011514095885315114540126930418572060461132\n83949847762202",
        "4/5",
    ],
    "order": "2^252 + 27742317777372353535851937790\n   883648493",
    "cofactor": "h = 08",
}


def grouped(digits, size, mark=" "):
    return mark.join(textwrap.wrap(digits, size))


@pytest.mark.parametrize(
    ("spelling", "number"),
    [
        (WORDS, K1),
        (f"p = {WORDS}\n = 2^256 \u2212 2^32 \u2212 977.", K1),
        (f"p         = {K1:X}", K1),
        (grouped(f"{K1:x}", 50, "\n    "), K1),
        (grouped(f"{K1:x}", 2), K1),
        ("01FF FFFFFFFF", 2**41 - 1),
        ("1f:ff:ff:ff:ff:ff:ff:ff", 2**61 - 1),
        ("0x1f:ff:ff", 2**21 - 1),
        ("f:ff:ff", 2**20 - 1),
        ("ff:\n    ff:f1", 2**24 - 15),
        ("Prime:\r\n    00:ff:ff:\r\n    ff:fb\r\n", 2**32 - 5),
        ("80:00:04:31", 0x80000431),
        ("A:    65537 (0x10001)", 65537),
        ("p = 2^61 - 1", 2**61 - 1),
        ("$p_{61} := 2^{61} - 1$", 2**61 - 1),
        ("2^61 - 1  # a note: t = 3", 2**61 - 1),
        ("2^61  # of bits\n - 1", 2**61 - 1),
        ("(2^127 + 1) / 3", (2**127 + 1) // 3),
        ("80000000 00000431 = 2^63 + 1073", 2**63 + 1073),
        (grouped(str(K1), 40, "\\\n  ") + f"\n (=0x{WORDS.lower()})", K1),
        *((grouped(str(P), size), P) for size in (3, 4, 5, 8, 10, 64)),
        (grouped(str(2**61 - 1), 5), 2**61 - 1),
        ("0b10000000000000001", 65537),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_pasted_modulus(tmp_path, spelling, number):
    assert from_mapping({"modulus": spelling}).modulus == number
    (tmp_path / "f.toml").write_bytes(f"modulus = '''\n{spelling}'''".encode())
    assert load(tmp_path / "f.toml").modulus == number


def test_a_pasted_option_gives_the_same_files(tmp_path):
    options = ["--ops", "add", "--target", "c", "--out", str(tmp_path)]
    result = CliRunner().invoke(
        main, ["generate", "--modulus", "1f:ff:ff:ff:\n ff:ff:ff:ff", *options]
    )
    assert result.exit_code == 0, result.output
    assert not limbsmith.generate({"modulus": 2**61 - 1}, ops="add", targets="c").stale(tmp_path)


@pytest.mark.parametrize(
    "spelling",
    [
        "f(x) = x^163 + x^7 + x^6 + x^3 + 1.",
        "p(t) = t^163 + t^7 + t^6 + t^3 + 1  # K-163",
        "08" + ":00" * 19 + ":c9",
        "08 00000000 00000000 00000000 00000000 000000C9",
    ],
)
def test_a_pasted_polynomial(spelling):
    assert parse_polynomial(spelling) == 2**163 + 0xC9


def test_the_other_keys():
    form = from_mapping({"modulus": "f(t) = t^2 + 1  # in t", "t": "t = 01:00:00:00:00"})
    assert form.modulus == 2**64 + 1
    plain = from_mapping({"bits": "n = 2^10", "layout": {"word": "2^6 # bits"}})
    assert (plain.bits, plain.word) == (1024, 64)
    xtr = load("xtr170")
    table = {"order": f"q = {xtr.xtr.order:X}", "base": [f"{x:x}" for x in xtr.xtr.base]}
    assert from_mapping({"modulus": xtr.modulus, "xtr": table}).xtr == xtr.xtr


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("prime256v1", "secp256r1"),
        ("secp384r1", "secp384r1"),
        ("secp521r1", "secp521r1"),
        ("secp256k1", "secp256k1_curve"),
        ("sect233r1", "b233"),
    ],
)
def test_what_openssl_prints_is_the_bundled_curve(theirs, ours):
    text = run("openssl", "ecparam", "-name", theirs, "-param_enc", "explicit", "-text", "-noout")
    items = {x.split()[0].rstrip(":").lower(): x for x in re.split(r"\n(?=\S)", text)}
    form, key, item = "weierstrass", "modulus", "prime"
    if "polynomial" in items:
        form, key, item = "binary", "polynomial", "polynomial"
    curve = {name: items[name] for name in ("a", "b", "order", "cofactor")}
    pasted = from_mapping(
        {key: items[item], "curve": curve | {"form": form, "base": items["generator"]}}
    )
    bundled = load(ours)
    assert pasted.modulus == bundled.modulus
    for name in ("a", "b", "base", "order", "cofactor"):
        assert getattr(pasted.curve, name) == getattr(bundled.curve, name)


def test_a_curves_fractions_are_taken_in_its_field():
    curve = from_mapping({"modulus": P, "curve": ED25519 | {"a": f"a = -1 = {P - 1}"}}).curve
    assert (curve.b * 121666 + 121665) % P == 0 and curve.base[1] * 5 % P == 4
    assert curve == load("edwards25519").curve


@pytest.mark.parametrize(
    ("source", "change", "message"),
    [
        ("edwards", {"d": "1/0"}, "curve.d: divides by zero"),
        ("edwards", {"d": f"1/{P}"}, "curve.d: divides by what is zero"),
        ("edwards", {"cofactor": "8/3"}, "curve.cofactor: the value is not a whole number"),
        ("edwards", {"a": "00000000 00000010"}, "curve.a: .* ambiguous"),
        ("secp256r1", {"base": "03" + ":11" * 32}, "curve.base: is compressed"),
        ("secp256r1", {"base": "04" + ":11" * 63}, "curve.base: is not 04 and 64 more"),
        ("b233", {"a": "6/3"}, "curve.a: bits cannot be divided"),
    ],
)
def test_a_curves_refusals(source, change, message):
    table = {"modulus": P, "curve": ED25519} if source == "edwards" else read_table(source)
    with pytest.raises(InputError, match=message):
        from_mapping(table | {"curve": table["curve"] | change})


@pytest.mark.parametrize(
    "spelling",
    [
        "80000000 00000000 00000000 00000431",
        "p = 80000000\n00000431  # from a standard",
        "1 00000000 00000001",
        "80000000_00000000_00000000_00000431",
        "8000 0000 0000 0431",
        "80 00 04 31",
        "0170001",
        "80000000000000000000000000000000\n00000000000000000000000000000431",
    ],
)
def test_both_ways_out_of_an_ambiguous_number_work(spelling):
    digits = re.sub(r"\D", "", spelling)
    with pytest.raises(InputError, match="ambiguous") as caught:
        from_mapping({"modulus": spelling})
    offered = dict(re.findall(r"For (\w+), write (\S+)", caught.value.hint))
    assert from_mapping({"modulus": offered["hexadecimal"]}).modulus == int(digits, 16)
    assert from_mapping({"modulus": offered["decimal"]}).modulus == int(digits)


def test_the_way_out_of_a_long_ambiguous_number_works():
    spelling = "80000000" + " 00000000" * 30 + " 00000431"
    with pytest.raises(InputError, match="Put 0x before"):
        parse_number(spelling)
    assert parse_number("0x" + spelling) == 2**1023 + 0x431


@pytest.mark.parametrize(
    ("spelling", "message"),
    [
        ("FFFFFFFB = 232 - 5", "sides are not equal"),
        ("7 (0x8)", "sides are not equal"),
        ("p - 1 = 65536", "found 'p'"),
        ("p =", "found the end"),
        ("1000000e9", "not a number"),
        ("ff:ff:f:f1", "expected a number"),
        ("(2^61 + 1) // 3", "found '/'"),
        ("2^61 / 3", "not a whole number"),
        ("4^(1/2)", "an exponent is not a whole number"),
        ("(1/3)^99999", "limit of 16384 bits"),
        ("ff:" * 9000, "limit of 16384 bits"),
        ("1 = " * 9000 + "1", "more than 4 sides"),
    ],
    ids=lambda value: value[:20],
)
def test_what_only_looks_pasted_is_refused(spelling, message):
    with pytest.raises(InputError, match=message):
        parse_number(spelling)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"bits": 17669, "carryless": True}, "carry-less product is from 64 to 4096"),
        ({"bits": 4097, "carryless": True}, "carry-less product is from 64 to 4096"),
        ({"bits": 17669, "carryless": False}, "integers is from 64 to 16384"),
        ({"modulus": "2^9689 - 1", "curve": {}}, "a curve is 2048"),
        ({"modulus": "2^9689 - 1", "xtr": {}}, "XTR is 1024"),
        ({"modulus": "2^17669 - 1"}, "a modulus is 8192"),
        ({"modulus": "2^17669 - 1", "curve": {}}, "a curve is 2048"),
        ({"polynomial": hex(2**17669 + 3)}, "a binary field is 2048"),
    ],
)
def test_each_kind_gives_its_own_limit(table, message):
    with pytest.raises(InputError, match=message):
        from_mapping(table)
