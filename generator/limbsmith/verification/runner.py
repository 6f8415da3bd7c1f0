"""Finds the kernels to verify, and spreads them over the processor's cores."""

from __future__ import annotations

import gc
import os
import signal
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import chain
from pathlib import Path

from ..errors import InputError
from .check import image
from .check.builds import Build, builds
from .check.configurations.formats import ELF
from .check.contracts import TARGETS, Contract
from .check.findings import Finding
from .check.procedures.frames import Summary, summary_of
from .check.procedures.prover import Prover
from .inventory import Part, Source, take_inventory
from .manifests import read_hints, read_manifest
from .procedures import verdict_on
from .report import Progress, Report, Verdict
from .verdicts import Verifier

_LEAST_BATCH = 8  # kernels for one process at a time
_Proved = dict[tuple[Build, str], Summary]  # the kernels, by build and symbol


@dataclass(frozen=True)
class _Proof:
    """Of one kernel, in twins and copies of a file."""

    files: tuple[Source, ...]
    contract: Contract
    manifest: Path
    timeout: float | None
    assembled: bool = False

    def run(self, proved: _Proved) -> list[Verdict]:
        hints, loaded = (
            read_hints(self.manifest, self.contract.target),
            _load(self.files, self.assembled),
        )
        verifier = Verifier(self.contract, hints, self.timeout)
        verdicts = [verifier.verdict(each.path, loaded[each]) for each in self.files]
        summary = cache(summary_of)
        # One run tells of all the others only if the stack's alignment cannot steer the kernel.
        regular = ((x, y) for x, y in verifier.proved.items() if y.realignment.is_regular)
        proved |= {(x, self.contract.symbol): summary(y, verifier.effect) for x, y in regular}
        return verdicts


@dataclass(frozen=True)
class _Procedures:
    """Of those in the same files, which rest on the proofs of the kernels."""

    files: tuple[Source, ...]
    part: Part
    manifest: Path
    timeout: float | None
    assembled: bool = False

    def run(self, proved: _Proved) -> list[Verdict]:
        part, loaded = self.part, _load(self.files, self.assembled)
        certificates = read_hints(self.manifest, self.files[0].target).certificates
        prover = Prover(part.procedures, part.contracts, certificates, lambda *key: proved.get(key))
        return [
            verdict_on(function, prover, each.path, loaded[each], self.timeout)
            for function in part.public
            for each in self.files
        ]


@dataclass(frozen=True)
class _Survey:
    """Of one of those files, for functions that no contract covers."""

    files: tuple[Source, ...]
    source: Source
    covered: frozenset[str]
    assembled: bool = False

    def run(self, proved: _Proved) -> list[Verdict]:
        path, found = self.source.path, {}
        for build in _load(self.files, self.assembled)[self.source]:
            target = build.image.target if build.image else self.source.target
            wanted = {build.prefix + symbol for symbol in self.covered}
            # Where there are contracts, their verdicts tell of a doubt.
            causes = {"": ("readable", build.doubt.cause)} if build.doubt and not wanted else {}
            for name in sorted(build.image.functions - wanted if build.image else ()):
                causes[name.removeprefix(build.prefix)] = (
                    "covered",
                    "no contract covers this function",
                )
            for symbol in (symbol for symbol in causes if symbol not in found):
                verdict = Verdict.unproved(symbol, path, target, *causes[symbol])
                found[symbol] = replace(verdict, configurations=(build.name,) * bool(build.name))
        return list(found.values())


_Job = _Proof | _Procedures | _Survey
_Mapping = Callable[[Sequence[Sequence[_Job]]], Iterable[Iterable[list[Verdict]]]]


def verify_directories(
    directories: Sequence[Path],
    targets: Sequence[str],
    jobs: int | None,
    timeout: float | None,
    progress: Progress | None,
) -> Report:
    _load.cache_clear()
    read_hints.cache_clear()
    inventory = take_inventory(directories, targets)
    work = [job for each in inventory.proofs for job in _proofs(*each, timeout)]
    company = {source: files for files, _, _ in inventory.proofs for source in files}
    for source, covered in inventory.covered.items():
        work.append(_Survey(company.get(source, (source,)), source, frozenset(covered)))
    verdicts = (*_run(work, jobs, progress), *inventory.verdicts)
    if not verdicts:
        hint = "Give a directory that `limbsmith generate --out` wrote."
        raise InputError(
            "no manifest with any kernel is there", source=str(directories[0]), hint=hint
        )
    return Report(verdicts, tuple(inventory.notes))


def _proofs(
    files: tuple[Source, ...],
    part: Part,
    manifest: Path,
    timeout: float | None,
    *,
    assembled: bool = False,
) -> list[_Job]:
    work: list[_Job] = [_Proof(files, each, manifest, timeout, assembled) for each in part.kernels]
    return work + [_Procedures(files, part, manifest, timeout, assembled)] * bool(part.public)


