"""Matches the files of some directories with the manifests there, so that none is passed over."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import InputError
from .check.configurations import is_assembly, is_nasm
from .check.contracts import TARGETS, Contract, Manifest, is_manifest
from .check.steps import Dispatcher, Procedure
from .manifests import CERTIFICATES, read_manifest
from .report import Verdict

_HINT = "Give a directory that `limbsmith generate --out` wrote."


@dataclass(frozen=True)
class Source:
    """An assembly file."""

    path: Path
    target: str  # empty if nothing says which
    is_listed: bool  # `generate` wrote it, so it is meant for every format
    outside: frozenset[str] = frozenset()  # the symbols of others that it may refer to


@dataclass(frozen=True)
class Part:
    """What a manifest says of one assembly file."""

    kernels: tuple[Contract, ...]
    contracts: tuple[Contract, ...]  # those of procedures too
    procedures: tuple[Procedure, ...]
    dispatchers: tuple[Dispatcher, ...]

    @staticmethod
    def of(manifest: Manifest, file: str, target: str) -> Part:
        where = file, target
        contracts = tuple(x for x in manifest.contracts if (x.file, x.target) == where)
        procedures = tuple(x for x in manifest.procedures if (x.file, x.target) == where)
        dispatchers = tuple(x for x in manifest.dispatchers if (x.file, x.target) == where)
        looping = {procedure.symbol for procedure in procedures if procedure.op}
        kernels = tuple(each for each in contracts if each.symbol not in looping)
        return Part(kernels, contracts, procedures, dispatchers)

    @property
    def public(self) -> list[Procedure | Dispatcher]:
        return [*(each for each in self.procedures if each.op), *self.dispatchers]

    @property
    def outside(self) -> frozenset[str]:
        return frozenset(name for each in self.public for name in each.outside)

    @property
    def covered(self) -> set[str]:
        """A question that the C may replace is proved with the procedures that ask it."""
        asked = (x for each in self.procedures if each.op and each.timing for x in each.outside)
        return {*(each.symbol for each in (*self.kernels, *self.public)), *asked}


@dataclass
class Inventory:
    proofs: list[tuple[tuple[Source, ...], Part, Path]] = field(default_factory=list)
    covered: dict[Source, set[str]] = field(default_factory=dict)  # for every assembly file
    verdicts: list[Verdict] = field(default_factory=list)  # on all that needs no assembler
    notes: list[str] = field(default_factory=list)


def take_inventory(directories: Sequence[Path], targets: Sequence[str]) -> Inventory:
    """`targets` are the only ones wanted, if there are any."""
    contents = _contents(directories)
    manifests = _manifests(contents)
    if not manifests:
        raise InputError("no manifest is there", source=str(directories[0]), hint=_HINT)
    names = {name for manifest in manifests.values() for name in _names(manifest)}
    below = [each for directory in contents for each in _kernel_directories(directory, names)]
    more = {x: paths for x, paths in _contents([*contents, *below]).items() if x not in contents}
    contents, manifests = contents | more, manifests | _manifests(more)
    _check_targets(manifests, targets)
    stock = _Stock(list(contents), manifests, targets)
    for path, manifest in manifests.items():
        stock.add_manifest(path, manifest)
    for directory, paths in contents.items():
        for path in filter(is_assembly, paths):
            stock.add_assembly(path)
        if not any(path in manifests or path in stock.seen for path in paths):
            cause = "no manifest is there, and no file that one lists"
            raise InputError(cause, source=str(directory), hint=_HINT)
    stock.inventory.notes += [
        f"--target left out {count} for {target}" for target, count in stock.left_out().items()
    ]
    return stock.inventory


def _contents(directories: Sequence[Path]) -> dict[Path, list[Path]]:
    """A directory that is given twice counts once."""
    contents: dict[Path, list[Path]] = {}
    for directory in directories:
        try:
            if not directory.is_dir():
                raise InputError("no such directory", source=str(directory), hint=_HINT)
            if not any(map(directory.samefile, contents)):
                contents[directory] = sorted(x for x in directory.iterdir() if not x.is_dir())
        except OSError as error:
            raise InputError(f"cannot read: {error.strerror}", source=str(directory)) from None
    return contents


def _manifests(contents: dict[Path, list[Path]]) -> dict[Path, Manifest]:
    every = (path for paths in contents.values() for path in paths)
    return {x: read_manifest(x) for x in every if x.suffix == ".json" and is_manifest(x)}


def _kernel_directories(top: Path, listed: set[str]) -> Iterator[Path]:
    """Those within `top` that hold a copy of listed assembly, or another output of `generate`."""
    for directory, inner, names in os.walk(top):
        inner[:] = sorted(name for name in inner if not name.startswith("."))
        for path in filter(is_assembly, (Path(directory, name) for name in names)):
            stem = path.stem.removesuffix(f"_{_target_in_name(path)}")
            manifest = path.with_name(f"{stem}.json")
            is_output = stem != path.stem and manifest.name in names and is_manifest(manifest)
            if is_output or path.name in listed:
                yield path.parent
                break


def _check_targets(manifests: dict[Path, Manifest], targets: Sequence[str]) -> None:
    present = {each.target for manifest in manifests.values() for each in manifest.contracts}
    for target in (target for target in targets if target not in present):
        hint = f"The manifests have kernels for: {', '.join(sorted(present)) or 'nothing'}."
        raise InputError(f"no kernel is for {target}", key="--target", hint=hint)


def _twin(name: str) -> str:
    return f"{name.rpartition('.')[0]}.asm"


def _names(manifest: Manifest) -> set[str]:
    files = {contract.file for contract in manifest.contracts}
    return {*manifest.files, *files, *map(_twin, files)}


def _target_in_name(path: Path) -> str:
    if is_nasm(path):
        return "x86_64"
    return next((x for x in TARGETS if is_assembly(path) and path.stem.endswith(f"_{x}")), "")


class _Stock:
    def __init__(
        self, directories: list[Path], manifests: dict[Path, Manifest], targets: Sequence[str]
    ) -> None:
        self.inventory = Inventory()
        self.seen: set[Path] = set()
        self._directories = directories
        self._targets = targets
        self._left_out: dict[Path, str] = {}
        self._listed = {name for manifest in manifests.values() for name in manifest.files}
        # A file answers to a manifest beside it, and only failing that to those elsewhere.
        self._claimed = {x.parent / name for x, y in manifests.items() for name in _names(y)}

    def add_manifest(self, path: Path, manifest: Manifest) -> None:
        by_file: dict[tuple[str, str, bool], list[Contract]] = {}
        for each in manifest.contracts:
            by_file.setdefault((each.file, each.target, each.is_assembly), []).append(each)
        functions: list[Procedure | Dispatcher] = [*manifest.procedures, *manifest.dispatchers]
        for function in functions:
            by_file.setdefault((function.file, function.target, True), [])
        done = {path.with_suffix(CERTIFICATES).name}  # the proofs that need it will say so
        for (name, target, is_code), contracts in by_file.items():
            twins = [_twin(name)] if is_code and target == "x86_64" else []
            done.update([name, *twins])
            paths = self._copies(path.parent, name, required=True)
            for twin in twins:
                paths += self._copies(path.parent, twin, required=twin in manifest.files)
            if not is_code:
                self.inventory.verdicts += [_in_c(x, each) for x in paths for each in contracts]
            elif self._is_wanted(paths, target):
                part = Part.of(manifest, name, target)
                sources = (Source(x, target, name in self._listed, part.outside) for x in paths)
                self._add_proofs(part, path, tuple(dict.fromkeys(sources)))
        for name in (name for name in manifest.files if name not in done):
            for copy in self._copies(path.parent, name, required=True):
                if not copy.is_file() and self._is_wanted([copy], _target_in_name(copy)):
                    cause = f"the file is missing, though {path} lists it"
                    verdict = Verdict.unproved("", copy, "", "readable", cause)
                    self.inventory.verdicts.append(verdict)

    def add_assembly(self, path: Path) -> None:
        """Whatever a file without contracts defines will be reported."""
        self.seen.add(path)
        is_new = path not in self._left_out and all(x.path != path for x in self.inventory.covered)
        if is_new and self._is_wanted([path], target := _target_in_name(path)):
            self.inventory.covered[Source(path, target, path.name in self._listed)] = set()

    def left_out(self) -> dict[str, str]:
        counts = Counter(self._left_out.values())
        return {target: f"{count} file{'s' * (count > 1)}" for target, count in counts.items()}

    def _add_proofs(self, part: Part, manifest: Path, sources: tuple[Source, ...]) -> None:
        self.inventory.proofs.append((sources, part, manifest))
        for source in sources:
            self.inventory.covered.setdefault(source, set()).update(part.covered)

    def _copies(self, home: Path, name: str, *, required: bool) -> list[Path]:
        """A required file that is nowhere is given as if it were beside its manifest."""
        elsewhere = [x / name for x in self._directories if x / name not in self._claimed]
        paths = [path for path in (home / name, *elsewhere) if os.path.lexists(path)]
        self.seen.update(paths)
        return paths or [home / name] * required

    def _is_wanted(self, paths: list[Path], target: str) -> bool:
        if not self._targets or not target or target in self._targets:
            return True
        self._left_out.update(dict.fromkeys(paths, target))
        return False


def _in_c(path: Path, contract: Contract) -> Verdict:
    symbol, target = contract.symbol, contract.target
    if contract.file and not path.is_file():
        return Verdict.unproved(symbol, path, target, "readable", "the file is missing")
    return Verdict(symbol, path.name, target, "tested only", contract.constant_time, path=str(path))
