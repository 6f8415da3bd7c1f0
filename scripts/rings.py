"""`make bench-rings`: builds the benchmark of cyclic products, and the peers that it races."""

from __future__ import annotations

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import catalogue
from .calls import build_program, parse_options
from .common import HarnessError, Manifest, run_main, write_if_changed
from .programs import compiler
from .ring_peers import RingPeer, peers_of
from .ring_table import ring_table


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


def main() -> int:
    options = parse_options(__doc__, "rings")
    arch, folder = options.arch, options.folder
    names = catalogue.sources_in(os.environ.get("DESC") or ("hqc1" if options.counted else "rings"))
    rings = catalogue.generate(names, options.generator, options.jobs)
    sources = [Path("tests/kernels/support/ring_table.cc")]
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
    with ThreadPoolExecutor(options.jobs) as pool:
        objects = [*pool.map(lambda x: _peer_object(x[0], x[1], folder), peers.values())]
    build_program(options, sources, objects)
    return 0


if __name__ == "__main__":
    run_main(main)
