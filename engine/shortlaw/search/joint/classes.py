"""The tasks that look for a hidden class: how many there might be, and the lines that read it."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from shortlaw.fit.tables import shortest_table
from shortlaw.language.codec import length
from shortlaw.language.terms import Term
from shortlaw.machine.by_row import RowLaws
from shortlaw.machine.fast.layout import Floats
from shortlaw.machine.joint.scoring import in_class
from shortlaw.machine.joint.variables import class_column
from shortlaw.search.joint.clusters import Clusters
from shortlaw.search.joint.planning import next_tasks
from shortlaw.search.joint.problem import TableProblem
from shortlaw.search.joint.screening import Parents
from shortlaw.search.joint.state import Chain, LineSearch, Stage
from shortlaw.search.reports import Report

_COUNTS = (1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24)
"""The numbers of classes that are fitted, in turn."""
_ROWS_A_CLASS, _MOST_LOSSES = 15, 2
"""Counting stops where the classes would average fewer rows, or after so many counts that are no better."""
_WORK_A_ROW = 0.5


@dataclass
class Counted(Report):
    estimates: list[tuple[float, int]] = field(default_factory=list)
    """Bits and classes, best first, for the numbers that are worth a search."""


@dataclass(frozen=True)
class CountClasses:
    variables: Parents
    rival: float
    """Their bits without classes."""

    def __str__(self) -> str:
        return f"counting classes among {len(self.variables)} variables"

    @np.errstate(all="ignore")
    def run(self, problem: TableProblem, _: None) -> Counted:
        clusters, found = Clusters(problem.variables, self.variables), list[tuple[float, int]]()
        for count in (count for count in _COUNTS if count * _ROWS_A_CLASS <= len(clusters.rows)):
            found.append((clusters.bits(clusters.fitted(count), float(problem.penalty)), count))
            if len(found) - found.index(min(found)) > _MOST_LOSSES:
                break
        bar = min(self.rival, found[0][0] if found else 0.0)
        return Counted(work=clusters.work, estimates=sorted(one for one in found if one[0] < bar))


@dataclass
class Blended(Report):
    chain: Chain | None = None


@dataclass(frozen=True)
class SearchClasses:
    """Each row draws a class, which is then one more column. The score sums over the classes again."""

    variables: Parents
    count: int
    rival: float

    def __str__(self) -> str:
        return f"{self.count} classes among {len(self.variables)} variables"

    @np.errstate(all="ignore")
    def run(self, problem: TableProblem, _: None) -> Blended:
        clusters = Clusters(problem.variables, self.variables)
        logs = clusters.log_masses(clusters.fitted(self.count))
        drawn = (logs + np.random.default_rng(0).gumbel(size=logs.shape)).argmax(axis=1)
        kept, classes = np.unique(drawn, return_inverse=True)
        report = Blended(work=clusters.work)
        inner = replace(
            problem, tries=(), only=self.variables, classes=class_column(classes, len(kept)), notes={}
        )
        counts = inner.variables.observations(inner.layout.hidden, ())
        if not (weights := shortest_table(counts, float(inner.penalty))):
            return report
        state = LineSearch.start(inner)
        for last in (Stage.GLANCING, Stage.DEEPENING):
            while tasks := next_tasks(state, last):
                reports: list[Report] = [task.run(inner, None) for task in tasks]
                report.work += sum(one.work for one in reports)
                state.absorb(tasks, reports)
            chain = _summed(state.best, weights[0], inner, report)
            report.chain = min(filter(None, [report.chain, chain]), key=lambda one: one.total)
            if not chain.total < self.rival:
                break
        return report


def _summed(chain: Chain, weights: Term, problem: TableProblem, report: Report) -> Chain:
    variables, count = problem.variables, len(weights.args)
    shares: Floats = np.array([float(weight.value) for weight in weights.args])
    logs, bits = np.tile(np.log(shares / shares.sum()), (variables.n, 1)), 0.0
    for line, own, _, _ in chain.found:
        if problem.layout.hidden not in line.parents:
            bits += own
            continue
        data = variables.observations(line.variable, line.parents[:-1], merges=False)
        masses = [RowLaws(in_class(line, k), data, in_floats=True).bits() for k in range(count)]
        logs[variables.known(line.variable)] -= np.transpose(masses) * math.log(2)
        report.work += _WORK_A_ROW * logs.size
    bits -= float(np.logaddexp.reduce(logs, axis=1).sum()) / math.log(2)
    frame = float(problem.penalty) * (length(weights) + len(problem.layout.variables))
    return Chain(chain.found, bits, chain.total - chain.data_bits + bits + frame, weights)
