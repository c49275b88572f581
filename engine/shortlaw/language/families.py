"""The named distributions. Each is declared once, and every other part of the system reads it from here.

A formula's `m` is a namespace of maths functions (see `Formula`). Those whose names end in `_cdf` return
both tails of a law, each to full relative accuracy, in whatever form suits the caller:

    normal_cdf(z), student_cdf(df, z), gamma_cdf(shape, x), beta_cdf(a, b, x, 1 - x)
    odds_cdf(log R)         the lower tail is R times the upper
    hazard_cdf(log H)       the upper tail is exp(-H)
    upper_cdf(log S)        the upper tail is S
    share_cdf(a, b)         the tails are in the ratio a to b
    swapped_cdf(tails)      the two tails change places
    symmetric_cdf(z, tails) the law of Z, from the tails of |Z| at |z|
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from shortlaw.language.slots import COUNT, PROBABILITY, REAL, SCALE, SHAPE, Type
from shortlaw.language.terms import Argument, Formula, Primitive, Role


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Family(Primitive):
    discrete: bool
    """Whether all mass lies on the integers."""
    drifts: str
    """For each argument, whether the draws move up (+) or down (-) as it grows, or neither (?).

    In a family with a location, the other arguments move them away from it (+) or towards it (-) instead.
    """
    widens: str = ""
    """For each argument, whether the law spreads as it grows (+) or falls (-), or neither (?). Optional.

    As the argument moves that way, the log density must nowhere fall faster than the log constant moves.
    In a family with a shape above 1 and no location, it may fall that many times as fast.
    """
    log_concave: bool = False
    """Whether it has a density whose log is concave, once every shape is at least 1."""
    support: Formula
    """(m, *arguments): the ends of the range."""
    log_kernel: Formula
    """(m, x, *arguments): the log of the density or mass at x, up to the constant."""
    log_constant: Formula
    """(m, *arguments): the log of the kernel's integral or sum."""
    cdf: Formula | None
    """(m, x, *arguments): the mass up to and including x. None where only a sum of the masses gives it."""
    mode: Formula
    """(m, *arguments): over any interval, the kernel is largest at this point or at an end."""
    draw: Formula
    """(rng, size, *arguments): written apart from the formulas, so that each checks the other."""
    guess: Formula
    """(summary): rough arguments for a sample, from which a fit starts."""


def location(name: str) -> Argument:
    return Argument(name, REAL, Role.LOCATION)


def scale(name: str) -> Argument:
    return Argument(name, SCALE, Role.SCALE, low=0, low_allowed=False)


def shape(name: str, above: float = 0) -> Argument:
    return Argument(name, SHAPE, Role.SHAPE, low=above, low_allowed=False)


def probability(name: str, zero_allowed: bool = True) -> Argument:
    return Argument(name, PROBABILITY, Role.PROBABILITY, low=0, high=1, low_allowed=zero_allowed)


def count(name: str, least: int = 0) -> Argument:
    return Argument(name, COUNT, Role.SHAPE, low=least, whole=True)


def _family(name: str, codeword: str, summary: str, *arguments: Argument, **fields: Any) -> Family:
    fields = {"discrete": False, "cdf": None, **fields}
    return Family(name, name, Type.LAW, codeword, arguments, summary, **fields)


