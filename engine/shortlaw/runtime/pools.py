"""Starts local worker processes, which ignore Ctrl-C and end with their parent."""

import gc
import logging
import logging.handlers
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any

import loky

from shortlaw.runtime.loading import load_kernels
from shortlaw.runtime.serving import Relay

_IDLE_SECONDS = 30
"""An idle worker stays so long, so that the next search finds its kernels loaded."""
_ENVIRONMENT = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}
# loky takes 300 MB of growth for a leak and replaces the worker, but large data and its tables need more.
_ENVIRONMENT["LOKY_MAX_MEMORY_LEAK_SIZE"] = "1e15"
_log = logging.getLogger(__name__)


def worker_count(asked: int | None) -> int:
    """A process that is another pool's worker shares the cores already, and a daemon may start no others."""
    if multiprocessing.current_process().daemon:
        return 1
    return asked or (1 if multiprocessing.parent_process() else int(loky.cpu_count()))


def local_pool(count: int) -> Any:
    """The pool of the last search, if that is still there and has the same settings. loky resizes it."""
    logger = logging.getLogger("shortlaw")
    queues = [handler.new_queue() for handler in logger.handlers if isinstance(handler, Relay)]
    return loky.get_reusable_executor(
        count,
        timeout=_IDLE_SECONDS,
        initializer=_start_worker,
        initargs=(os.getpid(), queues, logger.getEffectiveLevel()),
        env=_ENVIRONMENT,
    )


def greet(pool: Any, count: int, has_context: bool) -> list[Future[None]]:
    """Starts the processes. The futures are done once they have loaded the kernels."""
    with _interrupts_held():
        return [pool.submit(_warm_up, has_context) for _ in range(count)]


def _warm_up(has_context: bool) -> None:
    _log.info("worker %d starts", os.getpid())
    load_kernels(has_context)
    # Without psutil, loky collects garbage every second, and would visit all of the compiler's objects.
    if not gc.get_freeze_count():
        gc.freeze()


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """A worker that starts meanwhile inherits this, so Ctrl-C cannot reach it even while it imports."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start_worker(parent: int, log_queues: list[Any], level: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    logger = logging.getLogger("shortlaw")
    logger.setLevel(level)
    for queue in log_queues:
        queue.cancel_join_thread()  # Or a lock that a killed worker held would keep this one from ending.
        logger.addHandler(logging.handlers.QueueHandler(queue))
    threading.Thread(target=_leave_with, args=(parent,), daemon=True).start()


def _leave_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.25)
    os._exit(1)
