"""From values and options to a result."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from fractions import Fraction
from functools import partial
from os import PathLike
from typing import Any, NamedTuple

from shortlaw.api.checks import positive, whole_from
from shortlaw.api.conduct import conduct
from shortlaw.api.findings import Baseline, Searched, Step, Tried
from shortlaw.api.programs import Program, ProgramLike, source_text
from shortlaw.api.results import Result
from shortlaw.api.scoring import Score, score
from shortlaw.data.observations import Observations
from shortlaw.data.values import observe
from shortlaw.errors import InputError
from shortlaw.inference.summary import FittedLaw
from shortlaw.language.codec import length
from shortlaw.language.needs import check_needs
from shortlaw.language.parser import parse
from shortlaw.language.primitives import ANYTHING
from shortlaw.language.terms import Term
from shortlaw.machine.exact.run import Status
from shortlaw.runtime.cluster import Cluster
from shortlaw.runtime.ending import Ending
from shortlaw.runtime.workers import Workers
from shortlaw.search.entries import MOST_BITS, Entry
from shortlaw.search.problem import Problem
from shortlaw.search.rounds import DEFAULT_BUDGET, Budget, Stop
from shortlaw.search.state import Standing
from shortlaw.store.checkpoints import Checkpoint

MAX_WORKERS = 1024


class Progress(NamedTuple):
    """How a search stands after a round."""

    leader: Step
    searched: Searched


def discover(
    values: Any,
    *,
    effort: float | None = None,
    seconds: float | None = None,
    max_bits: int | None = None,
    exhaustive: bool = False,
    penalty: float | Fraction = 1,
    families: bool | None = None,
    tries: ProgramLike | Iterable[ProgramLike] = (),
    workers: int | None = None,
    cluster: str | None = None,
    out: str | PathLike[str] | None = None,
    resume: bool = False,
    force: bool = False,
    progress: Callable[[Progress], None] | None = None,
    **data_options: Any,
) -> Result:
    """Searches for the program that makes `penalty` * program bits + data bits least.

    `values` is a list, an array, a Series, a frame or `Observations`. The data options (`resolution`,
    `counts`, `column`, `count`, `censored`, `ordered`, `symbols`, `given`) are as for `observe`.
    docs/commands.md describes the search options.
    """
    if max_bits is not None:
        # With less room, even the last resort is out, and some data would have no description.
        max_bits = whole_from(len(ANYTHING.codeword), "max_bits", max_bits)
    if workers is not None and whole_from(1, "workers", workers) > MAX_WORKERS:
        raise InputError(f"`workers` may be at most {MAX_WORKERS}.")
    if not positive("penalty", penalty, zero_allowed=True) and max_bits is None:
        raise InputError("With a penalty of 0, longer programs always win. Give `max_bits` too.")
    if cluster is not None and (workers is not None or not isinstance(cluster, str) or not cluster.strip()):
        raise InputError(
            "`cluster` takes the address of a Dask scheduler, and then `workers` does not apply."
        )
    if resume and out is None:
        raise InputError("`resume` continues the run in a file. Name that file with `out`.")
    budget = _budget(effort, seconds, exhaustive, is_bounded=max_bits is not None)
    data = observe(values, **data_options)
    candidates = [tries] if isinstance(tries, str | PathLike | Program) else tries
    patterns = tuple(_pattern(candidate, data) for candidate in candidates)
    families = data.ordered and data.labels is not None if families is None else families
    problem = Problem(data, Fraction(str(penalty)), max_bits, exhaustive, patterns, families)

    def on_round(standing: Standing) -> None:
        if progress:
            progress(Progress(_step(problem, standing.frontier.ranked[0]), _searched(problem, standing, "")))

    keeps_budget = resume and effort is None and seconds is None
    checkpoint = (
        None if out is None else Checkpoint(out, problem, None if keeps_budget else budget, resume, force)
    )
    executor = Workers(problem, workers) if cluster is None else Cluster(problem, cluster)
    return conduct(
        executor, checkpoint.budget if checkpoint else budget, checkpoint, on_round, partial(_result, problem)
    )


def _pattern(candidate: ProgramLike, data: Observations) -> Term:
    if isinstance(candidate, Program):
        return Program.over(candidate, data).term
    like = Program.named(ANYTHING(), data)
    term = parse(source_text(candidate), holes=True, inputs=like.inputs, labels=like.label_names)
    check_needs(term, data)
    return term


def _named(term: Term, problem: Problem) -> Program:
    return Program.named(term, problem.data)


def _budget(effort: float | None, seconds: float | None, exhaustive: bool, is_bounded: bool) -> Budget:
    if effort is not None and seconds is not None:
        raise InputError("Give `effort` or `seconds`, not both.")
    if seconds is not None:
        return Budget(seconds=positive("seconds", seconds))
    if effort is not None:
        return Budget(effort=positive("effort", effort, zero_allowed=True))
    return Budget(effort=math.inf if is_bounded else 1.0) if exhaustive else DEFAULT_BUDGET


def _step(problem: Problem, entry: Entry, effort: float | None = None) -> Step:
    bits = (entry.low + entry.high) / 2 if entry.certified is None else entry.certified
    return Step(_named(entry.program, problem), round(float(min(max(bits, 0), MOST_BITS)), 5), effort)


def _searched(problem: Problem, standing: Standing, stopped: str) -> Searched:
    counts = standing.complete_bits, standing.programs, standing.unresolved
    return Searched(*counts, standing.proved, stopped, standing.effort, str(problem.vocabulary))


def _tried(pattern: Term, program: Term | None, fit: FittedLaw | None, problem: Problem) -> Tried:
    scored = program and score(_named(program, problem), problem.data)
    competed = program is None or (problem.allows(length(program)) and problem.competes(program))
    tried = Tried(str(_named(pattern, problem)), scored, competed=competed)
    if fit is None:
        return tried
    return replace(
        tried,
        fitted=_named(fit.program, problem),
        parameters=fit.estimates,
        intervals=fit.intervals,
        fit=fit.goodness,
    )


def _result(problem: Problem, ending: Ending, stop: Stop) -> Result:
    standing, summary, omitted = ending
    frontier = standing.frontier
    scores = [frontier.order(entry)[0] for entry in frontier.ranked]
    odds = [2.0 ** -float(min(score - scores[0], Fraction(2000))) for score in scores]
    winner, *others = [
        (
            _named(entry.program, problem),
            problem.data,
            Status.OK,
            entry.certified,
            "",
            share / math.fsum(odds),
        )
        for entry, share in zip(frontier.ranked, odds, strict=True)
    ]
    total = Score(*winner).total_bits or 0
    plain = _step(problem, summary.baseline)
    attempts = zip(problem.tries, standing.attempts, summary.tried, strict=False)
    return Result(
        *winner,
        fitted=_named(summary.fitted.program, problem),
        parameters=summary.fitted.estimates,
        intervals=summary.fitted.intervals,
        rough=summary.fitted.rough or summary.fitted.program,
        fit=summary.fitted.goodness,
        predictive_law=summary.predictive,
        effects=summary.effects,
        baseline=Baseline(summary.baseline_name, plain.program, plain.total_bits, plain.total_bits - total),
        learned=_step(problem, summary.learner) if summary.learner else None,
        tried=tuple(_tried(pattern, attempt.program, fit, problem) for pattern, attempt, fit in attempts),
        runners_up=tuple(Score(*fields) for fields in others),
        history=tuple(_step(problem, *leader) for leader in standing.history),
        records=tuple(_step(problem, entry) for entry in frontier.records),
        searched=_searched(problem, standing, str(stop)),
        penalty=problem.penalty,
        omitted=omitted,
    )
