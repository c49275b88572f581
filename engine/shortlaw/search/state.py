"""Where a search stands, and how the reports of a round change that."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache
from typing import NamedTuple, Protocol

from shortlaw.language.needs import varies
from shortlaw.language.primitives import ANYTHING
from shortlaw.machine.exact.run import score
from shortlaw.machine.fast.run import MARGIN, enclose
from shortlaw.search.dovetail import Batch, parts_of
from shortlaw.search.entries import Entry
from shortlaw.search.explorers import Expedition, Explorer
from shortlaw.search.frontier import Frontier
from shortlaw.search.guided.fitted import Fitted
from shortlaw.search.guided.jobs import GuidedTask
from shortlaw.search.guided.lane import Lane
from shortlaw.search.guided.pursuit import Attempt, GuidedReport
from shortlaw.search.lanes import explorers_for
from shortlaw.search.levin import ExactBatch, Pending, Report
from shortlaw.search.problem import WORK_AN_EFFORT, Problem

_BEHIND_LAST_RESORT = 40.0
_OUTCLASSED_BITS, _OUTCLASSED_SHARE = 25.0, 0.02
"""When no fixed law comes this close to the leader, the guided lane keeps only this share of the work."""
GUIDED, SWEEP, EXACT = "guided", "sweep", "exact"


class Task(Protocol):
    def run(self, problem: Problem, frontier: Frontier) -> Report: ...


@dataclass(frozen=True, eq=False)
class Round:
    tasks: list[Task]
    frontier: Frontier
    """As it stood when the round was planned. Each task prunes against it."""


class Leader(NamedTuple):
    entry: Entry
    effort: float


@dataclass(frozen=True)
class Standing:
    """What is known after a whole round."""

    frontier: Frontier
    fits: tuple[Fitted, ...]
    attempts: tuple[Attempt, ...]
    history: tuple[Leader, ...]
    complete_bits: int
    programs: int
    unresolved: int
    proved: bool
    effort: float


@dataclass
class _Account:
    work: float = 0.0
    tasks: int = 0
    turns: float = 0.0
    """The work, each part divided by the lane's share at the time."""
    last_share: float = 1.0
    """The lane's, when it gave its last job. That job may have left it with none."""

    @property
    def usual_work(self) -> float:
        return (self.work + 0.2e6) / (self.tasks + 4)


