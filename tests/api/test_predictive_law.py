"""The sum over structures and constants, and what is said beside the winner."""

import json
import math
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import shortlaw
from shortlaw.api.prediction_table import predicted_rows
from shortlaw.inference.textbook import reading
from shortlaw.language.parser import parse

RNG = np.random.default_rng(5)
SIZE = 240
TABLE = pd.DataFrame(
    {
        "id": [f"P{row}" for row in range(SIZE)],
        "dose": RNG.uniform(0, 10, SIZE).round(1),
        "weak": RNG.normal(size=SIZE).round(2),
        "idle": RNG.normal(size=SIZE).round(2),
        "group": RNG.choice(["a", "b", "=c"], SIZE),
    }
)
TABLE["y"] = (
    3 + 2 * TABLE.dose + 0.22 * TABLE.weak + 4 * (TABLE.group == "b") + RNG.normal(size=SIZE)
).round(2)
TABLE.loc[::20, "idle"] = None


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    path = tmp_path_factory.mktemp("run") / "run.json"
    return shortlaw.discover(TABLE, column="y", all_columns=True, effort=0.1, workers=1, out=path), path


def least_squares(table):
    design = np.c_[np.ones(len(table)), table.dose, table.weak, table.group == "b", table.group == "a"]
    return design, np.c_[design, table.idle.fillna(0), table.idle.isna()]


def test_a_regression_reads_as_one_and_keeps_every_row(found):
    result, _ = found
    assert result.n == SIZE and '(group == "b")' in str(result.program)
    names = {one.name: (one, ends) for one, ends in zip(result.parameters, result.intervals, strict=True)}
    assert names["factor of dose"][1][0] < 2 < names["factor of dose"][1][1] and "intercept" in names
    assert result.reads_as.startswith("y ~ normal(mean = ") and "linear" not in result.reads_as
    assert "Reads as: y ~" in str(result) and str(pickle.loads(pickle.dumps(result))) == str(result)


def test_an_input_outside_the_winner_gets_the_p_value_of_least_squares(found):
    design = least_squares(TABLE)[1]
    factors, (squares,), *_ = np.linalg.lstsq(design, TABLE.y)
    degrees = SIZE - design.shape[1]
    t = factors[2] / math.sqrt(squares / degrees * np.linalg.inv(design.T @ design)[2, 2])
    effects = {one.name: one for one in found[0].effects}
    assert [effects[name].used for name in ("dose", "weak", "idle", "group")] == [True, False, False, True]
    assert effects["weak"].p_value == pytest.approx(2 * stats.t.sf(abs(t), degrees), rel=0.1)
    assert effects["weak"].p_value < 0.05 < effects["idle"].p_value and effects["dose"].bits > 300


def test_intervals_are_about_those_of_least_squares_and_use_the_weak_effect(found):
    new = pd.DataFrame({"dose": [5, 13, 5], "weak": [-2, 0, 2], "idle": 0.0, "group": "a"})
    design, rows = least_squares(TABLE)[0], least_squares(new)[0]
    factors, (squares,), *_ = np.linalg.lstsq(design, TABLE.y)
    leverages = np.einsum("ij,jk,ik->i", rows, np.linalg.inv(design.T @ design), rows)
    laws = found[0].predict(new)
    lower, upper = laws.interval()
    assert laws.mean() == pytest.approx(rows @ factors, abs=0.25) and laws.mean()[2] - laws.mean()[0] > 0.4
    assert (upper - lower) / 2 == pytest.approx(
        1.97 * np.sqrt(squares / (SIZE - 5) * (1 + leverages)), rel=0.12
    )


def test_the_answers_for_all_rows_are_those_of_each_row_s_law(found):
    laws = found[0].predict(TABLE[:3])
    for row, law in enumerate(laws):
        assert laws.mean()[row] == pytest.approx(law.mean())
        assert laws.ppf([0.1, 0.5])[:, row] == pytest.approx(law.ppf([0.1, 0.5]), abs=0.0051)
        assert laws.bits(TABLE.y[:3])[row] == pytest.approx(
            -math.log2(law.cell_probability(TABLE.y[row], 0.01))
        )


