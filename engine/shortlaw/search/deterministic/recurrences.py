"""Recurrences whose factors are polynomials in `t`, by exact linear algebra.

A guess names the products that a relation may hold: of earlier values, and of powers of `t`. It is solved
only if it has more equations than unknowns. A relation that still holds by chance is too long to win.
"""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

import numpy as np
from flint import fmpq_mat, fmpq_poly, nmod_mat

from shortlaw.fit.work import Meter
from shortlaw.language.codec import length
from shortlaw.language.primitives import BY, TIME, literal
from shortlaw.language.slots import OPERAND
from shortlaw.language.terms import Term
from shortlaw.machine.exact.reals import as_fraction, rational
from shortlaw.search.deterministic.readings import applied, shortest
from shortlaw.search.deterministic.rules import MOST_MISSES, Rules
from shortlaw.search.deterministic.series import Series
from shortlaw.search.deterministic.spelling import ONE, factored, polynomial, product, times, total

PRIME = 2**31 - 1
"""Relations are screened modulo this. A product of two residues fits in 64 bits."""
_MOST_POWERS, _FEW_POWERS = 11, 4
"""Of `t`, from the 0th: in any guess, and in one with few lags."""
_MOST_FACTORS = 40
"""The unknown coefficients of a guess that holds every lag up to its order."""
_SPARE_ROWS = 8
"""Equations beyond the unknowns. Only a relation that passes these is checked in all rows."""
_LONGEST_ORDER, _LONGEST_LAG, _LONGEST_PAIR, _LONGEST_BILINEAR = 24, 64, 16, 8
"""How far back a guess reads: with every lag, with one, with two, and with products of two values."""
_MOST_PARTS = 6
"""Series that may be interleaved in one."""
_SKIPPED = (0, 1, 3, 6)
"""So many first equations may fail."""
_WINDOWS, _WINDOW_SIZES = 6, (9, 18)
"""How many stretches of each length are solved on their own."""
_LONGEST_PERIOD, _SUM_OF_PERIODS = 10, 28
"""For repeated differences: the longest lag, and the most that the lags add up to."""
_PRODUCTS_TRIED, _FEWEST_ZEROS = 2, 6
"""So many sets of those lags are solved, of the ones whose differences end in so many zeros."""
_WORK_A_TEST, _WORK_AN_ENTRY, _WORK_AN_EXACT_ENTRY, _WORK_A_FACTOR = 45.0, 0.12, 4.0, 250.0

Lags = tuple[int, ...]
"""A product of values, each so many steps back. Lag 0 is the value that is sought, and () is 1."""


class Guess(NamedTuple):
    products: tuple[Lags, ...]
    """Only the first holds lag 0."""
    degree: int = 0
    """Of their factors."""
    powers: int = _MOST_POWERS
    """The most powers of `t` that may stand alone."""

    @property
    def order(self) -> int:
        return max(map(max, self.products))


def _dense(order: int, degree: int) -> Guess:
    return Guess(tuple((lag,) for lag in range(order + 1)), degree)


def recurrences(series: Series, rules: Rules) -> list[Term]:
    """Numbers for the observations. Each way is tried only while no relation has held in every row."""
    found, is_whole = _Guesser(series, rules), series.is_whole
    found.in_all_rows(_SKIPPED, is_thorough=is_whole)
    if not found.is_solved and is_whole:
        found.with_roots_of_unity()
    numbers = list(found.numbers)
    if not found.is_solved and is_whole:
        for inner in (series.differences(), series.ratios()):
            numbers += map(inner.wrap, _Guesser(inner, rules).in_all_rows(_SKIPPED[:1], True).numbers)
    # Even so, the parts may be simpler than the whole.
    if is_whole:
        for count in range(2, _MOST_PARTS + 1):
            numbers += _interleaved(series.parts(count), rules)
    return numbers if found.is_solved else [*numbers, *found.in_windows().numbers]


