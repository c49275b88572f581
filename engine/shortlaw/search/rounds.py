"""The search loop."""

import logging
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum

from shortlaw.search.entries import Entry, certify
from shortlaw.search.frontier import Frontier
from shortlaw.search.levin import Report
from shortlaw.search.problem import WORK_AN_EFFORT, Problem
from shortlaw.search.state import Standing, State
from shortlaw.search.workers import OutOfTime, Workers, load_kernels

_QUICK_BITS = 23
"""A search that ends within this length is over before other processes could start."""
_RUNNER_UP_CELLS = 100_000
"""Certifying takes time for each distinct cell, so data with very many gets fewer runners-up."""
_log = logging.getLogger(__name__)


class Stop(StrEnum):
    PROVED = "proved"
    EXHAUSTED = "exhausted"
    EFFORT = "effort"
    SECONDS = "seconds"
    INTERRUPTED = "interrupted"


@dataclass(frozen=True)
class Budget:
    effort: float = math.inf
    seconds: float = math.inf


def search(
    problem: Problem, budget: Budget, workers: int | None, on_round: Callable[[Standing], None]
) -> tuple[Standing, Stop]:
    """The standing after the last whole round, with its ranked programs certified."""
    load_kernels()  # Before the clock starts, and before each worker would compile its own.
    state, crew = State.start(problem), Workers(problem, workers)
    standing, deadline = state.standing(), time.monotonic() + budget.seconds
    try:
        while True:
            if standing.proved:
                stop = Stop.PROVED
                break
            if not (tasks := state.plan()):
                stop = Stop.EXHAUSTED
                break
            if state.work / WORK_AN_EFFORT >= budget.effort:
                stop = Stop.EFFORT
                break
            if state.work and state.needed_bits > _QUICK_BITS:
                crew.start()
            state.absorb(tasks, crew.run(tasks, state.frontier, deadline))
            standing = state.standing()
            _log.info("effort %g: complete through %d bits", standing.effort, standing.complete_bits)
            on_round(standing)
    except OutOfTime:
        stop = Stop.SECONDS
    except (KeyboardInterrupt, SystemError) as error:
        if not _is_interruption(error):
            raise
        stop = Stop.INTERRUPTED
    return replace(standing, frontier=_certified(standing.frontier, crew)), stop


def _is_interruption(error: BaseException | None) -> bool:
    """Ctrl-C while a kernel hands back its arrays arrives as the cause of a SystemError."""
    while isinstance(error, SystemError):
        error = error.__cause__
    return isinstance(error, KeyboardInterrupt)


@dataclass(frozen=True)
class _Certify:
    entry: Entry

    def __str__(self) -> str:
        return f"certifying a program of {self.entry.length} bits"

    def run(self, problem: Problem, frontier: Frontier) -> Report:
        entry, work = certify(self.entry, problem)
        return Report([entry], work=work)


def _certified(frontier: Frontier, crew: Workers) -> Frontier:
    shown = frontier.ranked[: 1 + _RUNNER_UP_CELLS // len(crew.problem.data.cells)]
    reports = crew.run([_Certify(entry) for entry in shown], frontier)
    entries = [report.entries[0] for report in reports if report.entries[0].certified is not None]
    return replace(frontier, ranked=sorted(entries, key=frontier.order))
