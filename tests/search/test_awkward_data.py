"""No data and no pattern makes a search raise, or gives a result that JSON cannot hold."""

import json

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
