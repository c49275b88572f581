"""Kinds of data that trip up fitting tools."""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

import shortlaw
from searches import reaching
from shortlaw.api.findings import Searched
from shortlaw.api.wording import searched_text
from shortlaw.search.structures import structure


def found(values, effort=0.08, planted=None, **options):
    """The search may end once it has done as well as a `planted` program."""
    bits = shortlaw.score(planted, values).total_bits if planted else -1
    result = reaching(bits, values, effort, **options)
    assert shortlaw.score(str(result.fitted), result.data).status == "ok"
    # The sum holds dozens of laws, and is slow to certify. A law misses a cell at an end first, if any.
    assert shortlaw.score(str(result.predictive), some_cells(result.data)).status == "ok"
    return result


def some_cells(data):
    places = np.unique(np.linspace(0, len(data.cells) - 1, 12).round().astype(int))
    fields = {name: getattr(data, name) for name in ("cells", "counts", "censored")}
    return replace(
        data, rows=None, **{name: own and tuple(own[k] for k in places) for name, own in fields.items()}
    )


def kind(result):
    return structure(result.program.term)


@pytest.fixture
def rng():
    return np.random.default_rng(5)


def test_ties_get_no_spikes(rng):
    assert kind(found(np.rint(rng.normal(50, 3, 1000)))) == "normal"


@pytest.mark.parametrize("value", [7, -0.25, 123456789012345678901234567890])
def test_a_constant_costs_no_data_bits(value):
    result = found([value] * 30)
    assert (kind(result), result.data_bits) == ("exactly", 0)


@pytest.mark.parametrize("values", [[4.2], [0.12, 0.5, 0.33, 0.91, 0.47], [0, 10**9]])
def test_very_few_rows_get_a_law_and_a_warning(values):
    result = found(values)
    assert result.status == "ok"
    assert "So little data" in str(result)


def test_missing_values_are_counted_in_the_output():
    result = found(["1.5", "", "NA", "2.5"])
    assert (result.n, result.dropped) == (2, 2)
    assert "2 missing" in str(result)


def test_the_effort_that_repeats_a_long_search_keeps_its_digits():
    searched = Searched(30, 10**9, 0, False, "seconds", 12345.67, "all programs")
    assert "--effort 12345.67 repeats" in searched_text(searched, 1)


def test_what_the_reader_assumed_is_in_the_output():
    result = shortlaw.discover(shortlaw.read(b"0\n1\n0\n2\n"), effort=0, workers=1)
    assert "If it is a header, say --header." in " ".join(str(result).split())
    assert "--header" in result.to_json()["assumed"][0]


@pytest.mark.parametrize("exponent", [0, -12, 12, -200, 200])
def test_units_do_not_change_the_structure(rng, exponent):
    values = np.round(np.r_[rng.normal(20, 2, 300), rng.normal(45, 4, 200)], 1)
    planted = f"1e{exponent} * mix(0.6, normal(20, 2), normal(45, 4))"
    assert kind(found([f"{value}e{exponent}" for value in values], 0.15, planted)) == "normal | normal"


def test_a_large_offset_keeps_the_small_scale(rng):
    result = found([f"{10**9 + value:.2f}" for value in rng.normal(0, 1, 500)], planted="normal(1e9, 1)")
    estimates = {estimate.name: estimate.value for estimate in result.parameters}
    assert kind(result) == "normal"
    assert estimates["normal sd"] == pytest.approx(1, abs=0.1)
    assert estimates["normal mean"] == pytest.approx(1e9, abs=0.2)


def test_integers_above_two_to_the_53_stay_distinct(rng):
    values = [9007199254740993 + int(step) for step in rng.binomial(4, 0.5, 300)]
    result = found(values)
    assert len(result.data.cells) == 5
    assert result.data_bits / 300 < 2.2  # The entropy of binomial(4, 1/2) is 2.03 bits.
    assert shortlaw.score(result.fitted, values).data_bits <= result.data_bits


def test_counts_get_a_discrete_law(rng):
    assert str(found(rng.binomial(10, 0.3, 3000), planted="binomial(10, 0.3)").program) == "binomial(10, 0.3)"


