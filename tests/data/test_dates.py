"""Columns of times: how they are written, their step, their gaps, and what is refused."""

import datetime
import io

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

import shortlaw
from shortlaw import DataError
from shortlaw.data.writing import csv_lines

DAYS = [datetime.date(2024, 2, 26) + datetime.timedelta(days) for days in (0, 1, 2, 4, 5, 20)]
VALUES = [5, 3, 8, 1, 9, 4]


def table(times, **options):
    rows = "".join(f'"{time}",{VALUES[row % 6]}\n' for row, time in enumerate(times))
    return shortlaw.read(f"when,y\n{rows}".encode(), column="y", **{"time": "when"} | options)


def seen(data):
    positions = range(data.n) if data.times is None else data.times.tolist()
    return [
        (position, data.cells[place]) for position, place in zip(positions, data.rows.places, strict=True)
    ]


def following(data):
    return [data.timeline.label(data.rows.span + step) for step in (0, 1)]


EXPECTED = list(zip([0, 1, 2, 4, 5, 20], VALUES, strict=True))


@pytest.mark.parametrize(
    "form",
    [
        *(
            "%Y-%m-%d",
            "%Y/%m/%d",
            "%d.%m.%Y",
            "%m/%d/%Y",
            "%d/%m/%Y",
            "%m/%d/%y",
            "%Y%m%d",
            "%d-%b-%y",
            "%d %B %Y",
        ),
        *(
            "%A, %b %d, %Y",
            "%Y-%m-%d 00:00:00",
            "%m/%d/%Y 12:00 AM",
            "%Y-%m-%dT00:00:00+09:00",
            "%Y年%m月%d日",
        ),
    ],
)
def test_dates_as_people_write_them(form):
    data = table([day.strftime(form) for day in DAYS])
    assert (seen(data), following(data), data.periods) == (EXPECTED, ["2024-03-18", "2024-03-19"], (7, 365))


def test_typed_dates_in_any_order(tmp_path):
    frame = pd.DataFrame({"when": pd.to_datetime(DAYS), "y": VALUES}).iloc[[5, 2, 0, 1, 4, 3]]
    frame.to_parquet(tmp_path / "table.parquet")
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in [("when", "y"), *zip(DAYS[::-1], VALUES[::-1], strict=True)]:
        book.active.append(row)
    book.save(content)
    for data in (
        shortlaw.observe(frame, time="when"),
        shortlaw.observe(frame.set_index("when").y, time="index"),
        shortlaw.observe(frame.y.to_numpy(), time=frame.when.to_numpy()),
        shortlaw.observe(pl.DataFrame({"when": DAYS, "y": VALUES}).reverse(), time="when"),
        shortlaw.read(tmp_path / "table.parquet", time="when"),
        shortlaw.read(content.getvalue(), time="when"),
    ):
        assert (seen(data), following(data)) == (EXPECTED, ["2024-03-18", "2024-03-19"])


@pytest.mark.parametrize(
    ("times", "gaps", "later", "periods"),
    [
        (["2023-11", "2023-12", "2024-02"], 1, ["2024-03", "2024-04"], (12,)),
        (["Nov-68", "Dec-68", "Jan-69"], 0, ["1969-02", "1969-03"], (12,)),
        (["2023-11-30", "2023-12-31", "2024-01-31"], 0, ["2024-02-29", "2024-03-31"], (12,)),
        (["2023-07-15", "2023-10-15", "2024-04-15"], 1, ["2024-07-15", "2024-10-15"], (4,)),
        (["Q2 2023", "Q3 2023", "Q4 2023"], 0, ["2024Q1", "2024Q2"], (4,)),
        (["2020-01-01", "2021-01-01", "2022-01-01"], 0, ["2023-01-01", "2024-01-01"], ()),
        (["2024-W01", "2024-W02", "2024-W04"], 1, ["2024-01-29", "2024-02-05"], (52,)),
        (pd.bdate_range("2024-01-01", "2024-01-18").date, 0, ["2024-01-19", "2024-01-22"], (5,)),
        (
            ["1/13/2024 10 PM", "1/13/2024 11 PM"],
            0,
            ["2024-01-14 00:00:00", "2024-01-14 01:00:00"],
            (24, 168),
        ),
        (
            ["2024-03-31T01:00+01:00", "2024-03-31T03:00+02:00"],
            0,
            ["2024-03-31 02:00:00+00", "2024-03-31 03:00:00+00"],
            (24, 168),
        ),
        (
            ["2024-03-30T00:00+01:00", "2024-03-31T00:00+01:00", "2024-04-01T00:00+02:00"],
            0,
            ["2024-04-02", "2024-04-03"],
            (7, 365),
        ),
        ([1990, 1995, 2005], 1, [2010, 2015], ()),
        ([1949.0, 1949.083, 1949.167, 1949.25], 0, [1949.333, 1949.417], ()),
    ],
)
def test_the_step_and_the_coming_times(times, gaps, later, periods):
    data = table(times)
    assert (data.gaps, following(data), data.periods) == (gaps, later, periods)


