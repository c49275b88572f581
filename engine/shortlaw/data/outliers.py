"""The few values of a column that must not set the resolution of the rest."""

from collections.abc import Sequence
from math import inf, log10

import numpy as np
from numpy.typing import NDArray

from shortlaw.data.decimals import Number

Floats = NDArray[np.float64]
Marks = NDArray[np.bool_]

_FEW = 8
_FAR_DECADES, _TINY_DECADES = 1, 9
"""The least gaps: in distance from the median, and in size."""


def few(distinct: int) -> int:
    """How many of so many different values count as a few. A fill value is one, however often it occurs."""
    return min(_FEW, distinct // 5)


def log_sizes(numbers: Sequence[Number]) -> Floats:
    """log10 of each absolute value, which itself may be beyond floats. Minus infinity for 0."""
    return np.array([log10(abs(m)) + e if m else -inf for m, e in numbers])


def log_distances(numbers: Sequence[Number], sizes: Floats) -> Floats:
    """log10 of each value's distance from the median."""
    shift = round(np.median(sizes[np.isfinite(sizes)]))
    values = np.array([float(f"{m}e{e - shift}") for m, e in numbers]).clip(-1e300, 1e300)
    with np.errstate(divide="ignore"):
        return np.asarray(np.log10(np.abs(values - np.median(values))) + shift)


def far_values(distances: Floats) -> Marks:
    """Those beyond a wide gap, on either side, as 9.97e36 or -9999 are. The values are distinct."""
    largest = np.sort(distances[np.isfinite(distances)])[-few(len(distances)) - 1 :]
    return np.asarray(distances > largest[:-1][np.diff(largest) > _FAR_DECADES].min(initial=inf))


def tiny_values(sizes: Floats, far: Marks) -> Marks:
    """Those that stand for 0, as 5.6e-17 or 1e-300 do: further below the rest than the rest is wide."""
    ascending = np.sort(sizes[np.isfinite(sizes) & ~far])
    smallest = ascending[: few(len(sizes)) + 1]
    is_gap = np.diff(smallest) > np.maximum(ascending[-1:] - smallest[1:], _TINY_DECADES)
    return np.asarray(np.isfinite(sizes) & (sizes <= smallest[:-1][is_gap].max(initial=-inf)))
