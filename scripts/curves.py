"""`make bench-curves`: builds the benchmark of scalar multiplications, and the peers it races."""

from __future__ import annotations

import argparse
import json
import os
import shlex
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import limbsmith
from limbsmith import resources
from limbsmith.description import read_table

from . import catalogue, curve_peers
from .common import BUILD, HarnessError, run_main, write_if_changed

# The libraries that each of the catalogue's curves can race, the best first, and their name for it.
_EITHER = ("aws-lc", "openssl")
_PEERS = {
    "secp521r1": (_EITHER, "secp521r1"),
    "e521": (_EITHER, "secp521r1"),
    "secp256r1": (_EITHER, "prime256v1"),
    "x25519": (_EITHER, "X25519"),
    "x448": (("openssl",), "X448"),
    "b233": (("openssl",), "sect233r1"),
    "b409": (("openssl",), "sect409r1"),
}
_NO_PEER = ((), "")
_ON_ANOTHER_CURVE = ("e521",)
_HARNESS = (
    *map(Path, ("bench/curves/main.cc", "bench/curves/peer.cc", "bench/cycle_clock.cc")),
    *map(Path, ("bench/machine.cc", "tests/kernels/support/cpu_features.cc")),
)
_UNSHARED = "_unshared"
# The Pi 5's kernel has 16 KB pages, and refuses a program that is laid out for 4 KB.
_STATIC = ("-static", "-Wl,-z,max-page-size=65536")


def sources_among(desc: str) -> list[str]:
    """The curves that DESC names, or else the catalogue's. A bundle's DESC names fields too."""
    curves = [source for source in catalogue.sources_in(desc) if "curve" in read_table(source)]
    return curves or list(resources.bundled("curves"))


def _generated(source: str, arch: str) -> Iterator[limbsmith.Generated]:
    """A binary curve comes again without `mul2` and `muladd`, for Negre and Robert's comparison."""
    print(f"  GENERATE {source}", flush=True)
    table: dict[str, Any] = read_table(source)
    if "curve" not in table:
        raise limbsmith.InputError("has no [curve]", source=source)
    yield (generated := limbsmith.generate(source, targets=arch))
    if "polynomial" in table:
        table["curve"] |= {"shared_products": False}
        name = generated.name + _UNSHARED
        yield limbsmith.generate(table, targets=arch, name=name, ops="scalarmult_vartime")


def _peer_of(name: str, library_of: Callable[[str], str]) -> str:
    """The first that can be had, or else the one that is missed most."""
    wanted, _ = _PEERS.get(name, _NO_PEER)
    return next(filter(library_of, wanted), wanted[0] if wanted else "")


def _rows(
    fields: list[limbsmith.Generated], raced: dict[str, str], libraries: dict[str, str]
) -> str:
    curves = {x.name: json.loads(x.files[f"{x.name}.json"])["curve"] for x in fields}
    functions = [(name, x) for name, curve in curves.items() for x in curve["functions"]]
    places = {x["symbol"]: at for at, (_, x) in enumerate(functions)}
    lines = ['#include "rows.h"', *(f'#include "{name}.h"' for name in curves)]
    for name, curve in curves.items():
        size = curve["point_bytes"] // len(curve["base"])
        parts = [int(x, 0).to_bytes(size, "big") for x in curve["base"]]
        base = parts[0][::-1] if curve["form"] == "montgomery" else b"".join(parts)
        lines.append(f"static const uint8_t {name}_base[] = {{{', '.join(map(str, base))}}};")
    lines.append("const struct curve_row curve_rows[] = {")
    for name, function in functions:
        symbol, curve = function["symbol"], curves[name]
        peer, (_, peer_curve) = raced[name], _PEERS.get(name, _NO_PEER)
        texts = [name, function["op"], function["backend"], " ".join(function["features"])]
        values = [
            *map(json.dumps, texts),
            f"0, {symbol}" if function["op"] == "scalarmult_base" else f"{symbol}, 0",
            f"{name}_base, {curve['scalar_bytes']}, {curve['point_bytes']}",
            *map(json.dumps, (libraries.get(peer, ""), peer, peer_curve)),
            f"{name not in _ON_ANOTHER_CURVE:d}",
            str(places.get(symbol.replace(name, name + _UNSHARED, 1), -1)),
        ]
        lines.append(f"    {{{', '.join(values)}}},")
    return "\n".join([*lines, "};", f"const size_t curve_row_count = {len(functions)};", ""])


