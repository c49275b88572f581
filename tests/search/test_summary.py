"""Estimates and the fit check where the usual theory needs care."""

import numpy as np
import pytest

import shortlaw


def line_with(noise, seed=0):
    x = np.random.default_rng(seed).uniform(1, 10, len(noise)).round(2)
    return shortlaw.observe({"x": x, "y": (2 * x + noise).round(3)}, column="y", given=["x"])


def refitted(data, winner):
    result = shortlaw.discover(data, tries=winner, effort=1e-6, workers=1)
    assert str(result.program) == winner
    return result.parameters


def errors_of(estimates):
    return {estimate.name: estimate.standard_error for estimate in estimates}


def test_the_ends_of_bounded_noise_close_in_on_it_and_have_no_standard_error():
    noise = np.random.default_rng(1).uniform(-1, 1, 100)
    estimates = refitted(line_with(noise), "2 * x + uniform(-1, 1)")
    assert errors_of(estimates) == {"factor of x": None, "uniform lo": None, "uniform hi": None}
    slope, low, high = (estimate.value for estimate in estimates)
    assert slope == pytest.approx(2, abs=0.01) and high - low < np.ptp(noise) + 0.002


def test_noise_that_starts_at_a_wall_keeps_the_standard_error_of_its_mean():
    noise = np.random.default_rng(1).exponential(1, 300)
    assert errors_of(refitted(line_with(noise), "2 * x + exponential(1)")) == {
        "factor of x": None,
        "exponential mean": pytest.approx(noise.mean() / 300**0.5, rel=0.02),
    }


@pytest.mark.parametrize("winner", ["tilt(normal(2 * x, 1), 1, 3)", "2 * x + tilt(normal(0, 1), 1, 3)"])
def test_what_moves_the_slices_of_a_tilt_has_no_standard_error(winner):
    rng = np.random.default_rng(1)
    noise = abs(rng.normal(size=300)) * rng.choice([-1, 1], 300, p=[0.25, 0.75])
    share = pytest.approx((0.25 * 0.75 / 300) ** 0.5, rel=0.1)
    errors = errors_of(refitted(line_with(noise), winner))
    assert (errors["factor of x"], errors["tilt w0"], errors["tilt w1"]) == (None, share, share)


def test_the_worst_fault_is_named_when_several_p_values_underflow():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, 5000).round(2)
    data = shortlaw.observe({"x": x, "y": (x**2 + rng.normal(size=len(x))).round(2)}, column="y", given=["x"])
    fit = shortlaw.discover(data, tries="normal(? + ? * x, ?)", effort=1e-6, workers=1).tried[0].fit
    assert (fit.p_value, fit.remark) == (0, "the centre of the errors changes with x")
