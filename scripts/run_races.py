"""Runs the benchmark of curves, rings or towers, here or on HOST, and leaves its JSON."""

from __future__ import annotations

import argparse
import os
import subprocess
from pathlib import Path

from .common import run_main
from .remote import REPORT, run_remotely


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--json", type=Path, required=True)
    parser.add_argument("--brief", action="store_true", help="shows the fastest back ends")
    options = parser.parse_args()
    program, report = options.program, options.json
    flags = [f"--benchmark_filter={os.environ.get('FILTER') or '.'}", *["--brief"] * options.brief]
    if without := os.environ.get("WITHOUT"):
        flags.append(f"--without={','.join(without.split())}")

    report.parent.mkdir(parents=True, exist_ok=True)
    report.unlink(missing_ok=True)  # a failed run must not leave old figures looking new
    if remote := os.environ.get("HOST"):
        status, files = run_remotely(remote, program, [*flags, f"--benchmark_out={REPORT}"], {})
        if files.get(REPORT, "").strip():
            report.write_text(files[REPORT], encoding="utf-8")
    else:
        command = [str(program), *flags, f"--benchmark_out={report}"]
        status = subprocess.run(command, check=False).returncode
    if status == 0 and report.is_file():
        print(f"Figures: {report}")
    return status


if __name__ == "__main__":
    run_main(main)
