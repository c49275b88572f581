"""What the items of a column mean: numbers, labels, dates, counts or flags."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import filterfalse

import numpy as np

from shortlaw.data.calendars import as_dates
from shortlaw.data.columns import Column, Marks, RawColumn, in_use, totals
from shortlaw.data.decimals import PLAIN, RANGE, Number, number_value, parse_number
from shortlaw.data.limits import MAX_LABELS, MAX_OBSERVATIONS, SAMPLE_ROWS
from shortlaw.data.messages import Locate, quoted
from shortlaw.data.names import folded
from shortlaw.data.rows import Places
from shortlaw.data.spellings import (
    MISSING,
    TRUTHS,
    Mark,
    is_infinite,
    is_missing,
    is_number,
    may_have_thousands_points,
    mostly_numbers,
    plain_numbers,
    spelling,
)
from shortlaw.errors import DataError

UNIQUE_SHARE = 0.9
"""Labels only name the rows if there are more different ones than this share of the rows."""
_FLAGS = {**dict.fromkeys(["true", "t", "yes", "y"], True), **dict.fromkeys(["false", "f", "no", "n"], False)}
_MEASURE = re.compile(
    r"[-+(]?\d++(?:[.,]\d++)++ ?[^\d\s]{1,8}"  # 1.5kg, (2.50)
    r"|[-+]?\d++(?: [^\d\s]{1,3}|°\w?|[mck]?[mgls]|min|h|lbs?|ft|in)"  # 12 cm, 5kg; not 2nd or 18-24
    r"|[-+]?\d*+\.\d++[dD][-+]\d++"  # Fortran's exponent
    r"|[-+]?\d[\d.,]*+(?:\s++[-+]?\d[\d.,]*+)++"  # a row of numbers that was not split
)
_CLASS = re.compile(
    r"(?:[<>]=?|[≤≥]|under|over|up to|(?:less|more) than) ?\d[\d.,]*+"
    r"|\d[\d.,]*+ ?(?:\+|(?:[-\u2013]|to) ?\d[\d.,]*+|(?:or|and) [a-z]++)",
    re.IGNORECASE,
)
_BOUND = re.compile(r"\s*[<>≤≥]")
_IDENTIFIER = re.compile(
    r"(?i:^(unnamed\W*\d*|_*index(_level_0__)?|row\W?(names?|id)?|key|no\.?)$|(^|[\W_])id($|[\W_]))|[a-z]I[dD]$"
)


def typed(raw: RawColumn, repeats: Places | None = None, are_levels: bool = False) -> Column:
    """Numbers or labels. A text is not read if `repeats` counts all its rows 0 times.

    Levels only name categories, as in a contingency table. There 2+ may stand beside 0 and 1.
    """
    values = raw.items
    if raw.is_text:
        values = read_texts(raw, totals(raw.codes, len(raw.items), repeats), are_levels)
    elif raw.are_labels and len(labels := set(values) - {None}) > MAX_LABELS:
        raise _too_many_labels(raw.locate(labels))
    elif raw.are_truths and are_levels:
        values = [item and TRUTHS[item[0]] for item in raw.items]
    return Column(raw.name, raw, values, assumed=raw.assumed)


def typed_variable(raw: RawColumn, repeats: Places | None = None, if_useful: bool = False) -> Column | None:
    """Dates, numbers or labels. With `if_useful`, None for a column that only names its rows."""
    return as_dates(raw) or (None if if_useful and is_identifier(raw) else typed(raw, repeats))


def is_identifier(raw: RawColumn) -> bool:
    """Labels that nearly all differ; or numbers that all do, under a name such as `id`."""
    counts = np.bincount(raw.codes[~raw.blanks])
    kinds, rows = np.count_nonzero(counts), counts.sum()
    if holds_labels(raw):
        return bool(kinds > MAX_LABELS or (rows > 2 and kinds > UNIQUE_SHARE * rows))
    return bool(kinds == rows > 2) and has_identifying_name(raw)


def holds_labels(raw: RawColumn) -> bool:
    """As its type or its first items show."""
    return raw.are_labels or (raw.is_text and not mostly_numbers(raw.items[:SAMPLE_ROWS]))


def has_identifying_name(raw: RawColumn) -> bool:
    return bool(_IDENTIFIER.search(raw.name or ""))


def read_counts(raw: RawColumn, beside: RawColumn) -> Places:
    """For each row. One with neither a count nor a value `beside` it is an empty row, and counts 0 times."""
    raw = raw.as_texts()
    rows = totals(raw.codes[~(raw.blanks & beside.blanks)], len(raw.items))
    parsed = [_count(text, raw.locate) if n else 0 for text, n in zip(raw.items, rows, strict=True)]
    if sum(count * n for count, n in zip(parsed, rows, strict=True)) > MAX_OBSERVATIONS:
        raise DataError(f"The counts add up to more than {MAX_OBSERVATIONS:.0e}, which is the limit.")
    return np.array(parsed, np.int64)[raw.codes]


def read_flags(raw: RawColumn, kept: Marks) -> Marks:
    """For each row that is kept, whether its value is censored."""
    raw = raw.as_texts()
    texts, codes = in_use(raw.items, raw.codes[kept])
    return np.array([_flag(text, raw.locate) for text in texts], bool)[codes]


def read_texts(
    column: RawColumn, weights: Sequence[int], are_levels: bool = False
) -> list[Number | str | None]:
    """The number or label that each item stands for; None if it is missing or has no weight."""
    if all(weights) and (numbers := _plain_column(column.items, column.decimal)) is not None:
        return numbers
    tally: Counter[str] = Counter()
    for text, weight in zip(column.items, weights, strict=True):
        if weight:
            tally[text] += weight
    if are_levels and _has_classes(tally):
        return list(map(_labels(tally, column.locate).get, column.items))
    return list(map(_meanings(tally, column.locate, column.decimal).get, column.items))


def _plain_column(texts: Sequence[str], decimal: Mark) -> list[Number | str | None] | None:
    """A short cut for plain numbers and gaps, of which there may be millions. None for any other column."""
    gaps = set(filterfalse(PLAIN.fullmatch, texts))
    present = list(filterfalse(gaps.__contains__, texts))
    if not present or not all(map(is_missing, gaps)):
        return None
    if decimal == Mark.COMMA or may_have_thousands_points(present, decimal):
        return None
    try:
        return [None if text in gaps else parse_number(text) for text in texts]
    except OverflowError:
        return None


def _has_classes(texts: Iterable[str]) -> bool:
    """Whether classes such as 2+ stand among numbers. Any other word among them is more likely a slip."""
    words = [text.strip() for text in texts if not (is_number(text) or is_missing(text))]
    return bool(words) and all(map(_CLASS.fullmatch, words))


def _meanings(tally: Mapping[str, int], locate: Locate, decimal: Mark) -> Mapping[str, Number | str]:
    """Read a column as numbers if it mostly holds numbers, and otherwise as labels."""
    present = {text: count for text, count in tally.items() if not is_missing(text)}
    words = {text for text in present if not is_number(text)}
    n = sum(present.values())
    # Readings such as "<0.5" may outnumber the measurements, and are no labels for that.
    censored = len(words) < len(present) and all(map(_BOUND.match, words))
    if not censored and 2 * sum(present[text] for text in words) > n and 2 * len(words) >= len(present):
        return _labels(tally, locate)
    if words:
        raise DataError(
            f"{locate(words)}, which is not a number, in a column of numbers. "
            "Correct it, write NA if it is missing, or remove the row if it is a title, units or a total."
        )
    if infinite := {text for text in present if not text[-1].isdigit() and is_infinite(text)}:
        raise DataError(f"{locate(infinite)}, and no cell holds infinity. Remove it, or mark it as missing.")
    plain = plain_numbers(present, locate, decimal)
    return {text: _number(digits, text, locate) for digits, text in zip(plain, present, strict=True)}


def _flag(text: str, locate: Locate) -> bool:
    flag = _FLAGS.get(text.strip().lower())
    if (spelled := spelling(text)) and not spelled.unit:
        flag = {0.0: False, 1.0: True}.get(float(spelled.with_point or spelled.with_comma or "nan"))
    if flag is None:
        raise DataError(
            f"{locate({text})}, but must say whether the value is censored: "
            "1 or true if it is, and 0 or false if it is not."
        )
    return flag


def _count(text: str, locate: Locate) -> int:
    """A frequency. It is whole, so the comma in 1,000 groups thousands."""
    spelled = spelling(text)
    if spelled and not spelled.unit:
        readings = [plain for plain in (spelled.with_point, spelled.with_comma) if plain]
        values = {number_value(_number(plain, text, locate)) for plain in readings}
        whole = {int(value) for value in values if value.denominator == 1 and value >= 0}
        # A point more often marks decimals: 1.500 is a weight, and 2.000 may be 2.
        if whole and not (len(values) > 1 and "." in text):
            return max(whole)
    raise DataError(f"{locate({text})}, but a count must be a plain whole number, 0 or more.")


def _number(plain: str, text: str, locate: Locate) -> Number:
    try:
        return parse_number(plain)
    except OverflowError:
        raise DataError(f"{locate({text})}, which is out of range: a number may have {RANGE}.") from None


def _labels(texts: Collection[str], locate: Locate) -> dict[str, str]:
    present = [text for text in texts if text.rstrip("\0").strip().lower() not in MISSING]
    measures = {text for text in present if _MEASURE.fullmatch(text.strip()) and not is_number(text)}
    if 2 * len(measures) > len(present):
        raise DataError(f"{locate(measures)}, a number with a unit or more beside it. Keep only the number.")

    labels: dict[str, str] = {}
    names: set[str] = set()
    for text in present:
        label = unicodedata.normalize("NFC", text.rstrip("\0").strip())
        labels[text] = label.lower() if label.lower() in TRUTHS else label
        names.add(labels[text])
        if len(names) > MAX_LABELS:
            raise _too_many_labels(locate(labels))
    # One answer in several letter cases, or a mix of them that would number yes before no.
    answers = [name.lower() for name in sorted(names)]
    if set(answers) <= {"no", "yes"} and answers != sorted(set(answers)):
        return {text: label.lower() for text, label in labels.items()}
    _check_spellings(sorted(names))
    return labels


def _too_many_labels(start: str) -> DataError:
    return DataError(
        f"{start}, one of more than {MAX_LABELS:,} different labels, which is the limit. "
        "Is it a column of names or dates, or of numbers that are stored as text?"
    )


def _check_spellings(labels: Iterable[str]) -> None:
    """Refuse one word typed in two ways. In codes of a letter or two, such as AA and Aa, case has meaning."""
    seen: dict[str, str] = {}
    for label in labels:
        word = folded(label).removesuffix(".")
        if len(set(filter(str.isalpha, word))) > 2 and seen.setdefault(word, label) != label:
            raise DataError(
                f"The labels {quoted(seen[word])} and {quoted(label)} may be one label typed in two ways. "
                "Spell them alike, or give them clearly different names."
            )
