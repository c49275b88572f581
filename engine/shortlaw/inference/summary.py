"""Gathers what is said about a finished search beside its programs."""

from dataclasses import dataclass, replace
from random import Random

import numpy as np

from shortlaw.fit.lifting import Lifter, is_liftable
from shortlaw.fit.models import parameters
from shortlaw.fit.objective import Objective
from shortlaw.fit.tables import counts_by_cell, table_program
from shortlaw.fit.views import View
from shortlaw.fit.work import Meter
from shortlaw.inference.baselines import shorter_learner
from shortlaw.inference.confirmation import with_confirmed_rule
from shortlaw.inference.effects import Effect, effects
from shortlaw.inference.estimates import Estimate, Interval, Refit, refit, table_estimates, table_intervals
from shortlaw.inference.goodness import FREE_TABLE, Goodness, check, exemption
from shortlaw.inference.predictive import PredictiveLaw
from shortlaw.inference.ranks import check_varying
from shortlaw.inference.stacking import predictive_law
from shortlaw.language.names import labels_of
from shortlaw.language.needs import varies
from shortlaw.language.primitives import WEIGHTED
from shortlaw.language.terms import Term
from shortlaw.machine.exact.run import score
from shortlaw.search.entries import Entry
from shortlaw.search.problem import Problem
from shortlaw.search.state import Standing
from shortlaw.search.structures import structure
from shortlaw.search.tasks import Attempt

_MOST_REFITTED_WEIGHTS, _MOST_PARAMETERS = 40, 60
"""A longer table takes its counts as weights, and a program that varies and has more is not refitted."""


@dataclass(frozen=True)
class FittedLaw:
    """One structure at maximum likelihood."""

    program: Term
    estimates: tuple[Estimate, ...]
    goodness: Goodness
    intervals: tuple[Interval, ...] = ()
    rough: Term | None = None

    @staticmethod
    def of(refitted: Refit, goodness: Goodness) -> "FittedLaw":
        return FittedLaw(refitted.program, refitted.estimates, goodness, refitted.intervals, refitted.rough)


@dataclass(frozen=True)
class Summary:
    fitted: FittedLaw
    predictive: PredictiveLaw
    baseline: Entry
    baseline_name: str
    tried: tuple[FittedLaw | None, ...]
    """For each of the user's candidates that has holes."""
    learner: Entry | None = None
    """A learned family that did not compete, and is shorter than the winner."""
    effects: tuple[Effect, ...] = ()


def summarise(problem: Problem, standing: Standing, baseline: tuple[Entry, str]) -> Summary:
    with np.errstate(all="ignore"):
        leader = standing.frontier.ranked[0]
        attempts = zip(problem.tries, standing.attempts, strict=False)
        tried = tuple(_tried_fit(pattern, attempt, problem) for pattern, attempt in attempts)
        winner = leader.program
        refitted = _no_worse(_refit_program(winner, problem), winner, problem)
        if varies(winner):
            fitted = _varying_fit(refitted, winner, problem)
        else:
            fitted = _along_context(_fit(refitted) or _unfitted(winner, problem), problem)
        model = _model_of(leader, refitted, problem)
        law, starts = predictive_law(problem, standing, model)
        law = with_confirmed_rule(law, winner, problem)
        found = effects(problem, winner, model, next(iter(starts), None))
        return Summary(fitted, law, *baseline, tried, shorter_learner(problem, standing.frontier), found)


def _model_of(leader: Entry, refitted: Refit | None, problem: Problem) -> Term | None:
    """In the search's own view of the data. None unless floats give it about the bits that it has."""
    if refitted and refitted.view is problem.view:
        return refitted.model
    if not is_liftable(leader.program):
        return None
    local, view = problem.framed(leader.program)
    if view is not problem.view:
        return None
    model = Lifter(view, frees_constants=False, rng=Random(0)).model(local)
    objective = Objective(model, view.data_for(model), Meter())
    return model if objective.at(objective.start).bits < 1.1 * leader.high + 10 else None


def _is_worse(fitted: Term, program: Term, problem: Problem) -> bool:
    """Whether a refit may have lost bits, as it can where floats cannot follow the law."""
    low, high, _ = problem.enclose(fitted)
    rival = problem.enclose(program)[1]
    if (low <= rival < high and not problem.is_narrow(low, high)) or rival == np.inf:
        low, rival = (score(term, problem.data).upper_bits for term in (fitted, program))
    return low > rival + 1e-4


def _no_worse(refitted: Refit | None, program: Term, problem: Problem) -> Refit | None:
    return None if refitted and _is_worse(refitted.program, program, problem) else refitted


def _tried_fit(pattern: Term, attempt: Attempt, problem: Problem) -> FittedLaw | None:
    if attempt.model is None or attempt.program is None:
        return None
    refitted = _refit(attempt.model, problem.framed(pattern)[1], problem)
    if varies(pattern):
        return _varying_fit(_no_worse(refitted, attempt.program, problem), attempt.program, problem)
    fit = _fit(_no_worse(refitted, attempt.program, problem))
    return fit and _along_context(fit, problem)


def _along_context(fit: FittedLaw, problem: Problem) -> FittedLaw:
    """A law that reads no context is still checked along all of it."""
    if not problem.data.has_context:
        return fit
    return replace(fit, goodness=check_varying(fit.program, problem, fit.goodness))


def _varying_fit(found: Refit | None, program: Term, problem: Problem) -> FittedLaw:
    goodness = check_varying(found.program if found else program, problem)
    return FittedLaw.of(found, goodness) if found else FittedLaw(program, (), goodness)


def _is_long_table(program: Term) -> bool:
    return any(
        term.primitive in WEIGHTED and len(term.args) > _MOST_REFITTED_WEIGHTS for term in program.walk()
    )


def _refit_program(program: Term, problem: Problem) -> Refit | None:
    if not is_liftable(program) or _is_long_table(program):
        return None
    local, view = problem.framed(program)
    model = Lifter(view, frees_constants=True, rng=Random(0)).model(local)
    count = len(parameters(model))
    return _refit(model, view, problem) if 0 < count <= _MOST_PARAMETERS or not varies(program) else None


def _refit(model: Term, view: View, problem: Problem) -> Refit | None:
    return refit(model, view, [column.name for column in problem.data.inputs], labels_of(problem.data))


def _fit(refitted: Refit | None) -> FittedLaw | None:
    return FittedLaw.of(refitted, check(refitted)) if refitted else None


def _unfitted(program: Term, problem: Problem) -> FittedLaw:
    """A long table's weights are the counts. Anything else that floats cannot fit stays as it is."""
    counts = counts_by_cell(problem.data) if _is_long_table(program) else None
    if counts is not None:
        weights = [round(count) for count in counts]
        table = table_program(problem.data, weights)
        if structure(table) == structure(program):
            estimates = table_estimates(weights)
            return FittedLaw(table, estimates, FREE_TABLE, table_intervals(estimates, problem.data.n))
    return FittedLaw(program, (), exemption(program) or Goodness(unchecked="the law could not be refitted"))
