"""Which row of a table, if any, holds the names of the columns."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from shortlaw.data.columns import name_pieces
from shortlaw.data.first_rows import is_like_the_labels, is_usual_name, name_or_value
from shortlaw.data.lines import COMMENT
from shortlaw.data.messages import quoted
from shortlaw.data.spellings import Mark, is_missing, is_number, mostly_numbers
from shortlaw.errors import DataError

_UNIT = re.compile(
    r"[(\[](?![\d.,]+[)\]]).*[)\]]|[$£¥€₹%]|°[CF]?|[kcmµn]?[mgsl]|[km]?m(?:[23²³]|/[hs])|m[gl]/[dm]?[lL]|ft|in|lbs?|mph"
    r"|h|min|sec|(?:second|minute|hour|day|week|month|year)s|USD|EUR|GBP"
)
_RULE = re.compile(r":?-{3,}:?|={3,}")
_MOST_ABOVE = 50


@dataclass(frozen=True)
class Hints:
    """What is known about a table before it is looked at."""

    names: Sequence[str] = ()
    """Columns that the user expects."""
    header: bool | None = None
    decimal: Mark | None = None
    separator: str | None = None


def _is_comment(fields: Sequence[str]) -> bool:
    # A lone "#" before other fields is the name of a column of row numbers.
    return bool(fields and COMMENT.match(fields[0])) and not (fields[0] == "#" and any(fields[1:]))


def find_header(table: Sequence[list[str]], hints: Hints) -> tuple[list[str] | None, int]:
    """The names of the columns, if the rows hold any, and the index of the first row of data."""
    live = [i for i, fields in enumerate(table) if any(fields) and not _is_comment(fields)]
    if not live:
        raise DataError("The file has no rows of data.")
    if hints.header is False:
        return None, live[0]
    later = [table[i] for i in live[len(live) // 2 :]]
    width = max(map(len, later))
    numeric = [c for c in range(width) if mostly_numbers([row[c] for row in later if c < len(row)])]

    def is_data(i: int) -> bool:
        fields = [table[i][c] for c in numeric if c < len(table[i]) and not is_missing(table[i][c])]
        return bool(fields) and all(map(is_number, fields))

    first = next(filter(is_data, live), len(table))
    above = [i for i in live if i < first and not all(map(is_missing, table[i]))]
    # A name that is a number, such as a year, is known only because the user asks for it.
    wanted = name_pieces(hints.names)
    by_position = wanted <= {str(c + 1) for c in range(width)}
    # Details of an export may hold numbers, so the names that are asked for count below those too.
    further = [] if by_position else [live[0], *(i for i in live[:_MOST_ABOVE] if not is_data(i))]
    for i in [*above[:_MOST_ABOVE], *further]:
        if wanted and wanted <= name_pieces(table[i]) and (numeric or _is_unique(table, i)):
            below = next((j for j in live if j > i and is_data(j)), len(table))
            return table[i], _below_units(table, i + 1, below, numeric)

    if not numeric:
        above = _label_header(table, live, hints.header)
    elif width == 1:
        # A value with a slip in it must not pass for a name, and a blank row sets a title apart.
        above = [i for i in above if not re.match(r"\W{0,2}\d", table[i][0])]
        above = [i for i in above if i and not any(table[i - 1])][-1:] or above
    if not above and _tops_row_numbers([table[i] for i in live]):
        return table[live[0]], live[0] + 1
    if not above:
        names = _commented_header(table, live[0], width, wanted)
        return (table[live[0]], live[0] + 1) if hints.header and names is None else (names, live[0])
    chosen = max(above, key=lambda i: sum(map(bool, table[i][1:])) + (bool(table[i][0]) or len(table[i]) > 1))
    return table[chosen], _below_units(table, chosen + 1, first, numeric)


def lacks_row_names(header: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
    """Whether the rows start with their numbers, which R and pandas print without a name above them."""
    if len(header) < 2 or len(rows) < 2 or any(len(row) != len(header) + 1 for row in rows):
        return False
    return _start_with_their_numbers(rows)


def _tops_row_numbers(rows: Sequence[Sequence[str]]) -> bool:
    """pandas and R leave the first name blank, which marks the header even if the others are numbers."""
    return len(rows) > 2 and not rows[0][0] and _start_with_their_numbers(rows[1:])


def _start_with_their_numbers(rows: Sequence[Sequence[str]]) -> bool:
    numbers = [row[0].strip('"') for row in rows]
    return any(numbers == list(map(str, range(first, first + len(rows)))) for first in (0, 1))


def _is_unique(table: Sequence[list[str]], i: int) -> bool:
    """Whether no field of a row comes again below it, as a label would."""
    return not any(a and a == b for row in table[i + 1 :] for a, b in zip(table[i], row, strict=False))


def _label_header(table: Sequence[list[str]], live: Sequence[int], header: bool | None) -> list[int]:
    """The rows that may be the header of a table without numbers."""
    first, rest = table[live[0]], [table[i] for i in live[1:]]
    recurring = [any(row[c : c + 1] == [field] for row in rest) for c, field in enumerate(first) if field]
    if not header and (2 * sum(recurring) > len(recurring) or first[0].lower() in ("true", "false")):
        return []
    if any(len(table[i]) > 1 for i in live):
        return list(live[:20])
    labels = Counter(row[0] for row in rest)
    if len(live) > 2 and labels[rest[0][0]] == 1 and (live[1] > live[0] + 1 or _is_title(first[0], labels)):
        raise DataError(
            f"The column's name may be {quoted(first[0])} or, below a title, "
            f"{quoted(table[live[1]][0])}. Give the name with --column."
        )
    if not header and is_like_the_labels(first[0], labels):
        raise name_or_value(live[0] + 1, first[0])
    return [live[0]]


def _is_title(text: str, labels: Counter[str]) -> bool:
    """Whether several words stand above a usual name, or above the one label of many that never recurs."""
    is_alone = labels.total() >= 20 and list(labels.values()).count(1) == 1
    return " " in text and bool(is_alone or is_usual_name(next(iter(labels))))


def _commented_header(
    table: Sequence[list[str]], first: int, width: int, wanted: set[str]
) -> list[str] | None:
    """NumPy and gnuplot write the header as a comment. Above one column, that may be any remark."""
    above = table[first - 1] if first else []
    if len(above) != width or not above[0].startswith("#"):
        return None
    names = [above[0].lstrip("# "), *above[1:]]
    # A remark above numbered columns may have as many words by chance.
    is_asked_for = bool(wanted) and wanted <= name_pieces(names)
    return names if is_asked_for or (width > 1 and not any(map(str.isdigit, wanted))) else None


def _below_units(table: Sequence[list[str]], i: int, first_data: int, numeric: Sequence[int]) -> int:
    """Step over a rule or a row of units. One unknown word alone could be a mistyped value."""
    if i < len(table) and any(table[i]) and all(map(_RULE.fullmatch, filter(None, table[i]))):
        return i + 1
    if i >= first_data or not numeric:
        return i
    filled = [c for c in numeric if c < len(table[i]) and not is_missing(table[i][c])]
    fields = [table[i][c] for c in filled]
    if any(map(is_number, fields)) or any(field[0] in "<>≤≥" for field in fields):
        return i
    # A mark such as ND, for "not detected", is likely to come again.
    recurs = any(row[c : c + 1] == [table[i][c]] for c in filled for row in table[i + 1 :])
    return i + (any(map(_UNIT.fullmatch, fields)) or (len(fields) > 1 and not recurs))


def is_unit_or_rule(text: str) -> bool:
    return bool(_UNIT.fullmatch(text) or _RULE.fullmatch(text))
