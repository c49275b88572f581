"""Observations from a file: a table, a bare list of numbers, or a sequence of symbols."""

import os
from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from shortlaw.data.assembly import Timing, assemble
from shortlaw.data.calendars import by_name, with_calendar, with_order_checked
from shortlaw.data.coded import Coded, distinct
from shortlaw.data.columns import Chosen, Wanted, choose_columns, find_column, name_pieces, without_calendar
from shortlaw.data.decimals import Resolution, parse_resolution
from shortlaw.data.first_rows import check_repeated_header, doubts_on_name, doubts_on_values
from shortlaw.data.formulas import Cell
from shortlaw.data.headers import Hints
from shortlaw.data.layout import SAMPLE_ROWS, TextTable, find_table, split_list
from shortlaw.data.lines import allow_long_fields, plain_line_ends
from shortlaw.data.messages import quoted
from shortlaw.data.observations import Observations
from shortlaw.data.parquet import ROW_NUMBERS, Parquet
from shortlaw.data.relabelling import with_alphabet
from shortlaw.data.rows import Input
from shortlaw.data.scans import scan_text
from shortlaw.data.sequences import as_texts
from shortlaw.data.skipped import with_skipped
from shortlaw.data.sources import decoded, read_bytes
from shortlaw.data.spellings import Mark, is_missing, merged_codes, mostly_numbers, padded_codes, parse_mark
from shortlaw.data.symbols import check_no_options, observe_characters, observe_items
from shortlaw.data.timelines import placed
from shortlaw.data.totals import check_total, check_unmarked_total, marked_totals
from shortlaw.data.verbatim import is_escaped, read_verbatim, unescaped
from shortlaw.data.workbooks import check_calculated, is_workbook, read_sheet
from shortlaw.errors import DataError

_PARQUET = b"PAR1\x15"
_MOST_SUMS = 20
"""Of the columns that were not asked for, so many are read to confirm a total."""


def read_observations(
    source: str | os.PathLike[str] | bytes,
    *,
    column: str | None = None,
    count: str | None = None,
    censored: str | None = None,
    resolution: Resolution | None = None,
    ordered: bool = False,
    time: str | None = None,
    period: int | None = None,
    symbols: bool = False,
    alphabet: Iterable[Any] | None = None,
    given: str | Sequence[str] | None = None,
    all_columns: bool = False,
    header: bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    dates: str | None = None,
) -> Observations:
    """Read one column of a file, or of standard input if `source` is "-".

    `count` names a column that says how often each row occurred. Where the column `censored` is true or 1,
    the value means "this or more". `given` names the input columns, in a list or with commas between them.
    With `all_columns` every other column is one, but for those that only name the rows.
    `time` names the column of dates, times or numbers that orders the rows; `period` is a season's length.
    With `symbols` the file is one ordered sequence, a symbol a character. `alphabet` holds the possible
    symbols or labels. The last five options settle a file that can be read in two ways; the message that
    refuses such a file names the one to use.
    """
    if symbols:
        check_no_options(
            column=column,
            count=count,
            censored=censored,
            resolution=resolution,
            given=given or all_columns or None,
            time=time,
            period=period,
        )
    width = None if resolution is None else parse_resolution(resolution)
    column, count, censored, time = (
        None if one is None else str(one) for one in (column, count, censored, time)
    )
    wanted = Wanted(
        column,
        count,
        censored,
        [given] if isinstance(given, str) else list(map(str, given or ())),
        all_columns=all_columns,
        time=time,
    )
    timing = Timing.of(ordered, time, period, dates)
    found = _read(source, wanted, width, timing, symbols, header, decimal, encoding, sheet)
    return with_alphabet(found, alphabet)


def read_inputs(
    source: str | os.PathLike[str],
    names: Sequence[str],
    time: str | None = None,
    reads_dates: bool = True,
    dates: str | None = None,
    **how: Any,
) -> tuple[Input, ...]:
    """Input columns alone. `time`, `dates` and `how` are as for `read_observations`."""
    wanted = Wanted(given=names, is_inputs_only=True, time=time, reads_dates=reads_dates)
    return _read(source, wanted, timing=Timing.of(False, None, None, dates), **how).inputs


def read_levels(content: bytes, names: Sequence[str], count: str | None, **how: Any) -> Observations:
    """The variables of a contingency table: the first as the column, and the others as its inputs."""
    return _read(content, Wanted(names[0], count, given=names[1:], are_levels=True), **how)


