"""The two marks that may end the header of a file's only column, so that any text comes back equal."""

import csv
import io
import re
from typing import Any

from shortlaw.data.coded import Coded, distinct
from shortlaw.errors import DataError

MARK = " [labels]"
"""Each row is a label exactly as it stands, such as NA, 007 or " a"."""
ESCAPED = " [escaped]"
"""An apostrophe that starts a row is no part of it. It keeps a spreadsheet from running =1+1."""
_ESCAPABLE = re.compile(r"""(?<![^\r\n])(?:'([^\r\n]*)|"'?((?:[^"]|"")*+)")""")


def _header_with(mark: str) -> re.Pattern[str]:
    ending = f"(?<={re.escape(mark)})"
    return re.compile(rf'(?:[^",;\t\r\n]*+{ending}|"(?:[^"]|"")*+{ending}")(?=[\r\n])')


_HEADER, _ESCAPED_HEADER = _header_with(MARK), _header_with(ESCAPED)


def is_escaped(text: str) -> bool:
    return bool(_ESCAPED_HEADER.match(text))


def unescaped(text: str) -> str:
    """The text without the mark ESCAPED and its apostrophes. Any other text stays as it is."""
    if not (header := _ESCAPED_HEADER.match(text)):
        return text
    name, _, quote = header[0].rpartition(ESCAPED)
    return _ESCAPABLE.sub(r'"\1\2"', name + quote + text[header.end() :])


def read_verbatim(text: str, has_gaps: bool = False) -> Coded | None:
    """None unless the text's header has the mark. With `has_gaps`, a blank line is a missing label."""
    if not _HEADER.match(text):
        return None
    reader = csv.reader(io.StringIO(text, newline=""), strict=True)
    try:
        rows: list[list[Any]] = [row for row in reader if row or has_gaps]
        name, *labels = (label for (label,) in (row or [None] for row in rows))
    except (csv.Error, ValueError):
        raise DataError(
            f"Row {reader.line_num} is not one label. Put it in quotes, and double any inside."
        ) from None
    return Coded(name.removesuffix(MARK), *distinct(labels), lambda index: f"Label {index + 1}")
