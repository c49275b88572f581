"""Where a search stands, and how the reports of a round change that."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

from shortlaw.fit.work import WORK_AN_EFFORT
from shortlaw.language.primitives import ANYTHING
from shortlaw.machine.fast.run import MARGIN, enclose
from shortlaw.search.archive import Archive
from shortlaw.search.backlog import Backlog, Limit
from shortlaw.search.deterministic.walk import Stretch, Walk
from shortlaw.search.entries import Entry, certify
from shortlaw.search.enumeration.dovetail import Batch, parts_of
from shortlaw.search.enumeration.levin import ExactBatch
from shortlaw.search.fits import Fit
from shortlaw.search.frontier import Frontier
from shortlaw.search.moves.deterministic import loop_steps
from shortlaw.search.moves.table import opening_steps
from shortlaw.search.problem import Problem
from shortlaw.search.reports import Report
from shortlaw.search.tasks import Attempt, Certify, Outcome, Task, Try

_BEHIND_LAST_RESORT = 40.0
"""In bits. A program that is further behind `anything` is not even a runner-up."""
_SETTLING_DELAY = 3.0
"""Each 1 more doubles the promise that a task needs to pay, and so ends searches sooner."""
HEURISTIC, WALK, SWEEP, EXACT = "heuristic", "walk", "sweep", "exact"
"""The accounts: the heuristic search, and three parts of the complete one."""


Runnable = Batch | ExactBatch | Stretch | Task | Try | Certify
"""Each has `run(problem, frontier)`, which gives a `Report`."""


@dataclass(frozen=True, eq=False)
class Round:
    tasks: list[Runnable]
    frontier: Frontier
    """As it stood when the round was planned. Each task prunes against it."""


class Leader(NamedTuple):
    entry: Entry
    effort: float


@dataclass(frozen=True)
class Standing:
    """What is known after a whole round."""

    frontier: Frontier
    fits: tuple[Fit, ...]
    attempts: tuple[Attempt, ...]
    history: tuple[Leader, ...]
    complete_bits: int
    programs: int
    unresolved: int
    proved: bool
    effort: float


@dataclass
class State:
    problem: Problem
    frontier: Frontier
    archive: Archive
    walk: Walk | None
    rounds: list[Round] = field(default_factory=list)
    """Those planned and not yet absorbed, oldest first."""
    next_batch: Batch = field(default_factory=lambda: Batch(1, 0))
    pending: Backlog = field(default_factory=Backlog)
    programs: int = 0
    attempts: list[Attempt] = field(default_factory=list)
    history: list[Leader] = field(default_factory=list)
    accounts: dict[str, float] = field(
        default_factory=lambda: dict.fromkeys((HEURISTIC, WALK, SWEEP, EXACT), 0.0)
    )
    """The work of each."""
    batch_work: float = 0.07e6
    """What a full-sized batch takes: a running average, in which the latest counts for a quarter."""
    last_delay: float = 0.0
    """That of the last task whose report has come in."""
    walk_credit: float = 0.0
    """The work that the walk is owed."""
    effort: float = 0.0

    @staticmethod
    def start(problem: Problem) -> "State":
        """The last resort leads at first, so that there is always an answer."""
        low, high, _ = enclose(ANYTHING(), problem.cells)
        entry = Entry.of(ANYTHING(), low, high)
        if not high - low < 1 + 1e-3 * low:  # Floats leave too much in doubt, even for a first bound.
            entry = certify(entry, problem)[0]
        ceiling = float(problem.penalty) * entry.length + entry.high + _BEHIND_LAST_RESORT
        frontier = Frontier(problem.penalty, ceiling, [entry], [entry])
        return State(
            problem,
            frontier,
            Archive(opening_steps(problem), is_idle=problem.exhaustive),
            Walk.of(problem),
            history=[Leader(entry, 0.0)],
        )

    @property
    def work(self) -> float:
        return sum(self.accounts.values())

    @property
    def covered_bits(self) -> int:
        batches = (task for task in self.open_tasks() if isinstance(task, Batch))
        return next(batches, self.next_batch).length - 1

    @property
    def winning_bits(self) -> float:
        """No longer program can beat the leader, since none spends less on the data than the floor."""
        floor = self.problem.floor_bits * (1 - 1e-15) - MARGIN
        spare = self.frontier.leading_score - floor
        return spare // float(self.problem.penalty) if self.problem.penalty else math.inf

    @property
    def needed_bits(self) -> float:
        return min(self.winning_bits, self.problem.max_bits or math.inf)

    @property
    def is_covered(self) -> bool:
        return self.covered_bits >= self.needed_bits

    @property
    def is_proved(self) -> bool:
        return self.covered_bits >= self.winning_bits and not self.unresolved(self.winning_limit)

    @property
    def has_untried(self) -> bool:
        return len(self.attempts) < len(self.problem.tries)

    @property
    def is_opening(self) -> bool:
        """Whether a step that comes before all others is still to report."""
        is_under_way = any(not (task.parent or task.delay) for task in self.open_moves())
        return bool(self.archive.opening) or is_under_way

    @property
    def surplus_delay(self) -> float:
        """By how much the most promising open task is less so than pays.

        A longer leader has more to lose: the promise that pays falls with the square of its length.
        """
        delay = min((task.delay for task in self.open_moves()), default=self.last_delay)
        allowed_for_length = 2 * math.log2(self.frontier.ranked[0].length)
        return delay - allowed_for_length + _SETTLING_DELAY

    def open_tasks(self) -> Iterator[Runnable]:
        return (task for round_ in self.rounds for task in round_.tasks)

    def open_moves(self) -> list[Task]:
        return [task for task in self.open_tasks() if isinstance(task, Task)]

    def winning_limit(self, length: int) -> float:
        """With more data bits than this, a program cannot win."""
        return self.frontier.leading_score - float(self.problem.penalty) * length

    def unresolved(self, limit: Limit) -> int:
        """How many programs wait for the exact machine, or are on it, with a lower bound within the limit."""
        running = (one for task in self.open_tasks() if isinstance(task, ExactBatch) for one in task.queue)
        return self.pending.count_within(limit) + sum(one.low <= limit(len(one.codeword)) for one in running)

    def absorb(self, reports: list[Report]) -> None:
        """Closes the oldest round. Its reports merge in the order of its tasks, whichever finished first."""
        before = self.work
        for task, report in zip(self.rounds.pop(0).tasks, reports, strict=True):
            self.programs += report.programs
            self.pending.merge(report.pending)
            work = report.work + self.frontier.add(report.entries, self.problem)
            if not isinstance(task, Try):  # The user's own candidates come on top of the budget.
                self.accounts[account_of(task)] += work
            if isinstance(report, Outcome):
                self.attempts += report.attempts
                self.last_delay = task.delay if isinstance(task, Task) else self.last_delay
                self.archive.add(task.step.move if isinstance(task, Task) else "try", report)
            elif isinstance(task, Batch) and parts_of(task.length, self.problem) > 1:
                self.batch_work = (3 * self.batch_work + report.work) / 4
        self.programs += self.pending.drop_beyond(self.frontier.limit)
        self.effort = effort_between(before, self.work) if self.work > before else self.effort
        self._note_leader()
        for step in loop_steps(self.problem, self.work):
            self.archive.follow(step, is_urgent=True)

    def _note_leader(self) -> None:
        if (leader := self.frontier.ranked[0]).codeword != self.history[-1].entry.codeword:
            self.history.append(Leader(leader, self.effort))
            if not self.problem.exhaustive:
                self.archive.adopt(leader.program, self.frontier.leading_score)

    def standing(self) -> Standing:
        # A proof rules out every longer program, and so covers any length that was asked for.
        complete = max(self.covered_bits, (self.problem.max_bits or 0) * self.is_covered)
        return Standing(
            self.frontier.copy(),
            tuple(self.archive.ranked()),
            tuple(self.attempts),
            tuple(self.history),
            complete,
            self.programs,
            self.unresolved(self.winning_limit if self.is_covered else lambda length: math.inf),
            self.is_proved,
            self.effort,
        )


def account_of(task: Runnable) -> str:
    return {Batch: SWEEP, ExactBatch: EXACT, Stretch: WALK}.get(type(task), HEURISTIC)


def effort_between(before: float, after: float) -> float:
    """A short figure for an effort that starts the round that began at `before`, and no later one."""
    low, high = Fraction(before / WORK_AN_EFFORT), Fraction(after / WORK_AN_EFFORT)
    for places in range(2, 18):
        effort: float = math.floor(high * 10**places) / 10**places
        if effort > low:
            return effort
    return float(high)
