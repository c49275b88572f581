"""New rows, read as the columns were that a law was fitted to. A slip in one cell stays in its row."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shortlaw.data.cells import without_float_noise
from shortlaw.data.coded import Coded, Codes, Value
from shortlaw.data.columns import folded
from shortlaw.data.decimals import decimal_text, number_value
from shortlaw.data.spellings import is_infinite, is_missing, is_number
from shortlaw.data.texts import TRUTHS, read_texts

_RATIO = re.compile(r"[-+]?\d{1,400}/0*[1-9]\d{0,400}")


@dataclass(frozen=True, eq=False)
class NewColumn:
    values: Sequence[Value | None]
    """For each item its number, or that of its label. None if it is unknown."""
    codes: Codes
    strangers: dict[int, str]
    """The items that are not missing, but are no number or no known label."""

    @staticmethod
    def of(column: Coded, labels: Sequence[str] | None) -> "NewColumn":
        items = [
            None
            if isinstance(one, str)
            and column.is_text
            and is_missing(one)
            and one.strip() not in (labels or ())
            else one
            for one in column.items
        ]
        values = _numbers(column, items) if labels is None else _label_numbers(items, labels)
        pairs = enumerate(zip(items, values, strict=True))
        return NewColumn(
            values,
            column.codes,
            {k: _text(item) for k, (item, value) in pairs if value is None and item is not None},
        )

    @staticmethod
    def unknown(size: int) -> "NewColumn":
        return NewColumn([None], np.zeros(size, np.int64), {})

    def floats(self) -> NDArray[np.float64]:
        """NaN where it is unknown."""
        texts = (
            "nan" if one is None else f"{one[0]}e{one[1]}" if isinstance(one, tuple) else one
            for one in self.values
        )
        return np.fromiter(map(float, texts), float, len(self.values))[self.codes]

    def exact(self, row: int) -> Fraction | None:
        value = self.values[self.codes[row]]
        return number_value(value) if isinstance(value, tuple) else value

    def strange_rows(self) -> dict[int, str]:
        rows = np.flatnonzero(np.isin(self.codes, list(self.strangers)))
        return {row: self.strangers[int(self.codes[row])] for row in rows.tolist()}


def _text(item: Value | str) -> str:
    return (
        item
        if isinstance(item, str)
        else decimal_text(number_value(item))
        if isinstance(item, tuple)
        else str(item)
    )


def _numbers(column: Coded, items: list[Any]) -> Sequence[Value | None]:
    if not any(isinstance(one, str) for one in items):
        return without_float_noise(items)
    texts = [
        one if one and is_number(one) and not (is_infinite(one) and not one[-1].isdigit()) else ""
        for one in items
    ]
    numbers: list[Any] = read_texts(replace(column, items=texts), [1] * len(texts))
    for place, word in ((k, one.strip().lower()) for k, one in enumerate(items) if one and not texts[k]):
        numbers[place] = (
            (TRUTHS.index(word), 0) if word in TRUTHS else Fraction(word) if _RATIO.fullmatch(word) else None
        )
    return without_float_noise(numbers)


def _label_numbers(items: list[Any], labels: Sequence[str]) -> list[Value | None]:
    """A label may differ in case or spacing, if that leaves no doubt."""
    times = Counter(map(folded, labels))
    numbers = {folded(label): k for k, label in enumerate(labels) if times[folded(label)] == 1}
    numbers |= {str(TRUTHS.index(word)): k for word, k in numbers.items() if word in TRUTHS}
    exact = {label: k for k, label in enumerate(labels)}

    def number(text: str) -> int | None:
        return exact.get(
            text, exact.get(unicodedata.normalize("NFC", text.strip()), numbers.get(folded(text)))
        )

    return [None if item is None or (k := number(_text(item))) is None else (k, 0) for item in items]
