"""`make bench-curves`: builds the benchmark of scalar multiplications, and the peers it races."""

from __future__ import annotations

import argparse
import os
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import limbsmith
from limbsmith import resources
from limbsmith.description import read_table

from . import catalogue, curve_peers, curve_rows, curve_signatures
from .catalogue import Field
from .common import BUILD, HarnessError, Manifest, run_main, write_if_changed
from .programs import STATIC, compiled, link

# Curves on primes of no special form, which only the benchmark has.
OWN = {path.stem: path for path in (Path(__file__).parents[1] / "bench/descriptions").iterdir()}
COUNTED = ("secp256r1", "secp384r1", "secp521r1", "x25519", "edwards25519")
_USUAL = (*resources.bundled("curves"), "brainpoolP256r1", "brainpoolP384r1")

_SHARED = ("curves/entrants", "curves/mask", "curves/peer", "options")
_TIMED = ("curves/main", "curves/screen", "cycle_clock", "limit", "machine", "pairs", "progress")


def sources_among(desc: str) -> list[str]:
    """The curves that DESC names, or else the usual ones. A bundle's DESC names fields too."""
    tables = {source: _table(source) for source in catalogue.sources_in(desc)}
    return [x for x, table in tables.items() if "curve" in table and "host" not in table] or [
        *_USUAL
    ]


def _source(name: str) -> str:
    return os.path.relpath(OWN[name]) if name in OWN else name


def _table(source: str) -> dict[str, Any]:
    try:
        return read_table(_source(source))
    except limbsmith.InputError as error:
        raise HarnessError(str(error)) from None


def _generated(source: str, arch: str, fingerprint: bytes) -> list[Field]:
    """A binary curve comes again without `mul2` and `muladd`, for Negre and Robert's comparison."""
    table, source, root = _table(source), _source(source), BUILD / arch / "curves/generated"
    if "curve" not in table:
        raise HarnessError(f"{source} has no [curve]")

    def cached(folder: Path, what: Any, **options: Any) -> Field:
        generate = partial(limbsmith.generate, what, targets=arch, **options)
        return catalogue.cached(source, folder, fingerprint, lambda out: generate().write(out))

    try:
        fields = [cached(root, source)]
        if "polynomial" in table:
            table["curve"] |= {"shared_products": False}
            name = fields[0].name + curve_rows.UNSHARED
            fields.append(cached(root / "unshared", table, name=name, ops="scalarmult_vartime"))
    except limbsmith.InputError as error:
        raise HarnessError(str(error)) from None
    return fields


def _generate_all(sources: Sequence[str], arch: str, jobs: int) -> list[Field]:
    generate = partial(_generated, arch=arch, fingerprint=catalogue.generator_fingerprint())
    with ProcessPoolExecutor(jobs) as pool:
        return catalogue.named_apart([x for fields in pool.map(generate, sources) for x in fields])


def _sources_of(field: Field, functions: Sequence[Manifest], arch: str, folder: Path) -> list[Path]:
    sources = field.c_sources() if any(x["language"] == "c" for x in functions) else []
    for function in (x for x in functions if x["op"] == curve_signatures.OP):
        sources.append(folder / f"{function['symbol']}.c")
        write_if_changed(sources[-1], curve_signatures.adapter(field, function))
    return [*sources, *filter(Path.is_file, [field.assembly(arch, ".S")])]


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("desc", nargs="?", default="", help="curves, as DESC names them")
    parser.add_argument("--among", action="store_true", help="passes over what is no curve")
    parser.add_argument("--arch", required=True)
    parser.add_argument("--cross", default="", metavar="DEBIAN_ARCH")
    parser.add_argument(
        "--static", nargs=2, metavar=("INCLUDE", "ARCHIVE"), help="with this Google Benchmark"
    )
    parser.add_argument("--counted", action="store_true", help="builds the program to trace")
    parser.add_argument("--assembly-only", action="store_true", help="leaves out the C back ends")
    parser.add_argument("--jobs", type=int, default=1)
    return parser.parse_args()


def main() -> int:
    options = _options()
    arch, assembly_only = options.arch, options.assembly_only
    is_static = bool(options.static or options.counted)
    target = curve_peers.Target(arch, options.cross, is_static, options.jobs)
    folder = BUILD / arch / ("static/curves" if is_static else "curves")
    if options.among or options.desc == "all":
        wanted = sources_among(options.desc)
    else:
        wanted = catalogue.sources_in(options.desc) or [*(COUNTED if options.counted else _USUAL)]
    fields = _generate_all(wanted, arch, options.jobs)
    peers = curve_rows.Peers(target, folder / "peers", is_counted=options.counted)
    choose = partial(
        curve_rows.functions_of, assembly_only=assembly_only, is_counted=options.counted
    )
    raced = [(field, choose(field)) for field in fields]
    files = {"rows.c": curve_rows.table(raced, arch, peers)}
    flags, linked, loader = [], ["-lbenchmark"], "curves/shared_library"
    if is_static:
        files["libraries.c"] = curve_peers.index(peers.libraries)
        linked, loader = [*STATIC, *["-latomic"] * (arch == "armv7")], "curves/linked_library"
    if options.static:
        include, archive = options.static
        flags, linked = ["-isystem", include, "-DBENCHMARK_STATIC_DEFINE"], [archive, *linked]
    for name, text in files.items():
        write_if_changed(folder / name, text)
    harness = [*_SHARED, loader, *(["curves/counted"] if options.counted else _TIMED)]
    sources = [x for each in raced for x in _sources_of(*each, arch, folder)]
    sources += [Path("bench", f"{name}.cc") for name in harness]
    sources += [Path("tests/kernels/support/cpu_features.cc"), *(folder / name for name in files)]
    with ThreadPoolExecutor(options.jobs) as pool:
        objects = list(pool.map(lambda source: compiled(source, folder, flags), sources))
    link([*objects, *peers.objects, *linked], folder / ("counted" if options.counted else "bench"))
    return 0


if __name__ == "__main__":
    run_main(main)
