"""The functions that the bundled host profiles replace, as peers with the very same contracts."""

from __future__ import annotations

import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from . import peers
from .common import HarnessError, Manifest, write_if_changed
from .hosts import libsodium, openssl
from .hosts.host import fetch_package

_FOLDER = peers.FOLDER / "hosts"
_WRAPPERS = Path("bench/peers")
_S2N = re.compile(r"bignum_(mul|sqr)_p521(_alt)?")
_FIAT = re.compile(r"fiat_(p521|25519)_carry_(mul|square)(_adx)?")
INCLUDES = tuple(_FOLDER / "libsodium" / libsodium.INCLUDE / part for part in (".", "private"))


def replaced_by(manifest: Manifest, arch: str, cargo: str) -> Iterator[tuple[peers.Peer, str]]:
    """A peer for each of the profile's functions that is known, and why it is missing, if it is."""
    native = (k for k in manifest["kernels"] if k["target"] == arch)
    kernels = {k["implements"]: k for k in native if "implements" in k}
    for function, kernel in kernels.items():
        if known := _locate(function, kernel, arch):
            library, symbol, sources = known
            features = ["bmi2", "adx"] if library == "s2n-bignum" and kernel["features"] else []
            row = kernel | {"symbol": symbol, "backend": "shipped", "features": features}
            row |= {"decomposition": None, "language": "c"}
            peer = peers.Peer(manifest | {"name": library, "kernels": [row]}, sources)
            yield peer, _fetch(library, cargo)


def _locate(
    function: str, kernel: dict[str, Any], arch: str
) -> tuple[str, str, tuple[Path, ...]] | None:
    if _S2N.fullmatch(function):
        source = peers.S2N / peers.S2N_FOLDERS[arch] / "p521" / f"{function}.S"
        return "s2n-bignum", function, (source,)
    if match := _FIAT.fullmatch(function):
        symbol = f"fiat_{kernel['op']}_p{match[1].removeprefix('p')}"
        return "fiat-crypto", symbol, (_WRAPPERS / "fiat.c",)
    if function in ("fe25519_mul", "fe25519_sq"):
        return "libsodium", f"sodium_{function}", (_WRAPPERS / "libsodium.c",)
    # On the other targets OpenSSL has static C, which cannot be built apart from the library.
    if arch == "x86_64" and function.startswith(("x25519_fe51_", "bn_GF2m_mul_2x2")):
        script = openssl.X25519_SCRIPT if "fe51" in function else openssl.GF2M_SCRIPTS[arch]
        return "openssl", function, (_assembly_of(script), _WRAPPERS / "openssl_features.c")
    return None


def _assembly_of(script: str) -> Path:
    return _FOLDER / Path(script).with_suffix(".S").name


def _fetch(library: str, cargo: str) -> str:
    if library not in ("openssl", "libsodium"):
        return peers.fetch(cargo)
    root = _FOLDER / library
    try:
        if not root.is_dir():
            print(f"  FETCH    {library}", flush=True)
            fetch_package(library, root)
        scripts = (openssl.X25519_SCRIPT, openssl.GF2M_SCRIPTS["x86_64"])
        for script in scripts if library == "openssl" else ():
            command = ["env", "CC=cc", "perl", str(root / script), "elf"]
            text = subprocess.run(command, capture_output=True, check=True).stdout
            write_if_changed(_assembly_of(script), text)
    except (HarnessError, subprocess.CalledProcessError):
        return "apt and perl could not supply its source"
    return ""
