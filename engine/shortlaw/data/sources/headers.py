"""Which row of a table, if any, holds the names of the columns. Evidence against a reading stops it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from shortlaw.data.messages import quoted
from shortlaw.data.names import folded, name_pieces
from shortlaw.data.sources import Hints
from shortlaw.data.sources.delimited import COMMENT, Row
from shortlaw.data.spellings import is_missing, is_number, mostly_numbers, spelling
from shortlaw.errors import DataError

_UNIT = re.compile(
    r"[(\[](?![\d.,]+[)\]]).*[)\]]|[$£¥€₹%]|°[CF]?|[kcmµn]?[mgsl]|[km]?m(?:[23²³]|/[hs])|m[gl]/[dm]?[lL]|ft|in|lbs?|mph"
    r"|h|min|sec|(?:second|minute|hour|day|week|month|year)s|USD|EUR|GBP"
)
_RULE = re.compile(r":?-{3,}:?|={3,}")
_MOST_ABOVE = 50
"""The header is looked for in so many rows."""
_MOST_ABOVE_LABELS = 20
"""The same, in a table without numbers."""
_MANY_ROWS = 20
"""That one row differs from so many others in kind is taken to be no chance."""
_PERIOD = re.compile(r"(?:19|20)[0-9]{2}(?:[01][0-9](?:[0-3][0-9])?)?")
"""A year, a month or a day, as in 2020, 202001 and 20200131."""
_SHORT_WHOLE = re.compile(r"[0-9]{1,4}")
_USUAL_NAME = re.compile(
    r"[xyz]|(?:value|label|name|word|token|symbol|letter|group|type|kind|state|outcome|result|answer|response"
    r"|colou?r|item|code|column)s?|class|category|status|data"
)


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
        return list(live[:_MOST_ABOVE_LABELS])
    labels = Counter(row[0] for row in rest)
    if len(live) > 2 and labels[rest[0][0]] == 1 and (live[1] > live[0] + 1 or _is_title(first[0], labels)):
        raise DataError(
            f"The column's name may be {quoted(first[0])} or, below a title, "
            f"{quoted(table[live[1]][0])}. Give the name with --column."
        )
    if not header and _is_like_the_labels(first[0], labels):
        raise _name_or_value(live[0] + 1, first[0])
    return [live[0]]


def _is_title(text: str, labels: Counter[str]) -> bool:
    """Whether several words stand above a usual name, or above the one label of many that never recurs."""
    is_alone = labels.total() >= _MANY_ROWS and list(labels.values()).count(1) == 1
    return " " in text and bool(is_alone or _is_usual_name(next(iter(labels))))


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


def _name_or_value(line: int, text: str) -> DataError:
    return DataError(
        f"Row {line} holds {quoted(text)}, which may be the column's name or its first value. "
        "Say which, with --header or --no-header."
    )


def check_first_row(line: int, rows: Sequence[Sequence[str]], columns: Sequence[int]) -> None:
    """For a table that was found to have no header. Raises DataError if its first row looks like one."""
    if _is_numbering(rows[0]) and not any(map(_is_numbering, rows[1:2])):
        raise _name_or_value(line, rows[0][columns[0]])
    for c in columns:
        first, *rest = (row[c] for row in rows)
        if _stands_apart(first, rest):
            raise _name_or_value(line, first)


def doubts_on_values(line: int, first: Sequence[str], columns: Sequence[int]) -> Iterator[str]:
    """For a first row that was read as data. pandas calls a lone column 0."""
    if names := [first[c] for c in columns if _PERIOD.fullmatch(first[c]) or first == ["0"]]:
        yield f"Row {line}, with {quoted(names[0])}, was read as data. If it is a header, say --header."


def doubts_on_name(name: str, labels: Mapping[str, int]) -> Iterator[str]:
    """For a lone column of labels, whose first row was taken for its name because it never recurs."""
    if not _is_usual_name(name) and (1 in labels.values() or _shape(name) in map(_shape, labels)):
        yield f"{quoted(name)} was read as the column's name. If it is a label, say --no-header."


def check_repeated_header(header: Sequence[str], rows: Iterable[Row], is_declared: bool) -> None:
    """Either two files were joined, or the first row is data that recurs only far down.

    Below a declared header, such a row is data if other rows show that a name is also a label.
    """
    if all(map(spelling, filter(None, header))):
        return
    repeat = None
    for line, fields in rows:
        if fields == header:
            repeat = repeat or line
        elif is_declared and any(name and name == field for name, field in zip(header, fields, strict=False)):
            return
    if repeat:
        raise DataError(
            f"Row {repeat} is the same as the header. Remove it, or say --no-header if both are data."
        )


def _is_numbering(fields: Sequence[str]) -> bool:
    """Whether the numbers in a row are years in a run, or 0, 1, 2, ... as pandas names its columns."""
    numbers = [int(field) for field in fields if _SHORT_WHOLE.fullmatch(field)]
    if len(numbers) < 2 or numbers != list(range(numbers[0], numbers[0] + len(numbers))):
        return False
    return bool(_PERIOD.fullmatch(str(numbers[0]))) or (numbers[0] == 0 and len(numbers) == len(fields) > 2)


def _stands_apart(first: str, below: Sequence[str]) -> bool:
    """Whether a number that could be a name differs from those below it in size or in form."""
    is_period = bool(_PERIOD.fullmatch(first))
    if not (is_period or _SHORT_WHOLE.fullmatch(first)):
        return False
    spelled = list(filter(None, map(spelling, below)))
    rest = [one.with_point or one.with_comma or "" for one in spelled]
    if len(rest) < (3 if is_period else 5):  # Too few to judge by. A year is suspect sooner.
        return False
    decimals = {len(text.partition(".")[2]) for text in rest}
    is_only_whole = len(rest) >= _MANY_ROWS and 0 not in decimals
    if all(one.unit for one in spelled) or (is_only_whole and len(decimals) == 1):
        return True
    if not (is_period or first == "0"):
        return False
    values = [int(first), *map(float, rest)]
    low, high = min(values[1:]), max(values[1:])
    gap = max(low - values[0], values[0] - high)
    # In a sorted column the first value is always the least or the greatest.
    is_sorted = values in (sorted(values), sorted(values, reverse=True))
    is_only_period = is_period and gap > 0 and not is_sorted and not any(map(_PERIOD.match, rest))
    return is_only_whole or is_only_period or gap > high - low > 0


def _is_usual_name(text: str) -> bool:
    return bool(_USUAL_NAME.fullmatch(folded(text)))


def _is_like_the_labels(text: str, labels: Mapping[str, int]) -> bool:
    """Whether a text that occurs once is written like all the labels, some of which also occur once."""
    lengths = set(map(len, labels))
    if _is_usual_name(text) or 1 not in labels.values() or (len(lengths) == 1 and len(text) not in lengths):
        return False
    return set(map(_shape, labels)) == {_shape(text)}


def _shape(label: str) -> str:
    marks = ("9" if c.isdigit() else "A" if c.isupper() else "a" if c.isalpha() else c for c in label)
    return re.sub(r"(.)\1+", r"\1", "".join(marks))
