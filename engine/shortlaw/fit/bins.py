"""The data as a fit sees it: in floats, and in a few cells that stand for the rest."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from shortlaw.fit.grids import RoundingGrid
from shortlaw.fit.samples import Sample
from shortlaw.machine.fast.layout import Floats, Integers

UPPER_EDGE = 0.5 - 2.0**-30
"""Of a cell, in widths from its middle. It is a little low, which puts an atom there in the upper cell."""
_KEPT_SPIKES, _SPIKE_EXCESS = 30, 1.8
"""Up to so many cells stand alone, if their counts pass their neighbours' by so many standard deviations."""
_KEPT_TAIL = 4
"""So many cells at each end stand alone, since they decide where a law may end."""
_KEPT_GAPS = 6
"""No bin reaches across so many of the gaps that are widest beside their neighbours."""
_BEFORE = np.array([1.0] * 5 + [0.0] * 6)
"""In a convolution, it sums the five neighbours on one side."""


@dataclass(frozen=True, eq=False)
class BinnedData:
    x: Floats
    counts: Floats
    width: float
    symbols: int | None
    is_tail: NDArray[np.bool_]
    """Whether the observations there are censored. A cell may come twice, once for each kind."""
    spans: tuple[Floats, Floats] | None = None
    """The first and the last of the cells for which each one stands."""

    @cached_property
    def cells(self) -> Floats:
        """Low edges, high edges, and what to add to the log of the mass between them."""
        return self._with_tails(self._intervals(self.x, self.x))

    @cached_property
    def stretches(self) -> Floats:
        """The same, for the mean mass of a cell over each span, which a narrow peak cannot exploit."""
        return self._with_tails(self.extents)

    @cached_property
    def extents(self) -> Floats:
        return self._intervals(*self.spans or (self.x, self.x))

    def _with_tails(self, intervals: Floats) -> Floats:
        tails = [self._intervals(self.x, self.x)[0], np.full(len(self.x), math.inf), np.zeros(len(self.x))]
        return np.where(self.is_tail, np.array(tails), intervals)

    def stands_alone(self, x: Floats) -> NDArray[np.bool_]:
        """Whether each of these cells is here, and stands only for itself."""
        return np.isin(x, self.x[self.spans[0] == self.spans[1]] if self.spans else self.x)

    def is_merged(self, x: Floats) -> NDArray[np.bool_]:
        """Whether each of these cells is here, and stands for others too."""
        return np.isin(x, self.x) & ~self.stands_alone(x)

    def _intervals(self, first: Floats, last: Floats) -> Floats:
        # Floats cannot tell the edges of a far cell apart, so it is widened.
        widths = np.maximum(self.width, 1e-10 * np.maximum(np.abs(first), np.abs(last)))
        low, high = first - widths * (1 - UPPER_EDGE), last + widths * UPPER_EDGE
        return np.array([low, high, math.log(self.width) - np.log(high - low)])

    @cached_property
    def n(self) -> float:
        return float(self.counts.sum())

    @cached_property
    def ranks(self) -> Floats:
        """For each, the share of the observations that lie below it."""
        places = np.unique(self.x, return_inverse=True)[1]
        counts = np.bincount(places, self.counts)
        return np.asarray((np.cumsum(counts) - counts / 2)[places] / self.n)

    @cached_property
    def sample(self) -> Sample:
        lows, highs, _ = self.extents
        return Sample(self.x, lows, highs, self.counts)

    def merged_counts(self, shares: Floats) -> Floats:
        """These shares of the counts, for each cell of `sample`."""
        return shares * self.counts

    def sample_with(self, shares: Floats) -> Sample:
        return self.sample.owned(np.minimum(self.merged_counts(shares) / self.sample.weights, 1))

    def thinned(self, bins: int, grids: list[RoundingGrid]) -> "BinnedData":
        """One cell for each bin and class of roundness. Spikes and the outermost cells stand alone."""
        if len(self.x) <= 1.5 * bins:  # Too little would be saved.
            return self
        shares = (np.cumsum(self.counts) - self.counts / 2) / self.n
        # Bins are narrow where observations are dense, in the tails, and across gaps. So they go mostly
        # by rank, and partly by place.
        ranks = np.arccos(1 - 2 * shares) / math.pi
        spread = max(self.sample.quantile(0.75) - self.sample.quantile(0.25), self.width)
        places = np.arcsinh((self.x - self.sample.median) / spread)
        groups = (bins * (0.7 * ranks + 0.3 * (places - places[0]) / np.ptp(places))).astype(np.int64)
        groups = 2 * groups + self.is_tail
        for grid in grids:
            groups = 2 * groups + grid.holds(self.x, self.width)
        usual = np.convolve(self.counts, _BEFORE + _BEFORE[::-1], "same") / 10
        excess = (self.counts - usual) / np.sqrt(usual)
        spikes = np.argsort(-excess, kind="stable")[:_KEPT_SPIKES]
        spikes = spikes[(excess[spikes] > _SPIKE_EXCESS) & (self.counts[spikes] > 2)]
        # A gap that is wide beside its neighbours may be where a component ends.
        gaps = np.diff(self.x)
        beside = np.minimum(*(np.convolve(gaps, side, "same") for side in (_BEFORE, _BEFORE[::-1])))
        ends = np.argsort(beside / gaps, kind="stable")[:_KEPT_GAPS]
        ends = ends[gaps[ends] > 2 * beside[ends]]
        groups = 2 * _KEPT_GAPS * groups + np.searchsorted(np.sort(ends), np.arange(len(groups)))
        alone = np.r_[spikes, :_KEPT_TAIL, -_KEPT_TAIL:0, ends, ends + 1]
        groups[alone] = -1 - np.arange(len(alone))
        return self._merged(np.unique(groups, return_inverse=True)[1])

    def _merged(self, groups: Integers) -> "BinnedData":
        counts = np.bincount(groups, self.counts).astype(float)
        means = np.bincount(groups, self.counts * self.x) / counts
        by_distance = np.lexsort((np.abs(self.x - means[groups]), groups))
        nearest = by_distance[np.searchsorted(groups[by_distance], np.arange(len(counts)))]
        order = np.argsort(nearest)
        first, last = self.x[nearest], self.x[nearest]
        np.minimum.at(first, groups, self.x)
        np.maximum.at(last, groups, self.x)
        kept, spans = nearest[order], (first[order], last[order])
        return replace(self, x=self.x[kept], counts=counts[order], is_tail=self.is_tail[kept], spans=spans)
