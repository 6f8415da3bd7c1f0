"""Updates asm/ and c_fallback/, or checks that they hold what the generator writes today."""

from __future__ import annotations

import argparse
import fnmatch
from collections.abc import Iterable, Mapping
from pathlib import Path

from . import catalogue
from .catalogue import ASM, C_FALLBACK, FINGERPRINT, Field
from .common import run_main, write_if_changed


def wanted_files(fields: Iterable[Field]) -> dict[Path, bytes]:
    files = {}
    for field in fields:
        for path in field.folder.iterdir():
            if path.suffix in (".S", ".asm"):
                target = path.stem.removeprefix(f"{field.name}_")
                files[ASM / target / path.name] = path.read_bytes()
            elif path.name != FINGERPRINT:
                files[C_FALLBACK / path.name] = path.read_bytes()
    return files


def differences(wanted: Mapping[Path, bytes]) -> dict[Path, str]:
    present = {path for folder in (ASM, C_FALLBACK) for path in folder.rglob("*") if path.is_file()}
    found = dict.fromkeys(present - wanted.keys(), "extra")
    for path, content in wanted.items():
        if path not in present:
            found[path] = "missing"
        elif path.read_bytes() != content:
            found[path] = "stale"
    return dict(sorted(found.items()))


def update(wanted: Mapping[Path, bytes]) -> int:
    found = differences(wanted)
    for path in found:
        if path in wanted:
            write_if_changed(path, wanted[path])
        else:
            path.unlink()
    print(f"{len(wanted)} files in {ASM}/ and {C_FALLBACK}/; {len(found)} changed")
    return 0


def check(wanted: Mapping[Path, bytes]) -> int:
    found = differences(wanted)
    for path, fault in found.items():
        print(f"{fault}: {path}")
    print("Run `make generate`." if found else f"{len(wanted)} checked-in files are up to date")
    return 1 if found else 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=("update", "check"))
    parser.add_argument("patterns", nargs="+", help="what is checked in: NAME or NAME:OP,OP")
    parser.add_argument("--generator", required=True)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    by_ops: dict[str, list[str]] = {}
    for pattern, _, ops in (text.partition(":") for text in options.patterns):
        by_ops.setdefault(ops, []).extend(fnmatch.filter(catalogue.catalogue_names(), pattern))
    wanted: dict[Path, bytes] = {}
    for ops, names in by_ops.items():
        flags = ["--ops", ops] if ops else []
        wanted |= wanted_files(catalogue.generate(names, options.generator, options.jobs, flags))
    return update(wanted) if options.action == "update" else check(wanted)


if __name__ == "__main__":
    run_main(main)
