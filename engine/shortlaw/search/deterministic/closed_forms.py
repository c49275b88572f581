"""Numbers in `t` alone whose constants can be solved for: tables, polynomials, and their whole parts."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise

import numpy as np
from flint import fmpq_poly

from shortlaw.fit.options import options
from shortlaw.language.primitives import BY, IF, LITERAL, TIME, literal
from shortlaw.language.slots import OPERAND, Type
from shortlaw.language.terms import Term
from shortlaw.machine.exact.reals import as_fraction, rational
from shortlaw.machine.fast.layout import Floats
from shortlaw.search.deterministic.digits import convergents
from shortlaw.search.deterministic.readings import applied, shortest
from shortlaw.search.deterministic.series import Series
from shortlaw.search.deterministic.spelling import filled, plus, polynomial, product, template, times

_SPARE_TERMS = 3
"""Beyond those that a table or a polynomial is read from. They are its only test."""
_HIGHEST_DEGREE, _HIGHEST_FLOORED = 6, 4
"""Of a polynomial; and of one in floor(P(t) / m)."""
_LARGEST_DIVISOR, _DIVISORS_TRIED, _CONSTANTS_TRIED = 128, 6, 12
"""In floor(P(t) / m): the largest m, how many that fit are spelled out, and how many constants for each."""
_LARGEST_VALUE = 2**40
"""Whole parts are solved for in floats, which must hold a value times its divisor exactly."""
_SKIPPED = (0, 2)
"""So many first values need not fit a whole part."""
_SPARE_DIGITS = 3
"""The data must have so many more than a fraction needs to match any digits."""


def closed_forms(series: Series) -> Iterator[Term]:
    """Each gives a whole series, whose positions start at 1; or all but its first values."""
    values = list(series.values.values())
    yield from _tables(values)
    yield from _polynomial(values)
    if len(values) > 2 * _HIGHEST_FLOORED and max(map(abs, values)) < _LARGEST_VALUE:
        for skipped in _SKIPPED:
            if floors := list(_floors(np.array(values, float), skipped)):
                yield from floors
                break
        yield from _floored_multiples(np.array(values, float))


def decimal_fractions(series: Series) -> Iterator[Term]:
    """Digits are read in base 10, even if the highest ones have not come up yet."""
    if all(0 <= value < 10 for value in series.values.values()):
        width = Fraction(1, 10 ** len(series.values))
        start = sum((value / 10**t for t, value in series.values.items()), Fraction(0))
        fraction = next(one for one in convergents(start + width / 2) if start <= one < start + width)
        if fraction and fraction.denominator**2 * width < 10**-_SPARE_DIGITS:
            yield filled(template("floor(x) % 10"), times(fraction, template("10 ^ t")))


def _table(values: list[Fraction], first: int) -> Term:
    """For the positions from `first` on, over and over."""
    entries = [literal(values[(rest - first) % len(values)]) for rest in range(len(values))]
    return BY(TIME(), *entries) if len(set(values)) > 1 else entries[0]


def _tables(values: list[Fraction]) -> Iterator[Term]:
    """The fewest entries that repeat, and the fewest if some first values need not."""
    starts = {
        period: next(
            (k + 1 for k in reversed(range(len(values) - period)) if values[k] != values[k + period]), 0
        )
        for period in range(1, len(values) - _SPARE_TERMS + 1)
    }
    fits = sorted((start + period, start) for period, start in starts.items())
    fits = [(size, start) for size, start in fits if size <= len(values) - _SPARE_TERMS]
    for size, start in dict.fromkeys([*fits[:1], *[fit for fit in fits if not fit[1]][:1]]):
        cycle = _table(values[start:size], start + 1)
        if start:
            yield IF["<"][Type.NUMBER](TIME(), literal(start + 1), _table(values[:start], 1), cycle)
        else:
            yield cycle


def _polynomial(values: list[Fraction]) -> Iterator[Term]:
    """By Newton's forward differences."""
    result, basis = fmpq_poly([]), fmpq_poly([1])
    for degree in range(min(_HIGHEST_DEGREE + 1, len(values) - _SPARE_TERMS)):
        result = result + basis * rational(values[0])
        basis = basis * fmpq_poly([-degree - 1, 1]) / (degree + 1)
        if not any(values := [after - before for before, after in pairwise(values)]):
            yield polynomial(tuple(map(as_fraction, result.coeffs())))
            return


def _floors(values: Floats, skipped: int) -> Iterator[Term]:
    """floor(P(t) / m). For each m, least squares gives the highest coefficient, then the next, and so on."""
    divisors, values = np.arange(2.0, _LARGEST_DIVISOR + 1), values[skipped:]
    positions = np.arange(1.0, len(values) + 1) + skipped
    for degree in range(1, _HIGHEST_FLOORED + 1):
        rests, coefficients = divisors * values[:, None], list[Floats]()
        for power in range(degree, 0, -1):
            coefficients.insert(0, np.rint(np.polyfit(positions, rests, power)[0]))
            rests = rests - positions[:, None] ** power * coefficients[0]
        # The constant c must have rest <= c < rest + m in every row.
        lows, highs = rests.max(axis=0), rests.min(axis=0) + divisors
        found = np.flatnonzero((lows < highs) & (np.ptp(rests, axis=0) > 0))
        for place in found[:_DIVISORS_TRIED].tolist():
            higher = [Fraction(int(own[place])) for own in coefficients]
            constants = sorted(range(int(lows[place]), int(highs[place])), key=abs)[:_CONSTANTS_TRIED]
            tops = [polynomial((Fraction(constant), *higher)) for constant in constants]
            yield applied("floor", applied("divide", shortest(tops), literal(int(divisors[place]))))
        if len(found):
            return


def _floored_multiples(values: Floats) -> Iterator[Term]:
    """Beatty's floor(c * t), with the shortest irrational c that fits; or the same, counted from 0."""
    for skipped in range(1 + (values[0] == 0)):
        counts = np.arange(1.0, len(values) + 1 - skipped)
        low, high = float((values[skipped:] / counts).max()), float(((values[skipped:] + 1) / counts).min())
        if not 0 < low < high:
            continue
        for option in options(OPERAND, (low + high) / 2, (high - low) / 2):
            if low <= option.value < high and (c := option.term(OPERAND)).primitive is not LITERAL:
                yield applied("floor", product(c, plus(TIME(), -skipped)))
