"""Moves that put filters around a noise: levels, trends, seasons and moving averages, on logs too."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial
from itertools import islice

import numpy as np

from shortlaw.fit.filters import filtered
from shortlaw.fit.least_squares.series import ONE, Guess, Series, Shape, Stage
from shortlaw.fit.models import (
    ADD,
    EXP,
    MULTIPLY,
    coefficient,
    node,
    rewritten,
    value_of,
)
from shortlaw.fit.periods import periods_in
from shortlaw.fit.rows import RowSample
from shortlaw.fit.trials import WITHIN_BITS
from shortlaw.fit.views import View
from shortlaw.fit.work import Meter
from shortlaw.language.needs import varies
from shortlaw.language.primitives import (
    AR,
    ARMA,
    DIVIDE,
    FILTERS,
    GUARDS,
    LEVEL,
    MA,
    MIX,
    OTHERWISE,
    PAST,
    SEASON,
    SMOOTH,
    TIME,
    WALK,
    indicator,
    input_at,
    literal,
    lookup,
)
from shortlaw.language.terms import Primitive, Term
from shortlaw.search.fits import Fit
from shortlaw.search.moves.innovations import Noise, noise_places
from shortlaw.search.moves.seeds import normal_at
from shortlaw.search.moves.site import Place, Site
from shortlaw.search.problem import Problem

_NORMAL, _POISSON, _NEGBINOMIAL = map(lookup, ("normal", "poisson", "negbinomial"))
_STEADY = (), (AR,), (MA,), (ARMA,)
_DRIFTING = (WALK,), (SMOOTH,), (WALK, AR), (WALK, MA), (WALK, ARMA)
_STEADY_SEASONS = (SEASON,), (SEASON, AR), (SEASON, ARMA)
_DRIFTING_SEASONS = (WALK, SEASON), (WALK, SEASON, MA), (WALK, SEASON, AR), (SMOOTH, SEASON)
FEWEST_ROWS = 6
"""A shorter series gets no model with memory."""
_MOST_PROPOSED = 6
"""So many guesses get a true fit."""
_MOST_FILTERS, _MOST_CHANGES = 5, 40
"""A guess grows to so many filters, and has a term added or dropped so many times."""
_MOST_LEVELS = 30
"""An input with more labels gets no term for each."""
_LEAST_RATIO = 1.1
"""Values closer together than this differ from their logs only by a factor."""
_SHORTEST_WAVE, _HARMONICS = 12, 3
"""A season of at least this period may also be a sum of so many waves."""
_DAYS_A_YEAR = Fraction(1461, 4)
_LEVEL_SHARES = 0.03, 0.1, 0.3, 0.7
"""The starts for the weight of the last count in its level."""
_LONGEST_UNGUARDED = 3
"""A longer lag leaves enough first rows to `anything` for a stand-in to be tried."""


def is_series(problem: Problem) -> bool:
    data = problem.data
    return data.ordered and data.n >= FEWEST_ROWS and len(data.cells) > 1


def stages_of(filters: Sequence[Primitive], period: int = 0) -> tuple[Stage, ...]:
    return tuple((primitive, period * (primitive is SEASON)) for primitive in filters)


def frames(rows: RowSample, penalty: float, meter: Meter) -> Iterator[tuple[Series, bool]]:
    """The values, and their logs if those differ; each with whether it holds the logs."""
    yield Series(rows.x, np.full(len(rows.x), rows.width), rows, penalty, meter), False
    if rows.x.max() > _LEAST_RATIO * rows.x.min() > 0:
        yield Series(np.log(rows.x), rows.width / rows.x, rows, penalty, meter), True


def likely_periods(series: Series, plain: Guess) -> list[int]:
    """Those that the user states. Or else those that the dates suggest, and those that the errors show."""
    data, positions = series.rows.arrays.data, series.rows.positions
    found = list(data.periods)
    if not data.is_period_stated:
        is_whole = len(plain.errors) == len(positions)
        errors = plain.errors if is_whole else np.diff(series.values, prepend=math.nan)
        found += periods_in(errors, positions, is_white=True)
    return [period for period in dict.fromkeys(found) if 1 < period < positions[-1]]


def _terms(series: Series, periods: Sequence[int]) -> list[Term]:
    """What a sum before the filters may hold: a level, a trend, the inputs, and the waves of long seasons."""
    terms = [ONE, TIME()]
    for place, given in enumerate(series.rows.arrays.data.inputs):
        levels = range(len(given.values)) if given.labels and 2 < len(given.values) <= _MOST_LEVELS else ()
        terms += [indicator("==", input_at(place), literal(level)) for level in levels]
        terms += [input_at(place)] * (len(given.labels or ()) <= 2)
    for period in (period for period in periods if period >= _SHORTEST_WAVE):
        for harmonic in range(1, _HARMONICS + 1):
            half = _DAYS_A_YEAR / 2 / harmonic if period == 365 else Fraction(period, 2 * harmonic)
            angle = MULTIPLY(DIVIDE(lookup("pi")(), literal(half)), TIME())
            terms += [lookup("sin")(angle), lookup("cos")(angle)]
    return terms


def _with_terms(series: Series, guess: Guess, terms: Sequence[Term]) -> Guess:
    """Adds the best term, or drops one, while that pays."""
    for _ in range(_MOST_CHANGES if guess.total < math.inf else 0):
        stages, own = guess.shape
        others = [term for term in terms if term not in own and not (term == ONE and guess.shape.drifts)]
        shapes = [Shape(stages, (*own, term)) for term in islice(series.promising(guess, others), 1)]
        for tries in (shapes, [Shape(stages, own[:k] + own[k + 1 :]) for k in range(len(own))]):
            best = min((series.refitted(guess, shape) for shape in tries), key=_total, default=guess)
            if best.total < guess.total:
                break
        else:
            break
        guess = best
    return guess


def _with_filters(series: Series, guess: Guess, periods: Sequence[int]) -> Guess:
    """Adds a filter while that pays. A further season goes after the first, and so before all others."""
    while len(stages := guess.shape.stages) < _MOST_FILTERS and guess.total < math.inf:
        tries = [series.refitted(guess, guess.shape._replace(stages=(*stages, (one, 0)))) for one in (AR, MA)]
        seasons = [place for place, (primitive, _) in enumerate(stages) if primitive is SEASON]
        for period in dict.fromkeys([*periods, *likely_periods(series, guess)]) if seasons else ():
            if (SEASON, period) not in stages:
                longer = *stages[: seasons[-1] + 1], (SEASON, period), *stages[seasons[-1] + 1 :]
                tries.append(series.fitted(guess.shape._replace(stages=longer)))
        if not (best := min(tries, key=_total)).total < guess.total:
            break
        guess = best
    return guess


def _total(guess: Guess) -> float:
    return guess.total


def paying_inputs(series: Series) -> tuple[Term, ...]:
    guess = _with_terms(series, series.fitted(Shape(stages_of([AR]), (ONE,))), _terms(series, ())[2:])
    return tuple(term for term in guess.shape.terms if term != ONE)


def _guesses(series: Series) -> list[Guess]:
    """The usual shapes with the terms that pay, and what grows from the best of them. Best first."""
    inputs = paying_inputs(series)

    def fitted(
        steady: Sequence[Sequence[Primitive]], drifting: Sequence[Sequence[Primitive]], period: int = 0
    ) -> list[Guess]:
        shapes = [Shape(stages_of(one, period), (ONE, *inputs)) for one in steady]
        shapes += [Shape(stages_of(one, period), inputs) for one in drifting]
        found = list(map(series.fitted, shapes))
        trended = (one for one in found if one.total < math.inf and any(series.promising(one, [TIME()])))
        return found + [
            series.fitted(one.shape._replace(terms=(*one.shape.terms, TIME()))) for one in trended
        ]

    found = fitted(_STEADY, _DRIFTING)
    periods = likely_periods(series, series.fitted(Shape(stages_of([SMOOTH]), inputs)))
    for period in periods:
        found += fitted(_STEADY_SEASONS, _DRIFTING_SEASONS, period)
    found.sort(key=_total)
    plain = next(one for one in found if all(primitive is not SEASON for primitive, _ in one.shape.stages))
    for guess in {one.shape: one for one in (*found[:2], plain)}.values():
        grown = _with_filters(series, _with_terms(series, guess, _terms(series, periods)), periods)
        found.append(_with_terms(series, grown, _terms(series, periods)))
    return sorted({one.shape: one for one in found if one.total < math.inf}.values(), key=_total)


def model_of(guess: Guess, is_logs: bool) -> Term:
    law = guess.shifted(guess.around(node(_NORMAL, literal(0), guess.spread)))
    return EXP(law) if is_logs else law


def heaped(law: Term, view: View) -> Term:
    """Rounded as the values are. Without that, any law that rounds would beat it."""
    for grid in view.grids[:1]:
        if grid.holds(view.whole.x, view.whole.width).all():
            return grid.rounded(law)
        chance = view.whole.width / grid.step
        return node(MIX, (view.sample.share_in(grid) - chance) / (1 - chance), grid.rounded(law), law)
    return law


def _with_drift_inside(series: Series, guess: Guess, is_logs: bool) -> Iterator[Term]:
    """The mean of the noise says about the same as a trend before a walk, in fewer bits."""
    stages, terms = guess.shape
    if terms == (TIME(),) and guess.shape.drifts and not any(period for _, period in stages):
        mean = guess.factors[0] * float(np.nanmedian(series.errors_of(guess, TIME())))
        law = guess.around(normal_at(mean, guess.spread))
        yield EXP(law) if is_logs else law


def smooth(site: Site) -> Iterator[Term]:
    """Filters on the observations themselves, with a trend and the inputs before them."""
    own = frames(site.view.rows(math.inf), site.scorer.penalty, site.meter)
    found = [(guess, series, is_logs) for series, is_logs in own for guess in _guesses(series)]
    found.sort(key=lambda one: one[0].total)
    for guess, series, is_logs in [one for one in found if one[0].shape.stages][:_MOST_PROPOSED]:
        if guess.total < found[0][0].total + 2 * WITHIN_BITS:
            for model in (model_of(guess, is_logs), *_with_drift_inside(series, guess, is_logs)):
                yield from dict.fromkeys([model, heaped(model, site.view)])


def follow_counts(site: Site) -> Iterator[Term]:
    """Laws of counts whose mean follows their own level."""
    rows, found = site.view.rows(math.inf), []
    for share in _LEVEL_SHARES:
        level, y = filtered([(SMOOTH, [share])], rows.x, rows.positions).level[1:], rows.x[1:]
        factor = float(np.clip(np.nan_to_num(np.cov(level, y)[0, 1] / level.var()), 0, 0.97))
        found.append((float(np.var(y - factor * level)), share, factor))
    (variance, share, factor), mean = min(found), float(rows.x.mean())
    if len(rows.x) * math.log2(rows.x.var() / (variance + 1e-300)) < WITHIN_BITS:
        return

    def means(size: float) -> list[Term]:
        level = node(LEVEL, share)
        rising = MULTIPLY(coefficient(size * factor), level)
        return [ADD(coefficient(size * (1 - factor) * mean), rising), level if size == 1 else rising]

    yield from map(_POISSON, means(1))
    if (chance := mean / variance) < 1:
        yield from (node(_NEGBINOMIAL, size, chance) for size in means(chance / (1 - chance)))


def formula_places(fit: Fit, problem: Problem) -> Iterator[Place]:
    if fit.varies and not any(term.primitive in FILTERS for term in fit.model.walk()):
        yield from noise_places(fit, problem)


def filter_noise(site: Site) -> Iterator[Term]:
    """Filters on what a formula leaves over; and a stand-in for each long lag in the first rows."""
    yield from _with_early_rows(site)
    if (noise := Noise.of(site)) is None or not varies(noise.location):
        return
    series = Series(noise.errors, noise.widths, noise.rows, site.scorer.penalty, site.meter)
    plain, *found = (series.fitted(Shape(stages_of(one))) for one in _STEADY)
    for period in likely_periods(series, plain):
        found += [series.fitted(Shape(stages_of(one, period))) for one in _STEADY_SEASONS]
    for guess in sorted(found, key=_total)[:2]:
        if guess.total < plain.total + WITHIN_BITS / 2:
            yield noise.model_with(guess.around(noise.bell(literal(0), guess.spread / plain.spread)))


def _with_early_rows(site: Site) -> Iterator[Term]:
    def guarded(stand_in: Term, term: Term) -> Term | None:
        if term.primitive is PAST and (value_of(term.args[0]) or 0) > _LONGEST_UNGUARDED:
            return OTHERWISE(term, stand_in)
        return term if term.primitive in GUARDS else None

    for stand_in in (PAST(ONE), coefficient(float(site.view.rows(math.inf).x[:12].mean()))):
        if (model := rewritten(site.model, partial(guarded, stand_in))) != site.model:
            yield model
