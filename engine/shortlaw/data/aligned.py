"""Columns that are aligned by spaces."""

import io
import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import islice

from shortlaw.data.headers import lacks_row_names
from shortlaw.data.lines import COMMENT, LINE
from shortlaw.data.spellings import is_number, mostly_numbers
from shortlaw.errors import DataError

Split = Callable[[str], list[str]]
_LINES_SEEN = 500


def _at_spaces(line: str) -> list[str]:
    return re.findall(r'"[^"]*"|\S+', line) if '"' in line else line.split()


def _at_gaps(line: str) -> list[str]:
    """Where columns stand two spaces apart or more, a name or a label may hold single ones."""
    return re.findall(r"\S+(?: \S+)*", line)


def with_tabs(text: str) -> str | None:
    """The table as a TSV with the same lines; None if the text is not one."""
    lines = [match[0] for match in islice(LINE.finditer(text), _LINES_SEEN)]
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


def _shape(lines: Sequence[str], split: Split) -> tuple[int, int, int] | None:
    """How many rows do not fit, the number of columns, and the index of the table's first line."""
    rows = {i: fields for i, line in enumerate(lines) if not COMMENT.match(line) and (fields := split(line))}
    if len(rows) < 2:
        return None
    top = min(rows)
    # A blank line sets a title apart from the names.
    for i in list(rows)[1:10]:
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
