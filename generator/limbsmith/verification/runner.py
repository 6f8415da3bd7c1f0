"""Finds the kernels to verify, and spreads them over the processor's cores."""

from __future__ import annotations

import gc
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from ..errors import InputError
from . import image
from .contracts import TARGETS, Contract, is_manifest, read_manifest
from .findings import Finding
from .image import Image
from .kernel import Checker
from .report import Progress, Report, Verdict

_LEAST_BATCH = 8  # kernels for one process at a time


@dataclass(frozen=True)
class _Job:
    contract: Contract
    files: tuple[Path, ...]  # twins
    timeout: float | None
    assembled: bool = False


_Mapping = Callable[[Sequence[Sequence[_Job]]], Iterable[list[list[Verdict]]]]


def verify_directories(
    directories: Sequence[Path],
    targets: Sequence[str],
    jobs: int | None,
    timeout: float | None,
    progress: Progress | None,
) -> Report:
    _load.cache_clear()
    work, written_in_c = [], []
    for manifest in (path for directory in directories for path in _manifests(directory)):
        for contract in read_manifest(manifest):
            if not contract.is_assembly:
                written_in_c.append(_tested_only(contract))
            elif contract.target in (targets or TARGETS):
                work.append(_Job(contract, _files(manifest, contract, directories), timeout))
    if not work and not written_in_c:
        hint = "Give a directory that `limbsmith generate --out` wrote."
        raise InputError(
            "no manifest with any kernel is there", source=str(directories[0]), hint=hint
        )
    return Report((*_run(work, jobs, progress), *written_in_c))


def verify_file(
    path: Path, manifest: Path, jobs: int | None, timeout: float | None, progress: Progress | None
) -> Report:
    """Every kernel of the manifest that the object defines, whatever it was written in."""
    contracts = read_manifest(manifest)
    try:
        target = image.target_of(path)
    except OSError as error:
        raise InputError(error.strerror or str(error), source=str(path)) from None
    if target is None:
        cause = f"not an ELF object for {', '.join(TARGETS)}"
        raise InputError(cause, source=str(path), hint="Give a file that `cc -c` wrote.")
    _load.cache_clear()
    (loaded,) = _load((path,), target, True)
    work = [
        _Job(contract.on(target) if contract.target == "c" else contract, (path,), timeout, True)
        for contract in contracts
        if contract.target in (target, "c")
        if isinstance(loaded, Finding) or contract.symbol in loaded.symbols
    ]
    if not work:
        cause = f"it defines none of the {target} or C kernels of {manifest}"
        raise InputError(cause, source=str(path), hint="Compare the symbols with those of `nm`.")
    return Report(tuple(_run(work, jobs, progress)))


def _manifests(directory: Path) -> list[Path]:
    hint = "Give a directory that `limbsmith generate --out` wrote."
    if not directory.is_dir():
        raise InputError("no such directory", source=str(directory), hint=hint)
    return [path for path in sorted(directory.glob("*.json")) if is_manifest(path)]


def _tested_only(contract: Contract) -> Verdict:
    head = contract.symbol, contract.file, contract.target
    return Verdict(*head, "tested only", contract.constant_time)


def _files(manifest: Path, contract: Contract, directories: Sequence[Path]) -> tuple[Path, ...]:
    """Beside the manifest, or else in one of the other directories."""

    def find(name: str) -> Path:
        places = [directory / name for directory in (manifest.parent, *directories)]
        return next((place for place in places if place.exists()), places[0])

    source, twin = find(contract.file), find(f"{Path(contract.file).stem}.asm")
    return (source, twin) if twin.exists() and twin != source else (source,)


def _run(work: Sequence[_Job], jobs: int | None, progress: Progress | None) -> list[Verdict]:
    jobs = min(jobs or os.cpu_count() or 1, -(-len(work) // _LEAST_BATCH))
    batches = _batches(work, 1 if jobs == 1 else max(_LEAST_BATCH, len(work) // (4 * jobs)))
    found: dict[int, list[Verdict]] = {}
    with _mapping(jobs) as mapping:
        results = mapping([[work[at] for at in batch] for batch in batches])
        for batch, verdicts in zip(batches, results, strict=True):
            found.update(zip(batch, verdicts, strict=True))
            if progress:
                progress(len(found), len(work))
    return [verdict for at in range(len(work)) for verdict in found[at]]


def _batches(work: Sequence[_Job], size: int) -> list[list[int]]:
    """A file's kernels stay together, so that it is seldom assembled twice."""
    by_file: dict[tuple[Path, ...], list[int]] = {}
    for at, job in enumerate(work):
        by_file.setdefault(job.files, []).append(at)
    return [each[at : at + size] for each in by_file.values() for at in range(0, len(each), size)]


@contextmanager
def _mapping(jobs: int) -> Iterator[_Mapping]:
    if jobs <= 1:
        yield lambda batches: map(_check_all, batches)
        return
    pool = ProcessPoolExecutor(jobs)
    try:
        yield lambda batches: pool.map(_check_all, batches)
    finally:
        pool.shutdown(cancel_futures=True)


def _check_all(batch: Sequence[_Job]) -> list[list[Verdict]]:
    return list(map(_check, batch))


def _check(job: _Job) -> list[Verdict]:
    # A proof makes millions of objects, and looking for cycles among them is slow.
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        checker, images = (
            Checker(job.contract, job.timeout),
            _load(job.files, job.contract.target, job.assembled),
        )
        return [
            checker.check(path.name, each) for path, each in zip(job.files, images, strict=True)
        ]
    finally:
        if was_enabled:
            gc.enable()


@lru_cache(maxsize=1)
def _load(twins: tuple[Path, ...], target: str, assembled: bool) -> list[Image | Finding]:
    loaded: list[Image | Finding] = []
    for path in twins:
        twin = loaded[0] if loaded and isinstance(loaded[0], Image) else None
        try:
            loaded.append(image.load(path, target, assembled=assembled, twin=twin))
        except Finding as finding:
            loaded.append(finding)
    return loaded
