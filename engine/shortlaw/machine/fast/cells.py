"""Observations as the arrays that the fast machine reads."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from shortlaw.data.observations import Observations
from shortlaw.information.types import type_bits
from shortlaw.machine.fast.balls import HUGE, ROUNDING, TINY
from shortlaw.machine.fast.layout import ESTIMATE, LOWER, UPPER, Floats, Integers, Records

BIN = np.dtype(
    [(name, "f8") for name in ("low", "high", "mean_low", "mean_high")]
    + [(name, "f8") for name in ("count", "off_wholes", "floor_after", "is_tail")],
    align=True,
)
"""`floor_after` is the least, in nats, that any law can spend on the bins after this one in its level.

`mean_low` and `mean_high` enclose the mean of its observations' cells. A tail holds censored observations.
`off_wholes` counts the observations whose cells hold no whole number.
"""

Binned = tuple[Records, Integers, float, float]
"""What the screen needs of the cells: `bins`, `levels`, `width` and `floor_bits`."""

_FEWEST_BINS, _LEVEL_GROWTH = 3, 4
"""The first level has so many bins, and each later one so many times as many."""
_CELLS_A_FINE_BIN = 100
"""In a bin that spans more, the cell at the mean is capped by its density too."""


def centres(data: Observations, origin: int = 0) -> Floats:
    """The middle of each cell, measured from the middle of cell `origin`, and at most HUGE in size."""
    above, below = data.resolution.as_integer_ratio()
    if max(-data.cells[0], data.cells[-1], abs(origin)) < 2**52 and max(above, below) <= 10**22:
        steps: Floats = np.array(data.cells, dtype=float) - origin
        return steps * float(above) / float(below)
    return np.array([nearest((cell - origin) * data.resolution) for cell in data.cells])


def nearest(value: Fraction) -> float:
    return float(value) if abs(value) < HUGE else HUGE if value > 0 else -HUGE


def _edge_error(data: Observations, middle: Floats, width: float) -> Floats:
    above, below = data.resolution.as_integer_ratio()
    if below.bit_count() == 1 and below < 2**64 and max(-data.cells[0], data.cells[-1], 1) * above < 2**51:
        return np.zeros(len(middle))  # With exact edges, an atom on one counts in a single cell.
    size = np.abs(middle) + width
    return np.where(size < HUGE, 4 * ROUNDING * size + TINY, math.inf)


def _edges(low: Floats, high: Floats, edge_error: Floats, direction: float) -> tuple[Floats, Floats]:
    if not direction:
        return low, high
    start, end = low - direction * edge_error, high + direction * edge_error
    if direction > 0 and np.isinf(edge_error).any():
        # A cell beyond the range of floats is still at least half as far from 0 as its middle.
        near = np.where(np.isinf(edge_error), 0.24 * (low + high), 0.0)
        return np.where(near > 0, near, start), np.where(near < 0, near, end)
    return start, end


@dataclass(frozen=True)
class Cells:
    low: Floats
    high: Floats
    edge_error: Floats
    """A bound on the error in each cell's two edges. It is infinite for a cell beyond the range of floats."""
    counts: Floats
    tail_counts: Floats
    """Of the censored observations, which `counts` leaves out."""
    width: float
    floor_bits: float
    symbols: int | None
    bins: Records
    """Levels of ever finer bins, end to end. The last level is the cells themselves."""
    levels: Integers

    @property
    def binned(self) -> Binned:
        return self.bins, self.levels, self.width, self.floor_bits

    def edges(self, direction: float) -> tuple[Floats, Floats]:
        """Widened by their errors if `direction` is UPPER, and narrowed if it is LOWER."""
        return self._directed_edges[direction]

    @cached_property
    def _directed_edges(self) -> dict[float, tuple[Floats, Floats]]:
        return {
            direction: _edges(self.low, self.high, self.edge_error, direction)
            for direction in (UPPER, ESTIMATE, LOWER)
        }

    @staticmethod
    def of(data: Observations) -> "Cells":
        middle, width = centres(data), nearest(data.resolution)
        tail_counts = np.array(data.censored or [0] * len(middle), dtype=float)
        counts = np.array(data.counts, dtype=float) - tail_counts
        low, high, edge_error = middle - width / 2, middle + width / 2, _edge_error(data, middle, width)
        widest = width if width == data.resolution else width * (1 + 2 * ROUNDING) + TINY
        levels = _levels(*_edges(low, high, edge_error, UPPER), counts, tail_counts)
        seen = [n for _, n, is_censored in data.events() if not is_censored] if data.censored else data.counts
        return Cells(
            low,
            high,
            edge_error,
            counts,
            tail_counts,
            math.inf if width == HUGE else widest,
            type_bits(seen),
            len(data.labels) if data.labels else None,
            np.concatenate(levels),
            np.cumsum([0, *map(len, levels)]),
        )


