"""A column as its distinct items and one code a row, so that each item is parsed once."""

from collections.abc import Callable, Container, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from shortlaw.data.decimals import DOUBLE, Precision, Value
from shortlaw.data.messages import quoted
from shortlaw.data.rows import Places
from shortlaw.data.spellings import Mark, is_missing

Codes = NDArray[np.integer[Any]]
Marks = NDArray[np.bool_]
Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True, eq=False)
class RawColumn:
    """A column as its source holds it."""

    name: str | None
    items: Sequence[Any]
    """Texts still to be read, or else values or labels with None for a missing one. Two may be equal."""
    codes: Codes
    """For each row, the place of its item."""
    where: Callable[[int], str]
    """Names the row at an index, as in "Row 7 of column 'x'"."""
    decimal: Mark = Mark.UNKNOWN
    dates: str | None = None
    """The order of day, month and year, if the user stated it."""
    precision: Precision = DOUBLE
    are_labels: bool = False
    """Whether the items are labels as they stand, as 007 and NA are in a column of type text."""
    are_truths: bool = False
    """Whether the items 0 and 1 were Python's False and True."""
    assumed: tuple[str, ...] = ()
    """What the result should say about how the column was read."""

    @property
    def is_text(self) -> bool:
        return not self.are_labels and bool(self.items) and isinstance(self.items[0], str)

    @property
    def blanks(self) -> Marks:
        """The rows that hold nothing, or a word for a missing number."""
        return self.rows_with(
            map(is_missing, self.items) if self.is_text else (x is None for x in self.items)
        )

    def rows_with(self, marked: Iterable[bool]) -> Marks:
        """From a mark for each item to a mark for each row."""
        return np.fromiter(marked, np.bool_, len(self.items))[self.codes]

    def in_rows(self, rows: Places) -> "RawColumn":
        return replace(self, codes=self.codes[rows], where=lambda index: self.where(int(rows[index])))

    def as_texts(self) -> "RawColumn":
        return (
            self if self.is_text else replace(self, items=list(map(item_text, self.items)), are_labels=False)
        )

    def locate(self, wanted: Container[str]) -> str:
        row = int(self.rows_with(item in wanted for item in self.items).argmax())
        return f"{self.where(row)} holds {quoted(self.items[self.codes[row]])}"


@dataclass(frozen=True, eq=False)
class Column:
    """A column of numbers, of labels or of dates, with gaps."""

    name: str | None
    raw: RawColumn
    values: Sequence[Value | str | None]
    """For each item of `raw`, its number or its label. None for a gap. Dates are days since 1970."""
    moments: Sequence[int | None] | None = None
    """For dates: each item's nanoseconds since 1970."""
    assumed: tuple[str, ...] = ()

    @cached_property
    def known(self) -> Marks:
        """The rows that are no gaps."""
        return self.raw.rows_with(value is not None for value in self.values)

    @cached_property
    def labels(self) -> tuple[str, ...] | None:
        """By code point. None for numbers and dates."""
        present = (value for value in self.values if value is not None)
        if not isinstance(first := next(present, None), str):
            return None
        return tuple(sorted({first, *map(str, present)}))


def item_text(item: Value | str | None) -> str:
    if isinstance(item, tuple):
        return str(Decimal(f"{item[0]}e{item[1]}"))
    return "" if item is None else str(item)


def distinct(keys: Sequence[Key]) -> tuple[list[Key], Places]:
    """The different keys in the order of their first use, and the place of each key among them."""
    places = {key: place for place, key in enumerate(dict.fromkeys(keys))}
    return list(places), np.fromiter(map(places.__getitem__, keys), np.int64, len(keys))


def in_use(items: Sequence[Any], codes: Codes) -> tuple[list[Any], Codes]:
    """The items that some row has, and the codes for that shorter list."""
    used = np.zeros(len(items), np.bool_)
    used[codes] = True
    if used.all():
        return list(items), codes
    return [items[i] for i in np.flatnonzero(used).tolist()], (np.cumsum(used) - 1)[codes]


def totals(codes: Codes, size: int, repeats: Places | None = None) -> list[int]:
    """How often each code occurs. Weights in bincount would be rounded to floats."""
    sums = np.zeros(size, np.int64)
    np.add.at(sums, codes, 1 if repeats is None else repeats)
    return list(sums.tolist())
