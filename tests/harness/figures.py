"""Benchmark JSON, made up."""

import json
from pathlib import Path


def write_run(path: Path, rows: dict[str, dict[str, object]], **context: object) -> Path:
    context = {"core": "Core A", "arch": "x86_64", "host_name": "a", "date": "2020"} | context
    entries = [{"name": name, **counters} for name, counters in rows.items()]
    path.write_text(json.dumps({"context": context, "benchmarks": entries}))
    return path
