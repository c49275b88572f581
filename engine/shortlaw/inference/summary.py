"""Gathers what is said about a finished search beside its programs."""

from dataclasses import dataclass, replace
from random import Random

import numpy as np

from shortlaw.fit.lifting import Lifter, is_liftable
from shortlaw.fit.models import parameters
from shortlaw.fit.tables import counts_by_cell, table_program
from shortlaw.fit.views import View
from shortlaw.inference.baselines import shorter_learner
from shortlaw.inference.estimates import Estimate, Refit, refit, table_estimates
from shortlaw.inference.goodness import FREE_TABLE, Goodness, check, exemption
from shortlaw.inference.predictive import blended, predictive
from shortlaw.inference.ranks import check_varying
from shortlaw.language.codec import length
from shortlaw.language.needs import varies
from shortlaw.language.primitives import WEIGHTED
from shortlaw.language.terms import Term
from shortlaw.machine.exact.run import score
from shortlaw.search.entries import Entry
from shortlaw.search.fits import Fit
from shortlaw.search.problem import Problem
from shortlaw.search.state import Standing
from shortlaw.search.structures import structure
from shortlaw.search.tasks import Attempt

_MOST_REFITTED_WEIGHTS, _MOST_PARAMETERS = 40, 60
_WINNER_SHARE = 0.3
"""Beside 1 for the blend. The winner has paid in full for being searched for, and the others have not."""


@dataclass(frozen=True)
class FittedLaw:
    """One structure at maximum likelihood."""

    program: Term
    estimates: tuple[Estimate, ...]
    goodness: Goodness


@dataclass(frozen=True)
class Summary:
    fitted: FittedLaw
    predictive: Term
    baseline: Entry
    baseline_name: str
    tried: tuple[FittedLaw | None, ...]
    """For each of the user's candidates that has holes."""
    learner: Entry | None = None
    """A learned family that did not compete, and is shorter than the winner."""


def summarise(problem: Problem, standing: Standing, baseline: tuple[Entry, str]) -> Summary:
    with np.errstate(all="ignore"):
        winner, view = standing.frontier.ranked[0].program, problem.view
        attempts = zip(problem.tries, standing.attempts, strict=False)
        tried = tuple(_tried_fit(pattern, attempt, problem) for pattern, attempt in attempts)
        if varies(winner):
            fitted = _varying_fit(_refit_program(winner, problem), winner, problem)
            shares = [(1.0, fitted.program), (1 / (problem.data.n + 1), baseline[0].program)]
        else:
            fitted, shares = _fixed_views(problem, standing, view)
        blend = blended(shares, problem.data.n, problem.data.labels is not None)
        return Summary(fitted, blend, *baseline, tried, shorter_learner(problem, standing.frontier))


def _fixed_views(
    problem: Problem, standing: Standing, view: View
) -> tuple[FittedLaw, list[tuple[float, Term]]]:
    """For a winner that is the same in every row: its fit, and the shares of the predictive law."""
    winner = standing.frontier.ranked[0].program
    refitted = _no_worse(_refit_program(winner, problem), winner, problem)
    fitted = _along_context(_fit(refitted) or _unfitted(winner, problem), problem)
    members = [(one.model, _program_bits(one, problem)) for one in standing.fits if not one.varies]
    is_member = refitted is not None and refitted.view is view
    if refitted and is_member:
        members.insert(0, (refitted.model, length(winner)))
    # Where the blend cannot weigh the winner, that counts as much as all the rest.
    share = _WINNER_SHARE if is_member or _is_long_table(winner) else 1.0
    programs = [(share, fitted.program), *predictive(members, problem.data, view)]
    total = sum(weight for weight, _ in programs)
    return fitted, [(weight / total, program) for weight, program in programs]


def _program_bits(fitted: Fit, problem: Problem) -> float:
    return (fitted.total - fitted.data_bits) / max(float(problem.penalty), 1e-3)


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
        return _varying_fit(refitted, attempt.program, problem)
    fit = _fit(_no_worse(refitted, attempt.program, problem))
    return fit and _along_context(fit, problem)


def _along_context(fit: FittedLaw, problem: Problem) -> FittedLaw:
    """A law that reads no context is still checked along all of it."""
    if not problem.data.has_context:
        return fit
    return replace(fit, goodness=check_varying(fit.program, problem, fit.goodness))


def _varying_fit(refitted: Refit | None, program: Term, problem: Problem) -> FittedLaw:
    found = _no_worse(refitted, program, problem)
    fitted, estimates = (found.program, found.estimates) if found else (program, ())
    return FittedLaw(fitted, estimates, check_varying(fitted, problem))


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
    return refit(model, view, [column.name for column in problem.data.inputs])


def _fit(refitted: Refit | None) -> FittedLaw | None:
    return FittedLaw(refitted.program, refitted.estimates, check(refitted)) if refitted else None


def _unfitted(program: Term, problem: Problem) -> FittedLaw:
    """A long table's weights are the counts. Anything else that floats cannot fit stays as it is."""
    counts = counts_by_cell(problem.data) if _is_long_table(program) else None
    if counts is not None:
        weights = [round(count) for count in counts]
        table = table_program(problem.data, weights)
        if structure(table) == structure(program):
            return FittedLaw(table, table_estimates(weights), FREE_TABLE)
    return FittedLaw(program, (), exemption(program) or Goodness(unchecked="the law could not be refitted"))
