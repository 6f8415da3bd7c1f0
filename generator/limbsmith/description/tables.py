"""Typed access to a TOML table, with errors that name the key."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from ..errors import InputError
from .expressions import parse_number
from .names import quoted, unknown


@contextmanager
def blame(key: str = "", *, source: str = "") -> Iterator[None]:
    """Name the key and the file in an error that does not have them yet."""
    try:
        yield
    except InputError as error:
        error.key = error.key or key
        error.source = error.source or source
        raise


def split_names(text: str) -> list[str]:
    """The items of a list that is written as one string."""
    return re.findall(r"[^,\s]+", text)


class Table:
    def __init__(self, entries: Mapping[str, object], path: str = "") -> None:
        self.entries = entries
        self._path = path

    def __contains__(self, key: str) -> bool:
        return key in self.entries

    def key(self, name: str = "") -> str:
        """The dotted path of an entry, or of the table itself."""
        printable = name if name.isprintable() and len(name) <= 64 else quoted(name)
        return ".".join(part for part in (self._path, printable) if part)

    def allow(self, *known: str) -> None:
        for name in self.entries:
            if name not in known:
                error = unknown("key", str(name), known, self.key())
                if self._path and name in ("name", "modulus", "polynomial", "coefficients", "ops"):
                    error.hint = "Move it up, before the first [table]."
                raise error

    def value(self, key: str) -> object:
        if key not in self.entries:
            raise InputError("is missing", key=self.key(key), hint=f"Add `{key} = ...`.")
        return self.entries[key]

    def wrong_type(self, key: str, wanted: str) -> InputError:
        cause = f"expected {wanted} but found {quoted(self.entries[key])}"
        return InputError(cause, key=self.key(key), hint=f"Give {wanted}.")

    def text(self, key: str) -> str:
        value = self.value(key)
        if not isinstance(value, str):
            raise self.wrong_type(key, "a string in quotes")
        return value.strip()

    def integer(self, key: str) -> int:
        value = self.value(key)
        if isinstance(value, str) and re.fullmatch(r"\s*[0-9]{1,9}\s*", value):
            return int(value)
        if isinstance(value, str):
            with blame(self.key(key)):
                return parse_number(value)
        if type(value) is not int:
            raise self.wrong_type(key, "a whole number")
        return value

    def flag(self, key: str, *, default: bool = False) -> bool:
        value = self.entries.get(key, default)
        if not isinstance(value, bool):
            raise self.wrong_type(key, "true or false")
        return value

    def names(self, key: str) -> list[str]:
        return split_names(self._joined(key, ","))

    def lines(self, key: str) -> str:
        return self._joined(key, "\n")

    def table(self, key: str) -> Table:
        """A sub-table, empty if it is absent."""
        value = self.entries.get(key, {})
        if not isinstance(value, Mapping):
            raise self.wrong_type(key, f"a table that starts with [{self.key(key)}]")
        return Table(value, self.key(key))

    def _joined(self, key: str, separator: str) -> str:
        value = self.value(key)
        if isinstance(value, str):
            return value
        if isinstance(value, list | tuple) and all(isinstance(item, str) for item in value):
            return separator.join(value)
        raise self.wrong_type(key, "a string or a list of strings")
