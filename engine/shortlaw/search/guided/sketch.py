"""The data as the guided lane sees it: in floats, near 0, and in a few cells that stand for the rest."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from shortlaw.data.observations import Observations
from shortlaw.language.primitives import literal
from shortlaw.machine.fast.cells import centres
from shortlaw.machine.fast.layout import Floats, Integers
from shortlaw.search.guided.heaps import Heap, find_heaps, has_fixed_digits
from shortlaw.search.guided.samples import Sample

_FEWEST_BINS, _MOST_BINS, _FINE_BINS = 96, 600, 1500
_KEPT_SPIKES, _KEPT_TAIL, _KEPT_GAPS = 30, 4, 6
_BEFORE = np.array([1.0] * 5 + [0.0] * 6)
_FARTHEST_IN_SPREADS = 3000
_FLOAT_DECADES = 100


@dataclass(frozen=True)
class Sketch:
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

    def _intervals(self, first: Floats, last: Floats) -> Floats:
        # Floats cannot tell the edges of a far cell apart, so it is widened.
        widths = np.maximum(self.width, 1e-10 * np.maximum(np.abs(first), np.abs(last)))
        # Both edges are a little low, which puts an atom on an edge in the upper cell.
        low, high = first - widths * (0.5 + 2.0**-30), last + widths * (0.5 - 2.0**-30)
        return np.array([low, high, math.log(self.width) - np.log(high - low)])

    @cached_property
    def n(self) -> float:
        return float(self.counts.sum())

    @cached_property
    def ideal_bits(self) -> float:
        """About what the true law would spend: the cost of these counts as a histogram, and their noise."""
        logs = np.log(self.counts / self.n) + self.extents[2]
        return float(len(self.x) / 2 - np.sum((self.counts * logs)[~self.is_tail])) / math.log(2)

    @cached_property
    def sample(self) -> Sample:
        lows, highs, _ = self.extents
        return Sample(self.x, lows, highs, self.counts)

    def thinned(self, bins: int, heaps: list[Heap]) -> "Sketch":
        """One cell for each bin and class of roundness. Spikes and the outermost cells stand alone."""
        if len(self.x) <= 1.5 * bins:
            return self
        shares = (np.cumsum(self.counts) - self.counts / 2) / self.n
        # Bins are narrow where observations are dense, in the tails, and across gaps.
        ranks = np.arccos(1 - 2 * shares) / math.pi
        spread = max(self.sample.quantile(0.75) - self.sample.quantile(0.25), self.width)
        places = np.arcsinh((self.x - self.sample.median) / spread)
        groups = (bins * (0.7 * ranks + 0.3 * (places - places[0]) / np.ptp(places))).astype(np.int64)
        groups = 2 * groups + self.is_tail
        for heap in heaps:
            groups = 2 * groups + heap.holds(self.x, self.width)
        usual = np.convolve(self.counts, _BEFORE + _BEFORE[::-1], "same") / 10
        excess = (self.counts - usual) / np.sqrt(usual)
        spikes = np.argsort(-excess, kind="stable")[:_KEPT_SPIKES]
        # A gap that is wide beside its neighbours may be where a component ends.
        gaps = np.diff(self.x)
        beside = np.minimum(*(np.convolve(gaps, side, "same") for side in (_BEFORE, _BEFORE[::-1])))
        ends = np.argsort(beside / gaps, kind="stable")[:_KEPT_GAPS]
        ends = ends[gaps[ends] > 2 * beside[ends]]
        groups = 2 * _KEPT_GAPS * groups + np.searchsorted(np.sort(ends), np.arange(len(groups)))
        alone = np.r_[
            spikes[(excess[spikes] > 1.8) & (self.counts[spikes] > 2)],
            :_KEPT_TAIL,
            -_KEPT_TAIL:0,
            ends,
            ends + 1,
        ]
        groups[alone] = -1 - np.arange(len(alone))
        return self._merged(np.unique(groups, return_inverse=True)[1])

    def _merged(self, groups: Integers) -> "Sketch":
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


@dataclass(frozen=True)
class View:
    """An observed value is origin + unit x."""

    origin: Fraction
    unit: Fraction
    resolution: Fraction
    whole: Sketch
    rough: Sketch
    fine: Sketch
    """For the last word on edges, which fall between the cells of the rough sketch."""
    heaps: list[Heap]

    @property
    def sample(self) -> Sample:
        return self.rough.sample

    @property
    def steps(self) -> list[Heap]:
        """The heaps' steps, after that of the cells themselves."""
        return [Heap(self.rough.width, literal(self.resolution)), *self.heaps]

    @staticmethod
    def of(data: Observations, is_framed: bool = True) -> "View":
        origin, unit = (_origin(data), _unit(data)) if is_framed else (0, Fraction(1))
        # Beyond this, floats have no room left for the square of a distance.
        reach = 10**_FLOAT_DECADES
        cells = tuple(min(max(cell - origin, -reach), reach) for cell in data.cells)
        resolution = data.resolution / unit
        x = centres(replace(data, cells=cells, resolution=resolution))
        symbols = len(data.labels) if data.labels else None
        whole = Sketch(
            x, np.array(data.counts, dtype=float), float(resolution), symbols, np.zeros(len(x), bool)
        )
        if data.censored:
            places, counts, is_tail = map(np.array, zip(*data.events(), strict=True))
            whole = replace(whole, x=x[places], counts=counts.astype(float), is_tail=is_tail)
        spread = whole.sample.quantile(0.95) - whole.sample.quantile(0.05)
        heaps = [] if has_fixed_digits(data.cells) else find_heaps(whole.x, whole.counts, resolution, spread)
        bins = int(min(max(6 * whole.n ** (1 / 3), _FEWEST_BINS), _MOST_BINS))
        rough, fine = whole.thinned(bins, heaps), whole.thinned(_FINE_BINS, heaps)
        return View(origin * data.resolution, unit, resolution, whole, rough, fine, heaps)


def _origin(data: Observations) -> int:
    """For data far from 0, the roundest cell near it."""
    low, high = data.cells[0], data.cells[-1]
    span = high - low + 1
    if abs(low) < _FARTHEST_IN_SPREADS * span:
        return 0
    step: int = 10 ** len(str(abs(low)))
    while (high + 10 * span) // step * step < low - 10 * span:
        step //= 10
    return max((low // step * step, -(-low // step) * step), key=lambda cell: -abs(cell - low))


def _unit(data: Observations) -> Fraction:
    decade = len(str(data.resolution.numerator)) - len(str(data.resolution.denominator))
    return Fraction(10) ** decade if abs(decade) > _FLOAT_DECADES / 2 else Fraction(1)
