"""Runs tasks in this process and on local worker processes."""

import logging
from collections import deque
from concurrent.futures import BrokenExecutor, Future
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

from loky.process_executor import ShutdownExecutorError

from shortlaw.runtime.loading import load_kernels, must_compile
from shortlaw.runtime.pools import greet, local_pool, worker_count
from shortlaw.runtime.serving import run_logged, serve
from shortlaw.search.executor import Executor, Order, Posed, check_time

_MOST_LOSSES = 3
"""After so many pools in a row are lost without an answer, this process goes on alone."""
_log = logging.getLogger(__name__)


class Workers(Executor):
    """This process is one of the workers. The others start on demand, and stay for the next search."""

    def __init__(self, problem: Posed, count: int | None) -> None:
        super().__init__(problem)
        self.others = worker_count(count) - 1
        self._backlog = _Backlog(self)
        self._pool: Any = None
        self._greetings: list[Future[None]] = []
        self._losses = 0

    def prepare(self, is_long: bool) -> None:
        # Loading can go on side by side, but compiling should be done once.
        has_context = self.problem.data.has_context
        if is_long and not must_compile(has_context):
            self.start()
        load_kernels(has_context)

    def start(self) -> None:
        if self.others and self._pool is None and self._losses < _MOST_LOSSES:
            self._pool = local_pool(self.others)
            try:
                self._greetings = greet(self._pool, self.others, self.problem.data.has_context)
            except BrokenExecutor:
                self._replace_pool()

    def _place(self, orders: list[Order]) -> None:
        self._backlog.waiting.extend(orders)

    def _finish(self, orders: list[Order], deadline: float) -> None:
        backlog = self._backlog
        try:
            for order in orders:
                while order.report is None:
                    check_time(deadline)
                    self._offer()
                    if backlog.answers.empty() and (own := backlog.take()):
                        own.report = run_logged(own.task, self.problem, own.frontier)
                    else:
                        self._receive()
        except BaseException:
            self._stop()
            self._backlog.waiting.clear()
            raise

    def _offer(self) -> None:
        if self._pool is not None and self._pool is self._backlog.lost_pool:
            self._replace_pool()
        # Until the other processes have loaded the kernels, this one is quicker alone.
        if self._greetings and all(one.done() for one in self._greetings):
            self._backlog.hand_out(self._pool, keep=1)

    def _receive(self) -> None:
        with suppress(Empty):
            order, answer = self._backlog.answers.get(timeout=0.05)
            order.report, self._losses = answer.result(), 0

    def _replace_pool(self) -> None:
        self._losses += 1
        _log.warning("A worker process was lost. Its work is run again.")
        self._stop()
        self.start()

    def _stop(self) -> None:
        pool, self._pool, self._greetings = self._pool, None, []
        if pool is not None:
            self._backlog.lost_pool = pool
            pool.shutdown(kill_workers=True)

    def __exit__(self, fault: type[BaseException] | None, *_: object) -> None:
        # Nothing runs on after a search. And Python would wait at exit for workers that are still loading.
        self._backlog.waiting.clear()
        if fault or self._backlog.out:
            self._stop()


class _Backlog:
    """The orders that have no report yet. The pool's own thread hands them out as answers come in."""

    def __init__(self, executor: Workers) -> None:
        self._executor = executor
        self.waiting: deque[Order] = deque()
        self.out: set[Order] = set()
        self.answers: SimpleQueue[tuple[Order, Future[Any]]] = SimpleQueue()
        self.lost_pool: Any = None

    def take(self) -> Order | None:
        with suppress(IndexError):
            while not (order := self.waiting.popleft()).is_wanted:
                pass
            return order
        return None

    def hand_out(self, pool: Any, keep: int = 0) -> None:
        """While orders are plenty each worker gets two, so that it need not wait for this process."""
        others = self._executor.others
        while pool is not self.lost_pool and len(self.waiting) > keep:
            each = 2 if len(self.waiting) > others else 1
            if len(self.out) >= each * others or (order := self.take()) is None:
                return
            self.out.add(order)
            self._submit(pool, order, None)

    def _submit(self, pool: Any, order: Order, parcel: bytes | None) -> None:
        try:
            answer = pool.submit(serve, self._executor.token, order.pickled(), parcel)
        except (BrokenExecutor, ShutdownExecutorError):
            self._put_back(pool, order)
        else:
            answer.add_done_callback(partial(self._answered, pool, order))

    def _answered(self, pool: Any, order: Order, answer: Future[Any]) -> None:
        if answer.cancelled() or isinstance(answer.exception(), BrokenExecutor | ShutdownExecutorError):
            self._put_back(pool, order)
        elif answer.exception() is None and answer.result() is None:
            self._submit(pool, order, self._executor.parcel)
        else:
            self.out.discard(order)
            self.answers.put((order, answer))
            self.hand_out(pool)

    def _put_back(self, pool: Any, order: Order) -> None:
        self.lost_pool = pool
        self.out.discard(order)
        self.waiting.appendleft(order)
