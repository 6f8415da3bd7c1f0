"""docs/speed.md, its records, and how a run enters them."""

import re
import shutil
from pathlib import Path

import pytest
from scripts.catalogue import catalogue_names
from scripts.common import HarnessError
from scripts.curves import OWN
from scripts.speed.__main__ import update
from scripts.speed.records import core_name
from scripts.speed.tables import TABLES

from .checkout import ROOT
from .figures import write_run

PAGE = ROOT / "docs/speed.md"
ZEN4 = "AMD EPYC (family 25, model 17)"
PRODUCT = {"p521/mul/adx/latency": {"cycles": 777, "vs_s2n_bignum": 4.321, "spread": 0.02}}
TIMES = "\u00d7"


@pytest.fixture
def page(tmp_path: Path) -> Path:
    shutil.copytree(PAGE.with_suffix(""), tmp_path / "docs/speed")
    return Path(shutil.copy(PAGE, tmp_path / "docs"))


def column(page: Path, table: str, core: str) -> dict[str, str]:
    """Its cells that are not empty, by the first three labels of their lines."""
    text = page.read_text("utf-8").split(f"<!-- table: {table} -->")[1].split("<!-- end")[0]
    for block in text.split("\n\n"):
        first, *rows = ([x.strip() for x in line.split("|")[1:-1]] for line in block.split("\n"))
        if core in first:
            at = first.index(core)
            return {" ".join(row[:3]): row[at] for row in rows[1:] if row[at]}
    return {}


def files(page: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in page.parent.rglob("*.*")}


def test_the_page_matches_the_records(page: Path) -> None:
    page.write_text(re.sub(r"\| 1\d\d,", "| 0,", page.read_text("utf-8")), "utf-8")
    assert page.read_bytes() != PAGE.read_bytes()
    update(page, [], "")
    assert page.read_text("utf-8") == PAGE.read_text("utf-8"), "run `make speed-page`"


def test_a_run_replaces_its_own_column_and_no_other(page: Path, tmp_path: Path) -> None:
    others = [("primes", "Zen 5"), ("binary", "Zen 4")]
    before = [column(page, *each) for each in others]
    rows = PRODUCT | {"p521/mul/adx/throughput": {"cycles": 5, "vs_s2n_bignum": 9}}
    update(page, [write_run(tmp_path / "a.json", rows, core=ZEN4, date="2031-02-03T04")], "")
    assert column(page, "primes", "Zen 4") == {"P-521 `mul` `adx`": f"777, 4.32{TIMES}"}
    assert all(before) and [column(page, *each) for each in others] == before
    assert "- Zen 4: One run, on 2031-02-03. Median spread: 2%." in page.read_text("utf-8")
    written = files(page)
    update(page, [], "")
    assert files(page) == written


def test_a_file_named_after_a_table_serves_that_alone(page: Path, tmp_path: Path) -> None:
    rows = {"p521/mul/adx/latency": {"cycles": 7, "vs_s2n_bignum": 2, "vs_own_c": 3}}
    update(page, [write_run(tmp_path / "own-c.json", rows)], "")
    assert column(page, "own-c", "Core A") and not column(page, "primes", "Core A")


def test_a_model_is_never_shown_as_a_measurement(page: Path, tmp_path: Path) -> None:
    counters = {"instructions": 9, "modelled_n1": 50, "modelled_n1_vs_s2n_bignum": 2}
    rows = {"p521/mul/a64/emulated": counters}
    arm = write_run(tmp_path / "a.json", rows, arch="aarch64", emulated="true", core="")
    rows = {
        "p521/mul/ifma/latency/modelled": {"modelled_znver4": 1, "modelled_znver4_vs_s2n_bignum": 2}
    }
    update(page, [arm, write_run(tmp_path / "b.json", PRODUCT | rows)], "")
    assert column(page, "primes", "Neoverse N1, modelled") == {
        "P-521 `mul` `a64`": f"50, 2.00{TIMES}"
    }
    assert [*column(page, "primes", "Core A")] == ["P-521 `mul` `adx`"]


