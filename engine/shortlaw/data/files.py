"""Observations from a file: a table, or a bare list of numbers."""

import os
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from pathlib import Path

import numpy as np

from shortlaw.data.assembly import assemble
from shortlaw.data.coded import Coded, Codes, distinct
from shortlaw.data.columns import Chosen, Wanted, choose_columns
from shortlaw.data.decimals import Resolution, parse_resolution
from shortlaw.data.layout import SAMPLE_ROWS, Table, find_table, split_list
from shortlaw.data.messages import quoted
from shortlaw.data.observations import Observations
from shortlaw.data.spellings import is_missing, mostly_numbers
from shortlaw.data.symbols import check_no_options, observe_characters
from shortlaw.errors import DataError

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_END = "\x1e"
"""Written as the last row. duckdb drops the rows after an unclosed quote in silence, and this one too."""


def read_observations(
    source: str | os.PathLike[str],
    *,
    column: str | None = None,
    count: str | None = None,
    censored: str | None = None,
    resolution: Resolution | None = None,
    ordered: bool = False,
    symbols: bool = False,
    given: str | Sequence[str] | None = None,
) -> Observations:
    """Read one column of a file, or of standard input if `source` is "-".

    `count` names a column that says how often each row occurred. Where the column `censored` is true or 1,
    the value means "this or more". `given` names the input columns, in a list or with commas between them.
    With `symbols` the file is one ordered sequence, a symbol a character.
    """
    if symbols:
        check_no_options(
            column=column, count=count, censored=censored, resolution=resolution, given=given or None
        )
        return observe_characters(_read_text(source))
    width = None if resolution is None else parse_resolution(resolution)
    text = _read_text(source)
    if not text.strip():
        raise DataError("The data has no observations: the input is empty.")
    wanted = Wanted(column, count, censored, [given] if isinstance(given, str) else list(given or ()))
    if not wanted.names and (items := split_list(text)):
        listed = Coded(None, *distinct(items), lambda index: f"Item {index + 1} of the list")
        return assemble(listed, width, ordered=ordered)
    return _observe_table(find_table(text, wanted.names), wanted, width, ordered)


def _read_text(source: str | os.PathLike[str]) -> str:
    import chardet

    name = "standard input" if source == "-" else quoted(os.fspath(source), 200)
    try:
        data = sys.stdin.buffer.read() if source == "-" else Path(source).read_bytes()
    except OSError as error:
        raise DataError(f"Cannot read {name}: {(error.strerror or 'it did not open').lower()}.") from None
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"]
    try:
        text = data.decode(found or "")
    except (LookupError, UnicodeError):
        raise DataError(f"Cannot read {name} as text. Save it as a CSV file in UTF-8.") from None
    # Python's csv module on Windows ends its rows with two returns.
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def _observe_table(table: Table, wanted: Wanted, width: Fraction | None, ordered: bool) -> Observations:
    chosen = _choose(table, wanted)
    needed = [c for c in (chosen.values, chosen.counts, chosen.flags, *chosen.inputs) if c is not None]
    names, decimal_comma = table.header or [""] * table.width, table.has_decimal_commas
    columns: dict[int | None, Coded] = {
        c: Coded(names[c] or None, texts, codes, partial(_where, table, c), decimal_comma)
        for c, (texts, codes) in zip(needed, _scan(table, needed), strict=True)
    }
    observations = assemble(
        columns[chosen.values],
        width,
        counts=columns.get(chosen.counts),
        flags=columns.get(chosen.flags),
        inputs=[replace(columns[c], name=names[c] or f"x{c + 1}") for c in chosen.inputs],
        ordered=ordered,
    )
    if chosen.counts is None:
        _check_last_row(columns[chosen.values], observations)
    return observations