def _levels(low: Floats, high: Floats, counts: Floats, tail_counts: Floats) -> list[Records]:
    def binned(counts: Floats) -> list[Records]:
        kept = counts > 0
        if not kept.any():
            return [np.zeros(0, BIN)]
        columns = low[kept], high[kept], counts[kept]
        return [_level(*columns, starts) for starts in _partitions(columns[2])]

    cells, tails = binned(counts), binned(tail_counts)
    for bins in tails:
        bins["high"] = bins["mean_high"] = math.inf
        bins["floor_after"], bins["off_wholes"], bins["is_tail"] = 0.0, 0.0, True
    depth = max(len(cells), len(tails))
    return [
        np.concatenate([side[min(level, len(side) - 1)] for side in (cells, tails)]) for level in range(depth)
    ]


def _partitions(counts: Floats) -> list[Integers]:
    """The first cell of each bin, for each level. The outermost cells stand alone, as most laws miss them."""
    cells, bins = len(counts), _FEWEST_BINS
    partitions: list[Integers] = []
    shares = (np.cumsum(counts) - counts / 2) / counts.sum()
    # A level is worth its time only if it has far fewer bins than there are cells.
    while cells > 8 * max(bins, 6) or (partitions and cells > 2 * bins):
        # The density changes fastest in the tails, so bins there hold fewer observations.
        cuts = (1 - np.cos(np.linspace(0, math.pi, bins + 1)[1:-1])) / 2
        starts = np.concatenate([[0, 1, cells - 1], np.searchsorted(shares, cuts)])
        partitions.append(np.unique(starts[starts < cells]))
        bins *= _LEVEL_GROWTH
    return [*partitions, np.arange(cells)]


def _level(low: Floats, high: Floats, counts: Floats, starts: Integers) -> Records:
    bins = np.zeros(len(starts), BIN)
    bins["low"], bins["high"] = low[starts], high[np.append(starts[1:], len(counts)) - 1]
    bins["count"] = np.add.reduceat(counts, starts)
    bins["off_wholes"] = np.add.reduceat(counts * (np.floor(high) < low), starts)
    sizes = np.diff(starts, append=len(counts))
    with np.errstate(all="ignore"):
        uncertainty = (
            2 * ROUNDING * (sizes + 2) * np.maximum(np.abs(bins["low"]), np.abs(bins["high"])) + TINY
        )
        mean_low, mean_high = (np.add.reduceat(counts * edge, starts) / bins["count"] for edge in (low, high))
        is_sound = np.isfinite(mean_low + mean_high + uncertainty) & (sizes > 1)
        bins["mean_low"] = np.where(is_sound, mean_low - uncertainty, bins["low"])
        bins["mean_high"] = np.where(is_sound, mean_high + uncertainty, bins["high"])
        if len(starts) < len(counts):
            # A bin that is wider than a cell is capped by its density, which is far quicker than two tails.
            # So is the cell at its mean, where cells are so fine that this loses next to nothing.
            hair = np.nan_to_num((high - low)[starts] / 500, posinf=0)
            is_fine = bins["high"] - bins["low"] > _CELLS_A_FINE_BIN * (high - low)[starts]
            bins["low"] -= hair * (sizes == 1)
            bins["mean_low"] -= hair * ((sizes == 1) | is_fine)
    weight = bins["count"].copy()
    weight[[0, -1]] = math.inf
    order = np.argsort(-weight, kind="stable")
    bins = bins[order]

    def after(values: Floats) -> Floats:
        return np.append(np.cumsum(values[::-1])[::-1][1:], 0.0)

    rest = after(bins["count"])
    whole = rest * np.log(np.maximum(rest, 1))
    bins["floor_after"] = whole * (1 - 1e-10) - after(np.add.reduceat(counts * np.log(counts), starts)[order])
    return bins
