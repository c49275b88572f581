"""From a billion draws, the true law comes back exactly (Barron, Theorem 4.1)."""

import math

import numpy as np
import pytest
from scipy import stats

import shortlaw


def billion_draws(law, width, low, high):
    cells = np.arange(round(low / width), round(high / width))
    masses = np.diff(law.cdf(np.append(cells - 0.5, cells[-1] + 0.5) * width))
    counts = np.random.default_rng(1).multinomial(10**9, masses / masses.sum())
    values = np.round(cells * width, 6)[counts > 0]
    true_bits = -np.sum(counts[counts > 0] * np.log2(masses[counts > 0]))
    return shortlaw.observe(values, counts=counts[counts > 0], resolution=width), true_bits


@pytest.mark.parametrize("chance", [1 / 2, 4 / 7, 1 / math.e, math.pi / 4])
def test_coins_are_proved(chance):
    data, true_bits = billion_draws(stats.bernoulli(chance), 1, 0, 2)
    result = shortlaw.discover(data, workers=1)
    assert result.searched.stopped == "proved"
    assert result.data_bits == pytest.approx(true_bits, abs=1e-4)


@pytest.mark.parametrize(
    "law",
    [
        stats.expon(scale=3),
        stats.expon(scale=1 / math.log(2)),
        stats.norm(math.e, math.sqrt(2)),
        stats.gamma(math.sqrt(3), scale=math.pi / 2),
        stats.lognorm(2 / 7, scale=3),
        stats.uniform(1 / math.e, math.pi - 1 / math.e),
    ],
    ids=lambda law: law.dist.name,
)
def test_measurements(law):
    data, true_bits = billion_draws(law, 0.1, -20, 100)
    assert shortlaw.discover(data, effort=0.04, workers=1).data_bits == pytest.approx(true_bits, abs=1e-3)
