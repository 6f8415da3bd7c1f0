"""`limbsmith search primes`."""

import json
import random
import re
from pathlib import Path

import pytest
from searching import LONG, invoke, long, refusal, search

import limbsmith
from limbsmith.search.descriptions import fingerprint
from limbsmith.search.rating import scalar_backend
from limbsmith.search.toeplitz_primes import ToeplitzPrimeSearch

# Section 3.3.3 of Taskin's thesis: k, c, word, limbs, and the factor in the matrix.
TASKIN = [
    (266, 3, 32, 10, 48),
    (336, 3, 32, 13, 12),
    (452, 3, 64, 10, 768),
    (545, 3, 64, 10, 96),
    (550, 5, 64, 10, 5),
    (607, 1, 64, 10, 8),
]


@pytest.fixture(autouse=True)
def scratch_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def is_prime(n):
    return all(pow(base, n - 1, n) == 1 for base in (3, 5, 7, 11, 13))


def generates(result, backend):
    """The modulus of a written description, which must give the whole API."""
    path = Path(result["file"])
    assert path.read_text() == result["description"]
    generated = limbsmith.generate(
        path, **{} if LONG else {"backends": [backend, "c64"], "ops": "mul"}
    )
    manifest = json.loads(generated.files[result["name"] + ".json"])
    (kernel,) = (x for x in manifest["kernels"] if x["symbol"] == f"{result['name']}_mul_{backend}")
    return int(manifest["modulus"], 0), kernel


@pytest.mark.parametrize(("k", "c", "word", "limbs", "factor"), TASKIN)
def test_taskins_primes_suit(k, c, word, limbs, factor):
    primes = ToeplitzPrimeSearch(range(k, k + 1), 5, "minus", limbs, scalar_backend(None, word))
    (found,) = (x for x in primes.examine_all(range(primes.total)).values() if isinstance(x, dict))
    assert (found["modulus"], found["wrap_factor"]) == (f"2^{k} - {c}", factor)
    assert found["decomposition"].startswith("tmvp")
    assert found["multiplications"] <= limbs**2
    assert found["headroom"] >= 0


@long
@pytest.mark.parametrize(("word", "limbs"), [(32, 10), (32, 13), (64, 10)])
def test_a_search_of_the_whole_range_finds_taskins_primes(word, limbs):
    options = ["--word", word, "--limbs", limbs, "--max-c", 5, "--sign", "minus", "--out", "."]
    results = {x["modulus"]: x for x in search("primes", "--bits", "255..607", *options)["results"]}
    wanted = [(k, c) for k, c, *layout, _ in TASKIN if layout == [word, limbs]]
    assert {f"2^{k} - {c}" for k, c in wanted} <= results.keys()
    k, c = wanted[0]
    assert generates(results[f"2^{k} - {c}"], "adx" if word == 64 else "armv6")[0] == 2**k - c


def test_a_range_gives_every_suitable_prime_in_order_of_cost():
    options = ["--bits", "171..178", "--limbs", 3, "--max-c", 45, "--out", "new"]
    report = search("primes", *options)
    expected = set()
    for k in range(171, 179):
        for c in range(-45, 46, 2):
            width = -(-(2**k + c).bit_length() // 3)
            if is_prime(2**k + c) and abs(c) * 2 ** (3 * width - k) < 4 ** (63 - width):
                expected.add(f"2^{k} {'-+'[c > 0]} {abs(c)}")
    results = report["results"]
    assert {x["modulus"] for x in results} == expected
    assert report["examined"] == 8 * 46 == sum(report["rejected"].values()) + len(results)
    assert report["rejected"]["unsuited"]
    costs = [x["cost"] for x in results]
    assert costs == sorted(costs) != costs[::-1]
    for sign in "+-":
        result = next(x for x in results if sign in x["modulus"])
        modulus, kernel = generates(result, "adx")
        k, c = map(int, re.findall(r"\d+", result["modulus"])[1:])
        assert modulus == 2**k + int(f"{sign}{c}")
        assert kernel["decomposition"] == result["decomposition"]
    assert len([*Path("new").iterdir()]) == len(results)


@long
def test_the_fewest_limbs_are_the_default_and_nothing_is_written_unasked():
    text = invoke("primes", "--bits", "127..130", "--max-c", 5, "--count", 1, "--jobs", 1).stdout
    assert re.search(r"^2\^(127 - 1 +3 +43 +4|130 - 5 +3 +44 +20) +tmvp", text, re.MULTILINE)
    assert "Found 2 primes among 24 candidates" in text
    assert "The best 1 are shown" in text
    assert not [*Path().iterdir()]


@pytest.mark.parametrize(
    ("form", "f", "bits", "reduction"),
    [
        ("t^2 + 1", lambda t: t * t + 1, 1024 if LONG else 256, "crandall"),
        pytest.param("-1 + t*(t*t + 1)", lambda t: t**3 + t - 1, 170, "barr|mont", marks=long),
        pytest.param("t^8 + 1", lambda t: t**8 + 1, 512, "crandall", marks=long),
        pytest.param("t^3 - 7*t + 5", lambda t: t**3 - 7 * t + 5, 521, "barr|mont", marks=long),
    ],
)
def test_polynomial_forms(form, f, bits, reduction):
    report = search("primes", "--form", form, "--bits", bits, "--count", 3, "--out", ".")
    t = 0
    for bit in reversed(range(bits)):
        t += (f(t + 2**bit) < 2**bits) << bit
    primes = [f(t - step) for step in range(report["examined"]) if is_prime(f(t - step))]
    assert len(primes) == 3
    names = {f"lwpfi{bits}_{fingerprint(p)}": p for p in primes}
    assert {x["name"] for x in report["results"]} == names.keys()
    result = random.Random(bits).choice(report["results"])
    assert re.match(reduction, result["reduction"])
    assert generates(result, "adx")[0] == names[result["name"]]
    assert ("2^512 - 240" in [x["t"] for x in report["results"]]) == (bits == 1024)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--bits", "300..200"], "not a size or a range"),
        (["--bits", "8"], "not a size or a range"),
        (["--bits", "2^8"], "not a size or a range"),
        (["--limbs", 4], "hold at most 248 bits"),
        (["--limbs", 1], "--limbs"),
        (["--word", 16], "--word"),
        (["--max-c", 0], "--max-c"),
        (["--backend", "avx2"], "unknown scalar back end"),
        (["--backend", "adx", "--word", 32], "64-bit words"),
        (["--form", "t^2 + 1", "--limbs", 5], "takes one size"),
        (["--form", "t^2 + 1", "--bits", "300..400"], "takes one size"),
        (["--form", "t + 1"], "degree from 2 to 16"),
        (["--form", "x^2 + 1"], "--form: expected a number"),
        (["--form", "2*t^2 + 1"], "is not 1"),
        (["--form", "1 - t^2"], "not monic"),
        (["--form", "t^2 + 2^64"], "--form"),
        (["--form", "t^2 + t + 2"], "always a multiple of 2"),
        (["--form", "t^4 + t^2 + 1"], "reducible"),
        (["--form", "t^5 + t^2 - 1", "--bits", 40], "too few"),
    ],
)
def test_bad_input(tmp_path, options, message):
    assert message in refusal(tmp_path, "primes", "--bits", 256, *options)
