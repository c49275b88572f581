"""A text as a source: a table, a bare list of numbers, or labels exactly as they were written."""

import csv
import io
import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from shortlaw.data.columns import Column, RawColumn, distinct
from shortlaw.data.limits import SAMPLE_ROWS
from shortlaw.data.messages import joined, quoted
from shortlaw.data.names import Chosen, Wanted
from shortlaw.data.sources import Hints, Remarks, Source
from shortlaw.data.sources.delimited import Row, plain_line_ends
from shortlaw.data.sources.headers import (
    check_first_row,
    check_repeated_header,
    doubts_on_name,
    doubts_on_values,
    is_unit_or_rule,
)
from shortlaw.data.sources.layout import TextTable, find_table, split_list
from shortlaw.data.sources.totals import check_total, marked_totals
from shortlaw.data.sources.workbooks import Cell, check_calculated
from shortlaw.data.spellings import is_missing, is_number, merged_codes, mostly_numbers, padded_codes
from shortlaw.errors import DataError

MARK = " [labels]"
"""Each row is a label exactly as it stands, such as NA, 007 or " a"."""
ESCAPED = " [escaped]"
"""An apostrophe that starts a row is no part of it. It keeps a spreadsheet from running =1+1."""
_ESCAPABLE = re.compile(r"""(?<![^\r\n])(?:'([^\r\n]*)|"'?((?:[^"]|"")*+)")""")
_MOST_SUMS = 20
"""Of the columns that were not asked for, so many are read to confirm a total."""
_MOST_NAMED = 5
"""Of the rows that were skipped, in a message."""


def _header_with(mark: str) -> re.Pattern[str]:
    ending = f"(?<={re.escape(mark)})"
    return re.compile(rf'(?:[^",;\t\r\n]*+{ending}|"(?:[^"]|"")*+{ending}")(?=[\r\n])')


_HEADER, _ESCAPED_HEADER = _header_with(MARK), _header_with(ESCAPED)


def text_source(
    text: str, hints: Hints, uncalculated: Mapping[Cell, str], code_page: str | None = None
) -> Source:
    """`uncalculated` names a sheet's formulas that lack a result. `code_page` is one that was guessed."""
    if header := _ESCAPED_HEADER.match(text):
        name, _, quote = header[0].rpartition(ESCAPED)
        text = _ESCAPABLE.sub(r'"\1\2"', name + quote + text[header.end() :])
        hints = hints._replace(header=True)
    if _HEADER.match(text):
        return _OneColumn(_verbatim_labels(text), hints, code_page)
    if not (text := plain_line_ends(text)) or text.isspace():
        raise DataError("The data has no observations: the input is empty.")
    if not hints.names and (items := split_list(text)):
        check_calculated(list(uncalculated.values()))
        return _OneColumn(
            RawColumn(None, *distinct(items), lambda k: f"Item {k + 1} of the list"), hints, None
        )
    return _Table(find_table(text, hints), hints, uncalculated, code_page)


def doubts_on_code_page(guessed: str | None, labels: Iterable[str]) -> tuple[str, ...]:
    """A guess at the encoding matters only if a label is not ASCII."""
    if guessed is None or all(map(str.isascii, labels)):
        return ()
    name = guessed.replace("cp", "Windows-")
    return (f"The file was read as {name}. If a label looks wrong, name its --encoding.",)


def _verbatim_labels(text: str) -> RawColumn:
    """A blank line is a missing label, except at the end."""
    reader = csv.reader(io.StringIO(text.rstrip("\r\n"), newline=""), strict=True)
    try:
        rows: list[list[Any]] = list(reader)
        name, *labels = (label for (label,) in (row or [None] for row in rows))
    except (csv.Error, ValueError):
        raise DataError(
            f"Row {reader.line_num} is not one label. Put it in quotes, and double any inside."
        ) from None
    return RawColumn(name.removesuffix(MARK), *distinct(labels), lambda k: f"Label {k + 1}", are_labels=True)


class _OneColumn(Source):
    def __init__(self, column: RawColumn, hints: Hints, code_page: str | None) -> None:
        super().__init__([column.name or "1"], hints)
        self._column, self._code_page = column, code_page

    def is_numeric(self, place: int) -> bool:
        return not self._column.are_labels

    def _columns(self, places: Sequence[int]) -> list[RawColumn]:
        return [self._column]

    def remarks(self, places: Sequence[int], columns: Sequence[Column]) -> Remarks:
        return Remarks(doubts_on_code_page(self._code_page, columns[0].labels or ()))


