import math
from itertools import count, product

import numpy as np
import pytest
from scipy import optimize, stats

from shortlaw import InputError, information
from shortlaw.information.hypotheses import ChiSquared

DIE = np.full(6, 1 / 6), np.arange(1, 7)


def test_sanovs_exponent_is_the_textbook_maximum_of_remark_2_1():
    p, values = DIE
    dual = optimize.minimize_scalar(lambda t: math.log2(p @ 2.0 ** (t * values)) - 4.5 * t)
    assert information.sanov_exponent(p, values, 4.5) == pytest.approx(-dual.fun)
    exponents = [information.sanov_exponent(p, values, mean) for mean in (2, 6, 6.1)]
    assert exponents == pytest.approx([0, math.log2(6), math.inf])


def test_a_binomial_tail_approaches_sanovs_exponent():
    exponent = information.sanov_exponent([0.5, 0.5], [0, 1], 0.7)
    assert exponent == pytest.approx(stats.entropy([0.3, 0.7], [0.5, 0.5], base=2))
    for n in (10, 100, 3000):
        bits = information.sanov_bits([0.5, 0.5], [0, 1], 0.7, n)
        assert bits == pytest.approx(-math.log2(stats.binom.sf(7 * n // 10 - 1, n, 0.5)))
        assert 0 <= bits - n * exponent <= math.log2(n + 1)
    assert information.sanov_bits([1, 1, 0], [0, 1, 5], 2, 10) == math.inf


def test_the_best_test_matches_a_linear_program_and_approaches_steins_exponent():
    null, other = np.array([0.5, 0.3, 0.2]), np.array([0.2, 0.3, 0.5])
    sequences = np.array(list(product(range(3), repeat=4)))
    power = optimize.linprog(-other[sequences].prod(1), [null[sequences].prod(1)], [0.1], bounds=(0, 1))
    assert 2 ** -information.stein_bits(null, other, 4, 0.1) == pytest.approx(1 + power.fun)
    rate = information.stein_bits([1, 1], [1, 3], 50_000, 0.5) / 50_000
    assert rate == pytest.approx(information.stein_exponent([1, 1], [1, 3]), rel=0.002)
    assert information.stein_bits([1, 0], [1, 1], 10, 0.5) == pytest.approx(11)
    assert information.stein_bits([1, 1], [1, 0], 10) == math.inf


@pytest.mark.parametrize("level", [None, 0.05])
def test_hoeffdings_test_keeps_its_bound_and_finds_any_alternative(level):
    decisions = [information.hoeffding_test([k, 200 - k], [0.3, 0.7], level=level) for k in range(201)]
    rejects = np.array([decision.rejects for decision in decisions])
    assert decisions[0].error_bound == pytest.approx(level or 201 / 200**2)
    assert stats.binom.pmf(range(201), 200, 0.3) @ rejects <= decisions[0].error_bound
    assert all(stats.binom.pmf(range(201), 200, p) @ rejects > 0.99 for p in (0.08, 0.6))
    assert not information.hoeffding_test([120, 80], [[0.3, 0.7], [0.6, 0.4]], level=level).rejects


def test_the_sequential_test_is_a_gamblers_ruin():
    """Each draw moves the ratio by one bit, so limits of 1/8 stop it at 3: the error is 1/9, in 7 draws."""
    rng, options = np.random.default_rng(4), {"alpha": 0.126, "beta": 0.126}
    endless = (int(rng.random() < 1 / 3) for _ in count())
    runs = [information.sequential_test(endless, [2, 1], [1, 2], **options) for _ in range(2000)]
    assert np.mean([run.accepts == "alternative" for run in runs]) == pytest.approx(1 / 9, abs=0.02)
    assert np.mean([run.draws for run in runs]) == pytest.approx(7, abs=0.4)
    assert information.sequential_test([0, 1], [2, 1], [1, 2]) == (None, 2, 0)
    assert information.sequential_test([0, 1, 0], [1, 0], [1, 1]) == ("alternative", 2, -math.inf)
    with pytest.raises(InputError, match="Draw 2"):
        information.sequential_test([0, 2], [2, 1], [1, 2])


def test_pearsons_test():
    observed, expected = [18, 30, 52], np.array([20.0, 30.0, 50.0])
    test = information.chi_squared_test(observed, expected)
    assert (test.statistic, test.p_value) == pytest.approx(tuple(stats.chisquare(observed, expected)))
    explained = information.chi_squared_test(observed, expected, [[-1, 0, 1], [2, 0, -2]])
    assert explained == pytest.approx((0, 1))
    assert information.chi_squared_test([1, 1, 1], [2, 1, 0]).p_value == 0


def test_no_code_beats_the_truth_more_often_than_theorem_3_1_allows():
    ones = np.arange(31)
    texts = ["1" * k + "0" * (30 - k) for k in ones]
    saved = 30 - np.array([information.kt_bits(text, alphabet=2) for text in texts])
    for bits in (0.5, 2, 8):
        assert 0 < stats.binom.pmf(ones, 30, 0.5) @ (saved >= bits) <= information.error_bound(bits)
    assert [information.error_bound(bits) for bits in (-3, 3, math.inf)] == [1, 1 / 8, 0]


def test_the_variation_test_bounds_both_errors():
    decisions = [information.variation_test([k, 600 - k], [0.5, 0.5], 0.4) for k in range(601)]
    rejects, bound = np.array([decision.rejects for decision in decisions]), decisions[0].error_bound
    assert bound == pytest.approx(601 * math.exp(-600 * 0.2**2 / 2))
    assert stats.binom.pmf(range(601), 600, 0.5) @ rejects <= bound
    assert stats.binom.pmf(range(601), 600, 0.7) @ ~rejects <= bound


def test_the_empty_cell_test_sees_a_comb_that_coarse_cells_hide():
    rng, n = np.random.default_rng(5), 4000
    null = np.full(n, 1 / n)
    true = [information.empty_cell_test(rng.integers(0, n, n), null, seed=seed) for seed in range(60)]
    assert np.mean([decision.statistic for decision in true]) == pytest.approx(0, abs=0.01)
    assert np.mean([decision.rejects for decision in true]) <= true[0].error_bound < 0.051
    comb = 2 * rng.integers(0, n // 2, n)
    decision = information.empty_cell_test(comb, null)
    assert decision.rejects
    assert decision.statistic == pytest.approx(math.cosh(0.9) - 1, abs=0.05)  # (4.21)
    assert not information.variation_test(np.bincount(comb // 400), np.ones(10), 0.2).rejects


@pytest.mark.parametrize("df", [1, 2, 7, 30, 5001])
@pytest.mark.parametrize("share", [0, 1e-9, 0.5, 1, 1.2, 8, math.inf])
def test_the_tail_of_chi_squared(df, share):
    assert ChiSquared(share * df, df).p_value == pytest.approx(stats.chi2.sf(share * df, df), 1e-9, 1e-300)
