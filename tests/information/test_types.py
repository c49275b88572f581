import math
from collections import Counter
from itertools import product
from random import Random

import mpmath
import numpy as np
import pytest
from scipy import stats

from shortlaw import InputError, information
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


def test_types_and_their_classes_match_a_list_of_all_sequences():
    classes = Counter(tuple(map(sequence.count, range(3))) for sequence in product(range(3), repeat=6))
    types = information.all_types(6, 3)
    assert list(map(tuple, types.tolist())) == sorted(classes)
    assert information.number_of_types(6, 3) == len(classes)
    assert [information.type_class_size(one) for one in types] == [classes[key] for key in sorted(classes)]
    chances = 2 ** -information.type_class_bits(types, [0.7, 0.3, 0])
    assert chances == pytest.approx(stats.multinomial.pmf(types, 6, [0.7, 0.3, 0]), abs=1e-14)
    with pytest.raises(InputError, match="too many"):
        information.all_types(1000, 10)


def test_type_classes_keep_the_bounds_of_lemmas_2_2_and_2_3():
    rng = np.random.default_rng(3)
    for _ in range(200):
        size, n = int(rng.integers(1, 7)), int(rng.integers(1, 300))
        counts, p = rng.multinomial(n, rng.dirichlet(np.full(size, 0.4))), rng.dirichlet(np.ones(size))
        slack = math.log2(information.number_of_types(n, size)) + 1e-9
        assert (
            -1e-9 <= n * information.entropy(counts) - math.log2(information.type_class_size(counts)) <= slack
        )
        assert (
            -1e-9 <= information.type_class_bits(counts, p) - n * information.divergence(counts, p) <= slack
        )
