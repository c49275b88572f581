from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from shortlaw.data.files import read_observations
from shortlaw.data.values import observe
from shortlaw.errors import DataError

TABLE = {
    "Größe, cm": [1.25, 0.5, None, 1.25, 3e-7],
    "site": ["b", "a", "a", "B2", "a"],
    "wet": [True, False, True, True, False],
    "y": [30, 10, 20, 30, 20],
    "n": [1, 2, 4, 0, 8],
    "alive": [1, 0, 0, 0, 1],
}


@pytest.fixture(params=["file", "dict", "frame"])
def read(request, tmp_path):
    def read(table, **options):
        if request.param == "file":
            pd.DataFrame(table).to_csv(tmp_path / "table.csv", index=False)
            return read_observations(tmp_path / "table.csv", **options)
        return observe(table if request.param == "dict" else pd.DataFrame(table), **options)

    return read


def column_of(given):
    return [given.value(row) for row in range(len(given.places))]


def test_independent_rows_keep_their_order(read):
    data = read(TABLE, column="y")
    assert (data.cells, data.rows.places.tolist()) == ((10, 20, 30), [2, 0, 1, 2, 1])
    assert (data.rows.repeats, data.rows.censored, data.has_context) == (None, None, False)


@pytest.mark.parametrize("given", ["WET,größe, cm, site", ["wet", "Größe, cm", "site"]])
def test_inputs(read, given):
    data = read(TABLE, column="y", given=given)
    wet, size, site = data.inputs
    assert (data.n, data.dropped, data.rows.places.tolist()) == (5, 0, [2, 0, 1, 2, 1])
    assert (wet.name, column_of(wet), wet.labels) == ("wet", [1, 0, 1, 1, 0], None)
    assert (size.name, size.places.tolist()) == ("Größe, cm", [2, 1, 3, 2, 0])
    assert size.values == (Fraction(3, 10**7), Fraction(1, 2), Fraction(5, 4))
    assert (site.labels, column_of(site)) == (("B2", "a", "b"), [2, 1, 1, 0, 1])


def test_counts_and_censoring_with_inputs(read):
    data = read(TABLE, count="n", censored="alive", given="Größe, cm,site")
    assert (data.column, data.counts, data.censored, data.dropped) == ("y", (2, 12, 1), (0, 8, 1), 0)
    assert (data.rows.repeats.tolist(), data.rows.censored.tolist()) == (
        [1, 2, 4, 8],
        [True, False, False, True],
    )
    assert data.inputs[1].labels == ("a", "b")


def test_all_other_columns_are_inputs_but_for_those_that_name_the_rows(read):
    named = {"PatientID": [7, 3, 9, 4, 1], "who": ["Al", "Bo", "Cy", "al", "Di"], "day": [1, 2, 3, 4, 5]}
    data = read(TABLE | named, column="y", count="n", all_columns=True)
    assert {one.name for one in data.inputs} == {"wet", "Größe, cm", "site", "alive", "day"}
    assert "'PatientID', 'who'" in data.assumed[0].replace(" and", ",")


def test_row_numbers_without_a_name_are_no_input(tmp_path):
    pd.DataFrame({"y": [5, 6, 8], "x": [1, 2, 3]}).to_csv(tmp_path / "table.csv")
    data = read_observations(tmp_path / "table.csv", column="y", all_columns=True)
    assert [one.name for one in data.inputs] == ["x"]


def test_rounding_errors_are_no_values_of_an_input(read):
    (dose,) = read({"y": [1, 2, 3], "dose": [0.1 + 0.2, 0.3, 1.1 * 3]}, given="dose").inputs
    assert (dose.values, dose.places.tolist()) == ((Fraction(3, 10), Fraction(33, 10)), [0, 0, 1])


def test_a_fraction_whose_digits_never_end_may_stand_in():
    (given,) = observe(range(4), given=[Fraction(1, 7), Fraction(1, 3), None, Fraction(2, 3)]).inputs
    assert given.stand_in == Fraction(1, 3)


