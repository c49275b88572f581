import math
from random import Random

import mpmath
import pytest
from scipy import stats

from shortlaw.information.types import type_bits


@pytest.mark.parametrize(
    ("counts", "bits"),
    [([], 0), ([7], 0), ([0, 7, 0], 0), ([50, 50], 100), ([4, 2, 1, 1], 14), ([1, 2], 3 * math.log2(3) - 2)],
)
def test_known_entropies(counts: list[int], bits: float) -> None:
    assert type_bits(counts) == pytest.approx(bits, abs=1e-12)


def test_no_law_spends_less_than_the_type() -> None:
    rng = Random(1)
    for _ in range(50):
        counts = [rng.randint(1, 40) for _ in range(rng.randint(2, 9))]
        weights = [rng.random() for _ in counts]
        spent = sum(n * math.log2(sum(weights) / w) for n, w in zip(counts, weights, strict=True))
        divergence = stats.entropy(counts, weights, base=2)
        assert spent - type_bits(counts) == pytest.approx(sum(counts) * divergence, abs=1e-9)


def test_a_count_that_is_nearly_everything_keeps_its_digits() -> None:
    n = 10**18
    with mpmath.workdps(60):
        expected = mpmath.log(n, 2) + (n - 1) * mpmath.log(mpmath.mpf(n) / (n - 1), 2)
    assert type_bits([n - 1, 1]) == pytest.approx(float(expected), rel=1e-14)