def test_day_and_month_that_could_be_swapped():
    times = ["01/02/2024", "01/03/2024", "01/04/2024"]
    with pytest.raises(DataError, match=r"Row 2 .*'01/02/2024'.* could be swapped.*--dates dmy"):
        table(times)
    assert following(table(times, dates="dmy"))[0] == "2024-05-01"
    assert following(table(times, dates="mdy"))[0] == "2024-01-05"
    monthly = table([f"{month}/1/{year}" for year in (2022, 2023) for month in range(1, 13)])
    assert following(monthly)[0] == "2024-01-01"
    assert "month first" in monthly.assumed[0]


@pytest.mark.parametrize(
    ("times", "message"),
    [
        (["2024-01-01", "2024-01-02", "2024-01-01"], "Row 4 .* repeats the time '2024-01-01' of row 2"),
        (["2024-01-01", "2024-02-30", "2024-03-01"], "Row 3 .*'2024-02-30', which is no date"),
        (["2024-01-01", "", "2024-01-03"], "Row 3 .* has no time"),
        (["13/01/2024", "01/14/2024", "15/01/2024"], "which is no date"),
        (["2024-01-01", "2024-01-02", "2042-01-03"], "not evenly spaced"),
    ],
)
def test_times_that_are_refused(times, message):
    with pytest.raises(DataError, match=message):
        table(times)


def test_rows_whose_dates_run_backwards_are_never_taken_as_they_stand(tmp_path):
    frame = pd.DataFrame({"when": pd.to_datetime(DAYS[::-1]), "y": VALUES})
    frame.to_parquet(tmp_path / "table.parquet")
    for read in (
        lambda: table([day.strftime("%d.%m.%Y") for day in DAYS[::-1]], time=None, ordered=True),
        lambda: shortlaw.read(b"year,y\n2003,5\n2002,7\n2001,4\n", column="y", ordered=True),
        lambda: shortlaw.read(tmp_path / "table.parquet", ordered=True),
        lambda: shortlaw.observe(frame, ordered=True),
        lambda: shortlaw.observe(frame.set_index("when").y, ordered=True),
    ):
        with pytest.raises(DataError, match=r"run backwards.*--time"):
            read()
    assert "uneven" in table(DAYS, time=None, ordered=True).assumed[0]
    assert "were not used. With --time" in table(DAYS[:3], time=None, ordered=True).assumed[0]


def test_dates_as_inputs_are_days_with_a_weekday_and_a_month():
    days = pd.date_range("1970-01-11", periods=500)
    data = shortlaw.observe({"date": days, "y": np.arange(500) % 3}, column="y", all_columns=True)
    assert [one.name for one in data.inputs] == ["date", "date_weekday", "date_month"]
    number, weekday, month = data.inputs
    assert (number.value(0), weekday.labels[weekday.places[0]], month.labels[month.places[21]]) == (
        10,
        "7 Sun",
        "02 Feb",
    )


@pytest.mark.parametrize("labels", [["a", "b"], ["NA", " x"], [1.5, 2.5]])
def test_gaps_are_written_so_that_they_are_read_again(labels):
    values = pd.Series([labels[0], None, None, labels[1], labels[0]], dtype=object)
    data = shortlaw.observe(values.astype("category") if "NA" in labels else values, ordered=True)
    again = shortlaw.read("\n".join(csv_lines(data)).encode(), ordered=True)
    assert (seen(again), again.labels) == (seen(data), data.labels)
    assert data.times.tolist() == [0, 3, 4]


def test_a_file_that_was_sorted_by_its_dates_is_decoded_beside_the_same_file(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text(
        "when,x,y\n" + "".join(f"{DAYS[k]},{k},{VALUES[k] if k != 2 else ''}\n" for k in (3, 0, 5, 2, 1, 4))
    )
    data = shortlaw.read(path, column="y", time="when", given="x,when")
    content = shortlaw.encode(data, "normal(x + when / 1e4 + when_weekday, 9)")
    assert seen(shortlaw.decode(content, path).data) == EXPECTED[:2] + EXPECTED[3:]
