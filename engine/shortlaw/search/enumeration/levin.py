"""Programs that wait for the exact machine, on Levin's schedule.

In phase k a program of l bits has a budget in proportion to 2^(k - l). So each gets unbounded time in the
end, and none that loops can hold up the rest.
"""

import math
from dataclasses import dataclass

import numpy as np

from shortlaw.coding.bits import BitReader
from shortlaw.fit.work import WORK_A_CALL, WORK_A_KERNEL_STEP
from shortlaw.language.codec import read
from shortlaw.language.needs import has_loop, varies
from shortlaw.language.terms import Term
from shortlaw.machine.exact.run import Status, Verdict, score
from shortlaw.search.backlog import Pending
from shortlaw.search.entries import Entry
from shortlaw.search.frontier import Frontier
from shortlaw.search.problem import Problem, exact_work
from shortlaw.search.reports import Report

EXHAUSTIVE_STEPS = 1 << 18
"""Where an exhaustive search of bounded length gives up on a program."""
_FAST_ROWS_A_STEP, _STEPS_AN_EXACT_ROW = 8, 64
"""The rates at which a budget of steps buys rows, on the fast machine and on the exact one."""


@dataclass(frozen=True)
class ExactBatch:
    """Runs programs in turn until its allowance is spent, and hands the rest back."""

    queue: tuple[Pending, ...]
    allowance: float

    def __str__(self) -> str:
        return f"{len(self.queue)} programs on the exact machine"

    def run(self, problem: Problem, frontier: Frontier) -> Report:
        report, frontier = Report(), frontier.copy()
        for waiting in self.queue:
            if report.work >= self.allowance:
                report.pending.add([waiting])
                continue
            program, limit = read(BitReader(waiting.codeword)), frontier.limit(len(waiting.codeword))
            run = _run_varying if varies(program) else _run_fixed
            verdict, work = run(program, problem, waiting.budget, limit)
            report.work += 4 * WORK_A_CALL + work
            low = max(waiting.low, verdict.lower_bits)
            if verdict.status is Status.OUT_OF_STEPS and low <= limit and low < math.inf:
                report.pending.add([Pending(waiting.phase + 1, waiting.codeword, low)])
                continue
            report.programs += verdict.status is not Status.INVALID
            if verdict.status is Status.OK and low <= limit:
                report.admit(Entry.of(program, low, verdict.upper_bits, verdict.data_bits), frontier, problem)
        return report


def _run_fixed(program: Term, problem: Problem, budget: int, limit: float) -> tuple[Verdict, float]:
    verdict = score(program, problem.probe_cells, budget, limit)
    if verdict.status is not Status.OK or verdict.lower_bits > limit or problem.probe_cells == problem.data:
        return verdict, exact_work(verdict)
    whole = score(program, problem.data, budget, limit)
    return whole, exact_work(verdict) + exact_work(whole)


def _run_varying(program: Term, problem: Problem, budget: int, limit: float) -> tuple[Verdict, float]:
    """The budget also buys rows: many on the fast machine, and few on the exact one."""
    rows, work = len(problem.row_arrays), 0.0
    if rows <= budget * _FAST_ROWS_A_STEP and not has_loop(program):
        low, high, steps = problem.enclose(program)
        work = WORK_A_KERNEL_STEP * steps
        if low > limit or low == math.inf or problem.is_narrow(low, high):
            return Verdict(Status.OK if high < math.inf else Status.OUT_OF_STEPS, low, high), work
    first = budget // _STEPS_AN_EXACT_ROW
    verdict = score(program, problem.data, budget, limit, np.arange(min(first, rows)))
    work += exact_work(verdict)
    is_partial = verdict.status is Status.OK and first < rows
    return Verdict(Status.OUT_OF_STEPS, verdict.lower_bits) if is_partial else verdict, work
