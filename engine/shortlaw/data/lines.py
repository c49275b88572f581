"""The lines and rows of a text, read lazily, for the few places where the layout is judged."""

import csv
import re
import sys
from collections.abc import Iterator

from shortlaw.errors import DataError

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
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = first_line
    try:
        for fields in reader:
            yield line, [field.strip() for field in fields]
            line = first_line + reader.line_num
    except csv.Error:
        raise DataError(
            f"Row {line} has an unclosed quote, or a field of over {csv.field_size_limit():,} characters."
        ) from None