def verify_file(
    path: Path, manifest: Path, jobs: int | None, timeout: float | None, progress: Progress | None
) -> Report:
    """Every function that the object defines, whatever it was written in."""
    read = read_manifest(manifest)
    contracts = read.contracts
    try:
        target = image.target_of(path)
    except OSError as error:
        raise InputError(error.strerror or str(error), source=str(path)) from None
    if target is None:
        cause = f"not an ELF object for {', '.join(TARGETS)}"
        raise InputError(cause, source=str(path), hint="Give a file that `cc -c` wrote.")
    _load.cache_clear()
    read_hints.cache_clear()
    source = Source(path, target, False)
    (build,) = _load((source,), True)[source]
    able = [each for each in contracts if each.target in (target, "c")]
    defined = {x.symbol for x in able if not build.image or x.symbol in build.image.functions}
    if not defined:
        cause = f"it defines none of the {target} or C kernels of {manifest}"
        raise InputError(cause, source=str(path), hint="Compare the symbols with those of `nm`.")
    # An object stands for a whole file, so it owes the other kernels of that file too.
    files = {each.file for each in able if each.symbol in defined and each.file}
    owed = [each for each in able if each.symbol in defined or each.file in files]
    parts = [Part.of(read, file, target) for file in sorted(files)]
    looping = {each.symbol for part in parts for each in part.public}
    kernels = tuple(x.on(target) if x.target == "c" else x for x in owed if x.symbol not in looping)
    work = _proofs((source,), Part(kernels, (), (), ()), manifest, timeout, assembled=True)
    work += [_Procedures((source,), x, manifest, timeout, True) for x in parts if x.public]
    covered = {each.symbol for each in owed}.union(*(part.covered for part in parts))
    work.append(_Survey((source,), source, frozenset(covered), True))
    others = len(contracts) - len(owed)
    notes = (f"--object left out {others} of the manifest's kernels, as those of other files",)
    return Report(tuple(_run(work, jobs, progress)), notes if others else ())


def _run(work: Sequence[_Job], jobs: int | None, progress: Progress | None) -> list[Verdict]:
    proofs, counts = sum(isinstance(job, _Proof) for job in work), [*map(_functions, work)]
    jobs = max(1, min(jobs or os.cpu_count() or 1, -(-proofs // _LEAST_BATCH)))
    batches = _batches(work, 1 if jobs == 1 else max(_LEAST_BATCH, len(work) // (4 * jobs)))
    found, done = dict[int, list[Verdict]](), 0
    with _mapping(jobs) as mapping:
        results = mapping([[work[at] for at in batch] for batch in batches])
        for at, verdicts in zip(chain(*batches), chain.from_iterable(results), strict=True):
            found[at], done = verdicts, done + counts[at]
            if progress and counts[at]:
                progress(done, sum(counts))
    return [verdict for at in range(len(work)) for verdict in found[at]]


def _functions(job: _Job) -> int:
    return len(job.part.public) if isinstance(job, _Procedures) else isinstance(job, _Proof)


def _batches(work: Sequence[_Job], size: int) -> list[list[int]]:
    """A file's kernels stay together, so that it is seldom assembled twice, and never if it has
    procedures."""
    by_file: dict[tuple[Source, ...], list[int]] = {}
    for at, job in enumerate(work):
        by_file.setdefault(job.files, []).append(at)
    batches = []
    for each in by_file.values():
        step = len(each) if any(isinstance(work[at], _Procedures) for at in each) else size
        batches += [each[at : at + step] for at in range(0, len(each), step)]
    return batches


@contextmanager
def _mapping(jobs: int) -> Iterator[_Mapping]:
    if jobs <= 1:
        yield lambda batches: map(_check_each, batches)
        return
    pool = ProcessPoolExecutor(jobs, initializer=_die_quietly)
    try:
        yield lambda batches: pool.map(_check_all, batches)
    finally:
        pool.shutdown(cancel_futures=True)


def _die_quietly() -> None:
    """Ctrl-C reaches the workers too, and only the first process should answer it."""
    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.SIG_DFL)


def _check_all(batch: Sequence[_Job]) -> list[list[Verdict]]:
    return [*_check_each(batch)]


def _check_each(batch: Sequence[_Job]) -> Iterator[list[Verdict]]:
    proved = _Proved()
    return (_check(job, proved) for job in batch)


def _check(job: _Job, proved: _Proved) -> list[Verdict]:
    # A proof makes millions of objects, and looking for cycles among them is slow.
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        return job.run(proved)
    finally:
        if was_enabled:
            gc.enable()


@lru_cache(maxsize=1)
def _load(files: tuple[Source, ...], assembled: bool) -> dict[Source, list[Build]]:
    return {each: [_object(each)] if assembled else _builds(each) for each in files}


def _object(source: Source) -> Build:
    try:
        loaded = image.load(source.path, source.target)
        return Build(loaded, ELF, ELF, has_armv7=image.asks_for_armv7(source.path))
    except Finding as finding:
        return Build(None, doubt=finding)


def _builds(source: Source) -> list[Build]:
    """A file of no known target is taken for the first one that it suits."""
    tried = []
    for target in [source.target] if source.target else TARGETS:
        tried.append(
            builds(source.path, target, every_format=source.is_listed, outside=source.outside)
        )
        if not any(build.doubt for build in tried[-1]):
            return tried[-1]
    return next((each for each in tried if any(build.image for build in each)), tried[0])
