"""The lines and rows of a text, read lazily, for the few places where the layout is judged."""

import csv
import re
import sys
from collections.abc import Iterator

from shortlaw.data.limits import MAX_BYTES
from shortlaw.data.quotes import parsed_rows

Row = tuple[int, list[str]]
"""The number of a row's first line, from 1, and its fields without the white space around them."""

LINE = re.compile(r".*\n|.+")
COMMENT = re.compile(r"#+(?:\s|$)|```|sep=.?$")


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


def allow_long_fields() -> None:
    """The csv module has one limit for the whole process. Putting it back could fail another thread."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
