"""How a column of numbers is cut up for a picture, and what a fixed law expects of each piece."""

import math
from typing import Literal, NamedTuple

import numpy as np

from shortlaw.data.decimals import decimal_text
from shortlaw.data.observations import Observations
from shortlaw.language.labels import over_labels
from shortlaw.language.primitives import SHIFT, literal
from shortlaw.language.terms import Term
from shortlaw.machine.fast.cells import centres, nearest
from shortlaw.machine.fast.layout import Floats, Integers
from shortlaw.machine.frozen.law import Frozen

_FEW_STEPS, _MANY_STEPS = 60, 300
"""Each value gets its own bar up to the first number of them, or the second if there is enough data."""
_MOST_SPIKES = 6
"""So many of the commonest values may be set apart, in a panel of their own."""
_HEAVY = 15
"""Tails are heavy if the range is so many times the distance between the quartiles."""


class Bins(NamedTuple):
    edges: Floats
    scale: Literal["linear", "log", "asinh"]
    spread: float
    """Where an asinh scale turns from linear to logarithmic."""


class Column:
    """Values are measured from `origin`, so that floats can tell them apart and an axis can show them."""

    def __init__(self, program: Term, data: Observations) -> None:
        self.data, self.counts = data, np.array(data.counts, float)
        middle = int(np.searchsorted(self.counts.cumsum(), data.n / 2))
        low, high = (data.cells[np.searchsorted(self.counts.cumsum(), q * data.n)] for q in (0.25, 0.75))
        span, centre = data.cells[-1] - data.cells[0], data.cells[middle]
        # Ticks would need too many digits far from 0, and a log scale needs the bulk of the data near it.
        is_far = abs(centre) > 10**5 * (span + 1)
        is_off_centre = span > max(_HEAVY * (high - low), _MANY_STEPS) and abs(centre) > 5 * (high - low) > 0
        self.spikes = self._spikes()
        place = 10 ** (len(str(high - low + 1)) - 1)
        origin = centre // place * place if is_far or (is_off_centre and not len(self.spikes)) else 0
        self.origin, self.values = origin * data.resolution, centres(data, origin)
        law = over_labels(program, len(data.labels or ()))
        self.law = Frozen(SHIFT(literal(-self.origin), law) if origin else law)
        self.width = nearest(data.resolution)

    @property
    def name(self) -> str:
        name = self.data.column or "value"
        return f"{name} {'-+'[self.origin < 0]} {decimal_text(abs(self.origin))}" if self.origin else name

    def above(self, edges: Floats) -> Floats:
        """P(X >= edge). An atom on the edge of a cell belongs to the cell above."""
        return np.exp(self.law.log_tail(edges - 1e-6 * self.width, is_upper=True))

    def expected(self, low: Floats, high: Floats) -> Floats:
        top, bottom = (np.exp(self.law.log_tail(edges - 1e-6 * self.width, False)) for edges in (high, low))
        masses = np.where(top < 0.5, top - bottom, self.above(low) - self.above(high))
        return np.asarray(self.data.n * masses.clip(0))

    def bins(self, places: Integers) -> Bins:
        """For the occupied cells at these places. Every bin holds whole cells."""
        values, counts = self.values[places], self.counts[places]
        cells = [self.data.cells[place] for place in places]
        # A few cells may share a step by chance.
        lattice = math.gcd(*(cell - cells[0] for cell in cells)) if len(cells) >= 8 else 1
        step, steps = nearest(lattice * self.data.resolution), (cells[-1] - cells[0]) // lattice + 1
        start = values[0] - self.width * (lattice // 2 + 0.5)
        if steps <= _FEW_STEPS or (steps <= _MANY_STEPS and counts.sum() >= 3 * steps):
            return Bins(start + step * np.arange(-2, steps + 3), "linear", 0)
        number = int(np.clip(3 * counts.sum() ** (1 / 3), 10, 60))
        quartiles = values[np.searchsorted(counts.cumsum(), counts.sum() * np.array([0.25, 0.75]))]
        spread, end = max(float(np.ptp(quartiles)), step), start + step * steps
        if end - start < _HEAVY * spread:
            decade = 10 ** math.floor(math.log10(steps / number))
            size = next(k * decade for k in (1, 2, 5, 10) if k * decade >= 0.7 * steps / number)
            return Bins(start + step * size * np.arange(-1, math.ceil(steps / size) + 2), "linear", 0)
        is_log = start > 0 and end > 20 * start
        even = np.linspace(math.asinh(start / spread), math.asinh(end / spread), number + 1)
        edges = np.geomspace(start, end, number + 1) if is_log else spread * np.sinh(even)
        whole = np.unique(np.r_[np.round((edges[:-1] - start) / step), steps * (1 + 1e-12)])
        return Bins(start + step * whole, "log" if is_log else "asinh", spread / 2)

    def _spikes(self) -> Integers:
        """The places of single values that would tower over a bin, or stretch the axis."""
        cells, found = self.data.cells, []
        if cells[-1] - cells[0] <= _MANY_STEPS or len(cells) < 12:
            return np.zeros(0, np.int64)
        for place in np.argsort(-self.counts, kind="stable")[:_MOST_SPIKES].tolist():
            beside = self.counts[max(place - 2, 0) : place + 3].sum() - self.counts[place]
            # It has 5 observations, 2% of them all, and twice as many as its four neighbours together.
            if self.counts[place] >= max(5, 0.02 * self.data.n, 2 * beside):
                found.append(place)
        return np.array(sorted(found), np.int64)


def residuals(seen: Floats, expected: Floats) -> Floats:
    """The signed root of the Poisson deviance, which stays near normal where few are expected."""
    from scipy.special import kl_div

    return np.asarray(np.sign(seen - expected) * np.sqrt(2 * kl_div(seen, expected.clip(1e-300)).clip(0)))
