"""Runs a round's tasks on the workers of a Dask scheduler."""

import logging
import math
import threading
import time
from collections import Counter
from collections.abc import Collection, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from contextlib import contextmanager, suppress
from typing import Any

from shortlaw.data.messages import quoted
from shortlaw.errors import ClusterError
from shortlaw.runtime import serving
from shortlaw.runtime.loading import load_kernels
from shortlaw.runtime.source_digest import engine_digest
from shortlaw.search.executor import Executor, Order, Posed, check_time
from shortlaw.search.reports import Report

_CONNECTING_SECONDS = 10
"""For the scheduler to answer."""
_WAITING_SECONDS = 30
"""With no worker for so long, a search refuses to start, or warns if it is under way."""
_CLOSING_SECONDS = 0.25
"""The end of a search waits so long for the client to leave."""
_SEARCHES_A_WORKER = 16
"""A client that is killed cannot take its data back, so a worker keeps only that of the latest searches."""
_MOST_DEATHS = 3
"""How often Dask may give up on one task, each time after it has killed several workers."""
_log = logging.getLogger(__name__)


class Cluster(Executor):
    """This process only plans and merges. Dask itself runs a lost worker's tasks again."""

    def __init__(self, problem: Posed, address: str) -> None:
        super().__init__(problem)
        self._address = address
        self._client: Any = None
        self._running: dict[Future[Any], Order] = {}
        self._deaths = Counter[Order]()

    def prepare(self, is_long: bool) -> None:
        try:
            from distributed import Client
            from distributed.comm.addressing import get_address_host_port
        except ImportError:
            raise ClusterError(
                'A cluster needs Dask. Install it with: pip install "shortlaw[cluster]"'
            ) from None
        try:
            get_address_host_port(self._address)  # A client that fails on the address is slow to go.
            self._client = Client(self._address, timeout=_CONNECTING_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise ClusterError(
                f"Cannot reach a Dask scheduler at {quoted(self._address, 200)}: {error}. "
                "Give the address that `dask scheduler` prints."
            ) from None
        with self._faults_explained():
            deadline = time.monotonic() + _WAITING_SECONDS
            while not (addresses := list(self._client.nthreads())):
                if time.monotonic() > deadline:
                    raise ClusterError(f"The cluster has no workers. Start one: dask worker {self._address}")
                time.sleep(0.1)
            self._send_data(self._checked(addresses))
        load_kernels(self.problem.data.has_context)

    def start(self) -> None:
        """The workers are running already."""

    def _checked(self, addresses: list[str]) -> list[str]:
        """Those of these workers that are alive. Each must have this very engine."""
        digests = self._client.run(engine_digest, workers=addresses, on_error="return") if addresses else {}
        alive = [address for address, digest in digests.items() if not isinstance(digest, OSError)]
        for address in alive:
            if digests[address] != engine_digest():
                raise ClusterError(
                    f"The worker at {address} has another version of shortlaw, or none. "
                    "Install this version on every worker, and start them again."
                )
        return alive

    def _send_data(self, addresses: list[str]) -> None:
        if addresses:
            arguments = self.token, self.parcel, _SEARCHES_A_WORKER
            self._client.run(serving.hold, *arguments, workers=addresses, on_error="ignore")
            _log.info("sent %d bytes of data to %s", len(self.parcel), ", ".join(addresses))

    def _place(self, orders: list[Order]) -> None:
        with self._faults_explained():
            submit = self._client.get_executor(pure=False).submit
            self._running |= {submit(serving.serve_on_dask, self.token, one.pickled()): one for one in orders}

    def _finish(self, orders: list[Order], deadline: float) -> None:
        """Unwanted orders run on, since Dask's executor may set the result of a future that was cancelled."""
        with self._faults_explained():
            for order in orders:
                while order.report is None:
                    for future in self._finished(self._running, deadline):
                        self._receive(self._running.pop(future), self._answer(future))

    def _receive(self, order: Order, answer: Report | str | None) -> None:
        if isinstance(answer, Report):
            order.report = answer
            return
        self._deaths[order] += answer is None
        if self._deaths[order] >= _MOST_DEATHS:
            raise ClusterError("The cluster's workers keep dying. They may need more memory.")
        # A newcomer may have turned several tasks down before it got the data.
        if answer is not None and self._checked([answer]) and not self._holds_data(answer):
            self._send_data([answer])
        self._place([order])

    def _holds_data(self, address: str) -> bool:
        return any(self._client.run(serving.holds, self.token, workers=[address], on_error="ignore").values())

    def _finished(self, running: Collection[Future[Any]], deadline: float) -> set[Future[Any]]:
        warning_due = time.monotonic() + _WAITING_SECONDS
        while not (done := wait(running, 0.1, FIRST_COMPLETED).done):
            check_time(deadline)
            if self._client.status != "running":
                raise CancelledError
            if time.monotonic() > warning_due and not self._client.nthreads():
                _log.warning("The cluster has no workers left. The search waits for one to join.")
                warning_due = math.inf
        check_time(deadline)
        return done

    def _answer(self, future: Future[Any]) -> Report | str | None:
        """A report, the address of a worker that lacks the data, or None if the task killed its workers."""
        from distributed import KilledWorker

        if isinstance(future.exception(), KilledWorker):
            return None
        if future.exception() is not None:
            # A worker of another version may be unable even to read the task.
            self._checked(list(self._client.nthreads()))
        answer: Report | str = future.result()
        return answer

    @contextmanager
    def _faults_explained(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            is_cut_off = isinstance(error, OSError | CancelledError) or self._client.status != "running"
            if not is_cut_off:
                raise
            raise ClusterError(f"The Dask scheduler at {quoted(self._address, 200)} was lost.") from None

    def __exit__(self, *_: object) -> None:
        """Dask cancels the tasks of a client that leaves. A cluster that is slow to answer is not awaited."""
        client, self._client = self._client, None

        def leave() -> None:
            with suppress(Exception):
                client.run(serving.release, self.token, on_error="ignore")
            client.close(timeout=1)

        if client is not None:
            leaving = threading.Thread(target=leave, daemon=True)
            leaving.start()
            leaving.join(_CLOSING_SECONDS)
