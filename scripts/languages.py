"""`make bench-languages`: builds one benchmark from C, a Rust library and a Go one."""

from __future__ import annotations

import os
import subprocess
from pathlib import Path

from . import catalogue
from .calls import build_program, parse_options
from .common import HarnessError, run_main, write_if_changed

_CURVES = "secp384r1", "x25519"
_LOOPS = Path("bench/languages")


def _call(folder: Path, *command: str) -> None:
    environment = {x: y for x, y in os.environ.items() if x != "MAKEFLAGS"} | {"CGO_ENABLED": "1"}
    if subprocess.run(command, cwd=folder, env=environment, check=False).returncode != 0:
        raise HarnessError(f"`{' '.join(command)}` failed in {folder}")


def main() -> int:
    options = parse_options(__doc__, "languages")
    if options.is_static:
        raise HarnessError("Rust and Go are timed only on the machine that builds them.")
    folder, fingerprint = options.folder, catalogue.generator_fingerprint().hex()
    common = *_CURVES, "--ops", "mul,scalarmult,scalarmult_base", "--emit", "cargo,go"
    variants = {
        "native": ("--target", options.arch),
        "plain": ("--target", "c", "--prefix", "plain_"),
    }
    for name, flags in variants.items():
        stamp = folder / f"{name}.fingerprint"
        if not stamp.is_file() or stamp.read_text() != fingerprint:
            _call(
                Path(), options.generator, "generate", *common, *flags, "--out", str(folder / name)
            )
            stamp.write_text(fingerprint)
    for path in _LOOPS.glob("*/*"):
        write_if_changed(folder / path.relative_to(_LOOPS), path.read_bytes())
    write_if_changed(folder / "go/go.sum", (folder / "native/go/go.sum").read_bytes())
    _call(folder / "rust", "cargo", "build", "--quiet", "--release", f"--jobs={options.jobs}")
    _call(folder / "go", "go", "build", "-buildvcs=false", "-buildmode=c-archive", "-o", "timed.a")
    sources = [
        x for name in variants for x in (folder / name).iterdir() if x.suffix in (".c", ".S")
    ]
    archives = folder / "rust/target/release/libtimed.a", folder / "go/timed.a"
    build_program(options, sources, [*map(str, archives)])
    return 0


if __name__ == "__main__":
    run_main(main)
