"""Runs the study, prints it beside the thesis's figures, and saves it as JSON."""

from __future__ import annotations

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

from ..common import BUILD, HarnessError, run_main, write_if_changed
from .experiments import LEAST_ORDER_BITS, Result, Study
from .traced import Traced

FORMAT = 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", nargs="?", default="xtr170", help="a description with [xtr]")
    parser.add_argument("--json", type=Path, default=BUILD / "xtr-study.json")
    parser.add_argument("--samples", type=int, default=1000, help="for each size of exponent")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.samples < 1:
        raise HarnessError("--samples must be positive")
    code = Traced(options.source, options.json.with_name(options.json.stem + "-code"))
    if code.order.bit_length() < LEAST_ORDER_BITS:
        raise HarnessError(f"the study needs an order of at least {LEAST_ORDER_BITS} bits")
    study = Study(code, options.samples, options.seed)
    result = {
        "format": FORMAT,
        "description": Path(options.source).name,
        "backend": code.backend,
        "order_bits": code.order.bit_length(),
        "samples": options.samples,
        "seed": options.seed,
        "steps": study.steps(),
        "calls": study.calls(),
        "tries": study.tries(),
    }
    write_if_changed(options.json, json.dumps(result, indent=1) + "\n")
    print(f"{'':48}{'ours':>8}{'thesis':>8}")
    for label, ours, theirs in _rows(result):
        print(f"{label:48}{ours:>8}{'' if theirs is None else theirs:>8}")
    print(f"Wrote {options.json}")
    return 0


def _rows(result: Result) -> Iterator[tuple[str, float, float | None]]:
    steps, calls = result["steps"], result["calls"]
    for step, pair in enumerate(zip(*steps["probabilities"].values(), strict=True)):
        yield f"probability of step {step}", pair[0], pair[1]
    yield "impossible sequences seen", len(steps["impossible_sequences_seen"]), 0
    compared = {
        "share of chains that end at 1": steps["coprime_share"],
        **{f"multiplications a bit: {x}": y for x, y in calls["multiplications_per_bit"].items()},
        **{f"tries, as a power of U: {x.replace('_', ' ')}": y for x, y in result["tries"].items()},
    }
    for label, figures in compared.items():
        yield label, figures["ours"], figures["thesis"]
    for op, count in calls["different_lists"].items():
        yield f"lists of calls for {calls['exponents']} exponents: {op}", count, None


run_main(main)
