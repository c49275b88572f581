"""Forecasts, against the textbook's formulas."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import shortlaw
from searches import reaching
from shortlaw import InputError
from shortlaw.inference.forecasts import settled_memory
from shortlaw.language.needs import remembers

AIRLINE = Path(__file__).parents[2] / "examples" / "airline.csv"


def forecast(program, values, horizon=None, level=0.95, **options):
    return shortlaw.score(program, values, ordered=True, **options).forecast(horizon, level=level)


def check(table, means, sds, level=0.95):
    for name, share in (("lower", (1 - level) / 2), ("median", 0.5), ("upper", (1 + level) / 2)):
        assert np.abs((table[name] - stats.norm.ppf(share, means, sds)) / sds).max() < 0.07


def test_a_walk_spreads_with_the_root_of_the_steps():
    steps = np.arange(1, 7)
    table = forecast("walk(normal(2, 3))", [1.25, 4.5, 10.01], 6, level=0.8)
    check(table, 10.01 + 2 * steps, 3 * np.sqrt(steps), level=0.8)
    assert table["time"] == [4, 5, 6, 7, 8, 9]


@pytest.mark.parametrize("program", ["10 + ar(1/2, normal(0, 1))", "normal(5 + past(1) / 2, 1)"])
def test_an_autoregression_returns_to_its_mean(program):
    steps = np.arange(1, 6)
    check(forecast(program, [9.01, None, 18.0], 5), 10 + 8 * 0.5**steps, np.sqrt((1 - 0.25**steps) / 0.75))


def test_smoothing_and_a_season_go_on_from_their_levels():
    values = np.tile([10.0, 20, 40], 60) + 0.001
    steps = np.arange(1, 8)
    table = forecast("season(3, 1/2, 30, normal(0, 1))", values, 7)
    check(table, np.resize([10, 20, 40], 7), np.sqrt(1 + (steps - 1) // 3 / 4))
    check(forecast("smooth(0.4, normal(0, 2))", [7.001] * 50, 7), 7, 2 * np.sqrt(1 + 0.16 * (steps - 1)))


def test_a_variance_starts_high_after_a_large_error():
    table = forecast("garch(0.2, 0.3, 0.5, normal(0, 1))", [5.001], 60)
    assert table[0].upper == pytest.approx(1.96 * math.sqrt(0.2 + 0.3 * 25 + 0.5), rel=0.03)
    assert table[-1].upper == pytest.approx(2, rel=0.08)


def test_labels_get_the_chances_of_their_hidden_chain():
    table = forecast("hidden(exactly(0), 0.1, exactly(1), 0.3)", "abba", 4, symbols=True)
    expected = [0.25 * (1 - 0.6**step) for step in range(1, 5)]
    assert [row.probabilities["b"] for row in table] == pytest.approx(expected, abs=0.012)
    assert (table["value"], table["median"]) == (["a"] * 4, [None] * 4)


def test_a_learned_family_forecasts_what_it_has_learned():
    assert forecast("kt(1)", "abc" * 40, 4, symbols=True)["value"] == list("abca")


@pytest.mark.parametrize(
    "program", ["exactly(product(k <= t, k))", "mix(0.99, exactly(t * otherwise(past(1), 1)), anything)"]
)
def test_a_long_integer_survives(program):
    table = forecast(program, [math.factorial(k) for k in range(1, 36)], 3)
    assert table["value"] == [str(math.factorial(k)) for k in (36, 37, 38)]
    assert json.loads(json.dumps(table.to_json()))["rows"][0]["median"] == math.factorial(36)


def test_a_step_where_the_law_is_undefined_says_so():
    first, second = forecast("exactly(6 / (5 - t))", [1.5, 2, 3], 2)
    assert (first.value, first.problem, second.value) == ("6", None, None)
    assert "not defined" in second.problem


def test_the_exact_machine_stops_where_its_work_runs_out(monkeypatch):
    monkeypatch.setattr("shortlaw.inference.forecasts._EXACT_STEPS", 100_000)
    values = forecast("exactly(sum(k <= t, k))", [1, 3, 6], 50_000)["value"]
    assert values[:100] == [str(t * (t + 1) // 2) for t in range(4, 104)] and values[-1] is None


def test_a_path_that_is_never_settled_spoils_no_other(monkeypatch):
    monkeypatch.setattr("shortlaw.inference.forecasts._EXACT_STEPS", 400_000)
    undecided = "if sin(1) ^ 2 + cos(1) ^ 2 < 1 then exactly(5) else exactly(6)"
    table = forecast(f"if past(1) == 1 then {undecided} else mix(1/2, exactly(t % 2), exactly(2))", [0, 2], 2)
    assert (table[0].lower, table[0].upper) == (1, 2)


def test_labels_have_a_column_each_as_in_a_prediction():
    assert (
        forecast("exactly(1)", "b", 1, symbols=True, alphabet="ab").to_csv()
        == 'time,value,"P(a)","P(b)"\n2,b,0,1\n'
    )


@pytest.mark.parametrize(
    "source",
    [
        "x + smooth(0.4, season(3, 0.2, 2, normal(0, 1)))",
        "ar(0.5, garch(0.2, 0.3, 0.5, normal(0, 1)))",
        "hidden(normal(x, 1), 0.1, normal(4, 2), 0.3)",
        "normal(level(0.3) + past(1) / 9, 1)",
    ],
)
def test_a_sum_recalls_in_floats_what_the_exact_machine_recalls(source):
    rng = np.random.default_rng(0)
    values = [None if row in (7, 27) else x for row, x in enumerate(rng.normal(2, 2, 30).round(1))]
    scored = shortlaw.score(source, values, ordered=True, given={"x": rng.integers(0, 3, 30)})
    settled = settled_memory(scored.data)(scored.program.term)
    assert not remembers(settled)
    expected, found = (scored.predict(5, program=one) for one in (scored.program, shortlaw.Program(settled)))
    assert found.cdf([0, 3, 6]) == pytest.approx(expected.cdf([0, 3, 6]), rel=1e-9)


def test_inputs_come_from_the_last_rows():
    frame = {"day": [1, 2, 3, 4, 5], "x": ["a", "b", "a", "b", "b"], "y": [1.001, 9.5, 1.2, None, None]}
    options = {"column": "y", "time": "day", "given": "x"}
    check(forecast('normal(by(x, "a": 1, "b": 9), 1)', frame, **options), 9, np.ones(2))
    with pytest.raises(InputError, match="'x', which is not known at time 6"):
        forecast("normal(x, 1)", frame, 3, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"horizon": 0}, "horizon"), ({}, "--horizon"), ({"horizon": 2, "level": 95}, "level")],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        shortlaw.score("normal(0, 1)", [1, 2], ordered=True).forecast(**options)


def test_the_command_forecasts_the_last_year_of_the_airline_passengers(run, tmp_path, monkeypatch):
    lines = AIRLINE.read_text().splitlines()
    (tmp_path / "in.csv").write_text("\n".join([lines[0], *lines[-13:0:-1]]))
    monkeypatch.chdir(tmp_path)
    command = "forecast in.csv --time month --horizon 12 --workers 1 --json -o out.csv --plot fan.svg"
    fields = run(*command.split())
    months, actual = zip(*(line.split(",") for line in lines[-12:]), strict=True)
    assert [row["time"] for row in fields["rows"]] == list(months)
    assert (
        np.mean([abs(row["median"] - int(value)) for row, value in zip(fields["rows"], actual, strict=True)])
        < 15
    )
    assert "season(12, " in fields["program"]
    assert (tmp_path / "out.csv").read_text().startswith("time,median,lower,upper,value\n1960-01,")
    assert "median" in (tmp_path / "fan.svg").read_text()


def test_a_short_rounded_series_is_forecast_by_a_trend_that_it_cannot_pay_for():
    values = (5 * np.rint(200 + np.cumsum(np.random.default_rng(1).normal(6, 8, 16)))).astype(int)
    result = shortlaw.discover(values, ordered=True, effort=0.05, workers=1)
    last = result.forecast(6)[-1]
    assert values[-1] + 60 < last.median < values[-1] + 300
    assert values[-1] - 300 < last.lower and last.upper < values[-1] + 1000 and last.median % 5 == 0


def test_an_exact_sequence_is_forecast_without_doubt():
    result = shortlaw.discover([t * t + 1 for t in range(1, 15)], ordered=True, effort=0.1, workers=1)
    assert result.forecast(2)[1][1:5] == (257, 257, 257, "257")


def test_an_input_that_only_drifts_beside_a_level_has_no_effect():
    rng = np.random.default_rng(2)
    price, other = rng.uniform(1, 5, 200).round(1), np.cumsum(rng.normal(size=200)).round(1)
    values = (3 * price + np.cumsum(rng.normal(0, 0.5, 200)) + rng.normal(size=200)).round(2)
    given = {"price": price, "other": other}
    result = shortlaw.discover(values, given=given, ordered=True, effort=0.1, workers=1)
    assert "smooth(" in str(result.program)
    assert [effect.p_value < 0.01 for effect in result.effects] == [True, False]


@pytest.mark.parametrize(
    "source",
    [
        "ma(0.7, normal(0, 1))",
        "garch(0.05, 0.3, 0.65, normal(0, 1))",
        "hidden(normal(0, 1), 0.05, normal(4, 1), 0.1)",
    ],
)
def test_the_search_finds_a_law_with_memory(source):
    values = shortlaw.sample(source, 600, seed=0, resolution="0.01")
    bits = shortlaw.score(source, values, ordered=True).total_bits
    result = reaching(bits, values, 0.15, ordered=True)
    assert source.partition("(")[0] + "(" in str(result.program)
    assert result.total_bits <= bits + 5


def test_the_largest_of_a_few_large_counts():
    table = forecast("largest(5, poisson(100000000 + past(1)))", [3, 100012000], 1)
    assert abs(table[0].median - 200012000 - stats.norm.ppf(0.5 ** (1 / 5)) * 200012000**0.5) < 500
