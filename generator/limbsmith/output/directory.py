"""Writing a set of files whole, one run at a time, and over nothing of the user's."""

from __future__ import annotations

import os
import secrets
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock

from ..errors import InputError

# Given a file's present text and its new one, says whether Limbsmith may replace it.
Ownership = Callable[[str, str], bool]


def write(directory: Path, files: Mapping[str, str], is_ours: Ownership = lambda *_: False) -> None:
    """Write every file, or else raise `InputError` and change none.

    By default no file that differs is replaced.
    """
    with locked(directory):
        commit(directory, checked(directory, files, is_ours), {})


@contextmanager
def locked(directory: Path) -> Iterator[None]:
    """Makes the directory, and keeps other processes and threads out of it meanwhile."""
    created: list[Path] = []
    try:
        with _explained(directory):
            created = [each for each in (directory, *directory.parents) if not each.exists()]
            directory.mkdir(parents=True, exist_ok=True)
            with _lock(directory):
                yield
    except BaseException:
        for each in created:
            with suppress(OSError):
                each.rmdir()
        raise


def checked(directory: Path, files: Mapping[str, str], is_ours: Ownership) -> dict[str, str]:
    """The files to write. A link stays as it is if it leads to the right text."""
    for name, text in files.items():
        with _explained(directory / name):
            _check_folders(directory, name)
            check_replaceable(directory / name, text, is_ours)
    return {name: text for name, text in files.items() if not (directory / name).is_symlink()}


def _check_folders(directory: Path, name: str) -> None:
    """A link would lead the files out of the directory."""
    for folder in (directory / each for each in Path(name).parents[:-1]):
        if folder.is_symlink() or (folder.exists() and not folder.is_dir()):
            hint = "Move it away, or give the output another directory."
            raise InputError("is in the place of a folder", source=str(folder), hint=hint)


def check_replaceable(path: Path, text: str, is_ours: Ownership) -> None:
    if not os.path.lexists(path) or (text and read(path) == text):
        return
    if path.is_symlink():
        what = "a symbolic link"
    elif not path.is_file():
        what = "not a regular file"
    elif not is_ours(read(path), text):
        what = "there already, with other contents"
    else:
        return
    hint = "Move it away, or give the output another name or directory."
    raise InputError(f"is {what}, and is not Limbsmith's to replace", source=str(path), hint=hint)


def commit(directory: Path, files: Mapping[str, str], old: Mapping[str, str | None]) -> None:
    """Stage every file beside its place, and rename them only once all are complete.

    Each file in `old` is moved to another name, or else removed. The caller holds the lock.
    """
    staged = {x: directory / f".{Path(x).name[:80]}.{secrets.token_hex(8)}.tmp" for x in files}
    with _signals_deferred():
        try:
            for name, temporary in staged.items():
                with _explained(directory / name):
                    temporary.write_bytes(files[name].encode())
            for folder in {(directory / name).parent for name in files}:
                with _explained(folder):
                    folder.mkdir(parents=True, exist_ok=True)
            for name, kept in old.items():
                with _explained(directory / name):
                    if kept:
                        (directory / name).replace(directory / kept)
                    else:
                        (directory / name).unlink()
            for name, temporary in staged.items():
                with _explained(directory / name):
                    temporary.replace(directory / name)
        finally:
            for temporary in staged.values():
                with suppress(OSError):
                    temporary.unlink()


def read(path: Path) -> str:
    """A file's text, or nothing. A checkout may have changed its newlines."""
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""
    except OSError:
        return ""


@contextmanager
def _lock(directory: Path) -> Iterator[None]:
    """It leaves no file behind, and the system releases it however the process ends."""
    if sys.platform == "win32":  # which cannot open a directory, but removes the lock's file
        with filelock.FileLock(directory / ".limbsmith.lock"):
            yield
        return
    descriptor = os.open(directory, os.O_RDONLY)
    try:
        filelock.lock_descriptor(descriptor)
        try:
            yield
        finally:
            filelock.unlock_descriptor(descriptor)  # a forked child may share the descriptor
    finally:
        os.close(descriptor)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        hint = "Choose a writable place with free space."
        raise InputError(f"cannot write: {error.strerror}", source=str(path), hint=hint) from None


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
