"""PQClean's HQC, whose product is one function in a file of its own."""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from pathlib import Path

from .. import ring_peers
from ..common import HarnessError
from .host import Edit, Host, Run, Swap

_LEVELS = 128, 192, 256
_OPERATIONS = "key generation", "encapsulation", "decapsulation"
# Each of PQClean's test programs, with the source of its randomness. The last two have fixed seeds.
_TESTS = {
    "functest": "common/randombytes.c",
    "testvectors": "test/common/notrandombytes.c",
    "hqckat": "test/common/hqckatrng.c",
}
_SPEED = Path("tests/integration/pqclean_speed.c").resolve()


def _folder(level: int) -> str:
    return f"crypto_kem/hqc-{level}/clean"


class PqClean(Host):
    name = "pqclean"
    needs = ("make", "cargo")
    pairs = 21

    def swaps(self) -> list[Swap]:
        return [
            Swap(
                f"pqclean-hqc-{level}",
                f"{_folder(level)}/limbsmith.S",
                [Edit(f"{_folder(level)}/gf2x.c", r"(?s)\A.*", "")],
                [Run([f"out/{x}{level}"], is_repeatable=x != "functest") for x in _TESTS],
                [Run([f"out/speed{level}", x], note=f"HQC-{level}") for x in _OPERATIONS],
            )
            for level in _LEVELS
        ]

    def fetch(self) -> None:
        if reason := ring_peers.fetch():
            raise HarnessError(f"PQClean is missing: {reason}")
        shutil.rmtree(self.root, ignore_errors=True)
        for folder in ("common", "test", *map(_folder, _LEVELS)):
            shutil.copytree(ring_peers.PQCLEAN / folder, self.root / folder)

    def configure(self) -> None:
        """One makefile stands in for PQClean's, which know nothing of assembly."""
        flags = "-O3 -w -Icommon -Wa,--noexecstack" + " -static" * bool(self.tools.triplet)
        lines = [f"FLAGS := {flags} -DNTESTS=1", "%.o: %", "\t$(CC) $(FLAGS) -c $< -o $@"]
        programs = {x: f"test/crypto_kem/{x}.c {y}.o" for x, y in _TESTS.items()}
        programs["speed"] = f"{_SPEED} {_TESTS['testvectors']}.o"
        for level in _LEVELS:
            sources = [x.relative_to(self.root) for x in (self.root / _folder(level)).glob("*.c")]
            objects = [*sorted(sources), f"{_folder(level)}/limbsmith.S", "common/fips202.c"]
            options = f"-I{_folder(level)} -DPQCLEAN_NAMESPACE=PQCLEAN_HQC{level}_CLEAN"
            for name, own in programs.items():
                lines.append(f"out/{name}{level}: {own} {' '.join(f'{x}.o' for x in objects)}")
                lines.append(f"\t$(CC) $(FLAGS) {options} $^ -o $@")
        (self.root / "out").mkdir()
        (self.root / "Makefile").write_text("\n".join([*lines, ""]), encoding="utf-8")

    def build(self, *, for_speed: bool) -> None:
        self.make(
            "-r", *(f"out/{x}{y}" for x in (["speed"] if for_speed else _TESTS) for y in _LEVELS)
        )

    def rates(self, run: Run, output: str) -> Iterator[tuple[str, float]]:
        yield f"{run.note} {run.command[1]}", float(output)
