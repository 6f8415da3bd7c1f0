"""Decides how this machine runs a program: by itself, or under QEMU."""

from __future__ import annotations

import errno
import os
import subprocess
from pathlib import Path

from .common import HarnessError

QEMU = {"x86_64": "qemu-x86_64", "aarch64": "qemu-aarch64", "armv7": "qemu-arm"}
_INSTALL = Path(__file__).with_name("install_packages.sh")


def install(*needs: str) -> None:
    if subprocess.run(["sh", str(_INSTALL), *needs], check=False).returncode != 0:
        raise HarnessError("a program that this run needs is missing")


def qemu(arch: str, core: str = "") -> list[str]:
    install("qemu")
    # `max` has every feature that QEMU knows, so that no back end is skipped.
    return [QEMU[arch], "-cpu", core or os.environ.get("QEMU_CPU") or "max"]


def launcher(arch: str, program: Path) -> list[str]:
    """What to put before the program. Trying it is the only sure test: a 64-bit Pi runs armv7
    programs, and some Arm servers do not. Setting QEMU_CPU asks for QEMU in any case."""
    if os.environ.get("QEMU_CPU"):
        return qemu(arch)
    try:
        subprocess.run([str(program), "--help"], capture_output=True, check=False)
    except OSError as error:
        if error.errno != errno.ENOEXEC:
            raise HarnessError(f"cannot run {program}: {error.strerror}") from None
        return qemu(arch)
    return []
