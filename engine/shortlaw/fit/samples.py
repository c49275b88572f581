"""A weighted sample of cells, and the statistics from which a family guesses its arguments."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from shortlaw.fit.grids import RoundingGrid, on_lattice
from shortlaw.machine.fast.layout import Floats

_MOST_TRIMMED = 0.15
"""The share of the weight that may go as strays, at each end."""


def _is_held(shares: Floats) -> NDArray[np.bool_]:
    """Cells that keep under a tenth of the best share of theirs are left out."""
    return np.asarray(shares >= 0.1 * shares.max())


@dataclass(frozen=True)
class Sample:
    x: Floats
    lows: Floats
    highs: Floats
    weights: Floats

    def where(self, weights: Floats) -> "Sample":
        """With these weights."""
        return replace(self, weights=weights)._at(_is_held(weights / self.weights))

    def owned(self, shares: Floats) -> "Sample":
        """One law's shares of the cells, without the strays at the ends that would hold its edges far out.

        A stray goes if its room, priced as in the core, costs more than other laws would pay for it.
        """
        kept = _is_held(shares)
        held = replace(self, weights=shares * self.weights)._at(kept)
        prices = -self.weights[kept] * np.log1p(-shares[kept])
        total, last = held.weights.sum(), len(held.x) - 1
        density, trims = total / 4 / held.half_spread, []
        for step, edges in ((1, held.lows), (-1, held.highs[::-1])):
            gains = density * abs(edges[1:] - edges[0]) - np.cumsum(prices[::step])[:last]
            gains[np.cumsum(held.weights[::step])[:last] > _MOST_TRIMMED * total] = 0.0
            trims.append(int(np.argmax(np.r_[0.0, gains])))
        return held._at(slice(trims[0], last + 1 - trims[1]))

    def _at(self, kept: NDArray[np.bool_] | slice) -> "Sample":
        return Sample(self.x[kept], self.lows[kept], self.highs[kept], self.weights[kept])

    def moved(self, by: float, times: float = 1.0) -> "Sample":
        """As (x + by) times."""
        x, lows, highs = ((column + by) * times for column in (self.x, self.lows, self.highs))
        if times > 0:
            return Sample(x, lows, highs, self.weights)
        return Sample(x[::-1], highs[::-1], lows[::-1], self.weights[::-1])

    def logs(self) -> "Sample":
        return Sample(
            self._logs, np.log(np.maximum(self.lows, self.highs / 4)), np.log(self.highs), self.weights
        )

    def powers(self, exponent: float) -> "Sample":
        logs = self.logs().moved(0, exponent)
        return replace(logs, x=np.exp(logs.x), lows=np.exp(logs.lows), highs=np.exp(logs.highs))

    def exponentials(self) -> "Sample":
        return Sample(np.exp(self.x), np.exp(self.lows), np.exp(self.highs), self.weights)

    def odd_roots(self, degree: int) -> "Sample":
        x, lows, highs = (np.sign(c) * np.abs(c) ** (1 / degree) for c in (self.x, self.lows, self.highs))
        return Sample(x, lows, highs, self.weights)

    @cached_property
    def width(self) -> float:
        """Of one cell. From `lows` to `highs` may lie several, for which one stands."""
        return float(np.min(self.highs - self.lows))

    def share_in(self, grid: RoundingGrid) -> float:
        """Of the weight, how much lies in cells that hold a point of the lattice."""
        return self.average(grid.holds(self.x, self.width).astype(float))

    @cached_property
    def is_whole(self) -> bool:
        """But for under a tenth of the weight, which another component may explain."""
        return bool(self.average(on_lattice(self.x, self.width, 1.0).astype(float)) > 0.9)

    def average(self, values: Floats) -> float:
        """A NumPy float, so that a guess which divides by it gives infinity and raises nothing."""
        return np.sum(values * self.weights) / np.sum(self.weights)

    def quantile(self, share: float) -> float:
        return float(self.x[min(int(np.searchsorted(self._shares, share)), len(self.x) - 1)])

    @cached_property
    def _shares(self) -> Floats:
        return np.asarray(np.cumsum(self.weights) / np.sum(self.weights))

    @cached_property
    def _logs(self) -> Floats:
        return np.asarray(np.log(np.maximum(self.x, self.highs / 2)))

    @cached_property
    def mean(self) -> float:
        return self.average(self.x)

    @cached_property
    def sd(self) -> float:
        """At least a tenth of a cell."""
        return np.float64(self.average((self.x - self.mean) ** 2 + np.square(self.width) / 100)) ** 0.5

    @cached_property
    def log_mean(self) -> float:
        return self.average(self._logs)

    @cached_property
    def log_sd(self) -> float:
        return self.logs().sd

    @cached_property
    def median(self) -> float:
        return self.quantile(0.5)

    @cached_property
    def half_spread(self) -> float:
        # The logs of cells near 0 follow their spans, and so may be out of order.
        spread = abs(self.quantile(0.75) - self.quantile(0.25)) / 2
        return spread or min(self.sd, self.width)

    @property
    def dispersion(self) -> float:
        return self.sd**2 / self.mean

    @property
    def trials(self) -> float:
        """Of a binomial law with these moments, if its chance is at least 0.1."""
        return max(self.high, np.rint(self.mean / max(1 - self.dispersion, 0.1)))

    @property
    def high(self) -> float:
        return np.float64(np.ceil(self.x[-1]))

    @property
    def low_edge(self) -> float:
        return float(self.lows[0])

    @property
    def high_edge(self) -> float:
        return float(self.highs[-1])

    @property
    def inf(self) -> float:
        """All that a family's support asks of its namespace."""
        return math.inf
