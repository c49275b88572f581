"""For each of many rows a mixture of fixed laws, and the questions that can be put to all of them at once."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from shortlaw.fit.bins import UPPER_EDGE
from shortlaw.inference.means import NoClosedForm, means
from shortlaw.language.primitives import literal
from shortlaw.language.terms import Term
from shortlaw.machine.fast.compiler import compile_term
from shortlaw.machine.fast.kernels import log_masses
from shortlaw.machine.fast.layout import ESTIMATE, Floats, Integers, Records
from shortlaw.search.structures import fill

_CLOSE, _PILOT_CLOSE = 1e-4, 0.02
"""In standard deviations. A quantile, or a start for one, is sought no closer, even where cells are finer."""
_MOST_STEPS = 2500
"""Enough to go out to the largest float, and to halve the way back to one cell."""
_PILOT_ROWS = 8
"""The search for every row's quantiles starts from the median of those of so many."""
_MEAN_NODES = 48
"""The quantiles from which a mean is summed, if it has no closed form."""


@dataclass(frozen=True)
class Laws:
    """Of one shape, in which each Number is a hole."""

    shape: Term
    symbols: int | None
    table: Floats
    """By entry, draw and hole."""
    weights: Floats
    """By entry and draw."""
    entries: Integers
    """For each row, its entry; or -1 if it has none here."""

    @cached_property
    def _code(self) -> Records:
        return compile_term(self.shape, self.symbols)

    def log_masses(self, entries: Integers, low: Floats, high: Floats) -> Floats:
        """By entry and draw, without the weights."""
        is_paired, (_, draws, holes) = len(self.table) > 1, self.table.shape
        table = self.table[entries].reshape(len(entries) * draws, holes) if is_paired else self.table[0]
        low, high = (np.repeat(edge, draws if is_paired else 1) for edge in (low, high))
        masses = log_masses(
            self._code, table, np.zeros(table.shape), low, high, math.inf, ESTIMATE, is_paired
        )[0]
        return np.asarray(masses.reshape(-1, draws) if is_paired else masses.T)

    def valid(self) -> "Laws":
        """With no weight on a draw that is no law."""
        ends = np.full(len(self.table), math.inf)
        is_valid = self.log_masses(np.arange(len(ends)), -ends, ends) > -math.inf
        return replace(self, weights=self.weights * is_valid)

    def by_row(self, values: Floats) -> Floats:
        """From a number for each entry."""
        return np.asarray(np.append(values, 0.0)[self.entries])


