"""The peers that bench/curves/peers gives our own arguments. Each becomes one object to link."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from . import peers
from .common import HarnessError
from .curve_peers import cargo_setting, compiler, run, tool
from .hosts.host import fetch_package

_ADAPTERS = Path("bench/curves/peers")
_BOTH = ("scalarmult", "scalarmult_base")
_ON_25519 = (*(("x25519", op) for op in _BOTH), ("edwards25519", "scalarmult_base"))
_ON_NIST = tuple((f"secp{bits}r1", "scalarmult") for bits in (256, 384, 521))

_Job = tuple[Path, Sequence[str]]  # a source and its flags


@dataclass(frozen=True)
class Adapter:
    peer: str
    prefix: str
    operations: Sequence[tuple[str, str]]  # a curve and an op
    jobs: Callable[[str], Iterator[_Job]]  # fetches the sources for an architecture
    variants: Sequence[str] = ("",)

    def symbol(self, curve: str, op: str, variant: str) -> str:
        return f"{self.prefix}_{curve}_{op}{variant}"

    def features(self, variant: str, arch: str) -> str:
        return "bmi2 adx" if (self.peer, variant, arch) == ("s2n-bignum", "", "x86_64") else ""


def adapters(arch: str, *, is_counted: bool) -> Iterator[Adapter]:
    """Where it is counted, they also stand in for AWS-LC, which takes long to build."""
    if arch in peers.S2N_FOLDERS:
        yield Adapter("s2n-bignum", "s2n", _ON_25519, _s2n_25519, ("", "_alt"))
        if is_counted:
            yield Adapter("s2n-bignum", "s2n", _ON_NIST, _s2n_nist, ("", "_alt"))
    elif is_counted:
        yield Adapter("libsodium", "sodium", _ON_25519, _libsodium)
    yield Adapter("libsecp256k1", "secp", [("secp256k1_curve", x) for x in _BOTH], _libsecp256k1)


def build(adapter: Adapter, arch: str, folder: Path) -> str:
    """The object, in which only the adapter's functions are global. It is empty for a failure."""
    output = folder / f"{adapter.jobs.__name__.lstrip('_')}.o"
    try:
        jobs = list(adapter.jobs(arch))
        inputs = [Path(__file__), *_ADAPTERS.iterdir(), *(source for source, _ in jobs)]
        if output.is_file() and output.stat().st_mtime > max(x.stat().st_mtime for x in inputs):
            return str(output)
        curves = ", ".join(dict(adapter.operations))
        print(f"  BUILD    {adapter.peer}, for {curves}", flush=True)
        (parts := output.with_suffix("")).mkdir(parents=True, exist_ok=True)
        objects = [parts / f"{at}.o" for at in range(len(jobs))]
        for (source, flags), part in zip(jobs, objects, strict=True):
            warnings = ["-Wall", "-Wextra", "-Werror"] if source.parent == _ADAPTERS else ["-w"]
            run(
                *compiler(), "-O2", "-Wa,--noexecstack", *warnings, *flags, "-c", source, "-o", part
            )
        run(*compiler(), "-r", "-nostdlib", *objects, "-o", parts / "all.o")
        kept = f"--keep-global-symbol={adapter.prefix}_*_scalarmult*"
        run(tool("objcopy"), "--wildcard", kept, parts / "all.o", output)
    except HarnessError as error:
        print(f"{adapter.peer} is left out: {error}", file=sys.stderr)
        return ""
    return str(output)


def _s2n(adapter: str, arch: str, files: Sequence[str]) -> Iterator[_Job]:
    """Each file comes with its `_alt`, where that is a file of its own."""
    if reason := peers.fetch(cargo_setting()):
        raise HarnessError(reason)
    for suffix in ("", "##_alt"):
        yield _ADAPTERS / adapter, [f"-DVARIANT(name)=name{suffix}"]
    folder = peers.S2N / peers.S2N_FOLDERS[arch]
    for source in (folder / f"{name}{suffix}.S" for name in files for suffix in ("", "_alt")):
        if source.is_file():
            yield source, [f"-I{path}" for path in peers.INCLUDES]


def _s2n_25519(arch: str) -> Iterator[_Job]:
    ending = "_byte" * (arch == "aarch64")
    names = [f"curve25519_x25519{ending}", f"curve25519_x25519base{ending}"]
    names.append("edwards25519_scalarmulbase")
    return _s2n("s2n_25519.c", arch, [f"curve25519/{name}" for name in names])


def _s2n_nist(arch: str) -> Iterator[_Job]:
    files = ["p521/p521_jscalarmul", "p521/bignum_mul_p521", "p521/bignum_inv_p521"]
    for p in ("p256", "p384"):
        files.append(f"{p}/{p}_montjscalarmul")
        files += [f"{p}/bignum_{op}_{p}" for op in ("montmul", "montinv", "tomont", "deamont")]
    return _s2n("s2n_nist.c", arch, files)


def _libsecp256k1(arch: str) -> Iterator[_Job]:
    """With its own build's defaults, but for the table of verification, which is never read."""
    folder = peers.FOLDER / "secp256k1"
    crates = Path("bench/peers/secp256k1/Cargo.toml")
    if reason := peers.fetch(cargo_setting(), crates, folder, "libsecp256k1"):
        raise HarnessError(reason)
    root = folder / "vendor/secp256k1-sys/depend/secp256k1"
    flags = ["-isystem", str(root / "include"), "-DENABLE_MODULE_ECDH", "-DECMULT_WINDOW_SIZE=2"]
    flags += ["-DCOMB_BLOCKS=43", "-DCOMB_TEETH=6", *["-DUSE_ASM_X86_64"] * (arch == "x86_64")]
    yield _ADAPTERS / "libsecp256k1.c", flags
    for name in ("secp256k1", "precomputed_ecmult", "precomputed_ecmult_gen"):
        yield root / f"src/{name}.c", flags


def _libsodium(arch: str) -> Iterator[_Job]:
    """The link must drop its unused functions, which call the rest of the library."""
    if not (folder := peers.FOLDER / "libsodium").is_dir():
        cargo_setting()
        fetch_package("libsodium", folder)
    root = folder / "src/libsodium"
    flags = ["-ffunction-sections", "-fdata-sections", "-DCONFIGURED", "-DNATIVE_LITTLE_ENDIAN"]
    flags += [f"-isystem{path}" for path in (root, root / "include/sodium")]
    yield _ADAPTERS / "libsodium.c", flags
    yield root / "crypto_core/ed25519/ref10/ed25519_ref10.c", flags
