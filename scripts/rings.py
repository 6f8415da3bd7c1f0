"""`make bench-rings`: builds the benchmark of cyclic products, and the peers that it races."""

from __future__ import annotations

import argparse
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import catalogue
from .common import BUILD, HarnessError, Manifest, run_main, write_if_changed
from .programs import STATIC, compiled, compiler, link
from .ring_peers import RingPeer, peers_of
from .ring_table import ring_table

_SHARED = (
    "bench/rings/entrants",
    *(f"tests/kernels/support/{x}" for x in ("cpu_features", "ring_table")),
)
_TIMED = ("rings/main", "cycle_clock", "machine", "pairs", "progress")


def _peer_object(ring: Manifest, peer: RingPeer, folder: Path) -> str:
    """Its symbols are all local, since a library has the same ones at every level."""
    stem = folder / "peers" / f"{ring['degree']}-{peer.team}"
    table, output = stem.with_suffix(".c"), stem.with_suffix(".o")
    write_if_changed(table, ring_table(ring, [peer.kernel], peer=peer.team))
    if not output.is_file() or output.stat().st_mtime < table.stat().st_mtime:
        flags = ["-O3", "-w", "-r", "-nostdlib", "-Wa,--noexecstack", "-Itests/kernels/support"]
        subprocess.run(
            [*compiler(), *flags, *peer.flags, *peer.sources, table, "-o", output], check=True
        )
        tool = subprocess.check_output([*compiler(), "-print-prog-name=objcopy"], text=True).strip()
        subprocess.run([tool, "--keep-global-symbol=no-such-symbol", output], check=True)
    return str(output)


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--arch", required=True)
    parser.add_argument("--generator", required=True)
    parser.add_argument(
        "--static", nargs=2, metavar=("INCLUDE", "ARCHIVE"), help="of Google Benchmark"
    )
    parser.add_argument("--counted", action="store_true", help="builds the program to trace")
    parser.add_argument("--jobs", type=int, default=1)
    return parser.parse_args()


def main() -> int:
    options = _options()
    arch, is_static = options.arch, bool(options.static or options.counted)
    folder = BUILD / arch / ("static/rings" if is_static else "rings")
    names = catalogue.sources_in(os.environ.get("DESC") or ("hqc1" if options.counted else "rings"))
    rings = catalogue.generate(names, options.generator, options.jobs)
    harness = ["rings/counted"] if options.counted else _TIMED
    sources = [Path(f"{name}.cc") for name in (*_SHARED, *(f"bench/{x}" for x in harness))]
    peers: dict[tuple[int, str], tuple[Manifest, RingPeer]] = {}
    for ring in rings:
        if not ring.is_ring:
            raise HarnessError(f"{ring.name} is no cyclic ring. `make bench` times it.")
        kernels = [x for x in ring.manifest["kernels"] if x["target"] in (arch, "c")]
        write_if_changed(
            table := folder / f"{ring.name}_table.c", ring_table(ring.manifest, kernels)
        )
        sources += [table, *ring.c_sources(), *filter(Path.is_file, [ring.assembly(arch, ".S")])]
        found = peers_of(ring.manifest, arch) if os.environ.get("CARGO", "cargo") else ()
        peers |= {(ring.manifest["degree"], x.team): (ring.manifest, x) for x in found}
    flags, linked = (
        list[str](),
        [*STATIC, *["-latomic"] * (arch == "armv7")] if is_static else ["-lbenchmark"],
    )
    if options.static:
        include, archive = options.static
        flags, linked = ["-isystem", include, "-DBENCHMARK_STATIC_DEFINE"], [archive, *linked]
    with ThreadPoolExecutor(options.jobs) as pool:
        objects = [*pool.map(lambda source: compiled(source, folder, flags), sources)]
        objects += pool.map(lambda x: _peer_object(x[0], x[1], folder), peers.values())
    link([*objects, *linked], folder / ("counted" if options.counted else "bench"))
    return 0


if __name__ == "__main__":
    run_main(main)
