"""Where the data stands in a text: the separator, and the rows that are not data."""

import csv
import io
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count, islice
from operator import itemgetter

import numpy as np

from shortlaw.data.columns import Codes
from shortlaw.data.limits import MAX_COLUMNS, SAMPLE_ROWS, check_rows
from shortlaw.data.messages import quoted
from shortlaw.data.sources import Hints
from shortlaw.data.sources.delimited import (
    COMMENT,
    LINE,
    ParsedRow,
    Row,
    allow_long_fields,
    check_joined_rows,
    filled_lines,
    parsed_rows,
    rows_of,
    split_lines,
)
from shortlaw.data.sources.headers import find_header, lacks_row_names
from shortlaw.data.sources.totals import end_of_data
from shortlaw.data.spellings import Mark, is_missing, is_number, mostly_numbers, spelling
from shortlaw.errors import DataError

Split = Callable[[str], list[str]]
_NO_SEPARATOR = "\x1f"
_QUOTED = re.compile(r'(?<![^\s,;|])"(?:[^"]++|"")*+"|(?<=[\t,;|])"(?:[^"]++|"")*+\Z')
"""Not from an inch mark on. A field of many lines may reach past the lines that are looked at."""
_BLOCK = 1 << 20
"""About so many characters are copied at a time, to be split into lines."""
_ROWS_FOR_KINDS = 50
"""So many rows show which columns hold numbers, for the check on stray quotes."""
_MOST_TITLE_LINES = 9
"""Above a table that is aligned by spaces."""
_FIELDS_AT_ONCE = 1500
"""So few that a batch is gone before the garbage collector looks at it twice."""


