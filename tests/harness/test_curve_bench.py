"""`make bench-curves`: its peers in a static program, and its run on a remote."""

import getpass
import os
import subprocess
import sys
from pathlib import Path

import pytest
from scripts import curve_peers
from scripts.curves import sources_among
from scripts.runs import read_run

from .checkout import ROOT, Checkout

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
    assert {"x25519", "secp521r1"} < set(sources_among("p521")) == set(sources_among(""))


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
def test_the_figures_come_back_from_a_remote(tmp_path: Path, ssh: str) -> None:
    folder = Checkout(tmp_path).folder
    arch = subprocess.check_output(["cc", "-dumpmachine"], text=True).split("-")[0]
    arch = "armv7" if arch.startswith("arm") else arch
    settings = os.environ | {"CARGO": "", "HOST": f"{getpass.getuser()}@127.0.0.1", "SSH": ssh}

    def run(module: str, *arguments: str, **more: str) -> subprocess.CompletedProcess[str]:
        command = [sys.executable, "-m", f"scripts.{module}", *arguments]
        return subprocess.run(
            command, cwd=folder, env=settings | more, capture_output=True, text=True, check=False
        )

    built = run("curves", "x25519", f"--arch={arch}")
    assert built.returncode == 0 and "aws-lc is left out" in built.stderr, built.stderr
    arguments = ("run_curves", f"build/{arch}/curves/bench", "--json=curves.json")
    ran = run(*arguments, FILTER="/scalarmult/")
    assert ran.returncode == 0 and "on " + settings["HOST"] in ran.stdout, ran.stderr
    figures = read_run(folder / "curves.json")
    assert figures.context["arch"] == arch
    assert {(row.field, row.op) for row in figures.rows} == {("x25519", "scalarmult")}
    assert all([*row.peers] == ["openssl"] for row in figures.rows)

    assert run(*arguments, FILTER="no such row").returncode != 0
    assert not (folder / "curves.json").exists()