def test_an_input_that_is_always_true_is_1(read):
    assert read({"y": [1, 2], "ok": [True, True]}, given="ok").inputs[0].values == (1,)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"column": "y", "given": " Y"}, "'y' is the column to explain"),
        ({"column": "y", "given": "site,SITE"}, "twice"),
        ({"column": "y", "count": "n", "given": "n"}, "holds the counts"),
        ({"column": "y", "censored": "alive", "given": "alive"}, "holds the flags"),
        ({"column": "y", "given": "depth"}, "no column 'depth'"),
        ({"column": "y", "count": "n", "ordered": True}, "no counts"),
        ({"all_columns": True}, "name one with"),
        ({"given": "site"}, "Choose the column"),
        ({"symbols": True, "given": "site"}, "no given"),
    ],
)
def test_refusals(read, options, message):
    with pytest.raises(DataError, match=message):
        read(TABLE, **options)


def test_a_typo_in_an_input(read):
    with pytest.raises(DataError, match=r"Row [23] of .*'x' holds '2O'"):
        read({"x": ["1", "2O", "3"], "y": [1, 2, 3]}, given="x")


def test_blank_lines_end_an_ordered_file_and_are_gaps_within_it(tmp_path):
    path = tmp_path / "series.csv"
    path.write_text("x\n3\n1\n2\n\n\n")
    assert read_observations(path, ordered=True).rows.places.tolist() == [2, 0, 1]
    path.write_text("x\n3\n\n2\n")
    assert read_observations(path, ordered=True).times.tolist() == [0, 2]


@pytest.mark.parametrize(
    ("given", "names"),
    [
        ([0.1, 0.2], ["x"]),
        (np.array([[0.1], [0.2]], np.float32), ["x"]),
        (np.array([[0.1, 5], [0.2, 6]]), ["x1", "x2"]),
        ([[0.1, "a"], [0.2, "b"]], ["x1", "x2"]),
        (pd.Series([0.1, 0.2], name="dose"), ["dose"]),
        ({"b": [0.1, 0.2], "a": [1, 2]}, ["b", "a"]),
    ],
)
def test_inputs_of_their_own(given, names):
    inputs = observe([7, 8], given=given).inputs
    assert [each.name for each in inputs] == names
    assert column_of(inputs[0]) == [Fraction(1, 10), Fraction(1, 5)]


def test_a_series_is_no_input_to_itself():
    frame = pd.DataFrame({"x": [1, 2], "y": [3, 4]})
    with pytest.raises(DataError, match="column to explain"):
        observe(frame["y"], given=frame)


@pytest.mark.parametrize("text", ["GA TT\nACA\n", ">one; two\n; a remark\nGATt\r\naca\n", ">\nGATTACA"])
def test_characters(text, tmp_path):
    (tmp_path / "bases").write_text(text)
    for data in observe(text, symbols=True), read_observations(tmp_path / "bases", symbols=True):
        assert (data.labels, data.counts, data.ordered) == (tuple("ACGT"), (3, 1, 1, 2), True)
        assert (data.rows.places.tolist(), data.resolution_text) == ([2, 0, 3, 3, 0, 1, 0], None)


@pytest.mark.parametrize(
    ("values", "labels", "places"),
    [
        ("><\n<>", ("<", ">"), [1, 0, 0, 1]),
        ("aA", ("A", "a"), [1, 0]),
        ([10, 9, -1, 9], ("-1", "9", "10"), [2, 1, 0, 1]),
        (np.array([2.0, 0.0]), ("0", "2"), [1, 0]),
        (["NA", " a", "007"], (" a", "007", "NA"), [2, 0, 1]),
    ],
)
def test_items_as_symbols(values, labels, places):
    data = observe(values, symbols=True)
    assert (data.labels, data.rows.places.tolist()) == (labels, places)


@pytest.mark.parametrize(
    ("values", "message"),
    [(">a\nAC\n>b\nGT", "2 records"), (" \n", "no observations"), ([1, None], "Row 2 is missing")],
)
def test_sequences_that_are_refused(values, message):
    with pytest.raises(DataError, match=message):
        observe(values, symbols=True)
