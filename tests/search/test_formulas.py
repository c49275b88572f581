"""Regression and time series: planted programs come back, and noise brings no formula."""

import math

import numpy as np
import pytest
from scipy import stats

import shortlaw
from searches import assert_found, reaching
from shortlaw.fit.formulas import values_of
from shortlaw.fit.rewriting import shortest_spelling
from shortlaw.language.needs import varies
from shortlaw.search.moves.formulas.forms import (
    ONE,
    Free,
    Variable,
    call,
    constant,
    of,
    scaled,
    shape,
    tidy,
    times,
)
from shortlaw.search.moves.formulas.library import Library
from shortlaw.search.moves.formulas.spelling import form_of, spelled
from shortlaw.search.moves.formulas.targets import Design
from shortlaw.search.problem import Problem

X, Z = (of(Variable("input", place)) for place in range(2))


def inputs(rows):
    rng = np.random.default_rng(0)
    return {"x": rng.uniform(0.2, 10, rows).round(2), "z": rng.uniform(1, 6, rows).round(2)}


def regression(text, rows, resolution):
    values = shortlaw.sample(text, seed=0, resolution=resolution, given=inputs(rows))
    return shortlaw.observe(values, resolution=resolution, given=inputs(rows))


def series(text, rows, resolution):
    values = shortlaw.sample(text, rows, seed=0, resolution=resolution, start=[1, 1] * ("past" in text))
    return shortlaw.observe(values, resolution=resolution, ordered=True)


@pytest.mark.parametrize(
    ("make", "text", "rows", "resolution"),
    [
        (series, "normal(5 + 1.4 * past(1) - 0.7 * past(2), 2)", 150, "0.1"),
        (series, "normal(50 + t / 10 + 8 * sin(pi * t / 6 + 1), 2)", 120, "0.1"),
        (series, "if t < 31 then normal(110, 10) else normal(80, 10)", 100, "1"),
        (series, "poisson(3 * exp(t / 12))", 60, "1"),
        (regression, "x^2 * z / 480 * normal(1, 1/12)", 40, "0.00001"),
        (regression, "normal(200 * x / (x + 2), 8)", 40, "1"),
        (regression, "student(2, 3 + 2 * x, 1)", 150, "0.01"),
        (regression, "exactly(2.37 * x^2 / z + 5)", 40, "0.0001"),
    ],
)
def test_the_winner_costs_no_more_than_the_planted_program(make, text, rows, resolution):
    assert_found(text, make(text, rows, resolution), 0.3)


def test_keplers_law_comes_from_the_planets():
    distances = [0.387, 0.723, 1.0, 1.524, 5.203, 9.537, 19.191, 30.069]
    periods = [0.241, 0.615, 1.0, 1.881, 11.862, 29.457, 84.011, 164.79]
    kepler = shortlaw.score("distance ^ (3/2) * normal(1, 0.0004)", periods, given={"distance": distances})
    result = reaching(kepler.total_bits, kepler.data, 0.15)
    assert result.total_bits <= kepler.total_bits and "3/2" in str(result.program)
    assert result.predict(100).median() == pytest.approx(1000, rel=1e-3)
    assert result.predict(4).mean() == pytest.approx(8, rel=1e-3)


def test_noise_brings_no_formula():
    y = np.random.default_rng(1).normal(10, 2, 100).round(2)
    result = shortlaw.discover(y, given=inputs(100), ordered=True, effort=0.2, workers=1)
    assert not varies(result.program.term)


def test_estimates_are_those_of_least_squares():
    data, x = regression("normal(3 + 2 * x, 1)", 80, "0.001"), inputs(80)["x"]
    line = stats.linregress(x, np.array(data.cells)[data.rows.places] / 1000)
    (tried,) = shortlaw.discover(data, tries="normal(? + ? * x, ?)", effort=0.001, workers=1).tried
    level, slope, _ = tried.parameters
    assert (level.value, slope.value) == pytest.approx((line.intercept, line.slope), rel=1e-4)
    # Maximum likelihood divides by n, and least squares by n - 2.
    expected = np.array([line.intercept_stderr, line.stderr]) * math.sqrt(78 / 80)
    assert (level.standard_error, slope.standard_error) == pytest.approx(expected, rel=1e-2)
    assert slope.name == "factor of x" and tried.fit.p_value > 0.01


def test_holes_are_fitted_inside_curves_and_tests():
    data = series("normal(if t < 41 then 2e4 * exp(-t / 9) else 3000, 100)", 70, "1")
    pattern = "normal(if t < ? then ? * exp(-t / ?) else ?, ?)"
    (tried,) = shortlaw.discover(data, tries=pattern, effort=0.001, workers=1).tried
    assert [one.value for one in tried.parameters] == pytest.approx([40.5, 2e4, 9, 3000, 100], rel=0.2)
    assert 40 < tried.parameters[0].value <= 41


