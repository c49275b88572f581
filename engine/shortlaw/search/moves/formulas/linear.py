"""First formulas: linear models on the library, for y and for its log, reciprocal, square and root."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from shortlaw.fit.objective import BITS_A_NAT
from shortlaw.language.ops import FUNCTION_OF, MAPS, Rising
from shortlaw.machine.fast.layout import Floats, Integers
from shortlaw.search.moves.formulas.forms import (
    ONE,
    TIME,
    Conditional,
    Free,
    Sum,
    Threshold,
    Variable,
    call,
    constant,
    of,
    scaled,
    times,
)
from shortlaw.search.moves.formulas.library import Library
from shortlaw.search.moves.formulas.residuals import Residuals, between, cycles, orthonormal
from shortlaw.search.moves.formulas.subsets import best_subsets
from shortlaw.search.moves.formulas.targets import Target

_LONGEST_ORDER = 15
"""Of an autoregression, if the series is five times as long."""
_MOST_AT_ONCE = 40
"""The model with all inputs takes only so many."""
_MOST_WAVES = 4
"""Beside a trend or the last value."""
_MOST_CHANGES = 10
"""The change points of a model that is constant between them."""
_MOST_CURVES = 12
"""So many shapes with constants inside them are tried, each from its best start."""
_MOST_TERMS, _MOST_DIVISORS = 420, 230
"""A subset draws its terms from so many of the plainest formulas, and a divisor from so many."""
_CORE = 56
"""Two terms of a subset come from so many plainest formulas, and the third from any."""

_Term = tuple[Sum, Floats]


def linear_seeds(target: Target, is_thorough: bool) -> Iterator[Sum]:
    weights = np.sqrt(target.counts) * target.precisions
    return _Linear(target, target.y, weights, lambda form: form, is_thorough).models(is_plain=True)


def transformed_seeds(target: Target, is_thorough: bool, is_strong: bool = True) -> Iterator[Sum]:
    """Each transform keeps the weights that the noise in y calls for."""
    y, weights = target.y, np.sqrt(target.counts) * target.precisions
    sign = math.copysign(1, np.sum(y * target.counts))
    sizes = np.maximum(np.abs(y), np.abs(y[y != 0]).min(initial=1) / 2)
    # Noise may take a few small values across 0.
    is_signed = np.sum((sizes * target.counts)[y * sign < 0]) > 0.02 * np.sum(sizes * target.counts)

    def grown(form: Sum) -> Sum:
        return scaled(call("exp", form), sign)

    logs = _Linear(target, np.log(sizes), weights * sizes, grown, is_thorough and not is_signed)
    yield from logs.models(with_logs=True)
    powers = [-1.0]
    if is_strong and not is_signed:
        powers += [2.0, 0.5, -2.0] if is_thorough else [2.0]
    for power in powers:

        def undone(form: Sum, power: float = power) -> Sum:
            return scaled(call("", form, 1 / power), sign)

        changed = sizes**power * np.where(y * sign < 0, -1.0, 1.0)
        yield from _Linear(target, changed, weights * sizes ** (1 - power), undone, is_thorough).models()
    if is_signed or not is_thorough:
        return
    for rising in (one for one in MAPS if isinstance(one, Rising)):
        inner, name = rising.inverse.value(sizes), FUNCTION_OF[rising].name
        if sizes.max() < rising.image_in_floats[1] < 3 * sizes.max():  # The values come near its limit.
            slopes = inner / rising.inverse.derivative(sizes)[0]
            outer = partial(lambda name, form: call(name, grown(form)), name)
            yield from _Linear(target, np.log(inner), weights * slopes, outer, False).models(with_logs=True)


def change_points(sums: Floats, allowed: Integers, most: int) -> Iterator[list[int]]:
    """One more cut each time, with the earlier ones then moved to their best places.

    `sums` holds the running totals of the weights, and of the weighted values.
    """

    def best_within(start: int, end: int) -> tuple[float, int]:
        cuts = allowed[(start < allowed) & (allowed < end)]
        left = sums[:, cuts] - sums[:, [start]]
        right = sums[:, [end]] - sums[:, cuts]
        whole = sums[:, end] - sums[:, start]
        gains = np.nan_to_num(
            left[1] ** 2 / left[0] + right[1] ** 2 / right[0] - whole[1] ** 2 / whole[0], posinf=0
        )
        return (float(gains.max()), int(cuts[gains.argmax()])) if len(cuts) else (-1.0, 0)

    ends = [0, sums.shape[1] - 1]
    for _ in range(min(most, len(allowed) // 4)):
        ends = sorted([*ends, max(best_within(*pair) for pair in pairwise(ends))[1]])
        for place in range(1, len(ends) - 1):
            ends[place] = best_within(ends[place - 1], ends[place + 1])[1]
        yield ends[1:-1]


@dataclass
class _Linear:
    target: Target
    y: Floats
    weights: Floats
    outer: Callable[[Sum], Sum]
    is_thorough: bool

    def __post_init__(self) -> None:
        self.design, self.meter = self.target.design, self.target.meter
        self.library = Library.of(self.design)
        self.one: _Term = ONE, np.ones(len(self.y))

    def models(self, with_logs: bool = False, is_plain: bool = False) -> Iterator[Sum]:
        for terms in (*self._usual(with_logs), *self._forward([self.one], 3), *self._forward([], 1)):
            if form := self._solved(terms):
                yield self.outer(form)
        if self.design.problem.data.ordered and (with_logs or is_plain):
            yield from map(self.outer, filter(None, map(self._solved, self._seasons())))
        if is_plain or with_logs:
            for rank in self._residuals([self.one]).best_curves(self.weights, _MOST_CURVES):
                if form := self._solved([self.one, self._term(rank)]):
                    yield self.outer(form)
        if is_plain and (self.design.problem.data.ordered or len(self.design.problem.data.inputs) == 1):
            yield from self._steps()
        if self.is_thorough:
            yield from self._subsets(is_plain)

    def _residuals(self, terms: list[_Term]) -> Residuals:
        columns = np.reshape([column for _, column in terms], (-1, len(self.y))) * self.weights
        return Residuals(self.target, self.y * self.weights, columns)

    def _seasons(self) -> Iterator[list[_Term]]:
        """A level, a trend or the last value; and the strongest waves in turn."""
        t, last = self.design.column(TIME), Variable("past", 1)
        trends = [(of(TIME, power), t**power) for power in (1.0, 2.0)]
        for others in ([], trends[:1], trends, [(of(last), self.design.column(last))]):
            terms = [self.one, *others]
            for _ in range(_MOST_WAVES if others else 2):
                for season in self._residuals(terms).best_waves(self.weights, 1):
                    terms = [*terms, (season, self.design.values(season))]
                    yield terms

    def _steps(self) -> Iterator[Sum]:
        """Levels between ever more change points, along t or a lone input."""
        variable = TIME if self.design.problem.data.ordered else Variable("input", 0)
        order = np.argsort(x := self.design.column(variable), kind="stable")
        x, weights = x[order], self.weights[order] ** 2 + 1e-300
        sums = np.cumsum(
            [np.append(0, weights), np.append(0, weights * (self.y - self.y.mean())[order])], axis=1
        )
        for cuts in change_points(sums, np.flatnonzero(np.diff(x)) + 1, _MOST_CHANGES):
            self.meter.work += 150 * len(cuts)
            sizes, totals = np.diff(sums[:, [0, *cuts, len(x)]])
            levels = [constant(Free(level)) for level in (totals / sizes + self.y.mean()).tolist()]
            form = levels.pop()
            for cut in reversed(cuts):
                test = Threshold(variable, "<", between(x[cut - 1], x[cut]))
                form = of(Conditional(test, levels.pop(), form))
            yield form

    def _term(self, rank: int) -> _Term:
        return self.library.form(rank), self.library.values[rank]

    def _solved(self, terms: list[_Term]) -> Sum:
        """Least squares, in closed form. Empty if the terms are not independent."""
        weighted = np.array([column for _, column in terms]) * self.weights
        basis = orthonormal(weighted)
        self.meter.work += 100 * len(terms)
        if len(basis) < len(terms) or not np.isfinite(weighted).all():
            return ()
        square = np.einsum("ki,ji->kj", basis, weighted)
        side = np.einsum("ki,i->k", basis, self.y * self.weights)
        pairs = zip(terms, np.linalg.solve(square, side).tolist(), strict=True)
        return tuple(times(form, weight=Free(weight))[0] for (form, _), weight in pairs)

    def _usual(self, with_logs: bool) -> Iterator[list[_Term]]:
        """All inputs at once, which on logs is a power law; and autoregressions, plain and seasonal."""
        design = self.design
        groups = [[one for one in design.numeric if one.kind != "past"][:_MOST_AT_ONCE]]
        if design.problem.data.ordered:
            orders = range(1, min(int(design.rows.chosen[-1]) // 5, _LONGEST_ORDER) + 1)
            lags: list[Sequence[int]] = [range(1, p + 1) for p in orders if p < 5 or p % 3 == 0]
            lags += [(1, p, p + 1) for p in cycles(design, TIME)]
            groups += [[Variable("past", lag) for lag in own] for own in lags]
        for group in groups:
            terms = [(of(one), design.column(one)) for one in group if np.ptp(design.column(one))]
            yield [self.one, *terms]
            if with_logs:
                yield [self.one, *((call("log", form), np.log(x)) for form, x in terms if x.min() > 0)]

    def _forward(self, terms: list[_Term], steps: int) -> Iterator[list[_Term]]:
        for step in range(steps):
            best = self._residuals(terms).best_terms(self.weights, 1 if step else 2)
            yield from ([*terms, self._term(rank)] for _, rank in best[: 2 if step else None])
            if not best or best[0][0] < 0:
                return
            terms = [*terms, self._term(best[0][1])]

    def _subsets(self, is_rational: bool) -> Iterator[Sum]:
        """A ratio p / (1 + c g) is found as the linear model y = p - c g y."""
        library = self.library
        shortest = range(min(len(library.bits), _MOST_TERMS))
        ranks = list(dict.fromkeys([*library.plain, *shortest]))[:_MOST_TERMS]
        divisors = ranks[:_MOST_DIVISORS] if is_rational else []
        columns = np.vstack([library.values[ranks], -library.values[divisors] * self.y, self.y])
        columns = columns * self.weights
        columns /= np.abs(columns).max(axis=1, keepdims=True)
        level = self.weights / math.sqrt(np.sum(self.weights**2))
        columns -= np.outer(np.einsum("ki,i->k", columns, level), level)
        lengths = np.sqrt(np.sum(columns**2, axis=1, keepdims=True))
        columns = np.nan_to_num(columns / lengths, posinf=0, neginf=0)
        prices, core = 2 * library.bits[ranks + divisors] / BITS_A_NAT / self.target.n, min(_CORE, len(ranks))
        self.meter.work += 0.01 * columns.size + core * len(columns) * (0.0003 * len(self.y) + 0.003 * core)
        for chosen in best_subsets(columns[:-1], columns[-1], prices, core, len(ranks)).tolist():
            terms = [self.one, *(self._term(ranks[k]) for k in chosen if 0 <= k < len(ranks))]
            if chosen[-1] < len(ranks):
                yield from map(self.outer, filter(None, [self._solved(terms)]))
                continue
            divisor, column = self._term(divisors[chosen[-1] - len(ranks)])
            if form := self._solved([*terms, (divisor, -column * self.y)]):
                yield times(form[:-1], call("", ONE + form[-1:], -1.0))
