"""The benchmarks' JSON, which may come from any machine and is trusted in nothing."""

from __future__ import annotations

import json
import os
import platform
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from .common import HarnessError, write_if_changed

FORMAT = "1"
ARCHES = ("x86_64", "aarch64", "armv7")
LEAST_NOISE = 0.03

_MODES = ("latency", "throughput")
_SUFFIX = re.compile(r"(min_time|iterations|repeats):.*|manual_time|emulated|modelled")
_MEASURE = re.compile(r"cycles|seconds|instructions|modelled_(?!.*_vs_).+")
_CURVE_RIVALS = ("aws-lc", "openssl", "unshared")  # older files have these without `vs_`
_OWN_RIVALS = ("own", "own_c", "limit", "apart", "unshared", "scalar")
_FIGURES = (1e-9, 1e15)


@dataclass(frozen=True)
class Row:
    """One kernel by one measure."""

    field: str
    op: str
    backend: str
    build: str
    mode: str  # latency, throughput, or empty where there is only one
    measure: str  # cycles, seconds, instructions or modelled_CORE
    cost: float
    ratios: Mapping[str, float]  # each rival's cost over this one's
    spread: float
    is_peer: bool

    @property
    def name(self) -> str:
        return "/".join(filter(None, (self.field, self.op, self.backend, self.build, self.mode)))

    @property
    def peers(self) -> dict[str, float]:
        """The ratios to other people's code."""
        return {team: x for team, x in self.ratios.items() if team not in _OWN_RIVALS}


@dataclass(frozen=True)
class Run:
    path: str
    context: Mapping[str, str]
    rows: tuple[Row, ...]

    @property
    def arch(self) -> str:
        program = self.context.get("executable", "")
        return self.context.get("arch") or next((x for x in ARCHES if x in program), "")


@dataclass
class Machine:
    runs: list[Run] = field(default_factory=list)  # the newest first

    def fact(self, key: str) -> str:
        return next((run.context[key] for run in self.runs if run.context.get(key)), "")

    @property
    def is_emulated(self) -> bool:
        return self.fact("emulated") == "true"

    @property
    def title(self) -> str:
        core = "QEMU" if self.is_emulated else self.fact("core") or self.fact("host_name")
        return ", ".join(filter(None, (core or "unknown", self.masking, self.runs[0].arch)))

    @property
    def masking(self) -> str:
        names = self.fact("without").upper().replace("AVX512", "AVX-512").replace(",", " or ")
        return f"no {names}" if names else ""

    def made(self, run: Run) -> bool:
        """A fact that a file does not give matches any."""
        same_kind = self.is_emulated == (run.context.get("emulated") == "true")
        same_kind &= self.fact("without") == run.context.get("without", "")
        pairs = [(self.fact(key), run.context.get(key)) for key in ("host_name", "core")]
        pairs.append((self.runs[0].arch, run.arch))
        return same_kind and all(ours == theirs or not (ours and theirs) for ours, theirs in pairs)


def noise(first: Row, second: Row) -> float:
    """By what fraction two figures may differ and mean nothing. Counts and models are exact."""
    if first.measure not in ("cycles", "seconds"):
        return 1e-6
    return max(LEAST_NOISE, (first.spread + second.spread) / 2)


def machines(runs: Iterable[Run]) -> list[Machine]:
    found: list[Machine] = []
    for run in sorted(runs, key=lambda run: run.context.get("date", ""), reverse=True):
        if not (machine := next((each for each in found if each.made(run)), None)):
            found.append(machine := Machine())
        machine.runs.append(run)
    return sorted(found, key=lambda machine: (machine.is_emulated, machine.title))


def named_files(usual: Iterable[Path]) -> list[Path]:
    """Those that the variable JSON names, or else those in the usual folders."""
    named = [Path(word).expanduser() for word in os.environ.get("JSON", "").split()]
    places = named or [folder for folder in usual if folder.is_dir()]
    listed = (sorted(path.glob("*.json")) if path.is_dir() else [path] for path in places)
    return list(dict.fromkeys(path for paths in listed for path in paths))