FAMILIES = (
    _family(
        "bernoulli",
        "0110",
        "1 with probability p, otherwise 0",
        probability("p"),
        discrete=True,
        drifts="+",
        support=lambda m, p: (0.0, 1.0),
        log_kernel=lambda m, x, p: m.xlogy(x, p) + m.xlog1py(1 - x, -p),
        log_constant=lambda m, p: 0 * p,
        mode=lambda m, p: 0.0,
        draw=lambda rng, size, p: rng.random(size) < p,
        guess=lambda s: (s.mean,),
    ),
    _family(
        "binomial",
        "101110",
        "successes in n trials",
        count("n"),
        probability("p"),
        discrete=True,
        drifts="++",
        support=lambda m, n, p: (0.0, n),
        log_kernel=lambda m, x, n, p: (
            m.xlogy(x, p) + m.xlog1py(n - x, -p) - m.lgamma(x + 1) - m.lgamma(n - x + 1)
        ),
        log_constant=lambda m, n, p: -m.lgamma(n + 1),
        cdf=lambda m, x, n, p: m.beta_cdf(n - x, x + 1, 1 - p, p),
        mode=lambda m, n, p: m.floor((n + 1) * p),
        draw=lambda rng, size, n, p: rng.binomial(int(n), p, size),
        guess=lambda s: (s.trials, s.mean / s.trials),
    ),
    _family(
        "poisson",
        "0101",
        "events that occur independently at a steady rate",
        Argument("mean", SCALE, Role.OTHER, low=0),
        discrete=True,
        drifts="+",
        support=lambda m, mean: (0.0, m.inf),
        log_kernel=lambda m, x, mean: m.xlogy(x, mean) - m.lgamma(x + 1),
        log_constant=lambda m, mean: mean,
        cdf=lambda m, x, mean: m.swapped_cdf(m.gamma_cdf(x + 1, mean)),
        mode=lambda m, mean: m.floor(mean),
        draw=lambda rng, size, mean: rng.poisson(mean, size),
        guess=lambda s: (s.mean,),
    ),
    _family(
        "geometric",
        "101111",
        "failures before the first success",
        probability("p", zero_allowed=False),
        discrete=True,
        drifts="-",
        support=lambda m, p: (0.0, m.inf),
        log_kernel=lambda m, x, p: m.xlog1py(x, -p),
        log_constant=lambda m, p: -m.log(p),
        cdf=lambda m, x, p: m.upper_cdf(m.xlog1py(x + 1, -p)),
        mode=lambda m, p: 0.0,
        draw=lambda rng, size, p: rng.geometric(p, size) - 1,
        guess=lambda s: (1 / (1 + s.mean),),
    ),
    _family(
        "negbinomial",
        "10110",
        "failures before the r-th success; r need not be whole",
        shape("r"),
        probability("p", zero_allowed=False),
        discrete=True,
        drifts="+-",
        support=lambda m, r, p: (0.0, m.inf),
        log_kernel=lambda m, x, r, p: m.lgamma(x + r) - m.lgamma(x + 1) + m.xlog1py(x, -p),
        log_constant=lambda m, r, p: m.lgamma(r) - r * m.log(p),
        cdf=lambda m, x, r, p: m.beta_cdf(r, x + 1, p, 1 - p),
        mode=lambda m, r, p: m.floor((r - 1) * (1 - p) / p),
        draw=lambda rng, size, r, p: rng.negative_binomial(r, p, size),
        guess=lambda s: (s.mean / max(s.dispersion - 1, 0.05), 1 / max(s.dispersion, 1.05)),
    ),
    _family(
        "betabinomial",
        "11110100",
        "successes in n trials whose shared chance is drawn from beta(a, b)",
        count("n"),
        shape("a"),
        shape("b"),
        discrete=True,
        drifts="++-",
        support=lambda m, n, a, b: (0.0, n),
        log_kernel=lambda m, x, n, a, b: (
            m.lgamma(x + a) + m.lgamma(n - x + b) - m.lgamma(x + 1) - m.lgamma(n - x + 1)
        ),
        log_constant=lambda m, n, a, b: m.lgamma(n + a + b) + m.lbeta(a, b) - m.lgamma(n + 1),
        mode=lambda m, n, a, b: m.floor((n + 1) * (a - 1) / (a + b - 2)),
        draw=lambda rng, size, n, a, b: rng.binomial(int(n), rng.beta(a, b, size)),
        guess=lambda s: (s.high, 5 * s.mean / s.high, 5 * (1 - s.mean / s.high)),
    ),
    _family(
        "zipf",
        "1111000",
        "mass in proportion to x^-s on 1, 2, 3, ...",
        shape("s", above=1),
        discrete=True,
        drifts="-",
        support=lambda m, s: (1.0, m.inf),
        log_kernel=lambda m, x, s: -s * m.log(x),
        log_constant=lambda m, s: m.log_zeta(s, 1),
        cdf=lambda m, x, s: m.upper_cdf(m.log_zeta(s, x + 1) - m.log_zeta(s, 1)),
        mode=lambda m, s: 1.0,
        draw=lambda rng, size, s: rng.zipf(s, size),
        guess=lambda s: (1 + 1 / (s.log_mean + 0.5),),
    ),
    _family(
        "normal",
        "000",
        "the bell curve",
        location("mean"),
        scale("sd"),
        log_concave=True,
        drifts="++",
        widens="?+",
        support=lambda m, mean, sd: (-m.inf, m.inf),
        log_kernel=lambda m, x, mean, sd: -(((x - mean) / sd) ** 2) / 2,
        log_constant=lambda m, mean, sd: m.log(sd * m.sqrt(2 * m.pi)),
        cdf=lambda m, x, mean, sd: m.normal_cdf((x - mean) / sd),
        mode=lambda m, mean, sd: mean,
        draw=lambda rng, size, mean, sd: rng.normal(mean, sd, size),
        guess=lambda s: (s.mean, s.sd),
    ),
    _family(
        "exponential",
        "0100",
        "the wait for an event that has a steady rate",
        scale("mean"),
        log_concave=True,
        drifts="+",
        widens="+",
        support=lambda m, mean: (0.0, m.inf),
        log_kernel=lambda m, x, mean: -x / mean,
        log_constant=lambda m, mean: m.log(mean),
        cdf=lambda m, x, mean: m.upper_cdf(-x / mean),
        mode=lambda m, mean: 0.0,
        draw=lambda rng, size, mean: rng.exponential(mean, size),
        guess=lambda s: (s.mean,),
    ),
    _family(
        "uniform",
        "10001",
        "even from lo to hi, where lo < hi",
        location("lo"),
        location("hi"),
        log_concave=True,
        drifts="??",
        widens="-+",
        support=lambda m, lo, hi: (lo, hi),
        log_kernel=lambda m, x, lo, hi: 0 * x,
        log_constant=lambda m, lo, hi: m.log(hi - lo),
        cdf=lambda m, x, lo, hi: m.share_cdf(x - lo, hi - x),
        mode=lambda m, lo, hi: lo,
        draw=lambda rng, size, lo, hi: rng.uniform(lo, hi, size),
        guess=lambda s: (s.low_edge, s.high_edge),
    ),
    _family(
        "gamma",
        "10000",
        "positive and skewed; a sum of exponentials when the shape is whole",
        shape("shape"),
        scale("scale"),
        log_concave=True,
        drifts="++",
        widens="?+",
        support=lambda m, shape, scale: (0.0, m.inf),
        log_kernel=lambda m, x, shape, scale: m.xlogy(shape - 1, x / scale) - x / scale,
        log_constant=lambda m, shape, scale: m.lgamma(shape) + m.log(scale),
        cdf=lambda m, x, shape, scale: m.gamma_cdf(shape, x / scale),
        mode=lambda m, shape, scale: (shape - 1) * scale,
        draw=lambda rng, size, shape, scale: rng.gamma(shape, scale, size),
        guess=lambda s: (s.mean / s.dispersion, s.dispersion),
    ),
    _family(
        "beta",
        "110011",
        "a proportion, from 0 to 1",
        shape("a"),
        shape("b"),
        log_concave=True,
        drifts="+-",
        support=lambda m, a, b: (0.0, 1.0),
        log_kernel=lambda m, x, a, b: m.xlogy(a - 1, x) + m.xlog1py(b - 1, -x),
        log_constant=lambda m, a, b: m.lbeta(a, b),
        cdf=lambda m, x, a, b: m.beta_cdf(a, b, x, 1 - x),
        mode=lambda m, a, b: (a - 1) / (a + b - 2),
        draw=lambda rng, size, a, b: rng.beta(a, b, size),
        guess=lambda s: tuple(p * max((1 - s.mean) / s.dispersion - 1, 0.1) for p in (s.mean, 1 - s.mean)),
    ),
    _family(
        "student",
        "10101",
        "Student's t: a bell with power-law tails",
        shape("df"),
        location("loc"),
        scale("scale"),
        drifts="-++",
        widens="??+",
        support=lambda m, df, loc, scale: (-m.inf, m.inf),
        log_kernel=lambda m, x, df, loc, scale: -(df + 1) / 2 * m.log1p(((x - loc) / scale) ** 2 / df),
        log_constant=lambda m, df, loc, scale: m.lbeta(df / 2, 1 / 2) + m.log(scale * m.sqrt(df)),
        cdf=lambda m, x, df, loc, scale: m.student_cdf(df, (x - loc) / scale),
        mode=lambda m, df, loc, scale: loc,
        draw=lambda rng, size, df, loc, scale: loc + scale * rng.standard_t(df, size),
        guess=lambda s: (4, s.median, s.half_spread * 1.35),
    ),
    _family(
        "cauchy",
        "1101111",
        "tails so heavy that there is no mean",
        location("loc"),
        scale("scale"),
        drifts="++",
        widens="?+",
        support=lambda m, loc, scale: (-m.inf, m.inf),
        log_kernel=lambda m, x, loc, scale: -m.log1p(((x - loc) / scale) ** 2),
        log_constant=lambda m, loc, scale: m.log(m.pi * scale),
        cdf=lambda m, x, loc, scale: m.share_cdf(m.atan2(scale, loc - x), m.atan2(scale, x - loc)),
        mode=lambda m, loc, scale: loc,
        draw=lambda rng, size, loc, scale: loc + scale * rng.standard_cauchy(size),
        guess=lambda s: (s.median, s.half_spread),
    ),
    _family(
        "laplace",
        "1101100",
        "a sharp peak with exponential tails",
        location("loc"),
        scale("scale"),
        log_concave=True,
        drifts="++",
        widens="?+",
        support=lambda m, loc, scale: (-m.inf, m.inf),
        log_kernel=lambda m, x, loc, scale: -abs(x - loc) / scale,
        log_constant=lambda m, loc, scale: m.log(2 * scale),
        cdf=lambda m, x, loc, scale: m.symmetric_cdf(x - loc, m.upper_cdf(-abs(x - loc) / scale)),
        mode=lambda m, loc, scale: loc,
        draw=lambda rng, size, loc, scale: rng.laplace(loc, scale, size),
        guess=lambda s: (s.median, s.sd * 0.7),
    ),
    _family(
        "logistic",
        "1101101",
        "a bell with exponential tails",
        location("loc"),
        scale("scale"),
        log_concave=True,
        drifts="++",
        widens="?+",
        support=lambda m, loc, scale: (-m.inf, m.inf),
        log_kernel=lambda m, x, loc, scale: -abs(x - loc) / scale - 2 * m.log1p(m.exp(-abs(x - loc) / scale)),
        log_constant=lambda m, loc, scale: m.log(scale),
        cdf=lambda m, x, loc, scale: m.odds_cdf((x - loc) / scale),
        mode=lambda m, loc, scale: loc,
        draw=lambda rng, size, loc, scale: rng.logistic(loc, scale, size),
        guess=lambda s: (s.median, s.sd * 0.55),
    ),
    _family(
        "gumbel",
        "1101110",
        "the largest of many light-tailed values",
        location("loc"),
        scale("scale"),
        log_concave=True,
        drifts="++",
        widens="?+",
        support=lambda m, loc, scale: (-m.inf, m.inf),
        log_kernel=lambda m, x, loc, scale: (loc - x) / scale - m.exp((loc - x) / scale),
        log_constant=lambda m, loc, scale: m.log(scale),
        cdf=lambda m, x, loc, scale: m.swapped_cdf(m.hazard_cdf((loc - x) / scale)),
        mode=lambda m, loc, scale: loc,
        draw=lambda rng, size, loc, scale: rng.gumbel(loc, scale, size),
        guess=lambda s: (s.mean - 0.45 * s.sd, 0.78 * s.sd),
    ),
    _family(
        "weibull",
        "110000",
        "a lifetime whose hazard is a power of age",
        shape("shape"),
        scale("scale"),
        log_concave=True,
        drifts="?+",
        widens="?+",
        support=lambda m, shape, scale: (0.0, m.inf),
        log_kernel=lambda m, x, shape, scale: m.xlogy(shape - 1, x / scale) - (x / scale) ** shape,
        log_constant=lambda m, shape, scale: m.log(scale / shape),
        cdf=lambda m, x, shape, scale: m.hazard_cdf(shape * m.log(x / scale)),
        mode=lambda m, shape, scale: scale * abs(1 - 1 / shape) ** (1 / shape),
        draw=lambda rng, size, shape, scale: scale * rng.weibull(shape, size),
        guess=lambda s: (1.28 / s.log_sd, np.exp(s.log_mean + 0.45 * s.log_sd)),
    ),
    _family(
        "pareto",
        "110100",
        "a power-law tail that starts at min",
        shape("shape"),
        scale("min"),
        drifts="-+",
        widens="?-",
        support=lambda m, shape, least: (least, m.inf),
        log_kernel=lambda m, x, shape, least: -(shape + 1) * m.log(x / least),
        log_constant=lambda m, shape, least: m.log(least / shape),
        cdf=lambda m, x, shape, least: m.upper_cdf(-shape * m.log(x / least)),
        mode=lambda m, shape, least: least,
        draw=lambda rng, size, shape, least: least * (1 + rng.pareto(shape, size)),
        guess=lambda s: (1 / (s.log_mean - np.log(s.low_edge)), s.low_edge),
    ),
)
