"""The cost of many narrow cells at once, where the density is smooth across them.

The log mass of the cell at x is then a smooth function of x. Its Taylor polynomial is summed over the cells
by their power sums, and balls over the whole stretch bound what is left out.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from flint import arb, arb_series, ctx, fmpq

from shortlaw.data.observations import Observations
from shortlaw.language.families import Family
from shortlaw.machine.exact.intervals import Interval
from shortlaw.machine.exact.laws import Branch, Law, unfolded
from shortlaw.machine.exact.measure import Measure
from shortlaw.machine.exact.reals import ball, rational
from shortlaw.machine.exact.steps import Undecided

_FEWEST_CELLS, _FEWEST_IN_ALL = 24, 400
"""Fewer cells in a stretch, or in the data, are measured one by one."""
_ORDER = 14
"""Of the Taylor polynomial."""
_ALLOWED_NATS = 2.0**-35
"""The error of all the stretches together."""
_STEPS_A_STRETCH = 300
"""The work that is counted for each try, whether or not the stretch is smooth."""


class _NotSmooth(Exception):
    pass


def _lifted(operation: Callable[[Any, Any], Any]) -> Callable[["_Series", Any], "_Series"]:
    return lambda x, y: _Series(operation(x.terms, y.terms if isinstance(y, _Series) else arb(y)))


class _Series:
    """A power series that the families' formulas can take for a number."""

    def __init__(self, terms: Any) -> None:
        self.terms = terms

    __add__ = __radd__ = _lifted(lambda x, y: x + y)
    __mul__ = __rmul__ = _lifted(lambda x, y: x * y)
    __sub__, __rsub__ = _lifted(lambda x, y: x - y), _lifted(lambda x, y: y - x)
    __truediv__ = _lifted(lambda x, y: x * _reciprocal(y))
    __rtruediv__ = _lifted(lambda x, y: _reciprocal(x) * y)
    __pow__ = _lifted(lambda x, y: x * x if isinstance(y, arb) and y == 2 else (_positive(x).log() * y).exp())
    __rpow__ = _lifted(lambda x, y: (x * y.log()).exp())

    def __neg__(self) -> "_Series":
        return _Series(-self.terms)

    def __abs__(self) -> "_Series":
        return _Series(self.terms if self.terms[0] > 0 else _positive(-self.terms))


def _terms_of(x: Any) -> Any:
    return x.terms if isinstance(x, _Series) else arb_series([x])


def _reciprocal(x: Any) -> Any:
    if isinstance(x, arb_series) and x[0].contains(0):
        raise _NotSmooth
    return 1 / x


def _positive(terms: Any) -> Any:
    if not terms[0] > 0:
        raise _NotSmooth
    return terms


class _Maths:
    """The `m` of a family's kernel. One that calls any other function is measured cell by cell."""

    def log(self, x: Any) -> _Series:
        return _Series(_positive(_terms_of(x)).log())

    def exp(self, x: Any) -> _Series:
        return _Series(_terms_of(x).exp())

    def log1p(self, x: Any) -> _Series:
        return self.log(1 + x)

    def xlogy(self, x: arb | _Series, y: arb | _Series) -> _Series:
        return self.log(y) * x

    def xlog1py(self, x: arb | _Series, y: arb | _Series) -> _Series:
        return self.log1p(y) * x

    def __getattr__(self, name: str) -> Any:
        raise _NotSmooth


