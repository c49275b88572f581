"""How a task puts its programs to the frontier."""

import math
from dataclasses import dataclass, field

import numpy as np

from shortlaw.fit.missing import guarded, guarded_where_it_pays, unguarded
from shortlaw.fit.work import WORK_A_CALL, WORK_A_KERNEL_STEP, WORK_A_NODE, Meter
from shortlaw.language.codec import length
from shortlaw.language.needs import varies
from shortlaw.language.terms import Term
from shortlaw.machine.exact.run import Status, score
from shortlaw.machine.fast.compiler import compile_terms, runs_by_row
from shortlaw.machine.fast.layout import Integers
from shortlaw.machine.fast.run import NO_HOLES
from shortlaw.search.entries import Entry
from shortlaw.search.frontier import Frontier
from shortlaw.search.problem import SCREENED_ROWS, Problem, exact_work
from shortlaw.search.reports import Report
from shortlaw.search.structures import structure

_FIRST_ROWS, _CHANGES = 24, 8
"""A guess is tried on so many first rows, and new values, before it runs on all."""
_TRIAL_STEPS = 1 << 15
"""The exact machine's budget for that trial."""
_WORK_AN_EARLIER_ROW = 0.03
_EXACT_WORK, _EXACT_WORK_A_ROW = 3e6, 5.0
"""A proposal is dropped if the exact machine needs more than this to score it."""


def longest_winner(frontier: Frontier) -> float:
    """No longer program can beat the leader, even if the data costs it nothing."""
    return frontier.leading_score / float(frontier.penalty) if frontier.penalty else math.inf


def telling_rows(problem: Problem) -> Integers:
    """The first rows, and the first where a value is new or changes."""

    def find() -> Integers:
        places = problem.row_arrays.rows.places
        news = np.sort(np.unique(places, return_index=True)[1])[:_CHANGES]
        changes = np.flatnonzero(np.diff(places))[: _CHANGES // 2]
        first = np.arange(min(_FIRST_ROWS, len(places)))
        return np.unique(np.concatenate([first, news, changes, changes + 1]))

    return problem.noted("telling rows", find)


@dataclass
class Scorer:
    problem: Problem
    frontier: Frontier
    """A private copy, which tightens as the task goes."""
    report: Report = field(default_factory=Report)
    meter: Meter = field(default_factory=Meter)

    @property
    def penalty(self) -> float:
        return float(self.problem.penalty)

    def could_win(self, bits: int) -> bool:
        return bits <= longest_winner(self.frontier) and self.problem.allows(bits)

    def offer(self, program: Term, estimate: float = 0.0) -> Entry | None:
        """Scores a program, unless its estimated data bits leave it no place in the frontier.

        Moves see missing inputs filled in. So it is tried both with stand-ins for those and without.
        """
        data, ways = self.problem.data, [program]
        if data.has_missing_inputs:
            rows = self.problem.view.rows()
            ways = [guarded_where_it_pays(program, rows), guarded(program, data), unguarded(program)]
        entry, *_ = [self._offer(way, estimate) for way in dict.fromkeys(ways)]
        return entry

    def _offer(self, program: Term, estimate: float) -> Entry | None:
        self.meter.work += WORK_A_NODE * sum(1 for _ in program.walk())
        bits = length(program)
        limit = self.frontier.limit(bits, structure(program))
        if estimate > limit or not self.problem.allows(bits):
            return None
        is_guess = not estimate and varies(program) and runs_by_row(program)
        if is_guess and not (self._starts_well(program, limit) and self._passes_trial(program)):
            return None
        if entry := self.scored(program, limit, _EXACT_WORK + _EXACT_WORK_A_ROW * self.problem.data.n):
            self.report.admit(entry, self.frontier, self.problem)
        return entry

    def scored(self, program: Term, limit: float = math.inf, allowance: float = math.inf) -> Entry | None:
        """None if it is not valid and possible. The exact machine is spared if it must pass the limit."""
        low, high, steps = self.problem.enclose(program)
        self.meter.work += 4 * WORK_A_CALL
        self.meter.charge(steps, len(self.problem.row_arrays) if varies(program) else 1)
        if low > limit or low == math.inf:
            return None
        if self.problem.is_narrow(low, high):
            return Entry.of(program, low, high)
        verdict = score(program, self.problem.data, allowance=allowance if varies(program) else math.inf)
        self.meter.work += exact_work(verdict)
        return Entry.of(program, low, high).with_verdict(verdict) if verdict.status is Status.OK else None

    def finished(self) -> Report:
        self.report.work += self.meter.work
        return self.report

    def _passes_trial(self, program: Term) -> bool:
        """On the exact machine, and so also where floats are blind."""
        rows = telling_rows(self.problem)
        trial = score(program, self.problem.data, _TRIAL_STEPS, only=rows)
        self.meter.work += 4 * WORK_A_CALL + exact_work(trial) + _WORK_AN_EARLIER_ROW * int(rows[-1])
        return trial.status is Status.OK

    def _starts_well(self, program: Term, limit: float) -> bool:
        row_arrays = self.problem.row_arrays
        code, balls = compile_terms([program], row_arrays.symbols), (NO_HOLES, NO_HOLES)
        bounds, steps = row_arrays.bound_bits(
            code, np.zeros(1, np.int64), balls, np.array([limit]), SCREENED_ROWS
        )
        self.meter.work += 2 * WORK_A_CALL + WORK_A_KERNEL_STEP * steps
        return bool(bounds[0] <= limit and bounds[0] < math.inf)
