"""Writes the kernel tables, and the makefile that tells make/build.mk which objects they need.

A field is built several ways that all define the same symbols. Each way becomes a unit: one
object, whose symbols are all local, holding the code and the table that registers it.
"""

from __future__ import annotations

import argparse
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from . import catalogue, host_peers, integer_peers, peers
from .catalogue import Field
from .common import HarnessError, Manifest, run_main, write_if_changed
from .host_kernels import forwarders
from .kernel_table import kernel_table
from .multiplies import commonest_multiplies
from .ring_table import entry_points, ring_table

TEST, BENCH = "TEST_UNITS", "BENCH_UNITS"

# How to compile each source: a folder of objects that make/build.mk has a rule for.
Objects = dict[Path, str]


@dataclass(frozen=True)
class Unit:
    name: str
    programs: tuple[str, ...]
    table: str
    objects: Objects
    header: Path | None = None


def plain_objects(field: Field, arch: str) -> Objects:
    assembly = field.assembly(arch, ".S")
    return dict.fromkeys(field.c_sources() + [assembly] * assembly.is_file(), "cc")


def native_kernels(field: Field, arch: str) -> list[Manifest]:
    assembly = field.assembly(arch, ".S")
    counts = commonest_multiplies(assembly.read_text("utf-8"), arch) if assembly.is_file() else {}
    # The text of a loop does not say how often it runs.
    for procedure in field.manifest.get("procedures", ()):
        counts.pop(procedure["symbol"], None)
    kernels = [kernel for kernel in field.manifest["kernels"] if kernel["target"] == arch]
    return [kernel | {"multiplies": counts.get(kernel["symbol"])} for kernel in kernels]


def field_units(field: Field, arch: str, with_clang: bool) -> Iterator[Unit]:
    manifest, plain = field.manifest, plain_objects(field, arch)
    native = native_kernels(field, arch)
    # The lanes of a packed kernel are not independent. The tests of curves cover it.
    native = [kernel for kernel in native if not kernel["op"].startswith("packed:")]
    portable = [kernel for kernel in manifest["kernels"] if kernel["target"] == "c"]
    header = field.folder / f"{field.name}.h"

    table = kernel_table(manifest, native + portable + forwarders(manifest, arch), with_api=True)
    yield Unit(field.name, (TEST, BENCH), table, plain, header)

    if arch == "x86_64" and native:
        objects = {path: how for path, how in plain.items() if path.suffix != ".S"}
        objects[field.assembly(arch, ".asm")] = "nasm"
        table = kernel_table(manifest, native, build="nasm")
        yield Unit(f"{field.name}.nasm", (TEST,), table, objects, header)

        in_assembly = [kernel for kernel in native if kernel["language"] == "asm"]
        table = kernel_table(manifest, in_assembly, build="win64")
        objects = {field.assembly(arch, ".S"): "win64"}
        yield Unit(f"{field.name}.win64", (TEST,), table, objects, header)

    # A 32-bit compiler has no __int128, so there the plain build already takes the other path.
    wide = [kernel for kernel in portable if any(arg["word"] == 64 for arg in kernel["args"])]
    rebuilds = [("no_int128", TEST, wide if arch != "armv7" else [])]
    rebuilds += [("clang", BENCH, portable if with_clang else [])]
    for build, program, kernels in rebuilds:
        if kernels:
            objects = plain | {field.folder / kernel["file"]: build for kernel in kernels}
            table = kernel_table(manifest, kernels, build=build)
            yield Unit(f"{field.name}.{build}", (program,), table, objects, header)


def ring_units(ring: Field, arch: str) -> Iterator[Unit]:
    """They are only tested here. `make bench-rings` times them."""
    manifest, plain, header = (
        ring.manifest,
        plain_objects(ring, arch),
        ring.folder / f"{ring.name}.h",
    )
    native, portable = ([x for x in manifest["kernels"] if x["target"] == y] for y in (arch, "c"))
    builds = {"": (native + portable + entry_points(manifest), plain)}
    if arch == "x86_64" and native:
        in_c = {path: how for path, how in plain.items() if path.suffix != ".S"}
        builds["nasm"] = native, in_c | {ring.assembly(arch, ".asm"): "nasm"}
        builds["win64"] = native, {ring.assembly(arch, ".S"): "win64"}
    for build, (kernels, objects) in builds.items():
        name = ".".join(filter(None, (ring.name, build)))
        yield Unit(name, (TEST,), ring_table(manifest, kernels, build), objects, header)


def assembly_unit(field: Field, arch: str) -> Unit:
    """For races of many large kernels, whose C would take most of the time to build."""
    native = [row for row in native_kernels(field, arch) if row["language"] == "asm"]
    table, objects = kernel_table(field.manifest, native), {field.assembly(arch, ".S"): "cc"}
    return Unit(field.name, (BENCH,), table, objects, field.folder / f"{field.name}.h")


