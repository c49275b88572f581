"""What is done after the last round: in full, or after Ctrl-C as far as a second allows."""

import _thread
import signal
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from shortlaw.inference.baselines import baseline
from shortlaw.inference.goodness import Goodness
from shortlaw.inference.predictive import PredictiveLaw
from shortlaw.inference.summary import FittedLaw, Summary, summarise
from shortlaw.search.entries import Entry, certify
from shortlaw.search.executor import Executor
from shortlaw.search.problem import Problem
from shortlaw.search.state import Leader, Round, Standing
from shortlaw.search.tasks import Certify

_RUNNER_UP_CELLS = 100_000
"""Certifying takes time for each distinct cell, so data with very many gets fewer runners-up."""
CERTIFYING_SECONDS = 0.5
"""After Ctrl-C, for the exact machine. The baseline gets half as long before that."""
_ENDING_SECONDS = 1.0
"""After Ctrl-C, in all. The summary gets what is left."""


class Ending(NamedTuple):
    standing: Standing
    """Its frontier ranks only the programs to show."""
    summary: Summary
    omitted: tuple[str, ...] = ()
    """Of "certificate" and "summary", what there was no time for."""


def _shown(standing: Standing, problem: Problem) -> list[Entry]:
    return standing.frontier.ranked[: 1 + _RUNNER_UP_CELLS // len(problem.data.cells)]


def _ranking(standing: Standing, entries: list[Entry]) -> Standing:
    frontier = standing.frontier
    ranked = sorted((entry for entry in entries if entry.certified is not None), key=frontier.order)
    return replace(standing, frontier=replace(frontier, ranked=ranked))


def _with_baseline(standing: Standing, problem: Problem, plain: Entry) -> Standing:
    """So that even a search that was cut short never loses to it. An exhaustive one uses no fit."""
    frontier = standing.frontier.copy()
    if (
        problem.exhaustive
        or not problem.allows(plain.length)
        or frontier.order(plain) >= frontier.order(frontier.ranked[0])
    ):
        return standing
    frontier.add([plain], problem)
    leaders = [Leader(plain, standing.effort)] if frontier.ranked[0].codeword == plain.codeword else []
    return replace(standing, frontier=frontier, history=(*standing.history, *leaders))


def end_in_full(standing: Standing, problem: Problem, executor: Executor) -> Ending:
    plain = baseline(problem, standing.frontier)
    standing = _with_baseline(standing, problem, plain[0])
    reports = executor.run([Round([Certify(one) for one in _shown(standing, problem)], standing.frontier)])
    entries = [report.entries[0] for report in reports]
    if entries[0].certified is None:
        # The leader is dropped, and a proof about it goes too. There is always the last resort.
        standing, last_resort = replace(standing, proved=False), standing.history[0].entry
        if all(entry.certified is None for entry in entries):
            entries.append(certify(last_resort, problem)[0])
    standing = _ranking(standing, entries)
    return Ending(standing, summarise(problem, standing, plain))


def end_in_haste(standing: Standing, problem: Problem) -> Ending:
    """A winner that cannot be certified in time shows the upper bound that floats gave."""
    started, entries, summaries = time.monotonic(), list[Entry](), list[Summary]()
    plain = [(standing.history[0].entry, "the last resort")]
    within(CERTIFYING_SECONDS / 2, lambda: plain.append(baseline(problem, standing.frontier)))
    standing = _with_baseline(standing, problem, plain[-1][0])
    leader, shown = standing.frontier.ranked[0], _shown(standing, problem)
    within(CERTIFYING_SECONDS, lambda: entries.extend(certify(entry, problem)[0] for entry in shown))
    is_certified = bool(entries) and entries[0].certified is not None
    ranking = _ranking(
        standing, entries if is_certified else [replace(leader, certified=Fraction(leader.high))]
    )
    within(
        started + _ENDING_SECONDS - time.monotonic(),
        lambda: summaries.append(summarise(problem, ranking, plain[-1])),
    )
    omitted = ("certificate",) * (not is_certified) + ("summary",) * (not summaries)
    if not summaries:
        winner = ranking.frontier.ranked[0].program
        blend = PredictiveLaw.of_programs([(1.0, winner)], problem.data)
        unfitted = FittedLaw(winner, (), Goodness(unchecked="there was no time"))
        summaries.append(Summary(unfitted, blend, *plain[-1], ()))
    return Ending(ranking, summaries[0], omitted)


def is_interruption(error: BaseException | None) -> bool:
    """Ctrl-C while a kernel hands back its arrays arrives as the cause of a SystemError."""
    while isinstance(error, SystemError):
        error = error.__cause__
    return isinstance(error, KeyboardInterrupt)


def within(seconds: float, work: Callable[[], None]) -> None:
    """Breaks the work off at the end of the time, just as another Ctrl-C would."""
    can_interrupt = (
        threading.current_thread() is threading.main_thread()
        and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    )
    timer = threading.Timer(seconds, _thread.interrupt_main if can_interrupt else lambda: None)
    try:
        if seconds > 0:
            try:
                timer.start()
                work()
            finally:
                timer.cancel()
                timer.join()
    except (KeyboardInterrupt, SystemError) as error:
        if not is_interruption(error):
            raise
