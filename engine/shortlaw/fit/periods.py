"""The lengths of the seasons that a series may have."""

import numpy as np

from shortlaw.machine.fast.layout import Floats, Integers

_MOST_PERIODS = 2
_STRIKING = 1.0
"""In standard deviations, beyond the root of the log of the period, which chance alone reaches."""
_LONGEST_SERIES = 1 << 18
"""Only so many first positions are looked at."""


def periods_in(values: Floats, positions: Integers, is_white: bool = False) -> list[int]:
    """Likeliest first: where the errors, or else the steps, agree most with those of the same phase.

    The sum over all multiples of a period is the variance between its phases. NaN is a gap.
    """
    is_kept = positions < _LONGEST_SERIES
    series = np.full(positions[is_kept][-1] + 1, np.nan)
    series[positions[is_kept]] = values[is_kept]
    series = series if is_white else np.diff(series)
    if (is_known := np.isfinite(series)).sum() < 6:
        return []
    series = np.where(is_known, series - series[is_known].mean(), 0.0)
    series, size = series / (np.sqrt(np.mean(series[is_known] ** 2)) + 1e-300), len(series)
    products, pairs = (np.fft.irfft(np.abs(np.fft.rfft(x, 2 * size)) ** 2)[:size] for x in (series, is_known))
    periods = np.arange(2, size // 2 + 1)
    owners = np.repeat(periods, (size - 1) // periods)
    lags = owners * (np.arange(len(owners)) - owners.searchsorted(owners) + 1)
    sums, counts = (np.bincount(owners, one[lags])[2:] for one in (products, pairs))
    scores = sums / np.sqrt(counts + 1) - np.sqrt(np.log(periods))
    best = np.argsort(-scores, kind="stable")[:_MOST_PERIODS]
    return [int(periods[k]) for k in best if scores[k] > _STRIKING]
