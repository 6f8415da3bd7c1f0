"""The cyclic products of PQClean's HQC, of BIKE and of AWS-LC's NTRU-HRSS."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from . import peers
from .common import Manifest

_HQC, _BIKE = peers.FOLDER / "hqc", peers.FOLDER / "bike"
PQCLEAN = _HQC / "vendor/pqcrypto-hqc/pqclean"
_HQC_LEVELS = {17669: 128, 35851: 192, 57637: 256}
_BIKE_LEVELS = {12323: 1, 24659: 3}
_BIKE_WAYS = {
    "avx2": ("avx2", "pclmulqdq"),
    "avx512": ("avx512f", "avx512bw", "avx512dq", "pclmulqdq", "vpclmulqdq"),
}


@dataclass(frozen=True)
class RingPeer:
    team: str
    symbol: str
    sources: Sequence[Path]
    flags: Sequence[str] = ()
    features: Sequence[str] = ()
    takes_scratch: bool = False

    @property
    def kernel(self) -> Manifest:
        names = ["r", "a", "b", *"_" * self.takes_scratch]
        arguments = [{"name": name, "word": 8, "words": 1} for name in names]
        facts = {"symbol": self.symbol, "op": "mul", "backend": self.team}
        return facts | {"features": self.features, "args": arguments}


def fetch(crates: str = "hqc") -> str:
    """Returns why the sources are missing, or nothing."""
    cargo = os.environ.get("CARGO", "cargo")
    if not crates:
        return peers.fetch(cargo)
    manifest = Path("bench/peers", crates, "Cargo.toml")
    return peers.fetch(cargo, manifest, peers.FOLDER / crates, crates.upper())


def peers_of(ring: Manifest, arch: str) -> Iterator[RingPeer]:
    degree, kind = ring["degree"], (ring["wrap"], ring["coefficients"])
    if kind == (1, 2) and degree in _HQC_LEVELS and _has("hqc"):
        yield from _hqc(_HQC_LEVELS[degree], arch)
    if kind == (1, 2) and degree in _BIKE_LEVELS and arch == "x86_64" and _has("bike"):
        yield from map(partial(_bike, _BIKE_LEVELS[degree]), _BIKE_WAYS)
    if (degree, *kind, arch) == (701, 1, 8192, "x86_64") and _has(""):
        source, includes = peers.AWS_LC / "crypto/hrss/asm/poly_rq_mul.S", peers.AWS_LC / "include"
        flags = f"-I{includes}", f"-I{peers.AWS_LC.parent / 'include'}"
        yield RingPeer("aws-lc", "poly_Rq_mul", [source], flags, ["avx2"], takes_scratch=True)


def _has(crates: str) -> bool:
    if reason := fetch(crates):
        print(f"A peer is left out: {reason}")
    return not reason


def _hqc(level: int, arch: str) -> Iterator[RingPeer]:
    source = PQCLEAN / f"crypto_kem/hqc-{level}/clean/gf2x.c"
    yield RingPeer(
        "pqclean", f"PQCLEAN_HQC{level}_CLEAN_vect_mul", [source], [f"-I{PQCLEAN}/common"]
    )
    if arch == "x86_64":
        source = _HQC / f"vendor/pqcrypto-hqc-0.1.5/pqclean/crypto_kem/hqc-rmrs-{level}/avx2/gf2x.c"
        symbol, flags = f"PQCLEAN_HQCRMRS{level}_AVX2_vect_mul", ("-mavx2", "-mbmi", "-mpclmul")
        yield RingPeer("pqclean-avx2", symbol, [source], flags, ("avx2", "bmi1", "pclmulqdq"))


def _bike(level: int, way: str) -> RingPeer:
    folder, features = _BIKE / "vendor/oqs-sys/liboqs/src/kem/bike/additional_r4", _BIKE_WAYS[way]
    parts = ["", f"_{way}", "_portable", "_base_pclmul", "_base_portable"]
    names = [*(f"mul{x}" for x in parts), f"ksqr_{way}", "ksqr_portable"]
    names += ["mul_base_vpclmul"] * (way == "avx512")
    uses = ["AVX512", "VPCLMULQDQ"] if way == "avx512" else ["AVX2"]
    flags = [f"-DOQS_USE_{x}_INSTRUCTIONS" for x in (*uses, "PCLMULQDQ")]
    flags += [f"-m{x.replace('pclmulqdq', 'pclmul') if x[0] == 'p' else x}" for x in features]
    flags += [f"-DLEVEL={level}", "-DX86_64", "-Ibench/peers/bike", "-include", "oqs/common.h"]
    flags += ["-DDISABLE_VPCLMUL"] * (way == "avx2")
    sources = [folder / f"gf2x_{name}.c" for name in names]
    return RingPeer(f"bike-{way}", "gf2x_mod_mul", sources, flags, features)
