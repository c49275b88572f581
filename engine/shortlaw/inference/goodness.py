"""A chi-squared check of a fitted model that allows for the fitting.

The residuals in bins are projected off the directions in which the parameters could move the expected counts.
What is left is chi-squared, with one degree of freedom fewer for each such direction (Fisher's theorem). With
censoring, a bin expects the hazard that the observations were exposed to in it.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from shortlaw.fit.axes import Axes
from shortlaw.fit.bins import UPPER_EDGE
from shortlaw.fit.components import log_masses_of
from shortlaw.fit.memory import floats_follow
from shortlaw.fit.models import parameters, with_values
from shortlaw.fit.work import Meter
from shortlaw.inference.estimates import Refit
from shortlaw.information.hypotheses import chi_squared_test
from shortlaw.language.needs import is_certain, learns
from shortlaw.language.terms import Term
from shortlaw.machine.fast.compiler import runs_by_row
from shortlaw.machine.fast.layout import Floats

BAD_FIT = 0.01
"""Below this p-value, a result says that the law fits badly."""
_MOST_BINS = 60
_LEAST_EXPECTED = 6.0
"""In a bin, for the statistic to follow the chi-squared law."""
_MOST_MISFITS = 3
_STRIKING = 2.5
"""In standard deviations. Only the worst misfit is named if it is smaller."""


class Misfit(NamedTuple):
    """A range of values, ends included, that holds too many or too few. None stands for no end."""

    low: Fraction | None
    high: Fraction | None
    observed: int
    expected: float


@dataclass(frozen=True)
class Goodness:
    p_value: float | None = None
    """None where the model was not checked."""
    statistic: float | None = None
    df: int = 0
    misfits: tuple[Misfit, ...] = ()
    """Where the fit is worst, if the p-value is below `BAD_FIT`."""
    remark: str = ""
    """In their place, for a law that changes from row to row: what is wrong, in words."""
    unchecked: str = ""
    """Why there is no p-value, in words."""


TOO_LITTLE_DATA = Goodness(
    unchecked="the data has too few rows or distinct values to leave a degree of freedom"
)
BEYOND_FLOATS = Goodness(unchecked="the check runs in floats, which cannot follow this law")
FREE_TABLE = Goodness(unchecked="the law has a weight for each value, so it can match any counts")


def exemption(program: Term) -> Goodness | None:
    """Why no data could check this program, if that is so."""
    if learns(program):
        return Goodness(unchecked="a learned family follows the data, so there is no one law to test")
    if is_certain(program):
        return Goodness(unchecked="the law predicts each value for certain, so it leaves no errors to test")
    if not (runs_by_row(program) or floats_follow(program)):
        return Goodness(unchecked="the check cannot run a program that defines a function or a state")
    return None


def check(fitted: Refit) -> Goodness:
    if exempt := exemption(fitted.program):
        return exempt
    bins = _Bins(fitted)
    found = parameters(fitted.model)
    axes, values = Axes(found), np.array([parameter.value for parameter in found])
    expected, directions = bins.expected(values), []
    for place in fitted.regular:
        directions.append(bins.expected(axes.nudged(values, [place], 1e-5)) - expected)
    if len(expected) < 2:
        return TOO_LITTLE_DATA
    if not (np.isfinite([expected, *directions]).all() and expected.min() > 0):
        return BEYOND_FLOATS
    test = chi_squared_test(bins.observed, expected, directions, fixed_total=not bins.is_censored)
    if test.df < 1:
        return TOO_LITTLE_DATA
    misfits = bins.misfits(expected) if test.p_value < BAD_FIT else ()
    return Goodness(test.p_value, test.statistic, test.df, misfits)


class _Bins:
    """About equally likely under the model, and cut at the edges of cells."""

    def __init__(self, fitted: Refit) -> None:
        self.model, self.view, self.data = fitted.model, fitted.view, fitted.view.whole
        self.is_censored = bool(self.data.is_tail.any())
        seen = self.data.counts * ~self.data.is_tail
        # Bins grow as n ^ (2/5), and start with some room above the least expected count.
        count = int(min(2 * seen.sum() ** 0.4, seen.sum() / (_LEAST_EXPECTED * 1.3), _MOST_BINS))
        # Cut k lies just below cell k. The outermost bins are the smallest, since tails are where laws fail.
        tail = max(2 * _LEAST_EXPECTED / self.data.n, 0.1 / max(count, 1))
        shares = np.r_[np.arange(1, count) / max(count, 1), [tail, 1 - tail] * (count > 2)]
        self.cuts = np.unique(np.r_[self._cells_at(shares), self._crowded(count)])
        values = np.array([parameter.value for parameter in parameters(self.model)])
        while len(self.cuts) and (expected := self.expected(values)).min() < _LEAST_EXPECTED:
            self.cuts = np.delete(self.cuts, min(int(expected.argmin()), len(self.cuts) - 1))
        places = np.searchsorted(self._edges(self.cuts), self.data.x)
        self.observed = np.bincount(places, seen, len(self.cuts) + 1)

    def _log_masses(self, model: Term, low: Floats, high: Floats) -> Floats:
        return np.asarray(log_masses_of(model, None, low, high, Meter(), self.data.symbols)[0])

    def _edges(self, cells: Floats) -> Floats:
        return np.asarray((cells - 1 + UPPER_EDGE) * self.data.width)

    def _crowded(self, count: int) -> Floats:
        """With few cells, each one can have its own bin."""
        return np.rint(self.data.x / self.data.width)[1:] if len(self.data.x) <= count else np.zeros(0)

    def _cells_at(self, shares: Floats) -> Floats:
        """The first cells below which the model has these shares of its mass, by bisection."""
        low, high = (np.full(len(shares), np.rint(self.data.x[end] / self.data.width)) for end in (0, -1))
        for _ in range(math.ceil(math.log2(1 + (self.data.x[-1] - self.data.x[0]) / self.data.width))):
            middle = np.floor((low + high) / 2)
            below = self._log_masses(self.model, np.full(len(shares), -np.inf), self._edges(middle))
            low, high = np.where(np.exp(below) < shares, [middle, high], [low, middle])
        return np.asarray(high)

    def expected(self, values: Floats) -> Floats:
        model, edges = with_values(self.model, values), np.r_[-np.inf, self._edges(self.cuts), np.inf]
        if not self.is_censored:
            return np.asarray(np.exp(self._log_masses(model, edges[:-1], edges[1:])) * self.data.n)

        def hazard(x: Floats) -> Floats:
            return -self._log_masses(model, x, np.full(len(x), np.inf))

        bins = self.view.fine
        entered = hazard(bins.cells[0])
        # A death is exposed to its own cell by as much as makes the expected count right for any width.
        chance = -np.expm1(entered - hazard(np.where(bins.is_tail, bins.cells[0], bins.cells[1])))
        inside = np.where(chance > 1e-9, 1 + np.nan_to_num((1 - chance) * np.log1p(-chance)) / chance, 0.0)
        exposed = np.minimum((entered + inside)[:, None], np.r_[0, hazard(edges[1:-1]), np.inf])
        return np.asarray(np.diff(np.einsum("cb,c->b", exposed, bins.counts)))

    def misfits(self, expected: Floats) -> tuple[Misfit, ...]:
        """The most striking runs of bins that all err one way."""
        gaps = self.observed - expected
        starts = np.r_[0, np.flatnonzero(np.diff(np.sign(gaps))) + 1]
        ends = np.r_[starts[1:], len(gaps)]
        seen, due = np.add.reduceat(self.observed, starts), np.add.reduceat(expected, starts)
        sizes = np.abs(seen - due) / np.sqrt(due)

        def value(cut: int, back: int) -> Fraction | None:
            if not 0 < cut < len(gaps):
                return None
            return self.view.origin + self.view.unit * self.view.resolution * (int(self.cuts[cut - 1]) - back)

        worst = np.argsort(-sizes, kind="stable")[:_MOST_MISFITS]
        return tuple(
            Misfit(value(starts[run], 0), value(ends[run], 1), round(seen[run]), float(due[run]))
            for run in worst
            if sizes[run] > _STRIKING or run == worst[0]
        )
