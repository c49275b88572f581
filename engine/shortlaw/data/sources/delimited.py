"""The lines and rows of CSV, with care for the quotes that were not meant to enclose a field."""

import csv
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, tee
from typing import NamedTuple

from shortlaw.data.limits import MAX_BYTES
from shortlaw.data.spellings import is_missing, is_number
from shortlaw.errors import DataError

Row = tuple[int, list[str]]
"""The number of a row's first line, from 1, and its fields without the white space around them."""
LINE = re.compile(r".*\n|.+")
COMMENT = re.compile(r"#+(?:\s|$)|```|sep=.?$")
_REMEDY = 'Write out a ditto mark, and put any other quote in quotes and double it, as in "5"" nail".'


class ParsedRow(NamedTuple):
    line: int
    fields: list[str]
    lines: list[str]
    """The row as it stands in the text."""


def allow_long_fields() -> None:
    """The csv module has one limit for the whole process. Putting it back could fail another thread."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))


def plain_line_ends(text: str) -> str:
    # Python's csv module on Windows ends its rows with two returns.
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def filled_lines(text: str) -> Iterator[str]:
    """The lines that are neither blank nor comments."""
    lines = (match[0].strip(" ") for match in re.finditer(r".+", text))
    return (line for line in lines if line.strip() and not COMMENT.match(line))


def rows_of(
    text: str, separator: str, first_line: int = 1, start: int = 0, end: int = sys.maxsize
) -> Iterator[Row]:
    lines = (match[0] for match in LINE.finditer(text, start, end))
    for row in parsed_rows(lines, separator, first_line):
        yield row.line, [field.strip() for field in row.fields]


def split_lines(lines: Iterable[str], separator: str, strict: bool = False) -> list[list[str]]:
    """If `strict`, raises csv.Error on a quote that is not closed, or that has text after it."""
    return list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict))


def parsed_rows(lines: Iterable[str], separator: str, first_line: int) -> Iterator[ParsedRow]:
    """Takes no line before it is needed."""
    ahead, behind = tee(lines)
    reader, taken = csv.reader(ahead, delimiter=separator, skipinitialspace=True), 0
    for fields in reader:
        row = ParsedRow(first_line + taken, fields, list(islice(behind, reader.line_num - taken)))
        taken = reader.line_num
        if '"' in row.lines[0]:
            try:
                split_lines(row.lines, separator, strict=True)
            except csv.Error:
                row = row._replace(fields=list(_with_stray_quotes(row, separator)))
        yield row


def _with_stray_quotes(row: ParsedRow, separator: str) -> Iterator[str]:
    """A field such as `"Big" Joe` counts as typed. One that runs on into other lines is refused."""
    rest = rf"[^{separator}\n]*+"
    pattern = rf' *+(?P<field>"(?:[^"]++|"")*+"(?P<after>{rest})|(?P<open>")?{rest})(?:[{separator}]|\n?\Z)'
    for field, match in zip(row.fields, re.finditer(pattern, "".join(row.lines)), strict=False):
        is_stray = bool(match["after"] and match["after"].strip())
        if match["open"] or (is_stray and "\n" in field):
            raise DataError(f"Row {row.line} has a quote that is not closed. {_REMEDY}")
        yield match["field"] if is_stray else field


def check_joined_rows(row: ParsedRow, separator: str, width: int, numeric: Sequence[int]) -> None:
    """Refuse two stray quotes that pair up, and so make one field of what were several fields or rows."""
    lines = [[piece.strip() for piece in line.split(separator)] for line in row.lines if line.strip()]
    first, last = lines[0], lines[-1]
    is_full = len(first) == len(last) == width
    has_dittos = '"' in first and '"' in last
    if len(lines) == 1:
        is_joined = has_dittos and is_full and len(row.fields) < width
    elif has_dittos:
        is_joined = is_full or first.index('"') == last.index('"') > 0
    elif numeric:
        is_joined = is_full and all(_has_numbers(fields, numeric) for fields in (first, last))
    else:
        is_joined = width > 1 and len(lines) > 2 and all(len(fields) == width for fields in lines)
    if is_joined:
        joined = "its fields" if len(lines) == 1 else f"the rows down to {row.line + len(row.lines) - 1}"
        raise DataError(f"Row {row.line} has a quote that joins {joined} into one field. {_REMEDY}")


def _has_numbers(fields: Sequence[str], numeric: Sequence[int]) -> bool:
    present = [text for c in numeric if not is_missing(text := fields[c].strip('"'))]
    return bool(present) and all(map(is_number, present))
