"""The lane's jobs, and the order in which they run."""

import math
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import ClassVar

import numpy as np

from shortlaw.language.primitives import IF, KT, SOME, literal, lookup
from shortlaw.language.terms import Term
from shortlaw.machine.grouping import symbols_by_place
from shortlaw.search.explorers import Expedition
from shortlaw.search.frontier import Frontier
from shortlaw.search.levin import Report
from shortlaw.search.problem import Problem
from shortlaw.search.scouts import Errand, Scout, ScoutReport
from shortlaw.search.trees.echoes import echoes
from shortlaw.search.trees.growth import Grower, Style
from shortlaw.search.trees.leaves import Leaf, Leaves
from shortlaw.search.trees.orders import Orders
from shortlaw.search.trees.sample import LONGEST_LAG, Sample, has_few_values

_LANE = "trees"
_ALLOWANCE, _ALLOWANCE_A_ROW, _MORE = 0.12e6, 1.2, 4
_FIRST_SHARE, _LATER_SHARE = 16.0, 0.5
_ECHOES_OFFERED, _DEPTHS_OFFERED, _CLOSE_BITS, _LONG = 4, 4, 8.0, 100_000
_ESTIMATE_ERROR, _RELATIVE_ERROR = 12.0, 1e-6
_DEEPEST_LEAF, _OTHER_ROOTS = 64, 4
_OUTCLASSED_BITS = 200.0


def _offer(scout: Scout, leaf: Leaf) -> None:
    scout.offer(leaf.law, leaf.data_bits * (1 - _RELATIVE_ERROR) - _ESTIMATE_ERROR)


def _offer_best(scout: Scout, leaves: list[Leaf], most: int, within: float = math.inf) -> None:
    best = sorted(leaves, key=lambda leaf: leaf.total)[:most]
    for leaf in best:
        if leaf.total <= best[0].total + within:
            _offer(scout, leaf)


@dataclass(frozen=True)
class Families(Errand):
    """The learned families that have no context. The dovetailer would be slow to run them on long data."""

    lane: ClassVar[str] = _LANE

    def work(self, scout: Scout) -> None:
        data, cells = scout.problem.data, scout.problem.cells
        if (symbols_by_place(data) >= 0).all():
            scout.offer(KT(literal(0)))
        middles, weights = (cells.low + cells.high) / 2, np.array(data.counts, float)
        mean = float(np.average(middles, weights=weights))
        spread = math.hypot(*(middles - mean) * np.sqrt(weights / weights.sum()), cells.width / math.sqrt(12))
        is_whole = all((cell * data.resolution).denominator == 1 for cell in data.cells)
        fits = {"normal": (mean, spread), "poisson": (mean,), "exponential": (mean + cells.width / 12,)}
        for name, arguments in fits.items():
            is_possible = name == "normal" or (data.cells[0] >= 0 and (is_whole or name != "poisson"))
            if is_possible and not data.labels and all(map(math.isfinite, arguments)):
                # A family that learns spends about as much as its best member, and no less.
                member = lookup(name)(*(literal(Fraction(value)) for value in arguments))
                low = 0.0 if data.censored else scout.problem.enclose(member)[0]
                leader = scout.frontier.score(scout.frontier.ranked[0])
                if 0.95 * low < leader + _OUTCLASSED_BITS:
                    scout.offer(SOME[name]())


@dataclass(frozen=True)
class Chains(Errand):
    """Finds the best order, which also tells the other jobs how far back to look."""

    lane: ClassVar[str] = _LANE
    allowance: float

    def work(self, scout: Scout) -> None:
        sample = Sample.of(scout.problem)
        deepest = min(len(sample.every), LONGEST_LAG) * sample.data.ordered
        orders = Orders.of(Leaves(sample, scout), sample.every, deepest, self.allowance)
        scout.report.is_cut_short = orders.is_cut_short
        scout.report.order = max(orders.markov_order, orders.weighted_depth)
        if sample.can_learn:
            # The estimates for `ctw` may be in the wrong order, but scoring takes another pass for each.
            depths = _DEPTHS_OFFERED if len(sample.every) < _LONG else 1
            _offer_best(scout, orders.weighted, depths, _CLOSE_BITS)
            _offer_best(scout, [*orders.markov, orders.tuned()], 1)


@dataclass(frozen=True)
class FixedLaw(Errand):
    """The best law over the labels that is the same in every row."""

    lane: ClassVar[str] = _LANE

    def work(self, scout: Scout) -> None:
        sample = Sample.of(scout.problem)
        _offer(scout, Leaves(sample, scout).fixed(sample.counts(sample.every)))


@dataclass(frozen=True)
class Echoes(Errand):
    lane: ClassVar[str] = _LANE

    def work(self, scout: Scout) -> None:
        _offer_best(scout, echoes(Leaves(Sample.of(scout.problem), scout)), _ECHOES_OFFERED)


@dataclass(frozen=True)
class Grow(Errand):
    lane: ClassVar[str] = _LANE
    allowance: float
    style: Style
    deepest: int
    passed_over: tuple[Term, ...] = ()

    def work(self, scout: Scout) -> None:
        grower = Grower(Sample.of(scout.problem), scout, self.style, self.deepest, self.passed_over)
        scout.report.is_cut_short = grower.grow(self.allowance)
        for tree in dict.fromkeys(grower.pruned()):
            if all(entry.program != tree.law for entry in scout.frontier.ranked):
                _offer(scout, tree)
            tests = sum(node.primitive.spelling in IF for node in tree.law.walk())
            if grower.root.split and tests > 1:
                scout.report.first_read = grower.root.split.feature.term


@dataclass
class Trees:
    name: ClassVar[str] = _LANE
    is_complete: ClassVar[bool] = False
    jobs: list[Errand]
    allowance: float
    is_ordered: bool
    learns: bool
    deepest: int = -1
    """How far back the trees that are planned may look."""
    repeats: list[Errand] = field(default_factory=list)
    """Earlier jobs again: with more allowance if they ran out, or else with another first test."""

    @staticmethod
    def of(problem: Problem) -> "Trees":
        data, jobs = problem.data, list[Errand]([FixedLaw()] if problem.labels else [])
        allowance = _ALLOWANCE + _ALLOWANCE_A_ROW * len(problem.sheet)
        if data.has_context and has_few_values(problem):
            jobs += [Echoes(), Chains(allowance)]
        return Trees(jobs + [Families()] * problem.families, allowance, data.ordered, problem.families)

    def share(self, frontier: Frontier) -> float:
        return _FIRST_SHARE if self.jobs else _LATER_SHARE if self.repeats else 0.0

    def next_job(self) -> Expedition:
        return (self.jobs or self.repeats).pop(0)

    def learn(self, job: Expedition, report: Report) -> None:
        assert isinstance(report, ScoutReport)
        if isinstance(job, Chains | Grow) and report.is_cut_short:
            self.repeats.append(replace(job, allowance=_MORE * job.allowance))
        elif isinstance(job, Grow) and job.style is not Style.SUFFIX and report.first_read:
            passed_over = (*job.passed_over, report.first_read)
            self.repeats += [replace(job, passed_over=passed_over)] * (len(passed_over) <= _OTHER_ROOTS)
        deepest = min(report.order + 1, _DEEPEST_LEAF) * self.is_ordered
        if isinstance(job, Chains) and deepest > self.deepest:
            self.deepest, has_memory = deepest, report.order > 0
            styles = [Style.FREE, Style.SUFFIX] if has_memory else [Style.FREE]
            styles += [Style.CHAINS] if has_memory and self.learns else []
            self.jobs += [Grow(self.allowance, style, deepest) for style in styles]
