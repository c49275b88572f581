"""The data in each form that fits use, measured from an origin near it."""

from dataclasses import dataclass, field, replace
from fractions import Fraction

import numpy as np

from shortlaw.data.observations import Observations
from shortlaw.fit.bins import BinnedData
from shortlaw.fit.grids import RoundingGrid, find_grids, has_fixed_digits
from shortlaw.fit.rows import RowSample
from shortlaw.fit.samples import Sample
from shortlaw.language.needs import varies
from shortlaw.language.primitives import literal
from shortlaw.language.terms import Term
from shortlaw.machine.fast.cells import centres
from shortlaw.machine.fast.layout import Floats
from shortlaw.machine.fast.row_arrays import RowArrays

_FEWEST_BINS, _MOST_BINS = 96, 600
"""Of the rough data, on which a search fits. Between these, the bins grow as the cube root of n."""
_FINE_BINS = 1500
"""Of the data on which edges and the last data bits are settled."""
ROUGH_ROWS, FINE_ROWS = 150, 2500
"""The sizes of a sample of rows: for a quick first look at formulas, and for the usual fit."""
_FARTHEST_IN_SPREADS = 3000
"""Data that lies further from 0 is fitted from an origin near it."""
_FARTHEST_CELL_OF_A_SERIES = 10**9
"""A series may lie further out, since its `past` does not move with the origin."""
_FLOAT_DECADES = 100
"""Cells are capped at so many digits, and a resolution half as far from 1 becomes the unit."""


@dataclass(frozen=True)
class View:
    """An observed value is origin + unit x."""

    origin: Fraction
    unit: Fraction
    resolution: Fraction
    whole: BinnedData
    rough: BinnedData
    fine: BinnedData
    """For the last word on edges, which fall between the cells of the rough bins."""
    grids: list[RoundingGrid]
    arrays: RowArrays | None = None
    """The rows, if they have context."""
    centres: Floats | None = None
    _rows: dict[float, RowSample] = field(default_factory=dict)

    def rows(self, size: float = FINE_ROWS) -> RowSample:
        """At most so many."""
        assert self.arrays is not None and self.centres is not None
        if (size := min(size, len(self.arrays))) not in self._rows:
            self._rows[size] = RowSample.of(self.arrays, self.centres, self.whole.width, size)
        return self._rows[size]

    def data_for(self, model: Term) -> BinnedData:
        """What a search fits the model to."""
        return self.rows() if varies(model) else self.rough

    @property
    def sample(self) -> Sample:
        return self.rough.sample

    @property
    def steps(self) -> list[RoundingGrid]:
        """The grids' steps, after that of the cells themselves."""
        return [RoundingGrid(self.rough.width, literal(self.resolution)), *self.grids]

    def on_grid(self, law: Term) -> Term:
        """Rounded, if a step holds every observation."""
        whole = (grid for grid in self.grids[:1] if grid.holds(self.whole.x, self.whole.width).all())
        return next((grid.rounded(law) for grid in whole), law)

    @staticmethod
    def of(data: Observations, arrays: RowArrays | None = None, is_framed: bool = True) -> "View":
        origin, unit = (_origin(data), _unit(data)) if is_framed else (0, Fraction(1))
        # Beyond this, floats have no room left for the square of a distance.
        reach = 10**_FLOAT_DECADES
        cells = tuple(min(max(cell - origin, -reach), reach) for cell in data.cells)
        resolution = data.resolution / unit
        x = centres(replace(data, cells=cells, resolution=resolution))
        symbols = len(data.labels) if data.labels else None
        whole = BinnedData(
            x, np.array(data.counts, dtype=float), float(resolution), symbols, np.zeros(len(x), bool)
        )
        if data.censored:
            places, counts, is_tail = map(np.array, zip(*data.events(), strict=True))
            whole = replace(whole, x=x[places], counts=counts.astype(float), is_tail=is_tail)
        spread = whole.sample.quantile(0.95) - whole.sample.quantile(0.05)
        grids = [] if has_fixed_digits(data.cells) else find_grids(whole.x, whole.counts, resolution, spread)
        bins = int(min(max(6 * whole.n ** (1 / 3), _FEWEST_BINS), _MOST_BINS))
        rough, fine = whole.thinned(bins, grids), whole.thinned(_FINE_BINS, grids)
        return View(origin * data.resolution, unit, resolution, whole, rough, fine, grids, arrays, x)


def _origin(data: Observations) -> int:
    """For data far from 0, the roundest cell near it. A series stays put if it can, as `past` does."""
    low, high = data.cells[0], data.cells[-1]
    span = high - low + 1
    if abs(low) < max(_FARTHEST_IN_SPREADS * span, _FARTHEST_CELL_OF_A_SERIES * data.ordered):
        return 0
    # The largest power of ten that has a multiple within ten spans of the data.
    step: int = 10 ** len(str(abs(low)))
    while (high + 10 * span) // step * step < low - 10 * span:
        step //= 10
    return max((low // step * step, -(-low // step) * step), key=lambda cell: -abs(cell - low))


def _unit(data: Observations) -> Fraction:
    decade = len(str(data.resolution.numerator)) - len(str(data.resolution.denominator))
    return Fraction(10) ** decade if abs(decade) > _FLOAT_DECADES / 2 else Fraction(1)
