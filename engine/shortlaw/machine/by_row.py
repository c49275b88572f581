"""What a program expects of each row of the data, in floats. It serves pictures, and never a score."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from shortlaw.data.observations import Observations
from shortlaw.errors import ProgramError
from shortlaw.language.needs import learns
from shortlaw.language.primitives import ANYTHING, LITERAL, PAST, input_at
from shortlaw.language.terms import Term
from shortlaw.machine.exact.context import Context, numbered
from shortlaw.machine.exact.freezing import Freezer
from shortlaw.machine.exact.reals import rational
from shortlaw.machine.fast.cells import Cells, nearest
from shortlaw.machine.fast.compiler import compile_term, runs_by_row
from shortlaw.machine.fast.layout import ESTIMATE, Floats, Integers
from shortlaw.machine.fast.row_arrays import RowArrays
from shortlaw.machine.fast.run import NO_HOLES
from shortlaw.machine.grouping import readings

_MOST_LEARNED_ROWS, _MOST_EXACT_ROWS = 30_000, 3000
"""The exact machine follows a learned family through so many observations, and else writes so many laws."""
_MOST_NUMBERS = 10**6
"""In all the laws that the exact machine writes out."""


class RowLaws:
    """The laws of the first `size` rows: all of them, unless the exact machine must work out each.

    With `in_floats`, the caller vouches that floats can follow the program. With `arrays`, it also reads
    their further inputs. A learned family is followed through `most` observations.
    """

    def __init__(
        self,
        program: Term,
        data: Observations,
        in_floats: bool = False,
        most: int = _MOST_LEARNED_ROWS,
        arrays: RowArrays | None = None,
    ) -> None:
        self.row_arrays = arrays or RowArrays.of(data, Cells.of(data))
        if runs_by_row(program) and (in_floats or arrays or self._floats_suffice(program)):
            self._shapes, self._shape_of = [program], np.zeros(len(self.row_arrays), np.int64)
        else:
            self._write_out(program, most if learns(program) else _MOST_EXACT_ROWS)
        self.size = len(self._shape_of)
        lags = (x for x in readings(program) if x.primitive is PAST)
        self.reads = program if self._shapes[0] is program else ANYTHING(*lags)
        """A term that reads what the laws do, among the rows and inputs of `row_arrays`."""

    def bits(self) -> Floats:
        """What one occurrence of each row costs."""
        return -self._log_masses(self.row_arrays, np.arange(self.size)) / math.log(2)

    def between(self, rows: Integers, low: ArrayLike, high: ArrayLike) -> Floats:
        """The mass that the law of each of these rows has in [low, high)."""
        records = self.row_arrays.records.copy()
        records["low"][rows], records["high"][rows], records["is_tail"] = low, high, False
        row_arrays = replace(self.row_arrays, records=records)
        return np.exp(self._log_masses(row_arrays, rows))

    def quantile(self, rows: Integers, share: float) -> Floats:
        """The middle of the cell that holds it, or the end of a wide range around the data."""
        width, values = float(self.row_arrays.data.resolution), self.row_arrays.records["value"]
        reach = 4 * np.ptp(values) + 64 * width
        low, high = (np.full(len(rows), end // width) for end in (values.min() - reach, values.max() + reach))
        for _ in range(min(math.ceil(math.log2(high[0] - low[0] + 1)), 60)):
            middle = np.floor((low + high) / 2)
            is_enough = self.between(rows, -math.inf, (middle + 0.5) * width) >= share
            low, high = np.where(is_enough, low, middle), np.where(is_enough, middle, high)
        return np.asarray(high * width)

    def _log_masses(self, row_arrays: RowArrays, rows: Integers) -> Floats:
        masses, places = np.empty(len(rows)), self._shape_of[rows]
        for place in np.unique(places):
            code, own = compile_term(self._shapes[place], row_arrays.symbols), places == place
            masses[own] = row_arrays.log_masses(code, NO_HOLES, rows[own], ESTIMATE)[0][0]
        return masses

    def _floats_suffice(self, program: Term) -> bool:
        """Whether the bounds on its data bits agree as closely as a picture needs."""
        low, high, _ = self.row_arrays.enclose(program)
        return high - low < 0.01 + 1e-4 * low

    def _write_out(self, program: Term, most: int) -> None:
        """Laws of one shape differ only in their numbers, which the fast machine then reads as inputs."""
        data, repeats = self.row_arrays.data, self.row_arrays.weights
        size = int(np.searchsorted(repeats.cumsum(), most)) + 1 if learns(program) else most
        context = Context.of(data)
        context.recall(
            [rational(data.cells[p] * data.resolution) for p in self.row_arrays.rows.places[:size]]
        )
        freezer, shapes, shape_of = Freezer(numbered(program), context), dict[Term, int](), []
        numbers: list[list[float]] = []
        for context.row in range(min(size, len(repeats))):
            try:
                law = freezer.law()
            except ProgramError:
                if not numbers:
                    raise
                break
            numbers.append([])
            shape_of.append(shapes.setdefault(_shape(law, numbers[-1]), len(shapes)))
            is_lesson = not self.row_arrays.records["is_tail"][context.row]
            context.teach(freezer.reached * (min(int(repeats[context.row]), most) * is_lesson))
            if len(numbers) * len(numbers[-1]) > _MOST_NUMBERS:
                break
        inputs = np.zeros((len(numbers), max(map(len, numbers))))
        for row, own in zip(inputs, numbers, strict=True):
            row[: len(own)] = own
        self.row_arrays = replace(self.row_arrays, inputs=inputs, input_errors=np.zeros(inputs.shape))
        self._shapes, self._shape_of = list(shapes), np.array(shape_of)


def _shape(term: Term, numbers: list[float]) -> Term:
    if term.primitive is LITERAL:
        numbers.append(nearest(term.value))
        return input_at(len(numbers) - 1)
    return term.primitive(*(_shape(arg, numbers) for arg in term.args))
