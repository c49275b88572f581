"""Runs a round's tasks, in this process and on local worker processes."""

import logging
import logging.handlers
import math
import os
import pickle
import signal
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

import loky
import numpy as np
from loky.process_executor import ShutdownExecutorError
from multiprocessing_logging import MultiProcessingHandler

from shortlaw.data.observations import Observations
from shortlaw.data.rows import Rows
from shortlaw.language.parser import parse
from shortlaw.language.primitives import lookup
from shortlaw.machine.fast.kernels import screen
from shortlaw.machine.fast.rows import row_nats
from shortlaw.search.certain.expressions import load_chains
from shortlaw.search.crew import Crew, check_time
from shortlaw.search.dovetail import Batch
from shortlaw.search.formulas.jobs import load_formulas
from shortlaw.search.frontier import Frontier
from shortlaw.search.guided.jobs import view_of
from shortlaw.search.guided.likelihood import Likelihood, Meter
from shortlaw.search.guided.models import node
from shortlaw.search.levin import Report
from shortlaw.search.problem import Problem
from shortlaw.search.serving import hold, run_logged, serve
from shortlaw.search.state import State, Task

_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}
_IDLE_SECONDS = 30
_MOST_LOSSES = 3
"""After so many pools in a row are lost without an answer, this process goes on alone."""
_log = logging.getLogger(__name__)


class Workers(Crew):
    """This process is one of the workers. The others start on demand, and stay for the next search."""

    def __init__(self, problem: Problem, count: int | None) -> None:
        super().__init__(problem)
        self.others = (count or loky.cpu_count()) - 1
        self._pool: Any = None
        self._greetings: list[Future[Any]] = []
        self._losses = 0

    def prepare(self, is_long: bool) -> None:
        # Loading can go on side by side, but compiling should be done once.
        has_context = self.problem.data.has_context
        if is_long and not must_compile(has_context):
            self.start()
        load_kernels(has_context)

    def start(self) -> None:
        if self.others and self._pool is None and self._losses < _MOST_LOSSES:
            self._pool = _local_pool(self.others)
            try:
                with _interrupts_held():
                    self._greetings = [
                        self._pool.submit(_warm_up, self.problem.data.has_context) for _ in range(self.others)
                    ]
            except BrokenExecutor:
                self._replace_pool()

    def run(self, tasks: Sequence[Task], frontier: Frontier, deadline: float = math.inf) -> list[Report]:
        share, reports = _Share(self, tasks, frontier), dict[int, Report]()
        try:
            while len(reports) < len(tasks):
                check_time(deadline)
                self._offer(share)
                if (place := share.take()) is not None:
                    reports[place] = run_logged(tasks[place], self.problem, frontier)
                    continue
                with suppress(Empty):
                    place, answer = share.answers.get(timeout=0.05)
                    reports[place], self._losses = answer.result(), 0
        except BaseException:
            share.waiting.clear()
            self._stop()
            raise
        if share.lost_pool is self._pool is not None:
            self._replace_pool()
        return [reports[place] for place in range(len(tasks))]

    def _offer(self, share: "_Share") -> None:
        if share.lost_pool is self._pool is not None:
            self._replace_pool()
        # Until the other processes have loaded the kernels, this one is quicker alone.
        if self._greetings and all(one.done() for one in self._greetings):
            share.hand_out(self._pool, keep=1)

    def _replace_pool(self) -> None:
        self._losses += 1
        _log.warning("A worker process was lost. Its work is run again.")
        self._stop()
        self.start()

    def _stop(self) -> None:
        pool, self._pool, self._greetings = self._pool, None, []
        if pool is not None:
            pool.shutdown(kill_workers=True)

    def __exit__(self, fault: type[BaseException] | None, *_: object) -> None:
        # Python would wait at exit for workers that are still loading.
        if fault:
            self._stop()


class _Share:
    """One round's tasks, by their places. The pool's own thread hands them out as answers come in."""

    def __init__(self, crew: Workers, tasks: Sequence[Task], frontier: Frontier) -> None:
        self._crew, self._tasks, self._frontier = crew, tasks, frontier
        self.waiting = deque(range(len(tasks)))
        self.answers: SimpleQueue[tuple[int, Future[Any]]] = SimpleQueue()
        self.lost_pool: Any = None
        self._out: set[int] = set()

    def take(self) -> int | None:
        try:
            return self.waiting.popleft()
        except IndexError:
            return None

    def hand_out(self, pool: Any, keep: int = 0) -> None:
        """While tasks are plenty each worker gets two, so that it need not wait for this process."""
        others = self._crew.others
        while pool is not self.lost_pool and len(self.waiting) > keep:
            each = 2 if len(self.waiting) > 2 * (others + 1) else 1
            if len(self._out) >= each * others or (place := self.take()) is None:
                return
            self._out.add(place)
            self._submit(pool, place, None)

    def _submit(self, pool: Any, place: int, parcel: bytes | None) -> None:
        job = pickle.dumps((self._tasks[place], self._frontier))
        try:
            answer = pool.submit(_serve, self._crew.token, job, parcel)
        except (BrokenExecutor, ShutdownExecutorError):
            self._put_back(pool, place)
        else:
            answer.add_done_callback(partial(self._answered, pool, place))

    def _answered(self, pool: Any, place: int, answer: Future[Any]) -> None:
        if answer.cancelled() or isinstance(answer.exception(), BrokenExecutor | ShutdownExecutorError):
            self._put_back(pool, place)
        elif answer.exception() is None and answer.result() is None:
            self._submit(pool, place, self._crew.parcel)
        else:
            self._out.discard(place)
            self.answers.put((place, answer))
            self.hand_out(pool)

    def _put_back(self, pool: Any, place: int) -> None:
        self.lost_pool = pool
        self._out.discard(place)
        self.waiting.appendleft(place)


def _serve(token: str, job: bytes, parcel: bytes | None) -> Report | None:
    if parcel is not None:
        hold(token, parcel)
    return serve(token, job)


def must_compile(has_context: bool) -> bool:
    """Whether the kernels are neither loaded nor on the disk."""
    kernel: Any = row_nats if has_context else screen
    folder = kernel.stats.cache_path
    return not (kernel.signatures or (folder and any(Path(folder).glob(f"*{kernel.__qualname__}*"))))


@cache
def load_kernels(has_context: bool) -> None:
    """Compiles them, or reads them from the disk, by calling each on two observations."""
    problem = Problem(Observations((0, 1), (1, 1)))
    Batch(8, 0).run(problem, State.start(problem).frontier)
    likelihood = Likelihood(node(lookup("poisson"), 1.0), view_of(problem).rough, Meter())
    likelihood.climb(likelihood.at(likelihood.start).values, [0], 1)
    if has_context:
        ordered = replace(problem.data, ordered=True, rows=Rows(np.arange(2)))
        Problem(ordered).enclose(parse("poisson(t)"))
        load_chains(Problem(ordered))
        load_formulas(Problem(ordered))


def _warm_up(has_context: bool) -> None:
    _log.info("worker %d starts", os.getpid())
    load_kernels(has_context)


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
        queue.cancel_join_thread()  # Or a lock that a killed worker held would keep this one from ending.
        logger.addHandler(logging.handlers.QueueHandler(queue))
    threading.Thread(target=_leave_with, args=(parent,), daemon=True).start()


def _leave_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.25)
    os._exit(1)
