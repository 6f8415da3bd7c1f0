"""`make bench-curves`: its rivals, its peers in a static program, and its run on a remote."""

import getpass
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from scripts import curve_peers
from scripts.curves import sources_among
from scripts.runs import Run, read_run

from .checkout import ON_X86_64, ROOT, Checkout

# Both have the same names, as OpenSSL and AWS-LC do, and one of them is a common symbol.
LIBRARY = """
int calls;
int helper(void) { return ++calls + BASE; }
int OBJ_sn2nid(void) { return helper(); }
"""
ASKER = """
#include <cstdio>
#include <initializer_list>
#include "library.h"
int main() {
  using namespace limbsmith;
  for (const char* name : {"aws-lc", "openssl"}) {
    void* library = OpenLibrary(name);
    const auto function = reinterpret_cast<int (*)()>(FindFunction(library, "OBJ_sn2nid"));
    std::printf("%d %d ", function(), FindFunction(library, "X25519") != nullptr);
  }
  std::printf("%d", OpenLibrary("") != nullptr);
}
"""
QUICK_PAIRS = """
#include <cstdio>
#include "samples.h"
int main() {
  std::vector<limbsmith::Pair> pairs(150, {130, 340});  // beside a busy thread
  pairs.insert(pairs.begin() + 70, 50, {100, 200});
  pairs.push_back({100, 900});  // an interrupt
  const auto ratios = limbsmith::UndisturbedRatios(pairs);
  std::printf("%zu %g", ratios.size(), limbsmith::Median(ratios));
}
"""
MACHINE = subprocess.check_output(["cc", "-dumpmachine"], text=True).split("-")[0]
ARCH = "armv7" if MACHINE.startswith("arm") else MACHINE


@dataclass
class Bench:
    """X25519 and a user's curve, with no peer but the system's OpenSSL."""

    folder: Path

    def script(self, *command: str, **settings: str) -> subprocess.CompletedProcess[str]:
        blank = dict.fromkeys(("CARGO", "HOST", "WITHOUT", "FILTER"), "")
        return subprocess.run(
            [sys.executable, "-m", *command],
            cwd=self.folder,
            env=os.environ | blank | settings,
            capture_output=True,
            text=True,
            check=False,
        )

    def build(self) -> str:
        built = self.script(
            "scripts.curves", "x25519 toy.toml", f"--arch={ARCH}", "--assembly-only"
        )
        assert built.returncode == 0, built.stderr
        return built.stderr

    def run(self, *flags: str, **settings: str) -> subprocess.CompletedProcess[str]:
        program = f"build/{ARCH}/curves/bench"
        return self.script("scripts.run_races", program, "--json=curves.json", *flags, **settings)

    def figures(self) -> Run:
        return read_run(self.folder / "curves.json")


@pytest.fixture(scope="module")
def bench(tmp_path_factory: pytest.TempPathFactory) -> Bench:
    bench = Bench(Checkout(tmp_path_factory.mktemp("curves")).folder)
    (bench.folder / "toy.toml").write_text(
        'modulus = 65519\n[curve]\nform = "weierstrass"\na = -3\nb = 76\n'
        "base = [2, 25056]\norder = 65447\ncofactor = 1\n"
    )
    complaints = bench.build()
    assert "aws-lc is left out" in complaints
    return bench


def archive(folder: Path, source: str) -> Path:
    folder.mkdir()
    (folder / "library.c").write_text(source)
    subprocess.run(["cc", "-fcommon", "-c", "library.c"], cwd=folder, check=True)
    subprocess.run(["ar", "rc", "libcrypto.a", "library.o"], cwd=folder, check=True)
    return folder / "libcrypto.a"


def test_two_peers_with_the_same_names_stay_apart_in_one_program(tmp_path: Path) -> None:
    sources = {
        "aws-lc": LIBRARY.replace("BASE", "100") + "void X25519(void) {}\n",
        "openssl": LIBRARY.replace("BASE", "200"),
    }
    units = [curve_peers.unit(x, archive(tmp_path / x, y), tmp_path) for x, y in sources.items()]
    (tmp_path / "index.c").write_text(curve_peers.index(sources))
    (tmp_path / "asker.cc").write_text(ASKER)
    subprocess.run(["cc", "-c", "index.c"], cwd=tmp_path, check=True)
    curves = ROOT / "bench/curves"
    command = ["c++", f"-I{curves}", "asker.cc", curves / "linked_library.cc", "index.o", *units]
    subprocess.run([*command, "-o", "asker"], cwd=tmp_path, check=True)
    assert subprocess.check_output([tmp_path / "asker"], text=True) == "101 1 201 0 0"


def test_a_peer_that_does_not_link_is_left_out(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch, capsys: pytest.CaptureFixture[str]
) -> None:
    library = archive(tmp_path / "lib", "int deflate(void);" + LIBRARY.replace("BASE", "deflate()"))
    monkeypatch.setenv("CC", f"cc -B{library.parent}")
    target = curve_peers.Target("any", "", is_static=True, jobs=1)
    assert curve_peers.find("openssl", target, tmp_path) == ""
    complaint = capsys.readouterr().err
    assert "openssl is left out" in complaint and "deflate" in complaint
    assert not (tmp_path / "openssl.o").exists()


