import json
import math

import pytest
from scipy import stats

import shortlaw

FLIPS = [1] * 90 + [0] * 10


def test_the_difference_and_the_bounds():
    result = shortlaw.compare("bernoulli(1/2)", "bernoulli(7/8)", FLIPS)
    fair, biased = (shortlaw.Program.of(text).bits for text in ("bernoulli(1/2)", "bernoulli(7/8)"))
    data_bits = math.ceil(90 * math.log2(8 / 7) + 30)
    assert result.winner is result.second
    assert result.difference_bits == biased + data_bits - fair - 100
    assert result.error_bound == 2 ** (biased + data_bits - 100)
    assert stats.binom.sf(89, 100, 0.5) < result.error_bound_if_fixed == 2 ** (data_bits - 100)


def test_a_long_program_for_the_same_law_loses_but_is_not_ruled_out():
    result = shortlaw.compare("bernoulli(1/2)", "bernoulli(sqrt(1/4) + 0 * pi)", FLIPS)
    assert result.difference_bits > 10
    assert result.error_bound == result.error_bound_if_fixed == 1
    assert "does not rule out" in str(result)


@pytest.mark.parametrize(
    ("second", "difference", "bound"),
    [("exactly(1)", math.inf, 0), ("bernoulli(1/2)", 0, None), ("normal(0, 0 - 1)", None, None)],
)
def test_impossible_equal_and_invalid_rivals(second, difference, bound):
    result = shortlaw.compare("bernoulli(1/2)", second, FLIPS)
    assert (result.difference_bits, result.error_bound) == (difference, bound)
    assert json.loads(json.dumps(result.to_json(), allow_nan=False))["error_bound"] == bound
    assert "bernoulli" in str(result)
