"""The namespace in which the families' formulas mean floats. Tails are a pair of logs of probabilities."""

import math

import numpy as np

from shortlaw.machine.fast.jit import compiled, inlined

Tails = tuple[float, float]

inf, pi = math.inf, math.pi
log, exp, sqrt, log1p, lgamma, atan2 = math.log, math.exp, math.sqrt, math.log1p, math.lgamma, math.atan2
floor = np.floor

LOG_TWO = math.log(2)
_MOST_TERMS = 20_000
"""A series that needs more gives NaN, which leaves the judgement to the exact machine."""
_ZETA_CORRECTIONS = (1 / 12, -1 / 720, 1 / 30240, -1 / 1209600, 1 / 47900160, -691 / 1307674368000)
"""The Bernoulli numbers B(2k) over (2k)!."""


@inlined
def log_rest(log_p: float) -> float:
    """log(1 - p)."""
    return log(-math.expm1(log_p)) if log_p > -LOG_TWO else log1p(-exp(log_p))


@inlined
def log_sum(a: float, b: float) -> float:
    if a < b:
        a, b = b, a
    return a if not b - a > -40 else a + log1p(exp(b - a))


@compiled
def lbeta(a: float, b: float) -> float:
    return lgamma(a) + lgamma(b) - lgamma(a + b)


@compiled
def xlogy(x: float, y: float) -> float:
    return 0.0 if x == 0 else x * log(y)


@compiled
def xlog1py(x: float, y: float) -> float:
    return 0.0 if x == 0 else x * log1p(y)


@compiled
def log_zeta(s: float, start: float) -> float:
    """Twelve terms, then the Euler-Maclaurin formula."""
    total = 1.0
    for k in range(1, 12):
        total += exp(-s * log1p(k / start))
    end, weight = start + 12, exp(-s * log1p(12 / start))
    if weight > 0:
        rest, rising = end / (s - 1) + 0.5, s / end
        for k, correction in enumerate(_ZETA_CORRECTIONS):
            rest += correction * rising
            rising *= (s + 2 * k + 1) * (s + 2 * k + 2) / (end * end)
        total += weight * rest
    return log(total) - s * log(start)


@compiled
def swapped_cdf(tails: Tails) -> Tails:
    return tails[1], tails[0]


@compiled
def upper_cdf(log_upper: float) -> Tails:
    log_upper = 0.0 if log_upper > 0 else log_upper
    return log_rest(log_upper), log_upper


@compiled
def hazard_cdf(log_hazard: float) -> Tails:
    hazard = exp(log_hazard)
    return (log_hazard, -hazard) if log_hazard < -40 else upper_cdf(-hazard)


@compiled
def share_cdf(lower: float, upper: float) -> Tails:
    if not 1e-290 < lower / upper < 1e290:
        return odds_cdf(log(lower) - log(upper))
    return -log1p(upper / lower), -log1p(lower / upper)


@compiled
def odds_cdf(log_odds: float) -> Tails:
    near = -log1p(exp(-abs(log_odds)))
    return (near, near - log_odds) if log_odds > 0 else (near + log_odds, near)


@compiled
def symmetric_cdf(z: float, sizes: Tails) -> Tails:
    tails = upper_cdf(sizes[1] - LOG_TWO)
    return tails if z > 0 else swapped_cdf(tails)


@compiled
def normal_cdf(z: float) -> Tails:
    if abs(z) < 37:
        small = math.erfc(abs(z) * sqrt(0.5)) / 2
        near, far = log1p(-small), log(small)
    else:
        u = 1 / (z * z)
        series = -u * (1 - 3 * u * (1 - 5 * u * (1 - 7 * u * (1 - 9 * u))))
        near, far = 0.0, -z * z / 2 - log(abs(z) * sqrt(2 * pi)) + log1p(series)
    return (near, far) if z > 0 else (far, near)


@compiled
def _vast_gamma_cdf(shape: float, excess: float) -> Tails:
    """At shape (1 + excess), by the first term of Temme's uniform expansion. The next is below 1e-10."""
    series = 0.0
    for k in range(11, 1, -1):
        series = 2 / k - excess * series
    eta = excess * sqrt(series)
    z = abs(eta) * sqrt(shape)
    log_tail = normal_cdf(z)[1]
    hazard = exp(-z * z / 2 - log_tail) / sqrt(2 * pi) if z < 1e3 else z + 1 / z
    skew = (-1 / 3 + eta * (1 / 12 + eta * (-2 / 135 + eta / 864))) / sqrt(shape)
    tails = upper_cdf(log_tail + log1p(hazard * (skew if eta > 0 else -skew)))
    return tails if eta > 0 else swapped_cdf(tails)


@compiled
def gamma_cdf(shape: float, x: float) -> Tails:
    """The power series below the bulk, and Legendre's continued fraction above it."""
    if shape > 1e6 and abs(x - shape) < 0.01 * shape:
        return _vast_gamma_cdf(shape, (x - shape) / shape)
    front = shape * log(x) - x - lgamma(shape)
    if x < shape + (4 if shape > 2 else 1.5):
        term = total = 1.0
        for k in range(1, _MOST_TERMS):
            term *= x / (shape + k)
            total += term
            if term < 1e-17 * total:
                return swapped_cdf(upper_cdf(front + log(total / shape)))
        return math.nan, math.nan
    b = x + 1 - shape
    c, d = inf, 1 / b
    fraction = d
    for k in range(1, _MOST_TERMS):
        a = k * (shape - k)
        b += 2
        c, d = b + a / c, 1 / (b + a * d)
        fraction *= c * d
        if abs(c * d - 1) < 5e-16:
            return upper_cdf(front + log(fraction))
    return math.nan, math.nan


@compiled
def _log_beta_tail(a: float, b: float, x: float, y: float) -> float:
    """log I_x(a, b) by its continued fraction, which converges quickly below the bulk."""
    c, d = 1.0, 1 / (1 - (a + b) * x / (a + 1))
    fraction = d
    for k in range(1, _MOST_TERMS):
        even = k / (a + 2 * k - 1) * (b - k) / (a + 2 * k) * x
        c, d = 1 + even / c, 1 / (1 + even * d)
        fraction *= c * d
        odd = -(a + k) / (a + 2 * k) * (a + b + k) / (a + 2 * k + 1) * x
        c, d = 1 + odd / c, 1 / (1 + odd * d)
        fraction *= c * d
        if not abs(c * d - 1) > 5e-16:
            return a * log(x) + b * log(y) - lbeta(a, b) + log(fraction / a)
    return math.nan


@compiled
def beta_cdf(a: float, b: float, x: float, y: float) -> Tails:
    if x * (b + 1) > y * (a + 1):
        return upper_cdf(_log_beta_tail(b, a, y, x))
    return swapped_cdf(upper_cdf(_log_beta_tail(a, b, x, y)))


@compiled
def student_cdf(df: float, z: float) -> Tails:
    return symmetric_cdf(z, beta_cdf(0.5, df / 2, z * z / (df + z * z), df / (df + z * z)))
