"""Laws that remember. Their likelihoods are worked out here from whole covariance matrices and paths."""

import math
from itertools import product

import numpy as np
import pytest
from scipy import stats
from scipy.linalg import toeplitz

import shortlaw
from shortlaw.machine.exact.run import Status
from shortlaw.search.problem import Problem

WIDTH = 1e-6
RNG = np.random.default_rng(5)
NOISE = RNG.normal(size=40).round(6)
GAPS = [7, 8, 9, 21]


def bits(program, values, **options):
    """Certified, and checked against the bounds from floats."""
    scored = shortlaw.score(program, values, ordered=True, **{"resolution": "0.000001"} | options)
    assert scored.status is Status.OK, scored.reason
    low, high, _ = Problem(scored.data).enclose(scored.program.term)
    assert low <= scored.data_bits <= high
    assert high - low < 0.01 or "state" in program
    return scored.data_bits


def normal_bits(values, covariance):
    return -stats.multivariate_normal(cov=covariance).logpdf(values) / math.log(2) - len(values) * math.log2(
        WIDTH
    )


def with_gaps(values):
    return [None if place in GAPS else value for place, value in enumerate(values)]


def first_row(value):
    return bits("anything", [value])


@pytest.mark.parametrize(
    ("program", "r", "q"),
    [("ar(0.8, ", 0.8, 0), ("ma(-0.6, ", 0, -0.6), ("arma(0.7, 0.4, ", 0.7, 0.4), ("ma(1, ", 0, 1)],
)
def test_a_steady_filter_has_the_exact_likelihood_with_and_without_gaps(program, r, q):
    first = (1 + r * q) * (r + q) / (1 - r * r)
    covariance = 4 * toeplitz([(1 + 2 * r * q + q * q) / (1 - r * r), *(first * r ** np.arange(39))])
    program, kept = f"3 + {program}normal(0, 2))", np.delete(np.arange(40), GAPS)
    assert bits(program, NOISE) == pytest.approx(normal_bits(NOISE - 3, covariance), abs=1e-4)
    expected = normal_bits(NOISE[kept] - 3, covariance[np.ix_(kept, kept)])
    assert bits(program, with_gaps(NOISE)) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(("program", "a"), [("smooth(0.3, normal(0, 1))", 0.3), ("walk(normal(0, 1))", 1)])
def test_a_level_is_a_walk_seen_through_noise(program, a):
    places = np.arange(40)
    covariance = a * a * np.minimum.outer(places, places) + (1 - a) * np.eye(40)
    for values, kept in ((NOISE, places), (with_gaps(NOISE), np.delete(places, GAPS))):
        steps = np.diff(np.eye(40)[kept], axis=0)
        expected = first_row(NOISE[0]) + normal_bits(steps @ NOISE, steps @ covariance @ steps.T)
        assert bits(program, values) == pytest.approx(expected, abs=1e-4)


def test_a_fixed_season_is_the_mixture_over_all_patterns():
    phases = np.arange(40) % 7
    covariance = 9 * (phases[:, None] == phases) + np.eye(40)
    assert bits("season(7, 0, 3, normal(0, 1))", NOISE) == pytest.approx(
        normal_bits(NOISE, covariance), abs=1e-4
    )


def test_a_filter_sees_the_observations_with_the_maps_undone():
    x, y = np.arange(40) % 5, np.exp(NOISE).round(6)
    covariance = toeplitz(0.5 ** np.arange(40)) / 0.75
    expected = normal_bits((np.log(y) - 0.2 * x) / 2, covariance) + np.log2(2 * y).sum()
    for program in (
        "exp(0.2 * x + 2 * ar(1/2, normal(0, 1)))",
        "let b = 0.2 * x in let r = 1/2 in exp(b + ar(r, normal(0, 1)) / (1/2))",
    ):
        assert bits(program, y, given={"x": x}) == pytest.approx(expected, abs=1e-4)


def test_garch_follows_its_recursion_and_equals_a_running_state():
    variance, expected = 0.2 / (1 - 0.1 - 0.8), 0.0
    for value in NOISE:
        expected -= stats.norm.logpdf(value, 0, math.sqrt(variance)) / math.log(2) + math.log2(WIDTH)
        variance = 0.2 + 0.1 * value**2 + 0.8 * variance
    assert bits("garch(0.2, 0.1, 0.8, normal(0, 1))", NOISE) == pytest.approx(expected, abs=1e-4)
    by_state = "normal(0, sqrt(state(v = 2, 0.2 + 0.1 * past(1) ^ 2 + 0.8 * v)))"
    assert bits(by_state, NOISE) == pytest.approx(expected, abs=1e-4)


def test_states_stay_whole_and_may_read_each_other():
    sums = np.cumsum([3**k for k in range(50)], dtype=object).tolist()
    assert bits("exactly(state(s = 1, s + state(p = 1, 3 * p)))", sums, resolution=1) == 0
    assert bits("exactly(state(a = 1, a + state(b = 0, b + a)))", [1, 2, 5, 13, 34, 89], resolution=1) == 0


