"""Loops, tables, guards and linear sums: each machine against values that are worked out by other means."""

import math

import numpy as np
import pytest
import sympy
from scipy import special, stats

import shortlaw
from shortlaw.search.problem import Problem

TERMS = range(1, 25)


def bits_on_both_machines(text, values, **options):
    scored = shortlaw.score(text, values, **options)
    low, high, _ = Problem(scored.data).enclose(scored.program.term)
    assert scored.status == "ok" and low <= scored.data_bits <= high < low + 1e-3
    assert shortlaw.Program.over(str(scored.program), scored.data) == scored.program
    return scored.data_bits


@pytest.mark.parametrize(
    ("number", "values"),
    [
        ("first(k > otherwise(past(1), 1), count(j <= k, k % j == 0) == 2)", map(sympy.prime, TERMS)),
        ("count(k <= t, gcd(k, t) == 1)", map(sympy.totient, TERMS)),
        ("sum(k | t - 1/2, k * k)", [0, *(sympy.divisor_sigma(n, 2) for n in TERMS)]),
        ("first(k > otherwise(past(1), 0), sum(j | k, 1) > 2)", map(sympy.composite, TERMS)),
        ("sum(k <= t, k * (t % k == 0))", map(sympy.divisor_sigma, TERMS)),
        ("sum(k <= t - 3.5, k)", (sum(range(n - 3)) for n in TERMS)),
        ("product(k <= t - 1, k)", map(math.factorial, range(11))),
        ("iterate(x = 1, k <= t, (x * 3 + k) % 101)", ((7 * 3**n - 2 * n - 3) // 4 % 101 for n in TERMS)),
        ("otherwise(at(t / 2), 0) + t % 2", (n.bit_count() for n in TERMS)),
        ("otherwise(at(t), 7) + missing(past(2))", [8, 8, 7, 7]),
        ("by(t, 5, -7, 1 / (t % 3))* 2", [-14, 1, 10] * 3),
    ],
)
def test_a_certain_sequence_costs_nothing(number, values):
    assert bits_on_both_machines(f"exactly({number})", list(map(int, values)), ordered=True) == 0


def test_a_guard_catches_what_a_function_reads():
    text = "let f(k) = 1 + past(k) in exactly(otherwise(2 * f(1), 1))"
    assert shortlaw.score(text, [1, 4, 10], ordered=True).data_bits == 0


def test_a_loop_that_never_ends_runs_out_of_steps():
    scored = shortlaw.score("exactly(first(k > t, k == 0))", [1, 2], ordered=True, steps=5000)
    assert scored.status == "out_of_steps"
    assert Problem(scored.data).enclose(scored.program.term)[:2] == (0, math.inf)


def test_gcd_needs_whole_numbers():
    assert shortlaw.score("exactly(gcd(3/2, 3))", [1]).status == "invalid"


def test_a_logistic_regression_keeps_both_tails():
    x, z, y = np.array([-30, -1, 0, 2, 40]), np.array([1, 0, 2, 5, 1]), np.array([1, 0, 1, 1, 0])
    expected = -special.log_expit((2 * y - 1) * (0.5 + 2 * x - 0.25 * z)).sum() / math.log(2)
    text = "bernoulli(sigmoid(linear(0.5 + 2 * x - 0.25 * z)))"
    assert bits_on_both_machines(text, y, given={"x": x, "z": z}) == pytest.approx(expected)


def test_softmax_takes_scores_of_any_size():
    x, y = np.array([0.5, -2, 40]), ["b", "c", "a"]
    logs = special.log_softmax([900 + 0 * x, 900 + x, 899 - x], axis=0)
    text = 'softmax("c": 899 - x, "a": 900, "b": 900 + x)'
    expected = -(logs[1, 0] + logs[2, 1] + logs[0, 2]) / math.log(2)
    assert bits_on_both_machines(text, y, given=x) == pytest.approx(expected)


def test_a_row_that_lacks_an_input_goes_to_the_stand_in_or_to_anything():
    y, x = [2, 0, 5], [1, None, 4]
    each = -stats.poisson.logpmf(y, [1, 3, 4]) / math.log(2)
    assert bits_on_both_machines("poisson(otherwise(x, 3))", y, given=x) == pytest.approx(each.sum())
    last_resort = shortlaw.score("anything", [0]).data_bits
    assert bits_on_both_machines("poisson(x)", y, given=x) == pytest.approx(each[0] + last_resort + each[2])


@pytest.mark.parametrize("chance", ["tanh(exp(54))", "sigmoid(100000)", "1 - sigmoid(-exp(54))"])
def test_a_chance_too_near_one_for_any_ball_is_still_a_chance(chance):
    assert shortlaw.score(f"bernoulli({chance})", [1, 1]).data_bits == 0
    assert shortlaw.score(f"bernoulli(1 / ({chance}))", [1, 1]).status == "invalid"
