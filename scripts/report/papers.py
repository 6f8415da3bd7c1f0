"""The papers' tables, from papers/*.toml. As a program, it lists what `make bench-papers` races."""

from __future__ import annotations

import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..common import BUILD, run_main, write_if_changed

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

_FOLDER = Path(__file__).parent / "papers"


@dataclass(frozen=True)
class Count:
    method: str
    paper: str
    explain: dict[str, Any]  # the arguments of `limbsmith.explain`
    op: str = "mul"


@dataclass(frozen=True)
class Counts:
    """`unit` is `words` for M, A and Ad, `single` where an Ad is 2A, `M`, or `blocks`."""

    source: str
    title: str
    rows: list[Count]
    unit: str = "words"
    note: str = ""


@dataclass(frozen=True)
class Entrant:
    method: str
    row: str  # FIELD/OP in the benchmark
    then: float | None = None
    rival: str = ""  # the entrant is that rival of the row, and not the row itself
    description: str = ""  # TOML, for a field that the catalogue lacks


@dataclass(frozen=True)
class Race:
    """The claim is that each of `faster` beats each of `than`, which defaults to the rest."""

    source: str
    title: str
    machine: str
    unit: str
    entrants: list[Entrant]
    claim: str = ""
    faster: list[str] = field(default_factory=list)
    than: list[str] = field(default_factory=list)
    note: str = ""
    target: str = "bench-papers"  # the make target that gives its rows

    @property
    def then(self) -> dict[str, float]:
        return {entrant.method: entrant.then for entrant in self.entrants if entrant.then}

    @property
    def slower(self) -> list[str]:
        return self.than or [x.method for x in self.entrants if x.method not in self.faster]


@dataclass(frozen=True)
class Paper:
    key: str
    authors: str
    citation: str
    counts: list[Counts]
    races: list[Race]
    diagrams: list[str]
    has_xtr_study: bool


def papers() -> list[Paper]:
    return [_paper(path) for path in sorted(_FOLDER.glob("*.toml"))]


def _paper(path: Path) -> Paper:
    data = tomllib.loads(path.read_text(encoding="utf-8"))
    counts = [Counts(**x | {"rows": [Count(**y) for y in x["rows"]]}) for x in data["counts"]]
    races = [Race(**x | {"entrants": [Entrant(**y) for y in x["entrants"]]}) for x in data["races"]]
    extras = data.get("diagrams", []), data.get("has_xtr_study", False)
    return Paper(path.stem, data["authors"], data["citation"], counts, races, *extras)


def main() -> int:
    races = [race for paper in papers() for race in paper.races if race.target == "bench-papers"]
    sources: dict[str, str] = {}
    for entrant in (entrant for race in races for entrant in race.entrants):
        name = entrant.row.split("/")[0]
        sources.setdefault(name, name)
        if entrant.description:
            write_if_changed(path := BUILD / "papers" / f"{name}.toml", entrant.description)
            sources[name] = str(path)
    print(*sources.values())
    return 0


if __name__ == "__main__":
    run_main(main)
