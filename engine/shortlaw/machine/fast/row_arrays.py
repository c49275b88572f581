"""Rows as the arrays that the fast machine reads, and scores on them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shortlaw.data.observations import Observations
from shortlaw.data.rows import Input, Rows
from shortlaw.information.contexts import markov_bits, weighted_bits
from shortlaw.language.primitives import ANYTHING, CTW, DIRICHLET, KT, LITERAL, input_at
from shortlaw.language.terms import Term
from shortlaw.machine.fast.balls import NOT_A_NUMBER, ROUNDING, TINY
from shortlaw.machine.fast.cells import Cells, centres
from shortlaw.machine.fast.compiler import compile_term, float_ball, runs_by_row
from shortlaw.machine.fast.layout import LOWER, MARGIN, UPPER, Floats, Integers, Records
from shortlaw.machine.fast.rows import ROW, Arrays, row_nats, screen_rows
from shortlaw.machine.fast.run import NO_HOLES, SUM_ERROR
from shortlaw.machine.fast.special import LOG_TWO
from shortlaw.machine.grouping import context_levels, grouped, rows_of, weights_of

_DEAREST_EARLY_ROW = 2.0**14
"""In nats. With this cap, the sums of `early_nats` fit the digits of a float."""
_COUNTING_ERROR = 1e-11
"""Covers the rounding in a sum of log gammas, as a share of that sum."""


def input_balls(inputs: Sequence[Input], size: int) -> Floats:
    """Their values and their errors, each by row and input. A missing value is NaN."""
    balls = np.zeros((2, size, len(inputs)))
    for place, given in enumerate(inputs):
        balls[:, :, place] = np.array([*map(float_ball, given.values), NOT_A_NUMBER])[given.places].T
    return balls


@dataclass(frozen=True)
class RowArrays:
    data: Observations
    rows: Rows
    records: Records
    inputs: Floats
    """By row and input."""
    input_errors: Floats
    last_resort: Records
    """The code of `anything`."""
    weights: Floats
    """How often each row occurs."""
    symbols: int | None

    @staticmethod
    def of(data: Observations, cells: Cells) -> "RowArrays":
        rows, middle = rows_of(data), centres(data)
        records = np.zeros(len(rows.places), ROW)
        errors = np.where((cells.edge_error == 0) | (middle == 0), 0.0, 4 * ROUNDING * np.abs(middle) + TINY)
        errors[np.isinf(cells.edge_error)] = math.inf
        for name, column in zip(
            ROW.names or (), (middle, errors, cells.low, cells.high, cells.edge_error), strict=False
        ):
            records[name] = column[rows.places]
        records["is_tail"] = False if rows.censored is None else rows.censored
        records["time"] = rows.positions(np.arange(len(records)))
        inputs = input_balls(rows.inputs, len(records))
        weights = np.ones(len(records)) if rows.repeats is None else rows.repeats.astype(float)
        last_resort = compile_term(ANYTHING(), cells.symbols)
        return RowArrays(data, rows, records, inputs[0], inputs[1], last_resort, weights, cells.symbols)

    @property
    def arrays(self) -> Arrays:
        return self.records, self.inputs, self.input_errors, self.last_resort

    def __len__(self) -> int:
        return len(self.weights)

    def floor_bits(self) -> float:
        """For independent rows: the least that a law can spend, summed over groups of equal inputs."""
        is_seen = self.records["is_tail"] == 0
        chosen, reader = np.flatnonzero(is_seen), ANYTHING(*map(input_at, range(len(self.rows.inputs))))
        if not len(chosen):
            return 0.0
        groups, pairs = (grouped(reader, self.rows, chosen, by_outcome) for by_outcome in (False, True))
        totals = weights_of(groups, self.rows, chosen)[groups.places[np.searchsorted(chosen, pairs.members)]]
        counts = weights_of(pairs, self.rows, chosen)
        return math.fsum((counts * np.log1p((totals - counts) / counts)).tolist()) / LOG_TWO

    def bound_bits(
        self,
        code: tuple[Records, Integers],
        shapes: Integers,
        balls: tuple[Floats, Floats],
        limits: Floats,
        first: int,
    ) -> tuple[Floats, int]:
        """Lower bounds from the first rows alone, as `screen` gives them; and the work done."""
        weights, shrink = self.weights[:first], 1 - 2 * ROUNDING * (first + 8)
        ceilings = (limits + 2 * MARGIN) * LOG_TWO / shrink**2
        early = self.early_nats(len(weights))
        nats, work = screen_rows(*code, shapes, *balls, ceilings, self.arrays, weights, early)
        return np.where(nats < 0, -1.0, np.maximum(nats / LOG_TWO * shrink - MARGIN, 0.0)), work

    def early_nats(self, rows: int) -> Floats:
        """The least that `anything` spends on no rows, on the first, on the first two, and so on."""
        if rows not in self._early:
            masses = self.log_masses(self.last_resort, NO_HOLES, np.arange(rows), UPPER)[0][0]
            nats = np.minimum(-masses * self.weights[:rows], _DEAREST_EARLY_ROW)
            # On this grid the sums and their differences are exact.
            self._early[rows] = np.append(0.0, np.cumsum(np.floor(nats * 2.0**24) / 2.0**24))
        return self._early[rows]

    @cached_property
    def _early(self) -> dict[int, Floats]:
        return {}

    def log_masses(
        self, code: Records, values: Floats, chosen: Integers, direction: float
    ) -> tuple[Floats, int]:
        """For each row of values for the holes, the log mass of each chosen row; and the work done."""
        masses, shapes = np.full((len(values), len(chosen)), -math.inf), np.zeros(len(values), np.int64)
        balls, limits = (values, np.zeros(values.shape)), np.full(len(values), math.inf)
        _, work = row_nats(
            code,
            np.array([0, len(code)]),
            shapes,
            *balls,
            limits,
            self.arrays,
            chosen,
            np.ones(len(chosen)),
            direction,
            masses,
        )
        return np.where(np.isnan(masses), -math.inf, masses), work

    def enclose(self, program: Term) -> tuple[float, float, int]:
        """Bounds on the data bits, and the work done. They are far apart where floats cannot judge."""
        every = np.arange(len(self))
        if not runs_by_row(program):
            return self._enclose_counts(program, every) or (0.0, math.inf, 0)
        groups = grouped(program, self.rows, every, by_outcome=True)
        return self.enclose_rows(
            program, groups.members, weights_of(groups, self.rows, every), len(self) // 2
        )

    def enclose_rows(
        self, program: Term, chosen: Integers, weights: Integers, work: int
    ) -> tuple[float, float, int]:
        code, bounds = compile_term(program, self.symbols), []
        for direction in (UPPER, LOWER):
            masses, steps = self.log_masses(code, NO_HOLES, chosen, direction)
            with np.errstate(over="ignore"):
                bits = -float(np.sum(masses[0] * weights)) / LOG_TWO
            bounds.append(bits * (1 - direction * SUM_ERROR) - direction * MARGIN)
            work += steps
            if bits == math.inf and direction == UPPER:
                return bits, bits, work
        return max(bounds[0], 0.0), bounds[1], work

    def _enclose_counts(self, program: Term, every: Integers) -> tuple[float, float, int] | None:
        """For a bare family over symbols, with literal arguments."""
        if program.primitive not in (KT, CTW, DIRICHLET) or any(
            x.primitive is not LITERAL for x in program.args
        ):
            return None
        *prior, order = (arg.value for arg in program.args)
        if (
            order.denominator > 1
            or order < 0
            or (order and not self.data.ordered)
            or not 1e-9 < [*prior, 1][0] < 1e9
        ):
            return None
        early, late = np.split(every, [min(int(order), len(every))])
        levels = context_levels(self.data, late, int(order)) if len(late) else iter(())
        if levels is None:
            return None
        low, high, work = self.enclose_rows(ANYTHING(), early, np.ones(len(early), np.int64), 0)
        bits, size = 0.0, self.symbols or 2
        if tree := list(levels):
            work += sum(
                2 * int(level.totals.sum()) // (1 if self.rows.repeats is None else self.data.n) + 3000
                for level in tree
            )
            work += sum(12 * len(level.counts) for level in (tree if program.primitive is CTW else tree[-1:]))
            bits = (
                weighted_bits(tree, size)
                if program.primitive is CTW
                else markov_bits(tree, size, *map(float, prior))
            )
        uncertainty = MARGIN + _COUNTING_ERROR * self.data.n * math.log2(self.data.n + 2)
        return max(low + bits - uncertainty, 0.0), high + bits + uncertainty, work