class _Table(Source):
    """Its places leave out the fields that are blank throughout, as the first of a Markdown table is."""

    may_hold_totals = True

    def __init__(
        self, table: TextTable, hints: Hints, uncalculated: Mapping[Cell, str], code_page: str | None
    ) -> None:
        self._table, self._uncalculated, self._code_page = table, uncalculated, code_page
        titles = table.header or [""] * table.width
        self._escaped = {c for c, title in enumerate(titles) if title.endswith(ESCAPED)}
        self._header = header = [
            _unescaped(x.removesuffix(ESCAPED)) if x.endswith(ESCAPED) else x for x in titles
        ]
        filled = [c for c in range(table.width) if header[c] or any(row[c] for row in table.sample)]
        self._fields = filled or [0]
        # A column without a name goes by its number, unless that is another's name.
        names = [header[c] or ("" if str(c + 1) in header else str(c + 1)) for c in self._fields]
        has_row_numbers = table.header and not header[0] and self._fields[0] == 0
        super().__init__(names, hints, [0] if has_row_numbers else [])

    def is_numeric(self, place: int) -> bool:
        table, c = self._table, self._fields[place]
        if table.header and not table.header[c]:
            return False
        fields = [row[c] for row in table.sample]
        return mostly_numbers(fields) or (table.last_line > SAMPLE_ROWS and all(map(is_missing, fields)))

    def input_name(self, place: int) -> str:
        return self._header[c := self._fields[place]] or f"x{c + 1}"

    def choose(self, wanted: Wanted) -> Chosen:
        if self._table.header is None and len(self.names) > 1 and not wanted.names:
            hint = (
                " If the commas mark decimals, say --decimal comma." if self._table.separator == "," else ""
            )
            raise DataError(
                f"The file has {len(self.names)} columns and no header. Choose one by its number, as in "
                f"--column 1. If its first row holds names, say --header.{hint}"
            )
        return super().choose(wanted)

    def read(self, places: Sequence[int], numbers: Container[int] = ()) -> dict[int, RawColumn]:
        if self._may_lack_header:
            check_first_row(self._table.first_line, self._table.sample, [self._fields[k] for k in places])
        return {
            place: raw if self.hints.decimal or place in numbers else _with_codes_apart(raw)
            for place, raw in self.columns(places).items()
        }

    def _columns(self, places: Sequence[int]) -> list[RawColumn]:
        """Once each total below them is seen to be one."""
        table, fields, lacking = self._table, [self._fields[place] for place in places], self._uncalculated
        lines, used = range(table.first_line, table.last_line + 1), set(fields)
        check_calculated([name for (line, c), name in lacking.items() if line in lines and c in used])
        sums = []
        for line, word, numbers in marked_totals(table.below):
            known = {c: text for c, text in numbers.items() if c < table.width and (line, c) not in lacking}
            sums.append((line, word, known))
        summed = sorted({c for _, _, numbers in sums for c in numbers})
        needed, decimal = list(dict.fromkeys([*fields, *summed[:_MOST_SUMS]])), table.decimal
        columns = {
            c: RawColumn(
                self._header[c] or None,
                list(map(_unescaped, texts)) if c in self._escaped else texts,
                codes,
                partial(self._where, c),
                decimal,
            )
            for c, (texts, codes) in zip(needed, table.scan(needed), strict=True)
        }
        for line, word, numbers in sums:
            check_total(line, word, {c: text for c, text in numbers.items() if c in columns}, columns)
        return [columns[c] for c in fields]

    def previews(self, but: int) -> Iterator[RawColumn]:
        for place, c in enumerate(self._fields):
            if place != but:
                texts = [row[c] for row in self._table.sample]
                yield RawColumn(self.names[place], *distinct(texts), partial(self._where, c))

    def remarks(self, places: Sequence[int], columns: Sequence[Column]) -> Remarks:
        table, hints, fields = self._table, self.hints, [self._fields[place] for place in places]
        name, labels = self._header[fields[0]], columns[0].labels or ()
        has_name = table.header and any(one.raw.name in one.raw.items for one in columns if one.raw.name)
        if has_name and (table.width > 1 or not (hints.header or hints.names)):
            check_repeated_header(self._header, table.rows(), bool(hints.header))
        doubts: list[str] = []
        if self._may_lack_header:
            doubts += doubts_on_values(table.first_line, table.sample[0], fields)
        if name and labels and hints.header is None and not hints.names and len(places) == 1:
            doubts += doubts_on_name(name, Counter(row[fields[0]] for row in table.sample))
        skipped = _skipped(table, fields, labels)
        doubts += [f"{_named(rows)} skipped {why}." for why, rows in skipped.items() if rows]
        doubts += doubts_on_code_page(
            self._code_page, (label for one in columns for label in one.labels or ())
        )
        return Remarks(tuple(doubts), sum(map(len, skipped.values())))

    @property
    def _may_lack_header(self) -> bool:
        """Whether it was only guessed that the first row is data."""
        return self._table.header is None and self.hints.header is None and bool(self._table.sample)

    def _where(self, c: int, index: int) -> str:
        row = f"Row {self._table.line(index)}"
        return f"{row} of column {quoted(self._header[c])}" if self._table.header else row


def _unescaped(text: str) -> str:
    return text.removeprefix("'")


def _with_codes_apart(column: RawColumn) -> RawColumn:
    """As numbers, 007 and 7 would merge."""
    if not (pair := merged_codes(padded_codes(column.items))):
        return column
    first, second = map(quoted, pair)
    doubt = f"{first} and {second} were read as labels. If they are one number, say --decimal point."
    labels = [None if is_missing(text) else text for text in column.items]
    return replace(column, items=labels, are_labels=True, assumed=(doubt,))


def _skipped(table: TextTable, fields: Sequence[int], labels: Sequence[str]) -> dict[str, list[Row]]:
    """By the reason, the rows around a table that hold a value. A title is no label."""

    def field(row: Row, c: int = fields[0]) -> str:
        return "".join(row[1][c : c + 1])

    def has_number(row: Row) -> bool:
        return any(is_number(field(row, c)) for c in fields)

    return {
        "as standing above the table": [
            row for row in table.above if has_number(row) or field(row) in labels
        ],
        "as units": [
            row for row in table.units if not (is_missing(field(row)) or any(map(is_unit_or_rule, row[1])))
        ],
        "as a total or a note": [
            row for row in table.below if has_number(row) or (labels and not is_missing(field(row)))
        ],
    }


def _named(rows: Sequence[Row]) -> str:
    names = [f"{line} ({quoted(next(filter(None, fields)))})" for line, fields in rows[:_MOST_NAMED]]
    if len(rows) > _MOST_NAMED:
        names.append(f"{len(rows) - _MOST_NAMED} more")
    return f"Row {names[0]} was" if len(rows) == 1 else f"Rows {joined(names)} were"
