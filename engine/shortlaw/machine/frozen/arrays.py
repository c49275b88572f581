"""The namespace in which the families' formulas mean arrays. Tails are a pair of logs of probabilities."""

from typing import Any

import numpy as np
from scipy import special

from shortlaw.machine.frozen.logs import LOG_HALF, Floats, Mask, Tails, balanced, log_rest

inf, pi = np.inf, np.pi
log, exp, sqrt, log1p, atan2, floor = np.log, np.exp, np.sqrt, np.log1p, np.arctan2, np.floor
lgamma, lbeta, xlogy, xlog1py = special.gammaln, special.betaln, special.xlogy, special.xlog1py

_UNDERFLOW = -600.0
"""Below this log, SciPy's values near the end of the floats, and series in logs take over."""


def log_zeta(s: float, start: Any) -> Floats:
    starts = np.atleast_1d(np.asarray(start, dtype=float))
    logs: Floats = log(special.zeta(s, starts))
    if (far := ~(logs > _UNDERFLOW) | (starts > 1e7)).any():
        from shortlaw.machine.frozen.series import log_zetas

        logs[far] = log_zetas(s, starts[far])
    return logs


def swapped_cdf(tails: Tails) -> Tails:
    return tails[1], tails[0]


def upper_cdf(log_upper: Floats) -> Tails:
    return log_rest(log_upper), np.minimum(log_upper, 0.0)


def hazard_cdf(log_hazard: Floats) -> Tails:
    hazard = exp(log_hazard)
    return np.where(log_hazard < -40, log_hazard, log_rest(-hazard)), -hazard


def share_cdf(lower: Floats, upper: Floats) -> Tails:
    return balanced(log(lower / (lower + upper)), log(upper / (lower + upper)))


def odds_cdf(log_odds: Floats) -> Tails:
    return special.log_expit(log_odds), special.log_expit(-log_odds)


def symmetric_cdf(z: Floats, sizes: Tails) -> Tails:
    return _sided(z > 0, sizes[1] + LOG_HALF)


def normal_cdf(z: Floats) -> Tails:
    return _sided(z > 0, special.log_ndtr(-abs(z)))


def gamma_cdf(shape: Any, x: Any) -> Tails:
    shape, x = np.broadcast_arrays(shape, x)
    lower = special.gammainc(shape, x)
    upper, is_upper = 1 - lower, lower > 0.9
    upper[is_upper] = special.gammaincc(shape[is_upper], x[is_upper])
    tails = balanced(log(lower), log(upper))
    # At large shapes, SciPy cuts its series short a few deviations below the mean.
    far = (np.minimum(*tails) < _UNDERFLOW) | ((shape > 1e5) & (lower < 1e-5))
    return _mended(tails, far, "gamma_tails", shape, x)


def beta_cdf(a: Any, b: Any, x: Any, y: Any) -> Tails:
    a, b, x, y = np.broadcast_arrays(a, b, x, y)
    # Of x and y = 1 - x, only the smaller has all its digits.
    swap = x > y
    first, second, small = np.where(swap, b, a), np.where(swap, a, b), np.minimum(x, y)
    near = special.betainc(first, second, small)
    other = 1 - near
    mirrored, direct = (near > 0.99) & (small > 0.01), (near > 0.99) & (small <= 0.01)
    other[mirrored] = special.betainc(second[mirrored], first[mirrored], 1 - small[mirrored])
    other[direct] = special.betaincc(first[direct], second[direct], small[direct])
    tails = balanced(log(np.where(swap, other, near)), log(np.where(swap, near, other)))
    return _mended(tails, np.minimum(*tails) < _UNDERFLOW, "beta_tails", a, b, x, y)


def student_cdf(df: float, z: Floats) -> Tails:
    return symmetric_cdf(z, beta_cdf(0.5, df / 2, z * z / (df + z * z), df / (df + z * z)))


def _sided(is_above: Mask, small: Floats) -> Tails:
    large = log1p(-exp(small))
    return np.where(is_above, large, small), np.where(is_above, small, large)


def _mended(tails: Tails, far: Mask, name: str, *arguments: Floats) -> Tails:
    if far.any():
        # Imported late, since most uses never need the compiler.
        from shortlaw.machine.frozen import series

        better = getattr(series, name)(*(argument[far] for argument in arguments))
        for tail, values in zip(tails, better, strict=True):
            tail[far] = np.where(np.isnan(values), tail[far], values)
    return tails