def _interleaved(parts: list[Series], rules: Rules) -> list[Term]:
    numbers = []
    for part in parts:
        if not (found := _Guesser(part, rules).in_all_rows(_SKIPPED[:2], is_thorough=False).numbers):
            return []
        numbers.append(min(found, key=found.__getitem__))
    return [BY(TIME(), *numbers)]


class _Guesser:
    def __init__(self, series: Series, rules: Rules) -> None:
        self.series, self.meter = series, rules.scorer.meter
        self.positions, self.values = list(series.values), list(series.values.values())
        self.costs = [rules.costs[t - 1] for t in self.positions]
        self.numbers: dict[Term, float] = {}
        """Each with a rough count of its bits, and of those of the rows that it leaves to `anything`."""
        self.bound, self.is_solved = rules.bound, False
        self._residues = np.array(
            [x.numerator * pow(x.denominator, PRIME - 2, PRIME) % PRIME for x in self.values], np.int64
        )
        powers = [[pow(t, power, PRIME) for t in self.positions] for power in range(_MOST_POWERS)]
        self._powers, self._seen = np.array(powers, np.int64), set[object]()

    def in_all_rows(self, skips: Sequence[int], is_thorough: bool) -> "_Guesser":
        for skipped in skips:
            if not self.is_solved:
                rows = range(skipped, len(self.values))
                self._dense(rows, _MOST_POWERS if is_thorough else 2)
                if is_thorough and skipped in skips[:2]:
                    for guess in self._sparse():
                        self._solve(guess, rows)
        return self

    def in_windows(self) -> "_Guesser":
        """Some stretch may be free of wrong values."""
        for size in _WINDOW_SIZES:
            last = min(len(self.values), _WINDOWS * size) - size
            for start in sorted({last * k // (_WINDOWS - 1) for k in range(_WINDOWS * (last > 0))}):
                self._dense(range(start, start + size), 2)
        return self

    def with_roots_of_unity(self) -> None:
        """Differences at a few lags may leave only zeros. That shows on fewer terms than solving needs."""
        if (size := min(len(self.values), 2 * _SUM_OF_PERIODS)) < 2 * _FEWEST_ZEROS:
            return
        # A row holds the sum of its lags, how often it has each, and the differences. Those fit in 64 bits.
        rows = np.zeros((1, 1 + _LONGEST_PERIOD + size), np.int64)
        rows[0, -size:] = self._residues[:size]
        for lag in range(_LONGEST_PERIOD, 0, -1):
            found = [rows]
            while len(rows := rows[rows[:, 0] + lag <= _SUM_OF_PERIODS]):
                rows[:, [0, lag]] += lag, 1
                rows[:, lag - size :] -= rows[:, -size:-lag]
                found.append(rows)
            rows = np.concatenate(found)
        self.meter.work += _WORK_AN_ENTRY / 8 * rows.size
        rows = rows[~(rows[:, -_FEWEST_ZEROS:] % PRIME).any(axis=1)]
        zeros = (rows[:, : -size - 1 : -1] % PRIME != 0).argmax(axis=1)
        for row in rows[np.argsort(rows[:, 0] - 2 * zeros, kind="stable")[:_PRODUCTS_TRIED]].tolist():
            periods = (fmpq_poly([1]) - fmpq_poly([0, 1]) ** lag for lag in range(1, _LONGEST_PERIOD + 1))
            below = math.prod(map(pow, periods, row[1:]), start=fmpq_poly([1]))
            above = (below * fmpq_poly(list(map(rational, self.values[:size])))).truncate(size)
            factors = _coefficients(below // below.gcd(above))
            if 1 < len(factors) <= size:
                self._keep({(lag,): [factor] for lag, factor in enumerate(factors)})

    def _dense(self, rows: range, degrees: int) -> None:
        """A relation of some order and degree implies one of any higher order or degree."""
        longest = min(_LONGEST_ORDER, len(rows) // 2)
        for degree in range(degrees):
            guesses = [
                _dense(order, degree) for order in range(min(longest + 1, _MOST_FACTORS // (degree + 1)))
            ]
            roomy = [guess for guess in guesses if self._room(guess, rows) >= _MOST_POWERS]
            if roomy and not self._has_relation(roomy[-1], rows):
                guesses = guesses[len(roomy) :]
            for guess in guesses:
                if relation := self._solve(guess, rows):
                    longest = min(longest, guess.order - 1)
                    # A higher order may still be shorter, if it does without the powers that stand alone.
                    if degree or not any(relation[()]):
                        break

    def _sparse(self) -> Iterator[Guess]:
        """Few lags, which may lie far back; and sums of products of two, as in Somos's sequences."""
        pairs = list(combinations(range(1, _LONGEST_PAIR + 1), 2))
        sums = [(p, q, p + q) for p, q in pairs if p + q <= _LONGEST_PAIR + 2]
        bits_a_lag = 2 * length(self.series.read(1), OPERAND)
        for lags in [*((lag,) for lag in range(2, _LONGEST_LAG + 1)), *pairs, *sums]:
            if bits_a_lag * len(lags) + sum(self.costs[: lags[-1]]) < self.bound:
                yield Guess(((0,), *((lag,) for lag in lags)), 0, _FEW_POWERS)
        if not self.is_solved:
            for order in range(2, _LONGEST_BILINEAR + 1):
                yield Guess(tuple((lag, order - lag) for lag in range(order // 2 + 1)), 0, 1)
        if not self.is_solved:
            yield Guess(((0,), (1,), (2,), (1, 1), (1, 2), (2, 2)), 0, 2)

    def _room(self, guess: Guess, rows: range) -> int:
        """How many more unknowns would still leave an equation to spare."""
        return len(rows) - guess.order - len(guess.products) * (guess.degree + 1) - 1

    def _layout(self, guess: Guess, rows: range) -> tuple[list[tuple[Lags, int]], list[int]]:
        """The columns, each a product and a power of `t`; and enough equations, from all along the rows."""
        columns = [(lags, power) for lags in guess.products for power in range(guess.degree + 1)]
        columns += [((), power) for power in range(min(self._room(guess, rows), guess.powers))]
        usable, count = rows[guess.order :], min(len(columns) + _SPARE_ROWS, len(rows) - guess.order)
        return columns, [usable[k * (len(usable) - 1) // (count - 1)] for k in range(count)]

    def _has_relation(self, guess: Guess, rows: range) -> bool:
        """Modulo a prime, which is quick, and errs only on the side of hope."""
        if self._room(guess, rows) < 0 or sum(self.costs[: guess.order]) >= self.bound:
            return False
        columns, chosen = self._layout(guess, rows)
        powers, places = self._powers[:, chosen], np.array(chosen)
        products = self._residues[places - np.array([lags[0] for lags in guess.products])[:, None]]
        for place, lags in enumerate(guess.products):
            if lags[1:]:
                products[place] = products[place] * self._residues[places - lags[1]] % PRIME
        table = (products[:, None] * powers[: guess.degree + 1] % PRIME).ravel().tolist()
        table += powers[: len(columns) - len(products) * (guess.degree + 1)].ravel().tolist()
        self.meter.work += _WORK_A_TEST + _WORK_AN_ENTRY * len(table)
        return bool(nmod_mat(len(columns), len(chosen), table, PRIME).rank() < len(columns))

    def _solve(self, guess: Guess, rows: range) -> dict[Lags, list[Fraction]] | None:
        """The relation among the earliest columns, as a polynomial for each product, if it mostly holds."""
        if not self._has_relation(guess, rows):
            return None
        columns, chosen = self._layout(guess, rows)
        self.meter.work += _WORK_AN_EXACT_ENTRY * len(columns) * len(chosen)
        exact = list(map(rational, self.values[: chosen[-1] + 1]))
        table = [
            [
                math.prod([exact[row - lag] for lag in lags]) * self.positions[row] ** power
                for lags, power in columns
            ]
            for row in chosen
        ]
        reduced = fmpq_mat(table).rref()[0]
        free = next((k for k in range(len(columns)) if not reduced[k, k]), None)
        if free is None:
            return None
        factors = [*(as_fraction(reduced[k, free]) for k in range(free)), Fraction(-1)]
        relation: dict[Lags, list[Fraction]] = {lags: [] for lags in (*guess.products, ())}
        for (lags, _), factor in zip(columns, factors, strict=False):
            relation[lags].append(factor)
        return relation if any(relation[guess.products[0]]) and self._keep(relation) else None

    def _keep(self, relation: dict[Lags, list[Fraction]]) -> bool:
        factors = {lags: fmpq_poly(list(map(rational, own))) for lags, own in relation.items() if any(own)}
        lead, order = next(iter(factors.values())), max(max(lags, default=0) for lags in factors)
        if any(root.q == 1 and root > self.positions[order] + _SKIPPED[-1] for root, _ in lead.roots()):
            return False  # It says nothing of that row.
        exact, rows = list(map(rational, self.values)), range(order, len(self.values))
        self.meter.work += _WORK_AN_EXACT_ENTRY * len(rows) * len(factors)
        misses = [
            row
            for row in rows
            if sum(
                own(self.positions[row]) * math.prod([exact[row - k] for k in lags])
                for lags, own in factors.items()
            )
        ]
        if len(misses) > MOST_MISSES * len(rows):
            return False
        left = sum(self.costs[:order]) + sum(self.costs[row] for row in misses)
        key = tuple((lags, str(own / lead.leading_coefficient())) for lags, own in factors.items())
        digits = sum(c.height_bits() for own in factors.values() for c in own.numer().coeffs())
        if key not in self._seen and left + digits < self.bound:
            self._seen.add(key)
            for number in _spelled(factors, self.series, self.meter):
                self.numbers[number] = length(number, OPERAND) + left
                if not misses:
                    self.bound, self.is_solved = min(self.bound, self.numbers[number]), True
        return True


def _spelled(factors: dict[Lags, fmpq_poly], series: Series, meter: Meter) -> Iterator[Term]:
    """The relation, solved for lag 0."""
    (first, lead), *others = factors.items()
    meter.work += _WORK_A_FACTOR * sum(own.degree() + 1 for own in factors.values()) ** 1.2
    scale, below = factored(_coefficients(lead))
    alone = _coefficients(-factors.get((), 0 * lead) / rational(scale))
    parts = []
    for lags, own in others:
        if lags:
            size, factor = factored(_coefficients(own))
            parts.append((-size / scale, product(factor, *map(series.read, lags))))
    ways = [total([*parts, factored(alone)])] if alone else []
    if any(alone[1:]):
        ways.append(total([*parts, (Fraction(1), polynomial(alone))]))
    above = shortest(ways or [total(parts)])
    below = product(below, *map(series.read, first[1:]))
    yield above if below == ONE else applied("divide", above, below)
    if below == ONE and len(alone) < 2 and [term for _, term in parts] == [series.read(1)]:
        yield from _geometric(parts[0][0], sum(alone, Fraction(0)), series)


def _geometric(ratio: Fraction, step: Fraction, series: Series) -> Iterator[Term]:
    """The closed form of x = ratio * past(1) + step, which needs no first value."""
    (first, value), (second, _), *_ = series.values.items()
    if ratio != 1 and second == first + 1:
        level, power = step / (1 - ratio), applied("power", literal(ratio), TIME())
        yield total([((value - level) / ratio**first, power), (level, ONE)])
        if value != level:
            moved = applied("power", literal(ratio), applied("subtract", TIME(), literal(first)))
            yield total([(Fraction(1), times(value - level, moved)), (level, ONE)])


def _coefficients(polynomial: fmpq_poly) -> tuple[Fraction, ...]:
    return tuple(map(as_fraction, polynomial.coeffs()))
