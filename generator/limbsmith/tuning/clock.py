"""The budget, and the interrupt that ends it early."""

from __future__ import annotations

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager


class Clock:
    def __init__(self, seconds: float, interrupt: threading.Event) -> None:
        self.seconds = seconds
        self._interrupt = interrupt
        self._start = time.monotonic()

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._start

    @property
    def left(self) -> float:
        return max(0.0, self.seconds - self.elapsed)

    @property
    def interrupted(self) -> bool:
        return self._interrupt.is_set()

    def is_past(self, fraction: float = 1.0) -> bool:
        return self.interrupted or self.elapsed >= fraction * self.seconds

    def part(self, seconds: float) -> Clock:
        return Clock(seconds, self._interrupt)


@contextmanager
def interruptible(seconds: float) -> Iterator[Clock]:
    """A first Ctrl-C or SIGTERM only runs the clock out. A second stops the program."""
    interrupt = threading.Event()

    def handle(_number: int, _frame: object) -> None:
        if interrupt.is_set():
            raise KeyboardInterrupt
        interrupt.set()

    is_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if is_main else ()
    handlers = {number: signal.signal(number, handle) for number in numbers}
    try:
        yield Clock(seconds, interrupt)
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler or signal.SIG_DFL)
