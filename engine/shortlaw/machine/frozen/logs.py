"""Arithmetic on arrays of probabilities that are kept as logarithms."""

import math

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Tails = tuple[Floats, Floats]
"""The logs of the mass below a point and of the mass above it."""

LOG_HALF = -math.log(2)
FLAT = 1e-2
"""Where the log of a density changes by less, a few of its values give the mass that tails would lose."""
_CANCELLING = 1e-5
"""A difference of two tails that is a smaller share of them has lost too many digits."""


def log_rest(log_p: Floats) -> Floats:
    """log(1 - p)."""
    log_p = np.minimum(log_p, 0.0)
    return np.where(log_p > LOG_HALF, np.log(-np.expm1(log_p)), np.log1p(-np.exp(log_p)))


def balanced(lower: Floats, upper: Floats) -> Tails:
    """Takes the larger tail from the smaller, which holds the digits."""
    larger, is_lower = np.log1p(-np.exp(np.minimum(lower, upper))), lower <= upper
    return np.where(is_lower, lower, larger), np.where(is_lower, larger, upper)


def difference(start: Tails, end: Tails) -> tuple[Floats, Mask]:
    """The mass between two points, from the smaller tail; and where the subtraction cancels."""
    is_upper = start[0] > LOG_HALF
    more, less = np.where(is_upper, start[1], end[0]), np.where(is_upper, end[1], start[0])
    return np.where(more > less, more + log_rest(less - more), -np.inf), less - more > -_CANCELLING


def nothing(like: Floats) -> Floats:
    return np.full(like.shape, -np.inf)