@dataclass(frozen=True)
class TextTable:
    text: str
    start: int
    end: int
    """The data rows are text[start:end]. A copy of them could be as large as the file."""
    first_line: int
    separator: str
    header: list[str] | None
    width: int
    sample: list[list[str]]
    """The first data rows that are not blank, each filled out to the width."""
    last_line: int
    above: list[Row]
    """The rows above the header, or above the data if there is none."""
    units: list[Row]
    """The row between the header and the data, if there is one."""
    below: list[Row]

    def rows(self) -> Iterator[Row]:
        return rows_of(self.text, self.separator, self.first_line, self.start, self.end)

    def is_row(self, fields: Sequence[str]) -> bool:
        """An empty line is a row only in a table of one column."""
        return self.width == 1 or len(fields) > 1 or any(map(str.strip, fields))

    def line(self, index: int) -> int:
        """Where the row at an index starts."""
        lines = (line for line, fields in self.rows() if self.is_row(fields))
        return next(islice(lines, index, None), self.last_line)

    @property
    def decimal(self) -> Mark:
        """What the first rows show about the decimal mark."""
        fields = {field for row in self.sample for field in row}
        commas = [s for field in fields if "," in field and (s := spelling(field))]
        if self.separator == ";" and commas and all(s.with_comma for s in commas):
            return Mark.COMMA
        if self.separator != ";" and any(not s.with_point for s in commas):
            return Mark.COMMA
        if any((s := spelling(field)) and not s.with_comma for field in fields):
            return Mark.POINT
        return Mark.DOUBTFUL if self.separator == ";" else Mark.UNKNOWN

    def scan(self, columns: Sequence[int]) -> list[tuple[list[str], Codes]]:
        """The distinct texts of each of these columns, and the code of each row."""
        found = [(defaultdict[str, int](count().__next__), array("i")) for _ in columns]
        for rows in self._batches():
            for c, (places, codes) in zip(columns, found, strict=True):
                codes.extend(map(places.__getitem__, map(itemgetter(c), rows)))
        return [(list(map(str.strip, places)), np.frombuffer(codes, np.intc)) for places, codes in found]

    def _blocks(self) -> Iterator[str]:
        start = self.start
        while start < self.end:
            end = self.text.find("\n", start + _BLOCK, self.end) + 1 or self.end
            yield self.text[start:end]
            start = end

    def _batches(self) -> Iterator[list[list[str]]]:
        """Rows of the table's width. Only a batch with some odd line is gone through row by row."""
        lines, line = chain.from_iterable(map(io.StringIO, self._blocks())), self.first_line
        first_rows = self.sample[:_ROWS_FOR_KINDS]
        numeric = [c for c in range(self.width) if mostly_numbers([row[c] for row in first_rows])]
        while batch := list(islice(lines, _FIELDS_AT_ONCE // self.width + 1)):
            end = line + len(batch)
            try:
                rows = split_lines(batch, self.separator, strict=True)
            except csv.Error:
                rows = []
            if len(rows) < len(batch) or set(map(len, rows)) != {self.width}:
                rows = []
                for row in parsed_rows(chain(batch, lines), self.separator, line):
                    if '"' in row.lines[0]:
                        check_joined_rows(row, self.separator, self.width, numeric)
                    if self.is_row(row.fields):
                        rows.append(_filled_out(row, self.width))
                    if row.line + len(row.lines) >= end:
                        end = row.line + len(row.lines)
                        break
            line = end
            yield rows


def _filled_out(row: ParsedRow, width: int) -> list[str]:
    # Some programs end every row with a separator.
    if len(row.fields) > width + 1 or "".join(row.fields[width:]).strip():
        raise DataError(
            f"Row {row.line} has {len(row.fields)} fields, but the table has {width}. "
            "Name every column, and quote a field that holds the separator or a decimal comma."
        )
    return row.fields + [""] * (width - len(row.fields))


def split_list(text: str) -> list[str] | None:
    """The items of a bare list of numbers on one line; None if the text is something else."""
    lines = list(islice(filled_lines(text), 2))
    if len(lines) != 1:
        return None
    line = lines[0].strip().removeprefix("[").removesuffix("]").strip()
    if ";" in line or "\t" in line:
        items = re.split("[;\t]", line.removesuffix(";"))
    elif "," not in line or (" " in line and not re.search(r",\s|\s,", line)):
        items = line.split()
    else:
        line = line.removesuffix(",")
        pieces = re.split(r",\s+", line)
        if any("," in p for p in pieces) and all(re.fullmatch(r"\W?\d+(?:,\d+)?", p) for p in pieces):
            raise DataError(
                f"In {quoted(line)} a comma may mark decimals or separate numbers. "
                "Write decimals with a point, and put a space after each comma of a list."
            )
        items = line.split(",")
    items = [item.strip().strip('"') for item in items]
    return items if mostly_numbers(set(items)) or all(map(is_missing, items)) else None


def find_table(text: str, hints: Hints) -> TextTable:
    allow_long_fields()
    check_rows(text.count("\n") - SAMPLE_ROWS)  # A title and a header are no rows of data.
    separator = hints.separator or _separator(text, hints.decimal)
    if separator is None:
        aligned = None if "," in next(filled_lines(text), "") else _with_tabs(text)
        text, separator = (text, _NO_SEPARATOR) if aligned is None else (aligned, "\t")
    rows = list(islice(rows_of(text, separator), SAMPLE_ROWS))
    header: list[str] | None
    if hints.header is None and not hints.names and _has_quoted_name(text, rows):
        header, skipped = rows[0][1], 1
    else:
        header, skipped = find_header([fields for _, fields in rows], hints)
    above, units = _around_header(rows[:skipped], header)
    rows = [row for row in rows[skipped:] if any(row[1])] if header is None else rows[skipped:]
    if not rows:
        raise DataError(
            "The file has a header but no rows of data. For a sequence of symbols, say --symbols."
        )
    if header and separator != "," and lacks_row_names(header, [fields for _, fields in rows if any(fields)]):
        header = ["", *header]
    first_line = rows[0][0]
    width = len(header) if header else max(len(fields) for _, fields in rows)
    if width > MAX_COLUMNS:
        raise DataError(f"The file has {width:,} columns, and the limit is {MAX_COLUMNS:,}.")
    start = next(islice(LINE.finditer(text), first_line - 1, None)).start()
    end, last_line, below = end_of_data(text, start, separator, width)
    filled = [row + [""] * (width - len(row)) for line, row in rows if any(row) and line <= last_line]
    return TextTable(
        text, start, end, first_line, separator, header, width, filled, last_line, above, units, below
    )


def _around_header(rows: list[Row], header: list[str] | None) -> tuple[list[Row], list[Row]]:
    for place, (_, fields) in enumerate(rows):
        if fields is header:
            return rows[:place], rows[place + 1 :]
    return rows, []


def _has_quoted_name(text: str, rows: Sequence[Row]) -> bool:
    """Whether one column starts with a field in quotes that it does not need, above fields without any."""
    lines = list(islice(filled_lines(text), SAMPLE_ROWS))
    if len(lines) < 2 or any(len(fields) > 1 for _, fields in rows) or not any(rows[1][1]):
        return False
    return re.match(r'"[^",]+"\n', text) is not None and not any('"' in line for line in lines[1:])


def _separator(text: str, decimal: Mark | None) -> str | None:
    """The separator that splits the most rows alike. A comma comes last, since it also marks decimals."""
    lines = islice(filled_lines(text), SAMPLE_ROWS)
    # Quoted fields hide separators; emptying them is enough for counting.
    bare = _QUOTED.sub('""', "\n".join(lines)).split("\n")

    def agreement(separator: str) -> int:
        widths = Counter(line.count(separator) for line in bare if separator in line)
        return max(widths.values()) if 2 * widths.total() >= len(bare) and widths else 0

    best = max("\t;|,", key=agreement)
    if agreement(best) and not (best == "," and _is_one_column(bare, decimal)):
        return best
    return None


def _is_one_column(lines: Sequence[str], decimal: Mark | None) -> bool:
    """Whether all commas stand inside numbers, as the user or a line without one confirms."""
    with_commas = [line for line in lines if "," in line]
    numbers = [s for line in with_commas if not line.endswith(",") and (s := spelling(line))]
    if len(numbers) < len(with_commas):
        return False
    settled = decimal == Mark.COMMA or (decimal == Mark.POINT and all(s.with_point for s in numbers))
    return settled or len(with_commas) < len(lines)


def _with_tabs(text: str) -> str | None:
    """A table that is aligned by spaces, as a TSV with the same lines; None if the text is not one."""
    lines = [match[0] for match in islice(LINE.finditer(text), SAMPLE_ROWS)]
    found = [(*shape, split) for split in (_at_spaces, _at_gaps) if (shape := _shape(lines, split))]
    if not found:
        return None
    _, width, top, split = min(found, key=lambda candidate: candidate[0])
    result = io.StringIO()
    for index, match in enumerate(LINE.finditer(text)):
        line = match[0]
        if COMMENT.match(line):
            # It may be the header, as NumPy writes it.
            line = "# " + "\t".join(split(line.lstrip("# "))) + "\n" if index < top else line
        elif index < top:
            line = "\n"
        elif fields := split(line):
            # In a short row, nothing shows which field is absent.
            if len(fields) != width and index > top:
                raise DataError(
                    f"Row {index + 1} has {len(fields)} fields between spaces, and other rows have {width}. "
                    "Write NA for a missing value, or put each value of a list on a line of its own."
                )
            line = "\t".join(fields) + "\n"
        result.write(line)
    return result.getvalue()


def _at_spaces(line: str) -> list[str]:
    return re.findall(r'"[^"]*"|\S+', line) if '"' in line else line.split()


def _at_gaps(line: str) -> list[str]:
    """Where columns stand two spaces apart or more, a name or a label may hold single ones."""
    return re.findall(r"\S+(?: \S+)*", line)


def _shape(lines: Sequence[str], split: Split) -> tuple[int, int, int] | None:
    """How many rows do not fit, the number of columns, and the index of the table's first line."""
    rows = {i: fields for i, line in enumerate(lines) if not COMMENT.match(line) and (fields := split(line))}
    if len(rows) < 2:
        return None
    top = min(rows)
    # A blank line sets a title apart from the names.
    for i in list(rows)[1 : _MOST_TITLE_LINES + 1]:
        if i - 1 not in rows and i + 1 in rows and not any(map(is_number, rows[i])):
            above = [fields for j, fields in rows.items() if j < i and len(fields) == len(rows[i + 1])]
            top = top if any(is_number(field) for fields in above for field in fields) else i
            break
    first, *rest = (fields for i, fields in rows.items() if i >= top)
    widths = Counter(map(len, [first, *rest]))
    width = len(rest[0]) if lacks_row_names(first, rest) else widths.most_common(1)[0][0]
    # A number with spaces between its thousands, or a unit after it, stands under a header of one word.
    if width == 1 or (len(first) != width and not lacks_row_names(first, rest)):
        return None
    if not any(map(mostly_numbers, zip(*(fields for fields in rest if len(fields) == width), strict=True))):
        return None
    return sum(len(fields) != width for fields in rest), width, top
