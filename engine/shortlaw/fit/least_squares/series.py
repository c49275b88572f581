"""Least squares for filters around a normal noise, after a sum of terms. It only guesses at models."""

import math
from collections.abc import Iterator, Sequence
from functools import cache, reduce
from typing import NamedTuple

import numpy as np

from shortlaw.fit.filters import WORK_A_ROW, WORK_A_RUN, Filter, filtered
from shortlaw.fit.formulas import values_of
from shortlaw.fit.models import ADD, MULTIPLY, Start, coefficient, node
from shortlaw.fit.objective import BITS_A_NAT
from shortlaw.fit.rows import RowSample
from shortlaw.fit.trials import usual_constant_bits
from shortlaw.fit.work import COUNTED_ROWS, Meter
from shortlaw.language.codec import length
from shortlaw.language.primitives import AR, ARMA, MA, SEASON, SHIFT, SMOOTH, SUBTRACT, WALK, literal
from shortlaw.language.slots import OPERAND
from shortlaw.language.terms import Primitive, Term
from shortlaw.machine.fast.layout import Floats

ONE = literal(1)
_STARTS = {WALK: (), SMOOTH: (0.0,), SEASON: (-1.5, 0.5), AR: (0.5,), MA: (-0.5,), ARMA: (1.5, -0.7)}
"""Along the axes: log odds, and the log of a season's size."""
_MOST_STEPS = 25
_TOLERANCE = 0.03
"""In nats. A fit ends once a step gains no more."""
_LONGEST_STEP = 2.0
"""Along an axis. The terms' factors have no such limit."""
_FURTHEST = 7.0
"""Along an axis: a factor stays about a thousandth inside its range."""
_NUDGE = 1e-5
"""The step of a forward difference."""
_FEWEST_ROWS, _ROWS_A_PERIOD = 6000, 5
"""A long series is cut to so many rows, or to so many times its longest period if that is more."""
_BITS_A_SIGN = 4
"""Of a plus or a times."""

Stage = tuple[Primitive, int]
"""A filter, and its period if it is a season."""


class Shape(NamedTuple):
    stages: tuple[Stage, ...]
    terms: tuple[Term, ...] = ()

    @property
    def drifts(self) -> bool:
        """Whether its level has no mean to return to."""
        return any(primitive in (WALK, SMOOTH) for primitive, _ in self.stages)


class Guess(NamedTuple):
    total: float
    """Roughly, the penalised bits of the program and the data."""
    shape: Shape
    point: Floats
    """The filters' arguments along their axes, and then the terms' factors."""
    errors: Floats
    """By row, over its widening. NaN where there is no prediction."""
    spread: float

    @property
    def factors(self) -> list[float]:
        return list(self.point[len(self.point) - len(self.shape.terms) :].tolist())

    def around(self, noise: Term) -> Term:
        """The filters alone."""
        for primitive, numbers in reversed(_filters(self.shape.stages, self.point)):
            period = [literal(int(numbers[0]))] if primitive is SEASON else []
            noise = node(primitive, *period, *numbers[len(period) :], noise)
        return noise

    def shifted(self, law: Term) -> Term:
        """The law, after the sum of the terms."""
        if self.shape.terms == (ONE,):
            return node(SHIFT, Start(self.factors[0], unit=self.spread), law)
        pairs = sorted(zip(self.factors, self.shape.terms, strict=True), key=lambda pair: pair[0] < 0)

        def product(factor: float, term: Term) -> Term:
            return coefficient(factor) if term == ONE else MULTIPLY(coefficient(factor), term)

        def added(total: Term, pair: tuple[float, Term]) -> Term:
            return (SUBTRACT if pair[0] < 0 else ADD)(total, product(abs(pair[0]), pair[1]))

        return SHIFT(reduce(added, pairs[1:], product(*pairs[0])), law) if pairs else law


def _filters(stages: Sequence[Stage], point: Floats) -> list[Filter]:
    values, found = iter(point.tolist()), list[Filter]()
    for primitive, period in stages:
        own = [next(values) for _ in _STARTS[primitive]]
        if primitive is SEASON:
            found.append((primitive, [period, 1 / (1 + math.exp(-own[0])), math.exp(own[1])]))
        else:
            signed = [math.tanh(x / 2) for x in own]
            found.append((primitive, [(x + 1) / 2 for x in signed] if primitive is SMOOTH else signed))
    return found


