"""A scratch checkout in which to run make."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
ON_X86_64 = subprocess.check_output(["cc", "-dumpmachine"], text=True).startswith("x86_64")


class Checkout:
    """Has the real Makefile, scripts and C++, and no catalogue. It installs and fetches nothing."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        for name in ("Makefile", "make", "scripts", "bench", "tests", "pyproject.toml"):
            (folder / name).symlink_to(ROOT / name)
        generator = folder / "build/venv/bin/limbsmith"
        generator.parent.mkdir(parents=True)
        generator.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m limbsmith "$@"\n')
        generator.chmod(0o755)

    def make(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        """Its `stdout` holds standard error too."""
        # The make that runs pytest exports its own settings.
        kept = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
        return subprocess.run(
            ["make", "NO_INSTALL=1", "CARGO=no-such-cargo", "CXXFLAGS=-O0", *arguments],
            cwd=self.folder,
            env=kept,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
