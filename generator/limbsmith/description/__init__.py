"""The first stage: from a TOML file, a bundled name or options to a checked `Description`."""

from .decomposition import parse_decomposition
from .files import load, read_table
from .model import Description
from .schema import from_mapping

__all__ = ["Description", "from_mapping", "load", "parse_decomposition", "read_table"]
