"""Where a search stands, and what its next round holds. Nothing here depends on workers or on a clock."""

import math
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache
from typing import NamedTuple, Protocol

from shortlaw.language.needs import varies
from shortlaw.language.primitives import ANYTHING, HOLE
from shortlaw.machine.exact.run import score
from shortlaw.machine.fast.run import MARGIN, enclose
from shortlaw.search.dovetail import Batch, longest_unsplit, parts_of
from shortlaw.search.entries import Entry
from shortlaw.search.explorers import Expedition, Explorer
from shortlaw.search.formulas.patterns import TryFormula
from shortlaw.search.frontier import Frontier
from shortlaw.search.guided.fitted import Fitted
from shortlaw.search.guided.jobs import GuidedTask, Try
from shortlaw.search.guided.lane import Lane
from shortlaw.search.guided.pursuit import Attempt, GuidedReport
from shortlaw.search.lanes import explorers_for
from shortlaw.search.levin import EXHAUSTIVE_STEPS, ExactBatch, Pending, Report
from shortlaw.search.problem import WORK_AN_EFFORT, Problem

_SMALLEST_ROUND, _USUAL_ROUND, _ROUND_GROWTH = 0.15e6, 0.4e6, 0.05
"""Rounds double until they reach the usual size. Later each is this share of the work so far."""
_DOVETAIL_SHARE, _PROVING_SHARE, _EXACT_SHARE = 0.22, 0.7, 0.04
_PROVABLE_BITS, _FIRST_BITS = 30, 15
_MANY_CELLS = 20_000
"""With more, each survivor is so dear that a round takes one length at a time."""
PROVABLE_CELLS = 16
"""Data with more occupied cells than this is hardly ever proved at once."""
_BEHIND_LAST_RESORT = 40.0
_EXACT_BATCH = 0.1e6
_OUTCLASSED_BITS, _OUTCLASSED_SHARE = 25.0, 0.02
"""When no fixed law comes this close to the leader, the guided lane keeps only this share of the work."""
_GUIDED, _SWEEP, _EXACT = "guided", "sweep", "exact"


class Task(Protocol):
    def run(self, problem: Problem, frontier: Frontier) -> Report: ...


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
    """An explorer's, when it gave its last job. That job may have left it with none."""

    @property
    def usual_work(self) -> float:
        return (self.work + 0.2e6) / (self.tasks + 4)


