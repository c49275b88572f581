"""Rows that sum up a table or comment on it, and so are not data."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice

from shortlaw.data.columns import RawColumn, totals
from shortlaw.data.messages import quoted
from shortlaw.data.sources.delimited import Row, split_lines
from shortlaw.data.spellings import is_number, spelling
from shortlaw.errors import DataError

_TOTAL = re.compile(
    r"(?:grand )?totals?|totale|totaal|sum|summ?a|summe|somme|gesamt|razem|итого|合[计計]|总计|합계",
    re.IGNORECASE,
)
_SUMMARY = re.compile(r"(?:total|sum) .*|mean|average|avg|median|std|stdev|sd|all|overall", re.IGNORECASE)
_SUBTOTAL = re.compile(r"(?i:sub-?total)\b.*|(?:.+ )?(?:Total|TOTAL)")
_SOURCE = re.compile(r"(?:sources?|notes?)\s*:", re.IGNORECASE)
_NOTE = re.compile(r"\*|\(?\d+ rows\b", re.IGNORECASE)
_REMARK = re.compile(r"#+ \S|```")
_MOST_NOTES = 20
"""A total is looked for above at most so many last rows that hold no number."""
_MOST_MENTIONS = 1000
"""Of a word for a total, only so many are followed up, since each has its row split."""
_EDGE = 2000
"""Within so many characters of the first or last row, a total is looked for in every language."""
_ROUNDING = 0.01
"""The share by which a total may miss the sum of rounded numbers, as 100 misses 33 + 33 + 33."""


def end_of_data(text: str, start: int, separator: str, width: int) -> tuple[int, int, list[Row]]:
    """Where the last row of data ends, its last line, and the rows below it: totals and notes."""
    end, number = len(text), text.count("\n") + 1
    undecided: list[tuple[int, int]] = []  # rows without numbers, which are data unless a total is above them
    below: list[Row] = []
    while len(undecided) < _MOST_NOTES and (cut := _row_start(text, start, end)) >= 0:
        lines = text[cut + 1 : end].split("\n")
        row, *others = split_lines(lines, separator)
        if others:
            break
        line, row = number - len(lines) + 1, [field.strip() for field in row]
        fields = list(filter(None, row))
        is_remark = _REMARK.match(lines[0]) and (len(fields) == 1 or not text.startswith("#", start))
        is_note = width > 1 and _is_note(fields)
        if is_remark or (is_note and not _SOURCE.match(text, start)):
            pass
        elif any(map(is_number, fields)):
            words = [
                word for word in _words(fields) if _is_summary(word) and not _is_in(word, text, start, cut)
            ]
            if not words:
                break
            if not any(map(_TOTAL.fullmatch, words)):
                raise _may_sum_up(line, words[0])
            undecided.clear()
        elif lines[0].strip(" \t" + separator):
            undecided.append((end, number))
        if fields:
            below.append((line, row))
        end, number = cut, line - 1
    end, number = undecided[0] if undecided else (end, number)
    _check_inner_totals(text, start, end, separator)
    return end, number, [row for row in reversed(below) if row[0] > number]


def _is_note(fields: list[str]) -> bool:
    return bool(fields and (_SOURCE.match(fields[0]) or (len(fields) == 1 and _NOTE.match(fields[0]))))


def _row_start(text: str, start: int, end: int) -> int:
    """The line end before the row that ends here, which has an even number of quotes; -1 if there is none."""
    cut = text.rfind("\n", start, end)
    quotes = text.count('"', max(cut, start), end)
    while cut >= 0 and quotes % 2:
        end, cut = cut, text.rfind("\n", start, max(text.rfind('"', start, cut), start))
        quotes += text.count('"', max(cut, start), end)
    return cut


def _is_in(word: str, text: str, start: int, end: int) -> bool:
    """A word that stands in other rows too is a label like any other."""
    word = re.escape(word)
    return re.compile(rf"{word}(?<!\w{word})(?! ?\w)").search(text, start, end) is not None


def _words(fields: list[str]) -> list[str]:
    return [field.strip().rstrip(":") for field in fields]


def _is_summary(word: str) -> bool:
    return bool(_TOTAL.fullmatch(word) or _SUMMARY.fullmatch(word))


def _check_inner_totals(text: str, start: int, end: int, separator: str) -> None:
    """Refuse a subtotal, and a total that stands above or among the rows."""
    places: dict[str, tuple[int, int]] = {}
    edges = (
        _TOTAL.finditer(text, start, min(start + _EDGE, end)),
        _TOTAL.finditer(text, max(start, end - _EDGE), end),
    )
    matches = islice(chain(*edges, re.compile("otal|OTAL").finditer(text, start, end)), _MOST_MENTIONS)
    for place in sorted({text.rfind("\n", 0, match.start()) + 1 for match in matches}):
        stop = text.find("\n", place, end)
        stop = end if stop < 0 else stop
        (row,) = split_lines([text[place:stop]], separator)
        if any(map(is_number, row)):
            for word in _words(row):
                places.setdefault(word, (place, stop))
    for word, (place, stop) in places.items():
        is_total = _TOTAL.fullmatch(word) and not (
            _is_in(word, text, start, place) or _is_in(word, text, stop, end)
        )
        if is_total or _SUBTOTAL.fullmatch(word):
            raise _may_sum_up(text.count("\n", 0, place) + 1, word)


def _may_sum_up(row: int, word: str) -> DataError:
    return DataError(
        f"Row {row} holds {quoted(word)}, so it may sum up other rows. Remove it, or rename it if it is data."
    )


def marked_totals(rows: Sequence[Row]) -> Iterator[tuple[int, str, dict[int, str]]]:
    """Of each row that calls itself a total: its line, that word, and its numbers by column."""
    for line, fields in rows:
        for word in islice(filter(_TOTAL.fullmatch, _words(fields)), 1):
            yield line, word, {c: field for c, field in enumerate(fields) if spelling(field)}


def check_total(line: int, word: str, numbers: Mapping[int, str], columns: Mapping[int, RawColumn]) -> None:
    """Refuse a row marked as a total unless it is one. Beside its sums it may have means or rates."""
    confirmed = 0
    for c, text in numbers.items():
        if (total := _as_sum(text, columns[c])) is not None:
            # A small sum proves little: row numbers add up too, as in 1 + 2 = 3.
            if abs(total) > len(columns[c].codes) + 1:
                return
            confirmed += 1
    if confirmed < len(numbers):
        raise DataError(
            f"Row {line} holds {quoted(word)}, but is not the sum of the rows above it. "
            "Remove it if it is a total, or rename it if it is data."
        )


def _as_sum(text: str, column: RawColumn) -> float | None:
    """The number in a text, if it is the column's sum with either decimal mark."""
    repeats = [1, *totals(column.codes, len(column.items))]
    spelled = [(one, n) for one, n in zip(map(spelling, [text, *column.items]), repeats, strict=True) if one]
    points = [float(one.with_point or "nan") * n for one, n in spelled]
    commas = [float(one.with_comma or "nan") * n for one, n in spelled]
    for total, *terms in points, commas:
        if math.isclose(total, sum(terms), rel_tol=_ROUNDING, abs_tol=1e-12 * sum(map(abs, terms))):
            return total
    return None
