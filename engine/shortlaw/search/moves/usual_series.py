"""The smoothing forms that forecasters use. A short series cannot pay for them, but they predict it well."""

import math
from collections.abc import Iterator

from shortlaw.fit.hosts import LOG
from shortlaw.fit.least_squares.series import ONE, Shape
from shortlaw.fit.models import ADD
from shortlaw.fit.views import View
from shortlaw.fit.work import Meter
from shortlaw.language.primitives import AR, ARMA, MA, SEASON, SMOOTH, TIME, WALK, literal
from shortlaw.language.terms import Primitive, Term
from shortlaw.search.moves.smoothing import frames, heaped, likely_periods, model_of, paying_inputs, stages_of

_Forms = tuple[tuple[Primitive, ...], ...]
_TRENDED = (WALK,), (SMOOTH,), (WALK, AR)
_DAMPED = ((WALK, ARMA),)
_STEADY = ((AR,),)
_SEASONS = (SMOOTH, SEASON), (WALK, SEASON, MA)
_DAMPED_SEASONS = ((WALK, SEASON, AR),)
_STEADY_SEASONS = ((SEASON, AR),)
_MOST_PERIODS = 2
"""So many of the likely periods each get the seasonal forms."""


def usual_series(view: View) -> Iterator[Term]:
    """A level, a drift, a damped trend and seasons; on the values and on their logs."""
    rows = view.rows(math.inf)
    for series, is_logs in frames(rows, 1.0, Meter()):
        inputs = paying_inputs(series)
        # A straight line in the logs would grow without measure. This one grows as a power.
        trend = LOG(ADD(TIME(), literal(max(int(rows.positions[-1]) // 4, 1)))) if is_logs else TIME()
        groups: list[tuple[int, _Forms, _Forms, _Forms]] = [(0, _TRENDED, _DAMPED, _STEADY)]
        periods = likely_periods(series, series.fitted(Shape(stages_of([SMOOTH]), inputs)))
        groups += [(period, _SEASONS, _DAMPED_SEASONS, _STEADY_SEASONS) for period in periods[:_MOST_PERIODS]]
        for period, trended, damped, steady in groups:
            for forms, terms in ((trended + damped, ()), (trended, (trend,)), (steady, (ONE,))):
                for form in forms:
                    guess = series.fitted(Shape(stages_of(form, period), (*terms, *inputs)))
                    if guess.total < math.inf:
                        yield heaped(model_of(guess, is_logs), view)