def test_excess_zeros_get_an_atom(rng):
    result = found(
        rng.poisson(6, 1000) * (rng.random(1000) > 0.4), planted="mix(0.4, exactly(0), poisson(6))"
    )
    assert kind(result) == "exactly | poisson"
    assert "exactly(0)" in str(result.program)


def test_a_power_law_may_start_elsewhere(rng):
    assert str(found(4 + rng.zipf(2, 2000), planted="4 + zipf(2)").program) == "4 + zipf(2)"


def test_a_law_may_have_no_mean(rng):
    result = found(np.round(1 + rng.pareto(0.75, 2000), 2))
    assert result.data_bits == shortlaw.score("pareto(3/4, 1)", result.data).data_bits
    assert result.law.mean() == math.inf


def test_values_on_a_bound_are_not_nudged(rng):
    result = found(np.r_[np.round(rng.beta(0.5, 0.5, 400), 2), 0.0, 1.0], planted="beta(1/2, 1/2)")
    assert (kind(result), result.data.moved) == ("beta", 0)


def test_needless_parameters_are_left_out(rng):
    assert str(found(np.round(rng.exponential(2, 200), 2)).program) == "exponential(2)"


def test_a_frequency_table_equals_its_rows():
    counts = [109, 65, 22, 3, 1]
    assert found(range(5), counts=counts).to_json() == found(np.repeat(range(5), counts)).to_json()


def test_a_sentinel_stands_beside_the_real_law(rng):
    values = np.where(rng.random(1000) < 0.03, -999, np.round(rng.normal(15, 6, 1000), 1))
    result = found(values, 0.15, "mix(0.03, exactly(-999), normal(15, 6))")
    assert kind(result) == "exactly | normal"
    assert "exactly(-999)" in str(result.program)


def test_heaping_is_a_rounded_copy_of_one_law(rng):
    heights = rng.normal(170, 9, 1500)
    values = np.where(rng.random(1500) < 0.4, np.rint(heights / 5) * 5, np.round(heights, 1))
    result = found(values, 0.15, "let A = normal(170, 9) in mix(0.4, round(A, 5), A)")
    assert kind(result) == "normal | round(normal)"
    assert str(result.program).startswith("let A = normal(170, 9)")


def test_a_cap_is_a_clip(rng):
    values = np.round(np.clip(rng.normal(30, 12, 1000), 0, 50), 1)
    assert kind(found(values, 0.15, "clip(normal(30, 12), 0, 50)")) == "clip(normal)"


def test_many_labels_get_a_table_of_weights(rng):
    chances = rng.dirichlet(np.full(300, 0.7))
    counts = rng.multinomial(10**5, chances) + 1
    result = found([f"label {k:03}" for k in range(300)], counts=counts)
    floor = -np.sum(counts * np.log2(counts / counts.sum()))
    assert result.total_bits < floor + 300 * 0.75 * math.log2(10**5)
    assert shortlaw.score(result.fitted, result.data).data_bits == pytest.approx(floor, abs=1e-4)


def test_a_dearer_program_is_no_longer(rng):
    values = np.round(np.r_[rng.normal(0, 1, 150), rng.normal(4, 1, 100)], 1)
    cheap, dear = (found(values, penalty=penalty) for penalty in (Fraction(1, 2), 20))
    assert dear.program_bits < cheap.program_bits
    assert dear.total_bits == dear.program_bits + math.ceil(dear.data_bits)


@pytest.mark.parametrize("values", [[1], [1] * 30, [True] * 3])
def test_a_column_of_ones_costs_no_more_than_a_constant(values):
    assert found(values).total_bits <= shortlaw.score("exactly(1)", values).total_bits


def test_data_may_be_all_censored():
    assert found([1, 2, 3], censored=[True] * 3).status == "ok"


def test_a_refit_never_loses_bits():
    result = found([0.1] * 20 + [0.123456789012], effort=0.1)
    assert shortlaw.score(result.fitted, result.data).data_bits <= result.data_bits + 1e-3
