import math
from collections import Counter
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from shortlaw import InputError, information


def kt_probability(symbols, size):
    """The product of the predictions that stand before (6.5)."""
    seen, probability = Counter(), Fraction(1)
    for position, symbol in enumerate(symbols):
        probability *= Fraction(2 * seen[symbol] + 1, 2 * position + size)
        seen[symbol] += 1
    return probability


def followers(text, context, start):
    return [text[at] for at in range(start, len(text)) if text[:at].endswith(context)]


def random_texts(count):
    rng = np.random.default_rng(6)
    return ["".join(rng.choice(list("abc"), rng.integers(4, 40), p=[0.6, 0.3, 0.1])) for _ in range(count)]


def test_context_tree_weighting_gives_the_published_example():
    assert 2 ** -information.ctw_bits("0100110100", 3) == pytest.approx(95 / 32768, rel=1e-12)


@pytest.mark.parametrize("weight", [0, 0.5, 0.875, 1])
def test_context_tree_weighting_follows_its_recursion(weight):
    def weighted(text, context):
        own = kt_probability(followers(text, context, 3), 3)
        if len(context) == 3:
            return own
        return weight * own + (1 - weight) * math.prod(weighted(text, older + context) for older in "abc")

    for text in random_texts(8):
        bits = information.ctw_bits(text, 3, weight=weight, alphabet="abc")
        assert bits == pytest.approx(-math.log2(weighted(text, "")))


@pytest.mark.parametrize("order", [0, 1, 2, 4])
def test_markov_mixtures_follow_their_formula(order):
    for text in random_texts(6):
        contexts = map("".join, product("abc", repeat=order))
        probability = math.prod(kt_probability(followers(text, one, order), 3) for one in contexts) / 3**order
        assert information.markov_mixture_bits(text, order, alphabet=3) == pytest.approx(
            -math.log2(probability)
        )


def test_the_uniform_prior_names_a_type_and_then_a_member():
    """Remark 6.1: 8 types of length 7, and 35 sequences with three ones."""
    assert information.markov_mixture_bits("0110100", 0, concentration=1) == pytest.approx(math.log2(8 * 35))


def test_any_kind_of_symbol_gives_the_same_bits():
    forms = ["abba", [5, 9, 9, 5], np.array([0, 1, 1, 0]), ("up", "down", "down", "up"), iter(b"abba")]
    assert [information.kt_bits(form) for form in forms] == pytest.approx([math.log2(128 / 3)] * 5)


def test_short_sequences():
    assert information.kt_bits("") == information.ctw_bits("ab", 5) == 0
    assert information.markov_mixture_bits("aba", 10**9) == pytest.approx(3)


@pytest.mark.parametrize(
    "options", [{"alphabet": "ab"}, {"alphabet": 2}, {"weight": 1.5}, {"depth": -1}, {"sequence": [[0, 1]]}]
)
def test_bad_arguments_are_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        information.ctw_bits(**{"sequence": "abc", "depth": 1} | options)
