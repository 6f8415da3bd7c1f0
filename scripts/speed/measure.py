"""`make timings`: runs the benchmark of each table, and keeps its JSON for `make speed-page`."""

from __future__ import annotations

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from ..catalogue import catalogue_names
from ..common import BUILD, HarnessError, run_main, write_if_changed
from ..runs import write_run
from .tables import TABLES, Table


def folder_of(arch: str) -> Path:
    return BUILD / arch / "timings"


def _source(name: str, folder: Path) -> str:
    """The catalogue lacks some sizes of integer."""
    if name in catalogue_names() or not (size := re.fullmatch(r"int(\d+)", name)):
        return name
    write_if_changed(path := folder / f"{name}.toml", f"bits = {size[1]}\n")
    return str(path)


def _run_target(table: Table, make: str, destination: Path, *, is_counted: bool) -> bool:
    settings = {"FILTER": "", "CURVES": "", **table.settings, "NO_MODELS": "1"}
    settings |= table.counted if is_counted else {}
    settings |= dict.fromkeys(("JSON", "FIGURES"), str(destination))
    sources = settings.get("DESC", "").split()
    settings["DESC"] = " ".join(_source(name, destination.parent) for name in sources)
    command = [make, table.target, *(f"{name}={value}" for name, value in settings.items())]
    # An open descriptor is how make shares its jobs.
    return subprocess.run(command, close_fds=False, check=False).returncode == 0


def _cpu_seconds(*arguments: str) -> float:
    before = os.times()
    command = [sys.executable, "-m", "limbsmith", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise HarnessError(f"`limbsmith {' '.join(arguments)}` failed:\n{done.stderr[-2000:]}")
    after = os.times()
    return (
        after.children_user + after.children_system - before.children_user - before.children_system
    )


def _time_tools(table: Table, arch: str, destination: Path) -> None:
    rows = {}
    for probe in table.probes:
        print(f"  TIME     limbsmith {probe.op} {probe.field}", flush=True)
        with tempfile.TemporaryDirectory() as out:
            seconds = _cpu_seconds("generate", probe.field, "--out", out)
            rows[probe.key] = {
                "seconds": _cpu_seconds("verify", out) if probe.op == "verify" else seconds
            }
    write_run(destination, arch, rows)


def _can_run(table: Table, is_cross: bool) -> bool:
    """Only the benchmarks go to a remote, and whole programs are not timed under QEMU."""
    if os.environ.get("HOST"):
        return table.target.startswith(("bench", "crossovers")) and table.name != "languages"
    is_native = table.target in ("integration", "") or table.name in ("signatures", "languages")
    return not (is_cross and is_native)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help="the default is all of them")
    parser.add_argument("--arch", required=True)
    parser.add_argument("--make", default="make")
    parser.add_argument("--cross", action="store_true")
    options = parser.parse_args()
    if unknown := [name for name in options.tables if name not in TABLES]:
        raise HarnessError(f"{unknown[0]} is no table. Choose from: {', '.join(TABLES)}")
    failed, is_counted = [], options.cross and not os.environ.get("HOST")
    masked = re.findall(r"\w+", os.environ.get("WITHOUT", ""))
    if masked and options.tables != ["curves"]:
        raise HarnessError("WITHOUT masks features only for curves. Add TABLES=curves.")
    for name in options.tables or TABLES:
        stem = "-no-".join([name, *masked])
        table, destination = TABLES[name], folder_of(options.arch) / f"{stem}.json"
        if not _can_run(table, options.cross):
            print(f"  TABLE    {name}: skipped, since it must be built where it runs", flush=True)
            continue
        print(f"  TABLE    {name}", flush=True)
        destination.parent.mkdir(parents=True, exist_ok=True)
        destination.unlink(missing_ok=True)
        if not table.target:
            _time_tools(table, options.arch, destination)
        elif not _run_target(table, options.make, destination, is_counted=is_counted):
            destination.unlink(missing_ok=True)
            failed.append(name)
    if failed:
        raise HarnessError(f"these tables have no figures: {', '.join(failed)}")
    print(f"`make speed-page` takes the figures in {folder_of(options.arch)} into the manual.")
    return 0


if __name__ == "__main__":
    run_main(main)
