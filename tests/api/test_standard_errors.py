"""Regressions on inputs that are far from 0. The expected figures are those of statsmodels and lifelines."""

import numpy as np
import pytest

import shortlaw

ROWS = 400


def table(seed, count):
    """Inputs, and a linear predictor whose spread is about 0.6."""
    rng = np.random.default_rng(seed)
    means, spreads = rng.choice([5, 50, 170, 2000], count), rng.choice([1, 3, 10], count)
    x = (means + spreads * rng.normal(size=(ROWS, count))).round(2)
    predictor = (x - means) @ (0.6 * rng.normal(size=count) / spreads / count**0.5)
    return {f"x{k}": x[:, k] for k in range(count)}, predictor, rng


def poisson(predictor, rng):
    return rng.poisson(np.exp(1 + predictor)), None


def logistic(predictor, rng):
    return 1 * (rng.logistic(size=ROWS) < 2 * predictor), None


def negbinomial(predictor, rng):
    return rng.negative_binomial(3, 3 / (3 + np.exp(2 + predictor))), None


def gamma(predictor, rng):
    return (np.exp(3 + predictor) * rng.gamma(4, size=ROWS)).round(2), None


def weibull(predictor, rng):
    lives, ends = np.exp(4 + predictor) * rng.weibull(1.5, ROWS), rng.uniform(10, 200, ROWS)
    return np.minimum(lives, ends).round(2), ends < lives


PATTERNS = {
    poisson: "poisson(exp({}))",
    logistic: "bernoulli(1 / (1 + exp(-({}))))",
    negbinomial: "let r = ? in negbinomial(r, r / (r + exp({})))",
    gamma: "gamma(?, exp({}))",
    weibull: "weibull(?, exp({}))",
}
EXPECTED = {
    poisson: (
        9,
        [
            28.424,
            -0.0045939,
            0.023797,
            0.029274,
            -0.020374,
            0.015289,
            -0.0086988,
            -0.012456,
            -0.084033,
            0.23073,
        ],
        [58.28, 0.002853, 0.002951, 0.002849, 0.002683, 0.002861, 0.002721, 0.002648, 0.02898, 0.02883],
    ),
    logistic: (
        5,
        [-88.506, -0.07765, 0.038024, 0.37679, 0.012627, -0.030076],
        [71.4, 0.03438, 0.03383, 0.1157, 0.0106, 0.1052],
    ),
    negbinomial: (
        3,
        [3.2668, -782.12, 0.39248, -0.1681, 0.013323],
        [0.3328, 67.04, 0.03352, 0.03344, 0.003323],
    ),
    gamma: (4, [0.0073489, 0.028379, -0.0010808, 0.27884], [0.002468, 0.002382, 0.002263, 0.02477]),
    weibull: (
        8,
        [1.5168, 59.157, 0.026047, 0.019639, -0.06938, 0.018736, -0.029209, -0.026618, -0.040458, -0.044674],
        [0.06593, 36.84, 0.01296, 0.003745, 0.0391, 0.01292, 0.01256, 0.01238, 0.01271, 0.01256],
    ),
}
"""By family: the number of inputs, then the last constants and their standard errors."""


def estimates(y, pattern, **options):
    (tried,) = shortlaw.discover(y, tries=pattern, effort=0, workers=1, **options).tried
    return np.array([(one.value, one.standard_error) for one in tried.parameters], float).T


@pytest.mark.parametrize("family", PATTERNS)
def test_estimates_and_errors_are_the_textbook_ones(family):
    count, values, errors = EXPECTED[family]
    given, predictor, rng = table(count, count)
    y, censored = family(predictor, rng)
    pattern = PATTERNS[family].format(" + ".join(["?", *(f"? * {name}" for name in given)]))
    found = estimates(y, pattern, given=given, censored=censored)[:, -len(values) :]
    assert (np.abs(found[0] - values) < 0.01 * np.array(errors)).all()
    assert found[1] == pytest.approx(errors, rel=0.01)


def test_a_short_poisson_regression():
    x = np.arange(20, 60)
    y = np.random.default_rng(0).poisson(np.exp(1 + 0.02 * x))
    assert estimates(y, "poisson(exp(? + ? * x))", given=x)[1] == pytest.approx([0.235, 0.0053], rel=0.01)
