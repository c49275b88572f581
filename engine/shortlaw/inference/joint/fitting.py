"""From the shortest description of a table to its predictive law.

Each line becomes the predictive law of one column, given its parents and what else before it seems to matter.
It is fitted to rows whose gaps and classes are filled with draws.
"""

import math
from dataclasses import dataclass, replace
from random import Random

import numpy as np

from shortlaw.data.tables import Cells
from shortlaw.fit.hosts import FAIR_COIN
from shortlaw.fit.lifting import Lifter
from shortlaw.fit.models import parameters, with_values
from shortlaw.fit.objective import Objective
from shortlaw.fit.optimiser import fit
from shortlaw.fit.work import Meter
from shortlaw.inference.joint.conditionals import Conditional, JointLaw
from shortlaw.inference.predictive import PredictiveLaw
from shortlaw.inference.stacking import predictive_law
from shortlaw.language.joint import Line, inputs_read, is_one_value, renumbered
from shortlaw.language.primitives import ANYTHING, EXACTLY, literal, lookup
from shortlaw.language.terms import Term
from shortlaw.machine.fast.layout import Floats
from shortlaw.machine.joint.variables import Variables, class_column
from shortlaw.search.entries import Entry
from shortlaw.search.frontier import Frontier
from shortlaw.search.joint.problem import TableProblem
from shortlaw.search.joint.screening import Parents, Screen, Screener
from shortlaw.search.joint.state import Chain
from shortlaw.search.problem import Problem
from shortlaw.search.reports import Report
from shortlaw.search.state import State

_MOST_FURTHER = 16
"""Parents that a predictive law may have beyond those of its line."""
_ALWAYS_TRIED = 8
"""Among more columns than this, one must save more bits than the best of them would by chance."""
_LEAST_GAIN_A_ROW = 0.0004
"""In bits. On many rows, a further parent may be significant and yet change no prediction."""
_MOST_REFITTED, _REFITTING_WORK = 60, 0.3e6
"""The constants of a line that is refitted, and the work at which that stops."""
_MEDIAN_ROWS = 2000
"""A line's usual bits come from a sample of at most so many."""


def _as_float(cell: int) -> float:
    return float(min(max(cell, -(10**300)), 10**300))


def table_cells(variables: Variables, has_classes: bool) -> Floats:
    """By variable and row."""
    found = np.full((variables.layout.hidden + 1, variables.n), math.nan if has_classes else 0.0)
    for variable in range(variables.layout.hidden):
        column = variables[variable]
        found[variable] = np.array([*map(_as_float, column.cells), math.nan])[column.places]
    return found


def plain_law(chain: Chain, variables: Variables) -> JointLaw:
    """The description's own lines, each with a spare."""
    layout, n = variables.layout, variables.n
    lines = [
        Line(layout.gap(k), (), EXACTLY(literal(0))) for k in range(layout.width) if k not in layout.gapped
    ]
    lines += [Line(layout.hidden, (), chain.classes)] if chain.classes else []
    conditionals = []
    for variable, parents, law in (*lines, *(one.core for one in chain.found)):
        spares = _spares(law, variable, variables) if variable != layout.hidden else (ANYTHING(),)
        share = 1 / (n + 2) if variable != layout.hidden else 1e-300
        if variable not in layout.variables:  # The unseen gaps of all columns share one.
            share /= layout.width
        is_exact = is_one_value(law) and bool(parents)
        spared = tuple((share / len(spares), spare) for spare in spares)
        conditionals.append(Conditional(variable, parents, ((1 - share, law),), spared, parents, is_exact))
    columns = variables.table.columns
    ends = (
        (0, len(one.field.labels) - 1) if one.field.labels else (one.cells[0], one.cells[-1])
        for one in columns
    )
    ranges = tuple((_as_float(low), _as_float(high)) for low, high in ends)
    count = len(chain.classes.args) if chain.classes else 1
    return JointLaw(tuple(one.field for one in columns), ranges, tuple(conditionals), count, n)


def _spares(law: Term, variable: int, variables: Variables) -> tuple[Term, ...]:
    """An exact relation is mostly broken by little. This also leads the draws for a gap towards it."""
    if variables.layout.is_gap(variable):
        return (FAIR_COIN,)
    data = variables.observations(variable, ())
    wide = PredictiveLaw.of_programs([], replace(data, ordered=True)).wide
    is_relation = law.primitive is EXACTLY and inputs_read(law) and not data.labels
    return (lookup("cauchy")(law.args[0], literal(data.resolution)), wide) if is_relation else (wide,)


@dataclass
class Fitted(Report):
    conditional: Conditional | None = None


