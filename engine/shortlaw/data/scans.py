"""The columns of a CSV or Parquet table, parsed by duckdb."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from shortlaw.data.cells import check_rows
from shortlaw.data.coded import Coded, Codes
from shortlaw.data.layout import Table
from shortlaw.data.messages import quoted
from shortlaw.data.sequences import coded
from shortlaw.errors import DataError

_END = "\x1e"
"""Written as the last row. duckdb drops the rows after an unclosed quote in silence, and this one too."""
_BLOCK = 1 << 22
_MACHINE_NUMBERS = ("double", "float", "bigint", "integer", "smallint", "tinyint")


@contextmanager
def _database() -> Iterator[tuple[Any, Path]]:
    """A connection, and a plain path for a copy. duckdb could take a name for a pattern or an address."""
    import duckdb

    try:
        with tempfile.TemporaryDirectory() as folder:
            config: Any = {"temp_directory": folder, "autoinstall_known_extensions": False}
            with duckdb.connect(config=config) as database:
                database.execute("SET enable_progress_bar = false")
                yield database, Path(folder, "table")
    except duckdb.OutOfMemoryException:
        raise MemoryError from None
    except OSError as error:
        raise DataError(
            f"Cannot write a temporary copy of the data: {error.strerror}. Set TMPDIR to a folder with room."
        ) from None


def _texts(database: Any, column: str) -> tuple[list[str], Codes]:
    """The distinct texts in a column of the table `fields`, and the code of each row."""
    database.execute(f"CREATE OR REPLACE TABLE texts AS SELECT DISTINCT {column} FROM fields ORDER BY 1")
    texts = database.execute("FROM texts").fetchnumpy()[column].tolist()
    pairs = database.execute(
        f"SELECT fields.rowid::INT AS row, texts.rowid::INT AS code FROM fields JOIN texts USING ({column})"
    ).fetchnumpy()
    # duckdb promises that CSV, Parquet and plain SELECT keep the order of rows, and that `rowid` follows it.
    # A join returns its rows in any order.
    codes = np.empty_like(pairs["code"])
    codes[pairs["row"]] = pairs["code"]
    return texts, codes


def scan_text(table: Table, columns: Sequence[int]) -> list[tuple[list[str], Codes]]:
    """The distinct texts of each of these columns, and the code of each row."""
    import duckdb

    # An empty line is a missing value in a table of one column, and no row at all in a wider one.
    # There NULL is kept for the fields that a row lacks, to tell a line of spaces from one of separators.
    blank = "false" if table.width == 1 else "c1 IS NULL AND trim(c0) = ''"
    query = f"""
        CREATE TABLE fields AS
        SELECT c0 = $end AS is_end, {", ".join(f"coalesce(c{c}, '') AS c{c}" for c in columns)}
        FROM read_csv($path, columns = $columns, delim = $separator, quote = '"', escape = '"',
                      header = false, auto_detect = false, nullstr = $null, null_padding = true,
                      parallel = false)
        WHERE NOT ({blank})
    """
    with _database() as (database, path):
        with path.open("wb") as file:
            for start in range(table.start, table.end, _BLOCK):
                file.write(table.text[start : min(start + _BLOCK, table.end)].encode(errors="replace"))
            file.write(f"\n{_END}\n".encode())
        parameters = {
            "path": str(path),
            "columns": {f"c{c}": "VARCHAR" for c in range(table.width)},
            "separator": table.separator,
            "null": "" if table.width == 1 else _END * 2,
            "end": _END,
        }
        try:
            database.execute(query, parameters)
        except (duckdb.InvalidInputException, duckdb.NotImplementedException):
            raise _malformed(table) from None
        # The rows are numbered from 0 without a gap only if the one that goes is the last.
        ends = database.execute("SELECT rowid + 1 = (SELECT count(*) FROM fields) FROM fields WHERE is_end")
        if ends.fetchall() != [(True,)]:
            raise _malformed(table)
        database.execute("DELETE FROM fields WHERE is_end")
        found = [_texts(database, f"c{c}") for c in columns]
    return [(list(map(_unpadded, texts)), codes) for texts, codes in found]


def _unpadded(field: str) -> str:
    """duckdb sees a quote after one space, but not after several. Its manual promises neither."""
    text = field.strip()
    if field[:2] == "  " and len(text) > 1 and text[0] == text[-1] == '"':
        return text[1:-1].replace('""', '"').strip()
    return text


def _malformed(table: Table) -> DataError:
    for line, fields in table.rows():
        # duckdb lets one empty field pass at the end of a row.
        if any(fields[table.width :]) or len(fields) > table.width + 1:
            return DataError(
                f"Row {line} has {len(fields)} fields, but the table has {table.width}. "
                "Name every column, and quote a field that holds the separator or a decimal comma."
            )
    lines = enumerate(table.text[table.start : table.end].split("\n"), table.first_line)
    row = next((f"Row {line}" for line, text in lines if text.count('"') % 2), "A row")
    return DataError(
        f"{row} has a quote that is not closed or stands inside a field. Double it, or remove it."
    )


class Parquet:
    """A Parquet table, whose columns are read when they are asked for."""

    def __init__(self, database: Any, path: Path) -> None:
        self._database = database
        self._table = database.read_parquet(str(path))
        self.names: list[str] = self._table.columns
        check_rows(self._table.count("*").fetchall()[0][0])

    def is_numeric(self, c: int) -> bool:
        kind = self._table.types[c].id.removeprefix("u")
        # pandas keeps its row numbers under such a name.
        return kind in (*_MACHINE_NUMBERS, "decimal") and not self.names[c].startswith("__index_level_")

    def column(self, c: int) -> Coded:
        name, of = self.names[c], f" of column {quoted(self.names[c])}"
        if self._table.types[c].id.removeprefix("u") in _MACHINE_NUMBERS:
            return coded(self._table.project(f"#{c + 1} AS value").fetchnumpy()["value"], name, of)
        self._database.execute("DROP TABLE IF EXISTS fields")
        self._table.project(f"coalesce(#{c + 1}::VARCHAR, '') AS c{c}").create("fields")
        texts, codes = _texts(self._database, f"c{c}")
        return Coded(name, list(map(str.strip, texts)), codes, lambda index: f"Row {index + 1}{of}")


@contextmanager
def open_parquet(data: bytes) -> Iterator[Parquet]:
    import duckdb

    try:
        with _database() as (database, path):
            path.write_bytes(data)
            yield Parquet(database, path)
    except (duckdb.Error, UnicodeError):
        raise DataError("Cannot read the Parquet data: it is damaged, cut short or encrypted.") from None
