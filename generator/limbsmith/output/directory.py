"""Writing a set of files so that a failure leaves the earlier ones whole."""

from __future__ import annotations

import json
import os
import signal
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import InputError
from .build_systems import SYSTEMS
from .comments import MADE_BY


def write(directory: Path, files: Mapping[str, str]) -> None:
    """Stage every file beside its place, and rename them only once all are complete."""
    _check_build_files(directory, files)
    created: list[Path] = []
    staged: dict[Path, Path] = {}
    path = directory
    try:
        with _signals_deferred():
            try:
                created = [each for each in (directory, *directory.parents) if not each.exists()]
                directory.mkdir(parents=True, exist_ok=True)
                leftovers = _leftovers(directory, files)
                for name, text in files.items():
                    path = directory / name
                    if path.exists() and not path.is_file():
                        raise OSError(0, "it is not a regular file")
                    staged[path] = directory / f".{name}.{os.getpid()}.tmp"
                    staged[path].write_bytes(text.encode())
                for path, temporary in staged.items():
                    temporary.replace(path)
                for name in leftovers:
                    (directory / name).unlink()
            except BaseException:
                _undo(list(staged.values()), created)
                raise
    except OSError as error:
        hint = "Choose a writable place with free space."
        raise InputError(f"cannot write: {error.strerror}", source=str(path), hint=hint) from None


def stale(directory: Path, files: Mapping[str, str]) -> list[str]:
    """The files that differ from what `write` would leave. A checkout may have changed newlines."""
    changed = [name for name, text in files.items() if _read(directory / name) != text]
    return changed + _leftovers(directory, files)


def _check_build_files(directory: Path, files: Mapping[str, str]) -> None:
    """The user's own project may well have files of these names."""
    for name in (name for names in SYSTEMS.values() for name in names if name in files):
        if (text := _read(directory / name)) and MADE_BY not in text[:20]:
            hint = "Give the output a directory of its own, with --out."
            raise InputError(
                "is not Limbsmith's to replace", source=str(directory / name), hint=hint
            )


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""
    except OSError:
        return ""


def _leftovers(directory: Path, files: Mapping[str, str]) -> list[str]:
    """What an earlier run wrote for the same fields, and the new headers no longer match."""
    earlier: list[str] = []
    for name in files:
        if name.endswith(".json"):
            with suppress(ValueError, KeyError, TypeError):
                earlier += map(str, json.loads(_read(directory / name))["files"])
    return [
        name
        for name in dict.fromkeys(earlier)
        if name not in files and Path(name).name == name and MADE_BY in _read(directory / name)[:20]
    ]


def _undo(temporaries: list[Path], directories: list[Path]) -> None:
    for temporary in temporaries:
        with suppress(OSError):
            temporary.unlink()
    for directory in directories:
        with suppress(OSError):
            directory.rmdir()


@contextmanager
def _signals_deferred() -> Iterator[None]:
    """Ctrl-C between two renames would leave a header beside another run's kernels."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    received: list[int] = []
    handlers = {
        number: signal.signal(number, lambda caught, _: received.append(caught))
        for number in (signal.SIGINT, signal.SIGTERM)
        if signal.getsignal(number) is not None
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for caught in received:
            signal.raise_signal(caught)
