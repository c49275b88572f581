"""The moments of a `Law`, and other expectations, against derivations."""

import math
from math import inf, nan

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from shortlaw import Law

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    ("source", "mean", "variance"),
    [
        ("pareto(3/4, 1)", inf, inf),
        ("-pareto(1, 1)", -inf, inf),
        ("pareto(2, 1)", 2, inf),
        ("cauchy(0, 1)", nan, nan),
        ("student(2, 3, 1)", 3, inf),
        ("zipf(2)", inf, inf),
        ("exp(student(30, 0, 1e-9))", inf, inf),
        ("mix(1e-30, anything, normal(0, 1))", nan, nan),
        ("exp(exponential(1/2))", 2, inf),
        ("exp(geometric(1/2))", inf, inf),
        ("exp(poisson(1))", math.exp(math.e - 1), math.exp(math.e**2 - 1) - math.exp(2 * math.e - 2)),
        ("1 / uniform(0, 1)", inf, inf),
        ("1 / (1 - beta(1, 2))", 2, inf),
        ("1 / truncate(normal(5, 1), 0, 9)", inf, inf),
        ("1 / sqrt(uniform(0, 1))", 2, inf),
        ("pareto(3, 1) ^ 3", inf, inf),
        ("log(pareto(1/2, 1))", 2, 4),
        ("log(pareto(1/2, 1) ^ -50)", -100, 10_000),
        ("smallest(4, pareto(3/4, 1))", 3 / 2, 3 / 4),
        ("largest(2, pareto(1.01, 1))", 202 - 2.02 / 1.02, inf),
        ("largest(3, cauchy(0, 1))", inf, inf),
        ("truncate(cauchy(0, 1), -1, 1)", 0, 4 / math.pi - 1),
        ("tilt(cauchy(0, 1), 0, 1, 1, 0)", 0, 4 / math.pi - 1),
        ("round(pareto(3/2, 1) - 1/2, 1)", float(mpmath.zeta(1.5)), inf),
        ("round(normal(1e5 / 3, 1e4), 1)", 1e5 / 3, 1e8 + 1 / 12),
        ("log(gamma(1/10, 1))", float(mpmath.psi(0, 0.1)), float(mpmath.psi(1, 0.1))),
        ("exactly(1/3)", 1 / 3, 0),
    ],
)
def test_which_moments_exist(source, mean, variance):
    assert_allclose(Law(source).stats(), [mean, variance], rtol=1e-9, atol=1e-11)


def test_higher_moments():
    assert Law("normal(0, 2)").moment(6) == 15 * 64
    assert Law("cauchy(0, 1)").moment(0) == 1
    assert_array_equal(Law("student(3, 0, 1)").stats("sk"), [nan, inf])


def test_expect():
    normal = Law("normal(0, 1)")
    assert normal.expect(math.exp) == pytest.approx(math.exp(0.5), 1e-12)
    assert normal.expect(lambda x: 1 if x > 0.3 else 0) == pytest.approx(stats.norm.sf(0.3), 1e-11)
    assert normal.expect(lb=0, conditional=True) == pytest.approx(math.sqrt(2 / math.pi), 1e-12)
    assert normal.expect(lb=2, ub=1) == 0
    assert Law("poisson(2)").expect(lb=1, ub=2) == pytest.approx(6 * math.exp(-2), 1e-12)
    assert Law("pareto(3/4, 1)").expect(lambda x: x) == inf


def test_sums_over_uneven_lattices_and_jumps():
    k = np.arange(20_000)
    assert Law("round(poisson(1e4), 0.003)").expect(lambda x: x % 1) == pytest.approx(
        stats.poisson.pmf(k, 1e4) @ (np.floor(k / 0.003 + 0.5) * 3 % 1000 / 1000), 1e-9
    )
    for edge in (0.5001, 0.999, 1.7):
        assert Law("exponential(1)").expect(lambda x, edge=edge: x > edge) == pytest.approx(
            math.exp(-edge), 1e-11
        )
    assert Law("anything").expect(lambda x: x > 1) == pytest.approx(3 / 16, 1e-9)