@dataclass
class State:
    problem: Problem
    frontier: Frontier
    lane: Lane = field(default_factory=Lane)
    explorers: list[Explorer] = field(default_factory=list)
    next_batch: Batch = field(default_factory=lambda: Batch(1, 0))
    pending: list[Pending] = field(default_factory=list)
    programs: int = 0
    attempts: list[Attempt] = field(default_factory=list)
    history: list[Leader] = field(default_factory=list)
    accounts: dict[str, _Account] = field(default_factory=dict)
    batch_work: float = 0.12e6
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
        names = _GUIDED, _SWEEP, _EXACT, *(explorer.name for explorer in explorers)
        return State(
            problem,
            Frontier(problem.penalty, ceiling, [entry], [entry]),
            explorers=explorers,
            history=[Leader(entry, 0.0)],
            accounts={name: _Account() for name in names},
        )

    @property
    def work(self) -> float:
        return sum(account.work for account in self.accounts.values())

    @property
    def covered_bits(self) -> int:
        return self.next_batch.length - 1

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
    def _is_covered(self) -> bool:
        return self.covered_bits >= self.needed_bits

    def _threats(self) -> list[Pending]:
        best, penalty = self.frontier.score(self.frontier.ranked[0]), float(self.problem.penalty)
        return [one for one in self.pending if penalty * len(one.codeword) + one.low <= best]

    @property
    def is_proved(self) -> bool:
        return self.covered_bits >= self.winning_bits and not self._threats()

    def plan(self) -> list[Task]:
        """The next round, longest tasks first. It is empty when nothing could change the winner."""
        size = max(min(self.work, _USUAL_ROUND), _ROUND_GROWTH * self.work, _SMALLEST_ROUND)
        if len(self.attempts) < len(self.problem.tries):
            return self._tries()
        if self._is_covered:
            return self._exact_batches(self._threats(), size, math.inf)
        if self._may_prove_before_fitting:
            return self._batches(size)
        if not self.problem.exhaustive and self.lane.is_new:
            return list(self.lane.next_jobs(1))
        return self._shared_round(size)

    def absorb(self, tasks: list[Task], reports: list[Report]) -> None:
        """In the order of the plan, whichever finished first."""
        before, shares = self.work, self._shares()
        for task, report in zip(tasks, reports, strict=True):
            self._charge(_lane_of(task), report.work + self._merge(report), shares)
            self._teach(task, report)
        self._drop_hopeless()
        self.effort = _effort_between(before, self.work)
        self._note_leader()

    def _tries(self) -> list[Task]:
        return [
            (TryFormula if varies(pattern) and HOLE() in pattern.walk() else Try)(pattern)
            for pattern in self.problem.tries
        ]

    @property
    def _may_prove_before_fitting(self) -> bool:
        return len(self.problem.data.cells) <= PROVABLE_CELLS and self.covered_bits < _FIRST_BITS

    def _shared_round(self, size: float) -> list[Task]:
        """The exact machine and the dovetailer catch up with their shares. The other lanes get the rest."""
        total = self.work + size
        exact_work = _EXACT_SHARE * total - self.accounts[_EXACT].work
        tasks = self._exact_batches(self.pending, min(exact_work, size / 4), self.covered_bits)
        share = _PROVING_SHARE if self.needed_bits <= _PROVABLE_BITS else _DOVETAIL_SHARE
        sweep_work = min(share * total - self.accounts[_SWEEP].work, size) if self._shares() else size
        if sweep_work < size:
            tasks = [*self._jobs(size - max(sweep_work, 0), 3 if size >= _USUAL_ROUND else 1), *tasks]
        return tasks + self._batches(sweep_work)

    def _shares(self) -> dict[str, float]:
        """The claims of the lanes that have work to do."""
        shares = {explorer.name: explorer.share(self.frontier) for explorer in self.explorers}
        if not self.problem.exhaustive and not self.lane.is_idle:
            fixed = (entry for entry in self.frontier.ranked if not varies(entry.program))
            gap = min(map(self.frontier.score, fixed), default=math.inf) - self.frontier.score(
                self.frontier.ranked[0]
            )
            shares[_GUIDED] = (
                gap < _OUTCLASSED_BITS or self.accounts[_GUIDED].work < _OUTCLASSED_SHARE * self.work
            )
        return {name: share for name, share in shares.items() if share > 0}

    def _jobs(self, work: float, fewest: int) -> list[Task]:
        """Each job goes to the lane that is furthest behind its share."""
        jobs: list[Task] = []
        turns = {name: account.turns for name, account in self.accounts.items()}
        while shares := self._shares():
            name = min(shares, key=turns.__getitem__)
            usual = self.accounts[name].usual_work
            if work < usual / 2 and len(jobs) >= fewest:
                break
            jobs += [one.next_job() for one in self.explorers if one.name == name] or self.lane.next_jobs(1)
            self.accounts[name].last_share = 1.0 if name == _GUIDED else shares[name]
            turns[name], work = turns[name] + usual / shares[name], work - usual
        return jobs

    def _batches(self, work: float) -> list[Task]:
        batches: list[Task] = []
        # The bound is frozen within a round, and a loose one makes the longer lengths slow.
        unsplit = longest_unsplit(self.problem)
        first = unsplit - 13 if self.problem.exhaustive else _FIRST_BITS if self.lane.is_new else unsplit - 6
        longest = min(self.needed_bits, max(self.covered_bits + 3, first))
        if len(self.problem.data.cells) > _MANY_CELLS:
            longest = min(longest, max(self.covered_bits + 1, 11))
        while work > 0 and self.next_batch.length <= longest:
            length, part = self.next_batch.length, self.next_batch.part
            batches.append(self.next_batch)
            self.next_batch = (
                Batch(length, part + 1) if part + 1 < parts_of(length, self.problem) else Batch(length + 1, 0)
            )
            work -= self.batch_work * min(1.6 ** (length - unsplit), 1.0)
        return batches

    def _exact_batches(self, queue: list[Pending], work: float, phase: float) -> list[Task]:
        is_capped = self.problem.exhaustive and self.problem.max_bits is not None
        due = [
            one for one in queue if one.phase <= phase and not (is_capped and one.budget > EXHAUSTIVE_STEPS)
        ]
        if work <= 0 or not due:
            return []
        due = sorted(due)[: int(work / 200) + 1]
        self.pending = sorted(set(self.pending).difference(due))
        count = min(math.ceil(work / _EXACT_BATCH), len(due))
        return [ExactBatch(tuple(due[first::count]), work / count) for first in range(count)]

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
            next(one for one in self.explorers if one.name == task.lane).learn(task, report)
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
        complete = max(self.covered_bits, (self.problem.max_bits or 0) * self._is_covered)
        return Standing(
            self.frontier.copy(),
            tuple(sorted(self.lane.fits.values(), key=lambda fitted: fitted.total)),
            tuple(self.attempts),
            tuple(self.history),
            complete,
            self.programs,
            len(self._threats() if self._is_covered else self.pending),
            self.is_proved,
            self.effort,
        )


def _lane_of(task: Task) -> str:
    if isinstance(task, Expedition):
        return task.lane
    return _SWEEP if isinstance(task, Batch) else _EXACT if isinstance(task, ExactBatch) else _GUIDED


def _effort_between(before: float, after: float) -> float:
    """A short figure for an effort that starts the round that began at `before`, and no later one."""
    low, high = Fraction(before / WORK_AN_EFFORT), Fraction(after / WORK_AN_EFFORT)
    for places in range(2, 18):
        effort: float = math.floor(high * 10**places) / 10**places
        if effort > low:
            return effort
    return float(high)
