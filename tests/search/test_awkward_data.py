"""No data and no pattern makes a search raise, or gives a result that JSON cannot hold."""

import json
import random

import numpy as np
import pytest

import shortlaw

RNG = np.random.default_rng(0)
X, NOISE = RNG.uniform(1, 9, 40).round(2), RNG.normal(0, 1, 40)
LINE = (3 * X + NOISE).round(1)
FAR = [10**25 + int(value) for value in 10 * LINE]
CASES = {
    "two rows": ([1.5, 7], {"given": [1, 2], "ordered": True}),
    "equal values": ([5] * 40, {"given": X}),
    "tiny inputs": (LINE, {"given": X * 1e-300}),
    "huge values": ([f"{value}e300" for value in LINE], {"tries": "poisson(?)"}),
    "far values": (FAR, {"given": X}),
    "huge counts": (LINE, {"given": {"a": X > 5, "b": X}, "counts": [10**9] * 40}),
    "free bits": (RNG.choice(list("abcdefgh"), 40).tolist(), {"given": X, "penalty": 0, "max_bits": 200}),
    "a far censored row": ([1.5, 2.5, 1e200], {"censored": [False, False, True], "penalty": 0.1}),
    "a factor before holes": (LINE, {"tries": ["2 * gamma(?, ?)", "? * exponential(?)"]}),
    "idle holes": (LINE, {"tries": "truncate(gamma(?, ?), ? * max(?, ?), ? * 1)"}),
    "a pattern far off": (LINE, {"given": {"x": X}, "tries": "normal(1000 + x + 0 * ?, 1)"}),
}


@pytest.mark.parametrize("case", CASES)
def test_the_search_ends_with_a_true_score(case):
    values, options = CASES[case]
    result = shortlaw.discover(values, effort=0.05, workers=1, **options)
    json.dumps(result.to_json(), allow_nan=False)
    assert result.total_bits == shortlaw.score(result.program, result.data).total_bits


def test_values_that_floats_cannot_tell_apart_are_not_called_a_misfit():
    result = shortlaw.discover(FAR, given=NOISE.round(1), effort=0, workers=1)
    assert result.fit.p_value is None
    assert "floats" in result.fit.unchecked


def lagged_series():
    series = [0.0] * 3
    for step in RNG.normal(0, 1, 200):
        series.append(round(0.8 * series[-3] + step, 1))
    return series


MANY = np.repeat(X, 5)
PLANTED = {
    "truncate(if x < 5 then normal(?, ?) else exponential(?), 0, 30)": (
        "truncate(if x < 5 then normal(20, 1) else exponential(3), 0, 30)",
        np.where(MANY < 5, 20 + np.tile(NOISE, 5), np.random.default_rng(1).exponential(3, 200)).round(1),
        {"given": {"x": MANY}},
    ),
    "normal(? * past(?), ?)": ("normal(0.8 * past(3), 1)", lagged_series(), {"ordered": True}),
    "let p = ? in mix(1/2, binomial(10, p), binomial(40, p))": (
        "mix(1/2, binomial(10, 0.3), binomial(40, 0.3))",
        RNG.binomial(RNG.choice([10, 40], 200), 0.3),
        {},
    ),
    "mix(? * x, normal(?, ?), normal(?, ?))": (
        "mix(x / 10, normal(0, 1), normal(9, 1))",
        RNG.normal(9 * (RNG.random(200) > MANY / 10), 1).round(1),
        {"given": {"x": MANY}},
    ),
    "mix(?, normal(? * x, ?), normal(? - ? * x, ?))": (
        "mix(1/2, normal(3 * x, 1), normal(30 - 2 * x, 1))",
        RNG.normal(np.where(RNG.random(200) < 0.5, 3 * MANY, 30 - 2 * MANY), 1).round(1),
        {"given": {"x": MANY}},
    ),
}


@pytest.mark.parametrize("pattern", PLANTED)
def test_holes_in_odd_places_are_filled_as_well_as_by_the_truth(pattern):
    truth, values, options = PLANTED[pattern]
    (tried,) = shortlaw.discover(values, tries=pattern, effort=0, workers=1, **options).tried
    assert tried.score.total_bits <= shortlaw.score(truth, values, **options).total_bits + 2


def test_numbers_with_the_most_digits_get_a_certified_description():
    """Each is one of 9 * 10^399, so it costs about 1,329 bits; the last resort adds a few dozen at most."""
    draw = random.Random(0).randrange
    result = shortlaw.discover([draw(10**399, 10**400) for _ in range(60)], effort=0, workers=1)
    assert 1328 < result.data_bits / 60 < 1360
