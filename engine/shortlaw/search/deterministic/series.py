"""The first observations as exact numbers, and the series that come of undoing one operation on them.

Whatever explains such a series explains the observations, once the operation is put back around it.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import pairwise

import numpy as np

from shortlaw.data.observations import Observations
from shortlaw.language.primitives import PAST, TIME, literal
from shortlaw.language.terms import Term
from shortlaw.machine.grouping import rows_of
from shortlaw.search.deterministic.readings import applied
from shortlaw.search.deterministic.spelling import at_index, filled, plus, product, template

FIRST_ROWS = 128
"""Rules are solved for, and checked exactly, on so many. Floats screen the rest."""
_INVERTED_TERMS, _FEWEST_TERMS = 48, 6
"""A sum is undone on so many first terms, and must leave so many."""


def past(lag: int) -> Term:
    return PAST(literal(lag))


@dataclass(frozen=True)
class Series:
    values: dict[int, Fraction]
    """By position, at even steps."""
    wrap: Callable[[Term], Term] = lambda number: number
    """From a Number in `t` that gives these values, to one that gives the observations."""
    read: Callable[[int], Term] = past
    """How a program reads the series' own value so many steps earlier. One that is summed over cannot."""

    @staticmethod
    def of(data: Observations) -> "Series":
        """Up to the first gap."""
        rows, first = rows_of(data), np.arange(min(data.n, FIRST_ROWS))
        places = rows.places[first[rows.positions(first) == first]].tolist()
        return Series({t: data.cells[place] * data.resolution for t, place in enumerate(places, 1)})

    @property
    def is_whole(self) -> bool:
        return all(value.denominator == 1 for value in self.values.values())

    def _inner(self, values: list[Fraction], wrap: Callable[[Term], Term]) -> "Series":
        return Series(dict(enumerate(values, 1)), lambda number: self.wrap(wrap(number)))

    def differences(self) -> "Series":
        return Series(
            {t: value - before for (_, before), (t, value) in pairwise(self.values.items())},
            partial(applied, "add", past(1)),
            lambda lag: applied("subtract", past(lag), past(lag + 1)),
        )

    def ratios(self) -> "Series":
        """From the last 0 on."""
        start = max((t for t, value in self.values.items() if not value), default=0) + 1
        return Series(
            {t: value / self.values[t - 1] for t, value in self.values.items() if t > start},
            partial(product, past(1)),
            lambda lag: applied("divide", past(lag), past(lag + 1)),
        )

    def parts(self, count: int) -> list["Series"]:
        """By the remainder of their positions."""
        return [
            Series(
                {t: x for t, x in self.values.items() if t % count == rest}, read=lambda k: past(count * k)
            )
            for rest in range(count)
        ]

    def summands(self) -> Iterator["Series"]:
        """Whole series whose sums over divisors, or over the earlier observations, are this one."""
        values = list(self.values.values())[:_INVERTED_TERMS]
        found = [*self._over_divisors(values, 0), *self._over_divisors(values[1:], 1)]
        for series in self._over_the_past(values):
            found += [series, *series._over_divisors(list(series.values.values()), 0)]
        return (series for series in found if len(series.values) >= _FEWEST_TERMS and series.is_whole)

    def _over_divisors(self, values: list[Fraction], skipped: int) -> Iterator["Series"]:
        """Möbius inversion. The summand may have a power of the divisor as a factor."""
        parts = list(values)
        for k in range(1, len(parts) + 1):
            for multiple in range(2 * k, len(parts) + 1, k):
                parts[multiple - 1] -= parts[k - 1]

        def wrap(number: Term) -> Term:
            return filled(template("sum(k | y, x)"), at_index(number), plus(TIME(), -skipped))

        yield self._inner(parts, wrap)
        for factor in (TIME(), template("t * t"), template("t ^ 3")):
            parts = [x / k for k, x in enumerate(parts, 1)]
            yield self._inner(parts, partial(lambda factor, x: wrap(product(factor, x)), factor))

    def _over_the_past(self, values: list[Fraction]) -> Iterator["Series"]:
        """The weights that make each value a sum of the earlier ones, or a mean of them.

        The second are the logarithmic derivative of the generating function, which counts partitions.
        The series starts at its first value other than 0, or with a 1 that is not shown.
        """
        zeros = next((place for place, value in enumerate(values) if value), 0)
        starts = [(values[zeros:], "sum(k <= t - 1, past(k) * x)", zeros + 1)] if any(values) else []
        starts.append(([Fraction(1), *values], "sum(k <= t, otherwise(past(k), 1) * x)", 0))
        for terms, text, start in starts:
            for is_mean in (True, False):
                weights = _deconvolved(terms, is_mean)
                yield self._inner(weights, partial(_convolution, text, plus(TIME(), -start), is_mean))


def _deconvolved(terms: list[Fraction], is_mean: bool) -> list[Fraction]:
    """Nothing, unless they are whole."""
    first, *later = map(int, terms)
    weights: list[int] = []
    for n, term in enumerate(later, 1):
        rest = term * n**is_mean - sum(w * later[n - 1 - k] for k, w in enumerate(weights, 1))
        if rest % first:
            return []
        weights.append(rest // first)
    return list(map(Fraction, weights))


def _convolution(text: str, count: Term, is_mean: bool, weight: Term) -> Term:
    number = filled(template(text), at_index(weight))
    return applied("divide", number, count) if is_mean else number
