"""Finding and reading a description file."""

from __future__ import annotations

import os
from pathlib import Path

from .. import resources
from ..errors import InputError
from . import limits
from .decoding import decode_toml
from .model import Description
from .names import unknown
from .schema import from_mapping
from .tables import blame


def load(source: str | Path) -> Description:
    """The description in a file, or the bundled one of that name."""
    return from_mapping(read_table(source), str(source))


def read_table(source: str | Path) -> dict[str, object]:
    """A description's unchecked tables. One with no `name` is named after its file."""
    path = locate(source)
    with blame(source=str(source)):
        try:
            with path.open("rb") as file:
                data = file.read(limits.FILE_BYTES + 1)
        except (OSError, ValueError) as error:
            cause = f"cannot be read: {getattr(error, 'strerror', None) or error}"
            hint = "Give a TOML file, or a name that `limbsmith list` shows."
            raise InputError(cause, hint=hint) from None
        return {"name": path.stem.replace("-", "_")} | decode_toml(data)


def locate(source: str | Path) -> Path:
    """A bare name means the bundled file, so that it is the same in every directory."""
    if isinstance(source, Path) or os.path.basename(source) != source or "." in source:
        return Path(source)
    catalogue = {
        x: y for each in resources.FOLDERS.values() for x, y in resources.bundled(each).items()
    }
    for name, path in catalogue.items():
        if name.replace("-", "_") == source.lower().replace("-", "_"):
            return path
    if os.path.isfile(source):
        return Path(source)
    raise unknown("bundled description", source, catalogue)