@dataclass(frozen=True)
class RowMixtures:
    parts: list[Laws]
    factors: Floats
    """By part and row, what its weights are multiplied by."""
    width: float

    def log_masses(self, low: Floats, high: Floats, rows: Integers | None = None) -> Floats:
        """Of the cells from `low` to `high`, which are counted in widths and may be infinite."""
        rows = np.arange(self.factors.shape[1]) if rows is None else rows
        found = np.full(len(rows), -math.inf)
        edges = ((low - 1 + UPPER_EDGE) * self.width, (high + UPPER_EDGE) * self.width)
        for part, factors in zip(self.parts, self.factors[:, rows], strict=True):
            own = np.flatnonzero((part.entries[rows] >= 0) & (factors > 0))
            if len(own):
                entries = part.entries[rows[own]]
                logs, weights = part.log_masses(entries, edges[0][own], edges[1][own]), part.weights[entries]
                top = np.where(weights > 0, logs, -math.inf).max(axis=1, keepdims=True).clip(-1e300)
                total = np.einsum("rd,rd->r", weights, np.exp(np.minimum(logs - top, 0)))
                found[own] = np.logaddexp(found[own], np.log(total * factors[own]) + top[:, 0])
        return found

    def quantiles(self, shares: Floats) -> Floats:
        """By share and row, the first cell up to which the mass reaches it."""
        from scipy.special import ndtri

        goals, size = ndtri(shares), self.factors.shape[1]
        pilot, few = self._heaviest(), np.flatnonzero(self.factors.any(axis=0))[:_PILOT_ROWS]
        rough = [pilot._solved(goal, np.zeros(len(few)), np.ones(len(few)), few) for goal in (0, 1)]
        start, scale = (
            np.full(size, np.median(np.nan_to_num(one)) if len(few) else 0.0)
            for one in (rough[0], rough[1] - rough[0])
        )
        scale = np.fmax(scale, 1)
        middle = pilot._solved(0.0, start, scale, close=_PILOT_CLOSE)
        scale = np.fmax(pilot._solved(1.0, middle + scale, scale, close=_PILOT_CLOSE) - middle, 1)
        return np.array([self._solved(goal, np.floor(middle + goal * scale), scale) for goal in goals])

    def _heaviest(self) -> "RowMixtures":
        """One law for each row, from which a search for quantiles can start."""
        weights = self.factors * [part.by_row(part.weights.sum(axis=1)) for part in self.parts]
        parts = []
        for part in self.parts:
            picks = part.weights.argmax(axis=1)
            table = part.table[np.arange(len(picks)), picks][:, None]
            parts.append(replace(part, table=table, weights=np.ones((len(picks), 1))))
        is_heaviest = (np.arange(len(parts))[:, None] == weights.argmax(axis=0)) & (weights > 0)
        return RowMixtures(parts, 1.0 * is_heaviest, self.width)

    def _solved(
        self, goal: float, start: Floats, scale: Floats, rows: Integers | None = None, close: float = _CLOSE
    ) -> Floats:
        """By the secant method on normal scores, inside a bracket that is halved where that stalls."""
        from scipy.special import ndtri_exp

        rows = np.arange(len(start)) if rows is None else rows
        found = np.full(len(rows), math.nan)
        open_ = np.flatnonzero(self.factors[:, rows].any(axis=0) & np.isfinite(start))
        x, scale, far = np.floor(start[open_]), scale[open_], np.full(len(open_), math.inf)
        low, high, last_x, last_z = -far, far, x * math.nan, x * math.nan
        for count in range(_MOST_STEPS):
            if not len(open_):
                break
            ends = np.full(len(x), math.inf)
            tails = self.log_masses(x + 1 if goal > 0 else -ends, ends if goal > 0 else x, rows[open_])
            z = ndtri_exp(np.minimum(tails, 0)) * (-1 if goal > 0 else 1) - goal
            low, high = np.where(z < -1e-12, x, low), np.where(z < -1e-12, high, x)
            secant = (x - last_x) / (z - last_z)
            scale = np.where((secant > 0) & (secant < 4 * scale), secant, 4 * scale if count else scale)
            reach = np.fmax(8 * scale, 4 * np.abs(x - last_x))
            step = np.clip(-z * scale, -reach, reach)
            is_close = (np.abs(z) < close) & (scale * close > 1)
            is_done = is_close | (high - low <= np.maximum(1, 1e-15 * np.abs(x))) | ~(np.abs(x) < 1e300)
            found[open_[is_done]] = np.where(is_close, x + np.rint(step), high)[is_done]
            guess = np.where(z < -1e-12, np.ceil(x + step), np.ceil(x + step) - 1)
            middle = np.floor((low + high) / 2)
            # After five steps, every other one halves the bracket.
            is_trusted = (low <= guess) & (guess <= high) & (count < 5 or count % 2 == 0)
            is_stalled = np.isfinite(middle) & ~is_trusted
            guess = np.where(is_stalled, middle, guess).clip(low + 1, high - 1)
            kept = [one[~is_done] for one in (open_, guess, scale, low, high, x, z)]
            open_, x, scale, low, high, last_x, last_z = kept
        return found

    def means(self) -> Floats:
        found = np.zeros(self.factors.shape[1])
        for part, factors in zip(self.parts, self.factors, strict=True):
            if factors.any():
                own = np.where(part.weights > 0, part.weights * self._means(part), 0.0).sum(axis=1)
                found += np.where(factors > 0, factors * part.by_row(own), 0.0)
        return np.where(self.factors.any(axis=0), found, math.nan)

    def estimates(self, cell: int | None = None) -> tuple[Floats, Floats]:
        """For each row the mean, or the mass of one cell; and its sd among the laws, but for the last."""
        sums = np.zeros((3, self.factors.shape[1]))
        for part, factors in zip(self.parts[:-1], self.factors, strict=False):
            entries = np.arange(len(part.table))
            if cell is None:
                own = self._means(part)
            else:
                top = np.full(len(entries), (cell + UPPER_EDGE) * self.width)
                own = np.exp(part.log_masses(entries, top - self.width, top))
            own = np.where(part.weights > 0, own, 0.0)
            sums += np.where(
                factors > 0, factors * [part.by_row((part.weights * own**k).sum(axis=1)) for k in range(3)], 0
            )
        return sums[1] / sums[0], np.sqrt(np.maximum(sums[2] / sums[0] - (sums[1] / sums[0]) ** 2, 0))

    def _means(self, part: Laws) -> Floats:
        """By entry and draw. Where they must be integrated, all draws have that of their entry."""
        try:
            return means(part.shape, iter(np.moveaxis(part.table, 2, 0)))
        except NoClosedForm:
            return self._integrated(part)[:, None]

    def _integrated(self, part: Laws) -> Floats:
        """For each entry. The mass between two quantiles counts at one between them."""
        from scipy.special import ndtr

        totals, scores = part.weights.sum(axis=1), np.linspace(-5, 5, 2 * _MEAN_NODES + 1)
        alone = RowMixtures(
            [replace(part, entries=np.arange(len(totals)))],
            np.where(totals > 0, 1 / totals, 0)[None],
            self.width,
        )
        cells = alone.quantiles(ndtr(scores[1::2]))
        # A slice reaches half way to the next node. So each atom of a law of few values has its own mass.
        tops, far = np.floor((cells[1:] + cells[:-1]) / 2), np.full(len(totals), math.inf)
        below = np.array([0 * totals, *(np.exp(alone.log_masses(-far, top)) for top in tops), 0 * totals + 1])
        return np.asarray(np.sum(np.diff(below, axis=0) * cells, axis=0) * self.width)

    def programs(self, row: int) -> list[tuple[float, Term]]:
        """One row's laws, with their weights."""
        found: dict[Term, float] = {}
        for part, factor in zip(self.parts, self.factors[:, row].tolist(), strict=True):
            entry = part.entries[row]
            weights = part.weights[entry] * factor * (entry >= 0)
            for weight, values in zip(weights, part.table[entry], strict=True):
                if weight > 0:
                    numbers = (literal(Fraction(f"{x:.15g}")) for x in np.nan_to_num(values).tolist())
                    program = fill(part.shape, numbers)
                    found[program] = found.get(program, 0.0) + float(weight)
        return [(weight, program) for program, weight in found.items()]
