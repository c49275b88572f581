"""The search loop."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Generic, NamedTuple, Protocol, TypeVar, cast

from shortlaw.fit.work import WORK_AN_EFFORT
from shortlaw.search.enumeration.dovetail import longest_unsplit
from shortlaw.search.executor import Executor, OutOfTime
from shortlaw.search.executor import Round as AnyRound
from shortlaw.search.planning import PROVABLE_CELLS, expected_work, plan
from shortlaw.search.problem import Problem
from shortlaw.search.reports import Report
from shortlaw.search.state import Round, State

_QUICK_BITS = 23
"""A search that ends within this length is over before other processes could start."""
_QUICK_EFFORT, _QUICK_SECONDS = 0.1, 0.5
"""So is one with no larger budget."""
_PROVABLE_SPLITS = 5
"""A proof is in reach if its last length needs at most 2 to this power of batches."""
_SETTLED_UNORDERED = -1.5
"""A surplus delay. At -2.5, planted regressions and series begin to be missed."""
_SOON_SETTLED = 0.15
"""Most columns settle within this effort, where another process would only slow the start."""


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

    @property
    def may_settle_at_once(self) -> bool:
        return not self.settles_from

    def is_spent(self, work: float) -> bool:
        return work / WORK_AN_EFFORT >= self.effort


DEFAULT_BUDGET = Budget(effort=3.0, settles_from=0.0)


def looks_long(problem: Problem, budget: Budget) -> bool:
    """Whether it can be told, before the first round, that other processes are worth starting."""
    has_room = budget.effort > _QUICK_EFFORT and budget.seconds > _QUICK_SECONDS
    is_long_column = len(problem.data.cells) > PROVABLE_CELLS and not budget.may_settle_at_once
    is_rich = problem.data.has_context or is_long_column
    return has_room and is_rich and problem.allows(_QUICK_BITS + 1)


class Searching(Protocol):
    """The state of a search, of one column or of a table."""

    @property
    def rounds(self) -> Sequence[AnyRound]: ...
    @property
    def work(self) -> float: ...
    @property
    def effort(self) -> float: ...
    @property
    def has_untried(self) -> bool: ...
    @property
    def is_proved(self) -> bool: ...
    def absorb(self, reports: list[Report]) -> None: ...
    def standing(self) -> Any: ...


S = TypeVar("S", bound=Searching)


class Rules(NamedTuple, Generic[S]):
    plan: Callable[[S], None]
    """Opens the next rounds. It leaves none open when nothing could change the winner."""
    is_settled: Callable[[S], bool]
    is_long: Callable[[S, Budget], bool]
    """Whether other processes are worth starting now."""
    worth_starting: Callable[[S, Budget], Sequence[AnyRound]]


def search(
    state: Searching,
    budget: Budget,
    executor: Executor,
    on_round: Callable[[Any], None],
    rules: Rules[Any] | None = None,
) -> Stop:
    """`on_round` gets the standing. Only while it runs does the state stand between two rounds."""
    rules = cast(Rules[Searching], rules or COLUMN_RULES)
    if state.has_untried:  # A slow candidate must not use up the budget of the search.
        rules.plan(state)
        state.absorb(executor.run(state.rounds))
        on_round(state.standing())
    deadline = time.monotonic() + budget.seconds
    while not state.is_proved:
        rules.plan(state)
        if not state.rounds:
            return Stop.EXHAUSTED
        if state.effort >= budget.settles_from and rules.is_settled(state):
            return Stop.SETTLED
        if budget.is_spent(state.work):
            return Stop.EFFORT
        if rules.is_long(state, budget):
            executor.start()
        try:
            reports = executor.run(rules.worth_starting(state, budget), deadline)
        except OutOfTime:
            return Stop.SECONDS
        state.absorb(reports)
        on_round(state.standing())
    return Stop.PROVED


def _is_long(state: State, budget: Budget) -> bool:
    is_under_way = state.effort > _SOON_SETTLED if budget.may_settle_at_once else state.work > 0
    return is_under_way and state.needed_bits > _QUICK_BITS


def is_settled(state: State) -> bool:
    """Whether even the most promising tasks are unlikely to pay, and no proof or certain program is near."""
    may_be_proved = state.needed_bits <= longest_unsplit(state.problem) + _PROVABLE_SPLITS
    if may_be_proved and state.work < WORK_AN_EFFORT:
        return False
    if state.walk and state.walk.has_answer(state.frontier) and not state.is_opening:
        return True
    if state.walk and state.walk.share(state.frontier) == 1:
        return False
    is_unlikely = state.surplus_delay >= (0 if state.problem.data.ordered else _SETTLED_UNORDERED)
    return not state.archive.opening and (is_unlikely or (state.archive.is_idle and not state.open_moves()))


def _worth_starting(state: State, budget: Budget) -> list[Round]:
    """The open rounds, or only the first if that is likely to be the last."""
    work = state.work + sum(expected_work(task, state) for task in state.rounds[0].tasks)
    return state.rounds[:1] if budget.is_spent(work) else state.rounds


COLUMN_RULES = Rules[State](plan, is_settled, _is_long, _worth_starting)
