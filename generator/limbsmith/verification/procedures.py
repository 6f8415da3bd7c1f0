"""Comes to a verdict on each public procedure and each dispatcher of a file."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from time import process_time

from .check.builds import Build
from .check.configurations.formats import ELF
from .check.findings import Fault, Finding, Unproved
from .check.kernel import absent
from .check.procedures.prover import Prover
from .check.steps import Dispatcher, Procedure
from .deadline import within
from .report import Verdict
from .verdicts import faulted


def verdict_on(
    function: Procedure | Dispatcher,
    prover: Prover,
    path: Path,
    builds: Sequence[Build],
    timeout: float | None,
) -> Verdict:
    start, findings = process_time(), list[tuple[Finding, str]]()
    if isinstance(function, Dispatcher):
        # In some configurations the C defines it.
        builds = [
            x
            for x in builds
            if x.doubt
            or (x.image and x.prefix + function.symbol in {*x.image.symbols, *x.image.functions})
        ]
    try:
        with within(timeout):
            for build in builds:
                try:
                    if isinstance(function, Dispatcher):
                        prover.prove_dispatcher(build, function)
                    else:
                        prover.prove(build, function)
                except Finding as finding:
                    findings.append((finding, build.name))
                except (RecursionError, MemoryError):
                    findings.append((Unproved("steps", "the proof is too large"), build.name))
    except Unproved as late:
        findings.append((late, ""))
    if all(build.format != ELF for build in builds):
        findings.append((absent(), ELF))
    verdict = Verdict(
        function.symbol,
        path.name,
        function.target,
        "proved",
        isinstance(function, Dispatcher) or function.constant_time,
        seconds=round(process_time() - start, 4),
        path=str(path),
        configurations=tuple(build.name for build in builds),
    )
    findings.sort(key=lambda pair: not isinstance(pair[0], Fault))
    return faulted(verdict, *findings[0]) if findings else verdict
