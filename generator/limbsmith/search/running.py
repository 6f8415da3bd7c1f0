"""Hands out a search's candidates, saves each answer, and shows the progress."""

from __future__ import annotations

import shutil
import sys
import time
from concurrent.futures import Future
from itertools import islice

import click

from .ledger import Ledger
from .problem import Outcome, Problem
from .workers import Workers

_SECONDS_BETWEEN_LINES = 10
_UNITS = (("days", 86400), ("h", 3600), ("min", 60), ("s", 1))


def run(problem: Problem, ledger: Ledger, workers: Workers) -> None:
    ledger.save()  # so that an unwritable place is refused before the work
    display, blocks = _Display(problem, ledger), ledger.blocks()
    running: set[Future[dict[int, Outcome]]] = set()
    try:
        while not ledger.is_complete:
            capacity = workers.capacity()
            # A few more than can run, so that no worker waits for the next.
            room = max(capacity + 1 + capacity // 4 - len(running), 0)
            running |= {workers.submit(problem.examine_all, x) for x in islice(blocks, room)}
            for future in workers.finished(running):
                running.remove(future)
                ledger.record(workers.result(future))
                ledger.save()
            display.show(capacity)
    finally:
        display.clear()


class _Display:
    """One changing line on a terminal, and a few whole lines in a log."""

    def __init__(self, problem: Problem, ledger: Ledger) -> None:
        self._problem, self._ledger = problem, ledger
        self._started = time.monotonic()
        self._next_line = 0.0

    def show(self, capacity: int) -> None:
        elapsed = time.monotonic() - self._started
        if self._ledger.is_complete:
            return
        if sys.stderr.isatty():
            self.clear()
            text = self._text(elapsed, capacity)[: shutil.get_terminal_size().columns - 1]
            click.echo(text, err=True, nl=False)
        elif elapsed >= self._next_line:
            self._next_line = elapsed + _SECONDS_BETWEEN_LINES
            click.echo(self._text(elapsed, capacity), err=True)

    def clear(self) -> None:
        if sys.stderr.isatty():
            click.echo("\r\x1b[K", err=True, nl=False)

    def _text(self, elapsed: float, capacity: int) -> str:
        ledger = self._ledger
        parts = [
            self._problem.label(ledger.position),
            f"{ledger.examined} examined",
            f"{len(ledger.results)} found",
            f"{capacity} worker{'s' * (capacity != 1)}",
        ]
        if done := ledger.examined - ledger.resumed:
            parts.append(f"about {_duration(ledger.expected_left() * elapsed / done)} left")
        return ", ".join(parts)


def _duration(seconds: float) -> str:
    unit, size = next((x for x in _UNITS if seconds >= 2 * x[1]), _UNITS[-1])
    return f"{seconds / size:.0f} {unit}"