def test_a_masked_run_has_a_column_of_its_own(page: Path, tmp_path: Path) -> None:
    def run(cycles: int, **context: str) -> Path:
        counters = {"cycles": cycles, "vs_scalar": 2, "vs_limit": 0.5}
        rows = {"brainpoolP256r1/scalarmult/avx2x4": counters}
        return write_run(tmp_path / f"{cycles}.json", rows, **context)

    update(page, [run(700), run(900, without="avx512")], "")
    for core, cycles in (("Core A", 700), ("Core A, no AVX-512", 900)):
        cell = f"{cycles}, 2.00{TIMES}, 50% / \u2013"
        assert column(page, "curves", core) == {"brainpoolP256r1 `avx2x4` own scalar": cell}


def test_curves_show_their_counts_beside_the_models(page: Path, tmp_path: Path) -> None:
    counters = {"instructions": 900, "instructions_vs_s2n_bignum": 3}
    counters |= {"modelled_n1": 500, "modelled_n1_vs_s2n_bignum": 2}
    rows = {"secp384r1/scalarmult/a64": counters, "p521/mul/a64/emulated": counters}
    update(page, [write_run(tmp_path / "a.json", rows, arch="aarch64", emulated="true")], "")
    line = "P-384 `a64` s2n-bignum"
    assert column(page, "curves", "Instructions, counted")[line].startswith("900, 3.00")
    assert column(page, "curves", "Neoverse N1, modelled")[line].startswith("500, 2.00")
    assert "P-521 `mul` `a64`" not in column(page, "primes", "Instructions, counted")


def test_figures_that_name_no_core_take_their_machines(page: Path, tmp_path: Path) -> None:
    rows = {"aws-lc/ECDSA signing/api": {"seconds": 1e-4, "seconds_vs_shipped": 1.5}}
    whole = write_run(tmp_path / "integration.json", rows, core="")
    with pytest.raises(HarnessError, match="CORE="):
        update(page, [whole], "")
    update(page, [whole, write_run(tmp_path / "a.json", PRODUCT)], "")
    assert [*column(page, "integration", "Core A").values()] == [f"1.50{TIMES}"]


def test_figures_that_name_no_core_leave_its_hardware_as_it_was(page: Path, tmp_path: Path) -> None:
    rows = {"p25519/verify/all": {"seconds": 1}}
    update(page, [write_run(tmp_path / "tools.json", rows, core="")], "Zen 3")
    assert "| Zen 3 | x86-64 | AMD EPYC, a virtual machine |" in page.read_text("utf-8")


def test_a_cores_name_stays_text(page: Path, tmp_path: Path) -> None:
    update(page, [write_run(tmp_path / "a.json", PRODUCT, core="../x | <!-- end -->")], "")
    assert (page.with_suffix("") / "x86_64-x-end.json").is_file()
    assert "| ../x \\| \\<!-- end --> |" in page.read_text("utf-8")


def test_bad_figures_change_nothing(page: Path, tmp_path: Path) -> None:
    before = files(page)
    unquoted = write_run(tmp_path / "a.json", {"mine/mul/adx": {"cycles": 1}})
    with pytest.raises(HarnessError, match="quotes none"):
        update(page, [unquoted], "")
    twins = [write_run(tmp_path / f"{x}.json", PRODUCT, host_name=x) for x in "ab"]
    with pytest.raises(HarnessError, match="two machines"):
        update(page, twins, "")
    assert files(page) == before


@pytest.mark.parametrize(
    ("reported", "name"),
    [
        ("AMD EPYC (family 23, model 1)", "Zen 1"),
        ("AMD EPYC (family 25, model 1)", "Zen 3"),
        (ZEN4, "Zen 4"),
        ("Intel Xeon (family 6, model 143)", "Intel Xeon, model 143"),
        ("Cortex-A76 (Raspberry Pi 5 Model B Rev 1.0)", "Cortex-A76"),
    ],
)
def test_a_column_is_named_after_its_core(reported: str, name: str) -> None:
    assert core_name(reported) == name


def test_the_tables_name_descriptions_that_exist(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(ROOT)
    names = {name for x in TABLES.values() for name in x.settings.get("DESC", "").split()}
    assert {x for x in names if not re.fullmatch(r"int\d+", x)} <= {*catalogue_names(), *OWN}
