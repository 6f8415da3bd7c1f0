"""What the benchmarks of rings, towers and languages share: options, harness and linking."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .common import BUILD
from .programs import STATIC, compiled, link

_TIMED = ("calls/main", "cycle_clock", "machine", "pairs", "progress")


def parse_options(description: str | None, subject: str) -> argparse.Namespace:
    """Adds the `folder` to build in."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--arch", required=True)
    parser.add_argument("--generator", required=True)
    parser.add_argument(
        "--static", nargs=2, metavar=("INCLUDE", "ARCHIVE"), help="of Google Benchmark"
    )
    parser.add_argument("--counted", action="store_true", help="builds the program to trace")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    options.subject, options.is_static = subject, bool(options.static or options.counted)
    options.folder = BUILD / options.arch / ("static" * options.is_static) / subject
    return options


def build_program(
    options: argparse.Namespace, sources: Sequence[Path], peers: Sequence[str]
) -> None:
    """`peers` are objects."""
    harness = (f"{options.subject}/entrants", *(["calls/counted"] if options.counted else _TIMED))
    own = [Path("tests/kernels/support/cpu_features.cc"), *(Path(f"bench/{x}.cc") for x in harness)]
    flags, linked = [f"-I{options.folder}"], ["-lbenchmark"]
    if options.is_static:
        linked = [*STATIC, *["-latomic"] * (options.arch == "armv7")]
    if options.static:
        include, archive = options.static
        flags += ["-isystem", include, "-DBENCHMARK_STATIC_DEFINE"]
        linked = [archive, *linked]
    with ThreadPoolExecutor(options.jobs) as pool:
        objects = [*pool.map(lambda x: compiled(x, options.folder, flags), (*own, *sources))]
    link([*objects, *peers, *linked], options.folder / ("counted" if options.counted else "bench"))
