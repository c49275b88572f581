"""Filters that are nested directly, in floats."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shortlaw.language import recursions
from shortlaw.language.primitives import FILTERS, SEASON, SMOOTH, WALK
from shortlaw.language.terms import Primitive
from shortlaw.machine.fast.layout import Floats, Integers
from shortlaw.machine.fast.memory import run_filters

WORK_A_RUN, WORK_A_ROW = 15.0, 0.015
"""The second is for each filter or hidden state."""

Filter = tuple[Primitive, Sequence[float]]


class Filtered(NamedTuple):
    """The predictions for each row, and the state after the last."""

    level: Floats
    scale: Floats
    factors: Floats
    periods: Integers
    levels: Floats
    variances: Floats
    status: Integers


def filtered(filters: Sequence[Filter], values: Floats, times: Integers, reach: int = 0) -> Filtered:
    """Their arguments must be in range. The state serves for `reach` more positions."""
    rows, periods = [], np.ones(len(filters), np.int64)
    for stage, (primitive, numbers) in enumerate(filters):
        if primitive is SEASON:
            periods[stage], numbers = min(numbers[0], times[-1] + reach + 1), numbers[1:]
        first = recursions.UNSET if primitive in (WALK, SMOOTH) else recursions.STALE
        rows.append((*recursions.coefficients(FILTERS.index(primitive), *[*numbers, 0.0, 0.0][:2]), first))
    table = np.array(rows, float)
    variances, status = table[:, 2].repeat(periods), table[:, 3].astype(np.int64).repeat(periods)
    state = table[:, :2].copy(), periods, np.zeros(len(status)), variances, status
    level, scale = run_filters(*state, periods.cumsum() - periods, values, times)
    return Filtered(level, scale, *state)
