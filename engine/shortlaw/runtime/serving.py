"""What a worker does, here or on a cluster. A scheduler imports this too, so it needs little."""

import gc
import logging
import pickle
import threading
import time
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from shortlaw.search.executor import Posed, Runnable
    from shortlaw.search.reports import Report

_log = logging.getLogger(__name__)
_held: dict[str, "bytes | Posed"] = {}
"""The problems of the searches that this worker serves, oldest first, each under its search's token."""
_one_at_a_time = threading.Lock()
"""The precision of balls is global to a process, so threads must take turns."""


class Relay(logging.Handler):
    """A handler that also takes the records of local workers."""

    @abstractmethod
    def new_queue(self) -> Any:
        """Each pool gets its own, since a worker that is killed may take a queue's lock with it."""


@contextmanager
def rare_collections() -> Iterator[None]:
    """A search makes many small tuples and next to no cycles, so looking for garbage mostly wastes time."""
    before = gc.get_threshold()
    gc.set_threshold(before[0] and max(before[0], 100_000))
    try:
        yield
    finally:
        gc.set_threshold(*before)


def run_logged(task: "Runnable", problem: "Posed", frontier: object) -> "Report":
    started = time.perf_counter()
    report = task.run(problem, frontier)
    _log.debug("%s: %.0f units of work in %.3f s", task, report.work, time.perf_counter() - started)
    return report


def hold(token: str, problem: bytes, most: int = 1) -> None:
    """Keeps a pickled problem, and the latest others up to `most`."""
    _held.setdefault(token, problem)
    for older in list(_held)[:-most]:
        release(older)


def holds(token: str) -> bool:
    return token in _held


def release(token: str) -> None:
    _held.pop(token, None)


def serve(token: str, job: bytes, parcel: bytes | None = None) -> "Report | None":
    """Runs a pickled task and frontier. None says that this worker needs the parcel with their problem."""
    if parcel is not None:
        hold(token, parcel)
    with _one_at_a_time, rare_collections():
        if (problem := _held.get(token)) is None:
            return None
        if isinstance(problem, bytes):
            problem = _held[token] = pickle.loads(problem)
        task, frontier = pickle.loads(job)
        return run_logged(task, problem, frontier)


def serve_on_dask(token: str, job: bytes) -> "Report | str":
    """A worker that does not hold the problem answers with its address."""
    from distributed import get_worker

    return serve(token, job) or str(get_worker().address)
