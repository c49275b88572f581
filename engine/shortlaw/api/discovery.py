"""From values and options to a result."""

import logging
import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from fractions import Fraction
from os import PathLike
from typing import Any, NamedTuple

from shortlaw.api.checks import positive, whole_from
from shortlaw.api.conduct import Course, conduct
from shortlaw.api.findings import Baseline, Progress, Searched, Step, Tried
from shortlaw.api.joint.tables import check_not_given, observe_table, wants_table
from shortlaw.api.programs import Program, ProgramLike, source_text
from shortlaw.api.results import Result
from shortlaw.api.scores import Score
from shortlaw.api.scoring import score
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
from shortlaw.runtime.ending import Ending, end_in_full, end_in_haste
from shortlaw.runtime.workers import Workers
from shortlaw.search.entries import MOST_BITS, Entry
from shortlaw.search.executor import Executor, Posed
from shortlaw.search.problem import Problem
from shortlaw.search.rounds import COLUMN_RULES, DEFAULT_BUDGET, Budget, Rules, Stop, looks_long
from shortlaw.search.state import Standing, State
from shortlaw.store.checkpoints import Checkpoint, ColumnCheckpoint
from shortlaw.store.predictive import predictive_json
from shortlaw.store.runs import Json, standing_json

MAX_WORKERS = 1024
_log = logging.getLogger(__name__)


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
) -> Any:
    """Searches for the program that makes `penalty` * program bits + data bits least.

    `values` is a list, an array, a Series, a frame or `Observations`. The data options (`resolution`,
    `counts`, `column`, `count`, `censored`, `ordered`, `symbols`, `given`) are as for `observe`.
    docs/commands.md describes the search options. It returns a `Result`.

    With `columns`, or with `all_columns` and no `column`, it returns the `JointResult` for a whole table.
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
    if effort is not None and seconds is not None:
        raise InputError("Give `effort` or `seconds`, not both.")
    stated = None if effort is None else Budget(effort=positive("effort", effort, zero_allowed=True))
    stated = stated if seconds is None else Budget(seconds=positive("seconds", seconds))
    candidates = [tries] if isinstance(tries, str | PathLike) or not isinstance(tries, Iterable) else tries
    weight = Fraction(str(penalty))
    if wants_table(values, data_options):
        from shortlaw.api.joint.discovery import TableCourse, table_problem
        from shortlaw.search.joint.rounds import default_budget
        from shortlaw.store.joint_runs import TableCheckpoint

        check_not_given(max_bits=max_bits, exhaustive=exhaustive, families=families)
        whole = table_problem(observe_table(values, **data_options), weight, candidates)
        search = _Search(whole, TableCourse(whole, progress), TableCheckpoint, default_budget(whole))
    else:
        data = observe(values, **data_options)
        patterns = tuple(_pattern(candidate, data) for candidate in candidates)
        families = data.ordered and data.labels is not None if families is None else families
        column = Problem(data, weight, max_bits, exhaustive, patterns, families)
        usual = Budget(effort=1.0 if max_bits is None else math.inf) if exhaustive else DEFAULT_BUDGET
        search = _Search(column, _ColumnCourse(column, progress), ColumnCheckpoint, usual)
    asked = stated or (None if resume else search.usual)
    checkpoint = None if out is None else search.checkpoint(out, search.problem, asked, resume, force)
    executor = Workers(search.problem, workers) if cluster is None else Cluster(search.problem, cluster)
    budget = checkpoint.budget if checkpoint else stated or search.usual
    return conduct(search.course, executor, budget, checkpoint)


class _Search(NamedTuple):
    problem: Posed
    course: Course[Any, Any, Any]
    checkpoint: type[Checkpoint[Any, Any]]
    usual: Budget


class _ColumnCourse(NamedTuple):
    problem: Problem
    progress: Callable[[Progress], None] | None
    rules: Rules[State] = COLUMN_RULES

    def looks_long(self, budget: Budget) -> bool:
        return looks_long(self.problem, budget)

    def start(self) -> State:
        return State.start(self.problem)

    def tell(self, standing: Standing) -> None:
        _log.info("effort %g: complete through %d bits", standing.effort, standing.complete_bits)
        if self.progress:
            leader = _step(self.problem, standing.frontier.ranked[0])
            self.progress(Progress(leader, _searched(self.problem, standing, "")))

    def end(
        self, standing: Standing, stop: Stop, executor: Executor | None
    ) -> tuple[Result, Callable[[], Json]]:
        problem = self.problem
        ending = end_in_full(standing, problem, executor) if executor else end_in_haste(standing, problem)
        result = _result(problem, ending, stop)

        def stored() -> Json:
            """The file holds no data to work the evidence out from later."""
            evidence = [one._asdict() for one in result.evidence] if executor else []
            return standing_json(ending.standing, problem, str(stop)) | {
                "result": result.to_json() | {"evidence": evidence},
                "predictive_law": predictive_json(result.predictive_law),
            }

        return result, stored


def _pattern(candidate: ProgramLike, data: Observations) -> Term:
    if isinstance(candidate, Program):
        return Program.over(candidate, data).term
    like = Program.named(ANYTHING(), data)
    term = parse(source_text(candidate), holes=True, inputs=like.inputs, labels=like.label_names)
    check_needs(term, data)
    return term


def _named(term: Term, problem: Problem) -> Program:
    return Program.named(term, problem.data)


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
    posteriors = [share / math.fsum(odds) for share in odds]
    winner, *others = [
        (_named(entry.program, problem), problem.data, Status.OK, entry.certified, "", posterior)
        for entry, posterior in zip(frontier.ranked, posteriors, strict=True)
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
