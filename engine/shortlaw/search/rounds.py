"""The search loop."""

import logging
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from shortlaw.fit.work import WORK_AN_EFFORT
from shortlaw.search.enumeration.dovetail import longest_unsplit
from shortlaw.search.executor import Executor, OutOfTime
from shortlaw.search.planning import PROVABLE_CELLS, expected_work, plan
from shortlaw.search.problem import Problem
from shortlaw.search.state import Round, Standing, State
from shortlaw.search.tasks import Task

_QUICK_BITS = 23
"""A search that ends within this length is over before other processes could start."""
_QUICK_EFFORT, _QUICK_SECONDS = 0.1, 0.5
_PROVABLE_SPLITS = 5
_SETTLED_UNORDERED = -1.5
"""A surplus delay. At -2.5, planted regressions and series begin to be missed."""
_SOON_SETTLED = 0.15
"""Most columns settle within this effort, where another process would only slow the start."""
_log = logging.getLogger(__name__)


class Stop(StrEnum):
    PROVED = "proved"
    EXHAUSTED = "exhausted"
    SETTLED = "settled"
    EFFORT = "effort"
    SECONDS = "seconds"
    INTERRUPTED = "interrupted"


@dataclass(frozen=True)
class Budget:
    effort: float = math.inf
    seconds: float = math.inf
    settles_from: float = math.inf
    """From this effort on, the search also ends once more work is unlikely to shorten the description."""

    def is_spent(self, work: float) -> bool:
        return work / WORK_AN_EFFORT >= self.effort


DEFAULT_BUDGET = Budget(effort=3.0, settles_from=0.0)


def looks_long(problem: Problem, budget: Budget) -> bool:
    """Whether it can be told, before the first round, that other processes are worth starting."""
    has_room = budget.effort > _QUICK_EFFORT and budget.seconds > _QUICK_SECONDS
    is_rich = problem.data.has_context or (
        len(problem.data.cells) > PROVABLE_CELLS and budget.settles_from > 0
    )
    return has_room and is_rich and problem.allows(_QUICK_BITS + 1)


def search(state: State, budget: Budget, executor: Executor, on_round: Callable[[Standing], None]) -> Stop:
    """Only while `on_round` runs does the state stand between two rounds."""
    if state.has_untried:  # A slow candidate must not use up the budget of the search.
        plan(state)
        state.absorb(executor.run(state.rounds))
        on_round(state.standing())
    deadline = time.monotonic() + budget.seconds
    while not state.is_proved:
        plan(state)
        if not state.rounds:
            return Stop.EXHAUSTED
        if state.effort >= budget.settles_from and is_settled(state):
            return Stop.SETTLED
        if budget.is_spent(state.work):
            return Stop.EFFORT
        if (
            state.work
            and state.needed_bits > _QUICK_BITS
            and (budget.settles_from or state.effort > _SOON_SETTLED)
        ):
            executor.start()
        try:
            reports = executor.run(_worth_starting(state, budget), deadline)
        except OutOfTime:
            return Stop.SECONDS
        state.absorb(reports)
        standing = state.standing()
        _log.info("effort %g: complete through %d bits", standing.effort, standing.complete_bits)
        on_round(standing)
    return Stop.PROVED


def is_settled(state: State) -> bool:
    """Whether even the most promising tasks are unlikely to pay, and no proof or certain program is near."""
    may_be_proved = state.needed_bits <= longest_unsplit(state.problem) + _PROVABLE_SPLITS
    if may_be_proved and state.work < WORK_AN_EFFORT:
        return False
    if state.walk and state.walk.has_answer(state.frontier) and not state.is_opening:
        return True
    if state.walk and state.walk.share(state.frontier) == 1:
        return False
    has_tasks = any(isinstance(task, Task) for task in state.open_tasks())
    is_unlikely = state.surplus_delay >= (0 if state.problem.data.ordered else _SETTLED_UNORDERED)
    return not state.archive.opening and (is_unlikely or (state.archive.is_idle and not has_tasks))


def _worth_starting(state: State, budget: Budget) -> list[Round]:
    """The open rounds, or only the first if that is likely to be the last."""
    work = state.work + sum(expected_work(task, state) for task in state.rounds[0].tasks)
    return state.rounds[:1] if budget.is_spent(work) else state.rounds
