"""From a Number that gives all or most of the observations, to the shortest program that says so."""

import math
from collections.abc import Callable, Iterable, Iterator
from enum import Enum, auto
from fractions import Fraction
from typing import TypeVar

import numpy as np
from flint import ctx, fmpq

from shortlaw.data.observations import Observations
from shortlaw.fit.options import weight_options
from shortlaw.language.codec import length
from shortlaw.language.needs import has_loop
from shortlaw.language.primitives import (
    ANYTHING,
    DIGIT,
    EXACTLY,
    IF,
    MIX,
    TIME,
    literal,
    lookup,
)
from shortlaw.language.slots import PROBABILITY, Type
from shortlaw.language.terms import Term
from shortlaw.machine.exact.context import Context
from shortlaw.machine.exact.evaluate import Evaluator
from shortlaw.machine.exact.reals import HALF, Arithmetic, Number, as_float, as_fraction, rational
from shortlaw.machine.exact.run import DEFAULT_STEPS
from shortlaw.machine.exact.steps import (
    BASE_PRECISION,
    Invalid,
    OutOfSteps,
    StepCounter,
    Unavailable,
    Undecided,
    finish,
)
from shortlaw.machine.fast.compiler import compile_term, runs_by_row
from shortlaw.machine.fast.layout import UPPER
from shortlaw.machine.fast.run import NO_HOLES
from shortlaw.machine.grouping import rows_of
from shortlaw.search.deterministic.readings import Readings
from shortlaw.search.deterministic.series import FIRST_ROWS
from shortlaw.search.scoring import Scorer, longest_winner

T = TypeVar("T")

MOST_MISSES = 0.4
"""A Number that is wrong in a greater share of the rows is no rule."""
_ROW_STEPS, _LOOP_STEPS, _FAST_LOOP_STEPS = 1 << 16, 3e6, 2e8
"""The most for one row; and for the loops of all rows, on the exact machine and on the fast one."""
_FIRST_STEPS, _STEP_GROWTH = 1500, 8
"""A row may take so many times the steps of any before it, so a loop that never ends is soon left."""
_GRACE = 6
"""So many first rows may be wrong at no charge, and so many more misses than their share are let pass."""
_WORK_A_ROW, _WORK_A_STEP = 15.0, 1.2


class Gap(Enum):
    """Why a Number has no value in a row."""

    UNKNOWN = auto()
    FAULT = auto()
    SLOW = auto()


class Reader:
    """Works out a Number in single rows of some data, on the exact machine."""

    def __init__(self, data: Observations, rows: int) -> None:
        """It knows the observations in so many first rows."""
        self.width, self.context, self.steps = rational(data.resolution), Context.of(data), 0
        self.observed = [data.cells[place] * self.width for place in rows_of(data).places[:rows].tolist()]

    def value(
        self, number: Term, row: int, history: list[fmpq] | None = None, steps: int = _ROW_STEPS
    ) -> fmpq | Gap:
        """The middle of the cell that holds it."""

        def middle(x: Number, exact: Arithmetic) -> fmpq:
            return exact.floor(exact.add(exact.divide(x, self.width), HALF)) * self.width

        return self._run(number, row, self.observed if history is None else history, steps, middle)

    def number(self, number: Term, row: int) -> Fraction | Gap:
        """Exactly if it is rational, and otherwise as the nearest float."""

        def nearest(x: Number, _: Arithmetic) -> Fraction:
            return as_fraction(x) if isinstance(x, fmpq) else Fraction(min(max(as_float(x), -1e300), 1e300))

        return self._run(number, row, self.observed, DEFAULT_STEPS, nearest)

    def _run(
        self, number: Term, row: int, history: list[fmpq], steps: int, read: Callable[[Number, Arithmetic], T]
    ) -> T | Gap:
        self.context.recall(history)
        self.context.row, evaluator = row, Evaluator(StepCounter(steps), self.context)
        try:
            with ctx.workprec(BASE_PRECISION):
                return read(finish(evaluator.value(number, (), last=True)), evaluator.arithmetic)
        except Unavailable:
            return Gap.UNKNOWN
        except (Invalid, Undecided):
            return Gap.FAULT
        except OutOfSteps:
            return Gap.SLOW
        finally:
            self.steps += evaluator.meter.spent


