"""Runs a round's tasks, in this process or on local worker processes."""

import logging
import logging.handlers
import os
import signal
import threading
import time
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import loky
from multiprocessing_logging import MultiProcessingHandler

from shortlaw.search.frontier import Frontier
from shortlaw.search.levin import Report
from shortlaw.search.problem import Problem
from shortlaw.search.state import Task

_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}
_IDLE_SECONDS = 30
_log = logging.getLogger(__name__)

_held: dict[str, Problem] = {}
"""In a worker: the problem of the search that it served last."""


class OutOfTime(Exception):
    """The deadline came before the round was whole."""


class Workers:
    """The processes start only when a round is worth it, and stay for the next search."""

    def __init__(self, problem: Problem, count: int | None) -> None:
        self.problem, self.count = problem, count or loky.cpu_count()
        self._token = uuid.uuid4().hex
        self._pool: Any = None

    def run(self, tasks: Sequence[Task], frontier: Frontier, deadline: float, is_small: bool) -> list[Report]:
        if self.count > 1 and (self._pool or not is_small):
            try:
                return self._run_on_pool(tasks, frontier, deadline)
            except BaseException:
                self._kill()
                raise
        reports = []
        for task in tasks:
            if time.monotonic() > deadline:
                raise OutOfTime
            reports.append(_run_logged(task, self.problem, frontier))
        return reports

    def _run_on_pool(self, tasks: Sequence[Task], frontier: Frontier, deadline: float) -> list[Report]:
        is_first = self._pool is None
        self._pool = self._pool or _local_pool(self.count)
        running = {self._submit(task, frontier, is_first): place for place, task in enumerate(tasks)}
        reports: dict[int, Report] = {}
        while running:
            # Waking now and then lets Ctrl-C through on every platform.
            done, _ = wait(running, min(max(deadline - time.monotonic(), 0), 0.5), FIRST_COMPLETED)
            for future in done:
                place, report = running.pop(future), future.result()
                if report is None:
                    running[self._submit(tasks[place], frontier, with_problem=True)] = place
                else:
                    reports[place] = report
            if running and time.monotonic() > deadline:
                raise OutOfTime
        return [reports[place] for place in range(len(tasks))]

    def _submit(self, task: Task, frontier: Frontier, with_problem: bool) -> "Future[Report | None]":
        bare = replace(self.problem, notes={}) if with_problem else None
        pool: Executor = self._pool
        with _interrupts_held():
            return pool.submit(_serve, task, frontier, self._token, bare)

    def _kill(self) -> None:
        if self._pool is not None:
            self._pool.shutdown(kill_workers=True)
            self._pool = None


def _local_pool(count: int) -> Any:
    logger = logging.getLogger("shortlaw")
    queues = [handler.queue for handler in logger.handlers if isinstance(handler, MultiProcessingHandler)]
    return loky.get_reusable_executor(
        count,
        timeout=_IDLE_SECONDS,
        initializer=_start_worker,
        initargs=(os.getpid(), queues, logger.getEffectiveLevel()),
        env=_ONE_THREAD,
    )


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
        logger.addHandler(logging.handlers.QueueHandler(queue))
    threading.Thread(target=_leave_with, args=(parent,), daemon=True).start()


def _leave_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.25)
    os._exit(1)


def _serve(task: Task, frontier: Frontier, token: str, problem: Problem | None) -> Report | None:
    """None asks for the task again, with its problem."""
    if token not in _held:
        if problem is None:
            return None
        _held.clear()
        _held[token] = problem
    return _run_logged(task, _held[token], frontier)


def _run_logged(task: Task, problem: Problem, frontier: Frontier) -> Report:
    started = time.perf_counter()
    report = task.run(problem, frontier)
    _log.debug("%s: %.0f units of work in %.3f s", task, report.work, time.perf_counter() - started)
    return report