@dataclass
class State:
    problem: Problem
    frontier: Frontier
    lane: Lane = field(default_factory=Lane)
    explorers: list[Explorer] = field(default_factory=list)
    rounds: list[Round] = field(default_factory=list)
    """Those planned and not yet absorbed, oldest first."""
    next_batch: Batch = field(default_factory=lambda: Batch(1, 0))
    pending: list[Pending] = field(default_factory=list)
    programs: int = 0
    attempts: list[Attempt] = field(default_factory=list)
    history: list[Leader] = field(default_factory=list)
    accounts: dict[str, _Account] = field(default_factory=dict)
    batch_work: float = 0.07e6
    """What a full-sized batch took, when last one ran."""
    effort: float = 0.0

    @staticmethod
    def start(problem: Problem) -> "State":
        """The last resort leads at first, so that there is always an answer."""
        low, high, _ = enclose(ANYTHING(), problem.cells)
        entry = Entry.of(ANYTHING(), low, high)
        if not high - low < 1 + 1e-3 * low:
            entry = entry.with_verdict(score(entry.program, problem.data))
        ceiling = float(problem.penalty) * entry.length + entry.high + _BEHIND_LAST_RESORT
        explorers = explorers_for(problem)
        names = GUIDED, SWEEP, EXACT, *(explorer.name for explorer in explorers)
        return State(
            problem,
            Frontier(problem.penalty, ceiling, [entry], [entry]),
            Lane(_seeds=[]) if problem.labels else Lane(),
            explorers,
            history=[Leader(entry, 0.0)],
            accounts={name: _Account() for name in names},
        )

    @property
    def work(self) -> float:
        return sum(account.work for account in self.accounts.values())

    @property
    def covered_bits(self) -> int:
        batches = (task for task in self.open_tasks() if isinstance(task, Batch))
        return next(batches, self.next_batch).length - 1

    @property
    def winning_bits(self) -> float:
        """No longer program can beat the leader, since none spends less on the data than the floor."""
        floor = self.problem.floor_bits * (1 - 1e-15) - MARGIN
        spare = self.frontier.score(self.frontier.ranked[0]) - floor
        return spare // float(self.problem.penalty) if self.problem.penalty else math.inf

    @property
    def needed_bits(self) -> float:
        return min(self.winning_bits, self.problem.max_bits or math.inf)

    @property
    def is_covered(self) -> bool:
        return self.covered_bits >= self.needed_bits

    @property
    def is_proved(self) -> bool:
        return self.covered_bits >= self.winning_bits and not self.threats()

    @property
    def has_untried(self) -> bool:
        return len(self.attempts) < len(self.problem.tries)

    def open_tasks(self) -> Iterator[Task]:
        return (task for round_ in self.rounds for task in round_.tasks)

    def unresolved(self) -> list[Pending]:
        running = (one for task in self.open_tasks() if isinstance(task, ExactBatch) for one in task.queue)
        return [*self.pending, *running]

    def threats(self) -> list[Pending]:
        """The unresolved programs that could still win."""
        best, penalty = self.frontier.score(self.frontier.ranked[0]), float(self.problem.penalty)
        return [one for one in self.unresolved() if penalty * len(one.codeword) + one.low <= best]

    def explorer(self, name: str) -> Explorer:
        return next(one for one in self.explorers if one.name == name)

    def shares(self) -> dict[str, float]:
        """The claims of the lanes that have work to do."""
        shares = {explorer.name: explorer.share(self.frontier) for explorer in self.explorers}
        if not self.problem.exhaustive and not self.lane.is_idle:
            scores = [(self.frontier.score(entry), entry.program) for entry in self.frontier.ranked]
            is_close = any(
                total - scores[0][0] < _OUTCLASSED_BITS and not varies(one) for total, one in scores
            )
            shares[GUIDED] = float(is_close or self.accounts[GUIDED].work < _OUTCLASSED_SHARE * self.work)
        return {name: share for name, share in shares.items() if share > 0}

    def absorb(self, reports: list[Report]) -> None:
        """Closes the oldest round. Its reports merge in the order of its tasks, whichever finished first."""
        before, shares = self.work, self.shares()
        for task, report in zip(self.rounds.pop(0).tasks, reports, strict=True):
            work = report.work + self._merge(report)
            if not (isinstance(report, GuidedReport) and report.attempts):  # The user's own come on top.
                self._charge(lane_of(task), work, shares)
            self._teach(task, report)
        self._drop_hopeless()
        self.effort = _effort_between(before, self.work) if self.work > before else self.effort
        self._note_leader()

    def _merge(self, report: Report) -> float:
        """Returns the work that ranking its entries took."""
        self.programs += report.programs
        self.pending += report.pending
        return self.frontier.add(report.entries, self.problem)

    def _charge(self, name: str, work: float, shares: dict[str, float]) -> None:
        account = self.accounts[name]
        account.work, account.tasks = account.work + work, account.tasks + 1
        account.turns += work / shares.get(name, account.last_share)

    def _teach(self, task: Task, report: Report) -> None:
        """Each lane plans its next tasks from what its own have found."""
        if isinstance(task, GuidedTask) and isinstance(report, GuidedReport):
            self.lane.learn(task, report.fits)
            self.attempts += report.attempts
        elif isinstance(task, Expedition):
            self.explorer(task.lane).learn(task, report)
        elif isinstance(task, Batch) and parts_of(task.length, self.problem) > 1:
            self.batch_work = (3 * self.batch_work + report.work) / 4

    def _drop_hopeless(self) -> None:
        limit = cache(self.frontier.limit)
        still_open = [one for one in self.pending if one.low <= limit(len(one.codeword))]
        self.programs += len(self.pending) - len(still_open)
        self.pending = still_open

    def _note_leader(self) -> None:
        if self.frontier.ranked[0].codeword != self.history[-1].entry.codeword:
            self.history.append(Leader(self.frontier.ranked[0], self.effort))

    def standing(self) -> Standing:
        # A proof rules out every longer program, and so covers any length that was asked for.
        complete = max(self.covered_bits, (self.problem.max_bits or 0) * self.is_covered)
        return Standing(
            self.frontier.copy(),
            tuple(sorted(self.lane.fits.values(), key=lambda fitted: fitted.total)),
            tuple(self.attempts),
            tuple(self.history),
            complete,
            self.programs,
            len(self.threats() if self.is_covered else self.unresolved()),
            self.is_proved,
            self.effort,
        )


def lane_of(task: Task) -> str:
    if isinstance(task, Expedition):
        return task.lane
    return SWEEP if isinstance(task, Batch) else EXACT if isinstance(task, ExactBatch) else GUIDED


def _effort_between(before: float, after: float) -> float:
    """A short figure for an effort that starts the round that began at `before`, and no later one."""
    low, high = Fraction(before / WORK_AN_EFFORT), Fraction(after / WORK_AN_EFFORT)
    for places in range(2, 18):
        effort: float = math.floor(high * 10**places) / 10**places
        if effort > low:
            return effort
    return float(high)
