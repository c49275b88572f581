"""Regret, redundancy, capacity and the choice of an order."""

import math
from collections import Counter
from itertools import product

import numpy as np
import pytest
from scipy import stats

from shortlaw import information


def likeliest(sequence, order, size):
    blocks = Counter(sequence[at : at + order + 1] for at in range(len(sequence) - order))
    contexts = Counter(block[:-1] for block in blocks.elements())
    return math.prod((n / contexts[block[:-1]]) ** n for block, n in blocks.items()) / size**order


def test_the_known_normalisers():
    assert [2 ** information.minimax_regret(n, 2) for n in (1, 2, 3, 4)] == pytest.approx(
        [2, 5 / 2, 26 / 9, 103 / 32]
    )
    assert information.minimax_regret(50, 10) == pytest.approx(19.0978004, abs=1e-7)
    n = 10**8
    assert 2 ** information.minimax_regret(n, 2) == pytest.approx(
        math.sqrt(math.pi * n / 2) + 2 / 3, rel=1e-8
    )


@pytest.mark.parametrize(("n", "size", "order"), [(7, 2, 0), (7, 2, 1), (7, 2, 3), (4, 3, 1), (2, 3, 2)])
def test_on_all_sequences_the_codes_sum_to_one_and_keep_their_regret(n, size, order):
    sequences = list(product(range(size), repeat=n))
    best = -np.log2([likeliest(sequence, order, size) for sequence in sequences])
    nml = np.array([information.nml_bits(sequence, order, alphabet=size) for sequence in sequences])
    mixed = np.array([information.markov_mixture_bits(one, order, alphabet=size) for one in sequences])
    assert [np.sum(2**-nml), np.sum(2**-mixed)] == pytest.approx([1, 1])
    least = information.minimax_regret(n, size, order)
    assert nml - best == pytest.approx(least, abs=1e-9)
    assert least - 1e-9 <= max(mixed - best) <= information.kt_regret_bound(n, size, order) + 1e-9


def test_the_kt_regret_bound():
    rng = np.random.default_rng(1)
    for _ in range(60):
        n, size, order = int(rng.integers(1, 500)), int(rng.integers(2, 6)), int(rng.integers(3))
        sequence = rng.choice(size, n, p=rng.dirichlet(np.full(size, 0.3)))
        bits = information.markov_mixture_bits(sequence, order, alphabet=size)
        regret = information.regret(bits, sequence, order, alphabet=size)
        assert -1e-9 <= regret <= information.kt_regret_bound(n, size, order) + 1e-9
        bound = information.kt_regret_bound(n, size)
        assert bound == pytest.approx(sum(math.log2((j + size / 2) / (j + 0.5)) for j in range(n)))
        assert bound == pytest.approx(information.kt_bits([0] * n, alphabet=size))
        assert bound <= (size - 1) / 2 * math.log2(n) + math.log2(size) + 1e-9


def test_redundancy_is_the_average_over_sequences():
    p = np.array([0.6, 0.4, 0])
    sequences = list(product(range(2), repeat=5))
    chances = p[sequences].prod(axis=1)
    codes = {
        "kt": lambda one: information.kt_bits(one, alphabet=3),
        "uniform": lambda one: information.markov_mixture_bits(one, 0, alphabet=3, concentration=1),
        "nml": lambda one: information.nml_bits(one, alphabet=3),
    }
    for name, bits in codes.items():
        expected = chances @ (list(map(bits, sequences)) + np.log2(chances))
        assert information.redundancy(p, 5, name) == pytest.approx(expected)


def test_the_two_coin_mixtures_cross_where_barron_says():
    def gap(theta):
        return np.subtract(
            *(information.redundancy([theta, 1 - theta], 20_000, code) for code in ("kt", "uniform"))
        )

    assert gap(0.114) < 0 < gap(0.115) and gap(0.886) < 0 < gap(0.885)


@pytest.mark.parametrize(
    ("channel", "capacity"),
    [
        ([[1, 0], [0.5, 0.5]], math.log2(5 / 4)),
        ([[0.7, 0.3, 0], [0, 0.3, 0.7]], 0.7),
        ([[1, 0, 0], [0, 1, 0], [0.5, 0.5, 0]], 1),
        ([[0.2, 0.8]], 0),
    ],
)
def test_known_capacities(channel, capacity):
    run = information.channel_capacity(channel)
    assert run.converged
    assert (run.lower, run.upper) == pytest.approx((capacity, capacity), abs=1e-8)


def test_the_bounds_on_capacity_close_in():
    for channel in np.random.default_rng(2).dirichlet(np.full(5, 0.5), (6, 3)):
        early, run = information.channel_capacity(channel, max_steps=2), information.channel_capacity(channel)
        assert (np.diff(run.history) > -1e-12).all()
        assert early.lower <= run.lower <= run.upper <= early.upper
        assert early.upper == pytest.approx(
            max(stats.entropy(row, early.centroid, base=2) for row in channel)
        )
        assert early.lower == pytest.approx(information.mutual_information(channel.T * early.solution))


def test_minimax_redundancy_lies_between_the_bounds_of_theorem_7_5():
    coins = np.column_stack([grid := np.linspace(0, 1, 41), 1 - grid])
    assert information.minimax_redundancy(coins, 2).lower == pytest.approx(math.log2(17 / 8), abs=1e-3)
    run = information.minimax_redundancy(coins, 60, tolerance=0.01)
    floor = information.capacity_from_estimator(1, 1, 1 / (4 * 60))
    assert floor == pytest.approx(math.log2(120 / (math.pi * math.e)) / 2)
    assert floor < run.lower <= run.upper < information.minimax_regret(60, 2)


def test_cyclic_shifts_cannot_be_coded_universally():
    """Example 8.3. Each class of shifts is its own output, and binary necklaces of length 6 number 14."""
    words = list(product((0, 1), repeat=6))
    channel = [[sum(word[k:] + word[:k] == other for k in range(6)) for other in words] for word in words]
    assert information.channel_capacity(channel).lower == pytest.approx(math.log2(14))


@pytest.mark.parametrize("method", ["mixture", "nml", "bic"])
@pytest.mark.parametrize("order", [0, 1, 3])
def test_the_order_of_a_chain_is_found(method, order):
    rng = np.random.default_rng(order)
    chain = [0] * 3
    for step in rng.choice(3, 3000, p=[0.6, 0.3, 0.1]):
        chain.append((step + (chain[-order] if order else 0)) % 3)
    assert information.markov_order(chain, method).order == order


def test_bic_follows_its_formula():
    sequence = tuple(np.random.default_rng(3).integers(0, 2, 40).tolist())
    expected = [-math.log2(likeliest(sequence, m, 2)) + 2**m / 2 * math.log2(40) for m in range(6)]
    assert information.markov_order(sequence, "bic").bits == pytest.approx(expected)


def test_example_8_4_a_mixture_code_takes_fair_flips_for_a_chain_of_high_order():
    n = 2**13

    def order_bits(order):
        """A prefix code that grows as log(order): 7 bits up to 63, then Elias's gamma code."""
        return 7 if order < 64 else 2 * (order - 63).bit_length()

    for seed in range(3):
        flips = np.random.default_rng(seed).integers(0, 2, n)
        unbounded = information.markov_order(flips, max_order=60, order_bits=order_bits)
        assert unbounded.order > 13
        assert unbounded.bits[60] == pytest.approx(n + 7)
        assert information.markov_order(flips, order_bits=order_bits).order == 0
        assert information.markov_order(flips, "bic", max_order=60).order == 0