def test_a_bundle_takes_the_curves_that_are_named_or_else_all() -> None:
    assert sources_among("p521 x448") == ["x448"]
    assert sources_among("p521 brainpoolP512r1") == ["brainpoolP512r1"]
    assert {"x25519", "brainpoolP256r1"} < set(sources_among("p521")) == set(sources_among(""))


def test_timings_sends_the_curves_to_the_remote(tmp_path: Path) -> None:
    make = tmp_path / "recorder"
    make.write_text('#!/bin/sh\necho "made $1 on $HOST"\n')
    make.chmod(0o755)
    command = [sys.executable, "-m", "scripts.speed.measure", "curves", "integration"]
    printed = subprocess.check_output(
        [*command, "--arch=armv7", "--cross", f"--make={make}"],
        cwd=Checkout(tmp_path).folder,
        env=os.environ | {"HOST": "pi"},
        text=True,
    )
    assert "made bench-curves on pi" in printed and "integration: skipped" in printed


@pytest.mark.needs("sshd", "ssh", "ssh-keygen")
def test_the_figures_come_back_from_a_remote(bench: Bench, ssh: str) -> None:
    remote = {"HOST": f"{getpass.getuser()}@127.0.0.1", "SSH": ssh}
    ran = bench.run(FILTER="x25519/scalarmult/", **remote)
    assert ran.returncode == 0 and "on " + remote["HOST"] in ran.stdout, ran.stderr
    figures = bench.figures()
    assert figures.context["arch"] == ARCH
    assert {(row.field, row.op) for row in figures.rows} == {("x25519", "scalarmult")}
    assert all([*row.peers] == ["openssl"] for row in figures.rows)

    assert bench.run(FILTER="no such row", **remote).returncode != 0
    assert not (bench.folder / "curves.json").exists()


def test_a_curve_with_no_peer_races_its_scalar_back_end_and_the_limit(bench: Bench) -> None:
    ran = bench.run("--brief", FILTER="toy/")
    assert ran.returncode == 0, ran.stderr
    rows = bench.figures().rows
    assert rows and all({*row.ratios} == {"scalar", "limit"} for row in rows)
    assert re.findall(r"scalarmult\w*", ran.stdout) == ["scalarmult", "scalarmult_base"]


@pytest.mark.skipif(not ON_X86_64, reason="only x86-64's features can be masked")
def test_a_masked_feature_is_used_by_no_row_and_no_rival(bench: Bench) -> None:
    ran = bench.run(FILTER="x25519/scalarmult_base/", WITHOUT="avx2 adx")
    assert ran.returncode == 0, ran.stderr
    (row,) = bench.figures().rows
    assert (row.backend, row.ratios["scalar"]) == ("x64", 1)
    assert bench.figures().context["without"] == "avx2,adx"
    refused = bench.run(WITHOUT="avx3")
    assert refused.returncode != 0 and "Cannot mask avx3" in refused.stderr


def test_a_result_unlike_the_peers_is_not_timed(bench: Bench) -> None:
    (assembly,) = bench.folder.glob("build/*/curves/generated/*/x25519_*.S")
    right = assembly.read_text()
    assembly.write_text(re.sub(r"(constant_combs\w*:\n)", r"\1.quad 0x7\n", right))
    try:
        bench.build()
        ran = bench.run(FILTER="x25519/scalarmult_base/")
    finally:
        assembly.write_text(right)
        bench.build()
    assert ran.returncode == 1 and "differs from x25519/scalarmult_base/openssl" in ran.stderr
    assert "cycles" not in ran.stdout and not (bench.folder / "curves.json").exists()


def test_a_ratio_rests_on_the_undisturbed_pairs(tmp_path: Path) -> None:
    command = ["c++", "-std=c++17", f"-I{ROOT}/bench", "-xc++", "-", "-o", tmp_path / "pairs"]
    subprocess.run(command, input=QUICK_PAIRS, text=True, check=True)
    assert subprocess.check_output([tmp_path / "pairs"], text=True) == "50 2"


@pytest.mark.parametrize(
    ("settings", "curves"),
    [
        ([], "secp256r1 .* brainpoolP256r1"),
        (["JSON=a.json", "CURVES=x448"], "x448"),
        *(([x], "") for x in ("CURVES=", "DESC=p521", "FILTER=mul", "JSON=a.json", "HOST=pi")),
    ],
)
def test_only_a_plain_make_bench_leads_with_curves(
    tmp_path: Path, settings: list[str], curves: str
) -> None:
    planned = Checkout(tmp_path).make("--dry-run", "bench", *settings).stdout
    before, _ = planned.split("scripts.run_bench")
    assert ("scripts.run_races" in before) == bool(curves)
    assert not curves or re.search(f"bench-curves DESC='{curves}'", before)
