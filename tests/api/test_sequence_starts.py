"""Without `start`, the first values of a sequence are such as the program gives."""

import numpy as np
import pytest
from scipy import stats

import shortlaw


@pytest.mark.parametrize(
    ("program", "possible"),
    [
        ("if past(1) == 0 then bernoulli(0.1) else bernoulli(0.8)", "01"),
        ("if past(2) == past(1) then kt(0) else ctw(3)", "01"),
        ("kt(4)", "01"),
        ("bernoulli(past(1000000))", "01"),
        ("if past(1) == 3 then exactly(5) else exactly(3)", "35"),
        ("mix(0.95, exactly(past(1)), categorical(0, 0, 1, 1))", "23"),
        ("mix(2/3, exactly(past(500)), 7 + bernoulli(1/2))", "78"),
        ("if t < 4 then exactly(9) else 2 + bernoulli(past(6) / 10)", "239"),
    ],
)
def test_a_chain_gives_only_its_own_values(program, possible):
    assert set(shortlaw.sample(program, 12, seed=0)) <= set(possible)


def test_a_symbol_that_the_chain_never_gives_is_not_first():
    chain = "if past(1) == 1 then categorical(0, 1, 2) else categorical(0, 2, 1)"
    assert {shortlaw.sample(chain, 1, seed=seed, alphabet="abc")[0] for seed in range(20)} == {"b", "c"}


@pytest.mark.parametrize("program", ["some(poisson)", "poisson(2 + past(1) / 2 + past(3) / 4)"])
def test_counts_start_with_counts(program):
    assert all(text.isdigit() for seed in range(5) for text in shortlaw.sample(program, 4, seed=seed))


def test_waits_start_with_a_wait():
    assert all(float(shortlaw.sample("some(exponential)", 1, seed=seed)[0]) > 0 for seed in range(10))


@pytest.mark.parametrize("slope", [0.8, -0.8])
def test_an_autoregression_starts_in_its_stationary_law(slope):
    program = shortlaw.Program.of(f"normal(1000 + {slope} * past(1), 1)")
    firsts = [program.sample(1, seed)[0] for seed in range(20)]
    assert stats.kstest(firsts, stats.norm(1000 / (1 - slope), 1 / np.sqrt(1 - slope**2)).cdf).pvalue > 0.01


def test_a_recurrence_starts_small_and_keeps_what_is_given():
    assert shortlaw.sample("exactly(3 * past(1))", 3) == ["3", "9", "27"]
    assert shortlaw.sample("exactly(past(1) + past(2))", 3, start=[5]) == ["5", "6", "11"]


def test_a_program_that_needs_a_start_says_so():
    with pytest.raises(shortlaw.ProgramError, match="--start"):
        shortlaw.sample("exactly(sqrt(past(1) - 5))", 1)
