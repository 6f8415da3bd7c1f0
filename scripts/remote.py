"""Runs a static program on another machine, over one ssh connection: one password at most."""

from __future__ import annotations

import os
import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from .common import HarnessError

REPORT = "report.json"
_SSH_FAILED = 255
_CANNOT_EXECUTE = 126
_ILLEGAL_INSTRUCTION = 128 + 4

# The program arrives on standard input and the report leaves on standard output, so what the
# program prints must take standard error.
_SCRIPT = """
folder=$(mktemp -d) || exit
trap 'rm -rf "$folder"' EXIT
trap 'exit 129' HUP INT PIPE TERM
cd "$folder" && cat > program && chmod +x program || exit
{command} >&2
status=$?
test ! -f {report} || cat {report}
exit $status
"""


def run_remotely(
    host: str, program: Path, arguments: Sequence[str], environment: Mapping[str, str]
) -> tuple[int, bytes]:
    """The exit status, and what the program wrote to REPORT. SSH may name ssh and its options."""
    settings = [f"{name}={shlex.quote(value)}" for name, value in environment.items()]
    command = " ".join([*settings, shlex.join(["./program", *arguments])])
    script = _SCRIPT.format(command=command, report=REPORT)
    ssh = shlex.split(os.environ.get("SSH") or "ssh")
    print(f"  RUN      {program} on {host}", flush=True)
    with program.open("rb") as image:
        result = subprocess.run(
            [*ssh, "--", host, f"sh -c {shlex.quote(script)}"],
            stdin=image,
            stdout=subprocess.PIPE,
            stderr=sys.stdout,
            check=False,
        )
    if result.returncode == _SSH_FAILED:
        raise HarnessError(f"ssh could not reach {host}. Check that `ssh {host}` logs in.")
    if result.returncode in (_CANNOT_EXECUTE, _ILLEGAL_INSTRUCTION):
        raise HarnessError(
            f"{host} cannot run {program}. Check ARCH against `uname -m` there. "
            "A Pi 1 or Zero is ARMv6, and must build for itself."
        )
    return result.returncode, result.stdout