def _read(
    source: str | os.PathLike[str] | bytes,
    wanted: Wanted,
    width: Fraction | None = None,
    timing: Timing = Timing(),  # noqa: B008
    symbols: bool = False,
    header: bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Observations:
    hints = Hints(without_calendar(wanted.names), header, parse_mark(decimal))

    data = read_bytes(source)
    allow_long_fields()
    if is_workbook(data) and not symbols:
        text, uncalculated = read_sheet(data, sheet, hints.names)
        return _observe_text(text, wanted, replace(hints, separator="\t"), width, timing, uncalculated)
    if sheet is not None:
        raise DataError("Only a workbook has sheets.")
    if data.startswith(_PARQUET) and not symbols:
        table = Parquet(data)
        chosen = choose_columns(table.names, wanted, table.is_numeric, "--column")
        found = _assemble({c: table.column(c) for c in chosen.all}, chosen, wanted, width, timing)
        others = (c for c in range(len(table.names)) if c != chosen.values and table.may_hold_times(c))
        return with_order_checked(found, map(table.column, others))

    text, code_page = decoded(data, encoding)
    del data
    if not symbols and is_escaped(text):
        text, hints = unescaped(text), replace(hints, header=True)
    if (
        not (symbols or wanted.is_inputs_only)
        and width is None
        and (verbatim := read_verbatim(text, timing.ordered))
    ):
        choose_columns([verbatim.name or ""], wanted, bool, "--column")
        labels = replace(verbatim, are_labels=True)
        found = (
            assemble(labels, None, timing=timing)
            if None in labels.items
            else observe_items(labels, timing.ordered)
        )
        return _in_code_page(found, code_page)
    text = plain_line_ends(text)
    found = observe_characters(text) if symbols else _observe_text(text, wanted, hints, width, timing, {})
    return _in_code_page(found, code_page)


def _in_code_page(data: Observations, guessed: str | None) -> Observations:
    """A guess at the encoding matters only if a label is not ASCII."""
    of_inputs = (label for column in data.inputs for label in column.labels or ())
    if guessed is None or all(map(str.isascii, [*(data.labels or ()), *of_inputs])):
        return data
    name = guessed.replace("cp", "Windows-")
    doubt = f"The file was read as {name}. If a label looks wrong, name its --encoding."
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
        return [name for name in Parquet(data).names if not name.startswith(ROW_NUMBERS)]
    table = _text_table(data, expected, header, decimal, encoding, sheet)[0]
    used = [c for c in range(table.width) if any(row[c] for row in table.sample)]
    if table.header is None:
        return [str(c + 1) for c in used]
    return [name or str(c + 1) for c, name in enumerate(table.header) if name or (c and c in used)]


def read_columns(
    source: str | os.PathLike[str],
    names: Sequence[str | None],
    *,
    header: bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> tuple[list[Coded | None], int]:
    """Each of these columns as it stands, or None if the file lacks it; and the number of rows."""
    data, expected = read_bytes(source), [name for name in names if name]
    allow_long_fields()
    if data.startswith(_PARQUET):
        stored = Parquet(data)
        places = _places(stored.names, names)
        columns = {c: stored.column(c) for c in {0, *places} if c is not None}
    else:
        table, uncalculated = _text_table(data, expected, header, decimal, encoding, sheet)
        places = _places(
            [name or str(c + 1) for c, name in enumerate(table.header or [""] * table.width)], names
        )
        first, *others = [c for c in places if c is not None] or [0]
        check_calculated(
            [
                name
                for (line, c), name in uncalculated.items()
                if c in places and table.first_line <= line <= table.last_line
            ]
        )
        columns = _columns(
            table, Chosen(first, None, None, others), parse_mark(decimal) or table.decimal, uncalculated
        )
    if not (size := len(next(iter(columns.values())).codes)):
        raise DataError("The table has no rows.")
    return [None if c is None else columns[c] for c in places], size


def _places(found: Sequence[str], wanted: Sequence[str | None]) -> list[int | None]:
    """A column that had no name goes by x and its number. A lone column needs no name."""

    def place(name: str | None) -> int | None:
        for spelling in filter(None, (name, name and name.removeprefix("x") * name[1:].isdigit())):
            if any(name_pieces([spelling]) == name_pieces([own]) for own in found):
                return find_column(found, spelling)
        return None

    places = list(map(place, wanted))
    is_lone = len(found) == 1 and places.count(None) == len(places) and (found == ["1"] or not any(wanted))
    return [0, *places[1:]] if is_lone else places


def _text_table(
    data: bytes,
    expected: Sequence[str],
    header: bool | None,
    decimal: str | None,
    encoding: str | None,
    sheet: str | None,
) -> tuple[TextTable, Mapping[Cell, str]]:
    """Also its formulas that were never calculated."""
    text, uncalculated = (
        read_sheet(data, sheet, expected)
        if is_workbook(data)
        else (unescaped(decoded(data, encoding)[0]), {})
    )
    hints = Hints(expected, header, parse_mark(decimal), "\t" if is_workbook(data) else None)
    return find_table(plain_line_ends(text), hints), uncalculated


def _observe_text(
    text: str,
    wanted: Wanted,
    hints: Hints,
    width: Fraction | None,
    timing: Timing,
    uncalculated: Mapping[Cell, str],
) -> Observations:
    if not text or text.isspace():
        raise DataError("The data has no observations: the input is empty.")
    if not wanted.names and (items := split_list(text)):
        check_calculated(list(uncalculated.values()))
        decimal = hints.decimal or Mark.UNKNOWN
        listed = Coded(None, *distinct(items), lambda index: f"Item {index + 1} of the list", decimal)
        return assemble(listed, width, timing=timing)

    table = find_table(text, hints)
    chosen = _choose(table, wanted)
    lines, used = range(table.first_line, table.last_line + 1), set(chosen.all)
    check_calculated([name for (line, c), name in uncalculated.items() if line in lines and c in used])
    doubts: list[str] = []
    if table.header is None and hints.header is None and table.sample:
        doubts += doubts_on_values(table.first_line, table.sample, chosen.all)
    columns = _columns(table, chosen, hints.decimal or table.decimal, uncalculated)
    if not hints.decimal:
        is_measured = width is not None or chosen.flags is not None
        for c in chosen.inputs if is_measured else (chosen.values, *chosen.inputs):
            columns[c] = _with_codes_apart(columns[c])
    observations = _assemble(columns, chosen, wanted, width, timing)
    others = (_first_rows(table, c) for c in range(table.width) if c != chosen.values)
    observations = with_order_checked(observations, others)
    doubts += observations.assumed
    if chosen.counts is None and not wanted.is_inputs_only:
        check_unmarked_total(columns[chosen.values], observations)
    has_name = table.header and any(table.header[c] in columns[c].items for c in chosen.all)
    if has_name and (table.width > 1 or not (hints.header or wanted.names)):
        check_repeated_header(table.header or [], table.rows(), bool(hints.header))
    if observations.column and observations.labels and hints.header is None and not wanted.names:
        labels = Counter(row[chosen.values] for row in table.sample)
        doubts += doubts_on_name(observations.column, labels)
    return with_skipped(replace(observations, assumed=tuple(doubts)), table, chosen)


def _first_rows(table: TextTable, c: int) -> Coded:
    name = (table.header and table.header[c]) or str(c + 1)
    return Coded(name, *distinct([row[c] for row in table.sample]), partial(_where, table, c))


def _with_codes_apart(column: Coded) -> Coded:
    """As numbers, 007 and 7 would merge."""
    if not (pair := merged_codes(padded_codes(column.items))):
        return column
    first, second = map(quoted, pair)
    doubt = f"{first} and {second} were read as labels. If they are one number, say --decimal point."
    labels = [None if is_missing(text) else text for text in column.items]
    return replace(column, items=labels, are_labels=True, assumed=(doubt,))


def _columns(
    table: TextTable, chosen: Chosen, decimal: Mark, uncalculated: Container[Cell]
) -> dict[int, Coded]:
    """The chosen columns, once each total below them is seen to be one."""
    totals = [
        (
            line,
            word,
            {c: text for c, text in numbers.items() if c < table.width and (line, c) not in uncalculated},
        )
        for line, word, numbers in marked_totals(table.below)
    ]
    summed = sorted({c for _, _, numbers in totals for c in numbers})
    needed, names = (
        list(dict.fromkeys([*chosen.all, *summed[:_MOST_SUMS]])),
        table.header or [""] * table.width,
    )
    columns = {
        c: Coded(names[c] or None, texts, codes, partial(_where, table, c), decimal)
        for c, (texts, codes) in zip(needed, scan_text(table, needed), strict=True)
    }
    for line, word, numbers in totals:
        check_total(line, word, {c: text for c, text in numbers.items() if c in columns}, columns)
    return {c: columns[c] for c in chosen.all}


def _assemble(
    columns: Mapping[int, Coded], chosen: Chosen, wanted: Wanted, width: Fraction | None, timing: Timing
) -> Observations:
    columns = {c: replace(column, are_levels=wanted.are_levels) for c, column in columns.items()}
    counts, flags = (None if c is None else as_texts(columns[c]) for c in (chosen.counts, chosen.flags))
    is_first_unnamed = (
        wanted.all_columns and columns[chosen.values].name
    )  # As pandas and R write row numbers.
    inputs = [
        replace(columns[c], name=columns[c].name or ("index" if is_first_unnamed and not c else f"x{c + 1}"))
        for c in chosen.inputs
    ]
    values, time = columns[chosen.values], None if chosen.time is None else columns[chosen.time]
    if wanted.is_inputs_only:  # Every row counts, whatever it lacks.
        if wanted.reads_dates:
            inputs = [
                by_name(one, name, timing.dates) for one, name in zip(inputs, wanted.given, strict=True)
            ]
        rows = placed(time, timing.dates).rows if time else np.arange(len(values.codes))
        values = Coded(None, [(0, 0)], np.zeros(len(rows), np.int64), values.where)
        inputs, time = [one.in_rows(rows) for one in inputs], None
    elif not wanted.are_levels:
        inputs = with_calendar(inputs, timing.dates)
    if time and not time.name:
        time = replace(time, name=wanted.time)
    return assemble(
        values,
        width,
        counts=counts,
        flags=flags,
        inputs=inputs,
        time=time,
        timing=timing,
        drops_identifiers=wanted.all_columns,
    )


def _choose(table: TextTable, wanted: Wanted) -> Chosen:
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
    counts, flags, time = (None if i is None else used[i] for i in (chosen.counts, chosen.flags, chosen.time))
    return Chosen(used[chosen.values], counts, flags, [used[i] for i in chosen.inputs], time)


def _where(table: TextTable, c: int, index: int) -> str:
    return f"Row {table.line(index)}" + (f" of column {quoted(table.header[c])}" if table.header else "")
