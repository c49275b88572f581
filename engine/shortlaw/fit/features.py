"""The inputs as terms of a linear predictor, with their units and origins taken out."""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from shortlaw.fit.formulas import values_of
from shortlaw.fit.missing import filled_input
from shortlaw.fit.rows import RowSample
from shortlaw.language.primitives import DIVIDE, MISSING, SUBTRACT, indicator, input_at, literal, lookup
from shortlaw.language.terms import Term

_MOST_LEVELS = 100
"""Of an input's labels, only so many of the commonest get a term."""
_FEWEST_ROWS = 2
"""A term for a label, or for a missing input, needs so many rows. With one, it would only fit that row."""
_BENDS = np.array([1, 3, 5]) / 6
"""The quantiles of an input at which a score may bend."""
_LARGEST = 1e100
"""Beyond it, squares would leave the range of floats."""


class Feature(NamedTuple):
    term: Term
    centre: Fraction
    scale: Fraction
    place: int
    """Of the input that it reads."""
    is_measured: bool = False
    """Whether it has more than two values."""

    @property
    def standard(self) -> Term:
        return DIVIDE(SUBTRACT(self.term, literal(self.centre)), literal(self.scale))


def features(rows: RowSample) -> list[Feature]:
    """Each number, each label of an input, and whether an input is missing."""
    return rows.noted(
        "features", lambda: [one for term, place in _terms(rows) if (one := _feature(term, place, rows))]
    )


def logs(rows: RowSample) -> list[Feature]:
    positive = (one for one in features(rows) if one.is_measured and values_of(one.term, rows).min() > 0)
    return [log for one in positive if (log := _feature(lookup("log")(one.term), one.place, rows))]


def bends(feature: Feature, rows: RowSample) -> Iterator[Term]:
    """Smooth steps, as close together as the values are."""
    values = values_of(feature.term, rows)
    lows, middles, highs = (np.quantile(values, (_BENDS + side).clip(0, 1)) for side in (-1 / 4, 0, 1 / 4))
    for middle, width in dict(zip(middles.tolist(), (highs - lows).tolist(), strict=True)).items():
        centre, scale = _rounded(middle, width / 2 or float(feature.scale))
        yield lookup("tanh")(feature._replace(centre=centre, scale=scale).standard)


def bounded(feature: Feature, rows: RowSample) -> Feature:
    """It stops half its range beyond the data, where an exponential of it would have no support."""
    if not feature.is_measured:
        return feature
    values = values_of(feature.term, rows)
    reach = float(np.ptp(values)) / 2
    low, high = (
        literal(_rounded(float(end), reach)[0]) for end in (values.min() - reach, values.max() + reach)
    )
    return feature._replace(term=lookup("min")(lookup("max")(feature.term, low), high))


def _terms(rows: RowSample) -> Iterator[tuple[Term, int]]:
    for place, given in enumerate(rows.arrays.rows.inputs):
        read = filled_input(place, given)
        counts = np.bincount(given.places[rows.chosen], minlength=len(given.values) + 1)
        if len(given.labels or ()) > 2:
            commonest = np.argsort(-counts[:-1], kind="stable")[:_MOST_LEVELS]
            levels = sorted(commonest[counts[commonest] >= _FEWEST_ROWS].tolist())
            yield from ((indicator("==", read, literal(level)), place) for level in levels)
        else:
            yield read, place
        if counts[-1] >= _FEWEST_ROWS:
            yield MISSING(input_at(place)), place


def _feature(term: Term, place: int, rows: RowSample) -> Feature | None:
    values = values_of(term, rows)
    low, high = values.min(), values.max()
    if not -_LARGEST < low < high < _LARGEST:
        return None
    is_measured = bool(((low < values) & (values < high)).any())
    mean = float(np.average(values, weights=rows.counts))
    spread = (
        math.sqrt(np.average((values - mean) ** 2, weights=rows.counts)) if is_measured else (high - low) / 2
    )
    return Feature(term, *_rounded(mean, float(spread)), place, is_measured) if spread > 0 else None


def _rounded(centre: float, scale: float) -> tuple[Fraction, Fraction]:
    """To the fourth digit of the scale."""
    step = Fraction(10) ** (math.floor(math.log10(scale)) - 3)
    return round(Fraction(centre) / step) * step, round(Fraction(scale) / step) * step
