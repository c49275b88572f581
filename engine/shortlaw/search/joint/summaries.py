"""A variable as the screen sees it: in bins, and as the features of a linear model."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shortlaw.data.tables import Cells
from shortlaw.information.contexts import ranked
from shortlaw.machine.fast.layout import Floats, Integers
from shortlaw.search.trees.crosstabs import Axis

_MOST_LEVELS, _MOST_INDICATORS = 48, 16
"""Of labels, the commonest first: how many a tree tells apart, and how many get a feature."""
_MOST_NUMBERS, _MOST_BINS = 12, 6
"""A number with more values than the first is put in bins, whose count grows as the cube root of the rows."""
_MOST_STEPS, _SETTLED_NATS = 10, 0.5
"""Of Newton's method. A step that gains less is the last."""
_PRIOR_PRECISION = 0.02
"""It is added to the curvature, which vanishes where the features separate the labels."""


class Summary(NamedTuple):
    """One variable in the sampled rows."""

    axis: Axis
    """Its labels, values or bins. A gap is one more."""
    known: Integers
    numbers: Floats | None
    """In steps of its lattice, from its least value, with NaN in the gaps. None for labels or two values."""
    features: Floats
    """By feature and row, each with mean 0 and sd 1: indicators, or the number and its log."""
    floors: Floats
    """For numbers, by feature: the variance that is left within one cell."""
    offsets: Floats
    """And the bits a row that a normal law spends beyond the log of the feature's sd, less a constant."""


def summary(column: Cells, rows: Integers) -> Summary:
    places, count = column.places[rows], len(column.cells)
    known = np.flatnonzero(places < count)
    counts = np.bincount(places[known], minlength=count)
    if column.field.labels or count <= 2 or len(known) < 2:
        ranks = np.append(np.argsort(np.argsort(-counts, kind="stable")), count)[places]
        features = 1.0 * (ranks == np.arange(1, min(count, _MOST_INDICATORS + 1))[:, None])
        axis = _axis(np.minimum(ranks, _MOST_LEVELS), known, True)
        return Summary(axis, known, None, _standard(features, known)[0], np.zeros(0), np.zeros(0))
    least = column.cells[0]
    step = math.gcd(*(cell - least for cell in column.cells))
    x = np.array([*(float(min((cell - least) // step, 10**100)) for cell in column.cells), math.nan])[places]
    # The log of a number that may be 0 or less is taken from just below its least value.
    shifted = x + (float(min(least, step * 10**100) / step) if least > 0 else 1.0)
    features, sds = _standard(np.array([x, np.log(shifted)]), known)
    widths = np.array([np.ones(len(known)), 1 / shifted[known]]) / sds[:, None]
    bins = round(min(max((len(known) / 12) ** (1 / 3), 2), _MOST_BINS))
    shares = (np.cumsum(counts) - counts / 2) / len(known)
    levels = places if count <= _MOST_NUMBERS else np.append(shares * bins, 0).astype(np.int64)[places]
    axis = _axis(levels, known, count > _MOST_NUMBERS or column.cells == tuple(range(count)))
    floors = np.mean(widths**2, axis=1) / 17  # About 2 pi e, at which a normal law spends 0 bits on a cell.
    return Summary(axis, known, x, features, floors, -np.log2(widths).mean(axis=1))


def _axis(levels: Integers, known: Integers, is_numbered: bool) -> Axis:
    own = np.full(len(levels), levels.max() + 1)
    own[known] = levels[known]
    distinct, places, _ = ranked(own, int(own.max()) + 1)
    return Axis(places, len(distinct), is_numbered)


def _standard(features: Floats, known: Integers) -> tuple[Floats, Floats]:
    """A gap gets the mean."""
    standard, own = np.zeros(features.shape), features[:, known]
    sds = own.std(axis=1).clip(1e-100) if own.size else np.ones(len(own))
    if own.size:
        standard[:, known] = (own - own.mean(axis=1, keepdims=True)) / sds[:, None]
    return standard, sds


def logistic_gain(features: Floats, marks: NDArray[np.bool_], weights: Floats) -> tuple[float, int]:
    """The bits that the features save of labels, by Newton's method; and its steps.

    `marks` are by label and row, without the first label.
    """
    x, count = np.vstack([np.ones(len(weights)), features]), len(marks)
    factors = np.zeros((count, len(x)))
    factors[:, 0] = np.log((marks @ weights + 0.1) / (weights @ ~marks.any(axis=0) + 0.1))
    seen: list[float] = []
    step = np.zeros(factors.shape)
    for _ in range(_MOST_STEPS):
        scores = (factors + step) @ x
        totals = np.logaddexp.reduce(scores, axis=0, initial=0.0)
        nats = float(weights @ (totals - np.sum(scores * marks, axis=0)))
        if seen and not nats < seen[-1]:
            step /= 3
            continue
        factors += step
        seen.append(nats)
        if seen[1:] and seen[-2] - nats < _SETTLED_NATS:
            break
        shares = np.exp(scores - totals)
        rooted = (shares[:, None] * x).reshape(-1, len(weights))
        curvature = _PRIOR_PRECISION * np.eye(len(rooted)) - (rooted * weights) @ rooted.T
        for own in np.split(np.arange(len(rooted)), count):
            curvature[np.ix_(own, own)] += (rooted[own] * weights) @ x.T
        step = np.linalg.solve(curvature, (((marks - shares) * weights) @ x.T).ravel()).reshape(factors.shape)
        step /= max(np.abs(step @ x).max() / 8, 1.0)  # Far from the optimum the parabola misleads.
    return (seen[0] - seen[-1]) / math.log(2), len(seen)
