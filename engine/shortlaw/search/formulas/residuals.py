"""What a fitted formula leaves over, and which small change would explain most of it.

A change is judged by its first-order effect, beyond what the present constants can already do. That takes a
few dot products, so thousands of changes are weighed for each one that is fitted.
"""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from shortlaw.machine.fast.layout import Floats, Integers
from shortlaw.search.formulas import passes, regress
from shortlaw.search.formulas.forms import Free, Sum, Test, Variable
from shortlaw.search.formulas.library import Library
from shortlaw.search.formulas.tables import variable_bits
from shortlaw.search.formulas.targets import Frame, Target
from shortlaw.search.guided.likelihood import BITS_A_NAT, Meter

_LENGTH_CLASSES = 13, 20, 30, math.inf
_WORK_A_PRODUCT = 0.00035
_MOST_LEVELS, _LONGEST_CYCLE = 40, 31
_LONG_SERIES = 1 << 16
"""Shorter ones are padded, which gives finer frequencies."""
_DECIMALS = 1, 2, 5


def orthonormal(columns: Floats) -> Floats:
    """By Gram and Schmidt. It calls no BLAS, whose threads could change the last digits."""
    basis = np.zeros((0, columns.shape[1]))
    for column in np.nan_to_num(columns, posinf=0, neginf=0):
        column = column / (np.abs(column).max() + 1e-300)
        rest = beyond(beyond(column, basis), basis)
        if (size := math.sqrt(np.sum(rest**2))) > 1e-9:
            basis = np.vstack([basis, rest / size])
    return basis


def beyond(column: Floats, basis: Floats) -> Floats:
    return np.asarray(column - np.einsum("k,ki->i", np.einsum("ki,i->k", basis, column), basis))


class Residuals:
    def __init__(self, frame: Frame, z: Floats, directions: Floats, meter: Meter, lag: int = 0) -> None:
        """`directions` are the ways in which the present constants can move the weighted fit."""
        self.frame, self.meter, self.lag = frame, meter, lag
        self.basis = orthonormal(directions)
        self.z = beyond(np.nan_to_num(z, posinf=0, neginf=0), self.basis)
        self.whole = float(np.sum(self.z**2)) + 1e-300
        meter.work += (40 + 0.02 * len(z)) * (1 + len(directions))

    def gains(self, explained: Floats) -> Floats:
        """In bits, if the noise shrinks to what is left."""
        return np.asarray(
            -self.frame.n / 2 * np.log1p(-np.clip(explained / self.whole, 0, 1 - 1e-12)) * BITS_A_NAT
        )

    def weight_of(self, column: Floats) -> Free:
        rest = beyond(column, self.basis)
        return Free(float(np.sum(rest * self.z) / (np.sum(rest**2) + 1e-300)))

    def best_terms(self, multiplier: Floats, count: int, share: float = 1.0) -> list[tuple[float, int]]:
        """The net gains and ranks of the best formulas g in the library, for a change of multiplier * g.

        Long formulas fit anything a little, so the best few are taken under each of several lengths.
        """
        library = Library.of(self.frame)
        size = max(int(len(library.bits) * share), min(len(library.bits), 200))
        multiplier = multiplier / (np.abs(multiplier).max() + 1e-300)
        gains = self.gains(regress.explained(library.values[:size], multiplier, self.z, self.basis))
        self.meter.work += 150 + size * (0.1 + _WORK_A_PRODUCT * len(self.z) * (4 + len(self.basis)))
        # Each row that reads before the start costs a few bits more.
        prices = library.bits[:size] + 6 * np.maximum(library.lags[:size] - self.lag, 0) * len(self.z) / len(
            self.frame.problem.sheet
        )
        gains = np.nan_to_num(gains, nan=0.0) - prices
        found: dict[int, float] = {}
        for longest in _LENGTH_CLASSES:
            within = gains[: library.bits[:size].searchsorted(longest, side="right")]
            ranked = np.argsort(-within, kind="stable")[: 8 * count].tolist()
            # Formulas that differ by a factor or a constant gain the same, to their bits.
            distinct = {round(float(within[k] + prices[k]), 5): k for k in reversed(ranked)}
            found |= {k: float(within[k]) for k in sorted(distinct.values(), key=ranked.index)[:count]}
        return sorted(((gain, k) for k, gain in found.items()), reverse=True)

    def best_tests(self, multiplier: Floats) -> list[tuple[float, Test]]:
        """For a change of `multiplier` on only the rows that pass a test. The best for each variable."""
        multiplier = multiplier / (np.abs(multiplier).max() + 1e-300)
        columns, found = np.vstack([multiplier, self.z, self.basis]) * multiplier, []
        orders = self.frame.problem.noted(f"orders of {len(self.z)}", lambda: _orders(self.frame))
        for variable, (distinct, order, starts) in orders.items():
            self.meter.work += 70 + 0.004 * columns.size
            own = np.add.reduceat(columns[:, order], starts, axis=1)
            labels = variable.kind == "input" and self.frame.problem.data.inputs[variable.number].labels
            for sign, totals in (("<", np.cumsum(own, axis=1)[:, :-1]), ("==", own)):
                if sign == "==" and len(distinct) > _MOST_LEVELS and not labels:
                    continue
                left = totals[0] - np.sum(totals[2:] ** 2, axis=0)
                gains = self.gains(np.where(left > 1e-9 * totals[0], totals[1] ** 2 / left, 0.0))
                k = int(gains.argmax())
                threshold = between(*distinct[k : k + 2]) if sign == "<" else float(distinct[k])
                found.append(
                    (float(gains[k]) - variable_bits(variable) - 16, Test(variable, sign, threshold))
                )
        return sorted(found, reverse=True)

    def best_waves(self, multiplier: Floats, count: int) -> Iterator[tuple[float, float]]:
        """The angular frequencies and phases of the strongest waves in t."""
        times = self.frame.chosen + 1
        size = 1 << int(times[-1] * (4 if times[-1] < _LONG_SERIES else 1)).bit_length()
        spectrum = np.fft.rfft(np.bincount(times, self.z * multiplier, size))
        self.meter.work += 100 + 0.02 * min(size, 1 << 18)
        power = np.abs(spectrum)
        peaks = 1 + np.flatnonzero((power[1:-1] > power[:-2]) & (power[1:-1] >= power[2:]))
        for k in peaks[np.argsort(-power[peaks], kind="stable")[:count]].tolist():
            yield 2 * math.pi * k / size, float(np.angle(spectrum[k])) + math.pi / 2


