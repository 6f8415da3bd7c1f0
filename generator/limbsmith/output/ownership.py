"""Telling generated files from the user's own, and from generated ones that were edited since."""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections.abc import Iterator, Mapping
from itertools import count
from pathlib import Path

from . import directory
from .comments import LICENCE, MADE_BY

_UNMARKED = ("go.sum",)  # which can have no comment, and so is never replaced
_BANNER = re.compile(rf"(//|;|#) {MADE_BY}limbsmith.*\n")
_FIELD_IN_BANNER = re.compile(r"(?:(?://|;) .*\n)+(?://|;)\n(?://|;) (\w+):")
_COMMAND_IN_MANIFEST = re.compile(r'"command":\s*"limbsmith.*\n?')
_CHECKSUM = re.compile(r'(?:Checksum |"checksum":\s*")([0-9a-f]{16})\b.*\n?')


def with_checksums(files: Mapping[str, str]) -> dict[str, str]:
    """Each file with a line, after its command, by which an edit can be noticed."""
    return {x: y if Path(x).name in _UNMARKED else _with_checksum(y) for x, y in files.items()}


def write(out: Path, files: Mapping[str, str]) -> list[str]:
    """Replace the fields' earlier files, or else raise `InputError`. Returns notes."""
    with directory.locked(out):
        files_to_write = directory.checked(out, files, _is_ours)
        leftovers = _leftovers(out, files)
        edited = [x for x in (*files_to_write, *leftovers) if _is_edited(directory.read(out / x))]
        kept = {name: _spare_name(out, name) for name in edited}
        directory.commit(out, files_to_write, {**dict.fromkeys(leftovers), **kept})
    return [f"{out / name} was edited, and is kept as {spare}" for name, spare in kept.items()]


def stale(out: Path, files: Mapping[str, str]) -> list[str]:
    """The files that differ from what `write` would leave."""
    changed = [name for name, text in files.items() if directory.read(out / name) != text]
    return changed + _leftovers(out, files)


def fields_in(out: Path) -> set[str]:
    """The names of those that have their header there."""
    headers = out.glob("*.h") if os.path.isdir(out) else ()
    return {x.stem for x in headers if _field(directory.read(x)) == x.stem}


def _with_checksum(text: str) -> str:
    command = _command(text)
    assert command, "every generated file starts with its command"
    head, body = text[: command.end()], text[command.end() :]
    if command.re is _BANNER:
        return f"{head}{command[1]} Checksum {_digest(body)}\n{body}"
    return f'{head} "checksum": "{_digest(body)}",\n{body}'


def _is_edited(text: str) -> bool:
    """A file without a checksum cannot tell, and is taken to be as it was written."""
    checksum = _CHECKSUM.search(text)
    if not checksum:
        return False
    is_in_place = text.count("\n", 0, checksum.start()) == (1 if _BANNER.match(text) else 2)
    return not is_in_place or checksum[1] != _digest(text[checksum.end() :])


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _command(text: str) -> re.Match[str] | None:
    """The line that says how a file was generated, if it was."""
    if text.startswith("{") and LICENCE in text:
        return _COMMAND_IN_MANIFEST.search(text)
    return _BANNER.match(text)


def _field(text: str) -> str | None:
    """The name of the field that a generated file is of. A build system's is of none."""
    if text.startswith("{"):
        found = re.search(r'"header":\s*"(\w+)\.h"', text)
    else:
        found = _FIELD_IN_BANNER.match(text)
    return found[1] if found else None


def _is_ours(present: str, new: str) -> bool:
    """Not another field's file: that is the user's copy of one, or two names collide."""
    return bool(_command(present)) and _field(present) in (None, _field(new))


def _leftovers(out: Path, files: Mapping[str, str]) -> list[str]:
    """What an earlier run wrote for the same fields, and the new headers no longer match."""
    leftovers = []
    for manifest in (name for name in files if name.endswith(".json")):
        for name in _earlier_files(directory.read(out / manifest), files[manifest]):
            is_beside = Path(name).name == name and not os.path.islink(out / name)
            if is_beside and name not in files:
                text = directory.read(out / name)
                leftovers += [name] * (_field(text) is not None and _is_ours(text, files[manifest]))
    return list(dict.fromkeys([*leftovers, *_stale_sources(out, files)]))


def _stale_sources(out: Path, files: Mapping[str, str]) -> Iterator[str]:
    """In the folders of another language, whose tools may build every file that they find."""
    for folder in sorted({name.split("/")[0] for name in files if "/" in name}):
        for path in sorted((out / folder).rglob("*")):
            name = path.relative_to(out).as_posix()
            is_source = path.suffix in (".rs", ".go", ".s") and not path.is_symlink()
            if is_source and name not in files and _BANNER.match(directory.read(path)):
                yield name


def _earlier_files(earlier_manifest: str, new_manifest: str) -> list[str]:
    """No manifest lists the self-test, which is only in the way once the field is another."""
    try:
        earlier, new = json.loads(earlier_manifest), json.loads(new_manifest)
        is_another = any(earlier.get(key) != new.get(key) for key in ("kind", "modulus", "bits"))
        return [*map(str, earlier["files"]), *[f"{new['name']}_selftest.c"] * is_another]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return []


def _spare_name(out: Path, name: str) -> str:
    """One that is free, or already holds the same bytes."""
    for number in count(1):
        spare = out / f"{name}.orig{number if number > 1 else ''}"
        is_copy = not spare.is_symlink() and directory.read(spare) == directory.read(out / name)
        if is_copy or not os.path.lexists(spare):
            break
    return spare.relative_to(out).as_posix()
