import gzip
import io
from fractions import Fraction

import openpyxl
import polars as pl
import pytest

from shortlaw.data.files import read_observations
from shortlaw.data.observations import Observations
from shortlaw.data.values import observe
from shortlaw.errors import DataError

COLUMNS = {
    "site": ["Zürich", "Bern", "Bern", None],
    "height": [1.125, 0.1 + 0.2, 400.0, None],
    "wet": [True, False, True, True],
    "id": [2**53 + 1, 2**53, None, 2**53],
}
ROWS = [list(COLUMNS), *map(list, zip(*COLUMNS.values(), strict=True))]
HEIGHTS = Observations((300, 1125, 400_000), (1, 1, 1), Fraction(1, 1000), column="height", dropped=1)


def workbook(**sheets):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(data)
    return data.getvalue()


def parquet(frame):
    data = io.BytesIO()
    frame.write_parquet(data)
    return data.getvalue()


FRAME = pl.DataFrame(COLUMNS)
FILES = {
    "gzip": gzip.compress(FRAME.write_csv().encode()),
    "xlsx": workbook(Data=ROWS),
    "xlsx with a title and notes": workbook(
        Notes=[["Measured in May"]], Data=[[None, "Survey"], [], *([None, *row] for row in ROWS)]
    ),
    "parquet": parquet(FRAME),
}


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "data").write_bytes(content)
        return read_observations(tmp_path / "data", **options)

    return read


@pytest.mark.parametrize("kind", FILES)
def test_formats(read, kind):
    data = read(FILES[kind], column="Height", given="site,wet")
    site, wet = data.inputs
    assert (data, data.rows.places.tolist()) == (HEIGHTS, [1, 0, 2])
    assert (site.labels, site.places.tolist()) == (("Bern", "Zürich"), [1, 0, 0])
    assert (wet.values, wet.places.tolist()) == ((0, 1), [1, 0, 1])


@pytest.mark.parametrize("kind", FILES)
def test_a_file_that_is_cut_short(read, kind):
    with pytest.raises(DataError, match=r"cut short|no sound xlsx"):
        read(FILES[kind][:-30])


def test_parquet_keeps_its_types(read):
    assert read(FILES["parquet"], column="id").cells == (2**53, 2**53 + 1)
    single = parquet(pl.DataFrame({"x": pl.Series([0.1, 2.5], dtype=pl.Float32), "day": ["a", "b"]}))
    assert read(single) == Observations((1, 25), (1, 1), Fraction(1, 10), column="x")


def test_polars():
    assert observe(FRAME, column="height") == observe(FRAME["height"]) == HEIGHTS
    assert observe(FRAME["id"]).cells == (2**53, 2**53 + 1)
    assert observe(FRAME["site"].cast(pl.Categorical)).counts == (2, 1)
    assert observe(pl.Series([0.1, 2.5], dtype=pl.Float32)).cells == (1, 25)
    assert observe(FRAME["height"], given=FRAME.select("wet")).inputs[0].places.tolist() == [1, 0, 1]


def test_two_sheets_of_data(read):
    book = workbook(May=[["x"], [1], [2]], June=[["x"], [3], [4]])
    with pytest.raises(DataError, match=r"--sheet.*'May', 'June'"):
        read(book)
    assert read(book, sheet="june").cells == (3, 4)


def test_a_typo_in_a_sheet_is_named_by_its_row(read):
    with pytest.raises(DataError, match="Row 5 of column 'x' holds '3O'"):
        read(workbook(Data=[["Survey"], [], ["x"], [1], ["3O"], [2]]))


def test_limits_on_size(read, monkeypatch):
    monkeypatch.setattr("shortlaw.data.limits.MAX_BYTES", 1000)
    with pytest.raises(DataError, match="limit"):
        read(gzip.compress(b"1\n" * 501))
    monkeypatch.setattr("shortlaw.data.limits.MAX_ROWS", 3)
    with pytest.raises(DataError, match="over 3 rows"):
        observe(range(4))