def test_one_odd_row_spoils_no_other(found):
    laws = found[0].predict({"dose": ["5", "5", "", "five"], "group": ["a", "new", "a", "a"]})
    widths = np.diff(laws.interval(), axis=0)[0]
    assert widths[1] > 1.4 * widths[0] and widths[2] > 3 * widths[0] and np.isnan(widths[3])
    assert laws.problems == [None, None, None, "'dose' must be a finite number, but is 'five'."]
    with pytest.raises(shortlaw.InputError, match="depends on the input 'dose'"):
        found[0].predict({"group": "a"})


def test_a_row_outside_a_formula_s_domain_has_a_problem():
    laws = shortlaw.score("normal(log(x), 1)", [0.0, 1.0], given=[1, 3]).predict([1, -1])
    assert laws.mean()[0] == 0 and laws.problems == [None, "The law is not defined at these inputs."]


def test_the_run_file_predicts_as_the_result_does(found, run, tmp_path):
    result, path = found
    TABLE[:5].assign(y=[1.5, None, "x", 3, 4]).to_csv(new := tmp_path / "new.csv", index=False)
    shown = run("predict", str(path), str(new), "--level", "0.8", "--json")
    laws = result.predict(TABLE[:5])
    assert shown["level"] == 0.8 and [row["upper"] for row in shown["rows"]] == laws.interval(0.8)[1].tolist()
    assert [row["bits"] for row in shown["rows"][:3]] == [pytest.approx(laws.bits([1.5] * 5)[0]), None, None]
    assert "is not a number" in shown["rows"][2]["problem"]
    run("predict", str(path), str(new), "-o", str(out := tmp_path / "out.csv"))
    assert pd.read_csv(out)["mean"].tolist() == pytest.approx(laws.mean(), rel=1e-5)
    assert "between 0 and 1" in run("predict", str(path), str(new), "--level", "95", code=2)
    (mine := tmp_path / "mine.csv").write_text("mine")
    assert "cannot tell that it wrote" in run("predict", str(path), str(new), "-o", str(mine), code=2)
    assert json.loads(path.read_text())["result"]["effects"][0]["name"] == "dose"


def test_the_report_draws_the_effects_and_sets_the_formula(found, tmp_path):
    shortlaw.write_report(found[0], path := tmp_path / "page.html")
    assert (
        "<h2>The effects</h2>" in path.read_text() and '<mtext class="name">dose</mtext>' in path.read_text()
    )


def test_units_and_origin_of_an_input_do_not_change_the_prediction():
    rng = np.random.default_rng(1)
    x = rng.normal(size=(3, 150)).round(2)
    y, means = (0.2 * x.sum(axis=0) + rng.normal(size=150)).round(2), []
    for unit, origin in ((1, 0), (1000, 1.7e9)):
        result = shortlaw.discover(y, given=(x.T * unit + origin).round(2), effort=0.05, workers=1)
        means.append(result.predict(np.array([[1, 1, 1], [-1, 0, 2]]) * unit + origin).mean())
    assert means[0] == pytest.approx(means[1], abs=0.08) and means[0][0] > 0.3


def test_labels_get_chances_from_scores(run, tmp_path):
    rng = np.random.default_rng(2)
    x = rng.normal(size=(2, 500)).round(2)
    truth = special.softmax([0 * x[0], 2 * x[0], 2 * x[1], -2 * x[0] - x[1]], axis=0).T
    y = [rng.choice(["=a", "b", "c", "d"], p=chances) for chances in truth]
    result = shortlaw.discover(y, given=x.T, effort=0.1, workers=1, out=(path := tmp_path / "run.json"))
    shares = result.predict(x.T).probabilities()
    assert (
        shares.sum(axis=1) == pytest.approx(1) and special.rel_entr(truth, shares).sum(axis=1).mean() < 0.03
    )
    assert str(result.program).startswith(('softmax("=a"', 'categorical("=a"'))
    run("predict", str(path), "-", "-o", str(out := tmp_path / "out.csv"), given="x1,x2\n0,-1\n3,0\n")
    assert pd.read_csv(out)["label"].tolist()[1] == "b" and "\n=" not in out.read_text()


