"""The task that searches for one variable's law, given some parents. It is the search for one column."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import reduce
from typing import NamedTuple

import numpy as np

from shortlaw.fit.lifting import is_liftable
from shortlaw.fit.missing import guarded
from shortlaw.fit.models import ADD
from shortlaw.language.codec import length
from shortlaw.language.joint import Line, inputs_read, renumbered
from shortlaw.language.primitives import IF, MISSING, input_at, literal
from shortlaw.language.slots import Type
from shortlaw.language.terms import Term
from shortlaw.search.executor import InProcess
from shortlaw.search.fits import Fit
from shortlaw.search.frontier import Frontier
from shortlaw.search.joint.problem import TableProblem
from shortlaw.search.joint.screening import Parents, Screen
from shortlaw.search.moves.site import Step
from shortlaw.search.moves.table import HEAP, opening_steps
from shortlaw.search.problem import Problem
from shortlaw.search.reports import Report
from shortlaw.search.rounds import Budget, Stop, search
from shortlaw.search.scoring import Scorer
from shortlaw.search.state import State
from shortlaw.search.tasks import Task, Try
from shortlaw.search.trees.growth import Style
from shortlaw.search.trees.outcomes import has_few_values

_FIRST_EFFORT, _SHARE_FOR_LABELS = 0.2, 0.2
"""Of one line's search at depth 1. A line for labels gets this share of the effort at any depth."""
DEEPEST_SETTLING = 2
"""Up to this depth, a line's search may stop before its effort is spent."""
_QUICK_MOVES, _MOST_USUAL_LAWS = ("cross", "translate", "regress_in_groups", "select_usual"), 3
"""The opening moves that a glance makes with parents, and how many of the usual laws it tries."""
_WORK_A_PROBLEM = 4000.0
_NO_BITS = 1e-3
"""A line that spends less on the data is exact."""


class Found(NamedTuple):
    line: Line
    data_bits: float
    """An upper bound, from floats."""
    total: float
    """With the penalty on its law, and on naming its parents."""
    core: Line
    """The same without what it does where a parent is missing."""


@dataclass
class Searched(Report):
    found: list[Found] = field(default_factory=list)
    estimate: float = 0.0
    """The screen's, for the parents that were offered."""
    is_settled: bool = False


@dataclass(frozen=True)
class SearchLine:
    variable: int
    parents: Parents
    depth: int = 0
    """At 0 only the quick opening moves are made."""
    alone: Term | None = None
    """Its best law with no parents."""
    start: Line | None = None
    """A line to go on from, or the user's own candidate. Its parents are among these."""

    def __str__(self) -> str:
        return f"variable {self.variable} given {list(self.parents)}, at depth {self.depth}"

    @np.errstate(all="ignore")
    def run(self, table: TableProblem, _: None) -> Searched:
        """It sees only the rows that have all the parents."""
        variables, report = table.variables, Searched(work=_WORK_A_PROBLEM)
        if self.parents:
            report.estimate = Screen(table.screener, self.variable).estimate(self.parents)
        if not (complete := variables.known(self.variable, *self.parents)).any():
            return report
        problem = Problem(variables.observations(self.variable, self.parents, complete), table.penalty)
        state = State.start(problem)
        frontier = self._in_depth(state, report) if self.depth else self._at_a_glance(state, report)
        whole = None
        if (complete != variables.known(self.variable)).any():
            whole = Problem(variables.observations(self.variable, self.parents), table.penalty)
        for entry in (one for one in frontier.ranked if is_liftable(one.program)):
            ways = self._on_all_rows(entry.program, whole, report) if whole else [(entry.program, entry.high)]
            core = self._line(entry.program, table)
            report.found += [found(self._line(law, table), bits, core, table) for law, bits in ways]
        return report

    def _line(self, law: Term, table: TableProblem) -> Line:
        return table.layout.line(self.variable, renumbered(law, self.parents))

    def _at_a_glance(self, state: State, report: Searched) -> Frontier:
        problem, frontier = state.problem, state.frontier
        steps = [Try(self.start.over(self.parents))] if self.start else map(Task, _quick_steps(problem))

        def fits_of(task: Task | Try) -> list[Fit]:
            outcome = task.run(problem, frontier)
            report.work += outcome.work + frontier.add(outcome.entries, problem)
            return outcome.fits

        fits = [fit for task in steps for fit in fits_of(task)]
        if fits and not self.parents:  # A formula gets this at once, and must not gain by that alone.
            fits_of(Task(Step(HEAP), min(fits, key=lambda fit: fit.total)))
        # A shorter rule for labels that follow exactly would be an accident of their alphabetical order.
        is_translated = bool(problem.labels) and any(one.high < _NO_BITS for one in frontier.ranked[:1])
        report.is_settled = not self.start and (is_translated or (not self.parents and _is_nominal(problem)))
        return frontier

    def _in_depth(self, state: State, report: Searched) -> Frontier:
        problem, scorer = state.problem, Scorer(state.problem, state.frontier)
        for law in dict.fromkeys(filter(None, [self.start and self.start.over(self.parents), self.alone])):
            if scorer.offer(law):
                state.archive.follow(Step("adopt", 0, (law,)), is_urgent=True)
        effort = effort_at(self.depth) * (_SHARE_FOR_LABELS if problem.labels else 1.0)
        budget = Budget(effort, settles_from=0.0 if self.depth <= DEEPEST_SETTLING else math.inf)
        stop = search(state, budget, InProcess(problem), lambda _: None)
        report.work += state.work + scorer.finished().work
        report.is_settled = stop is not Stop.EFFORT
        return state.frontier

    def _on_all_rows(self, law: Term, whole: Problem, report: Searched) -> Iterator[tuple[Term, float]]:
        """Where a parent is missing: `anything`, a stand-in for it, or the law that reads no parent."""
        ways = [law, guarded(law, whole.data)]
        lacking = [input_at(k) for k in inputs_read(law) if whole.data.inputs[k].has_missing]
        if lacking and self.alone:
            ways.append(IF["=="][Type.LAW](MISSING(reduce(ADD, lacking)), literal(1), self.alone, law))
        scorer = Scorer(whole, Frontier(whole.penalty, math.inf))
        for way in dict.fromkeys(ways):
            if entry := scorer.scored(way, allowance=0):
                yield way, entry.high
        report.work += scorer.finished().work


def effort_at(depth: int) -> float:
    """For one line. The first depth that does not settle has as much as the last that does."""
    return _FIRST_EFFORT * (4 * 2.0 ** max(depth - DEEPEST_SETTLING - 1, 0) if depth > 1 else 1)


def found(line: Line, data_bits: float, core: Line, table: TableProblem) -> Found:
    bits = length(line.law) + len(table.layout.parent_bits(line.variable, line.parents))
    return Found(line, data_bits, float(table.penalty) * bits + data_bits, core)


def _is_nominal(problem: Problem) -> bool:
    data = problem.data
    return bool(data.labels) or len(data.cells) == 1 or (data.cells == (0, 1) and data.resolution == 1)


def _quick_steps(problem: Problem) -> list[Step]:
    """Those of the opening that do not search for a formula."""
    steps, data = opening_steps(problem), problem.data
    if not data.inputs or len(data.cells) == 1:
        return [Step("weigh_labels")] if _is_nominal(problem) else steps
    steps = [one for one in steps if one.move in _QUICK_MOVES and one.arguments < (_MOST_USUAL_LAWS,)]
    if has_few_values(problem) and any(len(one.values) > 2 and not one.labels for one in data.inputs):
        steps.append(Step("branch", 0, (Style.FREE.name, 0, 0, ())))
    return steps
