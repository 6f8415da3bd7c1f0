"""Checks that each function assembles to the same instructions from GNU and from NASM syntax.

Bytes are not compared: the two assemblers may pick different encodings of one instruction.
"""

from __future__ import annotations

import argparse
import re
from collections.abc import Collection, Iterator, Mapping
from itertools import zip_longest
from pathlib import Path

from .common import read_manifest, run_main
from .disassembly import Instruction, disassemble

_PADDING = re.compile(r"((cs|data16) )*(nop|int3|xchg %ax,%ax).*")
_BRANCH = re.compile(r"(j\w+|call) ([0-9a-f]+) <.*>(?: \w+: R_X86_64_\w+ (\w+).*)?")
_WITH_RELOCATIONS = "--disassemble", "--reloc", "--wide"


def functions(objdump: str, path: Path, symbols: Collection[str]) -> dict[str, list[str]]:
    bodies: dict[str, list[Instruction]] = {}
    body: list[Instruction] = []
    for instruction in disassemble(objdump, path, _WITH_RELOCATIONS):
        if instruction.label in symbols:  # NASM also keeps local labels as symbols
            body = bodies.setdefault(instruction.label, [])
        body.append(instruction)
    entries = {body[0].address: symbol for symbol, body in bodies.items()}
    return {symbol: list(_comparable(body, entries)) for symbol, body in bodies.items()}


def _comparable(body: list[Instruction], entries: Mapping[int, str]) -> Iterator[str]:
    """Without what depends on addresses: comments, branch targets and the padding at the end."""
    while body and _PADDING.fullmatch(body[-1].text):
        body = body[:-1]
    places = {instruction.address: place for place, instruction in enumerate(body)}
    for instruction in body:
        if branch := _BRANCH.fullmatch(instruction.text):
            # One assembler may leave to the linker what the other resolves.
            target = int(branch[2], 16)
            callee = branch[3] or entries.get(target)
            yield f"{branch[1]} {callee or f'instruction {places.get(target)}'}"
        else:
            yield instruction.text.partition(" #")[0]


def differences(objdump: str, symbols: Collection[str], gnu: Path, nasm: Path) -> Iterator[str]:
    from_gnu, from_nasm = functions(objdump, gnu, symbols), functions(objdump, nasm, symbols)
    for symbol in symbols:
        if symbol not in from_gnu or symbol not in from_nasm:
            yield f"{symbol} is missing from {nasm if symbol in from_gnu else gnu}"
            continue
        for place, (left, right) in enumerate(zip_longest(from_gnu[symbol], from_nasm[symbol])):
            if left != right:
                yield f"{symbol}, instruction {place}: GNU has `{left}` and NASM `{right}`"
                break


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--objdump", default="objdump")
    parser.add_argument("files", nargs="+", type=Path, metavar="MANIFEST GNU.o NASM.o")
    options = parser.parse_args()
    count = 0
    faults: list[str] = []
    for start in range(0, len(options.files), 3):
        manifest, gnu, nasm = options.files[start : start + 3]
        symbols = [
            kernel["symbol"]
            for kernel in read_manifest(manifest)["kernels"]
            if kernel["target"] == "x86_64" and kernel["language"] == "asm"
        ]
        # Procedures, and the routines that no manifest lists.
        symbols = [
            *dict.fromkeys([*symbols, *(x.label for x in disassemble(options.objdump, gnu))])
        ]
        count += len(symbols)
        faults += differences(options.objdump, symbols, gnu, nasm)
    print(
        "\n".join(faults) or f"{count} functions have the same instructions in GNU and NASM syntax"
    )
    return 1 if faults else 0


if __name__ == "__main__":
    run_main(main)
