"""A family's member with location 0 and scale 1, over arrays."""

import math
from functools import cached_property

import numpy as np
from flint import arb, ctx

from shortlaw.errors import ProgramError
from shortlaw.language.families import Family
from shortlaw.machine.exact.members import standard_member
from shortlaw.machine.exact.reals import Arithmetic, End, Number, as_float, ball, exact_end
from shortlaw.machine.exact.special import Balls
from shortlaw.machine.exact.steps import Undecided
from shortlaw.machine.frozen import arrays, decay
from shortlaw.machine.frozen.chains import Stage
from shortlaw.machine.frozen.decay import BOUNDED, Decay, power_law
from shortlaw.machine.frozen.logs import FLAT, Floats, Tails, balanced, difference, nothing
from shortlaw.machine.frozen.nodes import MassTable

_LARGE = 1e6
"""From here on, the terms of a log density cancel too much for floats."""
_FAR = 1e100
"""Beyond this a power-law tail is a straight line in logs, and the formulas would soon overflow."""
_MOST_SUMMED = 4
"""A longer run of whole numbers gets its mass from two tails."""
_MOST_TABULATED = 1 << 22
"""A family without a distribution function keeps the mass of each of its values."""


def standardised(
    family: Family, numbers: tuple[Number, ...], arithmetic: Arithmetic
) -> tuple["Standard", Stage]:
    """The standard member, and the map that takes it to this one."""
    arguments, offset, scale = standard_member(family, numbers, arithmetic)
    kind = Counts if family.discrete else Standard
    return kind(family, arguments, arithmetic), Stage("affine", scale, offset)


class Standard:
    def __init__(self, family: Family, numbers: tuple[Number, ...], arithmetic: Arithmetic) -> None:
        self.family, self.numbers, self.arithmetic = family, numbers, arithmetic
        self.arguments = tuple(map(as_float, numbers))
        self.low, self.high = map(float, family.support(arrays, *self.arguments))
        self._is_delicate = False
        for argument, number, x in zip(family.arguments, numbers, self.arguments, strict=True):
            is_rounded_off = x == argument.low and number != exact_end(x)
            if math.isinf(x) or is_rounded_off:
                raise ProgramError(f"In {family.name}, {argument.name} is too extreme for floats.")
            self._is_delicate |= argument.high - x < 1 / _LARGE or (x > _LARGE and family.name != "student")
        self._balls = Balls(arithmetic.meter)
        self._log_constant = family.log_constant(self._balls, *map(ball, numbers))
        if self._is_delicate and not self._log_constant.rad() < 1e-20:
            raise Undecided
        self._ends = dict[int, Decay](zip((-1, 1), family.decays(decay, *self.arguments), strict=True))
        has_power_tail = self.high == math.inf and self._ends[1].level == -1 and not family.discrete
        self._index = self._ends[1].rate if has_power_tail else None

    def log_density(self, z: Floats) -> Floats:
        """Or the mass, at whole numbers. The points must lie in the range."""
        if self._index is None:
            return self._log_density(z)
        return self._log_density(np.clip(z, -_FAR, _FAR)) - (self._index + 1) * _excess(z)

    def _log_density(self, z: Floats) -> Floats:
        logs = self.family.log_kernel(arrays, z, *self.arguments) - float(self._log_constant)
        if self._is_delicate:
            inside = (self.low - self.family.discrete < z) & (z < self.high + self.family.discrete)
            points, places = np.unique(z[inside], return_inverse=True)
            with ctx.workprec(self.arithmetic.meter.precision):
                balls = tuple(map(ball, self.numbers))
                kernels = (self.family.log_kernel(self._balls, arb(x), *balls) for x in points.tolist())
                logs[inside] = np.array([float(kernel - self._log_constant) for kernel in kernels])[places]
        return np.where(np.isnan(logs), -np.inf, logs)

    def tails(self, z: Floats) -> Tails:
        """Up to and including z, and beyond it."""
        is_above = z >= self.high
        inside = (z >= self.low if self.family.discrete else z > self.low) & ~is_above
        if inside.all():
            return self._tails(z)
        lower, upper = np.where(is_above, 0.0, -np.inf), np.where(is_above, -np.inf, 0.0)
        lower[inside], upper[inside] = self._tails(z[inside])
        return lower, upper

    def _tails(self, z: Floats) -> Tails:
        assert self.family.cdf is not None
        if self._index is None or not (abs(z) > _FAR).any():
            tails: Tails = self.family.cdf(arrays, z, *self.arguments)
            return tails
        lower, upper = self.family.cdf(arrays, np.clip(z, -_FAR, _FAR), *self.arguments)
        fall = self._index * _excess(z)
        return balanced(lower - fall * (z < 0), upper - fall * (z > 0))

    def decay(self, point: End, heading: int) -> Decay:
        """How the mass thins out on the way up (1) or down (-1) to a point."""
        start, end = (self.low, self.high)[::heading]
        past_start, past_end = (heading * self.arithmetic.compare(point, exact_end(x)) for x in (start, end))
        if past_start <= 0 or past_end > 0 or (self.family.discrete and not isinstance(point, float)):
            return BOUNDED
        return power_law(1.0) if past_end else self._ends[heading]


class Counts(Standard):
    """A family on the whole numbers."""

    @cached_property
    def _table(self) -> MassTable:
        if self.high - self.low > _MOST_TABULATED:
            raise ProgramError(f"{self.family.name} has too many values to add up: {self.high:g}.")
        return MassTable(self.log_density(np.arange(self.low, self.high + 1)))

    def _tails(self, z: Floats) -> Tails:
        if self.family.cdf is None:
            return self._table.tails(z + 1 - self.low)
        points, places = np.unique(z, return_inverse=True)
        lower, upper = super()._tails(points)
        return lower[places], upper[places]

    def between(self, first: Floats, last: Floats) -> Floats:
        """The mass from one whole number to another, with both."""
        first, last = np.maximum(first, self.low), np.minimum(last, self.high)
        total, count = nothing(first), last - first + 1
        for step in range(_MOST_SUMMED):
            if (some := (step < count) & (count <= _MOST_SUMMED)).any():
                total[some] = np.logaddexp(total[some], self.log_density(first[some] + step))
        if (many := count > _MOST_SUMMED).any():
            first, last, count = first[many], last[many], count[many]
            if self.family.cdf is None:
                total[many] = self._table.between(first - self.low, last + 1 - self.low)
                return total
            mass, cancels = difference(self.tails(first - 1), self.tails(last))
            if cancels.any():
                # The two points that match the mean and the variance of a run of whole numbers.
                middle, count = (first + last)[cancels] / 2, count[cancels]
                reach = count * np.sqrt((1 - count**-2) / 12)
                left, right = self.log_density(middle - reach), self.log_density(middle + reach)
                is_flat = abs(left - right) < FLAT
                mass[cancels] = np.where(
                    is_flat, np.logaddexp(left, right) + np.log(count / 2), mass[cancels]
                )
            total[many] = mass
        return total


def _excess(z: Floats) -> Floats:
    return np.log(np.maximum(abs(z) / _FAR, 1.0))