def has_stretches(data: Observations) -> bool:
    """Whether the cells are so many and so narrow that it is worth looking for smooth stretches."""
    cells = data.cells
    if len(cells) < _FEWEST_IN_ALL or data.censored or data.n > 10**8:
        return False
    spread = min(cells[len(cells) * 3 // 4] - cells[len(cells) // 4], 10**9) / 4
    return data.n / 322560 / spread**6 < _ALLOWED_NATS / 10


class Stretches:
    """For a law that is wholly unfolded, and uncensored data."""

    def __init__(self, root: Law | Branch, measure: Measure, data: Observations) -> None:
        self.root, self.measure, self.data = root, measure, data
        self.width, self.nats = rational(data.resolution), arb(0)

    def rest(self) -> Iterator[int]:
        """Adds the smooth stretches to `nats`, and yields the places of all other cells."""
        cells, waiting = self.data.cells, [(0, len(self.data.cells))]
        while waiting:
            first, last = waiting.pop()
            if last - first < _FEWEST_CELLS:
                yield from range(first, last)
            elif cells[last - 1] - cells[first] >= 2**52 or not self._add(first, last):
                waiting += [((first + last) // 2, last), (first, (first + last) // 2)]

    def _add(self, first: int, last: int) -> bool:
        self.measure.meter.spent += _STEPS_A_STRETCH
        cells, width, cap = self.data.cells[first:last], self.width, ctx.cap
        middle, reach = fmpq(cells[0] + cells[-1], 2) * width, fmpq(cells[-1] - cells[0], 2) * width
        span = Interval(middle - reach - width / 2, middle + reach + width / 2)
        counts = np.array(self.data.counts[first:last], float)
        ctx.cap = _ORDER + 5
        try:
            whole = self._density(
                self.root, arb_series([arb(middle, arb(reach + width / 2).upper()), 1]), span
            )
            # The next term of a cell's mean density is w^6 f^(6) / 322560, taken somewhere inside the cell.
            left_out = abs(whole[6] * 720 * arb(width) ** 6 / 322560 / self._mean_density(whole)[0])
            error = (2 * left_out + abs(self._log_mean(whole)[_ORDER]) * arb(reach) ** _ORDER).upper()
            if not error * self.data.n < _ALLOWED_NATS:
                return False
            series = self._log_mean(self._density(self.root, arb_series([arb(middle), 1]), span))
        except (_NotSmooth, Undecided):
            return False
        finally:
            ctx.cap = cap
        count, start = sum(self.data.counts[first:last]), cells[0]
        offsets = np.array([cell - start for cell in cells], float) * 2 / (cells[-1] - start) - 1
        total = count * (series[0] + arb(width).log() + arb(0, error))
        for power in range(1, _ORDER):
            counts *= offsets
            # Each offset is right to 2^-51, so each term is to about `power` times that. fsum adds exactly.
            moment = arb(math.fsum(counts.tolist()), count * (power + 1) * 2.0**-50)
            total += series[power] * arb(reach) ** power * moment
        if not total.rad() * self.data.n < 4 * _ALLOWED_NATS * count:
            return False
        self.nats -= total
        return True

    def _log_mean(self, density: Any) -> Any:
        """Threads share `ctx.cap`. If another has cut the series short, its last terms read as 0."""
        series = self._mean_density(density).log()
        if series.prec <= _ORDER:
            raise _NotSmooth
        return series

    def _mean_density(self, density: Any) -> Any:
        square, second = arb(self.width) ** 2, density.derivative().derivative()
        return _positive(
            density + second * (square / 24) + second.derivative().derivative() * (square**2 / 1920)
        )

    def _density(self, part: Law | Branch, x: Any, span: Interval | None) -> Any:
        """As a series. x is the point's own series, and `span` holds all of its values."""
        law, measure = unfolded(part), self.measure
        if span is None or law is None:
            return 0 * x
        numbers, name = [ball(number) for number in law.numbers], law.primitive.name
        if isinstance(family := law.primitive, Family) and not family.discrete:
            if self._is_within(span, measure.member(law).support):
                kernel = family.log_kernel(_Maths(), _Series(x), *numbers)
                return (kernel.terms - family.log_constant(measure.maths, *numbers)).exp()
        elif name == "mix":
            sides = [self._density(side, x, span) for side in law.parts]
            return sides[0] * numbers[0] + sides[-1] * (1 - numbers[0])
        elif name in ("shift", "stretch", "exp_of") and (inner := measure.preimage(law, span)):
            if name == "shift":
                return self._density(law.parts[0], x - numbers[0], inner)
            if name == "stretch":
                return self._density(law.parts[0], x * (1 / numbers[0]), inner) * abs(1 / numbers[0])
            return self._density(law.parts[0], _positive(x).log(), inner) * (-x.log()).exp()
        elif name in ("clip", "truncate") and self._is_within(span, law.limits):
            kept = measure.mass(law.parts[0], law.limits).low if name == "truncate" else arb(1)
            return self._density(law.parts[0], x, span) * (1 / kept)
        if not measure.mass(law, span).high.is_zero():
            raise _NotSmooth
        return 0 * x

    def _is_within(self, span: Interval, outer: Interval) -> bool:
        compare = self.measure.spans.compare
        return compare(outer.low, span.low) < 0 and compare(span.high, outer.high) < 0
