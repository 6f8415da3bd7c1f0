"""Calls the functions of curves.gp in a PARI process. Only integers go in and come out."""

from __future__ import annotations

import re
import shutil
import subprocess
import sys
import threading
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from ..errors import InputError

_HERE = Path(__file__).parent
_STACK, _MOST_STACK = 1 << 25, 2_000_000_000
_COMMANDS = {
    # -f skips the user's gprc, whose prompts and colours would get into the answers.
    "gp": ["gp", "-q", "-f", "-D", f"parisize={_STACK}", "-D", f"parisizemax={_MOST_STACK}"],
    "cypari": [sys.executable, str(_HERE / "cypari_shell.py"), str(_STACK), str(_MOST_STACK)],
}
_SETTINGS = "default(debugmem, 0); default(nbthreads, 1);"
_INSTALL = {
    "gp": "`sudo apt-get install pari-gp pari-seadata`",
    "cypari": "`pip install 'limbsmith[pari]'`",
}

_sessions: dict[tuple[int, str], _Session] = {}  # by thread and engine
_starting = threading.Lock()


def call(engine: str | None, function: str, *arguments: int, seconds: float = 0) -> list[int]:
    """Raises `TimeoutError` after `seconds`, unless that is 0."""
    name = engine_here(engine)
    key = threading.get_ident(), name
    with _starting:
        if key not in _sessions or not _sessions[key].is_alive:
            _sessions[key] = _Session(name)
    return _sessions[key].call(function, arguments, seconds)


def engine_here(wanted: str | None) -> str:
    names = [wanted] if wanted else [*_INSTALL]
    for name in names:
        if shutil.which("gp") if name == "gp" else find_spec("cypari"):
            return name
    missing = f"{wanted} is not installed" if wanted else "neither gp nor cypari is installed"
    ways = ", or for a slower one ".join(_INSTALL[name] for name in names)
    raise InputError(f"counting points needs PARI, and {missing}", hint=f"Run {ways}.")


def describe(engine: str | None) -> dict[str, object]:
    major, minor, patch, has_seadata = call(engine, "abilities")
    version = f"{major}.{minor}.{patch}"
    return {"name": engine_here(engine), "version": version, "seadata": bool(has_seadata)}


def close_all() -> None:
    """For a process that is about to exit. No session can start after it."""
    _starting.acquire()
    for session in _sessions.values():
        session.kill()


class _Session:
    def __init__(self, engine: str) -> None:
        self._engine = engine
        try:
            self._process = subprocess.Popen(
                _COMMANDS[engine],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                text=True,
                errors="replace",
            )
        except OSError as error:
            raise self._failure(error.strerror or "it cannot be started") from None
        self._send(_SETTINGS, *_definitions())

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def call(self, function: str, arguments: tuple[int, ...], seconds: float) -> list[int]:
        if not seconds:
            return self._ask(function, arguments)
        self._ask("abilities", ())  # so that starting up is not timed
        is_late = threading.Event()

        def give_up() -> None:
            is_late.set()
            self.kill()

        timer = threading.Timer(min(seconds, threading.TIMEOUT_MAX), give_up)
        timer.start()
        try:
            return self._ask(function, arguments)
        except InputError:
            if is_late.is_set():
                raise TimeoutError from None
            raise
        finally:
            timer.cancel()
            timer.join()

    def _ask(self, function: str, arguments: tuple[int, ...]) -> list[int]:
        numbers = ", ".join(f"{number:d}" for number in arguments)
        self._send(f"print(iferr({function}({numbers}), problem, errname(problem)));")
        assert self._process.stdout
        answer = self._process.stdout.readline()
        if not re.fullmatch(r"\[-?\d+(, -?\d+)*\]\n", answer):
            self.kill()
            raise self._failure(f"it answered {answer.strip()[:60]!r}" if answer else "it stopped")
        return [int(number) for number in re.findall(r"-?\d+", answer)]

    def _send(self, *lines: str) -> None:
        assert self._process.stdin
        with suppress(OSError):  # the missing answer reports it
            self._process.stdin.write("".join(line + "\n" for line in lines))
            self._process.stdin.flush()

    def _failure(self, cause: str) -> InputError:
        hint = "The same command resumes. If it fails again, try the other --engine."
        return InputError(f"{self._engine} failed: {cause}", hint=hint)


def _definitions() -> list[str]:
    """Each on one line, which is the only form that both engines read."""
    text = re.sub(r"\\\\.*", "", (_HERE / "curves.gp").read_text(encoding="utf-8"))
    return [f"({' '.join(body.split())});" for body in re.findall(r"\{(.*?)\}", text, re.DOTALL)]
