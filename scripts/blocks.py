"""Follows long calls through QEMU's log of translated blocks, which is quicker than stepping."""

from __future__ import annotations

import re
import subprocess
import tempfile
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from . import mca
from .common import HarnessError
from .disassembly import disassemble
from .emulated import MARK, split_at_mark

Block = tuple[int, int]  # its first address, and one within its last instruction
Stretch = tuple[Block, ...]

_ADDRESS = re.compile(rb"0x([0-9a-f]+):")
_BYTES = b"OBJD-T: "  # how a QEMU with no disassembler lists a block
_SHORTEST_STRETCH = 200  # instructions, so that a model sees what overlaps
_MODELLED_SHARE = 0.95
_MOST_STRETCHES = 24


@dataclass(frozen=True)
class Call:
    instructions: int
    # The hottest stretches of its instructions, with how often each runs.
    hottest: Sequence[tuple[tuple[str, ...], int]]


class Code:
    def __init__(self, objdump: str, program: Path) -> None:
        listing = sorted(disassemble(objdump, program), key=lambda item: item.address)
        self.mark = next(item.address for item in listing if item.label == MARK)
        self._addresses = [item.address for item in listing]
        self._texts = [item.text for item in listing]

    def texts(self, block: Block) -> list[str]:
        first, last = block
        return self._texts[
            bisect_left(self._addresses, first) : bisect_right(self._addresses, last)
        ]

    def call(self, blocks: Sequence[Block]) -> Call:
        texts = {block: self.texts(block) for block in set(blocks)}
        ends = {block for block, x in texts.items() if x and mca.BRANCH.fullmatch(x[-1])}
        stretches: Counter[Stretch] = Counter()
        start = size = 0
        for at, block in enumerate(blocks, 1):
            size += len(texts[block])
            if (size >= _SHORTEST_STRETCH and block in ends) or at == len(blocks):
                stretches[tuple(blocks[start:at])] += 1
                start, size = at, 0
        weights = Counter({x: n * sum(len(texts[b]) for b in x) for x, n in stretches.items()})
        total, covered, hottest = weights.total(), 0, []
        for stretch, weight in weights.most_common(_MOST_STRETCHES):
            if covered < _MODELLED_SHARE * total:
                hottest.append((tuple(x for b in stretch for x in texts[b]), stretches[stretch]))
                covered += weight
        return Call(total, hottest)


def traced(qemu: Sequence[str], command: Sequence[str], code: Code) -> tuple[list[Call], str]:
    """What ran between each pair of marks, and what the program printed."""
    logged = [*qemu, "-d", "in_asm,exec,nochain", *command]
    lasts: dict[int, int] = {}
    with tempfile.TemporaryFile("w+") as printed:
        with subprocess.Popen(logged, stdout=printed, stderr=subprocess.PIPE) as process:
            assert process.stderr is not None
            parts = islice(split_at_mark(starts(process.stderr, lasts), code.mark), 0, None, 2)
            calls = [code.call([(first, lasts[first]) for first in part]) for part in parts]
        if process.returncode != 0:
            raise HarnessError(f"could not trace {command[0]} with {qemu[0]}")
        printed.seek(0)
        return calls, printed.read()


def starts(log: Iterable[bytes], lasts: dict[int, int]) -> Iterator[int]:
    """The first address of each block that runs. It notes their last ones as they are translated.

    QEMU lists a block just before its first run, and then logs the same line for every run."""
    known: dict[bytes, int] = {}
    first = last = -1
    for line in log:
        if first < 0 and line in known:
            yield known[line]
        elif found := _ADDRESS.match(line):
            last = int(found[1], 16)
            first = last if first < 0 else first
        elif line.startswith(_BYTES):
            last += len(line[len(_BYTES) :].strip()) // 2 - (last == first)
        elif first >= 0 and line.startswith(b"Trace"):
            known[line], lasts[first] = first, last
            yield first
            first = -1
