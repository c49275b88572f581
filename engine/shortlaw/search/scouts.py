"""How the jobs for sequences and labels put their proposals to the frontier."""

import math
from abc import abstractmethod
from dataclasses import dataclass, field

import numpy as np

from shortlaw.language.codec import length
from shortlaw.language.needs import varies
from shortlaw.language.terms import Term
from shortlaw.machine.exact.run import Status, score
from shortlaw.machine.fast.compiler import compile_terms, runs_by_row
from shortlaw.machine.fast.layout import Integers
from shortlaw.machine.fast.run import NO_HOLES
from shortlaw.search.entries import Entry
from shortlaw.search.explorers import Expedition
from shortlaw.search.frontier import Frontier
from shortlaw.search.levin import Report
from shortlaw.search.problem import SCREENED_ROWS, WORK_A_CALL, WORK_A_KERNEL_STEP, Problem, exact_work
from shortlaw.search.structures import structure

_WORK_A_NODE = 25.0
_FIRST_ROWS, _CHANGES, _TRIAL_STEPS = 24, 8, 1 << 15
_WORK_AN_EARLIER_ROW = 0.03
_EXACT_WORK, _EXACT_WORK_A_ROW = 3e6, 5.0
"""A proposal is dropped if the exact machine needs more than this to score it."""


def longest_winner(frontier: Frontier) -> float:
    """No longer program can beat the leader, even if the data costs it nothing."""
    return frontier.score(frontier.ranked[0]) / float(frontier.penalty) if frontier.penalty else math.inf


def telling_rows(problem: Problem) -> Integers:
    """The first rows, and the first where a value is new or changes."""

    def find() -> Integers:
        places = problem.sheet.rows.places
        news = np.sort(np.unique(places, return_index=True)[1])[:_CHANGES]
        changes = np.flatnonzero(np.diff(places))[: _CHANGES // 2]
        first = np.arange(min(_FIRST_ROWS, len(places)))
        return np.unique(np.concatenate([first, news, changes, changes + 1]))

    return problem.noted("telling rows", find)


@dataclass
class ScoutReport(Report):
    is_cut_short: bool = False
    """Whether more work could find more."""
    order: int = 0
    """How far back the data was found to depend on itself."""
    first_read: Term | None = None
    """What the first test of a tree read, if the tree has several tests that pay."""


@dataclass
class Scout:
    problem: Problem
    frontier: Frontier
    """A private copy, which tightens as the job goes."""
    report: ScoutReport = field(default_factory=ScoutReport)

    @property
    def penalty(self) -> float:
        return float(self.problem.penalty)

    def could_win(self, bits: int) -> bool:
        return bits <= longest_winner(self.frontier) and self.problem.allows(bits)

    def offer(self, program: Term, estimate: float = 0.0) -> None:
        """Scores a program, unless its estimated data bits leave it no place in the frontier."""
        self.report.work += _WORK_A_NODE * sum(1 for _ in program.walk())
        bits = length(program)
        limit = self.frontier.limit(bits, structure(program))
        if estimate <= limit and self.problem.allows(bits) and (entry := self._scored(program, limit)):
            self.report.admit(entry, self.frontier, self.problem)

    def _scored(self, program: Term, limit: float) -> Entry | None:
        problem, report = self.problem, self.report
        is_plain = varies(program) and runs_by_row(program)
        if is_plain and not (self._starts_well(program, limit) and self._passes_trial(program)):
            return None
        low, high, steps = problem.enclose(program)
        report.work += 4 * WORK_A_CALL + WORK_A_KERNEL_STEP * steps
        if low > limit or low == math.inf:
            return None
        if problem.is_narrow(low, high):
            return Entry.of(program, low, high)
        allowance = _EXACT_WORK + _EXACT_WORK_A_ROW * len(problem.sheet)
        verdict = score(program, problem.data, allowance=allowance)
        report.work += exact_work(verdict)
        return Entry.of(program, low, high).with_verdict(verdict) if verdict.status is Status.OK else None

    def _passes_trial(self, program: Term) -> bool:
        """On the exact machine, and so also where floats are blind."""
        rows = telling_rows(self.problem)
        trial = score(program, self.problem.data, _TRIAL_STEPS, only=rows)
        self.report.work += 4 * WORK_A_CALL + exact_work(trial) + _WORK_AN_EARLIER_ROW * int(rows[-1])
        return trial.status is Status.OK

    def _starts_well(self, program: Term, limit: float) -> bool:
        sheet = self.problem.sheet
        code, balls = compile_terms([program], sheet.symbols), (NO_HOLES, NO_HOLES)
        bounds, steps = sheet.bound_bits(code, np.zeros(1, np.int64), balls, np.array([limit]), SCREENED_ROWS)
        self.report.work += 2 * WORK_A_CALL + WORK_A_KERNEL_STEP * steps
        return bool(bounds[0] <= limit and bounds[0] < math.inf)


class Errand(Expedition):
    """A job that proposes programs through a scout."""

    def run(self, problem: Problem, frontier: Frontier) -> Report:
        scout = Scout(problem, frontier.copy())
        with np.errstate(all="ignore"):
            self.work(scout)
        return scout.report

    @abstractmethod
    def work(self, scout: Scout) -> None: ...