def test_an_exposure_and_a_number_of_trials_are_found():
    rng = np.random.default_rng(3)
    size, x = rng.integers(5, 400, 150), rng.normal(size=(2, 150)).round(2)
    given, score = {"size": size, "a": x[0], "b": x[1]}, 0.5 * x[0] - 0.3 * x[1]
    counts, hits = rng.poisson(size * np.exp(1 + score)), rng.binomial(size, special.expit(3 * score))
    for y, truth in (
        (counts, stats.poisson(size * np.exp(1 + score))),
        (hits, stats.binom(size, special.expit(3 * score))),
    ):
        result = shortlaw.discover(y, given=given, effort=0.03, workers=1)
        assert result.data_bits < -truth.logpmf(y).sum() / math.log(2) + 15


def test_a_curved_surface_is_predicted_although_no_short_law_has_it():
    rng = np.random.default_rng(4)
    x = rng.uniform(-2, 2, (900, 3)).round(2)
    y = (
        np.tanh(2 * x[:, 0] - x[:, 1] + 0.7) - np.tanh(x[:, 1] + 1.6 * x[:, 2] - 1) + rng.normal(0, 0.1, 900)
    ).round(2)
    laws = shortlaw.discover(y[:400], given=x[:400], effort=0.03, workers=1).predict(x[400:])
    assert laws.bits(y[400:]).mean() < stats.norm(0, 10).entropy() / math.log(2) + 0.25


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("normal(100 / (1/2 + 1 / x), 7)", "y ~ normal(mean = 200 * x / (x + 2), sd = 7)"),
        ("exp(normal(3/2 * log(x), 0.4))", "y ~ lognormal(meanlog = 3/2 * log(x), sdlog = 0.4)"),
        ("x / 10 + normal(50, 2)", "y ~ normal(mean = 50 + 0.1 * x, sd = 2)"),
        ("softmax(4, x)", "P(y = 1) = sigmoid(-4 + x)"),
        (
            "negbinomial(1, sigmoid(linear(2 - 3 * x + 1 * z)))",
            "y ~ negbinomial(mean = exp(-2 + 3 * x - z), size = 1)",
        ),
        (
            "mix(0.2, exactly(0), 2 * gamma(3, 4))",
            "y ~ mixture(0.2 of exactly 0, 0.8 of gamma(shape = 3, scale = 8))",
        ),
        ("normal(1 / (1 - x / (x + 1)), 7)", "y ~ normal(mean = 1 + x, sd = 7)"),
        ("exactly((x - 3) ^ 2 / 0)", "y = (-3 + x) ^ 2 / 0"),
    ],
)
def test_a_law_reads_as_in_a_textbook(text, expected):
    assert str(reading(parse(text, inputs="xz"), "y", "xz", {})) == expected


def test_a_narrow_law_far_from_zero_has_its_quantiles_and_its_mean():
    data = shortlaw.observe([990.001, 995.5], given={"x": [1, 1]})
    laws = shortlaw.score("smallest(2, exp(normal(6.9 * x, 0.004)))", data).predict([1])
    # The smaller of two standard normal draws has the mean -1 / sqrt(pi), and the median below.
    assert laws.median() == pytest.approx(np.exp(6.9 + 0.004 * stats.norm.ppf(1 - 0.5**0.5)), abs=0.002)
    assert laws.mean() == pytest.approx(np.exp(6.9 - 0.004 / np.sqrt(np.pi)), rel=2e-5)


