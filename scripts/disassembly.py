"""Reads objdump's listing."""

from __future__ import annotations

import re
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

_LABEL = re.compile(r"[0-9a-f]+ <(.+)>:")
_INSTRUCTION = re.compile(r" *([0-9a-f]+):\t(.+)")


@dataclass(frozen=True)
class Instruction:
    label: str  # the nearest one before it
    address: int
    text: str


def disassemble(
    objdump: str, path: Path, flags: Sequence[str] = ("--disassemble",)
) -> Iterator[Instruction]:
    command = [objdump, *flags, "--no-show-raw-insn", str(path)]
    listing = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    label = ""
    for line in listing.splitlines():
        if match := _INSTRUCTION.fullmatch(line):
            yield Instruction(label, int(match[1], 16), " ".join(match[2].split()))
        elif match := _LABEL.fullmatch(line):
            label = match[1]
