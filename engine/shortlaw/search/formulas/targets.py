"""Some of the rows as plain floats, and the kinds of noise under which a formula can be fitted to them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from shortlaw.data.observations import Observations
from shortlaw.language.primitives import ANYTHING
from shortlaw.machine.fast.compiler import compile_term
from shortlaw.machine.fast.layout import ESTIMATE, Floats, Integers
from shortlaw.machine.fast.run import NO_HOLES
from shortlaw.search.formulas import losses, passes, regress
from shortlaw.search.formulas.forms import Sum, Variable, shape, tidy, with_values
from shortlaw.search.formulas.tables import Table, constant_bits
from shortlaw.search.guided.likelihood import BITS_A_NAT, Meter
from shortlaw.search.problem import Problem

ROUGH_ROWS, FINE_ROWS = 150, 2500
COUNTED_ROWS = 1000
"""Work on further rows is not counted, so that larger data gets as deep a search, and takes longer."""
_LEAST_PRICE = 0.4
"""Bits matter less to all the data than to a sample. But a sample would be overfitted at a lower price."""
_WORK_A_FORM, _WORK_AN_INSTRUCTION, _WORK_A_STEP = 35.0, 8.0, 0.0005
_LONGEST_TABLE = 140
_FLATTERY = 1.5
"""Weights made from y itself flatter a fit, by about so many nats a row times the relative variance."""
_NORMAL_NATS = math.log(2 * math.pi * math.e) / 2
_STUDENT_NATS = math.log(math.pi * math.sqrt(3) / 2)
_LAW_BITS = {
    "additive": 15,
    "relative": 24,
    "ratio": 20,
    "robust": 22,
    "counts": 6,
    "odds": 22,
    "wait": 10,
    "spread": 0,
}
"""About what the law around the formula costs."""


def levels_of(problem: Problem) -> tuple[int, ...]:
    """How many rows each level sees. Strong effects show on few rows, where more formulas can be tried."""
    rows = len(problem.sheet)
    return (ROUGH_ROWS, min(rows, FINE_ROWS)) if rows > 2 * ROUGH_ROWS else (rows,)


def spike_of(problem: Problem) -> int | None:
    """The place of a cell so crowded beside its neighbours that no formula explains it, such as -999."""
    return problem.noted("spike", lambda: _spike_of(problem.data))


def _spike_of(data: Observations) -> int | None:
    place = data.counts.index(max(data.counts))
    first, last = max(place - 5, 0), min(place + 5, len(data.cells) - 1)
    if len(data.cells) < 12 or not max(3, data.n / 200) < data.counts[place] < 0.9 * data.n:
        return None
    neighbours = sum(data.counts[first : last + 1]) - data.counts[place]
    is_crowded = data.counts[place] * (last - first) > 4 * neighbours + 20
    is_dense = data.counts[place] * (data.cells[last] - data.cells[first]) > 40 * neighbours
    return place if is_crowded and is_dense else None


@dataclass(eq=False)
class Frame:
    """The chosen rows, ascending. Those on a spike count for nothing."""

    problem: Problem
    chosen: Integers
    _columns: dict[Variable, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        sheet = self.problem.sheet
        self.y, self.counts = sheet.arrays[0]["value"][self.chosen], sheet.weights[self.chosen]
        if (spike := spike_of(self.problem)) is not None:
            self.counts = self.counts * (sheet.rows.places[self.chosen] != spike)
        self.is_seen = 1 - sheet.arrays[0]["is_tail"][self.chosen]
        self.width, self.n = self.problem.cells.width, float(self.counts.sum())
        self.matrix = np.zeros((1, len(self.chosen)))
        self.targets: dict[str, Target] = {}

    @staticmethod
    def of(problem: Problem, size: int) -> "Frame":
        def sampled() -> Frame:
            """One row from each stretch, at random, so that no season is missed."""
            starts = np.arange(size + 1) * len(problem.sheet) // size
            return Frame(problem, np.random.default_rng(size).integers(starts[:-1], starts[1:]))

        return problem.noted(f"frame of {size}", sampled)

    @cached_property
    def penalty(self) -> float:
        share = len(self.y) / len(self.problem.sheet) if len(self.y) > ROUGH_ROWS else 1.0
        return max(float(self.problem.penalty) * max(share, _LEAST_PRICE), 0.1)

    @cached_property
    def numeric(self) -> list[Variable]:
        """The variables that formulas are built from. The labels of an input are only ever tested."""
        data = self.problem.data
        inputs = [Variable("input", k) for k, one in enumerate(data.inputs) if len(one.labels or ()) <= 2]
        found = inputs + [Variable("t"), Variable("past", 1), Variable("past", 2)] * data.ordered
        return [one for one in found if one.number < self.chosen[-1] - 2 or one.kind != "past"]

    @cached_property
    def early_nats(self) -> Floats:
        """What `anything` spends on the first so many of the rows."""
        sheet = self.problem.sheet
        masses = sheet.log_masses(compile_term(ANYTHING(), sheet.symbols), NO_HOLES, self.chosen, ESTIMATE)[
            0
        ][0]
        return np.append(0.0, np.cumsum(np.minimum(-masses, 1e3) * self.counts))

    def column(self, variable: Variable) -> Floats:
        """Before the first observation, the past is filled with a usual value."""
        rows, inputs = self.problem.sheet.arrays[:2]
        if variable.kind == "input":
            return np.asarray(inputs[self.chosen, variable.number])
        if variable.kind == "past":
            earlier = self.chosen - variable.number
            return np.where(earlier < 0, rows["value"][0], rows["value"][earlier % len(rows)])
        return np.asarray((self.chosen + 1.0) % (variable.number or math.inf))

    def column_of(self, variable: Variable) -> int:
        if variable not in self._columns:
            self._columns[variable] = len(self.matrix)
            self.matrix = np.vstack([self.matrix, self.column(variable)])
        return self._columns[variable]

    def target(self, noise: str) -> "Target":
        if noise not in self.targets:
            self.targets[noise] = Target.of(self, noise)
        return self.targets[noise]


def noises_for(problem: Problem) -> list[str]:
    """`odds` alone is for 0 and 1; `odds k` takes its numbers of trials from input k."""
    data, (rows, inputs, *_) = problem.data, problem.sheet.arrays
    y, is_whole = rows["value"], data.resolution == 1
    if is_whole and data.cells == (0, 1):
        return ["odds"]
    if data.censored and y.min() >= 0:
        return ["wait", "additive"]
    usual = y[problem.sheet.rows.places != spike_of(problem)]
    found = ["additive", "ratio" if usual.min() > 0 or usual.max() < 0 else "relative"]
    if is_whole and y.min() >= 0:
        found.append("counts")
        trials = ((inputs >= y[:, None]) & (inputs % 1 == 0)).all(axis=0) & (
            inputs.sum(axis=0) < 30 * y.sum()
        )
        found += [f"odds {place}" for place in np.flatnonzero(trials)[:1].tolist()]
    return [*found, "robust"] if len(y) > 15 else found


class Candidate(NamedTuple):
    """A form at its best constants. Its bits are estimates, for the rows of one frame."""

    total: float
    bits: float
    form: Sum
    noise: str
    errors: tuple[float, ...] = ()
    """The standard errors of the free constants."""


@dataclass(eq=False)
class Target:
    frame: Frame
    noise: str
    loss: int
    setting: float
    y: Floats
    aux: Floats
    linear_weights: Floats
    row_nats: Floats
    """What turns the loss into the nats of the cells."""

    @staticmethod
    def of(frame: Frame, noise: str) -> "Target":
        from scipy.special import gammaln, xlogy

        y, width, ones = frame.y, frame.width, np.ones(len(frame.y))
        least, cell = width**2 / (2 * math.pi * math.e), -math.log(width) * ones
        match noise.split():
            case ["additive"]:
                parts = losses.SQUARES, least, ones, ones, cell + _NORMAL_NATS
            case ["robust"]:
                parts = losses.STUDENT, least, ones, ones, cell + _STUDENT_NATS
            case ["relative"]:
                floor = max(np.quantile(np.abs(y), 0.03), 10 * width)
                return replace(Target.weighted(frame, 1 / np.hypot(y, floor)), noise=noise)
            case ["ratio"]:
                y = np.where(frame.counts > 0, y, np.median(y[frame.counts > 0]))
                least /= np.exp(2 * np.log(np.abs(y)).mean())
                parts = losses.RATIOS, least, ones, 1 / np.abs(y), cell + _NORMAL_NATS + np.log(np.abs(y))
            case ["counts"]:
                saturated = np.where(y < 1e6, y - xlogy(y, y) + gammaln(y + 1), np.log(2 * np.pi * y + 1) / 2)
                parts = losses.POISSON, 0.0, ones, 1 / np.sqrt(y + 0.5), saturated
            case ["odds", *place]:
                trials = frame.column(Variable("input", int(place[0]))) if place else ones
                parts = (
                    losses.LOGIT,
                    0.0,
                    trials,
                    0 * ones,
                    gammaln(y + 1) + gammaln(trials - y + 1) - gammaln(trials + 1),
                )
            case _:
                parts = losses.SCALE, 1.0, frame.is_seen, ones, cell * frame.is_seen
        return Target(frame, noise, parts[0], float(parts[1]), y, *parts[2:])

    @staticmethod
    def weighted(frame: Frame, weights: Floats) -> "Target":
        """For noise in inverse proportion to the weights."""
        least = frame.width**2 / (2 * math.pi * math.e) * math.exp(2 * np.log(weights).mean())
        nats = _NORMAL_NATS - np.log(weights * frame.width)
        return Target(frame, "additive", losses.SQUARES, least, frame.y, weights, weights, nats)

    @staticmethod
    def spread(frame: Frame, residuals: Floats) -> "Target":
        """For a formula for the standard deviation of the residuals."""
        ones, sizes = np.ones(len(residuals)), np.hypot(residuals, frame.width / 4)
        nats = ones * (_NORMAL_NATS - 0.5 - math.log(frame.width))
        return Target(frame, "spread", losses.SCALE, 2.0, sizes, ones, ones, nats)

    @property
    def arrays(self) -> losses.Goal:
        return self.loss, self.setting, self.frame.matrix, self.y, self.aux, self.linear_weights

    @cached_property
    def _offsets(self) -> Floats:
        """By the number of rows that read before the start."""
        later = np.r_[np.cumsum((self.row_nats * self.frame.counts)[::-1])[::-1], 0.0]
        return np.asarray(self.frame.early_nats + later)

    def table(self, form: Sum) -> Table:
        return Table(form, self.frame.column_of)

    def values(self, form: Sum) -> Floats:
        code = np.array(self.table(form).rows, float)
        return np.asarray(regress.examine(code, self.arrays, self.frame.counts, False)[0][-1])

    def fitted(
        self, forms: Iterable[Sum], meter: Meter, bar: float = math.inf, most: int = 1000
    ) -> list[Candidate]:
        """The best so many, best first, each shape once. A fit that cannot get below `bar` may end early."""
        tidied = list(dict.fromkeys(map(tidy, forms)))
        tables = [self.table(form) for form in tidied]
        meter.work += sum(_WORK_A_FORM + _WORK_AN_INSTRUCTION * len(table.rows) for table in tables)
        if not tables:
            return []
        numbers = chain.from_iterable(row for table in tables for row in table.rows)
        code = np.fromiter(numbers, float).reshape(-1, 4)
        starts = np.cumsum([0, *(len(table.rows) for table in tables)])
        firsts = self.frame.chosen.searchsorted([table.lag for table in tables])
        penalty, is_free = self.frame.penalty, code[:, 0] == passes.PARAMETER
        bits = np.array([table.bits for table in tables], float)
        prices = (
            penalty * (bits + 9 * np.add.reduceat(is_free * 1.0, starts[:-1])) / BITS_A_NAT
            + self._offsets[firsts]
        )
        arrays = self.arrays, self.frame.counts
        nats, errors, steps = regress.fit_all(code, starts, firsts, prices, bar / BITS_A_NAT, *arrays)
        meter.work += 150 + _WORK_A_STEP * steps * min(COUNTED_ROWS / len(self.y), 1)
        if self.noise == "relative":
            nats += _FLATTERY * self.frame.n * np.exp(2 * nats / self.frame.n)
        own = np.zeros(len(code))
        own[is_free] = constant_bits(code[is_free, 1], errors[is_free])
        bits += np.add.reduceat(own, starts[:-1])
        totals = (
            penalty * (bits + _LAW_BITS[self.noise.split()[0]]) + (nats + self._offsets[firsts]) * BITS_A_NAT
        )
        totals[(np.diff(starts) > _LONGEST_TABLE) | (firsts > len(self.y) - 3)] = math.inf
        found: dict[str, Candidate] = {}
        for k in np.argsort(totals, kind="stable").tolist():
            if len(found) < most and totals[k] < math.inf and (key := shape(tidied[k])) not in found:
                places = starts[k] + np.flatnonzero(is_free[starts[k] : starts[k + 1]])
                form = with_values(tidied[k], iter(code[places, 1].tolist()))
                found[key] = Candidate(
                    float(totals[k]), float(bits[k]), form, self.noise, tuple(errors[places, 1].tolist())
                )
                meter.work += _WORK_A_FORM
        return list(found.values())
