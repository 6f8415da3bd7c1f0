"""The lines with which `generate` ends: what it wrote, and what it left out."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence

from ..planning.selection import LeftOut


def written(out: str, files: Mapping[str, str], names: Sequence[str]) -> list[str]:
    """A line for the directory, and one for each field's back ends."""
    lines = [f"wrote {len(files)} files to {out}"]
    for name in dict.fromkeys(names):
        manifest = json.loads(files[f"{name}.json"])
        targets: dict[str, list[str]] = {}
        for backend in manifest["backends"]:
            targets.setdefault(backend["target"], []).append(backend["name"])
        listed = "; ".join(f"{target}: {', '.join(each)}" for target, each in targets.items())
        count = len(manifest["kernels"]) + len(manifest.get("tower", {}).get("functions", ()))
        lines.append(f"{name}: {count} functions ({listed})")
    return lines


def notes(by_field: Mapping[str, Sequence[str]]) -> list[str]:
    """Back ends that share a cause share a line, and so do fields that share that line."""
    fields: dict[str, list[str]] = {}
    for name, own in by_field.items():
        causes: dict[str, list[str]] = {}
        for note in own:
            if isinstance(note, LeftOut):
                causes.setdefault(note.cause, []).append(note.backend)
        lines = [f"left out {', '.join(backends)}: {cause}" for cause, backends in causes.items()]
        for line in (*lines, *(note for note in own if not isinstance(note, LeftOut))):
            fields.setdefault(line, []).append(name)
    return [f"{', '.join(names)}: {line}" for line, names in fields.items()]
