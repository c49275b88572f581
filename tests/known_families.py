"""What is known of each family from outside the code. A new family needs one entry here and no more."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import mpmath as mp
from scipy import stats


class Known(NamedTuple):
    member: str
    """An everyday one, with its mass near 0 to 10, and with four moments if any member has them."""
    codeword: str
    """That member's, as `shortlaw inspect` shows it."""
    twin: Any
    """That member, in SciPy."""
    probed: str
    """The member on which the machines are checked to the last bit. Its arguments are exact in binary."""
    chance: Callable[[Any], Any]
    """Its P(X = k) if it is discrete, and otherwise its P(X > x), in mpmath."""
    values: str
    """Ascending, in the bulk and far out. A discrete law's last is its largest, unless it has an exponent."""


def beta_tail(a, b, x):
    return mp.betainc(a, b, 0, x, regularized=True)


def student_tail(df, z):
    far = beta_tail(mp.mpf(df) / 2, 0.5, df / (df + z * z)) / 2
    return far if z > 0 else 1 - far


def normal_tail(z):
    return mp.erfc(z / mp.sqrt(2)) / 2


ZETA = mp.zeta(2.5)

KNOWN = (
    Known(
        "bernoulli(1/e)",
        "01101000010111",
        stats.bernoulli(1 / math.e),
        "bernoulli(1/4)",
        lambda k: mp.mpf(1 + 2 * (k == 0)) / 4,
        "0 1",
    ),
    Known(
        "binomial(10, 0.37)",
        "10111001011000010101110",
        stats.binom(10, 0.37),
        "binomial(3000, 1/4)",
        lambda k: mp.binomial(3000, k) * mp.mpf(3) ** (3000 - k) / 4**3000,
        "0 750 3000",
    ),
    Known(
        "poisson(27/7)",
        "0101110110011111101",
        stats.poisson(27 / 7),
        "poisson(80)",
        lambda k: mp.exp(-80) * mp.mpf(80) ** k / mp.factorial(k),
        "0 80 1e6",
    ),
    Known(
        "geometric(1/3)",
        "10111111010",
        stats.geom(1 / 3, loc=-1),
        "geometric(1/8)",
        lambda k: mp.mpf(0.875) ** k / 8,
        "0 25 1e6",
    ),
    Known(
        "negbinomial(2.5, 0.3)",
        "10110000101000000100",
        stats.nbinom(2.5, 0.3),
        "negbinomial(5/2, 1/4)",
        lambda k: mp.binomial(k + 1.5, k) * mp.mpf(0.75) ** k / 32,
        "0 25 1e6",
    ),
    Known(
        "betabinomial(8, 1/2, 3)",
        "11110100010100110000000110",
        stats.betabinom(8, 0.5, 3),
        "betabinomial(900, 1/2, 70)",
        lambda k: mp.binomial(900, k) * mp.beta(k + 0.5, 970 - k) / mp.beta(0.5, 70),
        "0 25 900",
    ),
    Known(
        "zipf(6.5)",
        "11110000011001000",
        stats.zipf(6.5),
        "zipf(5/2)",
        lambda k: mp.mpf(k) ** -2.5 / ZETA if k else 0,
        "1 25 1e6",
    ),
    Known(
        "normal(1.234, pi)",
        "000000001110010111011100110",
        stats.norm(1.234, math.pi),
        "normal(1, 2)",
        lambda x: normal_tail((x - 1) / 2),
        "-60 0.3 1 2e6",
    ),
    Known(
        "exponential(1 / log(2))",
        "010010000110010101",
        stats.expon(scale=1 / math.log(2)),
        "exponential(3)",
        lambda x: mp.exp(-x / 3),
        "0 2.2 1e6",
    ),
    Known(
        "uniform(-1/2, e)",
        "10001101100001000111",
        stats.uniform(-0.5, math.e + 0.5),
        "uniform(-1, 3)",
        lambda x: (3 - x) / 4,
        "-0.9 0 2.9",
    ),
    Known(
        "gamma(2.53, 1.7)",
        "1000000010110101110100000101110",
        stats.gamma(2.53, scale=1.7),
        "gamma(5/2, 3)",
        lambda x: mp.gammainc(2.5, x / 3, regularized=True),
        "0 7.1 9e5",
    ),
    Known(
        "beta(1/2, 3)",
        "110011110000000110",
        stats.beta(0.5, 3),
        "beta(1/2, 40)",
        lambda x: beta_tail(40, 0.5, 1 - x),
        "0 0.1 0.9",
    ),
    Known(
        "student(6, -1, 2)",
        "101010011000101111111",
        stats.t(6, -1, 2),
        "student(5/2, 1, 2)",
        lambda x: student_tail(2.5, (x - 1) / 2),
        "-1e5 1 3.3 1e6",
    ),
    Known(
        "cauchy(1, 0.7)",
        "11011111111010011010",
        stats.cauchy(1, 0.7),
        "cauchy(1, 2)",
        lambda x: 0.5 - mp.atan((x - 1) / 2) / mp.pi,
        "-1e6 1 1e5",
    ),
    Known(
        "laplace(1, sqrt(2))",
        "110110011111010000101",
        stats.laplace(1, math.sqrt(2)),
        "laplace(1, 2)",
        lambda x: mp.exp((1 - x) / 2) / 2 if x > 1 else 1 - mp.exp((x - 1) / 2) / 2,
        "-900 1 1e9",
    ),
    Known(
        "logistic(1, 2)",
        "110110111111111",
        stats.logistic(1, 2),
        "logistic(1, 2)",
        lambda x: 1 / (1 + mp.exp((x - 1) / 2)),
        "-900 1.7 1e9",
    ),
    Known(
        "gumbel(-1, 3)",
        "1101110101110000110",
        stats.gumbel_r(-1, 3),
        "gumbel(1, 2)",
        lambda x: -mp.expm1(-mp.exp((1 - x) / 2)),
        "-11 1.7 1e9",
    ),
    Known(
        "weibull(1.3, 4.18)",
        "1100000000101101000100110001101",
        stats.weibull_min(1.3, scale=4.18),
        "weibull(3/2, 2)",
        lambda x: mp.exp(-((x / 2) ** 1.5)),
        "0 1.1 1e6",
    ),
    Known(
        "pareto(5, 3/4)",
        "11010000101011010010",
        stats.pareto(5, scale=0.75),
        "pareto(3/2, 2)",
        lambda x: min((2 / x) ** 1.5, 1),
        "2 2.6 1e6",
    ),
)
DISCRETE = [known for known in KNOWN if hasattr(known.twin, "pmf")]
CONTINUOUS = [known for known in KNOWN if known not in DISCRETE]
