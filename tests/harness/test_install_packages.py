"""The installer, on a PATH where apt-get, sudo and id are stand-ins that only keep a log."""

import os
import pty
import shutil
import subprocess
from pathlib import Path

import pytest

from .checkout import ROOT

APT_GET = """
echo "apt-get $*" >>"$PATH/log"
case " $* " in *" install "*)
  for name in nasm valgrind; do
    case " $* " in *" $name "*) : >"$PATH/$name"; chmod +x "$PATH/$name" ;; esac
  done
esac
"""
SUDO = 'echo sudo >>"$PATH/log"; [ "$1" != -n ] || shift; exec "$@"'


class System:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        for tool in ("chmod", "env", "grep", "sh", "tr"):
            (folder / tool).symlink_to(shutil.which(tool) or tool)
        self.provide("apt-get", APT_GET)
        self.provide("apt-cache", 'echo "  Candidate: 1.0"')
        self.provide("id", "echo 0")
        (folder / "log").touch()

    def provide(self, name: str, script: str = "") -> None:
        (self.folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.folder / name).chmod(0o755)

    def install(
        self, *needs: str, stdin: int = subprocess.DEVNULL, **environment: str
    ) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [self.folder / "sh", ROOT / "scripts/install_packages.sh", *needs],
            env={"PATH": str(self.folder), **environment},
            stdin=stdin,
            capture_output=True,
            text=True,
            check=False,
        )

    @property
    def log(self) -> str:
        return (self.folder / "log").read_text()


@pytest.fixture
def system(tmp_path: Path) -> System:
    return System(tmp_path)


def test_only_what_is_missing_is_installed_and_only_once(system: System) -> None:
    system.provide("valgrind")
    assert system.install("nasm", "valgrind", "nasm").returncode == 0
    assert system.log.endswith("--no-install-recommends nasm\n")
    before = system.log
    assert system.install("nasm", "valgrind").returncode == 0
    assert system.log == before


def test_an_ordinary_user_goes_through_sudo(system: System) -> None:
    system.provide("id", "echo 1000")
    assert "no sudo" in system.install("nasm").stderr
    system.provide("sudo", SUDO)
    assert system.install("nasm").returncode == 0
    assert system.log.count("sudo\napt-get") == system.log.count("apt-get") == 2


def test_no_install_names_what_is_missing(system: System) -> None:
    result = system.install("nasm", "compiler:aarch64-linux-gnu", NO_INSTALL="1")
    assert result.returncode == 1
    assert "apt-get install nasm g++-aarch64-linux-gnu" in result.stderr
    assert system.log == ""


def test_another_system_is_told_what_is_missing(system: System) -> None:
    (system.folder / "apt-get").unlink()
    result = system.install("nasm")
    assert result.returncode == 1
    assert "Missing: nasm" in result.stderr


def test_a_failed_install_is_an_error_unless_the_need_is_optional(system: System) -> None:
    assert system.install("clang").returncode == 1
    result = system.install("optional:clang")
    assert result.returncode == 0
    assert "Going without clang" in result.stderr


@pytest.mark.parametrize(("answer", "installs"), [("\n", True), ("y\n", True), ("n\n", False)])
def test_a_terminal_is_asked_first(system: System, answer: str, installs: bool) -> None:
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer.encode())
    result = system.install("nasm", stdin=terminal)
    os.close(keyboard)
    os.close(terminal)
    assert "Install nasm with apt-get? [Y/n]" in result.stderr
    assert (result.returncode == 0) == installs
    assert ("install" in system.log) == installs
