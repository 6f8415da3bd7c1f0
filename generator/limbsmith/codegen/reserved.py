"""Registers that a caller's runtime keeps for itself, besides those of the C convention."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_RESERVED = ContextVar("reserved", default=frozenset[str]())


@contextmanager
def reserving(registers: Iterable[str]) -> Iterator[None]:
    """Whatever is compiled meanwhile leaves them alone."""
    token = _RESERVED.set(frozenset(registers))
    try:
        yield
    finally:
        _RESERVED.reset(token)


def reserved() -> frozenset[str]:
    return _RESERVED.get()


def usable(registers: Iterable[str]) -> tuple[str, ...]:
    kept = reserved()
    return tuple(name for name in registers if name not in kept)
