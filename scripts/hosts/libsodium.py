"""libsodium, whose field arithmetic is static C in two headers."""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from pathlib import Path

from .host import Edit, Host, Run, Swap, fetch_package

INCLUDE = "src/libsodium/include/sodium"
_TESTS = ("sign", "scalarmult_ed25519", "core_ed25519", "core_ristretto255", "scalarmult")
# Built with BENCHMARKS, a test prints the picoseconds that one pass takes.
_ITERATIONS = {"sign": 1, "scalarmult_ed25519": 100}
_DECLARATIONS = (
    "void fe25519_mul(fe25519 h, const fe25519 f, const fe25519 g);\n"
    "void fe25519_sq(fe25519 h, const fe25519 f);\n"
)


def header(word: int) -> str:
    return f"{INCLUDE}/private/ed25519_ref10_fe_{'51' if word == 64 else '25_5'}.h"


class Libsodium(Host):
    name = "libsodium"
    needs = ("make", "automake", "libtool")
    assembly = "src/libsodium/limbsmith.S"

    def swaps(self) -> list[Swap]:
        word = 32 if self.tools.arch == "armv7" else 64
        definition = r"^static (?:inline )?void\s+fe25519_(mul|sq)\("
        edit = Edit(header(word), definition, _DECLARATIONS + r"static inline void unused_\1(")
        tests = [Run([f"test/default/{name}"], "test/default") for name in _TESTS]
        speed = [Run([f"speed/{name}"]) for name in _ITERATIONS]
        return [Swap(f"libsodium-{word}", self.assembly, [edit], tests, speed)]

    def fetch(self) -> None:
        fetch_package("libsodium", self.root)

    def configure(self) -> None:
        sources = Edit(
            "src/libsodium/Makefile.am", r"^libsodium_la_SOURCES =", r"\g<0> limbsmith.S"
        )
        self.put(sources.file, self.edited(sources))
        self.put(self.assembly, "")
        self.call("autoreconf", "--install")
        cross = [f"--host={self.tools.triplet}"] if self.tools.triplet else []
        self.call("./configure", "--disable-shared", *cross, "CFLAGS=-O2")

    def build(self, *, for_speed: bool) -> None:
        self.make("-C", "src")
        if not for_speed:
            static = ["LDFLAGS=-all-static"] if self.tools.triplet else []
            self.make("-C", "test/default", *static, *_TESTS)
            return
        shutil.rmtree(self.root / "speed", ignore_errors=True)
        (self.root / "speed").mkdir()
        for name, count in _ITERATIONS.items():
            self.call(
                *self.tools.compiler.split(),
                *("-O1", "-w", "-DBENCHMARKS", f"-DITERATIONS={count}", "-Itest/quirks"),
                *(f"-I{INCLUDE}", f"-I{INCLUDE}/..", f"test/default/{name}.c"),
                *("src/libsodium/.libs/libsodium.a", "-pthread", "-o", f"speed/{name}"),
            )

    def rates(self, run: Run, output: str) -> Iterator[tuple[str, float]]:
        yield f"a pass of {Path(run.command[0]).name}.c", 1e12 / int(output)
