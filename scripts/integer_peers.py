"""The rivals of plain integers: s2n-bignum's Karatsuba, and GMP as configured for this CPU."""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from . import peers
from .common import Manifest, write_if_changed

_S2N_BITS = (1024, 2048)
_GMP_CRATES = Path("bench/peers/gmp/Cargo.toml")
_GMP_FOLDER = peers.FOLDER / "gmp"
_GMP_SOURCE = "../vendor/gmp-mpfr-sys/gmp-6.3.0-c"
_GMP_LIBRARY = _GMP_FOLDER / "build/.libs/libgmp.a"


def rivals_of(
    manifests: Sequence[Manifest], arch: str, cargo: str, *, native: bool, jobs: int
) -> Iterator[tuple[peers.Peer, str]]:
    """Each peer, and why it is missing, if it is."""
    sizes = sorted({each["bits"] for each in manifests if each["kind"] == "integer"})
    for bits in sizes:
        if bits in _S2N_BITS and arch in peers.S2N_FOLDERS:
            yield _s2n_bignum(bits, arch), peers.fetch(cargo)
    # GMP takes minutes to build, so it waits for a size that has no other rival.
    if native and set(sizes) - set(_S2N_BITS):
        missing = _build_gmp(cargo, jobs)
        yield from ((_gmp(bits, 32 if arch == "armv7" else 64), missing) for bits in sizes)


def _s2n_bignum(bits: int, arch: str) -> peers.Peer:
    words = bits // 64
    names = [f"bignum_k{op}_{words}_{2 * words}" for op in ("mul", "sqr")]
    calls = f"{names[0]}(r, a, b, scratch)", f"{names[1]}(r, a, scratch)"
    declarations = f"void {names[0]}(), {names[1]}();\nstatic uintptr_t scratch[128];"
    folder = peers.S2N / peers.S2N_FOLDERS[arch] / "fastmul"
    facts = {"target": arch, "features": ["bmi2", "adx"] * (arch == "x86_64")}
    manifest, wrapper = _wrapped("s2n-bignum", (bits, 64), declarations, calls, facts)
    return peers.Peer(manifest, (*(folder / f"{name}.S" for name in names), wrapper))


def _gmp(bits: int, word: int) -> peers.Peer:
    words = -(-bits // word)
    calls = f"__gmpn_mul_n(r, a, b, {words}L)", f"__gmpn_sqr(r, a, {words}L)"
    manifest, wrapper = _wrapped(
        "gmp", (bits, word), "void __gmpn_mul_n(), __gmpn_sqr();", calls, {}
    )
    return peers.Peer(manifest, (wrapper, _GMP_LIBRARY))


def _wrapped(
    name: str, size: tuple[int, int], declarations: str, calls: Sequence[str], facts: dict[str, Any]
) -> tuple[Manifest, Path]:
    """Each wrapper sets up the last argument and jumps."""
    bits, word = size
    count = -(-bits // word)
    operand, product = (
        peers.element(word, range(0, words * word, word), [2**word - 1] * words)
        for words in (count, 2 * count)
    )
    wrapper = peers.FOLDER / "wrappers" / f"{name}_{bits}_{word}.c"
    write_if_changed(
        wrapper,
        f"#include <stdint.h>\n{declarations}\n"
        f"void peer_mul(void* r, void* a, void* b) {{ {calls[0]}; }}\n"
        f"void peer_sqr(void* r, void* a) {{ {calls[1]}; }}\n",
    )
    kernels = [
        peers.kernel(f"peer_{op}", op, f"int{bits}", product, operand) | facts
        for op in ("mul", "sqr")
    ]
    return {"name": name, "kind": "integer", "bits": bits, "kernels": kernels}, wrapper


def _build_gmp(cargo: str, jobs: int) -> str:
    """A distribution's GMP is built for any CPU, and is much slower. Returns why this failed."""
    if _GMP_LIBRARY.is_file():
        return ""
    if not shutil.which("m4"):
        return "install m4 to build it"
    if missing := peers.fetch(cargo, _GMP_CRATES, _GMP_FOLDER, "GMP"):
        return missing
    print("  BUILD    GMP, tuned for this CPU", flush=True)
    folder = _GMP_FOLDER / "build"
    folder.mkdir(exist_ok=True)
    hidden = ("CFLAGS", "CXXFLAGS", "LDFLAGS", "MAKEFLAGS", "ARCH", "HOST")
    environment = {key: value for key, value in os.environ.items() if key not in hidden}
    commands = ["sh", f"{_GMP_SOURCE}/configure", "--disable-shared"], ["make", f"-j{jobs}"]
    with (folder / "log").open("w") as log:
        for command in commands:
            done = subprocess.run(
                command, cwd=folder, env=environment, stdout=log, stderr=log, check=False
            )
            if done.returncode != 0:
                return f"it did not build: see {folder / 'log'}"
    return ""
