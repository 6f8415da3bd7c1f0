"""Where the templates and the bundled descriptions are."""

from __future__ import annotations

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries the data inside the package; a checkout keeps it at the top.
_ROOT = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parents[1]

TEMPLATES = _ROOT / "templates"
DESCRIPTIONS = _ROOT / "descriptions"
# The folder of each kind of description that can be asked for by name.
FOLDERS = {
    "field": "fields",
    "curve": "curves",
    "ring": "rings",
    "tower": "towers",
    "xtr": "xtr",
    "host": "hosts",
}


def bundled(folder: str) -> dict[str, Path]:
    """The TOML files in one folder of `descriptions/`, by name and in order of name."""
    paths = {path.stem: path for path in (DESCRIPTIONS / folder).glob("*.toml")}
    return dict(sorted(paths.items()))


def summary(path: Path) -> str:
    """A bundled file's first comment line."""
    lines = path.read_text(encoding="utf-8").splitlines()
    return next((line.lstrip("# ").rstrip() for line in lines if line.startswith("#")), "")
