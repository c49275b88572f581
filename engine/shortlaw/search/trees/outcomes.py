"""The data as a tree sees it: an outcome in each row, and the things that a test may read."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from shortlaw.language.primitives import PAST, TIME, input_at, literal, lookup
from shortlaw.language.terms import Term
from shortlaw.machine.fast.layout import ESTIMATE, Floats, Integers
from shortlaw.machine.fast.run import NO_HOLES
from shortlaw.machine.grouping import symbols_by_place
from shortlaw.search.problem import Problem

LONGEST_LAG = 1 << 16
"""In rows: the furthest back that a test or a copy reads."""
_MOST_NUMBERS = 24
"""Numbers with more distinct values are not taken as outcomes. Labels always are."""
_ECHO_ROWS, _ECHOES = 2 * LONGEST_LAG, 4
"""The autocorrelation is taken on so many first rows, and gives so many lags."""


def has_few_values(problem: Problem) -> bool:
    data = problem.data
    is_few = data.labels is not None or len(data.cells) <= min(_MOST_NUMBERS, max(data.n // 4, 2))
    return is_few and len(data.cells) > 1 and not data.censored


@dataclass(frozen=True, eq=False)
class Feature:
    """Something that a test can read. Its values are numbered in ascending order."""

    term: Term
    column: Integers
    """For each row, the number of the value that is read `lag` rows later."""
    values: tuple[Fraction, ...] | range
    lag: int = 0

    def read(self, rows: Integers) -> Integers:
        return self.column[rows - self.lag if self.lag else rows]


class Outcomes:
    def __init__(self, problem: Problem) -> None:
        self.problem, self.data, row_arrays = problem, problem.data, problem.row_arrays
        self.outcomes, self.repeats = row_arrays.rows.places, row_arrays.rows.repeats
        self.values = tuple(cell * self.data.resolution for cell in self.data.cells)
        self.size, self.every = len(self.values), np.arange(len(row_arrays))
        members = np.zeros(self.size, np.int64)
        members[self.outcomes] = self.every
        masses = row_arrays.log_masses(row_arrays.last_resort, NO_HOLES, members, ESTIMATE)[0][0]
        self.last_resort: Floats = -masses / math.log(2)
        """The bits of each outcome under `anything`."""
        is_symbolic = (symbols_by_place(self.data) >= 0).all() and self.data.resolution <= 1
        self.can_learn = problem.families and bool(is_symbolic)
        self.alphabet = (row_arrays.symbols or 2) if is_symbolic else self.size

    @staticmethod
    def of(problem: Problem) -> "Outcomes":
        return problem.noted("sample", lambda: Outcomes(problem))

    def weights(self, rows: Integers) -> Integers | None:
        return None if self.repeats is None else self.repeats[rows]

    def counts(self, rows: Integers) -> Floats:
        return np.bincount(self.outcomes[rows], self.weights(rows), self.size).astype(float)

    def after(self, lag: int, rows: Integers) -> tuple[Integers, float]:
        """Of some ascending rows, those that can read so far back; and what `anything` spends on the rest."""
        early = int(rows.searchsorted(lag))
        return rows[early:], float(self.last_resort[self.outcomes[rows[:early]]].sum()) if early else 0.0

    @cached_property
    def padded(self) -> Integers:
        """The outcomes, with one more of its own wherever a negative index reads before the start."""
        return np.append(self.outcomes, np.full(min(len(self.outcomes), LONGEST_LAG), self.size))

    def lagged(self, lag: int) -> Feature:
        return Feature(PAST(literal(lag)), self.outcomes, self.values, lag)

    def time(self) -> Feature:
        return Feature(TIME(), self.every, range(1, len(self.every) + 1))

    def phase(self, period: int, rows: int | None = None) -> Feature:
        """It can be read only in so many first `rows`, if that is given."""
        term = lookup("modulo")(TIME(), literal(period))
        return Feature(term, (self.every[:rows] + 1) % period, range(period))

    def inputs(self) -> list[Feature]:
        return [
            Feature(input_at(place), one.filled.places, one.filled.values)
            for place, one in enumerate(self.data.inputs)
        ]

    @cached_property
    def echoes(self) -> list[int]:
        """The lags at which most outcomes recur, by autocorrelation. Each outcome is a point on a circle."""
        signal = np.exp(2j * np.pi * self.outcomes[:_ECHO_ROWS] / self.size)
        spectrum = np.fft.fft(signal - signal.mean(), 2 << len(signal).bit_length())
        strengths = np.fft.ifft(np.abs(spectrum) ** 2).real[1 : 3 * len(signal) // 4][:LONGEST_LAG]
        return [lag + 1 for lag in np.argsort(-strengths.round(6), kind="stable")[:_ECHOES].tolist()]