@pytest.mark.parametrize("values", [[0, 4, 5, 1, 0, 9, 8], [0, 4, None, None, 0, 9, 8]])
def test_hidden_states_sum_over_all_paths(values):
    moves, means = np.array([[0.7, 0.1, 0.2], [0, 0.6, 0.4], [0.5, 0.25, 0.25]]), [1, 4, 9]
    chances = [[1 if value is None else stats.poisson.pmf(value, mean) for mean in means] for value in values]
    total = sum(
        math.prod(chances[row][state] for row, state in enumerate(path))
        * moves[path[:-1], path[1:]].prod()
        / 3
        for path in product(range(3), repeat=len(values))
    )
    program = "hidden(poisson(1), 0.1, 0.2, poisson(4), 0, 0.4, poisson(9), 1/2, 1/4)"
    assert bits(program, values, resolution=1) == pytest.approx(-math.log2(total), abs=1e-5)


def test_a_state_that_is_never_left_needs_no_more_precision_as_the_rows_go_on():
    values = np.r_[RNG.normal(0, 1, 20), RNG.normal(5, 1, 300)].round(2)
    scored = shortlaw.score("hidden(normal(5, 1), 0, normal(0, 1), 0.05)", values, ordered=True, steps=1000)
    assert scored.status is Status.OK


def test_a_level_is_what_smoothing_predicts():
    level, expected, counts = 3.0, first_row(3), [3, 5, 2, 8]
    for seen, count in enumerate(counts[1:], 2):
        expected -= stats.poisson.logpmf(count, level) / math.log(2)
        level += (count - level) / seen
    expected += shortlaw.score("anything", [3]).data_bits - first_row(3)
    assert bits("poisson(level(0))", counts, resolution=1) == pytest.approx(expected, abs=1e-5)


def test_gaps_count_in_t_and_are_unknown_to_past():
    values = [1, 2, None, 4, 5, None, None, 8]
    assert bits("exactly(t)", values, resolution=1) == 0
    unknown = sum(shortlaw.score("anything", [value]).data_bits for value in (1, 4, 8))
    assert bits("exactly(past(1) + 1)", values, resolution=1) == pytest.approx(unknown, abs=1e-5)
    assert bits("exactly(otherwise(past(3) + 3, t) + missing(at(3)) - 1)", values, resolution=1) == 0


@pytest.mark.parametrize(
    "program",
    [
        "ar(1, normal(0, 1))",
        "ma(1.5, normal(0, 1))",
        "garch(1, 1/2, 1/2, normal(0, 1))",
        "hidden(anything, 0.6, 0.6, anything, 0, 0, anything, 0, 0)",
        "smooth(1 / t, normal(0, 1))",
        "let A = walk(normal(0, 1)) in mix(1/2, A, A)",
        "tanh(walk(normal(0, 1)))",
        "walk(some(normal))",
        "normal(sum(k <= 2, state(x = 0, x + k)), 1)",
    ],
)
def test_what_has_no_meaning_is_invalid(program):
    assert shortlaw.score(program, NOISE, ordered=True).status is Status.INVALID


def test_the_masses_of_all_sequences_sum_to_one():
    program = "hidden(bernoulli(0.1), 0.2, bernoulli((1 + otherwise(level(1/2), 0)) / 3), 0.3)"
    scores = (shortlaw.score(program, values, ordered=True) for values in product((0, 1), repeat=5))
    assert sum(2**-one.data_bits for one in scores) == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize(
    "program",
    [
        "exp(walk(season(4, 0.2, 3, ma(-1/2, normal(0, 0.02)))))",
        "garch(1, 0.2, 0.7, student(5, 0, 1))",
        "hidden(normal(0, 1), 0.1, ar(1/2, normal(3, 1)), 0.2)",
        "normal(state(x = 0, x + (past(1) - x) / 4), 1)",
    ],
)
def test_draws_with_gaps_are_encoded_in_their_bits_and_come_back(program):
    values = with_gaps(shortlaw.sample(program, 60, seed=1, resolution="0.01"))
    content = shortlaw.encode(values, program, ordered=True)
    back = shortlaw.decode(content)
    assert back.values == [float(value) for value in values if value is not None]
    assert back.data.times.tolist() == [place for place in range(60) if place not in GAPS]
    assert len(content) < shortlaw.score(program, values, ordered=True).total_bits / 8 + 32
    assert shortlaw.Program.of(str(back.program)) == shortlaw.Program.of(program)


def test_draws_have_the_correlation_of_their_law():
    values = shortlaw.Program.of("ma(0.8, normal(0, 1))").sample(1500, seed=2)
    links = [np.corrcoef(values[lag:], values[:-lag])[0, 1] for lag in (1, 2)]
    assert links == pytest.approx([0.8 / 1.64, 0], abs=0.08)
