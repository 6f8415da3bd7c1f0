"""The libraries that the benchmark races, described as manifests like the generator's own."""

from __future__ import annotations

import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .common import BUILD, Manifest, write_if_changed

CRATES = Path("bench/peers/Cargo.toml")
FOLDER = BUILD / "peers"
AWS_LC = FOLDER / "vendor/aws-lc-sys/aws-lc"
S2N = AWS_LC / "third_party/s2n-bignum/s2n-bignum-imported"
BLST = FOLDER / "blst/vendor/blst"
INCLUDES = (S2N / "include", AWS_LC / "include", AWS_LC / "third_party/fiat", BLST)


@dataclass(frozen=True)
class Prime:
    name: str
    value: int
    s2n_folder: str
    fiat_limbs: dict[int, int]  # by the size of a word
    montgomery: bool = False


PRIMES = (
    Prime("p521", 2**521 - 1, "p521", {64: 9, 32: 19}),
    Prime("p25519", 2**255 - 19, "curve25519", {64: 5, 32: 10}),
    Prime("p256", 2**256 - 2**224 + 2**192 + 2**96 - 1, "p256", {}, montgomery=True),
    Prime("p384", 2**384 - 2**128 - 2**96 + 2**32 - 1, "p384", {}, montgomery=True),
)
S2N_FOLDERS = {"x86_64": "x86_att", "aarch64": "arm"}
_INPUTS = {"mul": "ab", "sqr": "a", "add": "ab", "sub": "ab", "neg": "a", "inv": "a"}
_HAS_ALT = ("mul", "sqr")


_X = -0xD201000000010000  # the curve's parameter
BLS12_381 = Prime("bls12_381", (_X - 1) ** 2 * (_X**4 - _X**2 + 1) // 3 + _X, "", {})


@dataclass(frozen=True)
class Peer:
    manifest: Manifest
    sources: tuple[Path, ...]


def peers_for(moduli: set[int], arch: str) -> Iterator[Peer]:
    for prime in PRIMES:
        if prime.value in moduli:
            if arch in S2N_FOLDERS:
                yield _s2n_bignum(prime, arch)
            if prime.fiat_limbs:
                yield _fiat_crypto(prime, 32 if arch == "armv7" else 64)


def fetch(
    cargo: str,
    crates: Path = CRATES,
    folder: Path = FOLDER,
    what: str = "s2n-bignum and fiat-crypto",
) -> str:
    """Fetches the sources once. Returns why they are missing, or nothing."""
    done = folder / "fetched.toml"
    if done.is_file() and done.read_bytes() == crates.read_bytes():
        return ""
    if not shutil.which(cargo):
        return "install cargo to fetch it"
    print(f"  FETCH    {what}", flush=True)
    write_if_changed(folder / "Cargo.toml", crates.read_bytes())
    write_if_changed(folder / "unused.rs", "")
    command = [cargo, "vendor", "--quiet"]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stderr.strip(), file=sys.stderr)
        return "`cargo vendor` could not fetch it"
    shutil.copyfile(crates, done)
    return ""


def blst(arch: str, cargo: str) -> tuple[Peer, str]:
    """BLS12-381's field in Montgomery's form, and why it is missing, if it is."""
    word = 32 if arch == "armv7" else 64
    starts = range(0, 384, word)
    words = element(word, starts, [2**word - 1] * len(starts), below=BLS12_381.value)
    facts = {"target": arch, "features": ["bmi2", "adx"] * (arch == "x86_64")}
    facts["scale"] = hex(pow(2, -384, BLS12_381.value))
    kernels = [
        kernel(f"blst_fp_{'inverse' if op == 'inv' else op}", op, BLS12_381.name, words, words)
        | facts
        for op in ("mul", "sqr", "add", "sub", "inv")
    ]
    sources = Path("bench/peers/blst/assembly.S"), Path("bench/peers/blst/server.c")
    missing = fetch(cargo, Path("bench/peers/blst/Cargo.toml"), FOLDER / "blst", "blst")
    return Peer(_manifest("blst", BLS12_381, kernels), sources[arch == "armv7" :]), missing


def _s2n_bignum(prime: Prime, arch: str) -> Peer:
    """Saturated words, below p in and out."""
    starts = range(0, prime.value.bit_length(), 64)
    words = element(64, starts, [2**64 - 1] * len(starts), below=prime.value)
    kernels = []
    for op in _INPUTS:
        for suffix in ("", "_alt") if op in _HAS_ALT else ("",):
            backend = prime.name + suffix
            needs_adx = arch == "x86_64" and op in _HAS_ALT and not suffix
            features = ["bmi2", "adx"] if needs_adx else []
            name = "mont" + op if prime.montgomery and op in _HAS_ALT else op
            row = kernel(f"bignum_{name}_{backend}", op, backend, words, words)
            scale = pow(2, -64 * len(starts), prime.value) if name != op else 1
            kernels.append(row | {"target": arch, "features": features, "scale": hex(scale)})
    folder = S2N / S2N_FOLDERS[arch] / prime.s2n_folder
    sources = tuple(folder / f"{row['symbol']}.S" for row in kernels)
    return Peer(_manifest("s2n-bignum", prime, kernels), sources)


def _fiat_crypto(prime: Prime, word: int) -> Peer:
    """Limb i starts at bit ceil(i * bits / n). Outputs reach 2^width, and inputs thrice that."""
    count, bits = prime.fiat_limbs[word], prime.value.bit_length()
    edges = [-(-i * bits // count) for i in range(count + 1)]
    tight = [2 ** (edges[i + 1] - edges[i]) for i in range(count)]
    produced = element(word, edges[:-1], tight)
    accepted = element(word, edges[:-1], [3 * limit for limit in tight])
    kernels = [
        kernel(f"fiat_{op}_{prime.name}", op, prime.name, produced, accepted)
        for op in ("mul", "sqr")
    ]
    return Peer(_manifest("fiat-crypto", prime, kernels), (Path("bench/peers/fiat.c"),))


def element(
    word: int, starts: Sequence[int], maximum: Sequence[int], below: int | None = None
) -> dict[str, Any]:
    return {
        "type": "element",
        "word": word,
        "words": len(starts),
        "weights": [hex(2**start) for start in starts],
        "min": ["0x0"] * len(starts),
        "max": [hex(limit) for limit in maximum],
        "below": None if below is None else hex(below),
    }


def kernel(
    symbol: str, op: str, backend: str, produced: dict[str, Any], accepted: dict[str, Any]
) -> dict[str, Any]:
    inputs = [accepted | {"name": name, "role": "in"} for name in _INPUTS[op]]
    return {
        "symbol": symbol,
        "op": op,
        "backend": backend,
        "target": "c",
        "features": [],
        "scale": "0x1",
        "lanes": 1,
        "returns": None,
        "args": [produced | {"name": "r", "role": "out"}, *inputs],
    }


def _manifest(name: str, prime: Prime, kernels: list[dict[str, Any]]) -> Manifest:
    return {"name": name, "kind": "prime", "modulus": hex(prime.value), "kernels": kernels}
