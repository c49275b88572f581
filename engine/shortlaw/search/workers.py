"""Runs a round's tasks, in this process and on local worker processes."""

import logging
import logging.handlers
import math
import os
import signal
import threading
import time
import uuid
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cache
from queue import Empty, SimpleQueue
from typing import Any

import loky
from multiprocessing_logging import MultiProcessingHandler

from shortlaw.data.observations import Observations
from shortlaw.search.dovetail import Batch
from shortlaw.search.frontier import Frontier
from shortlaw.search.guided.jobs import SEEDS
from shortlaw.search.levin import Report
from shortlaw.search.problem import Problem
from shortlaw.search.state import State, Task

_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}
_IDLE_SECONDS = 30
_log = logging.getLogger(__name__)

_held: dict[str, Problem] = {}
"""In a worker: the problem of the search that it served last."""


class OutOfTime(Exception):
    """The deadline came before the round was whole."""


class Workers:
    """This process is one of the workers. The others start on demand, and stay for the next search."""

    def __init__(self, problem: Problem, count: int | None) -> None:
        self.problem, self._others = problem, (count or loky.cpu_count()) - 1
        self._token = uuid.uuid4().hex
        self._pool: Any = None
        self._greetings: list[Future[Any]] = []

    def start(self) -> None:
        if self._others and self._pool is None:
            self._pool = _local_pool(self._others)
            with _interrupts_held():
                self._greetings = [self._pool.submit(_warm_up) for _ in range(self._others)]

    def run(self, tasks: Sequence[Task], frontier: Frontier, deadline: float = math.inf) -> list[Report]:
        """The reports, in the order of the tasks. They are the same whoever runs them."""
        share = _Share(deque(enumerate(tasks)), frontier)
        try:
            while len(share.reports) < len(tasks):
                if time.monotonic() > deadline:
                    raise OutOfTime
                self._step(share)
        except BaseException:
            share.waiting.clear()
            self.stop()
            raise
        return [share.reports[place] for place in range(len(tasks))]

    def _step(self, share: "_Share") -> None:
        # Until the other processes have loaded the kernels, this one is quicker alone.
        if not share.is_shared and self._greetings and all(one.done() for one in self._greetings):
            share.is_shared = True
            # Two each, so that none waits for this process to notice an answer.
            for _ in range(min(2 * self._others, len(share.waiting) * self._others // (self._others + 1))):
                self._hand_out(share)
        if next_task := share.take():
            share.reports[next_task[0]] = _run_logged(next_task[1], self.problem, share.frontier)
            return
        with suppress(Empty):
            place, future = share.done.get(timeout=0.1)
            share.reports[place] = future.result()

    def _hand_out(self, share: "_Share", again: tuple[int, Task] | None = None) -> None:
        """Each answer brings the next task at once, even while this process is busy with its own."""
        if not (next_task := again or share.take()):
            return

        def answered(future: Future[Any]) -> None:
            if future.cancelled() or future.exception():
                share.done.put((next_task[0], future))
            elif future.result() is None:
                self._hand_out(share, next_task)
            else:
                share.done.put((next_task[0], future))
                self._hand_out(share)

        problem = replace(self.problem, notes={}) if again else None
        try:
            self._pool.submit(_serve, next_task[1], share.frontier, self._token, problem).add_done_callback(
                answered
            )
        except (AttributeError, RuntimeError):  # The pool has been stopped.
            share.waiting.append(next_task)

    def stop(self) -> None:
        pool, self._pool, self._greetings = self._pool, None, []
        if pool is not None:
            pool.shutdown(kill_workers=True)


@dataclass
class _Share:
    """One round's tasks, as they are shared out."""

    waiting: deque[tuple[int, Task]]
    frontier: Frontier
    is_shared: bool = False
    done: SimpleQueue[tuple[int, Future[Any]]] = field(default_factory=SimpleQueue)
    reports: dict[int, Report] = field(default_factory=dict)

    def take(self) -> tuple[int, Task] | None:
        try:
            return self.waiting.popleft()
        except IndexError:
            return None


@cache
def load_kernels() -> None:
    """Compiles them, or reads them from the disk, by a very small search."""
    problem = Problem(Observations((0, 1), (1, 1)))
    for task in (Batch(8, 0), SEEDS[0]):
        task.run(problem, State.start(problem).frontier)


def _warm_up() -> None:
    _log.info("worker %d starts", os.getpid())
    load_kernels()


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
