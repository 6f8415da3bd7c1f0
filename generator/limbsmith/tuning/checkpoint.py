"""What an unfinished run has found, so that the same command can carry on from there."""

from __future__ import annotations

import json
import os
import time
from contextlib import suppress
from pathlib import Path

from ..description.ops import PRODUCTS
from ..description.tables import Table, blame
from ..errors import InputError
from ..output import directory
from ..planning import saved
from ..planning.entries import Conditions
from ..planning.saved import Subject
from .pool import Entry, Pool

SUFFIX = ".checkpoint.json"

_SECONDS_BETWEEN_WRITES = 2


class Checkpoint:
    def __init__(self, path: Path, subject: Subject) -> None:
        self._path = path
        self._subject = subject
        self._written_at = time.monotonic()
        self.entries: dict[str, list[Entry]] = {}  # by back end
        self.finished: dict[str, Conditions] = {}

    def is_blocked(self) -> bool:
        """Whether something of the user's has its name. The run then does without it."""
        is_own = not self._path.is_symlink() and saved.is_tuners(directory.read(self._path))
        return os.path.lexists(self._path) and not is_own

    def read(self) -> None:
        """Raises `InputError`, and takes nothing, if the file is of no use."""
        if not self._path.exists():
            return
        with blame(source=str(self._path)):
            table = saved.read_json(self._path)
            if saved.read_subject(table) != self._subject:
                raise InputError("it is of another description")
            entries, finished = _tables(table, "entries"), _tables(table, "finished")
            self.entries, self.finished = (
                {name: [*map(_entry, _tables(x).values())] for name, x in entries.items()},
                {name: saved.read_conditions(x) for name, x in finished.items()},
            )

    def note(self, backend: str, pool: Pool, *, now: bool = False) -> None:
        if now or time.monotonic() - self._written_at > _SECONDS_BETWEEN_WRITES:
            if pool.leaders():
                self.entries[backend] = [x for op in PRODUCTS for x in pool.worth_keeping(op)]
            self._write()

    def finish(self, backend: str, conditions: Conditions) -> None:
        self.entries.pop(backend, None)
        self.finished[backend] = conditions
        self._write()

    def remove(self) -> None:
        if not self.is_blocked():
            with suppress(OSError):
                self._path.unlink()

    def _write(self) -> None:
        data = self._subject.data() | {
            "finished": {name: vars(conditions) for name, conditions in self.finished.items()},
            "entries": {
                name: dict(enumerate(map(_entry_data, entries), 1))
                for name, entries in self.entries.items()
            },
        }
        if not self.is_blocked():
            files = {self._path.name: json.dumps(data) + "\n"}
            directory.write(self._path.parent, files, saved.is_tuners)
        self._written_at = time.monotonic()


def _tables(table: Table, *keys: str) -> dict[str, Table]:
    for key in keys:
        table = table.table(key)
    return {name: table.table(name) for name in table.entries}


def _entry(table: Table) -> Entry:
    op, product = table.text("op"), table.table("product")
    if op not in PRODUCTS:
        raise table.wrong_type("op", "mul or sqr")
    recipe = saved.read_recipe(op, table.table("representation"), product)
    explored = bool(table.value("explored"))
    return Entry(recipe, saved.read_cycles(product), explored, table.integer("climbs"))


def _entry_data(entry: Entry) -> dict[str, object]:
    return {
        "op": entry.recipe.op,
        "representation": dict(entry.recipe.representation),
        "product": saved.recipe_data(entry.recipe, entry.cycles),
        "explored": entry.explored,
        "climbs": entry.climbs,
    }