def peer_units(fields: Sequence[Field], options: argparse.Namespace) -> Iterator[Unit]:
    arch, cargo = options.arch, options.peers
    hosts = [field.manifest for field in fields if "host" in field.manifest]
    others = [field.manifest for field in fields if "host" not in field.manifest]
    moduli = {int(each["modulus"], 0) for each in others if each["kind"] == "prime"}
    matching = list(peers.peers_for(moduli, arch))
    missing = peers.fetch(cargo) if matching else ""
    raced = [(peer, missing) for peer in matching]
    if peers.BLS12_381.value in moduli:
        raced.append(peers.blst(arch, cargo))
    raced += [pair for each in hosts for pair in host_peers.replaced_by(each, arch, cargo)]
    native = options.folder.name == "native"
    raced += integer_peers.rivals_of(others, arch, cargo, native=native, jobs=options.jobs)
    for peer, missing in raced:
        manifest, kernels = peer.manifest, peer.manifest["kernels"]
        name = f"{manifest['name']}.{kernels[0].get('implements') or kernels[0]['backend']}"
        twice = options.clang and not missing and all(x.suffix != ".a" for x in peer.sources)
        twice = twice and peer.sources[0].suffix == ".c"
        for build in ("", "clang") if twice else ("",):
            table = kernel_table(manifest, kernels, build=build, is_peer=True, unavailable=missing)
            objects = {
                path: "archive" if path.suffix == ".a" else f"peer_{build or 'cc'}"
                for path in (() if missing else peer.sources)
            }
            yield Unit(f"{name}.{build or 'cc'}", (BENCH,), table, objects)


def _paths(objects: Objects) -> str:
    return " ".join(f"$(OBJ)/{how}/{path}.o" for path, how in objects.items())


def unit_rules(unit: Unit, folder: Path) -> Iterable[str]:
    table = folder / "tables" / f"{unit.name}.c"
    # A field moves between c_fallback/ and build/ with DESC, and then must be linked anew.
    write_if_changed(table, f"// for {' '.join(map(str, unit.objects))}\n{unit.table}")
    table_object, target = f"$(OBJ)/tables/{unit.name}.o", f"$(OBJ)/units/{unit.name}.o"
    if unit.header:
        yield f"{table_object}: INCLUDES := -I{unit.header.parent}"
        yield f"{table_object} {_paths(unit.objects)}: {unit.header}"
    yield f"{target}: {table_object} {_paths(unit.objects)}"
    yield from (f"{program} += {target}" for program in unit.programs)


def field_rules(field: Field, arch: str) -> Iterable[str]:
    yield f"LIBRARY_OBJECTS += {_paths(plain_objects(field, arch))}"
    yield f"HEADERS += {field.folder / field.name}.h"
    gnu, nasm = field.assembly(arch, ".S"), field.assembly(arch, ".asm")
    if not gnu.is_file():
        yield f"ONLY_C += {field.name}"
    elif arch == "x86_64":
        yield f"TWINS += {field.folder / field.name}.json {_paths({gnu: 'cc', nasm: 'nasm'})}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--arch", required=True)
    parser.add_argument("--generator", required=True)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--clang", action="store_true", help="also build the C with clang")
    parser.add_argument("--peers", metavar="CARGO", help="also build the peers")
    parser.add_argument("--assembly-only", action="store_true", help="leave out the C fallbacks")
    parser.add_argument("--timed", action="store_true", help="refuses if nothing could be raced")
    options = parser.parse_args()

    # DESC comes through the environment, where a path needs no quoting.
    if sources := catalogue.sources_in(os.environ.get("DESC", "")):
        one_target = [
            "--target",
            options.arch,
            "--backend",
            "c32" if options.arch == "armv7" else "c64",
        ]
        flags = one_target if options.assembly_only else []
        fields = catalogue.generate(sources, options.generator, options.jobs, flags)
    else:
        fields = catalogue.checked_in_fields()
    others = [field for field in fields if not field.is_ring]
    units = [unit for field in others for unit in field_units(field, options.arch, options.clang)]
    if options.assembly_only:
        units = [assembly_unit(field, options.arch) for field in others]
    if options.peers:
        units += peer_units(others, options)
    units += [unit for ring in fields if ring.is_ring for unit in ring_units(ring, options.arch)]
    if options.timed and not others:
        raise HarnessError("DESC names only cyclic rings. `make bench-rings` times those.")

    lines = [
        f"PEER_INCLUDES := {' '.join(f'-I{path}' for path in peers.INCLUDES + host_peers.INCLUDES)}"
    ]
    lines += [line for field in fields for line in field_rules(field, options.arch)]
    lines += [line for unit in units for line in unit_rules(unit, options.folder)]
    write_if_changed(options.folder / "plan.mk", "\n".join(lines) + "\n")
    return 0


if __name__ == "__main__":
    run_main(main)
