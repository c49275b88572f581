"""Rows with their context, for models that vary. To a fit they are bins, each with a weight."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar, cast

import numpy as np

from shortlaw.fit.bins import BinnedData
from shortlaw.fit.samples import Sample
from shortlaw.machine.fast.cells import centres
from shortlaw.machine.fast.compiler import float_ball
from shortlaw.machine.fast.layout import ESTIMATE, Floats, Integers
from shortlaw.machine.fast.row_arrays import RowArrays
from shortlaw.machine.fast.run import NO_HOLES

T = TypeVar("T")
_KEPT_EXTREMES = 2
"""So many rows at each end are in every sample, since they decide where a law may end."""
_DEAREST_ROW = 1e3
"""In nats. It keeps finite what `anything` spends on a row."""
_MOST_EARLY_ROWS = 1 << 12
"""A longer lag is priced as this one."""


@dataclass(frozen=True, eq=False, kw_only=True)
class RowSample(BinnedData):
    """Some of the rows, in their order, with counts that add up to those of all."""

    arrays: RowArrays
    chosen: Integers
    centres: Floats | None = None
    """Those of the occupied cells, as `x` has them."""
    notes: dict[str, object] = field(default_factory=dict)
    """What the search works out from these rows once in each process."""

    @staticmethod
    def of(arrays: RowArrays, centres: Floats, width: float, size: float) -> "RowSample":
        """`centres` are those of the occupied cells."""
        is_whole = len(arrays) <= size
        chosen, counts = (np.arange(len(arrays)), arrays.weights) if is_whole else _drawn(arrays, int(size))
        x, is_tail = centres[arrays.rows.places[chosen]], arrays.records["is_tail"][chosen] > 0
        return RowSample(
            x, counts, width, arrays.symbols, is_tail, arrays=arrays, chosen=chosen, centres=centres
        )

    @staticmethod
    def every(arrays: RowArrays) -> "RowSample":
        """All the rows, in the data's own units."""
        return RowSample.of(arrays, centres(arrays.data), float_ball(arrays.data.resolution)[0], math.inf)

    @staticmethod
    def at(arrays: RowArrays, chosen: Integers) -> "RowSample":
        """These rows, for formulas to read."""
        x, is_tail = (arrays.records[name][chosen] for name in ("value", "is_tail"))
        return RowSample(
            x, arrays.weights[chosen], 1.0, arrays.symbols, is_tail > 0, arrays=arrays, chosen=chosen
        )

    def noted(self, key: str, make: Callable[[], T]) -> T:
        if key not in self.notes:
            self.notes[key] = make()
        return cast(T, self.notes[key])

    @property
    def whole(self) -> "RowSample":
        """All the rows, in the same units."""
        if (own := self.centres) is None:
            return RowSample.every(self.arrays)
        return self.noted("whole", lambda: RowSample.of(self.arrays, own, self.width, math.inf))

    @cached_property
    def positions(self) -> Integers:
        """From 0, with the gaps counted."""
        return self.arrays.rows.positions(self.chosen)

    @property
    def stands_for(self) -> float:
        """How many rows each one stands for."""
        return len(self.arrays) / len(self.chosen)

    @cached_property
    def _inputs(self) -> Floats:
        inputs = np.ascontiguousarray(self.arrays.inputs[self.chosen].T)
        for column, given in zip(inputs, self.arrays.rows.inputs, strict=False):
            if given.has_missing:
                column[np.isnan(column)] = float_ball(given.stand_in)[0]
        return inputs

    def input(self, place: int) -> Floats:
        """With the stand-in where it is missing."""
        return np.asarray(self._inputs[place])

    def past(self, lag: Floats | float) -> Floats:
        """In a gap it gives the observation before, and before the first that one. A fit leaves those out."""
        earlier, times = np.nan_to_num(self.positions - lag), self.arrays.rows.times
        earlier = earlier if times is None else times.searchsorted(earlier, "right") - 1
        earlier = np.clip(earlier, 0, len(self.arrays) - 1)
        # A lag of 0 would read the observation itself, and fit it perfectly.
        return np.where(lag >= 1, self.arrays.records["value"][earlier.astype(np.int64)], np.nan)

    def early_nats(self, lag: float) -> float:
        """What `anything` spends on so many first rows."""
        return float(self._early_nats[min(int(lag), len(self._early_nats) - 1)]) if lag else 0.0

    @cached_property
    def _early_nats(self) -> Floats:
        first = np.arange(min(len(self.arrays), _MOST_EARLY_ROWS))
        return np.append(0.0, np.cumsum(self._last_resort_nats(first)))

    @cached_property
    def last_resort_nats(self) -> Floats:
        """What `anything` spends on each row."""
        return self._last_resort_nats(self.chosen)

    def _last_resort_nats(self, rows: Integers) -> Floats:
        masses = self.arrays.log_masses(self.arrays.last_resort, NO_HOLES, rows, ESTIMATE)[0][0]
        return np.asarray(np.minimum(-masses, _DEAREST_ROW))

    def counts_after(self, lag: float) -> Floats:
        """Without so many first rows."""
        counts = self.counts * (self.chosen >= lag)
        return np.asarray(counts * (max(self.n - lag, 0) / (counts.sum() or 1.0))) if lag else self.counts

    @cached_property
    def distinct(self) -> tuple[Integers, Integers]:
        """A row for each value, and the place of each row's value among those."""
        _, firsts, places = np.unique(self.x, return_index=True, return_inverse=True)
        return firsts, places

    @cached_property
    def sample(self) -> Sample:
        (firsts, places), (lows, highs, _) = self.distinct, self.extents
        return Sample(
            self.x[firsts], lows[firsts], highs[firsts], np.bincount(places, self.counts).astype(float)
        )

    def merged_counts(self, shares: Floats) -> Floats:
        return np.bincount(self.distinct[1], shares * self.counts).astype(float)


def _drawn(arrays: RowArrays, size: int) -> tuple[Integers, Floats]:
    """One row from each of equal slices of the values, and the most extreme rows for themselves.

    So a law that reads no context costs about the same on the sample as on all the rows.
    """
    rng, weights = np.random.default_rng(size), arrays.weights
    order = np.argsort(arrays.rows.places + rng.random(len(arrays)), kind="stable")
    lowest, middle, highest = np.split(order, [_KEPT_EXTREMES, -_KEPT_EXTREMES])
    ends, slices = np.cumsum(weights[middle]), size - 2 * _KEPT_EXTREMES
    marks = (np.arange(slices) + rng.random(slices)) * (ends[-1] / slices)
    drawn = middle.take(ends.searchsorted(marks), mode="clip")
    chosen, places = np.unique(np.r_[drawn, lowest, highest], return_inverse=True)
    counts = np.r_[np.full(slices, ends[-1] / slices), weights[lowest], weights[highest]]
    return chosen, np.bincount(places, counts).astype(float)
