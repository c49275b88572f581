"""First rows that could be names or values. Evidence against a reading stops it, and a doubt is told."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from shortlaw.data.columns import folded
from shortlaw.data.lines import Row
from shortlaw.data.messages import quoted
from shortlaw.data.spellings import spelling
from shortlaw.errors import DataError

_PERIOD = re.compile(r"(?:19|20)[0-9]{2}(?:[01][0-9](?:[0-3][0-9])?)?")
"""A year, a month or a day, as in 2020, 202001 and 20200131."""
_SHORT_WHOLE = re.compile(r"[0-9]{1,4}")
_USUAL_NAME = re.compile(
    r"[xyz]|(?:value|label|name|word|token|symbol|letter|group|type|kind|state|outcome|result|answer|response"
    r"|colou?r|item|code|column)s?|class|category|status|data"
)


def name_or_value(line: int, text: str) -> DataError:
    return DataError(
        f"Row {line} holds {quoted(text)}, which may be the column's name or its first value. "
        "Say which, with --header or --no-header."
    )


def doubts_on_values(line: int, rows: Sequence[Sequence[str]], columns: Sequence[int]) -> Iterator[str]:
    """For a table that was found to have no header. Raises DataError if its first row looks like one."""
    if _is_numbering(rows[0]) and not any(map(_is_numbering, rows[1:2])):
        raise name_or_value(line, rows[0][columns[0]])
    for c in columns:
        first, *rest = (row[c] for row in rows)
        if _stands_apart(first, rest):
            raise name_or_value(line, first)
    # pandas calls a lone column 0.
    names = [rows[0][c] for c in columns if _PERIOD.fullmatch(rows[0][c]) or rows[0] == ["0"]]
    if names:
        yield f"Row {line}, with {quoted(names[0])}, was read as data. If it is a header, say --header."


def doubts_on_name(name: str, labels: Mapping[str, int]) -> Iterator[str]:
    """For a lone column of labels, whose first row was taken for its name because it never recurs."""
    if not is_usual_name(name) and (1 in labels.values() or _shape(name) in map(_shape, labels)):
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
    if len(rest) < (3 if is_period else 5):
        return False
    decimals = {len(text.partition(".")[2]) for text in rest}
    is_only_whole = len(rest) >= 20 and 0 not in decimals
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


def is_usual_name(text: str) -> bool:
    return bool(_USUAL_NAME.fullmatch(folded(text)))


def is_like_the_labels(text: str, labels: Mapping[str, int]) -> bool:
    """Whether a text that occurs once is written like all the labels, some of which also occur once."""
    lengths = set(map(len, labels))
    if is_usual_name(text) or 1 not in labels.values() or (len(lengths) == 1 and len(text) not in lengths):
        return False
    return set(map(_shape, labels)) == {_shape(text)}


def _shape(label: str) -> str:
    marks = ("9" if c.isdigit() else "A" if c.isupper() else "a" if c.isalpha() else c for c in label)
    return re.sub(r"(.)\1+", r"\1", "".join(marks))