class Rules:
    def __init__(self, scorer: Scorer, allows_misses: bool = True) -> None:
        """Without `allows_misses`, a rule may be wrong only in some first rows."""
        self.scorer, self.problem, self.allows_misses = scorer, scorer.problem, allows_misses
        self.reader = Reader(self.problem.data, FIRST_ROWS)
        nats = self.problem.row_arrays.early_nats(len(self.reader.observed))
        self.costs: list[float] = (np.diff(nats) / math.log(2)).tolist()
        """The bits of each of the first rows under `anything`."""
        self._tried: set[Term] = set()

    @property
    def bound(self) -> float:
        """No longer program can win."""
        return min(longest_winner(self.scorer.frontier), self.problem.max_bits or math.inf)

    def offer(self, numbers: Iterable[Term]) -> None:
        """The shortest go first, and so rule out the rest."""
        for number in sorted(dict.fromkeys(numbers), key=lambda number: length(self._atom(number))):
            if length(self._atom(number)) <= self.bound and number not in self._tried:
                self._tried.add(number)
                before = self.reader.steps
                if (misses := self._misses(number)) is not None and self._is_affordable(number):
                    self._offer(number, misses)
                self.scorer.meter.work += _WORK_A_STEP * (self.reader.steps - before)

    def _atom(self, number: Term) -> Term:
        readings = Readings.of(self.problem.data)
        is_digit = number.primitive is lookup("modulo") and number.args[1] == literal(readings.modulus)
        return DIGIT(number.args[0]) if is_digit and readings.has_digit else EXACTLY(number)

    def _misses(self, number: Term) -> dict[int, bool] | None:
        """Among the first rows, each with whether the Number is undefined there. None if it cannot win."""
        frontier, reader, misses, most = self.scorer.frontier, self.reader, {}, 0
        spare = frontier.leading_score - self.scorer.penalty * length(self._atom(number))
        for row, observed in enumerate(reader.observed):
            self.scorer.meter.work += _WORK_A_ROW
            before = reader.steps
            value = reader.value(number, row, steps=min(_FIRST_STEPS + _STEP_GROWTH * most, _ROW_STEPS))
            most = max(most, reader.steps - before)
            if value != observed:
                spare -= self.costs[row] * (row >= _GRACE or value is Gap.UNKNOWN)
                if value is not Gap.UNKNOWN:
                    misses[row] = value is Gap.FAULT
                if value is Gap.SLOW or spare < 0 or len(misses) > _GRACE + MOST_MISSES * row:
                    return None
        return misses

    def _is_affordable(self, number: Term) -> bool:
        """A loop takes longer with each row, and the winner must be certified. The last row tells."""
        arrays = self.problem.row_arrays
        if not (has_loop(number) and runs_by_row(number)):
            return True
        code, last = compile_term(self._atom(number), arrays.symbols), len(arrays) - 1
        if arrays.log_masses(code, NO_HOLES, np.array([last]), UPPER)[1] * len(arrays) > _FAST_LOOP_STEPS:
            return False
        reader = Reader(self.problem.data, len(arrays))
        return reader.value(number, last) is not Gap.SLOW and reader.steps * len(arrays) <= _LOOP_STEPS

    def _offer(self, number: Term, misses: dict[int, bool]) -> None:
        """The first rows may be set apart, and must be where it is undefined. Other misses need a mixture."""
        least = 1 + max((row for row, is_fault in misses.items() if is_fault), default=-1)
        most = 1 + max((row for row in misses if row < len(self.costs) // 2), default=-1)
        if (later := self._later_misses(number)) > MOST_MISSES * len(self.problem.row_arrays):
            return
        for start in dict.fromkeys([max(least, most), least]):
            early = [row for row in misses if row < start]
            late = len(misses) - len(early) + later
            if self.allows_misses or not late:
                for law in self._started(number, early, late):
                    self.scorer.offer(law)

    def _later_misses(self, number: Term) -> int:
        """Those after the first rows that floats are sure of."""
        arrays = self.problem.row_arrays
        if len(arrays) <= FIRST_ROWS or not runs_by_row(number):
            return 0
        code = compile_term(self._atom(number), arrays.symbols)
        masses, steps = arrays.log_masses(code, NO_HOLES, np.arange(FIRST_ROWS, len(arrays)), UPPER)
        self.scorer.meter.charge(steps, len(arrays))
        return int(np.isinf(masses).sum())

    def _started(self, number: Term, early: list[int], late: int) -> Iterator[Term]:
        """Laws that allow for the misses in these first rows, and for so many later ones."""
        times = [self.reader.context.position(row) + 1 for row in early]
        if len(early) == 1:
            value = literal(as_fraction(self.reader.observed[early[0]]))
            test, side = ("==", literal(times[0])) if early[0] else ("<", literal(2))
            yield self._noisy(IF[test][Type.NUMBER](TIME(), side, value, number), late)
        law = self._noisy(number, late)
        yield IF["<"][Type.LAW](TIME(), literal(times[-1] + 1), ANYTHING(), law) if early else law

    def _noisy(self, number: Term, misses: int) -> Term:
        atom, n = self._atom(number), len(self.problem.row_arrays)
        if not misses:
            return atom
        # Among labels, `anything` often hits as well.
        luck = 1 / len(self.problem.data.labels) if self.problem.data.labels else 0.0
        share = min(misses / n / (1 - luck), 0.9)  # The rule keeps some weight.

        def bits(length: int, value: float) -> float:
            missing = value * (1 - luck)
            data_bits = -misses * math.log2(missing) - (n - misses) * math.log2(1 - missing)
            return self.scorer.penalty * length + data_bits

        fine = 0.2 * math.sqrt(share / n)  # About a fifth of its standard error.
        found = [one for one in weight_options(PROBABILITY, share, fine) if 0 < one.value < 1]
        best = min(found, key=lambda option: bits(option.bits, option.value))
        sides = (atom, ANYTHING()) if best.is_complement else (ANYTHING(), atom)
        return MIX(best.term(PROBABILITY), *sides)