class Site(NamedTuple):
    """A sum or a product within a formula."""

    values: Floats
    slopes: Floats
    """How the weighted fit moves with its value."""
    rows: range


class Examination:
    def __init__(self, form: Sum, target: Target, meter: Meter) -> None:
        table, frame = target.table(form), target.frame
        code = np.array(table.rows, float)
        values, slopes, self._z = regress.examine(
            code, target.arrays, frame.counts * (frame.chosen >= table.lag), True
        )
        values, self._slopes = np.nan_to_num([values, slopes], posinf=0, neginf=0)
        self._free = np.flatnonzero(code[:, 0] == passes.PARAMETER).tolist()
        self.sites = [
            [Site(values[rows[-1]], self._slopes[rows[-1]], rows) for rows in own] for own in table.places
        ]
        """For each sum: its products, then itself."""
        self.residuals = Residuals(frame, self._z, self._slopes[self._free], meter, table.lag)

    def without(self, site: Site) -> Residuals:
        """As if that product were gone."""
        directions, whole = self._slopes[[k for k in self._free if k not in site.rows]], self.residuals
        return Residuals(whole.frame, self._z + site.values * site.slopes, directions, whole.meter, whole.lag)


def between(low: float, high: float) -> float:
    """A round number above `low`, and not above `high`."""
    top = math.floor(math.log10(max(abs(low), abs(high)))) + 1
    for exponent in range(top, top - 18, -1):
        for stride in reversed(_DECIMALS):
            step = stride * Fraction(10) ** exponent
            if (number := math.floor(Fraction(repr(float(high))) / step) * step) > Fraction(repr(float(low))):
                return float(number)
    return float(high)


def _orders(frame: Frame) -> dict[Variable, tuple[Floats, Integers, Integers]]:
    """For each variable that a test may read: its values, the rows sorted by it, and where each starts."""
    data, orders = frame.problem.data, {}
    tested = [Variable("input", k) for k in range(len(data.inputs))]
    if data.ordered:
        tested += [Variable("t"), Variable("past", 1), *(Variable("cycle", p) for p in cycles(frame))]
    for variable in tested:
        column = frame.column(variable)
        order = np.argsort(column, kind="stable")
        distinct, starts = np.unique(column[order], return_index=True)
        if len(distinct) > 1 and np.isfinite(distinct).all():
            orders[variable] = distinct, order, starts
    return orders


def cycles(frame: Frame) -> list[int]:
    """The whole periods in which the steps of the series differ most clearly by phase."""
    steps = np.diff(frame.problem.sheet.arrays[0]["value"][:20_000])
    steps, scores = steps / (np.abs(steps).max(initial=0) + 1e-300), {}
    for period in range(2, min(len(steps) // 3, _LONGEST_CYCLE) + 1):
        phases = np.arange(len(steps)) % period
        means = np.bincount(phases, steps) / np.bincount(phases)
        left = np.mean((steps - means[phases]) ** 2) + 1e-300
        scores[period] = len(steps) * math.log((np.var(steps) + 1e-300) / left) - 3 * period
    return sorted((period for period in scores if scores[period] > 0), key=lambda period: -scores[period])[:2]
