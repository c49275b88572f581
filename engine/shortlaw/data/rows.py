"""Observations row by row, with the input columns that stand beside them."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

Places = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Input:
    """A column that a program may read. Its values are exact as typed, and are put in no cells."""

    name: str
    values: tuple[Fraction, ...]
    """The distinct values, ascending. For labels they are 0, 1, 2, ..."""
    places: Places
    """For each row, the place of its value in `values`."""
    labels: tuple[str, ...] | None = None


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
    """Of the file's rows that have every input and any named count, the places of those left out."""
    counted_by: str | None = None
    """The name of the column of counts."""
    without_inputs: int = 0
    """Of the observations that were dropped, how many have a value, and lack only an input."""
