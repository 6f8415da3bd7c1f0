"""What `make integration` needs of a host library."""

from __future__ import annotations

import os
import re
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..common import BUILD, HarnessError, write_if_changed
from ..runner import install

FOLDER = BUILD / "hosts"
# A broken kernel may well send its host into an endless loop.
_TEST_SECONDS = 300


@dataclass(frozen=True)
class Tools:
    arch: str
    compiler: str
    triplet: str  # empty, unless this is a cross build
    jobs: int


@dataclass(frozen=True)
class Edit:
    """A regular expression's matches in one of the host's files, and what replaces them."""

    file: str
    pattern: str
    replacement: str


@dataclass(frozen=True)
class Run:
    """One of the host's programs, by its path in the build."""

    command: Sequence[str]
    folder: str = "."
    environment: Mapping[str, str] = field(default_factory=dict)
    emulated_core: str = ""  # as QEMU names it, if the program must see that very core
    note: str = ""  # tells its figure from that of the same command elsewhere
    is_repeatable: bool = (
        False  # it prints keys and secrets from fixed seeds, which must not change
    )


@dataclass(frozen=True)
class Swap:
    profile: str
    assembly: str  # the file in the host's build that receives ours
    edits: Sequence[Edit]  # they take the host's own definitions out
    tests: Sequence[Run]
    speed: Sequence[Run]
    spare: str = ""  # another such file, for a broken copy beside the sound one
    crate: str = ""  # the folder that receives our crate, if the host takes that


class Host(ABC):
    name: str
    needs: tuple[str, ...]
    c_source: str | None = None  # receives the generated C, for a profile with dispatch
    pairs = 5  # of runs of each program that measures
    unfit = ""  # why an architecture may have no swaps
    reaches_both_twins = True  # a function and its `_alt`, whatever the core

    def __init__(self, tools: Tools) -> None:
        self.tools = tools
        self.root = FOLDER / f"{self.name}-{tools.arch}"

    @abstractmethod
    def swaps(self) -> list[Swap]:
        """The profiles that fit this architecture."""

    @abstractmethod
    def fetch(self) -> None:
        """Puts the source into `root`."""

    @abstractmethod
    def configure(self) -> None: ...

    @abstractmethod
    def build(self, *, for_speed: bool) -> None:
        """Brings the test programs, or those that measure speed, up to date."""

    @abstractmethod
    def rates(self, run: Run, output: str) -> Iterator[tuple[str, float]]:
        """What a speed program measured, and how many of it run in a second."""

    def prepare(self) -> None:
        install(*self.needs)
        stamp = self.root / ".configured"
        if not stamp.is_file():
            print(f"  FETCH    {self.name}", flush=True)
            self.fetch()
            print(f"  CONFIG   {self.name}", flush=True)
            self.configure()
            stamp.touch()

    def original(self, file: str) -> str:
        """A file as the host shipped it. One that it did not ship is empty."""
        path, kept = self.root / file, self.root / ".originals" / file
        if not kept.is_file():
            write_if_changed(kept, path.read_bytes() if path.is_file() else "")
        return kept.read_text(encoding="utf-8")

    def put(self, file: str, text: str) -> None:
        self.original(file)
        write_if_changed(self.root / file, text)

    def edited(self, edit: Edit) -> str:
        text, count = re.subn(edit.pattern, edit.replacement, self.original(edit.file), flags=re.M)
        if not count:
            raise HarnessError(f"this version of {self.name} has changed {edit.file}")
        return text

    def make(self, *arguments: str) -> None:
        self.call("make", f"-j{self.tools.jobs}", *arguments)

    def call(self, *command: str) -> None:
        """A step of the build. The settings of Limbsmith's own make stay out of it."""
        unwanted = ("MAKEFLAGS", "MFLAGS", "MAKELEVEL", "CFLAGS", "CXXFLAGS", "HOST", "ARCH")
        environment = {key: value for key, value in os.environ.items() if key not in unwanted}
        result = _captured(command, self.root, environment | {"CC": self.tools.compiler})
        if result.returncode != 0:
            raise HarnessError(f"`{' '.join(command)}` failed:\n{result.stdout[-3000:]}")

    def execute(self, run: Run, launcher: Sequence[str]) -> subprocess.CompletedProcess[str]:
        program, *arguments = run.command
        command = [*launcher, str((self.root / program).resolve()), *arguments]
        environment = {**os.environ, **run.environment}
        try:
            return _captured(command, self.root / run.folder, environment, _TEST_SECONDS)
        except subprocess.TimeoutExpired:
            return subprocess.CompletedProcess(command, 1, "it did not end")


def fetch_package(package: str, destination: Path) -> None:
    """The upstream source of the distribution's package. Unlike the crates, it has the tests."""
    script = Path(__file__).parents[1] / "fetch_library.sh"
    command = ["sh", str(script), "source", str(destination), package]
    if subprocess.run(command, check=False).returncode != 0:
        raise HarnessError(f"could not fetch the source of {package}")


def _captured(
    command: Sequence[str], folder: Path, environment: Mapping[str, str], limit: int | None = None
) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command,
        cwd=folder,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        timeout=limit,
        check=False,
    )