@pytest.mark.parametrize(
    ("law", "pattern", "values"),
    [
        ("2 * x + uniform(-1, 1)", "? * x + uniform(?, ?)", [2, -1, 1]),
        ("uniform(-3, 7 * x)", "uniform(?, ? * x)", [-3, 7]),
        ("1000 + 2 * x + exponential(3)", "? + ? * x + exponential(?)", [1000, 2, 3]),
    ],
)
def test_holes_are_fitted_in_laws_that_end(law, pattern, values):
    data = regression(law, 300, "0.01")
    (tried,) = shortlaw.discover(data, tries=pattern, effort=0.001, workers=1).tried
    assert [one.value for one in tried.parameters] == pytest.approx(values, rel=0.15)
    assert shortlaw.score(tried.fitted, data).data_bits <= shortlaw.score(law, data).data_bits


def test_the_fit_check_says_what_is_wrong():
    data = regression("normal(x^2, 1)", 200, "0.01")
    (tried,) = shortlaw.discover(data, tries="normal(? + ? * x, ?)", effort=0.001, workers=1).tried
    assert tried.fit.p_value < 1e-6 and tried.fit.remark == "the centre of the errors changes with x"


def test_equal_formulas_meet_in_one_form():
    assert tidy(times(X, Z, call("", X, -1.0))) == tidy(Z)
    assert tidy(call("exp", call("log", X) + call("log", X))) == tidy(call("", X, 2.0))
    assert tidy(X + Z + scaled(X, -1.0)) == Z
    assert shape(tidy(times(X + ONE, weight=-1.0) + constant(Free(2.0)))) == shape(
        constant(Free(0.0)) + scaled(X, -1.0)
    )


def test_the_library_is_distinct_and_its_spellings_have_its_values():
    problem = Problem(regression("normal(x, 1)", 150, "0.1"))
    design = Design.of(problem, problem.view.rows())
    with np.errstate(all="ignore"):
        library = Library.of(design)
        assert len(np.unique(library.values, axis=0)) == len(library.values) > 2000
        for rank in range(0, len(library.values), 17):
            term, values = spelled(library.form(rank), design), library.values[rank]
            expected = pytest.approx(values, rel=1e-6, abs=1e-9 * np.abs(values).max())
            assert values_of(term, design.rows) == expected
            assert design.values(form_of(term, design)) == expected


@pytest.mark.parametrize(
    "text", ["normal(1 * x + 0, 1)", "x / 8 + student(2, -3, 1)", "normal(7000 + 1/8 * x, 2)"]
)
def test_a_respelled_program_is_the_same_law_and_no_longer(text):
    data = regression("normal(x, 1)", 5, "0.1")
    before = shortlaw.score(text, data)
    after = shortlaw.score(shortlaw.Program(shortest_spelling(before.program.term)), data)
    assert after.data_bits == before.data_bits and after.program_bits <= before.program_bits


class TestProofs:
    """Each of these would be proved wrongly by the floor for independent draws."""

    def test_order_has_no_floor(self):
        result = shortlaw.discover([0, 1] * 40, ordered=True, exhaustive=True, max_bits=12, workers=1)
        assert not result.searched.proved
        assert shortlaw.score("digit(t + 1)", result.data).total_bits < result.total_bits

    def test_inputs_lower_the_floor_to_that_of_their_groups(self):
        flips, group = [0] * 27 + [1] * 3 + [0] * 3 + [1] * 27, [0] * 30 + [1] * 30
        data = shortlaw.observe(flips, given=group)
        assert Problem(data).floor_bits == pytest.approx(60 * stats.entropy([0.1, 0.9], base=2))
        result = shortlaw.discover(data, exhaustive=True, max_bits=12, workers=1)
        assert not result.searched.proved
        assert shortlaw.score("bernoulli(abs(x - 0.1))", data).total_bits < result.total_bits

    def test_censored_rows_add_nothing_to_the_floor(self):
        data = shortlaw.observe([5, 1, 2, 3, 4] * 20, censored=[0, 1, 1, 1, 1] * 20, given=[1] * 100)
        assert Problem(data).floor_bits == 0
        assert shortlaw.discover(data, effort=0.1, workers=1).data_bits == 0

    def test_a_proof_with_inputs_is_reached(self):
        result = shortlaw.discover([3, 5, 8, 13], given=[3, 5, 8, 13], workers=1)
        assert result.searched.proved and str(result.program) == "exactly(x)"
