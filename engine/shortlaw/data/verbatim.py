"""A column of labels that are taken exactly as they stand, such as NA, 007 or " a"."""

import csv
import io
import re

from shortlaw.data.coded import Coded, distinct
from shortlaw.errors import DataError

MARK = " [labels]"
"""Follows the name of a file's only column."""
_HEADER = re.compile(rf'(?:[^",;\t\r\n]*+(?<={re.escape(MARK)})|"(?:[^"]|"")*+(?<={re.escape(MARK)})")[\r\n]')


def read_verbatim(text: str) -> Coded | None:
    """None unless the text's header has the mark."""
    if not _HEADER.match(text):
        return None
    reader = csv.reader(io.StringIO(text, newline=""), strict=True)
    try:
        name, *labels = (label for (label,) in filter(None, reader))
    except (csv.Error, ValueError):
        raise DataError(
            f"Row {reader.line_num} is not one label. Put it in quotes, and double any inside."
        ) from None
    return Coded(name.removesuffix(MARK), *distinct(labels), lambda index: f"Label {index + 1}")
