"""Linear recurrences that read earlier terms at places which depend on `t`, and may differ by case.

The places lie above a term in a triangle that is read by rows, or at `t` over a base or over its least prime
factor. Each case is solved apart, and needs more equations than it has factors other than 0.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
from flint import fmpq_mat, nmod_mat
from numpy.typing import NDArray

from shortlaw.fit.work import Meter
from shortlaw.language.primitives import BY, IF, LET, literal
from shortlaw.language.slots import Type
from shortlaw.language.terms import Term
from shortlaw.machine.exact.reals import as_fraction
from shortlaw.search.deterministic.readings import applied, shortest
from shortlaw.search.deterministic.recurrences import PRIME
from shortlaw.search.deterministic.series import Series
from shortlaw.search.deterministic.spelling import INDEX, filled, product, template, total

_TERMS, _FEWEST_TERMS = 55, 12
"""Of a series, at most and at least. The first fills ten rows of a triangle."""
_SPARE_EQUATIONS = 3
"""Beyond the factors that a solution uses. With fewer, it may hold by chance."""
_ROWS_ABOVE = 4
"""How far up a triangle a term may read."""
_LARGEST_BASE, _MOST_CASES = 10, 4
"""Of the index's digits. Up to the second, each last digit may also have a rule of its own."""
_WORK_A_SYSTEM, _WORK_AN_ENTRY, _WORK_A_FACTOR = 120.0, 0.25, 400.0

Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Column:
    """A product of Numbers. In their texts, x is the name that was bound last and y the one before."""

    texts: tuple[str, ...]
    values: NDArray[Any]
    """Python's integers, by row."""

    @staticmethod
    def of(text: str, values: NDArray[Any]) -> "Column":
        return Column((text,), values.astype(object))

    def __mul__(self, other: "Column") -> "Column":
        return Column(self.texts + other.texts, self.values * other.values)

    @property
    def term(self) -> Term:
        return product(*map(_number, self.texts))


def _number(text: str) -> Term:
    return filled(template(text), INDEX, INDEX._replace(value=1))


def _if(test: str, yes: Term, no: Term) -> Term:
    return IF["=="][Type.NUMBER](*map(_number, test.split("==")), yes, no)


def _let(text: str, body: Term) -> Term:
    return LET[Type.NUMBER][Type.NUMBER](_number(text), body)


def by_cases(series: Series, meter: Meter) -> Iterator[Term]:
    """For a series of whole numbers."""
    if len(series.values) >= _FEWEST_TERMS:
        solver = _Solver([int(value) for value in series.values.values()][:_TERMS], meter)
        for numbers in (solver.in_triangle, solver.by_digits, solver.by_least_factor, solver.by_parity):
            yield from numbers()


