"""Sees a search through to a result, whatever befalls it."""

from collections.abc import Callable

from threadpoolctl import threadpool_limits

from shortlaw.api.results import Result
from shortlaw.errors import ClusterError, InputError, StoreError
from shortlaw.runtime.ending import Ending, end_in_full, end_in_haste, is_interruption
from shortlaw.runtime.serving import rare_collections
from shortlaw.runtime.workers import Workers
from shortlaw.search.executor import Executor
from shortlaw.search.rounds import Budget, Stop, looks_long, search
from shortlaw.search.state import Standing, State
from shortlaw.store.checkpoints import Checkpoint


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a search. It carries the best result so far."""

    def __init__(self, result: Result) -> None:
        super().__init__(result)
        self.result = result


class Fault(InputError):
    """The cluster was lost, or the run could not be saved. It carries the best result so far."""

    def __init__(self, message: str, result: Result) -> None:
        super().__init__(message, result)
        self.result = result

    def __str__(self) -> str:
        return str(self.args[0])


def conduct(
    executor: Executor,
    budget: Budget,
    checkpoint: Checkpoint | None,
    on_round: Callable[[Standing], None],
    result_of: Callable[[Ending, Stop], Result],
) -> Result:
    problem, faults = executor.problem, list[InputError]()
    standing: Standing | None = None
    evidence: list[dict[str, object]] = []

    def after_round(latest: Standing) -> None:
        nonlocal standing
        standing = latest
        if checkpoint:
            checkpoint.note(state)
        on_round(latest)

    try:
        # Threads would round sums otherwise than the workers do.
        with executor, rare_collections(), threadpool_limits(1, "blas"):
            executor.prepare(looks_long(problem, budget))
            state = checkpoint.start() if checkpoint else State.start(problem)
            standing = state.standing()
            try:
                stop = search(state, budget, executor, after_round)
                ending = end_in_full(standing, executor)
            except ClusterError as fault:
                faults.append(fault)
                stop, ending = Stop.INTERRUPTED, end_in_full(standing, Workers(problem, 1))
            result = result_of(ending, stop)
            if checkpoint:  # The file holds no data to work this out from later.
                evidence = [one._asdict() for one in result.evidence]
    except (KeyboardInterrupt, SystemError) as error:
        if not is_interruption(error):
            raise
        if standing is None:
            raise KeyboardInterrupt from None
        stop = Stop.INTERRUPTED
        ending = end_in_haste(standing, problem)
        result = result_of(ending, stop)
    try:
        if checkpoint:
            checkpoint.save(
                stop, result.to_json() | {"evidence": evidence}, ending.standing, result.predictive_law
            )
    except StoreError as fault:
        faults.append(fault)
    if faults:
        raise Fault(" ".join(map(str, faults)), result)
    if stop is Stop.INTERRUPTED:
        raise Interrupted(result)
    return result
