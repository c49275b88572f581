"""What a fitted formula leaves over, and which small change would explain most of it.

A change is judged by its first-order effect, beyond what the present constants can already do. That takes a
few dot products, so thousands of changes are weighed for each one that is fitted.
"""

import math
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from shortlaw.fit.least_squares import passes, regress
from shortlaw.fit.objective import BITS_A_NAT
from shortlaw.fit.work import COUNTED_ROWS
from shortlaw.machine.fast.layout import Floats, Integers
from shortlaw.search.moves.formulas.forms import (
    TIME,
    Free,
    Sum,
    Threshold,
    Variable,
    monomial,
    of,
    tidy,
    times,
    wave,
)
from shortlaw.search.moves.formulas.instructions import variable_bits
from shortlaw.search.moves.formulas.library import MOST_PAIRED, Library
from shortlaw.search.moves.formulas.subsets import best_pair
from shortlaw.search.moves.formulas.targets import Design, Target

_LENGTH_CLASSES = 13, 20, 30, math.inf
"""In bits. The best formulas are taken under each of these lengths."""
_MOST_IN_A_WAVE = 3
"""Among more inputs, waves are looked for only in each alone."""
_WAVE_STEPS = 1024
"""An input is rounded to so many steps for its periodogram."""
_WAVE_BITS = 25
"""About what the frequency and the phase cost."""
_TEST_BITS = 16
"""About what a test costs, without its variable."""
_BITS_AN_EARLY_ROW = 6
"""About what a row costs more if it reads before the start."""
_FEWEST_TRIED = 200
"""However small a share of the library is asked for, so many formulas are weighed."""
_WORK_A_PRODUCT = 0.00035
_LONGEST_CYCLE = 31
"""The longest period for a test on a remainder: the days of a month."""
_MOST_LEVELS = 40
"""A number with more values is not tested for equality."""
_CYCLE_ROWS = 20_000
"""Cycles are looked for in so many first rows."""
_LONG_SERIES = 1 << 16
"""Shorter ones are padded, which gives finer frequencies."""


def _unit(column: Floats) -> Floats:
    return np.asarray(column / (np.abs(column).max() + 1e-300))


def orthonormal(columns: Floats) -> Floats:
    """By Gram and Schmidt. It calls no BLAS, whose threads could change the last digits."""
    basis = np.zeros((0, columns.shape[1]))
    for column in np.nan_to_num(columns, posinf=0, neginf=0):
        column = _unit(column)
        rest = beyond(beyond(column, basis), basis)
        if (size := math.sqrt(np.sum(rest**2))) > 1e-9:
            basis = np.vstack([basis, rest / size])
    return basis


def beyond(column: Floats, basis: Floats) -> Floats:
    return np.asarray(column - np.einsum("k,ki->i", np.einsum("ki,i->k", basis, column), basis))