def write_run(
    path: Path, arch: str, rows: Mapping[str, Mapping[str, float]], *, is_emulated: bool = False
) -> None:
    """For figures that no benchmark program wrote. The host name ties them to its machine."""
    context = {"format": FORMAT, "arch": arch, "emulated": str(is_emulated).lower()}
    date = datetime.now().astimezone().isoformat(timespec="seconds")
    context |= {"host_name": platform.node(), "date": date}
    entries = [{"name": name, **counters} for name, counters in rows.items()]
    write_if_changed(path, json.dumps({"context": context, "benchmarks": entries}, indent=2) + "\n")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except OSError as error:
        raise HarnessError(f"{printable(str(path))}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise HarnessError(f"{printable(str(path))}: it is not JSON: {error}") from None


def read_run(path: Path) -> Run:
    document, name = read_json(path), printable(str(path))
    try:
        context, entries = _parts(document)
        rows = [row for at, entry in enumerate(entries) for row in _rows(at, entry)]
        if not rows:
            raise ValueError("no benchmark in it has cycles or instructions")
    except ValueError as error:
        hint = "It should be a file that `make bench` or `make bench-curves` wrote."
        raise HarnessError(f"{name}: {error}\n  {hint}") from None
    teams = {team for row in rows for team in row.peers}
    marked = (replace(x, is_peer=x.is_peer or _team(x.field) in teams) for x in rows)
    return Run(name, context, tuple(marked))


def printable(text: str) -> str:
    """Without what could steer a terminal, or is not allowed in XML."""
    return "".join(letter if letter.isprintable() else "\ufffd" for letter in text)


def _parts(document: object) -> tuple[dict[str, str], list[object]]:
    if not isinstance(document, dict) or not isinstance(document.get("benchmarks"), list):
        raise ValueError("it has no list of `benchmarks`")
    if not isinstance(context := document.get("context"), dict):
        raise ValueError("it has no `context`")
    if str(context.get("format", FORMAT)) != FORMAT:
        raise ValueError(f"its format is not {FORMAT}, so it needs a later Limbsmith")
    facts = {key: printable(value) for key, value in context.items() if isinstance(value, str)}
    return facts, document["benchmarks"]


def _rows(at: int, entry: object) -> Iterator[Row]:
    if not isinstance(entry, dict) or not isinstance(entry.get("name"), str):
        raise ValueError(f"benchmarks[{at}] has no `name`")
    if entry.get("error_occurred") or entry.get("run_type") == "aggregate":
        return
    parts = printable(entry["name"]).split("/")
    if len(parts) < 3:
        raise ValueError(f"benchmarks[{at}] is not named FIELD/OP/BACKEND")
    name, op, backend, *rest = parts
    mode = next((part for part in rest if part in _MODES), "")
    build = "/".join(part for part in rest if part != mode and not _SUFFIX.fullmatch(part))

    def number(key: str, least: float = _FIGURES[0]) -> float:
        value = entry.get(key, 0)
        if type(value) not in (int, float) or not least <= value <= _FIGURES[1]:
            raise ValueError(f"benchmarks[{at}].{printable(key)} is not a number above 0")
        return float(value)

    for measure in filter(_MEASURE.fullmatch, entry):
        start = "vs_" if measure == "cycles" else f"{measure}_vs_"
        rivals = [key for key in entry if key.startswith(start)]
        rivals += [key for key in _CURVE_RIVALS if key in entry and measure == "cycles"]
        yield Row(
            *(name, op, backend, build, mode, printable(measure), number(measure)),
            ratios={_team(key.removeprefix(start)): number(key) for key in rivals},
            spread=number("spread", 0),
            is_peer=number("peer", 0) > 0,
        )


def _team(name: str) -> str:
    return printable(name).replace("-", "_")
