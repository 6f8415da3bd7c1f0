"""`make bench-towers`: builds the benchmark of extension fields, against blst and rule by rule."""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from limbsmith.description import from_mapping, read_table
from limbsmith.planning.towers import candidates

from . import catalogue, peers
from .calls import build_program, parse_options
from .catalogue import Field
from .common import HarnessError, Manifest, run_main, write_if_changed
from .kernel_table import c_string, identifier
from .programs import compiler

_USUAL = "blst-fp12 bls12_381_tower"
_TIMED_OPS = "mul", "sqr", "inv"
_MOST_ARGUMENTS = 6
# blst's own name for each op of BLS12-381's tower, by the degree of its level.
_BLST = {
    (2, "mul"): "blst_fp2_mul",
    (2, "sqr"): "blst_fp2_sqr",
    (2, "inv"): "blst_fp2_inverse",
    (12, "mul"): "blst_fp12_mul",
    (12, "sqr"): "blst_fp12_sqr",
    (12, "inv"): "blst_fp12_inverse",
    (12, "cyclotomic_sqr"): "blst_fp12_cyclotomic_sqr",
    (12, "mul_by_line"): "blst_fp12_mul_by_xy00z0",
}
_BLST_PROFILE, _BLST_BYTES = "blst_fp12", 48


class Row(NamedTuple):
    """See bench/towers/table.h."""

    name: str
    symbol: str
    features: Sequence[str]
    work: str = ""
    team: str = ""
    contest: str = ""
    result_bytes: int = 0

    def text(self) -> str:
        texts = self.name, self.team, self.work, self.contest, " ".join(self.features)
        sizes = f"{_BLST_BYTES * bool(self.result_bytes)}, {self.result_bytes:d}"
        return f"  {{{', '.join(map(c_string, texts))}, {sizes}, {identifier(self.symbol)}}},"


def _functions(tower: Field, arch: str) -> Iterator[tuple[Manifest, str, int]]:
    """Those in assembly that multiply, each with its plain op and its level's degree."""
    own = tower.manifest["tower"]
    degrees = [len(level["wraps_to"]) for level in own["levels"]]
    ops = {f"formula:{x}": (x, degrees[max(y["levels"]) - 1]) for x, y in own["formulas"].items()}
    for level, degree in zip(own["levels"], degrees, strict=True):
        ops |= {f"{level['name']}_{op}": (op, degree) for op in _TIMED_OPS}
    for each in own["functions"]:
        if each["target"] == arch and each["op"] in ops and len(each["args"]) <= _MOST_ARGUMENTS:
            yield each, *ops[each["op"]]


def _rows(tower: Field, arch: str) -> Iterator[Row]:
    is_blsts = int(tower.manifest["modulus"], 0) == peers.BLS12_381.value
    for each, op, degree in _functions(tower, arch):
        name = f"{tower.name}/{each['op'].removeprefix('formula:')}/{each['backend']}"
        work = _BLST.get((degree, op), "") * is_blsts
        size = degree * _BLST_BYTES * (tower.name == _BLST_PROFILE)
        yield Row(name, each["symbol"], each["features"], work, result_bytes=size)


def _variants(source: str, folder: Path) -> Iterator[tuple[str, str]]:
    """A description for each rule that suits a level, and a label such as `fp6_mul=toom3`."""
    table = read_table(source)
    description = from_mapping(table)
    tower, given = description.tower, table["extensions"]
    assert tower and isinstance(given, dict)
    for level, each in enumerate(tower.levels, 1):
        degree = len(tower.fields.tails[level - 1])
        for op in ("mul", "sqr"):
            trees = candidates(tower, description.rules, level, op == "sqr")
            suited = (
                x
                for x in trees
                if degree > 3
                or x.name not in description.rules
                or description.rules[x.name].ways == degree
            )
            for at, tree in enumerate(suited):
                name, own = f"{description.name}_{each.name}_{op}{at}", {op: str(tree)}
                levels = {x: y | own if x == each.name else y for x, y in [*given.items()][:level]}
                variant = {x: y for x, y in table.items() if x not in ("formulas", "host")}
                variant |= {"name": name, "ops": [f"{each.name}_{op}"], "extensions": levels}
                lines = (f"{key} = {_toml(value)}\n" for key, value in variant.items())
                write_if_changed(path := folder / "rules" / f"{name}.toml", "".join(lines))
                yield str(path), f"{description.name}/{each.name}_{op}={tree}"


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(x)} = {_toml(y)}" for x, y in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)


def _blst(arch: str, folder: Path) -> tuple[list[Row], list[str]]:
    """Its rows and its objects."""
    peer, missing = peers.blst(arch, os.environ.get("CARGO", "cargo"))
    if missing:
        print(f"blst is left out: {missing}")
        return [], []
    objects = [folder / f"blst-{source.name}.o" for source in peer.sources]
    for source, output in zip(peer.sources, objects, strict=True):
        if not output.is_file():
            flags = ["-O2", "-w", "-Wa,--noexecstack", *(f"-I{x}" for x in peers.INCLUDES)]
            subprocess.run([*compiler(), *flags, "-c", source, "-o", output], check=True)
    features = peer.manifest["kernels"][0]["features"]
    rows = [
        Row(f"blst/{x}/blst", x, features, x, "blst", result_bytes=degree * _BLST_BYTES)
        for (degree, _), x in _BLST.items()
    ]
    return rows, [*map(str, objects)]


def _table(rows: Sequence[Row]) -> str:
    declared = (f"void {x}(void);" for x in dict.fromkeys(identifier(row.symbol) for row in rows))
    head = "const struct tower_function tower_functions[] = {"
    count = f"const size_t tower_function_count = {len(rows)};"
    return "\n".join(
        ['#include "towers/table.h"', *declared, head, *map(Row.text, rows), "};", count, ""]
    )


def main() -> int:
    options = parse_options(__doc__, "towers")
    arch, folder = options.arch, options.folder
    names = catalogue.sources_in(
        os.environ.get("DESC") or (_USUAL.split()[0] if options.counted else _USUAL)
    )
    towers, rows = catalogue.generate(names, options.generator, options.jobs), list[Row]()
    for each in towers:
        if "tower" not in each.manifest:
            raise HarnessError(f"{each.name} has no extensions. `make bench` times it.")
        rows += _rows(each, arch)
    ranked = (x for x, y in zip(names, towers, strict=True) if "host" not in y.manifest)
    labels = (
        {} if os.environ.get("NO_RULES") else dict(x for y in ranked for x in _variants(y, folder))
    )
    variants = catalogue.generate([*labels], options.generator, options.jobs, ["--target", arch])
    contests = [
        Row(f"{label}/{x['backend']}", x["symbol"], x["features"], contest=contest)
        for label, variant in zip(labels.values(), variants, strict=True)
        for x, _, _ in _functions(variant, arch)
        for contest in [f"{label.partition('=')[0]}/{x['backend']}"]
    ]
    order = [*dict.fromkeys(row.contest for row in contests)]
    rows += sorted(contests, key=lambda row: order.index(row.contest))
    folder.mkdir(parents=True, exist_ok=True)
    wants_blst = os.environ.get("CARGO", "cargo") and any(row.work for row in rows)
    theirs, objects = _blst(arch, folder) if wants_blst else ([], [])
    write_if_changed(table := folder / "table.c", _table([*rows, *theirs]))
    assembly = (each.assembly(arch, ".S") for each in (*towers, *variants))
    build_program(options, [table, *filter(Path.is_file, assembly)], objects)
    return 0


if __name__ == "__main__":
    run_main(main)
