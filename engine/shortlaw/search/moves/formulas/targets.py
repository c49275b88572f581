"""A working response on some rows, and the forms that are fitted to it."""

import math
from collections.abc import Iterable
from functools import cached_property, lru_cache, partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from shortlaw.fit.least_squares import passes, regress
from shortlaw.fit.least_squares.regression import Columns, Regression
from shortlaw.fit.objective import BITS_A_NAT
from shortlaw.fit.responses import Response
from shortlaw.fit.rows import RowSample
from shortlaw.fit.trials import LEAST_PRICE
from shortlaw.fit.views import ROUGH_ROWS
from shortlaw.fit.work import COUNTED_ROWS, Meter
from shortlaw.machine.fast.layout import Floats, Integers
from shortlaw.search.moves.formulas.forms import TIME, Sum, Variable, shape, tidy, with_constants
from shortlaw.search.moves.formulas.instructions import FormulaTable, constant_bits
from shortlaw.search.problem import Problem

_WORK_A_FORM, _WORK_AN_INSTRUCTION = 25.0, 5.0
MOST_FACTORS = 12
"""Among more variables, no product of powers is searched for."""
_LONGEST_TABLE = 140
"""In instructions. A longer form is dropped."""
_FIRST_CONSTANT_BITS = 9
"""What a free constant is charged until its fit shows its error."""
_LEAST_PENALTY = 0.1
"""Even where program bits are free, the shorter of two formulas that fit alike comes first."""


def penalty_on_sample(penalty: float, share: float) -> float:
    """For a bit of a formula that is judged on this share of the rows."""
    return max(penalty * max(share, LEAST_PRICE), _LEAST_PENALTY)


class Design:
    """The variables that forms may read, on some rows."""

    def __init__(self, problem: Problem, rows: RowSample, numeric: list[Variable] | None = None) -> None:
        self.problem, self.rows, self.size, self._columns = problem, rows, len(rows.x), Columns.of(rows)
        self._places: dict[Variable, int] = {}
        self.table = lru_cache(maxsize=1 << 10)(partial(FormulaTable, column_of=self.place))
        data, share = problem.data, 1 / rows.stands_for if self.size > ROUGH_ROWS else 1.0
        self.penalty = penalty_on_sample(float(problem.penalty), share)
        inputs = [Variable("input", k) for k, one in enumerate(data.inputs) if len(one.labels or ()) <= 2]
        found = inputs + [TIME, Variable("past", 1), Variable("past", 2)] * data.ordered
        self.numeric = numeric or [
            one for one in found if one.number < rows.chosen[-1] - 2 or one.kind != "past"
        ]
        """Those that formulas are built from. The labels of an input are only ever tested."""
        self.inputs = [one for one in self.numeric if one.kind == "input"]

    @cached_property
    def positive(self) -> list[Variable]:
        found = [one for one in self.numeric if self.column(one).min() > 0 and np.ptp(self.column(one)) > 0]
        return found if len(found) <= MOST_FACTORS else []

    @staticmethod
    def of(problem: Problem, rows: RowSample) -> "Design":
        return rows.noted("design", lambda: Design(problem, rows))

    def place(self, variable: Variable) -> int:
        if variable not in self._places:
            self._places[variable] = self._columns.place(variable.term)
        return self._places[variable]

    def column(self, variable: Variable) -> Floats:
        place = self.place(variable)
        return np.asarray(self._columns.matrix[place])

    def values(self, form: Sum) -> Floats:
        code, ones = np.array(self.table(form).rows, float), np.ones(self.size)
        goal = False, 0.0, self._columns.matrix, ones, ones
        return np.asarray(regress.examine(code, goal, ones, False)[0][-1])


class Candidate(NamedTuple):
    """A form at its best constants. Its bits are estimates, for the rows of one design."""

    total: float
    bits: float
    form: Sum
    errors: tuple[float, ...] = ()
    """The standard errors of the free constants."""


class Target(Regression):
    def __init__(self, response: Response, design: Design, meter: Meter) -> None:
        super().__init__(response, design.rows)
        self.design, self.meter = design, meter

    def _early_nats(self, lags: list[int], firsts: Integers) -> Floats:
        """What it costs to leave these first rows to `anything`."""
        each = np.array([self.rows.early_nats(lag) / (lag or 1) for lag in lags]) - self.row_nats
        return np.asarray(each * np.append(0.0, np.cumsum(self.counts))[firsts])

    def fitted(self, forms: Iterable[Sum], bar: float = math.inf, most: int = 1000) -> list[Candidate]:
        """The best so many, best first, each shape once. A fit that cannot get below `bar` may end early."""
        tidied, design = list(dict.fromkeys(map(tidy, forms))), self.design
        tables = [design.table(form) for form in tidied]
        self.meter.work += sum(_WORK_A_FORM + _WORK_AN_INSTRUCTION * len(table.rows) for table in tables)
        if not tables:
            return []
        numbers = chain.from_iterable(row for table in tables for row in table.rows)
        code = np.fromiter(numbers, float).reshape(-1, 4)
        starts, lags = np.cumsum([0, *(len(table.rows) for table in tables)]), [table.lag for table in tables]
        firsts, is_free = self.rows.chosen.searchsorted(lags), code[:, 0] == passes.PARAMETER
        bits, early = np.array([table.bits for table in tables], float), self._early_nats(lags, firsts)
        rough_bits = bits + _FIRST_CONSTANT_BITS * np.add.reduceat(is_free * 1.0, starts[:-1])
        prices = design.penalty * rough_bits / BITS_A_NAT + early
        nats, errors, steps = regress.fit_all(
            code, starts, firsts, prices, bar / BITS_A_NAT, self.goal, self.counts
        )
        self.meter.work += 150 + regress.WORK_A_STEP * steps * min(COUNTED_ROWS / design.size, 1)
        own = np.zeros(len(code))
        own[is_free] = constant_bits(code[is_free, 1], errors[is_free], code[is_free, 3])
        bits += np.add.reduceat(own, starts[:-1])
        totals = design.penalty * bits + (nats + early) * BITS_A_NAT
        totals[(np.diff(starts) > _LONGEST_TABLE) | (firsts > design.size - 3)] = math.inf
        found: dict[str, Candidate] = {}
        for k in np.argsort(totals, kind="stable").tolist():
            if len(found) < most and totals[k] < math.inf and (key := shape(tidied[k])) not in found:
                places = starts[k] + np.flatnonzero(is_free[starts[k] : starts[k + 1]])
                form = with_constants(tidied[k], iter(code[places, 1].tolist()))
                found[key] = Candidate(
                    float(totals[k]), float(bits[k]), form, tuple(errors[places, 1].tolist())
                )
                self.meter.work += _WORK_A_FORM
        return list(found.values())
