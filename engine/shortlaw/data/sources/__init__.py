"""Where named columns come from: text, workbooks, Parquet, frames and Python values."""

from abc import ABC, abstractmethod
from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from shortlaw.data.columns import Column, RawColumn
from shortlaw.data.names import Chosen, Wanted, choose_columns
from shortlaw.data.spellings import Mark


class Hints(NamedTuple):
    """What is known about a table before it is looked at."""

    names: Sequence[str] = ()
    """Columns that the user expects."""
    header: bool | None = None
    decimal: Mark | None = None
    dates: str | None = None
    separator: str | None = None


class Remarks(NamedTuple):
    """As in `Observations`."""

    assumed: tuple[str, ...] = ()
    skipped: int = 0


class Source(ABC):
    """A table whose columns are read when they are asked for. Each is known by its place in `names`."""

    column_option = "--column"
    may_hold_totals = False
    """Whether a person may have typed a total as its first or last row."""

    def __init__(self, names: list[str], hints: Hints, row_numbers: Container[int] = ()) -> None:
        self.names, self.hints = names, hints
        self.row_numbers = row_numbers
        """The columns in which pandas and R number the rows."""

    @abstractmethod
    def is_numeric(self, place: int) -> bool: ...

    @abstractmethod
    def _columns(self, places: Sequence[int]) -> Iterable[RawColumn]: ...

    def columns(self, places: Sequence[int]) -> dict[int, RawColumn]:
        """As they stand, and all with the same rows. One call reads them in one pass."""
        places = list(dict.fromkeys(places))
        return {
            place: replace(raw, decimal=self.hints.decimal or raw.decimal, dates=self.hints.dates)
            for place, raw in zip(places, self._columns(places), strict=True)
        }

    def read(self, places: Sequence[int], numbers: Container[int] = ()) -> dict[int, RawColumn]:
        """The columns of data whose kinds are not known, but for those that must hold `numbers`."""
        return self.columns(places)

    def choose(self, wanted: Wanted) -> Chosen:
        return choose_columns(self.names, wanted, self.is_numeric, self.column_option)

    def input_name(self, place: int) -> str:
        return self.names[place] or f"x{place + 1}"

    def previews(self, but: int) -> Iterable[RawColumn]:
        """At least the first rows of each other column that may hold times."""
        return ()

    def remarks(self, places: Sequence[int], columns: Sequence[Column]) -> Remarks:
        """On the places that were read and the columns made of them, both with the explained one first.

        Raises DataError if they show that the table was misread.
        """
        return Remarks()
