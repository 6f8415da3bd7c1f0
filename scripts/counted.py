"""Whole functions under QEMU: executed instructions and modelled cycles stand in for time."""

from __future__ import annotations

import argparse
import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import mca
from .blocks import Call, Code, traced
from .common import HarnessError, run_main
from .progress import counted
from .runner import QEMU, qemu
from .runs import write_run

# On `max`, the C library would copy with SVE, which the N1 lacks.
_CORES = {"aarch64": "cortex-a72"}
_MODELLED_INSTRUCTIONS = 4000  # a stretch is repeated up to so many, to hide the pipeline's filling
_LEGEND = """
EMULATED: nothing is timed. A ratio is the rival's figure over ours, so above 1 is a win.
Instructions are counted. Any cycles are MODELLED by llvm-mca 19, without caches or branches."""

_Figures = dict[str, dict[str, float]]  # by name, then measure


def modelled(calls: Mapping[str, Call], arch: str, jobs: int) -> Iterator[tuple[str, str, float]]:
    """A name, a measure and its cycles. What is not among the hottest runs at their rate."""
    if not mca.MODELS.get(arch) or not (tool := mca.find()):
        return
    stretches = {stretch for call in calls.values() for stretch, _ in call.hottest}
    work = [(model, stretch) for model in mca.MODELS[arch] for stretch in stretches]

    def cycles_of(job: tuple[str, Sequence[str]]) -> float | None:
        return mca.cycles(tool, arch, *job, calls=-(-_MODELLED_INSTRUCTIONS // len(job[1])))

    with ThreadPoolExecutor(jobs) as pool:
        known = dict(zip(work, counted("MODEL", pool.map(cycles_of, work), len(work)), strict=True))
    for model in mca.MODELS[arch]:
        for name, call in calls.items():
            parts = [(y * n, len(x) * n) for x, n in call.hottest if (y := known[model, x])]
            if parts:
                cycles, instructions = map(sum, zip(*parts, strict=True))
                measure = f"modelled_{model.removeprefix('neoverse-')}"
                yield name, measure, cycles * call.instructions / instructions


def compared(figures: _Figures, lines: Sequence[Sequence[str]]) -> _Figures:
    """Our rows' counters. Each measure takes the best of a team."""
    rows = {name: dict(figures[name]) for verb, name, *_ in lines if verb == "ours"}
    for _, name, team, rival in (line for line in lines if line[0] == "rival"):
        for measure in (x for x in figures[name] if x in figures[rival]):
            ratio = figures[rival][measure] / figures[name][measure]
            key = f"{measure}_vs_{team.replace('-', '_')}"
            rows[name][key] = min(ratio, rows[name].get(key, ratio))
    return rows


def _table(rows: _Figures, measure: str) -> Iterator[str]:
    start = f"{measure}_vs_"
    keys = sorted({key for row in rows.values() for key in row if key.startswith(start)})
    cells = [
        ["", measure.replace("_", " "), *(x.removeprefix(start).replace("_", "-") for x in keys)]
    ]
    for name, row in rows.items():
        if measure in row:
            ratios = (f"{row[key]:.2f}x" if key in row else "" for key in keys)
            cells.append([name, f"{row[measure]:,.0f}", *ratios])
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    for label, *rest in cells:
        yield "  ".join(["", label.ljust(first), *map(str.rjust, rest, widths)]).rstrip()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--arch", required=True, choices=QEMU)
    parser.add_argument("--json", type=Path, required=True)
    parser.add_argument("--objdump", default="objdump")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--no-models", action="store_true")
    options = parser.parse_args()
    arch, pattern = options.arch, os.environ.get("FILTER", "")
    if os.environ.get("WITHOUT"):
        raise HarnessError("WITHOUT masks a real CPU. Under QEMU, choose one with QEMU_CPU.")
    options.json.unlink(missing_ok=True)  # a failed run must not leave old figures looking new
    emulator = qemu(arch, os.environ.get("QEMU_CPU") or _CORES.get(arch, ""))
    print(f"  RUN      {options.program}, emulated by {' '.join(emulator)}", flush=True)
    code = Code(options.objdump, options.program)
    found, printed = traced(emulator, [str(options.program), pattern], code)
    if not (lines := [line.split() for line in printed.splitlines()]):
        raise HarnessError(f"no NAME/OP/BACKEND matches {pattern}")
    for _, name, other in (line for line in lines if line[0] == "differs"):
        raise HarnessError(f"{name} differs from {other}")
    calls = dict(zip((line[1] for line in lines if line[0] == "call"), found, strict=True))
    figures: _Figures = {name: {"instructions": call.instructions} for name, call in calls.items()}
    for name, measure, cycles in () if options.no_models else modelled(calls, arch, options.jobs):
        figures[name][measure] = cycles
    rows = compared(figures, lines)
    print(_LEGEND)
    for measure in dict.fromkeys(measure for name in rows for measure in figures[name]):
        print("", *_table(rows, measure), sep="\n")
    write_run(options.json, arch, rows, is_emulated=True)
    print(f"Figures: {options.json}")
    return 0


if __name__ == "__main__":
    run_main(main)
