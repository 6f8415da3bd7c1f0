"""Times a host's whole operations as it was shipped, against the same with our kernels."""

from __future__ import annotations

import os
import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from statistics import median

from ..common import HarnessError
from .host import Host, Run, Swap

_BEFORE, _AFTER = "before", "after"


@dataclass(frozen=True)
class Result:
    label: str
    before: float  # operations a second
    after: float
    ratio: float


class Race:
    def __init__(self, host: Host, swap: Swap) -> None:
        self._host, self._runs = host, swap.speed

    def keep(self, *, is_shipped: bool) -> None:
        """Builds the programs that measure, and saves them from the next build."""
        self._host.build(for_speed=True)
        for run in self._runs:
            kept = _kept(run, _BEFORE if is_shipped else _AFTER)
            shutil.copy(self._host.root / run.command[0], self._host.root / kept.command[0])

    def results(self) -> Iterator[Result]:
        """The two builds take turns, and the ratio is the median over the adjacent pairs."""
        for run in self._runs:
            pairs = defaultdict(list)
            with _on_one_core():
                for turn in range(self._host.pairs):
                    order = (_AFTER, _BEFORE) if turn % 2 else (_BEFORE, _AFTER)
                    rates = {side: self._rates(run, side) for side in order}
                    for label, rate in rates[_BEFORE].items():
                        pairs[label].append((rate, rates[_AFTER][label]))
            for label, each in pairs.items():
                before, after = (median(side) for side in zip(*each, strict=True))
                yield Result(label, before, after, median(y / x for x, y in each))

    def _rates(self, run: Run, side: str) -> dict[str, float]:
        result = self._host.execute(_kept(run, side), [])
        rates = dict(self._host.rates(run, result.stdout)) if result.returncode == 0 else {}
        if not rates:
            raise HarnessError(f"{' '.join(run.command)} gave no figure:\n{result.stdout}")
        return rates


def _kept(run: Run, side: str) -> Run:
    return replace(run, command=[f".{side}-{os.path.basename(run.command[0])}", *run.command[1:]])


@contextmanager
def _on_one_core() -> Iterator[None]:
    """Cores differ in kind and in load, so both sides of a pair get the same one."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(allowed)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)
