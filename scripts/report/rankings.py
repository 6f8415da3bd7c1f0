"""A paper's race, run again: the ranking on each back end, and whether the claim holds there."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product

from ..runs import Row, noise
from .papers import Race
from .views import View, fastest, is_batch


@dataclass(frozen=True)
class Ranking:
    view: View
    backend: str
    rows: Mapping[str, Row]  # by method
    is_one_run: bool
    verdict: str  # holds, fails or tie; empty without a claim
    reason: str

    @property
    def places(self) -> dict[str, int]:
        return places({method: row.cost for method, row in self.rows.items()})


def places(costs: Mapping[str, float]) -> dict[str, int]:
    return {key: 1 + sum(x < cost for x in costs.values()) for key, cost in costs.items()}


def rankings(race: Race, views: Sequence[View]) -> Iterator[Ranking]:
    """Only like is compared with like: one machine, one measure and one back end."""
    needed = {*race.faster, *race.slower}
    for view in views:
        for backend in sorted({row.backend for row in view.rows if not is_batch(row)}):
            for rows in (*view.runs, view.rows):
                found = _entrants(race, [row for row in rows if row.backend == backend])
                if needed <= found.keys():
                    yield Ranking(view, backend, found, rows is not view.rows, *_judge(race, found))
                    break


def _entrants(race: Race, rows: Sequence[Row]) -> dict[str, Row]:
    found = {}
    for entrant in race.entrants:
        matching = [row for row in rows if f"{row.field}/{row.op}" == entrant.row]
        if matching := [x for x in matching if not entrant.rival or entrant.rival in x.ratios]:
            row = fastest(matching)
            found[entrant.method] = replace(row, cost=row.cost * row.ratios.get(entrant.rival, 1))
    return found


def _judge(race: Race, rows: Mapping[str, Row]) -> tuple[str, str]:
    if not race.faster:
        return "", ""
    pairs = list(product(race.faster, race.slower))
    gains = {(a, b): rows[b].cost / rows[a].cost for a, b in pairs}
    margins = {(a, b): 1 + noise(rows[a], rows[b]) for a, b in pairs}
    if lost := [pair for pair in pairs if gains[pair] < 1 / margins[pair]]:
        claimed, winner = worst = min(lost, key=gains.__getitem__)
        return "fails", f"{winner} beats {claimed} by {1 / gains[worst]:.2f}\u00d7"
    if tied := [pair for pair in pairs if gains[pair] <= margins[pair]]:
        return "tie", "{} and {} are within the noise".format(*tied[0])
    return "holds", f"by {min(gains.values()):.2f}\u00d7{' or more' * (len(pairs) > 1)}"