class Residuals:
    def __init__(self, target: Target, z: Floats, directions: Floats, lag: int = 0) -> None:
        """`directions` are the ways in which the present constants can move the weighted fit."""
        self.target, self.design, self.meter, self.lag = target, target.design, target.meter, lag
        self.basis = orthonormal(directions)
        self.z = beyond(np.nan_to_num(z, posinf=0, neginf=0), self.basis)
        self.whole = float(np.sum(self.z**2)) + 1e-300
        self.meter.work += (40 + 0.02 * min(len(z), COUNTED_ROWS)) * (1 + len(directions))

    def gains(self, explained: Floats) -> Floats:
        """In bits, if the noise shrinks to what is left."""
        return np.asarray(
            -self.target.n / 2 * np.log1p(-np.clip(explained / self.whole, 0, 1 - 1e-12)) * BITS_A_NAT
        )

    def weight_of(self, column: Floats) -> Free:
        rest = beyond(column, self.basis)
        return Free(float(np.sum(rest * self.z) / (np.sum(rest**2) + 1e-300)))

    def best_terms(self, multiplier: Floats, count: int, share: float = 1.0) -> list[tuple[float, int]]:
        """The net gains and ranks of the best formulas g in the library, for a change of multiplier * g.

        Long formulas fit anything a little, so the best few are taken under each of several lengths.
        """
        library = Library.of(self.design)
        size = max(int(len(library.bits) * share), min(len(library.bits), _FEWEST_TRIED))
        multiplier = _unit(multiplier)
        gains = self.gains(regress.explained(library.values[:size], multiplier, self.z, self.basis))
        self.meter.work += 150 + size * (0.1 + _WORK_A_PRODUCT * len(self.z) * (4 + len(self.basis)))
        early_bits = _BITS_AN_EARLY_ROW * np.maximum(library.lags[:size] - self.lag, 0)
        prices = library.bits[:size] + early_bits * len(self.z) / len(self.design.problem.row_arrays)
        gains = np.nan_to_num(gains, nan=0.0) - prices
        found: dict[int, float] = {}
        for longest in _LENGTH_CLASSES:
            within = gains[: library.bits[:size].searchsorted(longest, side="right")]
            ranked = np.argsort(-within, kind="stable")[: 8 * count].tolist()
            # Formulas that differ by a factor or a constant gain the same, to their bits.
            distinct = {round(float(within[k] + prices[k]), 5): k for k in reversed(ranked)}
            found |= {k: float(within[k]) for k in sorted(distinct.values(), key=ranked.index)[:count]}
        return sorted(((gain, k) for k, gain in found.items()), reverse=True)

    def best_curves(self, multiplier: Floats, count: int) -> list[int]:
        """The best start of each of the best shapes. A start may fit far worse than its shape can."""
        library, found = Library.of(self.design), []
        for ranks in library.curves:
            shares = regress.explained(library.values[ranks], _unit(multiplier), self.z, self.basis)
            self.meter.work += 15 + _WORK_A_PRODUCT * len(ranks) * len(self.z) * (8 + len(self.basis))
            found.append((-shares.max(), ranks[int(shares.argmax())]))
        return [rank for _, rank in sorted(found)[:count]]

    def best_monomial(self, multiplier: Floats) -> Iterator[tuple[float, Sum, Floats]]:
        """A product of powers of the positive variables, found by changing one power at a time."""
        found = self.design.positive
        if len(found) < 3:
            return
        columns, multiplier = np.array([self.design.column(one) for one in found]), _unit(multiplier)
        singles = np.vstack([np.eye(len(found), dtype=int), -np.eye(len(found), dtype=int)])
        ratios = np.log(columns / np.median(columns, axis=1, keepdims=True))
        steps, path = np.exp(np.einsum("sk,kr->sr", singles, ratios)), [(0.0, 0 * singles[0])]
        # The first steps say little, so they are taken even if they lose.
        for count in range(2 * len(found)):
            shares = regress.explained(steps, multiplier, self.z, self.basis)
            shares[np.abs(path[-1][1] + singles).sum(axis=1) <= min(count, 2)] = -1.0
            self.meter.work += 30 + _WORK_A_PRODUCT * steps.size * (4 + len(self.basis))
            pick = int(shares.argmax())
            if not shares[pick] > path[-1][0] and count > 2:
                break
            path.append((float(shares[pick]), path[-1][1] + singles[pick]))
            multiplier = multiplier * steps[pick]
        share, powers = max(path, key=lambda step: step[0])
        if powers.any():
            form = monomial(found, powers)
            gain = float(self.gains(np.array(share))) - self.design.table(form).bits
            yield gain, form, self.design.values(form)

    def best_index(self, effect: Floats) -> Iterator[tuple[float, Sum]]:
        """A product of powers, some function of which may multiply a part that has this effect.

        In the logs of the variables, such a function bends along one direction. A quadratic shows which.
        """
        found = self.design.positive
        if not found:
            return
        logs = np.log([self.design.column(one) for one in found])
        logs -= np.average(logs, axis=1, weights=effect**2 + 1e-300, keepdims=True)
        first, second = np.triu_indices(len(found))
        columns = np.vstack([logs[first] * logs[second], logs]) * _unit(effect)
        columns -= np.einsum("ck,kr->cr", np.einsum("cr,kr->ck", columns, self.basis), self.basis)
        squares, links = np.einsum("ar,br->ab", columns, columns), np.einsum("cr,r->c", columns, self.z)
        self.meter.work += 200 + 0.001 * len(squares) * columns.size
        if not np.isfinite(squares).all() or not squares.any():
            return
        factors = np.linalg.solve(squares + 1e-9 * np.trace(squares) * np.eye(len(links)), links)
        bends = np.zeros((len(found),) * 2)
        bends[first, second] = factors[: len(first)]
        sizes, directions = np.linalg.eigh(bends + bends.T)
        direction = directions[:, np.abs(sizes).argmax()]
        wholes = [np.rint(top * direction / np.abs(direction).max()) for top in (1, 2, 3)]
        # Of the whole powers that point most nearly that way, the smaller win a close call.
        misses = [
            1 - np.sum(one * direction) ** 2 / np.sum(one**2) + 0.01 * np.abs(one).max() for one in wholes
        ]
        gain = float(self.gains(np.array(np.sum(factors * links)))) - len(links)
        yield gain, monomial(found, wholes[int(np.argmin(misses))])

    def best_pair(self, multiplier: Floats) -> Iterator[tuple[float, Sum]]:
        """Among very many inputs: the product of two that goes most closely with what is left."""
        found = self.design.inputs
        if len(found) > MOST_PAIRED:
            columns = np.array([self.design.column(one) for one in found])
            columns = np.nan_to_num((columns - columns.mean(axis=1)[:, None]) / columns.std(axis=1)[:, None])
            first, second = best_pair(columns, self.z * multiplier)
            self.meter.work += _WORK_A_PRODUCT * len(found) ** 2 * min(len(self.z), COUNTED_ROWS)
            column = beyond(multiplier * columns[first] * columns[second], self.basis)
            gain = self.gains(np.array(np.sum(column * self.z) ** 2 / (np.sum(column**2) + 1e-300)))
            form = times(of(found[first]), of(found[second]))
            yield float(gain) - self.design.table(form).bits, form

    def best_tests(self, multiplier: Floats) -> list[tuple[float, Threshold]]:
        """For a change of `multiplier` on only the rows that pass a test. The best for each variable."""
        multiplier = _unit(multiplier)
        columns, found = np.vstack([multiplier, self.z, self.basis]) * multiplier, []
        orders = self.design.rows.noted("orders", lambda: _orders(self.design))
        for variable, (distinct, order, starts) in orders.items():
            self.meter.work += 70 + 0.004 * columns.size
            own = np.add.reduceat(columns[:, order], starts, axis=1)
            labels = variable.kind == "input" and self.design.problem.data.inputs[variable.number].labels
            for sign, totals in (("<", np.cumsum(own, axis=1)[:, :-1]), ("==", own)):
                if sign == "==" and len(distinct) > _MOST_LEVELS and not labels:
                    continue
                left = totals[0] - np.sum(totals[2:] ** 2, axis=0)
                gains = self.gains(np.where(left > 1e-9 * totals[0], totals[1] ** 2 / left, 0.0))
                k = int(gains.argmax())
                threshold = between(*distinct[k : k + 2]) if sign == "<" else float(distinct[k])
                gain = float(gains[k]) - variable_bits(variable) - _TEST_BITS
                found.append((gain, Threshold(variable, sign, threshold)))
        return sorted(found, reverse=True)

    def best_waves(self, multiplier: Floats, count: int) -> Iterator[Sum]:
        """The strongest waves in t."""
        t = self.design.rows.positions + 1
        size = 1 << int(t[-1] * (4 if t[-1] < _LONG_SERIES else 1)).bit_length()
        for _, frequency, phase in self._peaks(t, multiplier, size)[:count]:
            yield wave(of(TIME), frequency, phase)

    def best_input_wave(self, multiplier: Floats) -> Iterator[tuple[float, Sum]]:
        """The strongest wave in one input, or in a product or ratio of a few."""
        found, waves = self.design.inputs, []
        powers = (
            product((1, 0, -1), repeat=len(found)) if len(found) <= _MOST_IN_A_WAVE else np.eye(len(found))
        )
        columns = np.array([self.design.column(one) for one in found])
        for own in (np.array(one) for one in powers if any(one)):
            x = np.prod(columns[own != 0] ** own[own != 0, None], axis=0)
            if 0 < (step := np.ptp(x) / _WAVE_STEPS) < math.inf:
                places = np.rint((x - x.min()) / step).astype(np.int64)
                peaks = self._peaks(places, multiplier, 4 * _WAVE_STEPS, _WAVE_STEPS // 2)
                for power, frequency, phase in peaks[:1]:
                    waves.append((power, own, frequency / step, phase - frequency * x.min() / step))
        for power, own, frequency, phase in sorted(waves, key=lambda one: -one[0])[:1]:
            form = wave(monomial(found, own), frequency, math.remainder(phase, 2 * math.pi))
            gain = self.gains(np.array(2 * power**2 / np.sum(multiplier**2)))
            yield float(gain) - self.design.table(tidy(form)).bits - _WAVE_BITS, form

    def _peaks(
        self, places: Integers, multiplier: Floats, size: int, most: int | None = None
    ) -> list[tuple[float, float, float]]:
        """Of the periodogram, highest first: the height, the angular frequency and the phase."""
        spectrum = np.fft.rfft(np.bincount(places, self.z * multiplier, size))[:most]
        self.meter.work += 100 + 0.02 * min(size, 1 << 18)
        power = np.abs(spectrum)
        peaks = 1 + np.flatnonzero((power[1:-1] > power[:-2]) & (power[1:-1] >= power[2:]))
        highest = peaks[np.argsort(-power[peaks], kind="stable")[:4]].tolist()
        return [
            (power[k], 2 * math.pi * k / size, float(np.angle(spectrum[k])) + math.pi / 2) for k in highest
        ]


class Subformula(NamedTuple):
    """A sum or a product within a formula."""

    values: Floats
    slopes: Floats
    """How the weighted fit moves with its value."""
    rows: range


class Examination:
    def __init__(self, form: Sum, target: Target) -> None:
        table = target.design.table(form)
        code = np.array(table.rows, float)
        values, slopes, self._z = regress.examine(
            code, target.goal, target.counts * (target.rows.chosen >= table.lag), True
        )
        values, self._slopes = np.nan_to_num([values, slopes], posinf=0, neginf=0)
        self._free = np.flatnonzero(code[:, 0] == passes.PARAMETER).tolist()
        self.sites = [
            [Subformula(values[rows[-1]], self._slopes[rows[-1]], rows) for rows in own]
            for own in table.places
        ]
        """For each sum: its products, then itself."""
        self.residuals = Residuals(target, self._z, self._slopes[self._free], table.lag)

    def without(self, site: Subformula) -> Residuals:
        """As if that product were gone."""
        directions, whole = self._slopes[[k for k in self._free if k not in site.rows]], self.residuals
        return Residuals(whole.target, self._z + site.values * site.slopes, directions, whole.lag)


def between(low: float, high: float) -> float:
    """A round number above `low`, and not above `high`."""
    # A step as long as the gap has at most one multiple in it, which is also the only rounder number there.
    top = math.ceil(math.log10(high - low))
    for exponent, stride in ((top, 1), (top - 1, 5), (top - 1, 2), (top - 1, 1)):
        count = round(high / 10.0**exponent / stride)
        for number in (float(f"{(count - less) * stride}e{exponent}") for less in (0, 1)):
            if low < number <= high:
                return number
    return float(high)


def _orders(design: Design) -> dict[Variable, tuple[Floats, Integers, Integers]]:
    """For each variable that a test may read: its values, the rows sorted by it, and where each starts."""
    data, orders = design.problem.data, {}
    tested = [Variable("input", k) for k in range(len(data.inputs))]
    tested += [TIME] * data.ordered
    tested += [one._replace(period=period) for one in tested for period in cycles(design, one)]
    tested += [Variable("past", 1)] * data.ordered
    for variable in tested:
        column = design.column(variable)
        order = np.argsort(column, kind="stable")
        distinct, starts = np.unique(column[order], return_index=True)
        if len(distinct) > 1 and np.isfinite(distinct).all():
            orders[variable] = distinct, order, starts
    return orders


def cycles(design: Design, variable: Variable) -> list[int]:
    """The whole periods in which the steps of y along a whole-valued variable differ most by phase."""
    rows, inputs = design.rows.arrays.records[:_CYCLE_ROWS], design.rows.arrays.inputs[:_CYCLE_ROWS]
    column = inputs[:, variable.number] if variable.kind == "input" else rows["time"]
    has_labels = variable.kind == "input" and design.problem.data.inputs[variable.number].labels
    if has_labels or (column % 1).any() or abs(column).max() > 1e15:
        return []
    places, groups = np.unique(column.astype(np.int64), return_inverse=True)
    steps = np.diff(np.bincount(groups, rows["value"]) / np.bincount(groups))
    steps, scores = steps / (np.abs(steps).max(initial=0) + 1e-300), {}
    for period in range(2, min(len(steps) // 3, _LONGEST_CYCLE) + 1):
        phases = places[1:] % period
        means = np.bincount(phases, steps) / np.bincount(phases)
        left = np.mean((steps - means[phases]) ** 2) + 1e-300
        # Twice the nats that the means save, less a price for each.
        scores[period] = len(steps) * math.log((np.var(steps) + 1e-300) / left) - 3 * period
    return sorted((period for period in scores if scores[period] > 0), key=lambda period: -scores[period])[:2]
