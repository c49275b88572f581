"""Observations row by row, with the input columns that stand beside them."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from shortlaw.data.decimals import decimal_text

Places = NDArray[np.int64]


def _digits(value: Fraction) -> float:
    try:
        return len(decimal_text(value).strip("-0."))
    except ValueError:  # They never end.
        return math.inf


@dataclass(frozen=True, eq=False)
class Input:
    """A column that a program may read. Its values are exact as typed, and are put in no cells."""

    name: str
    values: tuple[Fraction, ...]
    """The distinct values, ascending. For labels they are 0, 1, 2, ..."""
    places: Places
    """For each row, the place of its value in `values`. If it is missing, the place after the last."""
    labels: tuple[str, ...] | None = None
    is_time: bool = False
    """Whether its values are dates, as days since 1970."""

    def value(self, row: int) -> Fraction | None:
        return self.values[place] if (place := self.places[row]) < len(self.values) else None

    @cached_property
    def has_missing(self) -> bool:
        return bool((self.places == len(self.values)).any())

    @cached_property
    def filled(self) -> "Input":
        """With the stand-in for each missing value."""
        if not self.has_missing:
            return self
        values = self.values or (self.stand_in,)
        return replace(
            self,
            values=values,
            places=np.where(self.places < len(self.values), self.places, values.index(self.stand_in)),
        )

    @cached_property
    def stand_in(self) -> Fraction:
        """The commonest label; or, of the numbers around the median, the one with the fewest digits."""
        if not len(known := self.places[self.places < len(self.values)]):
            return Fraction(0)
        if self.labels or len(self.values) <= 2:
            return self.values[int(np.bincount(known).argmax())]
        low, high = np.quantile(known, [0.4, 0.6], method="nearest").tolist()
        return min(self.values[low : high + 1], key=_digits)

    def in_rows(self, places: Places) -> "Input":
        """For rows that have these places, with only the values that they have. Labels are renumbered."""
        used, places = np.unique(places, return_inverse=True)
        kept = used[used < len(self.values)].tolist()
        labels = self.labels and tuple(self.labels[place] for place in kept)
        values = map(Fraction, range(len(kept))) if labels else map(self.values.__getitem__, kept)
        return Input(self.name, tuple(values), places, labels or None, self.is_time)


@dataclass(frozen=True, eq=False)
class Rows:
    """In the order of the file, without the rows that were dropped or that occur 0 times."""

    places: Places
    """For each row, the place of its cell among the occupied cells."""
    repeats: Places | None = None
    """How often each row occurs. None if all occur once, as they always do in ordered data."""
    censored: NDArray[np.bool_] | None = None
    inputs: tuple[Input, ...] = ()
    skipped: Places | None = None
    """Of the file's rows that have any named count, the places of those left out."""
    counted_by: str | None = None
    """The name of the column of counts."""
    censored_by: str | None = None
    """The name of the column of flags."""
    are_complete: bool = True
    """Whether each of those rows, left out or not, has every input."""
    times: Places | None = None
    """For ordered data with gaps: each row's position, from 0."""
    future: "Future | None" = None

    @property
    def span(self) -> int:
        """The number of positions, gaps included."""
        return len(self.places) if self.times is None else int(self.times[-1]) + 1

    def positions(self, chosen: Places) -> Places:
        return chosen if self.times is None else self.times[chosen]

    def earlier(self, chosen: Places, lag: int) -> Places:
        """The rows that lie so many positions before these. -1 stands for a gap, or for before the start."""
        wanted = self.positions(chosen) - min(lag, self.span)
        if self.times is None:
            return np.maximum(wanted, -1)
        found = self.times.searchsorted(wanted)
        return np.where(self.times[found] == wanted, found, -1)


@dataclass(frozen=True, eq=False)
class Future:
    """The rows after the last observation. They hold the inputs for a forecast."""

    times: Places
    inputs: tuple[Input, ...]
