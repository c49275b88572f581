"""What a result says of its search, and of its fit, is true as it is printed."""

import math

import numpy as np
import pytest

import shortlaw
from searches import assert_found

ENDLESS = "let f(k) = f(k) in f(0)"


def printed(result):
    return " ".join(str(result).split())


def test_a_proof_names_its_class_and_a_shorter_learned_family_is_reported(tmp_path):
    result = shortlaw.discover(["a"] * 100 + ["b"] * 9 + ["c"] * 60, workers=1, out=tmp_path / "run.json")
    nats = math.lgamma(169 + 3 / 2) - math.lgamma(3 / 2)
    nats -= sum(math.lgamma(count + 1 / 2) - math.lgamma(1 / 2) for count in (100, 9, 60))
    assert str(result.learned.program) == "kt(0)"
    assert result.learned.data_bits == pytest.approx(nats / math.log(2), abs=1e-3)
    assert result.to_json()["learned"]["total_bits"] == 222 < result.total_bits
    covers = "laws over the labels that take the rows as independent and use no learned family"
    assert result.searched.proved and result.searched.covers == covers
    assert shortlaw.Run.read(tmp_path / "run.json").searched == result.searched
    for words in (covers, "Proved: none of them", "kt(0), at 222 bits"):
        assert words in printed(result)


def test_a_family_that_competes_is_not_reported_beside_the_winner():
    result = shortlaw.discover(["a"] * 100 + ["b"] * 9 + ["c"] * 60, families=True, effort=0.05, workers=1)
    assert (str(result.program), result.learned) == ("kt(0)", None)
    assert "learned" not in result.searched.covers


def test_a_chain_is_reported_for_ordered_numbers():
    flips = np.cumsum(np.random.default_rng(0).random(300) < 0.1) % 2
    assert str(shortlaw.discover(flips, ordered=True, effort=0, workers=1).learned.program) == "kt(1)"


def test_under_a_penalty_the_proof_is_about_the_penalised_score():
    result = shortlaw.discover([0] * 600 + [1] * 1400, penalty=10, workers=1)
    assert result.searched.proved and result.total_bits > 1773
    assert "has a lower score, 10 x program bits + data bits" in printed(result)
    assert "shorter description" not in printed(result)


def test_a_slow_candidate_takes_nothing_from_the_search():
    values = np.random.default_rng(0).normal(50, 3, 200).round(1)
    alone, beside = (shortlaw.discover(values, effort=0.03, workers=1, tries=one) for one in ((), ENDLESS))
    assert beside.tried[0].score.status == "out_of_steps"
    assert (beside.program, beside.searched) == (alone.program, alone.searched)


@pytest.mark.parametrize("budget", [{"effort": 0}, {"seconds": 1e-9}])
def test_the_winner_never_loses_to_the_baseline(budget):
    result = shortlaw.discover(np.random.default_rng(0).normal(50, 3, 200).round(1), workers=1, **budget)
    assert result.baseline.name == "a normal law" and result.baseline.bits_saved >= 0
    assert result.history[-1].program == result.program


def test_a_cubic_is_found_although_floats_cannot_score_its_residuals():
    data = shortlaw.observe([n * (7 * n * n - 1) // 6 for n in range(25)], ordered=True)
    result = assert_found("exactly((((7 * t - 21) * t + 20) * t - 6) / 6)", data, 0.2)
    assert str(result.program).count("exactly(") == 1
    following = 25 * (7 * 25 * 25 - 1) // 6
    assert result.predict(program=result.program).cell_probability(following, 1) == 1
    assert 0.999 < result.predict().cell_probability(following, 1) < 1  # The sum rules nothing out.


@pytest.mark.parametrize("is_censored", [False, True])
def test_the_check_looks_along_every_input_although_the_winner_reads_none(is_censored):
    rng = np.random.default_rng(0)
    inputs = {f"x{number}": rng.uniform(0, 1, 300).round(2) for number in range(30)}
    lives = np.ceil(rng.normal(50 + 8 * inputs["x23"], 5))
    ends = np.ceil(rng.uniform(50, 90, 300)) if is_censored else np.inf
    options = {"given": inputs, "censored": ends < lives, "tries": "normal(?, ?)"}
    result = shortlaw.discover(np.minimum(lives, ends), effort=0, workers=1, **options)
    assert "x" not in str(result.program)
    for fit in (result.fit, result.tried[0].fit):
        assert fit.p_value < 1e-4 and fit.remark.endswith("changes with x23")


def test_the_check_looks_along_the_whole_of_a_long_series():
    values = np.random.default_rng(0).normal(np.arange(130_000) > 110_000, 8).round()
    fit = shortlaw.discover(values, ordered=True, effort=0, workers=1).fit
    assert fit.p_value < 1e-4 and fit.remark.endswith("changes with t")


def test_inputs_that_do_not_matter_raise_no_alarm():
    p_values = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        inputs = {"a": rng.normal(size=150), "b": rng.choice(list("pqr"), 150), "c": rng.poisson(1, 150)}
        p_values.append(
            shortlaw.discover(rng.poisson(4, 150), given=inputs, effort=0, tries="poisson(?)").fit.p_value
        )
    assert sum(p < 0.05 for p in p_values) <= 3


@pytest.mark.parametrize("exponent", [-390, -200, 200, 307, 390])
def test_the_learned_families_are_weighed_at_any_scale(exponent):
    result = shortlaw.discover([f"{k}e{exponent}" for k in (3, 4, 4, 5, 6, 9)], effort=0, workers=1)
    assert result.learned is None or result.learned.total_bits <= result.total_bits


def test_no_learned_family_is_reported_for_having_seen_a_table_in_sorted_order():
    kicks = shortlaw.observe(range(5), counts=[109, 65, 22, 3, 1])
    assert shortlaw.discover(kicks, effort=0.01, workers=1).learned is None


def test_a_learned_family_that_is_shorter_in_any_order_is_reported():
    values = np.random.default_rng(0).normal(1234.567, 0.001, 2000).round(5)
    result = shortlaw.discover(values, max_bits=20, effort=0, workers=1)
    assert str(result.learned.program) == "some(normal)"
