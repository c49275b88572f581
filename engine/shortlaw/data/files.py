"""Observations from a file: a table, or a bare list of numbers."""

import os
import sys
import tempfile
from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache, partial
from pathlib import Path

from shortlaw.data.censoring import parse_flag, with_censoring
from shortlaw.data.columns import choose_columns
from shortlaw.data.decimals import Resolution, parse_resolution
from shortlaw.data.layout import SAMPLE_ROWS, Table, find_table, split_list
from shortlaw.data.messages import quoted
from shortlaw.data.observations import Observations
from shortlaw.data.spellings import is_missing, is_number, mostly_numbers
from shortlaw.data.texts import observe_texts, parse_count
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
) -> Observations:
    """Read one column of a file, or of standard input if `source` is "-".

    `count` names a column that says how often each row occurred. Where the column `censored` is true or 1,
    the value means "this or more".
    """
    width = None if resolution is None else parse_resolution(resolution)
    text = _read_text(source)
    if not text.strip():
        raise DataError("The data has no observations: the input is empty.")
    wanted = [name for name in (column, count, censored) if name is not None]
    if not wanted and (items := split_list(text)):
        return observe_texts(Counter(items), width, partial(_locate_item, items))
    return _observe_table(find_table(text, wanted), column, count, censored, width)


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


def _observe_table(
    table: Table, column: str | None, count: str | None, censored: str | None, width: Fraction | None
) -> Observations:
    chosen, counted, flagged = _choose(table, column, count, censored)
    locate = partial(_locate, table, chosen)
    frequency = cache(partial(parse_count, locate=partial(_locate, table, counted or 0)))
    groups = _group(table, (chosen, counted, flagged))

    def observe(censored_weight: int) -> Observations:
        tally: Counter[str] = Counter()
        for (value, times, flag), rows in groups:
            if (
                flagged is not None
                and not is_missing(value)
                and parse_flag(flag, partial(_locate, table, flagged))
            ):
                rows *= censored_weight
            if counted is None:
                tally[value] += rows
            elif not (is_missing(value) and is_missing(times)):
                tally[value] += rows * frequency(times)
        return observe_texts(tally, width, locate, table.has_decimal_commas)

    observations = observe(1) if flagged is None else with_censoring(observe)
    if counted is None:
        _check_last_row(table, chosen, observations)
    return replace(observations, column=(table.header[chosen] or None) if table.header else None)


def _choose(
    table: Table, column: str | None, count: str | None, censored: str | None
) -> tuple[int, int | None, int | None]:
    header = table.header or [""] * table.width
    used = [c for c in range(table.width) if header[c] or any(row[c] for row in table.sample)] or [0]
    if table.header is None and len(used) > 1 and column is None and count is None and censored is None:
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
    chosen, counted, flagged = choose_columns(names, column, count, censored, is_numeric, "--column")
    return (
        used[chosen],
        None if counted is None else used[counted],
        None if flagged is None else used[flagged],
    )


def _group(table: Table, columns: Sequence[int | None]) -> list[tuple[list[str], int]]:
    """Each distinct row of these columns, and how often it occurs. None stands for an empty column."""
    import duckdb

    # An empty line is a missing value in a table of one column, and no row at all in a wider one.
    # There NULL is kept for the fields that a row lacks, to tell a line of spaces from one of separators.
    blank = "false" if table.width == 1 else "c1 IS NULL AND trim(c0) = ''"
    query = f"""
        SELECT c0 = $end, {", ".join("''" if c is None else f"c{c}" for c in columns)}, count(*)
        FROM read_csv($path, columns = $columns, delim = $separator, quote = '"', escape = '"',
                      header = false, auto_detect = false, nullstr = $null, null_padding = true,
                      parallel = false)
        WHERE NOT ({blank}) GROUP BY ALL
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
            groups = database.execute(query, parameters).fetchall()
        except duckdb.InvalidInputException:
            raise _malformed(table) from None
    if not any(group[0] for group in groups):
        raise _malformed(table)
    return [([(field or "").strip() for field in fields], rows) for end, *fields, rows in groups if not end]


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


def _check_last_row(table: Table, chosen: int, observations: Observations) -> None:
    """Refuse a last row that is the exact sum of the others, where chance could hardly have made it so."""
    line, fields = table.last
    cells, counts = observations.cells, observations.counts
    if observations.labels or observations.moved or len(cells) < 5 or cells[0] < 0 or cells[-1] < 100:
        return
    if 2 * cells[-1] != sum(cell * n for cell, n in zip(cells, counts, strict=True)):
        return
    if chosen < len(fields) and is_number(text := fields[chosen]):
        locate = partial(_locate, table, chosen)
        last = observe_texts({text: 1}, observations.resolution, locate, table.has_decimal_commas)
        if last.cells[0] == cells[-1]:
            raise DataError(
                f"Row {line} holds {quoted(text)}, the total of the rows above it. "
                "Remove it, or move it up if it is data."
            )


def _locate(table: Table, c: int, wanted: Container[str]) -> str:
    name = f" of column {quoted(table.header[c])}" if table.header else ""
    for line, fields in table.rows():
        if any(fields) and (text := fields[c] if c < len(fields) else "") in wanted:
            return f"Row {line}{name} holds {quoted(text)}"
    return f"A row{name} holds text with a stray quote"


def _locate_item(items: Sequence[str], wanted: Container[str]) -> str:
    position, text = next((i, text) for i, text in enumerate(items, 1) if text in wanted)
    return f"Item {position} of the list is {quoted(text)}"
