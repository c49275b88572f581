"""A column as its distinct items and one code a row, so that each item is parsed once."""

from collections.abc import Callable, Container, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from shortlaw.data.decimals import Number
from shortlaw.data.messages import quoted
from shortlaw.data.resolution import DOUBLE, Precision
from shortlaw.data.rows import Places
from shortlaw.data.spellings import Mark

Value = Number | Fraction
"""A Fraction stands for a value whose decimal form never ends."""
Codes = NDArray[np.integer[Any]]
Key = TypeVar("Key", bound=Hashable)


class Indexed(NamedTuple):
    """A column as its container holds it: some items, and each row's place among them, or -1 if missing."""

    items: list[Any]
    codes: Codes
    are_labels: bool


Plain = NDArray[Any] | list[Any] | Indexed
"""A column that is free of the library that held it."""


@dataclass(frozen=True, eq=False)
class Coded:
    name: str | None
    items: Sequence[Any]
    """Texts still to be read, or else values or labels with None for a missing one. Two may be equal."""
    codes: Codes
    """For each row, the place of its item."""
    where: Callable[[int], str]
    """Names the row at an index, as in "Row 7 of column 'x'"."""
    decimal: Mark = Mark.UNKNOWN
    precision: Precision = DOUBLE
    are_levels: bool = False
    """Whether the items only name categories, as in a contingency table."""
    are_labels: bool = False
    """Whether the items are labels as they stand, as 007 and NA are in a column of type text."""
    are_times: bool = False
    """Whether the items are days since 1970, which were written as dates."""
    assumed: tuple[str, ...] = ()
    """What the result should say about how the column was read."""

    @property
    def is_text(self) -> bool:
        return not self.are_labels and bool(self.items) and isinstance(self.items[0], str)

    def rows_with(self, marked: Iterable[bool]) -> NDArray[np.bool_]:
        """From a mark for each item to a mark for each row."""
        return np.fromiter(marked, np.bool_, len(self.items))[self.codes]

    def in_rows(self, rows: Places) -> "Coded":
        return replace(self, codes=self.codes[rows], where=lambda index: self.where(int(rows[index])))

    def locate(self, wanted: Container[str]) -> str:
        row = int(self.rows_with(item in wanted for item in self.items).argmax())
        return f"{self.where(row)} holds {quoted(self.items[self.codes[row]])}"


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
