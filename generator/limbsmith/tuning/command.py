"""What `limbsmith tune` prints, and its exit status."""

from __future__ import annotations

import shlex
import shutil
import sys
from collections.abc import Sequence
from typing import Any

import click

from .. import exits
from ..description.request import Source
from ..errors import UnsupportedError
from ..planning.own_plans import plan_beside
from .api import tune
from .report import Progress

_SECONDS_BETWEEN_LINES = 10


class _Display:
    """One changing line on a terminal, and a few whole lines in a log."""

    def __init__(self) -> None:
        self._shown: set[tuple[str, int]] = set()

    def show(self, progress: Progress) -> None:
        period = progress.backend, int(progress.elapsed // _SECONDS_BETWEEN_LINES)
        if sys.stderr.isatty():
            self.replace_line(progress.text()[: shutil.get_terminal_size().columns - 1])
        elif period not in self._shown:
            self._shown.add(period)
            click.echo(progress.text(), err=True)

    def replace_line(self, text: str) -> None:
        if sys.stderr.isatty():
            click.echo(f"\r\x1b[K{text}", err=True, nl=False)


def run(sources: Sequence[Source], options: dict[str, Any]) -> int:
    status = 0
    for source in sources:
        display = _Display()
        try:
            tuning = tune(source, progress=display.show, **options)
        except UnsupportedError as error:
            if len(sources) == 1:
                raise
            display.replace_line("")
            click.echo(f"limbsmith: note: left out {source}: {error.cause}", err=True)
            continue
        except KeyboardInterrupt:
            click.echo("\nlimbsmith: stopped; the same command resumes", err=True)
            return exits.INTERRUPTED
        finally:
            display.replace_line("")
        click.echo(tuning.text())
        if tuning.is_saved:
            option = f" with --plan {shlex.quote(str(tuning.path))}"
            how = "" if tuning.path == plan_beside(source) else option
            click.echo(f"\nWrote {tuning.path}, which `limbsmith generate` follows{how}.")
        for note in tuning.notes:
            click.echo(f"limbsmith: note: {note}", err=True)
        if tuning.interrupted:
            return exits.INTERRUPTED
        status = status if tuning.ok else exits.CHECK_FAILED
    return status
