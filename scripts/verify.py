"""Runs `limbsmith verify` on the checked-in kernels, or on those of DESC."""

from __future__ import annotations

import argparse
import os
import subprocess

from . import catalogue
from .catalogue import ASM, C_FALLBACK
from .common import run_main


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", help="default: all")
    parser.add_argument("--generator", required=True)
    parser.add_argument("--jobs", type=int, default=1)
    args = parser.parse_args()
    if sources := catalogue.sources_in(os.environ.get("DESC", "")):
        folders = [field.folder for field in catalogue.generate(sources, args.generator, args.jobs)]
    else:
        catalogue.checked_in_fields()  # explains if there are none
        folders = [C_FALLBACK, *sorted(ASM.iterdir())]
    options = ["--jobs", str(args.jobs), *(["--target", args.target] if args.target else [])]
    return subprocess.run([args.generator, "verify", *options, *folders], check=False).returncode


if __name__ == "__main__":
    run_main(main)
