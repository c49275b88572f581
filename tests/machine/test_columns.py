"""The quick paths for long data give what a run for each row gives."""

import math

import mpmath
import numpy as np
import pytest
from scipy import stats

import shortlaw
from shortlaw.language.parser import parse
from shortlaw.machine.exact import sweep
from shortlaw.machine.exact.run import Status, score
from shortlaw.search.problem import Problem

RNG = np.random.default_rng(4)
TRITS = shortlaw.observe("".join(RNG.choice(list("abc"), 300)), symbols=True)
TENTHS = shortlaw.observe(RNG.integers(-3, 4, 300) / 10, ordered=True)


@pytest.mark.parametrize(
    ("data", "number"),
    [
        (TRITS, "t ^ 2 / 7 - abs(100 - t)"),
        (TRITS, "sqrt(t) + past(2)"),
        (TRITS, "-pi * 3 ^ (t - 2) / 5"),
        (TRITS, "log(exp(t))"),
        (TRITS, "(t + past(1)) % -7 + 1000 % t"),
        (TRITS, "0 * (1 / (t - 200))"),
        (TRITS, "log(t - 9) ^ 0"),
        (TENTHS, "sin(t) / 3"),
        (TENTHS, "past(1) + t % 4 / 20"),
    ],
)
def test_columns_agree_with_rows(data, number, monkeypatch):
    programs = [
        f"mix(1/4, digit({number}), mix(1/3, exactly({number}), anything))",
        f"if {number} < 1/10 then anything else mix(1/2, exactly(0), anything)",
        f"if t % 3 + t - t == {number} then mix(1/2, exactly(0), anything) else anything",
    ]
    by_columns = [score(parse(program), data) for program in programs]
    monkeypatch.setattr(sweep, "_MANY_RUNS", math.inf)
    assert by_columns == [score(parse(program), data) for program in programs]


def test_more_digits_than_the_steps_of_one_row_would_reach():
    with mpmath.workdps(20_010):
        digits = mpmath.nstr(mpmath.pi, 20_005)[2:20_002]
    program, spoiled = parse("digit(pi * 10 ^ t)"), digits[:9000] + str(9 - int(digits[9000])) + digits[9001:]
    assert score(program, shortlaw.observe(digits, symbols=True)).data_bits == 0
    assert score(program, shortlaw.observe(spoiled, symbols=True)).status is Status.IMPOSSIBLE


def test_rows_share_a_run_only_if_their_remainders_agree():
    data = shortlaw.observe([0, 1, 1, 0, 1, 0, 1], ordered=True)
    chances = [(t % 3 + 1) / 5 for t in range(1, 8)]
    expected = -stats.bernoulli.logpmf([0, 1, 1, 0, 1, 0, 1], chances).sum() / math.log(2)
    assert float(score(parse("bernoulli((t % 3 + 1) / 5)"), data).data_bits) == pytest.approx(expected)


def test_the_poisson_mixture_is_the_product_of_its_predictions():
    counts = RNG.poisson(4, 50)
    n = np.arange(1, 50)
    rest = -stats.nbinom.logpmf(counts[1:], np.cumsum(counts)[:-1] + 0.5, n / (n + 1)).sum() / math.log(2)
    first = shortlaw.score("anything", counts[:1]).data_bits
    assert shortlaw.score("some(poisson)", counts).data_bits == pytest.approx(first + rest, abs=1e-5)


@pytest.mark.parametrize("family", ["normal", "exponential"])
@pytest.mark.parametrize("offset", [0, 1e6])
def test_floats_enclose_a_conjugate_family(family, offset):
    problem = Problem(shortlaw.observe((offset + RNG.exponential(0.4, 60)).round(1)), families=True)
    low, high, _ = problem.enclose(program := parse(f"some({family})"))
    assert low <= score(program, problem.data).data_bits <= high
    assert problem.is_narrow(low, high)


def test_an_allowance_ends_a_run_that_each_row_could_afford():
    program = parse("mix(1 / (t + 1), exactly(0), anything)")
    assert score(program, TRITS, allowance=5000).status is Status.OUT_OF_STEPS
    assert score(program, TRITS).status is Status.OK
