"""One machine's figures by one measure, and the selections of them that the page shows."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import limbsmith

from ..crossovers import CROSSOVER_FIELD, rule_in, rules
from ..runs import Machine, Row

CATALOGUE = limbsmith.catalogue()

_BATCHES = {backend.name for backend in CATALOGUE.backends if backend.lanes > 1}
_TEAMS = {"aws_lc": "AWS-LC", "gmp": "GMP", "openssl": "OpenSSL", "own_c": "own C"}


@dataclass(frozen=True)
class View:
    machine: Machine
    measure: str

    @property
    def basis(self) -> str:
        if self.measure.startswith("modelled"):
            return "modelled"
        return "emulated" if self.machine.is_emulated else "measured"

    @property
    def title(self) -> str:
        if self.basis == "modelled":
            model = self.measure.removeprefix("modelled_")
            return f"llvm-mca's {model}, {self.machine.runs[0].arch}"
        return self.machine.title

    @property
    def unit(self) -> str:
        return "modelled cycles" if self.basis == "modelled" else self.measure

    @cached_property
    def runs(self) -> list[list[Row]]:
        """The generated kernels' rows, the newest run first."""
        runs = (run.rows for run in self.machine.runs)
        return [[x for x in rows if x.measure == self.measure and not x.is_peer] for rows in runs]

    @cached_property
    def rows(self) -> list[Row]:
        """Each kernel's newest row. One that was raced against a peer outlives one that was not."""
        rows = sorted((row for rows in self.runs for row in rows), key=lambda row: not row.peers)
        newest = {row.name: row for row in reversed(rows)}
        return sorted(newest.values(), key=lambda row: (_natural(row.field), row.op, row.cost))

    @cached_property
    def main_rows(self) -> list[Row]:
        """Without variants, such as p521_hybrid of p521, unless there is nothing else."""
        fields = {row.field for row in self.rows}
        variants = _variants(fields) | _variants(CATALOGUE.descriptions)
        variants |= set(filter(CROSSOVER_FIELD.fullmatch, fields))
        # The curve secp256k1_curve is no variant of its field.
        variants -= {row.field for row in self.rows if row.op == "scalarmult"}
        return [row for row in self.rows if row.field not in variants] or self.rows


def views(machines: Sequence[Machine]) -> list[View]:
    found = [
        View(machine, measure)
        for machine in machines
        for measure in sorted({row.measure for run in machine.runs for row in run.rows})
    ]
    return sorted(found, key=lambda view: view.basis != "measured")


def team_name(team: str) -> str:
    return _TEAMS.get(team, team.replace("_", "-"))


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 1000 or value == int(value) else f"{value:.1f}"


def is_batch(row: Row) -> bool:
    """A curve uses the lanes for the products of one point."""
    return row.backend in _BATCHES and not row.op.startswith(("scalarmult", "verify"))


def fastest(rows: Iterable[Row]) -> Row:
    """A batch is for throughput. One element is judged by its latency, if it has one."""
    return min(rows, key=lambda row: ((row.mode == "throughput") != is_batch(row), row.cost))


def best_against_peers(view: View) -> list[Row]:
    """For each field and op, the fastest kernel for one element and the fastest batch."""
    groups: dict[tuple[str, str, bool], list[Row]] = {}
    for row in view.main_rows:
        if row.peers:
            groups.setdefault((row.field, row.op, is_batch(row)), []).append(row)
    best = map(fastest, groups.values())
    return sorted(best, key=lambda x: ("scalar" in x.op, _natural(x.field), x.op, is_batch(x)))


def against_limit(view: View) -> list[Row]:
    """Only throughput can reach the limit."""
    rows = (row for row in view.main_rows if "limit" in row.ratios)
    return [row for row in rows if (row.op, row.mode) == ("mul", "throughput")]


@dataclass(frozen=True)
class Crossover:
    op: str
    backend: str
    costs: dict[int, dict[str, float]]  # by bits, then rule

    @property
    def rules(self) -> list[str]:
        return [rule for rule in rules(self.op) if any(rule in x for x in self.costs.values())]


def crossovers(view: View) -> Iterator[Crossover]:
    tables: dict[tuple[str, str], dict[int, dict[str, float]]] = {}
    for row in view.rows:
        if found := rule_in(row.field, row.op):
            bits, rule = found
            tables.setdefault((row.backend, row.op), {}).setdefault(bits, {})[rule] = row.cost
    return (Crossover(op, backend, table) for (backend, op), table in sorted(tables.items()))


def _variants(names: Collection[str]) -> set[str]:
    starts = tuple(f"{name}_" for name in names)
    return {name for name in names if name.startswith(starts)}


def _natural(name: str) -> list[str]:
    return [part.zfill(12) if part.isdigit() else part for part in re.split(r"(\d+)", name)]
