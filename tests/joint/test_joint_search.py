"""The search of a whole table, and what its law then answers."""

import csv
import io
import json
import math
import pickle
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats

import shortlaw
from shortlaw.data import limits

CITIES = {"A": "Oslo", "B": "Lima, Peru", "C": "=1+1", "D": "Bern"}


def shop(size, seed):
    rng = np.random.default_rng(seed)
    a, b, code = rng.poisson(20, size), rng.poisson(300, size), rng.choice(list(CITIES), size)
    columns = {"id": [f"P{k:03}" for k in range(size)], "a": a, "b": b, "total": a + b, "code": code}
    return pd.DataFrame(columns | {"city": [CITIES[one] for one in code]})


def network(size, seed):
    """Rain and a sprinkler make the grass wet, and a coin has nothing to do with it."""
    draws = np.random.default_rng(seed).random((4, size))
    rain, sprinkler = draws[0] < 0.3, draws[1] < 0.5
    wet = draws[2] < np.array([0.05, 0.8, 0.7, 0.95])[2 * rain + sprinkler]
    columns = {"wet": wet, "coin": draws[3] < 0.5, "rain": rain, "sprinkler": sprinkler}
    return pd.DataFrame({name: np.where(own, "yes", "no") for name, own in columns.items()})


def pair(size, seed):
    x, noise = np.random.default_rng(seed).normal(size=(2, size))
    return pd.DataFrame({"x": 10 + x, "y": 20 + 2 * x + noise / 2}).round(2)


@pytest.fixture(scope="module")
def shops(tmp_path_factory):
    path = tmp_path_factory.mktemp("runs") / "shop.json"
    return shortlaw.discover(shop(200, 0), all_columns=True, workers=1, effort=0.45, out=path), path


@pytest.fixture(scope="module")
def lawn():
    return shortlaw.discover(network(3000, 0), all_columns=True, workers=1)


@pytest.fixture(scope="module")
def line():
    return shortlaw.discover(pair(600, 0), all_columns=True, workers=1, effort=0.03)


def test_two_independent_parents_are_told_from_their_child(lawn):
    parents = {one.name: set(one.parents) for one in lawn.columns}
    assert parents == {"wet": {"rain", "sprinkler"}, "coin": set(), "rain": set(), "sprinkler": set()}
    assert lawn.searched.stopped == "settled"
    assert "wet depends on rain and sprinkler." in str(lawn)
    assert "cause" not in str(lawn)


def test_the_chances_of_all_rows_add_up_to_one_and_are_the_true_ones(lawn):
    rows = network(400, 1).drop_duplicates()
    chances = 2.0 ** -lawn.predict(rows).bits
    is_yes = rows == "yes"
    wet = np.array([0.05, 0.8, 0.7, 0.95])[2 * is_yes.rain + is_yes.sprinkler]
    truth = np.where(is_yes.rain, 0.3, 0.7) * np.where(is_yes.wet, wet, 1 - wet) / 4
    assert len(rows) == 16
    assert 0.999 < chances.sum() <= 1
    assert chances == pytest.approx(truth, abs=0.015)


def test_exact_relations_show_as_such_and_identifiers_are_named(shops):
    result, _ = shops
    exact = {one.name: one for one in result.columns if one.is_exact}
    assert len(exact) == 2
    assert all(
        one.program.startswith("exactly(") and result.column_bits[name] == 0 for name, one in exact.items()
    )
    assert {frozenset((name, *one.parents)) for name, one in exact.items()} == {
        frozenset(("a", "b", "total")),
        frozenset(("code", "city")),
    }
    assert "Left out as naming the rows: 'id'." in " ".join(str(result).split())


def test_the_printed_program_scores_the_same(shops):
    result, _ = shops
    again = shortlaw.score(str(result.program), shop(200, 0), all_columns=True)
    assert (again.program, again.exact_data_bits) == (result.program, result.exact_data_bits)


def test_a_gap_is_filled_from_its_children_too_and_nothing_else_changes(shops):
    whole = shop(12, 1).astype({"a": float, "b": float, "total": float})
    gapped = whole.copy()
    for row, name in enumerate(["a", "b", "total", "code", "city"] * 2):
        gapped.loc[row, name] = None
    pd.testing.assert_frame_equal(shops[0].fill(gapped), whole)
    assert gapped.isna().sum().sum() == 10


def test_cells_that_are_filled_together_keep_their_relation(shops):
    rows = {
        "a": [None, None],
        "b": [None, 310],
        "total": [330, None],
        "code": [None, "A"],
        "city": [None, None],
    }
    found = shops[0].fill(rows)
    assert [a + b for a, b in zip(found["a"], found["b"], strict=True)] == found["total"]
    assert [CITIES[code] for code in found["code"]] == found["city"]


