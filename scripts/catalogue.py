"""Turns DESC into fields to build, generating those that are not checked in."""

from __future__ import annotations

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from .common import BUILD, HarnessError, Manifest, read_manifest, write_if_changed

CATALOGUE = tuple(
    Path("descriptions", kind) for kind in ("fields", "hosts", "curves", "xtr", "towers", "rings")
)
ASM = Path("asm")
C_FALLBACK = Path("c_fallback")
GENERATOR_INPUTS = (Path("generator"), Path("templates"), Path("descriptions"))
_NO_PART_IN_OUTPUT = {"__pycache__", "verification"}
FINGERPRINT = ".fingerprint"


@dataclass(frozen=True)
class Field:
    """A field's generated files."""

    manifest: Manifest
    folder: Path  # holds the header, the manifest and the C
    is_checked_in: bool = False

    @property
    def name(self) -> str:
        return str(self.manifest["name"])

    @property
    def is_ring(self) -> bool:
        return bool(self.manifest["kind"] == "cyclic")

    def assembly(self, target: str, suffix: str) -> Path:
        folder = ASM / target if self.is_checked_in else self.folder
        return folder / f"{self.name}_{target}{suffix}"

    def c_sources(self) -> list[Path]:
        kernels = [*self.manifest["kernels"], *self.manifest.get("helpers", ())]
        names = {kernel["file"] for kernel in kernels} | {f"{self.name}.c"}
        if "tower" in self.manifest:
            names |= {*self.manifest["files"]}
        return [self.folder / name for name in sorted(names) if name.endswith(".c")]


def catalogue_names(folders: Sequence[Path] = CATALOGUE) -> list[str]:
    return sorted(path.stem for folder in folders for path in folder.glob("*.toml"))


def checked_in_fields() -> list[Field]:
    manifests = sorted(C_FALLBACK.glob("*.json"))
    if not manifests:
        raise HarnessError(f"{C_FALLBACK}/ holds no kernels. Run `make generate`.")
    return [Field(read_manifest(path), C_FALLBACK, is_checked_in=True) for path in manifests]


def sources_in(desc: str) -> list[str]:
    """DESC is one file, or names and files separated by spaces. `all` has `fields` and `rings`."""
    words = [desc] if os.path.isfile(desc) else desc.split()
    groups = {"all": catalogue_names(), "fields": catalogue_names(CATALOGUE[:1])}
    groups["rings"] = catalogue_names(CATALOGUE[-1:])
    sources = [name for word in words for name in groups.get(word, [word])]
    return list(dict.fromkeys(sources))


def generate(
    sources: Sequence[str], generator: str, jobs: int, flags: Sequence[str] = ()
) -> list[Field]:
    """Each source's files in build/generated/, made anew only when their inputs changed."""
    shared = generator_fingerprint() + " ".join(flags).encode()
    command = [generator, "generate", *flags]
    with ThreadPoolExecutor(jobs) as pool:
        fields = list(pool.map(lambda source: _generate(source, command, shared), sources))
    return named_apart(fields)


def named_apart(fields: list[Field]) -> list[Field]:
    names = [field.name for field in fields]
    for name in names:
        if names.count(name) > 1:
            raise HarnessError(f"two descriptions are named {name}. Rename one.")
    return fields


def generator_fingerprint() -> bytes:
    digest = hashlib.sha256()
    for path in sorted(path for folder in GENERATOR_INPUTS for path in folder.rglob("*")):
        if path.is_file() and not _NO_PART_IN_OUTPUT.intersection(path.parts):
            digest.update(f"{path}\0{path.stat().st_size}\0".encode() + path.read_bytes())
    return digest.digest()


def _generate(source: str, start: Sequence[str], shared: bytes) -> Field:
    def write(folder: Path) -> None:
        command = [*start, "--out", str(folder), "--", source]
        result = subprocess.run(command, stderr=subprocess.PIPE, text=True, check=False)
        # The catalogue's variants leave back ends out on purpose, so their notes are noise.
        if source not in catalogue_names() or result.returncode != 0:
            print(result.stderr, end="", file=sys.stderr)
        if result.returncode != 0:
            raise HarnessError(f"could not generate {source}")

    return cached(source, BUILD / "generated", shared, write)


def cached(source: str, root: Path, shared: bytes, write: Callable[[Path], object]) -> Field:
    """Has `write` fill a folder under the root, unless the source and `shared` are as they were."""
    if source in catalogue_names():
        folder, own = root / source, b""
    else:
        # A user's path may hold anything, so it never becomes part of a name that make reads.
        key = hashlib.sha256(os.fsencode(os.path.abspath(source))).hexdigest()[:12]
        folder = root / f"user-{key}"
        own = Path(source).read_bytes() if os.path.isfile(source) else b"missing"
        plan = Path(source).parent / f"{Path(source).stem}.plan.json"
        own += plan.read_bytes() if plan.is_file() else b""
    fingerprint = hashlib.sha256(shared + own).hexdigest()
    stamp = folder / FINGERPRINT
    if not stamp.is_file() or stamp.read_text() != fingerprint:
        print(f"  GENERATE {source}", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            write(Path(scratch))
            mirror(Path(scratch), folder)
        stamp.write_text(fingerprint)
    (manifest,) = folder.glob("*.json")
    return Field(read_manifest(manifest), folder)


def mirror(source: Path, destination: Path) -> None:
    def names(folder: Path) -> set[Path]:
        files = (x for x in folder.rglob("*") if x.is_file() and x.name != FINGERPRINT)
        return {path.relative_to(folder) for path in files}

    if destination.is_dir() and names(destination) != names(source):
        shutil.rmtree(destination)
    for name in names(source):
        write_if_changed(destination / name, (source / name).read_bytes())
