"""Where the data stands in a text: the separator, and the rows that are not data."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from shortlaw.data.aligned import with_tabs
from shortlaw.data.cells import check_rows
from shortlaw.data.headers import Hints, find_header, lacks_row_names
from shortlaw.data.limits import MAX_COLUMNS
from shortlaw.data.lines import LINE, Row, allow_long_fields, filled_lines, rows_of
from shortlaw.data.messages import quoted
from shortlaw.data.spellings import Mark, is_missing, mostly_numbers, spelling
from shortlaw.data.totals import end_of_data
from shortlaw.errors import DataError

SAMPLE_ROWS = 500
_NO_SEPARATOR = "\x1f"
_QUOTED = re.compile(r'(?<![^\s,;|])"(?:[^"]++|"")*+"|(?<=[\t,;|])"(?:[^"]++|"")*+\Z')
"""Not from an inch mark on. A field of many lines may reach past the lines that are looked at."""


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
        aligned = None if "," in next(filled_lines(text), "") else with_tabs(text)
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
