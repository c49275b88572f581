"""Rows that sum up a table or comment on it, and so are not data."""

import re
from collections import Counter
from itertools import islice

from shortlaw.data.coded import Coded
from shortlaw.data.lines import rows_of
from shortlaw.data.messages import quoted
from shortlaw.data.observations import Observations
from shortlaw.data.spellings import is_missing, is_number
from shortlaw.errors import DataError

_TOTAL = re.compile(
    r"(?:grand )?totals?|totale|totaal|sum|summ?a|summe|somme|gesamt|razem|итого|合[计計]|总计|합계",
    re.IGNORECASE,
)
_SUMMARY = re.compile(r"(?:total|sum) .*|mean|average|avg|median|std|stdev|sd|all|overall", re.IGNORECASE)
_SUBTOTAL = re.compile(r"(?i:sub-?total)\b.*|(?:.+ )?(?:Total|TOTAL)")
_NOTE = re.compile(r"(?:sources?|notes?)\s*:|\*|\(?\d+ rows\b", re.IGNORECASE)
_REMARK = re.compile(r"#+ \S|```")
_MOST_NOTES = 20
_MOST_MENTIONS = 1000


def end_of_data(text: str, start: int, separator: str, width: int) -> tuple[int, int]:
    """Where the last row of data ends, and its line. Totals and the notes below a table are left out."""
    end, number = len(text), text.count("\n") + 1
    found: list[
        tuple[int, int]
    ] = []  # lines without numbers, which are data unless a total stands above them
    while (cut := text.rfind("\n", start, end)) >= 0 and len(found) < _MOST_NOTES:
        line = text[cut + 1 : end]
        fields = [field for field in next(rows_of(line, separator, number), (0, []))[1] if field]
        is_note = len(fields) == 1 and (_REMARK.match(line) or (width > 1 and _NOTE.match(fields[0])))
        if any(map(is_number, fields)):
            # A word that comes up in other rows is a label like any other.
            words = [word for word in _words(fields) if _is_summary(word) and text.find(word, start, cut) < 0]
            if not words:
                break
            if not any(map(_TOTAL.fullmatch, words)):
                raise _may_sum_up(number, words[0])
            found.clear()
        elif line.strip(" \t" + separator) and not is_note:
            found.append((end, number))
        end, number = cut, number - 1
    end, number = found[0] if found else (end, number)
    _check_inner_totals(text, start, end, separator)
    return end, number


def _words(fields: list[str]) -> list[str]:
    return [field.rstrip(":") for field in fields]


def _is_summary(word: str) -> bool:
    return bool(_TOTAL.fullmatch(word) or _SUMMARY.fullmatch(word))


def _check_inner_totals(text: str, start: int, end: int, separator: str) -> None:
    """Refuse a subtotal, and a total that stands above or among the rows."""
    places: dict[str, int] = {}
    mentions: Counter[str] = Counter()
    for match in islice(re.compile("otal|OTAL").finditer(text, start, end), _MOST_MENTIONS):
        stop = text.find("\n", match.end(), end)
        line = text[text.rfind("\n", 0, match.start()) + 1 : end if stop < 0 else stop]
        fields = next(rows_of(line, separator))[1]
        if any(map(is_number, fields)):
            for word in _words(fields):
                places.setdefault(word, match.start())
                mentions[word] += 1
    for word, place in places.items():
        if _SUBTOTAL.fullmatch(word) or (_TOTAL.fullmatch(word) and mentions[word] == 1):
            raise _may_sum_up(text.count("\n", 0, place) + 1, word)


def _may_sum_up(row: int, word: str) -> DataError:
    return DataError(
        f"Row {row} holds {quoted(word)}, so it may sum up other rows. Remove it, or rename it if it is data."
    )


def check_unmarked_total(column: Coded, observations: Observations) -> None:
    """Refuse a last row that is the sum of the others, where chance could hardly have made it so."""
    cells, rows, text = observations.cells, observations.rows, column.items[column.codes[-1]]
    if observations.labels or rows is None or len(cells) < 3 or is_missing(text):
        return
    last = cells[rows.places[-1]]
    is_large = len(cells) >= 5 and abs(last) >= 100
    towers = observations.n >= 10 and last > 3 * max(cells[-2], -cells[0])
    # Rounding to cells moves the sum by up to half a cell a row.
    slack = observations.moved // 2 if towers else 0
    rest = sum(cell * n for cell, n in zip(cells, observations.counts, strict=True)) - last
    if (is_large or towers) and abs(last - rest) <= slack:
        raise DataError(
            f"{column.where(len(column.codes) - 1)} holds {quoted(text)}, the total of the rows above it. "
            "Remove it, or move it up if it is data."
        )
