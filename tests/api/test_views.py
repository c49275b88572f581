"""The fitted and predictive views, the fit check, censoring, and the user's own candidates."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import optimize, stats

import shortlaw
from shortlaw.fit.views import View
from shortlaw.inference.estimates import refit
from shortlaw.inference.goodness import check
from shortlaw.language.parser import parse
from shortlaw.machine.fast.cells import Cells
from shortlaw.machine.fast.run import enclose
from shortlaw.search import entries, tasks
from shortlaw.search.entries import least_bits
from shortlaw.search.moves.seeds import guesses

WAITS = shortlaw.read(Path(__file__).parents[2] / "examples/faithful.csv", column="waiting")


def tried(values, pattern, **options):
    return shortlaw.discover(values, tries=pattern, effort=1e-6, workers=1, **options).tried[0]


def survival_times(rows=300):
    rng = np.random.default_rng(0)
    lives, ends = 400 * rng.weibull(1.4, rows), rng.uniform(50, 900, rows)
    return np.rint(np.minimum(lives, ends)), ends < lives


def test_two_normals_reach_the_known_maximum():
    outcome = tried(WAITS, "mix(?, normal(?, ?), normal(?, ?))")
    weight, *rest = (estimate.value for estimate in outcome.parameters)
    assert min(weight, 1 - weight) == pytest.approx(0.36089, abs=2e-5)
    assert sorted(rest) == pytest.approx([5.8606, 5.8641, 54.6149, 80.0911], abs=2e-4)
    assert shortlaw.score(outcome.fitted, WAITS).data_bits == pytest.approx(1491.749, abs=1e-3)


def test_zipf_reaches_the_known_maximum():
    table = {1: 233, 2: 33, 3: 13, 4: 10, 5: 2, 6: 3, 7: 2, 8: 2, 9: 1, 11: 1, 15: 1, 18: 1}
    outcome = tried(list(table), "zipf(?)", counts=list(table.values()))
    assert outcome.parameters[0].value == pytest.approx(2.59498, abs=2e-5)


def test_standard_errors_match_the_textbook():
    values = np.round(np.random.default_rng(0).normal(10, 2, 800), 4)
    mean, sd = tried(values, "normal(?, ?)").parameters
    assert (mean.value, sd.value) == pytest.approx((values.mean(), values.std()), rel=1e-5)
    assert mean.standard_error == pytest.approx(values.std() / math.sqrt(800), rel=1e-3)
    assert sd.standard_error == pytest.approx(values.std() / math.sqrt(1600), rel=1e-3)


def test_a_table_of_weights_is_given_as_shares():
    counts = np.array([500, 120, 300, 80])
    estimates = tried(range(4), "categorical(?, ?, ?, ?)", counts=counts).parameters
    shares = counts / 1000
    assert [estimate.value for estimate in estimates] == pytest.approx(shares, abs=1e-5)
    assert [one.standard_error for one in estimates] == pytest.approx(
        np.sqrt(shares * (1 - shares) / 1000), rel=1e-2
    )


def test_boundaries_have_no_standard_error():
    values = np.round(np.random.default_rng(0).uniform(3, 8, 400), 3)
    low, high = tried(values, "uniform(?, ?)").parameters
    assert (low.standard_error, high.standard_error) == (None, None)
    assert (low.value, high.value) == pytest.approx((values.min(), values.max()), abs=2e-3)


@pytest.mark.parametrize(
    ("truth", "pattern"),
    [
        ("20 + gamma(3, 2)", "? + gamma(?, 2)"),
        ("exp(normal(1, 1/2))", "exp(normal(?, 1 / ?))"),
        (
            "let s = 3/2 in mix(1/2, normal(0, s), normal(9, s))",
            "let s = ? in mix(?, normal(0, s), normal(?, s))",
        ),
        ("mix(0.2, exactly(0), 50 * beta(2, 5))", "mix(?, exactly(?), ? * beta(?, ?))"),
        ("truncate(normal(5, 3), 2, 9)", "truncate(normal(?, ?), ?, ?)"),
        ("3 + binomial(12, 0.4)", "? + binomial(?, ?)"),
        ("1e12 + normal(0, 2)", "normal(?, ?)"),
    ],
)
def test_holes_anywhere_fit_at_least_as_well_as_the_truth(truth, pattern):
    data = shortlaw.observe(shortlaw.Program.of(truth).sample(800, seed=1), resolution="0.01")
    fitted = tried(data, pattern).fitted
    assert shortlaw.score(fitted, data).data_bits <= shortlaw.score(truth, data).data_bits + 0.1


@pytest.mark.parametrize(
    ("truth", "pattern", "resolution"),
    [
        ("3e-12 / gamma(4, 1)", "? / gamma(?, 1)", "1e-14"),
        ("categorical(1, 2.5, 0.3)", "categorical(1, ?, ?)", "1"),
    ],
)
def test_holes_beside_given_constants_cost_no_more_than_the_truth(truth, pattern, resolution):
    data = shortlaw.observe(shortlaw.Program.of(truth).sample(2000, seed=1), resolution=resolution)
    assert tried(data, pattern).score.total_bits <= shortlaw.score(truth, data).total_bits


def test_a_candidate_without_holes_competes_as_it_is():
    source = "let f(k) = mix(1/2, exactly(3 ^ k), f(k + 1)) in f(0)"
    result = shortlaw.discover(
        shortlaw.Program.of(source).sample(300, seed=0), tries=source, effort=0.01, workers=1
    )
    assert result.program == result.fitted == shortlaw.Program.of(source)


def test_candidates_that_fail_say_so():
    result = shortlaw.discover(WAITS, tries=["beta(?, ?)", "normal(0, -1)"], effort=1e-6, workers=1)
    assert [one["status"] for one in result.to_json()["tried"]] == ["impossible", "invalid"]


def test_a_hole_under_a_test_is_filled():
    pattern = "if 1 < 2 then poisson(?) else poisson(1)"
    [tried] = shortlaw.discover([3, 4, 5, 4] * 20, tries=pattern, effort=1e-6, workers=1).to_json()["tried"]
    assert tried["data_bits"] == pytest.approx(shortlaw.score("poisson(4)", [3, 4, 5, 4] * 20).data_bits)


def test_a_censored_value_is_charged_for_its_cell_and_all_above():
    scored = shortlaw.score("exponential(10)", [3, 3, 20], censored=[0, 1, True])
    masses = math.exp(-0.25) - math.exp(-0.35), math.exp(-0.25), math.exp(-1.95)
    assert scored.data_bits == pytest.approx(-sum(map(math.log2, masses)), abs=1e-6)


@pytest.mark.parametrize(
    "source", ["weibull(1.4, 400)", "normal(300, 200)", "geometric(0.002)", "exp(normal(5, 1))"]
)
@pytest.mark.parametrize("all_censored", [False, True])
def test_the_machines_agree_on_censored_data(source, all_censored):
    times, alive = survival_times()
    data = shortlaw.observe(times, censored=alive | all_censored)
    exact, cells = shortlaw.score(source, data).data_bits, Cells.of(data)
    low, high, _ = enclose(parse(source), cells)
    assert low <= exact <= high < low + 1e-3
    for limit in (0, exact - 50, exact - 1, math.inf):
        assert min(limit, exact - 1e-3) <= least_bits([parse(source)], limit, cells)[0][0] <= exact


def test_a_censored_fit_matches_a_direct_maximisation():
    times, alive = survival_times()

    def cost(arguments):
        law = stats.weibull_min(arguments[0], scale=arguments[1])
        return -np.sum(np.log(law.sf(times - 0.5) - np.where(alive, 0, law.sf(times + 0.5))))

    best = optimize.minimize(cost, [1, 300], method="Nelder-Mead", options={"xatol": 1e-6, "fatol": 1e-9}).x
    outcome = tried(times, "weibull(?, ?)", censored=alive)
    assert [estimate.value for estimate in outcome.parameters] == pytest.approx(best, rel=1e-4)
    assert outcome.fit.p_value > 0.01
    assert tried(times, "exponential(?)", censored=alive).fit.p_value < outcome.fit.p_value


def test_censoring_is_read_from_a_file(tmp_path):
    file = tmp_path / "lives.csv"
    file.write_text("days,alive,people\n5,TRUE,2\n5,false,1\n7.5,0,4\nNA,,3\n")
    data = shortlaw.read(file, count="people", censored="alive")
    assert (data.cells, data.counts, data.censored, data.dropped) == ((50, 75), (3, 4), (2, 0), 3)
    file.write_text("days,status\n5,1\n6,2\n")
    with pytest.raises(shortlaw.DataError, match="Row 3 of column 'status'"):
        shortlaw.read(file, censored="status")


@np.errstate(all="ignore")
def test_the_check_has_about_its_level_and_the_intervals_their_coverage():
    rng, p_values, covered = np.random.default_rng(0), [], []
    for _ in range(150):
        view = View.of(shortlaw.observe(np.round(rng.gamma(3, 2, 400), 1)))
        outcome = refit(
            next(guesses(["gamma"], view.sample)), view
        )  # A whole search takes ten times as long.
        p_values.append(check(outcome).p_value)
        pairs = zip(outcome.estimates, (3, 2), strict=True)
        covered += [abs(one.value - true) < 1.96 * one.standard_error for one, true in pairs]
    assert stats.kstest(p_values, "uniform").pvalue > 0.01
    assert 0.88 < np.mean(covered) < 1


def test_a_bad_fit_is_called_bad_and_located():
    result = shortlaw.discover(WAITS, max_bits=21, effort=0.1, workers=1)
    assert result.fit.p_value < 1e-6
    assert "fits badly" in str(result)
    assert any(
        one.observed < one.expected and one.low <= 67 <= one.high
        for one in result.fit.misfits
        if one.low and one.high
    )


def test_the_baseline_and_the_views_on_real_data():
    result = shortlaw.discover(WAITS, effort=0.2, workers=1)
    assert (
        result.baseline.bits_saved
        == shortlaw.score(result.baseline.program, WAITS).total_bits - result.total_bits
        > 50
    )
    assert shortlaw.score(result.fitted, WAITS).data_bits < result.data_bits
    assert shortlaw.score(result.predictive, WAITS).data_bits < result.data_bits + 3
    assert shortlaw.score(result.predictive, [-5, 10**6]).status == "ok"


def test_a_notebook_shows_names_as_text():
    result = shortlaw.discover({"<b>kind</b>": ["<script>", "b", "b"] * 9}, workers=1)
    page = result._repr_html_()
    assert "&lt;script&gt;" in page
    assert "<script>" not in page
    assert "<b>kind" not in page


@pytest.mark.parametrize(
    ("values", "reason"),
    [([3] * 50, "for certain"), (["true"] * 50, "for certain"), ([0, 1] * 25, "too few")],
)
def test_an_unchecked_fit_says_why(values, reason):
    result = shortlaw.discover(values, effort=0.05, workers=1)
    assert result.fit.p_value is None and reason in result.fit.unchecked


def test_a_learned_family_has_no_law_to_check():
    result = shortlaw.discover("0001" * 100, symbols=True, tries="kt(3)", effort=1e-9, workers=1)
    assert str(result.program) == "kt(3)" and "Fit: not checked; a learned family" in str(result)


def test_a_leader_that_the_exact_machine_does_not_confirm_takes_its_proof_with_it(monkeypatch):
    def certify(entry, problem, *allowance):
        if entry.program.primitive.name == "anything":
            return entries.certify(entry, problem)
        return replace(entry, certified=None), 0.0

    monkeypatch.setattr(tasks, "certify", certify)
    result = shortlaw.discover([0, 1] * 50, workers=1)
    assert str(result.program) == "anything" and not result.searched.proved
