"""A closer look at the noise around a good formula: a spread that varies, or a shape that is not a bell."""

import math
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from shortlaw.data.observations import Observations
from shortlaw.language.needs import longest_lag
from shortlaw.language.primitives import ANYTHING, SHIFT, STRETCH
from shortlaw.language.terms import Term
from shortlaw.machine.fast.layout import Floats
from shortlaw.search.entries import Entry
from shortlaw.search.formulas.centres import centre, term_values
from shortlaw.search.formulas.finishing import Finisher
from shortlaw.search.formulas.forms import Free, constant, scaled, tidy, variables
from shortlaw.search.formulas.growth import grown
from shortlaw.search.formulas.laws import NORMAL, STUDENT, Laws
from shortlaw.search.formulas.pruning import simplified
from shortlaw.search.formulas.seeds import seeds
from shortlaw.search.formulas.spelling import loose, spelled
from shortlaw.search.formulas.targets import Candidate, Frame, Target
from shortlaw.search.frontier import Frontier
from shortlaw.search.guided.lane import Lane
from shortlaw.search.guided.pursuit import Pursuit
from shortlaw.search.problem import Problem

_SHAPE_WORK = 0.3e6
_STRIKING = 3.5


def vary_spread(candidate: Candidate, frame: Frame, pursuit: Pursuit) -> None:
    """Fits a formula to the sizes of the residuals, then both formulas together."""
    target, meter = frame.target("additive"), pursuit.meter
    f, is_early = (
        target.values(candidate.form),
        (frame.chosen < target.table(candidate.form).lag) | (frame.counts == 0),
    )
    residuals = frame.y - f
    usual = math.sqrt(np.mean(residuals[~is_early] ** 2))
    spread = Target.spread(frame, np.where(is_early, usual, residuals))
    found = spread.fitted([constant(Free(usual))], meter)
    if not found:
        return
    found = spread.fitted(
        [*seeds(spread, meter, is_thorough=False), *grown(found[0].form, spread, meter, 12)], meter, most=2
    )
    best = min((simplified(one, spread, meter)[0] for one in found), key=lambda one: one.total)
    if not variables(best.form):
        return
    for grander in spread.fitted(grown(best.form, spread, meter, 16), meter, most=1):
        best = min(best, simplified(grander, spread, meter)[0], key=lambda one: one.total)
    # The formula for the centre is fitted again, now that the quiet rows count for more.
    weighted = Target.weighted(frame, 1 / np.maximum(spread.values(best.form), usual / 1e6))
    for refit in weighted.fitted([candidate.form], meter):
        form = simplified(refit, weighted, meter)[0].form
        laws = Laws(form, frame.y, f, frame.width, with_bases=False)
        heavy = laws.located(STUDENT, form, spelled(tidy(scaled(best.form, 0.8))), loose(5))
        Finisher(pursuit).offer_best([laws.located(NORMAL, form, spelled(best.form)), heavy])


def vary_shape(program: Term, frame: Frame, pursuit: Pursuit) -> None:
    """Holds the program's formula still, and lets the guided lane explain what is left."""
    formula = program.args[0] if program.primitive in (SHIFT, STRETCH) else centre(program)
    f = term_values(formula, frame) if formula else None
    if formula is None or f is None or not frame.is_seen.all():
        return
    kept = (frame.chosen >= (longest_lag(formula) or 0)) & (frame.counts > 0)
    is_factor = program.primitive is STRETCH
    residuals = (frame.y / f if is_factor else frame.y - f)[kept]
    if not np.isfinite(residuals).all() or _is_bell_shaped(residuals):
        return
    for law in _best_laws(residuals, frame.counts[kept], pursuit):
        pursuit.offer((STRETCH if is_factor else SHIFT)(formula, law), 0.0)


def _is_bell_shaped(residuals: Floats) -> bool:
    z, n = (residuals - residuals.mean()) / (residuals.std() + 1e-300), len(residuals)
    return (
        not max(abs(np.mean(z**3)) * math.sqrt(n / 6), abs(np.mean(z**4) - 3) * math.sqrt(n / 24)) > _STRIKING
        or z.std() < 0.5
    )


def _best_laws(residuals: Floats, counts: Floats, pursuit: Pursuit) -> Iterator[Term]:
    low, high = np.quantile(residuals, [0.1, 0.9])
    resolution = Fraction(10) ** math.floor(math.log10((high - low or np.ptp(residuals)) / 300))
    cells, places = np.unique(np.rint(residuals / float(resolution)), return_inverse=True)
    data = Observations(
        tuple(map(int, cells.tolist())), tuple(map(int, np.bincount(places, counts))), resolution
    )
    problem, lane, work = Problem(data, pursuit.problem.penalty), Lane(), 0.0
    frontier = Frontier(problem.penalty, math.inf)
    frontier.add([Entry.of(ANYTHING(), *problem.enclose(ANYTHING())[:2])], problem)
    while work < _SHAPE_WORK and not lane.is_idle:
        (job,) = lane.next_jobs(1)
        report = job.run(problem, frontier)
        work += report.work + frontier.add(report.entries, problem)
        lane.learn(job, report.fits)
    pursuit.meter.work += work
    yield from (entry.program for entry in frontier.ranked[:3])
