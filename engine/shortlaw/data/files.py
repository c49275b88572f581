"""Observations from a file: a table, a bare list of numbers, or a sequence of symbols."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

from shortlaw.data.assembly import assemble
from shortlaw.data.coded import Coded, distinct
from shortlaw.data.columns import Chosen, Wanted, choose_columns
from shortlaw.data.decimals import Resolution, parse_resolution
from shortlaw.data.first_rows import doubts_on_name, doubts_on_values
from shortlaw.data.headers import Hints
from shortlaw.data.layout import SAMPLE_ROWS, Table, find_table, split_list
from shortlaw.data.lines import plain_line_ends
from shortlaw.data.messages import quoted
from shortlaw.data.observations import Observations
from shortlaw.data.rows import Input
from shortlaw.data.scans import open_parquet, scan_text
from shortlaw.data.sequences import as_texts
from shortlaw.data.sources import check_western, decoded, read_bytes
from shortlaw.data.spellings import Mark, is_missing, mostly_numbers, parse_mark
from shortlaw.data.symbols import check_no_options, observe_characters, observe_items
from shortlaw.data.totals import check_unmarked_total
from shortlaw.data.verbatim import read_verbatim, unescaped
from shortlaw.data.workbooks import sheet_text
from shortlaw.errors import DataError

_ZIP, _PARQUET = b"PK\x03\x04", b"PAR1\x15"


def read_observations(
    source: str | os.PathLike[str] | bytes,
    *,
    column: str | None = None,
    count: str | None = None,
    censored: str | None = None,
    resolution: Resolution | None = None,
    ordered: bool = False,
    symbols: bool = False,
    given: str | Sequence[str] | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Observations:
    """Read one column of a file, or of standard input if `source` is "-".

    `count` names a column that says how often each row occurred. Where the column `censored` is true or 1,
    the value means "this or more". `given` names the input columns, in a list or with commas between them.
    With `symbols` the file is one ordered sequence, a symbol a character. The last four options settle a
    file that can be read in two ways; the message that refuses such a file names the one to use.
    """
    if symbols:
        check_no_options(
            column=column, count=count, censored=censored, resolution=resolution, given=given or None
        )
    width = None if resolution is None else parse_resolution(resolution)
    column, count, censored = (None if name is None else str(name) for name in (column, count, censored))
    wanted = Wanted(
        column, count, censored, [given] if isinstance(given, str) else list(map(str, given or ()))
    )
    return _read(source, wanted, width, ordered, symbols, header, decimal, encoding, sheet)


def read_inputs(source: str | os.PathLike[str], names: Sequence[str], **how: Any) -> tuple[Input, ...]:
    """Input columns alone, in the rows that have them all. `how` is as for `read_observations`."""
    return _read(source, Wanted(given=names, is_inputs_only=True), **how).inputs


def read_levels(content: bytes, names: Sequence[str], count: str | None, **how: Any) -> Observations:
    """The variables of a contingency table: the first as the column, and the others as its inputs."""
    return _read(content, Wanted(names[0], count, given=names[1:], are_levels=True), **how)


def _read(
    source: str | os.PathLike[str] | bytes,
    wanted: Wanted,
    width: Fraction | None = None,
    ordered: bool = False,
    symbols: bool = False,
    header: bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Observations:
    hints = Hints(wanted.names, header, parse_mark(decimal))

    data = read_bytes(source)
    if data.startswith(_ZIP) and not symbols:
        hints = replace(hints, separator="\t")
        text = plain_line_ends(sheet_text(data, sheet, wanted.names))
        return _observe_text(text, wanted, hints, width, ordered)
    if sheet is not None:
        raise DataError("Only an xlsx workbook has sheets.")
    if data.startswith(_PARQUET) and not symbols:
        with open_parquet(data) as table:
            chosen = choose_columns(table.names, wanted, table.is_numeric, "--column")
            return _assemble({c: table.column(c) for c in chosen.all}, chosen, wanted, width, ordered)

    text, is_guess = decoded(data, encoding)
    del data
    text = text if symbols else unescaped(text)
    if not (symbols or wanted.is_inputs_only) and width is None and (verbatim := read_verbatim(text)):
        choose_columns([verbatim.name or ""], wanted, bool, "--column")
        return observe_items(verbatim, ordered)
    text = plain_line_ends(text)
    observations = observe_characters(text) if symbols else _observe_text(text, wanted, hints, width, ordered)
    return _in_western_page(observations, text.split() if symbols else []) if is_guess else observations


def _in_western_page(data: Observations, words: Sequence[str]) -> Observations:
    """For a file whose encoding was a guess. That matters only if a label is not ASCII."""
    of_inputs = (label for column in data.inputs for label in column.labels or ())
    labels = words or [*(data.labels or ()), *of_inputs]
    if all(map(str.isascii, labels)):
        return data
    check_western(labels)
    doubt = "The file was read as Windows-1252. If a label looks wrong, name its --encoding."
    return replace(data, assumed=(*data.assumed, doubt))


def column_names(
    data: bytes,
    expected: Sequence[str] = (),
    *,
    header: bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> list[str]:
    """The names by which `read_observations` knows the columns. Row numbers have none, and are left out."""
    if data.startswith(_PARQUET):
        with open_parquet(data) as parquet:
            return [name for name in parquet.names if not name.startswith("__index_level_")]
    is_workbook = data.startswith(_ZIP)
    text = sheet_text(data, sheet, expected) if is_workbook else unescaped(decoded(data, encoding)[0])
    hints = Hints(expected, header, parse_mark(decimal), "\t" if is_workbook else None)
    table = find_table(plain_line_ends(text), hints)
    used = [c for c in range(table.width) if any(row[c] for row in table.sample)]
    if table.header is None:
        return [str(c + 1) for c in used]
    return [name or str(c + 1) for c, name in enumerate(table.header) if name or (c and c in used)]


def _observe_text(
    text: str, wanted: Wanted, hints: Hints, width: Fraction | None, ordered: bool
) -> Observations:
    if not text or text.isspace():
        raise DataError("The data has no observations: the input is empty.")
    if not wanted.names and (items := split_list(text)):
        decimal = hints.decimal or Mark.UNKNOWN
        listed = Coded(None, *distinct(items), lambda index: f"Item {index + 1} of the list", decimal)
        return assemble(listed, width, ordered=ordered)

    table = find_table(text, hints)
    chosen = _choose(table, wanted)
    doubts: list[str] = []
    if table.header is None and hints.header is None and table.sample:
        doubts += doubts_on_values(table.first_line, table.sample, chosen.all)
    names, decimal = table.header or [""] * table.width, hints.decimal or table.decimal
    columns = {
        c: Coded(names[c] or None, texts, codes, partial(_where, table, c), decimal)
        for c, (texts, codes) in zip(chosen.all, scan_text(table, chosen.all), strict=True)
    }
    observations = _assemble(columns, chosen, wanted, width, ordered)
    if chosen.counts is None and not wanted.is_inputs_only:
        check_unmarked_total(columns[chosen.values], observations)
    if observations.column and observations.labels and hints.header is None and not wanted.names:
        labels = Counter(row[chosen.values] for row in table.sample)
        doubts += doubts_on_name(observations.column, labels)
    return replace(observations, assumed=tuple(doubts))


def _assemble(
    columns: Mapping[int, Coded], chosen: Chosen, wanted: Wanted, width: Fraction | None, ordered: bool
) -> Observations:
    columns = {c: replace(column, are_levels=wanted.are_levels) for c, column in columns.items()}
    counts, flags = (None if c is None else as_texts(columns[c]) for c in (chosen.counts, chosen.flags))
    inputs = [replace(columns[c], name=columns[c].name or f"x{c + 1}") for c in chosen.inputs]
    return assemble(columns[chosen.values], width, counts=counts, flags=flags, inputs=inputs, ordered=ordered)


def _choose(table: Table, wanted: Wanted) -> Chosen:
    header = table.header or [""] * table.width
    used = [c for c in range(table.width) if header[c] or any(row[c] for row in table.sample)] or [0]
    if table.header is None and len(used) > 1 and not wanted.names:
        raise DataError(
            f"The file has {len(used)} columns and no header. Choose one by its number, as in --column 1. "
            "If its first row holds names, say --header."
            + (" If the commas mark decimals, say --decimal comma." if table.separator == "," else "")
        )

    def is_numeric(i: int) -> bool:
        fields = [row[used[i]] for row in table.sample]
        if table.header and not header[used[i]]:
            return False  # the row numbers that pandas and R write
        unseen = table.last_line > SAMPLE_ROWS and all(map(is_missing, fields))
        return unseen or mostly_numbers(fields)

    # A column without a name goes by its number, unless that is another's name.
    names = [header[c] or ("" if str(c + 1) in header else str(c + 1)) for c in used]
    chosen = choose_columns(names, wanted, is_numeric, "--column")
    counts, flags = (None if i is None else used[i] for i in (chosen.counts, chosen.flags))
    return Chosen(used[chosen.values], counts, flags, [used[i] for i in chosen.inputs])


def _where(table: Table, c: int, index: int) -> str:
    return f"Row {table.line(index)}" + (f" of column {quoted(table.header[c])}" if table.header else "")
