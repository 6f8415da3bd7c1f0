"""One shell for a whole run, here or over ssh: one password at most, and no delay for each race."""

from __future__ import annotations

import os
import shlex
import subprocess
from collections.abc import Mapping
from contextlib import suppress

from ..errors import InputError

_END = "LIMBSMITH_END"
_SETUP = """
folder=$(mktemp -d) && cd "$folder" || exit
trap 'rm -rf "$folder"' EXIT
trap 'exit 129' HUP PIPE TERM
"""


class Shell:
    """Runs commands in a temporary folder. The variable SSH may name ssh and its options."""

    def __init__(self, host: str | None) -> None:
        self.host = host
        command = ["sh"]
        if host:
            ssh = shlex.split(os.environ.get("SSH") or "ssh")
            command = [*ssh, "-T", "-oServerAliveInterval=15", "--", host, "sh"]
        try:
            # It must outlive a Ctrl-C, to confirm the best plan so far.
            self._process = subprocess.Popen(
                ["sh", "-c", 'trap "" INT; exec "$@"', "sh", *command],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                encoding="utf-8",
                errors="replace",
            )
        except OSError:
            raise self._lost() from None
        self._send(_SETUP)
        self.run("true")  # discards whatever a login prints

    def run(self, command: str, files: Mapping[str, str] | None = None) -> tuple[int, str]:
        """Writes the files first. Gives the exit status, and what the command printed."""
        texts = (files or {}).items()
        script = "".join(f"cat > {name} <<'{_END}'\n{text}\n{_END}\n" for name, text in texts)
        self._send(f'{script}({command}) </dev/null 2>&1; printf "\\n{_END} %s\\n" $?\n')
        assert self._process.stdout
        lines: list[str] = []
        for line in self._process.stdout:
            if line.startswith(_END):
                return int(line.split()[1]), "".join(lines).strip()
            lines.append(line)
        raise self._lost()

    def close(self) -> None:
        with suppress(OSError, ValueError):
            try:
                self._process.communicate(timeout=5)
            except subprocess.TimeoutExpired:
                self._process.terminate()

    def _send(self, script: str) -> None:
        assert self._process.stdin
        try:
            self._process.stdin.write(script)
            self._process.stdin.flush()
        except OSError:
            raise self._lost() from None

    def _lost(self) -> InputError:
        if not self.host:
            return InputError("cannot run sh", hint="Name a --cpu, to tune by its model.")
        hint = "Check that ssh logs in there. The same command then resumes."
        return InputError(f"ssh could not reach {self.host}, or lost it", key="--host", hint=hint)