def _compile(source: Path, folder: Path, harness_flags: list[str]) -> str:
    is_harness = source.suffix == ".cc"
    compiler = os.environ.get("CXX" if is_harness else "CC") or ("c++" if is_harness else "cc")
    output = folder / f"{source.name}.o"
    inputs = [source, *Path("bench").rglob("*.h"), resources.TEMPLATES / "tuning/timing.h"]
    if not output.is_file() or output.stat().st_mtime < max(x.stat().st_mtime for x in inputs):
        flags = ["-std=c++17", "-O1", "-Wno-psabi", *harness_flags] if is_harness else ["-O2"]
        flags += ["-Wall", "-Wextra", "-Werror", "-Ibench", "-Ibench/curves", "-Itests/kernels"]
        subprocess.run([*shlex.split(compiler), *flags, "-c", source, "-o", output], check=True)
    return str(output)


def _link(inputs: list[str], program: Path) -> None:
    compiler = shlex.split(os.environ.get("CXX") or "c++")
    command = [*compiler, *inputs, "-ldl", "-pthread", "-o", str(program)]
    # A static link warns of the peers' code for networks and plug-ins, which never runs.
    done = subprocess.run(command, stderr=subprocess.PIPE, text=True, check=False)
    if done.returncode != 0:
        raise HarnessError(f"could not link {program}:\n{done.stderr[-3000:]}")


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="*", default=list(resources.bundled("curves")))
    parser.add_argument("--among", metavar="DESC", help="takes the curves of these descriptions")
    parser.add_argument("--arch", required=True)
    parser.add_argument("--cross", default="", metavar="DEBIAN_ARCH")
    parser.add_argument(
        "--static", nargs=2, metavar=("INCLUDE", "ARCHIVE"), help="with this Google Benchmark"
    )
    parser.add_argument("--jobs", type=int, default=1)
    return parser.parse_args()


def main() -> int:
    options = _options()
    target = curve_peers.Target(options.arch, options.cross, bool(options.static), options.jobs)
    folder = BUILD / options.arch / ("static/curves" if target.is_static else "curves")
    try:
        wanted = options.sources if options.among is None else sources_among(options.among)
        fields = [x for source in wanted for x in _generated(source, options.arch)]
    except limbsmith.InputError as error:
        sys.exit(str(error))
    library_of = cache(lambda peer: curve_peers.find(peer, target, folder / "peers"))
    raced = {field.name: _peer_of(field.name, library_of) for field in fields}
    libraries = {peer: library_of(peer) for peer in raced.values() if peer and library_of(peer)}
    files = {name: text for x in fields for name, text in x.files.items()}
    if target.is_static:
        include, archive = options.static
        flags = ["-isystem", include, "-DBENCHMARK_STATIC_DEFINE"]
        linked = [*libraries.values(), archive, *_STATIC, *["-latomic"] * (options.arch == "armv7")]
        loader, libraries = "linked_library.cc", {peer: peer for peer in libraries}
        files["libraries.c"] = curve_peers.index(libraries)
    else:
        flags, linked, loader = [], ["-lbenchmark"], "shared_library.cc"
    sources = [*_HARNESS, Path("bench/curves", loader)]
    for name, text in (files | {"rows.c": _rows(fields, raced, libraries)}).items():
        write_if_changed(folder / name, text)
        sources += [folder / name] * name.endswith((".c", ".S"))
    with ThreadPoolExecutor(options.jobs) as pool:
        objects = list(pool.map(lambda source: _compile(source, folder, flags), sources))
    _link([*objects, *linked], folder / "bench")
    return 0


if __name__ == "__main__":
    run_main(main)
