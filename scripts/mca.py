"""Cycles by llvm-mca, for the cores whose models are credible."""

from __future__ import annotations

import re
import shutil
import subprocess
import sys
from collections.abc import Iterable

from .runner import install

# LLVM's Cortex-A72 and A76 borrow a model that undercharges 64-bit multiplies, its A53 is crude,
# and of the ARMv7 cores only the Cortex-A9 has a model of its own.
MODELS = {"aarch64": ("neoverse-n1", "neoverse-v2")}  # the oldest first
TOOL = "llvm-mca-19"  # the models change between versions
LONGEST = 20_000  # instructions; an inversion would take minutes
_ITERATIONS = 100

# llvm-mca follows no branch, and would charge 100 cycles for a call.
BRANCH = re.compile(r"(ret|b|bl|br|blr|b\.\w+|[ct]bn?z)( .*)?")
_ADDRESS = re.compile(r"[0-9a-f]+ <.*>")


def find() -> str | None:
    install("optional:llvm-mca")
    return shutil.which(TOOL)


def cycles(
    tool: str, arch: str, model: str, instructions: Iterable[str], calls: int = _ITERATIONS
) -> float | None:
    """Cycles a call when independent calls follow one another, as in the throughput benchmark."""
    lines = (_ADDRESS.sub(".", text) for text in instructions if not BRANCH.fullmatch(text))
    flags = [f"-mtriple={arch}", f"-mcpu={model}", "-mattr=+aes"]  # PMULL is optional on these
    total = total_cycles(tool, flags, "".join(f"{line}\n" for line in lines), calls)
    return None if total is None else total / calls


def total_cycles(tool: str, flags: Iterable[str], source: str, iterations: int = 1) -> int | None:
    command = [tool, *flags, f"-iterations={iterations}", "-all-views=false", "-summary-view"]
    result = subprocess.run(command, input=source, capture_output=True, text=True, check=False)
    total = re.search(r"Total Cycles: +(\d+)", result.stdout)
    # It goes on after an instruction that it cannot read, and would undercount.
    if not total or "error:" in result.stderr:
        print(f"{TOOL} could not model a kernel:\n{result.stderr[:500]}", file=sys.stderr)
        return None
    return int(total[1])
