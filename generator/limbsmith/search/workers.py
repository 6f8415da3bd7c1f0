"""Where tasks run: in processes on this machine, or on a Dask cluster."""

from __future__ import annotations

import gc
import logging
import multiprocessing
import os
import re
import signal
import sys
import threading
from collections.abc import Callable, Collection, Iterator
from concurrent import futures
from concurrent.futures import Executor, Future
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from importlib import import_module
from multiprocessing.connection import Connection
from typing import TypeVar

from ..description.names import quoted
from ..errors import InputError
from . import pari

T = TypeVar("T")

_CONNECT_SECONDS = 10
_ADDRESS = re.compile(r"((tcp|tls)://)?([A-Za-z0-9_.-]+|\[[0-9A-Fa-f:]+\]):(?P<port>[0-9]{1,5})")
_RESUME = "The same command resumes."


@dataclass(frozen=True)
class Workers:
    executor: Executor
    capacity: Callable[[], int]  # the tasks that can run at once, which a cluster may change

    def submit(self, task: Callable[..., T], *arguments: object) -> Future[T]:
        with _failures_explained(), _ctrl_c_deferred():
            return self.executor.submit(task, *arguments)

    def result(self, future: Future[T]) -> T:
        while not self.finished([future]):
            self.capacity()  # which notices a lost scheduler
        with _failures_explained():
            return future.result()

    def finished(self, running: Collection[Future[T]]) -> set[Future[T]]:
        """Waits for the first of them, or for a second."""
        return futures.wait(running, 1, futures.FIRST_COMPLETED).done


def open_workers(jobs: int | None, scheduler: str | None) -> AbstractContextManager[Workers]:
    if scheduler is None:
        return _processes(jobs or _cores())
    if jobs is not None:
        raise InputError(
            "--jobs and --scheduler are both given", hint="A cluster sets its own size."
        )
    return _cluster(scheduler)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def _failures_explained() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except futures.BrokenExecutor:
        raise InputError("a worker was killed, perhaps for want of memory", hint=_RESUME) from None
    except futures.CancelledError:
        raise InputError("the cluster dropped a task", key="--scheduler", hint=_RESUME) from None


@contextmanager
def _ctrl_c_deferred() -> Iterator[None]:
    """A worker that starts meanwhile inherits this, and so prints no traceback of its imports."""
    if sys.platform == "win32":
        yield
        return
    earlier = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, earlier)


@contextmanager
def _processes(jobs: int) -> Iterator[Workers]:
    context = multiprocessing.get_context("spawn")
    lifeline, held = context.Pipe(duplex=False)
    executor = futures.ProcessPoolExecutor(jobs, context, _start_worker, (lifeline,))
    try:
        yield Workers(executor, lambda: jobs)
    finally:
        held.close()
        executor.shutdown()
        lifeline.close()


def _start_worker(lifeline: Connection) -> None:
    """The pipe closes however the search ends, even by SIGKILL, and the worker then ends too."""

    def end() -> None:
        pari.close_all()
        os._exit(0)

    def watch() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        end()

    # The pool sends SIGTERM to the others once one has ended. The main thread may hold a lock.
    signal.signal(signal.SIGTERM, lambda *_: threading.Thread(target=end).start())
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(200_000)  # as the command line does
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _cluster(address: str) -> Iterator[Workers]:
    def refusal(cause: str, hint: str) -> InputError:
        return InputError(cause, key="--scheduler", hint=hint)

    as_printed = "Give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786."
    if not (match := _ADDRESS.fullmatch(address)) or not 0 < int(match["port"]) < 1 << 16:
        raise refusal(f"{quoted(address)} is not an address", as_printed)
    try:
        distributed = import_module("distributed")
    except ImportError:
        raise refusal("Dask is not installed", "Run: pip install 'limbsmith[dask]'") from None
    logging.disable()  # Dask and its event loop log a traceback for each lost connection
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, TypeError, ValueError, RuntimeError) as error:
        raise refusal(f"cannot connect to {address}: {error}", as_printed) from None

    def capacity() -> int:
        with suppress(OSError):
            if client.status == "running":
                return int(sum(client.nthreads().values()))
        raise refusal(f"lost the connection to {address}", _RESUME)

    with client:
        try:
            # The scheduler gives a dead worker's tasks to another. A retry covers a killed PARI.
            yield Workers(client.get_executor(pure=False, retries=2), capacity)
        except InputError:
            raise
        except Exception as error:
            hint = "The scheduler and every worker need this version of Limbsmith."
            raise refusal(f"the cluster failed: {error!r}", hint) from None