class Series:
    """Values on all rows, NaN for a gap, and the width of each one's cell. A long one is cut short."""

    def __init__(self, values: Floats, widths: Floats, rows: RowSample, penalty: float, meter: Meter) -> None:
        self.values, self.rows, self.penalty, self._meter = values, rows, penalty, meter
        self._log_widths, self._least = np.log(widths), float(np.mean(widths**2)) / 12
        self._last_resort = float(rows.early_nats(1))
        self.column = cache(lambda term: values_of(term, rows))
        self.fitted = cache(self._fitted)

    def _size(self, shape: Shape) -> int:
        return min(
            max([_FEWEST_ROWS, *(_ROWS_A_PERIOD * period for _, period in shape.stages)]), len(self.values)
        )

    def _errors(self, filters: list[Filter], column: Floats) -> tuple[Floats, Floats]:
        """Over their widenings; and those."""
        self._meter.work += 3 * WORK_A_RUN + WORK_A_ROW * (1 + len(filters)) * min(len(column), COUNTED_ROWS)
        if not filters:
            return column, np.ones(len(column))
        found = filtered(filters, column, self.rows.positions[: len(column)])
        return (column - found.level) / found.scale, found.scale

    def _columns(self, terms: Sequence[Term], size: int) -> Floats:
        """With the gaps of the values."""
        return np.reshape([self.column(term)[:size] for term in terms], (-1, size)) + 0 * self.values[:size]

    def price(self, term: Term) -> float:
        constant = 1 + usual_constant_bits(len(self.values))
        product = 0 if term == ONE else _BITS_A_SIGN + length(term, OPERAND)
        return self.penalty * (constant + _BITS_A_SIGN + product)

    def _fitted(self, shape: Shape, start: tuple[float, ...] = ()) -> Guess:
        """Gauss-Newton steps on the errors times their mean widening, which profiles the spread out."""
        usual = [x for primitive, _ in shape.stages for x in _STARTS[primitive]]
        count, size = len(usual), self._size(shape)
        values, columns = self.values[:size], self._columns(shape.terms, size)
        point = np.r_[start[:count], usual[len(start) :], np.zeros(len(columns))]
        is_known = np.isfinite(self._errors(_filters(shape.stages, point), values)[0])
        if (n := int(is_known.sum())) < len(point) + 3 or not np.isfinite(columns[:, is_known]).all():
            return Guess(math.inf, shape, point, values, 1.0)

        def errors(point: Floats, column: Floats | None = None) -> Floats:
            column = values - point[count:] @ columns if column is None else column
            own, scales = self._errors(_filters(shape.stages, point), column)
            return np.asarray(own[is_known] * math.exp(np.log(scales[is_known]).sum() / n))

        def nats(own: Floats) -> float:
            return n / 2 * math.log(float(own @ own) / n + self._least)

        now = errors(point)
        for turn in range(_MOST_STEPS if len(point) else 0):
            is_linear = not turn and len(columns) > 0  # The factors come first.
            slopes = [
                0 * now if is_linear else (now - errors(point + _NUDGE * step)) / _NUDGE
                for step in np.eye(len(point))[:count]
            ]
            step = _solved(np.array([*slopes, *(errors(point, column) for column in columns)]), now, count)
            before = nats(now)
            for share in (1.0, 0.4, 0.1, 0.02):
                trial = point + step * share * _LONGEST_STEP / np.abs(step[:count]).max(initial=_LONGEST_STEP)
                trial[:count] = trial[:count].clip(-_FURTHEST, _FURTHEST)
                if nats(new := errors(trial)) < before:
                    point, now = trial, new
                    break
            if not (is_linear and count) and not before - nats(now) > _TOLERANCE:
                break
        spent = nats(now) + n * math.log(2 * math.pi * math.e) / 2 - self._log_widths[:size][is_known].sum()
        bits = (spent * len(self.values) / size + (size - n) * self._last_resort) * BITS_A_NAT
        own = self._errors(_filters(shape.stages, point), values - point[count:] @ columns)[0]
        price = sum(len(primitive.codeword) + 2 * period.bit_length() for primitive, period in shape.stages)
        total = (
            bits + self.penalty * (price + count * usual_constant_bits(n)) + sum(map(self.price, shape.terms))
        )
        spread = math.sqrt(np.mean(own[is_known] ** 2) + self._least)
        return Guess(total if math.isfinite(total) else math.inf, shape, point, own, spread)

    def refitted(self, guess: Guess, shape: Shape) -> Guess:
        """The shape starts with the filters of the guess."""
        return self.fitted(shape, tuple(guess.point[: len(guess.point) - len(guess.shape.terms)].tolist()))

    def errors_of(self, guess: Guess, term: Term) -> Floats:
        """What the filters of the guess leave of a term."""
        return self._errors(
            _filters(guess.shape.stages, guess.point), self._columns([term], len(guess.errors))[0]
        )[0]

    def promising(self, guess: Guess, terms: Sequence[Term]) -> Iterator[Term]:
        """Best first, the terms that save half their price even if the filters stay as they are."""
        is_known = np.isfinite(guess.errors)
        own, others = (
            np.reshape([self.errors_of(guess, term) for term in some], (-1, len(is_known)))[:, is_known].T
            for some in (guess.shape.terms, terms)
        )
        others, errors = np.nan_to_num(others, posinf=0, neginf=0), guess.errors[is_known]
        basis, sizes = np.linalg.qr(own)[0], np.sum(others**2, axis=0)
        others -= basis @ (basis.T @ others)
        shares = (
            (errors @ others) ** 2 / (np.sum(others**2, axis=0) + 1e-9 * sizes + 1e-300) / (errors @ errors)
        )
        saved = -len(self.values) / 2 * np.log2(1 - shares.clip(0, 1 - 1e-12))
        gains = saved - [self.price(x) / 2 for x in terms]
        return (terms[place] for place in np.argsort(-gains, kind="stable").tolist() if gains[place] > 0)


def _solved(slopes: Floats, errors: Floats, damped: int) -> Floats:
    """The first so many are filters' arguments, of which the data may say next to nothing.

    Their steps are damped as by a prior whose standard deviation is 10.
    """
    squares = slopes @ slopes.T
    squares[range(damped), range(damped)] += 0.01 * (errors @ errors) / len(errors)
    sizes = np.sqrt(np.diag(squares)) + 1e-150
    if not np.isfinite(squares).all():
        return np.zeros(len(slopes))
    step = np.linalg.solve(
        squares / np.outer(sizes, sizes) + 1e-11 * np.eye(len(sizes)), slopes @ errors / sizes
    )
    return np.nan_to_num(step / sizes)