@dataclass(frozen=True)
class FitConditional:
    plain: Conditional
    before: Parents
    draws: dict[int, Floats]
    """By variable, a cell for each row that lacks it."""
    classes: int

    def __str__(self) -> str:
        return f"the predictive law of variable {self.plain.variable}"

    @np.errstate(all="ignore")
    def run(self, table: TableProblem, _: None) -> Fitted:
        plain, variable = self.plain, self.plain.variable
        variables = Variables(table.data, {one: self._completed(table, one) for one in self.draws})
        parents = tuple(sorted({*plain.parents, *self._further(table, variables)}))
        problem = Problem(variables.observations(variable, parents))
        law = Line(variable, plain.parents, plain.members[0][1]).over(parents)
        low, high = problem.enclose(law)[:2]
        frontier = Frontier(problem.penalty, math.inf, [Entry.of(law, low, min(high, 1e300))])
        standing = replace(State.start(problem).standing(), frontier=frontier)
        found = predictive_law(problem, standing, _refitted(law, problem))[0]
        members = [
            (one.weight * (1 - found.wide_share), one.program()) for one in found.members if one.weight
        ]
        used = sorted({place for _, member in members for place in inputs_read(member)})
        places = {own: k for k, own in enumerate(used)}
        conditional = replace(
            plain,
            parents=tuple(parents[k] for k in used),
            members=tuple((weight, renumbered(member, places)) for weight, member in members),
            spares=((found.wide_share, plain.spares[-1][1]),),
        )
        return Fitted(conditional=conditional)

    def _completed(self, table: TableProblem, variable: int) -> Cells:
        if variable == table.layout.hidden:
            return class_column(self.draws[variable].astype(np.int64), self.classes)
        column = table.variables[variable]
        drawn, places = np.unique(self.draws[variable], return_inverse=True)
        codes = column.places.copy()
        codes[~column.known] = len(column.cells) + places
        return Cells.of(column.field, [*column.cells, *map(int, drawn.tolist())], codes)

    def _further(self, table: TableProblem, variables: Variables) -> Parents:
        """The parents, and those columns before it that a linear model would gain from."""
        variable, chosen = self.plain.variable, self.plain.parents
        screener = Screener(variables, (variable, *self.before), 1.0) if self.draws else table.screener
        screen = Screen(screener, variable)
        among = [one for one in screen.others if one in self.before and one not in chosen]
        if len(variables[variable].cells) < 2 or table.layout.is_gap(variable):
            return chosen
        least = max(1 + math.log2(max(len(among) / _ALWAYS_TRIED, 1)), _LEAST_GAIN_A_ROW * len(screener.rows))
        while among and len(chosen) < len(self.plain.parents) + _MOST_FURTHER:
            # A gap is rare, so chance gives it a large gain more often.
            gains = screen.linear_gains(chosen, among) / [1 + 3 * table.layout.is_gap(one) for one in among]
            if not gains.max() > least:
                break
            chosen = (*chosen, among.pop(int(gains.argmax())))
        return chosen


def _refitted(law: Term, problem: Problem) -> Term | None:
    """At maximum likelihood, unless it has too many constants."""
    local, view = problem.framed(law)
    if view is not problem.view:
        return None
    model = Lifter(view, frees_constants=True, rng=Random(0)).model(local)
    if len(parameters(model)) > _MOST_REFITTED:
        return Lifter(view, frees_constants=False, rng=Random(0)).model(local)
    objective = Objective(model, view.data_for(model), Meter(stop=_REFITTING_WORK))
    start = objective.at(objective.start)
    return with_values(model, fit(objective, start).values) if start.bits < math.inf else None


def fitting_tasks(
    plain: JointLaw, variables: Variables, cells: Floats, drawn: Floats
) -> list[FitConditional]:
    """For the lines that are not exact. `drawn` is `cells` with a draw for each unknown one."""
    tasks, before, draws = [], list[int](), dict[int, Floats]()
    for one in plain.conditionals:
        is_shown = one.variable in variables.layout.variables
        if is_shown and not is_one_value(one.members[0][1]):
            tasks.append(FitConditional(one, tuple(before), dict(draws), plain.classes))
        if is_shown or one.variable == plain.layout.hidden:
            before.append(one.variable)
        if (is_unknown := np.isnan(cells[one.variable])).any():
            draws[one.variable] = drawn[one.variable, is_unknown]
    return tasks


@np.errstate(all="ignore")
def with_usual_bits(law: JointLaw, cells: Floats) -> JointLaw:
    """`cells` has no unknown one."""
    cells = cells[:, :: 1 + cells.shape[1] // _MEDIAN_ROWS]
    medians = (
        np.median(law.log_masses(one, cells[list(one.parents)], cells[one.variable]))
        for one in law.conditionals
    )
    pairs = zip(law.conditionals, medians, strict=True)
    return replace(
        law, conditionals=tuple(replace(one, usual_bits=-float(log) / math.log(2)) for one, log in pairs)
    )
