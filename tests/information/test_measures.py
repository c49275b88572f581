import inspect
import math
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

from shortlaw import InputError, information

DIVERGENCES = [
    information.divergence,
    information.chi_squared_divergence,
    information.hellinger_distance,
    information.variation_distance,
]


def test_entropy_and_divergence_agree_with_scipy():
    p, q = [3, 0, 1, 4], [1, 2, 2, 5]
    assert information.entropy(p) == pytest.approx(stats.entropy(p, base=2))
    assert information.divergence(p, q) == pytest.approx(stats.entropy(p, q, base=2))


def test_zeros_are_exact():
    assert str(information.entropy([0, 1])) == "0.0"
    assert [measure([1, 0], [0, 1]) for measure in DIVERGENCES] == [math.inf, math.inf, 1, 2]
    assert [measure([1, 0], [1, 0]) for measure in DIVERGENCES] == [0] * 4
    assert information.divergence([1, 0], [5e-324, 1]) == pytest.approx(1074)


def test_mutual_information_of_an_erasure():
    joint = [[0.35, 0.15, 0], [0, 0.15, 0.35]]
    assert information.conditional_entropy(joint) == pytest.approx(0.3)
    assert information.mutual_information(joint) == pytest.approx(0.7)


def test_the_five_examples_of_f_divergence():
    p, q = np.array([0.5, 0.5, 0]), np.array([0.25, 0.25, 0.5])
    assert information.f_divergence(p, q, lambda t: t * np.log2(t), at_zero=0) == 1
    assert information.f_divergence(p, q, lambda t: -np.log2(t)) == math.inf
    assert information.f_divergence(q, p, lambda t: -np.log2(t), final_slope=0) == 1
    assert information.chi_squared_divergence(p, q) == 1
    assert information.hellinger_distance(p, q) == pytest.approx(1 - math.sqrt(0.5))
    assert information.f_divergence(q, p, lambda t: abs(t - 1), final_slope=1) == 1
    with pytest.raises(InputError, match="at_zero"):
        information.f_divergence(p, q, lambda t: t * np.log2(t))
    with pytest.raises(InputError, match="final_slope"):
        information.f_divergence(q, p, lambda t: abs(t - 1))


@pytest.mark.parametrize("measure", DIVERGENCES)
def test_processing_the_data_never_raises_a_divergence(measure):
    rng = np.random.default_rng(1)
    for _ in range(60):
        p, q = rng.dirichlet(np.ones(6), 2) * (rng.random((2, 6)) < 0.8) + [1e-3, 0, 0, 0, 0, 0]
        channel, groups = rng.dirichlet(np.full(4, 0.3), 6), rng.integers(0, 3, 6)
        assert measure(p @ channel, q @ channel) <= measure(p, q) + 1e-12
        assert measure(information.lump(p, groups), information.lump(q, groups)) <= measure(p, q) + 1e-12


def test_near_q_divergence_follows_chi_squared():
    q = np.array([0.2, 0.3, 0.5])
    p = q + np.array([1e-5, -3e-5, 2e-5])
    ratio = information.divergence(p, q) / information.chi_squared_divergence(p, q)
    assert ratio == pytest.approx(math.log2(math.e) / 2, rel=1e-3)


def test_shannon_lengths_meet_kraft_and_the_coding_theorem():
    assert information.shannon_lengths([4, 2, 1, 1, 0]).tolist() == [1, 2, 3, 3, math.inf]
    assert information.kraft_sum([1, 2, 3, 3, math.inf]) == 1
    assert information.kraft_sum([1, 1, 2000]) == 1 + Fraction(1, 2**2000)
    for p in np.random.default_rng(2).dirichlet(np.ones(7), 30):
        lengths = information.shannon_lengths(p)
        assert information.kraft_sum(lengths) <= 1
        assert 0 <= p @ lengths - information.entropy(p) < 1


@pytest.mark.parametrize("p", [[], [0, 0], [-1, 2], [math.nan, 1], ["a", "b"], [1, 2, 3]])
def test_what_is_no_distribution_is_refused(p):
    with pytest.raises(InputError, match="`p`"):
        information.divergence(p, [1, 1])


def test_every_function_names_its_result():
    for name in information.__all__:
        if inspect.isfunction(function := getattr(information, name)):
            assert any(map(str.isdigit, function.__doc__)), name


def test_importing_the_library_leaves_scipy_alone():
    check = "import sys, shortlaw.information; sys.exit('scipy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