@pytest.mark.parametrize("kind", [dict, pd.DataFrame, pl.DataFrame])
def test_a_filled_value_has_the_type_of_its_column(kind):
    """Each column is constant, so any search fills it rightly."""
    items = {
        "text": "17",
        "decimal": Decimal("2.50"),
        "duration": timedelta(minutes=5),
        "date": date(2020, 3, 1),
        "clock": time(9, 30),
        "zoned": datetime(2020, 3, 4, 5, tzinfo=ZoneInfo("Asia/Tokyo")),
    }
    rows = kind({name: [item] * 11 + [None] for name, item in items.items()})
    found = shortlaw.fill(rows, effort=0.001, workers=1)
    assert type(found) is kind
    assert {name: found[name][11] for name in items} == items


def test_an_array_is_filled_as_an_array():
    found = shortlaw.fill(np.array([[2.5, 7]] * 11 + [[np.nan, 7]]), effort=0.001, workers=1)
    assert found.tolist() == [[2.5, 7]] * 12


def test_filled_numbers_are_conditional_means(line):
    found = line.fill({"x": [None, 11.5, None], "y": [23.0, None, None]})
    assert found["x"] == pytest.approx([10 + 3 * 2 / 4.25, 11.5, 10], abs=0.12)
    assert found["y"] == pytest.approx([23, 23, 20], abs=0.25)


def test_a_row_with_a_gap_gets_the_marginal_law_of_its_other_cell(line):
    for name, other, law in (("x", "y", stats.norm(10, 1)), ("y", "x", stats.norm(20, 4.25**0.5))):
        values = law.ppf([0.5, 0.1, 0.95]).round(2)
        bits = line.predict({name: values, other: [None] * 3}).bits
        assert bits - bits[0] == pytest.approx(
            (law.logpdf(values[0]) - law.logpdf(values)) / math.log(2), abs=0.3
        )


def test_the_odd_cell_is_named(shops, line):
    rows = shop(5, 2).astype({"b": object})
    rows.loc[1, "a"], rows.loc[2, "city"], rows.loc[3, "b"] = 90, "Rome", "many"
    found = shops[0].predict(rows)
    assert found.odd == [None, "a", "city", "b", None]
    assert found.bits[[1, 2]].min() > found.bits[[0, 4]].max() + 3
    assert found.problems[3] == "'b' must be a finite number, but is 'many'."
    # Each of these cells is usual by itself.
    found = line.predict({"x": [11.0, 11.0], "y": [22.0, 18.0]})
    assert found.odd[0] is None
    assert found.odd_bits[1] > 7


def test_a_synthetic_table_keeps_the_relations(shops, line):
    drawn = pd.DataFrame(shops[0].sample(300, seed=0))
    assert (drawn.a + drawn.b == drawn.total).all()
    assert (drawn.code.map(CITIES) == drawn.city).all()
    assert stats.ks_2samp(drawn.b, shop(300, 3).b).pvalue > 0.01
    assert pd.DataFrame(line.sample(2000, seed=0)).corr().x.y == pytest.approx(2 / 4.25**0.5, abs=0.01)


def test_a_run_file_and_a_pickle_answer_as_the_result_does(shops):
    (result, path), rows = shops, shop(6, 4).assign(a=None)
    for other in (shortlaw.Run.read(path), pickle.loads(pickle.dumps(result))):
        assert (str(other.program), other.total_bits) == (str(result.program), result.total_bits)
        assert other.predict(rows).bits == pytest.approx(result.predict(rows).bits)
        assert other.sample(5, seed=1) == result.sample(5, seed=1)


def test_the_commands_on_a_run(run, shops, tmp_path):
    path, rows = str(shops[1]), "total,a,b,code,city,note\n320,20,300,A,Oslo,007\n3.2e2,,300,B,NA,x y\n"
    found = run("predict", path, "-", "--json", given=rows)["rows"]
    assert [row["odd"] for row in found][:1] == [None]
    assert found[0]["bits"] == pytest.approx(
        2 - stats.poisson.logpmf([20, 300], [20, 300]).sum() / math.log(2), abs=0.4
    )
    assert run("fill", "-", "--run", path, given=rows) == rows.replace(",,300,B,NA", ',20,300,B,"Lima, Peru"')
    header, *drawn = csv.reader(io.StringIO(run("sample", path, "-n", "40", "--seed", "1")))
    assert header == ["a", "b", "total", "code", "city [escaped]"]
    assert {row[4] for row in drawn} == {"Oslo", "Lima, Peru", "'=1+1", "Bern"}
    assert "follows exactly from" in run("inspect", path, "--report", str(page := tmp_path / "page.html"))
    assert "&#34;=1+1&#34;" in page.read_text()
    assert "lack 'b'" in run("predict", path, "-", given="a,total,code,city\n1,2,A,Oslo\n", code=2)


def test_fill_searches_for_its_own_law(run):
    rows = network(400, 0).assign(copy=lambda frame: frame.rain.map({"no": "dry", "yes": "damp"}))
    gapped = rows.assign(rain=rows.rain.mask(rows.index % 9 == 0))
    assert run("fill", "-", "--workers", "1", given=gapped.to_csv(index=False)) == rows.to_csv(index=False)


