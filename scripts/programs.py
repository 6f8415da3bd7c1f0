"""Compiles and links the benchmarks that have no makefile of their own."""

from __future__ import annotations

import os
import shlex
import subprocess
from collections.abc import Sequence
from pathlib import Path

from .common import HarnessError

# The Pi 5's kernel has 16 KB pages, and refuses a program that is laid out for 4 KB.
STATIC = ("-static", "-Wl,-z,max-page-size=65536", "-Wl,--gc-sections")
_HEADERS = ("bench/**/*.h", "examples/*.h", "templates/tuning/*.h", "tests/kernels/support/*.h")


def compiler(language: str = "CC") -> list[str]:
    return shlex.split(os.environ.get(language) or ("c++" if language == "CXX" else "cc"))


def compiled(source: Path, folder: Path, harness_flags: Sequence[str] = ()) -> str:
    """The object, which is made anew only if it is out of date."""
    is_harness = source.suffix == ".cc"
    # Two descriptions may give files of one name in turn.
    output = folder / "objects" / source.parent.name / f"{source.name}.o"
    inputs = [source, *source.parent.glob("*.h")]
    if is_harness or source.parent == folder:
        inputs += [path for pattern in _HEADERS for path in Path().glob(pattern)]
    if not output.is_file() or output.stat().st_mtime < max(x.stat().st_mtime for x in inputs):
        output.parent.mkdir(parents=True, exist_ok=True)
        flags = ["-std=c++17", "-O1", "-Wno-psabi", *harness_flags] if is_harness else ["-O2"]
        flags += ["-Wall", "-Wextra", "-Werror", "-Ibench", "-Ibench/curves", "-Itests/kernels"]
        flags += ["-Itests/kernels/support"] * (not is_harness)
        command = [*compiler("CXX" if is_harness else "CC"), *flags, "-c", str(source)]
        subprocess.run([*command, "-o", output], check=True)
    return str(output)


def link(inputs: Sequence[str], program: Path) -> None:
    command = [*compiler("CXX"), *inputs, "-ldl", "-pthread", "-o", str(program)]
    # A static link warns of the peers' code for networks and plug-ins, which never runs.
    done = subprocess.run(command, stderr=subprocess.PIPE, text=True, check=False)
    if done.returncode != 0:
        raise HarnessError(f"could not link {program}:\n{done.stderr[-3000:]}")