class _Solver:
    def __init__(self, values: list[int], meter: Meter) -> None:
        self.values, self.meter = np.array(values, object), meter
        self.t, self.one = np.arange(1, len(values) + 1), Column((), np.ones(len(values), object))
        self.time = Column.of("t", self.t)

    def read(self, text: str, positions: NDArray[Any], is_there: Flags | bool = True) -> Column:
        """0 where it is not there, or not yet seen."""
        is_known = is_there & (positions >= 1) & (positions < self.t)
        return Column.of(text, np.where(is_known, self.values[np.where(is_known, positions, 1) - 1], 0))

    def solved(self, rows: Flags, *guesses: Sequence[Column], divisor: Column | None = None) -> list[Term]:
        """The shortest sum that gives these rows, if any. In each guess the earliest columns are used."""
        target, found = self.values[rows] * (divisor or self.one).values[rows], []
        for columns in guesses:
            table = np.column_stack([*(one.values[rows] for one in columns), target])
            self.meter.work += _WORK_A_SYSTEM + _WORK_AN_ENTRY * table.size
            used = _factors(nmod_mat((table % PRIME).tolist(), PRIME))
            if used is None or len(used) + _SPARE_EQUATIONS > len(target):
                continue
            self.meter.work += _WORK_A_FACTOR * (len(used) + 1)
            if (exact := _factors(fmpq_mat(table[:, [*used, -1]].tolist()))) is not None:
                terms = [columns[place].term for place in used]
                found.append(total([(as_fraction(factor), terms[k]) for k, factor in exact.items()]))
        if divisor:
            found = [applied("divide", number, divisor.term) for number in found]
        return [shortest(found)] if found else []

    def each(
        self, join: Callable[..., Term], cases: Iterable[Flags], *guesses: Sequence[Column]
    ) -> list[Term]:
        """Nothing, unless every case is solved."""
        numbers: list[Term] = []
        for rows in cases:
            if not (found := self.solved(rows, *guesses)):
                return []
            numbers += found
        return [join(*numbers)]

    def in_triangle(self) -> Iterator[Term]:
        """Row y has the places x = 1 to y. What lies outside the triangle counts as 0."""
        t, one = self.t, self.one
        row = np.floor(np.sqrt(2 * t) + 1 / 2).astype(np.int64)
        place = t - row * (row - 1) // 2
        x, y = Column.of("x", place), Column.of("y", row)

        def above(up: int, left: int, is_guarded: bool = True) -> Column:
            less = math.comb(up + 1, 2) - left
            rows_back = f"{up} * y" if up > 1 else "y"
            text = f"past({rows_back} - {less})" if less > 0 else f"past({rows_back})"
            if left and is_guarded:
                text = f"if {left} < x then {text} else 0"
            if left < up and is_guarded:
                reach = f"x + {up - left - 1}" if up - left > 1 else "x"
                text = f"if {reach} < y then {text} else 0"
            return self.read(text, t - up * row + less, (place > left) & (place - left <= row - up))

        def guesses(near: list[Column]) -> list[list[Column]]:
            far = [above(up, left) for up in range(2, _ROWS_ABOVE + 1) for left in range(up + 1)]
            varying = [column * factor for factor in (y, x) for column in (*near, one)]
            return [near + far, [*near, one, *varying, *far[:3]], plane]

        plane, last = [one, y, x, y * y, y * x, x * x], self.read("past(1)", t - 1)
        found = self.solved(row > 1, *guesses([above(1, 0), above(1, 1)]))
        found = found or self.solved(row > 3, *guesses([above(1, 0), above(1, 1)])[:1])

        def edge(rows: Flags, left: int) -> list[Term]:
            first, second = above(1, left, False), above(2, 2 * left, False)
            simple = self.solved(rows & (row > 1), [one, y, y * y], [first, one, first * y, y])
            return simple or self.solved(rows & (row > 2), [first, second, one])

        for start in edge(place == 1, 0):
            near, steps = [above(1, 0, False), above(1, 1, False)], Column.of("x - 1", place - 1)
            rests = self.solved(place > 1, [near[1], one, last, y, x, near[1] * y, near[1] * x, above(1, 0)])
            for divisor in (None, steps, x, steps * x, steps * steps):
                rests += self.solved(place > 1, [last * factor for factor in plane], divisor=divisor)
            for inside in self.solved((place > 1) & (place < row), *guesses(near)):
                rests += [_if("x == y", end, inside) for end in edge(place == row, 1)]
            found += [_if("x == 1", start, rest) for rest in rests]
        for number in found:
            yield _let("floor(sqrt(2 * t) + 1/2)", _let("t - x * (x - 1) / 2", number))

    def by_digits(self) -> Iterator[Term]:
        """The index, which counts from 1 or from 0, loses its last digit."""
        t, one = self.t, self.one
        for base in range(2, _LARGEST_BASE + 1):
            for shift, index in enumerate(("t", "(t - 1)")):
                digit, rows = Column.of(f"{index} % {base}", (t - shift) % base), t > max(base - 1, 2)
                head, following = (
                    self.read(f"at({f'(t + {more})' if more else 't'} / {base})", (t + more) // base)
                    for more in (shift * (base - 1), shift * (base - 1) + base)
                )
                yield from self.solved(rows, [head, one, digit, self.time, digit * digit, head * digit])
                if base <= _MOST_CASES:
                    columns = [head, one, self.time, following, self.read("past(1)", t - 1)]
                    cases = (rows & (t > 3) & (t % base == rest) for rest in range(base))
                    yield from self.each(lambda *numbers: BY(self.time.term, *numbers), cases, columns)

    def by_least_factor(self) -> Iterator[Term]:
        """That is x. This covers many functions that multiply, or add, over the prime factors."""
        t, one = self.t, self.one
        least = np.array([next((k for k in range(2, n) if not n % k), n) for n in t.tolist()])
        x, is_repeated = Column.of("x", least), t % least**2 == 0
        rest, further = self.read("at(t / x)", t // least), self.read("at(t / x / x)", t // least**2)
        powers = [one, x, x * x, x * x * x]
        multiples = [rest * power for power in powers]
        guesses = [*multiples, *powers], [rest, *powers], [*multiples[:2], further, further * x, one]
        found = self.solved(t > 1, *guesses[:2]) or self.each(
            partial(_if, "t / x % x == 0"), (is_repeated & (t > 1), ~is_repeated), *guesses
        )
        for number in found:
            first = literal(Fraction(self.values[0]))
            yield _if("t == 1", first, _let("first(k > 1, t % k == 0)", number))

    def by_parity(self) -> Iterator[Term]:
        """That of the last term."""
        last = self.read("past(1)", self.t - 1)
        columns = [last, self.one, self.time, self.read("past(2)", self.t - 2)]
        cases = ((self.t > 2) & (last.values % 2 == rest) for rest in range(2))
        yield from self.each(lambda *numbers: BY(last.term, *numbers), cases, columns)


def _factors(table: Any) -> dict[int, Any] | None:
    """Those other than 0, by column, that make the last column a sum of the others."""
    reduced, rank = table.rref()
    last, found, column = table.ncols() - 1, {}, 0
    for row in range(rank):
        while not reduced[row, column]:
            column += 1
        if column == last:
            return None
        if reduced[row, last]:
            found[column] = reduced[row, last]
    return found