def test_which_cells_are_missing_is_explained(run):
    rows = network(500, 0)[["rain", "coin"]].assign(depth=np.random.default_rng(0).poisson(4, 500))
    text = rows.assign(depth=rows.depth.mask(rows.rain == "no")).to_csv(index=False)
    found = run("discover", "-", "--all", "--json", "--workers", "1", "--effort", "0.1", given=text)
    columns = {one["name"]: one for one in found["columns"]}
    assert columns["depth"]["missing"]["parents"] == ["rain"] or columns["rain"]["reads_gaps"] == ["depth"]
    depths = rows.depth[rows.rain == "yes"]
    expected = 500 * stats.entropy([len(depths), 500 - len(depths)], base=2) + 500
    expected -= stats.poisson.logpmf(depths, 4).sum() / math.log(2)
    assert found["data_bits"] == pytest.approx(expected, rel=0.01)


def test_hidden_classes_are_found_where_no_link_explains_enough():
    rng = np.random.default_rng(0)
    chances = np.array([0.1, 0.9])[rng.integers(0, 2, 1500)]
    table = {f"q{k}": (rng.random(1500) < chances).astype(int) for k in range(7)}
    result = shortlaw.discover(table, all_columns=True, workers=1)
    assert result.program.classes == 2
    assert all(one.reads_class and not one.parents for one in result.columns)
    all_yes = result.predict({name: [1] for name in table}).bits
    assert all_yes == pytest.approx([-math.log2(0.9**7 / 2)], abs=0.15)


def test_a_candidate_of_the_user_competes():
    x = np.arange(1, 61) * 7 % 61
    table = {"x": x, "y": (37 * x**3 + 11) % 1009}
    result = shortlaw.discover(
        table, all_columns=True, workers=1, effort=0.001, tries="y ~ exactly((37 * x ^ 3 + 11) % 1009)"
    )
    assert result.column_bits["y"] == 0


def test_workers_resuming_and_an_interruption_change_nothing(lawn, tmp_path):
    rows, path, rounds = network(3000, 0), tmp_path / "run.json", []

    def interrupt(progress):
        rounds.append(progress)
        if len(rounds) == 6:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as stop:
        shortlaw.discover(rows, all_columns=True, workers=1, out=path, progress=interrupt)
    assert stop.value.result.searched.stopped == "interrupted"
    assert stop.value.result.program == rounds[-1].leader.program == shortlaw.Run.read(path).program
    resumed = shortlaw.discover(rows, all_columns=True, workers=2, out=path, resume=True)
    assert resumed.to_json() == lawn.to_json() == json.loads(path.read_text())["result"]
    assert resumed.law == lawn.law
    with pytest.raises(shortlaw.StoreError, match="other data"):
        shortlaw.discover(network(3000, 1), all_columns=True, out=path, resume=True)


def test_free_text_is_named_and_a_lone_column_is_explained():
    notes = [f"the customer called about order {k}" for k in range(30)]
    result = shortlaw.discover(
        {"n": [3, 4] * 15, "note": notes, "void": [None] * 30}, all_columns=True, effort=0.01, workers=1
    )
    assert result.to_json()["left_out"] == [
        {"name": "note", "reason": "free text"},
        {"name": "void", "reason": "empty"},
    ]
    assert [one.name for one in result.columns] == ["n"]


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ({f"c{k}": [1, 2] for k in range(limits.MAX_TABLE_COLUMNS + 1)}, {}, "1,001 columns"),
        ({"x": [f"w{k}" for k in range(limits.MAX_LABELS + 1)] * 2}, {}, "10,000 different labels"),
        ({"x": [1, 2], "n": [10**7, 1]}, {"count": "n"}, "10,000,001 rows"),
        ({"id": list("abcdefg")}, {}, "No column is left to explain"),
        ({"x": [1, 2], "y": [1, 2]}, {"ordered": True}, "--ordered is for one column"),
        ({"x": [1, 2], "y": [1, 2]}, {"max_bits": 30}, "--max-bits is for one column"),
        ({"x": [1, 2], "y": [1, 2]}, {"columns": ["x"]}, "leave out --all"),
    ],
)
def test_what_a_joint_law_cannot_cover_is_refused(table, options, message):
    with pytest.raises(shortlaw.InputError, match=message):
        shortlaw.discover(table, all_columns=True, **options)


def test_the_estimator_gives_log_densities():
    from shortlaw.sklearn import LawDensity

    model, new = LawDensity(effort=0.03).fit(pair(600, 0).to_numpy()), pair(400, 1).to_numpy()
    truth = stats.multivariate_normal([10, 20], [[1, 2], [2, 4.25]]).logpdf(new)
    assert model.score(new) == pytest.approx(truth.mean(), abs=0.03)
    assert model.sample(500, random_state=0).mean(axis=0) == pytest.approx([10, 20], abs=0.3)


def test_what_follows_from_a_persons_number_is_looked_up():
    rng = np.random.default_rng(0)
    persons, heights = rng.permutation(np.arange(300) % 30), rng.normal(170, 9, 30).round(2)
    table = {"teacher": persons + 1, "height": heights[persons]}
    result = shortlaw.discover(table, all_columns=True, workers=1, effort=0.15)
    assert result.data_bits < 300 * (math.log2(30) + 0.5)