def test_an_exact_formula_on_few_rows_leaves_no_weight_to_rough_ones():
    x = np.array([0.4, 0.7, 1.0, 1.5, 5.2, 9.5, 19.2, 30.1])
    lower, upper = (
        shortlaw.discover((x**1.5).round(3), given={"x": x}, effort=0.1, workers=1).predict([4]).interval()
    )
    assert 8 * 0.99 < lower[0] <= 8 <= upper[0] < 8 * 1.01


def test_a_new_date_brings_its_weekday(tmp_path):
    days = np.arange("2024-01-01", "2024-05-20", dtype="M8[D]")
    sales = np.random.default_rng(0).normal(50 + 30 * ~np.is_busday(days), 1).round()
    run, new, dates = tmp_path / "run.json", tmp_path / "new.csv", ["2024-06-07", "2024-06-08"]
    result = shortlaw.discover(sales, given={"day": days}, effort=0.1, workers=1, out=run)
    new.write_text("\n".join(["day", *dates]))
    stored = [row["median"] for row in predicted_rows(shortlaw.Run.read(run), str(new), 0.95)]
    for found in (stored, result.predict({"day": dates}).median(), result.predict(dates).median()):
        assert list(found) == pytest.approx([50, 80], abs=1)


def test_a_run_file_of_the_first_release_predicts_with_its_own_blend(tmp_path):
    run = shortlaw.Run.read(Path(__file__).parents[1] / "store/fixtures/0.1.0/regression.json")
    (new := tmp_path / "new.csv").write_text("min,max,site\n10,20,a\n")
    [row] = predicted_rows(run, str(new), 0.5)
    # Nearly all of its weight is on normal(3.02604 * min + 1.98707 * max, 1.68183).
    assert [row["lower"], row["upper"]] == pytest.approx(stats.norm(70.0018, 1.68183).interval(0.5), abs=0.1)


def test_labels_that_lie_well_apart_get_sure_chances():
    x = np.r_[np.linspace(-3, -1, 40), np.linspace(1, 3, 40)]
    result = shortlaw.discover(np.where(x > 0, "b", "a"), given={"x": x}, effort=0.02, workers=1)
    assert result.predict([-2, 2]).probabilities() == pytest.approx(np.eye(2), abs=0.01)


def test_a_formula_without_noise_predicts_its_own_values():
    x, z = np.arange(1, 41), np.random.default_rng(0).integers(1, 9, 40)
    result = shortlaw.discover(3 * x + z, given={"x": x, "z": z}, effort=0.05, workers=1)
    laws = result.predict({"x": [20, 50], "z": [2, 3]})
    for found in (laws.mean(), *laws.interval()):
        assert found == pytest.approx([62, 153], abs=0.01)


def test_noise_under_an_odd_power_gives_a_predictive_law():
    x, noise = np.random.default_rng(0).normal(size=(2, 150))
    table = {"y": (30 * x + noise**3).round(3), "x": x.round(4)}
    result = shortlaw.discover(table, column="y", given="x", effort=0, tries="30 * x + normal(0, 1) ^ 3")
    assert str(result.program) == "30 * x + normal(0, 1) ^ 3"
    assert result.predict({"x": [1.0, 2.0]}).median() == pytest.approx([30, 60], abs=0.1)
    assert result.predictive.bits > result.program_bits


def test_round_prices_keep_their_regression_from_the_start():
    size, noise = np.random.default_rng(0).normal(size=(2, 200))
    table = {"price": (np.exp(11 + size / 2 + noise / 5) / 500).round() * 500, "size": size.round(2)}
    result = shortlaw.discover(table, column="price", given="size", effort=0.03, workers=1)
    # A normal law of the logs, in cells of 500.
    assert result.data_bits / 200 < math.log2(math.exp(11) / 5 * math.sqrt(2 * math.pi * math.e) / 500) + 0.3
