"""`make compare`: which kernels became slower between two runs, beyond the noise."""

from __future__ import annotations

import argparse
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .common import HarnessError, run_main
from .runs import Machine, Row, Run, noise, read_run


@dataclass(frozen=True)
class Change:
    old: Row
    new: Row

    @property
    def growth(self) -> float:
        return self.new.cost / self.old.cost

    @property
    def verdict(self) -> str:
        """A busy machine slows the rivals too. So the interleaved ratios must agree."""
        old, new, margin = self.old, self.new, 1 + noise(self.old, self.new)
        if 1 / margin <= self.growth <= margin:
            return "same"
        # The limit moves with a kernel's own multiplies, so it is no fixed yardstick.
        teams = old.peers.keys() & new.peers.keys() or {"own_c"} & {*old.ratios} & {*new.ratios}
        losses = [old.ratios[team] / new.ratios[team] for team in teams if old.measure == "cycles"]
        if self.growth > 1:
            return "slower" if all(loss > margin for loss in losses) else "disturbed"
        return "faster" if all(loss < 1 / margin for loss in losses) else "disturbed"


def changes(old: Run, new: Run) -> tuple[list[Change], list[Row]]:
    """Also gives the old rows that the new run lacks. Peers' rows are left out."""
    if not Machine([old]).made(Run(new.path, {**new.context, "host_name": ""}, ())):
        titles = " and ".join(Machine([run]).title for run in (old, new))
        raise HarnessError(f"the runs are from different machines: {titles}")
    rows = {(row.name, row.measure): row for row in new.rows}
    pairs = [(row, rows.get((row.name, row.measure))) for row in old.rows if not row.is_peer]
    found = [Change(before, after) for before, after in pairs if after]
    if not found:
        raise HarnessError(f"{old.path} and {new.path} have no kernel in common")
    return found, [before for before, after in pairs if not after]


def _show(title: str, found: Sequence[Change]) -> None:
    width = max(len(change.old.name) for change in found)
    print(f"{title:{width + 2}}{'old':>11}{'new':>11}{'change':>9}{'noise':>7}")
    for change in sorted(found, key=lambda change: -change.growth):
        old, new = change.old, change.new
        figures = f"{old.cost:11.1f}{new.cost:11.1f}{change.growth - 1:+9.1%}{noise(old, new):7.0%}"
        print(f"  {old.name:{width}}{figures}  {old.measure}")
    print()


def main() -> int:
    argparse.ArgumentParser(description=f"{__doc__} OLD and NEW name their JSON.").parse_args()
    paths = [os.environ.get(name) for name in ("OLD", "NEW")]
    if not all(paths):
        raise HarnessError("name two benchmarks' figures: make compare OLD=a.json NEW=b.json")
    found, missing = changes(*(read_run(Path(str(path)).expanduser()) for path in paths))
    sorts: dict[str, list[Change]] = {"faster": [], "slower": [], "same": [], "disturbed": []}
    for change in found:
        sorts[change.verdict].append(change)
    for verdict in ("faster", "slower"):
        if sorts[verdict]:
            _show(verdict.capitalize(), sorts[verdict])
    print(
        f"{len(sorts['slower'])} slower, {len(sorts['faster'])} faster, "
        f"{len(sorts['same'])} within the noise, {len(sorts['disturbed'])} moved with their rivals."
    )
    if missing:
        print(f"The new run lacks {len(missing)} rows, such as {missing[0].name}.")
    return 1 if sorts["slower"] else 0


if __name__ == "__main__":
    run_main(main)
