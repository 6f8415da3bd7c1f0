"""The errors that a user's input can cause."""

from __future__ import annotations


class InputError(Exception):
    """Bad input: names the file, the key, the cause and a way out. Public."""

    def __init__(self, cause: str, *, key: str = "", hint: str = "", source: str = "") -> None:
        super().__init__(cause)
        self.cause = cause
        self.key = key
        self.hint = hint
        self.source = source

    def __str__(self) -> str:
        message = ": ".join(part for part in (self.source, self.key, self.cause) if part)
        return f"{message}\n  {self.hint}" if self.hint else message


class UnsupportedError(InputError):
    """One back end cannot honour a description that another might."""


class NotNeededError(UnsupportedError):
    """Another back end of the target does the same, so this one goes without a note."""


class LayoutOverflowError(UnsupportedError):
    """A value would not fit the words that hold it."""
