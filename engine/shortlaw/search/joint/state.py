"""Where the search of a table stands: every estimate and every line so far, and the best joint law."""

import math
from dataclasses import dataclass
from enum import IntEnum, auto
from typing import NamedTuple

from shortlaw.fit.hosts import FAIR_COIN
from shortlaw.language.joint import Line
from shortlaw.language.primitives import ANYTHING
from shortlaw.language.terms import Term
from shortlaw.search.joint.lines import Found, Searched, SearchLine, found
from shortlaw.search.joint.ordering import Arrange, Arranged
from shortlaw.search.joint.parents import Screened, ScreenParents
from shortlaw.search.joint.problem import TableProblem
from shortlaw.search.joint.screening import Parents
from shortlaw.search.problem import Problem
from shortlaw.search.reports import Report
from shortlaw.search.state import State


class Stage(IntEnum):
    OPENING = auto()
    SCREENING = auto()
    """Orders and parents are chosen by estimates alone."""
    GLANCING = auto()
    """The chosen parents get a quick search, whose bits replace their estimate."""
    DEEPENING = auto()
    """The best chain's lines get a full search."""
    TURNING = auto()
    """Links between numbers are tried the other way round, and then all lines go one depth further."""


class Visit(NamedTuple):
    """What came of a search with some parents."""

    depth: int
    estimate: float
    total: float
    """Of the best line that it found."""
    is_settled: bool


class Chain(NamedTuple):
    """Lines for some variables, in an order that suits them."""

    found: tuple[Found, ...]
    data_bits: float
    total: float
    classes: Term | None = None
    """If its lines read a hidden class, their own data bits are those for one guess at the classes."""

    @staticmethod
    def of(lines: list[Found]) -> "Chain":
        return Chain(tuple(lines), sum(one.data_bits for one in lines), sum(one.total for one in lines))

    @property
    def order(self) -> Parents:
        return tuple(one.line.variable for one in self.found)


LineTask = ScreenParents | Arrange | SearchLine


@dataclass
class LineSearch:
    """The part of the search that needs no hidden class."""

    problem: TableProblem
    best: Chain
    order: Parents
    """The latest that was chosen, perhaps by estimates."""
    lines: dict[int, dict[Parents, Found]]
    """By variable, the best for each set of parents."""
    estimates: dict[int, dict[Parents, float]]
    visits: dict[int, dict[Parents, Visit]]
    screened: dict[int, list[Parents]]
    stage: Stage = Stage.OPENING
    passes: int = 0
    """In this stage."""
    arrangements: int = 0
    is_arranged: bool = False
    depth: int = 1

    @staticmethod
    def start(problem: TableProblem) -> "LineSearch":
        """The last resort leads at first, so that there is always an answer."""
        layout, lines = problem.layout, []
        for variable in sorted(problem.described, key=lambda one: (layout.column(one), -one)):
            line, bits = Line(variable, (), FAIR_COIN), float(problem.data.n)
            if not layout.is_gap(variable):
                line = Line(variable, (), ANYTHING())
                alone = Problem(problem.variables.observations(variable, ()))
                bits = State.start(alone).frontier.ranked[0].high
            lines.append(found(line, bits, line, problem))
        order = tuple(one.line.variable for one in lines)
        return LineSearch(
            problem,
            Chain.of(lines),
            order,
            {one.line.variable: {(): one} for one in lines},
            {variable: {} for variable in order},
            {variable: {} for variable in order},
            {variable: [] for variable in order},
        )

    def absorb(self, tasks: list[LineTask], reports: list[Report]) -> None:
        orders = [report for report in reports if isinstance(report, Arranged)]
        if orders:
            self.order = min(orders, key=lambda report: report.bits).order
        self.is_arranged = bool(orders)
        for task, report in zip(tasks, reports, strict=True):
            if isinstance(task, ScreenParents) and isinstance(report, Screened):
                self.estimates[task.variable] |= report.estimates
            elif isinstance(task, SearchLine) and isinstance(report, Searched):
                self._add(task, report)
        self.best = min(map(self.chain, (self.best.order, self.order)), key=lambda chain: chain.total)

    def _add(self, task: SearchLine, report: Searched) -> None:
        lines, visits = self.lines[task.variable], self.visits[task.variable]
        for one in report.found:
            if one.total < (old.total if (old := lines.get(one.line.parents)) else math.inf):
                lines[one.line.parents] = one
        if task.depth or not task.start:
            total = min([lines[()].total, *(one.total for one in report.found)])
            visits[task.parents] = Visit(task.depth, report.estimate, total, report.is_settled)

    def chain(self, order: Parents) -> Chain:
        """With the best line for each variable that this order allows."""
        before, lines = set(self.problem.given), []
        for variable in order:
            allowed = (one for parents, one in self.lines[variable].items() if before.issuperset(parents))
            lines.append(min(allowed, key=lambda one: one.total))
            before.add(variable)
        return Chain.of(lines)