def _choose(table: Table, wanted: Wanted) -> Chosen:
    header = table.header or [""] * table.width
    used = [c for c in range(table.width) if header[c] or any(row[c] for row in table.sample)] or [0]
    if table.header is None and len(used) > 1 and not wanted.names:
        raise DataError(
            f"The file has {len(used)} columns and no header. Choose one by its number, as in --column 1."
            + (
                " If the commas mark decimals, put a name on the first line."
                if table.separator == ","
                else ""
            )
        )

    def is_numeric(i: int) -> bool:
        fields = [row[used[i]] for row in table.sample]
        if table.header and not header[used[i]]:
            return False  # the row numbers that pandas and R write
        unseen = table.last[0] > SAMPLE_ROWS and all(map(is_missing, fields))
        return unseen or mostly_numbers(fields)

    names = [header[c] or str(c + 1) for c in used]
    chosen = choose_columns(names, wanted, is_numeric, "--column")
    counts, flags = (None if i is None else used[i] for i in (chosen.counts, chosen.flags))
    return Chosen(used[chosen.values], counts, flags, [used[i] for i in chosen.inputs])


def _scan(table: Table, columns: Sequence[int]) -> list[tuple[list[str], Codes]]:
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
    # A copy under a plain name, since duckdb reads only UTF-8 and takes a path for a pattern or an address.
    with (
        tempfile.TemporaryDirectory() as folder,
        duckdb.connect(config={"temp_directory": folder}) as database,
    ):
        path = Path(folder, "table.csv")
        path.write_bytes(f"{table.body}\n{_END}\n".encode())
        parameters = {
            "path": str(path),
            "columns": {f"c{c}": "VARCHAR" for c in range(table.width)},
            "separator": table.separator,
            "null": "" if table.width == 1 else _END * 2,
            "end": _END,
        }
        try:
            database.execute("SET enable_progress_bar = false")
            database.execute(query, parameters)
        except duckdb.InvalidInputException:
            raise _malformed(table) from None
        if not database.execute("DELETE FROM fields WHERE is_end").fetchall()[0][0]:
            raise _malformed(table)
        scanned = []
        for c in columns:
            database.execute(f"CREATE TYPE texts{c} AS ENUM (SELECT DISTINCT c{c} FROM fields ORDER BY 1)")
            texts = database.execute(f"SELECT enum_range(NULL::texts{c})").fetchall()[0][0]
            codes = database.execute(f"SELECT enum_code(c{c}::texts{c}) AS code FROM fields").fetchnumpy()
            scanned.append(([text.strip() for text in texts], np.asarray(codes["code"])))
    return scanned


def _malformed(table: Table) -> DataError:
    for line, fields in table.rows():
        if any(fields[table.width :]):
            return DataError(
                f"Row {line} has {len(fields)} fields, but the table has {table.width}. "
                "Name every column, and quote a field that holds the separator or a decimal comma."
            )
    lines = enumerate(table.body.split("\n"), table.first_line)
    row = next((f"Row {line}" for line, text in lines if text.count('"') % 2), "A row")
    return DataError(
        f"{row} has a quote that is not closed or stands inside a field. Double it, or remove it."
    )


def _check_last_row(column: Coded, observations: Observations) -> None:
    """Refuse a last row that is the exact sum of the others, where chance could hardly have made it so."""
    cells, counts, rows = observations.cells, observations.counts, observations.rows
    if observations.labels or observations.moved or len(cells) < 5 or cells[0] < 0 or cells[-1] < 100:
        return
    text = column.items[column.codes[-1]]
    if rows is None or rows.places[-1] != len(cells) - 1 or is_missing(text):
        return
    if 2 * cells[-1] == sum(cell * n for cell, n in zip(cells, counts, strict=True)):
        raise DataError(
            f"{column.where(len(column.codes) - 1)} holds {quoted(text)}, the total of the rows above it. "
            "Remove it, or move it up if it is data."
        )


def _where(table: Table, c: int, index: int) -> str:
    return f"Row {table.line(index)}" + (f" of column {quoted(table.header[c])}" if table.header else "")
