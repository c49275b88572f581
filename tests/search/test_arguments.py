"""Any real argument of any law may vary. A winner must cost no more than the program that made the data."""

import numpy as np
import pytest

import shortlaw
from searches import assert_found


def drawn(source, rows=400, resolution="0.01", names="x"):
    rng = np.random.default_rng(0)
    given = {name: rng.uniform(0.01, 1, rows).round(2) for name in names}
    values = shortlaw.sample(source, seed=0, resolution=resolution, given=given)
    return shortlaw.observe(values, resolution=resolution, given=given)


@pytest.mark.parametrize(
    "source",
    [
        "mix(x, normal(0, 1), normal(8, 1))",
        "beta(20 * x, 2)",
        "mix(1/2, normal(10 * x, 1/2), normal(5 - 10 * x, 1/2))",
        "10 * x + exponential(1)",
        "clip(normal(10 * x, 2), 3, 8)",
        "round(normal(100 * x, 8), 5)",
        "exp(normal(2, x))",
    ],
)
def test_a_formula_is_found_inside_a_law(source):
    assert_found(source, drawn(source), 0.4)


def test_a_product_is_found_among_many_inputs():
    source = "normal(3 * x7 - 2 * x20 + 9 * x11 * x38, 0.1)"
    assert_found(source, drawn(source, 200, names=[f"x{k}" for k in range(40)]), 0.3)


def test_a_cycle_is_found_along_an_input_with_gaps():
    source = "normal(day / 2 + (if day % 7 < 5 then 50 else 70), 2)"
    given = {"day": np.sort(np.random.default_rng(0).choice(200, 150, replace=False))}
    values = shortlaw.sample(source, seed=0, resolution="0.1", given=given)
    assert_found(source, shortlaw.observe(values, resolution="0.1", given=given), 0.2)


def test_a_season_is_found_on_a_sample_of_a_long_series():
    source = "normal(6 + 0.7 * past(1) + 2 * sin(pi / 12 * t), 1)"
    values = shortlaw.sample(source, 3000, seed=0, resolution="0.01", start=[20])
    assert_found(source, shortlaw.observe(values, resolution="0.01", ordered=True), 0.4)
