"""Sees a search through to a result, whatever befalls it."""

from collections import deque
from collections.abc import Callable
from typing import Any, Protocol, TypeVar

from threadpoolctl import threadpool_limits

from shortlaw.errors import ClusterError, InputError, StoreError
from shortlaw.runtime.ending import is_interruption
from shortlaw.runtime.serving import rare_collections
from shortlaw.runtime.workers import Workers
from shortlaw.search.executor import Executor
from shortlaw.search.rounds import Budget, Rules, Searching, Stop, search
from shortlaw.store.checkpoints import Checkpoint
from shortlaw.store.runs import Json

S = TypeVar("S", bound=Searching)
Standing = TypeVar("Standing", contravariant=True)
Outcome = TypeVar("Outcome", covariant=True)


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a search. It carries the best result so far."""

    def __init__(self, result: Any) -> None:
        super().__init__(result)
        self.result = result


class Fault(InputError):
    """The cluster was lost, or the run could not be saved. It carries the best result so far."""

    def __init__(self, message: str, result: Any) -> None:
        super().__init__(message, result)
        self.result = result

    def __str__(self) -> str:
        return str(self.args[0])


class Course(Protocol[S, Standing, Outcome]):
    """How one kind of search starts and ends: that of a column, or that of a table."""

    @property
    def rules(self) -> Rules[S]: ...
    def looks_long(self, budget: Budget) -> bool: ...
    def start(self) -> S: ...
    def tell(self, standing: Standing) -> None:
        """After each round, whoever follows the progress."""

    def end(
        self, standing: Standing, stop: Stop, executor: Executor | None
    ) -> tuple[Outcome, Callable[[], Json]]:
        """The result, and what a run file keeps of it. Without an executor, it ends within about a second."""


def conduct(
    course: Course[S, Standing, Outcome],
    executor: Executor,
    budget: Budget,
    checkpoint: Checkpoint[Any, S] | None,
) -> Outcome:
    faults, standings = list[InputError](), deque[Standing](maxlen=1)

    def after_round(standing: Standing) -> None:
        standings.append(standing)
        if checkpoint:
            checkpoint.note(state)
        course.tell(standing)

    try:
        # Threads would round sums otherwise than the workers do.
        with executor, rare_collections(), threadpool_limits(1, "blas"):
            executor.prepare(course.looks_long(budget))
            state = checkpoint.start() if checkpoint else course.start()
            standings.append(state.standing())
            try:
                stop = search(state, budget, executor, after_round, course.rules)
                result, stored = course.end(standings[0], stop, executor)
            except ClusterError as fault:
                faults.append(fault)
                stop = Stop.INTERRUPTED
                result, stored = course.end(standings[0], stop, Workers(executor.problem, 1))
            finished = stored() if checkpoint else None
    except (KeyboardInterrupt, SystemError) as error:
        if not is_interruption(error):
            raise
        if not standings:
            raise KeyboardInterrupt from None
        stop = Stop.INTERRUPTED
        result, stored = course.end(standings[0], stop, None)
        finished = stored() if checkpoint else None
    try:
        if checkpoint:
            checkpoint.save(stop, finished)
    except StoreError as fault:
        faults.append(fault)
    if faults:
        raise Fault(" ".join(map(str, faults)), result)
    if stop is Stop.INTERRUPTED:
        raise Interrupted(result)
    return result
