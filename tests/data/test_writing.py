import csv
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shortlaw.data.files import read_observations
from shortlaw.data.observations import Observations
from shortlaw.data.values import observe
from shortlaw.data.writing import csv_lines

ODD = ["NA", "007", "=1+1", " a", "a,b", 'say "so"', "two\nlines", "cr\r", "# x", "Total", "TRUE", "a;1", "é"]
ODD += ["-", "+x", "@x", "'=1", "'", "\t=1", "a\n'b", "a\n\"'b"]


def round_trip(data, path, **how):
    path.write_bytes("".join(line + "\n" for line in csv_lines(data, **how)).encode())
    return read_observations(path)


def column(data):
    if data.labels is None:
        return [data.cells[place] * data.resolution for place in data.rows.places]
    return [data.labels[place] for place in data.rows.places]


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(
    st.lists(st.sampled_from([*ODD, "a", "b", "1", "x"]) | st.text(min_size=1, max_size=3), min_size=1),
    st.sampled_from(["x", "a", "2020", "Größe, cm", "# n", "=A1", "'q", "x [escaped]"]),
)
def test_labels_come_back_equal(tmp_path_factory, labels, name):
    path = tmp_path_factory.getbasetemp() / "labels.csv"
    again = round_trip(observe({name: labels}, symbols=True), path)
    assert (column(again), again.column) == (labels, name)
    with path.open(newline="", encoding="utf-8-sig") as file:
        assert not any(text.lstrip().startswith(tuple("=+-@")) for (text,) in csv.reader(file))
    again = round_trip(observe({name: labels}, symbols=True), path, verbatim=True)
    assert (column(again), again.column) == (labels, name)
    with path.open(newline="", encoding="utf-8") as file:
        assert list(csv.reader(file))[1:] == [[label] for label in labels]


def test_zero_bytes_are_not_taken_for_utf16(tmp_path):
    data = observe({"x": ["s\0C", "\0a\0b"]})
    assert round_trip(data, tmp_path / "labels.csv") == data


def test_the_header_is_marked_only_where_it_must_be():
    plain = observe({"site": ["=1+1", "007", "Bern", "a,b"]})
    assert list(csv_lines(plain, verbatim=True)) == ["site", '"=1+1"', "007", "Bern", '"a,b"']
    assert list(csv_lines(observe("10", symbols=True))) == ['"label [labels]"', "1", "0"]


@pytest.mark.parametrize(
    "name", ["x", "2020", "0", "100m", "NA", "height (cm)", "a;b", "a, b", "=1+1", "-log p"]
)
def test_numbers_keep_their_name_order_and_resolution(name, tmp_path):
    data = observe({name: ["2.50", "-1.00", "2.50", "1234.10"]})
    again = round_trip(data, tmp_path / "numbers.csv")
    assert again == data
    assert column(again) == [Fraction(5, 2), -1, Fraction(5, 2), Fraction(12341, 10)]


def test_counts_are_written_out():
    assert list(csv_lines(observe([5, 3], counts=[2, 1]))) == ["value", "5", "5", "3"]
    assert list(csv_lines(Observations((3, 5), (1, 2)))) == ["value", "3", "5", "5"]


def test_a_terminal_gets_no_control_characters():
    lines = csv_lines(observe({"\x07": ["a\x1b[2J", "b\x9b"]}), terminal=True)
    assert list(lines) == ['"\\x07"', '"a\\x1b[2J"', '"b\\x9b"']
